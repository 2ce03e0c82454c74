/* What the two optimisers share: a loss plus the model's barrier, as a function of one vector that
 * holds the model's free vector and then the loss's extras. */
#ifndef UN_ESTIMATORS_DESCENT_H
#define UN_ESTIMATORS_DESCENT_H

#include "estimators/minimize.h"

typedef struct un_descent {
    un_fit *fit;
    const un_loss *loss;
    int64_t n; /* The vector's length. */
    double *natural_gradient;
    double *packed;   /* Room for the vector. */
    double *diagonal; /* The model's guess at the inverse Hessian, if it makes such a one. */
    double *level;    /* For L-BFGS: the loss's, if it has one, in the free vector. */
} un_descent;

/* Leaves the present parameters in `packed`. */
unnorm_status un_descent_start(un_descent *d, un_fit *fit, const un_loss *loss, un_arena *arena);

void un_descent_unpack(const un_descent *d, const double *x);

/* The value at x and, unless it is NULL, the gradient: on all the rows, or on a batch. */
unnorm_status un_descent_evaluate(const un_descent *d, un_view *batch, const double *x,
                                  double *value, double *gradient);

/* These put x in the model and record its loss, without the barrier: for the start, and for the
 * best point at the end of an iteration. */
unnorm_status un_descent_open_trace(const un_descent *d, const double *x, double value);
unnorm_status un_descent_report(const un_descent *d, const double *x, double value);

/* Brings `diagonal`, if there is one, up to date for x. */
unnorm_status un_descent_guess(const un_descent *d, const double *x);

/* Asks the model to revise x, and leaves what it proposes in `packed`. */
unnorm_status un_descent_propose(const un_descent *d, const double *x, bool settled, bool *changed);

/* Gives every process rank 0's values. */
unnorm_status un_descent_agree(const un_descent *d, double *values, int64_t count);

/* Leaves its best point in the model, and sets the report's stop. */
unnorm_status un_descend_by_minibatches(un_descent *d, un_arena *arena);

#endif
