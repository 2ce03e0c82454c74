/* The standard normal distribution, alone and in correlated pairs. */
#ifndef UN_STATS_NORMAL_H
#define UN_STATS_NORMAL_H

#include <stdint.h>

/* The value that has this probability, from 1e-300 to 1/2, below it. */
double un_normal_lower_quantile(double probability);

/* For a pair with the correlation sin θ, where |θ| < π/2, writes at [a * stride + b] the amount by
 * which P(x ≤ hₐ, y ≤ kᵦ) exceeds its value under independence, to about 1e-14, and that amount's
 * derivative in θ. */
void un_normal_pair_excess(double theta, int64_t n_h, const double *h, int64_t n_k, const double *k,
                           int64_t stride, double *excess, double *slope);

#endif
