#include "core/input.h"
#include "estimators/likelihood/relative.h"
#include "numeric/blas.h"
#include "support/grid.h"
#include "support/groups.h"
#include "support/shards.h"

/* Mixed sources of unit variance: Laplacian ones, then uniform ones, then Gaussian ones. */
typedef struct mixture {
    int64_t d, n_rows;
    double *mixing, *rows;
    unnorm_data *data;
} mixture;

static void draw_sources(un_random *random, int64_t n_heavy, int64_t n_light, int64_t d,
                         double *sources) {
    un_random_normals(random, sources, d);
    for (int64_t j = 0; j < n_heavy + n_light; j++) {
        const double p = un_random_uniform(random);
        sources[j] = j < n_heavy ? copysign(log(p), sources[j]) / M_SQRT2 : sqrt(12) * (p - 0.5);
    }
}

static mixture mix(int64_t n_heavy, int64_t n_light, int64_t d, int64_t n_rows, uint64_t seed) {
    mixture m = {d, n_rows, normals(11, d * d), doubles(n_rows * d)};
    double *sources = doubles(n_rows * d);
    un_random random = un_random_seeded(seed);
    for (int64_t i = 0; i < n_rows; i++)
        draw_sources(&random, n_heavy, n_light, d, sources + i * d);
    un_gemm_f64(UN_A_BT, n_rows, d, d, sources, m.mixing, 0, m.rows);
    m.data = data_of(m.rows, n_rows, d);
    return m;
}

/* The least, over the first n sources, of the best correlation that a filter has with each. */
static double separation(const unnorm_model *model, const mixture *m, int64_t n) {
    const int64_t d = m->d;
    double *gains = doubles(d * d), least = 1;
    un_gemm_f64(UN_A_B, d, d, d, array_of(model, "filters"), m->mixing, 0, gains);
    for (int64_t j = 0; j < n; j++) {
        double best = 0;
        for (int64_t k = 0; k < d; k++)
            best = fmax(best, fabs(gains[k * d + j]) / un_norm(d, gains + k * d));
        least = fmin(least, best);
    }
    return least;
}

static unnorm_model *ica(int64_t d, int64_t n_components) {
    unnorm_model *model = NULL;
    ok(unnorm_ica_create(d, n_components, &model));
    return keep_model(model);
}

static unnorm_estimator *likelihood(bool orthogonal) {
    unnorm_estimator *estimator = estimator_from(unnorm_likelihood_create);
    ok(unnorm_likelihood_set_orthogonal(estimator, orthogonal));
    return estimator;
}

static double *diagonal(int64_t d, double value) {
    double *matrix = doubles(d * d);
    for (int64_t i = 0; i < d; i++)
        matrix[i * d + i] = value;
    return matrix;
}

static double mean_log_density(const unnorm_model *model, const unnorm_data *data, int64_t n) {
    double *values = doubles(n), sum = 0;
    ok(unnorm_log_density(model, data, values, n));
    for (int64_t i = 0; i < n; i++)
        sum += values[i];
    return sum / (double)n;
}

static void assert_never_rises(const unnorm_report *report, double slack) {
    const int64_t length = unnorm_report_trace_length(report);
    double *trace = doubles(length);
    ok(unnorm_report_trace(report, trace, length));
    assert_true(isfinite(trace[0]));
    for (int64_t i = 1; i < length; i++)
        assert_true(trace[i] <= trace[i - 1] + slack * fabs(trace[i - 1]));
}

enum {
    D = 6
};

static void draw(un_random *random, int64_t n_rows, double *rows) {
    const double *mixing = normals(5, D * D);
    for (int64_t i = 0; i < n_rows; i++) {
        double sources[D];
        draw_sources(random, 4, 2, D, sources);
        for (int j = 0; j < D; j++)
            rows[i * D + j] = un_dot(D, mixing + j * D, sources) + 2 * sources[j];
    }
}

static unnorm_status square(unnorm_model **model) {
    return unnorm_ica_create(D, 0, model);
}

static unnorm_status reduced_student(unnorm_model **model) {
    UN_TRY(unnorm_ica_create(D, D - 1, model));
    return unnorm_model_set_choice(*model, "potential", "student");
}

static unnorm_status free_likelihood(unnorm_estimator **estimator) {
    UN_TRY(unnorm_likelihood_create(estimator));
    return unnorm_likelihood_set_orthogonal(*estimator, false);
}

