/* The caller's own energy: its arrays, its domain and bounds, and the units of its columns. */
#include "models/custom/custom.h"

#include "numeric/dense.h"

static const char *const sizes[] = {"n_features", "n_parameters",   "n_ends",
                                    "n_held",     "n_state_ranges", NULL};

static const un_array_spec arrays[] = {
    [CUSTOM_PARAMETERS] =
        {"parameters", UN_PARAMETER, 1, {CUSTOM_N_PARAMETERS}, UN_BOUNDED, CUSTOM_BOUNDS},
    [CUSTOM_COVARIANCE] = {"parameter_covariance",
                           UN_RESULT,
                           2,
                           {CUSTOM_N_PARAMETERS, CUSTOM_N_PARAMETERS}},
    [CUSTOM_STANDARD_ERRORS] = {"standard_errors", UN_RESULT, 1, {CUSTOM_N_PARAMETERS}},
    [CUSTOM_START] = {"start", UN_STATISTIC, 1, {CUSTOM_N_PARAMETERS}},
    [CUSTOM_BOUNDS] =
        {"bounds", UN_STATISTIC, 2, {CUSTOM_N_PARAMETERS, CUSTOM_N_ENDS}, UN_EXTENDED},
    [CUSTOM_DOMAIN] = {"domain", UN_STATISTIC, 2, {UN_N_FEATURES, CUSTOM_N_ENDS}, UN_EXTENDED},
    [CUSTOM_ENDS] = {"ends", UN_STATISTIC, 1, {UN_N_FEATURES}},
    [CUSTOM_MEAN] = {"mean", UN_STATISTIC, 1, {UN_N_FEATURES}},
    [CUSTOM_DEVIATION] = {"deviation", UN_STATISTIC, 1, {UN_N_FEATURES}, UN_POSITIVE},
    [CUSTOM_SHIFT] = {"shift", UN_DERIVED, 1, {UN_N_FEATURES}},
    [CUSTOM_SCALE] = {"scale", UN_DERIVED, 1, {UN_N_FEATURES}},
    [CUSTOM_HELD] = {"held", UN_STATISTIC, 1, {CUSTOM_N_HELD}, .optional = true},
    [CUSTOM_STATES] =
        {"states", UN_STATISTIC, 2, {CUSTOM_N_STATE_RANGES, CUSTOM_N_ENDS}, .optional = true},
    [CUSTOM_CRITERION] = {"criterion", UN_RESULT, 0},
    [CUSTOM_N_SAMPLES] = {"n_samples", UN_RESULT, 0},
    [CUSTOM_N_GROUPS] = {"n_groups", UN_RESULT, 0},
    {0},
};

_Static_assert((int)UNNORM_ENDS_CLOSED == UN_DOMAIN_INTERVAL &&
                   (int)UNNORM_ENDS_OPEN == UN_DOMAIN_POSITIVE &&
                   (int)UNNORM_ENDS_JOINED == UN_DOMAIN_ANGLE,
               "the array 'ends' holds places in the list of domains");

/* Whether the arrays that the caller chooses, rather than a fit, are all there. */
static bool is_described(const unnorm_model *model) {
    for (int i = CUSTOM_START; i <= CUSTOM_ENDS; i++)
        if (!un_values(model, i))
            return false;
    return true;
}

static unnorm_status check_described(const unnorm_model *model) {
    if (!is_described(model))
        return UN_FAIL(UNNORM_ERROR_STATE,
                       "the custom_energy model needs its 'start', 'bounds', 'domain' and 'ends'; "
                       "set them, and keep them fixed");
    return UNNORM_OK;
}

static un_declaration declared(const unnorm_model *model, int64_t j) {
    if (!is_described(model))
        return un_declare(UN_DOMAIN_REAL);
    return (un_declaration){(un_domain_id)un_values(model, CUSTOM_ENDS)[j],
                            un_interval_at(un_values(model, CUSTOM_DOMAIN), j)};
}

static unnorm_status declare(unnorm_model *model, int64_t j, un_declaration declaration) {
    UN_TRY(check_described(model));
    un_values(model, CUSTOM_ENDS)[j] = declaration.id;
    un_values(model, CUSTOM_DOMAIN)[2 * j] = declaration.ends.lower;
    un_values(model, CUSTOM_DOMAIN)[2 * j + 1] = declaration.ends.upper;
    return UNNORM_OK;
}

static unnorm_status resolve_sizes(unnorm_model *model) {
    return un_set_size(model, CUSTOM_N_ENDS, 2);
}

