#include "models/pooled/pooled.h"
#include "support/grid.h"
#include "support/groups.h"
#include "support/shards.h"

enum {
    D = 6
};

static void draw(un_random *random, int64_t n_rows, double *rows) {
    const double *mixing = normals(5, D * D);
    for (int64_t i = 0; i < n_rows; i++) {
        double sources[D];
        for (int j = 0; j < D; j += 2)
            draw_group(random, 2, sources + j);
        for (int j = 0; j < D; j++)
            rows[i * D + j] = un_dot(D, mixing + j * D, sources) + 2 * sources[j];
    }
}

static unnorm_status subspaces(unnorm_model **model) {
    return unnorm_isa_create(D, 0, 2, model);
}

static unnorm_status ring(unnorm_model **model) {
    return unnorm_topographic_ica_create(D, 0, 1, D, 1, model);
}

static unnorm_status two_layers(unnorm_model **model) {
    return unnorm_two_layer_create(D, 0, 0, 4, model);
}

static unnorm_status overcomplete(unnorm_model **model) {
    return unnorm_two_layer_create(D, 5, 7, 9, model);
}

static const grid_case cases[] = {
    {"ISA by likelihood", D, draw, subspaces, unnorm_likelihood_create},
    {"topographic ICA by likelihood", D, draw, ring, unnorm_likelihood_create},
    {"ISA", D, draw, subspaces, unnorm_score_matching_create},
    {"topographic ICA", D, draw, ring, unnorm_score_matching_create},
    {"two layers", D, draw, two_layers, unnorm_score_matching_create},
    {"two layers, overcomplete", D, draw, overcomplete, unnorm_score_matching_create},
};

static unnorm_model *made_by(unnorm_status (*create)(unnorm_model **)) {
    unnorm_model *model = NULL;
    ok(create(&model));
    return keep_model(model);
}

static unnorm_model *isa(int64_t d, int64_t subspace_size) {
    unnorm_model *model = NULL;
    ok(unnorm_isa_create(d, 0, subspace_size, &model));
    return keep_model(model);
}

static unnorm_model *two_layer(int64_t d, int64_t n_filters, int64_t n_pools) {
    unnorm_model *model = NULL;
    ok(unnorm_two_layer_create(d, 0, n_filters, n_pools, &model));
    return keep_model(model);
}

static unnorm_estimator *score_matching(uint64_t seed, int64_t max_iterations) {
    unnorm_estimator *estimator = estimator_from(unnorm_score_matching_create);
    ok(unnorm_estimator_set_seed(estimator, seed));
    ok(unnorm_estimator_set_max_iterations(estimator, max_iterations));
    return estimator;
}

TEST(isa_finds_planted_subspaces) {
    int n_found = 0;
    for (uint64_t seed = 0; seed < 10; seed++) {
        const planted p = plant((int64_t[]){4, 4, 4, 4, 0}, 10000, seed);
        unnorm_model *model = isa(p.d, 4);
        const unnorm_report *report = fit(score_matching(seed, 1000), model, p.data);
        assert_int_equal(unnorm_report_stop(report), UNNORM_STOP_CONVERGED);
        n_found += recovery(model, &p) > 0.97;
    }
    print_message("ISA found the subspaces in %d of 10 seeds\n", n_found);
    assert_true(n_found >= 9);
}

TEST(two_layers_find_groups_of_unknown_number_and_size) {
    int n_found = 0;
    for (uint64_t seed = 0; seed < 10; seed++) {
        const planted p = plant((int64_t[]){4, 3, 2, 3, 0}, 10000, seed);
        unnorm_model *model = two_layer(p.d, 0, 0);
        fit(score_matching(seed, 1000), model, p.data);
        n_found += recovery(model, &p) > 0.9;
        const double *pooling = array_of(model, "pooling");
        int n_entries = 0;
        for (int64_t i = 0; i < p.d * p.d; i++)
            n_entries += pooling[i] > 0;
        assert_in_range(n_entries, p.d, 2 * p.d);
    }
    print_message("two layers found the groups in %d of 10 seeds\n", n_found);
    assert_true(n_found >= 9);
}

enum {
    RING = 10
};

