/** @file
 * Factor analysis and principal components, both fitted with unnorm_em_create().
 *
 * A row is x = mean + Gᵀv + noise, where the k factors v are standard normal and the noise is
 * normal and independent between the d columns. NaN marks a missing cell, in fits and in every
 * call that reads rows. Both models have the sizes "n_features" and "n_components", and:
 *
 * | Array | Shape | |
 * |---|---|---|
 * | "mean" | d | |
 * | "loadings" | k × d | G, without any rotation |
 * | "filters" | k × d | unnorm_transform() gives filters · (x − mean); read-only |
 * | "basis" | k × d | unnorm_inverse_transform() gives mean + basisᵀ v; read-only |
 * | "posterior_covariance" | k × k | Of the factors, given a whole row; read-only |
 *
 * A row with missing cells is transformed from the other cells, and its log-density is that of
 * those cells alone.
 */
#ifndef UNNORM_FACTOR_H
#define UNNORM_FACTOR_H

#include <unnorm/data.h>
#include <unnorm/model.h>
#include <unnorm/summary.h>

/** Creates factor analysis, where each column has its own noise. `n_components` may be 0, for the
 * most that d columns can identify.
 *
 * | Array | Shape | |
 * |---|---|---|
 * | "noise_variances" | d | |
 * | "uniquenesses", "communalities" | d | The noise's and the factors' shares of each variance |
 * | "standardized_loadings" | k × d | The basis, over each column's deviation under the model |
 * | "variance_shares" | k | Each factor's share of the standardised variance |
 * | "factor_correlations" | k × k | The identity, unless the rotation is oblique |
 * | "heywood" | d | After a fit, 1 where the noise is at its floor and otherwise 0 |
 * | "sample_size", "log_likelihood" | one value each | Of the whole sample that was fitted |
 * | "chi_square", "degrees_of_freedom", "p_value" | one value each | The test of fit |
 * | "rmsea", "rmsea_lower", "rmsea_upper" | one value each | With its 90% interval |
 * | "tli", "srmr" | one value each | Tucker and Lewis's index; the standardised residual |
 * | "rotation" | k × k | After unnorm_factor_analysis_rotate(), T in basis = T · loadings |
 * | "rotation_criterion" | one value | Its place, from 0, among the criteria listed there |
 *
 * Only the first can be set. The test is of k factors against any covariance, with Bartlett's
 * correction. A fit leaves it out, with the RMSEA and the TLI, if the covariance is singular, an
 * array is fixed, or no degree of freedom is left. unnorm_information_criterion() gives the BIC.
 *
 * | Option | |
 * |---|---|
 * | "method" | "likelihood" (the default), or "minres": least squares in the correlations |
 * | "scores" | What unnorm_transform() gives: "regression" (the default) or "bartlett" |
 * | "fit_test" | "auto" (the default), "always" or "never" |
 * | "noise_floor" | The least share of a column's variance that its noise may have |
 *
 * Under "minres", the objective in a fit's report is half the sum of the squared residuals; every
 * other call still gives the likelihood. The regression scores are the posterior means. Bartlett's
 * are unbiased, and NaN for a row whose cells are too few to determine every factor. With missing
 * cells the test of fit needs a second fit, which "auto" leaves out if it would take over about a
 * second. The default floor, 1e-6, gives way where the other columns predict a column almost as
 * closely as that. */
UNNORM_API unnorm_status unnorm_factor_analysis_create(int64_t n_features, int64_t n_components,
                                                       unnorm_model **model);

/** Creates probabilistic PCA (Tipping and Bishop 1999), where all columns share one noise. With no
 * cell missing, the fit is in closed form and takes no iteration.
 *
 * | Array | Shape | |
 * |---|---|---|
 * | "noise_variance" | one value | 0 if the components span the data |
 * | "axes" | k × d | Orthonormal principal directions; read-only |
 * | "variances" | k | Along each axis, largest first; read-only |
 * | "variance_shares" | k | The same, as shares of the total variance; read-only |
 *
 * | Option | |
 * |---|---|
 * | "transform" | "project" (the default) onto the axes, "whiten", or "posterior" means |
 * | "divisor" | Of the variances: "n" (the default), which maximises the likelihood, or "n-1" |
 * | "dimension" | If `n_components` is 0: by "variance" (the default), or by "minka"'s evidence |
 * | "variance_kept" | The share that "variance" must exceed. The default, 1, keeps the rank |
 */
UNNORM_API unnorm_status unnorm_pca_create(int64_t n_features, int64_t n_components,
                                           unnorm_model **model);

/** Turns the factors of a factor analysis, so that each column loads on few of them. The density
 * does not change. The next fit, or setting an array, undoes it.
 *
 * `criterion` is "none"; "varimax" or "quartimax", which keep the factors uncorrelated; or
 * "promax", "oblimin" or "geomin", which do not. If `normalize` is non-zero, all columns count
 * alike (Kaiser's normalisation); otherwise varimax and quartimax depend on the columns' units. */
UNNORM_API unnorm_status unnorm_factor_analysis_rotate(unnorm_model *model, const char *criterion,
                                                       int normalize);

/** Reports a factor analysis: its indices of fit, standardised loadings and factor correlations.
 * `labels` are the names of the `length` columns, or NULL. The caller frees the summary. */
UNNORM_API unnorm_status unnorm_factor_analysis_summarize(const unnorm_model *model,
                                                          const char *const *labels, int64_t length,
                                                          unnorm_summary **summary);

/** Writes the model's covariance matrix, n_features × n_features. Takes either model. */
UNNORM_API unnorm_status unnorm_factor_covariance(const unnorm_model *model, double *covariance,
                                                  int64_t length);

/** Writes the inverse of that matrix. */
UNNORM_API unnorm_status unnorm_factor_precision(const unnorm_model *model, double *precision,
                                                 int64_t length);

#endif
