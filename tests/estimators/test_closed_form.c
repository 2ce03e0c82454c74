#include "core/energy.h"
#include "core/input.h"
#include "estimators/closed_form/closed_form.h"
#include "support/families.h"

static const char *const THETA = "standardized_coefficients";

static unnorm_estimator *penalized(int64_t length, const double *penalties) {
    unnorm_estimator *estimator = closed_form();
    ok(unnorm_closed_form_set_penalties(estimator, penalties, length));
    return estimator;
}

/* ∇J from a pass over the rows, which knows nothing of the form. */
static double *gradient_of(const unnorm_model *model, const unnorm_data *data) {
    UN_ARENA(arena);
    un_dataset dataset;
    ok(un_model_open(model, data, &arena, &dataset));
    ok(un_validate_rows(&dataset, &arena));
    un_view view = un_view_of(&dataset, un_input_map(model), UNNORM_DOUBLE);
    double loss = 0, *gradient = doubles(length_of(model, THETA));
    ok(model->kind->energy->score_matching(model, &view, &loss, gradient));
    return gradient;
}

static const struct {
    const char *name;
    int64_t degree, n_own;
} pairwise[] = {
    {"gaussian", 0, 2}, {"truncated_gaussian", 0, 2}, {"gamma", 0, 2}, {"von_mises", 2, 4}};

/* Wide enough for the BLAS, and for the blocks of von Mises to take two passes over the rows. */
TEST(wide_fits_leave_no_gradient) {
    enum {
        N = 1500,
        D = 52
    };
    const unnorm_data *data = data_of(folded(N * D, chain(1, N, D)), N, D);
    for (int i = 0; i < UN_COUNT(pairwise); i++) {
        unnorm_model *model = family(D, pairwise[i].name, pairwise[i].degree);
        const unnorm_report *report = fit(closed_form(), model, data);
        assert_int_equal(unnorm_report_stop(report), UNNORM_STOP_CONVERGED);
        assert_near(un_largest(length_of(model, THETA), gradient_of(model, data)), 0, 1e-9);
    }
}

TEST(penalized_fits_are_optimal) {
    enum {
        N = 600,
        D = 12
    };
    const double alpha = 0.03;
    const unnorm_data *data = data_of(folded(N * D, chain(2, N, D)), N, D);
    for (int i = 0; i < UN_COUNT(pairwise); i++) {
        unnorm_model *model = family(D, pairwise[i].name, pairwise[i].degree);
        const unnorm_report *report = fit(penalized(1, &alpha), model, data);
        const double *theta = array_of(model, THETA), *gradient = gradient_of(model, data);
        const int64_t p = length_of(model, THETA), n_own = D * pairwise[i].n_own;
        int64_t n_zeros = 0;
        double objective = 0;
        ok(unnorm_objective(closed_form(), model, data, &objective));
        assert_near(un_largest(n_own, gradient), 0, 1e-6);
        for (int64_t k = n_own; k < p; k++) {
            n_zeros += theta[k] == 0;
            objective += 2 * alpha * fabs(theta[k]);
            if (theta[k] == 0)
                assert_near(gradient[k], 0, 2 * alpha + 1e-6);
            else
                assert_near(gradient[k], -copysign(2 * alpha, theta[k]), 1e-6);
        }
        assert_in_range(n_zeros, 1, p - n_own - 1);
        assert_near(unnorm_report_objective(report), objective, 1e-9);
    }
}

TEST(ebic_finds_a_chain) {
    enum {
        N = 2000,
        D = 30
    };
    const unnorm_data *data = data_of(chain(3, N, D), N, D);
    unnorm_model *model = family(D, "gaussian", 0), *single = family(D, "gaussian", 0);
    unnorm_estimator *estimator = closed_form();
    ok(unnorm_closed_form_set_path(estimator, 50, 0.01));
    fit(estimator, model, data);
    const double *precision = array_of(model, "precision"), *alpha = array_of(model, "penalty");
    const double *entries = array_of(model, "entry_penalties");
    int n_edges = 0;
    for (int j = 0; j < D; j++) {
        for (int k = j + 1; k < D; k++) {
            n_edges += precision[j * D + k] != 0;
            assert_true((entries[j * D + k] > 0.25) == (k == j + 1));
        }
        assert_true(j == 0 || precision[j * D + j - 1] < -0.5);
    }
    assert_in_range(n_edges, D - 1, D + 1);
    assert_near(array_of(model, "path_edges")[0], 0, 0);
    assert_true(array_of(model, "path_edges")[1] > 0);
    assert_true(size_of(model, "path_length") < 50);

    estimator = penalized(1, alpha);
    ok(unnorm_closed_form_set_ebic(estimator, 0.5, false));
    fit(estimator, single, data);
    assert_all_near(D * D, array_of(single, "precision"), precision, 1e-5);
    const double n_pairs = D * (D - 1) / 2.0;
    double loss = 0;
    ok(unnorm_objective(closed_form(), single, data, &loss));
    assert_near(array_of(single, "path_ebic")[0],
                2 * N * loss + n_edges * log(N) + lgamma(n_pairs + 1) - lgamma(n_edges + 1) -
                    lgamma(n_pairs - n_edges + 1),
                1e-6);
}

