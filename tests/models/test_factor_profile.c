/* Factor analysis of many columns starts with a search in the noise alone. */
#include "support/factor_rows.h"
#include "support/grid.h"

enum {
    N = 400,
    D = 64,
    K = 3
};

static void draw(un_random *random, int64_t n_rows, double *rows) {
    draw_factor_rows(random, n_rows, D, K, normals(1, K * D), 1, rows);
}

static unnorm_status analysis(unnorm_model **model) {
    return unnorm_factor_analysis_create(D, K, model);
}

static const grid_case cases[] = {
    {"factor analysis, many columns", D, draw, analysis, unnorm_em_create, .n_rows = 200,
     .many_rows = 2000, .rounding = 1e-5},
};

/* A model that is given its noise goes by EM alone. Returns the steps that follow the search. */
static int64_t compare_with_em(const double *rows, int64_t k, double tolerance) {
    const unnorm_data *data = data_of(rows, N, D);
    unnorm_model *searched = factor_model(unnorm_factor_analysis_create, D, k);
    unnorm_model *plain = factor_model(unnorm_factor_analysis_create, D, k);
    double noise[D];
    un_fill(D, 1, noise);
    ok(unnorm_model_set(plain, "noise_variances", noise, D));
    const unnorm_report *report = fit_by_em(searched, data), *expected = fit_by_em(plain, data);
    assert_true(unnorm_report_iterations(expected) > 2);
    assert_near(unnorm_report_objective(report), unnorm_report_objective(expected), tolerance);
    assert_all_near(D * D, implied_covariance(searched), implied_covariance(plain), 1e-3);
    assert_all_near(D, array_of(searched, "heywood"), array_of(plain, "heywood"), 0);
    return unnorm_report_iterations(report);
}

static double *planted_rows(double deviation) {
    return factor_rows(2, N, D, K, normals(1, K * D), deviation);
}

TEST(the_search_ends_where_em_does) {
    for (int64_t k = K; k <= K + 2; k++)
        assert_in_range(compare_with_em(planted_rows(1), k, 1e-9), 0, 1);
}

TEST(a_constant_column_stays_at_its_floor) {
    double *rows = planted_rows(1);
    for (int64_t i = 0; i < N; i++)
        rows[i * D + 5] = 2;
    assert_in_range(compare_with_em(rows, K, 1e-9), 0, 1);
}

TEST(a_heywood_case_reaches_its_floor) {
    double *rows = planted_rows(1);
    const double *exact = planted_rows(0);
    for (int64_t i = 0; i < N; i++)
        rows[i * D] = rows[i * D + 1] = exact[i * D];
    compare_with_em(rows, K, 1e-6);
}

TEST(very_strong_factors_do_not_hide_the_others) {
    double *loadings = normals(1, K * D);
    un_scale(K * D, 0.01, loadings);
    un_scale(D, 300, loadings);
    compare_with_em(factor_rows(2, N, D, K, loadings, 0.01), K, 1e-7);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_search_ends_where_em_does),
        cmocka_unit_test(a_constant_column_stays_at_its_floor),
        cmocka_unit_test(a_heywood_case_reaches_its_floor),
        cmocka_unit_test(very_strong_factors_do_not_hide_the_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + run_grid(cases, UN_COUNT(cases));
}
