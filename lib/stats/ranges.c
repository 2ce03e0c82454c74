#include "stats/ranges.h"

#include <math.h>

#include "data/operations.h"
#include "numeric/dense.h"

typedef struct extremes {
    double *least, *greatest;
    const un_interval *windows; /* Optional. */
} extremes;

/* Extremes do not add, so they are kept outside the sum, by one thread. */
static unnorm_status widen(const void *state, const un_tile *tile, double *sum) {
    (void)sum;
    const extremes *found = state;
    const double *x = tile->x;
    for (int64_t j = 0; j < tile->n_cols; j++, x += tile->lanes) {
        double least = found->least[j], greatest = found->greatest[j];
        const un_interval window =
            found->windows ? found->windows[j] : (un_interval){-INFINITY, INFINITY};
        for (int64_t i = 0; i < tile->n_rows; i++) {
            least = x[i] < least && x[i] >= window.lower ? x[i] : least;
            greatest = x[i] > greatest && x[i] <= window.upper ? x[i] : greatest;
        }
        found->least[j] = least;
        found->greatest[j] = greatest;
    }
    return UNNORM_OK;
}

unnorm_status un_column_ranges_within(un_dataset *dataset, const un_interval *windows,
                                      const double *centres, un_interval *ranges) {
    un_communicator *comm = &dataset->comm;
    const int64_t d = dataset->n_cols;
    UN_ARENA(arena);
    double *shards = un_matrix(&arena, comm->size, 2 * d), unused = 0;
    UN_TRY(arena.status);
    const extremes own = {shards + 2 * d * comm->rank, shards + 2 * d * comm->rank + d, windows};
    un_copy(d, centres, own.least); /* They keep the range of an empty shard finite. */
    un_copy(d, centres, own.greatest);
    un_view raw = un_view_of(dataset, (un_map){0}, UNNORM_DOUBLE);
    const un_summand summand = {
        .add = widen,
        .state = &own,
        .length = 1,
        .needs = {.flops_per_row = 2.0 * (double)d, .calling_thread = true}};
    UN_TRY(un_sum_rows(&raw, &summand, &unused));
    UN_TRY(un_comm_sum(comm, UNNORM_OK, shards, 2 * d * comm->size));
    for (int64_t j = 0; j < d; j++) {
        ranges[j] = (un_interval){INFINITY, -INFINITY};
        for (int64_t rank = 0; rank < comm->size; rank++) {
            ranges[j].lower = fmin(ranges[j].lower, shards[2 * d * rank + j]);
            ranges[j].upper = fmax(ranges[j].upper, shards[2 * d * rank + d + j]);
        }
    }
    return UNNORM_OK;
}

unnorm_status un_column_ranges(un_dataset *dataset, un_interval *ranges) {
    return un_column_ranges_within(dataset, NULL, dataset->mean, ranges);
}
