/* The mixture of factor analysers, against a mixture of Gaussians with the same covariances and
 * against factor analysis. */
#include <unnorm/factor_mixture.h>

#include "base/status.h"
#include "support/factor_rows.h"
#include "support/grid_checks.h"
#include "support/mixtures.h"

static unnorm_model *blank(int64_t d, int64_t k, int64_t q, const char *noise) {
    unnorm_model *model = NULL;
    ok(unnorm_factor_mixture_create(d, k, q, &model));
    ok(unnorm_model_set_choice(keep_model(model), "noise", noise));
    return model;
}

/* Its means are `spread` times normal vectors, and its noise is about `noise`. */
static unnorm_model *random_mixture(uint64_t seed, int64_t d, int64_t k, int64_t q, double spread,
                                    double noise) {
    unnorm_model *model = blank(d, k, q, "separate");
    double *weights = doubles(k), *means = normals(seed, k * d), *psi = normals(seed + 1, k * d);
    for (int64_t c = 0; c < k; c++)
        weights[c] = 2 * (double)(k - c) / (double)(k * (k + 1));
    un_scale(k * d, spread, means);
    for (int64_t i = 0; i < k * d; i++)
        psi[i] = noise * exp(psi[i] / 3);
    ok(unnorm_model_set(model, "weights", weights, k));
    ok(unnorm_model_set(model, "means", means, k * d));
    ok(unnorm_model_set(model, "loadings", normals(seed + 2, k * q * d), k * q * d));
    ok(unnorm_model_set(model, "noise_variances", psi, k * d));
    return model;
}

static double *covariances_of(const unnorm_model *model) {
    const int64_t d = size_of(model, "n_features"), k = size_of(model, "n_components");
    const int64_t q = size_of(model, "n_factors"), n_noises = size_of(model, "n_noises");
    const double *loadings = array_of(model, "loadings"), *psi = array_of(model, "noise_variances");
    double *covariances = doubles(k * d * d);
    for (int64_t c = 0; c < k; c++)
        for (int64_t j = 0; j < d; j++) {
            double *row = covariances + (c * d + j) * d;
            row[j] = psi[c % n_noises * d + j];
            for (int64_t a = c * q; a < (c + 1) * q; a++)
                un_add_scaled(d, loadings[a * d + j], loadings + a * d, row);
        }
    return covariances;
}

static unnorm_model *as_gaussians(const unnorm_model *model) {
    const int64_t d = size_of(model, "n_features"), k = size_of(model, "n_components");
    unnorm_model *gaussians = mixture(d, k, "full");
    ok(unnorm_model_set(gaussians, "weights", array_of(model, "weights"), k));
    ok(unnorm_model_set(gaussians, "means", array_of(model, "means"), k * d));
    ok(unnorm_model_set(gaussians, "covariances", covariances_of(model), k * d * d));
    return gaussians;
}

static double *drawn(const unnorm_model *model, int64_t n_rows, uint64_t seed, int64_t *labels) {
    const int64_t length = n_rows * size_of(model, "n_features");
    double *rows = doubles(length);
    ok(unnorm_factor_mixture_sample(model, n_rows, seed, rows, length,
                                    labels ? labels : zeroed(n_rows, sizeof *labels)));
    return rows;
}

typedef unnorm_status evaluation(const unnorm_model *, const unnorm_data *, double *, int64_t);

static void assert_agree(evaluation *evaluate, const unnorm_model *model, const unnorm_data *data,
                         int64_t length, double tolerance) {
    double *found = doubles(length), *expected = doubles(length);
    ok(evaluate(model, data, found, length));
    ok(evaluate(as_gaussians(model), data, expected, length));
    assert_all_near(length, found, expected, tolerance * un_largest(length, expected));
}

