/* The Stein test's forms and draws, and the ways in which rows may come. */
#include "space/planted.h"
#include "stein/testing.h"
#include "support/allocations.h"
#include "support/energies.h"

enum {
    N = 300
};

static unnorm_estimator *closed_form(void) {
    return estimator_from(unnorm_closed_form_create);
}

static unnorm_model *gaussian_of(const unnorm_data *data, int64_t d) {
    unnorm_model *model = NULL;
    ok(unnorm_exponential_family_create(d, "gaussian", 0, &model));
    fit(closed_form(), keep_model(model), data);
    return model;
}

static unnorm_data *normal_rows(uint64_t seed, int64_t n_rows, int64_t d) {
    return data_of(normals(seed, n_rows * d), n_rows, d);
}

static void check_warning(const unnorm_model *model, const unnorm_data *data, options o,
                          unnorm_warning kind, const char *words) {
    unnorm_stein *test = stein_with(o);
    unnorm_report *report = NULL;
    ok(unnorm_stein_run(test, o.estimator, model, data, &report));
    assert_true(words ? warned(report, kind, words) : !unnorm_report_warning_text(report, 0));
    assert_int_equal(unnorm_stein_conservative(test), kind == UNNORM_WARNING_CONSERVATIVE);
    unnorm_report_free(report);
    unnorm_stein_free(test);
}

#define EACH_FORM(o)                                                                               \
    for ((o).form = UNNORM_STEIN_QUADRATIC; (o).form <= UNNORM_STEIN_LINEAR; (o).form++)

/* Three rows have four patterns of signs, up to a change of all: h₁₂, h₁₃ and h₂₃ each keep their
 * sign in two. So the four values add up to 4 Σ hᵢᵢ/3, where h(x, x) = ψ² + 1. */
TEST(the_draws_are_the_statistic_under_fair_signs) {
    const double rows[] = {-sqrt(1.5), 0, sqrt(1.5)};
    const unnorm_model *model = custom_model(1, 1, (double[]){2}, centred_normal);
    options o = {.rows = UNNORM_STEIN_ROWS_HELD_OUT, .n_draws = 4095};
    EACH_FORM(o) {
        const outcome found = outcome_of(model, data_of(rows, 3, 1), o);
        int64_t n_same = 0;
        for (int64_t b = 0; b < found.n_draws; b++)
            n_same += fabs(found.draws[b] - found.statistic) < 1e-9;
        assert_int_equal(n_same, 1023);
        assert_near((4095 * mean_of(4095, found.draws) + found.statistic) / 4096, 5, 1e-5);
    }
}

TEST(the_linear_form_is_most_of_the_quadratic) {
    const unnorm_model *model = gaussian_of(normal_rows(1, 50, 2), 2);
    const unnorm_data *data = normal_rows(2, 1000, 2);
    const options linear = {UNNORM_STEIN_LINEAR};
    const double whole = outcome_of(model, data, (options){0}).statistic;
    const double part = outcome_of(model, data, linear).statistic;
    assert_true(part > 0.95 * whole && part < whole);
    assert_near(1000 * mean_of(1000, witness_of(model, data, linear, data, 1000)), part, 1e-6);
}

TEST(weights_are_frequencies) {
    double *rows = normals(3, N), weights[N], repeated[3 * N];
    int64_t n = 0;
    for (int64_t i = 0; i < N; i++)
        for (int64_t k = 0; k < (int64_t)(weights[i] = (double)(i % 4)); k++)
            repeated[n++] = rows[i];
    rows[0] = 1e200;
    const unnorm_model *model = gaussian_of(normal_rows(1, 50, 1), 1);
    options o = {0};
    EACH_FORM(o) {
        const outcome a = outcome_of(model, stream_of(rows, weights, N, 1, 70), o);
        const outcome b = outcome_of(model, data_of(repeated, n, 1), o);
        assert_near(a.statistic, b.statistic, 1e-6);
        assert_near(mean_of(999, a.draws) / mean_of(999, b.draws), 1, 0.1);
    }
    weights[1] = 0.5;
    check_warning(model, stream_of(rows, weights, N, 1, 70), (options){0},
                  UNNORM_WARNING_SAMPLE_SIZE, "not whole numbers");
}

