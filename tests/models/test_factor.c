/* What factor analysis and PCA share: the grid, the E-step, and EM's guarantee. */
#include <float.h>

#include "numeric/lapack.h"
#include "support/factor_rows.h"
#include "support/grid.h"

enum {
    D = 7,
    K = 2,
    WIDE = 150
};

static factor_creator *const creators[] = {unnorm_factor_analysis_create, unnorm_pca_create};
static const char *const noise_names[] = {"noise_variances", "noise_variance"};
static const double loadings[K * D] = {1, 0.8, 0.9,  0.2, 0,   -0.5, 2,
                                       0, 0.3, -0.4, 1,   1.2, 0.7,  0.5};

static void draw(un_random *random, int64_t n_rows, double *rows) {
    draw_factor_rows(random, n_rows, D, K, loadings, 0.6, rows);
}

static void draw_with_missing(un_random *random, int64_t n_rows, double *rows) {
    draw(random, n_rows, rows);
    blank_cells(random, 0.2, n_rows * D, rows);
}

static void draw_wide(un_random *random, int64_t n_rows, double *rows) {
    draw_factor_rows(random, n_rows, WIDE, K, normals(1, K * WIDE), 1, rows);
}

static unnorm_status analysis(unnorm_model **model) {
    return unnorm_factor_analysis_create(D, K, model);
}

static unnorm_status wide_analysis(unnorm_model **model) {
    return unnorm_factor_analysis_create(WIDE, K, model);
}

static unnorm_status pca(unnorm_model **model) {
    return unnorm_pca_create(D, K, model);
}

/* The grid compares rows' log-densities, whose units differ with their number of cells. So units
 * are tested apart from it where cells are missing. */
static const grid_case cases[] = {
    {"factor analysis", D, draw, analysis, unnorm_em_create},
    {"factor analysis, missing cells", D, draw_with_missing, analysis, unnorm_em_create,
     .has_units = true},
    {"factor analysis, wide", WIDE, draw_wide, wide_analysis, unnorm_em_create, .n_rows = 70,
     .many_rows = 140, .noise = 1e-4},
    {"PCA", D, draw, pca, unnorm_em_create},
    {"PCA, missing cells", D, draw_with_missing, pca, unnorm_em_create, .has_units = true},
};

static double *rows_with_blanks(uint64_t seed, int64_t n_rows) {
    double *rows = doubles(n_rows * D);
    un_random random = un_random_seeded(seed);
    draw_with_missing(&random, n_rows, rows);
    return rows;
}

/* The textbook Gaussian marginal and conditional, from the d × d covariance. */
static double condition(const double *covariance, const double *mean, double *row) {
    int64_t seen[D], n = 0;
    for (int64_t j = 0; j < D; j++)
        if (!isnan(row[j]))
            seen[n++] = j;
    double block[D * D], r[D], solved[D], log_determinant = 0;
    for (int64_t a = 0; a < n; a++) {
        r[a] = row[seen[a]] - mean[seen[a]];
        for (int64_t b = 0; b < n; b++)
            block[a * n + b] = covariance[seen[a] * D + seen[b]];
    }
    if (n > 0)
        ok(un_invert(n, block, &log_determinant));
    for (int64_t a = 0; a < n; a++)
        solved[a] = un_dot(n, block + a * n, r);
    for (int64_t j = 0; j < D; j++) {
        if (!isnan(row[j]))
            continue;
        row[j] = mean[j];
        for (int64_t a = 0; a < n; a++)
            row[j] += covariance[j * D + seen[a]] * solved[a];
    }
    return -((double)n * log(2 * M_PI) + log_determinant + un_dot(n, r, solved)) / 2;
}

