/* Score matching: minimise J = E Σᵢ [∂ᵢψᵢ + ψᵢ²/2]. */
#include <unnorm/score_matching.h>

#include <math.h>

#include "core/energy.h"
#include "data/mixed_precision.h"
#include "estimators/differences.h"
#include "estimators/minimize.h"
#include "estimators/sandwich.h"

typedef struct score_matching_estimator {
    unnorm_estimator base;
    int64_t n_directions;
} score_matching_estimator;

/* J is −(Fisher information)/2 at its minimum, which is −1/2 per dimension for white Gaussian rows.
 * Below this, the density is a ridge a ten-thousandth as wide as the data. */
static const double LEAST_LOSS_PER_DIMENSION = -1e8;

/* In rows × components². A smaller fit is over before short cuts could pay. */
static const double LEAST_SIZE_TO_WARM_UP = 2e7;

static bool suits(const unnorm_model *model) {
    return model->kind->energy && !un_has_kinks(model);
}

static un_differences differences_of(const unnorm_estimator *estimator) {
    un_differences options = UN_DEFAULT_DIFFERENCES;
    options.n_directions = ((const score_matching_estimator *)estimator)->n_directions;
    options.seed = estimator->seed;
    return options;
}

static unnorm_status measure(const unnorm_estimator *estimator, const unnorm_model *model,
                             un_view *view, double *value, double *gradient) {
    if (model->kind->energy->score_matching)
        return model->kind->energy->score_matching(model, view, value, gradient);
    return un_score_matching_by_differences(model, view, differences_of(estimator), value,
                                            gradient);
}

static unnorm_status evaluate_batch(void *context, un_view *batch, double *value,
                                    double *gradient) {
    const un_fit *fit = context;
    return measure(fit->estimator, fit->model, batch, value, gradient);
}

static unnorm_status evaluate(void *context, double *value, double *gradient) {
    const un_fit *fit = context;
    return evaluate_batch(context, fit->training.view, value, gradient);
}

static unnorm_status inspect(void *context, double value) {
    const un_fit *fit = context;
    if (value < LEAST_LOSS_PER_DIMENSION * (double)fit->training.view->n_cols)
        return UN_FAIL(
            UNNORM_ERROR_NUMERIC,
            "the score-matching objective has no lower bound, because many rows share a "
            "point or a plane (too few rows, flat patches, or discrete values); use more "
            "rows or fewer components, drop the repeated rows, or add a little noise");
    return UNNORM_OK;
}

static unnorm_status measure_by_differences(const void *context, const unnorm_model *model,
                                            double constant, bool coarse, double *value,
                                            double *gradient) {
    (void)constant;
    const un_fit *fit = context;
    un_differences options = differences_of(fit->estimator);
    options.coarse = coarse;
    return un_score_matching_by_differences(model, fit->training.view, options, value, gradient);
}

static unnorm_status bind_terms(const void *context, int sample, const unnorm_model *model,
                                double constant, un_arena *arena, un_row_function *function) {
    (void)sample, (void)constant;
    const un_fit *fit = context;
    un_differences options = differences_of(fit->estimator);
    options.coarse = true;
    return un_bind_row_losses(model, options, arena, function);
}

static unnorm_status add_standard_errors(un_fit *fit) {
    const un_sampled_loss loss = {.context = fit,
                                  .samples = {fit->training.view},
                                  .measure = measure_by_differences,
                                  .bind_terms = bind_terms};
    return un_fill_sandwich(fit, &loss);
}

static unnorm_status diagnose(un_fit *fit) {
    const un_energy_ops *energy = fit->model->kind->energy;
    const unnorm_stop stop = fit->report->stop;
    if (stop != UNNORM_STOP_CONVERGED && stop != UNNORM_STOP_STALLED)
        return UNNORM_OK;
    if (energy->warn_unless_smooth)
        UN_TRY(un_fit_absorb_cancellation(fit,
                                          energy->warn_unless_smooth(fit->model, &fit->training)));
    return energy->score_matching ? UNNORM_OK : add_standard_errors(fit);
}

