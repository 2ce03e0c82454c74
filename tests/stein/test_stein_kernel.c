/* The Stein kernel of each domain: against its formula, and by Stein's identity. */
#include "space/planted.h"
#include "stein/testing.h"
#include "support/energies.h"

static const options SIGNS = {.rows = UNNORM_STEIN_ROWS_HELD_OUT, .refit = UNNORM_NEVER};

static unnorm_model *true_model(const planted *c) {
    unnorm_model *model = started_model(c, OWN_STATISTICS, 200);
    ok(unnorm_model_set(model, theta_name(OWN_STATISTICS), c->theta, c->p));
    return model;
}

/* From a density whose first coefficient is larger by 1. */
static unnorm_data *other_rows(const planted *c, uint64_t seed, int64_t n_rows) {
    planted other = *c;
    other.theta[0] += 1;
    return data_of(planted_rows(&other, seed, n_rows), n_rows, c->d);
}

ROW_CALLBACK(curved_density, 2, 1) {
    *out = -t[0] * pow(x[1] - x[0] * x[0], 2) - x[0] * x[0];
}

TEST(on_the_line_it_is_the_formula) {
    enum {
        N = 150
    };
    const double *x = normals(1, (int64_t)2 * N), theta = 0.7;
    double deviation[2], expected[N] = {0};
    for (int64_t k = 0; k < 2; k++) {
        double sum = 0, squares = 0;
        for (int64_t i = 0; i < N; i++) {
            sum += x[2 * i + k];
            squares += x[2 * i + k] * x[2 * i + k];
        }
        deviation[k] = sqrt(squares / N - pow(sum / N, 2));
    }
    double psi[N][2];
    for (int64_t i = 0; i < N; i++) {
        const double gap = x[2 * i + 1] - x[2 * i] * x[2 * i];
        psi[i][0] = (4 * theta * gap - 2) * x[2 * i] * deviation[0];
        psi[i][1] = -2 * theta * gap * deviation[1];
    }
    for (int64_t i = 0; i < N; i++) {
        for (int64_t j = 0; j < N; j++) {
            const double r[] = {(x[2 * i] - x[2 * j]) / deviation[0],
                                (x[2 * i + 1] - x[2 * j + 1]) / deviation[1]};
            const double u = 1 + un_dot(2, r, r);
            expected[i] += (un_dot(2, psi[i], psi[j]) * pow(u, -0.5) +
                            (un_dot(2, psi[i], r) - un_dot(2, psi[j], r) + 2) * pow(u, -1.5) -
                            3 * (u - 1) * pow(u, -2.5)) /
                           N;
        }
    }
    const unnorm_model *model = custom_model(2, 1, &theta, curved_density);
    const unnorm_data *data = data_of(x, N, 2);
    assert_near(outcome_of(model, data, SIGNS).statistic / N, mean_of(N, expected), 1e-5);
    assert_all_near(N, witness_of(model, data, SIGNS, data, N), expected, 1e-5);
}

TEST(on_the_sphere_it_is_the_formula) {
    const int64_t n = 60;
    const double *rows = planted_rows(&sphere_case, 2, n), *eta = sphere_case.theta;
    double *a = doubles(3 * n), expected = 0;
    for (int64_t i = 0; i < 3 * n; i++)
        a[i] = eta[i % 3] - (un_dot(3, eta, rows + i / 3 * 3) + 2) * rows[i];
    for (int64_t i = 0; i < 3 * n; i += 3) {
        for (int64_t j = 0; j < 3 * n; j += 3) {
            const double *x = rows + i, *y = rows + j, t = un_dot(3, x, y);
            expected +=
                exp(t) * (un_dot(3, a + i, a + j) + un_dot(3, a + i, x) + un_dot(3, a + j, y) + 1 +
                          t * t + t * t * t - t - t * (un_dot(3, a + i, y) + un_dot(3, a + j, x)));
        }
    }
    assert_near(outcome_of(true_model(&sphere_case), data_of(rows, n, 3), SIGNS).statistic,
                expected / (double)n, 1e-5);
}

/* The witness of any rows has mean 0 under the model, here summed over points of equal volume. */
static void check_identity(const unnorm_model *model, const unnorm_data *rows, const double *points,
                           int64_t n, double tolerance) {
    const unnorm_data *data = data_of(points, n, size_of(model, "n_features"));
    const double *g = witness_of(model, rows, SIGNS, data, n);
    double *f = doubles(n), sum = 0, size = 0;
    ok(unnorm_log_unnormalized(model, data, f, n));
    for (int64_t i = 0; i < n; i++) {
        sum += exp(f[i]) * g[i];
        size += exp(f[i]) * fabs(g[i]);
    }
    assert_near(sum / size, 0, tolerance);
}

