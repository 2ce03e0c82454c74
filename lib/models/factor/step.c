/* The M-step regresses each column on u = (v, 1), over the rows that have it. Two changes keep EM
 * from slowing down where the noise is small:
 *
 * - The factors' own mean and covariance are fitted too, and then folded into the mean and the
 *   loadings (parameter expansion; Liu, Rubin and Wu 1998).
 * - EM moves ψⱼ by sⱼ² of its Newton step, where sⱼ is the share of noise in what the other columns
 *   cannot predict of column j. So it never reaches a Heywood case, where sⱼ → 0. A column of small
 *   sⱼ gets a longer step, which is kept only if the likelihood rises.
 */
#include "models/factor/step.h"

#include <math.h>

#include "models/factor/posterior.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

/* A column moves as if its sⱼ were at least this. */
static const double LEAST_SHARE = 0.3;

/* A factor that starts at zero would stay there, so each has at least this gᵀψ⁻¹g. */
static const double LEAST_STRENGTH = 0.01;

/* If ψ^−½ C ψ^−½ has eigenvalues λ and eigenvectors q, the best rows of G are √(λ − 1) ψ^½ q. */
static unnorm_status start_loadings(const un_factor_fit *fit, unnorm_model *model) {
    UN_TRY(un_make_array(model, FACTOR_LOADINGS));
    UN_ARENA(arena);
    un_factors f;
    UN_TRY(un_factors_of(model, &arena, &f));
    double *scales = un_vector(&arena, f.d), *loadings = un_values(model, FACTOR_LOADINGS);
    UN_TRY(arena.status);
    for (int64_t j = 0; j < f.d; j++)
        scales[j] = 1 / sqrt(f.noise[j]);
    un_axes found;
    double rest = 0;
    UN_TRY(un_scatter_axes(&fit->scatter, scales, f.k, &arena, &found, &rest));
    for (int64_t a = 0; a < un_min(f.k, found.rank); a++) {
        const double length = sqrt(fmax(found.variances[a] - 1, LEAST_STRENGTH));
        for (int64_t j = 0; j < f.d; j++)
            loadings[a * f.d + j] = length * found.axes[a * f.d + j] / scales[j];
    }
    return UNNORM_OK;
}

unnorm_status un_factor_start(const un_factor_fit *fit, unnorm_model *model) {
    if (!un_values(model, FACTOR_MEAN)) {
        UN_TRY(un_make_array(model, FACTOR_MEAN));
        un_copy(fit->scatter.n_cols, fit->scatter.mean, un_values(model, FACTOR_MEAN));
    }
    return un_values(model, FACTOR_LOADINGS) ? UNNORM_OK : start_loadings(fit, model);
}

bool un_factor_project(void *state, unnorm_model *model) {
    const un_factor_fit *fit = state;
    double *noise = un_values(model, FACTOR_NOISE);
    for (int64_t j = 0; j < un_length(model, FACTOR_NOISE); j++)
        noise[j] = fmax(noise[j], fit->floors[j]);
    return true;
}

/* Unpacks the rows and columns from `first` up to `end`. */
static void unpack(const double *packed, int64_t first, int64_t end, double *square) {
    const int64_t side = end - first;
    for (int64_t a = 0; a < side; a++)
        for (int64_t b = 0; b <= a; b++)
            square[a * side + b] = square[b * side + a] =
                packed[un_triangle(first + a) + first + b];
}

/* For the coefficients θ = (gⱼ, 0) of each column, with A = E uuᵀ and b = E u r. */
typedef struct regression {
    double *slopes;   /* b − Aθ, (k + 1) × d */
    double *changes;  /* The step in θ, likewise; 0 in the rows that are fixed. */
    double *observed; /* The share of the weight that has the column. */
    double *before;   /* E (r − θ·u)² */
    double *after;    /* The same after the step. */
} regression;

/* Regresses the n columns from j on, which share their moments, on entries `first` to `end` of u.
 */
