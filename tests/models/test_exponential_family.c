#include "numeric/lapack.h"
#include "support/families.h"
#include "support/grid.h"

enum {
    D = 3
};

static void draw_real(un_random *random, int64_t n_rows, double *rows) {
    draw_chain(random, n_rows, D, rows);
}

static void draw_positive(un_random *random, int64_t n_rows, double *rows) {
    draw_real(random, n_rows, rows);
    for (int64_t i = 0; i < n_rows * D; i++)
        rows[i] = 0.02 + fabs(rows[i]);
}

static void draw_fractions(un_random *random, int64_t n_rows, double *rows) {
    draw_real(random, n_rows, rows);
    for (int64_t i = 0; i < n_rows * D; i++)
        rows[i] = 1 / (1 + exp(-rows[i]));
}

/* t = (x₀, x₀x₁, x₁² + x₂², log x₂) and b = −x₀²/2 */
static unnorm_status own_values(void *user, const double *rows, int64_t n_rows, double *t) {
    (void)user;
    for (const double *x = rows; x < rows + n_rows * D; x += D, t += 4)
        un_copy(4, (double[]){x[0], x[0] * x[1], x[1] * x[1] + x[2] * x[2], log(x[2])}, t);
    return UNNORM_OK;
}

static unnorm_status own_derivatives(void *user, const double *rows, int64_t n_rows, int64_t column,
                                     double *first, double *second) {
    (void)user;
    for (int64_t i = 0; i < n_rows; i++) {
        const double *x = rows + i * D;
        const double slopes[D][4] = {{1, x[1]}, {0, x[0], 2 * x[1]}, {0, 0, 2 * x[2], 1 / x[2]}};
        const double bends[D][4] = {{0}, {0, 0, 2}, {0, 0, 2, -1 / (x[2] * x[2])}};
        un_copy(4, slopes[column], first + 4 * i);
        un_copy(4, bends[column], second + 4 * i);
    }
    return UNNORM_OK;
}

static unnorm_status own_base(void *user, const double *rows, int64_t n_rows, double *b) {
    (void)user;
    for (int64_t i = 0; i < n_rows; i++)
        b[i] = -rows[i * D] * rows[i * D] / 2;
    return UNNORM_OK;
}

static unnorm_status own_base_derivatives(void *user, const double *rows, int64_t n_rows,
                                          int64_t column, double *first, double *second) {
    (void)user;
    for (int64_t i = 0; i < n_rows; i++) {
        first[i] = column == 0 ? -rows[i * D] : 0;
        second[i] = column == 0 ? -1 : 0;
    }
    return UNNORM_OK;
}

static const unnorm_statistics own = {sizeof own, own_values,           own_derivatives,
                                      own_base,   own_base_derivatives, .thread_safe = 1};

static void attach_own(unnorm_model *model) {
    ok(unnorm_exponential_family_set_statistics(model, &own));
}

static unnorm_status custom(unnorm_model **model) {
    UN_TRY(unnorm_exponential_family_create_custom(D, 4, &own, model));
    return unnorm_model_set_choice(*model, "domain", "non_negative");
}

#define CREATOR(function, name, degree)                                                            \
    static unnorm_status function(unnorm_model **model) {                                          \
        return unnorm_exponential_family_create(D, name, degree, model);                           \
    }

CREATOR(gaussian, "gaussian", 0)
CREATOR(truncated, "truncated_gaussian", 0)
CREATOR(gamma_family, "gamma", 0)
CREATOR(quartic, "polynomial", 4)
CREATOR(von_mises, "von_mises", 3)

static unnorm_status centred(unnorm_model **model) {
    UN_TRY(truncated(model));
    return unnorm_model_set_choice(*model, "linear_terms", "zero");
}

static unnorm_status on_interval(unnorm_model **model) {
    UN_TRY(unnorm_exponential_family_create(D, "polynomial", 3, model));
    UN_TRY(unnorm_model_set_choice(*model, "domain", "interval"));
    UN_TRY(unnorm_model_set_number(*model, "lower", 0));
    return unnorm_model_set_number(*model, "upper", 1);
}

static unnorm_status sparse(unnorm_estimator **estimator) {
    UN_TRY(unnorm_closed_form_create(estimator));
    return unnorm_closed_form_set_penalties(*estimator, &(double){0.05}, 1);
}