TEST(fewer_rows_than_columns_need_a_penalty) {
    enum {
        N = 80,
        D = 100
    };
    assert_near(un_diagonal_multiplier(D, N), 1.8647, 5e-5);
    assert_near(un_diagonal_multiplier(D, 1000), 1.6438, 5e-5);
    const unnorm_data *data = data_of(folded(N * D, chain(4, N, D)), N, D);
    for (int i = 0; i < 2; i++) {
        unnorm_model *model = family(D, pairwise[i].name, 0),
                     *given = family(D, pairwise[i].name, 0);
        fails(unnorm_fit(closed_form(), model, data, NULL), UNNORM_ERROR_DATA, "too few");
        unnorm_estimator *estimator = penalized(1, &(double){0.01});
        assert_int_equal(unnorm_report_stop(fit(estimator, model, data)), UNNORM_STOP_CONVERGED);
        ok(unnorm_closed_form_set_diagonal_multiplier(estimator, un_diagonal_multiplier(D, N)));
        fit(estimator, given, data);
        assert_true(same_model(model, given));
        ok(unnorm_closed_form_set_diagonal_multiplier(estimator, 1));
        fails(unnorm_fit(estimator, model, data, NULL), UNNORM_ERROR_DATA, "too few");
    }
}

TEST(a_ridge_adds_to_the_correlations) {
    double *rows = chain(5, 100, 2);
    for (int i = 0; i < 100; i++)
        rows[2 * i + 1] = 3 * rows[2 * i];
    unnorm_model *model = family(2, "gaussian", 0);
    unnorm_estimator *estimator = closed_form();
    fails(unnorm_fit(estimator, model, data_of(rows, 100, 2), NULL), UNNORM_ERROR_DATA,
          "-x0^2/2 and -x0*x1");
    ok(unnorm_closed_form_set_ridge(estimator, 1));
    fit(estimator, model, data_of(rows, 100, 2));
    assert_all_near(5, array_of(model, THETA), ((double[]){2 / 3.0, 0, 2 / 3.0, 0, -1 / 3.0}),
                    1e-12);
    assert_true(array_of(model, "standard_errors")[0] > 0);
}

/* Each of 2,000 data sets is 500 draws of a half-normal pair, for which K = I and η = 0. */
TEST(intervals_cover_the_planted_values) {
    enum {
        N_SETS = 2000,
        N = 500
    };
    const double truth[] = {1, 0, 1, 0, 0};
    double *rows = doubles(2 * N), estimates[5], errors[5];
    const unnorm_data *data = data_of(rows, N, 2);
    const unnorm_estimator *estimator = closed_form();
    un_random random = un_random_seeded(6);
    for (int i = 0; i < 2; i++) {
        unnorm_model *model = family(2, pairwise[i].name, 0);
        double covered[5] = {0};
        for (int set = 0; set < N_SETS; set++) {
            un_random_normals(&random, rows, 2 * N);
            folded(i * 2 * N, rows);
            ok(unnorm_fit(estimator, model, data, NULL));
            ok(unnorm_model_get(model, "coefficients", estimates, 5));
            ok(unnorm_model_get(model, "standard_errors", errors, 5));
            for (int k = 0; k < 5; k++)
                covered[k] += (fabs(estimates[k] - truth[k]) < 1.96 * errors[k]) / (double)N_SETS;
        }
        for (int k = 0; k < 5; k++) {
            print_message("%s, coefficient %d: %.1f%%\n", pairwise[i].name, k, 100 * covered[k]);
            assert_near(covered[k], 0.95, 0.03);
        }
    }
}

static unnorm_status repeated(void *user, const double *x, int64_t n_rows, double *t) {
    (void)user;
    for (int64_t i = 0; i < n_rows; i++)
        un_copy(3, (double[]){x[i] * x[i], x[i], x[i] * x[i]}, t + 3 * i);
    return UNNORM_OK;
}

static unnorm_model *custom(int64_t n_statistics, unnorm_statistics_fn t, unnorm_statistics_fn b) {
    unnorm_model *model = NULL;
    const unnorm_statistics statistics = {sizeof statistics, t, .base = b};
    ok(unnorm_exponential_family_create_custom(1, n_statistics, &statistics, &model));
    return keep_model(model);
}

