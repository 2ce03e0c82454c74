/* Iterative fits of statistics whose units the library does not know. */
#include "space/planted.h"

enum {
    N = 400
};

/* The covariate x becomes shift + factor · x, which divides its coefficient and that one's error by
 * the factor. */
TEST(the_units_of_a_covariate_do_not_matter) {
    const planted *c = &count_given_case;
    const double changes[][2] = {{0, 1e-9}, {0, 1e9}, {100, 5}};
    const unnorm_estimator *estimators[] = {estimator_from(unnorm_pseudo_likelihood_create),
                                            estimator_from(unnorm_score_matching_create)};
    for (int m = 0; m < UN_COUNT(estimators); m++) {
        unnorm_model *plain = planted_model(c, OWN_STATISTICS);
        fit(estimators[m], plain, data_of(planted_rows(c, 1, N), N, 2));
        for (int k = 0; k < UN_COUNT(changes); k++) {
            double *rows = planted_rows(c, 1, N);
            for (int64_t i = 0; i < N; i++)
                rows[2 * i + 1] = changes[k][0] + changes[k][1] * rows[2 * i + 1];
            unnorm_model *model = planted_model(c, OWN_STATISTICS);
            const unnorm_report *report = fit(estimators[m], model, data_of(rows, N, 2));
            if (unnorm_report_warning_text(report, 0))
                fail_msg("%s", unnorm_report_warning_text(report, 0));
            const char *arrays[] = {"coefficients", "standard_errors"};
            for (int a = 0; a < UN_COUNT(arrays); a++)
                assert_near(array_of(model, arrays[a])[2] * changes[k][1],
                            array_of(plain, arrays[a])[2], 1e-5);
        }
    }
}

/* A custom energy gets its errors by differences of the loss. */
TEST(exact_errors_match_differences) {
    const planted *cases[] = {&spin_case, &table_case, &count_given_case};
    for (int i = 0; i < 2 * UN_COUNT(cases); i++) {
        const planted *c = cases[i / 2];
        unnorm_estimator *estimator = usual_estimator(c);
        ok(unnorm_pseudo_likelihood_set_ridge(estimator, i % 2 ? 0.3 : 0));
        unnorm_data *data = data_of(planted_rows(c, 2, N), N, c->d);
        double *weights = doubles(N);
        for (int64_t row = 0; row < N; row++)
            weights[row] = (double)(row % 4);
        ok(unnorm_data_set_weights(data, weights, N));
        unnorm_model *own = planted_model(c, OWN_STATISTICS);
        unnorm_model *custom = planted_model(c, CUSTOM_ENERGY);
        fit(estimator, own, data);
        fit(estimator, custom, data);
        assert_all_near(c->p, array_of(own, "standard_errors"), array_of(custom, "standard_errors"),
                        1e-6);
    }
}

static void terms_with_one_of_the_covariate(const double *x, double *t) {
    count_given_terms(x, t);
    t[3] = x[1];
}

TEST(a_statistic_of_given_columns_alone_is_named) {
    planted c = count_given_case;
    c.p = 4;
    c.statistics = terms_with_one_of_the_covariate;
    assert_true(warned(fit(usual_estimator(&c), planted_model(&c, OWN_STATISTICS),
                           data_of(planted_rows(&c, 3, N), N, 2)),
                       UNNORM_WARNING_NOT_IDENTIFIED, "coefficients of t3;"));
}

static void gaussian_terms(const double *x, double *t) {
    t[0] = -x[0] * x[0] / 2;
}

/* Two rows on either side of 0 leave h = σ² = 16, and ψ = −x. */
TEST(the_score_without_ends_is_in_the_units_of_its_rows) {
    const planted c = {"gaussian", 1, 1, {"real"}, SMOOTH, {1}, gaussian_terms};
    for (form how = OWN_STATISTICS; how <= CUSTOM_ENERGY; how++) {
        unnorm_model *model = planted_model(&c, how);
        double loss = 0;
        ok(unnorm_model_set(model, theta_name(how), c.theta, 1));
        ok(unnorm_hyvarinen_score(model, data_of((double[]){-3, 5}, 2, 1), &loss));
        assert_near(loss, 16 * (-1 + (9 + 25) / 4.0), 1e-4);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_units_of_a_covariate_do_not_matter),
        cmocka_unit_test(exact_errors_match_differences),
        cmocka_unit_test(a_statistic_of_given_columns_alone_is_named),
        cmocka_unit_test(the_score_without_ends_is_in_the_units_of_its_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
