/* The Ising family: f = Σⱼ hⱼxⱼ + Σⱼ<ₖ Jⱼₖxⱼxₖ, in the data's own coding of each column. */
#include <stdio.h>

#include "models/exponential_family/discrete/discrete.h"
#include "numeric/dense.h"

/* Below this share of couplings, the product, and a gradient along the edges alone, are faster
 * from lists of them. */
static const double SPARSE = 0.4;

static unnorm_status resolve_sizes(unnorm_model *model) {
    return un_set_graph_sizes(model, 1);
}

static un_name name_of(const unnorm_model *model, int64_t statistic) {
    const un_graph_place at = un_find_graph_place(model, statistic);
    un_name name;
    if (at.j == at.k)
        snprintf(name.text, sizeof name.text, "x%d", (int)at.j);
    else
        snprintf(name.text, sizeof name.text, "x%d*x%d", (int)at.j, (int)at.k);
    return name;
}

static double strength(const unnorm_model *model, const double *block) {
    (void)model;
    return fabs(*block);
}

static unnorm_status derive(unnorm_model *model) {
    return un_derive_graph(model, strength);
}

static unnorm_status list_neighbours(un_ising *s, const double *matrix, int64_t n_edges,
                                     un_arena *arena) {
    const int64_t d = s->d;
    int32_t *starts = un_take(arena, d + 1, sizeof *starts), count = 0;
    int32_t *neighbours = un_take_uncleared(arena, 2 * n_edges + 1, sizeof *neighbours);
    UN_TRY(arena->status);
    for (int64_t j = 0; j < d; j++) {
        for (int32_t k = 0; k < d; k++)
            if (matrix[j * d + k] != 0)
                neighbours[count++] = k;
        starts[j + 1] = count;
    }
    s->starts = starts;
    s->neighbours = neighbours;
    return UNNORM_OK;
}

/* A model that has seen no rows is coded as 0 and 1. */
static unnorm_status make_state(const unnorm_model *model, const double *fields,
                                const double *couplings, unnorm_precision precision,
                                un_arena *arena, un_ising *s, un_needs *needs) {
    const int64_t d = model->sizes[UN_N_FEATURES];
    const double *states = un_values(model, FAMILY_STATES);
    double *matrix = un_matrix(arena, d, d), *lows = un_vector(arena, d);
    UN_TRY(arena->status);
    int64_t n_edges = 0;
    for (int64_t j = 0; j < d; j++) {
        lows[j] = states && states[2 * j] < 0 ? -1 : 0;
        for (int64_t k = j + 1; k < d; k++, couplings++) {
            matrix[j * d + k] = matrix[k * d + j] = *couplings;
            n_edges += *couplings != 0;
        }
    }
    *s = (un_ising){d, fields, un_as_reals(d * d, matrix, precision, arena), lows};
    UN_TRY(arena->status);
    *needs = (un_needs){
        .flops_per_row = 4 * (double)d * (double)(d + 15), .panels = d + 2, .reals = d * d};
    return (double)n_edges < SPARSE * (double)un_n_pairs(d)
               ? list_neighbours(s, matrix, n_edges, arena)
               : UNNORM_OK;
}

static unnorm_status bind(const unnorm_model *model, un_arena *arena, un_energy *energy) {
    const double *theta = un_values(model, FAMILY_THETA);
    un_ising *s = un_take(arena, 1, sizeof *s);
    UN_TRY(arena->status);
    *energy = un_ising_kernels_for(UNNORM_DOUBLE)->energy;
    energy->state = s;
    return make_state(model, theta, theta + model->sizes[UN_N_FEATURES], UNNORM_DOUBLE, arena, s,
                      &energy->needs);
}

static int64_t one(const unnorm_model *model) {
    (void)model;
    return 1;
}

static un_view view_of(un_dataset *dataset, unnorm_precision enough) {
    return un_view_of(dataset, (un_map){0}, enough);
}

/* Half a row is added to each state, which keeps the field of a constant column finite. */
static unnorm_status marginals(const unnorm_model *model, un_view *view,
                               const un_marginals *found) {
    const double half_row = 0.5 / un_sample_size(view->dataset, UN_FOR_DIAGNOSIS);
    for (int64_t j = 0; j < view->n_cols; j++) {
        const double low = un_values(model, FAMILY_STATES)[2 * j], gap = 1 - low;
        const double seen = (view->dataset->mean[j] - low) / gap;
        const double share = (seen + half_row) / (1 + 2 * half_row);
        found->n_seen[j] = (seen > 1e-13) + (seen < 1 - 1e-13);
        found->means[j] = view->dataset->mean[j];
        found->variances[j] = gap * gap * share * (1 - share);
        found->fields[j] = log(share / (1 - share)) / gap;
    }
    return UNNORM_OK;
}

static unnorm_status pseudo_likelihood(const unnorm_model *model, un_view *view,
                                       const double *fields, const double *couplings,
                                       bool edges_only, double *result) {
    const int64_t d = view->n_cols;
    UN_ARENA(arena);
    un_ising s;
    un_summand summand = {un_ising_kernels_for(view->precision)->pseudo_likelihood, &s,
                          1 + d + d * d};
    double *means = un_take_uncleared(&arena, summand.length, sizeof(double));
    UN_TRY(make_state(model, fields, couplings, view->precision, &arena, &s, &summand.needs));
    s.edges_only = edges_only && s.starts;
    UN_TRY(un_sum_rows(view, &summand, means));
    un_copy(1 + d, means, result);
    const double *products = means + 1 + d;
    result += 1 + d;
    for (int64_t j = 0; j < d; j++)
        for (int64_t k = j + 1; k < d; k++)
            *result++ = products[j * d + k] + products[k * d + j];
    return UNNORM_OK;
}

static void features(const un_domain *domain, double state, double *feature) {
    (void)domain;
    *feature = state;
}

static unnorm_status information(const unnorm_model *model, un_dataset *dataset, un_ridge ridge,
                                 const un_information *found) {
    return un_graph_information(model, dataset, ridge, features, false, found);
}

static const un_structure structure = {.resolve_sizes = resolve_sizes, .name = name_of};

static const un_graph_ops graph = {.array = FAMILY_THETA,
                                   .n_features = one,
                                   .view = view_of,
                                   .marginals = marginals,
                                   .pseudo_likelihood = pseudo_likelihood,
                                   .information = information,
                                   .keep_path = un_keep_graph_path};

const un_family_spec un_ising_family = {&structure, UN_DOMAIN_BINARY, .derive = derive,
                                        .bind = bind, .graph = &graph};
