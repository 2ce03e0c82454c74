/* Factor analysis before and after its iterations: the start, the warnings, the test of fit. */
#include <math.h>

#include "core/parameters.h"
#include "models/factor/step.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"
#include "stats/chi_square.h"

/* A column whose share of variance that the others cannot predict is below this follows from them.
 */
static const double LEAST_UNPREDICTED = 1e-13;

/* The default floor is at most this share of the variance that the other columns cannot predict. */
static const double FLOOR_OF_UNPREDICTED = 1e-2;

/* Two starts are compared if the columns' unpredicted shares differ by more than this ratio. */
static const double UNEVEN_PREDICTION = 10;

/* A short run ends once a step gains less than this, and must lead by ten times as much. */
static const double LEAST_SHORT_RUN_GAIN = 1e-4;

enum {
    MOST_SHORT_RUN_STEPS = 30
};

typedef struct analysis {
    un_factor_fit fit;
    double *unpredicted; /* 1/(C⁻¹)ⱼⱼ, which bounds ψⱼ; NULL if C is singular, but for constant
                            columns. */
    bool has_constant_column;
    double log_determinant; /* Of C. */
    int64_t n_starts;
} analysis;

static double degrees_of_freedom(int64_t d, int64_t k) {
    return (pow((double)(d - k), 2) - (double)(d + k)) / 2;
}

/* The variance that a column's noise is measured against. */
static double unit_of(const un_factor_fit *fit, int64_t j) {
    return fit->scatter.variances[j] > 0 ? fit->scatter.variances[j] : fit->mean_variance;
}

static unnorm_status invert_covariance(analysis *state, un_arena *arena) {
    const un_scatter *scatter = &state->fit.scatter;
    const int64_t d = scatter->n_cols;
    UN_ARENA(work);
    double *l = un_matrix(&work, d, d), *unpredicted = un_vector(arena, d);
    UN_TRY(work.status);
    UN_TRY(arena->status);
    un_copy(d * d, scatter->matrix, l);
    for (int64_t j = 0; j < d; j++) {
        l[j * d + j] = unit_of(&state->fit, j);
        state->has_constant_column |= scatter->variances[j] == 0;
    }
    if (un_cholesky(d, l) < d)
        return UNNORM_OK;
    un_invert_lower(d, l);
    for (int64_t i = 0; i < d; i++) {
        state->log_determinant -= 2 * log(l[i * d + i]);
        for (int64_t j = 0; j <= i; j++)
            unpredicted[j] += l[i * d + j] * l[i * d + j];
    }
    for (int64_t j = 0; j < d; j++) {
        unpredicted[j] = 1 / unpredicted[j];
        if (!(unpredicted[j] > LEAST_UNPREDICTED * scatter->variances[j]))
            return UNNORM_OK;
    }
    state->unpredicted = unpredicted;
    return UNNORM_OK;
}

/* By default, the most factors that the covariance identifies. */
static unnorm_status resolve_n_factors(unnorm_model *model) {
    if (model->sizes[FACTOR_N_COMPONENTS] > 0)
        return UNNORM_OK;
    const int64_t d = model->sizes[UN_N_FEATURES];
    int64_t k = 1;
    while (degrees_of_freedom(d, k + 1) >= 0 && k < d)
        k++;
    return un_set_size(model, FACTOR_N_COMPONENTS, k);
}

static unnorm_status open_fit(unnorm_model *model, un_training *training, un_arena *arena,
                              void **opened) {
    analysis *state = *opened = un_take(arena, 1, sizeof *state);
    UN_TRY(arena->status);
    un_factor_fit *fit = &state->fit;
    UN_TRY(un_factor_open(model, training->view->dataset, arena, fit));
    if (fit->scatter.matrix)
        UN_TRY(invert_covariance(state, arena));
    const double share = model->options[FACTOR_NOISE_FLOOR];
    const bool is_default = share == model->kind->options[FACTOR_NOISE_FLOOR].initial;
    for (int64_t j = 0; j < fit->scatter.n_cols; j++) {
        fit->floors[j] = share * unit_of(fit, j);
        if (is_default && state->unpredicted)
            fit->floors[j] = fmin(fit->floors[j], FLOOR_OF_UNPREDICTED * state->unpredicted[j]);
    }
    return resolve_n_factors(model);
}

typedef enum noise_start {
    JORESKOG,      /* ψ = (1 − k/2d) / diag C⁻¹ */
    HALF_VARIANCE, /* Its loadings are the principal components of the correlations. */
    AT_RANDOM
} noise_start;

