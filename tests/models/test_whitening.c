#include "numeric/blas.h"
#include "numeric/lapack.h"
#include "support/allocations.h"
#include "support/grid.h"

enum {
    D = 5,
    N = 2000
};

static void draw(un_random *random, int64_t n_rows, double *rows) {
    mix_logistic_sources(random, n_rows, D, normals(1, D * D), rows);
}

static unnorm_status pca(unnorm_model **model) {
    return unnorm_whitening_create(D, 0, model);
}

static unnorm_status zca(unnorm_model **model) {
    UN_TRY(unnorm_whitening_create(D, 3, model));
    return unnorm_model_set_choice(*model, "kind", "zca");
}

static const grid_case cases[] = {
    {"PCA whitening", D, draw, pca, unnorm_plug_in_create},
    {"ZCA whitening", D, draw, zca, unnorm_plug_in_create},
};

static unnorm_model *whitened(const unnorm_data *data, int64_t d, const unnorm_report **report) {
    unnorm_model *model = NULL;
    ok(unnorm_whitening_create(d, 0, &model));
    *report = fit(estimator_from(unnorm_plug_in_create), keep_model(model), data);
    return model;
}

static void assert_white(const unnorm_model *model, const unnorm_data *data, int64_t n,
                         double tolerance) {
    const int64_t m = size_of(model, "n_components");
    const double *z = transformed(model, data, n);
    double *covariance = doubles(m * m);
    un_gemm_f64(UN_AT_B, m, m, n, z, z, 0, covariance);
    for (int64_t i = 0; i < m * m; i++)
        assert_near(covariance[i] / (double)n, i / m == i % m, tolerance);
}

/* Centred rows whose deviations along random axes are exactly those given. */
static double *rows_with_deviations(int64_t d, const double *deviations) {
    double *columns = normals(2, (d + 1) * N), *axes = normals(3, d * d), *rows = doubles(N * d);
    un_fill(N, 1, columns);
    ok(un_orthonormalize_rows(d + 1, N, columns));
    ok(un_orthonormalize_rows(d, d, axes));
    for (int64_t k = 0; k < d; k++)
        un_scale(d, deviations[k] * sqrt(N), axes + k * d);
    un_gemm_f64(UN_AT_B, N, d, d, columns + N, axes, 0, rows);
    return rows;
}

TEST(planted_variances_are_found_and_the_rows_restored) {
    const double *rows = rows_with_deviations(D, (double[]){4, 3, 2, 1, 0.5});
    const unnorm_data *data = data_of(rows, N, D);
    const unnorm_report *report = NULL;
    unnorm_model *model = whitened(data, D, &report);
    assert_null(unnorm_report_warning_text(report, 0));
    assert_all_near(D, array_of(model, "variances"), ((double[]){16, 9, 4, 1, 0.25}), 1e-12);
    for (int is_zca = 0; is_zca < 2; is_zca++) {
        double *restored = doubles(N * D);
        ok(unnorm_model_set_choice(model, "kind", is_zca ? "zca" : "pca"));
        assert_white(model, data, N, 1e-12);
        ok(unnorm_inverse_transform(model, data_of(transformed(model, data, N), N, D), restored,
                                    N * D));
        assert_all_near(N * D, restored, rows, 1e-12);
        float *narrow = (float *)restored;
        ok(unnorm_inverse_transform_f32(model, data_of(transformed(model, data, N), N, D), narrow,
                                        N * D));
        for (int64_t i = 0; i < N * D; i++)
            assert_true(fabs(narrow[i] - rows[i]) < 1e-5 * (1 + fabs(rows[i])));
    }
    double transposed[D * D];
    un_transpose(D, D, array_of(model, "filters"), transposed);
    assert_all_near(D * D, transposed, array_of(model, "filters"), 1e-14);
}

TEST(directions_lost_in_rounding_are_dropped_and_reported) {
    enum {
        WIDE = 18
    };
    double deviations[WIDE];
    for (int k = 0; k < WIDE; k++)
        deviations[k] = pow(3e-9, k / (WIDE - 1.0));
    const double *rows = rows_with_deviations(WIDE, deviations);
    const unnorm_data *types[] = {data_of(rows, N, WIDE), float_data_of(rows, N, WIDE)};
    for (int i = 0; i < 2; i++) {
        const unnorm_report *report = NULL;
        const unnorm_model *model = whitened(types[i], WIDE, &report);
        assert_true(warned(report, UNNORM_WARNING_RANK_REDUCED, "rounding"));
        assert_in_range(size_of(model, "rank"), 10, 13);
        assert_white(model, types[i], N, 1e-3);
        for (int64_t k = 0; k < size_of(model, "rank"); k++)
            assert_near(sqrt(array_of(model, "variances")[k]) / deviations[k], 1, 1e-3);
    }
}

TEST(columns_in_very_different_units_keep_their_rank) {
    double *rows = rows_with_deviations(D, (double[]){4, 3, 2, 1, 0.5});
    for (int i = 0; i < N * D; i++)
        rows[i] *= pow(10, 2 * (i % D) - 4);
    const unnorm_report *report = NULL;
    const unnorm_model *model = whitened(data_of(rows, N, D), D, &report);
    assert_int_equal(size_of(model, "rank"), D);
    assert_white(model, data_of(rows, N, D), N, 1e-6);
}

