/* With many centres, k-means is nearly sure to leave some clusters with two and some pairs of
 * clusters with one, and no sweep mends that. Merging two clusters and splitting another does. */
#ifndef UN_STATS_RELOCATION_H
#define UN_STATS_RELOCATION_H

#include "stats/nearest.h"

/* Makes such moves, in separate clusters, wherever they clearly lower the sum of squares, and
 * counts them. Each centre must be the mean of its `counts` points. Only the centres change. */
unnorm_status un_relocate_centres(const un_nearest *clusters, const double *counts,
                                  int64_t *n_moves);

#endif
