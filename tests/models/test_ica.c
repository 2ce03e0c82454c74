#include <stdlib.h>

#include "numeric/blas.h"
#include "numeric/lapack.h"
#include "support/grid.h"

enum {
    D = 4
};

static const double mixing[D * D] = {2, 1, 0, 0.5, -1, 1, 0.5, 0, 0.3, 0, 1, -1, 0, 0.7, 0.2, 0.9};

static void draw(un_random *random, int64_t n_rows, double *rows) {
    mix_logistic_sources(random, n_rows, D, mixing, rows);
}

static double *mixed(uint64_t seed, int64_t n_rows) {
    double *rows = doubles(n_rows * D);
    un_random random = un_random_seeded(seed);
    draw(&random, n_rows, rows);
    return rows;
}

static unnorm_status choose(unnorm_status created, unnorm_model **model, const char *potential) {
    return created == UNNORM_OK ? unnorm_model_set_choice(*model, "potential", potential) : created;
}

#define CREATORS(potential)                                                                        \
    static unnorm_status square_##potential(unnorm_model **model) {                                \
        return choose(unnorm_ica_create(D, 0, model), model, #potential);                          \
    }                                                                                              \
    static unnorm_status overcomplete_##potential(unnorm_model **model) {                          \
        return choose(unnorm_overcomplete_ica_create(D, 3, 7, model), model, #potential);          \
    }

CREATORS(logcosh)
CREATORS(logistic)
CREATORS(sqrt)
CREATORS(student)

static const grid_case cases[] = {
    {"ICA, log cosh", D, draw, square_logcosh, unnorm_score_matching_create},
    {"ICA, logistic", D, draw, square_logistic, unnorm_score_matching_create},
    {"ICA, square root", D, draw, square_sqrt, unnorm_score_matching_create},
    {"ICA, Student", D, draw, square_student, unnorm_score_matching_create},
    {"overcomplete ICA, log cosh", D, draw, overcomplete_logcosh, unnorm_score_matching_create},
    {"overcomplete ICA, logistic", D, draw, overcomplete_logistic, unnorm_score_matching_create},
    {"overcomplete ICA, square root", D, draw, overcomplete_sqrt, unnorm_score_matching_create},
    {"overcomplete ICA, Student", D, draw, overcomplete_student, unnorm_score_matching_create},
};

static unnorm_model *made_by(unnorm_status (*create)(unnorm_model **)) {
    unnorm_model *model = NULL;
    ok(create(&model));
    return keep_model(model);
}

static unnorm_model *square(int64_t n_features, int64_t n_components) {
    unnorm_model *model = NULL;
    ok(unnorm_ica_create(n_features, n_components, &model));
    return keep_model(model);
}

static unnorm_estimator *score_matching(void) {
    return estimator_from(unnorm_score_matching_create);
}

/* The squared distance of diag(scales) · filters · mixing from a signed permutation. */
static double squared_error(const unnorm_model *model) {
    double product[D * D], error = 0;
    const double *scales = array_of(model, "scales");
    un_gemm_f64(UN_A_B, D, D, D, array_of(model, "filters"), mixing, 0, product);
    for (int k = 0; k < D; k++) {
        un_scale(D, scales[k], product + k * D);
        error +=
            un_dot(D, product + k * D, product + k * D) - 2 * un_largest(D, product + k * D) + 1;
    }
    return error;
}

static int falling(const void *a, const void *b) {
    return (*(const double *)a < *(const double *)b) - (*(const double *)a > *(const double *)b);
}

TEST(error_falls_as_one_over_n) {
    enum {
        N_TRIALS = 31,
        N_SIZES = 6
    };
    double slope = 0, spread = 0;
    for (int size = 0; size < N_SIZES; size++) {
        const int64_t n = 500 << size;
        double errors[N_TRIALS];
        for (int trial = 0; trial < N_TRIALS; trial++) {
            unnorm_model *model = made_by(square_logistic);
            const unnorm_report *report =
                fit(score_matching(), model, data_of(mixed(100 * size + trial, n), n, D));
            assert_int_equal(unnorm_report_stop(report), UNNORM_STOP_CONVERGED);
            errors[trial] = squared_error(model);
        }
        qsort(errors, N_TRIALS, sizeof errors[0], falling);
        print_message("%5d rows: median squared error %.5f\n", (int)n, errors[N_TRIALS / 2]);
        const double centred = size - (N_SIZES - 1) / 2.0;
        slope += centred * log2(errors[N_TRIALS / 2]);
        spread += centred * centred;
    }
    print_message("slope %.3f\n", slope / spread);
    assert_near(slope / spread, -1, 0.15);
}

