#include "numeric/blas.h"
#include "stats/chi_square.h"
#include "support/factor_rows.h"

static unnorm_model *analysis(int64_t d, int64_t k) {
    return factor_model(unnorm_factor_analysis_create, d, k);
}

/* Two blocks of three columns with loadings of 0.8, whose factors have this correlation. */
static unnorm_model *two_blocks(double correlation) {
    double c[6 * 6];
    for (int i = 0; i < 6; i++)
        for (int j = 0; j < 6; j++)
            c[i * 6 + j] = i == j ? 1 : 0.64 * (i / 3 == j / 3 ? 1 : correlation);
    unnorm_model *model = analysis(6, 2);
    fit_by_em(model, covariance_data(c, 6, 500));
    return model;
}

static void assert_finds_the_blocks(const unnorm_model *model, double tolerance) {
    const double *basis = array_of(model, "basis");
    const int first = basis[0] > basis[3] ? 0 : 1;
    for (int i = 0; i < 12; i++)
        assert_near(basis[i], (i / 6 + first) % 2 == i % 6 / 3 ? 0.8 : 0, tolerance);
}

TEST(an_exact_covariance_gives_its_parameters) {
    unnorm_model *model = two_blocks(0);
    for (int j = 0; j < 6; j++)
        assert_near(array_of(model, "uniquenesses")[j], 0.36, 1e-5);
    assert_near(*array_of(model, "chi_square"), 0, 1e-7);
    assert_near(*array_of(model, "degrees_of_freedom"), 4, 0);
    for (int i = 0; i < 4; i++) {
        ok(unnorm_factor_analysis_rotate(model, i / 2 ? "varimax" : "quartimax", i % 2));
        assert_finds_the_blocks(model, 1e-5);
    }
}

TEST(promax_finds_correlated_blocks_and_keeps_the_covariance) {
    unnorm_model *model = two_blocks(0.4);
    const double *before = implied_covariance(model);
    ok(unnorm_factor_analysis_rotate(model, "promax", true));
    assert_finds_the_blocks(model, 0.005);
    const double *basis = array_of(model, "basis"), *phi = array_of(model, "factor_correlations");
    assert_all_near(4, phi, ((double[]){1, 0.4, 0.4, 1}), 0.01);

    double structure[12], covariance[36], recovered[12], gain[4];
    un_gemm_f64(UN_A_B, 2, 6, 2, phi, basis, 0, structure);
    un_gemm_f64(UN_AT_B, 6, 6, 2, basis, structure, 0, covariance);
    for (int j = 0; j < 6; j++)
        covariance[j * 7] += array_of(model, "noise_variances")[j];
    assert_all_near(36, covariance, before, 1e-12);

    /* The filters regress the factors on the row, and the posterior has what that leaves. */
    un_gemm_f64(UN_A_B, 2, 6, 6, array_of(model, "filters"), before, 0, recovered);
    assert_all_near(12, recovered, structure, 1e-12);
    un_gemm_f64(UN_A_BT, 2, 2, 6, array_of(model, "filters"), structure, 0, gain);
    un_add_scaled(4, 1, array_of(model, "posterior_covariance"), gain);
    assert_all_near(4, gain, phi, 1e-12);

    ok(unnorm_factor_analysis_rotate(model, "none", true));
    assert_all_near(12, array_of(model, "basis"), array_of(model, "loadings"), 0);
}

TEST(a_heywood_case_is_reached_promptly_and_flagged) {
    unnorm_model *model = analysis(3, 1);
    const unnorm_report *report = fit_by_em(
        model, covariance_data((double[]){1, 0.8, 0.8, 0.8, 1, 0.5, 0.8, 0.5, 1}, 3, 100));
    assert_in_range(unnorm_report_iterations(report), 1, 20);
    assert_all_near(3, array_of(model, "loadings"), ((double[]){1, 0.8, 0.8}), 1e-4);
    assert_all_near(3, array_of(model, "heywood"), ((double[]){1, 0, 0}), 0);
    assert_true(warned(report, UNNORM_WARNING_HEYWOOD, "column 0;"));
}

