/* A quick, rough ICA of white rows, for starting other fits. */
#ifndef UN_MODELS_ICA_FIXED_POINT_H
#define UN_MODELS_ICA_FIXED_POINT_H

#include "data/view.h"

/* Turns the orthonormal rows of the square `w` towards independent sources. Unless `any_tails`, a
 * source that is nearly Gaussian is pushed towards heavy tails. */
unnorm_status un_fixed_point_ica(un_view *view, bool any_tails, int max_steps, double *w);

#endif
