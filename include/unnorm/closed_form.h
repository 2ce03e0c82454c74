/** @file
 * Score matching for models whose loss is quadratic, J = θᵀΓθ/2 − q·θ, and sparse graphs (Lin,
 * Drton and Shojaie 2016; Yu, Drton and Shojaie 2019).
 *
 * Γ is a sum of one small block for each column, and the fit works on the blocks. Penalties apply
 * to the standardised coefficients. unnorm_objective() gives J without them; the report's objective
 * includes them. On the sphere and the simplex Γ is one dense block, of up to 6000 coefficients,
 * and a coefficient is standardised by the root of its curvature: for the ridge its entry of Γ's
 * diagonal, and for the l1 penalty what is left of that once the unpenalised coefficients are
 * fitted.
 *
 * The fit leaves these read-only arrays in the model:
 *
 * | Array | Shape | After | |
 * |---|---|---|---|
 * | "standard_errors" | p | No l1 penalty | From the sandwich Γ⁻¹ cov(∇J) Γ⁻¹ / n |
 * | "penalty" | 1 | An l1 penalty | The α of the fitted model |
 * | "path_penalties" | k | | Each α that was solved, falling; k is the size "path_length" |
 * | "path_ebic", "path_edges" | k | | Its eBIC and its number of edges |
 * | "entry_penalties" | d × d | | The largest of them at which two columns were joined, or 0 |
 *
 * A standard error that the rows cannot show is infinite, never 0. For
 * unnorm_data_from_covariance(), a Gaussian's are those of Gaussian rows. Standard errors and eBIC
 * take the total weight as n, and warn with UNNORM_WARNING_SAMPLE_SIZE if the weights look like
 * shares.
 */
#ifndef UNNORM_CLOSED_FORM_H
#define UNNORM_CLOSED_FORM_H

#include <unnorm/estimator.h>

/** Creates the estimator θ = Γ⁻¹q.
 *
 * Each block is solved directly, which settles a Gaussian, a single column or the caller's own
 * statistics in one iteration; otherwise conjugate gradients reconcile the blocks, by default to
 * rounding. A fit fails with UNNORM_ERROR_DATA, naming them, if statistics are linearly dependent
 * on the data. */
UNNORM_API unnorm_status unnorm_closed_form_create(unnorm_estimator **estimator);

/** Adds `ridge` to the diagonal of each block of Γ; a Gaussian's standardised K becomes
 * (correlations + ridge · I)⁻¹. Default 0. */
UNNORM_API unnorm_status unnorm_closed_form_set_ridge(unnorm_estimator *estimator, double ridge);

/** Sets when a fit finds standard errors. The default is UNNORM_WHEN_CHEAP, which means for
 * up to 500 coefficients, and for a Gaussian of any size without a ridge. For p coefficients they
 * otherwise take p² of memory, and p² operations a row. */
UNNORM_API unnorm_status unnorm_closed_form_set_standard_errors(unnorm_estimator *estimator,
                                                                unnorm_when when);

/** Adds α Σ |Kⱼₖ|, over j ≠ k, to the loss of a pairwise family.
 *
 * Up to 1000 values of α are solved from the largest to the smallest, each from the last solution,
 * and the fit keeps the one of least eBIC. A `length` of 0 removes the penalty. The limit on
 * iterations applies to each α, and the tolerance, by default 1e-6, to the conditions of
 * optimality. An iteration is up to 50 sweeps of coordinate descent and, where those crawl, a
 * Newton step. A choice among several α warns if it keeps few edges because the rows are too few.
 */
UNNORM_API unnorm_status unnorm_closed_form_set_penalties(unnorm_estimator *estimator,
                                                          const double *penalties, int64_t length);

/** As unnorm_closed_form_set_penalties(), for `n_penalties` values that fall geometrically from the
 * least α that gives no edge to `ratio` times that. This path ends early once the graph has grown
 * five times without a better eBIC. */
UNNORM_API unnorm_status unnorm_closed_form_set_path(unnorm_estimator *estimator,
                                                     int64_t n_penalties, double ratio);

/** Defines eBIC = misfit + |S| ln n + 2γ ln C(d(d − 1)/2, |S|), for |S| edges. γ = 0 gives BIC, and
 * more gives fewer edges. Default 0.5, and calibrated.
 *
 * If `calibrated` is 0, the misfit is the published 2nJ, which admits many false edges where
 * columns are strongly related. Otherwise it is −n Σⱼ g(−2Jⱼ) / 2, where Jⱼ is column j's part of J
 * once refitted alone, on its edges in S and without the penalty, and g(u) is ln u above 1 and u −
 * 1 below. On the sphere and the simplex it is minus the sum of the score statistics for adding
 * each edge, in the order in which they joined. */
UNNORM_API unnorm_status unnorm_closed_form_set_ebic(unnorm_estimator *estimator, double gamma,
                                                     int calibrated);

/** Under an l1 penalty, multiplies the diagonal of Γ's part for K by δ ≥ 1.
 *
 * The default, 0, takes δ = 1 if there are more rows than a block has coefficients. With fewer, or
 * with dependent columns (of which it warns), the loss has no lower bound, and it takes δ = 2 −
 * 1/(1 + 4e max(r, √r)), where r = 6 ln d / n. */
UNNORM_API unnorm_status unnorm_closed_form_set_diagonal_multiplier(unnorm_estimator *estimator,
                                                                    double multiplier);

#endif
