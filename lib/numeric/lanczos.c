/* Block Lanczos with thick restarts (Wu and Simon 2000). An orthonormal basis Q grows by blocks,
 * with
 *
 *     QA = HQ + EᵀBP
 *
 * where H = QAQᵀ, P is the next block, and E picks out the last one. So an eigenvector s of H gives
 * the vector sQ, whose residual has the length of sEᵀB. A full basis is cut back to the best of
 * those vectors, which bounds the memory. */
#include "numeric/lanczos.h"

#include <math.h>

#include "base/random.h"
#include "base/threads.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

enum {
    LEAST_NEW_BLOCKS = 6, /* Between restarts. */
    MOST_RESTARTS = 1000
};

/* A residual may have these shares of its own eigenvalue and of the largest. */
static const double TOLERANCE = 1e-10, ROUNDING = 1e-14;

typedef struct search {
    const un_operator *matrix;
    int64_t width, n_kept, room, size;
    double *basis;     /* Q, then P, then room for P's image. */
    double *projected; /* H, room × room. */
    double *coupling;  /* B, width × width. */
    double *ritz, *rising, *work;
} search;

static int64_t count_kept(int64_t k, int64_t width) {
    return un_round_up(k + un_max(k / 4, width), width);
}

int64_t un_lanczos_room(int64_t k, int64_t width) {
    return count_kept(k, width) + un_max(un_round_up(k, width), LEAST_NEW_BLOCKS * width) + width;
}

/* Takes from a block its parts along Q, and leaves their negatives in `work`, width × size. */
static void orthogonalize(const search *s, double *block) {
    const int64_t n = s->matrix->side;
    un_gemm_f64(UN_A_BT, s->width, s->size, n, block, s->basis, 0, s->work);
    un_scale(s->width * s->size, -1, s->work);
    un_gemm_f64(UN_A_B, s->width, n, s->size, s->work, s->basis, 1, block);
}

/* Adds P to the basis and finds the next. An image that lies in the basis is left as rounding
 * error, which the second round makes into new directions. */
static unnorm_status extend(search *s) {
    const int64_t n = s->matrix->side, w = s->width, first = s->size;
    double *block = s->basis + first * n, *next = block + w * n, *image = next + w * n;
    UN_TRY(s->matrix->agree(s->matrix->context, block, w * n));
    UN_TRY(s->matrix->apply(s->matrix->context, w, block, image));
    if (!isfinite(un_largest(w * n, image)))
        return UN_FAIL(UNNORM_ERROR_NUMERIC, "a product with the covariance overflows; rescale it");
    s->size += w;
    orthogonalize(s, image);
    for (int64_t a = 0; a < w; a++)
        for (int64_t b = 0; b < s->size; b++)
            s->projected[(first + a) * s->room + b] = -s->work[a * s->size + b];
    un_copy(w * n, image, next);
    UN_TRY(un_orthonormalize_rows(w, n, next));
    orthogonalize(s, next);
    UN_TRY(un_orthonormalize_rows(w, n, next));
    if (un_largest(w * s->size, s->work) > 0.1) {
        orthogonalize(s, next);
        UN_TRY(un_orthonormalize_rows(w, n, next));
    }
    un_gemm_f64(UN_A_BT, w, w, n, image, next, 0, s->coupling);
    return un_poll();
}

/* Leaves the eigenvectors of H in `ritz`, from the largest eigenvalue down. */
static unnorm_status solve(search *s, int64_t k, double *converged) {
    const int64_t m = s->size, w = s->width;
    for (int64_t a = 0; a < m; a++)
        un_copy(m, s->projected + a * s->room, s->work + a * m);
    UN_TRY(un_symmetric_eigen(m, s->work, s->rising));
    for (int64_t a = 0; a < m; a++)
        un_copy(m, s->work + (m - 1 - a) * m, s->ritz + a * m);
    *converged = 1;
    for (int64_t a = 0; a < k; a++) {
        un_gemm_f64(UN_A_B, 1, w, w, s->ritz + (a + 1) * m - w, s->coupling, 0, s->work);
        if (un_norm(w, s->work) > TOLERANCE * s->rising[m - 1 - a] + ROUNDING * s->rising[m - 1])
            *converged = 0;
    }
    UN_TRY(s->matrix->agree(s->matrix->context, s->ritz, m * m));
    return s->matrix->agree(s->matrix->context, converged, 1);
}

