#include <unnorm/network.h>

#include "support/grid.h"

enum {
    D = 3
};

/* A ring in the first two columns, and a normal third that follows the first. */
static void draw(un_random *random, int64_t n_rows, double *rows) {
    un_random_normals(random, rows, n_rows * D);
    for (double *x = rows; x < rows + n_rows * D; x += D) {
        un_scale(2, (2 + 0.3 * x[2]) / hypot(x[0], x[1]), x);
        un_random_normals(random, x + 2, 1);
        x[2] += x[0];
    }
}

static double *ring(uint64_t seed, int64_t n_rows) {
    double *rows = doubles(n_rows * D);
    un_random random = un_random_seeded(seed);
    draw(&random, n_rows, rows);
    return rows;
}

static unnorm_status tanh_network(unnorm_model **model) {
    return unnorm_network_create(D, 0, (int64_t[]){7, 5}, 2, model);
}

static unnorm_status softplus_network(unnorm_model **model) {
    UN_TRY(unnorm_network_create(D, 2, (int64_t[]){6}, 1, model));
    return unnorm_model_set_choice(*model, "activation", "softplus");
}

static unnorm_status silu_network(unnorm_model **model) {
    UN_TRY(unnorm_network_create(D, 0, (int64_t[]){4, 6, 2}, 3, model));
    return unnorm_model_set_choice(*model, "activation", "silu");
}

static const grid_case cases[] = {
    {"network, tanh, score matching", D, draw, tanh_network, unnorm_score_matching_create,
     .many_rows = 4000, .rounding = 1e-6},
    {"network, softplus, score matching", D, draw, softplus_network, unnorm_score_matching_create,
     .many_rows = 4000, .rounding = 1e-6},
    {"network, SiLU, score matching", D, draw, silu_network, unnorm_score_matching_create,
     .many_rows = 4000, .rounding = 1e-6},
};

static unnorm_model *network_of(int64_t n_features, const int64_t *widths, int64_t n_layers) {
    unnorm_model *model = NULL;
    ok(unnorm_network_create(n_features, 0, widths, n_layers, &model));
    return keep_model(model);
}

static unnorm_estimator *limited(unnorm_status (*create)(unnorm_estimator **), int64_t limit) {
    unnorm_estimator *estimator = estimator_from(create);
    ok(unnorm_estimator_set_max_iterations(estimator, limit));
    return estimator;
}

static double softplus(double u) {
    return fmax(u, 0) + log1p(exp(-fabs(u)));
}

static double silu(double u) {
    return u / (1 + exp(-u));
}

TEST(log_density_is_the_definition) {
    const char *const names[] = {"tanh", "softplus", "silu"};
    double (*const activations[])(double) = {tanh, softplus, silu};
    const double w[] = {0.5, -2, /**/ 1, 0.3, -0.7, 1.5, /**/ 2, -1}, b[] = {0.1, -0.2, 0.3, 0.4};
    const double x[] = {-1e3, -3, 0, 1, 1.7, 50};
    unnorm_model *model = network_of(1, (int64_t[]){2, 2}, 2);
    ok(unnorm_model_set(model, "mean", (double[]){1}, 1));
    ok(unnorm_model_set(model, "axes", (double[]){1}, 1));
    ok(unnorm_model_set(model, "variances", (double[]){4}, 1));
    ok(unnorm_model_set(model, "weights", w, UN_COUNT(w)));
    ok(unnorm_model_set(model, "biases", b, UN_COUNT(b)));
    for (int choice = 0; choice < UN_COUNT(names); choice++) {
        double (*const a)(double) = activations[choice], found[UN_COUNT(x)];
        ok(unnorm_model_set_choice(model, "activation", names[choice]));
        ok(unnorm_log_unnormalized(model, data_of(x, UN_COUNT(x), 1), found, UN_COUNT(x)));
        for (int i = 0; i < UN_COUNT(x); i++) {
            const double z = (x[i] - 1) / 2, h[] = {a(w[0] * z + b[0]), a(w[1] * z + b[1])};
            const double expected = w[6] * a(un_dot(2, w + 2, h) + b[2]) +
                                    w[7] * a(un_dot(2, w + 4, h) + b[3]) - z * z / 2;
            assert_near(found[i], expected, 1e-13 * (1 + fabs(expected)));
        }
    }
}

/* White Gaussian rows have J = −d/2. */
TEST(start_is_the_gaussian_of_the_data) {
    unnorm_model *model = network_of(D, (int64_t[]){48, 48}, 2);
    const unnorm_report *report =
        fit(limited(unnorm_score_matching_create, 0), model, data_of(ring(1, 500), 500, D));
    assert_near(unnorm_report_objective(report), -D / 2.0, 1e-6);
}

/* The ring's own score in the plane is radial, of length −(r − 2)/0.3² − 1/r. */
TEST(score_matching_finds_the_score_of_a_ring) {
    enum {
        N = 4000
    };
    const double *rows = ring(1, N), *held_out = ring(2, N);
    unnorm_data *plane = NULL, *held_out_plane = NULL;
    ok(unnorm_data_from_f64(rows, N, 2, D, 1, &plane));
    ok(unnorm_data_from_f64(held_out, N, 2, D, 1, &held_out_plane));
    unnorm_model *model = network_of(2, (int64_t[]){16, 16}, 2);
    ok(unnorm_model_set_choice(model, "activation", "softplus"));
    fit(limited(unnorm_score_matching_create, 80), model, keep_data(plane));
    double *psi = doubles(2 * N), error = 0, size = 0;
    ok(unnorm_grad_log_density(model, keep_data(held_out_plane), psi, 2 * N));
    for (int i = 0; i < N; i++) {
        const double *x = held_out + i * D, r = hypot(x[0], x[1]), radial = (2 - r) / 0.09 - 1 / r;
        error += pow(hypot(psi[2 * i] - radial * x[0] / r, psi[2 * i + 1] - radial * x[1] / r), 2);
        size += radial * radial;
    }
    print_message("squared error of the score: %.3f of its square\n", error / size);
    assert_true(error < 0.05 * size);
}

TEST(impossible_shapes_are_refused) {
    unnorm_model *model = NULL;
    const int64_t widths[9] = {4, 0}, huge[] = {1 << 20, 1 << 20};
    fails(unnorm_network_create(D, 0, widths, 0, &model), UNNORM_ERROR_ARGUMENT, "hidden layers");
    fails(unnorm_network_create(D, 0, widths, 9, &model), UNNORM_ERROR_ARGUMENT, "at most 8");
    fails(unnorm_network_create(D, 0, widths, 2, &model), UNNORM_ERROR_ARGUMENT, "width_2");
    fails(unnorm_network_create(D, 0, NULL, 1, &model), UNNORM_ERROR_ARGUMENT, "widths");
    fails(unnorm_network_create(D, D, huge, 2, &model), UNNORM_ERROR_ARGUMENT, "n_weights");

    model = network_of(D, widths, 1);
    ok(unnorm_model_set(model, "weights", doubles(5), 5));
    fails(unnorm_fit(limited(unnorm_score_matching_create, 1), model, data_of(ring(1, 50), 50, D),
                     NULL),
          UNNORM_ERROR_ARGUMENT, "n_weights");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(log_density_is_the_definition),
        cmocka_unit_test(start_is_the_gaussian_of_the_data),
        cmocka_unit_test(score_matching_finds_the_score_of_a_ring),
        cmocka_unit_test(impossible_shapes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + run_grid(cases, UN_COUNT(cases));
}
