/* A rough ICA of many white rows, from minibatches. It is for sources whose variances rise and fall
 * together, as in photographs. Fixed-point steps take the sources to be independent, and are then
 * far too short. */
#ifndef UN_MODELS_ICA_STOCHASTIC_START_H
#define UN_MODELS_ICA_STOCHASTIC_START_H

#include "base/random.h"
#include "data/view.h"

/* Turns the random orthonormal rows of the square `w` towards sparse sources and, if `any_tails`,
 * light-tailed ones. On other data, or too few, it leaves them alone. Unless it finds that the
 * sources are `all_heavy`, fixed-point steps should follow: they tell light tails better. */
unnorm_status un_stochastic_ica(un_view *view, bool any_tails, un_random random, double *w,
                                bool *all_heavy);

#endif
