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
    VALUES_PER_SPACING = 32
};

/* A merge sort without branches, several times as fast as qsort. Returns `x` or `spare`. */
static double *sorted(int64_t n, double *x, double *spare) {
    for (int64_t run = 1; run < n; run *= 2) {
        for (int64_t first = 0; first < n; first += 2 * run) {
            const int64_t middle = un_min(first + run, n), end = un_min(middle + run, n);
            int64_t a = first, b = middle, to = first;
            while (a < middle && b < end) {
                const bool second = x[b] < x[a];
                spare[to++] = x[second ? b : a];
                a += !second;
                b += second;
            }
            while (to < end)
                spare[to++] = x[a < middle ? a++ : b++];
        }
        double *merged = spare;
        spare = x;
        x = merged;
    }
    return x;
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
    double entropy = 0;
    for (int64_t v = 0; v < n_values; v++) {
        const double below = v >= m ? values[v] - values[v - m] : INFINITY;
        const double above = v + m < n_values ? values[v + m] - values[v] : INFINITY;
        const double width = fmin(below, above) / (double)m * (counts[v] > 1 ? 1 : shortfall);
        const double share = counts[v] / (double)n;
        entropy += share * log(width / share);
    }
    return exp(entropy) / sqrt(2 * M_PI * M_E);
}

unnorm_status un_column_spreads(un_dataset *dataset, const double *variances,
                                const un_spreads *found) {
    const int64_t d = dataset->n_cols,
                  n = (int64_t)fmin(MOST_ROWS, un_sample_size(dataset, UN_FOR_DIAGNOSIS));
    UN_ARENA(arena);
    double *rows = un_matrix(&arena, n, d), *cells = un_matrix(&arena, 3, n);
    UN_TRY(arena.status);
    un_view raw = un_view_of(dataset, (un_map){0}, UNNORM_DOUBLE);
    un_random random = un_random_seeded(0);
    UN_TRY(un_draw_rows(&raw, &random, n, rows));
    double *spreads = found->spreads, *counts = cells + 2 * n, widest = 0;
    for (int64_t j = 0; j < d; j++) {
        int64_t n_cells = 0;
        for (int64_t i = 0; i < n; i++)
            if (!isnan(rows[i * d + j]))
                cells[n_cells++] = rows[i * d + j];
        if (n_cells == 0)
            cells[n_cells++] = dataset->mean[j];
        double *values = sorted(n_cells, cells, cells + n);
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
