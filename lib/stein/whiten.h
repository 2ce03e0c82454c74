/* Whitening the columns on the real line, so that strong correlations do not hide a misfit. */
#ifndef UN_STEIN_WHITEN_H
#define UN_STEIN_WHITEN_H

#include "data/operations.h"
#include "space/stein.h"

typedef enum un_whiten_rule {
    UN_WHITEN_NEVER,
    UN_WHITEN_IF_COLLINEAR,
    UN_WHITEN_IF_COLLINEAR_OR_FEW, /* For refits, which few rows otherwise mislead. */
    UN_WHITEN_ALWAYS
} un_whiten_rule;

/* For a metric LLᵀ on those columns, φ becomes Lᵀφ, and so its score a becomes L⁻¹a. */
typedef struct un_stein_whitening {
    int64_t n_cols;      /* 0 if nothing is whitened. */
    int64_t *places;     /* Of each column's φ among the features; its a comes next. */
    double *matrices[2]; /* Lᵀ and L⁻¹ */
} un_stein_whitening;

/* From validated rows, and the function that gives their standardised features. */
unnorm_status un_stein_find_whitening(const un_stein_kernel *kernel,
                                      const un_row_function *features, un_dataset *dataset,
                                      un_whiten_rule rule, un_arena *arena,
                                      un_stein_whitening *whitening);

/* `scratch` holds two panels of n_cols variables. */
void un_stein_whiten(const un_stein_whitening *whitening, int64_t lanes, double *scratch,
                     double *features);

#endif
