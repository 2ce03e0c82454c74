/* EM for a mixture. With N = E r, δ = E[r u]/N and S = E[r u uᵀ]/N, all about the present means:
 *
 *     π ← N          ∂/∂π = 1 − N/π
 *     μ ← μ + δ      ∂/∂μ = −N P δ
 *     Σ ← S − δδᵀ    ∂/∂Σ = −N P (S − Σ) P / 2
 *
 * A tied Σ sums N S over the components; a diagonal one keeps its diagonal, and a spherical one
 * the mean of that. */
#include <float.h>
#include <math.h>

#include "models/mixture/fitting.h"
#include "models/mixture/screen.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "stats/spreads.h"
#include "stats/variances.h"

/* A fit in single precision finishes in double once an iteration gains less than this. */
static const double LEAST_GAIN_IN_FLOAT = 1e-4;

/* Leaving out responsibilities below this many πₖ moves the M-step by about as much. Since that
 * step is a maximum, the likelihood loses only the square. It saves time only in many columns. */
static const double LEAST_SHARE = 1e-10;

enum {
    MOST_COLUMNS_TO_KEEP_ALL = 16
};

static unnorm_status open_fit(unnorm_model *model, un_training *training, un_arena *arena,
                              void **state) {
    un_dataset *dataset = training->view->dataset;
    const un_mixture_layout layout = un_mixture_layout_of(model);
    const int64_t n = layout.n_components, d = layout.d;
    if (dataset->n_rows < n && !un_values(model, MIXTURE_MEANS))
        return UN_FAIL(UNNORM_ERROR_DATA,
                       "n_components is %" PRId64 ", but the data have only %" PRId64
                       " sample%s; ask for fewer components",
                       n, dataset->n_rows, dataset->n_rows == 1 ? "" : "s");
    un_mixture_fit *fit = *state = un_take(arena, 1, sizeof *fit);
    double *variances = un_vector(arena, d), *floors = un_vector(arena, d);
    const un_spreads columns = {un_vector(arena, d), un_vector(arena, d), un_vector(arena, d)};
    const un_mixture_factors factors = {un_vector(arena, un_length(model, MIXTURE_PRECISIONS)),
                                        un_vector(arena, un_length(model, MIXTURE_FACTORS)),
                                        un_vector(arena, n)};
    UN_TRY(arena->status);
    *fit = (un_mixture_fit){.layout = layout,
                            .variances = variances,
                            .medians = columns.medians,
                            .spreads = columns.spreads,
                            .floors = floors,
                            .own_order = !unnorm_model_array_name(model, 0),
                            .factors = factors,
                            .sums = un_vector(arena, un_mixture_sums_of(&layout).length),
                            .work = un_matrix(arena, 2, layout.length + 2 * d),
                            .floor_work = un_matrix(arena, 2, layout.length + 2 * d)};
    UN_TRY(arena->status);
    UN_TRY(un_column_scales(dataset, variances));
    UN_TRY(un_column_spreads(dataset, variances, &columns));
    for (int64_t j = 0; j < d; j++)
        floors[j] = un_mixture_column_floor(model, variances[j], columns.spreads[j],
                                            columns.resolutions[j]);
    return UNNORM_OK;
}

static unnorm_status factorize(const un_mixture_fit *fit, const unnorm_model *model) {
    return un_mixture_invert(model, MIXTURE_COVARIANCES, fit->factors.factors,
                             fit->factors.precisions);
}

