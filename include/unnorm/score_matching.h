/** @file
 * Score matching (Hyvärinen 2005).
 */
#ifndef UNNORM_SCORE_MATCHING_H
#define UNNORM_SCORE_MATCHING_H

#include <unnorm/estimator.h>

/** Creates an estimator that minimises J = E[div ψ + |ψ|²/2] by L-BFGS, where ψ is the gradient of
 * the log-density in whitened coordinates. The normalising constant does not enter.
 *
 * A fit fails with UNNORM_ERROR_NUMERIC if J has no lower bound on the data. */
UNNORM_API unnorm_status unnorm_score_matching_create(unnorm_estimator **estimator);

#endif
