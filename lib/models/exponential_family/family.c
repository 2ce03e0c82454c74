/* The exponential-family kind: its tables, domain, standardisation and two sets of coefficients. */
#include "models/exponential_family/family.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "core/domain.h"
#include "numeric/dense.h"

static const char *const sizes[] = {"n_features", "n_statistics", "degree",
                                    "n_links",    "path_length",  NULL};
static const char *const families[] = {"custom", "polynomial", "gaussian", "truncated_gaussian",
                                       "gamma",  "von_mises",  NULL};
static const char *const domain_names[] = {"auto",     "real", "non_negative", "interval", "angle",
                                           "positive", NULL};
static const char *const boundaries[] = {"auto", "capped", "square", NULL};
static const char *const linear_terms[] = {"free", "zero", NULL};

enum {
    AUTO,
    REAL,
    NON_NEGATIVE,
    INTERVAL,
    ANGLE,
    POSITIVE
};

enum {
    SQUARE = 2
};

static const un_option_spec options[] = {
    [FAMILY_NAME] = {"family", families, .structural = true},
    [FAMILY_DOMAIN] = {"domain", domain_names, .structural = true},
    [FAMILY_LOWER] = {"lower", NULL, -INFINITY, -INFINITY, DBL_MAX, .structural = true},
    [FAMILY_UPPER] = {"upper", NULL, INFINITY, -DBL_MAX, INFINITY, .structural = true},
    [FAMILY_BOUNDARY] = {"boundary", boundaries},
    [FAMILY_LINEAR_TERMS] = {"linear_terms", linear_terms, .structural = true},
    {0},
};

static const un_array_spec arrays[] = {
    [FAMILY_SHIFT] = {"shift", UN_STATISTIC, 1, {UN_N_FEATURES}},
    [FAMILY_SCALE] = {"scale", UN_STATISTIC, 1, {UN_N_FEATURES}, UN_POSITIVE},
    [FAMILY_THETA] = {"standardized_coefficients", UN_PARAMETER, 1, {FAMILY_N_STATISTICS}},
    [FAMILY_COEFFICIENTS] =
        {"coefficients", UN_ALIAS, 1, {FAMILY_N_STATISTICS}, UN_FREE, FAMILY_THETA},
    [FAMILY_PRECISION] = {"precision", UN_DERIVED, 2, {FAMILY_N_LINKS, FAMILY_N_LINKS}},
    [FAMILY_LINEAR] = {"linear", UN_DERIVED, 1, {UN_N_FEATURES}},
    [FAMILY_ERRORS] = {"standard_errors", UN_RESULT, 1, {FAMILY_N_STATISTICS}, UN_EXTENDED},
    [FAMILY_PENALTY] = {"penalty", UN_RESULT, 0},
    [FAMILY_PATH_PENALTIES] = {"path_penalties", UN_RESULT, 1, {FAMILY_PATH_LENGTH}},
    [FAMILY_PATH_EBIC] = {"path_ebic", UN_RESULT, 1, {FAMILY_PATH_LENGTH}, UN_EXTENDED},
    [FAMILY_PATH_EDGES] = {"path_edges", UN_RESULT, 1, {FAMILY_PATH_LENGTH}},
    [FAMILY_ENTRY_PENALTIES] = {"entry_penalties", UN_RESULT, 2, {UN_N_FEATURES, UN_N_FEATURES}},
    {0},
};

/* Each family's own domain, and a bit for each other domain that it takes. */
static const struct {
    int own, others;
} family_domains[] = {
    [UN_CUSTOM_STATISTICS] = {REAL, 1 << NON_NEGATIVE | 1 << POSITIVE | 1 << INTERVAL | 1 << ANGLE},
    [UN_POLYNOMIAL] = {REAL, 1 << NON_NEGATIVE | 1 << POSITIVE | 1 << INTERVAL},
    [UN_GAUSSIAN] = {REAL},
    [UN_TRUNCATED_GAUSSIAN] = {NON_NEGATIVE, 1 << POSITIVE | 1 << INTERVAL},
    [UN_GAMMA] = {POSITIVE, 1 << NON_NEGATIVE},
    [UN_VON_MISES] = {ANGLE},
};

/* Whether "lower" or "upper" is set, to anything but the end that this named domain has. */
static bool has_other_ends(const unnorm_model *model, int domain) {
    const double lower = model->options[FAMILY_LOWER], upper = model->options[FAMILY_UPPER];
    const bool is_half_line = domain == NON_NEGATIVE || domain == POSITIVE;
    if (domain == ANGLE)
        return (isfinite(lower) && lower != -M_PI) || (isfinite(upper) && upper != M_PI);
    return isfinite(upper) || (isfinite(lower) && !(is_half_line && lower == 0));
}

