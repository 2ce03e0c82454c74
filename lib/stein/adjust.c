/* The regression adjustment of the parametric bootstrap.
 *
 * T grows with its scale D, the mean of h(x, x), and a refit's D is biased. A fitted correlation
 * matrix is worse conditioned than the true one, for example, and a refitted one is worse again. On
 * 50 Gaussian rows of 13 columns, nearly every refit has a greater T than the rows themselves. So
 * log T is regressed on log D, and the test ranks the residuals.
 *
 * The tested rows enter the regression just as a simulated sample does. So where the plain
 * bootstrap is exact, this one is too. */
#include <float.h>

#include "numeric/dense.h"
#include "stein/statistic.h"

enum {
    FEWEST_DRAWS = 10
};

/* The slope is near 1. The limits keep tested rows that are far from all the draws from bending the
 * line to themselves. */
static const double STEEPEST = 2;

/* h goes in the scratch that the features no longer need. */
static unnorm_status add_diagonal(const void *state, const un_tile *tile, double *sum) {
    const un_stein_features *features = state;
    const double *weights = tile->weights;
    double *h = (double *)tile->scratch + features->kernel.n_features * tile->lanes;
    UN_TRY(un_stein_features_of(features, tile));
    un_stein_kernels_for(UNNORM_DOUBLE)->diagonal(&features->kernel, tile->scratch, tile->lanes, h);
    for (int64_t i = 0; i < tile->n_rows; i++)
        *sum += weights[i] > 0 ? weights[i] * h[i] : 0;
    return UNNORM_OK;
}

unnorm_status un_stein_scale(un_dataset *dataset, const un_stein_features *features,
                             double *scale) {
    un_view raw = un_view_of(dataset, (un_map){0}, UNNORM_DOUBLE);
    const un_summand summand = {add_diagonal, features, 1, un_stein_needs(features, 8)};
    return un_sum_rows(&raw, &summand, scale);
}

static double second_largest(double first, int64_t n_others, const double *others) {
    double largest = first, second = 0;
    for (int64_t b = 0; b < n_others; b++) {
        second = fmax(second, fmin(largest, others[b]));
        largest = fmax(largest, others[b]);
    }
    return second;
}

void un_stein_adjust(double value, double scale, int64_t n_draws, double *draws, double *scales) {
    /* A scale beyond all the others is evidence against the model, and is not discounted. */
    const double cap = second_largest(scale, n_draws, scales), own = fmin(scale, cap);
    if (n_draws < FEWEST_DRAWS || !(value > 0 && own > 0))
        return;
    /* x = log D and y = log T are measured from the tested rows, which so add only to the count. */
    double x = 0, y = 0, xx = 0, xy = 0;
    for (int64_t b = 0; b < n_draws; b++) {
        const double log_ratio = log(fmax(draws[b] / value, DBL_EPSILON));
        scales[b] = log(fmax(fmin(scales[b], cap) / own, DBL_EPSILON));
        x += scales[b];
        y += log_ratio;
        xx += scales[b] * scales[b];
        xy += scales[b] * log_ratio;
    }
    const double count = (double)n_draws + 1, spread = xx - x * x / count;
    const double slope = spread > 0 ? fmin(fmax((xy - x * y / count) / spread, 0), STEEPEST) : 0;
    for (int64_t b = 0; b < n_draws; b++)
        draws[b] *= exp(-slope * scales[b]);
}