#define CLOSED unnorm_closed_form_create
#define ITERATIVE unnorm_score_matching_create

static const grid_case cases[] = {
    {"Gaussian", D, draw_real, gaussian, CLOSED},
    {"truncated Gaussian", D, draw_positive, truncated, CLOSED, .has_origin = true},
    {"centred truncated Gaussian", D, draw_positive, centred, CLOSED, .has_origin = true},
    {"gamma", D, draw_positive, gamma_family, CLOSED, .has_origin = true},
    {"quartic", D, draw_real, quartic, CLOSED},
    {"cubic on an interval", D, draw_fractions, on_interval, CLOSED, .has_units = true,
     .has_origin = true},
    {"von Mises", D, draw_real, von_mises, CLOSED, .has_units = true},
    {"custom", D, draw_positive, custom, CLOSED, attach_own, .has_units = true, .has_origin = true},
    {"iterative Gaussian", D, draw_real, gaussian, ITERATIVE},
    {"iterative gamma", D, draw_positive, gamma_family, ITERATIVE, .has_origin = true},
    {"sparse Gaussian", D, draw_real, gaussian, sparse},
    {"sparse truncated Gaussian", D, draw_positive, truncated, sparse, .has_origin = true},
};

enum {
    N_FAMILIES = 8,
    N = 800
};

static unnorm_model *blank_of(const grid_case *c) {
    unnorm_model *model = NULL;
    ok(c->create(&model));
    return keep_model(model);
}

static double *rows_of(const grid_case *c, int64_t n_rows) {
    double *rows = doubles(n_rows * D);
    un_random random = un_random_seeded(1);
    c->draw(&random, n_rows, rows);
    return rows;
}

static double *fitted_coefficients(unnorm_model *model, const double *rows, int64_t n_rows) {
    fit(closed_form(), model, data_of(rows, n_rows, size_of(model, "n_features")));
    return array_of(model, "coefficients");
}

TEST(the_iterative_estimator_reaches_the_closed_form) {
    for (const grid_case *c = cases; c < cases + N_FAMILIES; c++) {
        const unnorm_data *data = data_of(rows_of(c, N), N, D);
        unnorm_model *direct = blank_of(c), *iterated = blank_of(c);
        const unnorm_report *report = fit(closed_form(), direct, data);
        assert_int_equal(unnorm_report_stop(report), UNNORM_STOP_CONVERGED);
        assert_near(unnorm_report_objective(fit(estimator_from(ITERATIVE), iterated, data)),
                    unnorm_report_objective(report), 1e-9);
        const char *theta = "standardized_coefficients";
        assert_all_near(length_of(direct, theta), array_of(iterated, theta),
                        array_of(direct, theta), 1e-4);
    }
}

/* h and h′ at a distance r from the nearer end. */
static void weigh(const grid_case *c, double r, double *h, double *slope) {
    const bool is_square = c->create == gamma_family || c->create == custom;
    *h = c->draw == draw_real ? 1 : is_square ? r * r : fmin(r, 3);
    *slope = c->draw == draw_real ? 0 : is_square ? 2 * r : r < 3;
}

/* J = E Σ [h′ψ + h (ψ′ + ψ²/2)] in standardised units, by differences of the public log-density. */
TEST(the_objective_is_the_definition) {
    for (const grid_case *c = cases; c < cases + N_FAMILIES; c++) {
        const double *rows = rows_of(c, N), step = 1e-4;
        unnorm_model *model = blank_of(c);
        fitted_coefficients(model, rows_of(c, N / 4), N / 4);
        double f[3][N], expected = 0, found = 0;
        for (int j = 0; j < D; j++) {
            const double scale = array_of(model, "scale")[j];
            for (int side = 0; side < 3; side++) {
                double *moved = copied(N * D, rows);
                for (int i = 0; i < N; i++)
                    moved[i * D + j] += (side - 1) * step / scale;
                ok(unnorm_log_unnormalized(model, data_of(moved, N, D), f[side], N));
            }
            for (int i = 0; i < N; i++) {
                const double x = rows[i * D + j], psi = (f[2][i] - f[0][i]) / (2 * step);
                const double bend = (f[2][i] + f[0][i] - 2 * f[1][i]) / (step * step);
                const bool near_top = c->create == on_interval && x > 0.5;
                double h = 0, slope = 0;
                weigh(c, (near_top ? 1 - x : x) * scale, &h, &slope);
                expected += ((near_top ? -slope : slope) * psi + h * (bend + psi * psi / 2)) / N;
            }
        }
        ok(unnorm_objective(closed_form(), model, data_of(rows, N, D), &found));
        assert_near(found, expected, 1e-5);
    }
}

