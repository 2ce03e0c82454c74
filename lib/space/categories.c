/* Finitely many states: categories, coded as consecutive integers, and the binary special case,
 * coded as 0 and 1 or as −1 and 1. Unless they are declared, a fit takes them from the data. */
#include "space/stein.h"

enum {
    MOST_CATEGORIES = 4096
};

static bool knows_states(const un_domain *domain) {
    return isfinite(un_width(domain->states));
}

static int64_t index_of(const un_domain *domain, double x) {
    return llround((x - domain->states.lower) / domain->type->states->spacing(domain));
}

static void retract(const un_domain *domain, un_cells rows) {
    for (int64_t i = 0; knows_states(domain) && i < rows.n_rows; i++) {
        double *x = un_at(domain, rows, i, 0);
        *x = un_state(domain,
                      index_of(domain, fmin(fmax(*x, domain->states.lower), domain->states.upper)));
    }
}

static void add_frequencies(const un_domain *domain, un_cells rows, const double *weights,
                            double *sum) {
    for (int64_t i = 0; i < rows.n_rows; i++)
        if (weights[i] > 0)
            sum[index_of(domain, *un_at(domain, rows, i, 0))] += weights[i];
}

static void diagnose(const un_domain *domain, const double *frequencies, double n_rows,
                     un_warnings *warnings) {
    (void)n_rows;
    int64_t n_seen = 0;
    un_list unseen = {0};
    for (int64_t k = 0; k < un_n_states(domain); k++) {
        n_seen += frequencies[k] > 0;
        if (frequencies[k] == 0 && k - n_seen < 8)
            un_list_add(&unseen, "%g", un_state(domain, k));
    }
    if (unseen.text[0])
        un_warn(warnings, UNNORM_WARNING_NOT_IDENTIFIED,
                "column %" PRId64 " %snever takes the value%s %s, so the data cannot tell how "
                "unlikely that is; drop %s, or leave that to a penalty",
                domain->columns[0], n_seen == 1 ? "is constant: it " : "",
                un_n_states(domain) - n_seen > 1 ? "s" : "", unseen.text,
                n_seen == 1 ? "the column" : "what is unused");
}

/* The noise has the data's frequencies, mixed with a little of the uniform distribution. */
static unnorm_status match(const un_domain *domain, const un_moments *moments,
                           const double *frequencies, un_arena *arena, const void **noise) {
    (void)moments;
    const int64_t q = un_n_states(domain);
    double *shares = un_vector(arena, q);
    UN_TRY(arena->status);
    for (int64_t k = 0; k < q; k++)
        shares[k] = 0.99 * frequencies[k] + 0.01 / (double)q;
    *noise = shares;
    return UNNORM_OK;
}

static void draw(const un_domain *domain, const void *noise, un_random *random, un_cells row) {
    const double *shares = noise;
    double left = un_random_uniform(random);
    int64_t k = 0;
    for (const int64_t last = un_n_states(domain) - 1; k < last && left >= shares[k]; k++)
        left -= shares[k];
    *un_at(domain, row, 0, 0) = un_state(domain, k);
}

static void add_log_density(const un_domain *domain, const void *noise, un_cells rows,
                            double *sums) {
    const double *shares = noise;
    for (int64_t i = 0; i < rows.n_rows; i++) {
        const int64_t k = index_of(domain, *un_at(domain, rows, i, 0));
        sums[i] += log(shares[un_max(0, un_min(k, un_n_states(domain) - 1))]);
    }
}

static double propose(const un_domain *domain, double x, double spread, un_random *random) {
    (void)spread;
    const int64_t q = un_n_states(domain);
    return q == 1
               ? x
               : un_state(domain, (index_of(domain, x) + 1 + un_random_below(random, q - 1)) % q);
}

static void draw_uniform(const un_domain *domain, const double *centres, const double *spreads,
                         un_random *random, un_cells u) {
    (void)centres, (void)spreads;
    for (int64_t i = 0; i < u.n_rows; i++)
        *un_at(domain, u, i, 0) = un_state(domain, un_random_below(random, un_n_states(domain)));
}

static void add_log_uniform(const un_domain *domain, const double *centres, const double *spreads,
                            un_cells u, double factor, double *sums) {
    (void)centres, (void)spreads;
    const double term = factor * log((double)un_n_states(domain));
    for (int64_t i = 0; i < u.n_rows; i++)
        sums[i] -= term;
}

static int64_t n_nodes(const un_domain *domain, int level) {
    (void)level;
    return un_n_states(domain);
}

static void fill(const un_domain *domain, int level, double *nodes, double *log_weights) {
    for (int64_t k = 0; k < n_nodes(domain, level); k++) {
        nodes[k] = un_state(domain, k);
        log_weights[k] = 0;
    }
}

static double neighbour(const un_domain *domain, double x, int64_t k) {
    (void)x;
    return un_state(domain, k);
}

static void stein_features(const un_domain *domain, const un_stein_rows *rows, double *features) {
    const int64_t n = rows->x.n_rows, q = un_n_states(domain);
    for (int64_t i = 0; i < n; i++) {
        const double *f = rows->energies + i;
        double *residuals = features + n + i, largest = -INFINITY, total = 0;
        for (int64_t k = 0; k < q; k++)
            largest = fmax(largest, f[k * n]);
        for (int64_t k = 0; k < q; k++)
            total += residuals[k * n] = exp(f[k * n] - largest);
        features[i] = *un_at(domain, rows->x, i, 0);
        for (int64_t k = 0; k < q; k++)
            residuals[k * n] = (features[i] == un_state(domain, k)) - residuals[k * n] / total;
    }
}

