/* What the files of the network energy share. */
#ifndef UN_MODELS_NETWORK_NETWORK_H
#define UN_MODELS_NETWORK_NETWORK_H

#include "data/tile.h"
#include "numeric/dispatch.h"

enum {
    UN_MAX_LAYERS = 8
};

typedef enum un_activation {
    UN_TANH,
    UN_SOFTPLUS,
    UN_SILU
} un_activation;

typedef struct un_layer {
    int64_t n_inputs, width;
    int64_t first_weight, first_unit; /* Its place among those of all layers. */
} un_layer;

/* f = v·h_L − |z|²/2, where h₀ = z and hₗ = a(Wₗ hₗ₋₁ + bₗ), in a kernel's precision. */
typedef struct un_perceptron {
    int64_t n_layers, n_weights, n_units, widest;
    un_layer layers[UN_MAX_LAYERS + 1]; /* The hidden ones, and then v as a layer of one unit. */
    un_activation activation;
    const void *weights, *biases;
    const void *transposed; /* The weights, with each layer's matrix transposed in its place. */
} un_perceptron;

/* The scratch holds h and a′ for every unit, and two panels of the widest layer. */
typedef struct un_network_kernels {
    un_apply_fn *forward, *score;
    /* Adds c ∂f/∂weights, then c ∂f/∂biases. */
    unnorm_status (*backward)(const void *state, const un_tile *tile, const void *coefficients,
                              double *sum);
} un_network_kernels;

UN_KERNEL_TABLE(un_network_kernels);

#endif