static unnorm_status check_ends(int64_t j, double ends, int64_t n_allowed) {
    if (!(ends >= 0 && ends < (double)n_allowed && ends == floor(ends)))
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "the ends of column %" PRId64
                       " must be 0 (closed), 1 (open) or 2 (joined)%s",
                       j, n_allowed == UN_N_DOMAINS ? ", or the index of a named domain" : "");
    return UNNORM_OK;
}

static unnorm_status check_within_bounds(const unnorm_model *model, int array) {
    const double *values = un_values(model, array);
    for (int64_t k = 0; values && k < model->sizes[CUSTOM_N_PARAMETERS]; k++) {
        const un_interval bounds = un_interval_at(un_values(model, CUSTOM_BOUNDS), k);
        if (!(values[k] > bounds.lower && values[k] < bounds.upper))
            return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                           "parameter %" PRId64 " %s %g, which must lie strictly between its "
                           "bounds %g and %g",
                           k, array == CUSTOM_START ? "starts at" : "is", values[k], bounds.lower,
                           bounds.upper);
    }
    return UNNORM_OK;
}

static unnorm_status check_held(const unnorm_model *model) {
    const double *held = un_values(model, CUSTOM_HELD);
    const int64_t p = model->sizes[CUSTOM_N_PARAMETERS];
    for (int64_t i = 0; held && i < model->sizes[CUSTOM_N_HELD]; i++)
        if (!(held[i] >= 0 && held[i] < (double)p && held[i] == floor(held[i])))
            return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                           "'held' lists parameters by their index, from 0 to %" PRId64 ", not %g",
                           p - 1, held[i]);
    return UNNORM_OK;
}

static unnorm_status derive_units(unnorm_model *model) {
    UN_ARENA(arena);
    un_space *space = NULL;
    UN_TRY(un_declared_space(model, &arena, &space));
    if (!un_values(model, CUSTOM_MEAN) || !un_values(model, CUSTOM_DEVIATION))
        return UNNORM_OK;
    UN_TRY(un_make_array(model, CUSTOM_SHIFT));
    UN_TRY(un_make_array(model, CUSTOM_SCALE));
    for (int64_t j = 0; j < model->sizes[UN_N_FEATURES]; j++)
        un_space_units(space, j, un_values(model, CUSTOM_MEAN)[j],
                       un_values(model, CUSTOM_DEVIATION)[j], un_values(model, CUSTOM_SHIFT) + j,
                       un_values(model, CUSTOM_SCALE) + j);
    return UNNORM_OK;
}

static unnorm_status derive(unnorm_model *model) {
    UN_TRY(check_held(model));
    if (!is_described(model))
        return UNNORM_OK;
    for (int64_t j = 0; j < model->sizes[UN_N_FEATURES]; j++)
        UN_TRY(check_ends(j, un_values(model, CUSTOM_ENDS)[j], UN_N_DOMAINS));
    UN_TRY(check_within_bounds(model, CUSTOM_START));
    UN_TRY(check_within_bounds(model, CUSTOM_PARAMETERS));
    return derive_units(model);
}

static un_map map(const unnorm_model *model) {
    return (un_map){.shift = un_values(model, CUSTOM_SHIFT),
                    .scale = un_values(model, CUSTOM_SCALE)};
}

static unnorm_status add_distances(const void *state, const un_tile *tile, double *sum) {
    (void)state;
    const double *x = tile->x, *weights = tile->weights;
    for (int64_t j = 0; j < tile->n_cols; j++)
        for (int64_t i = 0; i < tile->n_rows; i++)
            sum[j] += weights[i] * fabs(x[j * tile->lanes + i]);
    return UNNORM_OK;
}

/* The mean absolute deviation, scaled to match a Gaussian's. Heavy tails would inflate the
 * standard deviation until a step in its units passed over the body of the density. */
