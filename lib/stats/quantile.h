/* A quantile of some statistic of a row, in bounded memory. */
#ifndef UN_STATS_QUANTILE_H
#define UN_STATS_QUANTILE_H

#include "data/operations.h"

/* The least value that has at least `share` of the weight at or below it, to 7 digits, in three
 * passes. The statistic has one output and the view is in double. Rows whose statistic is not
 * positive are left out; if all are, the result is 0. */
unnorm_status un_positive_quantile(un_view *view, const un_row_function *statistic, double share,
                                   double *quantile);

#endif
