/* Maximum likelihood for a square W: L-BFGS whose origin moves to each point that it accepts. */
#include <unnorm/likelihood.h>

#include <float.h>
#include <math.h>

#include "core/energy.h"
#include "core/input.h"
#include "data/mixed_precision.h"
#include "estimators/estimator.h"
#include "estimators/likelihood/relative.h"
#include "numeric/dense.h"
#include "numeric/lbfgs.h"

enum {
    ITERATIONS_PER_CURVATURE = 5, /* Finding the curvatures makes a pass half as long again. */
    ITERATIONS_PER_SETTLED_CURVATURE = 20,
    ITERATIONS_PER_MOVE = 20,
    LEAST_COLUMNS_FOR_FLOAT = 32
};

/* The relative errors of a loss. Those of single precision mostly cancel over the tiles. */
static const double DOUBLE_ROUNDING = 16 * DBL_EPSILON, FLOAT_ROUNDING = FLT_EPSILON / 8;

/* At a kink the gradient never vanishes, so by default such a fit ends with a step that gains less.
 */
static const double LEAST_GAIN_AT_KINKS = 1e-8;

typedef struct likelihood_estimator {
    unnorm_estimator base;
    un_likelihood_rules rules;
} likelihood_estimator;

typedef struct descent {
    un_fit *fit;
    un_mixed_precision rows;
    un_relative relative;
    un_lbfgs lbfgs;
    const double *origin;       /* The step of zero. */
    const double *last_visited; /* The step at whose end `relative.w` is. */
    double last_gain;
} descent;

static un_likelihood_rules rules_of(const unnorm_estimator *estimator) {
    return ((const likelihood_estimator *)estimator)->rules;
}

static const char *obstacle_in(const unnorm_model *model) {
    const un_likelihood_ops *ops = model->kind->likelihood;
    return ops && ops->obstacle ? ops->obstacle(model) : NULL;
}

static bool suits(const unnorm_model *model) {
    return model->kind->likelihood && !obstacle_in(model);
}

/* Single precision loses a step's gain in the rounding of the loss long before it loses the
 * gradient. The mean of the slopes at the step's two ends still gives it. */
static bool trusts_slopes(const descent *d) {
    return d->rows.in_float && !un_has_kinks(d->fit->model);
}

static unnorm_status evaluate(void *context, const double *step, double *value, double *gradient) {
    descent *d = context;
    d->last_visited = step;
    UN_TRY(un_relative_evaluate(&d->relative, step, value, gradient));
    if (!trusts_slopes(d))
        return UNNORM_OK;
    const un_point *from = &d->lbfgs.point;
    const int64_t n = d->lbfgs.problem.n;
    const double change = (un_dot(n, from->gradient, step) + un_dot(n, gradient, step)) / 2;
    const double noise = 16 * FLOAT_ROUNDING * fabs(*value);
    if (change != 0 && fabs(change) < noise && fabs(from->value + change - *value) < noise)
        *value = from->value + change;
    return UNNORM_OK;
}

static void precondition(void *context, double *v) {
    const descent *d = context;
    un_relative_precondition(&d->relative, v);
}

static unnorm_status agree(void *context, double *values, int64_t count) {
    const descent *d = context;
    return un_comm_broadcast(&d->relative.view->dataset->comm, values, count);
}

static double rounding_of(const descent *d) {
    const bool is_noisy = d->relative.view->precision == UNNORM_FLOAT && !trusts_slopes(d);
    return is_noisy ? FLOAT_ROUNDING : DOUBLE_ROUNDING;
}

/* Moves to the change that the model proposes, if it has one and the loss allows. */
static unnorm_status try_discrete_move(descent *d, unnorm_model *discrete_move, bool *moved) {
    un_relative *r = &d->relative;
    un_training training = d->fit->training;
    training.view = r->view;
    bool changed = false;
    UN_TRY(discrete_move->kind->likelihood->propose_move(discrete_move, &training, r->rules,
                                                         &changed));
    double any_change = changed;
    UN_TRY(agree(d, &any_change, 1));
    if (any_change == 0)
        return UNNORM_OK;
    r->model = discrete_move;
    r->value_to_beat = d->lbfgs.point.value;
    un_relative_rebase(r);
    return un_lbfgs_jump(&d->lbfgs, d->origin, moved);
}

