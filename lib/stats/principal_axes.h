/* The directions that the rows span, and the variance along each. */
#ifndef UN_STATS_PRINCIPAL_AXES_H
#define UN_STATS_PRINCIPAL_AXES_H

#include "data/view.h"

typedef struct un_axes {
    int64_t rank;      /* May be 0. */
    double *mean;      /* d */
    double *axes;      /* rank × d, orthonormal, each with its largest entry positive */
    double *variances; /* rank, falling */
    const double *column_variances; /* d */
} un_axes;

/* A direction counts towards the rank only if rounding cannot account for its variance. With fewer
 * rows than columns, no d × d matrix is formed. */
unnorm_status un_principal_axes(un_dataset *dataset, un_arena *arena, un_axes *result);

#endif
