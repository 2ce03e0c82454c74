/* What the files that fit a mixture share. */
#ifndef UN_MODELS_MIXTURE_FITTING_H
#define UN_MODELS_MIXTURE_FITTING_H

#include "models/mixture/mixture.h"

typedef struct un_mixture_fit {
    un_mixture_layout layout;
    /* One for each column. */
    const double *variances; /* Their mean stands in for a constant column's. */
    const double *medians;   /* Rows are taken about these, which no wild cell can move. */
    const double *spreads;   /* See stats/spreads.h. */
    const double *floors;    /* The least variance. */
    int64_t n_starts;        /* So far. */
    bool own_order;          /* The caller gave no array, so the components may be sorted. */
    unnorm_precision precision;
    double last_objective;
    un_mixture_factors factors;
    double *sums;
    double *work, *floor_work; /* Each of 2 covariances and 3 rows. */
} un_mixture_fit;

double un_mixture_column_floor(const unnorm_model *model, double variance, double spread,
                               double resolution);

/* The least variance in each column for covariance `index`. It lies in `floor_work`, and lasts
 * until the next call. */
const double *un_mixture_floors(const un_mixture_fit *fit, const unnorm_model *model,
                                int64_t index);

/* Replaces a covariance S by the likeliest Σ for it that has Σ − slack · diag(floors) positive
 * semi-definite, and counts the directions in which that raised it. */
unnorm_status un_mixture_floor(const un_mixture_fit *fit, const double *floors, double slack,
                               double *covariance, int64_t *n_raised);

/* Puts one of the model's own covariances on or above its floor. */
unnorm_status un_mixture_restore_floor(const un_mixture_fit *fit, unnorm_model *model,
                                       int64_t index);

/* An EM step on any rows. Without a gradient, it finds none. */
unnorm_status un_mixture_step(un_mixture_fit *fit, unnorm_model *model, un_dataset *dataset,
                              un_em_step *found);

/* Widens each covariance that is thinner than the data as a whole, up to the columns' spreads, and
 * says whether there was any. */
unnorm_status un_mixture_widen_collapsed(const un_mixture_fit *fit, unnorm_model *model, bool *any);

/* Fills the rest of a score, whose objective is given, on any rows. */
unnorm_status un_mixture_score(un_mixture_fit *fit, unnorm_model *model, un_dataset *dataset,
                               un_em_score *score);

/* An earlier component that cannot be told from component k, or −1. */
int64_t un_mixture_twin(const unnorm_model *model, int64_t k);

unnorm_status un_mixture_start(void *state, unnorm_model *model, un_training *training);
unnorm_status un_mixture_finish(void *state, unnorm_model *model, un_training *training);

#endif
