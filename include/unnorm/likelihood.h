/** @file
 * Maximum likelihood for models with a square matrix of filters: ICA, ISA, topographic ICA, and a
 * two-layer model whose pooling is held.
 */
#ifndef UNNORM_LIKELIHOOD_H
#define UNNORM_LIKELIHOOD_H

#include <unnorm/estimator.h>

/** Creates an estimator that minimises −E log p(z) over the whitened rows z, by preconditioned
 * L-BFGS in the relative gradient (Ablin, Cardoso and Gramfort 2018). Where log Z has no formula,
 * the objective leaves out the part of it that does not depend on the filters.
 *
 * The tolerance bounds the largest entry of the relative gradient. With 32 components or more, a
 * fit in double precision runs in single precision for as long as that makes progress. */
UNNORM_API unnorm_status unnorm_likelihood_create(unnorm_estimator **estimator);

/** Sets whether the whitened filters stay orthogonal, so that the sources are uncorrelated. The
 * default is 1.
 *
 * The objective is then taken with each filter at unit length, as in FastICA. The density's scales
 * are fitted once the iterations end, unless they are held or the fit is cancelled. A start is
 * replaced by the nearest orthogonal one. With 0, directions and scales are fitted together. */
UNNORM_API unnorm_status unnorm_likelihood_set_orthogonal(unnorm_estimator *estimator,
                                                          int orthogonal);

/** Sets whether ICA finds out which sources have light tails; see "light_tails" in ica.h. The
 * default is 1. Other models have no light tails, and warn if it is 0. */
UNNORM_API unnorm_status unnorm_likelihood_set_extended(unnorm_estimator *estimator, int extended);

#endif
