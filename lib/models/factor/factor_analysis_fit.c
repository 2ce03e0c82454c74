/* Factor analysis as the EM estimator sees it: the floors, the start, and either method's steps. */
#include <math.h>

#include "core/parameters.h"
#include "models/factor/diagnosis.h"
#include "models/factor/fit_indices.h"
#include "models/factor/minres.h"
#include "models/factor/profile.h"
#include "models/online.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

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
    MOST_SHORT_RUN_STEPS = 30,
    LEAST_ITERATIONS_TO_SEARCH = 20 /* A fit with a lower limit is meant to be quick. */
};

typedef struct analysis {
    un_factor_fit fit;
    double *unpredicted; /* 1/(C⁻¹)ⱼⱼ, which bounds ψⱼ; NULL if C is singular, but for constant
                            columns. */
    bool has_constant_column;
    double log_determinant; /* Of C. */
    int64_t n_starts;
    bool follows_search;      /* The next step is the first since the profile was maximised. */
    bool is_search_cancelled; /* That step then measures what it reached, and ends the fit. */
    un_minres minres;
    un_baselines baselines; /* Minimum residuals need them first, if cells are missing. */
} analysis;

static bool is_minres(const unnorm_model *model) {
    return un_choice(model, FACTOR_METHOD) == FACTOR_MINRES;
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
    while (un_factor_degrees_of_freedom(d, k + 1) >= 0 && k < d)
        k++;
    return un_set_size(model, FACTOR_N_COMPONENTS, k);
}

static unnorm_status open_fit(unnorm_model *model, un_training *training, un_arena *arena,
                              void **opened) {
    analysis *state = *opened = un_take(arena, 1, sizeof *state);
    UN_TRY(arena->status);
    un_factor_fit *fit = &state->fit;
    if (is_minres(model) && un_factor_has_fixed_array(model))
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "minimum residuals hold no array fixed; use the method 'likelihood'");
    UN_TRY(un_factor_open(model, training->view->dataset, arena, fit));
    if (is_minres(model) && fit->dataset->has_missing)
        UN_TRY(un_complete_scatter(fit, arena, &state->baselines, training->warnings));
    if (is_minres(model))
        UN_TRY(un_minres_open(fit, arena, &state->minres));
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

static unnorm_status start_noise(analysis *state, noise_start how, un_random *random,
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
    return UNNORM_OK;
}

/* Jöreskog's start spends factors on the columns that the others predict best, which may lead to a
 * poor local maximum if those stand out. */