static unnorm_status propose_move(descent *d, bool *moved) {
    unnorm_model *model = d->fit->model, *discrete_move = NULL;
    *moved = false;
    UN_TRY(unnorm_model_clone(model, &discrete_move));
    const unnorm_status status = try_discrete_move(d, discrete_move, moved);
    if (*moved) {
        un_model_commit(model, discrete_move, UNNORM_OK);
        d->last_gain = INFINITY;
    } else {
        unnorm_model_free(discrete_move);
    }
    d->relative.model = model;
    un_relative_rebase(&d->relative);
    return status;
}

/* The model is left at the optimiser's best point, whatever happens. */
static unnorm_status take_step(descent *d, un_step *step) {
    un_relative *r = &d->relative;
    const double before = d->lbfgs.point.value;
    const unnorm_status status = un_lbfgs_step(&d->lbfgs, step);
    r->model->kind->likelihood->set(r->model, r->base);
    if (status != UNNORM_OK || *step != UN_STEP_TAKEN)
        return status;
    if (d->last_visited == d->lbfgs.point.x)
        r->model->kind->likelihood->set(r->model, r->w);
    else
        UN_TRY(un_relative_move(r, d->lbfgs.point.x));
    un_relative_rebase(r);
    un_fill(d->lbfgs.problem.n, 0, d->lbfgs.point.x);
    d->last_gain = before - d->lbfgs.point.value;
    return UNNORM_OK;
}

/* Whether the last step gained more than single precision can invent. */
static bool float_step_gained(const descent *d) {
    const double noise = trusts_slopes(d) ? (double)d->lbfgs.problem.n * FLOAT_ROUNDING
                                          : 2 * fabs(d->lbfgs.point.value);
    return d->last_gain > FLOAT_ROUNDING * noise;
}

/* Goes on in the caller's precision, with the history that the optimiser has. The trace so far is
 * corrected by the rounding error that this reveals. */
static unnorm_status switch_to_double(descent *d) {
    const int64_t n_pairs = d->lbfgs.n_pairs;
    const double float_value = d->lbfgs.point.value;
    bool moved = false;
    un_mixed_precision_switch(&d->rows);
    d->relative.view = un_mixed_precision_view(&d->rows);
    d->lbfgs.problem.rounding = rounding_of(d);
    d->lbfgs.point.value = INFINITY;
    UN_TRY(un_lbfgs_jump(&d->lbfgs, d->origin, &moved));
    d->lbfgs.n_pairs = n_pairs;
    for (int64_t i = 0; i < d->fit->report->trace_length; i++)
        d->fit->report->trace[i] += d->lbfgs.point.value - float_value;
    return UNNORM_OK;
}

static unnorm_status check_gradient(descent *d, bool *within_tolerance) {
    const double asked = d->fit->estimator->tolerance;
    *within_tolerance =
        isnan(asked) && un_has_kinks(d->fit->model) && d->last_gain < LEAST_GAIN_AT_KINKS;
    if (*within_tolerance)
        return UNNORM_OK;
    double largest = un_largest(d->lbfgs.problem.n, d->lbfgs.point.gradient);
    UN_TRY(agree(d, &largest, 1));
    *within_tolerance =
        largest <= (isnan(asked) ? d->fit->model->kind->likelihood->tolerance : asked);
    return UNNORM_OK;
}

/* Takes a step in the precision that is due, unless the gradient is within the tolerance. */
static unnorm_status descend(descent *d, un_step *step) {
    bool within_tolerance = false;
    *step = UN_STEP_BELOW_ROUNDING;
    UN_TRY(check_gradient(d, &within_tolerance));
    if (d->rows.in_float) {
        if (!within_tolerance && float_step_gained(d))
            UN_TRY(take_step(d, step));
        if (*step == UN_STEP_TAKEN)
            return UNNORM_OK;
        *step = UN_STEP_BELOW_ROUNDING;
        UN_TRY(switch_to_double(d));
        UN_TRY(check_gradient(d, &within_tolerance));
        if (!within_tolerance)
            UN_TRY(un_view_cache(d->relative.view, d->fit->arena));
    }
    return within_tolerance ? UNNORM_OK : take_step(d, step);
}

