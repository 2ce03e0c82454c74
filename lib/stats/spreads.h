/* Where each column lies and how finely it varies, whatever its outliers and its gaps. */
#ifndef UN_STATS_SPREADS_H
#define UN_STATS_SPREADS_H

#include "data/view.h"

/* From a small sample of a surveyed dataset, which no seed changes, gives each column's median and
 * its spread: the deviation of a Gaussian of equal entropy. For k like clusters that is about k
 * times the deviation within one, however far apart they lie. It is at most the square root of the
 * column's entry in `variances`. A column that shows only one value borrows the widest. */
unnorm_status un_column_spreads(un_dataset *dataset, const double *variances, double *medians,
                                double *spreads);

#endif
