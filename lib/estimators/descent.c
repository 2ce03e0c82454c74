#include "estimators/descent.h"

#include <float.h>
#include <math.h>

#include "model/parameters.h"
#include "numeric/dense.h"

static void pack(const un_descent *d) {
    un_pack(d->fit->model, d->packed);
    un_copy(d->loss->n_extras, d->loss->extras, d->packed + un_free_length(d->fit->model));
}

unnorm_status un_descent_start(un_descent *d, un_fit *fit, const un_loss *loss, un_arena *arena,
                               un_arena *guess_arena) {
    const unnorm_model *model = fit->model;
    *d =
        (un_descent){fit, loss, un_free_length(model) + loss->n_extras, .guess_arena = guess_arena};
    d->natural_gradient = un_vector(arena, un_natural_length(model) + loss->n_extras);
    d->packed = un_vector(arena, d->n);
    d->guess.diagonal = un_vector(arena, d->n);
    UN_TRY(arena->status);
    pack(d);
    return UNNORM_OK;
}

void un_descent_unpack(const un_descent *d, const double *x) {
    un_unpack(d->fit->model, x);
    un_copy(d->loss->n_extras, x + un_free_length(d->fit->model), d->loss->extras);
}

static unnorm_status barrier(const un_descent *d, double *penalty, double *gradient) {
    const unnorm_model *model = d->fit->model;
    *penalty = 0;
    return model->kind->energy->barrier ? model->kind->energy->barrier(model, penalty, gradient)
                                        : UNNORM_OK;
}

unnorm_status un_descent_evaluate(const un_descent *d, un_view *batch, const double *x,
                                  double *value, double *gradient) {
    const un_loss *loss = d->loss;
    const unnorm_model *model = d->fit->model;
    double *natural = gradient ? d->natural_gradient : NULL, penalty = 0;
    un_descent_unpack(d, x);
    UN_TRY(batch ? loss->evaluate_batch(loss->context, batch, value, natural)
                 : loss->evaluate(loss->context, value, natural));
    UN_TRY(barrier(d, &penalty, natural));
    *value += penalty;
    if (!gradient)
        return UNNORM_OK;
    un_free_gradient(model, x, natural, gradient);
    un_copy(loss->n_extras, natural + un_natural_length(model), gradient + un_free_length(model));
    return UNNORM_OK;
}

static unnorm_status adopt(const un_descent *d, const double *x, double value, double *loss) {
    double penalty = 0;
    un_descent_unpack(d, x);
    UN_TRY(barrier(d, &penalty, NULL));
    *loss = value - penalty;
    return UNNORM_OK;
}

unnorm_status un_descent_open_trace(const un_descent *d, const double *x, double value) {
    double loss = 0;
    UN_TRY(adopt(d, x, value, &loss));
    return un_report_record(d->fit->report, loss);
}

unnorm_status un_descent_report(const un_descent *d, const double *x, double value) {
    double loss = 0;
    UN_TRY(adopt(d, x, value, &loss));
    if (d->loss->inspect)
        UN_TRY(d->loss->inspect(d->loss->context, loss));
    return un_fit_progress(d->fit, loss);
}

unnorm_status un_descent_guess(un_descent *d, const double *x) {
    const unnorm_model *model = d->fit->model;
    un_descent_unpack(d, x);
    if (d->level)
        un_free_gradient(model, x, d->loss->level, d->level);
    un_arena_free(d->guess_arena);
    d->guess = (un_guess){d->guess.diagonal};
    un_fill(d->n, 1, d->guess.diagonal);
    return model->kind->energy->guess ? model->kind->energy->guess(model, d->guess_arena, &d->guess)
                                      : UNNORM_OK;
}

static unnorm_status evaluate(void *context, const double *x, double *value, double *gradient) {
    const un_descent *d = context;
    return un_descent_evaluate(d, d->sample, x, value, gradient);
}

/* With a level m, the guess is for θ and c + m·θ, between which the loss has no cross term. */
static void precondition(void *context, double *v) {
    const un_descent *d = context;
    if (d->level)
        un_add_scaled(d->n - 1, -v[d->n - 1], d->level, v);
    for (int64_t i = 0; i < d->n; i++)
        v[i] *= d->guess.diagonal[i];
    if (d->guess.correct)
        d->guess.correct(d->guess.state, v);
    if (d->level)
        v[d->n - 1] -= un_dot(d->n - 1, d->level, v);
}

static unnorm_status agree(void *context, double *values, int64_t count) {
    return un_descent_agree(context, values, count);
}

un_problem un_descent_problem(un_descent *d) {
    const bool is_float = d->fit->training.view->precision == UNNORM_FLOAT;
    return (un_problem){
        .n = d->n,
        .context = d,
        .evaluate = evaluate,
        .precondition = precondition,
        .agree = agree,
        .rounding = fmax(d->loss->rounding, is_float ? FLT_EPSILON : 16 * DBL_EPSILON),
    };
}

unnorm_status un_descent_propose(const un_descent *d, const double *x, bool settled,
                                 bool *changed) {
    unnorm_model *model = d->fit->model;
    *changed = false;
    if (!model->kind->energy->revise)
        return UNNORM_OK;
    un_descent_unpack(d, x);
    UN_TRY(model->kind->energy->revise(model, &d->fit->training, settled, changed));
    double verdict = *changed;
    UN_TRY(un_descent_agree(d, &verdict, 1));
    *changed = verdict != 0;
    pack(d);
    return UNNORM_OK;
}

unnorm_status un_descent_agree(const un_descent *d, double *values, int64_t count) {
    return un_team_broadcast(&d->fit->training.view->dataset->team, values, count);
}
