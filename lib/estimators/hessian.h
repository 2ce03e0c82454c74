/* The Hessian of a loss whose gradient is itself taken by differences. Differences of that gradient
 * would evaluate the loss 4p² times. This takes p² evaluations, and only about 6p if the loss has a
 * Gauss–Newton matrix and the energy is linear in nearly all its parameters. */
#ifndef UN_ESTIMATORS_HESSIAN_H
#define UN_ESTIMATORS_HESSIAN_H

#include "estimators/sandwich.h"

/* Steps along which the loss bends alike. */
typedef struct un_steps {
    int64_t p, n_free;     /* Past the model's n_free parameters comes the loss's constant. */
    const int64_t *places; /* Where each of the p is in the loss's gradient. */
    const double *lengths;
} un_steps;

bool un_prefers_values(const unnorm_model *model);

/* Writes Aₖₗ · lengths[k], and the error that is seen in Aₖₗ · lengths[k] · lengths[l]. All
 * processes call this together. */
unnorm_status un_hessian_from_values(const un_sampled_loss *loss, const unnorm_model *model,
                                     un_steps steps, double *a, double *error);

#endif