static unnorm_status descend(un_fit *fit, bool subsampled_warm_up) {
    const bool by_differences = !fit->model->kind->energy->score_matching;
    const un_loss loss = {.context = fit,
                          .evaluate = evaluate,
                          .evaluate_batch = evaluate_batch,
                          .subsampled_warm_up = subsampled_warm_up,
                          .inspect = inspect,
                          .rounding = by_differences ? UN_DIFFERENCES_ROUNDING : 0};
    return un_minimize(fit, &loss, fit->model->kind->optimizer);
}

static bool has_far_to_go(const un_fit *fit) {
    const un_kind *kind = fit->model->kind;
    const un_view *view = fit->training.view;
    return fit->default_start && kind->energy->score_matching && !kind->double_only &&
           fit->estimator->batch_size == 0 &&
           un_effective_rows(view->dataset) * pow((double)view->n_cols, 2) >= LEAST_SIZE_TO_WARM_UP;
}

static unnorm_status begin(un_fit *fit, bool subsampled_warm_up) {
    UN_TRY(un_view_cache(fit->training.view, fit->arena));
    UN_TRY(un_fit_initialize(fit));
    return descend(fit, subsampled_warm_up);
}

static unnorm_status begin_in_float(const un_fit *fit, un_mixed_precision *rows) {
    UN_ARENA(arena);
    un_fit stage = *fit;
    stage.training.view = un_mixed_precision_view(rows);
    stage.arena = &arena;
    UN_TRY(begin(&stage, true));
    un_mixed_precision_switch(rows);
    un_mixed_precision_release(rows);
    return UNNORM_OK;
}

static unnorm_status finish_in_double(un_fit *fit) {
    UN_TRY(un_view_cache(fit->training.view, fit->arena));
    return descend(fit, false);
}

static unnorm_status run_in_mixed_precision(un_fit *fit, un_mixed_precision *rows) {
    const unnorm_report *report = fit->report;
    const int64_t before = unnorm_report_iterations(report);
    UN_TRY(begin_in_float(fit, rows));
    if (report->stop == UNNORM_STOP_CANCELLED || report->stop == UNNORM_STOP_ITERATION_LIMIT)
        return UNNORM_OK;
    fit->max_iterations -= unnorm_report_iterations(report) - before;
    return un_fit_stage(fit, finish_in_double);
}

static unnorm_status run(un_fit *fit) {
    un_view *view = fit->training.view;
    if (view->dataset->data->only_moments && fit->estimator->batch_size > 0)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "a covariance has no rows to make minibatches of; unset the batch size");
    if (!fit->model->kind->energy->score_matching)
        *view = un_view_of(view->dataset, view->map, UNNORM_DOUBLE);
    else if (differences_of(fit->estimator).n_directions > 0)
        un_warn_unused(fit->training.warnings, "n_directions",
                       "this model's loss is exact and takes no differences");
    const bool warms_up = has_far_to_go(fit);
    /* Only rows that the model has rescaled are sure to be within the range of a float. */
    un_mixed_precision rows =
        un_mixed_precision_begin(view, warms_up && (view->map.matrix || view->map.scale));
    UN_TRY(rows.in_float ? run_in_mixed_precision(fit, &rows) : begin(fit, warms_up));
    return diagnose(fit);
}

static unnorm_status objective(const unnorm_estimator *estimator, const unnorm_model *model,
                               un_view *view, double *value) {
    return measure(estimator, model, view, value, NULL);
}

const un_method un_score_matching = {
    .name = "score matching", .suits = suits, .run = run, .objective = objective};

unnorm_status unnorm_score_matching_create(unnorm_estimator **estimator) {
    return un_estimator_create(&un_score_matching, sizeof(score_matching_estimator), estimator);
}

unnorm_status unnorm_score_matching_set_directions(unnorm_estimator *estimator,
                                                   int64_t n_directions) {
    UN_REQUIRE(estimator);
    if (estimator->method != &un_score_matching)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED, "this option belongs to score matching, not to %s",
                       estimator->method->name);
    UN_TRY(un_check_range("n_directions", n_directions, 0, INT64_MAX));
    ((score_matching_estimator *)estimator)->n_directions = n_directions;
    return UNNORM_OK;
}
