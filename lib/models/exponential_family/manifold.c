/* The families on the sphere and the simplex: how their coefficients are laid out and named. */
#include "models/exponential_family/manifold.h"

#include <stdio.h>

#include "numeric/dense.h"

enum {
    MOST_COLUMNS = 1000000
};

un_manifold_layout un_manifold_layout_of(const unnorm_model *model) {
    const un_family_spec *spec = un_spec_of(model);
    const int64_t d = model->sizes[UN_N_FEATURES];
    const bool on_simplex = spec->terms & UN_LOG_TERMS; /* Only shares have logarithms. */
    const int64_t n_free = d - on_simplex;
    un_manifold_layout layout = {
        .d = d,
        .n_linear = spec->terms & UN_LINEAR_TERMS && un_has_linear_terms(model) ? n_free : 0,
        .n_coupled = spec->terms & UN_QUADRATIC_TERMS ? n_free : 0,
        .n_logs = spec->terms & UN_LOG_TERMS ? d : 0,
        .on_simplex = on_simplex};
    layout.is_traceless = layout.n_coupled > 0 && !on_simplex;
    layout.logs_at = layout.n_linear + layout.n_coupled * (layout.n_coupled + 1) / 2;
    layout.n_terms = layout.logs_at + layout.n_logs;
    const bool is_held = layout.logs_at > 0 && model->sizes[FAMILY_N_HELD] > 0;
    layout.n_statistics = (is_held ? layout.logs_at : layout.n_terms) - layout.is_traceless;
    return layout;
}

void un_manifold_unfold(const unnorm_model *model, const double *theta, double *terms) {
    const un_manifold_layout layout = un_manifold_layout_of(model);
    const double *held = un_values(model, FAMILY_CONCENTRATION);
    un_fill(layout.n_terms, 0, terms);
    if (theta)
        un_copy(layout.n_statistics, theta, terms);
    for (int64_t j = 0; layout.is_traceless && j < layout.d - 1; j++)
        terms[layout.n_statistics] -= terms[un_coupling_at(&layout, j, j)];
    for (int64_t j = 0; held && layout.n_statistics == layout.logs_at && j < layout.n_logs; j++)
        terms[layout.logs_at + j] = held[j] - 1;
}

void un_manifold_fold(const un_manifold_layout *layout, int64_t width, double *rows) {
    for (int64_t j = 0; layout->is_traceless && j < layout->d - 1; j++)
        un_add_scaled(width, -1, rows + layout->n_statistics * width,
                      rows + un_coupling_at(layout, j, j) * width);
}

static unnorm_status resolve_sizes(unnorm_model *model) {
    const un_manifold_layout layout = un_manifold_layout_of(model);
    if (layout.d < 2)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "the %s family needs 2 columns or more, but n_features = 1",
                       un_family_title(model));
    UN_TRY(un_check_range("n_features", layout.d, 2, MOST_COLUMNS));
    UN_TRY(un_set_size(model, FAMILY_N_STATISTICS, layout.n_statistics));
    if (layout.n_logs > 0)
        UN_TRY(un_set_size(model, FAMILY_N_CONCENTRATIONS, layout.d));
    return layout.n_coupled > 0 ? un_set_size(model, FAMILY_N_LINKS, layout.d) : UNNORM_OK;
}

/* Writes K into the corner of a matrix with rows of this length. */
static void spread_couplings(const un_manifold_layout *layout, const double *terms, int64_t stride,
                             double *matrix) {
    for (int64_t j = 0; j < layout->n_coupled; j++)
        for (int64_t k = j; k < layout->n_coupled; k++)
            matrix[j * stride + k] = matrix[k * stride + j] = terms[un_coupling_at(layout, j, k)];
}

static unnorm_status bind(const unnorm_model *model, un_arena *arena, un_family *s,
                          un_needs *needs) {
    const un_manifold_layout layout = un_manifold_layout_of(model);
    const int64_t m = layout.n_coupled;
    un_manifold *bound = un_take(arena, 1, sizeof *bound);
    double *terms = un_vector(arena, layout.n_terms), *precision = un_matrix(arena, m, m);
    UN_TRY(arena->status);
    un_manifold_unfold(model, s->theta, terms);
    spread_couplings(&layout, terms, m, precision);
    *bound = (un_manifold){layout, terms, precision, terms + layout.logs_at,
                           layout.on_simplex && un_in_log_ratios(model)};
    s->manifold = bound;
    *needs = (un_needs){.flops_per_row = 4 * (double)m * (double)m + 60 * (double)layout.d,
                        .panels = 9 * layout.d + 3,
                        .reals = (m + 2) * (m + 2) + layout.n_terms};
    return UNNORM_OK;
}

