/* A plain draw misses a wild cell, and a cluster that holds one row in a million, though either may
 * decide a fit. So the rows far outside its range are drawn apart, the farther the likelier, and
 * are weighted so that sums stay unbiased. */
#include "stats/coreset.h"

#include <math.h>

#include "data/operations.h"
#include "numeric/dense.h"

enum {
    FAR_ROWS = 64
};

/* A row is far if some cell is this many half-ranges from the middle of its column's range. */
static const double FAR = 2;

/* A row is light if it has less than this share of the mean weight. */
static const double LIGHT = 0.1;

typedef struct ranges {
    int64_t d;
    double *middles,
        *scales; /* A scale is 1 over the half-range, or over the spread if that is more. */
} ranges;

static void find_ranges(int64_t n_rows, const double *rows, const double *spreads,
                        const ranges *r) {
    double *least = r->middles, *most = r->scales;
    un_fill(r->d, INFINITY, least);
    un_fill(r->d, -INFINITY, most);
    for (int64_t i = 0; i < n_rows; i++, rows += r->d)
        for (int64_t j = 0; j < r->d; j++) {
            least[j] = rows[j] < least[j] ? rows[j] : least[j];
            most[j] = rows[j] > most[j] ? rows[j] : most[j];
        }
    for (int64_t j = 0; j < r->d; j++) {
        const double half = (most[j] - least[j]) / 2;
        r->middles[j] = least[j] + half;
        r->scales[j] = 1 / fmax(half, spreads[j]);
    }
}

/* The square root lets far rows of very different sizes all be drawn. */
static double weigh_by_distance(const void *state, const double *row, double weight) {
    const ranges *r = state;
    double most = 0;
    for (int64_t j = 0; j < r->d; j++) {
        const double distance = fabs(row[j] - r->middles[j]) * r->scales[j];
        most = distance > most ? distance : most;
    }
    return most > FAR ? weight * sqrt(most) : 0;
}

static unnorm_status add_far_rows(un_dataset *dataset, const double *spreads, un_random *random,
                                  un_coreset *c, double *weights) {
    const int64_t d = dataset->n_cols, n = c->n_plain;
    UN_ARENA(arena);
    const ranges r = {d, un_vector(&arena, d), un_vector(&arena, d)};
    UN_TRY(arena.status);
    find_ranges(n, c->rows, spreads, &r);
    UN_TRY(un_draw_tilted_rows(dataset, &(un_tilt){weigh_by_distance, &r}, random, FAR_ROWS,
                               c->rows + n * d, weights + n));
    un_scale(FAR_ROWS, (double)n / dataset->total_weight, weights + n);
    c->n_rows += un_largest(FAR_ROWS, weights + n) > 0 ? FAR_ROWS : 0;
    return UNNORM_OK;
}

static double weigh_alike(const void *state, const double *row, double weight) {
    (void)state, (void)row, (void)weight;
    return 1;
}

/* Each row once, with its own weight, the light ones last. */
static unnorm_status take_all(un_dataset *dataset, un_random *random, un_coreset *c,
                              double *weights) {
    const int64_t d = dataset->n_cols, n = c->n_rows;
    UN_ARENA(arena);
    double *is_plain = un_vector(&arena, n);
    int64_t *order = un_take(&arena, n, sizeof *order);
    UN_TRY(arena.status);
    UN_TRY(un_draw_tilted_rows(dataset, &(un_tilt){weigh_alike}, random, n, c->rows, weights));
    un_scale(n, (double)n / dataset->total_weight, weights);
    c->n_plain = 0;
    for (int64_t i = 0; i < n; i++) {
        is_plain[i] = weights[i] >= LIGHT;
        c->n_plain += weights[i] >= LIGHT;
    }
    UN_TRY(un_order_falling(n, is_plain, order));
    UN_TRY(un_reorder_rows(n, d, order, c->rows));
    return un_reorder_rows(n, 1, order, weights);
}

/* Whole weights need no care: a plain draw as large as their total repeats each row exactly. */
unnorm_status un_coreset_draw(un_dataset *dataset, int64_t count, const double *spreads,
                              un_random *random, un_arena *arena, un_coreset *coreset) {
    const bool is_fractional = dataset->has_fractional_weights;
    const bool takes_all = spreads && is_fractional && dataset->n_weighted_rows <= count;
    const double n_all =
        takes_all ? (double)dataset->n_weighted_rows : un_sample_size(dataset, UN_FOR_DIAGNOSIS);
    const int64_t d = dataset->n_cols, n = (int64_t)fmin((double)count, n_all);
    un_coreset c = {.n_plain = n,
                    .n_rows = n,
                    .is_whole = takes_all || (!is_fractional && n_all <= (double)count),
                    .rows = un_matrix(arena, n + FAR_ROWS, d),
                    .data = un_take(arena, 1, sizeof(unnorm_data))};
    double *weights = un_vector(arena, n + FAR_ROWS), total = 0;
    UN_TRY(arena->status);
    un_view raw = un_view_of(dataset, (un_map){0}, UNNORM_DOUBLE);
    un_fill(n, 1, weights);
    UN_TRY(takes_all ? take_all(dataset, random, &c, weights)
                     : un_draw_rows(&raw, random, n, c.rows));
    if (spreads && !c.is_whole)
        UN_TRY(add_far_rows(dataset, spreads, random, &c, weights));
    for (int64_t i = 0; i < c.n_rows; i++)
        total += weights[i];

    *c.data = un_own_rows(c.rows, c.n_rows, d);
    c.data->matrix.weights = takes_all || c.n_rows > n ? weights : NULL;
    c.dataset = un_dataset_of(c.data);
    c.dataset.takes_missing = dataset->takes_missing;
    c.dataset.has_missing = dataset->has_missing;
    c.dataset.mean = dataset->mean;
    c.dataset.n_local_rows = c.dataset.n_rows = c.dataset.n_weighted_rows = c.n_rows;
    c.dataset.total_weight = total;
    c.dataset.validated = true;
    *coreset = c;
    return UNNORM_OK;
}
