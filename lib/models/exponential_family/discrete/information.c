/* The Hessian and the rows' gradients of a pairwise model's pseudo-likelihood. Column j's
 * conditional has the statistics φ(xⱼ) ⊗ uⱼ, where uⱼ holds 1 and the features of the other
 * columns. So with e(s) = φ(s) − E φ under that conditional, it adds −e(xⱼ) ⊗ uⱼ to a row's
 * gradient, and Σₛ p(s) (e(s) ⊗ uⱼ)(e(s) ⊗ uⱼ)ᵀ to the Hessian. */
#include "models/exponential_family/discrete/discrete.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "stats/row_covariance.h"

typedef struct conditionals {
    un_energy energy;
    const un_space *space;
    un_features_fn *features;
    int64_t d, q, p, n_states, side; /* A conditional has `side` parameters, ... */
    const int64_t *parameters;       /* ... which this lists for each. */
} conditionals;

/* The panels that a tile's sums are made from. */
typedef struct panels {
    double *phi, *shares, *mean, *deviation, *terms, *gram, *one_state;
    un_tile rest;
} panels;

static panels cut_panels(const conditionals *s, const un_tile *tile) {
    panels c = {.phi = tile->scratch, .rest = *tile};
    c.shares = c.phi + s->d * s->q * tile->lanes;
    c.mean = c.shares + s->n_states * tile->lanes;
    c.deviation = c.mean + s->q * tile->lanes;
    c.terms = c.deviation + s->q * tile->lanes;
    c.gram = c.terms + s->side * tile->lanes;
    c.one_state = c.gram + un_round_up(s->side * s->side, UN_ALIGNMENT);
    c.rest.scratch = c.one_state + un_round_up(s->q, UN_ALIGNMENT);
    return c;
}

/* Writes p(s) for each state, and the mean of φ. */
static unnorm_status find_conditional(const conditionals *s, const panels *c, int64_t j) {
    const int64_t lanes = c->rest.lanes;
    UN_TRY(s->energy.conditionals(s->energy.state, &c->rest, j, c->shares));
    for (double *f = c->shares; f < c->shares + lanes; f++) {
        double largest = -INFINITY, total = 0;
        for (int64_t k = 0; k < s->n_states; k++)
            largest = fmax(largest, f[k * lanes]);
        for (int64_t k = 0; k < s->n_states; k++)
            total += f[k * lanes] = exp(f[k * lanes] - largest);
        for (int64_t k = 0; k < s->n_states; k++)
            f[k * lanes] /= total;
    }
    un_fill(s->q * lanes, 0, c->mean);
    for (int64_t k = 0; k < s->n_states; k++) {
        s->features(s->space->of_column[j], un_state(s->space->of_column[j], k), c->one_state);
        for (int64_t a = 0; a < s->q; a++)
            un_add_scaled(lanes, c->one_state[a], c->shares + k * lanes, c->mean + a * lanes);
    }
    return UNNORM_OK;
}

/* terms ← deviation ⊗ uⱼ */
static void spread(const conditionals *s, const panels *c, int64_t j) {
    const int64_t lanes = c->rest.lanes;
    double *term = c->terms;
    for (const double *e = c->deviation; e < c->deviation + s->q * lanes; e += lanes) {
        un_copy(lanes, e, term);
        term += lanes;
        for (int64_t feature = 0; feature < s->d * s->q; feature++) {
            for (int64_t i = 0; feature / s->q != j && i < lanes; i++)
                *term++ = e[i] * c->phi[feature * lanes + i];
        }
    }
}

static void add_column(const conditionals *s, const panels *c, int64_t j, double *hessian) {
    const int64_t lanes = c->rest.lanes, *parameters = s->parameters + j * s->side;
    const double *weights = c->rest.weights;
    un_fill(s->side * s->side, 0, c->gram);
    for (int64_t k = 0; k < s->n_states; k++) {
        s->features(s->space->of_column[j], un_state(s->space->of_column[j], k), c->one_state);
        for (int64_t at = 0; at < s->q * lanes; at++)
            c->deviation[at] = sqrt(weights[at % lanes] * c->shares[k * lanes + at % lanes]) *
                               (c->one_state[at / lanes] - c->mean[at]);
        spread(s, c, j);
        un_add_gram_f64(s->side, lanes, c->terms, c->gram);
    }
    for (int64_t a = 0; a < s->side; a++)
        for (int64_t b = 0; b <= a; b++)
            hessian[un_max(parameters[a], parameters[b]) * s->p +
                    un_min(parameters[a], parameters[b])] += c->gram[a * s->side + b];
}

static void find_features(const conditionals *s, const panels *c) {
    const int64_t lanes = c->rest.lanes;
    for (int64_t at = 0; at < s->d * lanes; at++) {
        s->features(s->space->of_column[at / lanes], ((const double *)c->rest.x)[at], c->one_state);
        for (int64_t a = 0; a < s->q; a++)
            c->phi[(at / lanes * s->q + a) * lanes + at % lanes] = c->one_state[a];
    }
}