/* Near components take the expanded form of the distance, and far or sharp ones the exact form. */
TEST(it_is_the_mixture_of_gaussians_with_its_covariances) {
    const struct {
        int64_t d, k, q;
        double spread, noise, tolerance;
    } cases[] = {{1, 2, 1, 1, 1, 1e-12},  {7, 3, 2, 0.5, 1, 1e-11}, {19, 4, 5, 0.2, 2, 1e-11},
                 {7, 3, 2, 1e5, 1, 1e-9}, {7, 3, 2, 1, 1e-6, 1e-7}, {9, 1, 3, 1, 0.1, 1e-11}};
    const int64_t n = 290;
    for (int i = 0; i < UN_COUNT(cases); i++) {
        const int64_t d = cases[i].d, k = cases[i].k;
        const double tolerance = cases[i].tolerance;
        const unnorm_model *model =
            random_mixture((uint64_t)i, d, k, cases[i].q, cases[i].spread, cases[i].noise);
        double *rows = drawn(model, n, 1, NULL);
        const unnorm_data *whole = data_of(copied(n * d, rows), n, d);
        const unnorm_data *holed = data_of(blanked(2, 0.3, 100 * d, rows), n, d);
        assert_agree(unnorm_log_density, model, whole, n, tolerance);
        assert_agree(unnorm_log_density, model, holed, n, tolerance);
        assert_agree(unnorm_transform, model, holed, n * k, 10 * tolerance);
        assert_agree(unnorm_impute, model, holed, n * d, 10 * tolerance);
    }
}

TEST(the_score_is_the_slope_of_the_log_density) {
    const int64_t n = 60, d = 5;
    const double step = 1e-5;
    const unnorm_model *model = random_mixture(1, d, 3, 2, 0.5, 1);
    const double *rows = drawn(model, n, 1, NULL), *direction = normals(2, n * d);
    double *scores = doubles(n * d), *sides = doubles(2 * n);
    ok(unnorm_grad_log_density(model, data_of(rows, n, d), scores, n * d));
    for (int side = 0; side < 2; side++) {
        double *moved = copied(n * d, rows);
        un_add_scaled(n * d, side ? -step : step, direction, moved);
        ok(unnorm_log_density(model, data_of(moved, n, d), sides + side * n, n));
    }
    for (int64_t i = 0; i < n; i++)
        assert_near(un_dot(d, scores + i * d, direction + i * d),
                    (sides[i] - sides[n + i]) / (2 * step), 1e-7);
}

TEST(one_component_is_factor_analysis) {
    const int64_t n = 400, d = 8;
    for (int missing = 0; missing < 2; missing++) {
        double *rows = factor_rows(1, n, d, 2, normals(2, 2 * d), 1);
        const unnorm_data *data = data_of(blanked(3, 0.15 * missing, n * d, rows), n, d);
        unnorm_model *model = blank(d, 1, 2, "separate");
        unnorm_model *factors = factor_model(unnorm_factor_analysis_create, d, 2);
        assert_near(unnorm_report_objective(fit_by_em(model, data)),
                    unnorm_report_objective(fit_by_em(factors, data)), 1e-9);
        assert_all_near(d * d, covariances_of(model), implied_covariance(factors), 1e-4);
    }
}

TEST(the_likelihood_never_falls) {
    for (uint64_t seed = 0; seed < 8; seed++) {
        const int64_t n = 150, d = 5 + (int64_t)seed;
        double *rows = drawn(random_mixture(seed, d, 2, 2, 0.7, 0.3), n, seed, NULL);
        blanked(seed, seed % 2 ? 0.2 : 0, n * d, rows);
        unnorm_model *model = blank(d, 3, 1 + (int64_t)seed % 3, seed & 2 ? "shared" : "separate");
        const unnorm_report *report = fit(em_for(19), model, data_of(rows, n, d));
        const double *trace = trace_of(report);
        assert_true(unnorm_report_trace_length(report) > 10);
        for (int64_t i = 1; i < unnorm_report_trace_length(report); i++)
            assert_true(trace[i] <= trace[i - 1] + 1e-9);
    }
}

TEST(a_planted_mixture_is_recovered) {
    const int64_t n = 6000, d = 12, k = 3;
    const unnorm_model *truth = random_mixture(5, d, k, 2, 1, 0.3);
    int64_t *labels = zeroed(n, sizeof *labels), *found = zeroed(n, sizeof *found), n_right = 0;
    const unnorm_data *data = data_of(drawn(truth, n, 1, labels), n, d);
    unnorm_model *model = blank(d, k, 2, "separate");
    fit_by_em(model, data);
    assert_all_near(k, array_of(model, "weights"), array_of(truth, "weights"), 0.02);
    assert_all_near(k * d, array_of(model, "means"), array_of(truth, "means"), 0.2);
    assert_all_near(k * d, array_of(model, "noise_variances"), array_of(truth, "noise_variances"),
                    0.12);
    ok(unnorm_factor_mixture_predict(model, data, found, n));
    for (int64_t i = 0; i < n; i++)
        n_right += found[i] == labels[i];
    assert_true(n_right > 5950);
}

