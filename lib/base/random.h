/* Counter-based random numbers: the n-th number of a stream is a hash of its key and n, so any
 * stream can be regenerated, on any thread, in any order. */
#ifndef UN_BASE_RANDOM_H
#define UN_BASE_RANDOM_H

#include <stdint.h>

typedef struct un_random {
    uint64_t key;
    uint64_t counter;
} un_random;

un_random un_random_seeded(uint64_t seed);

/* An independent stream for each `index`, such as a row's number. It does not advance `parent`. */
un_random un_random_branch(const un_random *parent, int64_t index);

uint64_t un_random_bits(un_random *random);

/* Strictly between 0 and 1. */
double un_random_uniform(un_random *random);

/* From 0 to bound − 1. */
int64_t un_random_below(un_random *random, int64_t bound);

void un_random_normals(un_random *random, double *values, int64_t count);

/* With scale 1. */
double un_random_gamma(un_random *random, double shape);

/* Fills `order` with 0 to count − 1, shuffled. */
void un_random_permutation(un_random *random, int64_t *order, int64_t count);

#endif
