/* Where each column lies and how finely it varies, whatever its outliers and its missing cells. */
#ifndef UN_STATS_SPREADS_H
#define UN_STATS_SPREADS_H

#include "data/view.h"

/* One of each for every column. */
typedef struct un_spreads {
    double *medians;
    /* The deviation of a Gaussian of equal entropy. For a few like clusters that is their number
     * times the deviation within one, however far apart they lie. It is at most the column's
     * deviation, and a column that shows only one value borrows the widest. */
    double *spreads;
    /* About the least difference between values that the column shows; infinite if it shows few. */
    double *resolutions;
} un_spreads;

/* Fills them from a small sample of a validated dataset, which no seed changes. */
unnorm_status un_column_spreads(un_dataset *dataset, const double *variances,
                                const un_spreads *found);

#endif
