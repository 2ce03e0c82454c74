/* The choice of optimiser, and L-BFGS on all the rows. */
#include "estimators/minimize.h"

#include <math.h>

#include "core/parameters.h"
#include "estimators/descent.h"
#include "numeric/dense.h"
#include "numeric/lbfgs.h"

enum {
    ITERATIONS_PER_MOVE = 20,
    ITERATIONS_TO_CRAWL = 10
};

/* Chance alone lowers a loss by about 1/2n for each parameter. A crawl gains under this many 1/n.
 */
static const double CRAWL_PER_PARAMETER = 1e-4;

/* Far less than chance gains, and above the rounding of a loss whose terms nearly cancel. */
static const double NEGLIGIBLE_GAIN = 1e-9;

/* Moves to the change that the model proposes, if it has one and the loss allows. */
static unnorm_status try_discrete_move(const un_descent *d, un_lbfgs *lbfgs, bool converged,
                                       bool *moved) {
    UN_TRY(un_descent_propose(d, lbfgs->point.x, converged, moved));
    return *moved ? un_lbfgs_jump(lbfgs, d->packed, moved) : UNNORM_OK;
}

/* Exact derivatives can bring the gradient so near 0 that a line search sees no bend at all. An
 * opaque model's diagonal is in the loss's units, and tells how much a step could gain; so
 * does a loss's own preconditioner. */
static bool has_vanished(const un_descent *d, const un_point *point) {
    if (d->loss->fisher)
        return pow(un_fisher_norm(d->fisher, point->gradient), 2) <
               NEGLIGIBLE_GAIN * un_scale_of(d->loss);
    double gain = 0;
    for (int64_t k = 0; k < d->n; k++)
        gain += d->preconditioner.diagonal[k] * point->gradient[k] * point->gradient[k];
    return d->hints->is_opaque && gain < 1e-20 * fabs(point->value);
}

/* One iteration is a step or a discrete move. If neither can be made, `stop` says why. */
static unnorm_status advance(un_descent *d, un_lbfgs *lbfgs, int64_t done, bool within_tolerance,
                             unnorm_stop *stop) {
    bool moved = false;
    if (!within_tolerance && done > 0 && done % ITERATIONS_PER_MOVE == 0)
        UN_TRY(try_discrete_move(d, lbfgs, false, &moved));
    if (moved)
        return UNNORM_OK;
    UN_TRY(un_descent_update_preconditioner(d, lbfgs->point.x));
    un_step step = UN_STEP_BELOW_ROUNDING;
    if (!within_tolerance)
        UN_TRY(un_lbfgs_step(lbfgs, &step));
    if (step == UN_STEP_TAKEN)
        return UNNORM_OK;
    UN_TRY(try_discrete_move(d, lbfgs, true, &moved));
    /* With kinks, an optimum is where no line search gains, whatever the gradient. */
    double stalled =
        step == UN_STEP_FAILED && !d->loss->has_kinks && !has_vanished(d, &lbfgs->point);
    if (step == UN_STEP_FAILED)
        UN_TRY(un_descent_agree(d, &stalled, 1));
    if (!moved)
        *stop = stalled != 0 ? UNNORM_STOP_STALLED : UNNORM_STOP_CONVERGED;
    return UNNORM_OK;
}

/* Among kinks the gradient never becomes small, so by default a fit ends when it gains nothing
 * that the rows could tell from chance. */
static bool is_crawling(const un_descent *d, int64_t done) {
    const un_fit *fit = d->fit;
    if (done < ITERATIONS_TO_CRAWL || !isnan(fit->estimator->tolerance) || !d->loss->has_kinks)
        return false;
    const double *last = fit->report->trace + fit->report->trace_length - 1;
    return last[-ITERATIONS_TO_CRAWL] - *last <
           CRAWL_PER_PARAMETER * un_scale_of(d->loss) * (double)d->n /
               un_sample_size(fit->training.view->dataset, UN_FOR_DRAWS);
}

/* An opaque model has no tolerance on the gradient. Once its correlations are known, a step gains
 * much of what is left, so two that gain little more than rounding end the fit. */
static bool has_settled(const un_descent *d, int64_t done) {
    const un_fit *fit = d->fit;
    if (done < ITERATIONS_TO_CRAWL || !isnan(fit->estimator->tolerance) || !d->hints->is_opaque ||
        !d->preconditioner.correct)
        return false;
    const double *last = fit->report->trace + fit->report->trace_length - 1;
    return last[-2] - *last < 4 * d->loss->rounding * fabs(*last);
}

static double size_of_gradient(const un_descent *d, const double *gradient) {
    if (!d->fisher)
        return un_largest(d->n, gradient);
    return un_fisher_norm(d->fisher, gradient) +
           un_largest(d->loss->n_extras, gradient + d->fisher->p);
}