static const grid_case cases[] = {
    {"ICA by orthogonal likelihood", D, draw, square, unnorm_likelihood_create},
    {"ICA by free likelihood", D, draw, square, free_likelihood},
    {"reduced ICA by likelihood", D, draw, reduced_student, unnorm_likelihood_create},
};

/* Along a direction that the gradient's own constraints allow, from a point short of the optimum.
 */
static void check_relative_gradient(unnorm_model *model, const unnorm_data *data, bool orthogonal) {
    UN_ARENA(arena);
    un_dataset dataset;
    ok(un_model_open(model, data, &arena, &dataset));
    ok(un_validate_rows(&dataset, &arena));
    un_view view = un_view_of(&dataset, un_input_map(model), UNNORM_DOUBLE);
    un_relative r;
    ok(un_relative_open(&r, model, &view, (un_likelihood_rules){orthogonal, true}, &arena));
    double *direction = normals(1, D * D), gradient[D * D], unused[D * D], value = 0, ends[2] = {0};
    for (int i = 0; orthogonal && i < D; i++)
        for (int j = 0; j <= i; j++)
            direction[i * D + j] = i == j ? 0 : -direction[j * D + i];
    un_scale(D * D, 0.1, direction);
    ok(un_relative_move(&r, direction));
    un_relative_rebase(&r);
    ok(un_relative_evaluate(&r, doubles(D * D), &value, gradient));
    un_scale(D * D, 1e-4, direction);
    for (int side = 0; side < 2; side++) {
        un_scale(D * D, -1, direction);
        ok(un_relative_evaluate(&r, direction, &ends[side], unused));
    }
    const double slope = un_dot(D * D, gradient, direction);
    assert_near((ends[1] - ends[0]) / 2, slope, 1e-6 * fabs(slope));
}

TEST(relative_gradients_match_differences) {
    const mixture m = mix(4, 2, D, 700, 1);
    const char *potentials[] = {"logcosh", "logistic", "sqrt", "student"};
    for (int i = 0; i < 12; i++) {
        const bool orthogonal = i % 2;
        unnorm_model *model = ica(D, 0);
        if (i < 8)
            ok(unnorm_model_set_choice(model, "potential", potentials[i / 2]));
        else
            ok(i < 10 ? unnorm_isa_create(D, 0, 3, &model)
                      : unnorm_topographic_ica_create(D, 0, 1, D, 1, &model));
        fit(likelihood(orthogonal), i < 8 ? model : keep_model(model), m.data);
        check_relative_gradient(model, m.data, orthogonal);
        if (i < 8) {
            ok(unnorm_model_fix(model, "scales", true));
            check_relative_gradient(model, m.data, orthogonal);
        }
    }
}

TEST(the_free_objective_is_the_log_density_of_white_rows) {
    const mixture m = mix(4, 2, D, 2000, 2);
    unnorm_model *models[] = {ica(D, 0), NULL};
    ok(unnorm_isa_create(D, 0, 2, &models[1]));
    keep_model(models[1]);
    for (int i = 0; i < 2; i++) {
        const unnorm_report *report = fit(likelihood(false), models[i], m.data);
        double objective = 0;
        ok(unnorm_objective(likelihood(false), models[i], m.data, &objective));
        assert_near(objective, unnorm_report_objective(report), 1e-12);
        assert_near(objective + un_input_log_partition(models[i]),
                    -mean_log_density(models[i], m.data, m.n_rows), 1e-12);
    }
}

TEST(an_orthogonal_fit_ends_with_the_best_scales) {
    const planted p = plant((int64_t[]){2, 2, 2, 0}, 2000, 0);
    unnorm_model *models[] = {ica(D, 0), NULL, NULL};
    ok(unnorm_isa_create(D, 0, 2, &models[1]));
    ok(unnorm_topographic_ica_create(D, 0, 1, D, 1, &models[2]));
    for (int i = 0; i < UN_COUNT(models); i++) {
        unnorm_model *model = i ? keep_model(models[i]) : models[i];
        const unnorm_report *report = fit(likelihood(true), model, p.data);
        double objective = 0, losses[3] = {0};
        ok(unnorm_objective(likelihood(true), model, p.data, &objective));
        assert_near(objective, unnorm_report_objective(report), 1e-12);
        const char *array = i ? "whitened_filters" : "scales";
        const double *best = array_of(model, array);
        for (int side = 0; side < 3; side++) {
            double *moved = copied(length_of(model, array), best);
            un_scale((int[]){1, 2 * D, D * D}[i], exp(1e-3 * (side - 1)), moved);
            ok(unnorm_model_set(model, array, moved, length_of(model, array)));
            ok(unnorm_objective(likelihood(false), model, p.data, &losses[side]));
        }
        assert_near(losses[0], losses[2], 1e-8);
        assert_true(losses[1] < losses[0]);
    }
}

