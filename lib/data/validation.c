#include <math.h>

#include "data/load.h"
#include "data/operations.h"
#include "data/pass.h"
#include "data/sparse.h"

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
    dataset->validated = true;
}

unnorm_status un_validate_rows(un_dataset *dataset, un_arena *arena) {
    dataset->has_floats = dataset->data->from_floats;
    if (dataset->data->moments) {
        take_moments(dataset, dataset->data->moments);
        return UNNORM_OK;
    }
    un_communicator *comm = &dataset->comm;
    const int64_t d = dataset->n_cols, length = 2 * d + 6 + SHARD_LENGTH * comm->size;
    double *sum = un_vector(arena, length);
    UN_TRY(arena->status);

    un_view raw = un_view_of(dataset, (un_map){0}, UNNORM_DOUBLE);
    dataset->is_sparse = d >= UN_LEAST_SPARSE_COLUMNS && !dataset->space;
    const un_summand totals = {.add = add_totals,
                               .length = 2 * d + 6,
                               .needs = {.flops_per_row = 2.0 * (double)d,
                                         .reals = d,
                                         .takes_sparse = dataset->is_sparse}};
    un_pass pass = {.view = &raw, .summand = &totals, .sum = sum};
    unnorm_status status = un_run_pass(&pass);
    if (status == UNNORM_OK)
        status = check_codes(dataset->data, pass.n_rows);
    double *shards = sum + 2 * d + 6, *own = shards + SHARD_LENGTH * comm->rank;
    own[ROWS] = (double)pass.n_rows;
    own[WEIGHT] = sum[2 * d];
    own[FLOATS] = pass.saw_floats;
    own[DENSE] = pass.saw_dense;
    UN_TRY(un_comm_sum(comm, status, sum, length));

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
