/* EM for a mixture of any components: the weights, and the choice of precision. With N = E r,
 * and N₀ the same for the outlier component,
 *
 *     π ← N/(1 − N₀)    ∂/∂π = 1 − N₀ − N/π
 *     ε ← N₀            ∂/∂ε = (1 − N₀)/(1 − ε) − N₀/ε
 */
#include <float.h>
#include <math.h>

#include "models/mixture/fitting.h"
#include "models/mixture/labels.h"
#include "models/mixture/student.h"
#include "models/mixture/weights.h"
#include "models/online.h"
#include "numeric/dense.h"
#include "stats/spreads.h"
#include "stats/variances.h"

/* A fit in single precision finishes in double once an iteration gains less than this. */
static const double LEAST_GAIN_IN_FLOAT = 1e-4;

/* An outlier component that weighs more than this gets a warning. */
static const double MOST_OUTLIERS = 0.5;

static const un_mixture_component *const components[] = {&un_gaussian_component,
                                                         &un_student_component};

static const un_mixture_component *component_of(const unnorm_model *model) {
    const un_mixture_component *found = components[0];
    for (int i = 0; i < UN_COUNT(components); i++)
        found = components[i]->kind == model->kind ? components[i] : found;
    return found;
}

un_view un_mixture_view(const un_mixture_fit *fit, un_dataset *dataset) {
    return un_view_of(dataset, (un_map){.shift = fit->medians}, UNNORM_DOUBLE);
}

unnorm_status un_mixture_bind_fit(const un_mixture_fit *fit, const unnorm_model *model,
                                  const un_view *view, un_arena *arena, un_mixture_state *state) {
    UN_TRY(
        un_mixture_bind(model, &fit->factors, fit->medians, view->precision, true, arena, state));
    if (fit->has_labels && !fit->is_searching)
        un_mixture_bind_labels(view->dataset, state);
    return UNNORM_OK;
}

/* Whether nothing that the caller gave tells one component from another. */
static bool are_exchangeable(const unnorm_model *model) {
    const double *degrees = un_values(model, MIXTURE_DEGREES);
    for (int64_t k = 1; degrees && k < model->sizes[MIXTURE_N_COMPONENTS]; k++)
        if (degrees[k] != degrees[0])
            return false;
    return !un_values(model, MIXTURE_WEIGHTS) && !un_values(model, MIXTURE_MEANS) &&
           !un_values(model, MIXTURE_COVARIANCES);
}

static unnorm_status open_fit(unnorm_model *model, un_training *training, un_arena *arena,
                              void **state) {
    un_dataset *dataset = training->view->dataset;
    const un_mixture_layout layout = un_mixture_layout_of(model);
    const int64_t n = layout.n_components, d = layout.d;
    if (dataset->n_rows < n && !un_values(model, MIXTURE_MEANS))
        return UN_FAIL(UNNORM_ERROR_DATA,
                       "n_components is %" PRId64 ", but the data have only %" PRId64
                       " sample%s; ask for fewer components",
                       n, dataset->n_rows, dataset->n_rows == 1 ? "" : "s");
    un_mixture_fit *fit = *state = un_take(arena, 1, sizeof *fit);
    double *variances = un_vector(arena, d), *floors = un_vector(arena, d);
    const un_spreads columns = {un_vector(arena, d), un_vector(arena, d), un_vector(arena, d)};
    const un_mixture_factors factors = {un_vector(arena, un_length(model, MIXTURE_PRECISIONS)),
                                        un_vector(arena, un_length(model, MIXTURE_FACTORS)),
                                        un_vector(arena, n)};
    UN_TRY(arena->status);
    *fit =
        (un_mixture_fit){.component = component_of(model),
                         .layout = layout,
                         .variances = variances,
                         .medians = columns.medians,
                         .spreads = columns.spreads,
                         .floors = floors,
                         .own_order = are_exchangeable(model),
                         .factors = factors,
                         .shifts = un_matrix(arena, n, d),
                         .next_covariances = un_matrix(arena, layout.n_covariances, layout.length),
                         .work = un_matrix(arena, 2, layout.length + 2 * d),
                         .floor_work = un_matrix(arena, 2, layout.length + 2 * d)};
    UN_TRY(arena->status);
    UN_TRY(un_mixture_check_labels(model, dataset, &fit->has_labels));
    fit->centred = un_mixture_view(fit, dataset);
    UN_TRY(un_column_scales(dataset, variances));
    UN_TRY(un_column_spreads(dataset, variances, &columns));
    for (int64_t j = 0; j < d; j++)
        floors[j] = un_mixture_column_floor(model, variances[j], columns.spreads[j],
                                            columns.resolutions[j]);
    return UNNORM_OK;
}

