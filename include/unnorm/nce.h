/** @file
 * Noise-contrastive estimation (Gutmann and Hyvärinen 2012).
 */
#ifndef UNNORM_NCE_H
#define UNNORM_NCE_H

#include <unnorm/estimator.h>

/** Creates an estimator that teaches a model to tell the data from noise of known density p₀. With
 * G = f + c − log p₀ − log ν, it minimises
 *
 *     E_data softplus(−G) + ν E_noise softplus(G)
 *
 * over the parameters of f and a constant c, which estimates −log Z. Unless the model has an exact
 * log Z it keeps that one, so that unnorm_log_density() works. It is only as right as the model is.
 *
 * The default noise is Gaussian with the data's mean and covariance. A bounded column gets a
 * truncated Gaussian mixed with an exponential or a uniform density, and an angle a wrapped Cauchy.
 * Noise is drawn from the estimator's seed, and drawn again for each pass if the cache budget does
 * not hold it, so memory does not grow with ν.
 *
 * unnorm_objective() draws noise that the fit did not see, and takes the c that suits it best.
 *
 * A fit warns with UNNORM_WARNING_SEPARABLE if the data and the noise hardly overlap. */
UNNORM_API unnorm_status unnorm_nce_create(unnorm_estimator **estimator);

/** Sets ν, the noise's total weight over the data's: any positive number. Default 1.
 *
 * ν noise rows are drawn for each row of data. Weighted data count as their total weight, but as no
 * fewer than the rows that have weight, and no more than 16 times that or 100,000 if that is more.
 */
UNNORM_API unnorm_status unnorm_nce_set_noise_ratio(unnorm_estimator *estimator, double ratio);

/** Takes the noise from a fitted model, or from the default again for NULL. The model is borrowed,
 * and must last while the estimator is used.
 *
 * It needs an exact sampler and log-density: a mixture, factor analysis, PCA, the Gaussian family
 * or square ICA. The model being fitted must keep all its components, and have no angles. Draws
 * that fall outside its domain count as noise that it has recognised. */
UNNORM_API unnorm_status unnorm_nce_set_noise_model(unnorm_estimator *estimator,
                                                    const unnorm_model *noise);

/** Writes the normalised log-density of each of `n_rows` contiguous rows, on the calling thread. */
typedef unnorm_status (*unnorm_noise_fn)(void *user, const double *rows, int64_t n_rows,
                                         double *log_densities);

/** Takes the noise from the caller's samples, which are borrowed, and their log-density, which must
 * be finite on the data too. All the samples are used, weighted to ν times the data's total weight.
 *
 * The model being fitted must keep all its components. When the data are sharded, each process
 * gives its own share of the samples. */
UNNORM_API unnorm_status unnorm_nce_set_noise_samples(unnorm_estimator *estimator,
                                                      const unnorm_data *samples,
                                                      unnorm_noise_fn log_density, void *user);

/** Sets when an exponential family or the caller's own energy gets standard errors, and the report
 * one for log Z. They are possible for up to 256 parameters, and cheap (the default) for up to 40.
 *
 * They allow for the noise's randomness as well as the data's, and take about five passes for each
 * parameter. A fit that holds an array fixed, or takes minibatches, has none, and warns if
 * UNNORM_WHEN_POSSIBLE asked for them. */
UNNORM_API unnorm_status unnorm_nce_set_standard_errors(unnorm_estimator *estimator,
                                                        unnorm_when when);

#endif
