#include "data/validation.h"

#include <math.h>

#include "data/load.h"
#include "data/operations.h"
#include "data/pass.h"
#include "data/sparse.h"

enum {
    ROWS_FOR_ORIGIN = 15
};

static void add_sparse_totals(const un_tile *tile, double weight, double *sum) {
    const unnorm_block *rows = tile->sparse;
    const double *weights = tile->weights;
    const int64_t d = tile->n_cols;
    for (int64_t i = 0; i < tile->n_rows; i++)
        for (int64_t e = un_start(rows, i); weights[i] > 0 && e < un_start(rows, i + 1); e++)
            sum[un_index(rows, e)] += weights[i] * un_entry(rows, e);
    sum[2 * d + 4] += (double)(un_start(rows, tile->n_rows) - un_start(rows, 0));
    sum[2 * d + 5] += weight;
}

/* The sum holds Σ w x over each column's observed cells, then their Σ w, then Σ w over all rows,
 * then the numbers of missing cells, of rows that have weight, and of weights that are not whole.
 * Last come the entries and the weight of the sparse tiles, which have every column. */
static unnorm_status add_totals(const void *state, const un_tile *tile, double *sum) {
    (void)state;
    const int64_t d = tile->n_cols;
    const double *weights = tile->weights;
    double *totals = tile->scratch, weight = 0;
    int64_t n_weighted = 0, n_fractional = 0;
    for (int64_t i = 0; i < tile->n_rows; i++) {
        weight += weights[i];
        n_weighted += weights[i] > 0;
        if (weights[i] != 1)
            n_fractional += weights[i] != floor(weights[i]);
    }
    sum[2 * d] += weight;
    sum[2 * d + 2] += (double)n_weighted;
    sum[2 * d + 3] += (double)n_fractional;
    if (tile->sparse) {
        add_sparse_totals(tile, weight, sum);
        return UNNORM_OK;
    }
    un_load_kernels_for(UNNORM_DOUBLE)->dots(weights, tile->x, d, tile->lanes, totals);
    for (int64_t j = 0; j < d; j++) {
        const double *x = (const double *)tile->x + j * tile->lanes, total = totals[j];
        if (!isnan(total)) {
            sum[j] += total;
            sum[d + j] += weight;
            continue;
        }
        for (int64_t i = 0; i < tile->n_rows; i++) {
            sum[j] += isnan(x[i]) ? 0 : weights[i] * x[i];
            sum[d + j] += isnan(x[i]) ? 0 : weights[i];
            sum[2 * d + 1] += isnan(x[i]) != 0;
        }
    }
    return UNNORM_OK;
}

/* A first sum, which is followed by the totals. */
typedef struct joint_sum {
    const un_first_sum *first;
    double *sample; /* ROWS_FOR_ORIGIN × n_cols */
} joint_sum;

static bool has_plain_tiles(int64_t d, const double *totals) {
    return totals[2 * d + 1] == 0 && totals[2 * d + 5] == 0;
}

static unnorm_status add_both(const void *state, const un_tile *tile, double *sum) {
    const un_summand *first = &((const joint_sum *)state)->first->summand;
    UN_TRY(add_totals(NULL, tile, sum + first->length));
    return has_plain_tiles(tile->n_cols, sum + first->length) ? first->add(first->state, tile, sum)
                                                              : UNNORM_OK;
}

/* Each column's median over a few rows. Unlike their mean, it is not moved by a rare value. */
static void find_origin(const un_summand *summand, const unnorm_block *rows, int64_t d) {
    const joint_sum *joint = summand->state;
    int64_t n = 0;
    for (int64_t i = 0; i < rows->n_rows; i += un_divide_up(rows->n_rows, ROWS_FOR_ORIGIN))
        if (!rows->weights || rows->weights[i] > 0)
            un_read_row(rows, i, d, joint->sample + d * n++);
    for (int64_t j = 0; j < d; j++) {
        const double *column = joint->sample + j;
        for (int64_t i = 0; i < n; i++) {
            int64_t n_below = 0, n_above = 0;
            for (int64_t other = 0; other < n; other++) {
                n_below += column[other * d] < column[i * d];
                n_above += column[other * d] > column[i * d];
            }
            if (2 * un_max(n_below, n_above) <= n && isfinite(column[i * d])) {
                joint->first->origin[j] = column[i * d];
                break;
            }
        }
    }
}

/* What each shard tells the others. */
enum {
    ROWS,
    WEIGHT,
    FLOATS,
    DENSE,
    SHARD_LENGTH
};

static unnorm_status check_totals(const un_dataset *dataset, const double *observed) {
    if (dataset->n_rows == 0)
        return UN_FAIL(UNNORM_ERROR_DATA, "the data have no rows");
    if (dataset->total_weight == 0)
        return UN_FAIL(UNNORM_ERROR_DATA,
                       "the weights are all zero; at least one must be positive");
    if (!isnormal(dataset->total_weight))
        return UN_FAIL(UNNORM_ERROR_DATA, "the sum of the weights is out of range; rescale them");
    for (int64_t j = 0; j < dataset->n_cols; j++)
        if (observed[j] == 0 && !dataset->is_batch)
            return UN_FAIL(UNNORM_ERROR_DATA,
                           "every cell of column %" PRId64 " is missing; drop it", j);
    for (int64_t j = 0; j < dataset->n_cols; j++)
        if (!isfinite(dataset->mean[j]))
            return UN_FAIL(UNNORM_ERROR_DATA, "the sum of column %" PRId64 " overflows; rescale it",
                           j);
    return UNNORM_OK;
}

