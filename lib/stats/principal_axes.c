/* The rank is read from the correlation matrix R = Q Λ Qᵀ, so that it does not depend on the
 * columns' units. With D the columns' deviations, the covariance is BᵀB for B = Λ^½ Qᵀ D, and the
 * singular values of B resolve a far wider range than the eigenvalues of the covariance would. */
#include "stats/principal_axes.h"

#include <float.h>
#include <math.h>

#include "numeric/dense.h"
#include "numeric/lapack.h"
#include "stats/moments.h"

/* An eigenvalue of R at this share of the largest is good to three or four digits. */
static const double LEAST_EIGENVALUE_SHARE = 1e-11;

/* Variances below this share of the largest are lost in the decomposition of B. */
static const double LEAST_VARIANCE_SHARE = 1e-28;

/* Turns a covariance into R. A column that varies no more than its own rounding gets zeros.
 * `grain` is the variance, in R's units, that rounding a column to its type can explain. */
static void standardize(int64_t d, const double *mean, double epsilon, double *matrix,
                        double *deviations, double *grain) {
    for (int64_t j = 0; j < d; j++) {
        const double deviation = sqrt(fmax(matrix[j * d + j], 0)), step = epsilon * fabs(mean[j]);
        deviations[j] = deviation > step ? deviation : 0;
        grain[j] = deviations[j] > 0 ? pow(step / deviation, 2) / 4 : 0;
    }
    for (int64_t i = 0; i < d; i++)
        for (int64_t j = 0; j < d; j++)
            matrix[i * d + j] = deviations[i] > 0 && deviations[j] > 0
                                    ? matrix[i * d + j] / deviations[i] / deviations[j]
                                    : 0;
}

unnorm_status un_principal_axes(un_dataset *dataset, un_arena *arena, un_axes *result) {
    const int64_t d = dataset->n_cols;
    *result = (un_axes){0};
    result->axes = un_take_uncleared(arena, d * d, sizeof(double));
    result->mean = un_vector(arena, d);
    result->variances = un_vector(arena, d);
    double *q = un_take_uncleared(arena, d * d, sizeof(double));
    double *eigenvalues = un_vector(arena, d);
    double *deviations = un_vector(arena, d), *grain = un_vector(arena, d);
    UN_TRY(arena->status);

    UN_TRY(un_covariance(dataset, result->mean, q));
    standardize(d, result->mean, dataset->has_floats ? FLT_EPSILON : DBL_EPSILON, q, deviations,
                grain);
    UN_TRY(un_symmetric_eigen(d, q, eigenvalues));

    int64_t rank = 0;
    for (int64_t i = d - 1; i >= 0; i--) {
        const double *direction = q + i * d;
        double noise = LEAST_EIGENVALUE_SHARE * eigenvalues[d - 1];
        for (int64_t j = 0; j < d; j++)
            noise += direction[j] * direction[j] * grain[j];
        if (eigenvalues[i] <= noise)
            continue;
        for (int64_t j = 0; j < d; j++)
            result->axes[rank * d + j] = sqrt(eigenvalues[i]) * direction[j] * deviations[j];
        rank++;
    }
    if (rank > 0)
        UN_TRY(un_right_singular_vectors(rank, d, result->axes, result->variances));

    for (int64_t i = 0; i < rank; i++) {
        double *axis = result->axes + i * d;
        un_scale(d, un_leading_sign(d, axis), axis);
        result->variances[i] *= result->variances[i];
        result->rank += result->variances[i] > LEAST_VARIANCE_SHARE * result->variances[0];
    }
    return UNNORM_OK;
}
