/* EM for a mixture of any components: the weights, and the choice of precision. With N = E r,
 *
 *     π ← N          ∂/∂π = 1 − N/π
 */
#include <float.h>
#include <math.h>

#include "models/mixture/fitting.h"
#include "numeric/dense.h"
#include "stats/spreads.h"
#include "stats/variances.h"

/* A fit in single precision finishes in double once an iteration gains less than this. */
static const double LEAST_GAIN_IN_FLOAT = 1e-4;

static const un_mixture_component *const components[] = {&un_gaussian_component};

static const un_mixture_component *component_of(const unnorm_model *model) {
    const un_mixture_component *found = components[0];
    for (int i = 0; i < UN_COUNT(components); i++)
        found = components[i]->kind == model->kind ? components[i] : found;
    return found;
}

un_view un_mixture_view(const un_mixture_fit *fit, un_dataset *dataset) {
    return un_view_of(dataset, (un_map){.shift = fit->medians}, UNNORM_DOUBLE);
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
                         .own_order = !unnorm_model_array_name(model, 0),
                         .factors = factors,
                         .shifts = un_matrix(arena, n, d),
                         .next_covariances = un_matrix(arena, layout.n_covariances, layout.length),
                         .work = un_matrix(arena, 2, layout.length + 2 * d),
                         .floor_work = un_matrix(arena, 2, layout.length + 2 * d)};
    UN_TRY(arena->status);
    fit->centred = un_mixture_view(fit, dataset);
    UN_TRY(un_column_scales(dataset, variances));
    UN_TRY(un_column_spreads(dataset, variances, &columns));
    for (int64_t j = 0; j < d; j++)
        floors[j] = un_mixture_column_floor(model, variances[j], columns.spreads[j],
                                            columns.resolutions[j]);
    return UNNORM_OK;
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

static void update_weights(int64_t n, const double *counts, double *weights, double *gradient) {
    double total = 0;
    for (int64_t k = 0; k < n; k++)
        total += counts[k];
    for (int64_t k = 0; k < n; k++) {
        if (gradient)
            gradient[k] = weights[k] > 0 ? 1 - counts[k] / total / weights[k] : 0;
        weights[k] = counts[k] / total;
    }
}

unnorm_status un_mixture_maximize(void *state, unnorm_model *model, const double *statistics,
                                  un_em_step *step) {
    const un_mixture_fit *fit = state;
    const int64_t n = fit->layout.n_components;
    double *gradient = step->gradient;
    step->has_gradient = un_choice(model, MIXTURE_ASSIGNMENT) == 0;
    if (!un_is_fixed(model, MIXTURE_WEIGHTS))
        update_weights(n, statistics + MIXTURE_COUNTS, un_values(model, MIXTURE_WEIGHTS), gradient);
    return fit->component->maximize(fit, model, statistics, gradient ? gradient + n : NULL);
}

static unnorm_status assess(void *state, unnorm_model *model, un_training *training,
                            un_em_score *score) {
    (void)training;
    un_mixture_fit *fit = state;
    return un_mixture_score(fit, model, &fit->rows, score);
}

/* Refuses a negative weight. */
static bool project(void *state, unnorm_model *model) {
    un_mixture_fit *fit = state;
    const un_mixture_layout *layout = &fit->layout;
    double *weights = un_values(model, MIXTURE_WEIGHTS), total = 0;
    for (int64_t k = 0; k < layout->n_components; k++) {
        if (!(weights[k] >= 0))
            return false;
        total += weights[k];
    }
    if (!un_is_fixed(model, MIXTURE_WEIGHTS))
        un_scale(layout->n_components, 1 / total, weights);
    return fit->component->project(fit, model);
}

static int64_t count_parameters(const unnorm_model *model) {
    const int64_t n = model->sizes[MIXTURE_N_COMPONENTS];
    return (un_is_fixed(model, MIXTURE_WEIGHTS) ? 0 : n - 1) +
           component_of(model)->count_parameters(model);
}

const un_em_ops un_mixture_em = {
    .open = open_fit,
    .start = un_mixture_start,
    .count_statistics = count_statistics,
    .expect = expect,
    .maximize = un_mixture_maximize,
    .project = project,
    .assess = assess,
    .finish = un_mixture_finish,
    .objective = un_mixture_objective,
    .count_parameters = count_parameters,
    .tolerance = 1e-6,
};
