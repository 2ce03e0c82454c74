/* Standard errors of a fit by differences. */
#ifndef UN_ESTIMATORS_SANDWICH_H
#define UN_ESTIMATORS_SANDWICH_H

#include "estimators/differences.h"
#include "estimators/estimator.h"

/* For a model at its optimum that has the results "covariance" and "standard_errors" of its natural
 * parameters, fills them or warns why it cannot. Does nothing for any other model. */
unnorm_status un_fill_sandwich(un_fit *fit, un_differences options);

#endif
