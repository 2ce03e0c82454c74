#include "support/energies.h"
#include "support/grid.h"

static const double ONES[] = {1, 1, 1};

static unnorm_estimator *score_matching(void) {
    return estimator_from(unnorm_score_matching_create);
}

static double *fitted(unnorm_model *model, const double *rows, int64_t n) {
    const unnorm_report *report =
        fit(score_matching(), model, data_of(rows, n, size_of(model, "n_features")));
    assert_int_equal(unnorm_report_stop(report), UNNORM_STOP_CONVERGED);
    return array_of(model, "parameters");
}

static void assert_recovers(unnorm_model *model, const double *rows, int64_t n, const double *truth,
                            double largest_error) {
    const double *found = fitted(model, rows, n), *errors = array_of(model, "standard_errors");
    for (int64_t k = 0; k < size_of(model, "n_parameters"); k++) {
        assert_true(errors[k] < largest_error);
        assert_near(found[k], truth[k], 3.5 * errors[k]);
    }
}

/* Half a χ² with this many degrees of freedom. */
static double *gamma_rows(uint64_t seed, int64_t n, int degrees) {
    double *z = normals(seed, n * degrees), *rows = doubles(n);
    for (int64_t i = 0; i < n; i++)
        rows[i] = un_dot(degrees, z + i * degrees, z + i * degrees) / 2;
    return rows;
}

/* The log-logistic density with θ = (scale, shape), which is no exponential family. */
ROW_CALLBACK(log_logistic, 1, 1) {
    const double u = log(*x / t[0]);
    *out = (t[1] - 1) * u - 2 * log1p(exp(t[1] * u));
}

ROW_CALLBACK(log_logistic_gradient, 1, 2) {
    const double u = log(*x / t[0]), lean = tanh(t[1] * u / 2);
    out[0] = (1 + t[1] * lean) / t[0];
    out[1] = -u * lean;
}

ROW_CALLBACK(log_logistic_score, 1, 1) {
    *out = -(1 + t[1] * tanh(t[1] * log(*x / t[0]) / 2)) / *x;
}

static const double LOG_LOGISTIC_TRUTH[] = {2, 4};

static void draw_log_logistic(un_random *random, int64_t n_rows, double *rows) {
    for (int64_t i = 0; i < n_rows; i++)
        rows[i] = 2 * pow(1 / un_random_uniform(random) - 1, 0.25);
}

static double *log_logistic_rows(int64_t n) {
    un_random random = un_random_seeded(1);
    double *rows = doubles(n);
    draw_log_logistic(&random, n, rows);
    return rows;
}

static void attach_derivatives(unnorm_model *model) {
    ok(unnorm_custom_energy_set_callbacks(model, log_logistic, log_logistic_gradient,
                                          log_logistic_score, NULL, true));
}

static unnorm_status create_log_logistic(unnorm_model **model) {
    UN_TRY(unnorm_custom_energy_create(1, 2, (double[]){1, 2}, model));
    attach_derivatives(*model);
    UN_TRY(unnorm_custom_energy_set_bounds(*model, 0, 0, INFINITY));
    UN_TRY(unnorm_custom_energy_set_bounds(*model, 1, 0, 50));
    return unnorm_custom_energy_set_domain(*model, 0, 0, INFINITY, UNNORM_ENDS_OPEN);
}

static unnorm_model *log_logistic_model(void) {
    unnorm_model *model = NULL;
    ok(create_log_logistic(&model));
    return keep_model(model);
}

/* A logistic column with θ₀, θ₁ = (centre, width), and a normal one about θ₂ times its square. */
ROW_CALLBACK(banana, 2, 1) {
    const double u = (x[0] - t[0]) / t[1];
    *out = -fabs(u) - 2 * log1p(exp(-fabs(u))) - pow(x[1] - t[2] * x[0] * x[0], 2) / 2;
}

static void draw_banana(un_random *random, int64_t n_rows, double *rows) {
    un_random_normals(random, rows, 2 * n_rows);
    for (double *x = rows; x < rows + 2 * n_rows; x += 2) {
        x[0] = 0.3 + 0.5 * log(1 / un_random_uniform(random) - 1);
        x[1] += 0.7 * x[0] * x[0];
    }
}

static void attach_banana(unnorm_model *model) {
    ok(unnorm_custom_energy_set_callbacks(model, banana, NULL, NULL, NULL, false));
}

