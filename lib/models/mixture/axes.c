/* LAPACK finds each eigenvalue to within ε of the largest, which leaves nothing of a column in
 * small units. Jacobi's method is slower, but finds each to within ε of itself, times the condition
 * of the correlations (Demmel and Veselić 1992). */
#include "models/mixture/axes.h"

#include <float.h>
#include <math.h>

#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

enum {
    MOST_SWEEPS = 30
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

static bool jacobi_sweep(const un_rotated *r) {
    const int64_t d = r->d;
    const double *b = r->entries;
    bool turned = false;
    for (int64_t i = 0; i < d; i++)
        for (int64_t j = 0; j < i; j++) {
            const double first = b[i * d + i], second = b[j * d + j], between = b[i * d + j];
            if (!(fabs(between) > 4 * DBL_EPSILON * sqrt(fabs(first)) * sqrt(fabs(second))))
                continue;
            un_turn_axes(r, i, j, -fabs(first - second) / 2, first > second ? -between : between);
            r->entries[i * d + j] = r->entries[j * d + i] = 0;
            turned = true;
        }
    return turned;
}

static unnorm_status jacobi(int64_t d, const double *covariance, double *axes, double *variances) {
    UN_ARENA(arena);
    const un_rotated r = {d, 1, axes, un_matrix(&arena, d, d)};
    int64_t *order = un_take(&arena, d, sizeof *order);
    UN_TRY(arena.status);
    un_copy(d * d, covariance, r.entries);
    un_fill(d * d, 0, axes);
    for (int64_t j = 0; j < d; j++)
        axes[j * d + j] = 1;
    for (int sweep = 0; sweep < MOST_SWEEPS && jacobi_sweep(&r);)
        sweep++;
    for (int64_t j = 0; j < d; j++)
        variances[j] = -r.entries[j * d + j];
    UN_TRY(un_order_falling(d, variances, order));
    for (int64_t j = 0; j < d; j++)
        variances[j] = r.entries[order[j] * (d + 1)];
    if (!(variances[0] > 0))
        return UN_FAIL(UNNORM_ERROR_NUMERIC, "a covariance is singular; raise 'variance_floor'");
    return un_reorder_rows(d, d, order, axes);
}

unnorm_status un_find_axes(int64_t d, const double *covariance, double *axes, double *variances) {
    double least = INFINITY, most = 0;
    for (int64_t j = 0; j < d; j++) {
        least = fmin(least, covariance[j * d + j]);
        most = fmax(most, covariance[j * d + j]);
    }
    if (most < 1e7 * least) {
        un_copy(d * d, covariance, axes);
        UN_TRY(un_symmetric_eigen(d, axes, variances));
        if (variances[0] > (most < 100 * least ? 1e-13 : 1e-7) * variances[d - 1])
            return UNNORM_OK;
    }
    return jacobi(d, covariance, axes, variances);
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