static int domain_choice(const unnorm_model *model) {
    const int choice = un_choice(model, FAMILY_DOMAIN);
    const int own = family_domains[un_family_of(model)].own;
    if (choice != AUTO)
        return choice;
    const bool takes_interval = family_domains[un_family_of(model)].others & 1 << INTERVAL;
    return takes_interval && has_other_ends(model, own) ? INTERVAL : own;
}

/* Under "auto", an upper end alone cuts the family's own half-line. */
static un_domain interval_of(const unnorm_model *model) {
    un_domain interval = {model->options[FAMILY_LOWER], model->options[FAMILY_UPPER]};
    if (un_choice(model, FAMILY_DOMAIN) == AUTO && isinf(interval.lower) && interval.upper > 0 &&
        family_domains[un_family_of(model)].own == NON_NEGATIVE)
        interval.lower = 0;
    return interval;
}

un_domain un_family_domain(const unnorm_model *model) {
    switch (domain_choice(model)) {
    case NON_NEGATIVE:
        return (un_domain){0, INFINITY, .open = un_family_of(model) == UN_GAMMA};
    case POSITIVE:
        return (un_domain){0, INFINITY, .open = true};
    case INTERVAL:
        return interval_of(model);
    case ANGLE:
        return (un_domain){-M_PI, M_PI, .periodic = true};
    default:
        return (un_domain){-INFINITY, INFINITY};
    }
}

static void domains(const unnorm_model *model, un_domain *each) {
    for (int64_t j = 0; j < model->sizes[UN_N_FEATURES]; j++)
        each[j] = un_family_domain(model);
}

/* A statistic such as log x needs the square, and the caller's statistics may be of that sort. */
bool un_family_squares_distance(const unnorm_model *model) {
    if (un_choice(model, FAMILY_BOUNDARY) != AUTO)
        return un_choice(model, FAMILY_BOUNDARY) == SQUARE;
    return un_family_of(model) == UN_GAMMA || un_family_of(model) == UN_CUSTOM_STATISTICS;
}

const un_structure *un_structure_of(const unnorm_model *model) {
    if (un_family_of(model) == UN_CUSTOM_STATISTICS)
        return &un_custom_statistics;
    return un_family_of(model) == UN_POLYNOMIAL ? &un_polynomial : &un_pairwise;
}

static bool has_eta(un_family_name family) {
    return family == UN_GAUSSIAN || family == UN_TRUNCATED_GAUSSIAN || family == UN_GAMMA;
}

static unnorm_status resolve_sizes(unnorm_model *model) {
    const un_family_name family = un_family_of(model);
    const int domain = domain_choice(model), own = family_domains[family].own;
    if (domain != own && !(family_domains[family].others & 1 << domain))
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "the %s family cannot have the domain '%s'; its own is '%s'",
                       families[family], domain_names[domain], domain_names[own]);
    if (model->options[FAMILY_LOWER] >= model->options[FAMILY_UPPER])
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "lower (%g) must be less than upper (%g)",
                       model->options[FAMILY_LOWER], model->options[FAMILY_UPPER]);
    if (!un_has_linear_terms(model) && !has_eta(family))
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "the %s family has no linear terms to leave out",
                       families[family]);
    if (has_eta(family) && model->requested[FAMILY_DEGREE] != 0)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "the %s family has no degree; only polynomial and von_mises do",
                       families[family]);
    return un_structure_of(model)->resolve_sizes(model);
}

static un_map map_of(const unnorm_model *model) {
    return (un_map){.shift = un_values(model, FAMILY_SHIFT),
                    .scale = un_values(model, FAMILY_SCALE)};
}

/* A shift would lead out of a family that lacks linear terms, and of gamma. On the half-line, h and
 * the penalty are defined on columns of unit root mean square. */
static bool is_centred(const unnorm_model *model) {
    if (un_family_of(model) == UN_POLYNOMIAL)
        return true;
    return un_has_linear_terms(model) &&
           (domain_choice(model) == REAL || domain_choice(model) == INTERVAL);
}

/* The sum holds Σ w x² for each column, then Σ w x. */
static unnorm_status add_squares(const void *state, const un_tile *tile, double *sum) {
    (void)state;
    const double *weights = tile->weights;
    double *weighted = tile->scratch;
    for (int64_t j = 0; j < tile->n_cols; j++) {
        const double *x = (const double *)tile->x + j * tile->lanes;
        for (int64_t i = 0; i < tile->lanes; i++)
            weighted[i] = weights[i] * x[i];
        sum[j] += un_dot(tile->lanes, weighted, x);
        sum[tile->n_cols + j] += un_dot(tile->lanes, weights, x);
    }
    return UNNORM_OK;
}