static void assert_filters_go_round(const unnorm_model *model) {
    const double *filters = array_of(model, "filters");
    int64_t source[RING] = {0};
    for (int64_t j = 0; j < RING; j++) {
        const double *w = filters + j * RING;
        while (fabs(w[source[j]]) < un_largest(RING, w))
            source[j]++;
        assert_true(un_largest(RING, w) > 0.95 * un_norm(RING, w));
    }
    for (int64_t j = 0; j < RING; j++) {
        const int64_t step = (source[(j + 1) % RING] - source[j] + RING) % RING;
        assert_true(step == 1 || step == RING - 1);
    }
}

/* Each source's variance is the sum of three neighbours' on a ring. */
TEST(topographic_ica_finds_a_planted_ring) {
    enum {
        N = 20000
    };
    double *rows = normals(1, N * RING);
    const double *noise = normals(2, N * RING);
    for (int64_t i = 0; i < N * RING; i++) {
        double variance = 0;
        for (int64_t step = RING - 1; step <= RING + 1; step++)
            variance += pow(noise[i - i % RING + (i + step) % RING], 2);
        rows[i] *= sqrt(variance);
    }
    unnorm_model *model = NULL;
    ok(unnorm_topographic_ica_create(RING, 0, 1, RING, 1, &model));
    fit(score_matching(0, 1000), keep_model(model), data_of(rows, N, RING));
    assert_filters_go_round(model);
    fit(estimator_from(unnorm_likelihood_create), model, data_of(rows, N, RING));
    assert_filters_go_round(model);
}

/* A model of white rows with random filters. */
static unnorm_model *by_hand(unnorm_model *model, int64_t k, int64_t d, double epsilon) {
    double *w = normals(3, k * d);
    un_scale(k * d, 0.3, w);
    for (int64_t j = 0; j < d; j++)
        w[j * d + j] += 1.5;
    ok(unnorm_model_set_choice(model, "input", "identity"));
    ok(unnorm_model_set_number(model, "epsilon", epsilon));
    ok(unnorm_model_set(model, "whitened_filters", w, k * d));
    return model;
}

/* J = E Σᵢ [∂ᵢ²f + (∂ᵢf)²/2], from nothing but f. */
static void assert_objective_is_the_definition(const unnorm_model *model, int64_t d) {
    enum {
        N = 300
    };
    const double step = 1e-4, *rows = normals(4, N * d);
    double f[3][N], expected = 0, found = 0;
    for (int64_t j = 0; j < d; j++) {
        for (int side = 0; side < 3; side++) {
            double *moved = copied(N * d, rows);
            for (int64_t i = 0; i < N; i++)
                moved[i * d + j] += (side - 1) * step;
            ok(unnorm_log_unnormalized(model, data_of(moved, N, d), f[side], N));
        }
        for (int64_t i = 0; i < N; i++)
            expected += (f[0][i] + f[2][i] - 2 * f[1][i] + pow(f[2][i] - f[0][i], 2) / 8) /
                        (N * step * step);
    }
    ok(unnorm_objective(score_matching(0, 0), model, data_of(rows, N, d), &found));
    assert_near(found, expected, 1e-6 * fabs(expected));
}

TEST(objective_is_the_definition) {
    assert_objective_is_the_definition(by_hand(isa(D, 3), D, D, 0.1), D);
    unnorm_model *model = NULL;
    ok(unnorm_topographic_ica_create(D, 0, 4, 5, 1, &model));
    assert_objective_is_the_definition(by_hand(keep_model(model), 20, D, 1), D);

    /* Pools from empty to wide enough for the BLAS. */
    double *pooling = normals(6, 5 * 50);
    for (int64_t i = 0; i < 5 * 50; i++)
        pooling[i] = i < 50 ? 0 : i < 100 ? fabs(pooling[i]) : fmax(pooling[i], 0);
    model = by_hand(two_layer(D, 50, 5), 50, D, 2);
    ok(unnorm_model_set(model, "pooling", pooling, 5 * 50));
    assert_objective_is_the_definition(model, D);
}

