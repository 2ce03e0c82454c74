/* Factor analysis by minimum residuals, as steps that the EM estimator takes and accelerates. */
#ifndef UN_MODELS_FACTOR_MINRES_H
#define UN_MODELS_FACTOR_MINRES_H

#include "models/factor/step.h"

typedef struct un_minres {
    const un_factor_fit *fit;
    double *scales; /* 1 over each column's deviation; 0 if it is constant. */
    double
        squared_norm; /* Of the correlations; 0 for sparse rows, as it only shifts the objective. */
} un_minres;

unnorm_status un_minres_open(const un_factor_fit *fit, un_arena *arena, un_minres *minres);

/* Gives each column the noise that its loadings leave. */
void un_minres_set_noise(const un_minres *minres, unnorm_model *model);

/* The two halves of a step. The statistics are k × d. */
unnorm_status un_minres_expect(const un_minres *minres, const unnorm_model *model,
                               double *statistics, un_em_step *step);
unnorm_status un_minres_maximize(const un_minres *minres, unnorm_model *model,
                                 const double *statistics, un_em_step *step);

#endif
