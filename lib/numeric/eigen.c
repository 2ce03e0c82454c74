/* Reflections make the matrix tridiagonal, bisection finds its eigenvalues, and each gives its own
 * vector. All but the first step are work on separate vectors, which lanes and threads can share.
 *
 * Two such vectors are orthogonal only to rounding over the gap between their eigenvalues, so they
 * are then orthogonalised, which adds only rounding to their residuals. Where a gap is too small
 * for that, LAPACK decomposes the tridiagonal matrix. */
#include "numeric/eigen.h"

#include <math.h>

#include "base/threads.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/eigen_kernels.h"
#include "numeric/lapack.h"

enum {
    LEAST_SIDE = 32,
    MOST_SIDE = 1024, /* Each reflection sweeps the matrix, which must stay in a cache. */
    LEAST_SIDE_FOR_THREADS = 192,
    BLOCK = 48, /* Of eigenvalues or vectors, in a thread's piece. */
    MOST_ROUNDS = 3
};

/* As a share of the largest eigenvalue. */
static const double LEAST_GAP = 1e-11;

/* A round of orthogonalisation squares the overlaps, so below this it is the last. */
static const double SMALL_OVERLAP = 3e-9;

typedef struct problem {
    un_tridiagonal t;
    int64_t n_vectors; /* Padded. */
    int64_t n_wanted;
    double *reflections, *falling;
    double *vectors, *corrected;
    double *overlaps; /* The largest in each block. */
    double *scratch;  /* BLOCK × stride, for each thread. */
} problem;

static bool suits(int64_t n) {
    return n >= LEAST_SIDE && n <= MOST_SIDE;
}

double un_eigen_flops(int64_t n, int64_t n_vectors) {
    return suits(n) ? (double)(n * n * (1000 + 2 * n + 6 * n_vectors))
                    : un_symmetric_eigen_flops(n);
}

static int64_t threads_for(int64_t n) {
    return n < LEAST_SIDE_FOR_THREADS ? 1 : un_min(unnorm_threads(), un_divide_up(n, BLOCK));
}

static unnorm_status for_blocks(problem *p, int64_t count,
                                unnorm_status (*work)(void *, int64_t, int64_t)) {
    return un_run_loop(&(un_loop){un_divide_up(count, BLOCK), threads_for(p->t.n), p, work});
}

static unnorm_status bisect_block(void *context, int64_t block, int64_t thread) {
    (void)thread;
    const problem *p = context;
    const int64_t first = block * BLOCK;
    const int64_t count = un_min(BLOCK, un_round_up(p->t.n - first, (int64_t)2 * UN_EIGEN_UNIT));
    un_eigen_kernels_for(UNNORM_DOUBLE)->bisect(&p->t, first, count, p->falling + first);
    return UNNORM_OK;
}

static unnorm_status solve_block(void *context, int64_t block, int64_t thread) {
    const problem *p = context;
    const int64_t first = block * BLOCK, stride = p->t.stride;
    un_eigen_kernels_for(UNNORM_DOUBLE)
        ->find_vectors(&p->t, un_min(BLOCK, p->n_vectors - first), p->falling + first,
                       p->vectors + first * stride, p->scratch + thread * BLOCK * stride);
    return UNNORM_OK;
}

/* Gram–Schmidt to first order: zₐ ← zₐ − Σ (zₐ·z_b) z_b − (zₐ·zₐ − 1) zₐ/2, over b < a. */
static unnorm_status correct_block(void *context, int64_t block, int64_t thread) {
    const problem *p = context;
    const int64_t first = block * BLOCK, end = un_min(first + BLOCK, p->n_wanted);
    const int64_t count = end - first, stride = p->t.stride;
    const double *own = p->vectors + first * stride;
    double *steps = p->scratch + thread * BLOCK * stride, *result = p->corrected + first * stride;
    un_gemm_f64(UN_A_BT, count, end, stride, own, p->vectors, 0, steps);
    for (int64_t a = first; a < end; a++) {
        double *row = steps + (a - first) * end;
        un_scale(a, -1, row);
        row[a] = (1 - row[a]) / 2;
        un_fill(end - a - 1, 0, row + a + 1);
    }
    p->overlaps[block] = un_largest(count * end, steps);
    un_copy(count * stride, own, result);
    un_gemm_f64(UN_A_B, count, stride, end, steps, p->vectors, 1, result);
    return UNNORM_OK;
}

