/* Oblique rotations, minimum residuals, Bartlett's scores, the indices of fit and the summary. */
#include "numeric/blas.h"
#include "numeric/lapack.h"
#include "stats/noncentral_chi_square.h"
#include "support/factor_rows.h"
#include "support/shards.h"

enum {
    D = 9,
    K = 3,
    N = 400
};

static const double loadings[K * D] = {0.9, 0.8, 1.1, 0.3, 0.3, 0.2, 0.4, 0.1, 0.3,
                                       0,   0.1, 0,   1,   0.7, 0.9, 0.2, 0.4, 0,
                                       0,   0,   0.2, 0,   0.1, 0,   0.8, 0.9, 1.2};

static unnorm_model *analysis(int64_t d, int64_t k, const char *method) {
    unnorm_model *model = factor_model(unnorm_factor_analysis_create, d, k);
    ok(unnorm_model_set_choice(model, "method", method));
    return model;
}

static double *rows_of(uint64_t seed, double missing_share) {
    double *rows = factor_rows(seed, N, D, K, loadings, 0.7);
    un_random random = un_random_seeded(seed + 100);
    blank_cells(&random, missing_share, (int64_t)N * D, rows);
    return rows;
}

static unnorm_model *fitted(const double *rows, const char *method) {
    unnorm_model *model = analysis(D, K, method);
    fit_by_em(model, data_of(rows, N, D));
    return model;
}

static bool has_array(const unnorm_model *model, const char *name) {
    double value = 0;
    return unnorm_model_get(model, name, &value, 1) == UNNORM_OK;
}

static double criterion_of(const double *l, bool is_geomin) {
    double sum = 0;
    for (int j = 0; j < D; j++) {
        const double a = pow(l[j], 2), b = pow(l[D + j], 2), c = pow(l[2 * D + j], 2);
        sum += is_geomin ? cbrt((a + 0.01) * (b + 0.01) * (c + 0.01)) : a * b + a * c + b * c;
    }
    return sum;
}

/* The criterion after mixing the factors by I + E, and giving them unit variance again. */
static double criterion_nearby(const unnorm_model *model, const double *e, bool is_geomin) {
    double m[K * K], product[K * K], t[K * K], l[K * D], log_determinant = 0;
    for (int i = 0; i < K * K; i++)
        m[i] = e[i] + (i % (K + 1) == 0);
    un_gemm_f64(UN_A_B, K, K, K, m, array_of(model, "factor_correlations"), 0, product);
    for (int64_t a = 0; a < K; a++)
        un_scale(K, 1 / sqrt(un_dot(K, product + a * K, m + a * K)), m + a * K);
    un_transpose(K, K, m, t);
    ok(un_invert(K, t, &log_determinant));
    un_gemm_f64(UN_A_B, K, D, K, t, array_of(model, "standardized_loadings"), 0, l);
    return criterion_of(l, is_geomin);
}

TEST(an_oblique_rotation_minimises_its_criterion_and_keeps_the_model) {
    for (uint64_t seed = 0; seed < 6; seed++) {
        const bool is_geomin = seed % 2;
        unnorm_model *model = fitted(rows_of(seed, 0), "likelihood");
        const double *before = implied_covariance(model);
        ok(unnorm_factor_analysis_rotate(model, is_geomin ? "geomin" : "oblimin", false));
        const double least = criterion_of(array_of(model, "standardized_loadings"), is_geomin);
        for (uint64_t trial = 0; trial < 20; trial++) {
            double *e = normals(trial, (int64_t)K * K);
            un_scale((int64_t)K * K, trial % 2 ? 1e-5 : 0.3, e);
            assert_true(criterion_nearby(model, e, is_geomin) > least);
        }
        const double *basis = array_of(model, "basis"),
                     *shares = array_of(model, "variance_shares");
        double structure[K * D], covariance[D * D], recovered[K * D], common = 0;
        un_gemm_f64(UN_A_B, K, D, K, array_of(model, "factor_correlations"), basis, 0, structure);
        un_gemm_f64(UN_AT_B, D, D, K, basis, structure, 0, covariance);
        for (int64_t j = 0; j < D; j++) {
            assert_near(array_of(model, "communalities")[j],
                        covariance[j * (D + 1)] / before[j * (D + 1)], 1e-12);
            common += array_of(model, "communalities")[j] / D;
            covariance[j * (D + 1)] += array_of(model, "noise_variances")[j];
        }
        assert_all_near((int64_t)D * D, covariance, before, 1e-12);
        un_gemm_f64(UN_A_B, K, D, D, array_of(model, "filters"), before, 0, recovered);
        assert_all_near((int64_t)K * D, recovered, structure, 1e-12);
        assert_near(shares[0] + shares[1] + shares[2], common, 1e-12);
        assert_true(shares[0] >= shares[1] && shares[1] >= shares[2]);
    }
}

