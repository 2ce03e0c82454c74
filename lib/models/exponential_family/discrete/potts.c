/* The Potts family: f = Σⱼ hⱼ(xⱼ) + Σⱼ<ₖ Jⱼₖ(xⱼ, xₖ), over q states that all columns share. */
#include <stdio.h>

#include "models/exponential_family/discrete/discrete.h"
#include "numeric/dense.h"

/* q comes from the states or, before any fit, from the number of coefficients. */
static unnorm_status resolve_sizes(unnorm_model *model) {
    const int64_t d = model->sizes[UN_N_FEATURES], p = model->sizes[FAMILY_N_STATISTICS];
    const double *states = un_values(model, FAMILY_STATES);
    if (!states) {
        int64_t q = 1;
        while (d * q + un_times(un_n_pairs(d), q * q) < p)
            q++;
        return p > 0 ? un_set_graph_sizes(model, q) : UNNORM_OK;
    }
    UN_ARENA(arena);
    un_space *space = NULL;
    UN_TRY(un_declared_space(model, &arena, &space));
    for (int64_t i = 2; i < 2 * d; i++)
        if (states[i] != states[i % 2])
            return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                           "all columns of a Potts model share their states");
    return un_set_graph_sizes(model, un_n_states(space->domains));
}

static un_name name_of(const unnorm_model *model, int64_t statistic) {
    const un_graph_place at = un_find_graph_place(model, statistic);
    const double first = un_potts_first_state(model);
    un_name name;
    if (at.j == at.k)
        snprintf(name.text, sizeof name.text, "[x%d=%.15g]", (int)at.j, first + (double)at.a);
    else
        snprintf(name.text, sizeof name.text, "[x%d=%.15g]*[x%d=%.15g]", (int)at.j,
                 first + (double)at.a, (int)at.k, first + (double)at.b);
    return name;
}

static double mean_of(int64_t q, const double *values, int64_t stride) {
    double sum = 0;
    for (int64_t a = 0; a < q; a++)
        sum += values[a * stride];
    return sum / (double)q;
}

/* The norm of a block whose rows and columns have been made to sum to zero, less those of the gap:
 * the whole block's squared norm, by analysis of variance, less that row's and that column's. */
static double strength(const unnorm_model *model, const double *block) {
    const int64_t q = un_features_of(model);
    const double gap = model->options[FAMILY_GAP] - un_potts_first_state(model);
    const double grand = mean_of(q * q, block, 1);
    double squares = un_dot(q * q, block, block) + (double)(q * q) * grand * grand;
    const int64_t g = isfinite(gap) ? (int64_t)gap : 0;
    const double gap_row = mean_of(q, block + g * q, 1), gap_column = mean_of(q, block + g, q);
    for (int64_t a = 0; a < q; a++) {
        const double row = mean_of(q, block + a * q, 1), column = mean_of(q, block + a, q);
        const double across = block[g * q + a] - gap_row - column + grand;
        const double down = a == g ? 0 : block[a * q + g] - row - gap_column + grand;
        squares -= (double)q * (row * row + column * column);
        squares -= isfinite(gap) ? across * across + down * down : 0;
    }
    return sqrt(fmax(squares, 0));
}

static unnorm_status derive(unnorm_model *model) {
    const double gap = model->options[FAMILY_GAP], first = un_potts_first_state(model);
    const double last = first + (double)un_features_of(model) - 1;
    if (isfinite(gap) && (gap < first || gap > last || gap != floor(gap)))
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "the gap is %g, but the states run from %g to %g",
                       gap, first, last);
    return un_derive_graph(model, strength);
}

typedef struct potts {
    int64_t d, q;
    double first_state;
    const double *theta;
} potts;

/* Leaves the index of each cell's state in the scratch, by rows. */
static const int64_t *find_states(const potts *s, const un_tile *tile) {
    int64_t *states = tile->scratch;
    for (int64_t j = 0; j < s->d; j++)
        for (int64_t i = 0; i < tile->lanes; i++)
            states[i * s->d + j] =
                (int64_t)(((const double *)tile->x)[j * tile->lanes + i] - s->first_state);
    return states;
}

static unnorm_status forward(const void *state, const un_tile *tile, void *outputs) {
    const potts *s = state;
    const int64_t d = s->d, q = s->q;
    const int64_t *x = find_states(s, tile);
    const double *block = s->theta + d * q;
    double *f = outputs;
    un_fill(tile->lanes, 0, f);
    for (int64_t j = 0; j < d; j++) {
        for (int64_t i = 0; i < tile->lanes; i++)
            f[i] += s->theta[j * q + x[i * d + j]];
        for (int64_t k = j + 1; k < d; k++, block += q * q)
            for (int64_t i = 0; i < tile->lanes; i++)
                f[i] += block[x[i * d + j] * q + x[i * d + k]];
    }
    return UNNORM_OK;
}

static unnorm_status backward(const void *state, const un_tile *tile, const void *coefficients,
                              double *sum) {
    const potts *s = state;
    const int64_t d = s->d, q = s->q, *x = tile->scratch;
    const double *c = coefficients;
    double *block = sum + d * q;
    for (int64_t j = 0; j < d; j++) {
        for (int64_t i = 0; i < tile->lanes; i++)
            sum[j * q + x[i * d + j]] += c[i];
        for (int64_t k = j + 1; k < d; k++, block += q * q)
            for (int64_t i = 0; i < tile->lanes; i++)
                block[x[i * d + j] * q + x[i * d + k]] += c[i];
    }
    return UNNORM_OK;
}