TEST(light_and_heavy_tails_are_separated_from_any_start) {
    const mixture m = mix(5, 5, 10, 5000, 3);
    for (int i = 0; i < 4; i++) {
        unnorm_model *model = ica(m.d, m.d);
        if (i >= 2)
            ok(unnorm_model_set(model, "whitened_filters", diagonal(m.d, 1), m.d * m.d));
        const unnorm_report *report = fit(likelihood(i % 2), model, m.data);
        assert_int_equal(unnorm_report_stop(report), UNNORM_STOP_CONVERGED);
        assert_int_equal(unnorm_report_warning(report, 0), UNNORM_WARNING_NONE);
        assert_never_rises(report, 0);
        assert_true(separation(model, &m, m.d) > 0.995);
        const double *light = array_of(model, "light_tails");
        assert_near(un_dot(m.d, light, light), 5, 0);
    }
}

TEST(a_kink_does_not_stall_the_fit) {
    const mixture m = mix(3, 1, 4, 2000, 4);
    for (int orthogonal = 0; orthogonal < 2; orthogonal++) {
        unnorm_model *model = ica(m.d, 0);
        ok(unnorm_model_set_choice(model, "potential", "laplace"));
        const unnorm_report *report = fit(likelihood(orthogonal), model, m.data);
        assert_int_equal(unnorm_report_stop(report), UNNORM_STOP_CONVERGED);
        assert_true(separation(model, &m, m.d) > 0.995);
    }
}

TEST(a_heavy_tailed_fit_of_light_tails_warns) {
    unnorm_estimator *estimators[] = {estimator_from(unnorm_score_matching_create),
                                      likelihood(true)};
    ok(unnorm_likelihood_set_extended(estimators[1], false));
    const mixture light[] = {mix(0, 2, 2, 500, 5), mix(3, 1, 4, 2000, 5), mix(0, 12, 12, 2000, 5)};
    const mixture others[] = {mix(4, 0, 4, 100, 5), mix(1, 0, 8, 2000, 5)};
    for (int i = 0; i < 2; i++) {
        for (int j = 0; j < UN_COUNT(light); j++)
            assert_true(warned(fit(estimators[i], ica(light[j].d, 0), light[j].data),
                               UNNORM_WARNING_MISMATCH, "likelihood with 'extended'"));
        for (int j = 0; j < UN_COUNT(others); j++)
            assert_false(warned(fit(estimators[i], ica(others[j].d, 0), others[j].data),
                                UNNORM_WARNING_MISMATCH, ""));
    }
}

TEST(gaussian_sources_never_worsen_the_objective) {
    for (uint64_t seed = 0; seed < 6; seed++) {
        const mixture m = mix(3, 0, 20, 500, seed);
        unnorm_estimator *estimator = likelihood(seed % 2);
        unnorm_model *model = ica(m.d, 0);
        const unnorm_report *report = fit(estimator, model, m.data);
        assert_never_rises(report, 0);
        assert_int_equal(unnorm_report_stop(report), UNNORM_STOP_CONVERGED);

        /* A tighter tolerance finds nothing more. */
        ok(unnorm_estimator_set_warm_start(estimator, true));
        ok(unnorm_estimator_set_tolerance(estimator, 1e-8));
        assert_near(unnorm_report_objective(fit(estimator, model, m.data)),
                    unnorm_report_objective(report), 1e-7);
    }
}

