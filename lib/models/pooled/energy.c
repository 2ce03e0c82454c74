/* The pooled model as an energy. The equations are in pooled_kernels.c. */
#include "models/pooled/pooled.h"

#include <math.h>

#include "core/parameters.h"
#include "numeric/blas.h"
#include "numeric/dense.h"

/* About how much flatter the loss is in a root of M than in a filter, on patches and on simulated
 * subspaces alike. */
static const double ROOT_FLATNESS = 20;

void un_pooled_mean_inputs(const unnorm_model *model, double *means) {
    const int64_t k = model->sizes[POOLED_N_FILTERS], m = model->sizes[UN_N_COMPONENTS];
    un_fill(model->sizes[POOLED_N_POOLS], 0, means);
    for (int64_t j = 0; j < k; j++) {
        const double *w = un_values(model, POOLED_WHITENED_FILTERS) + j * m;
        const double squared_length = un_dot(m, w, w);
        for (int64_t h = 0; h < model->sizes[POOLED_N_POOLS]; h++)
            means[h] += un_values(model, POOLED_POOLING)[h * k + j] * squared_length;
    }
}

unnorm_status un_pooled_make_state(const unnorm_model *model, unnorm_precision precision,
                                   un_arena *arena, un_pooled_state *state) {
    const int64_t k = model->sizes[POOLED_N_FILTERS], m = model->sizes[UN_N_COMPONENTS];
    *state = (un_pooled_state){
        .n_filters = k,
        .n_components = m,
        .epsilon = model->options[POOLED_EPSILON],
        .w = un_as_reals(k * m, un_values(model, POOLED_WHITENED_FILTERS), precision, arena),
        .learns_pooling = un_is_free(model, POOLED_POOLING),
    };
    un_sparse *pools = &state->pools;
    UN_TRY(un_sparse_of(model->sizes[POOLED_N_POOLS], k, un_values(model, POOLED_POOLING), arena,
                        pools));
    state->weights = un_as_reals(un_count_nonzeros(pools), pools->values, precision, arena);
    return arena->status;
}

static unnorm_status bind(const unnorm_model *model, unnorm_precision precision, un_arena *arena,
                          un_energy *energy) {
    const int64_t k = model->sizes[POOLED_N_FILTERS], m = model->sizes[UN_N_COMPONENTS];
    un_pooled_state *state = un_take(arena, 1, sizeof *state);
    double *w_t = un_matrix(arena, m, k);
    UN_TRY(arena->status);
    UN_TRY(un_pooled_make_state(model, precision, arena, state));
    un_transpose(k, m, un_values(model, POOLED_WHITENED_FILTERS), w_t);
    state->w_t = un_as_reals(m * k, w_t, precision, arena);
    const int64_t n_pools = state->pools.n_rows;
    const int64_t flops = 4 * k * m + 8 * un_count_nonzeros(&state->pools) + 30 * n_pools;
    const un_pooled_kernels *kernels = un_pooled_kernels_for(precision);
    *energy = (un_energy){.state = state,
                          .needs = {.flops_per_row = (double)flops, .panels = 3 * k + 2 * n_pools},
                          .forward = kernels->forward,
                          .backward = kernels->backward,
                          .score = kernels->score};
    return arena->status;
}

static un_summand matching_summand(const un_pooled_state *state, unnorm_precision precision) {
    const un_sparse *pools = &state->pools;
    const int64_t k = state->n_filters, m = state->n_components, longest = pools->longest_row;
    double flops = 4 * (double)k * (double)(m + k);
    for (int64_t h = 0; h < pools->n_rows; h++)
        flops += 3 * pow((double)un_row_length(pools, h) + 4, 2);
    return (un_summand){.add = un_pooled_kernels_for(precision)->score_matching,
                        .state = state,
                        .length =
                            1 + (state->with_gradient ? k * (m + k) + un_count_nonzeros(pools) : 0),
                        .needs = {.flops_per_row = flops,
                                  .panels = 4 * k + pools->n_rows + 3 * longest + 3,
                                  .reals = longest * (longest + 2 * (int64_t)POOLED_STRIP)}};
}

