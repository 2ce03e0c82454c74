/* The capability of a model with latent causes: a step that never raises the objective.
 *
 * The estimator owns restarts, acceleration, stopping, progress and cancellation. It saves,
 * restores and extrapolates the UN_PARAMETER arrays between steps, so those must be the whole state
 * of the iteration: a step trusts no derived array, and `state` keeps no pointer to any array. */
#ifndef UN_CORE_EM_H
#define UN_CORE_EM_H

#include <math.h>

#include "core/model.h"

/* What a step finds out about the parameters that it started from. It arrives zeroed, but for
 * `gradient`, `last` and `trial`. */
typedef struct un_em_step {
    double objective; /* The negative mean log-likelihood, in the data's coordinates. */
    double rounding;  /* Optional. The objective's rounding error, where the model knows it. */
    /* For an objective that is a cost with units, its size: tolerances are then shares of it. */
    double scale;
    /* Room for the objective's gradient (see parameters.h), all zero. Filling it, and
     * setting `has_gradient`, turns on acceleration and the test of convergence that does not stop
     * on a plateau. Where a floor or a fixed array holds the step back, leave that part out. */
    double *gradient;
    bool has_gradient;
    bool last;          /* Only the objective will be used, so the M-step may be left out. */
    bool trial;         /* The parameters are extrapolated, and are dropped if the step is a
                           `discrete_move`. */
    bool discrete_move; /* The step is no EM step (it split a component, say), and may do harm. */
    bool degenerate;    /* A restart that ends so loses to any that does not. */
} un_em_step;

/* What the end of a start is judged by. */
typedef struct un_em_score {
    double objective;
    bool degenerate;
    /* If degenerate: the objective of a sound model like it, or infinity if none is known. */
    double discounted;
} un_em_score;

/* Whether `a` is better than `b` by more than `margin`. A degenerate fit counts only for what it
 * would reach without being so. Between two such, a tenth of the rest counts too: a component on
 * repeated rows alone is better than one that has drawn a few others into a plane with them. */
static inline bool un_em_is_better(const un_em_score *a, const un_em_score *b, double margin) {
    const double x = a->degenerate ? a->discounted : a->objective;
    const double y = b->degenerate ? b->discounted : b->objective;
    if (!a->degenerate || !b->degenerate)
        return x < y - margin;
    const double lead = b->objective - a->objective;
    return (isfinite(y - x) ? 0.9 * (y - x) + 0.1 * lead : lead) > margin;
}

typedef struct un_em_ops {
    /* Optional. Once per fit, before any start: works out what all steps share, such as the data's
     * covariance, in `arena`. The other functions get `state`, or NULL without this one. */
    unnorm_status (*open)(unnorm_model *model, un_training *training, un_arena *arena,
                          void **state);
    /* Optional, in place of the kind's `initialize`. Gives values to every absent array, once per
     * restart, each time with other random numbers. */
    unnorm_status (*start)(void *state, unnorm_model *model, un_training *training);
    /* Measures the present parameters and then moves those that are not fixed, in any number of
     * passes. A step that moves nothing has converged, which is how a closed form ends at once.
     * UNNORM_ERROR_NUMERIC ends this restart alone. */
    unnorm_status (*step)(void *state, unnorm_model *model, un_training *training,
                          un_em_step *step);
    /* Needed with a gradient. Sees extrapolated parameters before they are stepped from; it may
     * move them onto their constraints, or refuse them, and then less bold ones are offered. */
    bool (*project)(void *state, unnorm_model *model);
    /* Optional, in place of the last step's `degenerate`. Fills the rest of a start's score, whose
     * objective is given. Models that have this are judged by it in a selection, too. */
    unnorm_status (*assess)(void *state, unnorm_model *model, un_training *training,
                            un_em_score *score);
    /* Optional. Sees the best restart, refreshed: warns, and fills the UN_RESULT arrays. */
    unnorm_status (*finish)(void *state, unnorm_model *model, un_training *training);
    /* The objective of a complete model on any rows. */
    unnorm_status (*objective)(const unnorm_model *model, un_view *view, double *objective);
    /* Optional, for AIC and BIC. How many parameters are free. */
    int64_t (*count_parameters)(const unnorm_model *model);
    /* The default tolerance on √(gradient · step), or without a gradient on √(an iteration's
     * gain). Either is about the step's length in units of one row's standard errors. */
    double tolerance;
    /* If positive, the model takes minibatches, and this is its default with them. A step is then
     * many of them; it gives no gradient, and may carry running sums in `state`. */
    double batch_tolerance;
} un_em_ops;

#endif
