/* Factor analysis of many columns starts with a search in the noise alone. */
#include "support/factor_rows.h"
#include "support/shards.h"

enum {
    N = 400,
    D = 64,
    K = 3
};

static unnorm_model *analysis(int64_t k) {
    return factor_model(unnorm_factor_analysis_create, D, k);
}

/* A model that is given its noise goes by EM alone. Returns the steps that follow the search. */
static int64_t compare_with_em(const double *rows, int64_t k, double tolerance) {
    const unnorm_data *data = data_of(rows, N, D);
    unnorm_model *searched = analysis(k);
    unnorm_model *plain = analysis(k);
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
        assert_int_equal(compare_with_em(planted_rows(1), k, 1e-9), 1);
}

TEST(a_constant_column_stays_at_its_floor) {
    double *rows = planted_rows(1);
    for (int64_t i = 0; i < N; i++)
        rows[i * D + 5] = 2;
    assert_int_equal(compare_with_em(rows, K, 1e-9), 1);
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

static unnorm_estimator *em_limited_to(int64_t max_iterations) {
    unnorm_estimator *em = estimator_from(unnorm_em_create);
    ok(unnorm_estimator_set_max_iterations(em, max_iterations));
    return em;
}

TEST(a_low_limit_on_iterations_skips_the_search) {
    const unnorm_data *data = data_of(planted_rows(1), N, D);
    const double best = unnorm_report_objective(fit_by_em(analysis(K + 2), data));
    for (int64_t limit = 0; limit < 3; limit++) {
        const unnorm_report *report = fit(em_limited_to(limit), analysis(K + 2), data);
        assert_int_equal(unnorm_report_iterations(report), limit);
        assert_true(unnorm_report_objective(report) > best + 1e-5);
    }
}

static unnorm_status count_and_cancel(void *user, int64_t iteration, double objective,
                                      const unnorm_model *model) {
    (void)iteration, (void)objective, (void)model;
    return ++*(int64_t *)user == 3 ? UNNORM_CANCELLED : UNNORM_OK;
}

TEST(the_progress_callback_sees_each_start_and_may_cancel) {
    unnorm_estimator *em = estimator_from(unnorm_em_create);
    int64_t n_calls = 0;
    ok(unnorm_em_set_starts(em, 10));
    ok(unnorm_estimator_set_progress(em, count_and_cancel, &n_calls));
    const unnorm_report *report = fit(em, analysis(K), data_of(planted_rows(1), N, D));
    assert_int_equal(unnorm_report_stop(report), UNNORM_STOP_CANCELLED);
    assert_int_equal(n_calls, 3);
}

static unnorm_status interrupt_once(void *user) {
    return (*(int64_t *)user)-- == 0 ? UNNORM_CANCELLED : UNNORM_OK;
}

TEST(an_interrupted_search_keeps_its_best) {
    const unnorm_data *data = data_of(planted_rows(1), N, D);
    const unnorm_estimator *em = estimator_from(unnorm_em_create);
    double previous = INFINITY;
    for (int64_t n_polls = 0, n_kept = 0; n_kept < 4; n_polls++) {
        unnorm_model *model = analysis(K + 2);
        unnorm_report *report = NULL;
        int64_t left = n_polls;
        unnorm_set_interrupt(interrupt_once, &left);
        const unnorm_status status = unnorm_fit(em, model, data, &report);
        unnorm_set_interrupt(NULL, NULL);
        const unnorm_stop stop = unnorm_report_stop(report);
        const double reported = unnorm_report_objective(report);
        unnorm_report_free(report);
        if (status == UNNORM_CANCELLED && n_kept == 0)
            continue;
        ok(status);
        assert_int_equal(stop, UNNORM_STOP_CANCELLED);
        double objective = 0;
        ok(unnorm_objective(em, model, data, &objective));
        assert_near(objective, reported, 1e-10);
        assert_true(objective < previous);
        previous = objective;
        n_kept++;
    }
}

TEST(shards_search_alike) {
    const double *rows = planted_rows(1);
    const unnorm_estimator *em = estimator_from(unnorm_em_create);
    shard shards[] = {{em, analysis(K), data_of(rows, 100, D)},
                      {em, analysis(K), data_of(rows + 100 * D, N - 100, D)}};
    fit_together(2, shards, true);
    ok(shards[0].status);
    ok(shards[1].status);
    assert_true(same_model(shards[0].model, shards[1].model));
    unnorm_model *whole = analysis(K);
    fit_by_em(whole, data_of(rows, N, D));
    assert_all_near(D * D, implied_covariance(shards[0].model), implied_covariance(whole), 1e-5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_search_ends_where_em_does),
        cmocka_unit_test(a_constant_column_stays_at_its_floor),
        cmocka_unit_test(a_heywood_case_reaches_its_floor),
        cmocka_unit_test(very_strong_factors_do_not_hide_the_others),
        cmocka_unit_test(a_low_limit_on_iterations_skips_the_search),
        cmocka_unit_test(the_progress_callback_sees_each_start_and_may_cancel),
        cmocka_unit_test(an_interrupted_search_keeps_its_best),
        cmocka_unit_test(shards_search_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