TEST(minimum_residuals_leave_residuals_orthogonal_to_the_loadings) {
    const double *rows = rows_of(1, 0);
    unnorm_model *model = analysis(D, 2, "minres");
    const unnorm_report *report = fit_by_em(model, data_of(rows, N, D));
    const double *implied = implied_covariance(model), *mean = array_of(model, "mean");
    double residuals[D * D] = {0}, product[2 * D];
    for (int64_t at = 0; at < (int64_t)D * D; at++) {
        const int64_t a = at / D, b = at % D;
        for (int64_t i = 0; i < N; i++)
            residuals[at] += (rows[i * D + a] - mean[a]) * (rows[i * D + b] - mean[b]) / N;
        residuals[at] -= implied[at];
        residuals[at] /= sqrt(implied[a * (D + 1)] * implied[b * (D + 1)]);
    }
    un_gemm_f64(UN_A_B, 2, D, D, array_of(model, "standardized_loadings"), residuals, 0, product);
    assert_near(un_largest((int64_t)2 * D, product), 0, 1e-5);
    const double squares = un_dot((int64_t)D * D, residuals, residuals);
    assert_near(unnorm_report_objective(report), squares / 2, 1e-12);
    assert_near(*array_of(model, "srmr"), sqrt(squares / (D * (D + 1))), 1e-12);

    ok(unnorm_model_fix(model, "mean", true));
    fails(unnorm_fit(estimator_from(unnorm_em_create), model, data_of(rows, N, D), NULL),
          UNNORM_ERROR_UNSUPPORTED, "no array fixed");
}

TEST(bartletts_scores_recover_noiseless_factors_from_any_sufficient_cells) {
    unnorm_model *model = fitted(rows_of(2, 0), "likelihood");
    ok(unnorm_factor_analysis_rotate(model, "oblimin", false));
    ok(unnorm_model_set_choice(model, "scores", "bartlett"));
    const double *factors = normals(3, (int64_t)D * K);
    double rows[D * D];
    un_gemm_f64(UN_A_B, D, D, K, factors, array_of(model, "basis"), 0, rows);
    for (int64_t at = 0; at < (int64_t)D * D; at++) /* Row i lacks i cells. */
        rows[at] += at % D * 4 % D < at / D ? NAN : array_of(model, "mean")[at % D];
    assert_all_near(K, transformed(model, data_of(rows, 1, D), 1), factors, 1e-12);
    const double *scores = transformed(model, data_of(rows, D, D), D);
    const int64_t n_known = (int64_t)(D - K + 1) * K;
    assert_all_near(n_known, scores, factors, 1e-8);
    for (int64_t i = n_known; i < (int64_t)D * K; i++)
        assert_true(isnan(scores[i]));

    fails(unnorm_model_set(model, "loadings", doubles((int64_t)K * D), (int64_t)K * D),
          UNNORM_ERROR_NUMERIC, "Bartlett's scores need");
}

/* When only the last column has missing cells, the unrestricted likelihood is that of the others,
 * times that of a regression in the whole rows (Anderson 1957). */
static double log_determinant_of(const double *rows, int64_t n, int64_t d) {
    double mean[D] = {0}, c[D * D] = {0}, log_determinant = 0;
    for (int64_t i = 0; i < n; i++)
        un_add_scaled(d, 1 / (double)n, rows + i * D, mean);
    for (int64_t i = 0; i < n; i++)
        for (int64_t at = 0; at < d * d; at++)
            c[at] += (rows[i * D + at / d] - mean[at / d]) * (rows[i * D + at % d] - mean[at % d]);
    un_scale(d * d, 2 * M_PI * M_E / (double)n, c);
    ok(un_invert(d, c, &log_determinant));
    return log_determinant;
}

TEST(the_test_with_missing_cells_compares_with_the_unrestricted_gaussian) {
    const int64_t n_whole = 150;
    double *rows = rows_of(4, 0);
    const double deviance = N * log_determinant_of(rows, N, D - 1) +
                            (double)n_whole * (log_determinant_of(rows, n_whole, D) -
                                               log_determinant_of(rows, n_whole, D - 1));
    for (int64_t i = n_whole; i < N; i++)
        rows[i * D + D - 1] = NAN;
    const double correction = (N - 1 - (2 * D + 5 + 4 * K) / 6.0) / N;
    for (int i = 0; i < 2; i++) {
        const unnorm_model *model = fitted(rows, i ? "minres" : "likelihood");
        const double own = -2 * *array_of(model, "log_likelihood");
        assert_near(*array_of(model, "chi_square"), correction * (own - deviance), 1e-5);
        double bic = 0;
        ok(unnorm_information_criterion(model, data_of(rows, N, D), UNNORM_BIC, &bic));
        assert_near(bic, own + (D * K - 3 + 2 * D) * log(N), 1e-8);
    }
    unnorm_model *model = analysis(D, K, "likelihood");
    ok(unnorm_model_set_choice(model, "fit_test", "never"));
    fit_by_em(model, data_of(rows, N, D));
    assert_false(has_array(model, "chi_square"));
}