static unnorm_status create_banana(unnorm_model **model) {
    UN_TRY(unnorm_custom_energy_create(2, 3, (double[]){0, 1, 0}, model));
    attach_banana(*model);
    return unnorm_custom_energy_set_bounds(*model, 1, 0, INFINITY);
}

static const grid_case cases[] = {
    {"custom energy with derivatives, on positive data", 1, draw_log_logistic, create_log_logistic,
     unnorm_score_matching_create, attach_derivatives, .rounding = 1e-5, .has_units = true,
     .has_origin = true},
    {"custom energy by differences", 2, draw_banana, create_banana, unnorm_score_matching_create,
     attach_banana, .many_rows = 4000, .rounding = 1e-4, .has_units = true, .has_origin = true},
};

TEST(intervals_cover_the_planted_values) {
    enum {
        N = 400,
        N_SETS = 2000
    };
    unnorm_model *model = log_logistic_model();
    ok(unnorm_model_set(model, "start", (double[]){1.8, 3.5}, 2));
    double *rows = doubles(N), covered[2] = {0};
    un_random random = un_random_seeded(5);
    for (int set = 0; set < N_SETS; set++) {
        draw_log_logistic(&random, N, rows);
        const double *found = fitted(model, rows, N), *errors = array_of(model, "standard_errors");
        for (int k = 0; k < 2; k++)
            covered[k] += (fabs(found[k] - LOG_LOGISTIC_TRUTH[k]) < 1.96 * errors[k]) / 2000.0;
    }
    print_message("coverage: scale %.4f, shape %.4f\n", covered[0], covered[1]);
    assert_all_near(2, covered, ((double[]){0.95, 0.95}), 0.03);
}

/* With h = x², shape = mean²/variance and rate = mean/variance. */
TEST(gamma_data_give_their_shape) {
    enum {
        N = 20000
    };
    double *rows = gamma_rows(1, N, 3), mean = 0, variance = 0;
    unnorm_model *model = custom_model_on(0, INFINITY, UNNORM_ENDS_OPEN, 2, ONES, gamma_density);
    assert_recovers(model, rows, N, (double[]){1.5, 1}, 0.03);
    print_message("shape %.4f\n", array_of(model, "parameters")[0]);

    for (int i = 0; i < N; i++)
        mean += (rows[i] = fmin(rows[i], 8)) / N;
    for (int i = 0; i < N; i++)
        variance += pow(rows[i] - mean, 2) / N;
    const double expected[] = {mean * mean / variance, mean / variance};
    assert_all_near(2, fitted(model, rows, N), expected, 1e-4);

    rows[77] = -0.5;
    fails(unnorm_fit(score_matching(), model, data_of(rows, N, 1), NULL), UNNORM_ERROR_DATA,
          "row 77, column 0 is -0.5");
    assert_recovers(model, gamma_rows(2, N, 1), N, (double[]){0.5, 1}, 0.05);
}

TEST(half_normal_data_give_their_precision_on_either_side) {
    enum {
        N = 20000
    };
    double *rows = normals(2, N);
    for (int i = 0; i < N; i++)
        rows[i] = i ? fabs(rows[i]) : 0;
    const double start[] = {3};
    unnorm_model *right =
        custom_model_on(0, INFINITY, UNNORM_ENDS_CLOSED, 1, start, centred_normal);
    unnorm_model *left =
        custom_model_on(-INFINITY, 0, UNNORM_ENDS_CLOSED, 1, start, centred_normal);
    assert_recovers(right, rows, N, ONES, 0.02);
    un_scale(N, -1, rows);
    assert_all_near(1, fitted(left, rows, N), array_of(right, "parameters"), 1e-4);
    fails(unnorm_fit(score_matching(), right, data_of(rows, N, 1), NULL), UNNORM_ERROR_DATA,
          "row 1, column 0");
}

TEST(intervals_and_angles_are_respected) {
    enum {
        N = 8000
    };
    double *rows = gamma_rows(3, N, 3), *other = gamma_rows(4, N, 1);
    for (int i = 0; i < N; i++)
        rows[i] /= rows[i] + other[i];
    assert_recovers(custom_model_on(0, 1, UNNORM_ENDS_OPEN, 2, ONES, beta_density), rows, N,
                    (double[]){1.5, 0.5}, 0.05);

    un_random random = un_random_seeded(5);
    for (int i = 0; i < N;) {
        rows[i] = 1080 * un_random_uniform(&random);
        i += un_random_uniform(&random) < exp(2 * sin(rows[i] * M_PI / 180) - 2);
    }
    assert_recovers(custom_model_on(0, 360, UNNORM_ENDS_JOINED, 2, ONES, von_mises_density), rows,
                    N, (double[]){0, 2}, 0.05);
}

