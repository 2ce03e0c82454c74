/** @file
 * Pseudo-likelihood (Besag 1975), for models with discrete columns. Since 1.1.
 */
#ifndef UNNORM_PSEUDO_LIKELIHOOD_H
#define UNNORM_PSEUDO_LIKELIHOOD_H

#include <unnorm/estimator.h>

/** Creates an estimator that minimises −E Σⱼ log p(xⱼ | the rest) over the binary, categorical and
 * count columns. Each conditional is normalised over one column's states, so Z does not enter. Any
 * continuous columns add their score-matching loss, and given columns are only conditioned on.
 *
 * A count's conditional is summed until its tail is negligible; counts above 10,000 are refused. A
 * fit warns with UNNORM_WARNING_SEPARABLE if the other columns predict one with certainty. */
UNNORM_API unnorm_status unnorm_pseudo_likelihood_create(unnorm_estimator **estimator);

#endif