/* By the trapezoid rule in t, where x = sinh t. */
static double integral_in_three_dimensions(const unnorm_model *model) {
    enum {
        SIDE = 111,
        N = SIDE * SIDE * SIDE
    };
    const double step = 0.09;
    double *points = doubles(3 * N), *values = doubles(N), sum = 0;
    for (int64_t i = 0; i < N; i++)
        for (int64_t j = 0, rest = i; j < 3; j++, rest /= SIDE)
            points[3 * i + j] = sinh(step * ((double)(rest % SIDE) - (SIDE - 1) / 2.0));
    ok(unnorm_log_density(model, data_of(points, N, 3), values, N));
    for (int64_t i = 0; i < N; i++)
        sum += exp(values[i]) * pow(step, 3) * hypot(1, points[3 * i]) *
               hypot(1, points[3 * i + 1]) * hypot(1, points[3 * i + 2]);
    return sum;
}

TEST(disjoint_pools_have_an_exact_log_partition) {
    assert_near(integral_in_three_dimensions(by_hand(isa(3, 3), 3, 3, 1)), 1, 1e-4);
    unnorm_model *model = by_hand(two_layer(3, 3, 3), 3, 3, 2);
    ok(unnorm_model_set(model, "pooling", (double[]){0.7, 0, 2, 0, 0, 0, 0, 1.3, 0}, 9));
    assert_near(integral_in_three_dimensions(model), 1, 1e-4);

    double log_partition = 0;
    ok(unnorm_model_set(model, "pooling", (double[]){1, 1, 0, 0, 1, 1, 0, 0, 0}, 9));
    fails(unnorm_log_partition(model, &log_partition), UNNORM_ERROR_STATE, "not known");
}

/* The true filters, dealt into the wrong subspaces: a point that no gradient step leaves. */
static unnorm_model *misgrouped(const planted *p) {
    unnorm_model *model = isa(p->d, 2);
    fit(score_matching(0, 100), model, p->data);
    double *w = array_of(model, "whitened_filters");
    ok(un_reorder_rows(p->d, p->d, (int64_t[]){0, 2, 1, 4, 3, 5}, w));
    ok(unnorm_model_set(model, "whitened_filters", w, p->d * p->d));
    return model;
}

static unnorm_estimator *carrying_on(int64_t max_iterations) {
    unnorm_estimator *estimator = score_matching(0, max_iterations);
    ok(unnorm_estimator_set_warm_start(estimator, true));
    return estimator;
}

TEST(a_stuck_fit_regroups_unless_the_order_is_the_callers) {
    const planted p = plant((int64_t[]){2, 2, 2, 0}, 20000, 0);
    unnorm_model *model = misgrouped(&p);
    const unnorm_report *stuck = fit(carrying_on(1000), model, p.data);
    assert_true(recovery(model, &p) < 0.6);

    shard shards[2];
    for (int rank = 0; rank < 2; rank++) {
        shards[rank] =
            (shard){carrying_on(1000), NULL, data_of(p.rows + rank * 10000 * D, 10000, D)};
        ok(unnorm_model_clone(model, &shards[rank].model));
        keep_model(shards[rank].model);
    }
    fit_together(2, shards, true);
    ok(shards[0].status);
    assert_true(same_model(shards[0].model, shards[1].model));
    assert_true(recovery(shards[0].model, &p) > 0.97);

    const unnorm_report *freed = fit(carrying_on(1000), model, p.data);
    assert_true(recovery(model, &p) > 0.97);
    assert_true(unnorm_report_objective(freed) < unnorm_report_objective(stuck) - 0.1);
}

static unnorm_status interrupt_when_due(void *user) {
    return --*(int64_t *)user < 0 ? UNNORM_CANCELLED : UNNORM_OK;
}

/* Pruning and regrouping fall somewhere among these stops. */
TEST(a_fit_stopped_anywhere_has_the_objective_it_reports) {
    const planted p = plant((int64_t[]){2, 2, 2, 0}, 1000, 1);
    for (int64_t stop = 1; stop < 140; stop++) {
        unnorm_model *model = made_by(stop % 2 ? two_layers : subspaces);
        fit(score_matching(0, 0), model, p.data);
        unnorm_report *report = NULL;
        int64_t left = 3 + stop / 2;
        unnorm_set_interrupt(interrupt_when_due, &left);
        const unnorm_status status = unnorm_fit(carrying_on(1000), model, p.data, &report);
        unnorm_set_interrupt(NULL, NULL);
        ok(status);
        const int64_t length = unnorm_report_trace_length(report);
        double objective = 0, *trace = doubles(length);
        ok(unnorm_report_trace(report, trace, length));
        unnorm_report_free(report);
        for (int64_t i = 1; i < length; i++)
            assert_true(trace[i] <= trace[i - 1]);
        ok(unnorm_objective(score_matching(0, 0), model, p.data, &objective));
        assert_near(objective, trace[length - 1], 1e-12);
    }
}

