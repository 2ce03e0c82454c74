#include "estimators/fisher.h"

#include <math.h>

#include "core/energy.h"
#include "core/parameters.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

static const double LEAST_EIGENVALUE = 1e-12, LEAST_DEVIATION = 1e-10;

typedef struct moments {
    un_energy energy;
    int64_t p;
    const int64_t *places; /* Of the p statistics whose coefficients are free. */
    const double *mean;    /* NULL while that is what is summed. */
    bool is_dense;
} moments;

static unnorm_status add_moments(const void *state, const un_tile *tile, double *sum) {
    const moments *s = state;
    const int64_t lanes = tile->lanes;
    const double *weights = tile->weights;
    double *roots = tile->scratch, *centred = roots + lanes;
    un_tile rest = *tile;
    rest.scratch = centred + s->p * lanes;
    UN_TRY(s->energy.forward(s->energy.state, &rest, roots));
    const double *t = s->energy.statistics(s->energy.state, &rest);
    for (int64_t i = 0; i < lanes; i++)
        roots[i] = sqrt(weights[i]);
    for (int64_t k = 0; k < s->p; k++) {
        double *row = centred + k * lanes;
        for (int64_t i = 0; i < lanes; i++) {
            const double value = t[s->places[k] * lanes + i] - (s->mean ? s->mean[k] : 0);
            row[i] = isfinite(value) ? roots[i] * value : 0;
        }
        if (!s->mean || !s->is_dense)
            sum[k] += un_dot(lanes, row, s->mean ? row : roots);
    }
    if (s->mean && s->is_dense)
        un_add_gram_f64(s->p, lanes, centred, sum);
    return UNNORM_OK;
}

unnorm_status un_invert_correlations(int64_t p, double *correlations, double *inverse,
                                     double *flat) {
    UN_ARENA(arena);
    double *eigenvalues = un_vector(&arena, p);
    UN_TRY(arena.status);
    UN_TRY(un_symmetric_eigen(p, correlations, eigenvalues));
    for (int64_t i = 0; i < p; i++) {
        double *axis = correlations + i * p;
        if (eigenvalues[i] > LEAST_EIGENVALUE * eigenvalues[p - 1])
            un_scale(p, 1 / sqrt(eigenvalues[i]), axis);
        else
            for (int64_t k = 0; flat && k < p; k++)
                flat[k] += axis[k] * axis[k];
    }
    un_gemm_f64(UN_AT_B, p, p, p, correlations, correlations, 0, inverse);
    return UNNORM_OK;
}

/* A statistic that is constant on the rows, or whose variance overflows, is left uncorrelated. */
static unnorm_status measure(moments *s, un_view *view, double ridge, un_fisher *fisher) {
    const int64_t p = s->p, side = s->is_dense ? p : 1;
    UN_ARENA(arena);
    double *mean = un_vector(&arena, p), *covariance = un_matrix(&arena, p, side);
    UN_TRY(arena.status);
    un_summand summand = {add_moments, s, p, s->energy.needs};
    summand.needs.panels += p + 1;
    UN_TRY(un_sum_rows(view, &summand, mean));
    s->mean = mean;
    summand.length = p * side;
    summand.needs.flops_per_row += (double)(p * side);
    UN_TRY(un_sum_rows(view, &summand, covariance));
    double *varies = fisher->work;
    for (int64_t k = 0; k < p; k++) {
        const double deviation = sqrt(covariance[s->is_dense ? k * p + k : k] + ridge);
        varies[k] = isnormal(deviation) && deviation > LEAST_DEVIATION * fabs(mean[k]);
        fisher->scale[k] = varies[k] != 0      ? 1 / deviation
                           : isnormal(mean[k]) ? 1 / fabs(mean[k])
                                               : 1;
        for (int64_t l = 0; s->is_dense && l <= k; l++)
            covariance[k * p + l] =
                l < k && varies[k] * varies[l] != 0
                    ? covariance[k * p + l] * fisher->scale[k] * fisher->scale[l]
                    : k == l;
    }
    return s->is_dense ? un_invert_correlations(p, covariance, fisher->inverse, NULL) : UNNORM_OK;
}

unnorm_status un_find_fisher(const unnorm_model *model, un_view *view, double ridge,
                             un_arena *arena, const un_fisher **fisher) {
    const int64_t p = un_free_length(model);
    *fisher = NULL;
    if (!model->kind->quadratic || p == 0)
        return UNNORM_OK;
    UN_ARENA(binding);
    int64_t *places = un_take(&binding, p, sizeof *places);
    UN_TRY(binding.status);
    un_list_moved(model, places);
    moments s = {.p = p, .places = places, .is_dense = p <= UN_MOST_DENSE_STATISTICS};
    UN_TRY(model->kind->energy->bind(model, UNNORM_DOUBLE, &binding, &s.energy));
    if (!s.energy.statistics)
        return UNNORM_OK;
    un_fisher *made = un_take(arena, 1, sizeof *made);
    UN_TRY(arena->status);
    *made = (un_fisher){p, un_vector(arena, p), s.is_dense ? un_matrix(arena, p, p) : NULL,
                        un_vector(arena, p)};
    UN_TRY(arena->status);
    *fisher = made;
    return measure(&s, view, ridge, made);
}

/* Entry k of the inverse correlations times the vector that was loaded. */
static double scaled_product(const un_fisher *fisher, int64_t k) {
    return fisher->inverse ? un_dot(fisher->p, fisher->inverse + k * fisher->p, fisher->work)
                           : fisher->work[k];
}

static void load(const un_fisher *fisher, const double *v) {
    for (int64_t k = 0; k < fisher->p; k++)
        fisher->work[k] = fisher->scale[k] * v[k];
}

void un_apply_fisher(const un_fisher *fisher, double *v) {
    load(fisher, v);
    for (int64_t k = 0; k < fisher->p; k++)
        v[k] = fisher->scale[k] * scaled_product(fisher, k);
}

double un_fisher_norm(const un_fisher *fisher, const double *gradient) {
    double sum = 0;
    load(fisher, gradient);
    for (int64_t k = 0; k < fisher->p; k++)
        sum += fisher->work[k] * scaled_product(fisher, k);
    return sqrt(fabs(sum));
}
