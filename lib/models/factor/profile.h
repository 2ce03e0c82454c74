/* A start for factor analysis of many columns, at or near a maximum of the likelihood. */
#ifndef UN_MODELS_FACTOR_PROFILE_H
#define UN_MODELS_FACTOR_PROFILE_H

#include "models/factor/step.h"

/* Whether the search applies, and is likely to cost less than the EM steps that it saves. */
bool un_suits_profile(const un_factor_fit *fit, const unnorm_model *model);

/* Moves the model's noise uphill, and gives it loadings. Reads no rows. If the search is cancelled,
 * the model gets the best so far. */
unnorm_status un_maximize_profile(const un_factor_fit *fit, int64_t most_steps,
                                  unnorm_model *model);

#endif
