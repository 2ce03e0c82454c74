/* The sampling error of the mean of a vector function g of the rows. */
#ifndef UN_STATS_ROW_COVARIANCE_H
#define UN_STATS_ROW_COVARIANCE_H

#include "data/operations.h"
#include "stats/groups.h"

/* Writes the mean m of g, and the whole of B, which is n times the covariance of m:
 *
 *     B = E (g − m)(g − m)ᵀ          if `groups` is NULL, and otherwise
 *     B = G/(G − 1) Σ s sᵀ / n       where s = Σ w (g − m) within each of the G groups.
 *
 * The view is in double. */
unnorm_status un_row_covariance(un_view *view, const un_row_function *function, un_groups *groups,
                                double *mean, double *covariance);

#endif