static unnorm_status start_from(analysis *state, noise_start how, un_random *random,
                                unnorm_model *model) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[FACTOR_N_COMPONENTS];
    UN_TRY(un_make_array(model, FACTOR_NOISE));
    for (int64_t j = 0; j < d; j++) {
        const double variance = state->fit.scatter.variances[j];
        const double bound = state->unpredicted && how == JORESKOG
                                 ? fmin(state->unpredicted[j], variance)
                                 : variance / 2;
        un_values(model, FACTOR_NOISE)[j] = how == AT_RANDOM
                                                ? variance * pow(un_random_uniform(random), 2)
                                                : bound * (1 - (double)k / (double)(2 * d));
    }
    un_factor_project(&state->fit, model);
    return un_factor_start(&state->fit, model);
}

/* Jöreskog's start spends factors on the columns that the others predict best, which may lead to a
 * poor local maximum if those stand out. */
static bool needs_second_start(const analysis *state) {
    const un_scatter *scatter = &state->fit.scatter;
    if (!state->unpredicted || state->fit.dataset->has_missing)
        return false;
    double least = 1, most = 0;
    for (int64_t j = 0; j < scatter->n_cols; j++) {
        if (scatter->variances[j] == 0)
            continue;
        least = fmin(least, state->unpredicted[j] / scatter->variances[j]);
        most = fmax(most, state->unpredicted[j] / scatter->variances[j]);
    }
    return most > UNEVEN_PREDICTION * least;
}

/* The objective that a few plain steps reach. They read no rows. */
static unnorm_status run_briefly(analysis *state, noise_start how, unnorm_model *model,
                                 un_training *training, double *objective) {
    UN_TRY(start_from(state, how, NULL, model));
    UN_ARENA(arena);
    double *gradient = un_vector(&arena, un_n_parameters(model)), gain = INFINITY;
    double *statistics = un_vector(&arena, un_factor_count_statistics(&state->fit, model));
    UN_TRY(arena.status);
    for (int done = 0; done < MOST_SHORT_RUN_STEPS && gain > LEAST_SHORT_RUN_GAIN; done++) {
        un_em_step step = {.gradient = gradient};
        UN_TRY(un_em_take_step(state, model, training, statistics, &step));
        UN_TRY(un_comm_broadcast(&state->fit.dataset->comm, &step.objective, 1));
        gain = *objective - step.objective;
        *objective = step.objective;
    }
    return UNNORM_OK;
}

static unnorm_status compare_starts(analysis *state, const unnorm_model *model,
                                    un_training *training, noise_start *best) {
    double objectives[] = {[JORESKOG] = INFINITY, [HALF_VARIANCE] = INFINITY};
    for (noise_start how = JORESKOG; how <= HALF_VARIANCE; how++) {
        unnorm_model *trial = NULL;
        UN_TRY(unnorm_model_clone(model, &trial));
        const unnorm_status status = run_briefly(state, how, trial, training, &objectives[how]);
        unnorm_model_free(trial);
        UN_TRY(status);
    }
    if (objectives[HALF_VARIANCE] < objectives[JORESKOG] - 10 * LEAST_SHORT_RUN_GAIN)
        *best = HALF_VARIANCE;
    return UNNORM_OK;
}

/* Only the first start is not drawn at random. */
static unnorm_status start(void *opened, unnorm_model *model, un_training *training) {
    analysis *state = opened;
    noise_start how = state->n_starts++ > 0 ? AT_RANDOM : JORESKOG;
    if (!un_values(model, FACTOR_NOISE)) {
        if (how == JORESKOG && !un_values(model, FACTOR_LOADINGS) && needs_second_start(state))
            UN_TRY(compare_starts(state, model, training, &how));
        return start_from(state, how, &training->random, model);
    }
    if (!un_is_fixed(model, FACTOR_NOISE))
        un_factor_project(&state->fit, model);
    return un_factor_start(&state->fit, model);
}

/* In n rows of pure noise, a factor finds a gᵀψ⁻¹g of about (1 + √(d/n))² − 1, the edge of
 * Marchenko and Pastur's law. This adds a quarter, for its scatter. */
static double strength_by_chance(const un_dataset *dataset) {
    const double n = un_sample_size(dataset, UN_FOR_DIAGNOSIS);
    return 1.25 * (pow(1 + sqrt((double)dataset->n_cols / n), 2) - 1);
}

/* Turns the factors so that Gψ⁻¹Gᵀ is diagonal and falling, and the largest entry of each row of
 * Gψ^−½ is positive. Neither depends on the columns' units. */
