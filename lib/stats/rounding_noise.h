/* Principal axes that may hold nothing but an error that was made before the rows came. */
#ifndef UN_STATS_ROUNDING_NOISE_H
#define UN_STATS_ROUNDING_NOISE_H

#include "stats/principal_axes.h"

/* For a model that scales the first n_kept axes to unit variance, warns of the first that looks
 * like rounding noise. It reads the rows only if the variances give it cause. */
unnorm_status un_check_rounding_noise(un_dataset *dataset, const un_axes *found, int64_t n_kept,
                                      un_warnings *warnings);

#endif