/* θ = (mean, variance) */
ROW_CALLBACK(normal, 1, 1) {
    *out = -pow(*x - t[0], 2) / (2 * t[1]);
}

/* The estimates are the sample's moments, whose covariance is that of (x, (x − mean)²) over n. */
TEST(the_normal_matches_its_closed_form_in_any_units) {
    enum {
        N = 1000
    };
    const double *plain = gamma_rows(6, N, 10);
    double mean = 0, m[5] = {0};
    for (int i = 0; i < N; i++)
        mean += plain[i] / N;
    for (int i = 0; i < N * 5; i++)
        m[i % 5] += pow(plain[i / 5] - mean, i % 5) / N;
    const double units[] = {1, 1e-8, 1e8, 1}, origins[] = {0, 0, 0, 1e6};
    for (int change = 0; change < 4; change++) {
        const double unit = units[change], origin = origins[change];
        double *rows = doubles(N);
        for (int i = 0; i < N; i++)
            rows[i] = origin + unit * plain[i];
        unnorm_model *model = custom_model(1, 2, (double[]){origin, unit * unit}, normal);
        if (change != 2)
            ok(unnorm_custom_energy_set_bounds(model, 1, 0, INFINITY));
        const double *found = fitted(model, rows, N), *c = array_of(model, "parameter_covariance");
        assert_near((found[0] - origin) / unit, mean, 1e-3);
        assert_near(found[1] / unit / unit, m[2], 2e-3);
        assert_near(N * c[0] / pow(unit, 2) / m[2], 1, 1e-3);
        assert_near(N * c[1] / pow(unit, 3) / m[3], 1, 2e-3);
        assert_near(N * c[3] / pow(unit, 4) / (m[4] - m[2] * m[2]), 1, 2e-3);
    }
}

/* The estimate of the shape is mean²/variance, whose error follows by the delta method. */
TEST(errors_hold_for_strongly_correlated_parameters) {
    enum {
        N = 2000
    };
    const double *rows = gamma_rows(8, N, 60);
    double mean = 0, variance = 0, spread = 0;
    for (int i = 0; i < N; i++)
        mean += rows[i] / N;
    for (int i = 0; i < N; i++)
        variance += pow(rows[i] - mean, 2) / N;
    for (int i = 0; i < N; i++)
        spread += pow(2 * (rows[i] - mean) / mean - pow(rows[i] - mean, 2) / variance + 1, 2) / N;
    unnorm_model *model = custom_model_on(0, INFINITY, UNNORM_ENDS_OPEN, 2, ONES, gamma_density);
    const double shape = fitted(model, rows, N)[0];
    assert_near(array_of(model, "standard_errors")[0] / (shape * sqrt(spread / N)), 1, 0.03);
}

/* On the way to a rate of 1e8, the shape is pressed against its bound. */
TEST(far_starts_reach_the_optimum) {
    enum {
        N = 2000
    };
    const double units[] = {1, 1e-8, 1e8};
    double shapes[3];
    for (int i = 0; i < 3; i++) {
        double *rows = gamma_rows(7, N, 3);
        un_scale(N, units[i], rows);
        unnorm_model *model =
            custom_model_on(0, INFINITY, UNNORM_ENDS_OPEN, 2, ONES, gamma_density);
        ok(unnorm_model_set(model, "bounds", (double[]){0, INFINITY, 0, INFINITY}, 4));
        shapes[i] = fitted(model, rows, N)[0];
        assert_near(shapes[i], shapes[0], 1e-3);
    }
}

TEST(weights_count_as_rows_in_the_errors) {
    const double *rows = log_logistic_rows(300);
    unnorm_model *once = log_logistic_model(), *fourfold = log_logistic_model();
    unnorm_data *data = data_of(rows, 300, 1);
    double *weights = doubles(300);
    un_fill(300, 4, weights);
    fit(score_matching(), once, data);
    ok(unnorm_data_set_weights(data, weights, 300));
    fit(score_matching(), fourfold, data);
    double *errors = array_of(fourfold, "standard_errors");
    un_scale(2, 2, errors);
    assert_all_near(2, errors, array_of(once, "standard_errors"), 1e-9);
}

