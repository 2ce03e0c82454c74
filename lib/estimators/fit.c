/* What every fit does around its method. */
#include "estimators/estimator.h"

#include <math.h>

#include "core/energy.h"
#include "core/input.h"
#include "core/online.h"
#include "core/space.h"
#include "estimators/information.h"
#include "inference/tails.h"
#include "numeric/dense.h"
#include "stats/moments.h"

enum {
    N_PROBED_ROWS = 8
};

unnorm_status un_fit_initialize(un_fit *fit) {
    const un_kind *kind = fit->model->kind;
    return kind->initialize ? kind->initialize(fit->model, &fit->training) : UNNORM_OK;
}

static unnorm_status call_progress(un_fit *fit, double objective) {
    const unnorm_estimator *estimator = fit->estimator;
    UN_TRY(un_report_record(fit->report, objective));
    if (!estimator->progress)
        return UNNORM_OK;
    UN_TRY(un_model_refresh(fit->model));
    const int64_t iteration = unnorm_report_iterations(fit->report);
    return un_callback_status(
        estimator->progress(estimator->user, iteration, objective, fit->model), "progress");
}

unnorm_status un_fit_progress(un_fit *fit, double objective) {
    return un_comm_check(&fit->training.view->dataset->comm, call_progress(fit, objective));
}

unnorm_status un_fit_absorb_cancellation(un_fit *fit, unnorm_status status) {
    if (status != UNNORM_CANCELLED)
        return status;
    fit->report->stop = UNNORM_STOP_CANCELLED;
    return UNNORM_OK;
}

unnorm_status un_fit_stage(un_fit *fit, unnorm_status (*stage)(un_fit *fit)) {
    unnorm_report *report = fit->report;
    const int64_t length = report->trace_length;
    report->trace_length = unnorm_report_iterations(report);
    const unnorm_status status = stage(fit);
    report->trace_length = un_max(report->trace_length, length);
    const bool has_result = length > 0 && !un_model_missing(fit->model);
    return has_result ? un_fit_absorb_cancellation(fit, status) : status;
}

/* A refresh moves the arrays that the model's own map points into, so the view gets copies. */
static const double *copy_of(const double *values, int64_t length, un_arena *arena) {
    double *copy = values ? un_vector(arena, length) : NULL;
    if (copy)
        un_copy(length, values, copy);
    return copy;
}

static unnorm_status open_view(const unnorm_estimator *estimator, const unnorm_model *model,
                               un_dataset *dataset, un_arena *arena, un_view *view) {
    un_map map = un_input_map(model);
    map.shift = copy_of(map.shift, dataset->n_cols, arena);
    map.scale = copy_of(map.scale, dataset->n_cols, arena);
    map.matrix = copy_of(map.matrix, map.n_outputs * dataset->n_cols, arena);
    *view = un_view_of(dataset, map, un_precision_for(model, estimator->precision));
    return arena->status;
}

static bool has_start(const unnorm_model *model) {
    const un_array_spec *specs = model->kind->arrays;
    for (int i = 0; specs[i].name; i++)
        if ((specs[i].role == UN_PARAMETER || specs[i].role == UN_ALIAS) && un_values(model, i))
            return true;
    return false;
}

static void warn_if_unconverged(unnorm_report *report, int64_t limit, bool in_float) {
    const int64_t n_iterations = unnorm_report_iterations(report);
    if (report->stop == UNNORM_STOP_ITERATION_LIMIT)
        un_warn(&report->warnings, UNNORM_WARNING_NOT_CONVERGED,
                "the fit had not converged at its limit of %" PRId64
                " iterations; raise the limit, or carry on with a warm start",
                un_min(n_iterations, limit));
    if (report->stop == UNNORM_STOP_STALLED)
        un_warn(&report->warnings, UNNORM_WARNING_NOT_CONVERGED,
                "the fit stalled short of its tolerance after %" PRId64
                " iterations; try %sanother start",
                n_iterations, in_float ? "double precision or " : "");
}

/* Every process ends with rank 0's arrays, whatever rounding did to its own. */
static unnorm_status finish_model(unnorm_model *model, un_communicator *comm, bool canonicalize) {
    const un_array_spec *specs = model->kind->arrays;
    if (canonicalize && model->kind->canonicalize) {
        UN_TRY(un_model_refresh(model));
        UN_TRY(model->kind->canonicalize(model));
    }
    for (int i = 0; specs[i].name; i++) {
        model->arrays[i].given = false;
        if (un_values(model, i) && (specs[i].role == UN_STATISTIC || specs[i].role == UN_PARAMETER))
            UN_TRY(un_comm_broadcast(comm, un_values(model, i), un_length(model, i)));
    }
    return un_model_refresh(model);
}

