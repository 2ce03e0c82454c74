/* The least and the greatest value of each column. */
#ifndef UN_STATS_RANGES_H
#define UN_STATS_RANGES_H

#include "data/view.h"
#include "numeric/interval.h"

/* One pass over a validated dataset. It covers all shards, and leaves out rows of no weight. */
unnorm_status un_column_ranges(un_dataset *dataset, un_interval *ranges);

/* The same for the cells in each column's window. Each range also covers the column's centre. */
unnorm_status un_column_ranges_within(un_dataset *dataset, const un_interval *windows,
                                      const double *centres, un_interval *ranges);

#endif
