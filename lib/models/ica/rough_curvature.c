/* The preconditioner of curvature.c for a single product, which would not repay an
 * eigendecomposition. Conjugate gradients find S instead. */
#include "models/ica/curvature.h"

#include "models/ica/bands.h"
#include "models/ica/ica.h"
#include "numeric/blas.h"
#include "numeric/dense.h"

enum {
    MOST_STEPS = 30
};

/* Of the squared residual. A rougher S lets noise into the stiffest directions. */
static const double TOLERANCE = 1e-5;

typedef struct product {
    int64_t n_filters, m;
    const double *w, *alpha;
    const double *gradient;
    double *direction;
    float *pull, *push, *steps; /* AW, C⁻¹AW and δ */
    float *s;
} product;

/* Writes δ = C⁻¹g, and this band's part of M and then of WᵀAδ. */
static void take_own_steps(const void *context, int64_t first, int64_t count, float *part) {
    const product *p = context;
    const int64_t m = p->m, top = first * m;
    for (int64_t k = first; k < first + count; k++) {
        const double alpha = p->alpha[k], flatness = flatness_of(alpha);
        const double along = GAIN_SHARE * p->gradient[p->n_filters * m + k];
        for (int64_t at = k * m; at < (k + 1) * m; at++) {
            p->pull[at] = (float)(alpha * p->w[at]);
            p->push[at] = (float)flatness * p->pull[at];
            p->steps[at] = (float)(flatness * (p->gradient[at] + along * p->w[at]));
        }
    }
    un_gemm_f32(UN_AT_B, m, m, count, p->pull + top, p->push + top, 0, part);
    un_gemm_f32(UN_AT_B, m, m, count, p->pull + top, p->steps + top, 0, part + m * m);
}

static void correct_steps(const void *context, int64_t first, int64_t count, float *part) {
    (void)part;
    const product *p = context;
    const int64_t m = p->m;
    un_gemm_f32(UN_A_B, count, m, m, p->push + first * m, p->s, 1, p->steps + first * m);
    for (int64_t k = first; k < first + count; k++) {
        double *step = p->direction + k * m;
        for (int64_t j = 0; j < m; j++)
            step[j] = p->steps[k * m + j];
        const double growth = un_dot(m, p->w + k * m, step);
        un_add_scaled(m, -growth, p->w + k * m, step);
        p->direction[p->n_filters * m + k] = GAIN_SHARE * growth;
    }
}

/* sum ← sum − factor · (X + Xᵀ) */
static void subtract_both_ways(int64_t m, float factor, const float *x, float *sum) {
    for (int64_t first = 0; first < m; first += 16) /* A cache line is read at once. */
        for (int64_t i = 0; i < m; i++)
            for (int64_t j = first; j < un_min(first + 16, m); j++)
                sum[i * m + j] -= factor * (x[i * m + j] + x[j * m + i]);
}

/* Solves NS + SN = −(R + Rᵀ) for N = I + M. Stopping early leaves S too small, so the result is
 * still a direction of descent. */
static unnorm_status solve(int64_t m, float *gram, const float *r, float *s) {
    const int64_t n = m * m;
    UN_ARENA(arena);
    float *residual = un_take(&arena, 3 * n, sizeof *residual);
    UN_TRY(arena.status);
    float *search = residual + n, *image = search + n;
    for (int64_t j = 0; j < m; j++)
        gram[j * m + j] += 1;
    subtract_both_ways(m, 1, r, residual);
    const float first = un_dot_f32(n, residual, residual);
    float left = first, before = first;
    for (int step = 0; step < MOST_STEPS && left > TOLERANCE * first; step++) {
        for (int64_t i = 0; i < n; i++)
            search[i] = residual[i] + left / before * search[i];
        un_gemm_f32(UN_A_B, m, m, m, gram, search, 0, image);
        const float length = left / (2 * un_dot_f32(n, search, image));
        for (int64_t i = 0; i < n; i++)
            s[i] += length * search[i];
        subtract_both_ways(m, length, image, residual);
        before = left;
        left = un_dot_f32(n, residual, residual);
    }
    return UNNORM_OK;
}

unnorm_status un_overcomplete_ica_precondition_once(const unnorm_model *model,
                                                    const double *gradient, double *direction) {
    const int64_t n_filters = model->sizes[ICA_N_FILTERS], m = model->sizes[UN_N_COMPONENTS];
    product p = {
        n_filters, m,        un_values(model, ICA_WHITENED_FILTERS), un_values(model, ICA_GAINS),
        gradient,  direction};
    UN_ARENA(arena);
    float **tall[] = {&p.pull, &p.push, &p.steps};
    for (int i = 0; i < UN_COUNT(tall); i++)
        *tall[i] = un_take_uncleared(&arena, n_filters * m, sizeof(float));
    p.s = un_take(&arena, m * m, sizeof(float));
    float *sums = un_take_uncleared(&arena, 2 * m * m, sizeof *sums);
    UN_TRY(arena.status);
    UN_TRY(un_for_bands(n_filters, take_own_steps, &p, 2 * m * m, sums));
    UN_TRY(solve(m, sums, sums + m * m, p.s));
    return un_for_bands(n_filters, correct_steps, &p, 0, NULL);
}