TEST(identical_statistics_are_named) {
    fails(
        unnorm_fit(closed_form(), custom(3, repeated, NULL), data_of(chain(7, 99, 1), 99, 1), NULL),
        UNNORM_ERROR_DATA, "statistics t0 and t2 are linearly dependent");
}

static unnorm_status which_mode(void *user, const double *x, int64_t n_rows, double *t) {
    (void)user;
    for (int64_t i = 0; i < n_rows; i++)
        t[i] = tanh(x[i]) / 2;
    return UNNORM_OK;
}

static unnorm_status equal_mixture(void *user, const double *x, int64_t n_rows, double *b) {
    (void)user;
    for (int64_t i = 0; i < n_rows; i++)
        b[i] = log(cosh(6 * x[i])) - x[i] * x[i] / 2;
    return UNNORM_OK;
}

TEST(the_weights_of_distant_modes_are_unknown) {
    enum {
        N = 10000
    };
    double *rows = normals(8, N);
    for (int i = 0; i < N; i++)
        rows[i] += i % 5 ? 6 : -6;
    unnorm_model *model = custom(1, which_mode, equal_mixture);
    fit(closed_form(), model, data_of(rows, N, 1));
    print_message("standard error of the log-odds: %.1f\n", array_of(model, "standard_errors")[0]);
    assert_true(array_of(model, "standard_errors")[0] > 5);
}

TEST(ends_make_the_domain_an_interval_or_fail_the_fit) {
    double *rows = folded(2000, normals(10, 2000));
    for (int i = 0; i < 2000; i++)
        rows[i] += 2;
    const unnorm_data *data = data_of(rows, 2000, 1);
    unnorm_model *model = family(1, "truncated_gaussian", 0);
    ok(unnorm_model_set_number(model, "lower", 2));
    assert_int_equal(unnorm_report_warning(fit(closed_form(), model, data), 0), 0);
    const double *errors = array_of(model, "standard_errors");
    assert_near(array_of(model, "precision")[0], 1, 3 * errors[0]);
    assert_near(array_of(model, "linear")[0], 2, 3 * errors[1]);

    model = family(1, "truncated_gaussian", 0);
    ok(unnorm_model_set_number(model, "upper", 9));
    fails(unnorm_fit(closed_form(), model, data_of((double[]){1, -1, 2}, 3, 1), NULL),
          UNNORM_ERROR_DATA, "row 1");
    ok(unnorm_model_set_choice(model, "domain", "positive"));
    fails(unnorm_fit(closed_form(), model, data, NULL), UNNORM_ERROR_ARGUMENT, "'interval'");
    for (int i = 0; i < UN_COUNT(pairwise); i++) {
        model = family(1, pairwise[i].name, 0);
        ok(unnorm_model_set_number(model, "lower", 2));
        assert_int_equal(unnorm_fit(closed_form(), model, data, NULL),
                         i == 1 ? UNNORM_OK : UNNORM_ERROR_ARGUMENT);
    }
}

TEST(bad_options_are_refused) {
    unnorm_estimator *estimator = closed_form();
    fails(unnorm_closed_form_set_ridge(estimator, NAN), UNNORM_ERROR_ARGUMENT, "ridge");
    fails(unnorm_closed_form_set_penalties(estimator, &(double){-1}, 1), UNNORM_ERROR_ARGUMENT,
          "alpha");
    fails(unnorm_closed_form_set_path(estimator, 10, 1), UNNORM_ERROR_ARGUMENT, "ratio");
    fails(unnorm_closed_form_set_diagonal_multiplier(estimator, 0.5), UNNORM_ERROR_ARGUMENT,
          "at least 1");
    fails(unnorm_closed_form_set_ridge(estimator_from(unnorm_score_matching_create), 1),
          UNNORM_ERROR_UNSUPPORTED, "closed-form");
    fails(unnorm_fit(penalized(1, &(double){1}), family(1, "polynomial", 4),
                     data_of(chain(9, 99, 1), 99, 1), NULL),
          UNNORM_ERROR_UNSUPPORTED, "pairwise");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wide_fits_leave_no_gradient),
        cmocka_unit_test(penalized_fits_are_optimal),
        cmocka_unit_test(ebic_finds_a_chain),
        cmocka_unit_test(fewer_rows_than_columns_need_a_penalty),
        cmocka_unit_test(a_ridge_adds_to_the_correlations),
        cmocka_unit_test(intervals_cover_the_planted_values),
        cmocka_unit_test(identical_statistics_are_named),
        cmocka_unit_test(the_weights_of_distant_modes_are_unknown),
        cmocka_unit_test(ends_make_the_domain_an_interval_or_fail_the_fit),
        cmocka_unit_test(bad_options_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
