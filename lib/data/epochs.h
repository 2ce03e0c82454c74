/* One draw of rows, cut into minibatches that come round in the same order in every epoch. If the
 * draw is as large as the data and they have no weights, an epoch has each row once. */
#ifndef UN_DATA_EPOCHS_H
#define UN_DATA_EPOCHS_H

#include "data/batches.h"

typedef struct un_epochs {
    un_view *whole;
    un_random random;
    int64_t n_rows, n_batches;
    un_batch *batches;
    bool is_cached; /* In every process, so that only the first epoch draws. */
    double *pool;   /* The raw rows of a few batches. */
    int64_t batches_per_pool;
    int64_t n_given;
} un_epochs;

/* The batches keep their tiles if what is left of the whole view's cache budget allows. */
unnorm_status un_epochs_start(un_epochs *epochs, un_view *whole, int64_t n_rows, int64_t n_batches,
                              un_random random, un_arena *arena);

/* The view is like the whole one, is shared out among the same processes, and lasts until the next
 * call. The caller must sum over it before then. */
unnorm_status un_epochs_next(un_epochs *epochs, un_view **view);

#endif
