#include <unnorm/unnorm.h>

#include "support/energies.h"
#include "support/families.h"

enum {
    N = 300
};

/* `user` is the slope that changes sign at x = 1/2. */
static unnorm_status bent(void *user, const double *x, int64_t n_rows, double *t) {
    for (int64_t i = 0; i < n_rows; i++)
        t[i] = x[i] * x[i] + *(double *)user * fabs(x[i] - 0.5);
    return UNNORM_OK;
}

static unnorm_status halved_bend(void *user, const double *x, int64_t n_rows, int64_t column,
                                 double *first, double *second) {
    (void)user;
    for (int64_t i = 0; i < n_rows; i++) {
        first[i] = 2 * x[i + column];
        second[i] = 1;
    }
    return UNNORM_OK;
}

static unnorm_status from_first_row(void *user, const double *x, int64_t n_rows, double *t) {
    (void)user;
    for (int64_t i = 0; i < n_rows; i++)
        t[i] = pow(x[i] - x[0], 2);
    return UNNORM_OK;
}

static unnorm_model *family_of(unnorm_statistics statistics) {
    unnorm_model *model = NULL;
    statistics.size = sizeof statistics;
    ok(unnorm_exponential_family_create_custom(1, 1, &statistics, &model));
    return keep_model(model);
}

TEST(a_kink_is_located) {
    const unnorm_data *data = data_of(normals(1, N), N, 1);
    for (int kinked = 0; kinked < 2; kinked++) {
        double slope = kinked * 0.2;
        unnorm_model *model = family_of((unnorm_statistics){.values = bent, .user = &slope});
        assert_true(kinked == warned(fit(closed_form(), model, data), UNNORM_WARNING_NOT_SMOOTH,
                                     kinked ? "column 0 is near 0.5" : ""));
    }
}

TEST(wrong_statistics_are_refused) {
    const unnorm_data *data = data_of(normals(2, N), N, 1);
    double slope = 0;
    unnorm_model *model =
        family_of((unnorm_statistics){.values = bent, .derivatives = halved_bend, .user = &slope});
    fails(unnorm_fit(closed_form(), model, data, NULL), UNNORM_ERROR_ARGUMENT,
          "second derivative in column 0");
    model = family_of((unnorm_statistics){.values = bent, .base = from_first_row, .user = &slope});
    fails(unnorm_fit(closed_form(), model, data, NULL), UNNORM_ERROR_ARGUMENT,
          "base measure callback changes with the batch");
    ok(unnorm_model_set_choice(model, "domain", "angle"));
    fails(unnorm_fit(closed_form(), model, data, NULL), UNNORM_ERROR_ARGUMENT, "does not repeat");
}

/* θ = the scale of Student's t with 4 degrees of freedom. */
ROW_CALLBACK(student, 1, 1) {
    *out = -2.5 * log1p(pow(*x / t[0], 2) / 4);
}

TEST(a_start_in_any_units_reaches_one_optimum) {
    const unnorm_data *data = data_of(normals(3, N), N, 1);
    double expected = NAN;
    for (int i = 0; i < 5; i++) {
        const double starts[] = {1, 1e-7, 1e-4, 1e-3, 1e7};
        unnorm_model *model = custom_model(1, 1, &starts[i], student);
        assert_int_equal(
            unnorm_report_stop(fit(estimator_from(unnorm_score_matching_create), model, data)),
            UNNORM_STOP_CONVERGED);
        const double scale = fabs(array_of(model, "parameters")[0]);
        expected = i == 0 ? scale : expected;
        assert_near(scale, expected, 1e-3);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kink_is_located),
        cmocka_unit_test(wrong_statistics_are_refused),
        cmocka_unit_test(a_start_in_any_units_reaches_one_optimum),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
