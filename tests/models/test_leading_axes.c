#include "numeric/blas.h"
#include "numeric/lapack.h"
#include "stats/leading_axes.h"
#include "support/factor_rows.h"
#include "support/shards.h"

enum {
    SIDE = 200,
    N_AXES = 7
};

/* H diag(λ) H, for the reflection H in a random vector. Its eigenvectors are the rows of H. */
static double *with_spectrum(const double *lambda, double *h) {
    double *v = normals(1, SIDE), *scaled = doubles(SIDE * SIDE), *matrix = doubles(SIDE * SIDE);
    un_scale(SIDE, 1 / un_norm(SIDE, v), v);
    for (int64_t at = 0; at < SIDE * SIDE; at++) {
        h[at] = (at / SIDE == at % SIDE) - 2 * v[at / SIDE] * v[at % SIDE];
        scaled[at] = lambda[at / SIDE] * h[at];
    }
    un_gemm_f64(UN_AT_B, SIDE, SIDE, SIDE, h, scaled, 0, matrix);
    return matrix;
}

static double falling(int64_t j) {
    return 1 / (double)(j + 1);
}

static double flat(int64_t j) {
    return 1 - (double)j / 1e3;
}

static double tiny(int64_t j) {
    return 1e-200 * falling(j);
}

static double vast(int64_t j) {
    return 1e200 * falling(j);
}

/* One more copy than a block holds. */
static double repeated(int64_t j) {
    return j < 5 ? 100 : falling(j);
}

static double of_low_rank(int64_t j) {
    return j < N_AXES - 2 ? falling(j) : 0;
}

TEST(a_search_is_exact_or_gives_up) {
    double (*const spectra[])(int64_t) = {falling, flat, tiny, vast, repeated, of_low_rank};
    double lambda[SIDE], found[N_AXES], *h = doubles(SIDE * SIDE), *axes = doubles(N_AXES * SIDE);
    for (int i = 0; i < 6; i++) {
        double rest = 0, expected_rest = 0;
        for (int64_t j = 0; j < SIDE; j++) {
            lambda[j] = spectra[i](j);
            expected_rest += j < N_AXES ? 0 : lambda[j];
        }
        ok(un_leading_eigen(SIDE, with_spectrum(lambda, h), NULL, N_AXES, found, axes, &rest));
        assert_true(rest > 0 || spectra[i] == flat || i >= 4);
        if (rest == 0)
            continue;
        assert_near(rest / expected_rest, 1, 1e-12);
        assert_all_near(N_AXES, found, lambda, 1e-13 * lambda[0]);
        for (int64_t a = spectra[i] == repeated ? 5 : 0; a < N_AXES; a++) {
            double *axis = axes + a * SIDE;
            un_scale(SIDE, copysign(1, un_dot(SIDE, axis, h + a * SIDE)), axis);
            assert_all_near(SIDE, axis, h + a * SIDE, 1e-9);
        }
    }
}

enum {
    N_ROWS = 750,
    N_COLS = 901,
    RANK = 3
};

static unnorm_model *pca(void) {
    return factor_model(unnorm_pca_create, N_COLS, RANK);
}

/* Rows whose axes are found from passes, as if they lay far from 0, beside a constant column. */
static double *planted_rows(void) {
    double *rows = factor_rows(1, N_ROWS, N_COLS, RANK, normals(2, RANK * N_COLS), 0.1);
    for (int64_t i = 0; i < N_ROWS; i++) {
        rows[i * N_COLS] = 1e30 / 3;
        rows[i * N_COLS + 1] += 1e9;
    }
    return rows;
}

/* The largest cell of Cq − λq over the model's axes, as a share of λ. */
static double largest_residual(const unnorm_model *model, const double *rows) {
    const double *mean = array_of(model, "mean"), *axes = array_of(model, "axes");
    double *r = doubles(N_COLS), *residuals = doubles(RANK * N_COLS);
    const double *variances = array_of(model, "variances");
    un_add_scaled(RANK * N_COLS, -1, axes, residuals);
    for (int64_t i = 0; i < N_ROWS; i++) {
        for (int64_t j = 0; j < N_COLS; j++)
            r[j] = rows[i * N_COLS + j] - mean[j];
        for (int64_t a = 0; a < RANK; a++)
            un_add_scaled(N_COLS, un_dot(N_COLS, r, axes + a * N_COLS) / N_ROWS / variances[a], r,
                          residuals + a * N_COLS);
    }
    return un_largest(RANK * N_COLS, residuals);
}

