/* The covariance of the estimate, Γ⁻¹ cov(r) Γ⁻¹ / n, where r is one row's gradient, and the
 * optimism. These are the only uses of the whole of Γ. */
#include <math.h>

#include "core/parameters.h"
#include "estimators/closed_form/closed_form.h"
#include "estimators/sandwich.h"
#include "numeric/dense.h"

enum {
    MOST_CHEAP_PARAMETERS = 500,
    MOST_PARAMETERS_CHEAP_ON_ANY_ROWS = 20
};

/* In rows × parameters²: a few tenths of a second on one core. */
static const double MOST_CHEAP_WORK = 1e10;

static void assemble(const un_quadratic *form, double *gamma) {
    const int64_t side = form->side;
    for (int64_t block = 0; block < form->n_blocks; block++) {
        const int32_t *parameters = form->parameters + block * side;
        const double *gram = un_gram(form, block);
        for (int64_t a = 0; a < side; a++)
            for (int64_t b = 0; b < side; b++)
                gamma[parameters[a] * form->n_parameters + parameters[b]] += gram[a * side + b];
    }
}

static unnorm_status find_information(un_fit *fit, const un_quadratic *form, un_arena *arena,
                                      un_information *found) {
    const int64_t p = form->n_parameters;
    const double *theta = un_theta(fit);
    double *q = un_vector(arena, p);
    UN_TRY(un_information_open(fit, arena, found));
    UN_TRY(fit->model->kind->quadratic->gradient_covariance(fit->model, fit->training.view,
                                                            found->groups, found->covariance));
    assemble(form, found->hessian);
    un_scatter(form, form->linear, q);
    for (int64_t k = 0; k < p; k++)
        found->gradient[k] = un_dot(p, found->hessian + k * p, theta) - q[k];
    found->loss = form->constant + (un_dot(p, theta, found->gradient) - un_dot(p, theta, q)) / 2;
    return un_hold_in_information(fit->model, found);
}

static unnorm_status sandwich(un_fit *fit, const un_quadratic *form, double ridge,
                              bool has_errors) {
    const int64_t p = form->n_parameters;
    UN_ARENA(arena);
    double *diagonal = un_vector(&arena, p);
    un_information found;
    UN_TRY(find_information(fit, form, &arena, &found));
    bool definite = false;
    UN_TRY(un_make_sandwich(fit, &found, &definite));
    if (has_errors && !definite)
        return UNNORM_OK;
    if (!definite)
        return UN_FAIL(UNNORM_ERROR_NUMERIC, "the statistics are too nearly dependent for standard "
                                             "errors; add a ridge, or do without them");
    if (!has_errors)
        UN_TRY(un_keep_sample_size(fit, found.groups));
    /* A ridge shrinks the variance of every fit, by up to its fourth power. */
    const double least = UN_LEAST_VARIANCE / pow(1 + ridge, 3);
    const un_held held = un_held_of(fit->model);
    un_form_diagonal(form, diagonal);
    for (int64_t k = 0; k < p; k++)
        if (found.covariance[k * (p + 1)] * diagonal[k] <= least && !un_is_held(held, k))
            found.covariance[k * (p + 1)] = NAN;
    un_scale(p * p, 1 / un_sample_size(un_fit_dataset(fit), UN_FOR_INFERENCE), found.covariance);
    return fit->model->kind->quadratic->keep_errors(fit->model, found.covariance);
}

/* Where the model finds its errors without Γ, the sandwich costs many times the whole fit. */
static bool is_wanted(const un_fit *fit, unnorm_when when, int64_t p, bool has_errors) {
    if (when == UNNORM_WHEN_POSSIBLE)
        return !has_errors || p <= UN_MOST_COVARIANCE_SIDE;
    const double work = (double)un_fit_dataset(fit)->n_weighted_rows * (double)p * (double)p;
    return p <= MOST_CHEAP_PARAMETERS && (!has_errors || p <= MOST_PARAMETERS_CHEAP_ON_ANY_ROWS ||
                                          work + 10 * pow((double)p, 3) <= MOST_CHEAP_WORK);
}

static unnorm_status find_errors(un_fit *fit, const un_quadratic *form, double ridge,
                                 unnorm_when when) {
    bool found = false;
    if (ridge == 0 && un_held_of(fit->model).count == 0 && !un_has_groups(un_fit_dataset(fit)))
        UN_TRY(fit->model->kind->quadratic->find_errors(fit->model, fit->training.view, &found));
    if (found)
        UN_TRY(un_keep_sample_size(fit, NULL));
    return is_wanted(fit, when, form->n_parameters, found) ? sandwich(fit, form, ridge, found)
                                                           : UNNORM_OK;
}

unnorm_status un_form_errors(un_fit *fit, const un_quadratic *form) {
    const un_closed_form_options *options = un_closed_form_of(fit);
    return options->standard_errors == UNNORM_NEVER
               ? UNNORM_OK
               : find_errors(fit, form, options->ridge, options->standard_errors);
}

/* A descent ends somewhere even if the statistics are dependent, so this has to check. */
static unnorm_status find_errors_afresh(un_fit fit, unnorm_when when) {
    UN_ARENA(arena);
    un_view view = un_view_of(un_fit_dataset(&fit), fit.training.view->map, UNNORM_DOUBLE);
    fit.training.view = &view;
    un_quadratic form;
    UN_TRY(fit.model->kind->quadratic->form(fit.model, &view, &arena, &form));
    UN_TRY(un_hold_in_form(&fit, &form, &arena));
    UN_TRY(un_invert_blocks(&fit, &form, NULL));
    return find_errors(&fit, &form, 0, when);
}

unnorm_status un_errors_after_descent(un_fit *fit, unnorm_when when) {
    const un_quadratic_ops *ops = fit->model->kind->quadratic;
    if (when == UNNORM_NEVER || !is_wanted(fit, when, un_n_parameters(fit->model), false) ||
        fit->report->stop != UNNORM_STOP_CONVERGED || fit->estimator->batch_size > 0 ||
        !un_is_free(fit->model, ops->array))
        return UNNORM_OK;
    const unnorm_status status = find_errors_afresh(*fit, when);
    if (!un_is_refusal(status))
        return un_fit_absorb_cancellation(fit, status);
    un_warn(fit->training.warnings, UNNORM_WARNING_NOT_IDENTIFIED,
            "there are no standard errors, because %s", unnorm_last_error());
    return UNNORM_OK;
}

unnorm_status un_form_optimism(un_fit *fit, double ridge) {
    UN_TRY(un_check_criterion_size(fit->model, UN_MOST_COVARIANCE_SIDE));
    UN_ARENA(arena);
    un_quadratic form;
    UN_TRY(fit->model->kind->quadratic->form(fit->model, fit->training.view, &arena, &form));
    un_add_ridge(&form, ridge);
    un_information found;
    UN_TRY(find_information(fit, &form, &arena, &found));
    return un_find_optimism(fit, &found, 0);
}
