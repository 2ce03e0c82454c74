#include "models/network/network.h"

#include "data/kernel.h"

typedef struct units {
    vec *h, *slopes; /* a and a′, for the units of all layers. */
    vec *deltas[2];  /* Derivatives of f, for the even and the odd layers. */
} units;

static units cut_units(const un_perceptron *net, const un_tile *tile) {
    vec *scratch = tile->scratch;
    units u;
    u.h = cut_panel(tile, &scratch, net->n_units);
    u.slopes = cut_panel(tile, &scratch, net->n_units);
    u.deltas[0] = cut_panel(tile, &scratch, net->widest);
    u.deltas[1] = cut_panel(tile, &scratch, net->widest);
    return u;
}

/* Returns a(y), and writes a′(y), given e = vec_decay(y), or vec_decay(2y) for tanh. */
UN_INLINE vec activate(un_activation activation, vec y, vec e, vec *slope) {
    if (activation == UN_TANH) {
        const vec h = vec_tanh_given(y, e);
        *slope = 1 - h * h;
        return h;
    }
    const vec sigmoid = vec_where(y < 0, e, vec_all(1)) / (1 + e);
    if (activation == UN_SOFTPLUS) {
        *slope = sigmoid;
        return vec_max(y, vec_all(0)) + vec_log(1 + e);
    }
    *slope = sigmoid * (1 + y * (1 - sigmoid));
    return y * sigmoid;
}

static const vec *inputs_of(const un_perceptron *net, const un_tile *tile, units u, int64_t l) {
    return l == 0 ? tile->x : u.h + net->layers[l - 1].first_unit * tile_vecs(tile);
}

static void apply_weights(const un_perceptron *net, const un_tile *tile, units u, int64_t l,
                          vec *outputs) {
    const un_layer *layer = &net->layers[l];
    multiply(tile, (const real *)net->weights + layer->first_weight, layer->width, layer->n_inputs,
             inputs_of(net, tile, u, l), outputs);
}

/* The exponentials have a loop of their own, or each step would wait on a long chain. */
static void propagate(const un_perceptron *net, const un_tile *tile, units u) {
    const un_activation activation = net->activation;
    const real rate = activation == UN_TANH ? 2 : 1;
    const int64_t n = tile_vecs(tile);
    for (int64_t l = 0; l < net->n_layers; l++) {
        const int64_t first = net->layers[l].first_unit;
        apply_weights(net, tile, u, l, u.h + first * n);
        for (int64_t unit = first; unit < first + net->layers[l].width; unit++) {
            const real bias = ((const real *)net->biases)[unit];
            vec *h = u.h + unit * n, *slopes = u.slopes + unit * n;
            for (int64_t i = 0; i < n; i++)
                slopes[i] = vec_decay(rate * (h[i] + bias));
            for (int64_t i = 0; i < n; i++)
                h[i] = activate(activation, h[i] + bias, slopes[i], &slopes[i]);
        }
    }
}

/* δₗ₋₁ = a′ₗ₋₁ ∘ Wₗᵀδₗ, where δ is the derivative in a layer's sums before the activation. */
static const vec *step_back(const un_perceptron *net, const un_tile *tile, units u, int64_t l,
                            const vec *delta) {
    const un_layer *layer = &net->layers[l];
    const vec *slopes = u.slopes + net->layers[l - 1].first_unit * tile_vecs(tile);
    const int64_t count = layer->n_inputs * tile_vecs(tile);
    vec *below = u.deltas[l % 2];
    multiply(tile, (const real *)net->transposed + layer->first_weight, layer->n_inputs,
             layer->width, delta, below);
    for (int64_t i = 0; i < count; i++)
        below[i] *= slopes[i];
    return below;
}

static unnorm_status forward(const void *state, const un_tile *tile, void *outputs) {
    const un_perceptron *net = state;
    const units u = cut_units(net, tile);
    vec *f = outputs;
    propagate(net, tile, u);
    apply_weights(net, tile, u, net->n_layers, f);
    for (int64_t i = 0; i < tile_vecs(tile); i++)
        f[i] -= squared_length(tile, tile->x, net->layers[0].n_inputs, i) / 2;
    return UNNORM_OK;
}

static unnorm_status backward(const void *state, const un_tile *tile, const void *coefficients,
                              double *sum) {
    const un_perceptron *net = state;
    const units u = cut_units(net, tile);
    const vec *delta = coefficients;
    for (int64_t l = net->n_layers; l >= 0; l--) {
        const un_layer *layer = &net->layers[l];
        add_outer(tile, delta, layer->width, inputs_of(net, tile, u, l), layer->n_inputs,
                  sum + layer->first_weight);
        for (int64_t unit = 0; l < net->n_layers && unit < layer->width; unit++) {
            vec total = vec_all(0);
            for (int64_t i = 0; i < tile_vecs(tile); i++)
                total += delta[unit * tile_vecs(tile) + i];
            sum[net->n_weights + layer->first_unit + unit] += vec_sum(total);
        }
        if (l > 0)
            delta = step_back(net, tile, u, l, delta);
    }
    return UNNORM_OK;
}

/* ψ = W₁ᵀδ₁ − z */
static unnorm_status score(const void *state, const un_tile *tile, void *outputs) {
    const un_perceptron *net = state;
    const un_layer *first = &net->layers[0];
    const units u = cut_units(net, tile);
    const vec *z = tile->x;
    vec *psi = outputs, *ones = u.deltas[(net->n_layers + 1) % 2];
    propagate(net, tile, u);
    for (int64_t i = 0; i < tile_vecs(tile); i++)
        ones[i] = vec_all(1);
    const vec *delta = ones;
    for (int64_t l = net->n_layers; l > 0; l--)
        delta = step_back(net, tile, u, l, delta);
    multiply(tile, net->transposed, first->n_inputs, first->width, delta, psi);
    for (int64_t i = 0; i < first->n_inputs * tile_vecs(tile); i++)
        psi[i] -= z[i];
    return UNNORM_OK;
}

const un_network_kernels UN_KERNEL(un_network_kernels) = {
    .forward = forward, .backward = backward, .score = score};
