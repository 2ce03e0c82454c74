/* What a fit reads of the data: their covariance, and the E-step. */
#include <float.h>
#include <math.h>

#include "models/factor/posterior.h"
#include "models/factor/step.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "stats/sparse_scatter.h"

/* As shares of the column's variance. */
static const double SMALL_NOISE = 1e-2, TINY_NOISE = 1e-7;

/* PCA reads the rows once, so it may as well read them often for less. Factor analysis multiplies
 * by C in every step, and forms it if it can. */
static bool keeps_rows_sparse(const unnorm_model *model, const un_dataset *dataset) {
    const int64_t k = model->sizes[FACTOR_N_COMPONENTS];
    if (model->kind == &un_pca)
        return (k > 0 || model->options[PCA_VARIANCE_KEPT] < 1) &&
               un_suits_sparse_scatter(dataset, un_max(k, 1));
    return k > 0 && dataset->n_cols > un_min(dataset->n_rows, UN_MOST_NARROW_COLUMNS) &&
           un_suits_sparse_scatter(dataset, k);
}

unnorm_status un_factor_open(const unnorm_model *model, un_dataset *dataset, un_arena *arena,
                             un_factor_fit *fit) {
    const int64_t d = dataset->n_cols;
    *fit = (un_factor_fit){.dataset = dataset,
                           .floors = un_vector(arena, un_length(model, FACTOR_NOISE)),
                           .long_step = un_vector(arena, d)};
    UN_TRY((keeps_rows_sparse(model, dataset) ? un_sparse_scatter_of
                                              : un_scatter_of)(dataset, arena, &fit->scatter));
    for (int64_t j = 0; j < d; j++)
        fit->mean_variance += fit->scatter.variances[j] / (double)d;
    if (fit->mean_variance == 0)
        return UN_FAIL(UNNORM_ERROR_DATA, "there is no variance to explain: %s",
                       dataset->n_rows == 1 ? "the data have only 1 sample"
                                            : "all the rows that have weight are the same");
    return UNNORM_OK;
}

static un_factor_sums sums_of(const un_factor_fit *fit, int64_t k) {
    return un_factor_sums_of(fit->scatter.n_cols, k, fit->dataset->has_missing);
}

int64_t un_factor_count_statistics(const void *state, const unnorm_model *model) {
    return sums_of(state, model->sizes[FACTOR_N_COMPONENTS]).length;
}

un_expectations un_expectations_in(const un_factor_fit *fit, int64_t k, const double *statistics) {
    const un_factor_sums at = sums_of(fit, k);
    return (un_expectations){.moments = statistics + at.cross - un_triangle(k + 1),
                             .column_moments =
                                 fit->dataset->has_missing ? statistics + at.moments : NULL,
                             .cross = statistics + at.cross,
                             .squares = statistics + at.squares,
                             .misfits = statistics + at.misfits};
}

/* With cells missing, each row has its own posterior, and the step is a pass. */
static unnorm_status expect_from_rows(un_dataset *dataset, const un_factors *f, un_arena *arena,
                                      double *statistics) {
    const int64_t d = f->d, k = f->k, n_pairs = un_triangle(k + 1);
    const un_factor_sums at = un_factor_sums_of(d, k, true);
    un_posterior posterior;
    UN_TRY(un_posterior_of(f, arena, &posterior));
    un_summand summand = {un_factor_kernels_for(UNNORM_DOUBLE)->expect, &posterior, at.length,
                          posterior.needs};
    summand.needs.panels += n_pairs + k + 1;
    summand.needs.flops_per_row += (double)n_pairs * (double)(4 * d + 2 * k);
    un_view centred = un_view_of(dataset, (un_map){.shift = f->mean}, UNNORM_DOUBLE);
    return un_sum_rows(&centred, &summand, statistics);
}

/* A misfit that is taken as a difference loses the digits by which it is smaller than the variance,
 * and the objective then divides it by ψ. So for up to 2k columns of very small noise it is taken
 * again as qᵀSq, where q = 1ⱼ − Wᵀgⱼ gives the column's residual. */
static unnorm_status refine_misfits(const un_scatter *scatter, const un_factors *f,
                                    const double *filters, const double *offset, double *misfits) {
    const int64_t d = f->d, k = f->k;
    UN_ARENA(arena);
    int64_t *columns = un_take(&arena, 2 * k, sizeof *columns), n = 0;
    UN_TRY(arena.status);
    for (int64_t j = 0; j < d && n < 2 * k; j++)
        if (f->noise[j] < SMALL_NOISE * scatter->variances[j])
            columns[n++] = j;
    if (n == 0)
        return UNNORM_OK;
    double *q = un_matrix(&arena, n, d), *cq = un_matrix(&arena, n, d);
    UN_TRY(arena.status);
    for (int64_t i = 0; i < n; i++) {
        q[i * d + columns[i]] = 1;
        for (int64_t a = 0; a < k; a++)
            un_add_scaled(d, -f->loadings[a * d + columns[i]], filters + a * d, q + i * d);
    }
    UN_TRY(un_scatter_apply(scatter, n, q, cq));
    for (int64_t i = 0; i < n; i++)
        misfits[columns[i]] =
            un_dot(d, q + i * d, cq + i * d) + pow(un_dot(d, q + i * d, offset), 2);
    return UNNORM_OK;
}

