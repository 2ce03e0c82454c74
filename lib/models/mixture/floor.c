/* The floor under a mixture's variances, without which its likelihood has no maximum. */
#include <float.h>
#include <math.h>

#include "models/mixture/fitting.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

/* The least deviation, as a share of a mean's distance from the median, at which the distances
 * from that mean keep some digits. */
static const double LEAST_SHARE_OF_DISTANCE = 1e-13;

/* The least floor, relative to a column's variance, at which distances keep some digits. */
static const double LEAST_FLOOR = 1e-22;

/* A deviation of more than this many spreads comes from outliers, or from gaps between clusters,
 * and must not lift the floor. */
static const double MOST_SPREADS = 30;

/* A floor that the caller has raised is meant to regularise, so it may exceed the resolution. */
double un_mixture_column_floor(const unnorm_model *model, double variance, double spread,
                               double resolution) {
    const double share = model->options[MIXTURE_FLOOR];
    const double size = fmin(variance, pow(MOST_SPREADS * spread, 2));
    const bool is_raised = share > model->kind->options[MIXTURE_FLOOR].initial;
    return fmax(LEAST_FLOOR * size, fmin(share * size, is_raised ? INFINITY : pow(resolution, 2)));
}

const double *un_mixture_floors(const un_mixture_fit *fit, const unnorm_model *model,
                                int64_t index) {
    const un_mixture_layout *layout = &fit->layout;
    const int64_t d = layout->d, past = un_components_end(layout, index);
    double *floors = fit->floor_work + 2 * (layout->length + d);
    un_copy(d, fit->floors, floors);
    for (int64_t k = index; k < past; k++)
        for (int64_t j = 0; j < d; j++) {
            const double mean = un_values(model, MIXTURE_MEANS)[k * d + j];
            const double least =
                LEAST_SHARE_OF_DISTANCE * fabs(mean - fit->medians[j]) + DBL_EPSILON * fabs(mean);
            floors[j] = least * least > floors[j] ? least * least : floors[j];
        }
    return floors;
}

/* In units of the floor F the constraint is Σ ⪰ I, and the likeliest such Σ is S with its
 * eigenvalues raised to 1. A floor below S's own rounding error would mean nothing. */
static unnorm_status floor_matrix(const un_mixture_fit *fit, const double *floors, double slack,
                                  double *covariance, int64_t *n_raised) {
    const int64_t d = fit->layout.d;
    double *matrix = fit->floor_work, *roots = matrix + d * d, *eigenvalues = roots + d;
    un_copy(d * d, covariance, matrix);
    for (int64_t j = 0; j < d; j++) {
        const double noise = 64 * DBL_EPSILON * (double)d * fabs(covariance[j * d + j]);
        roots[j] = sqrt(slack * fmax(floors[j], noise));
        matrix[j * d + j] -= roots[j] * roots[j];
    }
    if (un_cholesky(d, matrix) == d)
        return UNNORM_OK;
    for (int64_t i = 0; i < d; i++)
        for (int64_t j = 0; j <= i; j++)
            matrix[i * d + j] = covariance[i * d + j] / roots[i] / roots[j];
    UN_TRY(un_symmetric_eigen(d, matrix, eigenvalues));
    for (int64_t e = 0; e < d && eigenvalues[e] < 1; e++, ++*n_raised) {
        double *axis = matrix + e * d;
        for (int64_t j = 0; j < d; j++)
            axis[j] *= roots[j] * sqrt(1 - eigenvalues[e]);
        for (int64_t i = 0; i < d; i++)
            un_add_scaled(d, axis[i], axis, covariance + i * d);
    }
    return UNNORM_OK;
}

unnorm_status un_mixture_floor(const un_mixture_fit *fit, const double *floors, double slack,
                               double *covariance, int64_t *n_raised) {
    const un_mixture_layout *layout = &fit->layout;
    *n_raised = 0;
    if (!isfinite(un_largest(layout->length, covariance)))
        return UN_FAIL(UNNORM_ERROR_NUMERIC, "a covariance overflows; rescale the data");
    if (layout->matrices)
        return floor_matrix(fit, floors, slack, covariance, n_raised);
    double mean_floor = 0;
    for (int64_t j = 0; j < layout->d; j++)
        mean_floor += floors[j] / (double)layout->d;
    for (int64_t j = 0; j < layout->length; j++) {
        const double least = slack * (layout->scalars ? mean_floor : floors[j]);
        *n_raised += covariance[j] < least;
        covariance[j] = fmax(covariance[j], least);
    }
    return UNNORM_OK;
}

unnorm_status un_mixture_restore_floor(const un_mixture_fit *fit, unnorm_model *model,
                                       int64_t index) {
    double *covariance = un_values(model, MIXTURE_COVARIANCES) + index * fit->layout.length;
    int64_t n_raised = 0;
    return un_mixture_floor(fit, un_mixture_floors(fit, model, index), 1, covariance, &n_raised);
}
