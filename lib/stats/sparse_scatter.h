/* The covariance of a large sparse matrix, which is never formed: each product with it is a pass
 * over the entries. */
#ifndef UN_STATS_SPARSE_SCATTER_H
#define UN_STATS_SPARSE_SCATTER_H

#include "stats/scatter.h"

/* Whether this form can find so many axes, and is the better one for it. */
bool un_suits_sparse_scatter(const un_dataset *dataset, int64_t n_axes);

/* These are as in scatter.h. */
unnorm_status un_sparse_scatter_of(un_dataset *dataset, un_arena *arena, un_scatter *scatter);
unnorm_status un_sparse_scatter_apply(const un_scatter *scatter, int64_t n, const double *vectors,
                                      double *images);
unnorm_status un_sparse_scatter_axes(const un_scatter *scatter, const double *scales,
                                     int64_t n_axes, un_arena *arena, un_axes *result,
                                     double *rest);

#endif
