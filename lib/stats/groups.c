#include "stats/groups.h"

#include <math.h>
#include <stdlib.h>

#include <unnorm/inference.h>

/* With this many, a normal 95% interval for a mean covers 94%. */
static const double FEWEST_GROUPS = 30;

typedef struct labelled_run {
    int64_t label, run;
} labelled_run;

static int64_t label_of(const un_dataset *dataset, int64_t row) {
    const unnorm_data *data = dataset->data;
    return data->groups.values ? data->groups.values[row]
                               : (dataset->rows_before + row) / data->block_length;
}

static bool ends_run(const un_dataset *dataset, int64_t row) {
    return row + 1 == dataset->n_local_rows || label_of(dataset, row + 1) != label_of(dataset, row);
}

static int by_label(const void *first, const void *second) {
    const labelled_run *a = first, *b = second;
    return a->label != b->label ? (a->label > b->label) - (a->label < b->label)
                                : (a->run > b->run) - (a->run < b->run);
}

static bool is_last(const labelled_run *sorted, int64_t count, int64_t i) {
    return i + 1 == count || sorted[i + 1].label != sorted[i].label;
}

/* Every process's distinct labels, sorted. A label travels as two halves, each exact in a double.
 */
static unnorm_status gather_labels(un_communicator *comm, const labelled_run *own, int64_t n_runs,
                                   un_arena *arena, labelled_run **all, int64_t *count) {
    double *counts = un_vector(arena, comm->size);
    UN_TRY(arena->status);
    for (int64_t i = 0; i < n_runs; i++)
        counts[comm->rank] += is_last(own, n_runs, i);
    UN_TRY(un_comm_sum(comm, UNNORM_OK, counts, comm->size));
    int64_t at = 0;
    for (int64_t rank = 0; rank < comm->size; rank++) {
        at = rank == comm->rank ? *count : at;
        *count += (int64_t)counts[rank];
    }
    double *halves = un_matrix(arena, *count, 2);
    *all = un_take(arena, *count, sizeof **all);
    UN_TRY(arena->status);
    for (int64_t i = 0; i < n_runs; i++) {
        if (!is_last(own, n_runs, i))
            continue;
        halves[2 * at] = (double)((uint64_t)own[i].label >> 32U);
        halves[2 * at++ + 1] = (double)(uint32_t)own[i].label;
    }
    UN_TRY(un_comm_sum(comm, UNNORM_OK, halves, 2 * *count));
    for (int64_t i = 0; i < *count; i++)
        (*all)[i].label = (int64_t)((uint64_t)halves[2 * i] << 32U | (uint64_t)halves[2 * i + 1]);
    qsort(*all, (size_t)*count, sizeof **all, by_label);
    return UNNORM_OK;
}

static unnorm_status give_shared_slots(un_communicator *comm, const labelled_run *own,
                                       un_groups *groups) {
    UN_ARENA(arena);
    labelled_run *all = NULL;
    int64_t count = 0, next = 0;
    UN_TRY(gather_labels(comm, own, groups->n_runs, &arena, &all, &count));
    for (int64_t i = 1; i < count; i++) {
        if (all[i - 1].label != all[i].label || !is_last(all, count, i))
            continue;
        for (; next < groups->n_runs && own[next].label <= all[i].label; next++)
            if (own[next].label == all[i].label)
                groups->runs[own[next].run].slot = groups->n_shared;
        groups->n_shared++;
    }
    return UNNORM_OK;
}

/* A group takes a vacant slot at its first run, passes it from run to run, and then vacates it. */
static unnorm_status give_own_slots(const labelled_run *sorted, un_groups *groups) {
    const int64_t n_runs = groups->n_runs;
    UN_ARENA(arena);
    int64_t *successors = un_take(&arena, n_runs, sizeof *successors);
    int64_t *vacant = un_take(&arena, n_runs, sizeof *vacant), n_vacant = 0;
    UN_TRY(arena.status);
    for (int64_t i = 0; i < n_runs; i++)
        successors[sorted[i].run] = is_last(sorted, n_runs, i) ? -1 : sorted[i + 1].run;
    groups->n_slots = groups->n_shared;
    for (int64_t i = 0; i < n_runs; i++) {
        un_run *run = groups->runs + i;
        if (run->slot < 0)
            run->slot = n_vacant > 0 ? vacant[--n_vacant] : groups->n_slots++;
        run->closes = successors[i] < 0 && run->slot >= groups->n_shared;
        if (successors[i] >= 0)
            groups->runs[successors[i]].slot = run->slot;
        if (run->closes)
            vacant[n_vacant++] = run->slot;
    }
    return UNNORM_OK;
}

unnorm_status un_groups_open(un_dataset *dataset, un_arena *arena, un_groups **groups) {
    *groups = NULL;
    if (!un_has_groups(dataset))
        return UNNORM_OK;
    int64_t n_runs = 0;
    for (int64_t row = 0; row < dataset->n_local_rows; row++)
        n_runs += ends_run(dataset, row);
    UN_ARENA(work);
    labelled_run *sorted = un_take(&work, n_runs, sizeof *sorted);
    un_groups *made = un_take(arena, 1, sizeof *made);
    un_run *runs = un_take(arena, n_runs, sizeof *runs);
    UN_TRY(work.status);
    UN_TRY(arena->status);
    *made = (un_groups){.n_runs = n_runs, .runs = runs};
    for (int64_t row = 0, i = 0; row < dataset->n_local_rows; row++) {
        if (!ends_run(dataset, row))
            continue;
        runs[i] = (un_run){.end = row + 1, .slot = -1};
        sorted[i] = (labelled_run){label_of(dataset, row), i};
        i++;
    }
    if (n_runs > 0)
        qsort(sorted, (size_t)n_runs, sizeof *sorted, by_label);
    if (dataset->comm.size > 1)
        UN_TRY(give_shared_slots(&dataset->comm, sorted, made));
    *groups = made;
    return give_own_slots(sorted, made);
}

void un_check_groups(const un_groups *groups, int64_t n_parameters, un_warnings *warnings) {
    if (round(groups->effective_count) < FEWEST_GROUPS)
        un_warn(warnings, UNNORM_WARNING_SAMPLE_SIZE,
                "there are %.0f groups%s; with fewer than %.0f of equal size, standard errors are "
                "themselves uncertain and intervals too narrow; use more groups, or shorter blocks",
                groups->count, groups->count < FEWEST_GROUPS ? "" : ", but a few hold most rows",
                FEWEST_GROUPS);
    else if (groups->count <= (double)n_parameters)
        un_warn(warnings, UNNORM_WARNING_SAMPLE_SIZE,
                "%.0f groups are too few for the covariance of %" PRId64
                " parameters, which is singular; each standard error holds, but test only a few "
                "parameters together",
                groups->count, n_parameters);
}

unnorm_status unnorm_data_set_block_length(unnorm_data *data, int64_t length) {
    UN_REQUIRE(data);
    UN_TRY(un_check_range("the block length", length, 0, INT64_MAX));
    if (data->only_moments && length > 0)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED, "a covariance has no rows to cut into blocks");
    data->block_length = length;
    return UNNORM_OK;
}