static unnorm_status conditionals(const void *state, const un_tile *tile, int64_t j,
                                  double *panel) {
    const potts *s = state;
    const int64_t d = s->d, q = s->q, lanes = tile->lanes;
    for (int64_t a = 0; a < q; a++)
        un_fill(lanes, s->theta[j * q + a], panel + a * lanes);
    for (int64_t k = 0; k < d; k++) {
        if (k == j)
            continue;
        const double *x = (const double *)tile->x + k * lanes;
        const double *block =
            s->theta + d * q + un_pair_index(d, un_min(j, k), un_max(j, k)) * q * q;
        const int64_t own_stride = j < k ? q : 1, other_stride = j < k ? 1 : q;
        for (int64_t i = 0; i < lanes; i++) {
            const double *entries = block + (int64_t)(x[i] - s->first_state) * other_stride;
            for (int64_t a = 0; a < q; a++)
                panel[a * lanes + i] += entries[a * own_stride];
        }
    }
    return UNNORM_OK;
}

/* The states index the coefficients, so rows must have been checked against them. */
static unnorm_status bind(const unnorm_model *model, un_arena *arena, un_energy *energy) {
    const int64_t d = model->sizes[UN_N_FEATURES];
    un_space *space = NULL;
    potts *s = un_take(arena, 1, sizeof *s);
    UN_TRY(un_raw_space(model, arena, &space));
    UN_TRY(un_space_check_states(space));
    *s = (potts){d, un_features_of(model), un_potts_first_state(model),
                 un_values(model, FAMILY_THETA)};
    *energy = (un_energy){.state = s,
                          .needs = {.flops_per_row = 8 * (double)d * (double)d, .panels = d},
                          .forward = forward,
                          .backward = backward,
                          .conditionals = conditionals};
    return UNNORM_OK;
}

static unnorm_status add_frequencies(const void *state, const un_tile *tile, double *sum) {
    const potts *s = state;
    const double *x = tile->x, *weights = tile->weights;
    for (int64_t j = 0; j < s->d; j++)
        for (int64_t i = 0; i < tile->n_rows; i++)
            sum[j * s->q + (int64_t)(x[j * tile->lanes + i] - s->first_state)] += weights[i];
    return UNNORM_OK;
}

/* Half a row is added to each state, which keeps the field of an unseen one finite. */
static unnorm_status marginals(const unnorm_model *model, un_view *view,
                               const un_marginals *found) {
    const potts s = {view->n_cols, un_features_of(model), un_potts_first_state(model)};
    const un_summand summand = {add_frequencies, &s, s.d * s.q, {4 * (double)s.d}};
    UN_TRY(un_sum_rows(view, &summand, found->means));
    const double half_row = 0.5 / un_sample_size(view->dataset, UN_FOR_DIAGNOSIS);
    for (int64_t i = 0; i < s.d * s.q; i++) {
        const double share = (found->means[i] + half_row) / (1 + (double)un_max(s.q, 2) * half_row);
        found->variances[i] = share * (1 - share);
        found->fields[i] = log(share);
        found->n_seen[i / s.q] += found->means[i] > 0;
    }
    return UNNORM_OK;
}

/* Makes each field, and each row and column of each block, sum to zero. */
static void fix_gauge(const unnorm_model *model, bool couplings_too, double *theta) {
    const int64_t d = model->sizes[UN_N_FEATURES], q = un_features_of(model);
    double *block = theta + d * q;
    for (int64_t j = 0; couplings_too && j < d; j++) {
        for (int64_t k = j + 1; k < d; k++, block += q * q) {
            for (int side = 0; side < 2; side++) {
                const int64_t along = side ? q : 1, between = side ? 1 : q;
                for (int64_t a = 0; a < q; a++) {
                    const double mean = mean_of(q, block + a * between, along);
                    theta[(side ? k : j) * q + a] += mean;
                    for (int64_t b = 0; b < q; b++)
                        block[a * between + b * along] -= mean;
                }
            }
        }
    }
    for (double *field = theta; field < theta + d * q; field += q) {
        const double mean = mean_of(q, field, 1);
        for (int64_t a = 0; a < q; a++)
            field[a] -= mean;
    }
}

static void features(const un_domain *domain, double state, double *indicators) {
    for (int64_t a = 0; a < un_n_states(domain); a++)
        indicators[a] = un_state(domain, a) == state;
}

static unnorm_status information(const unnorm_model *model, un_dataset *dataset, un_ridge ridge,
                                 const un_information *found) {
    return un_graph_information(model, dataset, ridge, features, true, found);
}

static const un_structure structure = {.resolve_sizes = resolve_sizes, .name = name_of};

static const un_graph_ops graph = {.array = FAMILY_THETA,
                                   .n_features = un_features_of,
                                   .view = un_potts_view,
                                   .marginals = marginals,
                                   .pseudo_likelihood = un_potts_pseudo_likelihood,
                                   .fix_gauge = fix_gauge,
                                   .information = information,
                                   .keep_path = un_keep_graph_path};

const un_family_spec un_potts_family = {
    &structure,       UN_DOMAIN_CATEGORICAL, .shares_states = true,
    .derive = derive, .bind = bind,          .graph = &graph};