TEST(differences_stand_in_for_the_gradient) {
    const double *rows = log_logistic_rows(1000);
    unnorm_model *with = log_logistic_model(), *without = log_logistic_model();
    ok(unnorm_custom_energy_set_callbacks(without, log_logistic, NULL, NULL, NULL, false));
    assert_all_near(2, fitted(without, rows, 1000), fitted(with, rows, 1000), 1e-3);
    assert_all_near(2, array_of(without, "standard_errors"), array_of(with, "standard_errors"),
                    1e-4);
}

enum {
    WIDE = 40
};

/* Half-normal columns and normal ones by turns, with a precision for each sort. */
ROW_CALLBACK(wide_normal, WIDE, 1) {
    *out = 0;
    for (int j = 0; j < WIDE; j++)
        *out -= t[j % 2] * (j % 2 ? x[j] * x[j] : x[j] < 0 ? NAN : x[j] * x[j]) / 2;
}

TEST(random_directions_fit_many_columns) {
    enum {
        N = 1500
    };
    double *rows = normals(7, N * WIDE);
    for (int i = 0; i < N * WIDE; i += 2)
        rows[i] = fabs(rows[i]) / 2;
    unnorm_model *model = custom_model(WIDE, 2, (double[]){2, 2}, wide_normal);
    for (int j = 0; j < WIDE; j += 2)
        ok(unnorm_custom_energy_set_domain(model, j, 0, INFINITY, UNNORM_ENDS_CLOSED));
    assert_recovers(model, rows, N, (double[]){4, 1}, 0.15);
    const double noisy = array_of(model, "standard_errors")[1];
    unnorm_estimator *exact = score_matching();
    ok(unnorm_score_matching_set_directions(exact, WIDE));
    fit(exact, model, data_of(rows, N, WIDE));
    assert_true(array_of(model, "standard_errors")[1] < noisy);
}

ROW_CALLBACK(reversed_gradient, 1, 2) {
    log_logistic_gradient_of_row(t, x, out);
    out[1] = -out[1];
}

ROW_CALLBACK(long_score, 1, 1) {
    log_logistic_score_of_row(t, x, out);
    *out *= 1.02;
}

TEST(a_wrong_derivative_is_named) {
    const unnorm_data *data = data_of(log_logistic_rows(500), 500, 1);
    unnorm_model *model = log_logistic_model();
    ok(unnorm_custom_energy_check(model, data));
    ok(unnorm_custom_energy_set_callbacks(model, log_logistic, reversed_gradient, NULL, NULL, 0));
    const char *words = ": the gradient in parameter 1 has the wrong sign;";
    fails(unnorm_custom_energy_check(model, data), UNNORM_ERROR_ARGUMENT, words);
    fails(unnorm_fit(score_matching(), model, data, NULL), UNNORM_ERROR_ARGUMENT, words);
    ok(unnorm_custom_energy_set_callbacks(model, log_logistic, NULL, long_score, NULL, 0));
    fails(unnorm_custom_energy_check(model, data), UNNORM_ERROR_ARGUMENT,
          "the score in column 0 is off by 2%");
}

ROW_CALLBACK(redundant, 1, 1) {
    *out = -(t[0] + t[2]) * *x * *x / 2 + t[1] * *x;
}

ROW_CALLBACK(with_constant, 1, 1) {
    *out = -t[0] * *x * *x / 2 + t[1];
}

static void assert_no_errors(unnorm_model *model, const char *words) {
    const unnorm_report *report = fit(score_matching(), model, data_of(normals(8, 500), 500, 1));
    assert_true(warned(report, UNNORM_WARNING_NOT_IDENTIFIED, words));
    fails(unnorm_model_get(model, "standard_errors", doubles(1), 1), UNNORM_ERROR_STATE, "");
}

TEST(parameters_that_the_data_leave_open_are_named) {
    assert_no_errors(custom_model(1, 3, ONES, redundant), "parameters: 0, 2;");
    assert_no_errors(custom_model(1, 2, ONES, with_constant), "parameters: 1;");
    unnorm_model *model = custom_model(1, 1, (double[]){3}, centred_normal);
    ok(unnorm_custom_energy_set_bounds(model, 0, 2, 5));
    assert_no_errors(model, "at a bound");
    assert_near(array_of(model, "parameters")[0], 2, 1e-5);
}

static unnorm_status failing(void *user, const double *parameters, const double *rows,
                             int64_t n_rows, double *outputs) {
    int64_t *calls_left = user;
    return --*calls_left == 0 ? UNNORM_ERROR_IO : normal(NULL, parameters, rows, n_rows, outputs);
}

