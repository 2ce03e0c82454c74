/* FastICA's step (Hyvärinen 1999) on minibatches, for more filters than components:
 *
 *     w ← w − E[(g − by) z] / (E g′ − b),    where b = E gy / E y².
 *
 * It takes two products where score matching takes five, and has less noise. In place of
 * orthogonality, each step moves W towards a tight frame, whose WᵀW is a multiple of I. */
#include "models/ica/sparse_frame.h"

#include <math.h>

#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

enum {
    N_STEPS = 36
};

static const double GAUSSIAN_LINEAR_PART = 0.34;

typedef struct frame {
    int64_t n_filters, m;
    double *w;
    double linear_part;
    double *means, *gram;
} frame;

static void normalize_rows(const frame *f, double *rows) {
    for (int64_t k = 0; k < f->n_filters; k++)
        un_scale(f->m, 1 / un_norm(f->m, rows + k * f->m), rows + k * f->m);
}

static unnorm_status find_pulls(const frame *f, un_view *batch) {
    UN_ARENA(arena);
    const int64_t n = f->n_filters * f->m;
    const un_frame_state state = {f->n_filters, f->m,
                                  un_as_reals(n, f->w, batch->precision, &arena), f->linear_part};
    UN_TRY(arena.status);
    const un_summand summand = {
        .add = un_frame_kernels_for(batch->precision)->pulls,
        .state = &state,
        .length = FRAME_PULLS + n,
        .needs = {.flops_per_row = 4 * (double)n, .panels = FRAME_FILTERS_IN_A_GROUP}};
    return un_sum_rows(batch, &summand, f->means);
}

/* W ← `rows` (I + M)⁻¹, where M is their Gram matrix with a mean eigenvalue of 1. Near a tight
 * frame this is proportional to M^(−1/2). */
static void tighten(const frame *f, double *rows) {
    const int64_t m = f->m;
    normalize_rows(f, rows);
    un_gemm_f64(UN_AT_B, m, m, f->n_filters, rows, rows, 0, f->gram);
    for (int64_t j = 0; j < m; j++)
        f->gram[j * m + j] += (double)f->n_filters / (double)m;
    if (un_cholesky(m, f->gram) < m)
        return;
    un_cholesky_invert(m, f->gram);
    un_gemm_f64(UN_A_B, f->n_filters, m, m, rows, f->gram, 0, f->w);
    normalize_rows(f, f->w);
}

/* Where the responses are nearly Gaussian the divisor vanishes, so steps are kept to length 1. */
static void take_step(frame *f) {
    const int64_t m = f->m, n = f->n_filters * m;
    const double b = f->means[FRAME_PRODUCT] / f->means[FRAME_SQUARE];
    double *pulls = f->means + FRAME_PULLS;
    for (int64_t at = 0; at < n; at += m)
        un_add_scaled(m, -un_dot(m, f->w + at, pulls + at), f->w + at, pulls + at);
    const double length = un_norm(n, pulls) / sqrt((double)f->n_filters);
    if (!isfinite(b) || !isnormal(length))
        return;
    un_scale(n, -1 / fmax(f->means[FRAME_SLOPE] / (double)f->n_filters - b, length), pulls);
    un_add_scaled(n, 1, f->w, pulls);
    tighten(f, pulls);
    f->linear_part = b;
}

/* With all the weights multiplied by s, the loss is ps + qs²/2. */
static unnorm_status scale_weights(unnorm_model *model, un_view *batch) {
    const int64_t n_filters = model->sizes[ICA_N_FILTERS];
    double once = 0, twice = 0;
    UN_TRY(model->kind->energy->score_matching(model, batch, &once, NULL));
    un_scale(n_filters, 2, un_values(model, ICA_GAINS));
    UN_TRY(model->kind->energy->score_matching(model, batch, &twice, NULL));
    const double q = twice - 2 * once, best = 0.5 - once / q;
    un_scale(n_filters, (isnormal(best) && best > 0 ? best : 1) / 2, un_values(model, ICA_GAINS));
    return UNNORM_OK;
}

unnorm_status un_start_sparse_frame(unnorm_model *model, un_epochs *epochs) {
    UN_ARENA(arena);
    frame f = {model->sizes[ICA_N_FILTERS], model->sizes[UN_N_COMPONENTS],
               un_values(model, ICA_WHITENED_FILTERS), GAUSSIAN_LINEAR_PART};
    f.means = un_vector(&arena, FRAME_PULLS + f.n_filters * f.m);
    f.gram = un_matrix(&arena, f.m, f.m);
    UN_TRY(arena.status);
    un_view *batch = NULL;
    for (int step = 0; step < N_STEPS; step++) {
        UN_TRY(un_epochs_next(epochs, &batch));
        UN_TRY(find_pulls(&f, batch));
        take_step(&f);
        UN_TRY(un_comm_broadcast(&batch->dataset->comm, f.w, f.n_filters * f.m));
    }
    return scale_weights(model, batch);
}