/* J = E[Δf + |∇f|²/2], with the Laplacian by differences of the public score. */
TEST(objective_is_the_definition) {
    enum {
        N = 50
    };
    const double step = 1e-5;
    const double *rows = normals(1, N * D);
    for (int i = 0; i < UN_COUNT(cases); i++) {
        unnorm_model *model = NULL;
        const char *potential = NULL;
        ok(unnorm_model_choice(made_by(cases[i].create), "potential", &potential));
        ok(choose(i < 4 ? unnorm_ica_create(D, 0, &model)
                        : unnorm_overcomplete_ica_create(D, 0, 6, &model),
                  &model, potential));
        ok(unnorm_model_set_choice(keep_model(model), "input", "identity"));
        const int64_t k = i < 4 ? D : 6;
        ok(unnorm_model_set(model, "filters", normals(2, k * D), k * D));
        ok(unnorm_model_set(model, i < 4 ? "scales" : "filter_weights",
                            (double[]){1, 2, 0.5, 3, 0.7, 1.1}, k));

        double psi[N * D], ahead[N * D], expected = 0, found = 0;
        ok(unnorm_grad_log_density(model, data_of(rows, N, D), psi, N * D));
        for (int j = 0; j < 2 * D; j++) {
            const double signed_step = j < D ? step : -step;
            double *moved = copied(N * D, rows);
            for (int row = 0; row < N; row++)
                moved[row * D + j % D] += signed_step;
            ok(unnorm_grad_log_density(model, data_of(moved, N, D), ahead, N * D));
            for (int row = 0; row < N; row++)
                expected += ahead[row * D + j % D] / (2 * signed_step) / N;
        }
        expected += un_dot(N * D, psi, psi) / 2 / N;
        ok(unnorm_objective(score_matching(), model, data_of(rows, N, D), &found));
        assert_near(found, expected, 1e-6);
    }
}

/* By the trapezoid rule after x = sinh t, which tames even Student's tails. */
TEST(density_integrates_to_one) {
    enum {
        SIDE = 601
    };
    const double *rows = mixed(3, 2000), step = 0.05, flat[] = {3, 1, 0.5, -0.2};
    double *plane = doubles(2 * 2000), *points = doubles(2 * SIDE * SIDE),
           *values = doubles(SIDE * SIDE);
    un_gemm_f64(UN_A_B, 2 * 1000, 2, 2, rows, flat, 0, plane);
    for (int i = 0; i < UN_COUNT(cases); i++) {
        const char *potential = NULL;
        unnorm_model *model = square(2, 1 + i / 4);
        ok(unnorm_model_choice(made_by(cases[i].create), "potential", &potential));
        ok(unnorm_model_set_choice(model, "potential", potential));
        fit(score_matching(), model, data_of(plane, 2000, 2));
        double *frame = array_of(model, i < 4 ? "axes" : "basis"), total = 0;
        for (int p = 0; p < SIDE * SIDE; p++) {
            const int row = p / SIDE - SIDE / 2, col = p % SIDE - SIDE / 2;
            for (int j = 0; j < 2; j++)
                points[2 * p + j] = sinh(row * step) * frame[j] + sinh(col * step) * frame[2 + j];
        }
        ok(unnorm_log_density(model, data_of(points, SIDE * SIDE, 2), values, SIDE * SIDE));
        for (int p = 0; p < SIDE * SIDE; p++) {
            const int row = p / SIDE - SIDE / 2, col = p % SIDE - SIDE / 2;
            total += exp(values[p]) * cosh(row * step) * cosh(col * step) * step * step;
        }
        assert_near(total * fabs(frame[0] * frame[3] - frame[1] * frame[2]), 1, 1e-4);
    }
}

TEST(sources_have_unit_variance_and_restore_the_data) {
    enum {
        N = 3000
    };
    const double *rows = mixed(4, N);
    unnorm_model *model = square(D, 0);
    fit(score_matching(), model, data_of(rows, N, D));
    const double *sources = transformed(model, data_of(rows, N, D), N);
    double covariance[D * D], *restored = doubles(N * D);
    un_gemm_f64(UN_AT_B, D, D, N, sources, sources, 0, covariance);
    for (int k = 0; k < D; k++)
        assert_near(covariance[k * D + k] / N, 1, 1e-12);
    ok(unnorm_inverse_transform(model, data_of(sources, N, D), restored, N * D));
    assert_all_near(N * D, restored, rows, 1e-12);
}

TEST(order_and_sign_do_not_depend_on_the_seed) {
    const unnorm_data *data = data_of(mixed(5, 8000), 8000, D);
    unnorm_model *first = square(D, 0), *other = square(D, 0);
    unnorm_estimator *estimator = score_matching();
    fit(estimator, first, data);
    for (uint64_t seed = 1; seed < 4; seed++) {
        ok(unnorm_estimator_set_seed(estimator, seed));
        fit(estimator, other, data);
        assert_all_near(D * D, array_of(other, "filters"), array_of(first, "filters"), 1e-3);
    }
}

