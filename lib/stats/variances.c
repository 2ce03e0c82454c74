#include "stats/variances.h"

#include <float.h>
#include <math.h>

#include "data/operations.h"
#include "numeric/dense.h"

/* For each column, the sum holds Σ w, Σ w x and Σ w x² over its observed cells. */
static unnorm_status add_powers(const void *state, const un_tile *tile, double *sum) {
    (void)state;
    const int64_t lanes = tile->lanes;
    const double *weights = tile->weights, *x = tile->x;
    double *terms = tile->scratch, weight = 0;
    for (int64_t i = 0; i < lanes; i++)
        weight += weights[i];
    for (int64_t j = 0; j < tile->n_cols; j++, x += lanes, sum += 3) {
        for (int64_t i = 0; i < lanes; i++)
            terms[i] = weights[i] * x[i];
        const double squares = un_dot(lanes, terms, x);
        if (!isnan(squares)) {
            sum[0] += weight;
            sum[1] += un_dot(lanes, weights, x);
            sum[2] += squares;
            continue;
        }
        for (int64_t i = 0; i < lanes; i++)
            if (!isnan(x[i])) {
                sum[0] += weights[i];
                sum[1] += terms[i];
                sum[2] += terms[i] * x[i];
            }
    }
    return UNNORM_OK;
}

unnorm_status un_column_scales(un_dataset *dataset, double *variances) {
    const int64_t d = dataset->n_cols;
    UN_ARENA(arena);
    double *powers = un_matrix(&arena, d, 3), mean_variance = 0;
    UN_TRY(arena.status);
    un_view centred = un_view_of(dataset, (un_map){.shift = dataset->mean}, UNNORM_DOUBLE);
    const un_summand summand = {.add = add_powers,
                                .length = 3 * d,
                                .needs = {.flops_per_row = 5.0 * (double)d, .panels = 1}};
    UN_TRY(un_sum_rows(&centred, &summand, powers));
    for (int64_t j = 0; j < d; j++) {
        const double *p = powers + 3 * j, offset = p[0] > 0 ? p[1] / p[0] : 0;
        variances[j] = p[0] > 0 ? p[2] / p[0] - offset * offset : 0;
        /* A coreset has the mean of all the rows, so its constant columns may be far from that. */
        const double rounding = DBL_EPSILON * fabs(dataset->mean[j]) +
                                sqrt(DBL_EPSILON * (double)dataset->n_rows) * fabs(offset);
        if (isfinite(variances[j]) && sqrt(fabs(variances[j])) <= rounding)
            variances[j] = 0;
        if (!(variances[j] < 1e280) || (variances[j] != 0 && variances[j] < 1e-280))
            return UN_FAIL(UNNORM_ERROR_DATA,
                           "the variance of column %" PRId64 " is out of range; rescale it", j);
        mean_variance += variances[j] / (double)d;
    }
    for (int64_t j = 0; j < d; j++)
        if (variances[j] == 0)
            variances[j] = mean_variance > 0 ? mean_variance : 1;
    return UNNORM_OK;
}
