/* The entropy comes from spacings (Vasicek 1976). A value that holds a share p of the sample, and
 * stands for a stretch of width w, adds p log(w/p). Its width is measured on the side where its
 * neighbours are closer, so that a gap between clusters counts for nothing. */
#include "stats/spreads.h"

#include <float.h>
#include <math.h>

#include "data/operations.h"
#include "numeric/dense.h"

enum {
    MOST_ROWS = 256,
    VALUES_PER_SPACING = 32,
    WIDTH = 16 /* Columns that are sorted together. */
};

static void order_pair(double *restrict low, double *restrict high) {
    _Pragma("GCC unroll 1") for (int c = 0; c < WIDTH; c++) {
        const double least = low[c] < high[c] ? low[c] : high[c];
        const double most = low[c] > high[c] ? low[c] : high[c];
        low[c] = least;
        high[c] = most;
    }
}

/* Sorts each column of the n × WIDTH cells by Batcher's merge exchange. Its comparisons do not
 * depend on the values, so the columns share vector instructions. */
static void sort_columns(int64_t n, double *cells) {
    int64_t top = 1;
    while (2 * top < n)
        top *= 2;
    for (int64_t bit = top; bit > 0; bit /= 2)
        for (int64_t span = 2 * top; span > bit; span /= 2) {
            const bool is_first = span == 2 * top;
            const int64_t distance = is_first ? bit : span - bit;
            for (int64_t i = 0; i + distance < n; i++)
                if (((i & bit) == 0) == is_first)
                    order_pair(cells + i * WIDTH, cells + (i + distance) * WIDTH);
        }
}

/* Missing cells come last, as infinities. */
static void sort_from(int64_t n, int64_t d, const double *rows, int64_t first, double *sorted) {
    for (int64_t i = 0; i < n; i++)
        for (int64_t c = 0; c < un_min(WIDTH, d - first); c++) {
            const double cell = rows[i * d + first + c];
            sorted[i * WIDTH + c] = isnan(cell) ? INFINITY : cell;
        }
    sort_columns(n, sorted);
}

/* Keeps one of each run of values that differ by rounding at most, and returns how many remain. */
static int64_t count_ties(int64_t n, double deviation, double *values, double *counts) {
    int64_t last = 0;
    counts[0] = 1;
    for (int64_t i = 1; i < n; i++) {
        if (values[i] - values[last] > 16 * DBL_EPSILON * (fabs(values[i]) + deviation)) {
            values[++last] = values[i];
            counts[last] = 0;
        }
        counts[last]++;
    }
    return last + 1;
}

/* The third least gap, which is steadier than the least. */
static double resolution_of(int64_t n_values, const double *values) {
    double least[3] = {INFINITY, INFINITY, INFINITY};
    for (int64_t v = 1; v < n_values; v++) {
        double gap = values[v] - values[v - 1];
        if (gap >= least[2])
            continue;
        for (int i = 0; i < 3; i++) {
            const double larger = fmax(gap, least[i]);
            least[i] = fmin(gap, least[i]);
            gap = larger;
        }
    }
    return least[2];
}

static double spread_of(int64_t n, int64_t n_values, const double *values, const double *counts) {
    if (n_values < 2)
        return INFINITY;
    const int64_t m = 1 + n_values / VALUES_PER_SPACING;
    /* The lesser of two random spacings is short of their mean by about this factor. */
    const double shortfall = 1 + 2.5 / (double)m;
    const double lone_factor = shortfall * (double)n / (double)m;
    double entropy = 0, product = 1; /* Values that occur once share a logarithm. */
    for (int64_t v = 0; v < n_values; v++) {
        const double below = v >= m ? values[v] - values[v - m] : INFINITY;
        const double above = v + m < n_values ? values[v + m] - values[v] : INFINITY;
        const double spacing = below < above ? below : above;
        if (counts[v] > 1) {
            const double share = counts[v] / (double)n;
            entropy += share * log(spacing / (double)m / share);
        } else {
            product *= spacing * lone_factor;
        }
        if (v == n_values - 1 || product < 1e-100 || product > 1e100) {
            entropy += log(product) / (double)n;
            product = 1;
        }
    }
    return exp(entropy) / sqrt(2 * M_PI * M_E);
}

unnorm_status un_column_spreads(un_dataset *dataset, const double *variances,
                                const un_spreads *found) {
    const int64_t d = dataset->n_cols,
                  n = (int64_t)fmin(MOST_ROWS, un_sample_size(dataset, UN_FOR_DIAGNOSIS));
    UN_ARENA(arena);
    double *rows = un_matrix(&arena, n, d), *sorted = un_matrix(&arena, n, WIDTH);
    double *values = un_vector(&arena, n), *counts = un_vector(&arena, n);
    UN_TRY(arena.status);
    un_view raw = un_view_of(dataset, (un_map){0}, UNNORM_DOUBLE);
    un_random random = un_random_seeded(0);
    UN_TRY(un_draw_rows(&raw, &random, n, rows));
    double *spreads = found->spreads, widest = 0;
    for (int64_t j = 0; j < d; j++) {
        if (j % WIDTH == 0)
            sort_from(n, d, rows, j, sorted);
        int64_t n_cells = 0;
        for (; n_cells < n && sorted[n_cells * WIDTH + j % WIDTH] < INFINITY; n_cells++)
            values[n_cells] = sorted[n_cells * WIDTH + j % WIDTH];
        if (n_cells == 0)
            values[n_cells++] = dataset->mean[j];
        found->medians[j] = values[n_cells / 2];
        const double quartile_range = values[3 * n_cells / 4] - values[n_cells / 4];
        const int64_t n_values = count_ties(n_cells, quartile_range, values, counts);
        found->resolutions[j] = resolution_of(n_values, values);
        spreads[j] = spread_of(n_cells, n_values, values, counts);
        widest = isfinite(spreads[j]) ? fmax(widest, spreads[j]) : widest;
    }
    for (int64_t j = 0; j < d; j++)
        spreads[j] = fmin(sqrt(variances[j]), widest > 0 ? fmin(spreads[j], widest) : INFINITY);
    return UNNORM_OK;
}
