/* The EM estimator: its options, and the best of its restarts. */
#include "estimators/em/em.h"

#include <float.h>
#include <math.h>

#include <unnorm/em.h>

#include "core/components.h"

/* One start, run to its end. */
typedef struct restart {
    unnorm_model *model;
    unnorm_report *report;
    un_em_score score;
    double scale; /* Of the objective. */
} restart;

static bool suits(const unnorm_model *model) {
    return model->kind->em != NULL;
}

/* A fit that needs no statistics starts at its optimum, so it has only to report the objective. */
static bool is_closed_form(const un_fit *fit, const void *state) {
    return fit->model->kind->em->count_statistics(state, fit->model) == 0;
}

static unnorm_status stop_at_start(un_fit *fit, void *state, un_em_step *end) {
    UN_TRY(fit->model->kind->em->expect(state, fit->model, &fit->training, NULL, end));
    UN_TRY(un_comm_broadcast(&fit->training.view->dataset->comm, &end->objective, 1));
    if (!isfinite(end->objective))
        return UN_FAIL(UNNORM_ERROR_NUMERIC, "the objective is not finite; rescale the data");
    fit->report->stop = UNNORM_STOP_CONVERGED;
    return un_report_record(fit->report, end->objective);
}

static unnorm_status run_restart(const un_fit *whole, void *state, double *statistics,
                                 int64_t index, restart *a) {
    UN_TRY(unnorm_model_clone(whole->model, &a->model));
    UN_TRY(un_report_create(&a->report));
    a->report->warnings = whole->report->warnings;
    for (int64_t i = 0; i < whole->report->trace_length; i++) /* Of any earlier stages. */
        UN_TRY(un_report_record(a->report, whole->report->trace[i]));
    un_fit fit = *whole;
    fit.model = a->model;
    fit.report = a->report;
    fit.training.warnings = &a->report->warnings;
    fit.training.random = un_random_branch(&whole->training.random, index);
    const un_em_ops *ops = a->model->kind->em;
    const un_em_attempt *attempt = ((const un_em_estimator *)fit.estimator)->attempt;
    if (attempt && attempt->donor)
        UN_TRY(ops->components->start_from(a->model, attempt->donor, attempt->variant));
    if (attempt && attempt->quick)
        fit.training.max_iterations = 1;
    UN_TRY(ops->start ? ops->start(state, a->model, &fit.training) : un_fit_initialize(&fit));
    un_em_step end = {0};
    UN_TRY(is_closed_form(&fit, state) ? stop_at_start(&fit, state, &end)
                                       : un_em_iterate(&fit, state, statistics, &end));
    a->score = (un_em_score){end.objective, end.degenerate, INFINITY};
    a->scale = end.scale > 0 ? end.scale : 1;
    if (!ops->assess || a->report->stop == UNNORM_STOP_CANCELLED)
        return UNNORM_OK;
    const unnorm_status status = ops->assess(state, a->model, &fit.training, &a->score);
    if (a->score.degenerate)
        a->report->degenerate_gain = un_sample_size(fit.training.view->dataset, UN_FOR_INFERENCE) *
                                     fmax(a->score.discounted - a->score.objective, DBL_EPSILON);
    return un_fit_absorb_cancellation(&fit, status);
}

/* The margin keeps rounding from choosing between two starts that found the same optimum. */
static bool is_better(const restart *a, const restart *best) {
    return !best->model || un_em_is_better(&a->score, &best->score, 1e-10 * a->scale);
}

static unnorm_status best_of_restarts(const un_fit *fit, void *state, double *statistics,
                                      restart *best) {
    const un_em_estimator *options = (const un_em_estimator *)fit->estimator;
    const int64_t n_starts = un_model_missing(fit->model) ? options->n_starts : 1;
    unnorm_status status = UNNORM_OK;
    for (int64_t index = 0; index < n_starts; index++) {
        restart a = {0};
        status = run_restart(fit, state, statistics, index, &a);
        const bool cancelled =
            status == UNNORM_CANCELLED || unnorm_report_stop(a.report) == UNNORM_STOP_CANCELLED;
        if (status == UNNORM_OK && is_better(&a, best)) {
            const restart previous = *best;
            *best = a;
            a = previous;
        }
        unnorm_model_free(a.model);
        unnorm_report_free(a.report);
        if (cancelled && best->model) {
            best->report->stop = UNNORM_STOP_CANCELLED;
            return UNNORM_OK;
        }
        if (status != UNNORM_OK && status != UNNORM_ERROR_NUMERIC)
            return status;
    }
    return best->model ? UNNORM_OK : status;
}

static unnorm_status run(un_fit *fit) {
    const un_em_ops *ops = fit->model->kind->em;
    fit->training.batch_size = fit->estimator->batch_size;
    fit->training.max_iterations = fit->max_iterations;
    if (fit->training.batch_size > 0 && !ops->minibatch_step)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "EM takes no minibatches for the %s model; set the batch size to 0",
                       fit->model->kind->name);
    void *state = NULL;
    if (ops->open)
        UN_TRY(ops->open(fit->model, &fit->training, fit->arena, &state));
    /* Taken before any start, so that a model too large for the memory is refused at once. */
    double *statistics =
        un_take_uncleared(fit->arena, ops->count_statistics(state, fit->model), sizeof(double));
    UN_TRY(fit->arena->status);
    restart best = {0};
    const unnorm_status status = best_of_restarts(fit, state, statistics, &best);
    if (best.report) {
        const unnorm_report blank = *fit->report;
        *fit->report = *best.report;
        *best.report = blank;
        unnorm_report_free(best.report);
    }
    UN_TRY(un_model_commit(fit->model, best.model, status));
    if (!is_closed_form(fit, state))
        UN_TRY(un_model_refresh(fit->model));
    return ops->finish ? ops->finish(state, fit->model, &fit->training) : UNNORM_OK;
}

static unnorm_status objective(const unnorm_estimator *estimator, const unnorm_model *model,
                               un_view *view, double *value) {
    (void)estimator;
    return model->kind->em->objective(model, view, value);
}

const un_method un_em = {.name = "EM", .suits = suits, .run = run, .objective = objective};

unnorm_status unnorm_em_create(unnorm_estimator **estimator) {
    UN_TRY(un_estimator_create(&un_em, sizeof(un_em_estimator), estimator));
    un_em_estimator *options = (un_em_estimator *)*estimator;
    options->n_starts = 1;
    options->accelerate = true;
    return UNNORM_OK;
}

unnorm_status unnorm_em_set_starts(unnorm_estimator *estimator, int64_t n_starts) {
    UN_TRY(un_check_method(estimator, &un_em));
    UN_TRY(un_check_range("the number of starts", n_starts, 1, UN_MAX_SIZE));
    ((un_em_estimator *)estimator)->n_starts = n_starts;
    return UNNORM_OK;
}

unnorm_status unnorm_em_set_acceleration(unnorm_estimator *estimator, int accelerate) {
    UN_TRY(un_check_method(estimator, &un_em));
    ((un_em_estimator *)estimator)->accelerate = accelerate != 0;
    return UNNORM_OK;
}

unnorm_status unnorm_em_set_least_gain(unnorm_estimator *estimator, double gain) {
    UN_TRY(un_check_method(estimator, &un_em));
    if (!(gain >= 0))
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "the least gain must be 0 or more, not %g", gain);
    ((un_em_estimator *)estimator)->least_gain = gain;
    return UNNORM_OK;
}
