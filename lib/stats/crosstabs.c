/* The levels are read from a draw of rows. If the count then meets another value, more are drawn
 * from among the rows that have one, and it starts again. */
#include "stats/crosstabs.h"

#include <math.h>

#include "data/operations.h"

enum {
    MOST_DRAWN = 1024,
    MISSING = 0
};

/* The number of levels below x. */
static int64_t rank_of(const un_crosstabs *t, int64_t j, double x) {
    const double *levels = t->levels + j * UN_MOST_LEVELS;
    int64_t rank = 0;
    for (int64_t a = 0; a < t->n_levels[j]; a++)
        rank += levels[a] < x;
    return rank;
}

static bool is_level(const un_crosstabs *t, int64_t j, int64_t rank, double x) {
    return rank < t->n_levels[j] && t->levels[j * UN_MOST_LEVELS + rank] == x;
}

static bool is_new(const un_crosstabs *t, int64_t j, double x) {
    return !isnan(x) && !is_level(t, j, rank_of(t, j, x), x);
}

static unnorm_status add_levels(un_crosstabs *t, const double *rows, int64_t n_rows) {
    for (int64_t at = 0; at < n_rows * t->n_cols; at++) {
        const int64_t j = at % t->n_cols;
        if (!is_new(t, j, rows[at]))
            continue;
        if (t->n_levels[j] == UN_MOST_LEVELS)
            return UN_FAIL(UNNORM_ERROR_DATA,
                           "column %" PRId64 " takes over %d values, so it is no ordinal item; "
                           "bin it, or use ordinary correlations",
                           j, UN_MOST_LEVELS);
        double *levels = t->levels + j * UN_MOST_LEVELS;
        int64_t a = t->n_levels[j]++;
        for (; a > 0 && levels[a - 1] > rows[at]; a--)
            levels[a] = levels[a - 1];
        levels[a] = rows[at];
    }
    return UNNORM_OK;
}

static double weigh_if_new(const void *state, const double *row, double weight) {
    (void)weight;
    const un_crosstabs *t = state;
    for (int64_t j = 0; j < t->n_cols; j++)
        if (is_new(t, j, row[j]))
            return 1;
    return 0;
}

/* The last entry of the sum is the weight of the cells that are no level. One column's rows of
 * shares are done at a time, so that they stay in cache. */
static unnorm_status add_tables(const void *state, const un_tile *tile, double *sum) {
    const un_crosstabs *t = state;
    const int64_t d = tile->n_cols, n = tile->n_rows;
    const double *x = tile->x, *weights = tile->weights;
    int64_t *codes = tile->scratch;
    for (int64_t j = 0; j < d; j++) {
        for (int64_t i = 0; i < n; i++) {
            const double cell = x[j * tile->lanes + i];
            const int64_t rank = rank_of(t, j, cell);
            const bool is_known = is_level(t, j, rank, cell);
            codes[i * d + j] = is_known ? t->firsts[j] + rank : MISSING;
            if (!is_known && !isnan(cell))
                sum[t->blocks[d]] += weights[i];
        }
    }
    for (int64_t j = 0; j < d; j++) {
        for (int64_t i = 0; i < n; i++) {
            const int64_t *row = codes + i * d;
            if (row[j] == MISSING)
                continue;
            double *shares = sum + t->blocks[j] + (row[j] - t->firsts[j]) * t->firsts[j + 1];
            const double weight = weights[i];
            for (int64_t other = 0; other <= j; other++)
                shares[row[other]] += weight;
        }
    }
    return UNNORM_OK;
}

static unnorm_status count(un_view *view, un_arena *arena, un_crosstabs *t) {
    const int64_t d = t->n_cols;
    t->firsts[0] = 1;
    for (int64_t j = 0; j < d; j++) {
        t->firsts[j + 1] = t->firsts[j] + t->n_levels[j];
        t->blocks[j + 1] = un_plus(t->blocks[j], t->n_levels[j] * t->firsts[j + 1]);
    }
    const int64_t length = un_plus(t->blocks[d], 1);
    t->shares = un_vector(arena, length);
    UN_TRY(arena->status);
    const un_needs needs = {.flops_per_row = 8 * (double)d * (double)(d + 16), .panels = d};
    return un_sum_rows(view, &(un_summand){add_tables, t, length, needs}, t->shares);
}

unnorm_status un_crosstabs_of(un_dataset *dataset, un_arena *arena, un_crosstabs *tables) {
    const int64_t d = dataset->n_cols, n_drawn = un_min(dataset->n_rows, MOST_DRAWN);
    *tables = (un_crosstabs){.n_cols = d,
                             .n_levels = un_take(arena, d, sizeof(int64_t)),
                             .levels = un_matrix(arena, d, UN_MOST_LEVELS),
                             .firsts = un_take(arena, d + 1, sizeof(int64_t)),
                             .blocks = un_take(arena, d + 1, sizeof(int64_t))};
    UN_TRY(arena->status);
    UN_ARENA(work);
    double *rows = un_matrix(&work, n_drawn, d), *weights = un_vector(&work, n_drawn);
    UN_TRY(work.status);
    un_view view = un_view_of(dataset, (un_map){0}, UNNORM_DOUBLE);
    un_random random = un_random_seeded(0);
    UN_TRY(un_draw_rows(&view, &random, n_drawn, rows));
    for (int64_t n_known = 0;; n_known = tables->firsts[d]) {
        UN_TRY(add_levels(tables, rows, n_drawn));
        UN_TRY(count(&view, arena, tables));
        if (tables->shares[tables->blocks[d]] == 0)
            return UNNORM_OK;
        if (tables->firsts[d] == n_known)
            return UN_FAIL(UNNORM_ERROR_DATA, "the stream gave other rows on another pass");
        UN_TRY(un_draw_tilted_rows(dataset, &(un_tilt){weigh_if_new, tables}, &random, n_drawn,
                                   rows, weights));
    }
}