TEST(raw_coefficients_describe_the_same_density) {
    for (const grid_case *c = cases; c < cases + N_FAMILIES; c++) {
        const double *rows = rows_of(c, N);
        unnorm_model *fitted = blank_of(c), *by_hand = blank_of(c);
        const double *coefficients = fitted_coefficients(fitted, rows, N);
        const int64_t p = size_of(fitted, "n_statistics");
        ok(unnorm_model_set(by_hand, "coefficients", coefficients, p));
        assert_near(array_of(by_hand, "scale")[0], 1, 0);
        double expected[20 * D], found[20 * D];
        ok(unnorm_grad_log_density(fitted, data_of(rows, 20, D), expected, 20 * D));
        ok(unnorm_grad_log_density(by_hand, data_of(rows, 20, D), found, 20 * D));
        assert_all_near(20 * D, found, expected, 1e-9);

        ok(unnorm_model_fix(by_hand, "coefficients", true));
        assert_all_near(p, fitted_coefficients(by_hand, rows, N / 2), coefficients, 1e-9);
        ok(unnorm_model_fix(by_hand, "coefficients", false));
        assert_all_near(p, fitted_coefficients(by_hand, rows, N), coefficients, 1e-7);
    }
}

TEST(a_gaussian_is_the_maximum_likelihood_fit) {
    enum {
        WIDE = 60
    };
    const double *rows = chain(2, N, WIDE);
    double mean[WIDE] = {0}, *precision = doubles(WIDE * WIDE), log_determinant = 0, trace = 0;
    for (int i = 0; i < N; i++)
        un_add_scaled(WIDE, 1.0 / N, rows + i * WIDE, mean);
    for (const double *x = rows; x < rows + N * WIDE; x += WIDE)
        for (int at = 0; at < WIDE * WIDE; at++)
            precision[at] +=
                (x[at / WIDE] - mean[at / WIDE]) * (x[at % WIDE] - mean[at % WIDE]) / N;
    ok(un_invert(WIDE, precision, &log_determinant));

    unnorm_model *model = family(WIDE, "gaussian", 0);
    const unnorm_report *report = fit(closed_form(), model, data_of(rows, N, WIDE));
    assert_int_equal(unnorm_report_iterations(report), 1);
    assert_all_near(WIDE * WIDE, array_of(model, "precision"), precision, 1e-11);
    for (int j = 0; j < WIDE; j++) {
        assert_near(array_of(model, "linear")[j], un_dot(WIDE, precision + j * WIDE, mean), 1e-11);
        trace += precision[j * WIDE + j] / pow(array_of(model, "scale")[j], 2);
    }
    assert_near(unnorm_report_objective(report), -trace / 2, 1e-10);
    double densities[N], total = 0;
    ok(unnorm_log_density(model, data_of(rows, N, WIDE), densities, N));
    for (int i = 0; i < N; i++)
        total += densities[i] / N;
    assert_near(total, -(WIDE * (log(2 * M_PI) + 1) + log_determinant) / 2, 1e-10);
}

TEST(a_polynomial_of_degree_two_is_the_gaussian) {
    const double *rows = chain(3, N, 2);
    unnorm_model *normal = family(2, "gaussian", 0), *polynomial = family(2, "polynomial", 2);
    const double *g = fitted_coefficients(normal, rows, N);
    const double *e = array_of(normal, "standard_errors");
    assert_all_near(5, fitted_coefficients(polynomial, rows, N),
                    ((double[]){g[1], g[3], -g[0] / 2, -g[4], -g[2] / 2}), 1e-11);
    assert_all_near(5, array_of(polynomial, "standard_errors"),
                    ((double[]){e[1], e[3], e[0] / 2, e[4], e[2] / 2}), 1e-11);
}

TEST(gaussian_samples_have_its_coefficients) {
    enum {
        MANY = 100000
    };
    unnorm_model *model = family(D, "gaussian", 0), *again = family(D, "gaussian", 0);
    double *rows = chain(4, N, D), *samples = doubles(MANY * D);
    un_scale(N * D, 3, rows);
    const double *expected = fitted_coefficients(model, rows, N);
    ok(unnorm_sample(model, MANY, 1, samples, MANY * D));
    const double *found = fitted_coefficients(again, samples, MANY);
    for (int k = 0; k < 9; k++)
        assert_near(found[k], expected[k], 4 * array_of(again, "standard_errors")[k]);
}