static unnorm_status reflect_block(void *context, int64_t block, int64_t thread) {
    (void)thread;
    const problem *p = context;
    un_eigen_kernels_for(UNNORM_DOUBLE)
        ->reflect(&p->t, p->reflections, un_min(BLOCK, p->n_vectors - block * BLOCK),
                  p->vectors + block * BLOCK * p->t.stride);
    return UNNORM_OK;
}

static unnorm_status try_separately(problem *p, bool *found) {
    UN_TRY(for_blocks(p, p->t.n, bisect_block));
    for (int64_t a = 1; a < p->n_wanted; a++)
        if (p->falling[a - 1] - p->falling[a] < LEAST_GAP)
            return UNNORM_OK;
    UN_TRY(for_blocks(p, p->n_vectors, solve_block));
    for (int round = 0; round < MOST_ROUNDS && !*found; round++) {
        UN_TRY(for_blocks(p, p->n_wanted, correct_block));
        double *before = p->vectors;
        p->vectors = p->corrected;
        p->corrected = before;
        *found = un_largest(un_divide_up(p->n_wanted, BLOCK), p->overlaps) < SMALL_OVERLAP;
    }
    return UNNORM_OK;
}

/* `square` is n × n work. */
static unnorm_status solve_together(const problem *p, double *square) {
    const int64_t n = p->t.n;
    UN_TRY(un_tridiagonal_eigen(n, p->t.diagonal, p->t.off_diagonal + 1, square));
    un_fill(p->n_vectors * p->t.stride, 0, p->vectors);
    for (int64_t a = 0; a < n; a++) {
        p->falling[a] = p->t.diagonal[n - 1 - a];
        if (a < p->n_wanted)
            un_copy(n, square + (n - 1 - a) * n, p->vectors + a * p->t.stride);
    }
    return UNNORM_OK;
}

static double power_of_two_above(double x) {
    return 2 * exp2(logb(x));
}

/* Returns the unit in which the tridiagonal matrix then is. */
static double reduce(const problem *p, const double *matrix, double largest) {
    const int64_t n = p->t.n, stride = p->t.stride;
    const double unit = power_of_two_above(largest), factor = 1 / unit;
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j <= i; j++)
            p->reflections[i * stride + j] = factor * matrix[i * n + j];
        for (int64_t j = i / UN_EIGEN_UNIT * UN_EIGEN_UNIT; j < i; j++)
            p->reflections[j * stride + i] = p->reflections[i * stride + j];
    }
    un_eigen_kernels_for(UNNORM_DOUBLE)->reduce(p->reflections, &p->t, p->scratch);
    const double bound =
        power_of_two_above(un_largest(n, p->t.diagonal) + 2 * un_largest(n, p->t.off_diagonal));
    un_scale(n, 1 / bound, p->t.diagonal);
    un_scale(n, 1 / bound, p->t.off_diagonal);
    return unit * bound;
}

unnorm_status un_eigen(int64_t n, double *matrix, int64_t n_vectors, double *eigenvalues) {
    double largest = 0;
    for (int64_t i = 0; suits(n) && i < n; i++)
        largest = fmax(largest, un_largest(i + 1, matrix + i * n));
    if (!(largest > 1e-290 && largest < 1e290))
        return un_symmetric_eigen(n, matrix, eigenvalues);
    const int64_t stride = un_round_up(n, UN_EIGEN_UNIT);
    const int64_t padded = un_round_up(n_vectors, UN_EIGEN_UNIT);
    UN_ARENA(arena);
    problem p = {.t = {n, stride, un_vector(&arena, n), un_vector(&arena, n)},
                 .n_vectors = padded,
                 .n_wanted = n_vectors,
                 .reflections = un_matrix(&arena, stride, stride),
                 .falling = un_vector(&arena, n + BLOCK),
                 .vectors = un_matrix(&arena, padded, stride),
                 .corrected = un_matrix(&arena, padded, stride),
                 .overlaps = un_vector(&arena, un_divide_up(n, BLOCK)),
                 .scratch = un_matrix(&arena, threads_for(n) * BLOCK, stride)};
    UN_TRY(arena.status);
    const double unit = reduce(&p, matrix, largest);
    bool found = false;
    UN_TRY(try_separately(&p, &found));
    if (!found)
        UN_TRY(solve_together(&p, matrix));
    UN_TRY(for_blocks(&p, padded, reflect_block));
    for (int64_t a = 0; a < n; a++) {
        eigenvalues[n - 1 - a] = unit * p.falling[a];
        if (a < n_vectors)
            un_copy(n, p.vectors + a * stride, matrix + (n - 1 - a) * n);
    }
    return UNNORM_OK;
}