TEST(the_identity_is_exact_on_discrete_spaces) {
    double spins[24], table[12], counts[40];
    for (int64_t i = 0; i < 40; i++) {
        spin_energy(spin_case.theta, i % 8, spins + i % 8 * 3);
        table_energy(table_case.theta, i % 6, table + i % 6 * 2);
        counts[i] = (double)i;
    }
    check_identity(true_model(&spin_case), other_rows(&spin_case, 3, 30), spins, 8, 1e-12);
    check_identity(true_model(&table_case), other_rows(&table_case, 3, 30), table, 6, 1e-12);
    check_identity(true_model(&count_case), other_rows(&count_case, 3, 30), counts, 40, 1e-12);
}

static double *midpoints(double upper, int64_t n) {
    double *points = doubles(n);
    for (int64_t i = 0; i < n; i++)
        points[i] = upper * ((double)i + 0.5) / (double)n;
    return points;
}

/* The densities need not vanish at an end. */
TEST(the_identity_holds_up_to_a_boundary_and_round_a_circle) {
    const int64_t n = 4000;
    const unnorm_data *rows = data_of((const double[]){0.1, 0.15, 0.4, 0.95}, 4, 1);
    check_identity(
        custom_model_on(0, INFINITY, UNNORM_ENDS_CLOSED, 1, (double[]){3}, centred_normal), rows,
        midpoints(5, n), n, 1e-4);
    check_identity(custom_model_on(0, 1, UNNORM_ENDS_CLOSED, 1, (double[]){3}, centred_normal),
                   rows, midpoints(1, n), n, 1e-4);
    check_identity(
        custom_model_on(0, INFINITY, UNNORM_ENDS_OPEN, 2, (double[]){2, 5}, gamma_density), rows,
        midpoints(5, n), n, 1e-4);
    check_identity(
        custom_model_on(0, 360, UNNORM_ENDS_JOINED, 2, (double[]){1, 2}, von_mises_density),
        data_of((const double[]){10, 35, 80, 350}, 4, 1), midpoints(360, 200), 200, 1e-6);
}

TEST(the_identity_holds_on_every_space_and_the_kernel_is_positive) {
    const int64_t n = 4000;
    for (int64_t k = 0; k < UN_COUNT(all_planted); k++) {
        const planted *c = all_planted[k];
        const unnorm_model *model = true_model(c);
        const unnorm_data *rows = other_rows(c, 4, 5);
        double *g = witness_of(model, rows, SIGNS, data_of(planted_rows(c, 5, n), n, c->d), n);
        assert_near(mean_of(n, g) * (double)n / un_norm(n, g), 0, 3.5);
        const outcome found = outcome_of(model, rows, SIGNS);
        for (int64_t b = 0; b < found.n_draws; b++)
            assert_true(found.draws[b] > 0);
    }
}

/* Of 100 p-values, a uniform's mean has a standard error of 0.029. */
TEST(planted_rows_pass_and_others_fail) {
    const int64_t n = 60;
    for (int64_t k = 0; k < UN_COUNT(all_planted); k++) {
        const planted *c = all_planted[k];
        const unnorm_model *model = true_model(c);
        double p_values[100];
        options o = SIGNS;
        o.n_draws = 99;
        for (o.seed = 0; o.seed < 100; o.seed++)
            p_values[o.seed] =
                outcome_of(model, data_of(planted_rows(c, 10 + o.seed, n), n, c->d), o).p_value;
        assert_near(mean_of(100, p_values), 0.5, 0.1);
        for (o.form = UNNORM_STEIN_QUADRATIC; o.form <= UNNORM_STEIN_LINEAR; o.form++)
            assert_near(outcome_of(model, other_rows(c, 6, 1000), o).p_value, 0.01, 1e-12);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(on_the_line_it_is_the_formula),
        cmocka_unit_test(on_the_sphere_it_is_the_formula),
        cmocka_unit_test(the_identity_is_exact_on_discrete_spaces),
        cmocka_unit_test(the_identity_holds_up_to_a_boundary_and_round_a_circle),
        cmocka_unit_test(the_identity_holds_on_every_space_and_the_kernel_is_positive),
        cmocka_unit_test(planted_rows_pass_and_others_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
