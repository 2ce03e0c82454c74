/** @file
 * Fitting. An estimator is a method with its options; each method's header has its constructor.
 */
#ifndef UNNORM_ESTIMATOR_H
#define UNNORM_ESTIMATOR_H

#include <unnorm/data.h>
#include <unnorm/model.h>
#include <unnorm/report.h>
#include <unnorm/runtime.h>

typedef struct unnorm_estimator unnorm_estimator;

/** Whether to do a piece of work that is optional. */
typedef enum unnorm_when {
    UNNORM_WHEN_CHEAP = 0,
    UNNORM_WHEN_POSSIBLE = 1,
    UNNORM_NEVER = 2
} unnorm_when;

/** Fits `model` to `data`. `report` may be NULL; otherwise the caller frees what it receives.
 *
 * The fit starts from the arrays that the caller has set since the last fit or holds fixed, and
 * chooses the others itself. Running out of iterations is no error, nor is being cancelled once
 * there is a model to keep: the report says why the fit ended.
 *
 * Fails with UNNORM_ERROR_UNSUPPORTED, naming the methods that do fit it, if the model does not
 * suit the method. */
UNNORM_API unnorm_status unnorm_fit(const unnorm_estimator *estimator, unnorm_model *model,
                                    const unnorm_data *data, unnorm_report **report);

/** The loss that the estimator minimises, for a fitted model on any data, such as held-out rows. */
UNNORM_API unnorm_status unnorm_objective(const unnorm_estimator *estimator,
                                          const unnorm_model *model, const unnorm_data *data,
                                          double *objective);

/** Creates the estimator for models that are plain statistics of the sample, such as whitening. */
UNNORM_API unnorm_status unnorm_plug_in_create(unnorm_estimator **estimator);

/** Seeds the start and any other randomness. Default 0. */
UNNORM_API unnorm_status unnorm_estimator_set_seed(unnorm_estimator *estimator, uint64_t seed);

/** Limits the iterations; 0 leaves the model at its start. Default 1000. */
UNNORM_API unnorm_status unnorm_estimator_set_max_iterations(unnorm_estimator *estimator,
                                                             int64_t max_iterations);

/** Ends the fit once no entry of the gradient, in whitened coordinates, exceeds `tolerance`.
 * With 0 it goes on until rounding stops it. The default depends on the model. */
UNNORM_API unnorm_status unnorm_estimator_set_tolerance(unnorm_estimator *estimator,
                                                        double tolerance);

/** Chooses the arithmetic, whatever the type of the data. Default UNNORM_DOUBLE. */
UNNORM_API unnorm_status unnorm_estimator_set_precision(unnorm_estimator *estimator,
                                                        unnorm_precision precision);

/** If non-zero, a fit starts from all that the model holds, its whitening included. Default 0. */
UNNORM_API unnorm_status unnorm_estimator_set_warm_start(unnorm_estimator *estimator,
                                                         int warm_start);

/** Allows a copy of the whitened rows to be kept between passes if it fits in `n_bytes`. It changes
 * the speed and never the result. Default 512 MiB. */
UNNORM_API unnorm_status unnorm_estimator_set_cache_budget(unnorm_estimator *estimator,
                                                           int64_t n_bytes);

/** Learns from minibatches of `n_rows`, where the method and the model allow it. Default 0, for
 * all the rows at every step.
 *
 * Score matching and NCE then use Adam in place of L-BFGS. An iteration is a sweep of the rows, of
 * at least 32 batches but otherwise no more than 2²⁵ cells. The step starts at 0.04 and is halved
 * whenever a sweep gains nothing that matters, and the tolerance is the step at which the fit ends,
 * by default 0.001. */
UNNORM_API unnorm_status unnorm_estimator_set_batch_size(unnorm_estimator *estimator,
                                                         int64_t n_rows);

/** Called on the fitting thread after each iteration, counted from 1. It may read, evaluate, clone
 * and save `model`, but not keep it. Returns UNNORM_OK to go on or UNNORM_CANCELLED to stop; any
 * other status fails the fit. */
typedef unnorm_status (*unnorm_progress_fn)(void *user, int64_t iteration, double objective,
                                            const unnorm_model *model);

/** Sets the progress callback; NULL removes it. */
UNNORM_API unnorm_status unnorm_estimator_set_progress(unnorm_estimator *estimator,
                                                       unnorm_progress_fn progress, void *user);

UNNORM_API void unnorm_estimator_free(unnorm_estimator *estimator);

/** Succeeds if the estimator's method can fit this model. Otherwise it gives
 * UNNORM_ERROR_UNSUPPORTED, and names the methods that can. Since 1.1. */
UNNORM_API unnorm_status unnorm_estimator_check(const unnorm_estimator *estimator,
                                                const unnorm_model *model);

#endif