/* An interruption here costs only the warnings. */
static unnorm_status diagnose(un_fit *fit) {
    if (!fit->model->kind->diagnose || fit->report->stop == UNNORM_STOP_CANCELLED)
        return UNNORM_OK;
    const unnorm_status status = fit->model->kind->diagnose(fit->model, &fit->training);
    if (status != UNNORM_CANCELLED)
        return status;
    fit->report->stop = UNNORM_STOP_CANCELLED;
    return UNNORM_OK;
}

static unnorm_status probe_tails(un_fit *fit, const char **reason) {
    UN_ARENA(arena);
    double *rows = un_matrix(&arena, N_PROBED_ROWS, fit->training.view->n_cols);
    UN_TRY(arena.status);
    UN_TRY(un_draw_rows(fit->training.view, &fit->training.random, N_PROBED_ROWS, rows));
    return un_find_rising_tail(fit->model, rows, N_PROBED_ROWS, reason);
}

static unnorm_status warn_of_divergence(un_fit *fit) {
    const un_energy_ops *energy = fit->model->kind->energy;
    const bool has_counts = un_count_columns(fit->model).unbounded > 0;
    if (!energy || !(energy->find_divergence || has_counts))
        return UNNORM_OK;
    const char *reason = NULL;
    UN_TRY(un_model_refresh(fit->model));
    UN_TRY(un_find_divergence(fit->model, &reason));
    if (!reason && has_counts && fit->report->stop != UNNORM_STOP_CANCELLED)
        UN_TRY(un_fit_absorb_cancellation(fit, probe_tails(fit, &reason)));
    if (reason)
        un_warn(fit->training.warnings, UNNORM_WARNING_NOT_NORMALIZABLE,
                "the fitted model cannot be normalised, because %s; the family may not suit these "
                "data, or may need a ridge",
                reason);
    return UNNORM_OK;
}

/* Whatever the method caches, or attaches to the view, ends with it. */
static unnorm_status run_method(un_fit *fit) {
    UN_ARENA(arena);
    un_view view = *fit->training.view;
    un_fit stage = *fit;
    stage.arena = &arena;
    stage.training.view = &view;
    view.dataset->cache_budget = fit->estimator->cache_budget;
    if (fit->model->kind->plug_in && fit->estimator->batch_size > 0)
        un_warn_unused(stage.training.warnings, "the batch size", "the fit takes no steps");
    UN_TRY(fit->estimator->method->run(&stage));
    UN_TRY(warn_of_divergence(&stage));
    return diagnose(&stage);
}

/* Stages share the iterations that are left. */
static unnorm_status run_stage(un_fit *fit, int64_t n_later) {
    const int64_t left = fit->estimator->max_iterations - unnorm_report_iterations(fit->report);
    fit->max_iterations = left / (n_later + 1);
    return un_fit_stage(fit, run_method);
}

/* A stage that is cancelled before its first iteration has learned nothing, so the model goes back
 * to what the last one left, log Z included. */
static unnorm_status grow_and_run_stage(un_fit *fit, int64_t n_later) {
    unnorm_report *report = fit->report;
    const int64_t length = report->trace_length;
    const double objective = unnorm_report_objective(report), log_partition = report->log_partition;
    unnorm_model *earlier = NULL;
    UN_TRY(unnorm_model_clone(fit->model, &earlier));
    un_model_forget_results(fit->model);
    unnorm_status status = fit->model->kind->stages->grow(fit->model, &fit->training);
    status =
        un_fit_absorb_cancellation(fit, status == UNNORM_OK ? run_stage(fit, n_later) : status);
    if (status != UNNORM_OK || report->stop != UNNORM_STOP_CANCELLED ||
        report->trace_length > length) {
        unnorm_model_free(earlier);
        return status;
    }
    report->log_partition = log_partition;
    report->trace[length - 1] = objective;
    return un_model_commit(fit->model, earlier, UNNORM_OK);
}

static unnorm_status run_stages(un_fit *fit) {
    const un_kind *kind = fit->model->kind;
    int64_t n_later = kind->stages ? kind->stages->n_to_come(fit->model) : 0;
    UN_TRY(run_stage(fit, n_later));
    while (n_later > 0 && fit->report->stop != UNNORM_STOP_CANCELLED)
        UN_TRY(grow_and_run_stage(fit, --n_later));
    return UNNORM_OK;
}

/* A fit that fails has no report, but a mismatch that it found on the way may be the cause. */
static unnorm_status explain_failure(unnorm_status status, const un_warnings *warnings) {
    for (int64_t i = warnings->count - 1; un_is_refusal(status) && i >= 0; i--)
        if (warnings->kinds[i] == UNNORM_WARNING_MISMATCH)
            return UN_FAIL(status, "%s. Note that %s", unnorm_last_error(), warnings->texts[i]);
    return status;
}