TEST(isa_has_one_order_rotation_and_sign) {
    const planted p = plant((int64_t[]){3, 3, 3, 0}, 5000, 3);
    unnorm_model *first = isa(p.d, 3), *second = isa(p.d, 3);
    fit(score_matching(1, 1000), first, p.data);
    fit(score_matching(2, 1000), second, p.data);
    const double *basis = array_of(first, "basis");
    assert_all_near(p.d * p.d, array_of(second, "basis"), basis,
                    1e-2 * un_largest(p.d * p.d, basis));

    double *restored = doubles(5 * p.d);
    const double *outputs = transformed(first, data_of(p.rows, 5, p.d), 5);
    ok(unnorm_inverse_transform(first, data_of(outputs, 5, p.d), restored, 5 * p.d));
    assert_all_near(5 * p.d, restored, p.rows, 1e-10);
}

TEST(a_fixed_pooling_stays_and_is_filled_to_suit) {
    for (uint64_t seed = 0; seed < 5; seed++) {
        const planted p = plant((int64_t[]){5, 1, 3, 2, 4, 1, 0}, 10000, seed);
        double *pooling = doubles(p.n_groups * p.d);
        for (int64_t j = 0; j < p.d; j++)
            pooling[p.group_of[3 * j % p.d] * p.d + j] = 1;
        unnorm_model *model = two_layer(p.d, p.d, p.n_groups);
        ok(unnorm_model_set(model, "pooling", pooling, p.n_groups * p.d));
        ok(unnorm_model_fix(model, "pooling", true));
        fit(score_matching(seed, 1000), model, p.data);
        assert_all_near(p.n_groups * p.d, array_of(model, "pooling"), pooling, 0);
        assert_true(recovery(model, &p) > 0.95);
    }
}

TEST(fixed_filters_stay_while_the_pooling_is_learned) {
    const planted p = plant((int64_t[]){2, 2, 2, 0}, 5000, 5);
    unnorm_model *first = isa(D, 2), *model = two_layer(D, D, 0);
    fit(score_matching(0, 1000), first, p.data);
    ok(unnorm_model_set(model, "filters", array_of(first, "filters"), D * D));
    ok(unnorm_model_fix(model, "filters", true));
    fit(score_matching(0, 1000), model, p.data);
    assert_all_near(D * D, array_of(model, "filters"), array_of(first, "filters"), 1e-10);
    assert_true(recovery(model, &p) > 0.9);
}

TEST(the_barrier_is_idle_at_a_sound_fit_and_has_the_right_gradient) {
    const planted p = plant((int64_t[]){2, 2, 2, 0}, 2000, 9);
    unnorm_model *model = two_layer(D, 8, 4);
    fit(score_matching(0, 5), model, p.data);
    double penalty = 1, gradient[8 * D + 4 * 8] = {0};
    ok(un_pooled_barrier(model, &penalty, NULL));
    assert_near(penalty, 0, 0);

    double *w = un_values(model, POOLED_WHITENED_FILTERS);
    for (int i = 0; i < 8 * D; i++)
        w[i] *= i % D < 2 ? 0.3 : 1;
    ok(un_pooled_barrier(model, &penalty, gradient));
    assert_true(penalty > 1);
    for (int i = 0; i < UN_COUNT(gradient); i++) {
        double *entry = i < 8 * D ? w + i : un_values(model, POOLED_POOLING) + i - 8 * D, moved = 0;
        *entry += 1e-7;
        ok(un_pooled_barrier(model, &moved, NULL));
        *entry -= 1e-7;
        assert_near(gradient[i], (moved - penalty) / 1e-7, 1e-4);
    }
}

TEST(flat_patches_are_named) {
    const planted p = plant((int64_t[]){2, 2, 2, 0}, 2000, 6);
    un_fill(1000 * D, 0, p.rows);
    unnorm_status (*const creators[])(unnorm_model **) = {subspaces, ring, two_layers};
    for (int i = 0; i < UN_COUNT(creators); i++)
        fails(unnorm_fit(score_matching(0, 1000), made_by(creators[i]), p.data, NULL),
              UNNORM_ERROR_NUMERIC, "flat patches");

    /* Nearly flat, they leave the objective a bound, but not a useful one. */
    un_add_scaled(1000 * D, 3e-3, normals(7, 1000 * D), p.rows);
    const unnorm_report *report = fit(score_matching(0, 200), made_by(subspaces), p.data);
    assert_true(warned(report, UNNORM_WARNING_COLLAPSED, "flat patches"));
}