/* W reaches J through y and through G = WWᵀ, so ∂J/∂W = (∂J/∂y) zᵀ + 2 (∂J/∂G) W. */
static void gather_gradient(const unnorm_model *model, const un_sparse *pools, double *means,
                            double *gradient) {
    const int64_t k = model->sizes[POOLED_N_FILTERS], m = model->sizes[UN_N_COMPONENTS];
    double *d_gram = means + k * m, *d_pooling = gradient + k * m;
    const double *d_weights = d_gram + k * k;
    for (int64_t i = 0; i < k; i++)
        for (int64_t j = 0; j < i; j++)
            d_gram[j * k + i] = d_gram[i * k + j];
    un_copy(k * m, means, gradient);
    un_gemm_f64(UN_A_B, k, m, k, d_gram, un_values(model, POOLED_WHITENED_FILTERS), 1, gradient);
    un_fill(pools->n_rows * k, 0, d_pooling);
    for (int64_t h = 0; h < pools->n_rows; h++)
        for (int64_t e = pools->starts[h]; e < pools->starts[h + 1]; e++)
            d_pooling[h * k + pools->columns[e]] = d_weights[e];
}

static unnorm_status score_matching(const unnorm_model *model, un_view *view, double *loss,
                                    double *gradient) {
    const int64_t k = model->sizes[POOLED_N_FILTERS], m = model->sizes[UN_N_COMPONENTS];
    const double *w = un_values(model, POOLED_WHITENED_FILTERS);
    UN_ARENA(arena);
    un_pooled_state state;
    UN_TRY(un_pooled_make_state(model, view->precision, &arena, &state));
    state.with_gradient = gradient != NULL;
    const un_summand summand = matching_summand(&state, view->precision);
    double *gram = un_matrix(&arena, k, k), *means = un_vector(&arena, summand.length);
    UN_TRY(arena.status);
    un_gemm_f64(UN_A_BT, k, k, m, w, w, 0, gram);
    state.gram = un_as_reals(k * k, gram, view->precision, &arena);
    UN_TRY(arena.status);
    UN_TRY(un_sum_rows(view, &summand, means));
    *loss = means[0];
    if (gradient)
        gather_gradient(model, &state.pools, means + 1, gradient);
    return UNNORM_OK;
}

/* The density is the same if a filter grows and the roots of its column of M shrink in step, so
 * each is measured against the filter's length. */
static unnorm_status preconditioner(const unnorm_model *model, un_arena *arena,
                                    un_preconditioner *preconditioner) {
    (void)arena;
    const int64_t k = model->sizes[POOLED_N_FILTERS], m = model->sizes[UN_N_COMPONENTS];
    const int64_t rows = un_free_offset(model, POOLED_WHITENED_FILTERS);
    const int64_t roots = un_free_offset(model, POOLED_POOLING);
    for (int64_t j = 0; roots >= 0 && j < k; j++) {
        const double *w = un_values(model, POOLED_WHITENED_FILTERS) + j * m;
        const double squared_length = 1e-3 + un_dot(m, w, w);
        if (rows >= 0)
            un_fill(m, squared_length, preconditioner->diagonal + rows + j * m);
        for (int64_t h = 0; h < model->sizes[POOLED_N_POOLS]; h++)
            preconditioner->diagonal[roots + h * k + j] = ROOT_FLATNESS / squared_length;
    }
    return UNNORM_OK;
}

static bool holds(const unnorm_model *model, int array) {
    return array == POOLED_POOLING && un_layout_of(model) != UN_ANY_POOLING;
}

const un_energy_ops un_pooled_energy = {.bind = bind, .score_matching = score_matching};

const un_optimizer_hints un_pooled_hints = {.preconditioner = preconditioner,
                                            .barrier = un_pooled_barrier,
                                            .holds = holds,
                                            .propose_move = un_pooled_propose_move,
                                            .tolerance = 1e-4};
