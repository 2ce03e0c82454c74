/* The χ² distribution. */
#ifndef UN_STATS_CHI_SQUARE_H
#define UN_STATS_CHI_SQUARE_H

/* The probability of a value above `statistic`, for a whole, positive number of degrees. */
double un_chi_square_tail(double statistic, double degrees_of_freedom);

#endif