static unnorm_status fit_deviations(unnorm_model *model, un_dataset *dataset) {
    UN_TRY(un_make_array(model, CUSTOM_DEVIATION));
    double *deviation = un_values(model, CUSTOM_DEVIATION);
    un_view centred = un_view_of(dataset, (un_map){.shift = dataset->mean}, UNNORM_DOUBLE);
    const un_summand distances = {.add = add_distances, .length = dataset->n_cols};
    UN_TRY(un_sum_rows(&centred, &distances, deviation));
    un_scale(dataset->n_cols, sqrt(M_PI / 2), deviation);
    if (dataset->n_rows == 1)
        return UN_FAIL(UNNORM_ERROR_DATA, "the data have only 1 sample, so no density fits them");
    UN_ARENA(arena);
    un_space *space = NULL;
    UN_TRY(un_raw_space(model, &arena, &space));
    for (int64_t j = 0; j < dataset->n_cols; j++) {
        if (isnormal(deviation[j]) && deviation[j] >= 1e-12 * fabs(dataset->mean[j]))
            continue;
        if (space->of_column[j]->type->tangents)
            return UN_FAIL(UNNORM_ERROR_DATA,
                           "column %" PRId64 " is constant to rounding, so it has no density; "
                           "drop it",
                           j);
        deviation[j] = 1;
    }
    return UNNORM_OK;
}

/* A new model has mean 0 and deviation 1, so that it can be used before any fit. Even a warm start
 * replaces those. */
static bool needs_fitting(const unnorm_model *model, int array, double initial) {
    const un_array *held = &model->arrays[array];
    for (int64_t j = 0; held->values && j < model->sizes[UN_N_FEATURES]; j++)
        if (held->values[j] != initial || held->given || held->fixed)
            return false;
    return true;
}

static unnorm_status make_copy(unnorm_model *model, int array, const double *values) {
    UN_TRY(un_make_array(model, array));
    un_copy(un_length(model, array), values, un_values(model, array));
    return un_check_array(model, array);
}

static unnorm_status fit_map(unnorm_model *model, un_dataset *dataset) {
    UN_TRY(check_described(model));
    if (needs_fitting(model, CUSTOM_MEAN, 0))
        UN_TRY(make_copy(model, CUSTOM_MEAN, dataset->mean));
    return needs_fitting(model, CUSTOM_DEVIATION, 1) ? fit_deviations(model, dataset) : UNNORM_OK;
}

static unnorm_status initialize(unnorm_model *model, un_training *training) {
    if (un_values(model, CUSTOM_PARAMETERS))
        return un_custom_check(model, training->view);
    UN_TRY(make_copy(model, CUSTOM_PARAMETERS, un_values(model, CUSTOM_START)));
    UN_TRY(un_custom_check(model, training->view));
    return un_custom_rescale_start(model, training->view->dataset);
}

const un_kind un_custom_energy = {
    .name = "custom_energy",
    .sizes = sizes,
    .arrays = arrays,
    .scaling = &(const un_scaling_ops){fit_map, map},
    .space = &(const un_space_ops){declared, declare, CUSTOM_STATES},
    .double_only = true,
    .resolve_sizes = resolve_sizes,
    .derive = derive,
    .initialize = initialize,
    .energy = &un_custom_energy_ops,
    .optimizer = &un_custom_hints,
};

static unnorm_status describe(unnorm_model *model, const double *start) {
    for (int i = CUSTOM_BOUNDS; i <= CUSTOM_DEVIATION; i++)
        UN_TRY(un_make_array(model, i));
    UN_TRY(make_copy(model, CUSTOM_START, start));
    UN_TRY(make_copy(model, CUSTOM_PARAMETERS, start));
    for (int array = CUSTOM_BOUNDS; array <= CUSTOM_DOMAIN; array++)
        for (int64_t i = 0; i < un_length(model, array); i++)
            un_values(model, array)[i] = i % 2 ? INFINITY : -INFINITY;
    un_fill(model->sizes[UN_N_FEATURES], 1, un_values(model, CUSTOM_DEVIATION));
    for (int i = CUSTOM_START; i <= CUSTOM_ENDS; i++)
        model->arrays[i].fixed = true;
    return un_model_refresh(model);
}

unnorm_status unnorm_custom_energy_create(int64_t n_features, int64_t n_parameters,
                                          const double *start, unnorm_model **model) {
    UN_REQUIRE(model);
    UN_TRY(un_check_range("n_parameters", n_parameters, 1, UN_MAX_SIZE));
    UN_REQUIRE(start);
    const int64_t requested[UN_MAX_SIZES] = {
        [UN_N_FEATURES] = n_features, [CUSTOM_N_PARAMETERS] = n_parameters};
    unnorm_model *made = NULL;
    UN_TRY(un_model_create(&un_custom_energy, requested, &made));
    const unnorm_status status = describe(made, start);
    if (status == UNNORM_OK)
        *model = made;
    else
        unnorm_model_free(made);
    return status;
}

