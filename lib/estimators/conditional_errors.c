/* cov θ = A⁻¹BA⁻¹/n for the pseudo-likelihood of an energy that is linear in θ, whose A and B take
 * one pass over the rows. Differences would take several for each coefficient. */
#include "core/parameters.h"
#include "core/quadratic.h"
#include "estimators/fisher.h"
#include "estimators/information.h"
#include "estimators/local_loss.h"
#include "numeric/blas.h"
#include "numeric/dense.h"

/* A and B are scaled so that A has a unit diagonal. */
static unnorm_status keep_sandwich(un_fit *fit, double *a, double *b) {
    unnorm_model *model = fit->model;
    const un_dataset *dataset = fit->training.view->dataset;
    const int64_t p = un_n_parameters(model);
    UN_ARENA(arena);
    double *scale = un_vector(&arena, p), *flat = un_vector(&arena, p);
    double *inverse = un_matrix(&arena, p, p);
    UN_TRY(arena.status);
    for (int64_t k = 0; k < p; k++) {
        scale[k] = a[k * p + k] > 0 ? 1 / sqrt(a[k * p + k]) : 0;
        for (int64_t l = 0; l <= k; l++) {
            a[k * p + l] = a[k * p + l] * scale[k] * scale[l];
            b[k * p + l] = b[l * p + k] = b[k * p + l] * scale[k] * scale[l];
        }
    }
    UN_TRY(un_invert_correlations(p, a, inverse, flat));
    un_list unknown = {0};
    for (int64_t k = 0; k < p; k++)
        if (flat[k] > 0.1 / (double)p)
            un_list_add(&unknown, "%s", model->kind->quadratic->name(model, k).text);
    if (unknown.text[0]) {
        un_warn(fit->training.warnings, UNNORM_WARNING_NOT_IDENTIFIED,
                "there are no standard errors, because the data do not identify the coefficients "
                "of %s; drop any statistic that follows from the others, or that no modelled "
                "column changes",
                unknown.text);
        return UNNORM_OK;
    }
    un_gemm_f64(UN_A_B, p, p, p, inverse, b, 0, a);
    un_gemm_f64(UN_A_B, p, p, p, a, inverse, 0, b);
    double trace = 0;
    for (int64_t k = 0; k < p; k++)
        trace += a[k * p + k];
    UN_TRY(un_keep_criterion(fit, NAN, trace));
    const double n = un_sample_size(dataset, UN_FOR_INFERENCE);
    for (int64_t i = 0; i < p * p; i++)
        b[i] *= scale[i / p] * scale[i % p] / n;
    UN_TRY(un_keep_sample_size(fit, NULL));
    return model->kind->quadratic->keep_errors(model, b);
}

/* From lower triangles of the rows' own Hessian and of their gradients' mean square. */
static void complete(const un_information *found, double ridge, const double *theta) {
    const int64_t p = found->p;
    const double *g = found->gradient;
    double *a = found->hessian, *b = found->covariance;
    for (int64_t k = 0; k < p; k++) {
        a[k * p + k] += ridge;
        for (int64_t l = 0; l <= k; l++) {
            a[l * p + k] = a[k * p + l];
            b[l * p + k] = b[k * p + l] -= (g[k] - ridge * theta[k]) * (g[l] - ridge * theta[l]);
        }
    }
}

bool un_suits_conditional_errors(const un_fit *fit) {
    const unnorm_model *model = fit->model;
    return model->kind->quadratic && un_count_columns(model).continuous == 0 &&
           fit->estimator->batch_size == 0 && !un_has_fixed_array(model) &&
           !un_has_groups(fit->training.view->dataset) &&
           un_n_parameters(model) <= UN_MOST_DENSE_STATISTICS;
}

unnorm_status un_conditional_errors(un_fit *fit, const un_local_loss *loss, bool *applies) {
    const unnorm_model *model = fit->model;
    const unnorm_stop stop = fit->report->stop;
    const int64_t p = un_n_parameters(model);
    *applies = (stop == UNNORM_STOP_CONVERGED || stop == UNNORM_STOP_STALLED) &&
               loss->discrete.rule == UN_CONDITIONALS && un_suits_conditional_errors(fit);
    if (!*applies)
        return UNNORM_OK;
    UN_ARENA(arena);
    double *sums = un_matrix(&arena, 2 * p, p);
    const un_information found = {p, NAN, un_vector(&arena, p), sums, sums + p * p};
    UN_TRY(arena.status);
    UN_TRY(un_conditional_information(model, fit->training.view, &loss->discrete, sums, applies));
    if (!*applies || !isfinite(un_largest(2 * p * p, sums)))
        return UNNORM_OK;
    un_local_loss own = *loss;
    double value = 0;
    UN_TRY(un_measure_local_loss(model, fit->training.view, &own, &value, found.gradient));
    complete(&found, loss->ridge, un_values(model, model->kind->quadratic->array));
    UN_TRY(un_hold_in_information(model, &found));
    UN_TRY(un_comm_broadcast(&fit->training.view->dataset->comm, sums, 2 * p * p));
    return fit->optimism ? un_find_optimism(fit, &found, 0)
                         : keep_sandwich(fit, found.hessian, found.covariance);
}