static unnorm_status iterate(un_descent *d, un_lbfgs *lbfgs, int64_t done, unnorm_stop *stop) {
    un_fit *fit = d->fit;
    const double asked = fit->estimator->tolerance;
    const double scale = d->hints->loss_scale ? d->hints->loss_scale(fit->model) : 1;
    const double tolerance =
        isnan(asked) ? scale * un_scale_of(d->loss) * d->hints->tolerance : asked;
    *stop = UNNORM_STOP_NONE;
    for (;; done++) {
        double converged = size_of_gradient(d, lbfgs->point.gradient) <= tolerance ||
                           is_crawling(d, done) || has_settled(d, done);
        UN_TRY(un_descent_agree(d, &converged, 1));
        if (done == fit->max_iterations)
            *stop = converged != 0 ? UNNORM_STOP_CONVERGED : UNNORM_STOP_ITERATION_LIMIT;
        else
            UN_TRY(advance(d, lbfgs, done, converged != 0, stop));
        if (*stop != UNNORM_STOP_NONE)
            return UNNORM_OK;
        UN_TRY(un_descent_report(d, lbfgs->point.x, lbfgs->point.value));
    }
}

static bool warms_up(const un_descent *d) {
    return d->loss->subsampled_warm_up && d->fit->max_iterations > 0 &&
           (un_suits_stochastic_warm_up(d) || un_suits_subsampled_warm_up(d));
}

/* Starts L-BFGS where the warm-up ends, unless that is no better than where it began. */
static unnorm_status warm_up(un_descent *d, const un_point *start, un_lbfgs *lbfgs, un_arena *arena,
                             bool *moved) {
    UN_TRY(un_suits_stochastic_warm_up(d) ? un_descend_stochastically(d)
                                          : un_descend_on_samples(d));
    const un_problem problem = un_descent_problem(d);
    const unnorm_status status = un_lbfgs_start(lbfgs, &problem, d->packed, arena);
    if (status != UNNORM_ERROR_NUMERIC)
        UN_TRY(status);
    *moved = status == UNNORM_OK && lbfgs->point.value <= start->value;
    return *moved ? UNNORM_OK : un_lbfgs_start(lbfgs, &problem, start->x, arena);
}

/* The warm-up is the first iteration. It needs no gradient on all the rows at the start. */
static unnorm_status warm_up_and_iterate(un_descent *d, un_arena *arena) {
    un_point start = {un_vector(arena, d->n)};
    UN_TRY(arena->status);
    UN_TRY(un_descent_agree(d, d->packed, d->n));
    un_copy(d->n, d->packed, start.x);
    UN_TRY(un_descent_evaluate(d, NULL, start.x, &start.value, NULL));
    UN_TRY(un_descent_agree(d, &start.value, 1));
    if (!isfinite(start.value))
        return UN_FAIL(UNNORM_ERROR_NUMERIC, UN_START_IS_NOT_FINITE);
    UN_TRY(un_descent_open_trace(d, start.x, start.value));

    un_lbfgs lbfgs;
    bool moved = false;
    unnorm_status status = warm_up(d, &start, &lbfgs, arena, &moved);
    const un_point *best = status == UNNORM_OK ? &lbfgs.point : &start;
    if (moved)
        status = un_descent_report(d, best->x, best->value);
    if (status == UNNORM_OK)
        status = iterate(d, &lbfgs, moved, &d->fit->report->stop);
    un_descent_unpack(d, best->x);
    return un_fit_absorb_cancellation(d->fit, status);
}

static unnorm_status descend_by_lbfgs(un_descent *d, un_arena *arena) {
    un_fit *fit = d->fit;
    if (d->loss->mean_gradient)
        d->mean_gradient = un_vector(arena, un_free_length(fit->model));
    UN_TRY(arena->status);
    d->fisher = d->loss->fisher;
    if (!d->fisher)
        UN_TRY(un_find_fisher(fit->model, fit->training.view, d->loss->ridge, arena, &d->fisher));
    if (warms_up(d))
        return warm_up_and_iterate(d, arena);
    const un_problem problem = un_descent_problem(d);
    un_lbfgs lbfgs;
    UN_TRY(un_lbfgs_start(&lbfgs, &problem, d->packed, arena));
    UN_TRY(un_descent_open_trace(d, lbfgs.point.x, lbfgs.point.value));
    const unnorm_status status = iterate(d, &lbfgs, 0, &fit->report->stop);
    un_descent_unpack(d, lbfgs.point.x);
    return un_fit_absorb_cancellation(fit, status);
}

unnorm_status un_minimize(un_fit *fit, const un_loss *loss, const un_optimizer_hints *hints) {
    const bool by_minibatches = fit->estimator->batch_size > 0;
    if (by_minibatches && !loss->evaluate_batch)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED, "%s takes no minibatches; unset the batch size",
                       fit->estimator->method->name);
    UN_ARENA(arena);
    UN_ARENA(preconditioner_arena);
    un_descent d;
    UN_TRY(un_descent_start(&d, fit, loss, hints, &arena, &preconditioner_arena));
    return by_minibatches ? un_descend_by_minibatches(&d, &arena) : descend_by_lbfgs(&d, &arena);
}
