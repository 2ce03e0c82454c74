/** @file
 * A density whose shape is a multilayer perceptron.
 *
 * The model whitens the rows to z, and has the sizes and arrays of whitening.h. With h₀ = z and
 * hₗ = a(Wₗ hₗ₋₁ + bₗ) for each of L hidden layers,
 *
 *     log p(z) = v·h_L − |z|²/2 − log Z
 *
 * No activation grows faster than linearly, so Z is finite whatever the weights. A fit starts from
 * v = 0, which is the Gaussian with the data's mean and covariance.
 *
 * | Size | |
 * |---|---|
 * | "width_1" to "width_8" | The units in each hidden layer; 0 past the last |
 * | "n_weights", "n_units" | The lengths of the arrays below |
 *
 * | Array | |
 * |---|---|
 * | "weights" | W₁ to W_L, each row-major with one row per unit, and then v |
 * | "biases" | b₁ to b_L |
 *
 * The choice "activation" is a: "tanh" (the default), "softplus", or "silu" for u · sigmoid(u).
 */
#ifndef UNNORM_NETWORK_H
#define UNNORM_NETWORK_H

#include <unnorm/model.h>

/** Creates a network energy with 1 to 8 hidden layers, whose sizes are `widths`.
 *
 * `n_components` may be 0, for the rank of the data. */
UNNORM_API unnorm_status unnorm_network_create(int64_t n_features, int64_t n_components,
                                               const int64_t *widths, int64_t n_layers,
                                               unnorm_model **model);

#endif
