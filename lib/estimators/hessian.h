/* The Hessian of a loss from its values, for a loss whose gradient itself takes differences.
 * Differences of that gradient would evaluate the loss 4p² times. This takes p² evaluations, or a
 * few dozen to confirm a matrix that was found in another way. */
#ifndef UN_ESTIMATORS_HESSIAN_H
#define UN_ESTIMATORS_HESSIAN_H

#include "data/communicator.h"

/* A loss J about a point, in units in which a step of 1 bends it alike along each of the p axes. It
 * is defined for any move of at most 1 in each. All processes call the functions below together. */
typedef struct un_stepped_loss {
    int64_t p;
    void *context;
    /* J(move) + J(−move) − 2J(0), which is the same for every process. */
    unnorm_status (*bend)(void *context, const double *move, double *value);
    un_communicator *comm;
} un_stepped_loss;

/* Sets `confirmed` if the symmetric matrix is within about 1% of the Hessian in every direction. */
unnorm_status un_confirm_hessian(const un_stepped_loss *loss, const double *matrix,
                                 bool *confirmed);

/* The share of a step, 1 or less, over which the loss is nearest to quadratic. A longer one meets
 * terms of the fourth order, and a shorter one rounding. */
unnorm_status un_best_share_of_step(const un_stepped_loss *loss, double *share);

/* Fills in a Hessian of which `a` holds the diagonal. `error` is about that of an entry. */
unnorm_status un_hessian_from_values(const un_stepped_loss *loss, double *a, double *error);

#endif
