/** @file
 * The caller's own energy: any unnormalised log-density, given as a callback. It must be smooth in
 * the continuous columns. unnorm_model_set_domain() declares spheres, simplices, discrete columns
 * and covariates.
 *
 * With d columns and p parameters, the size "n_parameters", the model has these arrays.
 *
 * | Array | Shape | |
 * |---|---|---|
 * | "parameters" | p | θ; the start, until a fit |
 * | "parameter_covariance" | p × p | Of the fitted θ, by the sandwich formula; read-only |
 * | "standard_errors" | p | The roots of its diagonal; read-only |
 * | "start" | p | Where each fit begins, unless it is warm or "parameters" was set since the last |
 * | "bounds" | p × 2 | The ends of each parameter's open interval |
 * | "held" | n_held | Optional. The indices of parameters that a fit leaves alone |
 * | "domain" | d × 2 | The ends of each column's interval |
 * | "ends" | d | Each column's unnorm_ends or, past those, its index for unnorm_domain_name() |
 * | "states" | d × 2 | If some column is discrete: the least and greatest state that a fit found |
 * | "mean", "deviation" | d | Of the training data; differences and samplers step by them |
 * | "criterion", "n_samples", "n_groups" | | With the standard errors; see inference.h |
 * | "shift", "scale" | d | The objective is taken in z = scale · (x − shift); read-only |
 *
 * If the density at "start" is flat on the data, or has a feature about a hundred times narrower
 * than they are, a fit first rescales up to four of its entries. That is so only if every
 * column is real, an angle or given, and p is at most 64.
 *
 * A fit leaves the covariance and standard errors only if it reached an optimum that is isolated
 * and inside the bounds, and unless the estimator asks otherwise, p is at most 256. A held
 * parameter has zeros there, and keeps its value to rounding. The arithmetic is always in double
 * precision.
 *
 * A fit warns with UNNORM_WARNING_MISMATCH if the rows do not fill the domain: if a column is
 * discrete or ends abruptly, or the rows lie on a simplex, a sphere or a plane.
 */
#ifndef UNNORM_CUSTOM_ENERGY_H
#define UNNORM_CUSTOM_ENERGY_H

#include <unnorm/data.h>
#include <unnorm/model.h>

/** Computes something of each of `n_rows` rows at the given parameters.
 *
 * `rows` and `outputs` are row-major and contiguous, and last only for the call. The rows are in
 * the data's own units and inside the domain, but need not be rows of the data. The parameters are
 * inside their bounds. A result that is not finite tells the optimiser to take a shorter step.
 * Returning UNNORM_CANCELLED stops the call, and any other status but UNNORM_OK fails it. */
typedef unnorm_status (*unnorm_energy_fn)(void *user, const double *parameters, const double *rows,
                                          int64_t n_rows, double *outputs);

/** Writes the p entries of Σᵢ cᵢ ∇θ log p(xᵢ) to `gradient`, for one of the `coefficients` cᵢ for
 * each row. This is what reverse-mode differentiation gives, and no n_rows × p matrix is needed.
 * The rest is as for unnorm_energy_fn. Since 1.1. */
typedef unnorm_status (*unnorm_weighted_gradient_fn)(void *user, const double *parameters,
                                                     const double *rows, int64_t n_rows,
                                                     const double *coefficients, double *gradient);

/** Writes each row's term of the score-matching loss to `losses`. With ψⱼ = ∂ log p/∂xⱼ, that is
 *
 *     ℓᵢ = Σⱼ [aᵢⱼ ψⱼ + hᵢⱼ (∂ψⱼ/∂xⱼ + ψⱼ²/2)]
 *
 * `a` and `h` are n_rows × d. They carry the rows' weights, the columns' units and the boundary
 * weight, and are 0 in a discrete or given column. Unless `gradient` is NULL, it also writes the p
 * entries of Σᵢ ∇θ ℓᵢ there. The rest is as for unnorm_energy_fn. Since 1.1. */
typedef unnorm_status (*unnorm_score_matching_fn)(void *user, const double *parameters,
                                                  const double *rows, int64_t n_rows,
                                                  const double *a, const double *h, double *losses,
                                                  double *gradient);

