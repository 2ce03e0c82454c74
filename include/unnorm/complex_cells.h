/** @file
 * A bank of fixed complex cells, for square patches. It is fitted with unnorm_plug_in_create().
 *
 * A patch of side S spans [0, S]², with x to the right and y down; pixel i is centred on i + ½. A
 * cell of frequency f and orientation θ, at the place (x₀, y₀), has the complex Gabor filter
 *
 *     w(x, y) ∝ exp(−(u² + v²)/2σ²) · exp(2πi f (u sin θ + v cos θ)),    u = x − x₀,  v = y − y₀
 *
 * with σ = envelope/f. θ is the direction of the stripes, anticlockwise from horizontal, and takes
 * the values πk/n_orientations. The filter is cut off at the patch's border and then scaled to a
 * norm of its band's gain. unnorm_transform() gives |w·x| for each cell, as an array of
 * n_bands × n_orientations × n_places (down) × n_places (across) for each patch.
 *
 * | Array | Shape | |
 * |---|---|---|
 * | "frequencies" | n_bands | In cycles per pixel, at most 0.5. Fixed |
 * | "places" | n_places | Of x₀ and y₀: S · (k + 1.5)/(n_places + 2) unless set. Fixed |
 * | "gains" | n_bands | Set by the fit |
 *
 * | Option | |
 * |---|---|
 * | "envelope" | σf. Default 0.4 |
 * | "gain" | "power" (the default) for f^exponent, or "equal" for a mean energy of 1 per band |
 * | "exponent" | Default 1.15, which about evens out the bands on photographs |
 * | "output" | "amplitude" (the default), or "energy" for its square |
 * | "center" | "none" (the default), or "cells" to subtract each patch's mean output |
 *
 * The filters are separable, so a patch costs about 2 · S · n_places · (S + 2 · n_places) ·
 * n_orientations · n_bands operations.
 */
#ifndef UNNORM_COMPLEX_CELLS_H
#define UNNORM_COMPLEX_CELLS_H

#include <unnorm/model.h>

/** Creates the bank, with `n_places` places along each side. `frequencies` is copied. */
UNNORM_API unnorm_status unnorm_complex_cells_create(int64_t patch_size, int64_t n_places,
                                                     int64_t n_orientations,
                                                     const double *frequencies, int64_t n_bands,
                                                     unnorm_model **model);

#endif
