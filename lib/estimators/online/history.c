#include "estimators/online/history.h"

#include <string.h>

#include <unnorm/online.h>

#include "numeric/dense.h"
#include "stats/moments.h"

enum {
    HEADER_LENGTH = sizeof(un_history_header) / sizeof(double),
    /* The sample's size. It exceeds the columns wherever there are moments. */
    MOST_HELD_CELLS = 1 << 20,
    MOST_HELD_ROWS = 8192,
    MOST_BESIDE_SKETCH = 256,
    LEAST_HELD_ROWS = 32,
    LEAST_ROWS_PER_CAUSE = 4
};

/* From the requested size, which no fit changes. */
static int64_t capacity_for(const unnorm_model *model, const un_history_header *h) {
    const int64_t affordable = un_min(MOST_HELD_CELLS / model->sizes[UN_N_FEATURES],
                                      h->is_sketched != 0 ? MOST_BESIDE_SKETCH : MOST_HELD_ROWS);
    const int64_t needed = LEAST_ROWS_PER_CAUSE * model->requested[UN_N_FEATURES + 1];
    return un_max(affordable, un_max(needed, LEAST_HELD_ROWS));
}

/* Where the parts start. */
typedef struct layout {
    int64_t kept, moments, rows, length;
} layout;

static layout layout_of(const un_online *online, const un_history_header *h, int64_t n_held) {
    const int64_t d = online->model->sizes[UN_N_FEATURES];
    layout at = {.kept = HEADER_LENGTH + (int64_t)h->n_given};
    at.moments = un_plus(at.kept, online->ops->count_kept(online->model));
    at.rows = un_plus(at.moments, h->has_moments != 0 ? un_times(d, d + 1) : 0);
    at.length = un_plus(at.rows, un_times(n_held, d + UN_HELD_EXTRAS));
    return at;
}

static bool is_count(double value) {
    return value >= 0 && value <= 0x1p53 && value == floor(value);
}

static bool is_sound_header(const un_online *online, const unnorm_model *earlier,
                            const un_history_header *h) {
    const double counts[] = {h->n_rows, h->seed_high, h->seed_low, h->given, h->n_given};
    for (int64_t i = 0; i < UN_COUNT(counts); i++)
        if (!is_count(counts[i]))
            return false;
    const double of_rows[] = {h->n_held, h->at_fit, h->at_search, h->at_order_test,
                              h->at_order_warning};
    for (int64_t i = 0; i < UN_COUNT(of_rows); i++)
        if (!is_count(of_rows[i]) || of_rows[i] > h->n_rows)
            return false;
    return h->step_weight >= 0 && h->step_weight / 2 <= h->weight && h->carried >= 0 &&
           h->carried <= h->weight && h->threshold >= 0 &&
           (int64_t)h->n_held <= capacity_for(earlier, h) &&
           (online->ops->moments || (h->has_moments == 0 && h->is_sketched == 0)) &&
           (h->at_fit == 0 || !un_model_missing(earlier));
}

static bool is_sound_row(int64_t d, const un_history_header *h, const double *row) {
    for (int64_t j = 0; j < d; j++)
        if (isinf(row[j]))
            return false;
    const double *extras = row + d;
    return extras[UN_HELD_WEIGHT] > 0 && extras[UN_HELD_WEIGHT] / 2 <= h->weight &&
           extras[UN_HELD_PRIORITY] > 0 && isfinite(extras[UN_HELD_LABEL]) &&
           extras[UN_HELD_TIME] >= 0 && extras[UN_HELD_TIME] <= h->n_rows;
}

