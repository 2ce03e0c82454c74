/* The Gaussians of any covariance, and of none, between which a factor analysis lies. */
#ifndef UN_MODELS_FACTOR_BASELINES_H
#define UN_MODELS_FACTOR_BASELINES_H

#include "models/factor/step.h"
#include "stats/pairwise.h"
#include "stats/unrestricted_gaussian.h"

typedef struct un_baselines {
    un_gaussian_fit unrestricted; /* Its covariance is NULL if it is unknown. */
    un_pairwise pairs;            /* All zero unless cells are missing. */
} un_baselines;

/* From the scatter's matrix, if it has one, and its log determinant, which is NaN if singular. */
un_baselines un_baselines_of_whole_rows(const un_scatter *scatter, double log_determinant);

/* Fits them to rows with missing cells, starting from the model, if its options allow the cost. */
unnorm_status un_baselines_for_test(const un_factor_fit *fit, const unnorm_model *model,
                                    un_arena *arena, un_baselines *baselines);

/* Fits them at any cost, and replaces the fit's rough scatter by the best covariance there is. */
unnorm_status un_complete_scatter(un_factor_fit *fit, un_arena *arena, un_baselines *baselines,
                                  un_warnings *warnings);

#endif
