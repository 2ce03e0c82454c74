/* A histogram counts each column's cells by their distance from the median, in bins that double in
 * width. The wild cells are those beyond a run of empty bins. */
#include "stats/wild_cells.h"

#include <math.h>

#include "data/operations.h"
#include "stats/ranges.h"

enum {
    N_BINS = 64, /* Bin b ends at 2ᵇ⁺¹ spreads, but for the last. */
    LEAST_GAP = 2
};

/* Among few rows, two cells may be wild, but never more than the second share. */
static const double MOST_WILD = 0.02, MOST_WILD_OF_FEW = 0.1;

/* The tile's columns are less their medians. */
static unnorm_status add_to_bins(const void *state, const un_tile *tile, double *sum) {
    const double *spreads = state, *x = tile->x, *weights = tile->weights;
    for (int64_t j = 0; j < tile->n_cols; j++, x += tile->lanes, sum += N_BINS)
        for (int64_t i = 0; i < tile->n_rows; i++) {
            const double distance = fabs(x[i]) / spreads[j];
            sum[distance >= 2 ? un_min(ilogb(distance), N_BINS - 1) : 0] += weights[i];
        }
    return UNNORM_OK;
}

/* The distance, in spreads, beyond which a column's cells are wild. */
static double limit_of(const double *shares, double most_wild) {
    double limit = INFINITY, beyond = 0;
    for (int bin = N_BINS - 1, gap = 0; bin >= 0 && beyond <= most_wild; bin--) {
        if (shares[bin] > 0 && beyond > 0 && gap >= LEAST_GAP)
            limit = ldexp(1, bin + 2); /* Inside the gap, so that rounding decides nothing. */
        gap = shares[bin] > 0 ? 0 : gap + 1;
        beyond += shares[bin];
    }
    return limit;
}

unnorm_status un_ranges_without_wild_cells(un_dataset *dataset, const double *medians,
                                           const double *spreads, un_interval *ranges) {
    const int64_t d = dataset->n_cols;
    UN_TRY(un_column_ranges(dataset, ranges));
    bool any_far = false;
    for (int64_t j = 0; j < d; j++)
        any_far |= fmax(ranges[j].upper - medians[j], medians[j] - ranges[j].lower) >=
                   ldexp(spreads[j], LEAST_GAP + 1);
    if (!any_far)
        return UNNORM_OK;
    UN_ARENA(arena);
    double *shares = un_matrix(&arena, d, N_BINS);
    un_interval *windows = un_take(&arena, 2 * d, sizeof *windows);
    UN_TRY(arena.status);
    un_view centred = un_view_of(dataset, (un_map){.shift = medians}, UNNORM_DOUBLE);
    const un_summand summand = {
        add_to_bins, spreads, d * N_BINS, {.flops_per_row = 20.0 * (double)d}};
    UN_TRY(un_sum_rows(&centred, &summand, shares));
    const double two_rows = 2.5 / un_sample_size(dataset, UN_FOR_DIAGNOSIS);
    const double most_wild = fmin(fmax(MOST_WILD, two_rows), MOST_WILD_OF_FEW) * (1 + 1e-9);
    bool any_wild = false;
    for (int64_t j = 0; j < d; j++) {
        const double limit = limit_of(shares + j * N_BINS, most_wild) * spreads[j];
        windows[j] = (un_interval){medians[j] - limit, medians[j] + limit};
        any_wild |= isfinite(limit);
    }
    if (!any_wild)
        return UNNORM_OK;
    un_interval *inner = windows + d;
    UN_TRY(un_column_ranges_within(dataset, windows, medians, inner));
    for (int64_t j = 0; j < d; j++)
        ranges[j] = inner[j].upper > inner[j].lower ? inner[j] : ranges[j];
    return UNNORM_OK;
}