static bool needs_second_start(const analysis *state) {
    const un_scatter *scatter = &state->fit.scatter;
    if (!state->unpredicted)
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
    UN_TRY(start_noise(state, how, NULL, model));
    UN_TRY(un_factor_start(&state->fit, model));
    UN_ARENA(arena);
    double *gradient = un_vector(&arena, un_n_parameters(model)), gain = INFINITY;
    double *statistics = un_vector(&arena, model->kind->em->count_statistics(state, model));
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

static bool searches(const analysis *state, const unnorm_model *model,
                     const un_training *training) {
    return training->max_iterations >= LEAST_ITERATIONS_TO_SEARCH && !is_minres(model) &&
           un_suits_profile(&state->fit, model);
}

/* Gives the noise that does better in a short run. A search gets it as the run left it, since its
 * own steps might make for another maximum. With missing cells the runs take the rough covariance
 * for that of whole rows, to spend no pass. */
static unnorm_status compare_starts(analysis *state, unnorm_model *model, un_training *training) {
    const int64_t d = model->sizes[UN_N_FEATURES];
    UN_ARENA(arena);
    double *reached = un_matrix(&arena, 2, d);
    UN_TRY(arena.status);
    double objectives[] = {[JORESKOG] = INFINITY, [HALF_VARIANCE] = INFINITY};
    for (noise_start how = JORESKOG; how <= HALF_VARIANCE; how++) {
        unnorm_model *trial = NULL;
        UN_TRY(unnorm_model_clone(model, &trial));
        un_dataset *dataset = state->fit.dataset;
        const bool has_missing = dataset->has_missing;
        dataset->has_missing = false;
        const unnorm_status status = run_briefly(state, how, trial, training, &objectives[how]);
        dataset->has_missing = has_missing;
        if (status == UNNORM_OK)
            un_copy(d, un_values(trial, FACTOR_NOISE), reached + how * d);
        unnorm_model_free(trial);
        UN_TRY(status);
    }
    const double lead = objectives[JORESKOG] - objectives[HALF_VARIANCE];
    const noise_start best = lead > 10 * LEAST_SHORT_RUN_GAIN ? HALF_VARIANCE : JORESKOG;
    UN_TRY(start_noise(state, best, NULL, model));
    if (searches(state, model, training))
        un_copy(d, reached + best * d, un_values(model, FACTOR_NOISE));
    return UNNORM_OK;
}

static unnorm_status search(analysis *state, unnorm_model *model, const un_training *training) {
    const unnorm_status status = un_maximize_profile(&state->fit, training->max_iterations, model);
    state->follows_search = true;
    state->is_search_cancelled = status == UNNORM_CANCELLED;
    return state->is_search_cancelled ? UNNORM_OK : status;
}

/* Only the first start is not drawn at random. */
static unnorm_status choose_start(analysis *state, unnorm_model *model, un_training *training) {
    const noise_start how = state->n_starts++ > 0 ? AT_RANDOM : JORESKOG;
    if (!un_values(model, FACTOR_NOISE)) {
        if (how == JORESKOG && !un_values(model, FACTOR_LOADINGS) && needs_second_start(state))
            UN_TRY(compare_starts(state, model, training));
        else
            UN_TRY(start_noise(state, how, &training->random, model));
        if (searches(state, model, training))
            UN_TRY(search(state, model, training));
    } else if (!un_is_fixed(model, FACTOR_NOISE)) {
        un_factor_project(&state->fit, model);
    }
    return un_factor_start(&state->fit, model);
}

static unnorm_status start(void *opened, unnorm_model *model, un_training *training) {
    analysis *state = opened;
    UN_TRY(choose_start(state, model, training));
    if (is_minres(model)) {
        un_copy(state->fit.scatter.n_cols, state->fit.scatter.mean, un_values(model, FACTOR_MEAN));
        un_minres_set_noise(&state->minres, model);
    }
    return UNNORM_OK;
}

static int64_t count_statistics(const void *opened, const unnorm_model *model) {
    return is_minres(model) ? un_length(model, FACTOR_LOADINGS)
                            : un_factor_count_statistics(opened, model);
}

static unnorm_status expect(void *opened, unnorm_model *model, un_training *training,
                            double *statistics, un_em_step *step) {
    analysis *state = opened;
    if (state->is_search_cancelled && !state->follows_search)
        return UNNORM_CANCELLED;
    return is_minres(model) ? un_minres_expect(&state->minres, model, statistics, step)
                            : un_factor_expect(&state->fit, model, training, statistics, step);
}

/* A search tends to end at the maximum. The first step withholds its gradient, which would prove
 * that, so that every start has an iteration for the progress callback to see, or to cancel. */
static unnorm_status maximize(void *opened, unnorm_model *model, const double *statistics,
                              un_em_step *step) {
    analysis *state = opened;
    if (is_minres(model))
        return un_minres_maximize(&state->minres, model, statistics, step);
    UN_TRY(un_factor_maximize(&state->fit, model, statistics, step));
    step->has_gradient = !state->follows_search;
    state->follows_search = false;
    return UNNORM_OK;
}

static bool project(void *opened, unnorm_model *model) {
    analysis *state = opened;
    if (is_minres(model))
        un_minres_set_noise(&state->minres, model);
    return un_factor_project(&state->fit, model);
}

static unnorm_status measure_fit(const analysis *state, unnorm_model *model,
                                 un_warnings *warnings) {
    const un_factor_fit *fit = &state->fit;
    UN_ARENA(arena);
    un_baselines baselines = state->baselines;
    if (!fit->dataset->has_missing) {
        const bool is_singular = !state->unpredicted || state->has_constant_column;
        baselines =
            un_baselines_of_whole_rows(&fit->scatter, is_singular ? NAN : state->log_determinant);
    } else if (!is_minres(model)) {
        UN_TRY(un_baselines_for_test(fit, model, &arena, &baselines));
    }
    return un_find_fit_indices(fit, &baselines, model, warnings);
}

/* An interruption costs the indices, and leaves the model. */
static unnorm_status finish(void *opened, unnorm_model *model, un_training *training) {
    const analysis *state = opened;
    UN_TRY(un_factor_diagnose(&state->fit, model, training->warnings));
    UN_TRY(un_factor_record(model, FACTOR_SAMPLE_SIZE,
                            un_sample_size(state->fit.dataset, UN_FOR_INFERENCE)));
    const unnorm_status status = measure_fit(state, model, training->warnings);
    return status == UNNORM_CANCELLED ? UNNORM_OK : status;
}

const un_em_ops un_factor_analysis_em = {.open = open_fit,
                                         .start = start,
                                         .count_statistics = count_statistics,
                                         .expect = expect,
                                         .maximize = maximize,
                                         .line_search = un_factor_line_search,
                                         .project = project,
                                         .finish = finish,
                                         .objective = un_factor_objective,
                                         .count_parameters = un_factor_count_parameters,
                                         .online = &un_factor_online,
                                         .tolerance = 1e-6};
