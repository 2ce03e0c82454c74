/* What each pair of columns shows in the rows that have both. */
#ifndef UN_STATS_PAIRWISE_H
#define UN_STATS_PAIRWISE_H

#include "data/view.h"

typedef struct un_pairwise {
    double *shares;       /* d × d: of the weight, in the rows that have both columns. */
    double *correlations; /* d × d: 0 where either is constant in those rows. May be indefinite. */
    double *variances;    /* Of each column's observed cells. */
    double share_of_rows; /* Of the weight, in the rows that have any cell. */
} un_pairwise;

/* One pass over a validated dataset. */
unnorm_status un_pairwise_of(un_dataset *dataset, un_arena *arena, un_pairwise *pairs);

/* Fails, naming two columns and suggesting `cure`, if no row has them both. */
unnorm_status un_check_pairs_are_seen(const un_pairwise *pairs, int64_t d, const char *cure);

#endif
