/* EM for Gaussian components. With N = E r, δ = E[r u]/N and S = E[r u uᵀ]/N, all about the present
 * means:
 *
 *     μ ← μ + δ      ∂/∂μ = −N P δ
 *     Σ ← S − δδᵀ    ∂/∂Σ = −N P (S − Σ) P / 2
 *
 * A shared Σ sums N S over the components; a diagonal one keeps its diagonal, and a scalar the mean
 * of that. The floor, and whatever else the constraint asks, come after (restrict.h). */
#include <float.h>
#include <math.h>

#include "models/mixture/fitting.h"
#include "models/mixture/pruning.h"
#include "models/mixture/restrict.h"
#include "numeric/blas.h"
#include "numeric/dense.h"

/* Leaving out responsibilities below this many πₖ moves the M-step by about as much. Since that
 * step is a maximum, the likelihood loses only the square. It saves time only in many columns. */
static const double LEAST_SHARE = 1e-10;

enum {
    MOST_COLUMNS_TO_KEEP_ALL = 16,
    /* Chunks are long enough to repay merging their sums, but still give many threads work. */
    FLOPS_PER_MERGED_SUM = 4000,
    LEAST_CHUNKS = 32
};

static int64_t count_statistics(const un_mixture_layout *layout) {
    return un_mixture_sums_of(layout).length;
}

static int64_t count_parameters(const unnorm_model *model) {
    const int64_t n = model->sizes[MIXTURE_N_COMPONENTS], d = model->sizes[UN_N_FEATURES];
    const int64_t in_covariances =
        un_constraint_count_parameters(un_mixture_constraint_of(model), n, d);
    return (un_is_fixed(model, MIXTURE_MEANS) ? 0 : n * d) +
           (un_is_fixed(model, MIXTURE_COVARIANCES) ? 0 : in_covariances);
}

static unnorm_status factorize(const un_mixture_fit *fit, const unnorm_model *model) {
    return un_mixture_invert(model, MIXTURE_COVARIANCES, fit->factors.factors,
                             fit->factors.precisions);
}

static unnorm_status prepare(const un_mixture_fit *fit, const unnorm_model *model) {
    UN_TRY(factorize(fit, model));
    un_mixture_log_peaks(model, fit->factors.factors, fit->factors.log_peaks);
    return UNNORM_OK;
}

static bool suits_float(const un_mixture_fit *fit, const unnorm_model *model) {
    return un_mixture_suits_float(model, fit->factors.factors, fit->medians);
}

static unnorm_status sum_rows(un_mixture_fit *fit, const unnorm_model *model, un_view *view,
                              bool with_moments, double least_share, double *statistics) {
    UN_ARENA(arena);
    un_mixture_state state;
    UN_TRY(un_mixture_bind_fit(fit, model, view, &arena, &state));
    state.with_moments = with_moments;
    state.least_share = least_share;
    UN_TRY(un_mixture_bind_pruning(&state, fit->live_terms, view, &arena));
    un_summand summand = {
        state.pruning ? un_pruning_kernels_for(UNNORM_DOUBLE)->expect
                      : un_mixture_kernels_for(view->precision)->expect,
        &state, with_moments ? fit->component->count_statistics(&fit->layout) : MIXTURE_COUNTS,
        un_mixture_needs(&state)};
    summand.needs.chunk_rows =
        un_min(view->dataset->n_rows / LEAST_CHUNKS,
               FLOPS_PER_MERGED_SUM * summand.length / (int64_t)summand.needs.flops_per_row);
    UN_TRY(un_sum_rows(view, &summand, statistics));
    fit->live_terms = statistics[MIXTURE_LIVE_TERMS];
    return UNNORM_OK;
}

/* What was left out is not small beside a component whose weight has just collapsed. */
static unnorm_status expect(un_mixture_fit *fit, const unnorm_model *model, un_view *view,
                            bool with_moments, double *statistics) {
    const bool skips = with_moments && fit->layout.d > MOST_COLUMNS_TO_KEEP_ALL;
    UN_TRY(sum_rows(fit, model, view, with_moments, skips ? LEAST_SHARE : 0, statistics));
    const double *weights = un_values(model, MIXTURE_WEIGHTS);
    for (int64_t k = 0; skips && k < fit->layout.n_components; k++)
        if (statistics[MIXTURE_COUNTS + k] < 1e-3 * weights[k])
            return sum_rows(fit, model, view, true, 0, statistics);
    return UNNORM_OK;
}

