/* A few weighted rows in memory that stand for a whole dataset, its rare far rows included. */
#ifndef UN_STATS_CORESET_H
#define UN_STATS_CORESET_H

#include "base/random.h"
#include "data/view.h"

typedef struct un_coreset {
    int64_t n_plain; /* The first rows weigh about the same, and are in random order. */
    int64_t n_rows;  /* The rest weigh much less. */
    bool is_whole;   /* No row is left out. */
    double *rows;    /* In the data's coordinates. */
    unnorm_data *data;
    un_dataset dataset; /* Of this process alone, and validated. */
} un_coreset;

/* Draws `count` plain rows, or fewer if the dataset has no more weight. Every process gets the same
 * coreset, which lives in `arena`.
 *
 * Given the columns' `spreads`, it takes up to two passes more to miss no row that matters: it
 * takes every row if there are no more than `count`, and otherwise adds some that lie far out. */
unnorm_status un_coreset_draw(un_dataset *dataset, int64_t count, const double *spreads,
                              un_random *random, un_arena *arena, un_coreset *coreset);

#endif
