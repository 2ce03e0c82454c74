/* The pairwise families: how their coefficients are laid out, named and rescaled. */
#include <math.h>
#include <stdio.h>

#include "models/exponential_family/family.h"
#include "numeric/dense.h"

enum {
    MOST_HARMONICS = 1000
};

un_pairs un_pairs_of(const unnorm_model *model) {
    const int64_t d = model->sizes[UN_N_FEATURES];
    if (un_family_of(model) == UN_VON_MISES)
        return (un_pairs){.d = d, .n_own = 2 * model->sizes[FAMILY_DEGREE], .n_links = 2, .c = 1};
    return (un_pairs){.d = d,
                      .n_own = 1 + un_has_linear_terms(model),
                      .n_links = 1,
                      .c = un_family_of(model) == UN_GAMMA ? -2 : -1};
}

static unnorm_status resolve_sizes(unnorm_model *model) {
    if (un_family_of(model) == UN_VON_MISES && model->sizes[FAMILY_DEGREE] == 0)
        model->sizes[FAMILY_DEGREE] = 1;
    UN_TRY(un_check_range("degree", model->sizes[FAMILY_DEGREE], 0, MOST_HARMONICS));
    const un_pairs pairs = un_pairs_of(model);
    const int64_t n_products = un_times(pairs.d * (pairs.d - 1) / 2, pairs.n_links * pairs.n_links);
    UN_TRY(un_set_size(model, FAMILY_N_STATISTICS, un_plus(pairs.d * pairs.n_own, n_products)));
    return un_set_size(model, FAMILY_N_LINKS, pairs.d * pairs.n_links);
}

static unnorm_status bind_terms(const unnorm_model *model, un_arena *arena, un_family *s) {
    const un_pairs pairs = un_pairs_of(model);
    const int64_t d = pairs.d, r = pairs.n_links;
    s->side = (d - 1) * r * r + pairs.n_own;
    s->terms = un_pairwise_kernels_for(UNNORM_DOUBLE)->terms;
    int32_t *parameters = un_take_uncleared(arena, d * s->side, sizeof *parameters);
    UN_TRY(arena->status);
    s->parameters = parameters;
    for (int64_t j = 0; j < d; j++, parameters += s->side) {
        for (int64_t a = 0; a < pairs.n_own; a++)
            parameters[un_own_slot(&pairs, j, a)] = (int32_t)(j * pairs.n_own + a);
        for (int64_t k = 0; k < d; k++) {
            const int64_t start = un_pair_start(&pairs, un_min(j, k), un_max(j, k));
            for (int64_t a = 0; k != j && a < r; a++)
                for (int64_t b = 0; b < r; b++)
                    parameters[un_pair_slot(&pairs, j, k) + a * r + b] =
                        (int32_t)(start + (j < k ? a * r + b : b * r + a));
        }
    }
    return UNNORM_OK;
}

static const char *const waves[] = {"cos", "sin"};

static un_name own_name(un_family_name family, int j, int a) {
    un_name name;
    if (family == UN_VON_MISES && a >= 2)
        snprintf(name.text, sizeof name.text, "%s(%d*x%d)", waves[a % 2], a / 2 + 1, j);
    else if (family == UN_VON_MISES)
        snprintf(name.text, sizeof name.text, "%s(x%d)", waves[a], j);
    else if (family == UN_GAMMA)
        snprintf(name.text, sizeof name.text, a == 0 ? "-x%d" : "log(x%d)", j);
    else
        snprintf(name.text, sizeof name.text, a == 0 ? "-x%d^2/2" : "x%d", j);
    return name;
}

static un_name name_of(const unnorm_model *model, int64_t statistic) {
    const un_pairs pairs = un_pairs_of(model);
    const un_family_name family = un_family_of(model);
    if (statistic < pairs.d * pairs.n_own)
        return own_name(family, (int)(statistic / pairs.n_own), (int)(statistic % pairs.n_own));
    int j = 0;
    while (un_pair_start(&pairs, j + 1, j + 2) <= statistic)
        j++;
    const int64_t offset = statistic - un_pair_start(&pairs, j, j + 1);
    const int k = j + 1 + (int)(offset / (pairs.n_links * pairs.n_links));
    un_name name;
    if (family == UN_VON_MISES)
        snprintf(name.text, sizeof name.text, "%s(x%d)*%s(x%d)", waves[offset / 2 % 2], j,
                 waves[offset % 2], k);
    else
        snprintf(name.text, sizeof name.text, family == UN_GAMMA ? "-2*sqrt(x%d*x%d)" : "-x%d*x%d",
                 j, k);
    return name;
}

/* With S = diag(scale), a Gaussian's K ↦ SKS and η ↦ Sη + SKS·shift; gamma's K ↦ √S K √S. */
static void substitute_row(const un_pairs *pairs, const double *shift, const double *link_scale,
                           double *theta) {
    const int64_t n_own = pairs->n_own;
    for (int64_t j = 0; j < pairs->d; j++) {
        theta[j * n_own] *= link_scale[j] * link_scale[j];
        if (shift)
            theta[2 * j + 1] = link_scale[j] * theta[2 * j + 1] + theta[2 * j] * shift[j];
    }
    double *entry = theta + pairs->d * n_own;
    for (int64_t j = 0; j < pairs->d; j++) {
        for (int64_t k = j + 1; k < pairs->d; k++, entry++) {
            *entry *= link_scale[j] * link_scale[k];
            if (shift) {
                theta[2 * j + 1] += *entry * shift[k];
                theta[2 * k + 1] += *entry * shift[j];
            }
        }
    }
}

