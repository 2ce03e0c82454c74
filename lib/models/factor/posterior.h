/* Inferring the factors of each row from the cells that it has. */
#ifndef UN_MODELS_FACTOR_POSTERIOR_H
#define UN_MODELS_FACTOR_POSTERIOR_H

#include "models/factor/factor.h"
#include "numeric/dispatch.h"

/* The state of the kernels, which run in double and read rows less the mean. */
typedef struct un_posterior {
    int64_t d, k;
    const void *loadings, *transposed; /* G and Gᵀ */
    const void *weighted, *filters;    /* Gψ⁻¹ and W */
    const void *noise;
    const void *log_noise; /* log 2πψ */
    double log_determinant;
    const void *mean;    /* For `impute`, which reads the rows as they are. */
    bool has_flat_prior; /* For Bartlett's scores of rows with missing cells. */
    un_needs needs;      /* Of all but `expect`. */
} un_posterior;

unnorm_status un_posterior_of(const un_factors *factors, un_arena *arena, un_posterior *posterior);

/* Symmetric matrices are packed by the rows of their lower triangle. */
static inline int64_t un_triangle(int64_t side) {
    return un_times(side, side + 1) / 2;
}

/* Where the sums of `expect` start. Below, u = (v, 1), r = x − mean, and e = r − Gᵀ E v. */
typedef struct un_factor_sums {
    int64_t moments; /* Packed E uuᵀ: if `by_column`, over the rows that have each; then over all */
    int64_t cross;   /* (k + 1) × d: r E u */
    int64_t squares; /* d: r² */
    int64_t misfits; /* d: e² */
    int64_t log_likelihood;
    int64_t length;
} un_factor_sums;

static inline un_factor_sums un_factor_sums_of(int64_t d, int64_t k, bool by_column) {
    const int64_t cross =
        un_min(un_times(by_column ? d + 1 : 1, un_triangle(k + 1)), INT64_MAX / 4);
    const int64_t squares = cross + (k + 1) * d;
    return (un_factor_sums){0, cross, squares, squares + d, squares + 2 * d, squares + 2 * d + 1};
}

typedef struct un_factor_kernels {
    un_apply_fn *log_density, *impute;
    un_apply_fn *transform; /* Its state is the model. */
    un_add_fn *log_likelihood;
    un_add_fn *expect; /* Needs two more panels of un_triangle(k + 1) variables and of k + 1. */
} un_factor_kernels;

UN_KERNEL_TABLE(un_factor_kernels);

#endif