TEST(half_normal_data_have_unit_precision) {
    enum {
        MANY = 200000
    };
    double *rows = folded(MANY, normals(5, MANY));
    unnorm_model *model = family(1, "truncated_gaussian", 0);
    rows[0] = 0;
    assert_all_near(2, fitted_coefficients(model, rows, MANY), ((double[]){1, 0}), 0.03);
    rows[17] = -0.5;
    fails(unnorm_fit(closed_form(), model, data_of(rows, MANY, 1), NULL), UNNORM_ERROR_DATA,
          "row 17, column 0 is -0.5");
    fails(unnorm_fit(closed_form(), family(1, "gamma", 0), data_of(rows, 9, 1), NULL),
          UNNORM_ERROR_DATA, "row 0, column 0 is 0");
}

TEST(gamma_matches_mean_and_variance) {
    const double *rows = rows_of(&cases[3], N);
    double mean = 0, variance = 0;
    for (int i = 0; i < N; i++)
        mean += rows[i] / N;
    for (int i = 0; i < N; i++)
        variance += pow(rows[i] - mean, 2) / N;
    assert_all_near(2, fitted_coefficients(family(1, "gamma", 0), rows, N),
                    ((double[]){mean / variance, mean * mean / variance - 1}), 1e-11);
}

/* With C and S the means of cos kx and sin kx, [1 − C₂, −S₂; −S₂, 1 + C₂] θ = 2 (C₁, S₁). */
TEST(von_mises_matches_trigonometric_moments) {
    const double *rows = chain(6, N, 1);
    double c[3] = {0}, s[3] = {0};
    for (int at = 0; at < 3 * N; at++) {
        c[at % 3] += cos(at % 3 * rows[at / 3]) / N;
        s[at % 3] += sin(at % 3 * rows[at / 3]) / N;
    }
    const double *theta = fitted_coefficients(family(1, "von_mises", 0), rows, N);
    assert_near((1 - c[2]) * theta[0] - s[2] * theta[1], 2 * c[1], 1e-12);
    assert_near((1 + c[2]) * theta[1] - s[2] * theta[0], 2 * s[1], 1e-12);
}

TEST(differences_stand_in_for_derivatives) {
    double *rows = rows_of(&cases[7], N);
    rows[0] = 0;
    rows[5] = 1e-6;
    unnorm_model *model = blank_of(&cases[7]);
    const double *expected = fitted_coefficients(model, rows, N);
    const unnorm_statistics plain = {sizeof plain, own_values, .base = own_base};
    ok(unnorm_exponential_family_set_statistics(model, &plain));
    assert_all_near(4, fitted_coefficients(model, rows, N), expected, 1e-6);

    ok(unnorm_exponential_family_create_custom(D, 4, &plain, &model));
    fails(unnorm_fit(closed_form(), keep_model(model), data_of(rows, N, D), NULL),
          UNNORM_ERROR_DATA, "row 1, output 3");
}

TEST(fits_that_are_no_density_are_flagged) {
    const double *normal = normals(7, 4 * N);
    double *rows = doubles(4 * N);
    const unnorm_data *data = data_of(rows, 4 * N, 1);
    for (int heavy = 0; heavy < 2; heavy++) {
        for (int i = 0; i < 4 * N; i++)
            rows[i] = heavy ? normal[i] * (1 + fabs(normal[i]) / 4) : atan(normal[i]);
        assert_true(heavy == warned(fit(closed_form(), family(1, "polynomial", 4), data),
                                    UNNORM_WARNING_NOT_NORMALIZABLE, "top degree"));
    }
    for (int degree = 1; degree <= 3; degree += 2)
        assert_true(warned(fit(closed_form(), family(1, "polynomial", degree), data),
                           UNNORM_WARNING_NOT_NORMALIZABLE, "top degree"));
    assert_true(warned(fit(estimator_from(ITERATIVE), family(1, "polynomial", 3), data),
                       UNNORM_WARNING_NOT_NORMALIZABLE, "top degree"));

    const char *names[] = {"gaussian", "truncated_gaussian", "gamma"};
    for (int i = 0; i < 6; i++) {
        unnorm_model *model = family(2, names[i / 2], 0);
        ok(unnorm_model_set(model, "coefficients", (double[]){1, 0, 1, 0, i % 2 ? -2 : 2}, 5));
        ok(unnorm_model_fix(model, "coefficients", true));
        const unnorm_report *report = fit(closed_form(), model, data_of(folded(N, rows), 99, 2));
        assert_true((i % 2 || i == 0) == warned(report, UNNORM_WARNING_NOT_NORMALIZABLE, ""));
    }
}

