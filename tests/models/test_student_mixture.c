/* Student components, against closed forms, differences and planted parameters. */
#include "models/mixture/student.h"
#include "numeric/dispatch.h"
#include "support/grid_checks.h"
#include "support/mixtures.h"

static const double WEIGHTS[] = {0.7, 0.3}, MEANS[] = {0, 1, 9, -4}, DEGREES[] = {3, 8};
static const double SCALES[] = {1, 0.6, 0.6, 2, 0.5, -0.2, -0.2, 0.3};

static unnorm_model *two_students(void) {
    unnorm_model *model = student_mixture(2, 2, "full");
    ok(unnorm_model_set(model, "weights", WEIGHTS, 2));
    ok(unnorm_model_set(model, "means", MEANS, 4));
    ok(unnorm_model_set(model, "covariances", SCALES, 8));
    ok(unnorm_model_set(model, "degrees_of_freedom", DEGREES, 2));
    return model;
}

/* Of component k, at a row whose second cell may be missing. */
static double plain_density(int64_t k, const double *row) {
    const double *s = SCALES + 4 * k, nu = DEGREES[k];
    const double u = row[0] - MEANS[2 * k], v = row[1] - MEANS[2 * k + 1];
    if (isnan(v))
        return tgamma((nu + 1) / 2) / tgamma(nu / 2) / sqrt(nu * M_PI * s[0]) *
               pow(1 + u * u / s[0] / nu, -(nu + 1) / 2);
    const double determinant = s[0] * s[3] - s[1] * s[1];
    const double distance = (s[3] * u * u - 2 * s[1] * u * v + s[0] * v * v) / determinant;
    return pow(1 + distance / nu, -(nu + 2) / 2) / (2 * M_PI * sqrt(determinant));
}

TEST(the_density_is_the_textbooks) {
    enum {
        N = 50
    };
    double *rows = normals(1, 2 * N), expected[N], found[N];
    for (int64_t i = 0; i < N; i++) {
        un_scale(2, pow(1.4, (double)i), rows + 2 * i);
        rows[2 * i + 1] = i % 3 ? rows[2 * i + 1] : NAN;
        expected[i] = log(WEIGHTS[0] * plain_density(0, rows + 2 * i) +
                          WEIGHTS[1] * plain_density(1, rows + 2 * i));
    }
    const char *usual = unnorm_instruction_set(), *sets[] = {"portable", "avx2", "avx512", "neon"};
    for (int set = 0; set < UN_COUNT(sets); set++) {
        if (!un_use_isa(sets[set]))
            continue;
        ok(unnorm_log_density(two_students(), data_of(rows, N, 2), found, N));
        assert_all_near(N, found, expected, 1e-11);
    }
    assert_true(un_use_isa(usual));
}

TEST(the_gap_has_its_closed_forms_and_an_inverse) {
    const double euler = 0.57721566490153286;
    assert_near(un_student_log_gap(1), euler + log(2), 1e-14);
    assert_near(un_student_log_gap(2), euler, 1e-14);
    assert_near(un_student_log_gap(6), log(3) - 1.5 + euler, 1e-14);
    const double degrees[] = {1.01, 2.5, 31, 33, 199};
    for (int i = 0; i < UN_COUNT(degrees); i++)
        assert_near(un_student_degrees_for(un_student_log_gap(degrees[i]), 1, 200) / degrees[i], 1,
                    1e-11);
    assert_near(un_student_degrees_for(0, 1, 200), 200, 0);
    assert_near(un_student_degrees_for(9, 1, 200), 1, 0);
}

TEST(fitting_its_samples_recovers_the_planted_mixture) {
    enum {
        N = 40000
    };
    double *rows = doubles(2 * N);
    int64_t *labels = zeroed(N, sizeof *labels), *found = zeroed(N, sizeof *found), n_same = 0;
    ok(unnorm_student_mixture_sample(two_students(), N, 5, rows, 2 * N, labels));
    unnorm_model *model = student_mixture(2, 2, "full");
    const unnorm_data *data = data_of(blanked(2, 0.05, 2 * N, rows), N, 2);
    assert_int_equal(unnorm_report_stop(fit(em_for(60), model, data)), UNNORM_STOP_CONVERGED);
    assert_all_near(2, array_of(model, "weights"), WEIGHTS, 0.01);
    assert_all_near(4, array_of(model, "means"), MEANS, 0.03);
    assert_all_near(8, array_of(model, "covariances"), SCALES, 0.07);
    assert_near(array_of(model, "degrees_of_freedom")[0], 3, 0.15);
    assert_near(array_of(model, "degrees_of_freedom")[1], 8, 1);
    ok(unnorm_student_mixture_predict(model, data, found, N));
    for (int i = 0; i < N; i++)
        n_same += found[i] == labels[i];
    assert_in_range(n_same, N * 98 / 100, N);
}