TEST(units_change_nothing) {
    double *rows = normals(4, (int64_t)2 * N);
    const unnorm_data *data = data_of(rows, N, 2);
    const double expected = outcome_of(gaussian_of(data, 2), data, (options){0}).statistic;
    for (int64_t i = 0; i < N; i++) {
        rows[2 * i] *= 1e-8;
        rows[2 * i + 1] += 1e6;
    }
    const outcome found = outcome_of(gaussian_of(data, 2), data, (options){0});
    assert_near(found.statistic, expected, 1e-6);
    assert_true(found.conservative);
}

TEST(threads_change_no_bit) {
    const unnorm_data *data = normal_rows(5, 1000, 3);
    const unnorm_model *model = gaussian_of(data, 3);
    options o = {0};
    EACH_FORM(o) {
        ok(unnorm_set_threads(1));
        const outcome one = outcome_of(model, data, o);
        ok(unnorm_set_threads(5));
        const outcome five = outcome_of(model, data, o);
        assert_near(five.statistic, one.statistic, 0);
        assert_all_near(999, five.draws, one.draws, 0);
    }
    ok(unnorm_set_threads(0));
}

TEST(it_knows_the_fitted_rows_in_any_order) {
    double *rows = normals(6, N), reversed[N];
    for (int64_t i = 0; i < N; i++)
        reversed[i] = rows[N - 1 - i];
    const unnorm_data *data = float_data_of(reversed, N, 1), *others = normal_rows(7, N, 1);
    unnorm_model *model = gaussian_of(data_of(rows, N, 1), 1);
    check_warning(model, data, (options){0}, UNNORM_WARNING_CONSERVATIVE, "no estimator");
    check_warning(model, others, (options){0}, UNNORM_WARNING_SAMPLE_SIZE, "may be too small");
    check_warning(model, others, (options){.refit = UNNORM_NEVER}, 0, NULL);
    check_warning(model, normal_rows(7, N / 10, 1), (options){0}, 0, NULL);
    unnorm_estimator *estimator = closed_form();
    const options o = {.n_draws = 3, .estimator = estimator};
    check_warning(model, data, o, 0, NULL);
    assert_true(outcome_of(model, data, o).refitted && outcome_of(model, others, o).refitted);
    ok(unnorm_estimator_set_warm_start(estimator, 1));
    check_warning(model, data, o, UNNORM_WARNING_CONSERVATIVE, "warm start");
    ok(unnorm_model_set(model, "coefficients", array_of(model, "coefficients"), 2));
    check_warning(model, data, o, 0, NULL);
}

/* T is smaller on the fitted rows than on others, and refits must follow it in both cases. */
TEST(refits_draw_what_planted_samples_give) {
    options o = {.n_draws = 1, .estimator = closed_form()};
    double found[2] = {0}, drawn[2] = {0};
    for (o.seed = 0; o.seed < 300; o.seed++) {
        const unnorm_data *rows[] = {normal_rows(o.seed, 50, 1), normal_rows(1000 + o.seed, 50, 1)};
        const unnorm_model *model = gaussian_of(rows[0], 1);
        for (int k = 0; k < 2; k++) {
            const outcome one = outcome_of(model, rows[k], o);
            found[k] += log(one.statistic) / 300;
            drawn[k] += log(one.draws[0]) / 300;
        }
    }
    assert_true(found[1] > found[0] + 1);
    assert_all_near(2, drawn, found, 0.15);
}

TEST(a_conditional_model_is_refitted_on_the_same_given_values) {
    const planted *c = &truncated_case;
    double *rows = planted_rows(c, 8, 96);
    const unnorm_data *data = data_of(rows, 96, 2);
    unnorm_model *model = planted_model(c, OWN_STATISTICS);
    const options o = {.refit = UNNORM_WHEN_POSSIBLE, .n_draws = 5, .estimator = closed_form()};
    for (int64_t i = 0; i < 96; i++)
        rows[2 * i] = 0.1 * rows[2 * i] + (fabs(rows[2 * i + 1]) > 0.7 ? 1.3 : 0.5);
    fit(o.estimator, model, data);
    const outcome found = outcome_of(model, data, o);
    assert_true(found.refitted && found.statistic > 3 * un_largest(5, found.draws));
}

