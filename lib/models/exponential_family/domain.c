/* The domains of an exponential family: one that the options give to all columns or, for the
 * caller's own statistics, one for each. */
#include "models/exponential_family/family.h"
#include "space/request.h"

/* The choices of "boundary". */
enum {
    AUTO,
    CAPPED,
    SQUARE,
    LOG_RATIO
};

/* The choices of "domain" are "auto" and then the list of domains. */
static bool is_automatic(const unnorm_model *model) {
    return un_choice(model, FAMILY_DOMAIN) == AUTO;
}

static bool takes(const unnorm_model *model, un_domain_id id) {
    return id == un_spec_of(model)->domain || un_spec_of(model)->other_domains & 1U << id;
}

static un_domain_request request_of(const unnorm_model *model) {
    const un_family_spec *spec = un_spec_of(model);
    return (un_domain_request){
        .own = spec->domain,
        .takes_interval = takes(model, UN_DOMAIN_INTERVAL),
        .is_named = !is_automatic(model),
        .named = (un_domain_id)un_max(un_choice(model, FAMILY_DOMAIN) - 1, 0),
        .ends = {model->options[FAMILY_LOWER], model->options[FAMILY_UPPER]}};
}

static un_domain_id named_domain(const unnorm_model *model) {
    return un_requested_name(request_of(model));
}

bool un_family_has_origin(const unnorm_model *model) {
    return un_has_end(un_named_domains[named_domain(model)].ends);
}

un_declaration un_family_domain(const unnorm_model *model) {
    return un_requested_domain(request_of(model));
}

un_boundary_weight un_family_weight(const unnorm_model *model) {
    const int choice = un_choice(model, FAMILY_BOUNDARY);
    const bool squares = choice == AUTO ? un_spec_of(model)->squares_distance : choice == SQUARE;
    const double cap = model->options[FAMILY_BOUNDARY_CAP];
    return (un_boundary_weight){squares ? 2 : 1, cap > 0 ? cap : squares ? INFINITY : 3};
}

bool un_in_log_ratios(const unnorm_model *model) {
    return un_choice(model, FAMILY_BOUNDARY) == LOG_RATIO;
}

unnorm_status un_family_check_boundary(const unnorm_model *model, un_warnings *warnings) {
    if (un_in_log_ratios(model) && !(un_spec_of(model)->terms & UN_LOG_TERMS))
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "the boundary 'log_ratio' is for the dirichlet and pairwise_simplex "
                       "families; the %s family takes 'capped' or 'square'",
                       un_family_title(model));
    UN_ARENA(arena);
    un_space *space = NULL;
    UN_TRY(un_raw_space(model, &arena, &space));
    bool has_boundary = false;
    UN_FOR_EACH_DOMAIN (domain, space)
        has_boundary |= un_has_end(domain->boundary);
    if (un_choice(model, FAMILY_BOUNDARY) != AUTO && !has_boundary)
        un_warn_unused(warnings, "'boundary'", "the domain has no ends");
    if (model->options[FAMILY_BOUNDARY_CAP] > 0 && (!has_boundary || un_in_log_ratios(model)))
        un_warn_unused(warnings, "'boundary_cap'",
                       has_boundary ? "log-ratios need no weight" : "the domain has no ends");
    return UNNORM_OK;
}

static unnorm_status check_columns(const unnorm_model *model) {
    const double *ids = un_values(model, FAMILY_COLUMN_DOMAINS);
    const int64_t d = model->sizes[UN_N_FEATURES];
    if (!ids && !un_values(model, FAMILY_COLUMN_ENDS))
        return UNNORM_OK;
    if (un_family_of(model) != UN_CUSTOM_STATISTICS)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "all columns of the %s family have the same domain; only a family of your "
                       "own statistics takes one for each",
                       un_family_title(model));
    UN_TRY(un_check_length("the columns' domains", model->sizes[FAMILY_N_DECLARED], d));
    for (int64_t j = 0; ids && j < d; j++)
        if (!(ids[j] >= 0 && ids[j] < UN_N_DOMAINS && ids[j] == floor(ids[j])))
            return UN_FAIL(UNNORM_ERROR_ARGUMENT, "there is no domain number %g", ids[j]);
    return UNNORM_OK;
}

unnorm_status un_family_check_domain(const unnorm_model *model) {
    if (!takes(model, named_domain(model)))
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "the %s family cannot have the domain '%s'; its own is '%s'",
                       un_family_title(model), un_named_domains[named_domain(model)].name,
                       un_named_domains[un_spec_of(model)->domain].name);
    if (model->options[FAMILY_LOWER] >= model->options[FAMILY_UPPER])
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "lower (%g) must be less than upper (%g)",
                       model->options[FAMILY_LOWER], model->options[FAMILY_UPPER]);
    return check_columns(model);
}

unnorm_status un_family_check_ends(const unnorm_model *model) {
    const un_domain_id id = named_domain(model);
    if (un_has_unused_ends(request_of(model)))
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "'lower' and 'upper' are the ends of the domain 'interval', but this %s "
                       "family has the domain '%s'; unset them, or choose a family and a domain "
                       "that take them",
                       un_family_title(model), un_named_domains[id].name);
    return UNNORM_OK;
}

static un_declaration declared(const unnorm_model *model, int64_t j) {
    const double *ids = un_values(model, FAMILY_COLUMN_DOMAINS);
    const double *ends = un_values(model, FAMILY_COLUMN_ENDS);
    if (!ids)
        return un_family_domain(model);
    const un_domain_id id = (un_domain_id)ids[j];
    return ends ? (un_declaration){id, un_interval_at(ends, j)} : un_declare(id);
}

static void store(unnorm_model *model, int64_t j, un_declaration declaration) {
    un_values(model, FAMILY_COLUMN_DOMAINS)[j] = declaration.id;
    un_values(model, FAMILY_COLUMN_ENDS)[2 * j] = declaration.ends.lower;
    un_values(model, FAMILY_COLUMN_ENDS)[2 * j + 1] = declaration.ends.upper;
}

/* The units of the columns belong to the domains that they had. */
static unnorm_status declare(unnorm_model *model, int64_t column, un_declaration declaration) {
    const int64_t d = model->sizes[UN_N_FEATURES];
    if (!un_values(model, FAMILY_COLUMN_DOMAINS) || !un_values(model, FAMILY_COLUMN_ENDS)) {
        UN_TRY(un_set_size(model, FAMILY_N_DECLARED, d));
        for (int array = FAMILY_COLUMN_DOMAINS; array <= FAMILY_COLUMN_ENDS; array++) {
            UN_TRY(un_make_array(model, array));
            model->arrays[array].fixed = true;
        }
        for (int64_t j = 0; j < d; j++)
            store(model, j, un_family_domain(model));
    }
    store(model, column, declaration);
    un_drop_array(model, FAMILY_SHIFT);
    un_drop_array(model, FAMILY_SCALE);
    UN_ARENA(arena);
    un_space *space = NULL;
    return un_declared_space(model, &arena, &space);
}

static bool shares_states(const unnorm_model *model) {
    return un_spec_of(model)->shares_states;
}

const un_space_ops un_family_space = {declared, declare, FAMILY_STATES, shares_states,
                                      un_in_log_ratios};
