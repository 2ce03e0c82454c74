/** @file
 * Exponential families: log p(x) = θ·t(x) + b(x) − log Z.
 *
 * | Family | θ·t(x) | Coefficients, in order |
 * |---|---|---|
 * | "gaussian" | −xᵀKx/2 + η·x | (Kⱼⱼ, ηⱼ) for each column, then Kⱼₖ for j < k |
 * | "truncated_gaussian" | The same, on x ≥ 0 or an interval | The same |
 * | "gamma" | −√xᵀK√x + η·log x, on x > 0 | The same |
 * | "von_mises" | Harmonics of each angle, and products for each pair | See below |
 * | "polynomial" | Monomials up to a degree | By degree, then x₀², x₀x₁, ..., x₁², ... |
 * | "von_mises_fisher" | η·x, on the sphere | η |
 * | "bingham" | −xᵀKx/2, on the sphere | Kⱼₖ for j ≤ k, by rows, but for the last |
 * | "fisher_bingham" | Their sum | η, then K |
 * | "dirichlet" | Σ (aⱼ − 1) log xⱼ, on the simplex | a − 1 |
 * | "pairwise_simplex" | η·x − xᵀKx/2 plus that | η and K without the last column, then a − 1 |
 * | "custom" | The caller's statistics | The caller's |
 *
 * Von Mises has (cos x, sin x, cos 2x, ...) for each column, then (cos cos, cos sin, sin cos,
 * sin sin) for j < k. Its K is 2d × 2d, and holds the negated coefficients of the products of
 * (cos x₀, sin x₀, cos x₁, ...).
 *
 * On the sphere tr K = 0. On the simplex the last η, and the last row and column of K, are 0.
 *
 * The families that have a K are pairwise. A fit standardises real columns to z = scale ∘ (x −
 * shift), and losses and penalties are those of z. With d features and p statistics, the size
 * "n_statistics":
 *
 * | Array | Shape | |
 * |---|---|---|
 * | "shift", "scale" | d | 0 and 1 if coefficients are set before any fit |
 * | "standardized_coefficients" | p | θ for the statistics of z |
 * | "coefficients" | p | θ for the statistics of x; setting either replaces the other |
 * | "precision" | d × d | K of a pairwise family; read-only |
 * | "linear" | d | η; read-only |
 * | "concentration" | d | a |
 * | "standard_errors" | p | Of "coefficients"; see closed_form.h, as for the arrays of a path |
 *
 * | Option | |
 * |---|---|
 * | "domain" | "auto" (the family's), "real", "non_negative", "positive", "angle" or "interval" |
 * | "lower", "upper" | The ends of that interval. All columns have the same domain |
 * | "boundary" | "capped" for h = min(r, 3), "square" for h = r², "log_ratio" or "auto" |
 * | "boundary_cap" | c, for h = min(r, c) or min(r, c)²; 0, the default, for the above |
 * | "linear_terms" | "free", or "zero" to leave η out of a family that has K too |
 *
 * Under the domain "auto", setting "lower" or "upper" makes the domain an interval if the family
 * takes one; "upper" alone cuts a truncated Gaussian's half-line. With any other domain or family,
 * ends that are not the domain's own fail the fit. A fit warns with UNNORM_WARNING_MISMATCH if the
 * rows do not fill the domain, or if an option cannot apply.
 *
 * Score matching weights a cell by h, at a distance r in z from the nearer end of the domain.
 * "auto" is r² for gamma, simplex and custom families, and otherwise capped. On the simplex r is
 * the root of the least share, so a row with a zero has no weight. "log_ratio", for the two
 * families there, matches scores in log(xⱼ/x_last) instead, which needs no weight and keeps those
 * rows.
 *
 * Set "concentration" and fix it with unnorm_model_fix() to fit only K and η. The logarithms are
 * then the base measure: that fit leaves them out of the coefficients, and "n_statistics" falls by
 * d.
 *
 * unnorm_log_unnormalized() is θ·t(x) + b(x) plus a constant. The Gaussian has an exact log Z and
 * sampler while K is positive definite, the Dirichlet while a > 0, and von Mises–Fisher always.
 * Arithmetic is always in double precision.
 */
#ifndef UNNORM_EXPONENTIAL_FAMILY_H
#define UNNORM_EXPONENTIAL_FAMILY_H

#include <unnorm/model.h>

/** Creates a built-in family. `degree` is for "polynomial" (0 means 4) and "von_mises" (0 means 1),
 * and must be 0 for the others. */
UNNORM_API unnorm_status unnorm_exponential_family_create(int64_t n_features, const char *family,
                                                          int64_t degree, unnorm_model **model);

/** Writes some functions of each of `rows` (n_rows × n_features, in the data's coordinates) to the
 * matching row of `values`. */
typedef unnorm_status (*unnorm_statistics_fn)(void *user, const double *rows, int64_t n_rows,
                                              double *values);

/** Writes the first and second derivatives of those functions in one column, laid out likewise. */
typedef unnorm_status (*unnorm_statistics_derivatives_fn)(void *user, const double *rows,
                                                          int64_t n_rows, int64_t column,
                                                          double *first, double *second);

/** The caller's own statistics. Derivatives left NULL are taken by central differences, which stay
 * inside the domain.
 *
 * A fit first tries the functions on a few rows. It fails with UNNORM_ERROR_ARGUMENT if a row's
 * values depend on its batch, if those of an angle are not periodic, or if a derivative disagrees
 * with differences. Score matching warns if it finds that a function is not smooth.
 *
 * Later versions may add members at the end; those beyond `size` count as zero. */
typedef struct unnorm_statistics {
    int64_t size;                                      /**< sizeof(unnorm_statistics) */
    unnorm_statistics_fn values;                       /**< t: n_statistics for each row. */
    unnorm_statistics_derivatives_fn derivatives;      /**< Optional. */
    unnorm_statistics_fn base;                         /**< Optional. b: one value for each row. */
    unnorm_statistics_derivatives_fn base_derivatives; /**< Optional. */
    void *user;
    int64_t thread_safe; /**< If 0, they are called on the calling thread alone. */
} unnorm_statistics;

/** Creates the family "custom". `statistics` is copied; what `user` points to is borrowed. */
UNNORM_API unnorm_status
unnorm_exponential_family_create_custom(int64_t n_features, int64_t n_statistics,
                                        const unnorm_statistics *statistics, unnorm_model **model);

/** Gives a custom family its functions again, as one that was loaded from a file needs. */
UNNORM_API unnorm_status
unnorm_exponential_family_set_statistics(unnorm_model *model, const unnorm_statistics *statistics);

/** Writes the name of a statistic, such as "-x0*x2" or "cos(2*x1)", with its final NUL. Fails if
 * `capacity` bytes are too few; 256 are always enough. */
UNNORM_API unnorm_status unnorm_exponential_family_statistic_name(const unnorm_model *model,
                                                                  int64_t index, char *name,
                                                                  int64_t capacity);

#endif
