/* The exponential-family kind: its tables, and the list of its families. */
#include "models/exponential_family/family.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "models/exponential_family/manifold.h"

#define NAME(id, name, spec) name,
#define DECLARE(id, name, spec) extern const un_family_spec spec;
#define ADDRESS(id, name, spec) &spec,

UN_FAMILIES(DECLARE)

static const un_family_spec *const specs[] = {UN_FAMILIES(ADDRESS)};

static const char *const sizes[] = {"n_features",
                                    "n_statistics",
                                    "degree",
                                    "n_links",
                                    "path_length",
                                    "n_column_features",
                                    "n_pair_features",
                                    "n_declared",
                                    "n_state_ranges",
                                    "n_ends",
                                    "n_concentrations",
                                    "n_held",
                                    "n_held_coefficients",
                                    NULL};
static const char *const families[] = {UN_FAMILIES(NAME) NULL};
static const char *const domain_names[] = {"auto", UN_DOMAINS(UN_DOMAIN_NAME) NULL};
static const char *const boundaries[] = {"auto", "capped", "square", "log_ratio", NULL};
static const char *const linear_terms[] = {"free", "zero", NULL};

static const un_option_spec options[] = {
    [FAMILY_NAME] = {"family", families, .structural = true},
    [FAMILY_DOMAIN] = {"domain", domain_names, .structural = true},
    [FAMILY_LOWER] = {"lower", NULL, -INFINITY, -INFINITY, DBL_MAX, .structural = true},
    [FAMILY_UPPER] = {"upper", NULL, INFINITY, -DBL_MAX, INFINITY, .structural = true},
    [FAMILY_GAP] = {"gap", NULL, INFINITY, -DBL_MAX, INFINITY, .after_fit = true},
    [FAMILY_BOUNDARY] = {"boundary", boundaries},
    [FAMILY_LINEAR_TERMS] = {"linear_terms", linear_terms, .structural = true},
    [FAMILY_BOUNDARY_CAP] = {"boundary_cap", NULL, 0, 0, INFINITY},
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
    [FAMILY_FIELDS] = {"fields", UN_DERIVED, 2, {UN_N_FEATURES, FAMILY_N_COLUMN_FEATURES}},
    [FAMILY_COUPLINGS] = {"couplings",
                          UN_DERIVED,
                          3,
                          {UN_N_FEATURES, UN_N_FEATURES, FAMILY_N_PAIR_FEATURES}},
    [FAMILY_COUPLING_STRENGTHS] = {"coupling_strengths",
                                   UN_DERIVED,
                                   2,
                                   {UN_N_FEATURES, UN_N_FEATURES}},
    [FAMILY_CONTACT_SCORES] = {"contact_scores", UN_DERIVED, 2, {UN_N_FEATURES, UN_N_FEATURES}},
    [FAMILY_COLUMN_DOMAINS] =
        {"column_domains", UN_STATISTIC, 1, {FAMILY_N_DECLARED}, .optional = true},
    [FAMILY_COLUMN_ENDS] = {"column_ends",
                            UN_STATISTIC,
                            2,
                            {FAMILY_N_DECLARED, FAMILY_N_ENDS},
                            UN_EXTENDED,
                            .optional = true},
    [FAMILY_STATES] =
        {"states", UN_STATISTIC, 2, {FAMILY_N_STATE_RANGES, FAMILY_N_ENDS}, .optional = true},
    [FAMILY_CONCENTRATION] =
        {"concentration", UN_STATISTIC, 1, {FAMILY_N_CONCENTRATIONS}, .optional = true},
    [FAMILY_COVARIANCE] = {"coefficient_covariance",
                           UN_RESULT,
                           2,
                           {FAMILY_N_STATISTICS, FAMILY_N_STATISTICS},
                           UN_EXTENDED},
    [FAMILY_CRITERION] = {"criterion", UN_RESULT, 0},
    [FAMILY_N_SAMPLES] = {"n_samples", UN_RESULT, 0},
    [FAMILY_N_GROUPS] = {"n_groups", UN_RESULT, 0},
    [FAMILY_HELD] = {"held", UN_STATISTIC, 1, {FAMILY_N_HELD_COEFFICIENTS}, .optional = true},
    [FAMILY_HELD_VALUES] =
        {"held_values", UN_STATISTIC, 1, {FAMILY_N_HELD_COEFFICIENTS}, .optional = true},
    {0},
};

const un_family_spec *un_spec_of(const unnorm_model *model) {
    return specs[un_family_of(model)];
}

const char *un_family_title(const unnorm_model *model) {
    return families[un_family_of(model)];
}

static unnorm_status resolve_sizes(unnorm_model *model) {
    const un_family_spec *spec = un_spec_of(model);
    UN_TRY(un_set_size(model, FAMILY_N_ENDS, 2));
    UN_TRY(un_family_check_domain(model));
    if (!un_has_linear_terms(model) && !spec->has_eta)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "the %s family has no linear terms to leave out",
                       un_family_title(model));
    if (!spec->has_degree && model->requested[FAMILY_DEGREE] != 0)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "the %s family has no degree; only polynomial and von_mises do",
                       un_family_title(model));
    return spec->structure->resolve_sizes(model);
}

static unnorm_status initialize(unnorm_model *model, un_training *training) {
    UN_TRY(un_family_check_boundary(model, training->warnings));
    if (isfinite(model->options[FAMILY_GAP]) && !un_spec_of(model)->shares_states)
        un_warn_unused(training->warnings, "'gap'", "it is a state of the Potts family");
    UN_TRY(un_family_check_functions(model, training));
    if (!un_values(model, FAMILY_THETA)) {
        UN_TRY(un_make_array(model, FAMILY_THETA));
        if (un_structure_of(model)->start)
            un_structure_of(model)->start(model, un_values(model, FAMILY_THETA));
    }
    UN_TRY(un_hold_concentration(model));
    return un_impose_held(model, training);
}

unnorm_status un_family_find_divergence(const unnorm_model *model, const char **reason) {
    const un_structure *structure = un_structure_of(model);
    if (!structure->find_divergence || isfinite(un_width(un_family_domain(model).ends)))
        return UNNORM_OK;
    return structure->find_divergence(model, reason);
}

static const struct un_graph_ops *graph(const unnorm_model *model) {
    return un_spec_of(model)->graph;
}

static bool reads_only_moments(const unnorm_model *model) {
    return un_family_of(model) == UN_GAUSSIAN;
}

static unnorm_status sample(const unnorm_model *model, un_random *random, int64_t n_rows,
                            double *rows) {
    if (!un_spec_of(model)->sample)
        return UN_FAIL(
            UNNORM_ERROR_UNSUPPORTED,
            "the %s family has no exact sampler; gaussian, von_mises_fisher and dirichlet have",
            un_family_title(model));
    return un_spec_of(model)->sample(model, random, n_rows, rows);
}

const un_kind un_exponential_family = {
    .name = "exponential_family",
    .sizes = sizes,
    .options = options,
    .arrays = arrays,
    .scaling = &un_family_scaling,
    .space = &un_family_space,
    .reads_only_moments = reads_only_moments,
    .double_only = true,
    .resolve_sizes = resolve_sizes,
    .derive = un_family_derive,
    .initialize = initialize,
    .diagnose = un_family_diagnose_errors,
    .sample = sample,
    .energy = &un_family_energy,
    .optimizer = &un_family_hints,
    .quadratic = &un_family_quadratic,
    .graph = graph,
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