TEST(a_failure_in_any_call_ends_the_fit) {
    const unnorm_data *data = data_of(normals(9, 50), 50, 1);
    int64_t calls_left = 0;
    for (int64_t call = 1; calls_left == 0; call++) {
        unnorm_model *model = custom_model(1, 2, ONES, normal);
        calls_left = call;
        ok(unnorm_custom_energy_set_callbacks(model, failing, NULL, NULL, &calls_left, false));
        const unnorm_status status = unnorm_fit(score_matching(), model, data, NULL);
        fails(status, calls_left > 0 ? UNNORM_OK : UNNORM_ERROR_CALLBACK,
              calls_left > 0 ? "" : "log_density");
    }
}

TEST(a_loaded_model_asks_for_its_callbacks) {
    const unnorm_data *data = data_of(log_logistic_rows(200), 200, 1);
    unnorm_model *model = log_logistic_model(), *loaded = NULL;
    fit(score_matching(), model, data);
    const int64_t length = unnorm_model_byte_count(model);
    void *bytes = zeroed(length, 1);
    ok(unnorm_model_to_bytes(model, bytes, length));
    ok(unnorm_model_from_bytes(bytes, length, &loaded));
    fails(unnorm_log_unnormalized(keep_model(loaded), data, doubles(200), 200), UNNORM_ERROR_STATE,
          "unnorm_custom_energy_set_callbacks");
    attach_derivatives(loaded);
    assert_true(same_model(loaded, model));
    fit(score_matching(), loaded, data);
    assert_true(same_model(loaded, model));
}

TEST(bad_descriptions_are_refused) {
    unnorm_model *model = NULL;
    fails(unnorm_custom_energy_create(1, 0, ONES, &model), UNNORM_ERROR_ARGUMENT, "n_parameters");
    fails(unnorm_custom_energy_create(1, 1, (double[]){NAN}, &model), UNNORM_ERROR_ARGUMENT,
          "'start'");
    model = custom_model(1, 2, ONES, gamma_density);
    fails(unnorm_custom_energy_set_bounds(model, 1, 1, 2), UNNORM_ERROR_ARGUMENT,
          "parameter 1 starts at 1");
    fails(unnorm_custom_energy_set_bounds(model, 2, 0, 2), UNNORM_ERROR_ARGUMENT, "at most 1");
    fails(unnorm_custom_energy_set_domain(model, 0, 1, NAN, UNNORM_ENDS_OPEN),
          UNNORM_ERROR_ARGUMENT, "must rise");
    fails(unnorm_custom_energy_set_domain(model, 0, 0, INFINITY, UNNORM_ENDS_JOINED),
          UNNORM_ERROR_ARGUMENT, "finite period");
    fails(unnorm_custom_energy_set_domain(model, 0, 0, 1, (unnorm_ends)3), UNNORM_ERROR_ARGUMENT,
          "closed");
    fails(unnorm_custom_energy_set_callbacks(model, NULL, NULL, NULL, NULL, 0),
          UNNORM_ERROR_ARGUMENT, "log_density");
    fails(unnorm_fit(score_matching(), model, data_of((double[]){1, 2, -1}, 3, 1), NULL),
          UNNORM_ERROR_NUMERIC, "at row 2");
    fails(unnorm_fit(score_matching(), model, data_of(ONES, 3, 1), NULL), UNNORM_ERROR_DATA,
          "column 0 is constant");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intervals_cover_the_planted_values),
        cmocka_unit_test(gamma_data_give_their_shape),
        cmocka_unit_test(half_normal_data_give_their_precision_on_either_side),
        cmocka_unit_test(intervals_and_angles_are_respected),
        cmocka_unit_test(the_normal_matches_its_closed_form_in_any_units),
        cmocka_unit_test(errors_hold_for_strongly_correlated_parameters),
        cmocka_unit_test(far_starts_reach_the_optimum),
        cmocka_unit_test(weights_count_as_rows_in_the_errors),
        cmocka_unit_test(differences_stand_in_for_the_gradient),
        cmocka_unit_test(random_directions_fit_many_columns),
        cmocka_unit_test(a_wrong_derivative_is_named),
        cmocka_unit_test(parameters_that_the_data_leave_open_are_named),
        cmocka_unit_test(a_failure_in_any_call_ends_the_fit),
        cmocka_unit_test(a_loaded_model_asks_for_its_callbacks),
        cmocka_unit_test(bad_descriptions_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + run_grid(cases, UN_COUNT(cases));
}
