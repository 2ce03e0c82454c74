/* The covariance that is summed while the rows are validated. */
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "stats/moments.h"
#include "support/testing.h"

enum {
    N = 9000,
    D = 3
};

/* Compares it with two passes in long double, and returns the passes that it took. */
static int64_t check(const double *rows, const unnorm_data *data) {
    UN_ARENA(arena);
    un_dataset dataset = un_dataset_of(data);
    double mean[D], covariance[D * D];
    ok(un_validate_with_covariance(&dataset, &arena));
    ok(un_covariance(&dataset, mean, covariance));
    long double centre[D] = {0}, sums[D * D] = {0};
    for (int64_t at = 0; at < N * D; at++)
        centre[at % D] += ((long double)rows[at] - rows[at % D]) / N;
    for (int64_t i = 0; i < N; i++)
        for (int at = 0; at < D * D; at++)
            sums[at] += (rows[i * D + at / D] - rows[at / D] - centre[at / D]) *
                        (rows[i * D + at % D] - rows[at % D] - centre[at % D]) / N;
    for (int at = 0; at < D * D; at++) {
        const double size = sqrt((double)(sums[at / D * (D + 1)] * sums[at % D * (D + 1)]));
        assert_near(covariance[at], (double)sums[at], 1e-13 * size);
    }
    for (int j = 0; j < D; j++)
        assert_near(mean[j], (double)(rows[j] + centre[j]), 1e-13 * (1 + fabs(mean[j])));
    return dataset.n_passes;
}

TEST(one_pass_serves_columns_that_are_far_from_zero_or_constant) {
    double *rows = normals(1, N * D);
    for (int64_t i = 0; i < N; i++) {
        rows[i * D] += 1e9;
        rows[i * D + 1] = 1e30 / 3;
    }
    assert_int_equal(check(rows, data_of(rows, N, D)), 1);
    assert_int_equal(check(rows, stream_of(rows, NULL, N, D, 7)), 1);
}

TEST(rows_that_start_far_from_their_mean_are_read_again) {
    double *rows = normals(2, N * D);
    for (int64_t i = 0; i < 240; i++)
        rows[i * D] += 1000;
    assert_int_equal(check(rows, data_of(rows, N, D)), 3);
}

TEST(wide_tiles_give_the_product_of_the_centred_rows) {
    const int64_t n = 700, d = 251;
    double *rows = normals(3, n * d), *mean = doubles(d), *found = doubles(d * d);
    double *expected = doubles(d * d);
    UN_ARENA(arena);
    un_dataset dataset = un_dataset_of(data_of(rows, n, d));
    ok(un_validate_with_covariance(&dataset, &arena));
    ok(un_covariance(&dataset, mean, found));
    for (int64_t i = 0; i < n; i++)
        un_add_scaled(d, -1, mean, rows + i * d);
    un_gemm_f64(UN_AT_B, d, d, n, rows, rows, 0, expected);
    un_scale(d * d, 1 / (double)n, expected);
    assert_all_near(d * d, found, expected, 1e-13);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_pass_serves_columns_that_are_far_from_zero_or_constant),
        cmocka_unit_test(rows_that_start_far_from_their_mean_are_read_again),
        cmocka_unit_test(wide_tiles_give_the_product_of_the_centred_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
