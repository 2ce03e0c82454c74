#include "stats/pairwise.h"

#include <math.h>

#include "data/operations.h"
#include "numeric/dense.h"
#include "numeric/products.h"

/* With o marking the observed cells, and x = 0 in the others, the sum is these d × d blocks and
 * then the weight of the rows that have a cell. */
enum {
    COUNTS,   /* o oᵀ */
    SUMS,     /* x oᵀ */
    SQUARES,  /* x² oᵀ */
    PRODUCTS, /* x xᵀ */
    N_BLOCKS
};

static unnorm_status add_pairs(const void *state, const un_tile *tile, double *sum) {
    (void)state;
    const int64_t d = tile->n_cols, lanes = tile->lanes, size = d * lanes;
    const double *cells = tile->x, *weights = tile->weights;
    double *weighted = tile->scratch, *observed = weighted + 3 * size, *x = observed + size;
    double *has_any = x + size;
    un_fill(lanes, 0, has_any);
    for (int64_t j = 0; j < d; j++) {
        for (int64_t i = 0, at = j * lanes; i < lanes; i++, at++) {
            observed[at] = isnan(cells[at]) ? 0 : 1;
            x[at] = isnan(cells[at]) ? 0 : cells[at];
            has_any[i] = isnan(cells[at]) ? has_any[i] : 1;
            weighted[COUNTS * size + at] = weights[i] * observed[at];
            weighted[SUMS * size + at] = weights[i] * x[at];
            weighted[SQUARES * size + at] = weights[i] * x[at] * x[at];
        }
    }
    const un_products *products = un_products_for(UNNORM_DOUBLE);
    products->add_outer(3 * d, d, lanes, weighted, observed, sum);
    products->add_outer(d, d, lanes, weighted + SUMS * size, x, sum + PRODUCTS * d * d);
    sum[N_BLOCKS * d * d] += un_dot(lanes, weights, has_any);
    return UNNORM_OK;
}

/* The variance of column i in the rows that have j too, and 0 if it is only rounding. */
static double variance_within(const double *sums, int64_t d, int64_t i, int64_t j) {
    const double *at = sums + i * d + j, share = at[COUNTS * d * d];
    const double square = at[SQUARES * d * d] / share;
    const double variance = square - pow(at[SUMS * d * d] / share, 2);
    return variance > 1e-12 * square ? variance : 0;
}

unnorm_status un_pairwise_of(un_dataset *dataset, un_arena *arena, un_pairwise *pairs) {
    const int64_t d = dataset->n_cols, length = un_plus(un_times(N_BLOCKS * d, d), 1);
    *pairs = (un_pairwise){un_matrix(arena, d, d), un_matrix(arena, d, d), un_vector(arena, d)};
    UN_TRY(arena->status);
    UN_ARENA(work);
    double *sums = un_vector(&work, length);
    UN_TRY(work.status);
    un_view centred = un_view_of(dataset, (un_map){.shift = dataset->mean}, UNNORM_DOUBLE);
    const un_needs needs = {.flops_per_row = 8 * (double)d * (double)d, .panels = 5 * d + 1};
    UN_TRY(un_sum_rows(&centred, &(un_summand){add_pairs, NULL, length, needs}, sums));
    if (!isfinite(un_largest(length, sums)))
        return UN_FAIL(UNNORM_ERROR_DATA, "the variance of a column overflows; rescale the data");

    pairs->share_of_rows = sums[length - 1];
    const double *firsts = sums + SUMS * d * d;
    for (int64_t i = 0; i < d; i++) {
        pairs->variances[i] = variance_within(sums, d, i, i);
        for (int64_t j = 0; j <= i; j++) {
            const double share = pairs->shares[i * d + j] = pairs->shares[j * d + i] =
                sums[i * d + j];
            if (share == 0)
                continue;
            const double unit =
                sqrt(variance_within(sums, d, i, j)) * sqrt(variance_within(sums, d, j, i));
            const double product =
                sums[(PRODUCTS * d + i) * d + j] - firsts[i * d + j] * firsts[j * d + i] / share;
            pairs->correlations[i * d + j] = pairs->correlations[j * d + i] =
                unit > 0 ? product / share / unit : 0;
        }
    }
    return UNNORM_OK;
}

unnorm_status un_check_pairs_are_seen(const un_pairwise *pairs, int64_t d, const char *cure) {
    for (int64_t at = 0; at < d * d; at++)
        if (pairs->shares[at] == 0)
            return UN_FAIL(UNNORM_ERROR_DATA,
                           "no row has both column %" PRId64 " and column %" PRId64
                           ", so their correlation is unknown; %s",
                           at / d, at % d, cure);
    return UNNORM_OK;
}