static unnorm_status orient(const un_dataset *dataset, unnorm_model *model, un_warnings *warnings) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[FACTOR_N_COMPONENTS];
    const double *noise = un_values(model, FACTOR_NOISE);
    double *loadings = un_values(model, FACTOR_LOADINGS);
    UN_ARENA(arena);
    double *rows = un_matrix(&arena, k, d), *lengths = un_vector(&arena, k);
    UN_TRY(arena.status);
    for (int64_t i = 0; i < k * d; i++)
        rows[i] = loadings[i] / sqrt(noise[i % d]);
    UN_TRY(un_right_singular_vectors(k, d, rows, lengths));
    int64_t n_spare = 0;
    for (int64_t a = 0; a < k; a++) {
        n_spare += lengths[a] * lengths[a] < strength_by_chance(dataset);
        un_scale(d, lengths[a] * un_leading_sign(d, rows + a * d), rows + a * d);
    }
    if (n_spare > 0)
        un_warn(warnings, UNNORM_WARNING_COLLAPSED,
                "%" PRId64 " of the %" PRId64
                " factors explain no more than chance would; lower n_components",
                n_spare, k);
    if (!model->arrays[FACTOR_LOADINGS].given && !un_is_fixed(model, FACTOR_LOADINGS))
        for (int64_t i = 0; i < k * d; i++)
            loadings[i] = rows[i] * sqrt(noise[i % d]);
    return UNNORM_OK;
}

static unnorm_status flag_heywood_cases(const un_factor_fit *fit, unnorm_model *model,
                                        un_warnings *warnings) {
    UN_TRY(un_make_array(model, FACTOR_HEYWOOD));
    un_list columns = {0};
    int64_t count = 0;
    for (int64_t j = 0; j < model->sizes[UN_N_FEATURES]; j++) {
        if (un_values(model, FACTOR_NOISE)[j] > 1.01 * fit->floors[j])
            continue;
        un_values(model, FACTOR_HEYWOOD)[j] = 1;
        if (++count <= 11)
            un_list_add(&columns, count <= 10 ? "%" PRId64 : "...", j);
    }
    if (count > 0)
        un_warn(warnings, UNNORM_WARNING_HEYWOOD,
                "Heywood case: the noise is at its floor in column%s %s; there may be too many "
                "factors or too few rows, or a column that is constant or follows from others; if "
                "the data really are so precise, lower noise_floor",
                count > 1 ? "s" : "", columns.text);
    return UNNORM_OK;
}

/* χ² = (n − 1 − (2d + 5)/6 − 2k/3) F, where F is twice the objective's excess over that of C. */
static unnorm_status test_fit(const analysis *state, unnorm_model *model, un_warnings *warnings) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[FACTOR_N_COMPONENTS];
    const un_dataset *dataset = state->fit.dataset;
    const double degrees = degrees_of_freedom(d, k);
    const double size =
        un_sample_size(dataset, UN_FOR_INFERENCE) - 1 - (double)(2 * d + 5 + 4 * k) / 6;
    for (int i = FACTOR_LOADINGS; i <= FACTOR_NOISE; i++)
        if (un_is_fixed(model, i))
            return UNNORM_OK;
    if (dataset->has_missing || !state->unpredicted || state->has_constant_column || degrees <= 0)
        return UNNORM_OK;
    un_check_sample_size(dataset, "the test of fit", warnings);
    if (size <= 0)
        return UNNORM_OK;
    UN_ARENA(arena);
    un_factors f;
    double objective = 0;
    UN_TRY(un_factors_of(model, &arena, &f));
    UN_TRY(un_factor_measure(&state->fit, &f, &objective));
    const double excess = 2 * objective - (double)d * log(2 * M_PI * M_E) - state->log_determinant;
    const double statistic = size * fmax(excess, 0);
    const double results[] = {statistic, degrees, un_chi_square_tail(statistic, degrees)};
    for (int i = 0; i < UN_COUNT(results); i++) {
        UN_TRY(un_make_array(model, FACTOR_CHI_SQUARE + i));
        *un_values(model, FACTOR_CHI_SQUARE + i) = results[i];
    }
    return UNNORM_OK;
}

static unnorm_status finish(void *opened, unnorm_model *model, un_training *training) {
    const analysis *state = opened;
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[FACTOR_N_COMPONENTS];
    if (degrees_of_freedom(d, k) < 0)
        un_warn(training->warnings, UNNORM_WARNING_NOT_IDENTIFIED,
                "with n_components = %" PRId64 " the model has more parameters than the covariance "
                "of %" PRId64 " columns, so other loadings and noise fit as well",
                k, d);
    UN_TRY(orient(state->fit.dataset, model, training->warnings));
    UN_TRY(flag_heywood_cases(&state->fit, model, training->warnings));
    return test_fit(state, model, training->warnings);
}

const un_em_ops un_factor_analysis_em = {.open = open_fit,
                                         .start = start,
                                         .count_statistics = un_factor_count_statistics,
                                         .expect = un_factor_expect,
                                         .maximize = un_factor_maximize,
                                         .line_search = un_factor_line_search,
                                         .project = un_factor_project,
                                         .finish = finish,
                                         .objective = un_factor_objective,
                                         .tolerance = 1e-6};
