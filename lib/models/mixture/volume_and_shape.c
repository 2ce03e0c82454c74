/* The constraints whose M-step needs no axes (Celeux and Govaert 1995).
 *
 *     Equal volumes:   Σₖ = λ Sₖ/gₖ    gₖ = (det Sₖ)^(1/d)    λ = Σ Nₖ gₖ
 *     Proportional:    Σₖ = λₖ C       C = Σ Nₖ Sₖ/λₖ         λₖ = tr(Sₖ C⁻¹)/d, in turn
 */
#include <math.h>

#include "models/mixture/axes.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

enum {
    MOST_ALTERNATIONS = 50
};

/* Alternation ends once it gains less than this share of what it has gained in all. */
static const double LEAST_SHARE_OF_GAIN = 1e-6;

static unnorm_status factorize(int64_t d, double *matrix) {
    if (un_cholesky(d, matrix) < d)
        return UN_FAIL(UNNORM_ERROR_NUMERIC, "a covariance is singular; raise 'variance_floor'");
    return UNNORM_OK;
}

static double geometric_mean(int64_t count, int64_t step, const double *values) {
    double sum = 0;
    for (int64_t j = 0; j < count; j++)
        sum += log(values[j * step]);
    return exp(sum / (double)count);
}

void un_equalize_volumes(int64_t n, int64_t d, const double *counts, double *variances) {
    double common = 0;
    for (int64_t k = 0; k < n; k++) {
        const double own = geometric_mean(d, 1, variances + k * d);
        un_scale(d, 1 / own, variances + k * d);
        common += counts[k] * own;
    }
    un_scale(n * d, common, variances);
}

/* The traces, which are in proportion to the volumes of covariances that have one shape. */
static void find_traces(const un_mixture_layout *layout, const double *covariances,
                        double *volumes) {
    un_fill(layout->n_components, 0, volumes);
    for (int64_t k = 0; k < layout->n_components; k++)
        for (int64_t j = 0; j < layout->d; j++)
            volumes[k] += covariances[k * layout->stride + j * layout->diagonal_step];
}

static unnorm_status invert(const un_mixture_layout *layout, const double *shape, double *inverse) {
    if (!layout->matrices) {
        for (int64_t j = 0; j < layout->d; j++)
            inverse[j] = 1 / shape[j];
        return UNNORM_OK;
    }
    un_copy(layout->length, shape, inverse);
    UN_TRY(factorize(layout->d, inverse));
    un_cholesky_invert(layout->d, inverse);
    return UNNORM_OK;
}

/* `earlier` says how `previous` is stored, and `layout` how the covariances are. */
static unnorm_status make_proportional(const un_mixture_layout *earlier, const double *previous,
                                       const un_mixture_layout *layout, const double *counts,
                                       double *covariances) {
    const int64_t n = layout->n_components, length = layout->length;
    UN_ARENA(arena);
    double *volumes = un_vector(&arena, n + 2 * length);
    UN_TRY(arena.status);
    double *shape = volumes + n, *inverse = shape + length, total_gain = 0;
    find_traces(earlier, previous, volumes);
    for (int turn = 0; turn < MOST_ALTERNATIONS; turn++) {
        un_fill(length, 0, shape);
        for (int64_t k = 0; k < n; k++)
            un_add_scaled(length, counts[k] / volumes[k], covariances + k * length, shape);
        UN_TRY(invert(layout, shape, inverse));
        double gain = 0;
        for (int64_t k = 0; k < n; k++) {
            const double next =
                un_dot(length, covariances + k * length, inverse) / (double)layout->d;
            gain += counts[k] * (next / volumes[k] - 1) * (1 - volumes[k] / next);
            volumes[k] = next;
        }
        total_gain += fmin(gain, 1);
        if (gain <= LEAST_SHARE_OF_GAIN * total_gain + 1e-18)
            break;
    }
    un_fill(n * length, 0, covariances);
    for (int64_t k = 0; k < n; k++)
        un_add_scaled(length, volumes[k], shape, covariances + k * length);
    return UNNORM_OK;
}

static unnorm_status constrain_proportional(const un_mixture_layout *layout, const double *counts,
                                            const double *previous, double *covariances) {
    return make_proportional(layout, previous, layout, counts, covariances);
}

static unnorm_status constrain_evi(const un_mixture_layout *layout, const double *counts,
                                   const double *previous, double *covariances) {
    (void)previous;
    un_equalize_volumes(layout->n_components, layout->d, counts, covariances);
    return UNNORM_OK;
}

static unnorm_status constrain_evv(const un_mixture_layout *layout, const double *counts,
                                   const double *previous, double *covariances) {
    (void)previous;
    const int64_t n = layout->n_components, d = layout->d;
    UN_ARENA(arena);
    double *factor = un_matrix(&arena, d, d), common = 0;
    UN_TRY(arena.status);
    for (int64_t k = 0; k < n; k++) {
        un_copy(d * d, covariances + k * d * d, factor);
        UN_TRY(factorize(d, factor));
        const double root = geometric_mean(d, d + 1, factor), own = root * root;
        un_scale(d * d, 1 / own, covariances + k * d * d);
        common += counts[k] * own;
    }
    un_scale(n * d * d, common, covariances);
    return UNNORM_OK;
}

const un_mixture_constraint un_constraint_vei = {UN_VARIABLE, UN_EQUAL, UN_IDENTITY,
                                                 constrain_proportional};
const un_mixture_constraint un_constraint_vee = {UN_VARIABLE, UN_EQUAL, UN_EQUAL,
                                                 constrain_proportional};
const un_mixture_constraint un_constraint_evi = {UN_EQUAL, UN_VARIABLE, UN_IDENTITY, constrain_evi};
const un_mixture_constraint un_constraint_evv = {UN_EQUAL, UN_VARIABLE, UN_VARIABLE, constrain_evv};

unnorm_status un_equalize_shapes(const un_mixture_layout *layout, const double *counts,
                                 const double *previous, double *variances) {
    const un_mixture_layout diagonal =
        un_constraint_layout(&un_constraint_vei, layout->n_components, layout->d);
    return make_proportional(layout, previous, &diagonal, counts, variances);
}