/* Adds to the lower triangle of A. */
static unnorm_status add_hessian(const void *state, const un_tile *tile, double *sum) {
    const conditionals *s = state;
    const panels c = cut_panels(s, tile);
    find_features(s, &c);
    for (int64_t j = 0; j < s->d; j++) {
        UN_TRY(find_conditional(s, &c, j));
        add_column(s, &c, j, sum);
    }
    return UNNORM_OK;
}

static unnorm_status row_gradients(const void *state, const un_tile *tile, void *outputs) {
    const conditionals *s = state;
    const int64_t lanes = tile->lanes;
    const panels c = cut_panels(s, tile);
    double *gradients = outputs;
    find_features(s, &c);
    un_fill(s->p * lanes, 0, gradients);
    for (int64_t j = 0; j < s->d; j++) {
        UN_TRY(find_conditional(s, &c, j));
        for (int64_t at = 0; at < s->q * lanes; at++)
            c.deviation[at] = c.mean[at] - c.phi[j * s->q * lanes + at];
        spread(s, &c, j);
        for (int64_t slot = 0; slot < s->side; slot++)
            un_add_scaled(lanes, 1, c.terms + slot * lanes,
                          gradients + s->parameters[j * s->side + slot] * lanes);
    }
    return UNNORM_OK;
}

static void list_parameters(const conditionals *s, int64_t *parameters) {
    const int64_t d = s->d, q = s->q;
    for (int64_t own = 0; own < d * q; own++) {
        const int64_t j = own / q, a = own % q;
        *parameters++ = own;
        for (int64_t other = 0; other < d * q; other++) {
            const int64_t k = other / q, b = other % q;
            if (k != j)
                *parameters++ = d * q + un_pair_index(d, un_min(j, k), un_max(j, k)) * q * q +
                                (j < k ? a * q + b : b * q + a);
        }
    }
}

/* Adds the square of the sum of q parameters, `stride` apart. The loss is flat along a change of
 * gauge, and with this A gives the covariance in the gauge where such sums are zero. */
static void hold_sum(const conditionals *s, int64_t first, int64_t stride, double *hessian) {
    for (int64_t a = 0; a < s->q; a++)
        for (int64_t b = 0; b <= a; b++)
            hessian[(first + a * stride) * s->p + first + b * stride] += 1;
}

static void add_penalties(const conditionals *s, const double *theta, un_ridge ridge,
                          bool has_gauge, const un_information *found) {
    const int64_t q = s->q, n_fields = s->d * q;
    double *hessian = found->hessian;
    for (int64_t k = 0; k < s->p; k++) {
        const double bend = k < n_fields ? ridge.fields : 2 * ridge.couplings;
        hessian[k * (s->p + 1)] += bend;
        found->gradient[k] += bend * theta[k];
    }
    for (int64_t first = 0; has_gauge && first < n_fields; first += q)
        hold_sum(s, first, 1, hessian);
    for (int64_t first = n_fields; has_gauge && ridge.couplings == 0 && first < s->p;
         first += q * q) {
        for (int64_t a = 0; a < q; a++) {
            hold_sum(s, first + a * q, 1, hessian);
            hold_sum(s, first + a, q, hessian);
        }
    }
}

unnorm_status un_graph_information(const unnorm_model *model, un_dataset *dataset, un_ridge ridge,
                                   un_features_fn *features, bool has_gauge,
                                   const un_information *found) {
    const int64_t d = dataset->n_cols, q = un_features_of(model), p = found->p;
    UN_ARENA(arena);
    un_space *space = NULL;
    UN_TRY(un_raw_space(model, &arena, &space));
    const int64_t side = q * (1 + (d - 1) * q), n_states = un_n_states(space->domains);
    int64_t *parameters = un_take(&arena, d * side, sizeof *parameters);
    conditionals s = {{0}, space, features, d, q, p, n_states, side, parameters};
    UN_TRY(arena.status);
    UN_TRY(un_spec_of(model)->bind(model, &arena, &s.energy));
    list_parameters(&s, parameters);
    un_needs needs = {.flops_per_row = (double)(d * (n_states + side)) * 20,
                      .panels = (d + 2) * q + n_states + side + s.energy.needs.panels,
                      .reals = side * side + q + 2 * UN_ALIGNMENT + s.energy.needs.reals};
    un_view view = un_view_of(dataset, (un_map){0}, UNNORM_DOUBLE);
    UN_TRY(un_row_covariance(&view, &(un_row_function){row_gradients, &s, p, needs}, found->groups,
                             found->gradient, found->covariance));
    needs.flops_per_row += (double)(d * n_states) * (double)(side * side);
    UN_TRY(un_sum_rows(&view, &(un_summand){add_hessian, &s, p * p, needs}, found->hessian));
    add_penalties(&s, un_values(model, FAMILY_THETA), ridge, has_gauge, found);
    for (int64_t k = 0; k < p; k++)
        for (int64_t l = 0; l < k; l++)
            found->hessian[l * p + k] = found->hessian[k * p + l];
    return UNNORM_OK;
}
