/* Components that shrink to nothing, lose all their rows, or coincide: the floor, and the report.
 */
#include <float.h>
#include <math.h>

#include "models/mixture/fitting.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

/* In units of the floor F the constraint is Σ ⪰ I, and the likeliest such Σ is S with its
 * eigenvalues raised to 1. A floor below S's own rounding error would mean nothing. */
static unnorm_status floor_matrix(const un_mixture_fit *fit, double slack, double *covariance,
                                  bool *floored) {
    const int64_t d = fit->layout.d;
    double *matrix = fit->floor_work, *roots = matrix + d * d, *eigenvalues = roots + d;
    un_copy(d * d, covariance, matrix);
    for (int64_t j = 0; j < d; j++) {
        const double noise = 64 * DBL_EPSILON * (double)d * covariance[j * d + j];
        roots[j] = sqrt(slack * fmax(fit->floors[j], noise));
        matrix[j * d + j] -= roots[j] * roots[j];
    }
    *floored = un_cholesky(d, matrix) < d;
    if (!*floored)
        return UNNORM_OK;
    for (int64_t i = 0; i < d; i++)
        for (int64_t j = 0; j <= i; j++)
            matrix[i * d + j] = covariance[i * d + j] / roots[i] / roots[j];
    UN_TRY(un_symmetric_eigen(d, matrix, eigenvalues));
    for (int64_t e = 0; e < d && eigenvalues[e] < 1; e++) {
        double *axis = matrix + e * d;
        for (int64_t j = 0; j < d; j++)
            axis[j] *= roots[j] * sqrt(1 - eigenvalues[e]);
        for (int64_t i = 0; i < d; i++)
            un_add_scaled(d, axis[i], axis, covariance + i * d);
    }
    return UNNORM_OK;
}

unnorm_status un_mixture_floor(const un_mixture_fit *fit, double slack, double *covariance,
                               bool *floored) {
    const un_mixture_layout *layout = &fit->layout;
    if (!isfinite(un_largest(layout->length, covariance)))
        return UN_FAIL(UNNORM_ERROR_NUMERIC, "a covariance overflows; rescale the data");
    if (layout->matrices)
        return floor_matrix(fit, slack, covariance, floored);
    double mean_floor = 0;
    for (int64_t j = 0; j < layout->d; j++)
        mean_floor += fit->floors[j] / (double)layout->d;
    *floored = false;
    for (int64_t j = 0; j < layout->length; j++) {
        const double least = slack * (layout->shape == UN_SPHERICAL ? mean_floor : fit->floors[j]);
        *floored |= covariance[j] < least;
        covariance[j] = fmax(covariance[j], least);
    }
    return UNNORM_OK;
}

static bool coincide(const unnorm_model *model, const un_mixture_layout *layout, int64_t k,
                     int64_t other) {
    const double nearness = 1e-3;
    const int64_t d = layout->d;
    const double *means = un_values(model, MIXTURE_MEANS);
    const double *a = un_values(model, MIXTURE_COVARIANCES) + k * layout->stride;
    const double *b = un_values(model, MIXTURE_COVARIANCES) + other * layout->stride;
    for (int64_t i = 0; i < d; i++) {
        const int64_t at = i * layout->diagonal_step;
        if (fabs(means[k * d + i] - means[other * d + i]) > nearness * sqrt(a[at]) ||
            fabs(a[at] - b[at]) > nearness * a[at])
            return false;
        for (int64_t j = 0; layout->matrices && j < i; j++)
            if (fabs(a[i * d + j] - b[i * d + j]) > nearness * sqrt(a[at]) * sqrt(a[j * d + j]))
                return false;
    }
    return true;
}

int64_t un_mixture_twin(const unnorm_model *model, int64_t k) {
    const un_mixture_layout layout = un_mixture_layout_of(model);
    for (int64_t other = 0; other < k; other++)
        if (coincide(model, &layout, k, other))
            return other;
    return -1;
}

/* Falling weight. Weights are rounded first, so that the order of equal clusters is the start's. */
static unnorm_status put_in_order(unnorm_model *model) {
    const un_mixture_layout layout = un_mixture_layout_of(model);
    const int64_t n = layout.n_components;
    UN_ARENA(arena);
    int64_t *order = un_take(&arena, n, sizeof *order);
    double *keys = un_vector(&arena, n);
    UN_TRY(arena.status);
    for (int64_t k = 0; k < n; k++)
        keys[k] = round(un_values(model, MIXTURE_WEIGHTS)[k] * 999983);
    UN_TRY(un_order_falling(n, keys, order));
    UN_TRY(un_reorder_rows(n, 1, order, un_values(model, MIXTURE_WEIGHTS)));
    UN_TRY(un_reorder_rows(n, layout.d, order, un_values(model, MIXTURE_MEANS)));
    if (layout.shape != UN_TIED)
        UN_TRY(un_reorder_rows(n, layout.length, order, un_values(model, MIXTURE_COVARIANCES)));
    return un_model_refresh(model);
}

/* At the floor, or held up by the ridge alone. */
static unnorm_status is_thin(const un_mixture_fit *fit, const unnorm_model *model, int64_t k,
                             bool *thin) {
    const un_mixture_layout *layout = &fit->layout;
    un_copy(layout->length, un_values(model, MIXTURE_COVARIANCES) + k * layout->stride, fit->work);
    for (int64_t j = 0; j < model->sizes[MIXTURE_COVARIANCE_COLUMNS]; j++)
        fit->work[j * layout->diagonal_step] -= (1 + 1e-6) * model->options[MIXTURE_RIDGE];
    return un_mixture_floor(fit, 1.05, fit->work, thin);
}

/* The components are put in order here, so that the warnings name them by their final numbers. */
unnorm_status un_mixture_finish(void *state, unnorm_model *model, un_training *training) {
    const un_mixture_fit *fit = state;
    if (fit->own_order)
        UN_TRY(put_in_order(model));
    UN_TRY(un_make_array(model, MIXTURE_COLLAPSED));
    const double one_row = 1 / (double)training->view->dataset->n_rows;
    un_list thin = {0}, empty = {0}, twins = {0};
    for (int64_t k = 0; k < fit->layout.n_components; k++) {
        bool floored = false;
        if (!un_is_fixed(model, MIXTURE_COVARIANCES))
            UN_TRY(is_thin(fit, model, k, &floored));
        const bool unused = un_values(model, MIXTURE_WEIGHTS)[k] < 1e-3 * one_row;
        const int64_t twin = un_mixture_twin(model, k);
        if (floored || unused)
            un_list_add(unused ? &empty : &thin, "%" PRId64, k);
        if (twin >= 0)
            un_list_add(&twins, "%" PRId64 " and %" PRId64, twin, k);
        un_values(model, MIXTURE_COLLAPSED)[k] = floored || unused || twin >= 0;
    }
    if (*thin.text)
        un_warn(training->warnings, UNNORM_WARNING_COLLAPSED,
                "these components are at their floor of variance, so their rows repeat or lie in a "
                "plane, and the likelihood depends on the floor: %s; use fewer components or a "
                "simpler covariance, or drop constant and dependent columns",
                thin.text);
    if (*empty.text)
        un_warn(training->warnings, UNNORM_WARNING_COLLAPSED,
                "these components have no rows: %s; use fewer, or another start", empty.text);
    if (*twins.text)
        un_warn(training->warnings, UNNORM_WARNING_COLLAPSED,
                "these components coincide: %s; use fewer, or another start", twins.text);
    return UNNORM_OK;
}
