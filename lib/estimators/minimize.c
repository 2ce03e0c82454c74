#include "estimators/minimize.h"

#include <float.h>
#include <math.h>

#include "model/energy.h"
#include "model/parameters.h"
#include "numeric/dense.h"
#include "numeric/lbfgs.h"

typedef struct descent {
    un_fit *fit;
    const un_loss *loss;
    double *natural_gradient;
} descent;

/* The optimiser's vector is the model's free vector, then the extras. */
static void unpack(const descent *d, const double *x) {
    un_unpack(d->fit->model, x);
    un_copy(d->loss->n_extras, x + un_free_length(d->fit->model), d->loss->extras);
}

static unnorm_status evaluate(void *context, const double *x, double *value, double *gradient) {
    const descent *d = context;
    unpack(d, x);
    UN_TRY(d->loss->evaluate(d->loss->context, value, d->natural_gradient));
    un_free_gradient(d->fit->model, x, d->natural_gradient, gradient);
    un_copy(d->loss->n_extras, d->natural_gradient + un_natural_length(d->fit->model),
            gradient + un_free_length(d->fit->model));
    return UNNORM_OK;
}

static void precondition(void *context, const double *x, double *v) {
    unnorm_model *model = ((const descent *)context)->fit->model;
    un_unpack(model, x);
    model->kind->energy->precondition(model, v);
}

static unnorm_status agree(void *context, double *values, int64_t count) {
    const descent *d = context;
    return un_team_broadcast(&d->fit->training.view->dataset->team, values, count);
}

static unnorm_status iterate(descent *d, un_lbfgs *lbfgs, unnorm_stop *stop) {
    un_fit *fit = d->fit;
    const double asked = fit->estimator->tolerance;
    const double tolerance = isnan(asked) ? fit->model->kind->energy->tolerance : asked;
    for (int64_t done = 0;; done++) {
        double largest = un_largest(lbfgs->problem.n, lbfgs->point.gradient);
        UN_TRY(agree(d, &largest, 1));
        if (largest <= tolerance || done == fit->estimator->max_iterations) {
            *stop = largest <= tolerance ? UNNORM_STOP_CONVERGED : UNNORM_STOP_ITERATION_LIMIT;
            return UNNORM_OK;
        }
        un_step step = UN_STEP_FAILED;
        UN_TRY(un_lbfgs_step(lbfgs, &step));
        if (step != UN_STEP_TAKEN) {
            *stop = step == UN_STEP_FAILED ? UNNORM_STOP_STALLED : UNNORM_STOP_CONVERGED;
            return UNNORM_OK;
        }
        unpack(d, lbfgs->point.x);
        if (d->loss->inspect)
            UN_TRY(d->loss->inspect(d->loss->context, lbfgs->point.value));
        UN_TRY(un_fit_progress(fit, lbfgs->point.value));
    }
}

unnorm_status un_minimize(un_fit *fit, const un_loss *loss) {
    unnorm_model *model = fit->model;
    UN_ARENA(arena);
    descent d = {fit, loss, un_vector(&arena, un_natural_length(model) + loss->n_extras)};
    const un_problem problem = {
        .n = un_free_length(model) + loss->n_extras,
        .context = &d,
        .evaluate = evaluate,
        .precondition = model->kind->energy->precondition ? precondition : NULL,
        .agree = agree,
        .rounding = fit->training.view->precision == UNNORM_FLOAT ? FLT_EPSILON : 16 * DBL_EPSILON,
    };
    double *start = un_vector(&arena, problem.n);
    UN_TRY(arena.status);
    un_pack(model, start);
    un_copy(loss->n_extras, loss->extras, start + un_free_length(model));
    un_lbfgs lbfgs;
    UN_TRY(un_lbfgs_start(&lbfgs, &problem, start, &arena));
    UN_TRY(un_report_record(fit->report, lbfgs.point.value));

    const unnorm_status status = iterate(&d, &lbfgs, &fit->report->stop);
    unpack(&d, lbfgs.point.x);
    if (status != UNNORM_CANCELLED)
        return status;
    fit->report->stop = UNNORM_STOP_CANCELLED;
    return UNNORM_OK;
}