/* The first tile has no blank, and the second has a row that is wholly blank. */
TEST(density_and_imputation_are_the_gaussians) {
    const int64_t n = 400;
    double *rows = rows_with_blanks(1, n), *found = doubles(n), *filled = doubles(n * D);
    un_copy(240 * D, factor_rows(2, 240, D, K, loadings, 0.6), rows);
    un_fill(D, NAN, rows + 300 * D);
    const unnorm_data *data = data_of(rows, n, D);
    for (int which = 0; which < 4; which++) {
        unnorm_model *model = factor_model(creators[which % 2], D, which < 2 ? K : D);
        fit_by_em(model, data);
        ok(unnorm_log_density(model, data, found, n));
        ok(unnorm_impute(model, data, filled, n * D));
        double *expected = copied(n * D, rows);
        const double *covariance = implied_covariance(model), *mean = array_of(model, "mean");
        for (int64_t i = 0; i < n; i++)
            assert_near(found[i], condition(covariance, mean, expected + i * D), 1e-8);
        assert_all_near(n * D, filled, expected, 1e-8);
        assert_memory_equal(filled, rows, 240 * D * sizeof *rows);
        assert_all_near(n * size_of(model, "n_components"), transformed(model, data, n),
                        transformed(model, data_of(expected, n, D), n), 1e-8);
    }
}

/* Moves each entry of an array both ways, and checks that the objective has no slope there. */
static void assert_stationary(const unnorm_model *fitted, const unnorm_data *data,
                              const char *name) {
    const unnorm_estimator *em = estimator_from(unnorm_em_create);
    const int64_t length = length_of(fitted, name);
    unnorm_model *model = NULL;
    ok(unnorm_model_clone(fitted, &model));
    keep_model(model);
    for (int64_t i = 0; i < length; i++) {
        double ends[2] = {0};
        for (int side = 0; side < 2; side++) {
            double *values = array_of(fitted, name);
            values[i] += side ? 1e-5 : -1e-5;
            ok(unnorm_model_set(model, name, values, length));
            ok(unnorm_objective(em, model, data, &ends[side]));
        }
        assert_near((ends[1] - ends[0]) / 2e-5, 0, 2e-5);
    }
}

TEST(fits_are_stationary_in_whatever_is_not_fixed) {
    const double *samples[] = {factor_rows(3, 300, D, K, loadings, 0.6), rows_with_blanks(3, 300)};
    const double held[D] = {2.5, 3, 3.2, 2.9, 3, 3.1, 3};
    const double *starts[] = {loadings, held, (double[D]){0.3, 0.4, 0.5, 0.3, 0.4, 0.5, 0.3}};
    for (int which = 0; which < 4 * 7; which++) {
        const int kind = which % 2, fixed = which / 4;
        const unnorm_data *data = data_of(samples[which / 2 % 2], 300, D);
        const char *names[] = {"loadings", "mean", noise_names[kind]};
        const int64_t lengths[] = {K * D, D, kind ? 1 : D};
        unnorm_model *model = factor_model(creators[kind], D, K);
        for (int i = 0; i < 3; i++) {
            if (fixed >> i & 1) {
                ok(unnorm_model_set(model, names[i], starts[i], lengths[i]));
                ok(unnorm_model_fix(model, names[i], true));
            }
        }
        const double reported = unnorm_report_objective(fit_by_em(model, data));
        double measured = 0;
        ok(unnorm_objective(estimator_from(unnorm_em_create), model, data, &measured));
        assert_near(reported, measured, 1e-12);
        for (int i = 0; i < 3; i++) {
            if (fixed >> i & 1)
                assert_all_near(lengths[i], array_of(model, names[i]), starts[i], 0);
            else
                assert_stationary(model, data, names[i]);
        }
    }
}

/* Blanks come at random, in a block, or where another column is large. */
static void blank_by_pattern(un_random *random, int64_t pattern, int64_t n, int64_t d,
                             double *rows) {
    if (pattern == 1)
        blank_cells(random, 0.5 * un_random_uniform(random), (n - 2) * d, rows + 2 * d);
    for (int64_t i = 2; i < n; i++)
        if ((pattern == 2 && i > n / 2) || (pattern == 3 && rows[i * d] > 3.5))
            un_fill(d / 2, NAN, rows + (i + 1) * d - d / 2);
}