static void assert_named(const unnorm_model *model, int64_t index, const char *expected) {
    char name[256];
    ok(unnorm_exponential_family_statistic_name(model, index, name, sizeof name));
    assert_string_equal(name, expected);
}

TEST(statistics_have_names) {
    assert_named(family(3, "gaussian", 0), 2, "-x1^2/2");
    assert_named(family(3, "gaussian", 0), 8, "-x1*x2");
    assert_named(family(3, "gamma", 0), 7, "-2*sqrt(x0*x2)");
    assert_named(family(2, "von_mises", 2), 7, "sin(2*x1)");
    assert_named(family(2, "von_mises", 2), 9, "cos(x0)*sin(x1)");
    assert_named(family(3, "polynomial", 3), 2, "x2");
    assert_named(family(3, "polynomial", 3), 13, "x0*x1*x2");
    assert_named(family(3, "polynomial", 3), 16, "x1^2*x2");
    char name[4];
    fails(unnorm_exponential_family_statistic_name(family(3, "gamma", 0), 1, name, sizeof name),
          UNNORM_ERROR_ARGUMENT, "capacity");
}

TEST(impossible_models_are_refused) {
    unnorm_model *model = NULL;
    fails(unnorm_exponential_family_create(2, "normal", 0, &model), UNNORM_ERROR_ARGUMENT,
          "'gaussian'");
    fails(unnorm_exponential_family_create(2, "gamma", 3, &model), UNNORM_ERROR_ARGUMENT,
          "no degree");
    fails(unnorm_exponential_family_create(UN_MAX_SIZE, "von_mises", 0, &model),
          UNNORM_ERROR_ARGUMENT, "n_statistics");
    fails(unnorm_exponential_family_create(UN_MAX_SIZE, "polynomial", 20, &model),
          UNNORM_ERROR_ARGUMENT, "too many monomials");
    fails(unnorm_model_set_choice(family(2, "gaussian", 0), "domain", "angle"),
          UNNORM_ERROR_ARGUMENT, "'real'");
    fails(unnorm_model_set(family(1, "gamma", 0), "shift", &(double){1}, 1), UNNORM_ERROR_ARGUMENT,
          "must be 0");
    for (int64_t size = sizeof own - 8; size <= (int64_t)sizeof own + 8; size += 16)
        fails(unnorm_exponential_family_create_custom(2, 1, &(unnorm_statistics){size, own.values},
                                                      &model),
              UNNORM_ERROR_ARGUMENT, "the size of the statistics");
    fails(unnorm_exponential_family_set_statistics(family(2, "gamma", 0), &own),
          UNNORM_ERROR_UNSUPPORTED, "built-in");
    fails(unnorm_fit(closed_form(), family(6000, "gamma", 0),
                     data_of(folded(18000, normals(1, 18000)), 3, 6000), NULL),
          UNNORM_ERROR_MEMORY, "GB");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_iterative_estimator_reaches_the_closed_form),
        cmocka_unit_test(the_objective_is_the_definition),
        cmocka_unit_test(raw_coefficients_describe_the_same_density),
        cmocka_unit_test(a_gaussian_is_the_maximum_likelihood_fit),
        cmocka_unit_test(a_polynomial_of_degree_two_is_the_gaussian),
        cmocka_unit_test(gaussian_samples_have_its_coefficients),
        cmocka_unit_test(half_normal_data_have_unit_precision),
        cmocka_unit_test(gamma_matches_mean_and_variance),
        cmocka_unit_test(von_mises_matches_trigonometric_moments),
        cmocka_unit_test(differences_stand_in_for_derivatives),
        cmocka_unit_test(fits_that_are_no_density_are_flagged),
        cmocka_unit_test(statistics_have_names),
        cmocka_unit_test(impossible_models_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + run_grid(cases, UN_COUNT(cases));
}