static unnorm_status sum_rows(un_mixture_fit *fit, const unnorm_model *model, un_dataset *dataset,
                              bool with_moments, double least_share) {
    UN_ARENA(arena);
    un_mixture_state state;

    UN_TRY(
        un_mixture_bind(model, &fit->factors, fit->medians, fit->precision, true, &arena, &state));
    state.with_moments = with_moments;
    state.least_share = least_share;
    const bool were_few = fit->sums[MIXTURE_LIVE_TERMS] * MIXTURE_TERMS_PER_LIVE_TERM <=
                          (double)fit->layout.n_components;
    if (were_few && with_moments && fit->precision == UNNORM_DOUBLE && !dataset->has_missing)
        UN_TRY(un_mixture_bind_screen(&state, &arena));
    un_view centred = un_view_of(dataset, (un_map){.shift = fit->medians}, fit->precision);
    const un_summand summand = {
        state.screen ? un_screen_kernels_for(UNNORM_DOUBLE)->expect
                     : un_mixture_kernels_for(fit->precision)->expect,
        &state, with_moments ? un_mixture_sums_of(&fit->layout).length : MIXTURE_COUNTS,
        un_mixture_needs(&state)};
    return un_sum_rows(&centred, &summand, fit->sums);
}

/* What was left out is not small beside a component whose weight has just collapsed. */
static unnorm_status expect(un_mixture_fit *fit, const unnorm_model *model, un_dataset *dataset,
                            bool with_moments) {
    const bool skips = with_moments && fit->layout.d > MOST_COLUMNS_TO_KEEP_ALL;
    UN_TRY(sum_rows(fit, model, dataset, with_moments, skips ? LEAST_SHARE : 0));
    const double *weights = un_values(model, MIXTURE_WEIGHTS);
    for (int64_t k = 0; skips && k < fit->layout.n_components; k++)
        if (fit->sums[MIXTURE_COUNTS + k] < 1e-3 * weights[k])
            return sum_rows(fit, model, dataset, true, 0);
    return UNNORM_OK;
}

static void update_weights(const un_mixture_fit *fit, double *weights, double *gradient) {
    const int64_t n = fit->layout.n_components;
    const double *counts = fit->sums + un_mixture_sums_of(&fit->layout).counts;
    double total = 0;
    for (int64_t k = 0; k < n; k++)
        total += counts[k];
    for (int64_t k = 0; k < n; k++) {
        if (gradient)
            gradient[k] = weights[k] > 0 ? 1 - counts[k] / total / weights[k] : 0;
        weights[k] = counts[k] / total;
    }
}

/* Leaves δ in place of the first moments. A component with no rows stays where it is. */
static void update_mean(const un_mixture_fit *fit, int64_t k, double *mean, double *gradient) {
    const un_mixture_layout *layout = &fit->layout;
    const un_mixture_sums at = un_mixture_sums_of(layout);
    const int64_t d = layout->d;
    const double *precision = fit->factors.precisions + k * layout->stride;
    const double count = fit->sums[at.counts + k];
    double *first = fit->sums + at.firsts + k * d;
    for (int64_t j = 0; gradient && j < d; j++)
        gradient[j] = layout->matrices ? -un_dot(d, precision + j * d, first)
                                       : -precision[j * layout->diagonal_step] * first[j];
    un_scale(d, count > 0 ? 1 / count : 0, first);
    un_add_scaled(d, 1, first, mean);
}

/* Writes S − δδᵀ and δδᵀ for covariance `index`, in its own shape, and returns its N. */
static double scatter(const un_mixture_fit *fit, int64_t index, double *within, double *moved) {
    const un_mixture_layout *layout = &fit->layout;
    const un_mixture_sums at = un_mixture_sums_of(layout);
    const int64_t d = layout->d, past = layout->shape == UN_TIED ? layout->n_components : index + 1;
    const double *counts = fit->sums + at.counts;
    const double *seconds = fit->sums + at.seconds + index * at.second_stride;
    double count = 0;
    for (int64_t k = index; k < past; k++)
        count += counts[k];
    un_fill(layout->length, 0, within);
    un_fill(layout->length, 0, moved);
    if (!(count > 0))
        return 0;
    if (!layout->matrices) {
        const double *delta = fit->sums + at.firsts + index * d;
        const double share = (double)layout->length / (double)d;
        for (int64_t j = 0; j < d; j++) {
            moved[j * layout->diagonal_step] += share * delta[j] * delta[j];
            within[j * layout->diagonal_step] += share * (seconds[j] / count - delta[j] * delta[j]);
        }
        return count;
    }
    for (int64_t k = index; k < past; k++) {
        const double *delta = fit->sums + at.firsts + k * d;
        for (int64_t i = 0; i < d; i++)
            un_add_scaled(d, counts[k] / count * delta[i], delta, moved + i * d);
    }
    for (int64_t i = 0; i < d; i++)
        for (int64_t j = 0; j <= i; j++)
            within[i * d + j] = within[j * d + i] = seconds[i * d + j] / count - moved[i * d + j];
    return count;
}

