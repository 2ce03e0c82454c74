/* The likeliest Gaussian of any covariance, for rows with missing cells. */
#ifndef UN_STATS_UNRESTRICTED_GAUSSIAN_H
#define UN_STATS_UNRESTRICTED_GAUSSIAN_H

#include "data/view.h"

typedef struct un_gaussian_fit {
    double *mean, *covariance;
    double objective; /* The negative mean log-likelihood of the observed cells; NaN if unknown. */
} un_gaussian_fit;

/* Moves `fit` from its start to the maximum, by EM. If that tends to a singular covariance, or is
 * not reached in `most_passes`, the start stays, with an objective of NaN. */
unnorm_status un_fit_unrestricted_gaussian(un_dataset *dataset, int64_t most_passes,
                                           un_gaussian_fit *fit);

#endif
