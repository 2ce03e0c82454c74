/* The capability of a model with latent causes: a step that never raises the objective, in two
 * halves. `expect` sums statistics over the rows, and `maximize` turns them into parameters.
 *
 * The estimator owns the statistics, restarts, acceleration, stopping, progress and cancellation.
 * It saves, restores and extrapolates the UN_PARAMETER arrays between steps, so those must be the
 * whole state of the iteration: a step trusts no derived array, and `state` keeps no pointer to any
 * array. */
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
    bool has_statistics; /* `expect` has filled them. Without them the step moves nothing. */
    bool last;           /* Only the objective will be used, so the statistics may be left out. */
    bool trial;      /* The parameters are extrapolated, and are dropped if the step `reseeded`. */
    bool reseeded;   /* It replaced a cause, so it is no EM step and may do harm. */
    bool degenerate; /* A restart that ends so loses to any that does not. */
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
    /* Optional. Once per fit, before any start: resolves the sizes, and works out what all steps
     * share, such as the data's covariance, in `arena`. The other functions get `state`, or NULL
     * without this one. */
    unnorm_status (*open)(unnorm_model *model, un_training *training, un_arena *arena,
                          void **state);
    /* Optional, in place of the kind's `initialize`. Gives values to every absent array, once per
     * restart, each time with other random numbers. */
    unnorm_status (*start)(void *state, unnorm_model *model, un_training *training);

    /* The two halves. A step that moves nothing has converged, which is how a closed form ends at
     * once. UNNORM_ERROR_NUMERIC ends this restart alone.
     *
     * The statistics are one vector of weighted means over rows, so those of two sets of rows
     * combine as a weighted average. To keep their digits, moments may be taken about the model's
     * present means: a vector that outlives an M-step must then be shifted to the new ones. */
    int64_t (*count_statistics)(const void *state, const unnorm_model *model);
    /* Finds the objective and the statistics at the present parameters, and moves none. */
    unnorm_status (*expect)(void *state, unnorm_model *model, un_training *training,
                            double *statistics, un_em_step *step);
    /* Moves the parameters that are not fixed, and fills the gradient. It reads no rows. */
    unnorm_status (*maximize)(void *state, unnorm_model *model, const double *statistics,
                              un_em_step *step);

    /* Three optional parts of a step that need rows, and so cannot belong to `maximize`. */

    /* After `maximize`. Tries a longer step, for parameters in which EM converges sublinearly, and
     * keeps it if the objective, which only the rows can give, is below the step's. */
    unnorm_status (*line_search)(void *state, unnorm_model *model, un_training *training,
                                 const un_em_step *step);
    /* After that. Replaces causes that no row uses, of which the statistics say nothing, by new
     * ones made from rows. Sets `reseeded` and `degenerate`. */
    unnorm_status (*reseed)(void *state, unnorm_model *model, un_training *training,
                            un_em_step *step);
    /* In place of all the above when there is a batch size, since it alternates the halves many
     * times, on rows that it draws. It gives no gradient, may carry running means in `state`, and
     * has `statistics` to work in. */
    unnorm_status (*minibatch_step)(void *state, unnorm_model *model, un_training *training,
                                    double *statistics, un_em_step *step);

    /* Needed with a gradient. Sees extrapolated parameters before they are stepped from; it may
     * move them onto their constraints, or refuse them, and then nearer ones are offered. */
    bool (*project)(void *state, unnorm_model *model);
    /* Optional, for a likelihood that has no upper bound, where a degenerate fit would otherwise
     * win every comparison. In place of the last step's `degenerate`, it fills the rest of a
     * start's score, whose objective is given. A selection among models uses it too. */
    unnorm_status (*assess)(void *state, unnorm_model *model, un_training *training,
                            un_em_score *score);
    /* Optional. Sees the best restart, refreshed: warns, and fills the UN_RESULT arrays. */
    unnorm_status (*finish)(void *state, unnorm_model *model, un_training *training);
    /* The objective of a complete model on any rows. */
    unnorm_status (*objective)(const unnorm_model *model, un_view *view, double *objective);
    /* Optional, for AIC and BIC, which mean nothing unless the objective is a likelihood. How many
     * parameters are free: constraints and symmetries make that fewer than the arrays hold. So far
     * only mixtures offer it, but the criteria are the estimator's, for any model that does. */
    int64_t (*count_parameters)(const unnorm_model *model);
    /* Optional, for a mixture of any kind: see components.h. */
    const struct un_component_ops *components;
    /* Optional. What learning from one batch at a time needs beside the two halves. */
    const struct un_online_ops *online;
    /* The default tolerance on √(gradient · step), or without a gradient on √(an iteration's
     * gain). Either is about the step's length in units of one row's standard errors. */
    double tolerance;
    /* The default with `minibatch_step`, whose gains are noisy and need a looser one. */
    double minibatch_tolerance;
} un_em_ops;

/* One step from the model's present parameters. `statistics` has room for `count_statistics`. */
unnorm_status un_em_take_step(void *state, unnorm_model *model, un_training *training,
                              double *statistics, un_em_step *step);

#endif
