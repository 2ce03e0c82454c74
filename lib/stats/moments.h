/* The mean and covariance of the rows. */
#ifndef UN_STATS_MOMENTS_H
#define UN_STATS_MOMENTS_H

#include "data/view.h"

/* One pass over a surveyed dataset. The covariance is d × d, with the total weight as divisor. A
 * missing cell counts as its column's mean. */
unnorm_status un_covariance(un_dataset *dataset, double *mean, double *covariance);

#endif
