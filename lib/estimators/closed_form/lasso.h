/* Minimising a pairwise form plus α Σ |θ|, where the sum runs over both ends of every edge. In
 * a dense form θ is measured in units that give each edge the curvature 1, given the intercepts. */
#ifndef UN_ESTIMATORS_CLOSED_FORM_LASSO_H
#define UN_ESTIMATORS_CLOSED_FORM_LASSO_H

#include "estimators/closed_form/closed_form.h"

/* A parameter's slot in each of its blocks. One that has only one has −1 for the second. */
typedef struct un_ends {
    int32_t block[2], slot[2];
} un_ends;

typedef struct un_member {
    int32_t parameter, place[2]; /* Its place in each of its blocks' lists. */
} un_member;

typedef struct un_lasso {
    const un_quadratic *form;
    un_ends *ends;
    double *theta, *q;
    double *scales; /* The penalty on each parameter is 2α |θ| times this; 0 for no edge. */
    double least_scale; /* Of the edges. */
    double *gradient, loss; /* Of the form, at θ. */
    /* The intercepts' rows of each G and entries of each q, from before they were eliminated. */
    double *intercept_rows, *intercept_linear;

    /* The working set, and each block's part of it: its slots, with their values in `by_slots`. */
    un_member *members;
    int64_t n_members;
    int32_t *counts, *slots;
    double *by_slots;
    double effort; /* The products spent on the present problem. */
} un_lasso;

static inline bool un_is_edge(const un_lasso *lasso, int64_t parameter) {
    return lasso->scales[parameter] > 0;
}

/* The two columns that an edge joins. */
static inline const int32_t *un_nodes_of(const un_lasso *lasso, int64_t parameter) {
    return un_is_dense(lasso->form) ? lasso->form->edges + 2 * parameter
                                    : lasso->ends[parameter].block;
}

/* The slope of the penalty on a parameter that is not zero. */
static inline double un_penalty_slope(const un_lasso *lasso, int64_t parameter, double alpha) {
    return un_is_edge(lasso, parameter) ? 2 * alpha * lasso->scales[parameter] : 0;
}

/* Σ row[slots[i]] values[i] */
static inline double un_sparse_dot(int64_t count, const double *row, const int32_t *slots,
                                   const double *values) {
    double sums[4] = {0};
    int64_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (int k = 0; k < 4; k++)
            sums[k] += row[slots[i + k]] * values[i + k];
    for (; i < count; i++)
        sums[0] += row[slots[i]] * values[i];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static inline double un_member_value(const un_lasso *lasso, const un_member *member) {
    const int64_t block = lasso->ends[member->parameter].block[0];
    return lasso->by_slots[block * lasso->form->side + member->place[0]];
}

static inline void un_member_store(const un_lasso *lasso, const un_member *member, double value,
                                   double *by_slots) {
    const un_ends *e = &lasso->ends[member->parameter];
    for (int end = 0; end < 2 && e->block[end] >= 0; end++)
        by_slots[e->block[end] * lasso->form->side + member->place[end]] = value;
}

/* A member's entry of Γv, for a v on the working set, and its entry of Γ's diagonal. */
static inline double un_member_product(const un_lasso *lasso, const un_member *member,
                                       const double *by_slots, double *curvature) {
    const un_ends *e = &lasso->ends[member->parameter];
    const int64_t side = lasso->form->side;
    double product = 0, diagonal = 0;
    for (int end = 0; end < 2 && e->block[end] >= 0; end++) {
        const int64_t block = e->block[end];
        const double *row = un_gram(lasso->form, block) + e->slot[end] * side;
        product += un_sparse_dot(lasso->counts[block], row, lasso->slots + block * side,
                                 by_slots + block * side);
        diagonal += row[e->slot[end]];
    }
    *curvature = diagonal;
    return product;
}

/* The products in one sweep of the working set, with an allowance for reaching each row. */
static inline double un_sweep_effort(const un_lasso *lasso) {
    double effort = 0;
    for (int64_t block = 0; block < lasso->form->n_blocks; block++)
        effort += (double)lasso->counts[block] * (lasso->counts[block] + 16);
    return effort;
}

/* Takes over the form, and works in `theta`, which holds the start. */
unnorm_status un_lasso_start(un_lasso *lasso, un_quadratic *form, double *theta, un_arena *arena);

/* For a dense form, turns the covariance of the gradient, by slots, into that of the gradient with
 * the intercepts eliminated. */
void un_lasso_profile(const un_lasso *lasso, double *covariance);

/* How far θ is from the conditions of optimality. */
double un_lasso_violation(const un_lasso *lasso, double alpha);

double un_lasso_objective(const un_lasso *lasso, double alpha);

/* Lowers the objective by coordinate descent on the parameters that are not zero and those that
 * should not be. It stops at `tolerance` or after a bounded number of sweeps, and if those crawl,
 * takes a Newton step. */
unnorm_status un_lasso_descend(un_lasso *lasso, double alpha, double tolerance);

/* newton.c: lowers the objective over the members that are not zero, in `by_slots`. */
unnorm_status un_lasso_newton(un_lasso *lasso, double alpha, double tolerance);

/* Each block's part of the form, less `excess` (n_grams × side) on its diagonal: at θ, or, with
 * `refit`, at its own minimum over the parameters that are not zero. θ stays where it is. */
unnorm_status un_lasso_block_losses(un_lasso *lasso, bool refit, const double *excess,
                                    double *losses);

#endif
