#include "estimators/minimize.h"

#include <float.h>
#include <math.h>

#include "model/energy.h"
#include "model/parameters.h"
#include "numeric/dense.h"
#include "numeric/lbfgs.h"

enum {
    ITERATIONS_PER_REVISION = 20
};

typedef struct descent {
    un_fit *fit;
    const un_loss *loss;
    double *natural_gradient;
    double *packed;   /* Room for the optimiser's vector. */
    double *diagonal; /* The model's guess at the inverse Hessian, if it makes such a one. */
} descent;

/* The optimiser's vector is the model's free vector, then the extras. */
static void pack(const descent *d, double *x) {
    un_pack(d->fit->model, x);
    un_copy(d->loss->n_extras, d->loss->extras, x + un_free_length(d->fit->model));
}

static void unpack(const descent *d, const double *x) {
    un_unpack(d->fit->model, x);
    un_copy(d->loss->n_extras, x + un_free_length(d->fit->model), d->loss->extras);
}

/* The optimiser's value is the loss plus the model's barrier; reports hold the loss alone. */
static unnorm_status barrier(const descent *d, double *penalty, double *gradient) {
    const unnorm_model *model = d->fit->model;
    *penalty = 0;
    return model->kind->energy->barrier ? model->kind->energy->barrier(model, penalty, gradient)
                                        : UNNORM_OK;
}

/* Puts the optimiser's best point in the model, and gives its loss. */
static unnorm_status adopt(const descent *d, const un_lbfgs *lbfgs, double *loss) {
    double penalty = 0;
    unpack(d, lbfgs->point.x);
    UN_TRY(barrier(d, &penalty, NULL));
    *loss = lbfgs->point.value - penalty;
    return UNNORM_OK;
}

static unnorm_status evaluate(void *context, const double *x, double *value, double *gradient) {
    const descent *d = context;
    unpack(d, x);
    UN_TRY(d->loss->evaluate(d->loss->context, value, d->natural_gradient));
    double penalty = 0;
    UN_TRY(barrier(d, &penalty, d->natural_gradient));
    *value += penalty;
    un_free_gradient(d->fit->model, x, d->natural_gradient, gradient);
    un_copy(d->loss->n_extras, d->natural_gradient + un_natural_length(d->fit->model),
            gradient + un_free_length(d->fit->model));
    return UNNORM_OK;
}

static void precondition(void *context, const double *x, double *v) {
    const descent *d = context;
    unnorm_model *model = d->fit->model;
    if (d->diagonal) {
        for (int64_t i = 0, n = un_free_length(model); i < n; i++)
            v[i] *= d->diagonal[i];
        return;
    }
    un_unpack(model, x);
    model->kind->energy->precondition(model, v);
}

static unnorm_status agree(void *context, double *values, int64_t count) {
    const descent *d = context;
    return un_team_broadcast(&d->fit->training.view->dataset->team, values, count);
}

/* Moves to the change that the model proposes, if it has one and the loss allows. */
static unnorm_status revise(descent *d, un_lbfgs *lbfgs, bool settled, bool *moved) {
    unnorm_model *model = d->fit->model;
    *moved = false;
    if (!model->kind->energy->revise)
        return UNNORM_OK;
    bool changed = false;
    unpack(d, lbfgs->point.x);
    UN_TRY(model->kind->energy->revise(model, &d->fit->training, settled, &changed));
    double verdict = changed;
    UN_TRY(agree(d, &verdict, 1));
    if (verdict == 0)
        return UNNORM_OK;
    pack(d, d->packed);
    return un_lbfgs_jump(lbfgs, d->packed, moved);
}

/* One iteration is a step or a revision. If neither can be made, `stop` says why. */
static unnorm_status advance(descent *d, un_lbfgs *lbfgs, int64_t done, bool within_tolerance,
                             unnorm_stop *stop) {
    bool moved = false;
    if (!within_tolerance && done > 0 && done % ITERATIONS_PER_REVISION == 0)
        UN_TRY(revise(d, lbfgs, false, &moved));
    if (moved)
        return UNNORM_OK;
    if (d->diagonal) {
        unpack(d, lbfgs->point.x);
        UN_TRY(d->fit->model->kind->energy->guess_diagonal(d->fit->model, d->diagonal));
    }
    un_step step = UN_STEP_BELOW_ROUNDING;
    if (!within_tolerance)
        UN_TRY(un_lbfgs_step(lbfgs, &step));
    if (step == UN_STEP_TAKEN)
        return UNNORM_OK;
    UN_TRY(revise(d, lbfgs, true, &moved));
    /* With kinks, an optimum is where no line search gains, whatever the gradient. */
    const bool stalled = step == UN_STEP_FAILED && !un_has_kinks(d->fit->model);
    if (!moved)
        *stop = stalled ? UNNORM_STOP_STALLED : UNNORM_STOP_CONVERGED;
    return UNNORM_OK;
}

static unnorm_status iterate(descent *d, un_lbfgs *lbfgs, unnorm_stop *stop) {
    un_fit *fit = d->fit;
    const double asked = fit->estimator->tolerance;
    const double tolerance = isnan(asked) ? fit->model->kind->energy->tolerance : asked;
    *stop = UNNORM_STOP_NONE;
    for (int64_t done = 0;; done++) {
        double largest = un_largest(lbfgs->problem.n, lbfgs->point.gradient);
        UN_TRY(agree(d, &largest, 1));
        if (done == fit->max_iterations)
            *stop = largest <= tolerance ? UNNORM_STOP_CONVERGED : UNNORM_STOP_ITERATION_LIMIT;
        else
            UN_TRY(advance(d, lbfgs, done, largest <= tolerance, stop));
        if (*stop != UNNORM_STOP_NONE)
            return UNNORM_OK;
        double loss = 0;
        UN_TRY(adopt(d, lbfgs, &loss));
        if (d->loss->inspect)
            UN_TRY(d->loss->inspect(d->loss->context, loss));
        UN_TRY(un_fit_progress(fit, loss));
    }
}

unnorm_status un_minimize(un_fit *fit, const un_loss *loss) {
    unnorm_model *model = fit->model;
    UN_ARENA(arena);
    descent d = {fit, loss, un_vector(&arena, un_natural_length(model) + loss->n_extras),
                 un_vector(&arena, un_free_length(model) + loss->n_extras)};
    if (model->kind->energy->guess_diagonal)
        d.diagonal = un_vector(&arena, un_free_length(model));
    const bool is_float = fit->training.view->precision == UNNORM_FLOAT;
    const un_problem problem = {
        .n = un_free_length(model) + loss->n_extras,
        .context = &d,
        .evaluate = evaluate,
        .precondition = d.diagonal || model->kind->energy->precondition ? precondition : NULL,
        .agree = agree,
        .rounding = fmax(loss->rounding, is_float ? FLT_EPSILON : 16 * DBL_EPSILON),
    };
    UN_TRY(arena.status);
    pack(&d, d.packed);
    un_lbfgs lbfgs;
    UN_TRY(un_lbfgs_start(&lbfgs, &problem, d.packed, &arena));
    double start = 0;
    UN_TRY(adopt(&d, &lbfgs, &start));
    UN_TRY(un_report_record(fit->report, start));

    const unnorm_status status = iterate(&d, &lbfgs, &fit->report->stop);
    unpack(&d, lbfgs.point.x);
    if (status != UNNORM_CANCELLED)
        return status;
    fit->report->stop = UNNORM_STOP_CANCELLED;
    return UNNORM_OK;
}
