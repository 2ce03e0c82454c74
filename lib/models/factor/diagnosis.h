/* The end of a factor analysis, as far as it reads no rows. */
#ifndef UN_MODELS_FACTOR_DIAGNOSIS_H
#define UN_MODELS_FACTOR_DIAGNOSIS_H

#include "models/factor/step.h"

/* Gives the factors a fixed orientation, flags Heywood cases, and warns of too many factors. */
unnorm_status un_factor_diagnose(const un_factor_fit *fit, unnorm_model *model,
                                 un_warnings *warnings);

#endif