/* A history may have come from a file, or have outlived a change of size. */
static bool read_history(const un_online *online, const unnorm_model *earlier,
                         un_history_header *h) {
    if (earlier->history_length < HEADER_LENGTH)
        return false;
    memcpy(h, earlier->history, sizeof *h);
    if (!is_sound_header(online, earlier, h))
        return false;
    const int64_t d = earlier->sizes[UN_N_FEATURES];
    const layout at = layout_of(online, h, (int64_t)h->n_held);
    if (at.length != earlier->history_length || !isfinite(un_largest(at.rows, earlier->history)))
        return false;
    for (int64_t j = 0; h->has_moments != 0 && j < d; j++)
        if (earlier->history[at.moments + d + j * (d + 1)] < 0)
            return false;
    for (int64_t first = at.rows; first < at.length; first += d + UN_HELD_EXTRAS)
        if (!is_sound_row(d, h, earlier->history + first))
            return false;
    return true;
}

/* A complete model that has no history may only serve as a start. */
static un_history_header first_header(const un_online *online, const unnorm_model *earlier) {
    const uint64_t seed = online->estimator->base.seed;
    const bool is_complete = !un_model_missing(earlier);
    const double weight = is_complete ? unnorm_model_weight_seen(earlier) : 0;
    un_history_header h = {.weight = weight,
                           .step_weight = weight,
                           .seed_high = (double)(seed >> 32),
                           .seed_low = (double)(seed & UINT32_MAX),
                           .carried = weight,
                           .is_sketched =
                               online->ops->moments && online->ops->count_kept(earlier) > 0,
                           .has_moments = online->ops->moments && earlier->sizes[UN_N_FEATURES] <=
                                                                      UN_MOST_COLUMNS_FOR_MOMENTS};
    for (int i = 0; weight == 0 && earlier->kind->arrays[i].name; i++) {
        const un_array *array = &earlier->arrays[i];
        const bool is_fitted = earlier->kind->arrays[i].role == UN_PARAMETER && !array->given;
        if (!array->values || array->fixed || !(array->given || (is_complete && is_fitted)))
            continue;
        h.given += ldexp(1, i);
        h.n_given += (double)un_length(earlier, i);
    }
    return h;
}

static bool is_given(const un_history_header *h, int array) {
    return ((uint64_t)h->given >> array & 1) != 0;
}

static unnorm_status begin_history(un_online *online, const unnorm_model *earlier) {
    const un_history_header *h = online->header;
    double *values = online->given;
    bool has_given_array = false;
    for (int i = 0; earlier->kind->arrays[i].name; i++) {
        has_given_array |= earlier->arrays[i].given;
        if (!is_given(h, i))
            continue;
        un_copy(un_length(earlier, i), un_values(earlier, i), values);
        values += un_length(earlier, i);
    }
    if (h->n_given > 0 && !has_given_array)
        un_warn(&online->report->warnings, UNNORM_WARNING_SAMPLE_SIZE,
                "the model has no record of how many rows it was fitted to, so it serves only as a "
                "start, and those rows are forgotten; fit it again to carry on from them");
    if (h->carried == 0 || !online->mean)
        return UNNORM_OK;
    return online->ops->moments(earlier, h->weight, online->mean, online->covariance);
}

