/* Score matching has no log |det W| to stop the filters from abandoning a direction. On photographs
 * they do: the objective gains a little, and what is left is no density. The model's precision with
 * each pool at its mean input,
 *
 *     S = Wᵀ diag(b) W,   where b = Mᵀr, r = 1/√(ū + ε) and ūₕ = Σⱼ Mₕⱼ |wⱼ|²,
 *
 * is about I or more when the model is right, since then E ψzᵀ = −I. So the barrier is
 * κ Σ log²(λ/floor) over the eigenvalues λ of S that are below a floor, and otherwise nothing. */
#include "models/pooled/pooled.h"

#include <math.h>

#include "core/parameters.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

static const double STIFFNESS = 2; /* κ */

/* Added to each λ, so that the barrier is finite. */
static const double MARGIN = 1e-9;

typedef struct terms {
    int64_t k, m, n_pools;
    const double *w, *pooling;
    double *r, *b, *d_u;
    double *work;          /* k × m */
    double *axes, *values; /* Of S. */
} terms;

/* Writes S + shift · I where its axes will go. */
static void form_precision(const terms *t, double shift) {
    un_copy(t->k * t->m, t->w, t->work);
    for (int64_t j = 0; j < t->k; j++)
        un_scale(t->m, t->b[j], t->work + j * t->m);
    un_gemm_f64(UN_AT_B, t->m, t->m, t->k, t->w, t->work, 0, t->axes);
    for (int64_t i = 0; i < t->m; i++)
        t->axes[i * t->m + i] += shift;
}

/* Adds `slope` times the gradient of the eigenvalue λ = Σⱼ bⱼ (wⱼ·axis)² through W alone, and
 * likewise ∂λ/∂b to d_b. */
static void add_eigenvalue(const terms *t, const double *axis, double slope, double *d_w,
                           double *d_b) {
    for (int64_t j = 0; j < t->k; j++) {
        const double along = un_dot(t->m, t->w + j * t->m, axis);
        un_add_scaled(t->m, 2 * slope * t->b[j] * along, axis, d_w + j * t->m);
        d_b[j] += slope * along * along;
    }
}

/* The chain rule from b to W and M. */
static void add_through_pools(const terms *t, const double *d_b, double *gradient) {
    double *d_u = t->d_u, *d_pooling = gradient + t->k * t->m;
    for (int64_t h = 0; h < t->n_pools; h++)
        d_u[h] = -pow(t->r[h], 3) * un_dot(t->k, t->pooling + h * t->k, d_b) / 2;
    for (int64_t j = 0; j < t->k; j++) {
        const double *w = t->w + j * t->m, squared_length = un_dot(t->m, w, w);
        double d_squared_length = 0;
        for (int64_t h = 0; h < t->n_pools; h++) {
            d_pooling[h * t->k + j] += t->r[h] * d_b[j] + d_u[h] * squared_length;
            d_squared_length += t->pooling[h * t->k + j] * d_u[h];
        }
        un_add_scaled(t->m, 2 * d_squared_length, w, gradient + j * t->m);
    }
}

unnorm_status un_pooled_barrier(const unnorm_model *model, double *penalty, double *gradient) {
    const double least = model->options[POOLED_PRECISION_FLOOR];
    *penalty = 0;
    if (least == 0 || !un_whitens(model) || !un_is_free(model, POOLED_WHITENED_FILTERS))
        return UNNORM_OK;
    const int64_t k = model->sizes[POOLED_N_FILTERS], m = model->sizes[UN_N_COMPONENTS];
    UN_ARENA(arena);
    terms t = {k, m, model->sizes[POOLED_N_POOLS], un_values(model, POOLED_WHITENED_FILTERS),
               un_values(model, POOLED_POOLING)};
    t.r = un_vector(&arena, t.n_pools);
    t.b = un_vector(&arena, k);
    t.work = un_matrix(&arena, k, m);
    t.d_u = un_vector(&arena, t.n_pools);
    t.axes = un_matrix(&arena, m, m);
    t.values = un_vector(&arena, m);
    double *d_b = un_vector(&arena, k);
    UN_TRY(arena.status);
    un_pooled_mean_inputs(model, t.r);
    for (int64_t h = 0; h < t.n_pools; h++) {
        t.r[h] = 1 / sqrt(t.r[h] + model->options[POOLED_EPSILON]);
        un_add_scaled(k, t.r[h], t.pooling + h * k, t.b);
    }
    form_precision(&t, -least);
    if (!isfinite(un_largest(m * m, t.axes)) || un_cholesky(m, t.axes) == m)
        return UNNORM_OK;

    form_precision(&t, 0);
    UN_TRY(un_symmetric_eigen(m, t.axes, t.values));
    for (int64_t i = 0; i < m && t.values[i] + MARGIN < least; i++) {
        const double value = fmax(t.values[i], 0) + MARGIN, excess = log(value / least);
        *penalty += STIFFNESS * excess * excess;
        if (gradient)
            add_eigenvalue(&t, t.axes + i * m, 2 * STIFFNESS * excess / value, gradient, d_b);
    }
    if (gradient)
        add_through_pools(&t, d_b, gradient);
    return UNNORM_OK;
}
