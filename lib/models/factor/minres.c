/* Minimum residuals (Harman and Jones 1966). For the correlations R and standardised loadings L,
 *
 *     f = |E|²/2,    E = R − LᵀL − ψ,    ∇f = −2LE
 *
 * where each ψⱼ clears the diagonal of E, as far as its floor lets it. R is only ever multiplied by
 * k vectors, so wide data need no d × d matrix. */
#include "models/factor/minres.h"

#include <float.h>
#include <math.h>

#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

/* Added to LLᵀ, so that a factor which explains nothing takes a finite step. */
static const double DAMPING = 1e-3;

enum {
    MOST_HALVINGS = 30
};

unnorm_status un_minres_open(const un_factor_fit *fit, un_arena *arena, un_minres *minres) {
    const un_scatter *scatter = &fit->scatter;
    const int64_t side = un_scatter_side(scatter);
    *minres = (un_minres){fit, un_vector(arena, scatter->n_cols)};
    UN_TRY(arena->status);
    for (int64_t j = 0; j < scatter->n_cols; j++)
        minres->scales[j] = scatter->variances[j] > 0 ? 1 / sqrt(scatter->variances[j]) : 0;
    if (!un_scatter_cells(scatter))
        return UNNORM_OK;
    UN_ARENA(work);
    double *square = un_matrix(&work, side, side);
    UN_TRY(work.status);
    UN_TRY(un_scatter_square(scatter, minres->scales, square));
    for (int64_t i = 0; i < side; i++) {
        const double *row = square + i * side;
        minres->squared_norm += 2 * un_dot(i, row, row) + row[i] * row[i];
    }
    return UNNORM_OK;
}

void un_minres_set_noise(const un_minres *minres, unnorm_model *model) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[FACTOR_N_COMPONENTS];
    const double *loadings = un_values(model, FACTOR_LOADINGS);
    for (int64_t j = 0; j < d; j++) {
        double rest = minres->fit->scatter.variances[j];
        for (int64_t a = 0; a < k; a++)
            rest -= pow(loadings[a * d + j], 2);
        un_values(model, FACTOR_NOISE)[j] = fmax(rest, minres->fit->floors[j]);
    }
}

static void scale_columns(const un_minres *minres, int64_t k, const double *from, double *to) {
    const int64_t d = minres->fit->scatter.n_cols;
    for (int64_t a = 0; a < k; a++)
        for (int64_t j = 0; j < d; j++)
            to[a * d + j] = from[a * d + j] * minres->scales[j];
}

/* Gives f and LE. */
static unnorm_status measure(const un_minres *minres, int64_t k, const double *l, double *objective,
                             double *product) {
    const int64_t d = minres->fit->scatter.n_cols;
    UN_ARENA(arena);
    double *scaled = un_matrix(&arena, k, d), *gram = un_matrix(&arena, k, k);
    UN_TRY(arena.status);
    scale_columns(minres, k, l, scaled);
    UN_TRY(un_scatter_apply(&minres->fit->scatter, k, scaled, product));
    scale_columns(minres, k, product, product);
    un_gemm_f64(UN_A_BT, k, k, d, l, l, 0, gram);
    double sum = minres->squared_norm - 2 * un_dot(k * d, l, product) + un_dot(k * k, gram, gram);
    un_scale(k * k, -1, gram);
    un_gemm_f64(UN_A_B, k, d, k, gram, l, 1, product);
    for (int64_t j = 0; j < d; j++) {
        double rest = minres->scales[j] > 0;
        for (int64_t a = 0; a < k; a++)
            rest -= pow(l[a * d + j], 2);
        const double noise = fmax(rest, minres->fit->floors[j] * pow(minres->scales[j], 2));
        sum += noise * (noise - 2 * rest);
        for (int64_t a = 0; a < k; a++)
            product[a * d + j] -= noise * l[a * d + j];
    }
    *objective = sum / 2;
    return UNNORM_OK;
}

unnorm_status un_minres_expect(const un_minres *minres, const unnorm_model *model,
                               double *statistics, un_em_step *step) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[FACTOR_N_COMPONENTS];
    UN_ARENA(arena);
    double *l = un_matrix(&arena, k, d);
    UN_TRY(arena.status);
    scale_columns(minres, k, un_values(model, FACTOR_LOADINGS), l);
    UN_TRY(measure(minres, k, l, &step->objective, statistics));
    step->rounding = 16 * DBL_EPSILON * (minres->squared_norm + 2 * fabs(step->objective));
    step->has_statistics = true;
    return UNNORM_OK;
}

/* Gauss and Newton's step at fixed ψ is Z − ZLᵀM⁻¹L/2, where M = LLᵀ and Z = M⁻¹LE (Liu, Wen and
 * Zhang 2015). */
static unnorm_status find_direction(int64_t k, int64_t d, const double *l, const double *product,
                                    double *direction) {
    UN_ARENA(arena);
    double *inverse = un_matrix(&arena, k, k), *overlap = un_matrix(&arena, k, k);
    double *turn = un_matrix(&arena, k, k);
    UN_TRY(arena.status);
    un_add_gram_f64(k, d, l, inverse);
    for (int64_t a = 0; a < k; a++)
        inverse[a * k + a] += DAMPING;
    if (un_cholesky(k, inverse) < k)
        return UN_FAIL(UNNORM_ERROR_NUMERIC, "the loadings are far beyond the columns' deviations");
    un_cholesky_invert(k, inverse);
    un_gemm_f64(UN_A_B, k, d, k, inverse, product, 0, direction);
    un_gemm_f64(UN_A_BT, k, k, d, direction, l, 0, overlap);
    un_gemm_f64(UN_A_B, k, k, k, overlap, inverse, 0, turn);
    un_scale(k * k, -0.5, turn);
    un_gemm_f64(UN_A_B, k, d, k, turn, l, 1, direction);
    return UNNORM_OK;
}

unnorm_status un_minres_maximize(const un_minres *minres, unnorm_model *model,
                                 const double *statistics, un_em_step *step) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[FACTOR_N_COMPONENTS];
    double *loadings = un_values(model, FACTOR_LOADINGS);
    UN_ARENA(arena);
    double *l = un_matrix(&arena, k, d), *direction = un_matrix(&arena, k, d);
    double *trial = un_matrix(&arena, k, d), *unused = un_matrix(&arena, k, d);
    UN_TRY(arena.status);
    scale_columns(minres, k, statistics, step->gradient);
    un_scale(k * d, -2, step->gradient);
    step->has_gradient = true;
    scale_columns(minres, k, loadings, l);
    UN_TRY(find_direction(k, d, l, statistics, direction));
    for (int halvings = 0; halvings < MOST_HALVINGS; halvings++) {
        un_copy(k * d, l, trial);
        un_add_scaled(k * d, 1, direction, trial);
        double objective = 0;
        UN_TRY(measure(minres, k, trial, &objective, unused));
        const double promised = 2 * un_dot(k * d, statistics, direction);
        if (objective <= step->objective - promised / 10 + step->rounding)
            break;
        un_scale(k * d, 0.5, direction);
    }
    for (int64_t i = 0; i < k * d; i++)
        loadings[i] = trial[i] * sqrt(minres->fit->scatter.variances[i % d]);
    un_minres_set_noise(minres, model);
    return UNNORM_OK;
}
