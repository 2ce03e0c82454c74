/* The size of each column. */
#ifndef UN_STATS_VARIANCES_H
#define UN_STATS_VARIANCES_H

#include "data/view.h"

/* One pass over a validated dataset, for the variance of each column's observed cells. A constant
 * column gets the mean variance instead, or 1 if all are constant, so each is positive. */
unnorm_status un_column_scales(un_dataset *dataset, double *variances);

#endif