unnorm_status un_history_open(un_online *online, const unnorm_model *earlier) {
    const un_dataset *batch = online->batch;
    const int64_t d = batch->n_cols;
    const bool is_first = earlier->history_length <= 1;
    un_history_header h = first_header(online, earlier);
    if (!is_first && !read_history(online, earlier, &h))
        return UN_FAIL(UNNORM_ERROR_STATE,
                       "what the model kept of earlier batches is damaged, or does not suit its "
                       "arrays; drop its history, or fit it afresh");
    const layout was = layout_of(online, &h, (int64_t)h.n_held);
    if ((h.has_moments != 0 || h.is_sketched != 0) && batch->has_missing) {
        h.has_moments = h.is_sketched = h.threshold = 0;
        h.carried = h.n_held < h.n_rows ? h.weight : h.carried;
    }
    const bool has_rows =
        h.has_moments == 0 || (h.carried == 0 && (int64_t)h.n_rows + batch->n_weighted_rows <= d);
    const int64_t capacity = has_rows ? capacity_for(earlier, &h) : 0;
    const int64_t n_held = un_min((int64_t)h.n_held, capacity);
    const layout at = layout_of(online, &h, un_min(n_held + batch->n_weighted_rows, capacity));
    double *next = un_allocate(at.length, sizeof *next);
    if (!next)
        return UNNORM_ERROR_MEMORY;
    online->header = (un_history_header *)next;
    online->length = at.length;
    online->given = next + HEADER_LENGTH;
    online->kept = next + at.kept;
    online->mean = h.has_moments != 0 ? next + at.moments : NULL;
    online->covariance = online->mean ? online->mean + d : NULL;
    online->sample = (un_reservoir){d, n_held, capacity, h.threshold, next + at.rows};
    const un_random root = un_random_seeded((uint64_t)h.seed_high << 32 | (uint64_t)h.seed_low);
    online->random = un_random_branch(&root, (int64_t)h.n_rows);
    *online->header = h;
    if (is_first)
        return begin_history(online, earlier);
    un_copy(at.rows - HEADER_LENGTH, earlier->history + HEADER_LENGTH, online->given);
    un_copy(n_held * (d + UN_HELD_EXTRAS), earlier->history + was.rows, online->sample.rows);
    return UNNORM_OK;
}

/* With γ the batch's share of the weight, and δ its mean less the earlier one,
 *
 *     C ← (1 − γ) C + γ C(batch) + γ (1 − γ) δδᵀ */
static unnorm_status add_moments(un_online *online) {
    un_dataset *batch = online->batch;
    const int64_t d = batch->n_cols;
    const double total = online->header->weight + batch->total_weight;
    const double share = batch->total_weight / total, rest = online->header->weight / total;
    UN_ARENA(arena);
    double *delta = un_vector(&arena, d);
    double *own = un_take_uncleared(&arena, d * d, sizeof *own);
    UN_TRY(arena.status);
    UN_TRY(un_covariance(batch, delta, own));
    un_add_scaled(d, -1, online->mean, delta);
    un_add_scaled(d, share, delta, online->mean);
    un_scale(d, sqrt(share * rest), delta);
    for (int64_t i = 0; i < d; i++) {
        double *row = online->covariance + i * d;
        un_scale(d, rest, row);
        un_add_scaled(d, share, own + i * d, row);
        un_add_scaled(d, delta[i], delta, row);
        if (!isfinite(row[i]))
            return UN_FAIL(UNNORM_ERROR_DATA,
                           "the variance of column %" PRId64 " overflows; rescale it", i);
    }
    return un_comm_broadcast(&batch->comm, online->mean, d * (d + 1));
}

unnorm_status un_history_add_batch(un_online *online) {
    un_history_header *h = online->header;
    un_dataset *batch = online->batch;
    if (!isfinite(h->weight + batch->total_weight))
        return UN_FAIL(UNNORM_ERROR_DATA, "the sum of the weights is out of range; rescale them");
    if (online->mean)
        UN_TRY(add_moments(online));
    if (online->sample.capacity > 0)
        UN_TRY(un_reservoir_offer(&online->sample, batch, (int64_t)h->n_rows, &online->random));
    h->weight += batch->total_weight;
    h->n_rows += (double)batch->n_weighted_rows;
    h->has_floats = h->has_floats != 0 || batch->has_floats;
    h->n_held = (double)online->sample.n_rows;
    h->threshold = online->sample.threshold;
    return UNNORM_OK;
}

unnorm_status un_history_restore_start(const un_online *online, unnorm_model *model) {
    const double *values = online->given;
    for (int i = 0; model->kind->arrays[i].name; i++) {
        const int64_t length = un_length(model, i);
        if (!is_given(online->header, i) || length > online->kept - values)
            continue;
        if (!un_is_fixed(model, i))
            UN_TRY(unnorm_model_set(model, model->kind->arrays[i].name, values, length));
        values += length;
    }
    return UNNORM_OK;
}