/* With no cell missing, E v = Wr is linear in the row, so all follows from S = E rrᵀ = C + ooᵀ,
 * where o = E r:
 *
 *     E vr = WS          E vvᵀ = WSWᵀ + P
 *
 * The objective is the kernels' sum of squares, which an error in W changes only to second order.
 */
static unnorm_status expect_from_scatter(const un_scatter *scatter, const un_factors *f,
                                         un_arena *arena, double *statistics) {
    const int64_t d = f->d, k = f->k;
    const un_factor_sums at = un_factor_sums_of(d, k, false);
    un_recognition r;
    UN_TRY(un_recognize(f, arena, &r));
    double *cross = statistics + at.cross, *moments = statistics + at.moments;
    double *squares = statistics + at.squares, *misfits = statistics + at.misfits;
    double *wsw = un_matrix(arena, k, k), *wswg = un_matrix(arena, k, d);
    UN_TRY(arena->status);
    double *offset = cross + k * d, *factor_means = moments + un_triangle(k);
    for (int64_t j = 0; j < d; j++) {
        offset[j] = scatter->mean[j] - f->mean[j];
        misfits[j] = squares[j] = scatter->variances[j] + offset[j] * offset[j];
    }
    UN_TRY(un_scatter_apply(scatter, k, r.filters, cross));
    for (int64_t a = 0; a < k; a++) {
        factor_means[a] = un_dot(d, r.filters + a * d, offset);
        un_add_scaled(d, factor_means[a], offset, cross + a * d);
    }
    factor_means[k] = 1;
    un_gemm_f64(UN_A_BT, k, k, d, cross, r.filters, 0, wsw);
    un_gemm_f64(UN_A_B, k, d, k, wsw, f->loadings, 0, wswg);

    double sum = r.log_determinant;
    for (int64_t a = 0; a < k; a++) {
        sum += wsw[a * k + a];
        for (int64_t b = 0; b <= a; b++)
            moments[un_triangle(a) + b] = wsw[a * k + b] + r.covariance[a * k + b];
        for (int64_t j = 0; j < d; j++)
            misfits[j] += f->loadings[a * d + j] * (wswg[a * d + j] - 2 * cross[a * d + j]);
    }
    UN_TRY(refine_misfits(scatter, f, r.filters, offset, misfits));
    for (int64_t j = 0; j < d; j++)
        sum += log(2 * M_PI * f->noise[j]) + misfits[j] / f->noise[j];
    statistics[at.log_likelihood] = -sum / 2;
    return UNNORM_OK;
}

static unnorm_status expect(const un_factor_fit *fit, const un_factors *f, un_arena *arena,
                            double *statistics, double *objective) {
    UN_TRY(fit->dataset->has_missing ? expect_from_rows(fit->dataset, f, arena, statistics)
                                     : expect_from_scatter(&fit->scatter, f, arena, statistics));
    *objective = -statistics[sums_of(fit, f->k).log_likelihood];
    return UNNORM_OK;
}

unnorm_status un_factor_measure(const un_factor_fit *fit, const un_factors *factors,
                                double *objective) {
    UN_ARENA(arena);
    double *statistics = un_vector(&arena, sums_of(fit, factors->k).length);
    UN_TRY(arena.status);
    return expect(fit, factors, &arena, statistics, objective);
}

/* The covariance has its own rounding, which the objective divides by ψ. Where that matters this
 * gives it, and otherwise 0. */
static double rounding_of(const un_factor_fit *fit, const un_factors *f) {
    double sum = 0;
    for (int64_t j = 0; !fit->dataset->has_missing && j < f->d; j++)
        if (f->noise[j] < TINY_NOISE * fit->scatter.variances[j])
            sum += fit->scatter.variances[j] / f->noise[j];
    return DBL_EPSILON * sum;
}

unnorm_status un_factor_expect(void *state, unnorm_model *model, un_training *training,
                               double *statistics, un_em_step *step) {
    (void)training;
    const un_factor_fit *fit = state;
    UN_ARENA(arena);
    un_factors f;
    UN_TRY(un_factors_of(model, &arena, &f));
    step->rounding = rounding_of(fit, &f);
    step->has_statistics = true;
    return expect(fit, &f, &arena, statistics, &step->objective);
}