static void restart(search *s, double *kept) {
    const int64_t n = s->matrix->side;
    un_gemm_f64(UN_A_B, s->n_kept, n, s->size, s->ritz, s->basis, 0, kept);
    un_copy(s->n_kept * n, kept, s->basis);
    un_copy(s->width * n, s->basis + s->size * n, s->basis + s->n_kept * n);
    un_fill(s->room * s->room, 0, s->projected);
    for (int64_t a = 0; a < s->n_kept; a++)
        s->projected[a * s->room + a] = s->rising[s->size - 1 - a];
    s->size = s->n_kept;
}

static unnorm_status run(const un_operator *matrix, int64_t k, int64_t width, double *eigenvalues,
                         double *vectors) {
    const int64_t n = matrix->side, n_kept = count_kept(k, width);
    const int64_t room = un_min(un_lanczos_room(k, width), n / width * width) - width;
    UN_ARENA(arena);
    search s = {.matrix = matrix,
                .width = width,
                .n_kept = n_kept,
                .room = room,
                .basis = un_matrix(&arena, room + 2 * width, n),
                .projected = un_matrix(&arena, room, room),
                .coupling = un_matrix(&arena, width, width),
                .ritz = un_matrix(&arena, room, room),
                .rising = un_vector(&arena, room),
                .work = un_matrix(&arena, room, room)};
    double *kept = un_matrix(&arena, n_kept, n), converged = 0;
    UN_TRY(arena.status);
    un_random random = un_random_seeded(0);
    un_random_normals(&random, s.basis, width * n);
    UN_TRY(un_orthonormalize_rows(width, n, s.basis));
    for (int64_t n_restarts = 0; converged == 0;) {
        if (s.size == room) {
            if (n_restarts++ == MOST_RESTARTS)
                return UN_FAIL(UNNORM_ERROR_NUMERIC,
                               "the variances near number %" PRId64
                               " are too close to tell apart; ask for another number of components",
                               k);
            restart(&s, kept);
        }
        UN_TRY(extend(&s));
        if (s.size > n_kept && (s.size == room || s.size * s.size < n * width))
            UN_TRY(solve(&s, k, &converged));
    }
    un_gemm_f64(UN_A_B, k, n, s.size, s.ritz, s.basis, 0, vectors);
    for (int64_t a = 0; a < k; a++)
        eigenvalues[a] = s.rising[s.size - 1 - a];
    return matrix->agree(matrix->context, eigenvalues, k);
}

/* A block finds at most as many copies of an eigenvalue as it has vectors. */
static bool may_lack_copies(int64_t k, int64_t width, const double *falling) {
    for (int64_t a = 0; a + width < k; a++)
        if (falling[a + width - 1] > (1 - 1e-8) * falling[a] &&
            falling[k - 1] < (1 - 1e-8) * falling[a] && falling[a] > 1e-12 * falling[0])
            return true;
    return false;
}

unnorm_status un_lanczos(const un_operator *matrix, int64_t k, double *eigenvalues,
                         double *vectors) {
    int64_t width = matrix->width;
    UN_TRY(run(matrix, k, width, eigenvalues, vectors));
    while (may_lack_copies(k, width, eigenvalues)) {
        width *= 2;
        if (count_kept(k, width) + 2 * width > matrix->side)
            return UN_FAIL(UNNORM_ERROR_NUMERIC,
                           "too many of the variances are equal to find %" PRId64
                           " from products alone; pass the matrix dense",
                           k);
        UN_TRY(run(matrix, k, width, eigenvalues, vectors));
    }
    return UNNORM_OK;
}