unnorm_status un_mixture_search_for_start(un_mixture_fit *fit, unnorm_model *model,
                                          un_training *training) {
    fit->is_searching = true;
    const unnorm_status status = un_mixture_start(fit, model, training);
    fit->is_searching = false;
    return status;
}

static unnorm_status start(void *state, unnorm_model *model, un_training *training) {
    un_mixture_fit *fit = state;
    if (un_mixture_has_outliers(model))
        UN_TRY(un_outliers_start(fit, model));
    if (un_mixture_is_student(model))
        UN_TRY(un_student_start(model));
    return fit->has_labels ? un_mixture_start_from_labels(fit, model, training)
                           : un_mixture_search_for_start(fit, model, training);
}

/* The M-step is a maximum, so moments that are out by e cost it only about e². The first step,
 * whose gain is not known, may be the last of a warm start. */
static bool float_suffices(double gain, double rounding) {
    const double error = rounding * (FLT_EPSILON / DBL_EPSILON);
    const double tolerable = gain == INFINITY ? LEAST_GAIN_IN_FLOAT : fmin(gain, 0.25);
    return gain > LEAST_GAIN_IN_FLOAT && error * error < tolerable;
}

static int64_t count_statistics(const void *state, const unnorm_model *model) {
    (void)model;
    const un_mixture_fit *fit = state;
    return fit->component->count_statistics(&fit->layout);
}

unnorm_status un_mixture_expect(un_mixture_fit *fit, const unnorm_model *model,
                                un_mixed_precision *rows, double *statistics, un_em_step *step) {
    const un_mixture_component *component = fit->component;
    UN_TRY(component->prepare(fit, model));
    if (rows->in_float && !component->suits_float(fit, model))
        un_mixed_precision_switch(rows);
    UN_TRY(component->expect(fit, model, un_mixed_precision_view(rows), !step->last, statistics));
    step->objective = -statistics[MIXTURE_LIKELIHOOD];
    step->rounding = component->rounding(fit, model, step->objective);
    if (rows->in_float && !float_suffices(fit->last_objective - step->objective, step->rounding)) {
        un_mixed_precision_switch(rows);
        UN_TRY(
            component->expect(fit, model, un_mixed_precision_view(rows), !step->last, statistics));
        step->objective = -statistics[MIXTURE_LIKELIHOOD];
    }
    fit->last_objective = step->objective;
    step->has_statistics = !step->last;
    return UNNORM_OK;
}

unnorm_status un_mixture_measure(un_mixture_fit *fit, const unnorm_model *model,
                                 un_mixed_precision *rows, double *objective) {
    double statistics[MIXTURE_COUNTS];
    un_em_step step = {.last = true};
    UN_TRY(un_mixture_expect(fit, model, rows, statistics, &step));
    *objective = step.objective;
    return UNNORM_OK;
}

static unnorm_status expect(void *state, unnorm_model *model, un_training *training,
                            double *statistics, un_em_step *step) {
    (void)training;
    un_mixture_fit *fit = state;
    return un_mixture_expect(fit, model, &fit->rows, statistics, step);
}

static void update_weights(int64_t n, const double *statistics, double *weights, double *gradient) {
    if (!(un_largest(n, statistics + MIXTURE_COUNTS) > 0)) /* All the rows are outliers. */
        return;
    un_update_weights(n, statistics + MIXTURE_COUNTS, weights, gradient);
    if (gradient)
        un_scale(n, 1 - statistics[MIXTURE_OUTLIERS], gradient);
}

