/* EM for a mixture of factor analysers. Given the responsibilities, each component takes factor
 * analysis's step (factor/regression.h) on the rows as they weigh for it. */
#include <float.h>
#include <math.h>

#include "core/components.h"
#include "models/factor/regression.h"
#include "models/factor_mixture/fitting.h"
#include "models/factor_mixture/recognition.h"
#include "models/mixture/weights.h"
#include "models/online.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "stats/variances.h"

/* A deviation of more than this many spreads comes from outliers, or from gaps between clusters,
 * and must not lift the floor. */
static const double MOST_SPREADS = 10;

/* The least deviation, as a share of a column's median, that its cells can resolve. */
static const double LEAST_SHARE_OF_MEDIAN = 16 * DBL_EPSILON;

/* The line search costs a pass, so it must promise this share of what EM's own step gains. */
static const double LEAST_EXTRA_GAIN = 0.25;

/* Noise falls by factors, so a straight extrapolation overshoots, and the trial wastes a pass. It
 * keeps at least this share of what the last M-step gave. */
static const double LEAST_TRIAL_SHARE = 0.5;

static unnorm_status open_fit(unnorm_model *model, un_training *training, un_arena *arena,
                              void **state) {
    un_dataset *dataset = training->view->dataset;
    const int64_t d = dataset->n_cols, k = model->sizes[MFA_N_COMPONENTS];
    const double n_rows = un_sample_size(dataset, UN_FOR_RANK);
    if (n_rows < (double)k && un_model_missing(model))
        return UN_FAIL(UNNORM_ERROR_DATA,
                       "n_components is %" PRId64
                       ", but the data have only %.0f sample%s; ask for fewer components",
                       k, n_rows, n_rows == 1 ? "" : "s");
    un_mfa_fit *fit = *state = un_take(arena, 1, sizeof *fit);
    UN_TRY(arena->status);
    *fit = (un_mfa_fit){.has_missing = dataset->has_missing,
                        .own_order = !unnorm_model_array_name(model, 0),
                        .variances = un_vector(arena, d),
                        .columns = {un_vector(arena, d), un_vector(arena, d), un_vector(arena, d)},
                        .floors = un_vector(arena, d),
                        .least_trial = un_vector(arena, un_length(model, MFA_NOISE)),
                        .long_step = un_vector(arena, un_length(model, MFA_NOISE))};
    UN_TRY(arena->status);
    UN_TRY(un_column_scales(dataset, fit->variances));
    UN_TRY(un_column_spreads(dataset, fit->variances, &fit->columns));
    for (int64_t j = 0; j < d; j++) {
        const double size = fmin(fit->variances[j], pow(MOST_SPREADS * fit->columns.spreads[j], 2));
        fit->floors[j] = fmax(model->options[MFA_NOISE_FLOOR] * size,
                              pow(LEAST_SHARE_OF_MEDIAN * fit->columns.medians[j], 2));
    }
    return UNNORM_OK;
}

static un_factor_sums sums_of(const un_mfa_fit *fit, const unnorm_model *model) {
    return un_factor_sums_of(model->sizes[UN_N_FEATURES], model->sizes[MFA_N_FACTORS],
                             fit->has_missing);
}

static int64_t count_statistics(const void *state, const unnorm_model *model) {
    return un_mfa_sums_start(sums_of(state, model), model->sizes[MFA_N_COMPONENTS]);
}

/* Adds what the kernel leaves out of a component's sums over whole rows: their misfits,
 * E (r − g·v)² = E r² + g·(E vvᵀ g − 2 E v r), and then the posterior covariance that all share. */
static unnorm_status complete_sums(const un_factors *f, un_factor_sums at, double *sums) {
    const int64_t d = f->d, q = f->k;
    UN_ARENA(arena);
    double *moments = un_matrix(&arena, q, q), *turned = un_matrix(&arena, q, d);
    un_recognition r;
    UN_TRY(un_recognize(f, &arena, &r));
    un_unpack_triangle(sums + at.moments, 0, q, moments);
    un_gemm_f64(UN_A_B, q, d, q, moments, f->loadings, 0, turned);
    un_add_scaled(q * d, -2, sums + at.cross, turned);
    un_copy(d, sums + at.squares, sums + at.misfits);
    for (int64_t a = 0; a < q; a++) {
        for (int64_t j = 0; j < d; j++)
            sums[at.misfits + j] += f->loadings[a * d + j] * turned[a * d + j];
        un_add_scaled(a + 1, sums[at.cross - 1], r.covariance + a * q,
                      sums + at.moments + un_triangle(a));
    }
    return UNNORM_OK;
}

