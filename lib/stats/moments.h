/* The mean and covariance of the rows. */
#ifndef UN_STATS_MOMENTS_H
#define UN_STATS_MOMENTS_H

#include "data/tile.h"
#include "data/view.h"
#include "numeric/dispatch.h"

/* One pass over a validated dataset. The covariance is d × d, with the total weight as divisor. A
 * missing cell counts as its column's mean. */
unnorm_status un_covariance(un_dataset *dataset, double *mean, double *covariance);

/* As un_validate_rows, for a fit that will need the covariance. Where that can be summed in the
 * same pass, the dataset's source becomes a copy in the arena that holds it, and un_covariance then
 * reads no rows. */
unnorm_status un_validate_with_covariance(un_dataset *dataset, un_arena *arena);

/* The state is the dataset. The sum holds Σ w x xᵀ in its lower triangle, then Σ w x. */
typedef struct un_moments_kernels {
    un_add_fn *add;
    int64_t (*tile_rows)(int64_t n_cols); /* With which it is quickest. */
} un_moments_kernels;

UN_KERNEL_TABLE(un_moments_kernels);

#endif