static unnorm_status check_codes(const unnorm_data *data, int64_t n_rows) {
    if (data->labels.values)
        UN_TRY(un_check_length("the labels, one per row,", data->labels.length, n_rows));
    if (data->groups.values)
        UN_TRY(un_check_length("the groups, one per row,", data->groups.length, n_rows));
    return UNNORM_OK;
}

static void take_moments(un_dataset *dataset, const un_known_moments *moments) {
    dataset->n_rows = dataset->n_weighted_rows = dataset->n_local_rows = moments->n_rows;
    dataset->total_weight = moments->weight;
    dataset->mean = moments->mean;
    dataset->has_floats = dataset->data->from_floats;
    dataset->validated = true;
}

static un_summand totals_of(un_dataset *dataset) {
    const int64_t d = dataset->n_cols;
    dataset->has_floats = dataset->data->from_floats;
    dataset->is_sparse = d >= UN_LEAST_SPARSE_COLUMNS && !dataset->space;
    return (un_summand){.add = add_totals,
                        .length = 2 * d + 6,
                        .needs = {.flops_per_row = 2.0 * (double)d,
                                  .reals = d,
                                  .takes_sparse = dataset->is_sparse}};
}

static int64_t room_for_totals(const un_dataset *dataset) {
    return 2 * dataset->n_cols + 6 + SHARD_LENGTH * dataset->comm.size;
}

/* Runs a pass whose sum ends in the totals, and fills in the dataset from them. */
static unnorm_status take_totals(un_pass pass) {
    un_dataset *dataset = pass.view->dataset;
    un_communicator *comm = &dataset->comm;
    const int64_t d = dataset->n_cols;
    const double *shift = pass.view->map.shift;
    double *sum = pass.sum + pass.summand->length - (2 * d + 6);
    unnorm_status status = un_run_pass(&pass);
    if (status == UNNORM_OK)
        status = check_codes(dataset->data, pass.n_rows);
    double *shards = sum + 2 * d + 6, *own = shards + SHARD_LENGTH * comm->rank;
    own[ROWS] = (double)pass.n_rows;
    own[WEIGHT] = sum[2 * d];
    own[FLOATS] = pass.saw_floats;
    own[DENSE] = pass.saw_dense;
    UN_TRY(un_comm_sum(comm, status, sum, room_for_totals(dataset)));

    for (int64_t rank = 0; rank < comm->size; rank++) {
        const double *shard = shards + SHARD_LENGTH * rank;
        if (rank == comm->rank) {
            dataset->rows_before = dataset->n_rows;
            dataset->weight_before = dataset->total_weight;
        }
        dataset->n_rows += (int64_t)shard[ROWS];
        dataset->total_weight += shard[WEIGHT];
        dataset->has_floats |= shard[FLOATS] != 0;
        dataset->is_sparse &= shard[DENSE] == 0;
    }
    for (int64_t j = 0; j < d; j++) {
        sum[d + j] += sum[2 * d + 5];
        sum[j] = sum[d + j] > 0 ? sum[j] / sum[d + j] : 0;
        sum[j] += shift ? shift[j] : 0;
    }
    dataset->n_entries = (int64_t)sum[2 * d + 4];
    dataset->has_missing = sum[2 * d + 1] > 0;
    dataset->n_weighted_rows = (int64_t)sum[2 * d + 2];
    dataset->has_fractional_weights = sum[2 * d + 3] > 0;
    dataset->mean = sum;
    UN_TRY(check_totals(dataset, sum + d));
    dataset->n_local_rows = pass.n_rows;
    dataset->weight_unit = exp2(fmin(1000, -logb(dataset->total_weight / (double)dataset->n_rows)));
    dataset->validated = true;
    return UNNORM_OK;
}

unnorm_status un_validate_rows(un_dataset *dataset, un_arena *arena) {
    if (dataset->data->only_moments && dataset->data->moments) {
        take_moments(dataset, dataset->data->moments);
        return UNNORM_OK;
    }
    double *sum = un_vector(arena, room_for_totals(dataset));
    UN_TRY(arena->status);
    un_view raw = un_view_of(dataset, (un_map){0}, UNNORM_DOUBLE);
    const un_summand totals = totals_of(dataset);
    return take_totals((un_pass){.view = &raw, .summand = &totals, .sum = sum});
}

unnorm_status un_validate_and_sum(un_dataset *dataset, un_arena *arena, un_first_sum *first) {
    const int64_t d = dataset->n_cols, length = first->summand.length;
    double *sum = un_vector(arena, length + room_for_totals(dataset));
    const joint_sum joint = {first, un_matrix(arena, ROWS_FOR_ORIGIN, d)};
    first->origin = un_vector(arena, d);
    UN_TRY(arena->status);
    const un_summand totals = totals_of(dataset);
    un_summand both = {add_both, &joint, length + totals.length, first->summand.needs};
    both.needs.reals = un_max(both.needs.reals, totals.needs.reals);
    both.needs.takes_sparse = totals.needs.takes_sparse;
    un_view centred = un_view_of(dataset, (un_map){.shift = first->origin}, UNNORM_DOUBLE);
    centred.tile_rows = first->tile_rows;
    UN_TRY(take_totals(
        (un_pass){.view = &centred, .summand = &both, .sum = sum, .preview = find_origin}));
    first->sum = has_plain_tiles(d, sum + length) ? sum : NULL;
    return UNNORM_OK;
}
