/* EM for Student components (Peel and McLachlan 2000). With N = E r, W = E[r w], u = x − μ and
 * δ = E[r w u]/W,
 *
 *     μ ← μ + δ        Σ ← (E[r w u uᵀ] − W δδᵀ)/N
 *
 * That is the Gaussian M-step on other statistics, which brings the constraints and the floor.
 *
 * Plain EM is slow to find the size of Σ, since the hidden scales absorb it. So their mean is made
 * a parameter α, and then divided out (Liu, Rubin and Wu 1998):
 *
 *     α = W/N      Σ ← Σ/α      log(ν/2) − ψ(ν/2) = E[r (w/α − log(w/α) − 1)]/N
 *
 * Components of equal volume share α = Σ νW / Σ νN. With α = 1 this is plain EM. */
#include <float.h>
#include <math.h>

#include "models/mixture/fitting.h"
#include "models/mixture/student.h"
#include "numeric/dense.h"

/* Tails this heavy keep far rows from steering the first steps. */
static const double FIRST_DEGREES = 4;

static bool are_tied(const unnorm_model *model) {
    return un_choice(model, MIXTURE_TAILS) == 1;
}

static bool learns_degrees(const unnorm_model *model) {
    return !un_is_fixed(model, MIXTURE_DEGREES);
}

static void set_to_mean(int64_t n, double *values) {
    double excess = 0;
    for (int64_t k = 0; k < n; k++)
        excess += values[k] - values[0];
    un_fill(n, values[0] + excess / (double)n, values);
}

unnorm_status un_student_start(unnorm_model *model) {
    const int64_t n = model->sizes[MIXTURE_N_COMPONENTS];
    if (!un_values(model, MIXTURE_DEGREES)) {
        UN_TRY(un_make_array(model, MIXTURE_DEGREES));
        un_fill(n, FIRST_DEGREES, un_values(model, MIXTURE_DEGREES));
    }
    if (are_tied(model) && learns_degrees(model))
        set_to_mean(n, un_values(model, MIXTURE_DEGREES));
    return UNNORM_OK;
}

void un_student_diagnose(const unnorm_model *model, un_warnings *warnings) {
    un_list heaviest = {0};
    for (int64_t k = 0; learns_degrees(model) && k < model->sizes[MIXTURE_N_COMPONENTS]; k++)
        if (un_values(model, MIXTURE_DEGREES)[k] <= STUDENT_LEAST_DEGREES &&
            !un_values(model, MIXTURE_COLLAPSED)[k])
            un_list_add(&heaviest, "%" PRId64, k);
    if (*heaviest.text)
        un_warn(warnings, UNNORM_WARNING_MISMATCH,
                "these components are at the least degrees of freedom that a fit allows, 1, and "
                "their rows ask for still heavier tails: %s; look for wild cells or repeated "
                "values, transform the columns, or add an outlier component",
                heaviest.text);
}

static int64_t count_statistics(const un_mixture_layout *layout) {
    return un_student_sums_of(layout).length;
}

void un_student_implied_statistics(const unnorm_model *model, double *statistics) {
    const un_mixture_layout layout = un_mixture_layout_of(model);
    const un_student_sums at = un_student_sums_of(&layout);
    for (int64_t k = 0; un_mixture_is_student(model) && k < layout.n_components; k++) {
        const double count = statistics[MIXTURE_COUNTS + k];
        statistics[at.scales + k] = count;
        statistics[at.logs + k] =
            -count * (1 + un_student_log_gap(un_values(model, MIXTURE_DEGREES)[k]));
    }
}

static int64_t count_parameters(const unnorm_model *model) {
    const int64_t n_degrees = are_tied(model) ? 1 : model->sizes[MIXTURE_N_COMPONENTS];
    return un_gaussian_component.count_parameters(model) + (learns_degrees(model) ? n_degrees : 0);
}

/* These three go by the model's kind where the families differ. */

static unnorm_status prepare(const un_mixture_fit *fit, const unnorm_model *model) {
    return un_gaussian_component.prepare(fit, model);
}

