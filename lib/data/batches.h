/* Minibatches: small views of rows that are drawn from a larger one by weight. */
#ifndef UN_DATA_BATCHES_H
#define UN_DATA_BATCHES_H

#include "data/operations.h"

typedef struct un_batches {
    un_view *whole;
    un_random random;
    int64_t batch_rows;
    int64_t n_batches, next; /* In the pool. */
    double *pool;            /* Raw rows, shuffled. */
    unnorm_data data;
    un_dataset dataset;
    un_view view;
} un_batches;

/* Rows are drawn a pool at a time: all of them, or as many as fit in 32 MiB. */
unnorm_status un_batches_start(un_batches *batches, un_view *whole, int64_t batch_rows,
                               un_random random, un_arena *arena);

/* The view is like the whole one, is shared out among the same processes, and lasts until the next
 * call. */
unnorm_status un_batches_next(un_batches *batches, un_view **batch);

#endif