/* Rounding Σ's entries moves log det Σ by about ε Σⱼ ΣⱼⱼPⱼⱼ, which is large if Σ is
 * ill-conditioned. */
static double rounding(const un_mixture_fit *fit, const unnorm_model *model, double objective) {
    const un_mixture_layout *layout = &fit->layout;
    double sum = fabs(objective);
    for (int64_t k = 0; k < layout->n_components; k++)
        for (int64_t j = 0, at = k * layout->stride; j < layout->d;
             j++, at += layout->diagonal_step)
            sum += un_values(model, MIXTURE_WEIGHTS)[k] *
                   un_values(model, MIXTURE_COVARIANCES)[at] * fit->factors.precisions[at];
    return 4 * DBL_EPSILON * sum;
}

/* Leaves δ in the fit's `shifts`. A component with no rows stays where it is. */
static void update_mean(const un_mixture_fit *fit, const double *statistics, int64_t k,
                        double *mean, double *gradient) {
    const un_mixture_layout *layout = &fit->layout;
    const un_mixture_sums at = un_mixture_sums_of(layout);
    const int64_t d = layout->d;
    const double *precision = fit->factors.precisions + k * layout->stride;
    const double count = statistics[at.counts + k];
    double *delta = fit->shifts + k * d;
    un_copy(d, statistics + at.firsts + k * d, delta);
    for (int64_t j = 0; gradient && j < d; j++)
        gradient[j] = layout->matrices ? -un_dot(d, precision + j * d, delta)
                                       : -precision[j * layout->diagonal_step] * delta[j];
    un_scale(d, count > 0 ? 1 / count : 0, delta);
    un_add_scaled(d, 1, delta, mean);
}

/* N for covariance `index`. */
static double count_of(const un_mixture_layout *layout, const double *counts, int64_t index) {
    double count = 0;
    for (int64_t k = index; k < un_components_end(layout, index); k++)
        count += counts[k];
    return count;
}

/* The part of one column's variance in a stored one. */
static double column_share(const un_mixture_layout *layout) {
    return layout->scalars ? 1 / (double)layout->d : 1;
}

/* Writes δδᵀ for covariance `index`, as that is stored. */
static void outer_shifts(const un_mixture_fit *fit, const double *counts, int64_t index,
                         double *outer) {
    const un_mixture_layout *layout = &fit->layout;
    const int64_t d = layout->d;
    const double count = count_of(layout, counts, index), share = column_share(layout);
    un_fill(layout->length, 0, outer);
    for (int64_t k = index; k < un_components_end(layout, index); k++) {
        const double *delta = fit->shifts + k * d, part = counts[k] / count;
        for (int64_t j = 0; layout->matrices && j < d; j++)
            un_add_scaled(d, part * delta[j], delta, outer + j * d);
        for (int64_t j = 0; !layout->matrices && j < d; j++)
            outer[j * layout->diagonal_step] += share * part * delta[j] * delta[j];
    }
}

/* Writes S − δδᵀ, likewise. */
static void scatter(const un_mixture_fit *fit, const double *statistics, int64_t index,
                    double *within) {
    const un_mixture_layout *layout = &fit->layout;
    const un_mixture_sums at = un_mixture_sums_of(layout);
    const int64_t d = layout->d;
    const double *counts = statistics + at.counts;
    const double *seconds = statistics + at.seconds + index * at.second_stride;
    const double count = count_of(layout, counts, index), share = column_share(layout);
    if (layout->matrices) {
        double *outer = fit->work;
        outer_shifts(fit, counts, index, outer);
        for (int64_t i = 0; i < d; i++)
            for (int64_t j = 0; j <= i; j++)
                within[i * d + j] = within[j * d + i] =
                    seconds[i * d + j] / count - outer[i * d + j];
        return;
    }
    un_fill(layout->length, 0, within);
    for (int64_t k = index; k < un_components_end(layout, index);
         k++, seconds += at.second_stride) {
        const double *delta = fit->shifts + k * d, part = counts[k] / count;
        for (int64_t j = 0; j < d; j++)
            within[j * layout->diagonal_step] +=
                share * (seconds[j] / count - part * delta[j] * delta[j]);
    }
}