static unnorm_status open_rows(const unnorm_model *model, un_arena *arena, un_dataset *dataset) {
    UN_TRY(un_model_open(model, dataset->data, arena, dataset));
    return un_reads_only_moments(model) ? un_validate_with_covariance(dataset, arena)
                                        : un_validate_rows(dataset, arena);
}

static bool keeps_boundary_rows(const unnorm_estimator *estimator, const unnorm_model *model) {
    const un_space_ops *space = model->kind->space;
    return estimator->method->matches_scores && space && space->keeps_boundary_rows &&
           space->keeps_boundary_rows(model);
}

static unnorm_status fit_clone(const unnorm_estimator *estimator, unnorm_model *model,
                               un_dataset *dataset, unnorm_report *report) {
    UN_ARENA(arena);
    un_model_forget_results(model);
    if (!estimator->warm_start)
        UN_TRY(un_model_forget_fit(model));
    const bool default_start = !has_start(model);
    UN_TRY(open_rows(model, &arena, dataset));
    if (un_count_columns(model).discrete > 0) {
        UN_TRY(un_fit_states(model, dataset));
        UN_TRY(open_rows(model, &arena, dataset));
    }
    dataset->cache_budget = estimator->cache_budget;
    if (!keeps_boundary_rows(estimator, model))
        UN_TRY(un_diagnose_domains(model, dataset, &report->warnings));
    UN_TRY(un_input_fit(model, dataset, &report->warnings));

    un_view view;
    UN_TRY(open_view(estimator, model, dataset, &arena, &view));
    un_fit fit = {
        .estimator = estimator,
        .model = model,
        .training = {&view, un_random_seeded(estimator->seed), &report->warnings},
        .report = report,
        .default_start = default_start,
    };
    UN_TRY(un_diagnose_support(model, &fit.training));
    UN_TRY(explain_failure(run_stages(&fit), &report->warnings));
    report->n_passes = dataset->n_passes;
    model->fitted_rows = un_fitted_rows_of(dataset);
    if (model->kind->em && model->kind->em->online)
        UN_TRY(un_set_history(model, &dataset->total_weight, 1));
    un_warn_of_unused_groups(&fit);
    warn_if_unconverged(report, estimator->max_iterations, view.precision == UNNORM_FLOAT);
    return finish_model(model, &dataset->comm, default_start);
}

static unnorm_status prepare_and_fit(const unnorm_estimator *estimator, const unnorm_model *model,
                                     un_dataset *dataset, unnorm_model **clone,
                                     unnorm_report **report) {
    UN_TRY(unnorm_estimator_check(estimator, model));
    UN_TRY(un_check_moments_suffice(model, dataset->data));
    UN_TRY(unnorm_model_clone(model, clone));
    UN_TRY(un_report_create(report));
    return fit_clone(estimator, *clone, dataset, *report);
}

unnorm_status un_try_fit(const unnorm_estimator *estimator, unnorm_model *model,
                         const unnorm_data *data, unnorm_report **report, bool *refused) {
    if (report)
        *report = NULL;
    UN_REQUIRE(data);
    un_dataset dataset = un_dataset_of(data);
    unnorm_model *clone = NULL;
    unnorm_report *made = NULL;
    const unnorm_status status =
        un_comm_finish(&dataset.comm, prepare_and_fit(estimator, model, &dataset, &clone, &made));
    if (status == UNNORM_OK && report)
        *report = made;
    else
        unnorm_report_free(made);
    *refused = un_is_refusal(status) && (dataset.comm.size == 1 || dataset.comm.all_refused);
    return un_model_commit(model, clone, status);
}

unnorm_status unnorm_fit(const unnorm_estimator *estimator, unnorm_model *model,
                         const unnorm_data *data, unnorm_report **report) {
    bool refused = false;
    return un_try_fit(estimator, model, data, report, &refused);
}

static unnorm_status measure(const unnorm_estimator *estimator, const unnorm_model *model,
                             un_dataset *dataset, double *objective) {
    UN_REQUIRE(objective);
    UN_TRY(unnorm_estimator_check(estimator, model));
    if (!estimator->method->objective)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED, "%s has no objective", estimator->method->name);
    UN_TRY(un_model_check_ready(model));
    UN_TRY(un_check_moments_suffice(model, dataset->data));
    UN_ARENA(arena);
    UN_TRY(open_rows(model, &arena, dataset));
    un_view view;
    UN_TRY(open_view(estimator, model, dataset, &arena, &view));
    return estimator->method->objective(estimator, model, &view, objective);
}

unnorm_status unnorm_objective(const unnorm_estimator *estimator, const unnorm_model *model,
                               const unnorm_data *data, double *objective) {
    UN_REQUIRE(data);
    un_dataset dataset = un_dataset_of(data);
    return un_comm_finish(&dataset.comm, measure(estimator, model, &dataset, objective));
}
