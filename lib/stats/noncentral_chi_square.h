/* The noncentral χ² distribution. */
#ifndef UN_STATS_NONCENTRAL_CHI_SQUARE_H
#define UN_STATS_NONCENTRAL_CHI_SQUARE_H

/* The noncentrality under which `statistic` has this probability below it, from 0.001 to 0.999; or
 * 0 if it has less under any. The degrees of freedom are whole and positive. */
double un_noncentrality(double statistic, double degrees_of_freedom, double probability);

#endif