static unnorm_status regress_columns(const un_factors *f, const un_expectations *e,
                                     const double *moments, int64_t j, int64_t n, int64_t first,
                                     int64_t end, double *work, regression *r) {
    const int64_t d = f->d, k = f->k, n_free = end - first;
    double *a = work, *theta = a + (k + 1) * (k + 1), *slopes = theta + (k + 1) * n;
    unpack(moments, 0, k + 1, a);
    for (int64_t c = 0; c < k; c++)
        un_copy(n, f->loadings + c * d + j, theta + c * n);
    un_fill(n, 0, theta + k * n);
    un_gemm_f64(UN_A_B, k + 1, n, k + 1, a, theta, 0, slopes);
    un_fill(n, a[k * (k + 1) + k], r->observed + j);
    un_copy(n, e->squares + j, r->before + j);
    for (int64_t c = 0; c <= k; c++) {
        for (int64_t i = 0; i < n; i++) {
            const double b = e->cross[c * d + j + i];
            r->slopes[c * d + j + i] = slopes[c * n + i] = b - slopes[c * n + i];
            r->before[j + i] -= theta[c * n + i] * (b + slopes[c * n + i]);
        }
    }
    un_copy(n, r->before + j, r->after + j);
    if (n_free == 0)
        return UNNORM_OK;

    unpack(moments, first, end, a);
    if (un_cholesky(n_free, a) < n_free)
        return UN_FAIL(UNNORM_ERROR_NUMERIC,
                       "column %" PRId64 " has too few cells to fit %" PRId64 " loadings", j, k);
    un_cholesky_invert(n_free, a);
    un_gemm_f64(UN_A_B, n_free, n, n_free, a, slopes + first * n, 0, theta + first * n);
    for (int64_t c = first; c < end; c++) {
        un_copy(n, theta + c * n, r->changes + c * d + j);
        for (int64_t i = 0; i < n; i++)
            r->after[j + i] -= theta[c * n + i] * slopes[c * n + i];
    }
    return UNNORM_OK;
}

static unnorm_status regress(const unnorm_model *model, const un_factors *f,
                             const un_expectations *e, un_arena *arena, regression *r) {
    const int64_t d = f->d, k = f->k, n = e->column_moments ? 1 : d;
    const int64_t first = un_is_fixed(model, FACTOR_LOADINGS) ? k : 0;
    const int64_t end = un_is_fixed(model, FACTOR_MEAN) ? k : k + 1;
    *r = (regression){un_matrix(arena, k + 1, d), un_matrix(arena, k + 1, d), un_vector(arena, d),
                      un_vector(arena, d), un_vector(arena, d)};
    double *work = un_matrix(arena, k + 1, k + 1 + 2 * n);
    UN_TRY(arena->status);
    for (int64_t j = 0; j < d; j += n) {
        const double *moments =
            e->column_moments ? e->column_moments + j * un_triangle(k + 1) : e->moments;
        UN_TRY(regress_columns(f, e, moments, j, n, first, end, work, r));
    }
    return UNNORM_OK;
}

/* Factors of mean η and covariance Γ are standard ones under mean + Gᵀη and Γ^½ G. */
static unnorm_status fold_in_factors(const un_expectations *e, bool with_mean, un_factors *f) {
    const int64_t d = f->d, k = f->k;
    const double *eta = e->moments + un_triangle(k);
    UN_ARENA(arena);
    double *gamma = un_matrix(&arena, k, k), *eigenvalues = un_vector(&arena, k);
    double *turned = un_matrix(&arena, k, d);
    UN_TRY(arena.status);
    unpack(e->moments, 0, k, gamma);
    for (int64_t a = 0; with_mean && a < k; a++) {
        un_add_scaled(k, -eta[a], eta, gamma + a * k);
        un_add_scaled(d, eta[a], f->loadings + a * d, f->mean);
    }
    UN_TRY(un_symmetric_eigen(k, gamma, eigenvalues));
    un_gemm_f64(UN_A_B, k, d, k, gamma, f->loadings, 0, turned);
    for (int64_t a = 0; a < k; a++)
        un_scale(d, sqrt(fmax(eigenvalues[a], 0)), turned + a * d);
    un_gemm_f64(UN_AT_B, k, d, k, gamma, turned, 0, f->loadings);
    return UNNORM_OK;
}