/* One iteration is a step or a discrete move. If neither can be made, `stop` says why. */
static unnorm_status advance(descent *d, int64_t done, unnorm_stop *stop) {
    bool moved = false;
    if (done > 0 && done % ITERATIONS_PER_MOVE == 0)
        UN_TRY(propose_move(d, &moved));
    if (moved)
        return UNNORM_OK;
    /* Sources that keep unit variance soon settle on their curvatures. */
    const bool is_settled =
        d->relative.rules.orthogonal && done >= ITERATIONS_PER_SETTLED_CURVATURE;
    if ((done + 1) % (is_settled ? ITERATIONS_PER_SETTLED_CURVATURE : ITERATIONS_PER_CURVATURE) ==
        0)
        d->relative.value_to_beat = d->lbfgs.point.value;
    un_step step = UN_STEP_FAILED;
    UN_TRY(descend(d, &step));
    if (step == UN_STEP_TAKEN)
        return UNNORM_OK;
    UN_TRY(propose_move(d, &moved));
    if (!moved)
        *stop = step == UN_STEP_FAILED && !un_has_kinks(d->fit->model) ? UNNORM_STOP_STALLED
                                                                       : UNNORM_STOP_CONVERGED;
    return UNNORM_OK;
}

static unnorm_status iterate(descent *d, unnorm_stop *stop) {
    *stop = UNNORM_STOP_NONE;
    for (int64_t done = 0; done < d->fit->max_iterations; done++) {
        UN_TRY(advance(d, done, stop));
        if (*stop != UNNORM_STOP_NONE)
            return UNNORM_OK;
        UN_TRY(un_fit_progress(d->fit, d->lbfgs.point.value));
    }
    bool within_tolerance = false;
    UN_TRY(check_gradient(d, &within_tolerance));
    *stop = within_tolerance ? UNNORM_STOP_CONVERGED : UNNORM_STOP_ITERATION_LIMIT;
    return UNNORM_OK;
}

/* Rows of quite the wrong length cost L-BFGS dozens of iterations, and Newton's method a few. */
static unnorm_status correct_lengths(descent *d) {
    un_relative *r = &d->relative;
    double misfit = 0;
    for (int64_t i = 0; i < r->shape.n; i++)
        misfit = fmax(misfit, fabs(log(r->slopes[i])));
    UN_TRY(agree(d, &misfit, 1));
    if (misfit < 1 || r->rules.orthogonal || r->shape.holds_lengths)
        return UNNORM_OK;
    bool moved = false;
    UN_TRY(un_relative_fit_lengths(r));
    un_relative_rebase(r);
    r->value_to_beat = d->lbfgs.point.value = INFINITY;
    return un_lbfgs_jump(&d->lbfgs, d->origin, &moved);
}

static unnorm_status begin(descent *d, un_arena *arena) {
    un_view *view = un_mixed_precision_view(&d->rows);
    un_fit *fit = d->fit;
    un_relative *r = &d->relative;
    un_training training = fit->training;
    training.view = view;
    UN_TRY(fit->model->kind->likelihood->start(fit->model, &training, rules_of(fit->estimator)));
    UN_TRY(un_relative_open(r, fit->model, view, rules_of(fit->estimator), arena));
    if (r->rules.orthogonal)
        UN_TRY(un_relative_normalize(r, true));
    const un_problem problem = {.n = r->shape.n * r->shape.n,
                                .context = d,
                                .evaluate = evaluate,
                                .precondition = precondition,
                                .agree = agree,
                                .rounding = rounding_of(d)};
    d->origin = un_vector(arena, problem.n);
    UN_TRY(arena->status);
    UN_TRY(un_lbfgs_start(&d->lbfgs, &problem, d->origin, arena));
    UN_TRY(correct_lengths(d));
    return un_report_record(fit->report, d->lbfgs.point.value);
}

/* This does not change an orthogonal fit's objective. It counts as an iteration if it is the only
 * one. */
