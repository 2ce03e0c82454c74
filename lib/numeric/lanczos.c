/* Block Lanczos with thick restarts (Wu and Simon 2000). An orthonormal basis Q grows by blocks,
 * with
 *
 *     QA = HQ + EᵀBP
 *
 * where H = QAQᵀ, P is the next block, and E picks out the last one. So an eigenvector s of H gives
 * the vector sQ, whose residual has the length of sEᵀB. A full basis is cut back to the best of
 * those vectors, which bounds the memory. */
#include "numeric/lanczos.h"

#include <float.h>
#include <math.h>

#include "base/random.h"
#include "base/threads.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/eigen.h"
#include "numeric/lapack.h"
#include "numeric/strips.h"

enum {
    LEAST_NEW_BLOCKS = 6, /* Between restarts. */
    MOST_RESTARTS = 1000,
    MOST_SPARE_CELLS = 2000000, /* A larger basis is no longer than it must be. */
    MOST_ROUNDS = 3             /* Of orthogonalisation against the whole basis. */
};

/* A residual may have one of the first two shares of its own eigenvalue, and the third of the
 * largest. */
static const double TOLERANCE = 1e-10, FINE_TOLERANCE = 1e-12, ROUNDING = 1e-14;

/* Factors by which a round of orthogonalisation may magnify rounding errors: at all, and if it is
 * the last. */
static const double MOST_GROWTH = 1e3, MOST_FINAL_GROWTH = 2;

typedef struct goal {
    int64_t k;
    double tolerance, budget;
} goal;

typedef struct progress {
    double spent;
    double excess; /* The log of the most by which a residual exceeds its bound; 0 if none does. */
} progress;

typedef struct search {
    const un_operator *matrix;
    int64_t width, n_kept, room, size;
    int64_t n_uncoupled;   /* The first vectors of Q, along which P's image has no part. */
    un_strips basis;       /* Q, and a block after it. */
    double *block, *image; /* P and PA */
    double *projected;     /* H, room × room. */
    double *coupling;      /* B, width × width. */
    double *ritz, *rising, *work;
    double *parts, *factor; /* For a round of orthogonalisation. */
} search;

static int64_t count_kept(int64_t k, int64_t width) {
    return un_round_up(k + un_max(k / 4, width), width);
}

int64_t un_lanczos_room(int64_t k, int64_t width) {
    return count_kept(k, width) + un_max(un_round_up(k, width), LEAST_NEW_BLOCKS * width) + width;
}

static unnorm_status agree(const un_operator *matrix, double *values, int64_t length) {
    return matrix->agree ? matrix->agree(matrix->context, values, length) : UNNORM_OK;
}

static double flops_to_orthogonalize(int64_t side, int64_t n_vectors, int64_t width, int64_t size) {
    return (double)side * (double)n_vectors * (double)(8 * size + 50 * width);
}

/* Given [C | YYᵀ] in `parts`, where C = YQᵀ, finds the L⁻¹ for which LLᵀ = YYᵀ − CCᵀ. Returns the
 * factor by which it magnifies errors in Y, which is infinite if there is none. */
static double invert_factor(const search *s, int64_t n_along) {
    const int64_t w = s->width, m = n_along + w;
    const double *gram = s->parts + n_along;
    for (int64_t a = 0; a < w; a++) {
        if (!isnormal(DBL_EPSILON * gram[a * m + a]))
            return INFINITY;
        for (int64_t b = 0; b <= a; b++)
            s->factor[a * w + b] =
                gram[a * m + b] - un_dot(n_along, s->parts + a * m, s->parts + b * m);
    }
    if (un_cholesky(w, s->factor) < w)
        return INFINITY;
    un_invert_lower(w, s->factor);
    double growth = 0;
    for (int64_t a = 0; a < w; a++)
        for (int64_t b = 0; b <= a; b++)
            growth = fmax(growth, fabs(s->factor[a * w + b]) * sqrt(gram[b * m + b]));
    return growth;
}

/* Makes the block Y after the basis orthonormal, and orthogonal to Q from its vector `first` on, as
 * L⁻¹(Y − CQ). Where that is unsafe, Householder's QR takes the place of L. Leaves [−C | I] in
 * `parts`. */
static unnorm_status orthonormalize(const search *s, int64_t first, double *growth) {
    const int64_t w = s->width, n_along = s->size - first, m = n_along + w;
    const un_span block = {s->size, w}, all = {first, m};
    UN_TRY(un_strips_inner(&s->basis, block, all, s->parts));
    *growth = invert_factor(s, n_along);
    for (int64_t a = 0; a < w; a++)
        for (int64_t b = 0; b < m; b++)
            s->parts[a * m + b] = b < n_along ? -s->parts[a * m + b] : b == n_along + a;
    if (*growth < MOST_GROWTH) {
        un_gemm_f64(UN_A_B, w, m, w, s->factor, s->parts, 0, s->work);
        return un_strips_combine(&s->basis, block, all, s->work);
    }
    UN_TRY(un_strips_combine(&s->basis, block, all, s->parts));
    un_strips_get(&s->basis, block, s->block);
    UN_TRY(un_orthonormalize_rows(w, s->matrix->side, s->block));
    un_strips_set(&s->basis, block, s->block);
    return UNNORM_OK;
}