/* The objective's rounding error grows with the ratio of the variance to the least noise. */
static double rounding_of(const unnorm_model *model, const char *noise_name) {
    const int64_t d = size_of(model, "n_features"), n_noises = length_of(model, noise_name);
    const double *covariance = implied_covariance(model), *noise = array_of(model, noise_name);
    double ratios = 0;
    for (int64_t j = 0; j < d; j++) {
        const double variance = covariance[j * d + j];
        ratios += variance / fmax(noise[j % n_noises], 1e-9 * variance);
    }
    return fmin(1e-12 + 4 * DBL_EPSILON * ratios, 1e-7);
}

TEST(the_likelihood_never_falls) {
    for (uint64_t seed = 0; seed < 320; seed++) {
        un_random random = un_random_seeded(seed);
        const int64_t d = 2 + un_random_below(&random, 14), n = 10 + un_random_below(&random, 150);
        const int64_t k = 1 + un_random_below(&random, un_min(d, 5));
        const int64_t rank = 1 + un_random_below(&random, 5);
        double *rows = factor_rows(seed, n, d, rank, normals(seed + 1000, rank * d),
                                   exp(-3 * un_random_uniform(&random)));
        blank_by_pattern(&random, (int64_t)seed / 2 % 4, n, d, rows);
        double *weights = doubles(n);
        for (int64_t i = 0; i < n; i++)
            weights[i] =
                i < 2 ? 1 : (double)un_random_below(&random, 4) * un_random_uniform(&random);
        unnorm_data *data = data_of(rows, n, d);
        ok(unnorm_data_set_weights(data, seed / 8 % 2 ? weights : NULL, n));
        unnorm_estimator *em = estimator_from(unnorm_em_create);
        ok(unnorm_em_set_acceleration(em, seed / 16 % 4 > 0));
        ok(unnorm_estimator_set_max_iterations(em, 150));
        unnorm_model *model = factor_model(creators[seed % 2], d, k);
        const unnorm_report *report = fit(em, model, data);
        const double rounding = rounding_of(model, noise_names[seed % 2]);
        const int64_t length = unnorm_report_trace_length(report);
        double *trace = doubles(length);
        ok(unnorm_report_trace(report, trace, length));
        for (int64_t i = 1; i < length; i++)
            assert_near(fmax(trace[i] - trace[i - 1], 0), 0, rounding);
    }
}

TEST(units_do_not_matter_with_missing_cells) {
    const int64_t n = 300;
    for (int which = 0; which < 4; which++) {
        const double unit = which / 2 ? 1e8 : 1e-8;
        double *rows = rows_with_blanks(10, n);
        unnorm_model *plain = factor_model(creators[which % 2], D, K);
        unnorm_model *scaled = factor_model(creators[which % 2], D, K);
        fit_by_em(plain, data_of(rows, n, D));
        un_scale(n * D, unit, rows);
        fit_by_em(scaled, data_of(rows, n, D));
        double *found = array_of(scaled, "loadings");
        un_scale(K * D, 1 / unit, found);
        assert_all_near(K * D, found, array_of(plain, "loadings"), 1e-7);
    }
}

TEST(samples_have_the_models_moments) {
    const int64_t n = 100000;
    for (int kind = 0; kind < 2; kind++) {
        unnorm_model *model = factor_model(creators[kind], D, K);
        fit_by_em(model, data_of(rows_with_blanks(4, 300), 300, D));
        double *rows = doubles(n * D);
        ok(unnorm_sample(model, n, 5, rows, n * D));
        unnorm_model *moments = factor_model(unnorm_pca_create, D, D);
        fit_by_em(moments, data_of(rows, n, D));
        assert_all_near(D, array_of(moments, "mean"), array_of(model, "mean"), 0.02);
        assert_all_near(D * D, implied_covariance(moments), implied_covariance(model), 0.05);
    }
}