static unnorm_status fit_lengths(descent *d) {
    UN_TRY(un_relative_fit_lengths(&d->relative));
    if (unnorm_report_iterations(d->fit->report) > 0 || d->fit->max_iterations == 0)
        return UNNORM_OK;
    return un_fit_progress(d->fit, d->lbfgs.point.value);
}

/* Whitening has resolved the sizes that were left to the data. */
static unnorm_status check_sizes(const unnorm_model *model) {
    const char *obstacle = obstacle_in(model);
    if (!obstacle)
        return UNNORM_OK;
    return UN_FAIL(UNNORM_ERROR_DATA,
                   "the data have rank %" PRId64
                   ", so %s and no likelihood; make it smaller, or use score matching",
                   model->sizes[UN_RANK], obstacle);
}

static unnorm_status run(un_fit *fit) {
    if (fit->estimator->batch_size > 0)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED, "likelihood takes no batch_size, since its steps "
                                                 "need all the rows; score matching and NCE do");
    UN_TRY(check_sizes(fit->model));
    if (!rules_of(fit->estimator).extended && !fit->model->kind->likelihood->adapts_density)
        un_warn_unused(fit->training.warnings, "'extended'",
                       "this model's sources have only one form of density");
    UN_ARENA(arena);
    un_view *view = fit->training.view;
    /* Only whitened rows are sure to be within the range of a float. */
    const bool suits_float = view->map.matrix && view->n_cols >= LEAST_COLUMNS_FOR_FLOAT;
    descent d = {
        .fit = fit, .rows = un_mixed_precision_begin(view, suits_float), .last_gain = INFINITY};
    const bool warms_up = d.rows.in_float;
    UN_TRY(un_view_cache(un_mixed_precision_view(&d.rows), fit->arena));
    UN_TRY(begin(&d, &arena));
    unnorm_status status = iterate(&d, &fit->report->stop);
    /* Scales and warnings need few digits, and the rows may be cached only in single precision. */
    if (warms_up)
        *view = d.rows.warm_up;
    if (status == UNNORM_OK && d.relative.rules.orthogonal && !d.relative.shape.holds_lengths)
        status = fit_lengths(&d);
    if (status != UNNORM_CANCELLED)
        return status;
    fit->report->stop = UNNORM_STOP_CANCELLED;
    return UNNORM_OK;
}

static unnorm_status measure(unnorm_model *model, un_view *view, un_likelihood_rules rules,
                             double *value) {
    UN_ARENA(arena);
    un_relative r;
    UN_TRY(un_relative_open(&r, model, view, rules, &arena));
    const double *origin = un_matrix(&arena, r.shape.n, r.shape.n);
    UN_TRY(arena.status);
    if (r.rules.orthogonal)
        UN_TRY(un_relative_normalize(&r, false));
    return un_relative_evaluate(&r, origin, value, NULL);
}

static unnorm_status objective(const unnorm_estimator *estimator, const unnorm_model *model,
                               un_view *view, double *value) {
    unnorm_model *clone = NULL;
    UN_TRY(unnorm_model_clone(model, &clone));
    const unnorm_status status = measure(clone, view, rules_of(estimator), value);
    unnorm_model_free(clone);
    return status;
}

const un_method un_likelihood = {.name = "likelihood",
                                 .suits = suits,
                                 .obstacle = obstacle_in,
                                 .run = run,
                                 .objective = objective};

unnorm_status unnorm_likelihood_create(unnorm_estimator **estimator) {
    UN_TRY(un_estimator_create(&un_likelihood, sizeof(likelihood_estimator), estimator));
    ((likelihood_estimator *)*estimator)->rules = (un_likelihood_rules){true, true};
    return UNNORM_OK;
}

unnorm_status unnorm_likelihood_set_orthogonal(unnorm_estimator *estimator, int orthogonal) {
    UN_TRY(un_check_method(estimator, &un_likelihood));
    ((likelihood_estimator *)estimator)->rules.orthogonal = orthogonal != 0;
    return UNNORM_OK;
}

unnorm_status unnorm_likelihood_set_extended(unnorm_estimator *estimator, int extended) {
    UN_TRY(un_check_method(estimator, &un_likelihood));
    ((likelihood_estimator *)estimator)->rules.extended = extended != 0;
    return UNNORM_OK;
}
