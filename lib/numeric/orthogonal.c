#include "numeric/orthogonal.h"

#include <math.h>

#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

unnorm_status un_orthogonalize(int64_t n, double *matrix, bool *singular) {
    UN_ARENA(arena);
    double *vectors = un_matrix(&arena, n, n), *turned = un_matrix(&arena, n, n);
    double *values = un_vector(&arena, n);
    UN_TRY(arena.status);
    un_gemm_f64(UN_A_BT, n, n, n, matrix, matrix, 0, vectors);
    *singular = !isfinite(un_largest(n * n, vectors));
    if (*singular)
        return UNNORM_OK;
    UN_TRY(un_symmetric_eigen(n, vectors, values));
    *singular = !(values[0] > 1e-12 * values[n - 1]);
    if (*singular)
        return UNNORM_OK;
    un_gemm_f64(UN_A_B, n, n, n, vectors, matrix, 0, turned);
    for (int64_t i = 0; i < n; i++)
        un_scale(n, 1 / sqrt(values[i]), turned + i * n);
    un_gemm_f64(UN_AT_B, n, n, n, vectors, turned, 0, matrix);
    return UNNORM_OK;
}

/* It equals 2(I − E/2)⁻¹ − I. */
unnorm_status un_cayley(int64_t n, double *matrix) {
    un_scale(n * n, -0.5, matrix);
    for (int64_t i = 0; i < n; i++)
        matrix[i * n + i] += 1;
    double log_determinant = NAN;
    if (isfinite(un_largest(n * n, matrix)))
        UN_TRY(un_invert(n, matrix, &log_determinant));
    un_scale(n * n, isfinite(log_determinant) ? 2 : NAN, matrix);
    for (int64_t i = 0; i < n; i++)
        matrix[i * n + i] -= 1;
    return UNNORM_OK;
}