TEST(few_and_many_rows_give_the_same_mixing) {
    const mixture sizes[] = {mix(2, 1, 3, 1000, 6), mix(2, 1, 3, 100000, 7)};
    for (int orthogonal = 0; orthogonal < 2; orthogonal++) {
        const double *bases[2];
        for (int i = 0; i < 2; i++) {
            const int64_t n = sizes[i].n_rows;
            unnorm_model *model = ica(3, 0);
            fit(likelihood(orthogonal), model, sizes[i].data);
            bases[i] = array_of(model, "basis");
            const double *sources = transformed(model, sizes[i].data, n);
            double covariance[9], *restored = doubles(3 * n);
            un_gemm_f64(UN_AT_B, 3, 3, n, sources, sources, 0, covariance);
            for (int j = 0; j < 9; j += orthogonal ? 1 : 4)
                assert_near(covariance[j] / (double)n, j % 4 == 0, 1e-10);
            ok(unnorm_inverse_transform(model, data_of(sources, n, 3), restored, 3 * n));
            assert_all_near(3 * n, restored, sizes[i].rows, 1e-10);
        }
        assert_all_near(9, bases[0], bases[1], 0.1 * un_largest(9, bases[1]));
    }
}

TEST(a_start_far_too_large_does_not_overflow) {
    const mixture m = mix(200, 0, 200, 600, 8);
    for (int orthogonal = 0; orthogonal < 2; orthogonal++) {
        unnorm_model *model = ica(m.d, m.d);
        double *scales = doubles(m.d);
        un_fill(m.d, 50, scales);
        ok(unnorm_model_set(model, "whitened_filters", diagonal(m.d, 50), m.d * m.d));
        ok(unnorm_model_set(model, "scales", scales, m.d));
        unnorm_estimator *estimator = likelihood(orthogonal);
        ok(unnorm_estimator_set_max_iterations(estimator, 3));
        const unnorm_report *report = fit(estimator, model, m.data);
        assert_never_rises(report, 0);
        assert_true(unnorm_report_objective(report) < 1.6 * 200);
        assert_true(un_largest(m.d, array_of(model, "scales")) < 10);
    }
}

static unnorm_status interrupt_when_due(void *user) {
    return --*(int64_t *)user < 0 ? UNNORM_CANCELLED : UNNORM_OK;
}

/* With no tolerance, the last line search fails. Interruptions fall inside the others. */
TEST(a_broken_line_search_keeps_the_last_good_point) {
    const mixture m = mix(2, 2, 4, 500, 9);
    for (int64_t n_polls = 3; n_polls < 60; n_polls++) {
        unnorm_model *model = ica(m.d, m.d);
        ok(unnorm_model_set(model, "whitened_filters", diagonal(m.d, 1), m.d * m.d));
        unnorm_estimator *estimator = likelihood(n_polls % 2);
        ok(unnorm_estimator_set_tolerance(estimator, 0));
        unnorm_report *report = NULL;
        int64_t left = n_polls < 58 ? n_polls + 3 : INT64_MAX;
        unnorm_set_interrupt(interrupt_when_due, &left);
        const unnorm_status status = unnorm_fit(estimator, model, m.data, &report);
        unnorm_set_interrupt(NULL, NULL);
        ok(status);
        const double reported = unnorm_report_objective(report);
        unnorm_report_free(report);
        double objective = 0;
        ok(unnorm_objective(estimator, model, m.data, &objective));
        assert_near(objective, reported, 1e-12);
    }
}

/* From 32 components on, the first iterations are in single precision. */
TEST(a_large_fit_ends_in_double_precision_on_any_source) {
    const mixture m = mix(24, 8, 32, 4000, 10);
    unnorm_estimator *estimator = likelihood(true), *frugal = likelihood(true);
    unnorm_model *model = ica(m.d, 0), *streamed = ica(m.d, 0);
    const unnorm_report *report = fit(estimator, model, m.data);
    assert_int_equal(unnorm_report_stop(report), UNNORM_STOP_CONVERGED);
    assert_never_rises(report, 0);
    assert_true(separation(model, &m, m.d) > 0.98);
    double objective = 0;
    ok(unnorm_objective(estimator, model, m.data, &objective));
    assert_near(objective, unnorm_report_objective(report), 1e-11);

    ok(unnorm_estimator_set_cache_budget(frugal, 0));
    fit(frugal, streamed, stream_of(m.rows, NULL, m.n_rows, m.d, 333));
    assert_true(same_model(streamed, model));
    shard shards[] = {{estimator, ica(m.d, 0), data_of(m.rows, 0, m.d)},
                      {estimator, ica(m.d, 0), data_of(m.rows, 1000, m.d)},
                      {estimator, ica(m.d, 0), data_of(m.rows + 1000 * m.d, 3000, m.d)}};
    fit_together(3, shards, true);
    ok(shards[1].status);
    assert_true(same_model(shards[0].model, shards[1].model));
    assert_all_near(m.d * m.d, array_of(shards[1].model, "basis"), array_of(model, "basis"), 1e-3);

    /* With no tolerance, single precision does not go on chasing its own noise. */
    ok(unnorm_estimator_set_tolerance(estimator, 0));
    const unnorm_report *tight = fit(estimator, model, m.data);
    assert_int_equal(unnorm_report_stop(tight), UNNORM_STOP_CONVERGED);
    assert_near(unnorm_report_objective(tight), objective, 1e-8);
    assert_true(unnorm_report_iterations(tight) < 2 * unnorm_report_iterations(report));
}