TEST(spare_factors_are_named) {
    const int64_t d = 400, n = 600;
    const double *loadings = normals(1, 2 * d);
    double *covariance = doubles(d * d);
    un_gemm_f64(UN_AT_B, d, d, 2, loadings, loadings, 0, covariance);
    un_scale(d * d, 0.0025, covariance);
    for (int64_t j = 0; j < d; j++)
        covariance[j * d + j] += 0.005;
    unnorm_model *model = analysis(d, 5);
    const unnorm_report *report = fit_by_em(model, covariance_data(covariance, d, (double)n));
    assert_true(warned(report, UNNORM_WARNING_COLLAPSED, "3 of the 5"));
    assert_all_near(d * d, implied_covariance(model), covariance, 1e-6);

    /* The determinant, 0.01⁴⁰⁰, underflows; and 8 rows cannot carry 12 factors. */
    const double *noise = factor_rows(2, n, d, 0, NULL, 0.1);
    report = fit_by_em(analysis(d, 3), data_of(noise, n, d));
    assert_near(unnorm_report_objective(report), 200 * log(2 * M_PI * M_E * 0.01), 3);
    assert_true(warned(report, UNNORM_WARNING_COLLAPSED, "3 of the 3"));
    report = fit_by_em(analysis(d, 12), data_of(noise, 8, d));
    assert_true(isfinite(unnorm_report_objective(report)));
    assert_true(warned(report, UNNORM_WARNING_COLLAPSED, "5 of the 12"));
    assert_true(warned(report, UNNORM_WARNING_HEYWOOD, "..."));
}

TEST(the_default_is_the_most_factors_that_are_identified) {
    const unnorm_data *data = data_of(factor_rows(3, 200, 6, 3, normals(4, 18), 0.5), 200, 6);
    unnorm_model *model = analysis(6, 0);
    assert_false(warned(fit_by_em(model, data), UNNORM_WARNING_NOT_IDENTIFIED, ""));
    assert_int_equal(size_of(model, "n_components"), 3);
    assert_true(warned(fit_by_em(analysis(6, 4), data), UNNORM_WARNING_NOT_IDENTIFIED, "= 4"));
}

TEST(each_column_may_have_its_own_units) {
    const int64_t n = 300, d = 6;
    double *rows = factor_rows(5, n, d, 2, normals(6, 2 * d), 0.7);
    unnorm_model *plain = analysis(d, 2), *scaled = analysis(d, 2);
    fit_by_em(plain, data_of(rows, n, d));
    for (int64_t i = 0; i < n * d; i++)
        rows[i] *= pow(1e4, (double)(i % d) - 3);
    fit_by_em(scaled, data_of(rows, n, d));
    const double *expected = array_of(plain, "loadings"), *found = array_of(scaled, "loadings");
    for (int64_t i = 0; i < 2 * d; i++)
        assert_near(found[i] / pow(1e4, (double)(i % d) - 3), expected[i], 1e-7);
    assert_near(*array_of(scaled, "chi_square"), *array_of(plain, "chi_square"), 1e-7);
}

TEST(the_test_of_fit_holds_its_level) {
    const int64_t n = 120, d = 6, n_trials = 600;
    const double loadings[] = {1, 0.9, 0.8, 0.7, 1.1, 0.6};
    double below_half = 0, rejected = 0;
    for (int64_t trial = 0; trial < n_trials; trial++) {
        unnorm_model *model = analysis(d, 1);
        fit_by_em(model, data_of(factor_rows((uint64_t)trial, n, d, 1, loadings, 0.8), n, d));
        below_half += *array_of(model, "p_value") < 0.5;
        rejected += *array_of(model, "p_value") < 0.05;
    }
    assert_near(below_half / (double)n_trials, 0.5, 0.06);
    assert_near(rejected / (double)n_trials, 0.05, 0.025);
    assert_near(un_chi_square_tail(3.841458820694124, 1), 0.05, 1e-14);
    assert_near(un_chi_square_tail(18.307038053275146, 10), 0.05, 1e-14);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_exact_covariance_gives_its_parameters),
        cmocka_unit_test(promax_finds_correlated_blocks_and_keeps_the_covariance),
        cmocka_unit_test(a_heywood_case_is_reached_promptly_and_flagged),
        cmocka_unit_test(spare_factors_are_named),
        cmocka_unit_test(the_default_is_the_most_factors_that_are_identified),
        cmocka_unit_test(each_column_may_have_its_own_units),
        cmocka_unit_test(the_test_of_fit_holds_its_level),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