/* The gradient takes S from the floored update, so that it vanishes where the floor holds. */
static unnorm_status update_covariance(const un_mixture_fit *fit, const unnorm_model *model,
                                       int64_t index, double *gradient) {
    const un_mixture_layout *layout = &fit->layout;
    const int64_t d = layout->d, length = layout->length;
    const double *precision = fit->factors.precisions + index * length;
    double *covariance = un_values(model, MIXTURE_COVARIANCES) + index * length;
    double *next = fit->work, *change = next + length;
    const double count = scatter(fit, index, next, change);
    if (count == 0)
        return UNNORM_OK;
    for (int64_t j = 0; j < model->sizes[MIXTURE_COVARIANCE_COLUMNS]; j++)
        next[j * layout->diagonal_step] += model->options[MIXTURE_RIDGE];
    int64_t n_raised = 0;
    UN_TRY(un_mixture_floor(fit, un_mixture_floors(fit, model, index), 1, next, &n_raised));
    for (int64_t i = 0; i < length; i++)
        change[i] += next[i] - covariance[i];
    un_copy(length, next, covariance);
    if (!gradient)
        return UNNORM_OK;
    if (layout->matrices) {
        un_gemm_f64(UN_A_B, d, d, d, precision, change, 0, next);
        un_gemm_f64(UN_A_B, d, d, d, next, precision, 0, gradient);
    }
    for (int64_t j = 0; !layout->matrices && j < d; j++) {
        const int64_t i = j * layout->diagonal_step;
        gradient[i] += precision[i] * change[i] * precision[i];
    }
    un_scale(length, -count / 2, gradient);
    return UNNORM_OK;
}

static double *part_of(double *gradient, int64_t first) {
    return gradient ? gradient + first : NULL;
}

static unnorm_status maximize(const un_mixture_fit *fit, unnorm_model *model, double *gradient) {
    const un_mixture_layout *layout = &fit->layout;
    const un_mixture_sums at = un_mixture_sums_of(layout);
    const int64_t n = layout->n_components, d = layout->d;
    if (!un_is_fixed(model, MIXTURE_WEIGHTS))
        update_weights(fit, un_values(model, MIXTURE_WEIGHTS), gradient);
    if (un_is_fixed(model, MIXTURE_MEANS))
        un_fill(n * d, 0, fit->sums + at.firsts);
    for (int64_t k = 0; k < n; k++)
        update_mean(fit, k, un_values(model, MIXTURE_MEANS) + k * d, part_of(gradient, n + k * d));
    for (int64_t k = 0; !un_is_fixed(model, MIXTURE_COVARIANCES) && k < layout->n_covariances; k++)
        UN_TRY(update_covariance(fit, model, k, part_of(gradient, n + n * d + k * layout->length)));
    return UNNORM_OK;
}

/* Rounding Σ's entries moves log det Σ by about ε Σⱼ ΣⱼⱼPⱼⱼ, which a thin component makes large. */
static double rounding_of(const un_mixture_fit *fit, const unnorm_model *model) {
    const un_mixture_layout *layout = &fit->layout;
    double sum = fabs(fit->sums[MIXTURE_LIKELIHOOD]);
    for (int64_t k = 0; k < layout->n_components; k++)
        for (int64_t j = 0, at = k * layout->stride; j < layout->d;
             j++, at += layout->diagonal_step)
            sum += un_values(model, MIXTURE_WEIGHTS)[k] *
                   un_values(model, MIXTURE_COVARIANCES)[at] * fit->factors.precisions[at];
    return 4 * DBL_EPSILON * sum;
}

