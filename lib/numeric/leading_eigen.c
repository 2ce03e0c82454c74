/* Block Lanczos with full reorthogonalisation (Golub and Underwood 1977). An orthonormal basis Q of
 * V, VA, VA², ... grows from a random block V, until the eigenvectors of QAQᵀ are those of A. */
#include "numeric/leading_eigen.h"

#include <math.h>

#include "base/random.h"
#include "base/threads.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

enum {
    SPARE_VECTORS = 4, /* In a block, beyond those wanted. */
    FEWEST_BLOCKS = 5,
    SHARE_OF_SIDE = 3 /* The basis stops at a third of n. */
};

typedef struct krylov {
    int64_t n, size;
    double *basis, *images; /* Q and QA, size × n. */
    double *work;           /* size × size */
} krylov;

/* A block that lies in the basis is left as rounding error, which the second round makes new. */
static unnorm_status extend(krylov *space, const double *matrix, int64_t width) {
    const int64_t n = space->n, size = space->size;
    double *block = space->basis + size * n;
    for (int round = 0; round < 2; round++) {
        if (size > 0) {
            un_gemm_f64(UN_A_BT, width, size, n, block, space->basis, 0, space->work);
            un_scale(width * size, -1, space->work);
            un_gemm_f64(UN_A_B, width, n, size, space->work, space->basis, 1, block);
        }
        UN_TRY(un_orthonormalize_rows(width, n, block));
    }
    un_gemm_f64(UN_A_B, width, n, n, block, matrix, 0, space->images + size * n);
    space->size += width;
    return un_poll();
}

static unnorm_status try_ritz_pairs(const krylov *space, int64_t k, double *eigenvalues,
                                    double *vectors, bool *found) {
    const int64_t n = space->n, size = space->size;
    UN_ARENA(arena);
    double *rising = un_vector(&arena, size), *leading = un_matrix(&arena, k, size);
    double *residuals = un_matrix(&arena, k, n);
    UN_TRY(arena.status);
    un_gemm_f64(UN_A_BT, size, size, n, space->images, space->basis, 0, space->work);
    UN_TRY(un_symmetric_eigen(size, space->work, rising));
    for (int64_t a = 0; a < k; a++) {
        eigenvalues[a] = rising[size - 1 - a];
        un_copy(size, space->work + (size - 1 - a) * size, leading + a * size);
    }
    un_gemm_f64(UN_A_B, k, n, size, leading, space->basis, 0, vectors);
    un_gemm_f64(UN_A_B, k, n, size, leading, space->images, 0, residuals);
    *found = eigenvalues[k - 1] > 0;
    for (int64_t a = 0; a < k && *found; a++) {
        double *vector = vectors + a * n, *residual = residuals + a * n;
        un_scale(n, 1 / eigenvalues[a], residual);
        un_add_scaled(n, -1, vector, residual);
        *found = un_norm(n, residual) <= 1e-12 + 1e-14 * eigenvalues[0] / eigenvalues[a] &&
                 fabs(un_norm(n, vector) - 1) <= 1e-12;
    }
    return UNNORM_OK;
}

unnorm_status un_leading_eigen(int64_t n, const double *matrix, int64_t k, double *eigenvalues,
                               double *vectors, bool *found) {
    const int64_t width = k + SPARE_VECTORS, n_blocks = n / SHARE_OF_SIDE / width;
    const int64_t room = n_blocks * width;
    *found = false;
    if (n_blocks < FEWEST_BLOCKS)
        return UNNORM_OK;
    UN_ARENA(arena);
    krylov space = {.n = n};
    space.basis = un_take_uncleared(&arena, room * n, sizeof(double));
    space.images = un_take_uncleared(&arena, room * n, sizeof(double));
    space.work = un_take_uncleared(&arena, room * room, sizeof(double));
    UN_TRY(arena.status);
    un_random random = un_random_seeded(0);
    un_random_normals(&random, space.basis, width * n);
    for (int64_t block = 1, next_try = FEWEST_BLOCKS; block <= n_blocks && !*found; block++) {
        if (block > 1)
            un_copy(width * n, space.images + (space.size - width) * n,
                    space.basis + space.size * n);
        UN_TRY(extend(&space, matrix, width));
        if (block == un_min(next_try, n_blocks)) {
            UN_TRY(try_ritz_pairs(&space, k, eigenvalues, vectors, found));
            next_try += next_try / 2;
        }
    }
    return UNNORM_OK;
}
