/** @file
 * Whitening: on its own, and as the first step of the filter models.
 *
 * Every model that whitens has these sizes and arrays.
 *
 * | Size | |
 * |---|---|
 * | "n_features" | d, the columns of the data |
 * | "rank" | r, the dimensions that the training data span |
 * | "n_components" | m ≤ r, the dimensions kept; automatic keeps all r |
 *
 * | Array | Shape | |
 * |---|---|---|
 * | "mean" | d | |
 * | "axes" | r × d | Orthonormal principal directions |
 * | "variances" | r | Along each axis, largest first; the divisor is the total weight |
 * | "whitening" | m × d | V in z = V(x − mean); read-only |
 * | "dewhitening" | m × d | Row j is the pattern in x of a unit of z[j]; read-only |
 */
#ifndef UNNORM_WHITENING_H
#define UNNORM_WHITENING_H

#include <unnorm/model.h>

/** Creates a whitening, to be fitted with unnorm_plug_in_create(). `n_components` may be 0.
 *
 * The choice "kind" is "pca" (the default), whose outputs are z, or "zca", which turns z back into
 * the d coordinates of the data. The read-only arrays "filters" and "basis", both n_outputs × d,
 * give the transform and its inverse. */
UNNORM_API unnorm_status unnorm_whitening_create(int64_t n_features, int64_t n_components,
                                                 unnorm_model **model);

#endif