static void update_outlier_weight(double count, double *weight, double *gradient) {
    if (gradient && *weight > 0)
        *gradient = (1 - count) / (1 - *weight) - count / *weight;
    *weight = fmin(count, 1 - DBL_EPSILON);
}

static bool learns_outlier_weight(const unnorm_model *model) {
    return un_mixture_has_outliers(model) && !un_is_fixed(model, MIXTURE_OUTLIER_WEIGHT);
}

unnorm_status un_mixture_maximize(void *state, unnorm_model *model, const double *statistics,
                                  un_em_step *step) {
    const un_mixture_fit *fit = state;
    const int64_t n = fit->layout.n_components;
    double *gradient = step->gradient;
    step->has_gradient = un_choice(model, MIXTURE_ASSIGNMENT) == 0;
    if (!un_is_fixed(model, MIXTURE_WEIGHTS))
        update_weights(n, statistics, un_values(model, MIXTURE_WEIGHTS), gradient);
    const int64_t outliers_at =
        n + un_length(model, MIXTURE_MEANS) + un_length(model, MIXTURE_COVARIANCES);
    if (learns_outlier_weight(model) && !fit->is_searching)
        update_outlier_weight(statistics[MIXTURE_OUTLIERS],
                              un_values(model, MIXTURE_OUTLIER_WEIGHT),
                              gradient ? gradient + outliers_at : NULL);
    return fit->component->maximize(fit, model, statistics, gradient ? gradient + n : NULL);
}

static unnorm_status assess(void *state, unnorm_model *model, un_training *training,
                            un_em_score *score) {
    (void)training;
    un_mixture_fit *fit = state;
    return un_mixture_score(fit, model, &fit->rows, score);
}

static unnorm_status finish(void *state, unnorm_model *model, un_training *training) {
    un_mixture_fit *fit = state;
    fit->own_order &= !fit->has_labels;
    UN_TRY(un_mixture_finish(fit, model, training));
    if (learns_outlier_weight(model) && un_mixture_outlier_weight(model) > MOST_OUTLIERS)
        un_warn(
            training->warnings, UNNORM_WARNING_MISMATCH,
            "the outlier component has taken %.0f%% of the rows, so the others describe only a "
            "minority; unless most rows are noise, use more components, or give it wider bounds",
            100 * un_mixture_outlier_weight(model));
    if (un_mixture_is_student(model))
        un_student_diagnose(model, training->warnings);
    return fit->has_labels ? un_mixture_diagnose_labels(fit, model, training->warnings) : UNNORM_OK;
}

static bool project(void *state, unnorm_model *model) {
    un_mixture_fit *fit = state;
    const double outlier_weight = un_mixture_outlier_weight(model);
    return outlier_weight >= 0 && outlier_weight < 1 &&
           un_project_weights(fit->layout.n_components, un_is_fixed(model, MIXTURE_WEIGHTS),
                              un_values(model, MIXTURE_WEIGHTS)) &&
           fit->component->project(fit, model);
}

static int64_t count_parameters(const unnorm_model *model) {
    const int64_t n = model->sizes[MIXTURE_N_COMPONENTS];
    /* As in mclust, the volume of the outliers' box counts as one. */
    const int64_t for_outliers =
        learns_outlier_weight(model) +
        (un_mixture_has_outliers(model) && !un_is_fixed(model, MIXTURE_OUTLIER_BOUNDS));
    return (un_is_fixed(model, MIXTURE_WEIGHTS) ? 0 : n - 1) + for_outliers +
           component_of(model)->count_parameters(model);
}

const un_em_ops un_mixture_em = {
    .open = open_fit,
    .start = start,
    .count_statistics = count_statistics,
    .expect = expect,
    .maximize = un_mixture_maximize,
    .project = project,
    .online = &un_mixture_online,
    .assess = assess,
    .finish = finish,
    .objective = un_mixture_objective,
    .count_parameters = count_parameters,
    .components = &un_mixture_components,
    .tolerance = 1e-6,
};
