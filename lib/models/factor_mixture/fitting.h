/* What the files that fit a mixture of factor analysers share. */
#ifndef UN_MODELS_FACTOR_MIXTURE_FITTING_H
#define UN_MODELS_FACTOR_MIXTURE_FITTING_H

#include "models/factor_mixture/factor_mixture.h"
#include "stats/coreset.h"
#include "stats/spreads.h"

typedef struct un_mfa_fit {
    bool has_missing;
    bool own_order;    /* The caller gave no array, so components and factors may be sorted. */
    int64_t n_starts;  /* So far. */
    double *variances; /* Of each column. */
    un_spreads columns;
    double *floors;      /* The least ψ of each column. */
    double *least_trial; /* The least noise that an extrapolation may try; NULL in online EM. */
    double *long_step;   /* The noise that the M-step proposes to the line search. */
    bool has_long_step;
} un_mfa_fit;

/* A partition of a coreset's rows, as a label for each. */

enum {
    MFA_N_RECIPES = 6
};

/* Makes the partition of recipe `index`, or of the model's means if it has them. A `thorough` one
 * compares several clusterings. A refusal (see un_is_refusal) says nothing of the other recipes. */
unnorm_status un_mfa_partition(const un_mfa_fit *fit, const unnorm_model *model,
                               const un_coreset *coreset, int64_t index, bool thorough,
                               un_random *random, int64_t *labels);

/* Gives the absent arrays the values that describe each part. */
unnorm_status un_mfa_fill_from_partition(const un_mfa_fit *fit, unnorm_model *model,
                                         const un_coreset *coreset, const int64_t *labels,
                                         un_random *random);

static inline double un_coreset_weight(const un_coreset *coreset, int64_t row) {
    const double *weights = coreset->data->matrix.weights;
    return weights ? weights[row] : 1;
}

/* Gives each collapsed component its columns' spreads as noise where it is at the floor, and says
 * whether there was any. */
unnorm_status un_mfa_widen_collapsed(const un_mfa_fit *fit, unnorm_model *model, bool *any);

/* Members of un_em_ops, which take a un_mfa_fit as their state. */
unnorm_status un_mfa_start(void *state, unnorm_model *model, un_training *training);
unnorm_status un_mfa_assess(void *state, unnorm_model *model, un_training *training,
                            un_em_score *score);
unnorm_status un_mfa_finish(void *state, unnorm_model *model, un_training *training);

#endif
