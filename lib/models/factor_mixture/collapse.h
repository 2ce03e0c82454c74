/* Where a mixture of factor analysers would be singular without its floor of noise. */
#ifndef UN_MODELS_FACTOR_MIXTURE_COLLAPSE_H
#define UN_MODELS_FACTOR_MIXTURE_COLLAPSE_H

#include "models/factor_mixture/fitting.h"

typedef struct un_mfa_collapse {
    bool *is_dependent;  /* For each column: it is constant, or follows from others, in all rows. */
    bool *has_collapsed; /* For each component: it is singular in other columns than those. */
} un_mfa_collapse;

unnorm_status un_mfa_find_collapse(const un_mfa_fit *fit, const unnorm_model *model,
                                   un_arena *arena, un_mfa_collapse *found);

/* A floor this high bounds what a component can gain by collapsing, and healthy ones reach it too.
 * So noise at such a floor is no sign of collapse. */
static inline bool un_mfa_is_regularized(const unnorm_model *model) {
    return model->options[MFA_NOISE_FLOOR] >= 0.01;
}

/* Noise that is fixed is never at the floor. */
bool un_mfa_is_floored(const un_mfa_fit *fit, const unnorm_model *model, int64_t component,
                       int64_t j);

#endif
