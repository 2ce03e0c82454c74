#include "models/ica/removal.h"

#include "data/kernel.h"

static unnorm_status remove_sources(const void *state, const un_tile *tile, void *outputs) {
    const un_removal *r = state;
    const int64_t d = tile->n_cols, n = tile_vecs(tile);
    const real *mean = r->mean;
    const vec *x = tile->x;
    vec *sources = tile->scratch, *y = outputs;
    for (int64_t j = 0; j < d; j++)
        for (int64_t at = j * n; at < (j + 1) * n; at++)
            y[at] = x[at] - mean[j];
    multiply(tile, r->filters, r->n_sources, d, y, sources);
    multiply(tile, r->patterns, d, r->n_sources, sources, y);
    for (int64_t at = 0; at < d * n; at++)
        y[at] = x[at] - y[at];
    return UNNORM_OK;
}

const un_removal_kernels UN_KERNEL(un_removal_kernels) = {.remove = remove_sources};
