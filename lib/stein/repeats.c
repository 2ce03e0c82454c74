/* Finding equal rows by their hashes. */
#include "stein/repeats.h"

#include <math.h>
#include <string.h>

#include "data/operations.h"
#include "numeric/dense.h"

enum {
    N_OWN = UN_MOST_ROW_HASHES
};

unnorm_status un_merge_repeats(unnorm_data *data, un_arena *arena) {
    const int64_t n = data->matrix.n_rows, d = data->n_cols, n_slots = 2 * n;
    double *distinct = un_matrix(arena, n, d), *counts = un_vector(arena, n);
    /* Each holds 0, or a distinct row's number from 1. */
    int64_t *slots = un_take(arena, n_slots, sizeof *slots), n_distinct = 0;
    UN_TRY(arena->status);
    for (int64_t i = 0; i < n; i++) {
        const double *row = (const double *)data->matrix.values + i * d;
        int64_t at = un_row_hash(&data->matrix, i, d) % n_slots;
        while (slots[at] &&
               memcmp(row, distinct + (slots[at] - 1) * d, (size_t)d * sizeof *row) != 0)
            at = (at + 1) % n_slots;
        if (!slots[at]) {
            un_copy(d, row, distinct + n_distinct * d);
            slots[at] = ++n_distinct;
        }
        counts[slots[at] - 1]++;
    }
    *data = un_own_rows(distinct, n_distinct, d);
    data->matrix.weights = counts;
    return UNNORM_OK;
}

typedef struct sought {
    int64_t count;
    uint32_t hashes[N_OWN + UN_MOST_ROW_HASHES];
} sought;

static unnorm_status add_matches(const void *state, const un_tile *tile, double *sum) {
    const sought *s = state;
    const unnorm_block panel = {.values = tile->x, .row_stride = 1, .col_stride = tile->lanes};
    for (int64_t i = 0; i < tile->n_rows; i++) {
        const uint32_t hash = un_row_hash(&panel, i, tile->n_cols);
        for (int64_t k = 0; k < s->count; k++)
            sum[k] += hash == s->hashes[k] ? ((const double *)tile->weights)[i] : 0;
    }
    return UNNORM_OK;
}

/* Discrete or rounded rows match by chance. If the rows are held out, a fitted row does so just as
 * often as one of their own matches another, so the two shares are compared. */
unnorm_status un_shares_rows(const un_fitted_rows *record, un_dataset *dataset, bool *shares) {
    const int64_t d = dataset->n_cols, n_fitted = record->n_hashes;
    *shares = false;
    if (n_fitted == 0)
        return UNNORM_OK;
    UN_ARENA(arena);
    sought s = {.count = N_OWN + n_fitted};
    double *rows = un_matrix(&arena, N_OWN, d), *means = un_vector(&arena, s.count);
    UN_TRY(arena.status);
    un_view raw = un_view_of(dataset, (un_map){0}, UNNORM_DOUBLE);
    un_random random = un_random_seeded(0);
    UN_TRY(un_draw_rows(&raw, &random, N_OWN, rows));
    const unnorm_data own = un_own_rows(rows, N_OWN, d);
    for (int64_t k = 0; k < s.count; k++)
        s.hashes[k] = k < N_OWN ? un_row_hash(&own.matrix, k, d) : record->hashes[k - N_OWN];
    const un_summand summand = {
        add_matches, &s, s.count, {.flops_per_row = 4 * (double)(d + N_OWN)}};
    UN_TRY(un_sum_rows(&raw, &summand, means));
    double n_repeated = 0, n_found = 0;
    for (int64_t k = 0; k < N_OWN; k++)
        n_repeated += means[k] * dataset->total_weight > 1.5;
    for (int64_t k = N_OWN; k < s.count; k++)
        n_found += means[k] > 0;
    const double pooled = (n_repeated + n_found) / (double)s.count;
    const double n_own = fmin(N_OWN, (double)dataset->n_weighted_rows);
    const double error = sqrt(pooled * (1 - pooled) * (1 / n_own + 1 / (double)n_fitted));
    *shares = n_found / (double)n_fitted - n_repeated / N_OWN > 3 * error;
    return UNNORM_OK;
}
