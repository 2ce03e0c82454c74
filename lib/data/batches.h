/* Minibatches: small views of rows that are drawn from a larger one by weight. */
#ifndef UN_DATA_BATCHES_H
#define UN_DATA_BATCHES_H

#include "data/operations.h"

typedef struct un_batch {
    unnorm_data data;
    un_dataset dataset;
    un_view view;
} un_batch;

/* Makes the view like the whole one, and shares it out among the same processes. */
void un_batch_open(un_batch *batch, const un_view *whole, int64_t n_rows);

/* Points it at this process's share of `rows`, which are in the data's coordinates. */
unnorm_status un_batch_set_rows(un_batch *batch, const double *rows);

typedef struct un_batches {
    un_view *whole;
    un_random random;
    int64_t batch_rows;
    int64_t n_batches, next; /* In the pool. */
    double *pool;            /* Raw rows, shuffled. */
    un_batch latest;
} un_batches;

enum {
    UN_POOL_CELLS = 1 << 22
};

/* Rows are drawn a pool at a time: all of them, `most_batches`, or what UN_POOL_CELLS allows. */
unnorm_status un_batches_start(un_batches *batches, un_view *whole, int64_t batch_rows,
                               int64_t most_batches, un_random random, un_arena *arena);

/* The view is like the whole one, is shared out among the same processes, and lasts until the next
 * call. */
unnorm_status un_batches_next(un_batches *batches, un_view **batch);

#endif
