/** @file
 * Joint tests of a fitted model's parameters. Since 1.1.
 */
#ifndef UNNORM_WALD_H
#define UNNORM_WALD_H

#include <unnorm/estimator.h>

/** Tests the hypothesis Rθ = r, where θ is an exponential family's "coefficients" or a custom
 * energy's "parameters", and C is their covariance:
 *
 *     W = (Rθ − r)ᵀ (R C Rᵀ)⁻¹ (Rθ − r)
 *
 * `restrictions` is R, with `n_rows` rows and `length` entries in all. `targets` is r, or NULL for
 * zeros. Under the hypothesis W is χ², with a degree of freedom for each row that does not follow
 * from the others.
 *
 * `report`, unless it is NULL, is for the caller to free. It holds a warning if the rows or the
 * groups that were fitted are too few for the χ².
 *
 * Fails with UNNORM_ERROR_STATE if the fit left no covariance, and with UNNORM_ERROR_ARGUMENT if
 * the rows contradict each other or one involves only parameters that were held. */
UNNORM_API unnorm_status unnorm_wald_test(const unnorm_model *model, const double *restrictions,
                                          int64_t n_rows, int64_t length, const double *targets,
                                          double *statistic, int64_t *degrees_of_freedom,
                                          double *p_value, unnorm_report **report);

#endif
