/* Approximations of the inverse Hessian of the ICA models' losses. */
#include "models/ica/ica.h"

#include <math.h>

#include "core/parameters.h"
#include "models/ica/curvature.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

static void fill_diagonal(const unnorm_model *model, int64_t k, double for_filter, double for_gain,
                          double *diagonal) {
    const int64_t m = model->sizes[UN_N_COMPONENTS];
    const int64_t rows = un_free_offset(model, ICA_WHITENED_FILTERS);
    const int64_t gains = un_free_offset(model, ICA_GAINS);
    if (rows >= 0)
        un_fill(m, for_filter, diagonal + rows + k * m);
    if (gains >= 0)
        diagonal[gains + k] = for_gain;
}

/* The curvature in a filter's direction, and in the logarithm of its scale, grows about as the
 * square of that scale. The floor keeps a fading filter from taking wild steps. */
unnorm_status un_ica_preconditioner(const unnorm_model *model, un_arena *arena,
                                    un_preconditioner *preconditioner) {
    (void)arena;
    for (int64_t k = 0; k < model->sizes[ICA_N_FILTERS]; k++) {
        const double flatness = 1 / (0.1 + pow(un_values(model, ICA_GAINS)[k], 2));
        fill_diagonal(model, k, flatness, flatness, preconditioner->diagonal);
    }
    return UNNORM_OK;
}

/* Overcomplete filters share one stiff thing, the Gaussian part of the density, which is about
 * WᵀAW for A = diag α. With a curvature cₖ for each filter alone, a step δ costs about
 *
 *     Σ cₖ|δₖ|² + |sym(WᵀAδ)|²,
 *
 * where a change of gain counts as a step along the filter. By Woodbury's identity the inverse of
 * that form takes δ = C⁻¹g to δ − C⁻¹AWS, where S + sym(MS) = sym(WᵀAδ) and M = WᵀAC⁻¹AW. That
 * equation is diagonal on the eigenvectors of M. */
typedef struct frame {
    int64_t n_filters, m;
    int64_t rows, gains; /* Offsets in the free vector. */
    double *w;
    double *pull, *push; /* AW and C⁻¹AW */
    double *axes, *eigenvalues;
    double *s, *work, *along;
} frame;

static void solve_for_s(const frame *f) {
    const int64_t m = f->m;
    un_gemm_f64(UN_A_B, m, m, m, f->axes, f->s, 0, f->work);
    un_gemm_f64(UN_A_BT, m, m, m, f->work, f->axes, 0, f->s);
    for (int64_t i = 0; i < m; i++)
        for (int64_t j = 0; j <= i; j++)
            f->s[i * m + j] = f->s[j * m + i] =
                -(f->s[i * m + j] + f->s[j * m + i]) / (2 + f->eigenvalues[i] + f->eigenvalues[j]);
    un_gemm_f64(UN_AT_B, m, m, m, f->axes, f->s, 0, f->work);
    un_gemm_f64(UN_A_B, m, m, m, f->work, f->axes, 0, f->s);
}

/* Gives a filter's step the part `along` that filter, and returns the part that it had. */
static double exchange_part(const frame *f, int64_t k, double along, double *steps) {
    const double had = un_dot(f->m, f->w + k * f->m, steps + k * f->m);
    un_add_scaled(f->m, along - had, f->w + k * f->m, steps + k * f->m);
    return had;
}

static void correct(const void *state, double *v) {
    const frame *f = state;
    double *steps = v + f->rows;
    for (int64_t k = 0; k < f->n_filters; k++)
        f->along[k] = exchange_part(f, k, f->gains < 0 ? 0 : v[f->gains + k] / GAIN_SHARE, steps);
    un_gemm_f64(UN_AT_B, f->m, f->m, f->n_filters, f->pull, steps, 0, f->s);
    solve_for_s(f);
    un_gemm_f64(UN_A_B, f->n_filters, f->m, f->m, f->push, f->s, 1, steps);
    for (int64_t k = 0; k < f->n_filters; k++) {
        const double growth = exchange_part(f, k, f->along[k], steps);
        if (f->gains >= 0)
            v[f->gains + k] = GAIN_SHARE * growth;
    }
}

unnorm_status un_overcomplete_ica_preconditioner(const unnorm_model *model, un_arena *arena,
                                                 un_preconditioner *preconditioner) {
    const int64_t n_filters = model->sizes[ICA_N_FILTERS], m = model->sizes[UN_N_COMPONENTS];
    const double *alpha = un_values(model, ICA_GAINS);
    for (int64_t k = 0; k < n_filters; k++)
        fill_diagonal(model, k, flatness_of(alpha[k]),
                      GAIN_SHARE * GAIN_SHARE * flatness_of(alpha[k]), preconditioner->diagonal);
    if (!un_is_free(model, ICA_WHITENED_FILTERS))
        return UNNORM_OK;

    frame *f = un_take(arena, 1, sizeof *f);
    UN_TRY(arena->status);
    *f = (frame){n_filters, m, un_free_offset(model, ICA_WHITENED_FILTERS),
                 un_free_offset(model, ICA_GAINS)};
    double **tall[] = {&f->w, &f->pull, &f->push}, **square[] = {&f->axes, &f->s, &f->work};
    for (int i = 0; i < 3; i++) {
        *tall[i] = un_matrix(arena, n_filters, m);
        *square[i] = un_matrix(arena, m, m);
    }
    f->eigenvalues = un_vector(arena, m);
    f->along = un_vector(arena, n_filters);
    UN_TRY(arena->status);
    un_copy(n_filters * m, un_values(model, ICA_WHITENED_FILTERS), f->w);
    for (int64_t k = 0; k < n_filters; k++) {
        un_add_scaled(m, alpha[k], f->w + k * m, f->pull + k * m);
        un_add_scaled(m, flatness_of(alpha[k]), f->pull + k * m, f->push + k * m);
    }
    un_gemm_f64(UN_AT_B, m, m, n_filters, f->pull, f->push, 0, f->axes);
    preconditioner->correct = correct;
    preconditioner->state = f;
    return un_symmetric_eigen(m, f->axes, f->eigenvalues);
}
