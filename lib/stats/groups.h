/* Which rows may depend on one another. Consecutive rows of one group form a run. A group's sum
 * needs a slot only from its first run to its last, so sorted groups and blocks all use one. */
#ifndef UN_STATS_GROUPS_H
#define UN_STATS_GROUPS_H

#include "data/view.h"

typedef struct un_run {
    int64_t end; /* Among this process's rows. */
    int64_t slot;
    bool closes; /* No later row, in any process, is of its group. */
} un_run;

typedef struct un_groups {
    int64_t n_runs;
    un_run *runs;
    /* The first n_shared slots are for the groups that several processes have, in one order. */
    int64_t n_slots, n_shared;
    /* Set by un_row_covariance: how many groups have weight, and (Σ W)² / Σ W² over their weights.
     */
    double count, effective_count;
} un_groups;

static inline bool un_has_groups(const un_dataset *dataset) {
    return dataset->data->groups.values || dataset->data->block_length > 0;
}

/* For a validated dataset, in all processes together. Gives NULL if the rows are independent. */
unnorm_status un_groups_open(un_dataset *dataset, un_arena *arena, un_groups **groups);

/* Warns if the groups are too few for a covariance of so many parameters. */
void un_check_groups(const un_groups *groups, int64_t n_parameters, un_warnings *warnings);

#endif
