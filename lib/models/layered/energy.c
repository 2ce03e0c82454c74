/* The layered model as an energy. */
#include "models/layered/layered.h"

#include <math.h>

#include "core/parameters.h"
#include "numeric/dense.h"

/* About how much flatter the loss is in a root of Q than in a bias, on photographs. */
static const double ROOT_FLATNESS = 5;

static unnorm_status weights_of(const unnorm_model *model, int array, unnorm_precision precision,
                                un_arena *arena, un_weights *weights) {
    const int64_t *shape = model->arrays[array].shape, length = un_length(model, array);
    double *transposed = un_vector(arena, length);
    UN_TRY(arena->status);
    un_transpose(shape[0], shape[1], un_values(model, array), transposed);
    *weights = (un_weights){shape[0], shape[1],
                            un_as_reals(length, un_values(model, array), precision, arena),
                            un_as_reals(length, transposed, precision, arena)};
    return arena->status;
}

static un_needs needs_of(const un_layers *net) {
    const int64_t m = net->w.n_inputs, k = net->w.n_outputs, p = net->n_pools;
    const int64_t n_contours = net->w3.n_outputs;
    const int64_t n_weights =
        k * (m + net->q.n_outputs) + p * (net->pool_whitening.n_outputs + n_contours);
    return (un_needs){.flops_per_row = 4 * (double)n_weights + 40 * (double)(p + n_contours),
                      .panels = m + 2 * k + 3 * p + n_contours + net->n_outputs + 2};
}

unnorm_status un_layers_of(const unnorm_model *model, int depth, unnorm_precision precision,
                           un_arena *arena, un_layers **layers) {
    const int64_t n_outputs = un_length(model, un_layered_biases(depth));
    un_layers *net = *layers = un_take(arena, 1, sizeof *net);
    double *gains = un_vector(arena, n_outputs);
    UN_TRY(arena->status);
    for (int64_t k = 0; k < n_outputs; k++)
        gains[k] = exp(un_values(model, un_layered_biases(depth))[k]);
    *net = (un_layers){.depth = depth,
                       .n_pools = model->sizes[depth == 1 ? LAYERED_N_FILTERS : LAYERED_N_POOLS],
                       .n_outputs = n_outputs,
                       .gains = un_as_reals(n_outputs, gains, precision, arena),
                       .learns_filters = un_is_free(model, LAYERED_WHITENED_FILTERS)};
    UN_TRY(weights_of(model, LAYERED_WHITENED_FILTERS, precision, arena, &net->w));
    if (depth >= 2)
        UN_TRY(weights_of(model, LAYERED_POOLING, precision, arena, &net->q));
    if (depth == 3) {
        UN_TRY(weights_of(model, LAYERED_POOL_WHITENING, precision, arena, &net->pool_whitening));
        UN_TRY(weights_of(model, LAYERED_CONTOUR_WEIGHTS, precision, arena, &net->w3));
        net->pool_mean =
            un_as_reals(net->n_pools, un_values(model, LAYERED_POOL_MEAN), precision, arena);
    }
    net->needs = needs_of(net);
    return arena->status;
}

static unnorm_status bind(const unnorm_model *model, unnorm_precision precision, un_arena *arena,
                          un_energy *energy) {
    un_layers *net = NULL;
    UN_TRY(un_layers_of(model, un_layered_depth(model), precision, arena, &net));
    const un_layered_kernels *kernels = un_layered_kernels_for(precision);
    *energy = (un_energy){net, net->needs, kernels->forward, kernels->backward, kernels->score};
    return UNNORM_OK;
}

/* The third layer's input is whitened for the layers below as they stand, so they stop there. */
static bool holds(const unnorm_model *model, int array) {
    const int depth = un_layered_depth(model);
    const bool is_lower_weight = array == LAYERED_WHITENED_FILTERS || array == LAYERED_POOLING;
    const bool learns = depth == 3 ? array == LAYERED_CONTOUR_WEIGHTS : is_lower_weight;
    return !un_values(model, array) || !(learns || array == un_layered_biases(depth));
}

/* A long filter acts through the logarithm of its output, so it moves in proportion to its length.
 */
static unnorm_status preconditioner(const unnorm_model *model, un_arena *arena,
                                    un_preconditioner *preconditioner) {
    (void)arena;
    const int64_t m = model->sizes[UN_N_COMPONENTS];
    const int64_t rows = un_free_offset(model, LAYERED_WHITENED_FILTERS);
    const int64_t roots = un_free_offset(model, LAYERED_POOLING);
    for (int64_t j = 0; rows >= 0 && j < model->sizes[LAYERED_N_FILTERS]; j++) {
        const double *w = un_values(model, LAYERED_WHITENED_FILTERS) + j * m;
        un_fill(m, 1 + un_dot(m, w, w), preconditioner->diagonal + rows + j * m);
    }
    if (roots >= 0)
        un_fill(un_length(model, LAYERED_POOLING), ROOT_FLATNESS, preconditioner->diagonal + roots);
    return UNNORM_OK;
}

/* The sphere step is singular at the origin, and the third layer rectifies. */
static bool has_kinks(const unnorm_model *model) {
    (void)model;
    return true;
}

const un_energy_ops un_layered_energy = {.bind = bind, .has_kinks = has_kinks};

const un_optimizer_hints un_layered_hints = {
    .preconditioner = preconditioner, .holds = holds, .tolerance = 1e-4};
