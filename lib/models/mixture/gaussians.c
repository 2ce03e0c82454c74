/* From a mixture's parameters to what its kernels read:
 *
 *     log πₖ N(x; μₖ, Σₖ) = log_peakₖ − |Aₖx − Aₖμₖ|²/2
 */
#include <float.h>
#include <math.h>

#include "base/threads.h"
#include "models/mixture/student.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

enum {
    LEAST_COLUMNS_FOR_THREADS = 96,
    LEAST_COLUMNS_TO_BOUND = 20 /* With fewer, a term costs little more than passing it over. */
};

static bool invert_one(const un_mixture_layout *layout, const double *covariance, double *factor,
                       double *precision) {
    const int64_t d = layout->d;
    if (layout->matrices) {
        un_copy(d * d, covariance, factor);
        if (un_cholesky(d, factor) < d)
            return false;
        un_invert_lower(d, factor);
        un_gemm_f64(UN_AT_B, d, d, d, factor, factor, 0, precision);
        return isfinite(un_largest(d * d, precision));
    }
    for (int64_t j = 0; j < layout->length; j++) {
        precision[j] = 1 / covariance[j];
        factor[j] = sqrt(precision[j]);
    }
    return isfinite(un_largest(layout->length, factor));
}

typedef struct inversion {
    const un_mixture_layout *layout;
    const char *name;
    const double *values;
    double *factors, *inverses;
} inversion;

static unnorm_status invert_entry(void *context, int64_t k, int64_t thread) {
    (void)thread;
    const inversion *job = context;
    const int64_t at = k * job->layout->length;
    if (!invert_one(job->layout, job->values + at, job->factors + at, job->inverses + at))
        return UN_FAIL(UNNORM_ERROR_NUMERIC, "entry %" PRId64 " of '%s' is not positive definite",
                       k, job->name);
    return UNNORM_OK;
}

unnorm_status un_mixture_invert(const unnorm_model *model, int array, double *factors,
                                double *inverses) {
    const un_mixture_layout layout = un_mixture_layout_of(model);
    const bool is_large = layout.matrices && layout.d >= LEAST_COLUMNS_FOR_THREADS;
    inversion job = {&layout, model->kind->arrays[array].name, un_values(model, array), factors,
                     inverses};
    return un_run_loop(
        &(un_loop){layout.n_covariances, is_large ? unnorm_threads() : 1, &job, invert_entry});
}

void un_mixture_log_peaks(const unnorm_model *model, const double *factors, double *log_peaks) {
    const un_mixture_layout layout = un_mixture_layout_of(model);
    for (int64_t k = 0; k < layout.n_components; k++) {
        double sum =
            log(un_values(model, MIXTURE_WEIGHTS)[k]) + log1p(-un_mixture_outlier_weight(model));
        if (un_mixture_is_student(model))
            sum += un_student_peak_gain(un_values(model, MIXTURE_DEGREES)[k], layout.d);
        for (int64_t j = 0; j < layout.d; j++)
            sum += log(factors[k * layout.stride + j * layout.diagonal_step]);
        log_peaks[k] = sum - (double)layout.d * log(2 * M_PI) / 2;
    }
}

bool un_mixture_suits_float(const unnorm_model *model, const double *factors, const double *shift) {
    const un_mixture_layout layout = un_mixture_layout_of(model);
    const double *means = un_values(model, MIXTURE_MEANS), reach = 1e-3 / FLT_EPSILON;
    for (int64_t k = 0; k < layout.n_components; k++)
        for (int64_t j = 0; j < layout.d; j++)
            if (fabs(means[k * layout.d + j] - shift[j]) *
                    factors[k * layout.stride + j * layout.diagonal_step] >
                reach)
                return false;
    return true;
}

/* Responsibilities below επₖ add up to less than the rounding error of component k's share of the
 * rows. Those near the denormal numbers, which are slow, are always dropped. */
static double cutoff_of(double weight, unnorm_precision precision, bool fitting) {
    if (precision == UNNORM_FLOAT)
        return fitting ? fmax(log(weight * FLT_EPSILON / 2), MIXTURE_LOWEST_FLOAT_CUTOFF) : -80;
    return fitting ? fmax(log(weight * DBL_EPSILON / 2), MIXTURE_LOWEST_CUTOFF) : -690;
}

