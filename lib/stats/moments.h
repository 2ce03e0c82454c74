/* The mean and covariance of the rows. */
#ifndef UN_STATS_MOMENTS_H
#define UN_STATS_MOMENTS_H

#include "data/tile.h"
#include "data/view.h"
#include "numeric/dispatch.h"

/* One pass over a validated dataset. The covariance is d × d, with the total weight as divisor. A
 * missing cell counts as its column's mean. */
unnorm_status un_covariance(un_dataset *dataset, double *mean, double *covariance);

/* The state is the dataset. The sum holds Σ w x xᵀ in its lower triangle, then Σ w x. */
typedef struct un_moments_kernels {
    un_add_fn *add;
} un_moments_kernels;

UN_KERNEL_TABLE(un_moments_kernels);

#endif
