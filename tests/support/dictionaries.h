/* Planted dictionaries, and sparse coding models that hold them. */
#ifndef TESTS_DICTIONARIES_H
#define TESTS_DICTIONARIES_H

#include "support/testing.h"

/* k random atoms of unit length; with `non_negative`, half of each one's entries are zero. */
double *random_atoms(uint64_t seed, int64_t k, int64_t d, bool non_negative);

/* Each row mixes n_used atoms, by standard normal codes or their magnitudes, and adds noise. */
typedef struct planting {
    const double *atoms;
    int64_t k, d, n_used;
    double noise;
    bool non_negative;
} planting;

void mix_atoms(const planting *p, un_random *random, int64_t n_rows, double *rows);
double *mixed_atoms(const planting *p, uint64_t seed, int64_t n_rows);

/* `atoms` may be NULL. */
unnorm_model *sparse_model(int64_t d, int64_t k, double alpha, const double *atoms);

#endif