TEST(held_arrays_stay) {
    const mixture m = mix(2, 1, 3, 3000, 11);
    const double scales[] = {1, 2, 3}, light[] = {0, 1, 0};
    for (int orthogonal = 0; orthogonal < 2; orthogonal++) {
        unnorm_model *model = ica(3, 3), *other = ica(3, 3);
        ok(unnorm_model_set(model, "scales", (double[]){1, 1.5, 2}, 3));
        ok(unnorm_model_fix(model, "scales", true));
        fit(likelihood(orthogonal), model, m.data);
        assert_all_near(3, array_of(model, "scales"), ((double[]){1, 1.5, 2}), 0);
        assert_true(separation(model, &m, 3) > 0.99);

        ok(unnorm_model_set(other, "filters", array_of(model, "filters"), 9));
        ok(unnorm_model_set(other, "scales", scales, 3));
        ok(unnorm_model_fix(other, "filters", true));
        fit(likelihood(orthogonal), other, m.data);
        assert_all_near(9, array_of(other, "filters"), array_of(model, "filters"), 1e-12);
        assert_all_near(3, array_of(other, "scales"), ((double[]){1.55, 1.55, 1.55}), 0.2);

        model = ica(3, 3);
        fails(unnorm_model_set(model, "light_tails", scales, 3), UNNORM_ERROR_ARGUMENT, "0 or 1");
        ok(unnorm_model_set(model, "light_tails", light, 3));
        ok(unnorm_model_fix(model, "light_tails", true));
        fit(likelihood(orthogonal), model, m.data);
        assert_all_near(3, array_of(model, "light_tails"), light, 0);
        assert_true(separation(model, &m, 3) > 0.99);
    }
}

TEST(rows_that_are_not_white_are_named) {
    const mixture m = mix(4, 0, 4, 2000, 12);
    unnorm_model *models[] = {ica(4, 0), ica(4, 0), NULL, NULL}, *white = ica(4, 0);
    ok(unnorm_overcomplete_ica_create(4, 0, 0, &models[2]));
    ok(unnorm_isa_create(4, 0, 2, &models[3]));
    fit(likelihood(true), white, m.data);
    const unnorm_data *sources = data_of(transformed(white, m.data, 2000), 2000, 4);
    for (int i = 0; i < UN_COUNT(models); i++) {
        unnorm_model *model = i < 2 ? models[i] : keep_model(models[i]);
        unnorm_estimator *estimator =
            i % 3 ? estimator_from(unnorm_score_matching_create) : likelihood(true);
        ok(unnorm_estimator_set_max_iterations(estimator, 3));
        ok(unnorm_model_set_choice(model, "input", "identity"));
        assert_true(warned(fit(estimator, model, m.data), UNNORM_WARNING_MISMATCH, "to be white"));
        assert_false(warned(fit(estimator, model, sources), UNNORM_WARNING_MISMATCH, ""));
    }

    /* Free filters need the rows only to be centred. */
    un_scale(2000 * 4, 1e6, m.rows);
    assert_false(warned(fit(likelihood(false), models[0], m.data), UNNORM_WARNING_MISMATCH, ""));
    assert_true(separation(models[0], &m, 4) > 0.99);
    for (int64_t i = 0; i < 2000; i++)
        m.rows[4 * i + 2] += 1e7;
    assert_true(warned(fit(likelihood(false), models[0], m.data), UNNORM_WARNING_MISMATCH,
                       "column 2 has mean"));
}

