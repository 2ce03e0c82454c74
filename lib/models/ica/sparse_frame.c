/* FastICA's step (Hyvärinen 1999) on minibatches, for more filters than components:
 *
 *     w ← w − E[(g − by) z] / (E g′ − b),    where b = E gy / E y².
 *
 * It takes two products where score matching takes five, and has less noise. In place of
 * orthogonality, each step moves W towards a tight frame, whose WᵀW is a multiple of I. */
#include "models/ica/sparse_frame.h"

#include <float.h>
#include <math.h>

#include "models/ica/bands.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

enum {
    N_STEPS = 54
};

static const double GAUSSIAN_LINEAR_PART = 0.34;

typedef struct frame {
    int64_t n_filters, m;
    double *w;
    double linear_part, divisor;
    double *means, *gram;
    float *moved, *tightened, *square;
} frame;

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

/* Where the responses are nearly Gaussian the divisor vanishes, so no step is longer than 1. */
static void move_filters(const void *context, int64_t first, int64_t count, float *gram) {
    const frame *f = context;
    const int64_t m = f->m;
    for (int64_t k = first; k < first + count; k++) {
        const double *w = f->w + k * m;
        double *pull = f->means + FRAME_PULLS + k * m;
        un_add_scaled(m, -un_dot(m, w, pull), w, pull);
        const double length = un_norm(m, pull), divisor = fmax(fmax(f->divisor, length), DBL_MIN);
        const double kept = 1 / hypot(1, length / divisor), pulled = kept / divisor;
        for (int64_t j = 0; j < m; j++)
            f->moved[k * m + j] = (float)(kept * w[j] - pulled * pull[j]);
    }
    un_gemm_f32(UN_AT_B, m, m, count, f->moved + first * m, f->moved + first * m, 0, gram);
}

static void tighten_filters(const void *context, int64_t first, int64_t count, float *part) {
    (void)part;
    const frame *f = context;
    const int64_t m = f->m;
    un_gemm_f32(UN_A_B, count, m, m, f->moved + first * m, f->square, 0, f->tightened + first * m);
    for (int64_t k = first; k < first + count; k++) {
        double *w = f->w + k * m;
        for (int64_t j = 0; j < m; j++)
            w[j] = f->tightened[k * m + j];
        un_scale(m, 1 / un_norm(m, w), w);
    }
}

/* After the move, W ← W (I + M)⁻¹, where M is WᵀW with a mean eigenvalue of 1. Near a tight frame
 * that factor is proportional to M^(−1/2). */
static unnorm_status take_step(frame *f) {
    const int64_t m = f->m;
    const double b = f->means[FRAME_PRODUCT] / f->means[FRAME_SQUARE];
    f->divisor = f->means[FRAME_SLOPE] / (double)f->n_filters - b;
    UN_TRY(un_for_bands(f->n_filters, move_filters, f, m * m, f->square));
    for (int64_t i = 0; i < m * m; i++)
        f->gram[i] = f->square[i];
    for (int64_t j = 0; j < m; j++)
        f->gram[j * m + j] += (double)f->n_filters / (double)m;
    if (!isfinite(b + un_largest(m * m, f->gram)) || un_cholesky(m, f->gram) < m)
        return UNNORM_OK;
    un_cholesky_invert(m, f->gram);
    for (int64_t i = 0; i < m * m; i++)
        f->square[i] = (float)f->gram[i];
    f->linear_part = b;
    return un_for_bands(f->n_filters, tighten_filters, f, 0, NULL);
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
    f.moved = un_take(&arena, f.n_filters * f.m, sizeof(float));
    f.tightened = un_take(&arena, f.n_filters * f.m, sizeof(float));
    f.square = un_take(&arena, f.m * f.m, sizeof(float));
    UN_TRY(arena.status);
    un_view *batch = NULL;
    for (int step = 0; step < N_STEPS; step++) {
        UN_TRY(un_epochs_next(epochs, &batch));
        UN_TRY(find_pulls(&f, batch));
        UN_TRY(take_step(&f));
        UN_TRY(un_comm_broadcast(&batch->dataset->comm, f.w, f.n_filters * f.m));
    }
    return scale_weights(model, batch);
}
