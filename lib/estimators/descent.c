#include "estimators/descent.h"

#include <float.h>
#include <math.h>

#include "core/parameters.h"
#include "numeric/dense.h"

/* With fewer, L-BFGS soon learns the whole Hessian, and a preconditioner costs little. */
enum {
    LEAST_OPAQUE_PARAMETERS = 16
};

/* The most by which the count of requests may multiply before an opaque diagonal is found again. */
enum {
    UPDATES_PER_DIAGONAL = 8
};

static void pack(const un_descent *d) {
    un_pack(d->fit->model, d->packed);
    un_copy(d->loss->n_extras, d->loss->extras, d->packed + un_free_length(d->fit->model));
}

unnorm_status un_descent_start(un_descent *d, un_fit *fit, const un_loss *loss,
                               const un_optimizer_hints *hints, un_arena *arena,
                               un_arena *preconditioner_arena) {
    const unnorm_model *model = fit->model;
    *d = (un_descent){fit, loss, hints, un_free_length(model) + loss->n_extras,
                      .preconditioner_arena = preconditioner_arena};
    d->constrained_gradient = un_vector(arena, un_n_parameters(model) + loss->n_extras);
    d->packed = un_vector(arena, d->n);
    d->preconditioner.diagonal = un_vector(arena, d->n);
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
    return d->hints->barrier ? d->hints->barrier(model, penalty, gradient) : UNNORM_OK;
}

unnorm_status un_descent_evaluate(const un_descent *d, un_view *batch, const double *x,
                                  double *value, double *gradient) {
    const un_loss *loss = d->loss;
    const unnorm_model *model = d->fit->model;
    double *constrained = gradient ? d->constrained_gradient : NULL, penalty = 0;
    un_descent_unpack(d, x);
    UN_TRY(batch ? loss->evaluate_batch(loss->context, batch, value, constrained)
                 : loss->evaluate(loss->context, value, constrained));
    UN_TRY(barrier(d, &penalty, constrained));
    *value += penalty;
    if (!gradient)
        return UNNORM_OK;
    un_free_gradient(model, x, constrained, gradient);
    un_copy(loss->n_extras, constrained + un_n_parameters(model), gradient + un_free_length(model));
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

unnorm_status un_descent_update_preconditioner(un_descent *d, const double *x) {
    const unnorm_model *model = d->fit->model;
    un_descent_unpack(d, x);
    if (d->mean_gradient)
        un_free_gradient(model, x, d->loss->mean_gradient, d->mean_gradient);
    const bool is_costly = d->hints->is_opaque && un_free_length(model) >= LEAST_OPAQUE_PARAMETERS;
    if (is_costly && d->n_updates++ < d->next_update)
        return UNNORM_OK;
    d->next_update = 2 * d->n_updates;
    /* Beside the correlations, the diagonal sets only the damping, and need not be as fresh. */
    const bool keeps_diagonal = is_costly && d->preconditioner.correct &&
                                d->n_updates < UPDATES_PER_DIAGONAL * d->diagonal_update;
    un_arena_free(d->preconditioner_arena);
    d->preconditioner = (un_preconditioner){d->preconditioner.diagonal};
    if (keeps_diagonal)
        return un_descent_add_correlations(d, x);
    d->diagonal_update = d->n_updates;
    un_fill(d->n, 1, d->preconditioner.diagonal);
    if (d->hints->preconditioner)
        UN_TRY(d->hints->preconditioner(model, d->preconditioner_arena, &d->preconditioner));
    /* A ridge bends the loss even where the density hardly depends on a parameter. */
    for (int64_t k = 0; is_costly && k < un_free_length(model); k++)
        d->preconditioner.diagonal[k] /= 1 + d->loss->ridge * d->preconditioner.diagonal[k];
    return is_costly && d->is_lbfgs ? un_descent_add_correlations(d, x) : UNNORM_OK;
}

static unnorm_status evaluate(void *context, const double *x, double *value, double *gradient) {
    const un_descent *d = context;
    return un_descent_evaluate(d, d->sample, x, value, gradient);
}

/* With the mean gradient m, the preconditioner is for θ and c + m·θ, between which the loss has no
 * cross term. */
static void precondition(void *context, double *v) {
    const un_descent *d = context;
    if (d->mean_gradient)
        un_add_scaled(d->n - 1, -v[d->n - 1], d->mean_gradient, v);
    for (int64_t i = 0; i < d->n; i++)
        v[i] *= d->preconditioner.diagonal[i];
    if (d->preconditioner.correct)
        d->preconditioner.correct(d->preconditioner.state, v);
    if (d->fisher)
        un_apply_fisher(d->fisher, v);
    if (d->mean_gradient)
        v[d->n - 1] -= un_dot(d->n - 1, d->mean_gradient, v);
}

static unnorm_status agree(void *context, double *values, int64_t count) {
    return un_descent_agree(context, values, count);
}

un_problem un_descent_problem(un_descent *d) {
    d->is_lbfgs = true;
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

unnorm_status un_descent_propose(const un_descent *d, const double *x, bool converged,
                                 bool *changed) {
    unnorm_model *model = d->fit->model;
    *changed = false;
    if (!d->hints->propose_move)
        return UNNORM_OK;
    un_descent_unpack(d, x);
    UN_TRY(d->hints->propose_move(model, &d->fit->training, converged, changed));
    double verdict = *changed;
    UN_TRY(un_descent_agree(d, &verdict, 1));
    *changed = verdict != 0;
    pack(d);
    return UNNORM_OK;
}

unnorm_status un_descent_agree(const un_descent *d, double *values, int64_t count) {
    return un_comm_broadcast(&d->fit->training.view->dataset->comm, values, count);
}
