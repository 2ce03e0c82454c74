/* What the optimisers share: a loss plus the model's barrier, as a function of one vector that
 * holds the model's free vector and then the loss's extras. */
#ifndef UN_ESTIMATORS_DESCENT_H
#define UN_ESTIMATORS_DESCENT_H

#include "estimators/fisher.h"
#include "estimators/minimize.h"
#include "numeric/lbfgs.h"

typedef struct un_descent {
    un_fit *fit;
    const un_loss *loss;
    const un_optimizer_hints *hints;
    int64_t n; /* The vector's length. */
    double *constrained_gradient;
    double *packed; /* Room for the vector. */
    un_preconditioner preconditioner;
    un_arena *preconditioner_arena; /* Emptied for each preconditioner. */
    un_view *sample;                /* What L-BFGS evaluates on; NULL for all the rows. */
    double *mean_gradient;          /* For L-BFGS: the loss's, if it has one, in the free vector. */
    const un_fisher *fisher;        /* For L-BFGS, if the model has one. */
    int64_t n_updates, next_update; /* Counts of requests for a preconditioner. */
    int64_t diagonal_update;        /* That at which the model last gave its diagonal. */
    bool is_lbfgs;                  /* The others read only the preconditioner's diagonal. */
} un_descent;

/* Leaves the present parameters in `packed`. */
unnorm_status un_descent_start(un_descent *d, un_fit *fit, const un_loss *loss,
                               const un_optimizer_hints *hints, un_arena *arena,
                               un_arena *preconditioner_arena);

void un_descent_unpack(const un_descent *d, const double *x);

/* The value at x and, unless it is NULL, the gradient: on all the rows, or on a batch. */
unnorm_status un_descent_evaluate(const un_descent *d, un_view *batch, const double *x,
                                  double *value, double *gradient);

/* These put x in the model and record its loss, without the barrier: for the start, and for the
 * best point at the end of an iteration. */
unnorm_status un_descent_open_trace(const un_descent *d, const double *x, double value);
unnorm_status un_descent_report(const un_descent *d, const double *x, double value);

/* Brings `preconditioner` and `mean_gradient` up to date for x. */
unnorm_status un_descent_update_preconditioner(un_descent *d, const double *x);

/* gauss_newton.c: corrects the diagonal that `preconditioner` has at x by the correlations between
 * the parameters on a sample of the rows, if the energy has a `jacobian`. */
unnorm_status un_descent_add_correlations(un_descent *d, const double *x);

/* The problem as L-BFGS takes it. */
un_problem un_descent_problem(un_descent *d);

/* Asks the model for a discrete move from x, and leaves what it proposes in `packed`. */
unnorm_status un_descent_propose(const un_descent *d, const double *x, bool converged,
                                 bool *changed);

/* Gives every process rank 0's values. */
unnorm_status un_descent_agree(const un_descent *d, double *values, int64_t count);

/* Two warm-ups, which improve on `packed` by steps on samples of the rows, if those are many. */
bool un_suits_stochastic_warm_up(const un_descent *d);
unnorm_status un_descend_stochastically(un_descent *d);
bool un_suits_subsampled_warm_up(const un_descent *d);
unnorm_status un_descend_on_samples(un_descent *d);

/* Leaves its best point in the model, and sets the report's stop. */
unnorm_status un_descend_by_minibatches(un_descent *d, un_arena *arena);

#endif
