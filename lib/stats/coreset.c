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

typedef struct ranges {
    int64_t d;
    double *middles, *scales; /* A scale is 1 over the half-range, or 0 if there is none. */
} ranges;

static void find_ranges(int64_t n_rows, const double *rows, const ranges *r) {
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
        r->scales[j] = half > 0 ? 1 / half : 0;
    }
}

/* The square root lets far rows of very different sizes all be drawn. */
static double farness(const void *state, const double *row) {
    const ranges *r = state;
    double most = 0;
    for (int64_t j = 0; j < r->d; j++) {
        const double distance = fabs(row[j] - r->middles[j]) * r->scales[j];
        most = distance > most ? distance : most;
    }
    return most > FAR ? sqrt(most) : 0;
}

static unnorm_status add_far_rows(un_dataset *dataset, un_random *random, un_coreset *c,
                                  double *weights) {
    const int64_t d = dataset->n_cols;
    UN_ARENA(arena);
    const ranges r = {d, un_vector(&arena, d), un_vector(&arena, d)};
    UN_TRY(arena.status);
    find_ranges(c->n_plain, c->rows, &r);
    double mean_farness = 0;
    UN_TRY(un_draw_tilted_rows(dataset, &(un_tilt){farness, &r}, random, FAR_ROWS,
                               c->rows + c->n_plain * d, &mean_farness));
    for (; mean_farness > 0 && c->n_rows < c->n_plain + FAR_ROWS; c->n_rows++) {
        const double own = farness(&r, c->rows + c->n_rows * d);
        weights[c->n_rows] = own > 0 ? (double)c->n_plain * mean_farness / (FAR_ROWS * own) : 0;
    }
    return UNNORM_OK;
}

unnorm_status un_coreset_draw(un_dataset *dataset, int64_t count, bool with_far_rows,
                              un_random *random, un_arena *arena, un_coreset *coreset) {
    const int64_t d = dataset->n_cols;
    const double n_all = round(un_diagnostic_rows(dataset));
    const int64_t n = (int64_t)fmin((double)count, n_all);
    un_coreset c = {.n_plain = n,
                    .n_rows = n,
                    .is_whole = n_all <= (double)count,
                    .rows = un_matrix(arena, n + FAR_ROWS, d),
                    .data = un_take(arena, 1, sizeof(unnorm_data))};
    double *weights = un_vector(arena, n + FAR_ROWS), total = 0;
    UN_TRY(arena->status);
    un_view raw = un_view_of(dataset, (un_map){0}, UNNORM_DOUBLE);
    UN_TRY(un_draw_rows(&raw, random, n, c.rows));
    un_fill(n, 1, weights);
    if (with_far_rows && !c.is_whole)
        UN_TRY(add_far_rows(dataset, random, &c, weights));
    for (int64_t i = 0; i < c.n_rows; i++)
        total += weights[i];

    *c.data = un_own_rows(c.rows, c.n_rows, d);
    c.data->matrix.weights = c.n_rows > n ? weights : NULL;
    c.dataset = un_dataset_of(c.data);
    c.dataset.takes_missing = dataset->takes_missing;
    c.dataset.has_missing = dataset->has_missing;
    c.dataset.mean = dataset->mean;
    c.dataset.n_local_rows = c.dataset.n_rows = c.dataset.n_weighted_rows = c.n_rows;
    c.dataset.total_weight = total;
    c.dataset.surveyed = true;
    *coreset = c;
    return UNNORM_OK;
}
