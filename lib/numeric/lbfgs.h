/* Limited-memory BFGS with a strong-Wolfe line search (Nocedal and Wright 2006, chapters 3 and 7).
 * The caller takes the steps and decides when to stop. */
#ifndef UN_NUMERIC_LBFGS_H
#define UN_NUMERIC_LBFGS_H

#include "base/memory.h"

typedef struct un_problem {
    int64_t n;
    void *context;
    /* A value or gradient that is not finite marks x as out of bounds; it is no failure. */
    unnorm_status (*evaluate)(void *context, const double *x, double *value, double *gradient);
    /* Optional. Multiplies v by a positive-definite approximation of the inverse Hessian. */
    void (*precondition)(void *context, double *v);
    /* Optional. Replaces numbers by those that the leading process has, so that processes whose
     * arithmetic differs still visit the same points. */
    unnorm_status (*agree)(void *context, double *values, int64_t count);
    /* The relative error of a value. */
    double rounding;
} un_problem;

typedef struct un_point {
    double *x, *gradient;
    double value;
} un_point;

enum {
    UN_LBFGS_HISTORY = 10
};

typedef struct un_lbfgs {
    un_problem problem;
    un_point point; /* The best so far, even after a failure. */
    un_point trial, candidate;
    double *direction, *work;
    double *steps, *changes; /* Rings of past differences in x and in the gradient. */
    double curvatures[UN_LBFGS_HISTORY];
    int64_t n_pairs; /* Pairs stored since the history was last dropped. */
} un_lbfgs;

typedef enum un_step {
    UN_STEP_TAKEN,
    UN_STEP_BELOW_ROUNDING, /* What is left to gain is lost in the value's rounding error. */
    UN_STEP_FAILED
} un_step;

#define UN_START_IS_NOT_FINITE                                                                     \
    "the objective is not finite at the start; give a start nearer the scale of the data, or none"

/* Evaluates the start; UNNORM_ERROR_NUMERIC if it is out of bounds. */
unnorm_status un_lbfgs_start(un_lbfgs *lbfgs, const un_problem *problem, const double *x,
                             un_arena *arena);

/* Moves `point` to a strictly lower value, or leaves it and says why. */
unnorm_status un_lbfgs_step(un_lbfgs *lbfgs, un_step *step);

/* Moves `point` to x and drops the history, unless the value there is higher. */
unnorm_status un_lbfgs_jump(un_lbfgs *lbfgs, const double *x, bool *moved);

#endif