/* A covariance of this width would take 80 GB. */
TEST(planted_wide_rows_need_no_square_matrix) {
    const int64_t n = 12, d = 100000;
    unnorm_model *model = blank(d, 2, 1, "shared");
    const unnorm_data *data = data_of(clustered_rows(1, n, d, 2, 1), n, d);
    fit(em_for(1), model, data);
    int64_t labels[12];
    ok(unnorm_factor_mixture_predict(model, data, labels, n));
    for (int64_t i = 1; i < n; i++)
        assert_int_not_equal(labels[i], labels[i - 1]);
}

TEST(fixed_arrays_stay) {
    const int64_t n = 200, d = 6;
    const char *names[] = {"weights", "means", "loadings", "noise_variances"};
    const unnorm_model *truth = random_mixture(1, d, 2, 1, 2, 1);
    const unnorm_data *data = data_of(drawn(truth, n, 1, NULL), n, d);
    for (int i = 0; i < UN_COUNT(names); i++) {
        unnorm_model *model = blank(d, 2, 1, "separate");
        const int64_t length = length_of(truth, names[i]);
        ok(unnorm_model_set(model, names[i], array_of(truth, names[i]), length));
        ok(unnorm_model_fix(model, names[i], 1));
        fit_by_em(model, data);
        assert_all_near(length, array_of(model, names[i]), array_of(truth, names[i]), 0);
    }
}

TEST(bad_sizes_and_rows_are_named) {
    unnorm_model *model = NULL;
    fails(unnorm_factor_mixture_create(3, 2, 4, &model), UNNORM_ERROR_ARGUMENT, "only 3 features");
    fails(unnorm_factor_mixture_create(3, 0, 1, &model), UNNORM_ERROR_ARGUMENT, "n_components");
    fails(unnorm_model_set(blank(3, 2, 1, "shared"), "weights", (double[]){0.5, 0.6}, 2),
          UNNORM_ERROR_ARGUMENT, "sum to 1");
    fails(unnorm_fit(em_for(5), blank(3, 11, 1, "shared"), data_of(normals(1, 30), 10, 3), NULL),
          UNNORM_ERROR_DATA, "only 10 samples");
    int64_t labels[2];
    fails(unnorm_factor_mixture_predict(random_mixture(1, 2, 2, 1, 1, 1),
                                        data_of((double[]){0, 0, 1e200, 0}, 2, 2), labels, 2),
          UNNORM_ERROR_DATA, "row 1 is so far");
}

enum {
    GRID_COLUMNS = 6
};

static void draw(un_random *random, int64_t n_rows, double *rows) {
    const unnorm_model *truth = random_mixture(3, GRID_COLUMNS, 2, 2, 1.5, 0.7);
    un_copy(n_rows * GRID_COLUMNS, drawn(truth, n_rows, un_random_bits(random), NULL), rows);
}

/* The rows that the grid compares stay whole, so that a change of units moves all alike. */
static void draw_with_missing(un_random *random, int64_t n_rows, double *rows) {
    draw(random, n_rows, rows);
    blanked(1, 0.1, (n_rows - N_PROBES) * GRID_COLUMNS, rows + N_PROBES * GRID_COLUMNS);
}

static unnorm_status create_separate(unnorm_model **model) {
    return unnorm_factor_mixture_create(GRID_COLUMNS, 2, 2, model);
}

static unnorm_status create_shared(unnorm_model **model) {
    UN_TRY(create_separate(model));
    return unnorm_model_set_choice(*model, "noise", "shared");
}

static const grid_case cases[] = {
    {"factor mixture", GRID_COLUMNS, draw, create_separate, unnorm_em_create},
    {"factor mixture, shared noise and missing cells", GRID_COLUMNS, draw_with_missing,
     create_shared, unnorm_em_create},
};

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_is_the_mixture_of_gaussians_with_its_covariances),
        cmocka_unit_test(the_score_is_the_slope_of_the_log_density),
        cmocka_unit_test(one_component_is_factor_analysis),
        cmocka_unit_test(the_likelihood_never_falls),
        cmocka_unit_test(a_planted_mixture_is_recovered),
        cmocka_unit_test(planted_wide_rows_need_no_square_matrix),
        cmocka_unit_test(fixed_arrays_stay),
        cmocka_unit_test(bad_sizes_and_rows_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + run_grid(cases, UN_COUNT(cases));
}