TEST(a_start_keeps_its_order_and_fixed_arrays_stay) {
    const unnorm_data *data = data_of(mixed(6, 8000), 8000, D);
    double *unmixing = copied(D * D, mixing), log_determinant = 0;
    ok(un_invert(D, unmixing, &log_determinant));
    un_scale(D, -1, unmixing);
    unnorm_model *model = square(D, 0);
    ok(unnorm_model_set(model, "filters", unmixing, D * D));
    fit(score_matching(), model, data);
    assert_all_near(D * D, array_of(model, "filters"), unmixing, 0.15);

    ok(unnorm_model_set(model, "filters", unmixing, D * D));
    ok(unnorm_model_fix(model, "filters", true));
    for (uint64_t seed = 7; seed < 9; seed++) {
        fit(score_matching(), model, data_of(mixed(seed, 1000), 1000, D));
        assert_all_near(D * D, array_of(model, "filters"), unmixing, 1e-12);
        assert_true(fabs(array_of(model, "scales")[0] - 1.5) > 1e-3);
    }
}

TEST(rows_less_their_mean_lose_one_component) {
    enum {
        N = 2000,
        CHANNELS = 10
    };
    double *rows = doubles(N * CHANNELS);
    un_random random = un_random_seeded(8);
    mix_logistic_sources(&random, N, CHANNELS, normals(9, CHANNELS * CHANNELS), rows);
    ok(unnorm_remove_patch_means(rows, N, CHANNELS));
    const unnorm_data *types[] = {data_of(rows, N, CHANNELS), float_data_of(rows, N, CHANNELS)};
    for (int i = 0; i < 4; i++) {
        const unnorm_estimator *estimator =
            i < 2 ? score_matching() : estimator_from(unnorm_likelihood_create);
        unnorm_model *model = square(CHANNELS, 0);
        assert_true(
            warned(fit(estimator, model, types[i % 2]), UNNORM_WARNING_RANK_REDUCED, "rank 9"));
        assert_int_equal(size_of(model, "n_components"), 9);
        assert_true(un_largest(9 * CHANNELS, array_of(model, "filters")) < 100);
        fails(unnorm_fit(estimator, square(CHANNELS, 10), types[i % 2], NULL), UNNORM_ERROR_DATA,
              "rank 9");
    }
}

TEST(a_heap_of_equal_rows_is_named) {
    double *rows = mixed(10, 1000);
    un_fill(800 * D, 0, rows + 200 * D);
    for (int i = 0; i < 100 * D; i++)
        rows[100 * D + i] = -rows[i];
    fails(unnorm_fit(score_matching(), square(D, 0), data_of(rows, 1000, D), NULL),
          UNNORM_ERROR_NUMERIC, "no lower bound");
}

TEST(impossible_shapes_are_refused) {
    unnorm_model *model = NULL;
    fails(unnorm_ica_create(0, 0, &model), UNNORM_ERROR_ARGUMENT, "n_features");
    fails(unnorm_ica_create(4, 5, &model), UNNORM_ERROR_ARGUMENT, "only 4 features");
    fails(unnorm_overcomplete_ica_create(4, 4, 3, &model), UNNORM_ERROR_ARGUMENT, "n_filters");
    fails(unnorm_overcomplete_ica_create(4, 4, INT64_MAX, &model), UNNORM_ERROR_ARGUMENT,
          "n_filters");
    const double *wide = normals(1, 200 * 100);
    ok(unnorm_overcomplete_ica_create(100, 0, UN_MAX_SIZE, &model));
    fails(unnorm_fit(score_matching(), keep_model(model), data_of(wide, 200, 100), NULL),
          UNNORM_ERROR_MEMORY, "GB");
    fails(unnorm_fit(estimator_from(unnorm_plug_in_create), model, data_of(wide, 200, 100), NULL),
          UNNORM_ERROR_UNSUPPORTED, "score matching");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(error_falls_as_one_over_n),
        cmocka_unit_test(objective_is_the_definition),
        cmocka_unit_test(density_integrates_to_one),
        cmocka_unit_test(sources_have_unit_variance_and_restore_the_data),
        cmocka_unit_test(order_and_sign_do_not_depend_on_the_seed),
        cmocka_unit_test(a_start_keeps_its_order_and_fixed_arrays_stay),
        cmocka_unit_test(rows_less_their_mean_lose_one_component),
        cmocka_unit_test(a_heap_of_equal_rows_is_named),
        cmocka_unit_test(impossible_shapes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + run_grid(cases, UN_COUNT(cases));
}