/* Adds P to the basis and finds the next. An image that lies in the basis is left as rounding
 * error, which the later rounds make into new directions. */
static unnorm_status extend(search *s) {
    const int64_t n = s->matrix->side, w = s->width, first = s->size;
    UN_TRY(agree(s->matrix, s->block, w * n));
    UN_TRY(s->matrix->apply(s->matrix->context, w, s->block, s->image));
    if (!isfinite(un_largest(w * n, s->image)))
        return UN_FAIL(UNNORM_ERROR_NUMERIC, "a product with the covariance overflows; rescale it");
    un_strips_set(&s->basis, (un_span){first, w}, s->block);
    s->size += w;
    un_strips_set(&s->basis, (un_span){s->size, w}, s->image);
    const int64_t n_coupled = s->size - s->n_uncoupled;
    double growth = 0;
    UN_TRY(orthonormalize(s, s->n_uncoupled, &growth));
    for (int64_t a = 0; a < w; a++)
        for (int64_t b = 0; b < n_coupled; b++)
            s->projected[(first + a) * s->room + s->n_uncoupled + b] =
                -s->parts[a * (n_coupled + w) + b];
    s->n_uncoupled = first;
    for (int round = 0; round == 0 || (round < MOST_ROUNDS && growth > MOST_FINAL_GROWTH); round++)
        UN_TRY(orthonormalize(s, 0, &growth));
    un_strips_get(&s->basis, (un_span){s->size, w}, s->block);
    un_gemm_f64(UN_A_BT, w, w, n, s->image, s->block, 0, s->coupling);
    return un_poll();
}

/* Leaves eigenvectors of H in `ritz`, from the largest eigenvalue down: enough for a restart, if
 * one is due. */
static unnorm_status solve(search *s, goal wanted, double *excess) {
    const int64_t m = s->size, w = s->width, n_vectors = m == s->room ? s->n_kept : wanted.k;
    for (int64_t a = 0; a < m; a++)
        un_copy(m, s->projected + a * s->room, s->work + a * m);
    UN_TRY(un_eigen(m, s->work, n_vectors, s->rising));
    for (int64_t a = 0; a < n_vectors; a++)
        un_copy(m, s->work + (m - 1 - a) * m, s->ritz + a * m);
    double most = 1;
    for (int64_t a = 0; a < wanted.k; a++) {
        un_gemm_f64(UN_A_B, 1, w, w, s->ritz + (a + 1) * m - w, s->coupling, 0, s->work);
        const double bound =
            wanted.tolerance * fabs(s->rising[m - 1 - a]) + ROUNDING * fabs(s->rising[m - 1]);
        un_scale(w, 1 / fmax(bound, DBL_MIN), s->work);
        most = fmax(most, un_norm(w, s->work));
    }
    *excess = log(most);
    UN_TRY(agree(s->matrix, s->ritz, n_vectors * m));
    return agree(s->matrix, excess, 1);
}

/* The residuals fall ever faster, so the pace so far is given the benefit of the doubt. */
static bool is_hopeless(progress first, progress last, progress now, double budget) {
    const double pace = fmax((first.excess - now.excess) / (now.spent - first.spent),
                             (last.excess - now.excess) / (now.spent - last.spent));
    return now.spent > 1.25 * budget || (now.spent > budget / 4 && now.excess > 2 * budget * pace);
}

/* Puts the first vectors sQ at the start of the basis. */
static unnorm_status keep_best(const search *s, int64_t count) {
    return un_strips_combine(&s->basis, (un_span){0, count}, (un_span){0, s->size}, s->ritz);
}

static unnorm_status restart(search *s) {
    UN_TRY(keep_best(s, s->n_kept));
    un_fill(s->room * s->room, 0, s->projected);
    for (int64_t a = 0; a < s->n_kept; a++)
        s->projected[a * s->room + a] = s->rising[s->size - 1 - a];
    s->size = s->n_kept;
    s->n_uncoupled = 0;
    return UNNORM_OK;
}

/* Each restart costs a few products. So where those are dear, Q may grow longer between restarts.
 */
