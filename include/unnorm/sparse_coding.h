/** @file
 * Sparse coding (Olshausen and Field 1996), fitted with unnorm_em_create().
 *
 * A row is x = Aᵀv + noise: a few of the k atoms, which are the rows of A, each times its code.
 * There is no mean. The codes of a row are its most probable causes, which minimise
 *
 *     |x − Aᵀv|²/2 + α Σ |vₐ|                    under the Laplace prior (the lasso), or
 *     |x − Aᵀv|²/2 + α Σ log(1 + (vₐ/σ)²)        under the Cauchy prior.
 *
 * A fit minimises the mean of that cost over atoms of unit length. The cost is what
 * unnorm_objective() and the report give, and the tolerance is a gain as a share of it: by default
 * 1e-6, or 1e-4 with minibatches. NaN marks a missing cell, which is left out of the cost.
 *
 * unnorm_transform() gives the codes, unnorm_inverse_transform() gives Aᵀv, and unnorm_sample()
 * draws from the generative model. To encode with a dictionary of your own, whose atoms may have
 * any length, set "atoms" and do not fit, or call unnorm_sparse_encode().
 *
 * | Array | Shape | |
 * |---|---|---|
 * | "atoms" | k × d | A |
 * | "usage" | k | After a fit, the share of rows whose code for each atom is not zero |
 * | "code_scales" | k | After a fit, each code's root mean square |
 * | "noise_variance" | one value | After a fit, the residual's mean square |
 * | "n_replaced" | one value | How often the fit replaced an unused or duplicate atom |
 *
 * | Option | |
 * |---|---|
 * | "alpha" | α. Default 1 |
 * | "prior" | "laplace" (the default) or "cauchy" |
 * | "cauchy_scale" | σ. Default 1 |
 * | "code_signs", "atom_signs" | "any" (the default) or "non_negative" |
 * | "encoder" | "map" (the default), or "omp" for orthogonal matching pursuit |
 * | "encoder_alpha" | The α that "map" encodes with. Negative, as by default (−1), means "alpha" |
 * | "n_nonzero" | Pursuit stops at this many atoms. 0, the default, is d/10 or no limit, ... |
 * | "residual" | ... the latter if it is to stop once \|x − Aᵀv\|² is at most this. Default 0 |
 *
 * Pursuit compares the atoms at unit length, and gives the codes of the atoms as they are.
 *
 * The last four steer transforms, reconstruction and imputation. A fit and the objective ignore
 * them, so changing one keeps the arrays that describe the fit.
 *
 * With unnorm_estimator_set_batch_size(), an iteration is as many minibatches as hold all the rows,
 * or 32 MiB of them. The objective and the arrays that describe the fit are then measured on a
 * fixed sample of 2,048 rows.
 */
#ifndef UNNORM_SPARSE_CODING_H
#define UNNORM_SPARSE_CODING_H

#include <unnorm/data.h>
#include <unnorm/model.h>
#include <unnorm/runtime.h>

/** Creates the model, with the sizes "n_features" and "n_components". `n_components` may be 0, for
 * as many atoms as are set, or else one for each feature. */
UNNORM_API unnorm_status unnorm_sparse_coding_create(int64_t n_features, int64_t n_components,
                                                     unnorm_model **model);

/** Encodes each row and writes Aᵀv, n_rows × n_features. */
UNNORM_API unnorm_status unnorm_sparse_coding_reconstruct(const unnorm_model *model,
                                                          const unnorm_data *data, double *rows,
                                                          int64_t length);

/** Gives the α at and above which the Laplace prior makes every code zero: the largest correlation
 * of an atom with a row, in any shard. */
UNNORM_API unnorm_status unnorm_sparse_coding_largest_alpha(const unnorm_model *model,
                                                            const unnorm_data *data, double *alpha);

/** Codes as compressed sparse rows. */
typedef struct unnorm_codes unnorm_codes;

/** Encodes as unnorm_transform() does, in the arithmetic of `precision`, but keeps only the codes
 * that are not zero. The caller frees `codes`. */
UNNORM_API unnorm_status unnorm_sparse_coding_encode(const unnorm_model *model,
                                                     const unnorm_data *data,
                                                     unnorm_precision precision,
                                                     unnorm_codes **codes);

/** Encodes with a dictionary of your own, without a model. For a few rows this is quicker than
 * unnorm_transform(), and its codes are the same but for rounding.
 *
 * `atoms` is row-major, n_atoms × the data's columns. `method` is "laplace", "cauchy" or "omp", and
 * the five arguments after it are the options above, with `non_negative` for "code_signs". If
 * `compressed` is NULL, the codes go to `dense`, an array in `precision` whose `length` is n_rows ×
 * n_atoms. Otherwise those two are ignored, and the caller frees `compressed`. */
UNNORM_API unnorm_status unnorm_sparse_encode(const unnorm_data *data, const double *atoms,
                                              int64_t n_atoms, const char *method, double alpha,
                                              double cauchy_scale, int non_negative,
                                              int64_t n_nonzero, double residual,
                                              unnorm_precision precision, void *dense,
                                              int64_t length, unnorm_codes **compressed);

/** The number of rows, and of codes that are not zero; 0 for NULL. */
UNNORM_API int64_t unnorm_codes_rows(const unnorm_codes *codes);
UNNORM_API int64_t unnorm_codes_count(const unnorm_codes *codes);

/** Copies the codes out. Row i has the entries from row_starts[i] up to row_starts[i + 1], in order
 * of atom. `n_starts` is one more than the rows, and `count` is the length of the other two. A
 * model has fewer than 2³¹ atoms. */
UNNORM_API unnorm_status unnorm_codes_get(const unnorm_codes *codes, int64_t *row_starts,
                                          int64_t n_starts, int32_t *atoms, double *values,
                                          int64_t count);

UNNORM_API void unnorm_codes_free(unnorm_codes *codes);

#endif
