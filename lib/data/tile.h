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
    /* For a function that `takes_sparse`, where the rows are sparse and no cell is missing: the
     * rows themselves, before the view's map, in place of `x`. Those of weight 0 may hold anything.
     */
    const struct unnorm_block *sparse;
    /* For a function that `takes_dense`, where they can be used as they lie: the caller's rows, in
     * place of `x`. */
    const struct unnorm_block *dense;
    /* Where the thread's next tile comes from, for a function that prefetches it; or NULL. */
    const char *ahead;
    int64_t ahead_bytes;
} un_tile;

/* What a tile function needs. It must follow from the problem alone, since it decides the order of
 * summation. */
typedef struct un_needs {
    double flops_per_row; /* Roughly. */
    int64_t panels;       /* Scratch, in variables of a panel ... */
    int64_t reals;        /* ... and in further reals. */
    bool calling_thread;  /* The function calls back into code that is not thread-safe. */
    bool takes_sparse;    /* In double, with no space and no auxiliary column. */
    bool takes_dense;     /* Likewise, and with no map. */
    int64_t chunk_rows;   /* Optional. The fewest rows that repay clearing and merging a sum. */
    int64_t tile_rows;    /* Optional. For a map so costly that threads should share few rows. */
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
    /* Optional. On rows with no missing cell, the function is this matrix, n_outputs × n_cols, and
     * then this offset, if any. Dense rows are then multiplied without being made into panels. */
    const double *linear, *offset;
    bool keeps_sparse; /* So are wide sparse rows. There must be no offset. */
} un_row_function;

#endif
