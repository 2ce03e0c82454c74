/* The network energy. Layers vary in number, so all their weights are one array. */
#include "models/network/network.h"

#include <math.h>

#include <unnorm/network.h>

#include "core/energy.h"
#include "core/input.h"
#include "core/optimizer.h"
#include "numeric/dense.h"

enum {
    FIRST_WIDTH = UN_N_INPUT_SIZES,
    N_WEIGHTS = FIRST_WIDTH + UN_MAX_LAYERS,
    N_UNITS
};

enum {
    ACTIVATION
};

enum {
    WEIGHTS = UN_N_INPUT_ARRAYS,
    BIASES
};

static const char *const sizes[] = {UN_INPUT_SIZES, "width_1",   "width_2", "width_3",
                                    "width_4",      "width_5",   "width_6", "width_7",
                                    "width_8",      "n_weights", "n_units", NULL};

static const char *const activations[] = {
    [UN_TANH] = "tanh", [UN_SOFTPLUS] = "softplus", [UN_SILU] = "silu", NULL};

static const un_option_spec options[] = {[ACTIVATION] = {"activation", activations}, {0}};

static const un_array_spec arrays[] = {
    UN_INPUT_ARRAYS,
    [WEIGHTS] = {"weights", UN_PARAMETER, 1, {N_WEIGHTS}},
    [BIASES] = {"biases", UN_PARAMETER, 1, {N_UNITS}},
    {0},
};

static bool whitens(const unnorm_model *model) {
    (void)model;
    return true;
}

/* The network's shape, without its arrays. */
static un_perceptron layout_of(const unnorm_model *model) {
    un_perceptron net = {.activation = (un_activation)un_choice(model, ACTIVATION)};
    int64_t n_inputs = model->sizes[UN_N_COMPONENTS];
    for (; net.n_layers < UN_MAX_LAYERS && model->sizes[FIRST_WIDTH + net.n_layers] > 0;
         net.n_layers++) {
        const int64_t width = model->sizes[FIRST_WIDTH + net.n_layers];
        net.layers[net.n_layers] = (un_layer){n_inputs, width, net.n_weights, net.n_units};
        net.n_weights = un_plus(net.n_weights, n_inputs * width);
        net.n_units += width;
        net.widest = un_max(net.widest, width);
        n_inputs = width;
    }
    net.layers[net.n_layers] = (un_layer){n_inputs, 1, net.n_weights, net.n_units};
    net.n_weights = un_plus(net.n_weights, n_inputs);
    return net;
}

static unnorm_status resolve_sizes(unnorm_model *model) {
    const un_perceptron net = layout_of(model);
    for (int64_t l = net.n_layers; l < UN_MAX_LAYERS; l++)
        if (net.n_layers == 0 || model->sizes[FIRST_WIDTH + l] > 0)
            return UN_FAIL(UNNORM_ERROR_ARGUMENT, "the network has no %s; give it",
                           sizes[FIRST_WIDTH + net.n_layers]);
    UN_TRY(un_set_size(model, N_UNITS, net.n_units));
    return model->sizes[UN_N_COMPONENTS] ? un_set_size(model, N_WEIGHTS, net.n_weights) : UNNORM_OK;
}

/* Each unit's sum starts with a variance near 1, and the biases spread the first layer's bends over
 * the data. v = 0. */
static unnorm_status initialize(unnorm_model *model, un_training *training) {
    const un_perceptron net = layout_of(model);
    if (!un_values(model, WEIGHTS)) {
        UN_TRY(un_make_array(model, WEIGHTS));
        for (const un_layer *layer = net.layers; layer < net.layers + net.n_layers; layer++) {
            double *w = un_values(model, WEIGHTS) + layer->first_weight;
            un_random_normals(&training->random, w, layer->width * layer->n_inputs);
            un_scale(layer->width * layer->n_inputs, sqrt(2 / (double)layer->n_inputs), w);
        }
    }
    if (!un_values(model, BIASES)) {
        UN_TRY(un_make_array(model, BIASES));
        un_random_normals(&training->random, un_values(model, BIASES), net.layers[0].width);
    }
    return UNNORM_OK;
}

static unnorm_status bind(const unnorm_model *model, unnorm_precision precision, un_arena *arena,
                          un_energy *energy) {
    const double *weights = un_values(model, WEIGHTS);
    un_perceptron *net = un_take(arena, 1, sizeof *net);
    double *transposed = un_vector(arena, model->sizes[N_WEIGHTS]);
    UN_TRY(arena->status);
    *net = layout_of(model);
    for (const un_layer *layer = net->layers; layer <= net->layers + net->n_layers; layer++)
        un_transpose(layer->width, layer->n_inputs, weights + layer->first_weight,
                     transposed + layer->first_weight);
    net->weights = un_as_reals(net->n_weights, weights, precision, arena);
    net->transposed = un_as_reals(net->n_weights, transposed, precision, arena);
    net->biases = un_as_reals(net->n_units, un_values(model, BIASES), precision, arena);
    const un_network_kernels *kernels = un_network_kernels_for(precision);
    *energy = (un_energy){
        .state = net,
        .needs = {.flops_per_row = 4 * (double)net->n_weights + 40 * (double)net->n_units,
                  .panels = 2 * (net->n_units + net->widest)},
        .forward = kernels->forward,
        .backward = kernels->backward,
        .score = kernels->score};
    return arena->status;
}

static const un_energy_ops energy = {.bind = bind};

const un_optimizer_hints hints = {.tolerance = 1e-3};

const un_kind un_network = {
    .name = "network",
    .sizes = sizes,
    .options = options,
    .arrays = arrays,
    .whitens = whitens,
    .resolve_sizes = resolve_sizes,
    .initialize = initialize,
    .energy = &energy,
    .optimizer = &hints,
};

unnorm_status unnorm_network_create(int64_t n_features, int64_t n_components, const int64_t *widths,
                                    int64_t n_layers, unnorm_model **model) {
    UN_TRY(un_check_range("the number of hidden layers", n_layers, 1, UN_MAX_LAYERS));
    UN_REQUIRE(widths);
    int64_t requested[UN_MAX_SIZES] = {
        [UN_N_FEATURES] = n_features, [UN_N_COMPONENTS] = n_components};
    for (int64_t l = 0; l < n_layers; l++) {
        UN_TRY(un_check_range(sizes[FIRST_WIDTH + l], widths[l], 1, UN_MAX_SIZE));
        requested[FIRST_WIDTH + l] = widths[l];
    }
    return un_model_create(&un_network, requested, model);
}
