/* A sample that is known only by its moments. If the covariance is Σ bᵢbᵢᵀ over d vectors, then the
 * 2d rows mean ± √d bᵢ, of equal weight, have exactly that mean and covariance. */
#include "data/covariance_source.h"

#include <math.h>

#include <unnorm/correlations.h>

#include "numeric/blas_guard.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

/* The asymmetry, and the negative eigenvalue, that rounding may give a correlation matrix. */
static const double SLACK = 1e-6;

/* The rows live in the handle's own allocation, so that unnorm_data_free() releases both. */
typedef struct owned_data {
    unnorm_data data;
    double cells[];
} owned_data;

static unnorm_status correlate(int64_t d, const double *covariance, double *deviations,
                               double *correlation) {
    for (int64_t j = 0; j < d; j++) {
        if (!(covariance[j * d + j] >= 0))
            return UN_FAIL(UNNORM_ERROR_DATA, "the variance of column %" PRId64 " is %g", j,
                           covariance[j * d + j]);
        deviations[j] = sqrt(covariance[j * d + j]);
    }
    for (int64_t i = 0; i < d; i++) {
        for (int64_t j = 0; j <= i; j++) {
            const double lower = covariance[i * d + j], upper = covariance[j * d + i];
            const double unit = deviations[i] * deviations[j];
            if (!isfinite(lower + upper) || fabs(lower - upper) > SLACK * unit)
                return UN_FAIL(UNNORM_ERROR_DATA,
                               "the covariance must be finite and symmetric, but row %" PRId64
                               ", column %" PRId64 " is %g and its mirror image %g",
                               i, j, lower, upper);
            correlation[i * d + j] = lower == 0 ? 0 : fmax(fmin(lower / unit, 2), -2);
        }
    }
    return UNNORM_OK;
}

static unnorm_status make_rows(int64_t d, const double *covariance, const double *mean,
                               double *rows) {
    UN_ARENA(arena);
    double *deviations = un_vector(&arena, d), *eigenvalues = un_vector(&arena, d);
    UN_TRY(arena.status);
    UN_TRY(correlate(d, covariance, deviations, rows));
    UN_TRY(un_symmetric_eigen(d, rows, eigenvalues));
    if (eigenvalues[0] < -SLACK * eigenvalues[d - 1])
        return UN_FAIL(UNNORM_ERROR_DATA,
                       "the covariance is not positive semidefinite: its correlations have the "
                       "eigenvalue %g",
                       eigenvalues[0]);
    for (int64_t i = 0; i < d; i++) {
        const double length = sqrt((double)d * fmax(eigenvalues[i], 0));
        for (int64_t j = 0; j < d; j++) {
            const double centre = mean ? mean[j] : 0;
            const double step = length * rows[i * d + j] * deviations[j];
            rows[i * d + j] = centre + step;
            rows[(d + i) * d + j] = centre - step;
        }
    }
    return UNNORM_OK;
}

unnorm_status unnorm_data_from_covariance(const double *covariance, const double *mean,
                                          int64_t n_cols, double n_samples, unnorm_data **data) {
    UN_REQUIRE(covariance);
    UN_REQUIRE(data);
    UN_TRY(un_check_range("n_cols", n_cols, 1, UN_MAX_SIZE));
    if (!(n_samples > 1 && isfinite(n_samples)))
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "n_samples must be finite and above 1, not %g",
                       n_samples);
    UN_TRY(un_blas_reserve());
    const int64_t d = n_cols, n_rows = 2 * d;
    const int64_t n_header = un_divide_up(sizeof(owned_data), sizeof(double));
    owned_data *owned = un_allocate(un_plus(n_header, un_times(n_rows, d + 1)), sizeof(double));
    if (!owned)
        return UNNORM_ERROR_MEMORY;
    double *weights = owned->cells + n_rows * d;
    un_fill(n_rows, n_samples / (double)n_rows, weights);
    owned->data = (unnorm_data){.n_cols = d, .comm.size = 1, .only_moments = true};
    unnorm_status status = make_rows(d, covariance, mean, owned->cells);
    if (status == UNNORM_OK && mean && !isfinite(un_largest(d, mean)))
        status = UN_FAIL(UNNORM_ERROR_DATA, "the mean must be finite");
    if (status == UNNORM_OK)
        status = unnorm_block_set_f64(&owned->data.matrix, owned->cells, n_rows, d, 1, weights);
    if (status == UNNORM_OK)
        *data = &owned->data;
    else
        un_free(owned);
    return status;
}

unnorm_status unnorm_data_mark_polychoric(unnorm_data *data) {
    UN_REQUIRE(data);
    if (!data->only_moments)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "only data made from a covariance can be marked as polychoric");
    data->is_polychoric = true;
    return UNNORM_OK;
}

void un_warn_if_polychoric(const unnorm_data *data, const char *consequence,
                           un_warnings *warnings) {
    if (data->is_polychoric)
        un_warn(warnings, UNNORM_WARNING_MISMATCH,
                "polychoric correlations vary more than ordinary ones of as many rows, so %s",
                consequence);
}

void un_warn_if_rows_are_covariance(const unnorm_data *data, un_warnings *warnings) {
    const unnorm_block *rows = &data->matrix;
    const int64_t d = data->n_cols;
    if (data->next || data->comm.size > 1 || rows->starts || rows->n_rows != d || d < 3)
        return;
    for (int64_t i = 0; i < d; i++) {
        for (int64_t j = 0; j <= i; j++) {
            const double unit = sqrt(un_cell(rows, i, i)) * sqrt(un_cell(rows, j, j));
            if (!(fabs(un_cell(rows, i, j) - un_cell(rows, j, i)) < SLACK * unit))
                return;
        }
    }
    un_warn(warnings, UNNORM_WARNING_MISMATCH,
            "the data look like a covariance or correlation matrix, but were taken as %" PRId64
            " rows; give such a matrix as a covariance, with its n_samples",
            d);
}
