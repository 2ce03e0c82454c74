/* The capability of a model to steer a gradient-based optimiser. Every function is optional. */
#ifndef UN_CORE_OPTIMIZER_H
#define UN_CORE_OPTIMIZER_H

#include "core/model.h"

struct un_epochs;

/* A positive-definite approximation of the inverse Hessian in the free vector. */
typedef struct un_preconditioner {
    double *diagonal; /* It comes filled with ones. */
    bool sets_units;  /* The diagonal also tells how far a step of Adam should move each entry. */
    /* Optional. Finishes the product with a vector that the diagonal has already multiplied. */
    void (*correct)(const void *state, double *v);
    const void *state;
} un_preconditioner;

typedef struct un_optimizer_hints {
    /* Asked once per iteration. What it adds to the preconditioner lives in `arena`. */
    unnorm_status (*preconditioner)(const unnorm_model *model, un_arena *arena,
                                    un_preconditioner *preconditioner);
    /* A penalty that is 0 for all sound parameters, and keeps an optimiser from those that make no
     * density. Unless `gradient` is NULL, it adds its gradient to that. Only pooled filters need
     * one: their constraint joins two arrays, which no change of variables in parameters.h can. */
    unnorm_status (*barrier)(const unnorm_model *model, double *penalty, double *gradient);
    /* With these two, a large fit by score matching begins with stochastic gradient descent. All
     * the parameters are then free. The first improves the default start by cheap steps on
     * minibatches. The second is a quick, rough product with the preconditioner. */
    unnorm_status (*improve_start)(unnorm_model *model, struct un_epochs *epochs);
    unnorm_status (*precondition_once)(const unnorm_model *model, const double *gradient,
                                       double *direction);
    /* Whether this model keeps a parameter array still, whatever the caller fixes. */
    bool (*holds)(const unnorm_model *model, int array);
    /* Proposes a discrete move, one that no gradient step makes, such as regrouping filters, by
     * writing it to the parameters that are free and setting `changed`. The optimiser asks now and
     * then, and again once it has `converged`; it keeps the move only if its loss is no higher. All
     * processes call this together, with equal parameters, so it may pass over the rows. */
    unnorm_status (*propose_move)(unnorm_model *model, un_training *training, bool converged,
                                  bool *changed);
    /* The parameters are the caller's, in unknown units and correlated in unknown ways, and finding
     * the diagonal takes some calls for each. If they are many, L-BFGS learns their correlations
     * from the energy's `jacobian`, and `preconditioner` is asked less and less often. */
    bool is_opaque;
    /* The default tolerance on the gradient. */
    double tolerance;
    /* What multiplies that, if the model's options scale its loss down. Only a family's cap on
     * the boundary weight does, and without this the optimiser would stop early. */
    double (*loss_scale)(const unnorm_model *model);
} un_optimizer_hints;

#endif
