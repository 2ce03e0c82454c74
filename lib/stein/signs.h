/* Random signs for all the draws at once.
 *
 * Each row gets a random code c below a power of two, and its sign in draw b is (−1)^(b·c), by the
 * parity of their common bits. In every draw but 0 the rows' signs are independent and fair, and
 * any two draws are independent, so a p-value is as precise as with fresh signs for each. But now
 *
 *     Σᵢ sᵢ vᵢ        and        Σᵢⱼ sᵢ sⱼ hᵢⱼ
 *
 * are, over b, Walsh–Hadamard transforms: of the sums of v for each cᵢ, and of the sums of h for
 * each cᵢ xor cⱼ. So a row or a pair costs one addition, however many draws there are. */
#ifndef UN_STEIN_SIGNS_H
#define UN_STEIN_SIGNS_H

#include <math.h>

#include "data/view.h"

enum {
    UN_MOST_ADDED_COPIES = 8192
};

/* The draws are b = 1, …, n_draws. */
static inline int64_t un_n_codes(int64_t n_draws) {
    int64_t n_codes = 1;
    while (n_codes <= n_draws)
        n_codes *= 2;
    return n_codes;
}

/* A row of weight w stands for w rows, whose signs add up to something of variance w that is nearly
 * Gaussian. So it is cut into copies, each with a sign times the root of its weight. Their weights
 * are 1 at most or, if that would make too many, a negligible share of the total. */
static inline int64_t un_n_copies(const un_dataset *dataset, double weight) {
    return (int64_t)ceil(weight / fmax(1, dataset->total_weight / UN_MOST_ADDED_COPIES));
}

/* Replaces row b of the n_codes × width matrix by Σ (−1)^(b·c) · row c. */
static inline void un_walsh_transform(int64_t n_codes, int64_t width, double *matrix) {
    for (int64_t half = width; half < n_codes * width; half *= 2) {
        for (double *low = matrix; low < matrix + n_codes * width; low += 2 * half) {
            for (int64_t i = 0; i < half; i++) {
                const double high = low[half + i];
                low[half + i] = low[i] - high;
                low[i] += high;
            }
        }
    }
}

#endif
