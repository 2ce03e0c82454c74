/* The table of every pair of columns, for columns of a few distinct values. */
#ifndef UN_STATS_CROSSTABS_H
#define UN_STATS_CROSSTABS_H

#include "data/view.h"

enum {
    UN_MOST_LEVELS = 32
};

typedef struct un_crosstabs {
    int64_t n_cols;
    int64_t *n_levels;
    double *levels; /* n_cols × UN_MOST_LEVELS: each column's values, rising. */
    /* All levels are numbered in turn from 1; column j has those from firsts[j]. Each level has a
     * row of shares, for "missing" and then for the levels up to the end of its own column. */
    int64_t *firsts, *blocks;
    double *shares;
} un_crosstabs;

/* Usually a draw and one pass over a validated dataset. Rows of no weight add no level. */
unnorm_status un_crosstabs_of(un_dataset *dataset, un_arena *arena, un_crosstabs *tables);

/* For j ≤ i, the share of the weight that has level a in column i and level b in column j. */
static inline double un_crosstab(const un_crosstabs *t, int64_t i, int64_t a, int64_t j,
                                 int64_t b) {
    return t->shares[t->blocks[i] + a * t->firsts[i + 1] + t->firsts[j] + b];
}

#endif
