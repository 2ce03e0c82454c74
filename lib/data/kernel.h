/* What every tile function is written with; for *_kernels.c files only. */
#ifndef UN_DATA_KERNEL_H
#define UN_DATA_KERNEL_H

#include "data/tile.h"
#include "numeric/products.h"
#include "numeric/vector.h"

/* The vecs in one variable of a panel. */
UN_INLINE int64_t tile_vecs(const un_tile *tile) {
    return tile->lanes / VEC_WIDTH;
}

/* Cuts a panel from the front of some scratch. */
UN_INLINE vec *cut_panel(const un_tile *tile, vec **scratch, int64_t n_variables) {
    vec *panel = *scratch;
    *scratch += n_variables * tile_vecs(tile);
    return panel;
}

/* y ← A x, where A is n_rows × n_cols. */
UN_INLINE void multiply(const un_tile *tile, const real *a, int64_t n_rows, int64_t n_cols,
                        const vec *x, vec *y) {
    UN_KERNEL(un_products).multiply(n_rows, n_cols, a, tile->lanes, x, y);
}

/* sum ← sum + a bᵀ, for panels of n_rows and n_cols variables. */
UN_INLINE void add_outer(const un_tile *tile, const vec *a, int64_t n_rows, const vec *b,
                         int64_t n_cols, double *sum) {
    UN_KERNEL(un_products).add_outer(n_rows, n_cols, tile->lanes, a, b, sum);
}

/* The sum over lanes of a ∘ b, for two single variables. */
UN_INLINE real lane_dot(const un_tile *tile, const vec *a, const vec *b) {
    vec sum = vec_all(0);
    for (int64_t i = 0; i < tile_vecs(tile); i++)
        sum += a[i] * b[i];
    return vec_sum(sum);
}

/* For the samples in vec i, the sum of squares of the first n_variables of a panel. */
UN_INLINE vec squared_length(const un_tile *tile, const vec *panel, int64_t n_variables,
                             int64_t i) {
    vec sum = vec_all(0);
    for (int64_t j = 0; j < n_variables; j++)
        sum += panel[j * tile_vecs(tile) + i] * panel[j * tile_vecs(tile) + i];
    return sum;
}

#endif
