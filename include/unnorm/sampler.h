/** @file
 * Sampling from any smooth unnormalised model, and estimating its log Z.
 *
 * Many chains of Hamiltonian Monte Carlo run side by side. They start from a Gaussian with the
 * moments of the training data, and a warm-up adapts their step and the scale of each coordinate.
 * They stay inside the model's space, and sweep over any discrete columns by Gibbs sampling.
 * Results depend on the seed, and not on the thread count.
 *
 * Both calls fail with UNNORM_ERROR_UNSUPPORTED for a model that has no unnormalised density of a
 * whole row, and with UNNORM_ERROR_NUMERIC if Z is seen to be infinite: from the coefficients of a
 * built-in exponential family, or else because the chains run off.
 */
#ifndef UNNORM_SAMPLER_H
#define UNNORM_SAMPLER_H

#include <unnorm/model.h>

/** Holds the options, and how the latest successful call went. For one thread at a time. */
typedef struct unnorm_sampler unnorm_sampler;

UNNORM_API unnorm_status unnorm_sampler_create(unnorm_sampler **sampler);

UNNORM_API void unnorm_sampler_free(unnorm_sampler *sampler);

/** Default 0. */
UNNORM_API unnorm_status unnorm_sampler_set_seed(unnorm_sampler *sampler, uint64_t seed);

/** The number of chains, which is rounded up to a multiple of 16. Default 256. */
UNNORM_API unnorm_status unnorm_sampler_set_chains(unnorm_sampler *sampler, int64_t n_chains);

/** The transitions of the warm-up, at least 20. Default 200. */
UNNORM_API unnorm_status unnorm_sampler_set_warmup(unnorm_sampler *sampler, int64_t n_transitions);

/** The transitions from one of a chain's draws to its next. Default 5. */
UNNORM_API unnorm_status unnorm_sampler_set_thinning(unnorm_sampler *sampler,
                                                     int64_t n_transitions);

/** The steps of annealing. The variance of log Z falls about as their inverse. Default 1000. */
UNNORM_API unnorm_status unnorm_sampler_set_temperatures(unnorm_sampler *sampler,
                                                         int64_t n_temperatures);

/** Draws n_rows × n_features, in the coordinates of the data.
 *
 * Rows are taken from each chain in turn, so a longer sample begins with the shorter one.
 * Directions that whitening dropped are Gaussian, as in unnorm_log_unnormalized(). */
UNNORM_API unnorm_status unnorm_sampler_draw(unnorm_sampler *sampler, const unnorm_model *model,
                                             int64_t n_rows, double *rows, int64_t length);

/** For a model with given columns: draws the others once for each row of `given`, which is n_rows ×
 * n_given and holds the given columns in their order. `rows` gets all the columns. Since 1.1. */
UNNORM_API unnorm_status unnorm_sampler_draw_given(unnorm_sampler *sampler,
                                                   const unnorm_model *model, const double *given,
                                                   int64_t n_rows, int64_t n_given, double *rows,
                                                   int64_t length);

/** Estimates log Z by annealed importance sampling (Neal 2001), with its standard error.
 *
 * Unless the model knows its log Z exactly, it keeps the estimate, so that unnorm_log_density()
 * works. Either output may be NULL. */
UNNORM_API unnorm_status unnorm_sampler_anneal(unnorm_sampler *sampler, unnorm_model *model,
                                               double *log_partition, double *standard_error);

/** The mean probability with which proposals were accepted after the warm-up, which aims at 0.8.
 *
 * This reader and those below return NaN if the latest call did not measure the quantity. */
UNNORM_API double unnorm_sampler_acceptance(const unnorm_sampler *sampler);

/** The leapfrog step, in units of each coordinate's deviation. */
UNNORM_API double unnorm_sampler_step(const unnorm_sampler *sampler);

/** After drawing: the largest correlation, in any coordinate, between a chain's successive draws.
 * Near 1, the chains are stuck, perhaps in separate modes whose shares they then get wrong. */
UNNORM_API double unnorm_sampler_correlation(const unnorm_sampler *sampler);

/** After annealing: (Σw)²/Σw² over the chains' weights. Below about 30, the estimate tends to be
 * too low and its standard error too small; use more temperatures. */
UNNORM_API double unnorm_sampler_effective_chains(const unnorm_sampler *sampler);

#endif
