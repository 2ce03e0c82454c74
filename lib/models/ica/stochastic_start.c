/* Adam with Nesterov's momentum, over rotations, on Σₖ ±E log cosh yₖ. The sign is that of each
 * source's heaviness (see tails.c). The steps start long, so that their noise carries the filters
 * past shallow optima, and shrink to nothing. */
#include "models/ica/stochastic_start.h"

#include <math.h>

#include "data/importance.h"
#include "models/ica/ica.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/orthogonal.h"

enum {
    N_BATCHES = 10,
    N_STEPS = 12 * N_BATCHES,
    LEAST_SOURCES = 32,
    LEAST_ROWS_PER_SOURCE = 10, /* In a batch. */
    MOST_ROWS_PER_SOURCE = 30,
    MOST_BYTES = 48 << 20 /* In all the batches. */
};

static const double MOMENTUM = 0.8, SQUARES_MOMENTUM = 0.9;

/* The angle through which the first steps would turn a filter, if its gradient were steady.
 * Longer steps are chaotic: they let rounding choose the optimum. */
static const double FIRST_TURN = 0.5;

typedef struct descent {
    int64_t m;
    double *products; /* A batch's E tanh(y) yᵀ, and then its E y² and E tanh² y. */
    /* Running means. Those of the gradient and of its squares lie below the diagonal. */
    double *heaviness, *gradient, *squares;
} descent;

/* 0 if the problem is too small to repay the steps, or too large for the batches to be kept. */
static int64_t choose_batch_rows(const un_view *view) {
    const int64_t m = view->n_cols, row_bytes = un_tile_bytes(view) / view->tile_rows;
    const int64_t n_rows =
        un_min(llround(un_sample_size(view->dataset, UN_FOR_DRAWS)), MOST_BYTES / row_bytes);
    const int64_t batch_rows = un_min(n_rows / N_BATCHES, MOST_ROWS_PER_SOURCE * m);
    return m >= LEAST_SOURCES && batch_rows >= LEAST_ROWS_PER_SOURCE * m
               ? un_round_up(batch_rows, un_tile_rows(m))
               : 0;
}

static unnorm_status measure(const descent *d, un_view *batch, const double *w) {
    const int64_t m = d->m;
    UN_ARENA(arena);
    const un_ica_state state = {
        .n_filters = m, .n_components = m, .w = un_as_reals(m * m, w, batch->precision, &arena)};
    UN_TRY(arena.status);
    const un_summand summand = {
        .add = un_separation_kernels_for(batch->precision)->tanh_products,
        .state = &state,
        .length = m * (m + 2),
        .needs = {.flops_per_row = (double)m * (double)(4 * m + 30), .panels = 2 * m}};
    return un_sum_rows(batch, &summand, d->products);
}

static double heaviness_in_batch(const descent *d, int64_t k) {
    const double *squares = d->products + d->m * d->m, *tanh_squares = squares + d->m;
    return (1 - tanh_squares[k]) * squares[k] - d->products[k * d->m + k];
}

/* A random mixture of many independent sources is nearly Gaussian. One of sources that share their
 * variance has heavy tails. */
static unnorm_status check_shared_variance(const descent *d, un_view *batch, const double *w,
                                           bool *is_shared) {
    UN_TRY(measure(d, batch, w));
    double heaviness = 0;
    for (int64_t k = 0; k < d->m; k++)
        heaviness += heaviness_in_batch(d, k) / (double)d->m;
    UN_TRY(un_comm_broadcast(&batch->dataset->comm, &heaviness, 1));
    *is_shared = heaviness > UN_CLEARLY_HEAVY;
    return UNNORM_OK;
}

/* Negates the products of each source whose tails seem light, and gives the least heaviness. */
static double apply_signs(const descent *d, bool any_tails) {
    double least = INFINITY;
    for (int64_t k = 0; k < d->m; k++) {
        d->heaviness[k] += (1 - MOMENTUM) * (heaviness_in_batch(d, k) - d->heaviness[k]);
        least = fmin(least, d->heaviness[k]);
        if (any_tails && d->heaviness[k] < 0)
            un_scale(d->m, -1, d->products + k * d->m);
    }
    return least;
}

/* Replaces the products by an antisymmetric step. */
static void find_step(const descent *d, int step) {
    const int64_t m = d->m;
    const double elapsed = (double)step / N_STEPS, turn = FIRST_TURN * (1 - elapsed * elapsed);
    const double rate = turn * sqrt((1 - pow(SQUARES_MOMENTUM, step + 1)) / (double)m);
    for (int64_t i = 0; i < m; i++) {
        for (int64_t j = 0; j < i; j++) {
            const int64_t below = i * m + j, above = j * m + i;
            const double slope = d->products[below] - d->products[above];
            d->gradient[below] += (1 - MOMENTUM) * (slope - d->gradient[below]);
            d->squares[below] += (1 - SQUARES_MOMENTUM) * (slope * slope - d->squares[below]);
            const double ahead = MOMENTUM * d->gradient[below] + (1 - MOMENTUM) * slope;
            d->products[above] = rate * ahead / (sqrt(d->squares[below]) + 1e-12);
            d->products[below] = -d->products[above];
        }
        d->products[i * m + i] = 0;
    }
}

static unnorm_status descend(const descent *d, un_view *batches, bool any_tails, double *w,
                             bool *all_heavy) {
    const int64_t m = d->m;
    un_communicator *comm = &batches->dataset->comm;
    UN_ARENA(arena);
    double *turned = un_matrix(&arena, m, m), least_heaviness = 0;
    UN_TRY(arena.status);
    for (int step = 0; step < N_STEPS; step++) {
        UN_TRY(measure(d, &batches[step % N_BATCHES], w));
        least_heaviness = apply_signs(d, any_tails);
        find_step(d, step);
        UN_TRY(un_cayley(m, d->products));
        un_gemm_f64(UN_A_B, m, m, m, d->products, w, 0, turned);
        un_copy(m * m, turned, w);
        UN_TRY(un_comm_broadcast(comm, w, m * m));
    }
    UN_TRY(un_comm_broadcast(comm, &least_heaviness, 1));
    *all_heavy = least_heaviness > UN_CLEARLY_HEAVY;
    return UNNORM_OK;
}

unnorm_status un_stochastic_ica(un_view *view, bool any_tails, un_random random, double *w,
                                bool *all_heavy) {
    const int64_t m = view->n_cols, batch_rows = choose_batch_rows(view);
    *all_heavy = false;
    if (batch_rows == 0)
        return UNNORM_OK;
    UN_ARENA(arena);
    const descent d = {.m = m,
                       .products = un_matrix(&arena, m + 2, m),
                       .heaviness = un_vector(&arena, m),
                       .gradient = un_matrix(&arena, m, m),
                       .squares = un_matrix(&arena, m, m)};
    UN_TRY(arena.status);
    un_view *batches = NULL;
    bool is_shared = false;
    UN_TRY(un_draw_batches_by_length(view, N_BATCHES, batch_rows, &random, &arena, &batches));
    if (batches)
        UN_TRY(check_shared_variance(&d, batches, w, &is_shared));
    return is_shared ? descend(&d, batches, any_tails, w, all_heavy) : UNNORM_OK;
}