TEST(isa_finds_planted_subspaces) {
    for (uint64_t seed = 0; seed < 10; seed++) {
        const planted p = plant((int64_t[]){4, 4, 4, 4, 0}, 10000, seed);
        unnorm_model *model = NULL;
        ok(unnorm_isa_create(p.d, 0, 4, &model));
        const unnorm_report *report = fit(likelihood(seed % 2), keep_model(model), p.data);
        assert_int_equal(unnorm_report_stop(report), UNNORM_STOP_CONVERGED);
        assert_true(recovery(model, &p) > 0.97);
        if (seed > 1)
            continue;

        /* The right filters in the wrong subspaces are a point that no step leaves. */
        double *w = un_values(model, UN_N_INPUT_ARRAYS), *first = copied(p.d, w);
        un_copy(p.d, w + 4 * p.d, w);
        un_copy(p.d, first, w + 4 * p.d);
        unnorm_estimator *warm = likelihood(seed % 2);
        ok(unnorm_estimator_set_warm_start(warm, true));
        assert_never_rises(fit(warm, model, p.data), 0);
        assert_true(recovery(model, &p) > 0.97);
    }
}

TEST(the_default_epsilon_follows_the_method) {
    const planted p = plant((int64_t[]){2, 2, 0}, 2000, 0);
    unnorm_estimator *methods[] = {likelihood(true), estimator_from(unnorm_score_matching_create)};
    const double expected[] = {0.1, 1, 0.1, 1, 1};
    unnorm_model *model = NULL;
    ok(unnorm_isa_create(p.d, 0, 2, &model));
    keep_model(model);
    for (int i = 0; i < 5; i++) {
        if (i == 4) /* A choice holds, even of the value that was there. */
            ok(unnorm_model_set_number(model, "epsilon", 1));
        fit(methods[i % 2], model, p.data);
        double epsilon = 0;
        ok(unnorm_model_number(model, "epsilon", &epsilon));
        assert_near(epsilon, expected[i], 0);
    }
}

TEST(only_square_models_with_a_held_pooling_suit) {
    const planted p = plant((int64_t[]){2, 1, 3, 0}, 5000, 1);
    const unnorm_status refused = UNNORM_ERROR_UNSUPPORTED;
    unnorm_model *model = NULL;
    ok(unnorm_overcomplete_ica_create(D, 0, 0, &model));
    fails(unnorm_fit(likelihood(true), keep_model(model), p.data, NULL), refused, "score matching");
    ok(unnorm_topographic_ica_create(D, 0, 4, 4, 1, &model));
    fails(unnorm_fit(likelihood(true), keep_model(model), p.data, NULL), refused, "more filters");
    ok(unnorm_two_layer_create(D, 0, D, 3, &model));
    fails(unnorm_fit(likelihood(true), keep_model(model), p.data, NULL), refused, "score matching");
    const double pooling[] = {1, 0, 0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 1, 1, 1};
    ok(unnorm_model_set(model, "pooling", pooling, 3 * D));
    ok(unnorm_model_fix(model, "pooling", true));
    fit(likelihood(true), model, p.data);
    assert_true(recovery(model, &p) > 0.97);
    fails(unnorm_likelihood_set_extended(estimator_from(unnorm_score_matching_create), 1), refused,
          "belongs to likelihood");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(relative_gradients_match_differences),
        cmocka_unit_test(the_free_objective_is_the_log_density_of_white_rows),
        cmocka_unit_test(an_orthogonal_fit_ends_with_the_best_scales),
        cmocka_unit_test(light_and_heavy_tails_are_separated_from_any_start),
        cmocka_unit_test(a_kink_does_not_stall_the_fit),
        cmocka_unit_test(a_heavy_tailed_fit_of_light_tails_warns),
        cmocka_unit_test(gaussian_sources_never_worsen_the_objective),
        cmocka_unit_test(few_and_many_rows_give_the_same_mixing),
        cmocka_unit_test(a_start_far_too_large_does_not_overflow),
        cmocka_unit_test(a_broken_line_search_keeps_the_last_good_point),
        cmocka_unit_test(a_large_fit_ends_in_double_precision_on_any_source),
        cmocka_unit_test(held_arrays_stay),
        cmocka_unit_test(rows_that_are_not_white_are_named),
        cmocka_unit_test(isa_finds_planted_subspaces),
        cmocka_unit_test(the_default_epsilon_follows_the_method),
        cmocka_unit_test(only_square_models_with_a_held_pooling_suit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + run_grid(cases, UN_COUNT(cases));
}
