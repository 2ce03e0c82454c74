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

/* Whether the rows are sparse and so wide that all their axes would take the room of a dense copy,
 * or far too much, while these few can be found from the entries alone. */
bool un_has_only_leading_axes(const un_dataset *dataset, int64_t n_axes);

/* The first n_axes, with a warning, if that holds; otherwise all. */
unnorm_status un_axes_to_whiten(un_dataset *dataset, int64_t n_axes, un_warnings *warnings,
                                un_arena *arena, un_axes *result);

#endif
