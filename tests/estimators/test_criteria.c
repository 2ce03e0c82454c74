/* Information criteria of unnormalised models, against closed forms and one another. */
#include "support/allocations.h"
#include "support/energies.h"
#include "support/routes.h"

enum {
    N = 600
};

static double kurtosis(const double *x) {
    double mean = 0, second = 0, fourth = 0;
    for (int i = 0; i < N; i++)
        mean += x[i] / N;
    for (int i = 0; i < N; i++) {
        second += pow(x[i] - mean, 2) / N;
        fourth += pow(x[i] - mean, 4) / N;
    }
    return fourth / (second * second);
}

ROW_CALLBACK(normal_density, 1, 1) {
    *out = -t[0] * pow(*x - t[1], 2) / 2;
}

/* In standard units 2J = −1, A = I, and a row's gradient is (z² − 1, −z). */
TEST(the_penalty_of_a_gaussian_is_twice_the_kurtosis) {
    const double *x = folded(N, normals(1, N));
    const unnorm_data *data = data_of(x, N, 1);
    const unnorm_estimator *iterated = estimator_from(unnorm_score_matching_create);
    const unnorm_estimator *estimators[] = {closed_form(), iterated, iterated};
    unnorm_model *models[] = {family(1, "gaussian", 0), family(1, "gaussian", 0),
                              custom_model(1, 2, (double[]){1, 0}, normal_density)};
    for (int i = 0; i < UN_COUNT(models); i++) {
        fit(estimators[i], models[i], data);
        const criterion found = criterion_of(estimators[i], models[i], data);
        assert_near(found.penalty, 2 * kurtosis(x), i == 0 ? 1e-10 : 2e-3);
        assert_near(found.value, 2 * kurtosis(x) - N, i == 0 ? 1e-10 : 2e-3);
        ok(unnorm_check_comparable(estimators[0], models[0], estimators[i], models[i]));
        assert_near(*array_of(models[i], "criterion"), found.value, 2e-3);
    }
}

/* With η at 0 the fit is in units of the root mean square, where 2J = −1. */
TEST(an_uncentred_family_has_its_criterion_in_standard_deviations) {
    const double *x = folded(N, normals(1, N));
    const unnorm_data *data = data_of(x, N, 1);
    const unnorm_estimator *estimator = closed_form();
    unnorm_model *centred = family(1, "gaussian", 0), *uncentred = family(1, "gaussian", 0);
    ok(unnorm_model_set_choice(uncentred, "linear_terms", "zero"));
    fit(estimator, centred, data);
    fit(estimator, uncentred, data);
    const criterion found = criterion_of(estimator, uncentred, data);
    const double ratio = *array_of(uncentred, "scale") / *array_of(centred, "scale");
    assert_near(found.value - found.penalty, -N * ratio * ratio, 1e-8);
    assert_near(*array_of(uncentred, "criterion"), found.value, 1e-8);
    ok(unnorm_check_comparable(estimator, centred, estimator, uncentred));
}

ROW_CALLBACK(weighted_log_cosh, 1, 1) {
    *out = -*t * log(cosh(*x));
}

/* In one column a filter of unit length cannot move, so only the weights count, by their sum. */
TEST(unit_filters_and_flat_directions_add_no_penalty) {
    double *z = normals(9, N);
    for (int i = 0; i < N; i += 2)
        z[i + 1] = -z[i];
    un_scale(N, sqrt(N) / un_norm(N, z), z);
    const unnorm_data *data = data_of(z, N, 1);
    const unnorm_estimator *estimator = estimator_from(unnorm_score_matching_create);
    unnorm_model *filters = NULL, *energy = custom_model(1, 1, (double[]){1}, weighted_log_cosh);
    ok(unnorm_overcomplete_ica_create(1, 1, 2, &filters));
    ok(unnorm_model_fix(energy, "deviation", true));
    fit(estimator, keep_model(filters), data);
    fit(estimator, energy, data);
    assert_near(criterion_of(estimator, filters, data).penalty,
                criterion_of(estimator, energy, data).penalty, 0.01);
}

/* With m parameters, the constant among them, and as many noise rows like the data, it is m − 1. */
TEST(the_penalty_of_nce_leaves_out_the_constant) {
    const unnorm_data *data = data_of(normals(2, 4000), 4000, 1);
    unnorm_estimator *nce = estimator_from(unnorm_nce_create);
    ok(unnorm_nce_set_noise_ratio(nce, 1));
    unnorm_model *model = family(1, "gaussian", 0);
    const unnorm_report *report = fit(nce, model, data);
    const criterion found = criterion_of(nce, model, data);
    assert_near(found.penalty, 2, 0.02);
    assert_near(found.value - found.penalty, 4000 * unnorm_report_objective(report), 1e-7);
    assert_near(*array_of(model, "criterion"), found.value, 1e-7);
}

