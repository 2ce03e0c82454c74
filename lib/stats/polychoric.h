/* The correlations of the normal variables behind ordinal columns; see unnorm_polychoric(). */
#ifndef UN_STATS_POLYCHORIC_H
#define UN_STATS_POLYCHORIC_H

#include "data/view.h"

/* For a validated dataset. */
unnorm_status un_polychoric(un_dataset *dataset, double correction, bool smooth,
                            double *correlations, un_warnings *warnings);

#endif
