/* How well a factor analysis reproduces the covariance. */
#ifndef UN_MODELS_FACTOR_FIT_INDICES_H
#define UN_MODELS_FACTOR_FIT_INDICES_H

#include "models/factor/baselines.h"

/* Gives the model the results that can be had. */
unnorm_status un_find_fit_indices(const un_factor_fit *fit, const un_baselines *baselines,
                                  unnorm_model *model, un_warnings *warnings);

#endif
