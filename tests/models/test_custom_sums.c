/* The custom energy's callbacks that sum over a batch, its held parameters, and many parameters. */
#include <unnorm/inference.h>

#include "support/energies.h"
#include "support/grid.h"

/* f = Σⱼ θⱼxⱼ − θ_{d+j} xⱼ²/2, whose estimate is (mean, 1)/variance in each column. */
typedef struct normals_of {
    int64_t d;
    double gradient_sign, loss_sign;
    int64_t n_values, n_losses; /* The rows that each callback has seen. */
} normals_of;

static unnorm_status log_density(void *user, const double *t, const double *rows, int64_t n_rows,
                                 double *f) {
    normals_of *s = user;
    s->n_values += n_rows;
    for (int64_t i = 0; i < n_rows; i++, rows += s->d) {
        f[i] = 0;
        for (int64_t j = 0; j < s->d; j++)
            f[i] += (t[j] - t[s->d + j] * rows[j] / 2) * rows[j];
    }
    return UNNORM_OK;
}

static unnorm_status weighted_gradient(void *user, const double *t, const double *rows,
                                       int64_t n_rows, const double *c, double *gradient) {
    (void)t;
    const normals_of *s = user;
    un_fill(2 * s->d, 0, gradient);
    for (int64_t i = 0; i < n_rows; i++, rows += s->d) {
        for (int64_t j = 0; j < s->d; j++) {
            gradient[j] += c[i] * rows[j];
            gradient[s->d + j] -= c[i] * rows[j] * rows[j] / 2;
        }
    }
    gradient[1] *= s->gradient_sign;
    return UNNORM_OK;
}

static unnorm_status exact_loss(void *user, const double *t, const double *rows, int64_t n_rows,
                                const double *a, const double *h, double *losses,
                                double *gradient) {
    normals_of *s = user;
    const int64_t d = s->d;
    s->n_losses += n_rows;
    un_fill(n_rows, 0, losses);
    un_fill(gradient ? 2 * d : 0, 0, gradient);
    for (int64_t at = 0; at < n_rows * d; at++) {
        const int64_t j = at % d;
        const double psi = t[j] - t[d + j] * rows[at], slope = a[at] + h[at] * psi;
        losses[at / d] += a[at] * psi + h[at] * (psi * psi / 2 - s->loss_sign * t[d + j]);
        if (gradient) {
            gradient[j] += slope;
            gradient[d + j] -= slope * rows[at] + h[at];
        }
    }
    return UNNORM_OK;
}

static unnorm_model *model_of(normals_of *s, bool weighted, bool exact) {
    double *start = doubles(2 * s->d);
    un_fill(s->d, 0, start);
    un_fill(s->d, 1, start + s->d);
    unnorm_model *model = NULL;
    ok(unnorm_custom_energy_create(s->d, 2 * s->d, start, &model));
    ok(unnorm_custom_energy_set_callbacks(keep_model(model), log_density, NULL, NULL, s, false));
    ok(unnorm_custom_energy_set_weighted_gradient(model, weighted ? weighted_gradient : NULL));
    ok(unnorm_custom_energy_set_score_matching(model, exact ? exact_loss : NULL));
    return model;
}

static unnorm_estimator *score_matching(void) {
    return estimator_from(unnorm_score_matching_create);
}

static double *shifted_rows(int64_t n, int64_t d) {
    double *rows = normals(1, n * d);
    for (int64_t i = 0; i < n * d; i++)
        rows[i] = 1 + rows[i] * (i % d % 2 ? 2 : 0.5);
    return rows;
}

static double moment(const double *column, int64_t n, int64_t d, double centre, int power) {
    double sum = 0;
    for (int64_t i = 0; i < n; i++)
        sum += pow(column[i * d] - centre, power) / (double)n;
    return sum;
}

/* The error of 1/variance follows by the delta method. */
static void assert_closed_form(const unnorm_model *model, const double *rows, int64_t n, int64_t d,
                               bool with_errors) {
    const double *found = array_of(model, "parameters");
    const double *errors = with_errors ? array_of(model, "standard_errors") : NULL;
    for (int64_t j = 0; j < d; j++) {
        const double mean = moment(rows + j, n, d, 0, 1),
                     variance = moment(rows + j, n, d, mean, 2);
        assert_near(found[j] * variance, mean, 2e-3);
        assert_near(found[d + j] * variance, 1, 2e-3);
        const double spread =
            sqrt((moment(rows + j, n, d, mean, 4) - pow(variance, 2)) / (double)n);
        if (errors)
            assert_near(errors[d + j] * pow(variance, 2) / spread, 1, 0.01);
    }
}

TEST(every_set_of_callbacks_gives_the_closed_form) {
    enum {
        N = 100,
        D = 8
    };
    double *rows = shifted_rows(N, D), criteria[4];
    for (int given = 0; given < 4; given++) {
        normals_of s = {D, 1, 1};
        unnorm_model *model = model_of(&s, given & 1, given & 2);
        fit(score_matching(), model, data_of(rows, N, D));
        assert_closed_form(model, rows, N, D, true);
        assert_int_equal(s.n_losses > 0, given >= 2);
        ok(unnorm_estimator_criterion(score_matching(), model, data_of(rows, N, D),
                                      &criteria[given], NULL, NULL));
        assert_near(criteria[given], criteria[0], 0.05);
        assert_near(*array_of(model, "criterion"), criteria[given], 0.05);
    }
}

