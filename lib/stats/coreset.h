/* A few weighted rows in memory that stand for a whole dataset, its rare far rows included. */
#ifndef UN_STATS_CORESET_H
#define UN_STATS_CORESET_H

#include "base/random.h"
#include "data/view.h"

typedef struct un_coreset {
    int64_t n_plain; /* The first rows are a plain draw, in random order. */
    int64_t n_rows;  /* The rest lie far outside the range of those, and weigh much less. */
    bool is_whole;   /* The plain draw is as large as the dataset. */
    double *rows;    /* In the data's coordinates. */
    unnorm_data *data;
    un_dataset dataset; /* Of this process alone, and surveyed. */
} un_coreset;

/* Draws `count` plain rows, or all if there are no more. Looking for far rows costs a pass, and
 * drawing them another. Every process gets the same coreset, which lives in `arena`. */
unnorm_status un_coreset_draw(un_dataset *dataset, int64_t count, bool with_far_rows,
                              un_random *random, un_arena *arena, un_coreset *coreset);

#endif