TEST(planted_axes_come_from_passes_with_the_same_bits_from_any_source) {
    const double *rows = planted_rows();
    unnorm_model *model = pca(), *threaded = pca(), *streamed = pca();
    ok(unnorm_set_threads(1));
    assert_in_range(unnorm_report_passes(fit_by_em(model, data_of(rows, N_ROWS, N_COLS))), 5, 9);
    assert_true(largest_residual(model, rows) < 1e-12);
    assert_near(*array_of(model, "noise_variance"), 0.01, 1e-4);
    ok(unnorm_set_threads(3));
    fit_by_em(threaded, data_of(rows, N_ROWS, N_COLS));
    ok(unnorm_set_threads(0));
    fit_by_em(streamed, stream_of(rows, NULL, N_ROWS, N_COLS, 100));
    assert_all_near(RANK * N_COLS, array_of(threaded, "loadings"), array_of(model, "loadings"), 0);
    assert_all_near(RANK * N_COLS, array_of(streamed, "loadings"), array_of(model, "loadings"), 0);

    const unnorm_estimator *em = estimator_from(unnorm_em_create);
    shard shards[] = {{em, pca(), data_of(rows, 50, N_COLS)},
                      {em, pca(), data_of(rows + 50 * N_COLS, N_ROWS - 50, N_COLS)}};
    fit_together(2, shards, true);
    ok(shards[0].status);
    assert_true(largest_residual(shards[0].model, rows) < 1e-12);
    assert_all_near(RANK * N_COLS, array_of(shards[1].model, "loadings"),
                    array_of(shards[0].model, "loadings"), 0);
}

TEST(planted_streams_beyond_the_cache_are_read_no_more_than_the_matrix_needs) {
    const double *rows = planted_rows();
    unnorm_estimator *em = estimator_from(unnorm_em_create);
    ok(unnorm_estimator_set_cache_budget(em, 0));
    unnorm_model *model = pca();
    assert_int_equal(
        unnorm_report_passes(fit(em, model, stream_of(rows, NULL, N_ROWS, N_COLS, 100))), 3);
    assert_true(largest_residual(model, rows) < 1e-12);

    shard shards[] = {{em, pca(), data_of(rows, 50, N_COLS)},
                      {em, pca(), stream_of(rows + 50 * N_COLS, NULL, N_ROWS - 50, N_COLS, 100)}};
    fit_together(2, shards, true);
    ok(shards[0].status);
    assert_true(largest_residual(shards[0].model, rows) < 1e-12);
}

TEST(planted_weights_count_as_repeats_in_the_passes) {
    double *rows = planted_rows(), *weights = doubles(N_ROWS);
    un_fill(N_ROWS, 1, weights);
    un_copy(N_COLS, rows, rows + N_COLS);
    unnorm_model *repeats = pca(), *weighted = pca();
    fit_by_em(repeats, data_of(rows, N_ROWS, N_COLS));
    weights[0] = 2;
    weights[1] = 0;
    un_fill(N_COLS, NAN, rows + N_COLS);
    fit_by_em(weighted, stream_of(rows, weights, N_ROWS, N_COLS, N_ROWS));
    assert_all_near(RANK * N_COLS, array_of(weighted, "loadings"), array_of(repeats, "loadings"),
                    1e-10);
}

TEST(rows_with_a_small_mean_are_not_centred_and_give_the_same_bits_by_columns) {
    const double *rows = factor_rows(1, N_ROWS, N_COLS, RANK, normals(2, RANK * N_COLS), 0.1);
    double *centred = doubles(N_ROWS * N_COLS), *columns = doubles(N_ROWS * N_COLS);
    for (int64_t at = 0; at < N_ROWS * N_COLS / 2; at++) {
        centred[at] = 0.05 + rows[at];
        centred[at + N_ROWS * N_COLS / 2] = 0.05 - rows[at];
    }
    unnorm_model *model = pca(), *by_columns = pca();
    assert_true(unnorm_report_passes(fit_by_em(model, data_of(centred, N_ROWS, N_COLS))) > 3);
    assert_true(largest_residual(model, centred) < 1e-12);
    un_transpose(N_ROWS, N_COLS, centred, columns);
    unnorm_data *data = NULL;
    ok(unnorm_data_from_f64(columns, N_ROWS, N_COLS, 1, N_ROWS, &data));
    fit_by_em(by_columns, keep_data(data));
    assert_all_near(RANK * N_COLS, array_of(by_columns, "loadings"), array_of(model, "loadings"),
                    0);
}

