/** @file
 * Score matching (Hyvärinen 2005).
 */
#ifndef UNNORM_SCORE_MATCHING_H
#define UNNORM_SCORE_MATCHING_H

#include <unnorm/estimator.h>

/** Creates an estimator that minimises J = E[div ψ + |ψ|²/2] by L-BFGS, where ψ is the gradient of
 * the log-density in whitened coordinates. The normalising constant does not enter.
 *
 * A large fit from the default start takes two warm-ups: its first iteration is many steps on
 * samples of the rows, and it turns to double precision only when single gains no more.
 *
 * A model that has no formula for J, such as the caller's own energy, is fitted by differences of
 * its log-density, always in double precision. On a column with a boundary, that column's term is
 * then h′ψ + h(∂ψ + ψ²/2), with h = min(δ, 10)² and δ the standardised distance to the nearer end.
 *
 * A fit fails with UNNORM_ERROR_NUMERIC if J has no lower bound on the data. */
UNNORM_API unnorm_status unnorm_score_matching_create(unnorm_estimator **estimator);

/** Sets along how many directions each row's differences are taken; each costs two evaluations.
 *
 * With at least as many as there are dimensions, they are the axes and J is exact. With fewer they
 * are random, drawn for each row from the estimator's seed, and the estimate is noisier but still
 * consistent. The default, 0, takes the axes in up to 16 dimensions, and otherwise 8 directions. */
UNNORM_API unnorm_status unnorm_score_matching_set_directions(unnorm_estimator *estimator,
                                                              int64_t n_directions);

/** Sets when a model that is fitted without a formula for J, such as the caller's own energy, gets
 * standard errors. They take a few passes for each parameter, and count as cheap (the default) for
 * up to 256 parameters; 1,024 is the most. Finding them also tests that the optimum is isolated.
 * Since 1.1. */
UNNORM_API unnorm_status unnorm_score_matching_set_standard_errors(unnorm_estimator *estimator,
                                                                   unnorm_when when);

/** A loss by which to compare exponential families and custom energies on the same rows, whatever
 * their domains and fits; lower is better. With ψ the gradient of log p in the data's units,
 *
 *     E Σⱼ [h′ψⱼ + h (∂ⱼψⱼ + ψⱼ²/2)],    h = min(δ, σⱼ)²
 *
 * where δ is the distance to the nearer of column j's least and greatest values in `data`, and σⱼ
 * is its standard deviation there. If no row lies between those values, as for a single row, δ is
 * the distance to an end of the domain, or to 0 if the rows are on one side of it. A constant
 * column takes the mean variance of all, or 1. From a covariance alone, h = σⱼ². unnorm_objective()
 * takes the weight and the units from the model instead, so it does not compare different families.
 *
 * That sum is over real columns and angles. A sphere adds its score-matching loss, a simplex its
 * own with h the least share, a count (p(x − 1)/p(x))² − 2 p(x)/p(x + 1), a binary or categorical
 * column −log p(xⱼ | the rest), and a given column nothing. So models are comparable only if they
 * agree on which columns are of those kinds.
 *
 * Other kinds of model give UNNORM_ERROR_UNSUPPORTED. Since 1.1. */
UNNORM_API unnorm_status unnorm_hyvarinen_score(const unnorm_model *model, const unnorm_data *data,
                                                double *loss);

#endif
