/** @file
 * Expectation-maximisation (Dempster, Laird and Rubin 1977), for models with latent causes.
 */
#ifndef UNNORM_EM_H
#define UNNORM_EM_H

#include <unnorm/estimator.h>

/** Creates an estimator that minimises the negative mean log-likelihood, which is what
 * unnorm_objective() and the report give.
 *
 * Its tolerance applies to the gradient's length in the metric of the complete data, which has no
 * units: the square of it is about what one more EM step would gain per row. */
UNNORM_API unnorm_status unnorm_em_create(unnorm_estimator **estimator);

/** Fits from this many starts and keeps the best, preferring any with no collapsed component. A
 * start that fails spoils no other. The limit on iterations applies to each, the progress callback
 * counts each from 1, and the report describes the one that is kept. A model whose parameters are
 * all given has only that start. Default 1. */
UNNORM_API unnorm_status unnorm_em_set_starts(unnorm_estimator *estimator, int64_t n_starts);

/** If non-zero, quasi-Newton steps take over where EM crawls; one that would lower the likelihood
 * is not taken. With 0, every iteration is one EM step. Default 1. */
UNNORM_API unnorm_status unnorm_em_set_acceleration(unnorm_estimator *estimator, int accelerate);

/** If positive, replaces the tolerance by scikit-learn's rule: the fit ends one iteration after the
 * objective changes by less than `gain`. On a plateau that is far too soon. Default 0. */
UNNORM_API unnorm_status unnorm_em_set_least_gain(unnorm_estimator *estimator, double gain);

/** With L the likelihood, p the number of free parameters and n the rows' total weight: */
typedef enum unnorm_criterion {
    UNNORM_BIC = 0, /**< −2 log L + p log n */
    UNNORM_AIC = 1, /**< −2 log L + 2p */
    /** For mixtures: the BIC − 2 Σ log(a row's largest responsibility), which prefers clusters that
     * overlap little (Biernacki, Celeux and Govaert 2000). */
    UNNORM_ICL = 2,
    UNNORM_TIC = 3 /**< For unnormalised models: that of unnorm_estimator_criterion(). */
} unnorm_criterion;

/** A fitted model's information criterion on these rows; lower is better. */
UNNORM_API unnorm_status unnorm_information_criterion(const unnorm_model *model,
                                                      const unnorm_data *data,
                                                      unnorm_criterion criterion, double *value);

/** The same, with a report for the caller to free. It holds a warning if the weights look like
 * shares, which count as too few rows. */
UNNORM_API unnorm_status unnorm_information_criterion_reported(const unnorm_model *model,
                                                               const unnorm_data *data,
                                                               unnorm_criterion criterion,
                                                               double *value,
                                                               unnorm_report **report);

/** Fits every one of `models`, writes their `n_models` criteria to `values`, and gives the index of
 * the best.
 *
 * A fit with a collapsed component owes some of its likelihood to the floor of variance. It is
 * passed over, unless it still leads every sound fit by 10 once that component is made as wide as
 * the data; so a far row may have a component to itself. A constant or dependent column puts all
 * fits at the floor alike, and counts against none, unless the rows are no more than the columns. A
 * model that cannot be fitted to these rows is passed over too, is left as it was, and has the
 * value NaN. If none can be, the call fails.
 *
 * With UNNORM_TIC, the call fails unless unnorm_check_comparable() passes for the fitted models. */
UNNORM_API unnorm_status unnorm_select_model(const unnorm_estimator *estimator,
                                             unnorm_model *const *models, int64_t n_models,
                                             const unnorm_data *data, unnorm_criterion criterion,
                                             double *values, int64_t *best);

/** The same, and writes each fit's report to `reports`, for the caller to free. That of a fit which
 * was passed over ends with a warning of kind UNNORM_WARNING_PASSED_OVER, which says why. That of
 * the best has one if a lower value was passed over. On failure the reports are all NULL. */
UNNORM_API unnorm_status unnorm_select_model_reported(const unnorm_estimator *estimator,
                                                      unnorm_model *const *models, int64_t n_models,
                                                      const unnorm_data *data,
                                                      unnorm_criterion criterion, double *values,
                                                      int64_t *best, unnorm_report **reports);

/** The same choice among Gaussian or Student mixtures of many sizes and covariance shapes, made
 * sooner and from more starts.
 *
 * Each fit starts from others: from another shape of its size, or from a neighbouring size with a
 * component split or two merged. The models that lead get the most starts. A fit that gains too
 * slowly to catch up with the best is left short of its maximum, so its value may be too high,
 * and its report says that it has not converged. The best, and those close to it, run to the end.
 * Up to 40 models, each also has the start that it would have had alone. With more than one start
 * (unnorm_em_set_starts()), any number of models have that many of their own. A fit whose rows are
 * so few that it may owe its value to chance has UNNORM_WARNING_SAMPLE_SIZE.
 *
 * If the models are of other kinds or of several, or hold any array, or the rows have labels, this
 * is unnorm_select_model_reported(). */
UNNORM_API unnorm_status unnorm_search_models(const unnorm_estimator *estimator,
                                              unnorm_model *const *models, int64_t n_models,
                                              const unnorm_data *data, unnorm_criterion criterion,
                                              double *values, int64_t *best,
                                              unnorm_report **reports);

#endif
