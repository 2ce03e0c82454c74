#include "estimators/descent.h"

#include "model/energy.h"
#include "model/parameters.h"
#include "numeric/dense.h"

static void pack(const un_descent *d) {
    un_pack(d->fit->model, d->packed);
    un_copy(d->loss->n_extras, d->loss->extras, d->packed + un_free_length(d->fit->model));
}

unnorm_status un_descent_start(un_descent *d, un_fit *fit, const un_loss *loss, un_arena *arena) {
    const unnorm_model *model = fit->model;
    *d = (un_descent){fit, loss, un_free_length(model) + loss->n_extras};
    d->natural_gradient = un_vector(arena, un_natural_length(model) + loss->n_extras);
    d->packed = un_vector(arena, d->n);
    if (model->kind->energy->guess_diagonal)
        d->diagonal = un_vector(arena, un_free_length(model));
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

unnorm_status un_descent_guess(const un_descent *d, const double *x) {
    if (!d->diagonal)
        return UNNORM_OK;
    un_descent_unpack(d, x);
    return d->fit->model->kind->energy->guess_diagonal(d->fit->model, d->diagonal);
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
