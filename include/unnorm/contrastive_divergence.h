/** @file
 * Contrastive divergence (Hinton 2002) and its persistent form (Younes 1989, Tieleman 2008), for
 * any model that can be sampled. Since 1.1.
 */
#ifndef UNNORM_CONTRASTIVE_DIVERGENCE_H
#define UNNORM_CONTRASTIVE_DIVERGENCE_H

#include <unnorm/estimator.h>

/** Creates an estimator that follows the likelihood's gradient, E_data ∇θ f − E_model ∇θ f, with
 * the second mean taken over Markov chains. An iteration is 16 or more steps, and the result is the
 * average of the later ones. Unless the start is warm, a short fit by score matching,
 * pseudo-likelihood or NCE comes first, since chains can follow only a model that has a finite Z.
 *
 * The tolerance is in standard errors of the estimate: the fit ends when the averaged gradient and
 * its Monte Carlo error are both below it. The default is 0.1, or 0.25 above 256 parameters.
 *
 * Where the space is small enough to sum over, a persistent fit takes its last steps with the exact
 * mean, and so ends at the maximum of the likelihood. Its tolerance is then on the gradient.
 *
 * unnorm_objective() gives the mean negative log-likelihood, and needs log Z. The trace holds the
 * same if log Z is exact. Otherwise it holds gᵀF⁻¹g/2 for each iteration's mean gradient g and the
 * Fisher information F, which estimates how far that loss is above its minimum.
 *
 * A fit warns with UNNORM_WARNING_NOT_NORMALIZABLE if the chains run off, and with
 * UNNORM_WARNING_NOT_CONVERGED if they do not mix. */
UNNORM_API unnorm_status unnorm_contrastive_divergence_create(unnorm_estimator **estimator);

/** Sets k, the transitions of each chain between steps of the parameters. Default 1. */
UNNORM_API unnorm_status unnorm_contrastive_divergence_set_steps(unnorm_estimator *estimator,
                                                                 int64_t k);

/** If non-zero, the chains carry on from step to step, and the fit tends to the maximum of the
 * likelihood. Otherwise each step starts them at rows of the data (CD-k). Default 1. */
UNNORM_API unnorm_status unnorm_contrastive_divergence_set_persistent(unnorm_estimator *estimator,
                                                                      int persistent);

/** Sets the number of chains, which is rounded up to an even one. Default 0, for 1024 or more
 * according to the number of rows. */
UNNORM_API unnorm_status unnorm_contrastive_divergence_set_chains(unnorm_estimator *estimator,
                                                                  int64_t n_chains);

#endif
