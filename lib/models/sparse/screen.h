/* Screening: a quick search for the lasso's codes in single precision, which proves its answer or
 * gives up. It serves complete rows and atoms that are far from dependent. For rows in double, it
 * finds the atoms in use, and iterative refinement then gives their codes every digit. */
#ifndef UN_MODELS_SPARSE_SCREEN_H
#define UN_MODELS_SPARSE_SCREEN_H

#include "models/sparse/sparse.h"
#include "numeric/products.h"

enum {
    UN_MOST_SCREENED_ATOMS = 140 /* In use at once. */
};

/* One thread's work on one row. Past `size`, the codes, signs and inverse are zero. */
typedef struct un_screen {
    const un_coder *coder;
    int64_t size, capacity, pitch;
    int32_t *atoms, *candidates, *keys;
    float *codes, *signs;
    float *inverse; /* Of the Gram matrix of the atoms in use: pitch × pitch. */
    float *g, *u;   /* An argument of `solve`, and its result. */
    float *q;
    double slack; /* How much more an unused atom must correlate with the residual to be used. */
} un_screen;

static inline int64_t un_screen_capacity(const un_coder *coder) {
    return un_min(coder->capacity, UN_MOST_SCREENED_ATOMS);
}

static inline int64_t un_screen_pitch(const un_coder *coder) {
    return un_round_up(un_screen_capacity(coder) + 1, UN_LANE_MULTIPLE);
}

/* The scratch that a screen needs. */
static inline int64_t un_screen_floats(const un_coder *coder) {
    const int64_t pitch = un_screen_pitch(coder);
    return (pitch + 5) * pitch + 3 * (coder->k_pitch + UN_LANE_MULTIPLE);
}

typedef struct un_screen_kernels {
    /* These three are in float. */
    un_screen (*open)(const un_coder *coder, void *scratch);
    /* Given Ax and |x|², says whether it found the codes. */
    bool (*search)(un_screen *screen, const float *correlations, double square);
    /* u ← inverse · g */
    void (*solve)(const un_screen *screen);
    /* This is in double. After a search, writes the codes of the screen's atoms, and says whether
     * they are the minimum to double precision. `residual` is room for a row. */
    bool (*refine)(un_screen *screen, const double *x, double square, double *codes,
                   double *residual);
} un_screen_kernels;

UN_KERNEL_TABLE(un_screen_kernels);

#endif
