/* Covariances as axes, which are the rows of an orthogonal matrix, and variances along them. */
#ifndef UN_MODELS_MIXTURE_AXES_H
#define UN_MODELS_MIXTURE_AXES_H

#include "models/mixture/constraints.h"
#include "numeric/dispatch.h"

/* Of n covariances, by rising variance. Small variances keep their digits however unequal the
 * columns' units are. */
unnorm_status un_find_axes(int64_t n, int64_t d, const double *covariances, double *axes,
                           double *variances);

/* The reverse for one, with d × d of `work`. The result is symmetric to the bit. */
void un_covariance_from_axes(int64_t d, const double *axes, const double *variances, double *work,
                             double *covariance);

/* In double only. Both arrays are d × d × width, and `axes` turns with the matrices. */
typedef struct un_axes_kernels {
    int64_t width;
    void (*diagonalize)(int64_t d, double *matrices, double *axes);
} un_axes_kernels;

UN_KERNEL_TABLE(un_axes_kernels);

/* Several matrices in the coordinates of the same axes. */
typedef struct un_rotated {
    int64_t d, n;
    double *axes;
    double *entries; /* d × d × n, so that a rotation treats the n alike. */
} un_rotated;

static inline double *un_rotated_entry(const un_rotated *r, int64_t i, int64_t j) {
    return r->entries + (i * r->d + j) * r->n;
}

/* Turns axis i towards axis j by at most 45°, which lowers p cos 2θ + q sin 2θ, and if p ≤ 0
 * minimises it. Returns the fall in that case. */
double un_turn_axes(const un_rotated *r, int64_t i, int64_t j, double p, double q);

/* Given the axes, a constraint bears on the n × d variances along them alone. These replace the
 * components' own by the likeliest that have ... */

/* ... the same product in each component; */
void un_equalize_volumes(int64_t n, int64_t d, const double *counts, double *variances);

/* ... the same ratios in each, by descent from the volumes of `previous`. */
unnorm_status un_equalize_shapes(const un_mixture_layout *layout, const double *counts,
                                 const double *previous, double *variances);

#endif