ROW_CALLBACK(ising_density, 3, 1) {
    *out = t[0] * x[0] + t[1] * x[1] + t[2] * x[2] + t[3] * x[0] * x[1] + t[4] * x[0] * x[2] +
           t[5] * x[1] * x[2];
}

TEST(pseudo_likelihood_agrees_with_differences_and_across_gauges) {
    const route binary = {"ising", 3, 0, unnorm_pseudo_likelihood_create, to_binary};
    const unnorm_data *data = data_of(rows_of(&binary, N), N, 3);
    const unnorm_estimator *estimator = estimator_from(binary.method);
    const criterion expected = criterion_of(estimator, fitted_by(&binary, data), data);
    unnorm_model *models[] = {family(3, "potts", 0), custom_model(3, 6, doubles(6), ising_density)};
    for (int j = 0; j < 3; j++)
        ok(unnorm_model_set_domain(models[1], j, "binary", NAN, NAN));
    for (int i = 0; i < UN_COUNT(models); i++) {
        fit(estimator, models[i], data);
        const criterion found = criterion_of(estimator, models[i], data);
        assert_near(found.penalty, expected.penalty, 1e-4);
        assert_near(found.value, expected.value, 1e-6);
    }
}

TEST(a_fit_keeps_its_criterion_and_weights_are_frequencies) {
    FOR_EACH_ROUTE(r) {
        double *rows = doubles(2 * r->d * N), *weights = doubles(N);
        un_copy(r->d * N, rows_of(r, N), rows);
        un_copy(r->d * N / 2, rows, rows + r->d * N);
        un_fill(N, 1, weights);
        un_fill(N / 2, 2, weights);
        const unnorm_model *model = fitted_by(r, data_of(rows, N + N / 2, r->d));
        const unnorm_data *stream = stream_of(rows, weights, N, r->d, 37);
        assert_near(criterion_of(estimator_from(r->method), model, stream).value,
                    *array_of(model, "criterion"), 1e-8);
        const int64_t p = length_of(model, "coefficients");
        for (int64_t k = 0; k < p; k++)
            assert_near(sqrt(array_of(model, "coefficient_covariance")[k * (p + 1)]),
                        array_of(model, "standard_errors")[k], 1e-12);
    }
}

TEST(selection_finds_the_missing_edge_and_refuses_other_losses) {
    const unnorm_data *data = data_of(chain(3, N, 3), N, 3);
    unnorm_model *models[3];
    const int64_t pairs[] = {6, 7, 8};
    char name[16];
    for (int i = 0; i < 3; i++) {
        models[i] = family(3, "gaussian", 0);
        ok(unnorm_exponential_family_hold(models[i], &pairs[i], NULL, 1));
    }
    double values[3];
    int64_t best = -1;
    ok(unnorm_select_model(closed_form(), models, 3, data, UNNORM_TIC, values, &best));
    ok(unnorm_exponential_family_statistic_name(models[best], pairs[best], name, sizeof name));
    assert_string_equal(name, "-x0*x2");
    assert_near(values[0], criterion_of(closed_form(), models[0], data).value, 0);

    unnorm_model *before = models[0];
    ok(unnorm_model_clone(before, &models[0]));
    keep_model(models[0]);
    models[1] = family(3, "von_mises", 1);
    fails(unnorm_select_model(closed_form(), models, 2, data, UNNORM_TIC, values, &best),
          UNNORM_ERROR_ARGUMENT, "sample space");
    assert_true(same_model(before, models[0]));
    fails(unnorm_select_model(estimator_from(unnorm_contrastive_divergence_create), models, 1, data,
                              UNNORM_TIC, values, &best),
          UNNORM_ERROR_UNSUPPORTED, "no criterion");
}

TEST(each_model_may_have_its_estimator_and_one_that_fails_is_reported) {
    double *x = chain(4, N, 1);
    for (int i = 0; i < N; i++)
        x[i] = (x[i] > 0.5) + (x[i] > 1.5); /* Three values cannot determine a sextic. */
    unnorm_model *models[] = {family(1, "polynomial", 6), family(1, "gaussian", 0)};
    const unnorm_estimator *estimators[] = {closed_form(),
                                            estimator_from(unnorm_score_matching_create)};
    double values[2];
    int64_t best = -1;
    unnorm_report *reports[2];
    ok(unnorm_select_model_by_estimators(estimators, models, 2, data_of(x, N, 1), values, &best,
                                         reports));
    assert_true(best == 1 && isnan(values[0]));
    assert_near(values[1], 2 * kurtosis(x) - N, 1e-4);
    assert_true(warned(reports[0], UNNORM_WARNING_PASSED_OVER, "dependent"));
    assert_true(warned(reports[1], UNNORM_WARNING_PASSED_OVER, "may be better: 0"));
    unnorm_report_free(reports[0]);
    unnorm_report_free(reports[1]);
}