static const un_family_kernels *kernels(void) {
    return un_manifold_kernels_for(UNNORM_DOUBLE);
}

static un_name name_of(const unnorm_model *model, int64_t statistic) {
    const un_manifold_layout layout = un_manifold_layout_of(model);
    un_name name;
    int j = 0;
    while (j + 1 < layout.n_coupled && un_coupling_at(&layout, j + 1, j + 1) <= statistic)
        j++;
    const int k = (int)(statistic - un_coupling_at(&layout, j, 0));
    if (statistic < layout.n_linear)
        snprintf(name.text, sizeof name.text, "x%d", (int)statistic);
    else if (statistic >= layout.logs_at)
        snprintf(name.text, sizeof name.text, "log(x%d)", (int)(statistic - layout.logs_at));
    else if (j < k)
        snprintf(name.text, sizeof name.text, "-x%d*x%d", j, k);
    else if (layout.is_traceless)
        snprintf(name.text, sizeof name.text, "-(x%d^2-x%d^2)/2", j, (int)layout.d - 1);
    else
        snprintf(name.text, sizeof name.text, "-x%d^2/2", j);
    return name;
}

unnorm_status un_manifold_derive(unnorm_model *model) {
    const un_manifold_layout layout = un_manifold_layout_of(model);
    UN_ARENA(arena);
    double *terms = un_vector(&arena, layout.n_terms);
    UN_TRY(arena.status);
    un_manifold_unfold(model, un_values(model, FAMILY_THETA), terms);
    if (un_spec_of(model)->terms & UN_LINEAR_TERMS) {
        UN_TRY(un_make_array(model, FAMILY_LINEAR));
        un_copy(layout.n_linear, terms, un_values(model, FAMILY_LINEAR));
    }
    if (layout.n_coupled > 0) {
        UN_TRY(un_make_array(model, FAMILY_PRECISION));
        spread_couplings(&layout, terms, layout.d, un_values(model, FAMILY_PRECISION));
    }
    if (layout.n_statistics > layout.logs_at) {
        UN_TRY(un_make_array(model, FAMILY_CONCENTRATION));
        for (int64_t j = 0; j < layout.d; j++)
            un_values(model, FAMILY_CONCENTRATION)[j] = terms[layout.logs_at + j] + 1;
    }
    return UNNORM_OK;
}

static unnorm_status find_divergence(const unnorm_model *model, const char **reason) {
    const double *a = un_values(model, FAMILY_CONCENTRATION);
    for (int64_t j = 0; a && j < model->sizes[UN_N_FEATURES]; j++)
        if (a[j] <= 0)
            *reason = "a concentration is 0 or less; use more rows, another boundary weight, or "
                      "fixed concentrations";
    return UNNORM_OK;
}

const un_structure un_on_manifold = {.resolve_sizes = resolve_sizes,
                                     .bind = bind,
                                     .kernels = kernels,
                                     .form = un_manifold_form,
                                     .name = name_of,
                                     .find_divergence = find_divergence};

/* f = −xᵀKx/2 */
const un_family_spec un_bingham_family = {
    &un_on_manifold, UN_DOMAIN_SPHERE, .terms = UN_QUADRATIC_TERMS, .derive = un_manifold_derive};

/* f = η·x − xᵀKx/2 */
const un_family_spec un_fisher_bingham_family = {&un_on_manifold, UN_DOMAIN_SPHERE,
                                                 .terms = UN_LINEAR_TERMS | UN_QUADRATIC_TERMS,
                                                 .has_eta = true, .derive = un_manifold_derive};

/* f = η·x − xᵀKx/2 + Σⱼ (aⱼ − 1) log xⱼ */
const un_family_spec un_pairwise_simplex_family = {&un_on_manifold,
                                                   UN_DOMAIN_SIMPLEX,
                                                   .terms = UN_LINEAR_TERMS | UN_QUADRATIC_TERMS |
                                                            UN_LOG_TERMS,
                                                   .has_eta = true,
                                                   .squares_distance = true,
                                                   .derive = un_manifold_derive};
