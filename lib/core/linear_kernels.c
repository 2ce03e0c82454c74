#include "core/linear.h"

#include "data/kernel.h"

static unnorm_status affine(const void *state, const un_tile *tile, void *outputs) {
    const un_affine *map = state;
    const real *offset = map->offset;
    const int64_t n = tile_vecs(tile);
    vec *y = outputs;
    multiply(tile, map->matrix, map->n_outputs, tile->n_cols, tile->x, y);
    for (int64_t k = 0; offset && k < map->n_outputs; k++)
        for (int64_t i = 0; i < n; i++)
            y[k * n + i] += offset[k];
    return UNNORM_OK;
}

const un_linear_kernels UN_KERNEL(un_linear_kernels) = {.affine = affine};