static unnorm_status standardize(const unnorm_model *model, un_dataset *dataset, double *shift,
                                 double *scale) {
    const int64_t d = dataset->n_cols;
    UN_ARENA(arena);
    double *moments = un_matrix(&arena, 2, d);
    UN_TRY(arena.status);
    un_view view = un_view_of(dataset, (un_map){.shift = dataset->mean}, UNNORM_DOUBLE);
    const un_summand summand = {add_squares, NULL, 2 * d, {5 * (double)d, .panels = 1}};
    UN_TRY(un_sum_rows(&view, &summand, moments));
    for (int64_t j = 0; j < d; j++) {
        const double mean = dataset->mean[j] + moments[d + j];
        const double deviation = sqrt(fmax(moments[j] - moments[d + j] * moments[d + j], 0));
        if (!isfinite(moments[j]))
            return UN_FAIL(UNNORM_ERROR_DATA,
                           "the variance of column %" PRId64 " overflows; rescale it", j);
        if (deviation <= 4 * DBL_EPSILON * fabs(mean))
            return UN_FAIL(UNNORM_ERROR_DATA,
                           "column %" PRId64 " is constant, and so has no density; drop it", j);
        shift[j] = is_centred(model) ? mean : 0;
        scale[j] = 1 / hypot(deviation, mean - shift[j]);
    }
    return UNNORM_OK;
}

static bool is_callers(const unnorm_model *model, int array) {
    return model->arrays[array].given || model->arrays[array].fixed;
}

static unnorm_status complete_map(unnorm_model *model) {
    for (int array = FAMILY_SHIFT; array <= FAMILY_SCALE; array++) {
        if (un_values(model, array))
            continue;
        UN_TRY(un_make_array(model, array));
        un_fill(un_length(model, array), array == FAMILY_SCALE, un_values(model, array));
    }
    return UNNORM_OK;
}

/* Coefficients that the caller gave for x mean the same under any map, so it is fitted afresh. */
static unnorm_status fit_map(unnorm_model *model, un_dataset *dataset) {
    const int domain = domain_choice(model);
    if (domain != INTERVAL && has_other_ends(model, domain))
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "'lower' and 'upper' are the ends of the domain 'interval', but this %s "
                       "family has the domain '%s'; unset them, or choose a family and a domain "
                       "that take them",
                       families[un_family_of(model)], domain_names[domain]);
    if (dataset->n_rows == 1)
        return UN_FAIL(UNNORM_ERROR_DATA, "the data have only 1 sample; a density needs more");
    const bool is_raw = is_callers(model, FAMILY_COEFFICIENTS);
    const bool is_set = is_callers(model, FAMILY_SHIFT) || is_callers(model, FAMILY_SCALE) ||
                        (un_values(model, FAMILY_SCALE) && !is_raw);
    UN_TRY(complete_map(model));
    if (is_set || domain_choice(model) == ANGLE)
        return UNNORM_OK;
    un_drop_array(model, FAMILY_THETA);
    return standardize(model, dataset, un_values(model, FAMILY_SHIFT),
                       un_values(model, FAMILY_SCALE));
}

static unnorm_status check_map(const unnorm_model *model) {
    const un_map map = map_of(model);
    const bool may_shift = is_centred(model) || un_family_of(model) == UN_CUSTOM_STATISTICS;
    for (int64_t j = 0; (map.shift || map.scale) && j < model->sizes[UN_N_FEATURES]; j++) {
        if (map.shift && map.shift[j] != 0 && !may_shift)
            return UN_FAIL(UNNORM_ERROR_ARGUMENT, "'shift' must be 0 for this family");
        if (map.scale && map.scale[j] != 1 && domain_choice(model) == ANGLE)
            return UN_FAIL(UNNORM_ERROR_ARGUMENT, "'scale' must be 1 for angles");
    }
    return UNNORM_OK;
}

unnorm_status un_family_to_raw(const unnorm_model *model, int64_t n, double *rows) {
    const un_structure *structure = un_structure_of(model);
    return structure->substitute ? structure->substitute(model, map_of(model), n, rows) : UNNORM_OK;
}

/* x = (z + scale ∘ shift) / scale is a map of the same form. */
static unnorm_status from_raw(const unnorm_model *model, double *theta) {
    const un_structure *structure = un_structure_of(model);
    const int64_t d = model->sizes[UN_N_FEATURES];
    const un_map map = map_of(model);
    UN_ARENA(arena);
    double *shift = un_vector(&arena, d), *scale = un_vector(&arena, d);
    UN_TRY(arena.status);
    for (int64_t j = 0; j < d; j++) {
        shift[j] = -map.shift[j] * map.scale[j];
        scale[j] = 1 / map.scale[j];
    }
    return structure->substitute ? structure->substitute(model, (un_map){shift, scale}, 1, theta)
                                 : UNNORM_OK;
}

