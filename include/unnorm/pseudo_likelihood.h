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

/** Adds ridge · |θ|²/2 to the loss. An Ising or Potts coupling counts twice, as it is in two
 * conditionals. Default 0. unnorm_objective() leaves out all penalties. */
UNNORM_API unnorm_status unnorm_pseudo_likelihood_set_ridge(unnorm_estimator *estimator,
                                                            double ridge);

/** Gives the fields of an Ising or Potts model a ridge of their own. */
UNNORM_API unnorm_status unnorm_pseudo_likelihood_set_field_ridge(unnorm_estimator *estimator,
                                                                  double ridge);

/** Adds 2α Σ |Jⱼₖ|, over j < k, to the loss of an Ising or Potts model. For Potts, |Jⱼₖ| is the
 * norm of the pair's whole block, which is so kept or dropped as one.
 *
 * Up to 1000 values of α are solved from the largest to the smallest, and the fit keeps the one of
 * least eBIC, leaving the arrays that closed_form.h lists. A `length` of 0 removes the penalty. The
 * limit on iterations applies to each α. The tolerance, by default 1e-6, is on the conditions of
 * optimality; unless it is set, the values that are not kept are solved only to α/1000. */
UNNORM_API unnorm_status unnorm_pseudo_likelihood_set_penalties(unnorm_estimator *estimator,
                                                                const double *penalties,
                                                                int64_t length);

/** The same for `n_penalties` values that fall geometrically from the least α that gives no edge to
 * `ratio` times that. This path ends once the graph has grown five times without a better eBIC. */
UNNORM_API unnorm_status unnorm_pseudo_likelihood_set_path(unnorm_estimator *estimator,
                                                           int64_t n_penalties, double ratio);

/** Defines eBIC = nL + k ln n + 2γ ln C(d(d − 1)/2, |S|), for |S| edges with k free couplings.
 * L is the loss once refitted on those edges without the l1 penalty, except after five growths past
 * the best. γ = 0 gives BIC, and more gives fewer edges. Default 0.5. */
UNNORM_API unnorm_status unnorm_pseudo_likelihood_set_ebic(unnorm_estimator *estimator,
                                                           double gamma);

/** Sets when a fit without an l1 penalty finds standard errors, by the sandwich formula. The
 * default, UNNORM_WHEN_CHEAP, means for up to 500 coefficients of an Ising or Potts model, which
 * can have them for up to 6,000. Other models have them for up to 256 parameters. */
UNNORM_API unnorm_status unnorm_pseudo_likelihood_set_standard_errors(unnorm_estimator *estimator,
                                                                      unnorm_when when);

/** Gives each row the weight 1/m, where m rows (itself among them) equal it in at least the share
 * `identity` of the columns. Related sequences then count as one; 0.8 is usual.
 *
 * A column may take up to 256 values. All pairs of rows are compared, so rows² × columns must be at
 * most 2e13. `length` is the number of rows. */
UNNORM_API unnorm_status unnorm_similarity_weights(const unnorm_data *data, double identity,
                                                   double *weights, int64_t length);

#endif
