/* Moments are taken about an origin, and the offset of the mean from it corrects both. */
#include "stats/moments.h"

#include <math.h>

#include "data/operations.h"
#include "data/sparse.h"
#include "data/validation.h"
#include "numeric/dense.h"

enum {
    /* Chunks are long enough to repay merging their sums, but still give several threads work. */
    LEAST_CHUNKS = 16,
    ROWS_PER_COLUMN = 16,
    /* With more, a fit may do without the covariance, so validation does not sum it. */
    MOST_COLUMNS_TO_SUM_FIRST = 640,
    /* Sparser rows are summed by their pairs of entries. */
    LEAST_CELLS_PER_ENTRY = 10
};

/* In deviations. An origin that is further from the mean would cost the variance over a digit. */
static const double MOST_OFFSET = 3;

/* Until the rows are validated their weights have no unit, and products with them might underflow.
 */
static const double LEAST_WEIGHT = 1e-20, MOST_WEIGHT = 1e20;

static un_summand summand_of(const un_dataset *dataset, int64_t chunk_rows) {
    const int64_t d = dataset->n_cols;
    return (un_summand){.add = un_moments_kernels_for(UNNORM_DOUBLE)->add,
                        .state = dataset,
                        .length = un_times(d + 1, d),
                        .needs = {.flops_per_row = (double)d * (double)(d + 4),
                                  .panels = d + 1,
                                  .chunk_rows = chunk_rows}};
}

/* Turns the lower triangle of the second moments, times `factor`, into the whole covariance. */
static void centre(int64_t d, const double *offset, double factor, const double *moments,
                   double *covariance) {
    for (int64_t i = 0; i < d; i++)
        for (int64_t j = 0; j <= i; j++)
            covariance[i * d + j] = factor * moments[i * d + j] - offset[i] * offset[j];
    un_mirror_lower(d, covariance);
}

static bool is_origin_near(int64_t d, const double *offset, const double *covariance) {
    for (int64_t j = 0; j < d; j++) {
        const double deviation = sqrt(covariance[j * d + j]);
        if (!isfinite(deviation) || fabs(offset[j]) > MOST_OFFSET * deviation)
            return false;
    }
    return true;
}

/* A stream that is no longer sparse spoils the sum. */
static unnorm_status add_pairs(const void *state, const un_tile *tile, double *sum) {
    (void)state;
    if (tile->sparse)
        un_sparse_row_kernels_for(UNNORM_DOUBLE)
            ->add_pairs(tile->sparse, tile->weights, tile->n_cols, sum);
    else
        *sum = NAN;
    return UNNORM_OK;
}

/* The origin is 0, which is near the mean of any column that is mostly empty. */
static unnorm_status try_entries(un_dataset *dataset, double *covariance, bool *found) {
    const int64_t d = dataset->n_cols;
    const double per_row = 1 + (double)dataset->n_entries / (double)dataset->n_rows;
    if (!dataset->is_sparse || dataset->has_missing || LEAST_CELLS_PER_ENTRY * per_row > (double)d)
        return UNNORM_OK;
    un_view raw = un_view_of(dataset, (un_map){0}, UNNORM_DOUBLE);
    const un_summand pairs = {
        .add = add_pairs,
        .length = d * d,
        .needs = {.takes_sparse = true, .chunk_rows = (int64_t)(8 * pow((double)d / per_row, 2))}};
    UN_TRY(un_sum_rows(&raw, &pairs, covariance));
    for (int64_t i = 0; i < d; i++)
        for (int64_t j = 0; j <= i; j++)
            covariance[i * d + j] += covariance[j * d + i];
    centre(d, dataset->mean, 1, covariance, covariance);
    *found = is_origin_near(d, dataset->mean, covariance);
    return UNNORM_OK;
}

unnorm_status un_covariance(un_dataset *dataset, double *mean, double *covariance) {
    const int64_t d = dataset->n_cols;
    const un_known_moments *known = dataset->data->moments;
    un_copy(d, known ? known->mean : dataset->mean, mean);
    if (known) {
        un_copy(d * d, known->covariance, covariance);
        return UNNORM_OK;
    }
    bool found = false;
    UN_TRY(try_entries(dataset, covariance, &found));
    if (found)
        return UNNORM_OK;
    const un_summand summand =
        summand_of(dataset, un_min(dataset->n_rows / LEAST_CHUNKS, ROWS_PER_COLUMN * d));
    UN_ARENA(arena);
    double *moments = un_take_uncleared(&arena, summand.length, sizeof(double));
    UN_TRY(arena.status);
    un_view centred = un_view_of(dataset, (un_map){.shift = dataset->mean}, UNNORM_DOUBLE);
    centred.tile_rows =
        un_max(dataset->tile_rows, un_moments_kernels_for(UNNORM_DOUBLE)->tile_rows(d));
    UN_TRY(un_sum_rows(&centred, &summand, moments));
    un_add_scaled(d, 1, moments + d * d, mean);
    centre(d, moments + d * d, 1, moments, covariance);
    for (int64_t j = 0; j < d; j++)
        if (!isfinite(covariance[j * d + j]))
            return UN_FAIL(UNNORM_ERROR_DATA,
                           "the variance of column %" PRId64 " overflows; rescale it", j);
    return UNNORM_OK;
}

/* A stream's rows are not known in advance, so it is tried, and then judged as a matrix would be.
 */
static bool may_sum_first(const un_dataset *dataset) {
    const unnorm_data *data = dataset->data;
    const int64_t d = dataset->n_cols;
    return dataset->comm.size == 1 && !dataset->space && !data->only_moments && !data->moments &&
           d <= MOST_COLUMNS_TO_SUM_FIRST &&
           (data->next ||
            (data->matrix.n_rows > d && !(data->matrix.starts && d >= UN_LEAST_SPARSE_COLUMNS)));
}

/* Says whether the sum gave a sound covariance, which has then taken its place. */
static bool finish_first_sum(const un_dataset *dataset, double *sum) {
    const int64_t d = dataset->n_cols;
    const double weight = dataset->total_weight;
    if (!sum || dataset->n_rows <= d || weight < LEAST_WEIGHT || weight > MOST_WEIGHT)
        return false;
    un_scale(d, 1 / weight, sum + d * d);
    centre(d, sum + d * d, 1 / weight, sum, sum);
    return is_origin_near(d, sum + d * d, sum);
}

unnorm_status un_validate_with_covariance(un_dataset *dataset, un_arena *arena) {
    if (!may_sum_first(dataset))
        return un_validate_rows(dataset, arena);
    const int64_t d = dataset->n_cols;
    un_dataset unread = *dataset;
    un_first_sum first = {summand_of(dataset, 2 * d),
                          un_moments_kernels_for(UNNORM_DOUBLE)->tile_rows(d)};
    UN_TRY(un_validate_and_sum(dataset, arena, &first));
    if (!finish_first_sum(dataset, first.sum)) {
        unread.n_passes = dataset->n_passes;
        unread.n_local_rows = dataset->n_local_rows;
        unread.validated = true; /* A stream must give as many rows again. */
        *dataset = unread;
        return un_validate_rows(dataset, arena);
    }
    un_known_moments *known = un_take(arena, 1, sizeof *known);
    unnorm_data *source = un_take(arena, 1, sizeof *source);
    UN_TRY(arena->status);
    un_copy(d, dataset->mean, first.origin);
    *known = (un_known_moments){dataset->total_weight, dataset->n_weighted_rows, first.origin,
                                first.sum};
    *source = *dataset->data;
    source->moments = known;
    dataset->data = source;
    return UNNORM_OK;
}
