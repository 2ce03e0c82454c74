/* LAPACK finds each eigenvalue to within ε of the largest, which leaves nothing of a column in
 * small units. Jacobi's method finds each to within ε of itself, times the condition
 * of the correlations (Demmel and Veselić 1992). */
#include "models/mixture/axes.h"

#include <math.h>

#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

enum {
    MOST_COLUMNS_FOR_JACOBI = 20 /* Up to which, several at once, it is the faster. */
};

static void rotate(int64_t length, double c, double s, double *restrict a, double *restrict b) {
    for (int64_t i = 0; i < length; i++) {
        const double first = a[i], second = b[i];
        a[i] = c * first + s * second;
        b[i] = c * second - s * first;
    }
}

double un_turn_axes(const un_rotated *r, int64_t i, int64_t j, double p, double q) {
    if (q == 0)
        return 0;
    const int64_t d = r->d, n = r->n;
    const double ratio = fabs(p / q);
    const double t = copysign(1 / (ratio + sqrt(1 + ratio * ratio)), -q);
    const double c = 1 / sqrt(1 + t * t), s = t * c;
    rotate(d, c, s, r->axes + i * d, r->axes + j * d);
    rotate(d * n, c, s, un_rotated_entry(r, i, 0), un_rotated_entry(r, j, 0));
    rotate(n, c, s, un_rotated_entry(r, i, i), un_rotated_entry(r, i, j));
    rotate(n, c, s, un_rotated_entry(r, j, i), un_rotated_entry(r, j, j));
    for (int64_t other = 0; other < d; other++) {
        double *column_i = un_rotated_entry(r, other, i), *column_j = un_rotated_entry(r, other, j);
        const double *row_i = un_rotated_entry(r, i, other), *row_j = un_rotated_entry(r, j, other);
        for (int64_t k = 0; k < n; k++) {
            column_i[k] = row_i[k];
            column_j[k] = row_j[k];
        }
    }
    return -q * t;
}

/* Takes one lane's axes and variances out of the kernel's arrays, in order. */
static unnorm_status read_lane(int64_t d, int64_t width, const double *diagonalized,
                               const double *turned, double unit, double *axes, double *variances) {
    for (int64_t j = 0; j < d; j++) {
        const double variance = diagonalized[j * (d + 1) * width];
        if (!(variance > 0))
            return UN_FAIL(UNNORM_ERROR_NUMERIC,
                           "a covariance is singular; raise 'variance_floor'");
    }
    for (int64_t j = 0; j < d; j++) {
        const double variance = diagonalized[j * (d + 1) * width];
        int64_t rank = 0;
        for (int64_t i = 0; i < d; i++) {
            const double other = diagonalized[i * (d + 1) * width];
            rank += i < j ? other <= variance : other < variance;
        }
        variances[rank] = unit * variance;
        for (int64_t i = 0; i < d; i++)
            axes[rank * d + i] = turned[(j * d + i) * width];
    }
    return UNNORM_OK;
}

/* Each matrix is divided by its first entry, which keeps the squares of all in range. */
static unnorm_status by_jacobi(int64_t n, int64_t d, const double *covariances, double *axes,
                               double *variances) {
    const un_axes_kernels *kernels = un_axes_kernels_for(UNNORM_DOUBLE);
    const int64_t width = kernels->width, length = d * d;
    UN_ARENA(arena);
    double *matrices = un_take_uncleared(&arena, 2 * length * width, sizeof(double));
    UN_TRY(arena.status);
    double *turned = matrices + length * width;
    for (int64_t first = 0; first < n; first += width) {
        const int64_t count = un_min(width, n - first);
        un_fill(2 * length * width, 0, matrices);
        for (int64_t lane = 0; lane < count; lane++) {
            const double *covariance = covariances + (first + lane) * length;
            const double scale = 1 / *covariance;
            for (int64_t i = 0; i < length; i++)
                matrices[i * width + lane] = scale * covariance[i];
            for (int64_t i = 0; i < length; i += d + 1)
                turned[i * width + lane] = 1;
        }
        kernels->diagonalize(d, matrices, turned);
        for (int64_t lane = 0, k = first; lane < count; lane++, k++)
            UN_TRY(read_lane(d, width, matrices + lane, turned + lane, covariances[k * length],
                             axes + k * length, variances + k * d));
    }
    return UNNORM_OK;
}

/* Says whether its results can be trusted. */
static unnorm_status by_lapack(int64_t d, const double *covariance, double *axes, double *variances,
                               bool *sound) {
    double least = INFINITY, most = 0;
    for (int64_t j = 0; j < d; j++) {
        least = fmin(least, covariance[j * d + j]);
        most = fmax(most, covariance[j * d + j]);
    }
    *sound = most < 1e7 * least;
    if (!*sound)
        return UNNORM_OK;
    un_copy(d * d, covariance, axes);
    UN_TRY(un_symmetric_eigen(d, axes, variances));
    *sound = variances[0] > (most < 100 * least ? 1e-13 : 1e-7) * variances[d - 1];
    return UNNORM_OK;
}

unnorm_status un_find_axes(int64_t n, int64_t d, const double *covariances, double *axes,
                           double *variances) {
    bool sound = d > MOST_COLUMNS_FOR_JACOBI;
    for (int64_t k = 0; sound && k < n; k++)
        UN_TRY(by_lapack(d, covariances + k * d * d, axes + k * d * d, variances + k * d, &sound));
    return sound ? UNNORM_OK : by_jacobi(n, d, covariances, axes, variances);
}

void un_covariance_from_axes(int64_t d, const double *axes, const double *variances, double *work,
                             double *covariance) {
    for (int64_t i = 0; i < d; i++)
        for (int64_t j = 0; j < d; j++)
            work[i * d + j] = variances[i] * axes[i * d + j];
    un_gemm_f64(UN_AT_B, d, d, d, axes, work, 0, covariance);
    for (int64_t i = 0; i < d; i++)
        for (int64_t j = 0; j < i; j++)
            covariance[j * d + i] = covariance[i * d + j];
}
