/** @file
 * Inference from a fit of an unnormalised model: dependent rows, held coefficients, and information
 * criteria. Since 1.1.
 *
 * A method minimises the mean J of a loss over n rows. With A its Hessian and B the covariance of
 * one row's gradient, the estimates have the covariance A⁻¹BA⁻¹/n, whether or not the model is
 * right. If the rows have groups (unnorm_data_set_groups()), gradients are summed within each of
 * the G groups before B is formed, and B is multiplied by G/(G − 1). The estimates do not change.
 * Fewer than 30 groups give a warning of kind UNNORM_WARNING_SAMPLE_SIZE.
 *
 * A fit that finds standard errors of an exponential family or a custom energy also leaves these
 * arrays, which have no axes:
 *
 * | Array | |
 * |---|---|
 * | "n_samples" | n, the total weight of the rows |
 * | "n_groups" | G, if the rows had groups |
 * | "criterion" | That of unnorm_estimator_criterion() on those rows, if the fit formed A and B |
 */
#ifndef UNNORM_INFERENCE_H
#define UNNORM_INFERENCE_H

#include <unnorm/estimator.h>

/** For a time series: makes each run of `length` rows a group, counting through all shards. A block
 * should be many times as long as the dependence. 0, the default, makes no blocks. Groups that are
 * set with unnorm_data_set_groups() take their place. */
UNNORM_API unnorm_status unnorm_data_set_block_length(unnorm_data *data, int64_t length);

/** Has every later fit hold `length` of the "coefficients", given by their `indices`, at `values`;
 * at 0 if that is NULL. It replaces any earlier list, and a length of 0 releases all.
 *
 * The arrays "held" and "held_values" then list them, by rising index. They have no variance, and
 * do not count in a criterion. Under an l1 penalty the values must be 0. A Potts model can hold
 * only all the couplings of a pair, at 0, because single ones depend on the gauge. */
UNNORM_API unnorm_status unnorm_exponential_family_hold(unnorm_model *model, const int64_t *indices,
                                                        const double *values, int64_t length);

/** The information criterion of a model that this estimator has fitted to these rows. It estimates
 * the summed loss on as many new rows, so lower is better (Matsuda, Uehara and Hyvärinen 2021).
 *
 * | Method | `value` |
 * |---|---|
 * | Score matching (SMIC) | 2nJ + 2 tr(BA⁻¹) |
 * | NCE (NCIC) | nJ + tr(BA⁻¹), against the fit's own noise, whose part is added to B |
 * | Pseudo-likelihood | nJ + tr(BA⁻¹) |
 *
 * In a model that declares its space, J measures a column on the whole line in the rows' standard
 * deviation, whatever units the fit had. A custom energy weighs a row near an end by its squared
 * distance, with no cap. So J may differ from unnorm_objective(), and the penalty allows for that.
 *
 * `penalty`, unless it is NULL, gets the second term. Parameters that are held, or that rest on a
 * bound, do not count in it. A ridge is part of A but not of J. `report`, unless it is NULL, is for
 * the caller to free; it holds a warning if the parameters do not minimise the loss on these rows.
 *
 * Fails with UNNORM_ERROR_UNSUPPORTED for other methods, for an l1 penalty, and for over 1,024
 * parameters. An exponential family may have 2,000 under score matching with no discrete column,
 * and so may an Ising or a Potts model under pseudo-likelihood. */
UNNORM_API unnorm_status unnorm_estimator_criterion(const unnorm_estimator *estimator,
                                                    const unnorm_model *model,
                                                    const unnorm_data *data, double *value,
                                                    double *penalty, unnorm_report **report);

/** Fails with UNNORM_ERROR_ARGUMENT, and says why, unless the criteria of two models that were
 * fitted to the same rows measure the same loss. That takes the same method, space and whitening;
 * under score matching, the same boundary weight; and under NCE, the same noise, noise
 * ratio and seed. */
UNNORM_API unnorm_status unnorm_check_comparable(const unnorm_estimator *estimator,
                                                 const unnorm_model *model,
                                                 const unnorm_estimator *other_estimator,
                                                 const unnorm_model *other_model);

/** unnorm_select_model_reported() with UNNORM_TIC, for models that each have their own estimator,
 * such as a family in closed form and a custom energy. A model is also passed over, with the value
 * NaN, if its loss has no usable Hessian. The best one's report says if others failed or had not
 * converged. */
UNNORM_API unnorm_status unnorm_select_model_by_estimators(
    const unnorm_estimator *const *estimators, unnorm_model *const *models, int64_t n_models,
    const unnorm_data *data, double *values, int64_t *best, unnorm_report **reports);

#endif
