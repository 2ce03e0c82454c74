/* What the two forms of overcomplete ICA's preconditioner share. curvature.c derives it. */
#ifndef UN_MODELS_ICA_CURVATURE_H
#define UN_MODELS_ICA_CURVATURE_H

#include <math.h>

#include "core/model.h"

/* A change of 1 in log α stands for this much growth of its filter. */
static const double GAIN_SHARE = 0.5;

/* The inverse of the curvature of one filter alone. */
static inline double flatness_of(double alpha) {
    return 1 / (0.03 + alpha * sqrt(alpha));
}

/* rough_curvature.c: the hook of optimizer.h. */
unnorm_status un_overcomplete_ica_precondition_once(const unnorm_model *model,
                                                    const double *gradient, double *direction);

#endif
