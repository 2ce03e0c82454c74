#include "base/random.h"

#include <math.h>

/* SplitMix64's bijection (Steele, Lea and Flood 2014). */
static uint64_t scramble(uint64_t x) {
    x = (x + 1) * UINT64_C(0x9e3779b97f4a7c15);
    x = (x ^ (x >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ (x >> 27)) * UINT64_C(0x94d049bb133111eb);
    return x ^ (x >> 31);
}

un_random un_random_seeded(uint64_t seed) {
    return (un_random){.key = scramble(scramble(seed))};
}

un_random un_random_branch(const un_random *parent, int64_t index) {
    return un_random_seeded(scramble(parent->key + parent->counter) + (uint64_t)index);
}

uint64_t un_random_bits(un_random *random) {
    return scramble(random->key ^ scramble(random->counter++));
}

double un_random_uniform(un_random *random) {
    return ((double)(un_random_bits(random) >> 12) + 0.5) * 0x1p-52;
}

int64_t un_random_below(un_random *random, int64_t bound) {
    return (int64_t)(un_random_bits(random) % (uint64_t)bound);
}

/* Box and Muller's transform. */
void un_random_normals(un_random *random, double *values, int64_t count) {
    for (int64_t i = 0; i < count; i += 2) {
        const double radius = sqrt(-2 * log(un_random_uniform(random)));
        const double angle = 2 * M_PI * un_random_uniform(random);
        values[i] = radius * cos(angle);
        if (i + 1 < count)
            values[i + 1] = radius * sin(angle);
    }
}

/* Marsaglia and Tsang's (2000) rejection from a cubed normal. */
double un_random_gamma(un_random *random, double shape) {
    const double boost = shape < 1 ? pow(un_random_uniform(random), 1 / shape) : 1;
    const double mode = shape + (shape < 1) - 1.0 / 3;
    for (;;) {
        double x = 0;
        un_random_normals(random, &x, 1);
        const double cube = pow(1 + x / sqrt(9 * mode), 3);
        if (cube > 0 && log(un_random_uniform(random)) < x * x / 2 + mode * (1 - cube + log(cube)))
            return boost * mode * cube;
    }
}

void un_random_permutation(un_random *random, int64_t *order, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        const int64_t j = un_random_below(random, i + 1);
        order[i] = i;
        order[i] = order[j];
        order[j] = i;
    }
}