TEST(columns_that_never_meet_cost_a_degree_of_freedom) {
    double *rows = rows_of(5, 0);
    for (int64_t i = 0; i < N; i++)
        rows[i * D + (i % 2 ? 0 : 4)] = NAN;
    assert_near(*array_of(fitted(rows, "likelihood"), "degrees_of_freedom"), 11, 0);
    fails(unnorm_fit(estimator_from(unnorm_em_create), analysis(D, K, "minres"),
                     data_of(rows, N, D), NULL),
          UNNORM_ERROR_DATA, "both column 0 and column 4");
}

TEST(shards_find_the_same_indices) {
    const double *rows = rows_of(6, 0.2);
    for (int i = 0; i < 2; i++) {
        const char *method = i ? "minres" : "likelihood";
        const unnorm_estimator *em = estimator_from(unnorm_em_create);
        shard shards[] = {{em, analysis(D, K, method), data_of(rows, 100, D)},
                          {em, analysis(D, K, method), data_of(rows + (int64_t)100 * D, 300, D)}};
        fit_together(2, shards, true);
        ok(shards[1].status);
        assert_true(same_model(shards[0].model, shards[1].model));
        assert_near(*array_of(shards[1].model, "tli"), *array_of(fitted(rows, method), "tli"),
                    1e-5);
    }
}

static unnorm_status interrupt_when_due(void *user) {
    return --*(int64_t *)user < 0 ? UNNORM_CANCELLED : UNNORM_OK;
}

TEST(an_interruption_of_the_test_of_fit_keeps_the_model) {
    const unnorm_data *data = data_of(rows_of(8, 0.1), N, D);
    bool was_usable = false, has_test = false;
    for (int64_t n_polls = 0; !has_test; n_polls += 3) {
        unnorm_model *model = analysis(D, 1, "likelihood");
        int64_t left = n_polls;
        unnorm_set_interrupt(interrupt_when_due, &left);
        const unnorm_status status =
            unnorm_fit(estimator_from(unnorm_em_create), model, data, NULL);
        unnorm_set_interrupt(NULL, NULL);
        assert_true(status == UNNORM_OK || (status == UNNORM_CANCELLED && !was_usable));
        has_test = has_array(model, "p_value");
        assert_true(was_usable || !has_test);
        was_usable = status == UNNORM_OK;
    }
}

/* With one degree of freedom, χ² is the square of a normal of mean √λ. */
TEST(the_noncentrality_inverts_the_distribution) {
    for (int i = 1; i < 12; i++) {
        const double root = 3 * i, shift = sqrt(un_noncentrality(root * root, 1, 0.95));
        const double below = (erfc((shift - root) / M_SQRT2) - erfc((shift + root) / M_SQRT2)) / 2;
        assert_near(below, 0.95, 1e-4);
    }
    assert_near(un_noncentrality(3, 10, 0.95), 0, 0);
}

TEST(the_summary_reports_the_fit) {
    unnorm_model *model = fitted(rows_of(7, 0), "minres");
    ok(unnorm_factor_analysis_rotate(model, "geomin", false));
    const char *labels[D] = {"<a>", "%s", "c", "d", "e", "f", "g", "h", "i"}, *text = NULL;
    unnorm_summary *summary = NULL;
    fails(unnorm_factor_analysis_summarize(model, labels, 2, &summary), UNNORM_ERROR_ARGUMENT, "9");
    ok(unnorm_factor_analysis_summarize(model, labels, D, &summary));
    ok(unnorm_summary_text(summary, &text));
    const char *expected[] = {
        "minimum residuals",  "geomin", "on 12 degrees", "RMSEA", "\n<a> ", "\n%s ",
        "Factor correlations"};
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++)
        assert_non_null(strstr(text, expected[i]));
    ok(unnorm_summary_html(summary, &text));
    assert_non_null(strstr(text, "&lt;a&gt;"));
    unnorm_summary_free(summary);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_oblique_rotation_minimises_its_criterion_and_keeps_the_model),
        cmocka_unit_test(minimum_residuals_leave_residuals_orthogonal_to_the_loadings),
        cmocka_unit_test(bartletts_scores_recover_noiseless_factors_from_any_sufficient_cells),
        cmocka_unit_test(the_test_with_missing_cells_compares_with_the_unrestricted_gaussian),
        cmocka_unit_test(columns_that_never_meet_cost_a_degree_of_freedom),
        cmocka_unit_test(shards_find_the_same_indices),
        cmocka_unit_test(an_interruption_of_the_test_of_fit_keeps_the_model),
        cmocka_unit_test(the_noncentrality_inverts_the_distribution),
        cmocka_unit_test(the_summary_reports_the_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
