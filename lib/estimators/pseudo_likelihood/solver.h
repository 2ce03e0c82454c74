/* Minimises a pairwise model's pseudo-likelihood, plus a ridge, plus 2α Σⱼ<ₖ |Jⱼₖ|.
 *
 * The method is L-BFGS on the fields and the pairs that are not zero, with a step along the least
 * subgradient for pairs that should enter; a pair that a step would reverse stops at zero (Schmidt
 * 2010). It is separate from numeric/lbfgs.h because of that, and because a million couplings need
 * a history in single precision.
 *
 * It works in the fields of centred features, hⱼ + Σₖ Jⱼₖ E φₖ, which takes from the Hessian most
 * of what joins them to the couplings. The rest is near its diagonal for independent columns. */
#ifndef UN_ESTIMATORS_PSEUDO_LIKELIHOOD_SOLVER_H
#define UN_ESTIMATORS_PSEUDO_LIKELIHOOD_SOLVER_H

#include "core/graph.h"
#include "core/parameters.h"

enum {
    UN_GRAPH_HISTORY = 6
};

typedef struct un_graph_problem {
    const unnorm_model *model;
    const un_graph_ops *ops;
    un_view *view;
    int64_t d, q, n_fields, n_pairs, p;
    un_marginals marginals;
    un_ridge ridge;
    double *fields; /* Work: those of the features as they are. */
    un_held held;
    double *held_values;
} un_graph_problem;

unnorm_status un_graph_problem_open(const unnorm_model *model, un_view *view, un_ridge ridge,
                                    un_arena *arena, un_graph_problem *problem);

/* Adds sign · Σₖ Jⱼₖ E φₖ to each field: +1 centres, and −1 goes back. */
void un_shift_fields(const un_graph_problem *problem, const double *couplings, double sign,
                     double *fields);

/* A held field is no coordinate of the solver, whose entry for it has no effect. */
void un_restore_held_fields(const un_graph_problem *problem, double *fields);

typedef struct un_graph_point {
    double *x;
    double *found;   /* The value without the l1 penalty, and then its gradient. */
    double loss;     /* The pseudo-likelihood alone. */
    double norm_sum; /* 2 Σ |Jⱼₖ| */
} un_graph_point;

typedef struct un_graph_solver {
    const un_graph_problem *problem;
    double alpha;
    bool holds_zeros; /* No pair may enter, or leave. */
    bool edges_only;  /* Skip the gradient in pairs that are zero; only if they are held. */
    un_graph_point now, trial;
    float *direction;
    float *steps[UN_GRAPH_HISTORY], *changes[UN_GRAPH_HISTORY]; /* The newest first. */
    double curvatures[UN_GRAPH_HISTORY], scale;
    int n_kept;
} un_graph_solver;

/* The caller fills now.x, sets alpha, and calls un_graph_restart. */
unnorm_status un_graph_solver_open(const un_graph_problem *problem, un_arena *arena,
                                   un_graph_solver *solver);

/* Evaluates now.x, after a change to it. The history is kept. */
unnorm_status un_graph_restart(un_graph_solver *solver);

/* The largest entry of the least subgradient. */
double un_graph_violation(un_graph_solver *solver);

/* Straight after un_graph_violation. `moved` is false if no step lowers the objective. */
unnorm_status un_graph_step(un_graph_solver *solver, bool *moved);

static inline double un_graph_objective(const un_graph_solver *solver) {
    return solver->now.found[0] + solver->alpha * solver->now.norm_sum;
}

static inline double *un_graph_block(const un_graph_problem *problem, double *x, int64_t pair) {
    return x + problem->n_fields + pair * problem->q * problem->q;
}

bool un_is_zero_block(const un_graph_problem *problem, const double *x, int64_t pair);

#endif
