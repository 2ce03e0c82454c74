/* What a model sees of the data: a tile of rows, in its own coordinates and precision. */
#ifndef UN_DATA_TILE_H
#define UN_DATA_TILE_H

#include "base/status.h"

/* `x` is a panel (see numeric/products.h) of n_cols variables, and `weights` a panel of one. Lanes
 * past n_rows, and rows of no weight, hold a copy of a weighted row with weight 0, so a tile
 * function treats all lanes alike. */
typedef struct un_tile {
    const void *x;
    const void *weights;
    int64_t n_rows, n_cols, lanes;
    int64_t first_row;     /* Counted over all shards. */
    void *scratch;         /* This thread's own, uncleared, on a cache line. */
    const void *auxiliary; /* A panel of one, if the view has an auxiliary column. */
} un_tile;

/* What a tile function needs. It must follow from the problem alone, since it decides the order of
 * summation. */
typedef struct un_needs {
    double flops_per_row; /* Roughly. */
    int64_t panels;       /* Scratch, in variables of a panel ... */
    int64_t reals;        /* ... and in further reals. */
    bool calling_thread;  /* The function calls back into code that is not thread-safe. */
} un_needs;

/* Adds the tile's terms, each times its row's weight, to `sum`. */
typedef unnorm_status un_add_fn(const void *state, const un_tile *tile, double *sum);

typedef struct un_summand {
    un_add_fn *add;
    const void *state;
    int64_t length;
    un_needs needs;
} un_summand;

/* Writes the tile's results to the panel `outputs`. */
typedef unnorm_status un_apply_fn(const void *state, const un_tile *tile, void *outputs);

typedef struct un_row_function {
    un_apply_fn *apply;
    const void *state;
    int64_t n_outputs;
    un_needs needs;
} un_row_function;

#endif
