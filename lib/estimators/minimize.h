/* Minimising a loss over a model's parameters. */
#ifndef UN_ESTIMATORS_MINIMIZE_H
#define UN_ESTIMATORS_MINIMIZE_H

#include "core/optimizer.h"
#include "estimators/estimator.h"

typedef struct un_loss {
    void *context;
    /* The method's own parameters, which are optimised along with the model's. */
    int64_t n_extras;
    double *extras;
    /* Optional, where the one extra is a constant added to f: the mean of ∇θ f, which `evaluate`
     * keeps up to date. L-BFGS moves the constant so that a step leaves the mean of f alone.
     */
    const double *mean_gradient;
    const struct un_fisher *fisher; /* Optional, in place of the one that L-BFGS would find. */
    /* The loss at the parameters now in the fit's model and in `extras`, and its gradient in the
     * parameters and then the extras, unless that is NULL. */
    unnorm_status (*evaluate)(void *context, double *value, double *gradient);
    /* Optional. The same on a minibatch of the fit's view. */
    unnorm_status (*evaluate_batch)(void *context, un_view *batch, double *value, double *gradient);
    /* The start is far from the optimum and `evaluate_batch` draws nothing at random, so the first
     * iteration may be many steps on samples of the rows. */
    bool subsampled_warm_up;
    /* Optional. Sees each accepted value, and may fail the fit. */
    unnorm_status (*inspect)(void *context, double value);
    /* The relative error of a value, where it exceeds the rounding of the view's precision. */
    double rounding;
    /* Unless it is 0: the loss varies only this much, so it multiplies the default tolerance and
     * the least gain that matters. */
    double scale;
    double ridge;   /* If the loss includes ridge · |θ|²/2, for the preconditioner. */
    bool has_kinks; /* At the optimum the gradient need not vanish. */
} un_loss;

static inline double un_scale_of(const un_loss *loss) {
    return loss->scale > 0 ? loss->scale : 1;
}

/* Runs L-BFGS, or Adam if the estimator has a batch size, from the model's present parameters, and
 * leaves the best that it found there. A discrete move by the model (see optimizer.h) that is kept
 * counts as an iteration. */
unnorm_status un_minimize(un_fit *fit, const un_loss *loss, const un_optimizer_hints *hints);

#endif
