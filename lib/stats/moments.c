#include "stats/moments.h"

#include <math.h>

#include "data/operations.h"
#include "numeric/blas.h"
#include "numeric/dense.h"

/* The sum holds Σ w x xᵀ in its lower triangle, then Σ w x. */
static unnorm_status add_moments(const void *state, const un_tile *tile, double *sum) {
    const un_dataset *dataset = state;
    const int64_t d = tile->n_cols, lanes = tile->lanes;
    const double *x = tile->x, *weights = tile->weights;
    double *roots = tile->scratch, *scaled = roots + lanes;
    bool as_it_is = !dataset->has_missing;
    for (int64_t i = 0; i < lanes; i++) {
        roots[i] = sqrt(weights[i]);
        as_it_is &= weights[i] == 1;
    }
    for (int64_t j = 0; j < d && !as_it_is; j++)
        for (int64_t i = 0; i < lanes; i++)
            scaled[j * lanes + i] = isnan(x[j * lanes + i]) ? 0 : roots[i] * x[j * lanes + i];
    const double *panel = as_it_is ? x : scaled;
    for (int64_t j = 0; j < d; j++)
        sum[d * d + j] += un_dot(lanes, roots, panel + j * lanes);
    un_add_gram_f64(d, lanes, panel, sum);
    return UNNORM_OK;
}

/* Moments are taken about the survey's mean, and what is left of the mean corrects both. */
unnorm_status un_covariance(un_dataset *dataset, double *mean, double *covariance) {
    const int64_t d = dataset->n_cols;
    UN_ARENA(arena);
    double *moments = un_matrix(&arena, d + 1, d);
    UN_TRY(arena.status);
    un_view centred = un_view_of(dataset, (un_map){.shift = dataset->mean}, UNNORM_DOUBLE);
    const un_summand summand = {
        .add = add_moments,
        .state = dataset,
        .length = (d + 1) * d,
        .needs = {.flops_per_row = (double)d * (double)(d + 4), .panels = d + 1}};
    UN_TRY(un_sum_rows(&centred, &summand, moments));

    const double *offset = moments + d * d;
    for (int64_t i = 0; i < d; i++) {
        mean[i] = dataset->mean[i] + offset[i];
        for (int64_t j = 0; j <= i; j++)
            covariance[i * d + j] = covariance[j * d + i] =
                moments[i * d + j] - offset[i] * offset[j];
        if (!isfinite(covariance[i * d + i]))
            return UN_FAIL(UNNORM_ERROR_DATA,
                           "the variance of column %" PRId64 " overflows; rescale it", i);
    }
    return UNNORM_OK;
}