/** What happens at the ends of a column's interval. */
typedef enum unnorm_ends {
    UNNORM_ENDS_CLOSED = 0, /**< Rows may lie on them. */
    UNNORM_ENDS_OPEN = 1,   /**< Rows must lie strictly between them. */
    UNNORM_ENDS_JOINED = 2 /**< The column is an angle: any value will do, and they are a period. */
} unnorm_ends;

/** Creates the model, on the whole line and without bounds. It needs its callbacks before use. */
UNNORM_API unnorm_status unnorm_custom_energy_create(int64_t n_features, int64_t n_parameters,
                                                     const double *start, unnorm_model **model);

/** Attaches the callbacks, which a clone shares but a file does not hold: call this again after
 * loading. The model's arrays stay as they are.
 *
 * | Callback | Outputs | If NULL |
 * |---|---|---|
 * | `log_density` | n_rows values of log p + log Z | An error |
 * | `gradient` | n_rows × p derivatives of that in the parameters | Differences, at 2p calls |
 * | `score` | n_rows × d derivatives of it in the row | Differences, at 2d calls |
 *
 * On a sphere or a simplex the score may be that of any smooth extension, and in a discrete or
 * given column it is ignored. Score matching and NCE do not need it; sampling and
 * unnorm_grad_log_density() use it. The callbacks run on the calling thread, unless `thread_safe`
 * is non-zero. */
UNNORM_API unnorm_status unnorm_custom_energy_set_callbacks(unnorm_model *model,
                                                            unnorm_energy_fn log_density,
                                                            unnorm_energy_fn gradient,
                                                            unnorm_energy_fn score, void *user,
                                                            int thread_safe);

/** Adds the callback for sums of gradients, or with NULL removes it. Every method then takes one
 * call of it where it would take 2p of `log_density`, and memory does not grow with rows × p.
 *
 * Call this after unnorm_custom_energy_set_callbacks(), which removes it, and whose `user` and
 * `thread_safe` it shares. Since 1.1. */
UNNORM_API unnorm_status unnorm_custom_energy_set_weighted_gradient(
    unnorm_model *model, unnorm_weighted_gradient_fn weighted_gradient);

/** Likewise, adds the exact score-matching loss. It takes the place of differences in the row,
 * unless those are along random directions or some columns form a sphere or a simplex. A batch for
 * which it gives a result that is not finite, as it may on a boundary, is done by differences.
 * Since 1.1. */
UNNORM_API unnorm_status unnorm_custom_energy_set_score_matching(
    unnorm_model *model, unnorm_score_matching_fn score_matching);

/** Restricts a column to an interval. Either end may be infinite, unless they are joined. */
UNNORM_API unnorm_status unnorm_custom_energy_set_domain(unnorm_model *model, int64_t column,
                                                         double lower, double upper,
                                                         unnorm_ends ends);

/** Keeps a parameter strictly between two bounds, as its start must be. Either may be infinite. */
UNNORM_API unnorm_status unnorm_custom_energy_set_bounds(unnorm_model *model, int64_t parameter,
                                                         double lower, double upper);

/** Has every later fit hold `length` of the parameters, given by their `indices`, at `values`; at
 * their "start" if that is NULL. The values become their "start". It replaces any earlier list, and
 * a length of 0 releases all. Since 1.1. */
UNNORM_API unnorm_status unnorm_custom_energy_hold(unnorm_model *model, const int64_t *indices,
                                                   const double *values, int64_t length);

/** Compares the `gradient` and `score` callbacks with differences of `log_density`, at the present
 * parameters and on the first 4,096 rows; and the callbacks that sum over a batch, on 64 rows.
 * Every fit does this at its start.
 *
 * Fails with UNNORM_ERROR_ARGUMENT, naming each parameter or column whose derivative is off by more
 * than a thousandth, and with UNNORM_ERROR_NUMERIC, naming the row, if log p is not finite at
 * some row. It also fails with the first if log p of a row depends on its batch, or is not periodic
 * in an angle. */
UNNORM_API unnorm_status unnorm_custom_energy_check(const unnorm_model *model,
                                                    const unnorm_data *data);

#endif