static bool suits_float(const un_mixture_fit *fit, const unnorm_model *model) {
    return un_gaussian_component.suits_float(fit, model);
}

static unnorm_status expect(un_mixture_fit *fit, const unnorm_model *model, un_view *view,
                            bool with_moments, double *statistics) {
    return un_gaussian_component.expect(fit, model, view, with_moments, statistics);
}

/* G(ν, d) is a difference of terms of about ν/2 · log ν. */
static double rounding(const un_mixture_fit *fit, const unnorm_model *model, double objective) {
    const double degrees = un_dot(fit->layout.n_components, un_values(model, MIXTURE_WEIGHTS),
                                  un_values(model, MIXTURE_DEGREES));
    const double in_peaks = learns_degrees(model) ? degrees * log1p(degrees) : 0;
    return un_gaussian_component.rounding(fit, model, objective) + DBL_EPSILON * in_peaks;
}

/* Makes component k's moments those of Gaussian rows that would give the same update. */
static void convert_moments(const un_mixture_layout *layout, int64_t k, double *statistics) {
    const un_mixture_sums at = un_mixture_sums_of(layout);
    const int64_t d = layout->d;
    const double count = statistics[at.counts + k];
    const double scale = statistics[un_student_sums_of(layout).scales + k];
    double *first = statistics + at.firsts + k * d;
    double *second = statistics + at.seconds + k * at.second_stride;
    un_scale(d, scale > 0 ? 1 / scale : 0, first);
    for (int64_t j = 0; j < d; j++) {
        if (layout->matrices)
            un_add_scaled(j + 1, (count - scale) * first[j], first, second + j * d);
        else
            second[j] += (count - scale) * first[j] * first[j];
    }
    un_scale(d, count, first);
}

/* The Gaussian step has given ∂/∂μ = −N P δ, and −N Pδ (Pδ)ᵀ/2 as a term of ∂/∂Σ. Both need W in
 * place of N. */
static void convert_gradient(const un_mixture_fit *fit, const unnorm_model *model,
                             const double *statistics, int64_t k, double *gradient) {
    const un_mixture_layout *layout = &fit->layout;
    const int64_t d = layout->d;
    const double count = statistics[MIXTURE_COUNTS + k];
    const double scale = statistics[un_student_sums_of(layout).scales + k];
    if (!(count > 0))
        return;
    double *in_mean = gradient + k * d;
    un_scale(d, 1 / count, in_mean);
    if (!un_is_fixed(model, MIXTURE_COVARIANCES))
        un_mixture_add_outer(layout, (count - scale) / 2 * (layout->scalars ? (double)d : 1),
                             in_mean, gradient + layout->n_components * d + k * layout->stride);
    un_scale(d, scale, in_mean);
}

/* Finds the α that components `first` to `past` share, and divides their covariances by it. It is
 * 1 if that would take one of them below its floor. */
static unnorm_status expand(const un_mixture_fit *fit, unnorm_model *model,
                            const double *statistics, int64_t first, int64_t past,
                            double *expansions) {
    const un_mixture_layout *layout = &fit->layout;
    double count = 0, scale = 0, *covariances = un_values(model, MIXTURE_COVARIANCES);
    for (int64_t k = first; k < past; k++) {
        const double degrees = un_values(model, MIXTURE_DEGREES)[k];
        count += degrees * statistics[MIXTURE_COUNTS + k];
        scale += degrees * statistics[un_student_sums_of(layout).scales + k];
    }
    const double alpha = scale / count;
    const int64_t end = un_min(past, layout->n_covariances);
    int64_t n_raised = 0;
    for (int64_t k = first; alpha > 1 && n_raised == 0 && k < end; k++) {
        un_copy(layout->length, covariances + k * layout->length, fit->work);
        UN_TRY(
            un_mixture_floor(fit, un_mixture_floors(fit, model, k), alpha, fit->work, &n_raised));
    }
    if (n_raised > 0 || !isnormal(alpha))
        return UNNORM_OK;
    un_scale((end - first) * layout->length, 1 / alpha, covariances + first * layout->length);
    un_fill(past - first, alpha, expansions + first);
    return UNNORM_OK;
}

