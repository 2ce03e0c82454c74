/* What the files that fit a mixture share. */
#ifndef UN_MODELS_MIXTURE_FITTING_H
#define UN_MODELS_MIXTURE_FITTING_H

#include "models/mixture/mixture.h"

typedef struct un_mixture_fit {
    un_mixture_layout layout;
    const double *variances; /* Of each column; their mean stands in for a constant one's. */
    const double *floors;    /* The least variance in each column. */
    int64_t n_starts;        /* So far. */
    bool own_order;          /* The caller gave no array, so the components may be sorted. */
    unnorm_precision precision;
    double last_objective;
    un_mixture_factors factors;
    double *sums;
    double *work, *floor_work; /* Each of 2 covariances and 2 rows. */
} un_mixture_fit;

/* Replaces a covariance S by the likeliest Σ for it that has Σ − diag(floors) positive
 * semi-definite, and says whether that changed it. The floors are multiplied by `slack`. */
unnorm_status un_mixture_floor(const un_mixture_fit *fit, double slack, double *covariance,
                               bool *floored);

/* An earlier component that cannot be told from component k, or −1. */
int64_t un_mixture_twin(const unnorm_model *model, int64_t k);

unnorm_status un_mixture_start(void *state, unnorm_model *model, un_training *training);
unnorm_status un_mixture_finish(void *state, unnorm_model *model, un_training *training);

#endif