/* Clusters with 4 degrees of freedom. */
static double *heavy_rows(uint64_t seed, int64_t n_rows, int64_t d, int64_t n_clusters) {
    double *rows = clustered_rows(seed, n_rows, d, n_clusters, 0);
    const double *centres = normals(seed, n_clusters * d);
    un_random random = un_random_seeded(seed);
    for (int64_t i = 0; i < n_rows; i++) {
        un_scale(d, sqrt(2 / un_random_gamma(&random, 2)), rows + i * d);
        un_add_scaled(d, 3, centres + i % n_clusters * d, rows + i * d);
    }
    return rows;
}

static double objective_of(const unnorm_model *model, const unnorm_data *data) {
    double value = 0;
    ok(unnorm_objective(em_for(1), model, data, &value));
    return value;
}

/* The slope of the objective as all of an array is scaled, or only its first entry. */
static double slope_along(const unnorm_model *model, const unnorm_data *data, const char *array,
                          bool all) {
    const double h = 1e-5;
    const int64_t length = length_of(model, array);
    double ends[2];
    for (int side = 0; side < 2; side++) {
        unnorm_model *moved = NULL;
        ok(unnorm_model_clone(model, &moved));
        double *values = array_of(model, array);
        un_scale(all ? length : 1, side ? 1 + h : 1 - h, values);
        ok(unnorm_model_set(keep_model(moved), array, values, length));
        ends[side] = objective_of(moved, data);
    }
    return (ends[1] - ends[0]) / (2 * h);
}

TEST(every_shape_climbs_to_a_stationary_point) {
    enum {
        N = 240,
        D = 3
    };
    for (int shape = 4; un_constraint_names[shape]; shape++) {
        const bool is_tied = shape % 3 == 0, has_outliers = shape % 4 == 1;
        double *rows = blanked(1, shape % 2 ? 0.1 : 0, N * D, heavy_rows(3, N, D, 2));
        const unnorm_data *data = data_of(rows, N, D);
        unnorm_model *model = student_mixture(D, 2, un_constraint_names[shape]);
        ok(unnorm_model_set_choice(model, "tails", is_tied ? "tied" : "separate"));
        if (has_outliers)
            with_outliers(model);
        unnorm_estimator *plain = em_for(15), *onwards = em_for(1000);
        ok(unnorm_em_set_acceleration(plain, false));
        ok(unnorm_estimator_set_warm_start(onwards, true));
        assert_falls(fit(plain, model, data));
        const unnorm_report *report = fit(onwards, model, data);
        assert_falls(report);
        assert_int_equal(unnorm_report_stop(report), UNNORM_STOP_CONVERGED);
        assert_near(slope_along(model, data, "means", false), 0, 1e-4);
        assert_near(slope_along(model, data, "covariances", true), 0, 1e-4);
        const double *degrees = array_of(model, "degrees_of_freedom");
        assert_true(is_tied == (degrees[0] == degrees[1]));
        if (un_largest(2, degrees) < STUDENT_MOST_DEGREES)
            assert_near(slope_along(model, data, "degrees_of_freedom", is_tied), 0, 1e-4);
    }
}

TEST(the_score_is_the_slope_of_the_density) {
    enum {
        N = 60,
        D = 3
    };
    const double h = 1e-5;
    for (int variant = 0; variant < 16; variant++) {
        double *rows = heavy_rows(4, N, D, 2), score[N * D], ends[2][N];
        const char *shape = covariance_shapes[variant % 4];
        unnorm_model *model = variant / 4 % 2 ? student_mixture(D, 2, shape) : mixture(D, 2, shape);
        fit(em_for(3), variant / 8 ? with_outliers(model) : model, data_of(rows, N, D));
        ok(unnorm_grad_log_density(model, data_of(rows, N, D), score, N * D));
        for (int j = 0; j < D; j++) {
            for (int side = 0; side < 2; side++) {
                double *moved = copied(N * D, rows);
                for (int i = 0; i < N; i++)
                    moved[i * D + j] += side ? h : -h;
                ok(unnorm_log_density(model, data_of(moved, N, D), ends[side], N));
            }
            for (int i = 0; i < N; i++)
                assert_near(score[i * D + j], (ends[1][i] - ends[0][i]) / (2 * h), 1e-6);
        }
    }
}

