#include "models/contrast/contrast.h"

#include "data/kernel.h"

/* Writes the patches of vec i, less their means, to `centred`, and returns the means. Working from
 * the first pixel makes a flat patch come out as exactly zero. */
UN_INLINE vec remove_means(const un_tile *tile, int64_t i, vec *centred) {
    const int64_t n = tile_vecs(tile);
    const vec *pixels = tile->x;
    vec offset = vec_all(0);
    for (int64_t j = 0; j < tile->n_cols; j++)
        offset += pixels[j * n + i] - pixels[i];
    offset /= (real)tile->n_cols;
    for (int64_t j = 0; j < tile->n_cols; j++)
        centred[j * n + i] = pixels[j * n + i] - pixels[i] - offset;
    return pixels[i] + offset;
}

static unnorm_status energy(const void *state, const un_tile *tile, void *outputs) {
    const real error = (real) * (const double *)state;
    vec *x = tile->scratch, *energies = outputs;
    for (int64_t i = 0; i < tile_vecs(tile); i++) {
        const vec grain = error * remove_means(tile, i, x);
        const vec squares = squared_length(tile, x, tile->n_cols, i);
        energies[i] = vec_where(squares > (real)tile->n_cols * grain * grain, squares, vec_all(0));
    }
    return UNNORM_OK;
}

static unnorm_status normalize(const void *state, const un_tile *tile, void *outputs) {
    const real epsilon = (real)fmax(*(const double *)state, BY_PRECISION(DBL_MIN, FLT_MIN));
    const int64_t n = tile_vecs(tile);
    vec *x = outputs;
    for (int64_t i = 0; i < n; i++) {
        remove_means(tile, i, x);
        const vec factor = 1 / vec_sqrt(squared_length(tile, x, tile->n_cols, i) + epsilon);
        for (int64_t j = 0; j < tile->n_cols; j++)
            x[j * n + i] *= factor;
    }
    return UNNORM_OK;
}

const un_contrast_kernels UN_KERNEL(un_contrast_kernels) = {.energy = energy,
                                                            .normalize = normalize};
