/** @file
 * The mixture of factor analysers (Ghahramani and Hinton 1996), which EM fits (em.h):
 *
 *     p(x) = Σₖ πₖ N(x; μₖ, GₖᵀGₖ + diag ψₖ)
 *
 * With k components of q factors each and d features, a row costs about k q d operations, and no
 * d × d covariance is formed. NaN marks a missing cell in every call: a row then counts by the
 * density of its observed cells. The sizes are "n_components", "n_factors" and "n_noises", which is
 * k, or 1 if the noise is shared.
 *
 * | Array | Shape | |
 * |---|---|---|
 * | "weights" | k | π, which sums to 1 |
 * | "means" | k × d | |
 * | "loadings" | k × q × d | G |
 * | "noise_variances" | n_noises × d | ψ |
 * | "heywood" | n_noises × d | 1 where the fit left ψ at its floor; read-only |
 * | "collapsed" | k | 1 if the fit left it singular but for the floor, empty, or on another; read-only |
 *
 * Any of the first four may be set as a start, or fixed. If none is, the fitted components go by
 * falling weight, and each Gψ⁻¹Gᵀ is diagonal and falling. unnorm_transform() gives the
 * responsibilities, n_rows × k; unnorm_log_density(), unnorm_grad_log_density(), unnorm_impute()
 * and unnorm_sample() work too.
 *
 * | Option | Default | |
 * |---|---|---|
 * | "noise" | "separate" | Or "shared", for one ψ in all components. Choose before setting any array |
 * | "noise_floor" | 1e-6 | The least ψ, as a share of its column's variance |
 *
 * So that outliers and wide gaps between clusters cannot lift the floor far, a column's deviation
 * counts as at most ten times its typical one. From 0.01 on the floor regularises: it draws a
 * warning only if most of the noise is at it, and a component counts as collapsed only if it has
 * too few rows for its factors. The model takes no labels.
 */
#ifndef UNNORM_FACTOR_MIXTURE_H
#define UNNORM_FACTOR_MIXTURE_H

#include <unnorm/data.h>
#include <unnorm/model.h>

/** Creates a mixture of `n_components` factor analysers, each of `n_factors` factors. */
UNNORM_API unnorm_status unnorm_factor_mixture_create(int64_t n_features, int64_t n_components,
                                                      int64_t n_factors, unnorm_model **model);

/** The most probable component of each row. */
UNNORM_API unnorm_status unnorm_factor_mixture_predict(const unnorm_model *model,
                                                       const unnorm_data *data, int64_t *labels,
                                                       int64_t length);

/** Draws the rows that unnorm_sample() does, and writes each one's component to `labels`, which
 * has room for `n_rows`. */
UNNORM_API unnorm_status unnorm_factor_mixture_sample(const unnorm_model *model, int64_t n_rows,
                                                      uint64_t seed, double *rows, int64_t length,
                                                      int64_t *labels);

#endif
