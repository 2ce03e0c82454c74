/* The EM iteration that both models use. */
#ifndef UN_MODELS_FACTOR_STEP_H
#define UN_MODELS_FACTOR_STEP_H

#include "core/em.h"
#include "models/factor/factor.h"
#include "stats/scatter.h"

/* What the steps of one fit share. */
typedef struct un_factor_fit {
    un_dataset *dataset;
    un_scatter scatter;
    double mean_variance;
    double *floors; /* One for each entry of the model's noise. */
} un_factor_fit;

/* Leaves the floors at zero. */
unnorm_status un_factor_open(const unnorm_model *model, un_dataset *dataset, un_arena *arena,
                             un_factor_fit *fit);

/* The E-step's result, for u = (v, 1) and r = x − mean. Each is a mean over all rows, in which a
 * row that lacks column j counts as 0 towards that column's entries. */
typedef struct un_expectations {
    double objective;
    const double *moments;        /* E uuᵀ, packed, over all rows. */
    const double *column_moments; /* The same for each column; NULL if no cell is missing. */
    const double *cross;          /* E u r, (k + 1) × d. */
    const double *squares;        /* r² */
    const double *misfits;        /* (r − Gᵀ E v)² */
} un_expectations;

unnorm_status un_factor_expect(const un_factor_fit *fit, const un_factors *factors, un_arena *arena,
                               un_expectations *result);

/* Gives the mean, unless it is present, and the loadings that are best for the model's noise. */
unnorm_status un_factor_start(const un_factor_fit *fit, unnorm_model *model);

/* These take a un_factor_fit as their state. */
unnorm_status un_factor_step(void *state, unnorm_model *model, un_training *training,
                             un_em_step *step);
bool un_factor_project(void *state, unnorm_model *model);

#endif