static unnorm_status substitute(const unnorm_model *model, un_map map, int64_t n, double *rows) {
    if (un_family_of(model) == UN_VON_MISES)
        return UNNORM_OK;
    const un_pairs pairs = un_pairs_of(model);
    const bool is_gamma = un_family_of(model) == UN_GAMMA;
    UN_ARENA(arena);
    double *link_scale = un_vector(&arena, pairs.d);
    UN_TRY(arena.status);
    for (int64_t j = 0; j < pairs.d; j++)
        link_scale[j] = is_gamma ? sqrt(map.scale[j]) : map.scale[j];
    for (int64_t i = 0; i < n; i++)
        substitute_row(&pairs, un_has_linear_terms(model) && !is_gamma ? map.shift : NULL,
                       link_scale, rows + i * model->sizes[FAMILY_N_STATISTICS]);
    return UNNORM_OK;
}

/* K = I; for angles, the uniform density. */
static void start(const unnorm_model *model, double *theta) {
    const un_pairs pairs = un_pairs_of(model);
    for (int64_t j = 0; un_family_of(model) != UN_VON_MISES && j < pairs.d; j++)
        theta[j * pairs.n_own] = 1;
}

void un_spread_pairs(const un_pairs *pairs, const double *theta, double factor, double *matrix) {
    const int64_t r = pairs->n_links, side = pairs->d * r;
    const double *entry = theta + pairs->d * pairs->n_own;
    for (int64_t j = 0; j < pairs->d; j++)
        for (int64_t k = j + 1; k < pairs->d; k++)
            for (int64_t row = j * r; row < (j + 1) * r; row++)
                for (int64_t col = k * r; col < (k + 1) * r; col++)
                    matrix[row * side + col] = matrix[col * side + row] = factor * *entry++;
}

void un_precision_of(const un_pairs *pairs, const double *theta, double *precision) {
    un_spread_pairs(pairs, theta, 1, precision);
    for (int64_t j = 0; j < pairs->d; j++)
        precision[j * pairs->d + j] = theta[j * pairs->n_own];
}

unnorm_status un_pairwise_derive(unnorm_model *model) {
    const un_pairs pairs = un_pairs_of(model);
    const double *theta = un_values(model, FAMILY_COEFFICIENTS);
    UN_TRY(un_make_array(model, FAMILY_PRECISION));
    if (un_family_of(model) == UN_VON_MISES) {
        un_spread_pairs(&pairs, theta, -1, un_values(model, FAMILY_PRECISION));
        return UNNORM_OK;
    }
    un_precision_of(&pairs, theta, un_values(model, FAMILY_PRECISION));
    UN_TRY(un_make_array(model, FAMILY_LINEAR));
    for (int64_t j = 0; un_has_linear_terms(model) && j < pairs.d; j++)
        un_values(model, FAMILY_LINEAR)[j] = theta[2 * j + 1];
    return UNNORM_OK;
}

/* Looks for v ≥ 0 with vᵀKv < 0 by minimising over one entry at a time. Deciding whether there is
 * one is NP-hard, so this can miss it. */
static bool falls_in_orthant(int64_t d, const double *precision, double *v) {
    enum {
        N_SWEEPS = 30
    };
    for (int64_t j = 0; j < d; j++) {
        if (precision[j * d + j] <= 0)
            return true;
        v[j] = 1 / sqrt(precision[j * d + j]);
    }
    for (int64_t step = 0; step < N_SWEEPS * d; step++) {
        const int64_t j = step % d;
        v[j] = 0;
        v[j] = fmax(0, -un_dot(d, precision + j * d, v) / precision[j * d + j]);
    }
    double value = 0;
    for (int64_t j = 0; j < d; j++)
        value += v[j] * un_dot(d, precision + j * d, v);
    return !(value >= 0);
}

static unnorm_status find_divergence(const unnorm_model *model, const char **reason) {
    const int64_t d = model->sizes[UN_N_FEATURES];
    if (un_family_of(model) == UN_GAUSSIAN) {
        if (model->partition_origin == UN_PARTITION_UNKNOWN)
            *reason = "its precision is not positive definite";
        return UNNORM_OK;
    }
    UN_ARENA(arena);
    double *v = un_vector(&arena, d);
    UN_TRY(arena.status);
    if (falls_in_orthant(d, un_values(model, FAMILY_PRECISION), v))
        *reason = "it grows without bound along a direction in its domain";
    for (int64_t j = 0; un_family_of(model) == UN_GAMMA && j < d; j++)
        if (un_values(model, FAMILY_LINEAR)[j] <= -1)
            *reason = "the coefficient of a logarithm is -1 or less";
    return UNNORM_OK;
}

const un_structure un_pairwise = {.resolve_sizes = resolve_sizes,
                                  .bind_terms = bind_terms,
                                  .name = name_of,
                                  .substitute = substitute,
                                  .start = start,
                                  .find_divergence = find_divergence};

const un_family_spec un_truncated_gaussian_family = {
    &un_pairwise, UN_DOMAIN_NON_NEGATIVE, 1U << UN_DOMAIN_POSITIVE | 1U << UN_DOMAIN_INTERVAL,
    .has_eta = true, .derive = un_pairwise_derive};

const un_family_spec un_gamma_family = {
    &un_pairwise,    UN_DOMAIN_POSITIVE,       1U << UN_DOMAIN_NON_NEGATIVE,
    .has_eta = true, .squares_distance = true, .derive = un_pairwise_derive};

const un_family_spec un_von_mises_family = {&un_pairwise, UN_DOMAIN_ANGLE, .has_degree = true,
                                            .derive = un_pairwise_derive};