static unnorm_status copy_array(unnorm_model *model, int from, int to) {
    UN_TRY(un_make_array(model, to));
    un_copy(un_length(model, to), un_values(model, from), un_values(model, to));
    return UNNORM_OK;
}

static unnorm_status derive(unnorm_model *model) {
    UN_TRY(check_map(model));
    if (!un_values(model, FAMILY_THETA) && !un_values(model, FAMILY_COEFFICIENTS))
        return UNNORM_OK;
    UN_TRY(complete_map(model));
    if (!un_values(model, FAMILY_THETA)) {
        UN_TRY(copy_array(model, FAMILY_COEFFICIENTS, FAMILY_THETA));
        UN_TRY(from_raw(model, un_values(model, FAMILY_THETA)));
        UN_TRY(un_check_array(model, FAMILY_THETA));
    }
    UN_TRY(copy_array(model, FAMILY_THETA, FAMILY_COEFFICIENTS));
    UN_TRY(un_family_to_raw(model, 1, un_values(model, FAMILY_COEFFICIENTS)));
    if (!isfinite(
            un_largest(model->sizes[FAMILY_N_STATISTICS], un_values(model, FAMILY_COEFFICIENTS))))
        return UN_FAIL(UNNORM_ERROR_NUMERIC,
                       "the coefficients overflow in the data's units; rescale the columns");
    if (un_structure_of(model) == &un_pairwise)
        UN_TRY(un_pairwise_derive(model));
    return un_family_of(model) == UN_GAUSSIAN ? un_gaussian_derive(model) : UNNORM_OK;
}

static unnorm_status initialize(unnorm_model *model, un_training *training) {
    const un_domain domain = un_family_domain(model);
    if (un_choice(model, FAMILY_BOUNDARY) != AUTO && !un_has_boundary(&domain))
        un_warn_unused(training->warnings, "'boundary'", "the domain has no ends");
    UN_TRY(un_family_check_functions(model, training));
    if (un_values(model, FAMILY_THETA))
        return UNNORM_OK;
    UN_TRY(un_make_array(model, FAMILY_THETA));
    if (un_structure_of(model)->start)
        un_structure_of(model)->start(model, un_values(model, FAMILY_THETA));
    return UNNORM_OK;
}

unnorm_status un_family_find_divergence(const unnorm_model *model, const char **reason) {
    const un_domain domain = un_family_domain(model);
    const un_structure *structure = un_structure_of(model);
    if (!structure->find_divergence || (isfinite(domain.lower) && isfinite(domain.upper)))
        return UNNORM_OK;
    return structure->find_divergence(model, reason);
}

const un_kind un_exponential_family = {
    .name = "exponential_family",
    .sizes = sizes,
    .options = options,
    .arrays = arrays,
    .fit_map = fit_map,
    .map = map_of,
    .domains = domains,
    .double_only = true,
    .resolve_sizes = resolve_sizes,
    .derive = derive,
    .initialize = initialize,
    .diagnose = un_family_diagnose_errors,
    .sample = un_gaussian_sample,
    .hyvarinen_score = un_family_hyvarinen_score,
    .energy = &un_family_energy,
    .quadratic = &un_family_quadratic,
};

unnorm_status unnorm_exponential_family_create(int64_t n_features, const char *family,
                                               int64_t degree, unnorm_model **model) {
    UN_REQUIRE(family);
    UN_REQUIRE(model);
    if (strcmp(family, families[UN_CUSTOM_STATISTICS]) == 0)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "a custom family needs its statistics");
    const int64_t requested[UN_MAX_SIZES] = {
        [UN_N_FEATURES] = n_features, [FAMILY_DEGREE] = degree};
    unnorm_model *made = NULL;
    UN_TRY(un_model_create(&un_exponential_family, requested, &made));
    const unnorm_status status = unnorm_model_set_choice(made, "family", family);
    if (status == UNNORM_OK)
        *model = made;
    else
        unnorm_model_free(made);
    return status;
}

unnorm_status unnorm_exponential_family_statistic_name(const unnorm_model *model, int64_t index,
                                                       char *name, int64_t capacity) {
    UN_REQUIRE(name);
    UN_TRY(un_model_check_kind(model, &un_exponential_family));
    UN_TRY(un_check_range("index", index, 0, model->sizes[FAMILY_N_STATISTICS] - 1));
    const un_name found = un_structure_of(model)->name(model, index);
    const size_t n_bytes = strlen(found.text) + 1;
    UN_TRY(un_check_range("capacity", capacity, (int64_t)n_bytes, INT64_MAX));
    memcpy(name, found.text, n_bytes);
    return UNNORM_OK;
}