TEST(losses_that_differ_are_named) {
    const unnorm_data *data = data_of(folded(N, chain(4, N, 1)), N, 1);
    unnorm_model *capped = family(1, "truncated_gaussian", 0), *gamma = family(1, "gamma", 0);
    unnorm_estimator *exact = closed_form(), *nce = estimator_from(unnorm_nce_create);
    fit(exact, capped, data);
    fit(exact, gamma, data);
    fails(unnorm_check_comparable(exact, capped, exact, gamma), UNNORM_ERROR_ARGUMENT,
          "boundary weight");
    fails(unnorm_check_comparable(exact, capped, nce, capped), UNNORM_ERROR_ARGUMENT, "method");
    unnorm_estimator *other = estimator_from(unnorm_nce_create);
    ok(unnorm_check_comparable(nce, capped, other, capped));
    ok(unnorm_estimator_set_seed(other, 9));
    fails(unnorm_check_comparable(nce, capped, other, capped), UNNORM_ERROR_ARGUMENT, "seed");
    ok(unnorm_nce_set_noise_ratio(other, 3.5));
    fails(unnorm_check_comparable(nce, capped, other, capped), UNNORM_ERROR_ARGUMENT, "ratio");
}

TEST(other_rows_draw_a_warning_and_an_l1_fit_is_refused) {
    const unnorm_data *data[] = {data_of(chain(5, N, 3), N, 3), data_of(chain(6, N, 3), N, 3)};
    unnorm_estimator *estimator = closed_form();
    unnorm_model *model = family(3, "gaussian", 0);
    double value = 0;
    fails(unnorm_estimator_criterion(estimator, model, data[0], &value, NULL, NULL),
          UNNORM_ERROR_STATE, "");
    fit(estimator, model, data[0]);
    for (int other = 0; other < 2; other++) {
        unnorm_report *report = NULL;
        ok(unnorm_estimator_criterion(estimator, model, data[other], &value, NULL, &report));
        assert_int_equal(warned(report, UNNORM_WARNING_MISMATCH, "minimise the loss"), other);
        unnorm_report_free(report);
    }
    ok(unnorm_closed_form_set_penalties(estimator, (double[]){0.1}, 1));
    fails(unnorm_estimator_criterion(estimator, model, data[0], &value, NULL, NULL),
          UNNORM_ERROR_UNSUPPORTED, "l1");
}

TEST(a_criterion_survives_any_failed_allocation) {
    unnorm_data *data = data_of(chain(8, 100, 1), 100, 1);
    ok(unnorm_data_set_block_length(data, 2));
    const unnorm_estimator *estimators[] = {closed_form(), estimator_from(unnorm_nce_create)};
    for (int i = 0; i < UN_COUNT(estimators); i++) {
        unnorm_model *model = family(1, "gaussian", 0);
        fit(estimators[i], model, data);
        allocation_tally tally = {.refused = true};
        for (int64_t refuse = 0; tally.refused; refuse += 1 + refuse / 16) {
            double value = 0;
            watch_allocations(refuse);
            const unnorm_status status =
                unnorm_estimator_criterion(estimators[i], model, data, &value, NULL, NULL);
            tally = stop_watching();
            assert_true(status == UNNORM_OK || (tally.refused && status == UNNORM_ERROR_MEMORY));
            assert_near(value, status == UNNORM_OK ? *array_of(model, "criterion") : 0, 1e-6);
            assert_int_equal(tally.n_held, 0);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_penalty_of_a_gaussian_is_twice_the_kurtosis),
        cmocka_unit_test(an_uncentred_family_has_its_criterion_in_standard_deviations),
        cmocka_unit_test(unit_filters_and_flat_directions_add_no_penalty),
        cmocka_unit_test(the_penalty_of_nce_leaves_out_the_constant),
        cmocka_unit_test(pseudo_likelihood_agrees_with_differences_and_across_gauges),
        cmocka_unit_test(a_fit_keeps_its_criterion_and_weights_are_frequencies),
        cmocka_unit_test(selection_finds_the_missing_edge_and_refuses_other_losses),
        cmocka_unit_test(each_model_may_have_its_estimator_and_one_that_fails_is_reported),
        cmocka_unit_test(losses_that_differ_are_named),
        cmocka_unit_test(other_rows_draw_a_warning_and_an_l1_fit_is_refused),
        cmocka_unit_test(a_criterion_survives_any_failed_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