TEST(a_wild_cell_moves_no_component) {
    enum {
        N = 600
    };
    double *rows = doubles(2 * N);
    ok(unnorm_sample(two_students(), N, 1, rows, 2 * N));
    rows[0] = 9999999;
    unnorm_model *model = student_mixture(2, 2, "full");
    fit(em_for(1000), model, data_of(rows, N, 2));
    assert_all_near(4, array_of(model, "means"), MEANS, 0.25);
    assert_all_near(8, array_of(model, "covariances"), SCALES, 0.6);
}

TEST(fixed_degrees_stay_and_bad_ones_are_refused) {
    unnorm_model *model = student_mixture(2, 2, "diag");
    fails(unnorm_model_set(model, "degrees_of_freedom", (double[]){3, 0.01}, 2),
          UNNORM_ERROR_ARGUMENT, "entry 1 of 'degrees_of_freedom'");
    ok(unnorm_model_set(model, "degrees_of_freedom", (double[]){0.5, 1000}, 2));
    ok(unnorm_model_fix(model, "degrees_of_freedom", true));
    assert_falls(fit(em_for(30), model, data_of(heavy_rows(1, 100, 2, 2), 100, 2)));
    assert_all_near(2, array_of(model, "degrees_of_freedom"), ((double[]){0.5, 1000}), 0);
}

TEST(tails_beyond_cauchys_get_a_warning) {
    double *rows = normals(1, 400);
    for (int i = 0; i < 400; i++)
        rows[i] = sinh(4 * rows[i]);
    const unnorm_report *report =
        fit(em_for(1000), student_mixture(1, 1, "full"), data_of(rows, 400, 1));
    assert_true(warned(report, UNNORM_WARNING_MISMATCH, "still heavier tails: 0"));
}

enum {
    GRID_COLUMNS = 4
};

static void draw(un_random *random, int64_t n_rows, double *rows) {
    un_copy(n_rows * GRID_COLUMNS, heavy_rows(un_random_bits(random) / 2, n_rows, GRID_COLUMNS, 2),
            rows);
}

static void draw_with_missing(un_random *random, int64_t n_rows, double *rows) {
    draw(random, n_rows, rows);
    blanked(1, 0.1, (n_rows - N_PROBES) * GRID_COLUMNS, rows + N_PROBES * GRID_COLUMNS);
}

static unnorm_status create(unnorm_model **model) {
    return unnorm_student_mixture_create(GRID_COLUMNS, 2, model);
}

static unnorm_status create_with_outliers(unnorm_model **model) {
    UN_TRY(unnorm_gaussian_mixture_create(GRID_COLUMNS, 2, model));
    UN_TRY(unnorm_model_set_choice(*model, "covariance", "diag"));
    return unnorm_model_set_choice(*model, "outlier_component", "uniform");
}

static const grid_case cases[] = {
    {"Student mixture", GRID_COLUMNS, draw, create, unnorm_em_create},
    {"mixture with outliers and missing cells", GRID_COLUMNS, draw_with_missing,
     create_with_outliers, unnorm_em_create},
};

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_density_is_the_textbooks),
        cmocka_unit_test(the_gap_has_its_closed_forms_and_an_inverse),
        cmocka_unit_test(fitting_its_samples_recovers_the_planted_mixture),
        cmocka_unit_test(every_shape_climbs_to_a_stationary_point),
        cmocka_unit_test(the_score_is_the_slope_of_the_density),
        cmocka_unit_test(a_wild_cell_moves_no_component),
        cmocka_unit_test(fixed_degrees_stay_and_bad_ones_are_refused),
        cmocka_unit_test(tails_beyond_cauchys_get_a_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + run_grid(cases, UN_COUNT(cases));
}
