/* Minibatches that are drawn once, in a view's coordinates and precision, and can then be read many
 * times at no cost of loading. A row is drawn in proportion to its weight times its length. That
 * suits terms which grow with the length and vanish at the origin: for those, a sum over a batch
 * estimates the sum over the whole view without bias, and no row's part in it is outsized. A row
 * of weight 3 gives the same batches as three repeats in its place. */
#ifndef UN_DATA_IMPORTANCE_H
#define UN_DATA_IMPORTANCE_H

#include "data/operations.h"
#include "numeric/dispatch.h"

/* Gives n_batches views of batch_rows rows each, in `arena`; or NULL, if the rows have no length
 * that the precision can hold. Each process keeps the rows that came from its own shard. It
 * takes two passes. */
unnorm_status un_draw_batches_by_length(un_view *whole, int64_t n_batches, int64_t batch_rows,
                                        un_random *random, un_arena *arena, un_view **batches);

/* The rest is shared with the kernels. The rows lie end to end, each as long as its `mass`, which
 * is its weight times its length. Those under evenly spaced marks are dealt to the batches. */
typedef struct un_deal {
    int64_t first_row, tile_rows; /* Of the whole view, in this shard. */
    int64_t tile_stride;          /* Only one tile in so many takes part. */
    double *starts; /* For each that does, its mass; later, the mass between it and mark 0. */
    double spacing;
    double weight_unit;           /* What a tile holds for a weight of 1. */
    int64_t first_mark, end_mark; /* Those of this shard. */
    int64_t n_batches;
    un_random random;
    un_view *batches;
} un_deal;

typedef struct un_importance_kernels {
    un_add_fn *weigh; /* Writes the tile's mass to `starts`, and adds its weight. */
    un_add_fn *deal;  /* Copies its marked rows to the batches, and adds nothing. */
} un_importance_kernels;

UN_KERNEL_TABLE(un_importance_kernels);

#endif