static int64_t choose_room(const un_operator *matrix, int64_t k, int64_t width) {
    const int64_t n = matrix->side;
    int64_t room = un_lanczos_room(k, width);
    while (room * n < MOST_SPARE_CELLS &&
           flops_to_orthogonalize(n, width, width, room) + un_eigen_flops(room, k) <
               matrix->flops / 4)
        room += width;
    return un_min(room, n / width * width) - width;
}

static unnorm_status run(const un_operator *matrix, goal wanted, int64_t width, double *eigenvalues,
                         double *vectors, bool *found) {
    const int64_t n = matrix->side, k = wanted.k, n_kept = count_kept(k, width);
    const int64_t room = choose_room(matrix, k, width);
    UN_ARENA(arena);
    search s = {.matrix = matrix,
                .width = width,
                .n_kept = n_kept,
                .room = room,
                .basis = un_strips_make(room + width, n, &arena),
                .block = un_matrix(&arena, width, n),
                .image = un_matrix(&arena, width, n),
                .projected = un_matrix(&arena, room, room),
                .coupling = un_matrix(&arena, width, width),
                .ritz = un_matrix(&arena, room, room),
                .rising = un_vector(&arena, room),
                .work = un_matrix(&arena, room, room),
                .parts = un_matrix(&arena, width, room + width),
                .factor = un_matrix(&arena, width, width)};
    UN_TRY(arena.status);
    un_random random = un_random_seeded(0);
    un_random_normals(&random, s.block, width * n);
    UN_TRY(un_orthonormalize_rows(width, n, s.block));
    progress first = {0}, last = {0}, now = {.excess = INFINITY};
    for (int64_t n_restarts = 0, n_done = width; now.excess > 0; n_done += width) {
        if (s.size == room) {
            if (n_restarts++ == MOST_RESTARTS)
                return UN_FAIL(UNNORM_ERROR_NUMERIC,
                               "the variances near number %" PRId64
                               " are too close to tell apart; ask for another number of components",
                               k);
            UN_TRY(restart(&s));
        }
        UN_TRY(extend(&s));
        now.spent += matrix->flops + flops_to_orthogonalize(n, width, width, s.size);
        const double to_solve = un_eigen_flops(s.size, k);
        if (s.size < room && (s.size < k + 2 * width || now.spent - last.spent < 4 * to_solve))
            continue;
        UN_TRY(solve(&s, wanted, &now.excess));
        now.spent += to_solve;
        if (first.spent == 0)
            first = now;
        else if (now.excess > 0 && n_done > 2 * k + 3 * width &&
                 is_hopeless(first, last, now, wanted.budget))
            return UNNORM_OK;
        last = now;
    }
    *found = true;
    UN_TRY(keep_best(&s, k));
    un_strips_get(&s.basis, (un_span){0, k}, vectors);
    for (int64_t a = 0; a < k; a++)
        eigenvalues[a] = s.rising[s.size - 1 - a];
    return agree(matrix, eigenvalues, k);
}

/* A block finds at most as many copies of an eigenvalue as it has vectors. */
static bool may_lack_copies(int64_t k, int64_t width, const double *falling) {
    for (int64_t a = 0; a + width < k; a++) {
        const double alike = (1 - 1e-8) * falling[a] - ROUNDING * falling[0];
        if (falling[a + width - 1] > alike && falling[k - 1] < alike &&
            falling[a] > 1e-12 * falling[0])
            return true;
    }
    return false;
}

unnorm_status un_lanczos(const un_operator *matrix, int64_t k, double *eigenvalues,
                         double *vectors) {
    const goal wanted = {k, TOLERANCE, INFINITY};
    int64_t width = matrix->width;
    bool found = false;
    UN_TRY(run(matrix, wanted, width, eigenvalues, vectors, &found));
    while (may_lack_copies(k, width, eigenvalues)) {
        width *= 2;
        if (count_kept(k, width) + 2 * width > matrix->side)
            return UN_FAIL(UNNORM_ERROR_NUMERIC,
                           "too many of the variances are equal to find %" PRId64
                           " from products alone; pass the matrix dense",
                           k);
        UN_TRY(run(matrix, wanted, width, eigenvalues, vectors, &found));
    }
    return UNNORM_OK;
}

unnorm_status un_try_lanczos(const un_operator *matrix, int64_t k, double budget,
                             double *eigenvalues, double *vectors, bool *found) {
    const int64_t width = matrix->width, room = un_lanczos_room(k, width);
    const double between_restarts =
        flops_to_orthogonalize(matrix->side, room, width, room / 2) + un_eigen_flops(room, k);
    *found = false;
    if (room > matrix->side || between_restarts > budget / 4)
        return UNNORM_OK;
    UN_TRY(run(matrix, (goal){k, FINE_TOLERANCE, budget}, width, eigenvalues, vectors, found));
    *found = *found && eigenvalues[k - 1] > 0 && !may_lack_copies(k, width, eigenvalues);
    return UNNORM_OK;
}
