/** @file
 * Models that pool squared filter responses: independent subspace analysis (ISA), topographic ICA,
 * and the two-layer model. All are of the kind "pooled", and differ only in M:
 *
 *     log p(z) = −Σₕ √(ε + Σⱼ Mₕⱼ (wⱼ·z)²) − log Z
 *
 * They whiten the rows to z and have the sizes and arrays of whitening.h. With k filters and p
 * pools, the sizes "n_filters" and "n_pools", they add:
 *
 * | Array | Shape | |
 * |---|---|---|
 * | "whitened_filters" | k × m | The rows w, whose lengths are part of the density |
 * | "pooling" | p × k | M, which is non-negative |
 * | "filters" | k × d | The rows w in the data's coordinates; setting either replaces the other |
 * | "basis" | k × d | The pattern in the data that goes with each filter; read-only |
 *
 * unnorm_transform() gives filters · (x − mean). If k = m, unnorm_inverse_transform() undoes it,
 * and if each filter is also in just one pool, Z is known exactly.
 *
 * | Option | |
 * |---|---|
 * | "epsilon" | The number ε, from 1e-6 to 100. Until set, 0.1 under likelihood, and otherwise 1 |
 * | "input" | The choice "whiten" (the default), or "identity" for rows that are already white |
 * | "precision_floor" | A number up to 1, below, or 0 for none. Default 0.5 |
 * | "start_pool_size" | The number of filters that a learned pool may choose among. Default 32 |
 *
 * A model that was loaded from a file counts its "epsilon" as set.
 *
 * Score matching may abandon a direction of z, which leaves no density. So a fit to whitened rows
 * holds the model's precision in every direction near or above the floor; the data's is 1.
 *
 * The default start is ICA, with the filters placed so that those whose magnitudes correlate share
 * pools. A pass over the rows costs, for each row, four products with a matrix of the size of W and
 * the sum of the squares of the pools' sizes, where a pool's size is its count of non-zeros.
 */
#ifndef UNNORM_POOLED_H
#define UNNORM_POOLED_H

#include <unnorm/model.h>

/** Creates ISA (Hyvärinen and Hoyer 2000): there is a filter for each component, and each pool is
 * `subspace_size` consecutive filters, the size "subspace_size".
 *
 * `n_components` must be a multiple of that, or 0 for the largest that the data's rank allows; the
 * fit warns if that drops any. */
UNNORM_API unnorm_status unnorm_isa_create(int64_t n_features, int64_t n_components,
                                           int64_t subspace_size, unnorm_model **model);

/** Creates topographic ICA (Hyvärinen, Hoyer and Inki 2001): the filters lie, row by row, on a
 * torus of the sizes "grid_rows" and "grid_cols", and each place has a pool of the filters within
 * `radius` steps along both axes. The size "neighborhood" is 2 · radius + 1.
 *
 * `n_components` may be 0, for as many as the grid and the rank of the data allow. The grid's sides
 * may both be 0, for a near square with a filter for each component. */
UNNORM_API unnorm_status unnorm_topographic_ica_create(int64_t n_features, int64_t n_components,
                                                       int64_t grid_rows, int64_t grid_cols,
                                                       int64_t radius, unnorm_model **model);

/** Creates the two-layer model (Köster and Hyvärinen 2010), which learns M. An entry of M that is
 * zero stays zero. For a pooling of your own, set "pooling" and hold it with unnorm_model_fix().
 *
 * `n_components` may be 0, for as many as the filters and the rank of the data allow; `n_filters`
 * 0, for one per component; and `n_pools` 0, for one per filter. */
UNNORM_API unnorm_status unnorm_two_layer_create(int64_t n_features, int64_t n_components,
                                                 int64_t n_filters, int64_t n_pools,
                                                 unnorm_model **model);

#endif
