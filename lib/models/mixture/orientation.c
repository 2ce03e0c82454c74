/* The constraints whose M-step needs axes.
 *
 * With one shape and variable orientations, each component keeps its own principal axes, and their
 * variances are matched by rank (Celeux and Govaert 1995).
 *
 * With variable shapes and one orientation D there is no closed form. Given the variances σₖⱼ along
 * the axes, and with Bₖ = D Sₖ Dᵀ, turning axes i and j by θ makes the cost a constant plus
 *
 *     Σₖ Nₖ (1/σₖᵢ − 1/σₖⱼ) ((Bₖᵢᵢ − Bₖⱼⱼ)/2 · cos 2θ + Bₖᵢⱼ sin 2θ)
 *
 * so sweeps of exact plane rotations alternate with updates of the variances. Unlike a majorisation
 * step in D, a rotation is no shorter when the columns' units differ. */
#include <math.h>
#include <string.h>

#include "models/mixture/axes.h"
#include "numeric/blas.h"
#include "numeric/dense.h"

enum {
    MOST_SWEEPS = 12
};

/* Sweeps end once one gains less than this share of what all have. The next E-step moves the
 * target by more. */
static const double LEAST_SHARE_OF_GAIN = 1e-2;

static void pool_variances(int64_t n, int64_t d, const double *counts, double *variances) {
    un_scale(d, counts[0], variances);
    for (int64_t k = 1; k < n; k++)
        un_add_scaled(d, counts[k], variances + k * d, variances);
    for (int64_t k = 1; k < n; k++)
        un_copy(d, variances, variances + k * d);
}

static unnorm_status share_shape(const un_mixture_layout *layout, bool equal_volumes,
                                 const double *counts, const double *previous,
                                 double *covariances) {
    const int64_t n = layout->n_components, d = layout->d, length = layout->length;
    UN_ARENA(arena);
    double *axes = un_matrix(&arena, n + 1, length), *variances = un_matrix(&arena, n, d);
    UN_TRY(arena.status);
    UN_TRY(un_find_axes(n, d, covariances, axes, variances));
    if (equal_volumes)
        pool_variances(n, d, counts, variances);
    else
        UN_TRY(un_equalize_shapes(layout, counts, previous, variances));
    for (int64_t k = 0; k < n; k++)
        un_covariance_from_axes(d, axes + k * length, variances + k * d, axes + n * length,
                                covariances + k * length);
    return UNNORM_OK;
}

/* Covariances that share their axes share them with any sum of theirs, and irrational coefficients
 * keep the sum's eigenvalues apart. If they are all equal, as at a start, they tell nothing of the
 * best axes, and those of the pooled Sₖ are at least as good. */
static unnorm_status first_axes(const un_mixture_layout *layout, const double *counts,
                                const double *previous, const double *covariances, double *work,
                                double *axes) {
    const int64_t n = layout->n_components, length = layout->length;
    const bool all_equal =
        memcmp(previous, previous + length, (size_t)((n - 1) * length) * sizeof(double)) == 0;
    un_fill(length, 0, work);
    for (int64_t k = 0; k < n; k++) {
        const double *term = (all_equal ? covariances : previous) + k * length;
        const double coefficient =
            all_equal ? counts[k] : 1 / (sqrt((double)k + M_PI) * un_largest(length, term));
        un_add_scaled(length, coefficient, term, work);
    }
    return un_find_axes(1, layout->d, work, axes, work + length);
}

static void express_in_axes(const un_rotated *r, const double *covariances, double *work) {
    const int64_t d = r->d;
    double *half = work, *whole = work + d * d;
    for (int64_t k = 0; k < r->n; k++) {
        un_gemm_f64(UN_A_B, d, d, d, r->axes, covariances + k * d * d, 0, half);
        un_gemm_f64(UN_A_BT, d, d, d, half, r->axes, 0, whole);
        for (int64_t i = 0; i < d; i++)
            for (int64_t j = 0; j <= i; j++)
                un_rotated_entry(r, i, j)[k] = un_rotated_entry(r, j, i)[k] = whole[i * d + j];
    }
}