/* The likeliest covariance `index` that its storage allows. */
static void estimate_covariance(const un_mixture_fit *fit, const unnorm_model *model,
                                const double *statistics, int64_t index, double *next) {
    const un_mixture_layout *layout = &fit->layout;
    if (!(count_of(layout, statistics + MIXTURE_COUNTS, index) > 0)) {
        un_copy(layout->length, un_values(model, MIXTURE_COVARIANCES) + index * layout->length,
                next);
        return;
    }
    scatter(fit, statistics, index, next);
    for (int64_t j = 0; j < model->sizes[MIXTURE_COVARIANCE_COLUMNS]; j++)
        next[j * layout->diagonal_step] += model->options[MIXTURE_RIDGE];
}

/* S is taken from the update, so that the gradient vanishes where the floor or the constraint
 * holds. */
static void covariance_gradient(const un_mixture_fit *fit, const unnorm_model *model,
                                const double *counts, int64_t index, double *gradient) {
    const un_mixture_layout *layout = &fit->layout;
    const int64_t d = layout->d, length = layout->length;
    const double *precision = fit->factors.precisions + index * length;
    const double *covariance = un_values(model, MIXTURE_COVARIANCES) + index * length;
    const double *next = fit->next_covariances + index * length;
    const double count = count_of(layout, counts, index);
    if (!(count > 0))
        return;
    double *change = fit->work, *product = change + length;
    outer_shifts(fit, counts, index, change);
    for (int64_t i = 0; i < length; i++)
        change[i] += next[i] - covariance[i];
    if (layout->matrices) {
        un_gemm_f64(UN_A_B, d, d, d, precision, change, 0, product);
        un_gemm_f64(UN_A_B, d, d, d, product, precision, 0, gradient);
    }
    for (int64_t j = 0; !layout->matrices && j < d; j++) {
        const int64_t i = j * layout->diagonal_step;
        gradient[i] += precision[i] * change[i] * precision[i];
    }
    un_scale(length, -count / 2, gradient);
}

static unnorm_status maximize(const un_mixture_fit *fit, unnorm_model *model,
                              const double *statistics, double *gradient) {
    const un_mixture_layout *layout = &fit->layout;
    const int64_t n = layout->n_components, d = layout->d, length = layout->length;
    const double *counts = statistics + MIXTURE_COUNTS;
    un_fill(n * d, 0, fit->shifts);
    for (int64_t k = 0; !un_is_fixed(model, MIXTURE_MEANS) && k < n; k++)
        update_mean(fit, statistics, k, un_values(model, MIXTURE_MEANS) + k * d,
                    gradient ? gradient + k * d : NULL);
    if (un_is_fixed(model, MIXTURE_COVARIANCES))
        return UNNORM_OK;
    for (int64_t k = 0; k < layout->n_covariances; k++)
        estimate_covariance(fit, model, statistics, k, fit->next_covariances + k * length);
    UN_TRY(un_mixture_restrict(fit, model, counts, fit->next_covariances));
    for (int64_t k = 0; gradient && k < layout->n_covariances; k++)
        covariance_gradient(fit, model, counts, k, gradient + n * d + k * length);
    un_copy(layout->n_covariances * length, fit->next_covariances,
            un_values(model, MIXTURE_COVARIANCES));
    return UNNORM_OK;
}

/* Refuses an indefinite covariance, and restores the floor and the constraint. */
static bool project(const un_mixture_fit *fit, unnorm_model *model) {
    if (factorize(fit, model) != UNNORM_OK)
        return false;
    if (un_is_fixed(model, MIXTURE_COVARIANCES))
        return true;
    for (int64_t k = 0; k < fit->layout.n_covariances; k++)
        if (un_mixture_restore_floor(fit, model, k) != UNNORM_OK)
            return false;
    return un_mixture_restore_constraint(fit, model) == UNNORM_OK;
}

const un_mixture_component un_gaussian_component = {
    .kind = &un_gaussian_mixture,
    .count_statistics = count_statistics,
    .count_parameters = count_parameters,
    .prepare = prepare,
    .suits_float = suits_float,
    .expect = expect,
    .rounding = rounding,
    .maximize = maximize,
    .project = project,
};