TEST(automatic_sizes_follow_the_rank) {
    const planted p = plant((int64_t[]){4, 4, 3, 0}, 500, 7);
    unnorm_model *model = isa(p.d, 4);
    fit(score_matching(0, 2), model, p.data);
    assert_int_equal(size_of(model, "n_components"), 8);
    assert_int_equal(size_of(model, "n_pools"), 2);

    ok(unnorm_topographic_ica_create(p.d, 0, 0, 0, 1, &model));
    const unnorm_report *report = fit(score_matching(0, 2), keep_model(model), p.data);
    assert_int_equal(size_of(model, "grid_rows") * size_of(model, "grid_cols"), 9);
    assert_int_equal(size_of(model, "n_components"), 9);
    assert_true(warned(report, UNNORM_WARNING_NOT_IDENTIFIED, "whole 3 x 3 grid"));

    model = two_layer(p.d, 5, 0);
    fit(score_matching(0, 2), model, p.data);
    assert_int_equal(size_of(model, "n_components"), 5);
    assert_int_equal(size_of(model, "n_pools"), 5);
}

TEST(impossible_shapes_are_refused) {
    unnorm_model *model = NULL;
    const unnorm_status refused = UNNORM_ERROR_ARGUMENT;
    fails(unnorm_isa_create(8, 0, 0, &model), refused, "subspace_size");
    fails(unnorm_isa_create(8, 6, 4, &model), refused, "not a multiple");
    fails(unnorm_isa_create(3, 0, 4, &model), refused, "n_features = 3");
    fails(unnorm_topographic_ica_create(8, 0, 3, 0, 1, &model), refused, "both");
    fails(unnorm_topographic_ica_create(8, 0, 3, 3, -1, &model), refused, "radius");
    fails(unnorm_topographic_ica_create(8, 8, 2, 2, 1, &model), refused, "4 filters");
    fails(unnorm_topographic_ica_create(8, 0, 1 << 20, 1 << 20, 1, &model), refused, "n_filters");

    const planted p = plant((int64_t[]){2, 0}, 100, 8);
    fails(unnorm_model_set(by_hand(isa(2, 2), 2, 2, 1), "pooling", (double[]){1, 2}, 2), refused,
          "two-layer");
    model = two_layer(2, 2, 1);
    fails(unnorm_model_set(model, "pooling", (double[]){1, -1}, 2), refused, "0 or more");
    ok(unnorm_model_set(model, "pooling", (double[]){1, 0}, 2));
    fails(unnorm_fit(score_matching(0, 5), model, p.data, NULL), refused, "uses 1 filters");
    fails(unnorm_fit(score_matching(0, 5), two_layer(2, 1 << 20, UN_MAX_SIZE), p.data, NULL),
          UNNORM_ERROR_MEMORY, "GB");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(isa_finds_planted_subspaces),
        cmocka_unit_test(two_layers_find_groups_of_unknown_number_and_size),
        cmocka_unit_test(topographic_ica_finds_a_planted_ring),
        cmocka_unit_test(objective_is_the_definition),
        cmocka_unit_test(disjoint_pools_have_an_exact_log_partition),
        cmocka_unit_test(a_stuck_fit_regroups_unless_the_order_is_the_callers),
        cmocka_unit_test(a_fit_stopped_anywhere_has_the_objective_it_reports),
        cmocka_unit_test(isa_has_one_order_rotation_and_sign),
        cmocka_unit_test(a_fixed_pooling_stays_and_is_filled_to_suit),
        cmocka_unit_test(fixed_filters_stay_while_the_pooling_is_learned),
        cmocka_unit_test(the_barrier_is_idle_at_a_sound_fit_and_has_the_right_gradient),
        cmocka_unit_test(flat_patches_are_named),
        cmocka_unit_test(automatic_sizes_follow_the_rank),
        cmocka_unit_test(impossible_shapes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + run_grid(cases, UN_COUNT(cases));
}
