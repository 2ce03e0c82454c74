#include "estimators/common_units.h"

#include <math.h>

#include <unnorm/closed_form.h>
#include <unnorm/inference.h>

#include "core/parameters.h"
#include "estimators/closed_form/closed_form.h"
#include "inference/estimates.h"
#include "numeric/dense.h"
#include "stats/variances.h"

/* Deviations that were taken from the same rows agree to rounding. */
static const double TOLERANCE = 1e-8;

bool un_is_whole_line(const un_domain *domain) {
    return domain->type->is_real && !un_has_end(domain->boundary);
}

/* Each column's standard deviation in the model's coordinates if it is a whole line, and else 1. */
static unnorm_status find_deviations(const un_view *view, const un_space *space,
                                     double *deviations) {
    UN_TRY(un_column_scales(view->dataset, deviations));
    for (int64_t j = 0; j < space->n_cols; j++)
        deviations[j] =
            un_is_whole_line(space->of_column[j]) ? sqrt(deviations[j]) * view->map.scale[j] : 1;
    return UNNORM_OK;
}

/* On an interval without ends, h is the square of the cap. */
unnorm_status un_use_common_units(const un_fit *fit, un_arena *arena, un_differences *options,
                                  bool *changed) {
    const un_view *view = fit->training.view;
    *changed = fit->model->kind->space && view->map.scale && un_count_columns(fit->model).real > 0;
    if (!*changed)
        return UNNORM_OK;
    double *caps = un_vector(arena, view->n_cols);
    un_interval *ends = un_take(arena, view->n_cols, sizeof *ends);
    un_space *space = NULL;
    UN_TRY(un_mapped_space(fit->model, arena, &space));
    UN_TRY(find_deviations(view, space, caps));
    for (int64_t j = 0; j < view->n_cols; j++) {
        ends[j] = un_boundary_of(space, j);
        caps[j] = un_has_end(ends[j]) ? UN_COMMON_WEIGHT.cap : caps[j];
    }
    un_space_restrict(space, ends);
    *options = (un_differences){.n_directions = view->n_cols,
                                .power = UN_COMMON_WEIGHT.power,
                                .weight_space = space,
                                .caps = caps};
    return UNNORM_OK;
}

/* A map that this fit chose, and centred, has the common units. To know that saves a pass. */
static bool may_have_other_units(const un_fit *fit, const un_space *space, const un_array *scale) {
    const un_view *view = fit->training.view;
    const bool is_chosen = fit->default_start && !scale->given && !scale->fixed;
    for (int64_t j = 0; j < space->n_cols; j++) {
        const double offset = (view->map.shift[j] - view->dataset->mean[j]) * view->map.scale[j];
        if (un_is_whole_line(space->of_column[j]) && (!is_chosen || fabs(offset) > TOLERANCE))
            return true;
    }
    return false;
}

static unnorm_status refit(const un_fit *fit, const double *scale, unnorm_estimator *estimator,
                           unnorm_model *clone, double *value, double *penalty) {
    const un_view *view = fit->training.view;
    if (fit->estimator->method == &un_closed_form)
        UN_TRY(unnorm_closed_form_set_ridge(estimator, un_closed_form_of(fit)->ridge));
    UN_TRY(unnorm_closed_form_set_standard_errors(estimator, UNNORM_NEVER));
    UN_TRY(unnorm_model_set(clone, "scale", scale, view->n_cols));
    if (un_largest(view->n_cols, view->map.shift) > 0)
        UN_TRY(unnorm_model_set(clone, "shift", view->map.shift, view->n_cols));
    if (un_has_fixed_array(clone)) {
        int64_t p = 0;
        const double *coefficients = un_values_named(fit->model, "coefficients", &p);
        UN_TRY(unnorm_model_set(clone, "coefficients", coefficients, p));
        UN_TRY(unnorm_model_fix(clone, "coefficients", true));
    }
    UN_TRY(unnorm_fit(estimator, clone, view->dataset->data, NULL));
    return unnorm_estimator_criterion(estimator, clone, view->dataset->data, value, penalty, NULL);
}

unnorm_status un_convert_criterion(const un_fit *fit, double *value, double *penalty) {
    const un_view *view = fit->training.view;
    if (!fit->estimator->method->matches_scores || !un_closed_form.suits(fit->model) ||
        !view->map.shift || !view->map.scale)
        return UNNORM_OK;
    UN_ARENA(arena);
    double *scale = un_vector(&arena, view->n_cols), gap = 0;
    un_space *space = NULL;
    UN_TRY(un_raw_space(fit->model, &arena, &space));
    int array = 0;
    UN_TRY(un_find_array(fit->model->kind, "scale", &array));
    if (!may_have_other_units(fit, space, &fit->model->arrays[array]))
        return UNNORM_OK;
    UN_TRY(find_deviations(view, space, scale));
    for (int64_t j = 0; j < view->n_cols; j++) {
        gap = fmax(gap, fabs(scale[j] - 1));
        scale[j] = view->map.scale[j] / scale[j];
    }
    if (gap <= TOLERANCE)
        return UNNORM_OK;
    unnorm_estimator *estimator = NULL;
    unnorm_model *clone = NULL;
    UN_TRY(unnorm_closed_form_create(&estimator));
    unnorm_status status = unnorm_model_clone(fit->model, &clone);
    if (status == UNNORM_OK)
        status = refit(fit, scale, estimator, clone, value, penalty);
    unnorm_model_free(clone);
    unnorm_estimator_free(estimator);
    return status;
}