/* A term that counts must come within its cutoff of the best, or for a hard assignment reach it. */
static unnorm_status order_by_peaks(const double *log_peaks, const double *cutoffs, un_arena *arena,
                                    un_mixture_state *state) {
    const int64_t n = state->layout.n_components;
    int64_t *order = un_take(arena, n, sizeof *order);
    double *keys = un_vector(arena, n);
    UN_TRY(arena->status);
    for (int64_t k = 0; k < n; k++)
        keys[k] = log_peaks[k] - (state->hard ? 0 : cutoffs[k]);
    state->order = order;
    return un_order_falling(n, keys, order);
}

unnorm_status un_mixture_bind(const unnorm_model *model, const un_mixture_factors *factors,
                              const double *shift, unnorm_precision precision, bool fitting,
                              un_arena *arena, un_mixture_state *state) {
    const un_mixture_layout layout = un_mixture_layout_of(model);
    const int64_t n = layout.n_components, d = layout.d;
    const int64_t n_terms = n + un_mixture_has_outliers(model);
    double *means = un_matrix(arena, n, 3 * d), *weights = un_matrix(arena, 3, n_terms);
    UN_TRY(arena->status);
    double *offsets = means + n * d, *scales = offsets + n * d;
    double *cutoffs = weights + n_terms, *zeros = cutoffs + n_terms;
    for (int64_t k = 0; k < n; k++) {
        const double *factor = factors->factors + k * layout.stride;
        for (int64_t j = 0, at = k * d; j < d; j++, at++) {
            means[at] = un_values(model, MIXTURE_MEANS)[at] - (shift ? shift[j] : 0);
            scales[at] = factor[j * layout.diagonal_step];
            offsets[at] = scales[at] * means[at];
            for (int64_t i = 0; layout.matrices && i < j; i++)
                offsets[at] += factor[j * d + i] * means[k * d + i];
        }
    }
    const double outlier_weight = un_mixture_outlier_weight(model);
    for (int64_t k = 0; k < n_terms; k++) {
        weights[k] =
            k < n ? (1 - outlier_weight) * un_values(model, MIXTURE_WEIGHTS)[k] : outlier_weight;
        cutoffs[k] = cutoff_of(weights[k], precision, fitting);
    }
    const bool is_student = un_mixture_is_student(model);
    *state = (un_mixture_state){
        .layout = layout,
        .n_terms = n_terms,
        .hard = un_choice(model, MIXTURE_ASSIGNMENT) == 1,
        .precisions = factors->precisions,
        .means = means,
        .centres = un_as_reals(n * d, means, precision, arena),
        .factors = layout.matrices ? un_as_reals(layout.n_covariances * layout.length,
                                                 factors->factors, precision, arena)
                                   : un_as_reals(n * d, scales, precision, arena),
        .offsets = un_as_reals(n * d, offsets, precision, arena),
        .log_peaks = un_as_reals(n, is_student ? zeros : factors->log_peaks, precision, arena),
        .cutoffs = un_as_reals(n_terms, cutoffs, precision, arena),
        .weights = weights,
    };
    if (is_student)
        UN_TRY(un_student_bind(model, factors->log_peaks, fitting, arena, &state->student));
    else if (layout.matrices && !layout.shared && n > 1 && d >= LEAST_COLUMNS_TO_BOUND)
        UN_TRY(order_by_peaks(factors->log_peaks, cutoffs, arena, state));
    if (un_mixture_has_outliers(model))
        UN_TRY(un_outliers_bind(model, shift, arena, &state->outliers));
    return arena->status;
}

/* Room for the panels of mixture_kernels.c, then for finding missing cells, then for taking
 * moments, then for a list of terms. */
un_needs un_mixture_needs(const un_mixture_state *state) {
    const int64_t n = state->layout.n_components, d = state->layout.d;
    const double per_component =
        state->layout.matrices && !state->layout.shared ? (double)(d * d) : 0;
    const bool is_student = state->student.degrees != NULL;
    return (un_needs){
        .flops_per_row = (double)n * (per_component + 4.0 * (double)d + (is_student ? 60 : 30)),
        .panels = (state->n_terms + d + 5) + (is_student ? 2 * n + 1 : 0) + (d + 8) +
                  (state->with_moments || state->lists_terms ? 2 * (d + 32) + 4 : 0) +
                  (state->lists_terms ? n + 8 : 0),
        .reals = (state->layout.matrices ? 4 * d * d : 0) + 8 * d + n + 256,
    };
}