unnorm_status unnorm_custom_energy_set_callbacks(unnorm_model *model, unnorm_energy_fn log_density,
                                                 unnorm_energy_fn gradient, unnorm_energy_fn score,
                                                 void *user, int thread_safe) {
    UN_TRY(un_model_check_kind(model, &un_custom_energy));
    UN_REQUIRE(log_density);
    model->callbacks.energy =
        (un_energy_callbacks){log_density, gradient, score, user, thread_safe != 0};
    return UNNORM_OK;
}

static unnorm_status check_attached(const unnorm_model *model) {
    UN_TRY(un_model_check_kind(model, &un_custom_energy));
    if (!model->callbacks.energy.log_density)
        return UN_FAIL(UNNORM_ERROR_STATE, "the custom_energy model has no log_density; call "
                                           "unnorm_custom_energy_set_callbacks first");
    return UNNORM_OK;
}

unnorm_status
unnorm_custom_energy_set_weighted_gradient(unnorm_model *model,
                                           unnorm_weighted_gradient_fn weighted_gradient) {
    UN_TRY(check_attached(model));
    model->callbacks.energy.weighted_gradient = weighted_gradient;
    return UNNORM_OK;
}

unnorm_status unnorm_custom_energy_set_score_matching(unnorm_model *model,
                                                      unnorm_score_matching_fn score_matching) {
    UN_TRY(check_attached(model));
    model->callbacks.energy.score_matching = score_matching;
    return UNNORM_OK;
}

/* Changes one row of the bounds or of the domain. */
static unnorm_status set_interval(unnorm_model *model, int array, int64_t index, double lower,
                                  double upper, unnorm_ends ends) {
    UN_TRY(un_model_check_kind(model, &un_custom_energy));
    UN_TRY(check_described(model));
    UN_TRY(un_check_range(array == CUSTOM_DOMAIN ? "column" : "parameter", index, 0,
                          model->arrays[array].shape[0] - 1));
    unnorm_model *clone = NULL;
    UN_TRY(unnorm_model_clone(model, &clone));
    un_values(clone, array)[2 * index] = lower;
    un_values(clone, array)[2 * index + 1] = upper;
    if (array == CUSTOM_DOMAIN)
        un_values(clone, CUSTOM_ENDS)[index] = ends;
    un_model_forget_results(clone);
    return un_model_commit(model, clone, un_model_refresh(clone));
}

unnorm_status unnorm_custom_energy_set_domain(unnorm_model *model, int64_t column, double lower,
                                              double upper, unnorm_ends ends) {
    UN_TRY(check_ends(column, ends, UNNORM_ENDS_JOINED + 1));
    return set_interval(model, CUSTOM_DOMAIN, column, lower, upper, ends);
}

unnorm_status unnorm_custom_energy_set_bounds(unnorm_model *model, int64_t parameter, double lower,
                                              double upper) {
    return set_interval(model, CUSTOM_BOUNDS, parameter, lower, upper, UNNORM_ENDS_OPEN);
}

static unnorm_status hold(unnorm_model *model, const int64_t *indices, const double *values,
                          int64_t length) {
    un_model_forget_results(model);
    un_drop_array(model, CUSTOM_HELD);
    model->arrays[CUSTOM_HELD].fixed = length > 0;
    model->requested[CUSTOM_N_HELD] = 0;
    model->sizes[CUSTOM_N_HELD] = length;
    if (length > 0)
        UN_TRY(un_make_array(model, CUSTOM_HELD));
    double *start = un_values(model, CUSTOM_START);
    double *parameters = un_values(model, CUSTOM_PARAMETERS);
    for (int64_t i = 0; i < length; i++) {
        const int64_t k = indices[i];
        UN_TRY(un_check_range("an index", k, 0, model->sizes[CUSTOM_N_PARAMETERS] - 1));
        un_values(model, CUSTOM_HELD)[i] = (double)k;
        start[k] = values ? values[i] : start[k];
        if (parameters)
            parameters[k] = start[k];
    }
    return un_model_refresh(model);
}

unnorm_status unnorm_custom_energy_hold(unnorm_model *model, const int64_t *indices,
                                        const double *values, int64_t length) {
    UN_TRY(un_model_check_kind(model, &un_custom_energy));
    UN_TRY(check_described(model));
    UN_TRY(un_check_range("length", length, 0, model->sizes[CUSTOM_N_PARAMETERS]));
    if (length > 0)
        UN_REQUIRE(indices);
    unnorm_model *clone = NULL;
    UN_TRY(unnorm_model_clone(model, &clone));
    return un_model_commit(model, clone, hold(clone, indices, values, length));
}