/* Updates the ν that components `first` to `past` share. ∂/∂ν = N (the gap that α = 1 asks for −
 * the present gap)/2, which is left out where ν is held at an end of its range. */
static void update_degrees(const un_mixture_layout *layout, const double *statistics,
                           const double *expansions, int64_t first, int64_t past, double *degrees,
                           double *gradient) {
    const un_student_sums at = un_student_sums_of(layout);
    double count = 0, plain = 0, expanded = 0;
    for (int64_t k = first; k < past; k++) {
        const double own = statistics[MIXTURE_COUNTS + k], alpha = expansions[k];
        count += own;
        plain -= statistics[at.logs + k] + own;
        expanded += own * log(alpha) + statistics[at.scales + k] * (1 / alpha - 1);
    }
    if (!(count > 0))
        return;
    const double now = degrees[first];
    const double next =
        un_student_degrees_for((plain + expanded) / count, fmin(now, STUDENT_LEAST_DEGREES),
                               fmax(now, STUDENT_MOST_DEGREES));
    un_fill(past - first, next, degrees + first);
    if (gradient && next != now)
        un_fill(past - first,
                (plain - count * un_student_log_gap(now)) / 2 / (double)(past - first),
                gradient + first);
}

static unnorm_status maximize(const un_mixture_fit *fit, unnorm_model *model,
                              const double *statistics, double *gradient) {
    const un_mixture_layout *layout = &fit->layout;
    const int64_t n = layout->n_components;
    UN_ARENA(arena);
    double *converted = un_vector(&arena, count_statistics(layout));
    double *expansions = un_vector(&arena, n);
    UN_TRY(arena.status);
    un_copy(count_statistics(layout), statistics, converted);
    for (int64_t k = 0; !un_is_fixed(model, MIXTURE_MEANS) && k < n; k++)
        convert_moments(layout, k, converted);
    UN_TRY(un_gaussian_component.maximize(fit, model, converted, gradient));
    for (int64_t k = 0; gradient && k < n; k++)
        convert_gradient(fit, model, statistics, k, gradient);

    un_fill(n, 1, expansions);
    const bool expands =
        !un_is_fixed(model, MIXTURE_COVARIANCES) && model->options[MIXTURE_RIDGE] == 0;
    const int64_t per_volume = un_mixture_constraint_of(model)->volume == UN_VARIABLE ? 1 : n;
    for (int64_t k = 0; expands && k < n; k += per_volume)
        UN_TRY(expand(fit, model, statistics, k, k + per_volume, expansions));

    const int64_t per_tail = are_tied(model) ? n : 1;
    const int64_t degrees_at = un_length(model, MIXTURE_MEANS) +
                               un_length(model, MIXTURE_COVARIANCES) +
                               un_length(model, MIXTURE_OUTLIER_WEIGHT);
    for (int64_t k = 0; learns_degrees(model) && !fit->is_searching && k < n; k += per_tail)
        update_degrees(layout, statistics, expansions, k, k + per_tail,
                       un_values(model, MIXTURE_DEGREES), gradient ? gradient + degrees_at : NULL);
    return UNNORM_OK;
}

static bool project(const un_mixture_fit *fit, unnorm_model *model) {
    double *degrees = un_values(model, MIXTURE_DEGREES);
    for (int64_t k = 0; learns_degrees(model) && k < fit->layout.n_components; k++)
        degrees[k] = fmin(fmax(degrees[k], STUDENT_LEAST_DEGREES), STUDENT_MOST_DEGREES);
    if (learns_degrees(model) && are_tied(model))
        set_to_mean(fit->layout.n_components, degrees);
    return un_gaussian_component.project(fit, model);
}

const un_mixture_component un_student_component = {
    .kind = &un_student_mixture,
    .count_statistics = count_statistics,
    .count_parameters = count_parameters,
    .prepare = prepare,
    .suits_float = suits_float,
    .expect = expect,
    .rounding = rounding,
    .maximize = maximize,
    .project = project,
};
