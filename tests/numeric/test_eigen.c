/* The eigensolver, on matrices of known spectrum. */
#include <float.h>

#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/dispatch.h"
#include "numeric/eigen.h"
#include "numeric/lapack.h"
#include "support/testing.h"

typedef double spectrum_fn(int64_t j);

static double falling(int64_t j) {
    return 1 / (double)(j + 1);
}

static double indefinite(int64_t j) {
    return 20 - (double)j;
}

static double vast(int64_t j) {
    return 1e200 * falling(j);
}

static double graded(int64_t j) {
    return pow(0.5, (double)j);
}

/* Near enough to need a second round of orthogonalisation. */
static double in_close_pairs(int64_t j) {
    return falling(j / 2) - 2e-10 * (double)(j % 2);
}

static double repeated(int64_t j) {
    return j < 3 ? 5 : j < 10 ? 1 : 0;
}

/* Qᵀ diag(λ) Q, for a random Q or the identity. */
static double *with_spectrum(int64_t n, spectrum_fn *lambda, bool is_turned) {
    double *q = normals(1, n * n), *scaled = doubles(n * n), *matrix = doubles(n * n);
    ok(un_orthonormalize_rows(n, n, q));
    for (int64_t at = 0; at < n * n; at++) {
        q[at] = is_turned ? q[at] : at / n == at % n;
        scaled[at] = lambda(at / n) * q[at];
    }
    un_gemm_f64(UN_AT_B, n, n, n, q, scaled, 0, matrix);
    return matrix;
}

static void check(int64_t n, int64_t k, spectrum_fn *lambda, bool is_turned) {
    const double *matrix = with_spectrum(n, lambda, is_turned);
    const double tolerance = 200 * DBL_EPSILON, size = fmax(lambda(0), -lambda(n - 1));
    double *rows = doubles(n * n), *rising = doubles(n), *product = doubles(k * n);
    for (int64_t at = 0; at < n * n; at++)
        rows[at] = at % n <= at / n ? matrix[at] : NAN;
    ok(un_eigen(n, rows, k, rising));
    for (int64_t j = 0; j < n; j++)
        assert_near(rising[n - 1 - j] / size, lambda(j) / size, tolerance);
    const double *vectors = rows + (n - k) * n;
    un_gemm_f64(UN_A_B, k, n, n, vectors, matrix, 0, product);
    for (int64_t a = 0; a < k; a++)
        un_add_scaled(n, -rising[n - k + a], vectors + a * n, product + a * n);
    assert_near(un_largest(k * n, product) / size, 0, tolerance);
    un_gemm_f64(UN_A_BT, k, k, n, vectors, vectors, 0, product);
    for (int64_t a = 0; a < k; a++)
        product[a * k + a] -= 1;
    assert_near(un_largest(k * k, product), 0, tolerance);
}

TEST(every_kernel_gives_orthonormal_vectors_and_residuals_of_rounding) {
    spectrum_fn *const spectra[] = {falling, indefinite, vast, graded, in_close_pairs, repeated};
    const char *const kernels[] = {"portable", "neon", "avx2", "avx512"};
    const int64_t sizes[][2] = {{5, 2}, {32, 32}, {33, 1}, {61, 61}, {106, 51}};
    for (int isa = 0; isa < 4; isa++)
        for (int s = 0; s < 6 && un_use_isa(kernels[isa]); s++)
            for (int i = 0; i < 5; i++) {
                check(sizes[i][0], sizes[i][1], spectra[s], true);
                check(sizes[i][0], sizes[i][1], spectra[s], false);
            }
}

TEST(threads_change_no_bit) {
    const int64_t n = 201;
    double *rows[2], *rising[2];
    for (int i = 0; i < 2; i++) {
        ok(unnorm_set_threads(1 + 2 * i));
        rows[i] = with_spectrum(n, falling, true);
        rising[i] = doubles(n);
        ok(un_eigen(n, rows[i], n, rising[i]));
    }
    assert_all_near(n * n, rows[0], rows[1], 0);
    assert_all_near(n, rising[0], rising[1], 0);
    check(n, n, falling, true);
    ok(unnorm_set_threads(0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kernel_gives_orthonormal_vectors_and_residuals_of_rounding),
        cmocka_unit_test(threads_change_no_bit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
