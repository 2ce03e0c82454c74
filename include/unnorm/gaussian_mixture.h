/** @file
 * The mixture of Gaussians, p(x) = Σₖ πₖ N(x; μₖ, Σₖ), which EM fits (em.h).
 *
 * NaN marks a missing cell in every call: a row then counts by the density of its observed cells.
 * With k components, the size "n_components", and d features, the arrays are:
 *
 * | Array | Shape | |
 * |---|---|---|
 * | "weights" | k | π, which sums to 1 |
 * | "means" | k × d | |
 * | "covariances" | see below | Symmetric and positive definite |
 * | "precisions" | as the covariances | Σ⁻¹; setting either replaces the other |
 * | "precision_factors" | as the covariances | The lower-triangular A with Σ⁻¹ = AᵀA; read-only |
 * | "log_peaks" | k | log πₖ N(μₖ; μₖ, Σₖ); read-only |
 * | "collapsed" | k | 1 if the fit left it at its floor, empty, or on another; read-only |
 * | "outlier_weight" | 1 | ε, only with an outlier component |
 * | "outlier_bounds" | d × 2 | Likewise, each column's lower and upper bound |
 *
 * Any of the first four may be set as a start, or fixed. If none is, the fitted components go by
 * falling weight. unnorm_transform() gives the responsibilities, n_rows × k; unnorm_log_density(),
 * unnorm_grad_log_density() and unnorm_sample() work too.
 *
 * A fit uses any labels that the data have (unnorm_data_set_labels()): a row labelled l counts by
 * log πₗ N(x; μₗ, Σₗ), there and in unnorm_objective() and the information criteria, and component
 * l keeps that number. Calls that give something for each row do not read labels.
 *
 * | Choice | The first is the default |
 * |---|---|
 * | "covariance" | "full", "tied", "diag", "spherical", or a name such as "VEV" |
 * | "start" | "kmeans", "k-means++" (its seeds alone), "random_from_data", "random" |
 * | "assignment" | "soft", or "hard": each row belongs wholly to its most probable component |
 * | "outlier_component" | "none" or "uniform" |
 *
 * In that order, the covariances have shape k × d × d, 1 × d × d, k × 1 × d and k × 1 × 1. The
 * other names are mclust's: in Σₖ = λₖ Dₖ Aₖ Dₖᵀ, the volume λ, shape A and orientation D are each
 * Equal, Variable or the Identity. They are "EII", "VII", "EEI", "VEI", "EVI", "VVI", "EEE", "VEE",
 * "EVE", "VVE", "EEV", "VEV", "EVV" and "VVV". The covariances' first axis has length 1 if the name
 * has no V, the second if it ends in I, and the third if it ends in II.
 *
 * With an outlier component the density is (1 − ε) p(x) + ε/V, where V is the volume within the
 * bounds. Unless they are set, those are the columns' ranges, less any few cells far beyond the
 * rest. The responsibilities then have one more column, the last, and a row that is known to be an
 * outlier has the label k.
 *
 * A hard fit raises the likelihood of the rows together with their labels, and its report traces
 * that. With equal weights and equal spherical covariances held fixed, it is k-means.
 *
 * | Number | Default | |
 * |---|---|---|
 * | "variance_floor" | 1e-9 | The least Σₖ in any direction, as a share of the data's variance |
 * | "ridge" | 0 | Added to every variance in each M-step, which can lower the likelihood |
 *
 * Outliers and wide gaps between clusters do not count in the variance that the floor is a share
 * of.
 */
#ifndef UNNORM_GAUSSIAN_MIXTURE_H
#define UNNORM_GAUSSIAN_MIXTURE_H

#include <unnorm/data.h>
#include <unnorm/model.h>

/** Creates a mixture with full covariances. Choose another shape before setting any array. */
UNNORM_API unnorm_status unnorm_gaussian_mixture_create(int64_t n_features, int64_t n_components,
                                                        unnorm_model **model);

/** The most probable component of each row; −1 is the outlier component. */
UNNORM_API unnorm_status unnorm_gaussian_mixture_predict(const unnorm_model *model,
                                                         const unnorm_data *data, int64_t *labels,
                                                         int64_t length);

/** Draws the rows that unnorm_sample() does, and writes each one's component to `labels`, which
 * has room for `n_rows`. */
UNNORM_API unnorm_status unnorm_gaussian_mixture_sample(const unnorm_model *model, int64_t n_rows,
                                                        uint64_t seed, double *rows, int64_t length,
                                                        int64_t *labels);

#endif