static unnorm_status move_loadings(unnorm_model *model, const un_expectations *e,
                                   const regression *r, un_factors *f, double *gradient) {
    const int64_t d = f->d, k = f->k;
    for (int64_t c = 0; c <= k; c++)
        if (!un_is_fixed(model, c < k ? FACTOR_LOADINGS : FACTOR_MEAN))
            for (int64_t j = 0; j < d; j++)
                gradient[c * d + j] = -r->slopes[c * d + j] / f->noise[j];
    un_add_scaled((k + 1) * d, 1, r->changes, f->loadings);
    if (!un_is_fixed(model, FACTOR_LOADINGS))
        UN_TRY(fold_in_factors(e, !un_is_fixed(model, FACTOR_MEAN), f));
    un_copy(k * d, f->loadings, un_values(model, FACTOR_LOADINGS));
    un_copy(d, f->mean, un_values(model, FACTOR_MEAN));
    return UNNORM_OK;
}

static double total(int64_t n, const double *x) {
    double sum = 0;
    for (int64_t i = 0; i < n; i++)
        sum += x[i];
    return sum;
}

/* Each entry of the model's noise serves `width` columns. Leaves EM's noise in the model and the
 * longer step's in the fit, and says whether they differ. */
static bool move_noise(const un_factor_fit *fit, unnorm_model *model, const un_expectations *e,
                       const regression *r, double *gradient) {
    const int64_t length = un_length(model, FACTOR_NOISE), width = fit->scatter.n_cols / length;
    double *noise = un_values(model, FACTOR_NOISE);
    bool differ = false;
    for (int64_t j = 0; j < length; j++) {
        const double psi = noise[j], floor = fit->floors[j];
        const double observed = total(width, r->observed + j);
        const double before = total(width, r->before + j) / observed;
        const double share = 1 - (before - total(width, e->misfits + j) / observed) / psi;
        const double boost = pow(LEAST_SHARE / fmin(fmax(share, 1e-9), LEAST_SHARE), 2);
        const double plain = total(width, r->after + j) / observed;
        const double longer = fmax(plain + (boost - 1) * (before - psi), floor);
        noise[j] = fmax(plain, floor);
        gradient[j] =
            longer == floor && psi == floor ? 0 : observed * (1 - before / psi) / (2 * psi);
        un_fill(width, longer, fit->long_step + j);
        differ |= longer != noise[j];
    }
    return differ;
}

unnorm_status un_factor_maximize(void *state, unnorm_model *model, const double *statistics,
                                 un_em_step *step) {
    un_factor_fit *fit = state;
    UN_ARENA(arena);
    un_factors f;
    regression r;
    UN_TRY(un_factors_of(model, &arena, &f));
    const un_expectations e = un_expectations_in(fit, f.k, statistics);
    step->has_gradient = true;
    UN_TRY(regress(model, &f, &e, &arena, &r));
    UN_TRY(move_loadings(model, &e, &r, &f, step->gradient));
    fit->has_long_step = !un_is_fixed(model, FACTOR_NOISE) &&
                         move_noise(fit, model, &e, &r, step->gradient + (f.k + 1) * f.d);
    return UNNORM_OK;
}

unnorm_status un_factor_line_search(void *state, unnorm_model *model, un_training *training,
                                    const un_em_step *step) {
    (void)training;
    const un_factor_fit *fit = state;
    if (!fit->has_long_step)
        return UNNORM_OK;
    UN_ARENA(arena);
    un_factors f;
    double objective = 0;
    UN_TRY(un_factors_of(model, &arena, &f));
    f.noise = fit->long_step;
    UN_TRY(un_factor_measure(fit, &f, &objective));
    UN_TRY(un_comm_broadcast(&fit->dataset->comm, &objective, 1));
    if (objective < step->objective)
        un_copy(un_length(model, FACTOR_NOISE), f.noise, un_values(model, FACTOR_NOISE));
    return UNNORM_OK;
}
