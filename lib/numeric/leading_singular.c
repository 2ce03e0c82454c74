/* The randomised range finder of Halko, Martinsson and Tropp (2011). */
#include "numeric/leading_singular.h"

#include <math.h>

#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

enum {
    SPARE_VECTORS = 4,
    POWER_STEPS = 3
};

unnorm_status un_leading_singular(int64_t n_rows, int64_t n_cols, const double *a, int64_t k,
                                  un_random *random, double *eigenvalues, double *vectors) {
    const int64_t m = un_min(k + SPARE_VECTORS, n_cols);
    UN_ARENA(arena);
    double *basis = un_matrix(&arena, m, n_cols), *images = un_matrix(&arena, m, n_rows);
    double *gram = un_matrix(&arena, m, m), *rising = un_vector(&arena, m);
    UN_TRY(arena.status);
    un_random_normals(random, images, m * n_rows);
    for (int step = 0; step < POWER_STEPS; step++) {
        un_gemm_f64(UN_A_B, m, n_cols, n_rows, images, a, 0, basis);
        UN_TRY(un_orthonormalize_rows(m, n_cols, basis));
        un_gemm_f64(UN_A_BT, m, n_rows, n_cols, basis, a, 0, images);
    }
    un_add_gram_f64(m, n_rows, images, gram);
    UN_TRY(un_symmetric_eigen(m, gram, rising));
    for (int64_t i = 0; i < k; i++) {
        double *vector = vectors + i * n_cols;
        eigenvalues[i] = fmax(rising[m - 1 - i], 0);
        un_gemm_f64(UN_A_B, 1, n_cols, m, gram + (m - 1 - i) * m, basis, 0, vector);
        un_scale(n_cols, un_leading_sign(n_cols, vector), vector);
    }
    return UNNORM_OK;
}