TEST(a_weighted_gradient_takes_a_few_values_for_each_pass) {
    enum {
        N = 2000,
        D = 4
    };
    normals_of s = {D, 1, 1};
    unnorm_estimator *estimator = score_matching();
    ok(unnorm_score_matching_set_standard_errors(estimator, UNNORM_NEVER));
    unnorm_model *model = model_of(&s, true, false);
    const unnorm_report *report = fit(estimator, model, data_of(shifted_rows(N, D), N, D));
    assert_true(s.n_values < 2 * unnorm_report_passes(report) * N * (2 * D + 1));
    double errors[2 * D];
    assert_int_not_equal(unnorm_model_get(model, "standard_errors", errors, 2 * D), UNNORM_OK);
}

TEST(six_hundred_planted_parameters_are_fitted) {
    enum {
        N = 50,
        D = 300
    };
    normals_of s = {D, 1, 1};
    unnorm_estimator *estimator = score_matching();
    ok(unnorm_score_matching_set_directions(estimator, D));
    unnorm_model *model = model_of(&s, true, true);
    double *rows = shifted_rows(N, D);
    fit(estimator, model, data_of(rows, N, D));
    assert_closed_form(model, rows, N, D, false);
}

TEST(wrong_sums_are_named) {
    const unnorm_data *data = data_of(shifted_rows(100, 2), 100, 2);
    fails(unnorm_custom_energy_check(model_of(&(normals_of){2, -1, 1}, true, false), data),
          UNNORM_ERROR_ARGUMENT, "weighted gradient in parameter 1 has the wrong sign");
    fails(unnorm_custom_energy_check(model_of(&(normals_of){2, 1, -1}, false, true), data),
          UNNORM_ERROR_ARGUMENT, "loss in column 0 is off");
    unnorm_model *bare = NULL;
    ok(unnorm_custom_energy_create(1, 1, (double[]){1}, &bare));
    fails(unnorm_custom_energy_set_weighted_gradient(keep_model(bare), weighted_gradient),
          UNNORM_ERROR_STATE, "set_callbacks first");
}

/* With the precision held at k, the estimate is k · mean, and its error k · deviation/√n. */
TEST(a_held_parameter_is_a_constant_until_it_is_released) {
    enum {
        N = 200
    };
    double *rows = shifted_rows(N, 1);
    const double mean = moment(rows, N, 1, 0, 1), variance = moment(rows, N, 1, mean, 2);
    unnorm_model *model = model_of(&(normals_of){1, 1, 1}, true, true);
    fails(unnorm_custom_energy_hold(model, (int64_t[]){2}, NULL, 1), UNNORM_ERROR_ARGUMENT,
          "index");
    ok(unnorm_custom_energy_hold(model, (int64_t[]){1}, (double[]){3}, 1));
    fit(score_matching(), model, data_of(rows, N, 1));
    assert_all_near(2, array_of(model, "parameters"), ((double[]){3 * mean, 3}), 1e-5);
    assert_all_near(2, array_of(model, "standard_errors"), ((double[]){3 * sqrt(variance / N), 0}),
                    1e-3);
    ok(unnorm_custom_energy_hold(model, NULL, NULL, 0));
    fit(score_matching(), model, data_of(rows, N, 1));
    assert_closed_form(model, rows, N, 1, true);
}

/* These count nothing, so that threads may share them. */
ROW_CALLBACK(one_normal, 1, 1) {
    *out = (t[0] - t[1] * *x / 2) * *x;
}

static unnorm_status uncounted_loss(void *user, const double *t, const double *rows, int64_t n_rows,
                                    const double *a, const double *h, double *losses,
                                    double *gradient) {
    normals_of own = *(const normals_of *)user;
    return exact_loss(&own, t, rows, n_rows, a, h, losses, gradient);
}

static void attach_sums(unnorm_model *model) {
    static normals_of s = {1, 1, 1};
    ok(unnorm_custom_energy_set_callbacks(model, one_normal, NULL, NULL, &s, true));
    ok(unnorm_custom_energy_set_weighted_gradient(model, weighted_gradient));
    ok(unnorm_custom_energy_set_score_matching(model, uncounted_loss));
}

static unnorm_status create_with_sums(unnorm_model **model) {
    UN_TRY(unnorm_custom_energy_create(1, 2, (double[]){0, 1}, model));
    attach_sums(*model);
    return UNNORM_OK;
}

static void draw_normals(un_random *random, int64_t n_rows, double *rows) {
    un_random_normals(random, rows, n_rows);
    un_scale(n_rows, 0.7, rows);
}

static const grid_case cases[] = {
    {"custom energy with sums of derivatives", 1, draw_normals, create_with_sums,
     unnorm_score_matching_create, attach_sums, .rounding = 1e-4, .has_units = true,
     .has_origin = true},
};

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_set_of_callbacks_gives_the_closed_form),
        cmocka_unit_test(a_weighted_gradient_takes_a_few_values_for_each_pass),
        cmocka_unit_test(six_hundred_planted_parameters_are_fitted),
        cmocka_unit_test(wrong_sums_are_named),
        cmocka_unit_test(a_held_parameter_is_a_constant_until_it_is_released),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + run_grid(cases, UN_COUNT(cases));
}
