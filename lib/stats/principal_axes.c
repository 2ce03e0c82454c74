/* The rank is read from the correlation matrix R = Q Λ Qᵀ, so that it does not depend on the
 * columns' units. With D the columns' deviations, the covariance is BᵀB for B = Λ^½ Qᵀ D, and the
 * singular values of B resolve a far wider range than the eigenvalues of the covariance would. */
#include "stats/principal_axes.h"

#include <float.h>
#include <math.h>

#include "numeric/blas.h"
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

/* Directions that were dropped from R are not orthogonal to the axes unless the columns have equal
 * deviations, so those that are not quite null add variance within the axes' span. This takes the
 * axes again, from all of B projected on that span. */
static unnorm_status refine(int64_t d, int64_t rank, const double *b, un_axes *result) {
    UN_ARENA(arena);
    double *along = un_matrix(&arena, d, rank), *projected = un_matrix(&arena, d, d);
    UN_TRY(arena.status);
    un_gemm_f64(UN_A_BT, d, rank, d, b, result->axes, 0, along);
    un_gemm_f64(UN_A_B, d, d, rank, along, result->axes, 0, projected);
    UN_TRY(un_right_singular_vectors(d, d, projected, result->variances));
    un_copy(rank * d, projected, result->axes);
    return UNNORM_OK;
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
    double least_kept = INFINITY, most_dropped = 0;
    for (int64_t i = d - 1; i >= 0; i--) {
        double *row = q + i * d, noise = LEAST_EIGENVALUE_SHARE * eigenvalues[d - 1];
        for (int64_t j = 0; j < d; j++) {
            noise += row[j] * row[j] * grain[j];
            row[j] *= sqrt(fmax(eigenvalues[i], 0)) * deviations[j];
        }
        if (eigenvalues[i] > noise) {
            un_copy(d, row, result->axes + d * rank++);
            least_kept = eigenvalues[i];
        } else {
            most_dropped = fmax(most_dropped, eigenvalues[i]);
        }
    }
    if (rank > 0)
        UN_TRY(un_right_singular_vectors(rank, d, result->axes, result->variances));
    if (most_dropped > 1e-6 * least_kept)
        UN_TRY(refine(d, rank, q, result));

    for (int64_t i = 0; i < rank; i++) {
        double *axis = result->axes + i * d;
        un_scale(d, un_leading_sign(d, axis), axis);
        result->variances[i] *= result->variances[i];
        result->rank += result->variances[i] > LEAST_VARIANCE_SHARE * result->variances[0];
    }
    return UNNORM_OK;
}
