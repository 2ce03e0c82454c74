/* The Stein statistic in its two forms, and its draws. */
#ifndef UN_STEIN_STATISTIC_H
#define UN_STEIN_STATISTIC_H

#include <unnorm/estimator.h>

#include "stein/features.h"

enum {
    UN_STEIN_LANES =
        144, /* No large power of two, so that a panel's features share no cache set. */
    UN_STEIN_LANDMARKS = 256
};

/* g(y) = Σⱼ coefficientⱼ h(y, pointⱼ). The points' features are in panels that follow one another,
 * and spare lanes hold zeros. */
typedef struct un_stein_witness {
    int64_t n_panels, lanes;
    double *panels, *coefficients;
} un_stein_witness;

typedef struct un_stein_statistic {
    un_stein_features features;
    double value;
    un_stein_witness witness;
} un_stein_statistic;

/* Given the features, fills in the rest from validated rows, and writes n_draws ≥ 0 values of the
 * statistic under random signs. The witness lives in `arena`. */
typedef unnorm_status un_stein_form_fn(un_dataset *dataset, un_random *random, int64_t n_draws,
                                       double *draws, un_arena *arena,
                                       un_stein_statistic *statistic);

un_stein_form_fn un_stein_quadratic, un_stein_linear;

/* The witness at each row, as a function of rows in the data's coordinates. */
un_row_function un_stein_witness_function(const un_stein_statistic *statistic);

/* The parametric bootstrap. */
typedef struct un_stein_refits {
    const unnorm_estimator *estimator;
    const unnorm_model *model;
    un_stein_form_fn *form;
    bool whitened;
    int64_t n_fitted, n_tested; /* Both 0 if signs will do. */
    bool held_out;              /* Otherwise the fewer rows are among the others. */
} un_stein_refits;

static inline int64_t un_stein_n_simulated(const un_stein_refits *r) {
    return r->held_out ? r->n_fitted + r->n_tested : un_max(r->n_fitted, r->n_tested);
}

/* Writes up to *n_draws values of the statistic and of its scale, and lowers that by the refits
 * that failed. The tested rows supply any given columns. */
unnorm_status un_stein_refit(const un_stein_refits *refits, un_dataset *dataset, un_random *random,
                             int64_t *n_draws, double *draws, double *scales,
                             un_warnings *warnings);

/* The mean of h(x, x) over validated rows, which is also T's mean under random signs. */
unnorm_status un_stein_scale(un_dataset *dataset, const un_stein_features *features, double *scale);

/* Moves each draw from its own scale to that of the tested rows, whose statistic is `value`. It
 * overwrites `scales`. */
void un_stein_adjust(double value, double scale, int64_t n_draws, double *draws, double *scales);

/* Roughly, to simulate and fit the rows once. */
double un_stein_refit_flops(const un_stein_refits *refits, const un_stein_features *features);

#endif