TEST(bad_input_is_named_and_keeps_the_last_result) {
    double *rows = normals(9, N);
    const unnorm_data *data = data_of(rows, N, 1);
    const unnorm_model *model = gaussian_of(data, 1);
    unnorm_stein *test = stein_with((options){0});
    fails(unnorm_stein_witness(test, data, rows, N), UNNORM_ERROR_STATE, "run it first");
    assert_true(isnan(unnorm_stein_p_value(test)));
    ok(unnorm_stein_run(test, NULL, model, data, NULL));
    const double statistic = unnorm_stein_statistic(test);
    fails(unnorm_stein_set_draws(test, -1), UNNORM_ERROR_ARGUMENT, "n_draws");
    fails(unnorm_stein_draws(test, rows, N), UNNORM_ERROR_ARGUMENT, "draws");
    fails(unnorm_stein_run(test, NULL, model, data_of(rows, 1, 1), NULL), UNNORM_ERROR_DATA,
          "at least 2 rows");
    const unnorm_model *gamma = custom_model(1, 2, (double[]){2, 1}, gamma_density);
    assert_int_not_equal(unnorm_stein_run(test, NULL, gamma, data, NULL), UNNORM_OK);
    ok(unnorm_stein_set_refit(test, UNNORM_WHEN_POSSIBLE));
    fails(unnorm_stein_run(test, NULL, model, data, NULL), UNNORM_ERROR_UNSUPPORTED,
          "no estimator");
    rows[17] = NAN;
    fails(unnorm_stein_run(test, NULL, model, data, NULL), UNNORM_ERROR_DATA, "row 17");
    assert_near(unnorm_stein_statistic(test), statistic, 0);
    unnorm_stein_free(test);
}

static int64_t peak_bytes(const unnorm_model *model, int64_t n_rows, unnorm_stein_form how) {
    const unnorm_data *data = normal_rows(2, n_rows, 1);
    watch_allocations(-1);
    unnorm_stein_free(tested(model, data, (options){how, .n_draws = 9}));
    return stop_watching().peak_bytes;
}

TEST(no_form_holds_a_matrix_of_pairs) {
    const unnorm_model *model = gaussian_of(normal_rows(1, 50, 1), 1);
    ok(unnorm_set_threads(1));
    assert_true(peak_bytes(model, 2000, UNNORM_STEIN_QUADRATIC) < 400000);
    assert_int_equal(peak_bytes(model, 1000, UNNORM_STEIN_LINEAR),
                     peak_bytes(model, 8000, UNNORM_STEIN_LINEAR));
    ok(unnorm_set_threads(0));
}

TEST(a_failed_allocation_is_reported_and_leaks_nothing) {
    const unnorm_data *data = normal_rows(1, 20, 1);
    const unnorm_model *model = gaussian_of(data, 1);
    const unnorm_estimator *estimator = closed_form();
    options o = {.n_draws = 1};
    ok(unnorm_set_threads(1));
    EACH_FORM(o) {
        o.refit = o.form == UNNORM_STEIN_LINEAR ? UNNORM_NEVER : UNNORM_WHEN_CHEAP;
        allocation_tally tally = {.refused = true};
        for (int64_t refuse = 1; tally.refused; refuse++) {
            watch_allocations(refuse);
            unnorm_stein *test = stein_with(o);
            const unnorm_status status = unnorm_stein_run(test, estimator, model, data, NULL);
            unnorm_stein_free(test);
            tally = stop_watching();
            assert_int_equal(status, tally.refused ? UNNORM_ERROR_MEMORY : UNNORM_OK);
            assert_int_equal(tally.n_held, 0);
        }
    }
    ok(unnorm_set_threads(0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_draws_are_the_statistic_under_fair_signs),
        cmocka_unit_test(the_linear_form_is_most_of_the_quadratic),
        cmocka_unit_test(weights_are_frequencies),
        cmocka_unit_test(units_change_nothing),
        cmocka_unit_test(threads_change_no_bit),
        cmocka_unit_test(it_knows_the_fitted_rows_in_any_order),
        cmocka_unit_test(refits_draw_what_planted_samples_give),
        cmocka_unit_test(a_conditional_model_is_refitted_on_the_same_given_values),
        cmocka_unit_test(bad_input_is_named_and_keeps_the_last_result),
        cmocka_unit_test(no_form_holds_a_matrix_of_pairs),
        cmocka_unit_test(a_failed_allocation_is_reported_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