static unnorm_status expect(void *state, unnorm_model *model, un_training *training,
                            double *statistics, un_em_step *step) {
    const un_mfa_fit *fit = state;
    const un_mfa_kernels *kernels = un_mfa_kernels_for(UNNORM_DOUBLE);
    UN_ARENA(arena);
    un_mfa_state bound;
    UN_TRY(un_mfa_bind(model, &arena, &bound));
    bound.by_column = fit->has_missing;
    const un_summand whole = {kernels->expect, &bound, count_statistics(fit, model), bound.needs};
    const un_summand objective = {kernels->log_likelihood, &bound, 1, bound.needs};
    UN_TRY(un_sum_rows(training->view, step->last ? &objective : &whole, statistics));
    step->objective = -statistics[0];
    step->rounding = bound.rounding;
    step->has_statistics = !step->last;
    if (step->last || fit->has_missing)
        return UNNORM_OK;
    const un_factor_sums each = sums_of(fit, model);
    for (int64_t c = 0; c < model->sizes[MFA_N_COMPONENTS]; c++) {
        const un_factors f = un_mfa_component(model, c);
        UN_TRY(complete_sums(&f, each, statistics + un_mfa_sums_start(each, c)));
    }
    return UNNORM_OK;
}

/* The parts of the gradient, in the order of the arrays. */
typedef struct gradients {
    double *weights, *means, *loadings, *noise;
} gradients;

static gradients gradients_in(const unnorm_model *model, double *gradient) {
    double *means = gradient + un_length(model, MFA_WEIGHTS);
    double *loadings = means + un_length(model, MFA_MEANS);
    return (gradients){gradient, means, loadings, loadings + un_length(model, MFA_LOADINGS)};
}

/* Moves the mean and the loadings of a component whose mean responsibility is `count`, and adds its
 * part to the sums of its row of noise, and to the step's first-order gain. */
static unnorm_status move_component(const un_mfa_fit *fit, unnorm_model *model, int64_t c,
                                    const double *sums, double count, const gradients *g,
                                    un_noise_sums *noise, double *gain) {
    const un_factors own = un_mfa_component(model, c);
    const un_factor_sums at = sums_of(fit, model);
    const int64_t d = own.d, q = own.k;
    UN_ARENA(arena);
    double *means = un_take_uncleared(&arena, at.length, sizeof(double));
    double *rows = un_matrix(&arena, 2 * (q + 1), d), *gradient = rows + (q + 1) * d;
    UN_TRY(arena.status);
    for (int64_t i = 0; i < at.length; i++)
        means[i] = sums[i] / count;
    un_factors f = {.d = d, .k = q, .loadings = rows, .mean = rows + q * d, .noise = own.noise};
    un_copy(q * d, own.loadings, f.loadings);
    un_copy(d, own.mean, f.mean);

    const un_expectations e = un_expectations_of(d, q, fit->has_missing, means);
    const un_factor_holds held = {un_is_fixed(model, MFA_LOADINGS), un_is_fixed(model, MFA_MEANS)};
    un_regression r;
    UN_TRY(un_factor_regress(&f, &e, held, &arena, &r));
    UN_TRY(un_factor_move_loadings(&e, &r, held, &f, gradient));
    *gain -= count * un_dot((q + 1) * d, gradient, r.changes);
    un_copy(q * d, f.loadings, own.loadings);
    un_copy(d, f.mean, own.mean);
    un_add_scaled(q * d, count, gradient, g->loadings + c * q * d);
    un_add_scaled(d, count, gradient + q * d, g->means + c * d);
    for (int64_t j = 0; j < d; j++)
        un_add_noise_sums(&e, &r, j, count, noise + j);
    return UNNORM_OK;
}

static void move_noise(un_mfa_fit *fit, unnorm_model *model, const un_noise_sums *sums, double gain,
                       double *gradient) {
    const int64_t d = model->sizes[UN_N_FEATURES];
    double *noise = un_values(model, MFA_NOISE), extra_gain = 0;
    for (int64_t i = 0; i < un_length(model, MFA_NOISE); i++) {
        const un_noise_step step = un_factor_noise_step(sums[i], noise[i], fit->floors[i % d]);
        gain -= step.gradient * (step.plain - noise[i]);
        extra_gain -= step.gradient * (step.longer - step.plain);
        noise[i] = step.plain;
        if (fit->least_trial)
            fit->least_trial[i] = LEAST_TRIAL_SHARE * step.plain;
        gradient[i] = step.gradient;
        fit->long_step[i] = step.longer;
    }
    fit->has_long_step = extra_gain > LEAST_EXTRA_GAIN * fmax(gain, 0);
}