TEST(with_nothing_planted_the_passes_soon_yield_to_the_matrix) {
    const double *rows = normals(3, N_ROWS * N_COLS);
    unnorm_model *model = pca();
    assert_in_range(unnorm_report_passes(fit_by_em(model, data_of(rows, N_ROWS, N_COLS))), 6, 10);
    assert_true(largest_residual(model, rows) < 1e-12);
}

/* Stretching one column sends the same rows through the correlations. */
TEST(whitening_columns_of_like_size_is_as_exact) {
    const int64_t n = 200, d = 12;
    double *rows = factor_rows(4, n, d, d - 1, normals(5, d * d), 0), product[11 * 11];
    for (int stretched = 0; stretched < 2; stretched++) {
        unnorm_model *model = NULL;
        ok(unnorm_whitening_create(d, 0, &model));
        fit(estimator_from(unnorm_plug_in_create), keep_model(model), data_of(rows, n, d));
        assert_int_equal(size_of(model, "rank"), d - 1);
        const double *white = transformed(model, data_of(rows, n, d), n);
        un_gemm_f64(UN_AT_B, d - 1, d - 1, n, white, white, 0, product);
        for (int64_t at = 0; at < (d - 1) * (d - 1); at++)
            assert_near(product[at] / (double)n, at % d == 0, 1e-12);
        for (int64_t i = 0; i < n; i++)
            rows[i * d] *= 100;
    }
}

/* The correlations' least eigenvalue is about four times the limit. */
TEST(the_rank_does_not_depend_on_a_small_change_of_units) {
    const int64_t n = 2000;
    const double units[] = {1, 5.5, 100};
    for (int u = 0; u < 3; u++) {
        double *rows = normals(8, n * 3);
        for (int64_t i = 0; i < n; i++) {
            rows[3 * i + 1] = rows[3 * i] + 1.3e-5 * rows[3 * i + 1];
            rows[3 * i + 2] *= units[u];
        }
        unnorm_model *model = NULL;
        ok(unnorm_whitening_create(3, 0, &model));
        fit(estimator_from(unnorm_plug_in_create), keep_model(model), data_of(rows, n, 3));
        assert_int_equal(size_of(model, "rank"), 3);
    }
}

/* Noise on the diagonal alone has equal variances, which no small turn can separate. */
TEST(wide_rows_with_little_noise_are_whitened_as_exactly) {
    const int64_t n = 20, d = 150;
    for (int is_diagonal = 0; is_diagonal < 2; is_diagonal++) {
        double *rows = factor_rows(6, n, d, 2, normals(7, 2 * d), is_diagonal ? 0 : 5e-4);
        double product[19 * 19];
        for (int64_t i = 0; is_diagonal && i < n; i++)
            rows[i * d + i] += 4e-3;
        unnorm_model *model = NULL;
        ok(unnorm_whitening_create(d, n - 1, &model));
        fit(estimator_from(unnorm_plug_in_create), keep_model(model), data_of(rows, n, d));
        const double *variances = array_of(model, "variances");
        assert_in_range(variances[0] / variances[n - 2], 1e8, 1e9);
        const double *white = transformed(model, data_of(rows, n, d), n);
        un_gemm_f64(UN_AT_B, n - 1, n - 1, n, white, white, 0, product);
        for (int64_t at = 0; at < (n - 1) * (n - 1); at++)
            assert_near(product[at] / (double)n, at % n == 0, 1e-10);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_search_is_exact_or_gives_up),
        cmocka_unit_test(planted_axes_come_from_passes_with_the_same_bits_from_any_source),
        cmocka_unit_test(planted_streams_beyond_the_cache_are_read_no_more_than_the_matrix_needs),
        cmocka_unit_test(planted_weights_count_as_repeats_in_the_passes),
        cmocka_unit_test(rows_with_a_small_mean_are_not_centred_and_give_the_same_bits_by_columns),
        cmocka_unit_test(with_nothing_planted_the_passes_soon_yield_to_the_matrix),
        cmocka_unit_test(whitening_columns_of_like_size_is_as_exact),
        cmocka_unit_test(the_rank_does_not_depend_on_a_small_change_of_units),
        cmocka_unit_test(wide_rows_with_little_noise_are_whitened_as_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
