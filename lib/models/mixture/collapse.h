/* Collapse under a constraint that ties the components together. Such a covariance may lie far
 * above the floor though its rows lie in a plane, so only the M-step can tell. */
#ifndef UN_MODELS_MIXTURE_COLLAPSE_H
#define UN_MODELS_MIXTURE_COLLAPSE_H

#include "models/mixture/fitting.h"

/* Leaves its findings in the array MIXTURE_COLLAPSED, until un_mixture_finish(). `own` holds the
 * floored covariances before the constraint, or is NULL if the floor held none up. */
unnorm_status un_mixture_note_collapse(const un_mixture_fit *fit, unnorm_model *model,
                                       const double *own, const double *constrained);

#endif
