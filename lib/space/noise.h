/* A normalised density on a whole space that resembles the data. The columns on the line are
 * jointly Gaussian, with the data's mean and covariance; every other domain brings noise of its
 * own. */
#ifndef UN_SPACE_NOISE_H
#define UN_SPACE_NOISE_H

#include "space/space.h"

typedef struct un_space_noise {
    int64_t d;
    const un_space *space; /* NULL for the standard normal. */
    const void **own;      /* For each domain. */
    const double *mean;
    /* L and L⁻¹, where LLᵀ is the Gaussian's covariance. Other columns have rows of zeros in L⁻¹.
     */
    double *factor, *inverse;
    double log_constant;
} un_space_noise;

un_space_noise un_standard_normal(int64_t d);

/* For a space without given columns. `statistics` has, for each domain, the means that its noise
 * asks for. The result points to the space and to the mean. */
unnorm_status un_match_noise(const un_space *space, const un_moments *moments,
                             double *const *statistics, un_arena *arena, un_space_noise *noise);

void un_draw_noise(const un_space_noise *noise, un_random *random, int64_t n_rows, double *rows);

/* For a panel z, with scratch for two more like it. */
void un_noise_log_density(const un_space_noise *noise, const double *z, int64_t lanes,
                          double *scratch, double *values);

#endif
