/* The parameters that a model reports, in the data's own units, and what a fit found of them. */
#ifndef UN_INFERENCE_ESTIMATES_H
#define UN_INFERENCE_ESTIMATES_H

#include "core/model.h"

typedef struct un_estimates {
    int64_t count;
    const double *values;
    const double *errors, *covariance; /* NULL if the fit left none. */
} un_estimates;

/* Fails for a model that is not fitted, or whose parameters are not reported one by one. */
unnorm_status un_estimates_of(const unnorm_model *model, un_estimates *estimates);

/* The values of the model's array of this name; NULL if it has none. */
const double *un_values_named(const unnorm_model *model, const char *name, int64_t *length);

/* With fewer, on real tables, a criterion's penalty fell a quarter or more short of
 * cross-validation's. */
#define UN_FEWEST_ROWS_PER_PARAMETER 5

#endif
