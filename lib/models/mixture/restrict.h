/* Putting a mixture's covariances under both their floor and their constraint. Where the two
 * conflict, the floor holds. */
#ifndef UN_MODELS_MIXTURE_RESTRICT_H
#define UN_MODELS_MIXTURE_RESTRICT_H

#include "models/mixture/fitting.h"

/* The end of an M-step: replaces the components' own covariances by allowed ones that are at least
 * as likely as the model's, which must obey the constraint. */
unnorm_status un_mixture_restrict(const un_mixture_fit *fit, unnorm_model *model,
                                  const double *counts, double *covariances);

/* Moves the model's covariances, unless they are fixed, to the nearest that obey the constraint. */
unnorm_status un_mixture_restore_constraint(const un_mixture_fit *fit, unnorm_model *model);

#endif