TEST(floats_far_from_zero_fit_as_their_rounded_values) {
    double *rows = rows_with_deviations(D, (double[]){4, 3, 2, 1, 0.5});
    for (int i = 0; i < N * D; i++)
        rows[i] = (float)(rows[i] + 1e6);
    const unnorm_report *report = NULL;
    assert_true(same_model(whitened(float_data_of(rows, N, D), D, &report),
                           whitened(data_of(rows, N, D), D, &report)));
}

TEST(thin_data_are_fitted_or_explained) {
    double *rows = normals(4, N * D);
    const unnorm_report *report = NULL;
    assert_int_equal(size_of(whitened(data_of(rows, N, 1), 1, &report), "rank"), 1);
    assert_int_equal(size_of(whitened(data_of(rows, 3, D), D, &report), "rank"), 2);
    assert_true(warned(report, UNNORM_WARNING_RANK_REDUCED, "no more rows than columns"));
    for (int i = 0; i < N; i++)
        rows[i * D] = 0.1;
    unnorm_model *model = whitened(data_of(rows, N, D), D, &report);
    assert_true(warned(report, UNNORM_WARNING_RANK_REDUCED, "rank 4"));
    const unnorm_estimator *plug_in = estimator_from(unnorm_plug_in_create);
    fails(unnorm_fit(plug_in, model, data_of(rows, 1, D), NULL), UNNORM_ERROR_DATA, "1 sample");
    un_scale(N * D, 1e200, rows);
    fails(unnorm_fit(plug_in, model, data_of(rows, N, D), NULL), UNNORM_ERROR_DATA, "overflows");
}

TEST(a_covariance_too_large_for_memory_is_refused) {
    const int64_t d = 400000;
    unnorm_data *data = NULL;
    unnorm_model *model = NULL;
    ok(unnorm_data_from_f64(normals(6, 3), 3, d, 1, 0, &data));
    ok(unnorm_whitening_create(d, 0, &model));
    ok(unnorm_model_set_choice(model, "kind", "zca"));
    fails(
        unnorm_fit(estimator_from(unnorm_plug_in_create), keep_model(model), keep_data(data), NULL),
        UNNORM_ERROR_MEMORY, "GB");
}

TEST(wide_rows_need_no_covariance_matrix) {
    const int64_t n = 20, d = 5000;
    double *rows = normals(7, n * d);
    for (int has_copy = 0; has_copy < 2; has_copy++) {
        if (has_copy)
            un_copy(d, rows, rows + d);
        const unnorm_data *data = data_of(rows, n, d);
        const unnorm_report *report = NULL;
        watch_allocations(-1);
        const unnorm_model *model = whitened(data, d, &report);
        assert_true(stop_watching().peak_bytes < d * d);
        assert_int_equal(size_of(model, "rank"), n - 1 - has_copy);
        assert_white(model, data, n, 1e-10);
    }
}

/* Taking the mean of a row in single precision leaves an error in the sum of its cells. */
TEST(an_axis_of_rounding_noise_is_named) {
    double *rows = normals(8, N * D);
    for (double *row = rows; row < rows + N * D; row += D) {
        float sum = 0;
        for (int j = 0; j < D; j++)
            sum += (float)(row[j] + 1e4);
        for (int j = 0; j < D; j++)
            row[j] = (float)(row[j] + 1e4) - sum / D;
    }
    const unnorm_data *types[] = {data_of(rows, N, D), float_data_of(rows, N, D)};
    for (int i = 0; i < 2; i++) {
        const unnorm_report *report = NULL;
        whitened(types[i], D, &report);
        assert_true(warned(report, UNNORM_WARNING_RANK_REDUCED, "component 5 of 5"));
    }
}

TEST(memory_does_not_grow_with_the_rows) {
    const double *rows = normals(5, 400000 * D);
    const unnorm_estimator *plug_in = estimator_from(unnorm_plug_in_create);
    const unnorm_report *report = NULL;
    unnorm_model *model = whitened(data_of(rows, N, D), D, &report);
    int64_t peaks[2] = {0};
    ok(unnorm_set_threads(1));
    for (int i = 0; i < 2; i++) {
        const unnorm_data *data = data_of(rows, i ? 400000 : 4000, D);
        watch_allocations(-1);
        ok(unnorm_fit(plug_in, model, data, NULL));
        peaks[i] = stop_watching().peak_bytes;
    }
    ok(unnorm_set_threads(0));
    assert_int_equal(peaks[0], peaks[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(planted_variances_are_found_and_the_rows_restored),
        cmocka_unit_test(directions_lost_in_rounding_are_dropped_and_reported),
        cmocka_unit_test(columns_in_very_different_units_keep_their_rank),
        cmocka_unit_test(floats_far_from_zero_fit_as_their_rounded_values),
        cmocka_unit_test(thin_data_are_fitted_or_explained),
        cmocka_unit_test(a_covariance_too_large_for_memory_is_refused),
        cmocka_unit_test(wide_rows_need_no_covariance_matrix),
        cmocka_unit_test(an_axis_of_rounding_noise_is_named),
        cmocka_unit_test(memory_does_not_grow_with_the_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + run_grid(cases, UN_COUNT(cases));
}