static const un_stein_ops stein = {UN_STEIN_STATES, stein_features, .n_neighbours = un_n_states,
                                   .neighbour = neighbour};
static const un_noise_ops noise = {{un_n_states, add_frequencies}, match, draw, add_log_density};
static const un_base_ops base = {draw_uniform, add_log_uniform};
static const un_quadrature_ops quadrature = {n_nodes, fill};

static double unit_spacing(const un_domain *domain) {
    (void)domain;
    return 1;
}

static unnorm_status resolve_categories(un_domain *domain, un_interval own, un_interval shared) {
    (void)shared;
    const un_interval states = {isfinite(domain->ends.lower) ? domain->ends.lower : own.lower,
                                isfinite(domain->ends.upper) ? domain->ends.upper : own.upper};
    if (states.lower != floor(states.lower) || states.upper != floor(states.upper) ||
        !(un_width(states) >= 0 && un_width(states) < MOST_CATEGORIES))
        return UN_FAIL(UNNORM_ERROR_DATA,
                       "the categories of column %" PRId64
                       " run from %g to %g, but they must be at "
                       "most %d consecutive integers; code them as 0, 1, 2 and so on",
                       domain->columns[0], states.lower, states.upper, MOST_CATEGORIES);
    domain->states = states;
    return UNNORM_OK;
}

static unnorm_status open_categories(un_domain *domain) {
    return isfinite(un_width(domain->ends)) ? resolve_categories(domain, domain->ends, domain->ends)
                                            : UNNORM_OK;
}

static bool is_category(const un_domain *domain, un_cells row) {
    const double x = *un_at(domain, row, 0, 0);
    const un_interval allowed = knows_states(domain) ? domain->states : domain->ends;
    return x == floor(x) && x >= allowed.lower && x <= allowed.upper;
}

static un_list describe_bad_category(const un_domain *domain, un_cells row) {
    const double x = *un_at(domain, row, 0, 0);
    const un_interval allowed = knows_states(domain) ? domain->states : domain->ends;
    un_list text = {0};
    if (x != floor(x))
        un_list_add(&text, "column %" PRId64 " is %g, but categories are coded as integers",
                    domain->columns[0], x);
    else
        un_list_add(&text,
                    "column %" PRId64 " is %g, a category that the model does not have; its own "
                    "run from %g to %g",
                    domain->columns[0], x, allowed.lower, allowed.upper);
    return text;
}

const un_domain_type un_categories = {
    .noun = "categorical",
    .takes_ends = true,
    .open = open_categories,
    .contains = is_category,
    .describe_violation = describe_bad_category,
    .retract = retract,
    .diagnosed = {un_n_states, add_frequencies},
    .diagnose = diagnose,
    .states = &(const un_state_ops){unit_spacing, false, resolve_categories, propose},
    .noise = &noise,
    .chain = {.base = &base},
    .quadrature = &quadrature,
    .stein = &stein,
};

static double binary_spacing(const un_domain *domain) {
    return un_width(domain->states);
}

/* A column of ones alone is coded as the other binary columns are. */
static unnorm_status resolve_binary(un_domain *domain, un_interval own, un_interval shared) {
    const double least = isfinite(domain->ends.lower) ? domain->ends.lower
                         : own.lower < 1              ? own.lower
                                                      : shared.lower;
    domain->states = (un_interval){least < 0 ? -1 : 0, 1};
    return UNNORM_OK;
}

static unnorm_status open_binary(un_domain *domain) {
    const un_interval ends = domain->ends;
    if (!un_has_end(ends))
        return UNNORM_OK;
    if ((ends.lower != 0 && ends.lower != -1) || ends.upper != 1)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "binary column %" PRId64 " holds 0 and 1, or -1 and 1, not %g and %g",
                       domain->columns[0], ends.lower, ends.upper);
    return resolve_binary(domain, ends, ends);
}

static bool is_binary(const un_domain *domain, un_cells row) {
    const double x = *un_at(domain, row, 0, 0);
    return x == 1 || (knows_states(domain) ? x == domain->states.lower : x == 0 || x == -1);
}

static un_list describe_bad_binary(const un_domain *domain, un_cells row) {
    const double x = *un_at(domain, row, 0, 0);
    un_list text = {0};
    if (x == 0 || x == -1)
        un_list_add(&text,
                    "column %" PRId64 " is %g, but this binary column is coded as %g and 1; use "
                    "one coding throughout, and no code for a missing cell",
                    domain->columns[0], x, domain->states.lower);
    else
        un_list_add(&text,
                    "column %" PRId64 " is %g, but a binary column holds 0 and 1, or -1 and 1; "
                    "recode it, or declare it categorical",
                    domain->columns[0], x);
    return text;
}

const un_domain_type un_binary = {
    .noun = "binary",
    .takes_ends = true,
    .open = open_binary,
    .contains = is_binary,
    .describe_violation = describe_bad_binary,
    .retract = retract,
    .diagnosed = {un_n_states, add_frequencies},
    .diagnose = diagnose,
    .states = &(const un_state_ops){binary_spacing, false, resolve_binary, propose},
    .noise = &noise,
    .chain = {.base = &base},
    .quadrature = &quadrature,
    .stein = &stein,
};
