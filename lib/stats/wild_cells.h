/* Cells that are few, and far beyond all the others of their column. */
#ifndef UN_STATS_WILD_CELLS_H
#define UN_STATS_WILD_CELLS_H

#include "data/view.h"
#include "numeric/interval.h"

/* Each column's range without them, given its median and its spread (see spreads.h). A column that
 * is constant but for such cells keeps its whole range. It takes from one to three passes. */
unnorm_status un_ranges_without_wild_cells(un_dataset *dataset, const double *medians,
                                           const double *spreads, un_interval *ranges);

#endif
