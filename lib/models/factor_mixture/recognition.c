#include "models/factor_mixture/recognition.h"

#include <float.h>
#include <math.h>

#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

/* The expanded form is used if the terms that cancel in it are below this, plus so much a column.
 */
static const double MOST_CANCELLED = 1e5, MOST_CANCELLED_PER_COLUMN = 1e3;

/* Writes T, then m/ψ, and their products with m. `work` has room for q × q and for d. */
static void expand(const un_factors *f, const un_posterior *posterior, const double *centre,
                   double *work, double *linear, double *offsets) {
    const int64_t d = f->d, q = f->k;
    double *l = work, *m = work + q * q;
    un_gemm_f64(UN_A_BT, q, q, d, posterior->weighted, f->loadings, 0, l);
    for (int64_t a = 0; a < q; a++)
        l[a * q + a] += 1;
    un_cholesky(q, l);
    un_invert_lower(q, l);
    un_gemm_f64(UN_A_B, q, d, q, l, posterior->weighted, 0, linear);
    for (int64_t j = 0; j < d; j++) {
        m[j] = f->mean[j] - centre[j];
        linear[q * d + j] = m[j] / f->noise[j];
    }
    for (int64_t a = 0; a <= q; a++)
        offsets[a] = un_dot(d, linear + a * d, m);
}

static un_needs needs_of(const un_mfa_state *s) {
    const int64_t d = s->d, q = s->q;
    const un_needs factor = s->analysers->posterior.needs;
    const int64_t in_strip =
        3 * d + s->k * (q + 2) + 2 * q + 4 + un_triangle(q + 1) + factor.panels;
    return (un_needs){.flops_per_row =
                          (double)d * (double)(2 * s->k * (q + 2) + 4 * q + 16) + 40 * (double)s->k,
                      .panels = s->k + 2,
                      .reals = un_plus(un_times(in_strip, MFA_STRIP), factor.reals)};
}

unnorm_status un_mfa_bind(const unnorm_model *model, un_arena *arena, un_mfa_state *state) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[MFA_N_COMPONENTS];
    const int64_t q = model->sizes[MFA_N_FACTORS];
    un_mfa_analyser *analysers = un_take(arena, k, sizeof *analysers);
    double *precisions = un_matrix(arena, k, d), *linear = un_matrix(arena, k * (q + 1), d);
    double *offsets = un_matrix(arena, k, q + 1), *work = un_vector(arena, q * q + d);
    UN_TRY(arena->status);
    const double *centre = un_mfa_component(model, un_mfa_heaviest(model)).mean;
    *state = (un_mfa_state){d, k, q, analysers, centre, precisions, linear, offsets};
    for (int64_t c = 0; c < k; c++) {
        const un_factors f = un_mfa_component(model, c);
        un_mfa_analyser *a = &analysers[c];
        UN_TRY(un_posterior_of(&f, arena, &a->posterior));
        a->weight = un_values(model, MFA_WEIGHTS)[c];
        a->log_weight = log(a->weight);
        a->inverse_noise = precisions + c * d;
        a->log_peak = -a->posterior.log_determinant / 2;
        double blur = 0; /* What rounding the cells of a row does to its distance. */
        for (int64_t j = 0; j < d; j++) {
            precisions[c * d + j] = 1 / f.noise[j];
            a->log_peak -= ((const double *)a->posterior.log_noise)[j] / 2;
            blur += f.mean[j] * f.mean[j] * precisions[c * d + j];
        }
        expand(&f, &a->posterior, centre, work, linear + c * (q + 1) * d, offsets + c * (q + 1));
        const double cancelled =
            offsets[c * (q + 1) + q] + un_dot(q * d, a->posterior.weighted, f.loadings);
        a->is_expanded = cancelled < MOST_CANCELLED + MOST_CANCELLED_PER_COLUMN * (double)d;
        state->rounding += a->weight * DBL_EPSILON *
                           (cancelled + DBL_EPSILON * blur + 4 * ((double)d + fabs(a->log_peak)));
    }
    state->needs = needs_of(state);
    return UNNORM_OK;
}