static unnorm_status update_variances(const un_rotated *r, bool equal_volumes, const double *counts,
                                      double *variances) {
    for (int64_t k = 0; k < r->n; k++)
        for (int64_t j = 0; j < r->d; j++)
            if (!((variances[k * r->d + j] = un_rotated_entry(r, j, j)[k]) > 0))
                return UN_FAIL(UNNORM_ERROR_NUMERIC,
                               "a covariance is singular; raise 'variance_floor'");
    if (equal_volumes)
        un_equalize_volumes(r->n, r->d, counts, variances);
    return UNNORM_OK;
}

/* Returns the fall in the cost. `weights` is d × n of room. */
static double sweep(const un_rotated *r, const double *counts, const double *variances,
                    double *weights) {
    const int64_t n = r->n, d = r->d;
    for (int64_t k = 0; k < n; k++)
        for (int64_t j = 0; j < d; j++)
            weights[j * n + k] = counts[k] / variances[k * d + j];
    double gain = 0;
    for (int64_t i = 0; i < d; i++)
        for (int64_t j = 0; j < i; j++) {
            const double *first = un_rotated_entry(r, i, i), *second = un_rotated_entry(r, j, j);
            const double *between = un_rotated_entry(r, i, j);
            double p = 0, q = 0;
            for (int64_t k = 0; k < n; k++) {
                const double difference = weights[i * n + k] - weights[j * n + k];
                p += difference * (first[k] - second[k]) / 2;
                q += difference * between[k];
            }
            gain += un_turn_axes(r, i, j, p, q);
        }
    return gain;
}

static unnorm_status share_orientation(const un_mixture_layout *layout, bool equal_volumes,
                                       const double *counts, const double *previous,
                                       double *covariances) {
    const int64_t n = layout->n_components, d = layout->d, length = layout->length;
    UN_ARENA(arena);
    const un_rotated r = {d, n, un_vector(&arena, length), un_matrix(&arena, length, n)};
    double *work = un_matrix(&arena, 2, length), *variances = un_matrix(&arena, 2 * n, d);
    UN_TRY(arena.status);
    UN_TRY(first_axes(layout, counts, previous, covariances, work, r.axes));
    express_in_axes(&r, covariances, work);
    UN_TRY(update_variances(&r, equal_volumes, counts, variances));
    double total_gain = 0;
    for (int done = 0; done < MOST_SWEEPS; done++) {
        const double gain = sweep(&r, counts, variances, variances + n * d);
        UN_TRY(update_variances(&r, equal_volumes, counts, variances));
        total_gain += gain;
        if (gain <= LEAST_SHARE_OF_GAIN * total_gain + 1e-20)
            break;
    }
    for (int64_t k = 0; k < n; k++)
        un_covariance_from_axes(d, r.axes, variances + k * d, work, covariances + k * length);
    return UNNORM_OK;
}

#define DEFINE(name, volume, shape, orientation, share)                                            \
    static unnorm_status constrain_##name(const un_mixture_layout *layout, const double *counts,   \
                                          const double *previous, double *covariances) {           \
        return share(layout, (volume) == UN_EQUAL, counts, previous, covariances);                 \
    }                                                                                              \
    const un_mixture_constraint un_constraint_##name = {volume, shape, orientation,                \
                                                        constrain_##name};

DEFINE(eev, UN_EQUAL, UN_EQUAL, UN_VARIABLE, share_shape)
DEFINE(vev, UN_VARIABLE, UN_EQUAL, UN_VARIABLE, share_shape)
DEFINE(eve, UN_EQUAL, UN_VARIABLE, UN_EQUAL, share_orientation)
DEFINE(vve, UN_VARIABLE, UN_VARIABLE, UN_EQUAL, share_orientation)
