/* Single coefficients of an exponential family that a fit holds. */
#include "support/routes.h"

enum {
    N = 500
};

static void hold(unnorm_model *model, int64_t index, double value) {
    ok(unnorm_exponential_family_hold(model, &index, &value, 1));
}

static double objective_of(const unnorm_estimator *estimator, const unnorm_model *model,
                           const unnorm_data *data) {
    double value = 0;
    ok(unnorm_objective(estimator, model, data, &value));
    return value;
}

/* By central differences, over a step of one standard error's thousandth. */
static void assert_stationary(const unnorm_estimator *estimator, const unnorm_model *model,
                              const unnorm_data *data, int64_t held) {
    const int64_t p = length_of(model, "coefficients");
    const double *errors = array_of(model, "standard_errors");
    unnorm_model *moved = NULL;
    ok(unnorm_model_clone(model, &moved));
    keep_model(moved);
    for (int64_t k = 0; k < p; k++) {
        assert_int_equal(errors[k] == 0, k == held);
        double losses[2];
        for (int side = 0; side < 2; side++) {
            double *theta = array_of(model, "coefficients");
            theta[k] += (side ? 1e-3 : -1e-3) * errors[k];
            ok(unnorm_model_set(moved, "coefficients", theta, p));
            losses[side] = objective_of(estimator, moved, data);
        }
        assert_near(N * (losses[1] - losses[0]) / 2e-3, 0, 2e-3);
    }
}

TEST(the_others_minimise_the_loss) {
    FOR_EACH_ROUTE(r) {
        if (r->shape == to_categories)
            continue;
        const unnorm_data *data = data_of(rows_of(r, N), N, r->d);
        const unnorm_estimator *estimator = estimator_from(r->method);
        unnorm_model *model = fitted_by(r, data);
        const int64_t p = length_of(model, "coefficients");
        const double *estimates = array_of(model, "coefficients");
        const double *errors = array_of(model, "standard_errors");
        for (int64_t k = 0; k < p; k += p - 2) {
            const double value = estimates[k] + 2 * errors[k];
            hold(model, k, value);
            fit(estimator, model, data);
            assert_near(array_of(model, "coefficients")[k], value, 0);
            assert_stationary(estimator, model, data, k);
        }
        ok(unnorm_exponential_family_hold(model, NULL, NULL, 0));
        fit(estimator, model, data);
        assert_all_near(p, array_of(model, "coefficients"), estimates, r->tolerance);
    }
}

TEST(a_quartic_without_its_top_terms_is_a_quadratic_under_every_method) {
    const unnorm_data *data = data_of(chain(1, N, 1), N, 1);
    unnorm_status (*const methods[])(unnorm_estimator **) = {
        unnorm_closed_form_create, unnorm_score_matching_create, unnorm_nce_create};
    for (int i = 0; i < UN_COUNT(methods); i++) {
        const unnorm_estimator *estimator = estimator_from(methods[i]);
        unnorm_model *quartic = family(1, "polynomial", 4), *quadratic = family(1, "polynomial", 2);
        ok(unnorm_exponential_family_hold(quartic, (int64_t[]){3, 2}, NULL, 2));
        fit(estimator, quartic, data);
        fit(estimator, quadratic, data);
        const double *theta = array_of(quadratic, "coefficients");
        assert_all_near(4, array_of(quartic, "coefficients"), ((double[4]){theta[0], theta[1]}),
                        1e-4);
        assert_near(criterion_of(estimator, quartic, data).penalty,
                    criterion_of(estimator, quadratic, data).penalty, 1e-3);
        if (methods[i] != unnorm_score_matching_create)
            assert_all_near(2, array_of(quartic, "standard_errors"),
                            array_of(quadratic, "standard_errors"), 1e-4);
    }
}

/* With a known mean of 0, the maximum likelihood is at the precision 1 / E x². */
TEST(chains_hold_a_coefficient) {
    const double *x = chain(2, N, 1);
    unnorm_model *model = family(1, "gaussian", 0);
    hold(model, 1, 0);
    fit(estimator_from(unnorm_contrastive_divergence_create), model, data_of(x, N, 1));
    assert_near(array_of(model, "coefficients")[1], 0, 0);
    assert_near(array_of(model, "coefficients")[0], N / un_dot(N, x, x), 0.02);
}

TEST(an_l1_fit_keeps_an_edge_out) {
    const unnorm_data *data = data_of(chain(3, N, 3), N, 3);
    unnorm_estimator *estimator = closed_form();
    ok(unnorm_closed_form_set_penalties(estimator, (double[]){0.01}, 1));
    unnorm_model *model = family(3, "gaussian", 0);
    hold(model, 6, 0);
    fit(estimator, model, data);
    const double *precision = array_of(model, "precision");
    assert_true(precision[1] == 0 && precision[5] < -0.3);
    hold(model, 6, 0.5);
    fails(unnorm_fit(estimator, model, data, NULL), UNNORM_ERROR_UNSUPPORTED, "only at 0");
}

TEST(bad_lists_are_refused_and_change_nothing) {
    unnorm_model *model = family(2, "gaussian", 0);
    hold(model, 1, 2.5);
    fails(unnorm_exponential_family_hold(model, (int64_t[]){5}, NULL, 1), UNNORM_ERROR_ARGUMENT,
          "no coefficient 5");
    fails(unnorm_exponential_family_hold(model, (int64_t[]){2, 2}, NULL, 2), UNNORM_ERROR_ARGUMENT,
          "twice");
    fails(unnorm_exponential_family_hold(model, (int64_t[]){2}, (double[]){NAN}, 1),
          UNNORM_ERROR_ARGUMENT, "finite");
    assert_near(*array_of(model, "held_values"), 2.5, 0);

    const route *r = &ROUTES[UN_COUNT(ROUTES) - 1];
    fails(unnorm_exponential_family_hold(fitted_by(r, data_of(rows_of(r, N), N, 3)),
                                         (int64_t[]){10}, NULL, 1),
          UNNORM_ERROR_ARGUMENT, "all the couplings of a pair");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_others_minimise_the_loss),
        cmocka_unit_test(a_quartic_without_its_top_terms_is_a_quadratic_under_every_method),
        cmocka_unit_test(chains_hold_a_coefficient),
        cmocka_unit_test(an_l1_fit_keeps_an_edge_out),
        cmocka_unit_test(bad_lists_are_refused_and_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
