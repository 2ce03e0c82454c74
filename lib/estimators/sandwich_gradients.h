/* The covariance of the rows' gradients, for a sandwich whose steps have been chosen. */
#ifndef UN_ESTIMATORS_SANDWICH_GRADIENTS_H
#define UN_ESTIMATORS_SANDWICH_GRADIENTS_H

#include "estimators/sandwich_state.h"

/* Adds B/n to `b`, and C/n to `cross`. C is the symmetric part of the covariance between the
 * gradients of the loss that was minimised and of the one that a criterion reports. The optimism of
 * the second is tr(CA⁻¹) (Konishi and Kitagawa 1996), and C is B where the two are the same. */
unnorm_status un_sandwich_gradients(sandwich *s, double *cross);

#endif