/* The M-step is a maximum, so moments that are out by e cost it only about e². The first step,
 * whose gain is not known, may be the last of a warm start. */
static bool float_suffices(double gain, double rounding) {
    const double error = rounding * (FLT_EPSILON / DBL_EPSILON);
    const double tolerable = gain == INFINITY ? LEAST_GAIN_IN_FLOAT : fmin(gain, 0.25);
    return gain > LEAST_GAIN_IN_FLOAT && error * error < tolerable;
}

unnorm_status un_mixture_step(un_mixture_fit *fit, unnorm_model *model, un_dataset *dataset,
                              un_em_step *found) {
    UN_TRY(factorize(fit, model));
    un_mixture_log_peaks(model, fit->factors.factors, fit->factors.log_peaks);
    if (fit->precision == UNNORM_FLOAT &&
        !un_mixture_suits_float(model, fit->factors.factors, fit->medians))
        fit->precision = UNNORM_DOUBLE;
    UN_TRY(expect(fit, model, dataset, !found->last));
    found->objective = -fit->sums[MIXTURE_LIKELIHOOD];
    found->rounding = rounding_of(fit, model);
    if (fit->precision == UNNORM_FLOAT &&
        !float_suffices(fit->last_objective - found->objective, found->rounding)) {
        fit->precision = UNNORM_DOUBLE;
        UN_TRY(expect(fit, model, dataset, !found->last));
        found->objective = -fit->sums[MIXTURE_LIKELIHOOD];
    }
    fit->last_objective = found->objective;
    if (found->last || !isfinite(found->objective))
        return UNNORM_OK;
    found->has_gradient = un_choice(model, MIXTURE_ASSIGNMENT) == 0;
    return maximize(fit, model, found->gradient);
}

static unnorm_status step(void *state, unnorm_model *model, un_training *training,
                          un_em_step *found) {
    return un_mixture_step(state, model, training->view->dataset, found);
}

static unnorm_status assess(void *state, unnorm_model *model, un_training *training,
                            un_em_score *score) {
    return un_mixture_score(state, model, training->view->dataset, score);
}

/* Refuses a negative weight or an indefinite covariance, and restores the floor. */
static bool project(void *state, unnorm_model *model) {
    un_mixture_fit *fit = state;
    const un_mixture_layout *layout = &fit->layout;
    double *weights = un_values(model, MIXTURE_WEIGHTS), total = 0;
    for (int64_t k = 0; k < layout->n_components; k++) {
        if (!(weights[k] >= 0))
            return false;
        total += weights[k];
    }
    if (!un_is_fixed(model, MIXTURE_WEIGHTS))
        un_scale(layout->n_components, 1 / total, weights);
    if (factorize(fit, model) != UNNORM_OK)
        return false;
    for (int64_t k = 0; !un_is_fixed(model, MIXTURE_COVARIANCES) && k < layout->n_covariances; k++)
        if (un_mixture_restore_floor(fit, model, k) != UNNORM_OK)
            return false;
    return true;
}

static int64_t count_parameters(const unnorm_model *model) {
    const un_mixture_layout layout = un_mixture_layout_of(model);
    const int64_t n = layout.n_components, d = layout.d;
    const int64_t each = layout.matrices ? d * (d + 1) / 2 : layout.length;
    return (un_is_fixed(model, MIXTURE_WEIGHTS) ? 0 : n - 1) +
           (un_is_fixed(model, MIXTURE_MEANS) ? 0 : n * d) +
           (un_is_fixed(model, MIXTURE_COVARIANCES) ? 0 : layout.n_covariances * each);
}

const un_em_ops un_mixture_em = {
    .open = open_fit,
    .start = un_mixture_start,
    .step = step,
    .project = project,
    .assess = assess,
    .finish = un_mixture_finish,
    .objective = un_mixture_objective,
    .count_parameters = count_parameters,
    .tolerance = 1e-6,
};
