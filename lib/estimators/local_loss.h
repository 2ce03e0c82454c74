/* The loss of any energy on any space, from f at each row and nearby: that of differences.h for the
 * continuous columns, plus that of discrete_loss.h for the discrete ones. Each part is least in
 * expectation at the true conditionals of its columns, so their sum identifies the model. */
#ifndef UN_ESTIMATORS_LOCAL_LOSS_H
#define UN_ESTIMATORS_LOCAL_LOSS_H

#include "estimators/differences.h"
#include "estimators/discrete_loss.h"
#include "estimators/estimator.h"

typedef struct un_local_loss {
    un_differences continuous;
    un_discrete_loss discrete;
    double ridge; /* Adds ridge · |θ|²/2. */
    unnorm_when standard_errors;
} un_local_loss;

/* The mean loss and, unless it is NULL, its gradient. */
unnorm_status un_measure_local_loss(const unnorm_model *model, un_view *view, un_local_loss *loss,
                                    double *value, double *gradient);

/* The relative error of that value, beyond that of a sum. */
double un_local_loss_rounding(const unnorm_model *model);

/* un_fill_sandwich, for a fit that minimised this loss. */
unnorm_status un_local_loss_errors(un_fit *fit, un_local_loss *loss);

/* conditional_errors.c: the same without differences, if that `applies` to the model. */
unnorm_status un_conditional_errors(un_fit *fit, const un_local_loss *loss, bool *applies);

/* Whether the model and the settings allow that, which they may despite un_sandwich_obstacle. */
bool un_suits_conditional_errors(const un_fit *fit);

#endif
