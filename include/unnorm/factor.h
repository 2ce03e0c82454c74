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
 * A row with missing cells is transformed as its expectation given the other cells, and its
 * log-density is that of those cells alone.
 */
#ifndef UNNORM_FACTOR_H
#define UNNORM_FACTOR_H

#include <unnorm/data.h>
#include <unnorm/model.h>

/** Creates factor analysis, where each column has its own noise. Its transform is the posterior
 * mean of the factors. `n_components` may be 0, for the most that d columns can identify.
 *
 * | Array | Shape | |
 * |---|---|---|
 * | "noise_variances" | d | |
 * | "uniquenesses" | d | The noise's share of each column's variance; read-only |
 * | "factor_correlations" | k × k | The identity, unless the rotation is oblique; read-only |
 * | "heywood" | d | After a fit, 1 where the noise is at its floor and otherwise 0 |
 * | "chi_square", "degrees_of_freedom", "p_value" | one value each | The test of fit |
 * | "rotation" | k × k | After unnorm_factor_analysis_rotate(), T in basis = T · loadings |
 *
 * The test is of k factors against any covariance, with Bartlett's correction. A fit leaves it out
 * if cells are missing, the covariance is singular, or no degree of freedom is left.
 *
 * The number "noise_floor" is the least share of a column's variance that its noise may have.
 * Its default, 1e-6, gives way where the other columns predict a column almost as closely as that.
 * Default 1e-6. */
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
 * `criterion` is "varimax" or "quartimax", which keep the factors uncorrelated, "promax", which
 * does not, or "none". If `normalize` is non-zero, all columns count alike (Kaiser's
 * normalisation); otherwise varimax and quartimax depend on the columns' units. */
UNNORM_API unnorm_status unnorm_factor_analysis_rotate(unnorm_model *model, const char *criterion,
                                                       int normalize);

/** Writes the model's covariance matrix, n_features × n_features. Takes either model. */
UNNORM_API unnorm_status unnorm_factor_covariance(const unnorm_model *model, double *covariance,
                                                  int64_t length);

/** Writes the inverse of that matrix. */
UNNORM_API unnorm_status unnorm_factor_precision(const unnorm_model *model, double *precision,
                                                 int64_t length);

#endif
