/* The solver's sweeps over all the parameters, which are d × q fields and then a q × q block for
 * each pair. They are built for double precision alone. */
#ifndef UN_ESTIMATORS_PSEUDO_LIKELIHOOD_SOLVER_KERNELS_H
#define UN_ESTIMATORS_PSEUDO_LIKELIHOOD_SOLVER_KERNELS_H

#include <stdint.h>

#include "numeric/dispatch.h"

/* For a step s from a gradient g, which it changes by y. */
typedef struct un_secant {
    double slope, curvature; /* g·s and y·s */
    double norm_curvature;   /* What the l1 penalty adds to that. */
} un_secant;

typedef struct un_graph_kernels {
    /* hⱼ += sign · Σₖ Jⱼₖ mₖ */
    void (*shift_fields)(int64_t d, int64_t q, const double *means, const double *couplings,
                         double sign, double *fields);
    /* Takes gⱼmₖᵀ + mⱼgₖᵀ from each block's gradient, and adds ridge · Jⱼₖ. Returns Σ |Jⱼₖ|². */
    double (*centre_gradient)(int64_t d, int64_t q, const double *means, double ridge,
                              const double *couplings, double *gradient);
    /* For the blocks v and H = ridge + 2vⱼvₖᵀ in the variances, returns Σ v²/H and, unless `result`
     * is NULL, writes scale · v/H. */
    double (*precondition)(int64_t d, int64_t q, const double *variances, double ridge,
                           double scale, const float *v, float *result);
    /* Writes −x, and returns the largest magnitude. */
    double (*negate)(int64_t n, const double *x, float *negated);
    double (*largest)(int64_t n, const float *x);
    /* v += factor · x, and then returns v·next. Either x or `next` may be NULL. */
    double (*add_and_dot)(int64_t n, double factor, const float *x, float *v, const float *next);
    un_secant (*secant)(int64_t n, const double *from, const double *to,
                        const double *gradient_from, const double *gradient_to, float *step,
                        float *change);
} un_graph_kernels;

UN_KERNEL_TABLE(un_graph_kernels);

#endif
