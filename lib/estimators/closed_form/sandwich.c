/* The covariance of the estimate, Γ⁻¹ cov(r) Γ⁻¹ / n, where r is one row's gradient. This is the
 * only use of the whole of Γ. */
#include <math.h>

#include "estimators/closed_form/closed_form.h"
#include "estimators/sandwich.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

enum {
    MOST_CHEAP_PARAMETERS = 500
};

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

static unnorm_status sandwich(un_fit *fit, const un_quadratic *form) {
    const un_quadratic_ops *ops = fit->model->kind->quadratic;
    const int64_t p = form->n_parameters;
    UN_ARENA(arena);
    double *gamma = un_matrix(&arena, p, p), *filling = un_matrix(&arena, p, p);
    double *covariance = un_matrix(&arena, p, p), *diagonal = un_vector(&arena, p);
    UN_TRY(arena.status);
    UN_TRY(ops->gradient_covariance(fit->model, fit->training.view, filling));
    assemble(form, gamma);
    if (un_cholesky(p, gamma) < p)
        return UN_FAIL(UNNORM_ERROR_NUMERIC, "the statistics are too nearly dependent for standard "
                                             "errors; add a ridge, or do without them");
    un_cholesky_solve(p, gamma, p, filling);
    un_transpose(p, p, filling, covariance);
    un_cholesky_solve(p, gamma, p, covariance);
    /* A ridge shrinks the variance of every fit, by up to its fourth power. */
    const double least = UN_LEAST_VARIANCE / pow(1 + un_closed_form_of(fit)->ridge, 3);
    un_form_diagonal(form, diagonal);
    for (int64_t k = 0; k < p; k++)
        if (covariance[k * (p + 1)] * diagonal[k] <= least)
            covariance[k * (p + 1)] = NAN;
    un_scale(p * p, 1 / un_sample_size(un_fit_dataset(fit), UN_FOR_INFERENCE), covariance);
    return ops->keep_errors(fit->model, covariance);
}

unnorm_status un_form_errors(un_fit *fit, const un_quadratic *form) {
    const un_closed_form_options *options = un_closed_form_of(fit);
    if (options->standard_errors == UNNORM_NEVER)
        return UNNORM_OK;
    bool found = false;
    if (options->ridge == 0)
        UN_TRY(fit->model->kind->quadratic->find_errors(fit->model, fit->training.view, &found));
    const bool is_wanted = options->standard_errors == UNNORM_WHEN_POSSIBLE ||
                           form->n_parameters <= MOST_CHEAP_PARAMETERS;
    if ((found || is_wanted) && !un_fit_dataset(fit)->data->only_moments)
        un_check_sample_size(un_fit_dataset(fit), "standard errors", fit->training.warnings);
    return is_wanted && !found ? sandwich(fit, form) : UNNORM_OK;
}
