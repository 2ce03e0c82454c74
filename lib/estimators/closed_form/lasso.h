/* Minimising a pairwise form plus α Σ |θ|, where the sum runs over both ends of every edge. */
#ifndef UN_ESTIMATORS_CLOSED_FORM_LASSO_H
#define UN_ESTIMATORS_CLOSED_FORM_LASSO_H

#include "estimators/closed_form/closed_form.h"

/* A parameter's slot in each of its blocks. One that is no edge has −1 for its second block. */
typedef struct un_ends {
    int32_t block[2], slot[2];
} un_ends;

typedef struct un_lasso {
    const un_quadratic *form;
    un_ends *ends;
    double *theta, *q;
    double *gradient, loss; /* Of the form, at θ. */
    /* The intercepts' rows of each G and entries of each q, from before they were eliminated. */
    double *intercept_rows, *intercept_linear;

    /* The working set, and each block's part of it: its slots, with their values in `by_slots`. */
    struct un_member *members;
    int64_t n_members;
    int32_t *counts, *slots;
    double *by_slots;
} un_lasso;

static inline bool un_is_edge(const un_lasso *lasso, int64_t parameter) {
    return lasso->ends[parameter].block[1] >= 0;
}

/* Takes over the form, and works in `theta`, which holds the start. */
unnorm_status un_lasso_start(un_lasso *lasso, un_quadratic *form, double *theta, un_arena *arena);

/* How far θ is from the conditions of optimality. */
double un_lasso_violation(const un_lasso *lasso, double alpha);

double un_lasso_objective(const un_lasso *lasso, double alpha);

/* Lowers the objective by coordinate descent on the parameters that are not zero and those that
 * should not be, until they meet `tolerance` or a bounded number of sweeps is spent. */
unnorm_status un_lasso_descend(un_lasso *lasso, double alpha, double tolerance);

/* Each block's part of the form, less `excess` (n_grams × side) on its diagonal: at θ, or, with
 * `refit`, at the form's minimum over the parameters that are not zero. θ stays where it is. */
void un_lasso_block_losses(un_lasso *lasso, bool refit, const double *excess, double *losses);

#endif