/* A dense fit of the same rows, each given twice, is the reference. */
TEST(wide_data_need_no_covariance_matrix) {
    const int64_t n = 80, d = 20000, k = 10;
    double *twice = doubles(2 * n * WIDE);
    un_copy(n * WIDE, factor_rows(6, n, WIDE, 3, normals(7, 3 * WIDE), 1), twice);
    un_copy(n * WIDE, twice, twice + n * WIDE);
    const unnorm_data *large = data_of(factor_rows(8, 200, d, k, normals(9, k * d), 0.5), 200, d);
    for (int kind = 0; kind < 2; kind++) {
        unnorm_model *wide = factor_model(creators[kind], WIDE, 3);
        unnorm_model *dense = factor_model(creators[kind], WIDE, 3);
        fit_by_em(wide, data_of(twice, n, WIDE));
        fit_by_em(dense, data_of(twice, 2 * n, WIDE));
        assert_all_near(3 * WIDE, array_of(wide, "loadings"), array_of(dense, "loadings"), 1e-4);

        unnorm_model *model = factor_model(creators[kind], d, k);
        fit_by_em(model, large);
        assert_near(*array_of(model, noise_names[kind]), 0.25, 0.08);
    }
}

TEST(bad_requests_are_refused) {
    unnorm_model *model = NULL;
    unnorm_data *data = NULL;
    double out[4];
    fails(unnorm_pca_create(3, 4, &model), UNNORM_ERROR_ARGUMENT, "only 3 features");
    fails(unnorm_data_from_covariance((double[]){1, 0.5, 0.4, 1}, NULL, 2, 9, &data),
          UNNORM_ERROR_DATA, "symmetric");
    fails(unnorm_data_from_covariance((double[]){1, 1.1, 1.1, 1}, NULL, 2, 9, &data),
          UNNORM_ERROR_DATA, "positive semidefinite");
    fails(unnorm_data_from_covariance((double[]){1, 0, 0, -1}, NULL, 2, 9, &data),
          UNNORM_ERROR_DATA, "column 1");
    fails(unnorm_data_from_covariance(out, NULL, 2, 1, &data), UNNORM_ERROR_ARGUMENT, "n_samples");
    fails(unnorm_data_from_covariance(out, NULL, UN_MAX_SIZE, 9, &data), UNNORM_ERROR_MEMORY, "");
    model = factor_model(unnorm_factor_analysis_create, 2, 1);
    fails(unnorm_factor_covariance(model, out, 4), UNNORM_ERROR_STATE, "fit it");
    fails(unnorm_fit(estimator_from(unnorm_em_create), model,
                     data_of((double[]){1, NAN, 2, NAN}, 2, 2), NULL),
          UNNORM_ERROR_DATA, "column 1");
    fit_by_em(model, covariance_data((double[]){1, 0.5, 0.5, 1}, 2, 9));
    fails(unnorm_factor_precision(model, out, 3), UNNORM_ERROR_ARGUMENT, "must be 4");
    fails(unnorm_factor_analysis_rotate(model, "equamax", 1), UNNORM_ERROR_ARGUMENT, "'promax'");
    fails(unnorm_factor_analysis_rotate(factor_model(unnorm_pca_create, 2, 1), "varimax", 1),
          UNNORM_ERROR_UNSUPPORTED, "factor_analysis");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(density_and_imputation_are_the_gaussians),
        cmocka_unit_test(fits_are_stationary_in_whatever_is_not_fixed),
        cmocka_unit_test(the_likelihood_never_falls),
        cmocka_unit_test(units_do_not_matter_with_missing_cells),
        cmocka_unit_test(samples_have_the_models_moments),
        cmocka_unit_test(wide_data_need_no_covariance_matrix),
        cmocka_unit_test(bad_requests_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + run_grid(cases, UN_COUNT(cases));
}