static unnorm_status maximize(void *state, unnorm_model *model, const double *statistics,
                              un_em_step *step) {
    un_mfa_fit *fit = state;
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[MFA_N_COMPONENTS];
    const un_factor_sums each = sums_of(fit, model);
    const gradients g = gradients_in(model, step->gradient);
    UN_ARENA(arena);
    double *counts = un_vector(&arena, k), gain = 0;
    un_noise_sums *noise = un_take(&arena, un_length(model, MFA_NOISE), sizeof *noise);
    UN_TRY(arena.status);
    for (int64_t c = 0; c < k; c++) {
        const double *own = statistics + un_mfa_sums_start(each, c);
        counts[c] = own[each.cross - 1];
        if (counts[c] > 0)
            UN_TRY(move_component(fit, model, c, own, counts[c], &g,
                                  noise + un_mfa_noise_row(model, c) * d, &gain));
    }
    step->has_gradient = true;
    fit->has_long_step = false;
    if (!un_is_fixed(model, MFA_NOISE))
        move_noise(fit, model, noise, gain, g.noise);
    if (!un_is_fixed(model, MFA_WEIGHTS))
        un_update_weights(k, counts, un_values(model, MFA_WEIGHTS), g.weights);
    return UNNORM_OK;
}

static unnorm_status line_search(void *state, unnorm_model *model, un_training *training,
                                 const un_em_step *step) {
    const un_mfa_fit *fit = state;
    un_communicator *comm = &training->view->dataset->comm;
    double is_proposed = fit->has_long_step, objective = 0;
    UN_TRY(un_comm_broadcast(comm, &is_proposed, 1));
    if (is_proposed == 0)
        return UNNORM_OK;
    unnorm_model longer = *model;
    longer.arrays[MFA_NOISE].values = fit->long_step;
    UN_TRY(un_mfa_objective(&longer, training->view, &objective));
    if (objective < step->objective)
        un_copy(un_length(model, MFA_NOISE), fit->long_step, un_values(model, MFA_NOISE));
    return UNNORM_OK;
}

static bool project(void *state, unnorm_model *model) {
    const un_mfa_fit *fit = state;
    const int64_t d = model->sizes[UN_N_FEATURES];
    double *noise = un_values(model, MFA_NOISE);
    for (int64_t i = 0; !un_is_fixed(model, MFA_NOISE) && i < un_length(model, MFA_NOISE); i++)
        noise[i] =
            fmax(noise[i], fmax(fit->least_trial ? fit->least_trial[i] : 0, fit->floors[i % d]));
    return un_project_weights(model->sizes[MFA_N_COMPONENTS], un_is_fixed(model, MFA_WEIGHTS),
                              un_values(model, MFA_WEIGHTS));
}

/* Turning a component's factors changes nothing, and no covariance has more than its triangle. */
static int64_t count_parameters(const unnorm_model *model) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[MFA_N_COMPONENTS];
    const int64_t q = model->sizes[MFA_N_FACTORS];
    const int64_t loadings =
        un_is_fixed(model, MFA_LOADINGS) ? 0 : k * (q * d - un_triangle(q - 1));
    const int64_t noise = un_is_fixed(model, MFA_NOISE) ? 0 : un_length(model, MFA_NOISE);
    return (un_is_fixed(model, MFA_WEIGHTS) ? 0 : k - 1) +
           (un_is_fixed(model, MFA_MEANS) ? 0 : k * d) +
           un_min(loadings + noise, un_times(k, un_triangle(d)));
}

const un_em_ops un_factor_mixture_em = {
    .open = open_fit,
    .start = un_mfa_start,
    .count_statistics = count_statistics,
    .expect = expect,
    .maximize = maximize,
    .line_search = line_search,
    .project = project,
    .assess = un_mfa_assess,
    .finish = un_mfa_finish,
    .online = &un_factor_mixture_online,
    .objective = un_mfa_objective,
    .count_parameters = count_parameters,
    .components = &(const un_component_ops){.responsibilities = un_mfa_bind_responsibilities,
                                            .n_components = MFA_N_COMPONENTS},
    .tolerance = 1e-6,
};
