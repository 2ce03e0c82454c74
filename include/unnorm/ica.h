/** @file
 * Independent component analysis, square and overcomplete.
 *
 * Both models whiten the rows to z and have the sizes and arrays of whitening.h. With k filters,
 * the size "n_filters", they add:
 *
 * | Array | Shape | |
 * |---|---|---|
 * | "whitened_filters" | k × m | The rows w, which a fit keeps at unit length |
 * | "filters" | k × d | The same in the data's coordinates; setting either replaces the other |
 * | "basis" | k × d | The pattern in the data that goes with each filter; read-only |
 *
 * unnorm_transform() gives filters · (x − mean), whose columns have unit variance.
 *
 * | Choice | |
 * |---|---|
 * | "potential" | G: "logcosh" (the default), "logistic", "sqrt", "student" or "laplace" |
 * | "input" | "whiten" (the default), or "identity" for rows that are already white |
 *
 * A fit without whitening warns if the rows are not white. Laplace's potential has a kink, so score
 * matching cannot fit it.
 */
#ifndef UNNORM_ICA_H
#define UNNORM_ICA_H

#include <unnorm/data.h>
#include <unnorm/model.h>

/** Creates square ICA: log p(z) = Σ G(s w·z) − log Z, with one filter per component.
 *
 * The positive array "scales" holds each s. Z is known exactly, and the basis inverts the filters.
 * `n_components` may be 0, for the rank of the data. If it is, and the number "variance_kept" is
 * below 1, the model keeps the fewest principal components that have more than that share of the
 * variance.
 *
 * A model that whitens has two more read-only arrays. "explained_variances" holds the variance that
 * each source adds to the columns, summed over them, and "variance_shares" the same as shares of
 * the data's. If the sources are uncorrelated, those sum to the share that whitening kept.
 *
 * The array "light_tails" holds 1 for each source whose G is −u²/2 + log cosh u instead of the
 * potential, and otherwise 0. Likelihood finds it; other methods take it as set, or as all 0, and
 * warn with UNNORM_WARNING_MISMATCH if that leaves light-tailed sources mixed. */
UNNORM_API unnorm_status unnorm_ica_create(int64_t n_features, int64_t n_components,
                                           unnorm_model **model);

/** Writes the rows less what some sources add to them: x − Σ basisₛ filtersₛ·(x − mean), over the
 * `n_sources` distinct indices in `sources`, of a square model. Unlike an inverse transform, this
 * keeps all that whitening dropped. With no sources, `sources` may be NULL, and the rows come back
 * to the bit. */
UNNORM_API unnorm_status unnorm_ica_remove_sources(const unnorm_model *model,
                                                   const unnorm_data *data, const int64_t *sources,
                                                   int64_t n_sources, double *rows, int64_t length);

/** Creates overcomplete ICA: log p(z) = Σ α G(w·z) − log Z, with at least as many filters as
 * components.
 *
 * The positive array "filter_weights" holds each α. Z is unknown. `n_components` may be 0, for the
 * rank of the data, and `n_filters` 0, for twice the components. */
UNNORM_API unnorm_status unnorm_overcomplete_ica_create(int64_t n_features, int64_t n_components,
                                                        int64_t n_filters, unnorm_model **model);

#endif
