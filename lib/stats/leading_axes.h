/* A few eigenvectors of a dense covariance, by Lanczos iteration. Each search gives up where the
 * way that it is meant to beat would be about as quick. */
#ifndef UN_STATS_LEADING_AXES_H
#define UN_STATS_LEADING_AXES_H

#include "stats/principal_axes.h"

/* In place of un_eigen, looks for the first k eigenvalues of D A D, in falling order, and
 * their vectors, k × n. A is the whole n × n `matrix`, and D the diagonal `scales`, or the identity
 * for NULL. `rest` is the positive sum of the other eigenvalues, or 0 if it gives up. */
unnorm_status un_leading_eigen(int64_t n, const double *matrix, const double *scales, int64_t k,
                               double *eigenvalues, double *vectors, double *rest);

/* The same for the first k axes of a validated dataset, in place of forming its covariance. Each
 * step is a pass. */
unnorm_status un_leading_axes(un_dataset *dataset, int64_t k, un_arena *arena, un_axes *result,
                              double *rest);

#endif
