/* A dense preconditioner for an energy whose form is unknown: (G + μD⁻¹)⁻¹, where D is the model's
 * own diagonal. Under score matching G is the Gauss–Newton matrix of the loss. Under the other
 * methods it is the covariance of ∇θ f over the rows. */
#include <math.h>

#include "core/energy.h"
#include "core/parameters.h"
#include "data/batches.h"
#include "estimators/descent.h"
#include "estimators/differences.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

/* μ, as a share of the mean diagonal of D^½ G D^½. */
static const double DAMPING = 3e-3;

enum {
    MOST_PARAMETERS = 512,
    LEAST_ROWS = 256,
    TERMS_PER_PARAMETER = 32
};

typedef struct correction {
    int64_t p;
    double *roots;  /* D^½ */
    double *factor; /* Of D^½ G D^½ + μI. */
} correction;

static void correct(const void *state, double *v) {
    const correction *c = state;
    for (int64_t k = 0; k < c->p; k++)
        v[k] /= c->roots[k];
    un_cholesky_solve(c->p, c->factor, 1, v);
    for (int64_t k = 0; k < c->p; k++)
        v[k] *= c->roots[k];
}

typedef struct moments {
    un_energy energy;
    int64_t p;
} moments;

/* Adds the lower triangle of w g gᵀ, where g is ∇θ f and then 1. */
static unnorm_status add_moments(const void *state, const un_tile *tile, double *sum) {
    const moments *s = state;
    const int64_t lanes = tile->lanes;
    double *g = tile->scratch, *roots = g + s->p * lanes;
    un_tile rest = *tile;
    rest.scratch = roots + lanes;
    UN_TRY(s->energy.jacobian(s->energy.state, &rest, g));
    for (int64_t i = 0; i < lanes; i++)
        roots[i] = sqrt(((const double *)tile->weights)[i]);
    for (int64_t k = 0; k < s->p; k++)
        for (int64_t i = 0; i < lanes; i++)
            g[k * lanes + i] *= roots[i];
    un_add_gram_f64(s->p + 1, lanes, g, sum);
    return UNNORM_OK;
}

static unnorm_status find_covariance(const moments *s, un_view *view, double *covariance) {
    const int64_t p = s->p;
    UN_ARENA(arena);
    double *squares = un_matrix(&arena, p + 1, p + 1);
    UN_TRY(arena.status);
    un_summand summand = {add_moments, s, (p + 1) * (p + 1), s->energy.needs};
    summand.needs.panels += p + 1;
    summand.needs.flops_per_row += (double)summand.length;
    UN_TRY(un_sum_rows(view, &summand, squares));
    const double *mean = squares + p * (p + 1);
    for (int64_t k = 0; k < p; k++)
        for (int64_t l = 0; l <= k; l++)
            covariance[k * p + l] = squares[k * (p + 1) + l] - mean[k] * mean[l];
    return UNNORM_OK;
}

/* The sample is the same each time. */
static unnorm_status measure(const un_descent *d, const moments *s, double *matrix) {
    const unnorm_model *model = d->fit->model;
    const un_column_counts counts = un_count_columns(model);
    const bool by_scores = d->fit->estimator->method->matches_scores && counts.discrete == 0;
    const int64_t n_rows = TERMS_PER_PARAMETER * s->p / (by_scores ? counts.continuous : 1);
    UN_ARENA(arena);
    un_batches samples;
    un_view *sample = NULL;
    UN_TRY(un_batches_start(&samples, d->fit->training.view, un_max(n_rows, LEAST_ROWS), 1,
                            un_random_seeded(0), &arena));
    UN_TRY(un_batches_next(&samples, &sample));
    sample->auxiliary = NULL;
    return by_scores ? un_score_gauss_newton(model, sample, UN_DEFAULT_DIFFERENCES, matrix)
                     : find_covariance(s, sample, matrix);
}

unnorm_status un_descent_add_correlations(un_descent *d, const double *x) {
    const unnorm_model *model = d->fit->model;
    const int64_t p = un_n_parameters(model);
    if (p > MOST_PARAMETERS || un_free_length(model) != p)
        return UNNORM_OK;
    UN_ARENA(arena);
    moments s = {.p = p};
    UN_TRY(model->kind->energy->bind(model, UNNORM_DOUBLE, &arena, &s.energy));
    if (!s.energy.jacobian)
        return UNNORM_OK;
    un_arena *lasting = d->preconditioner_arena;
    correction *c = un_take(lasting, 1, sizeof *c);
    double *roots = un_vector(lasting, p), *g = un_matrix(lasting, p, p);
    double *units = un_vector(lasting, p); /* How far each parameter moves in a step of D^½. */
    UN_TRY(lasting->status);
    UN_TRY(measure(d, &s, g));
    for (int64_t k = 0; k < p; k++)
        roots[k] = sqrt(d->preconditioner.diagonal[k]);
    un_free_gradient(model, x, roots, units);
    double mean = 0;
    for (int64_t k = 0; k < p; k++) {
        g[k * p + k] += d->loss->ridge;
        for (int64_t l = 0; l <= k; l++)
            g[k * p + l] *= units[k] * units[l];
        mean += g[k * p + k] / (double)p;
    }
    for (int64_t k = 0; k < p; k++)
        g[k * p + k] += DAMPING * mean;
    if (!isnormal(mean) || !isfinite(un_largest(p * p, g)) || un_cholesky(p, g) < p)
        return UNNORM_OK;
    *c = (correction){p, roots, g};
    d->preconditioner.correct = correct;
    d->preconditioner.state = c;
    return UNNORM_OK;
}
