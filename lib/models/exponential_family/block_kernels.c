/* Any exponential family, a column at a time, from the derivatives of its statistics:
 *
 *     f = θ·t + b        ψⱼ = θ·tⱼ + bⱼ        ∂ⱼψⱼ = θ·tⱼⱼ + bⱼⱼ
 */
#include "models/exponential_family/boundary_vector.h"
#include "numeric/blas.h"
#include "numeric/dense.h"

#if UN_REAL_BITS == 64

static const vec *values_of(const un_family *s, const un_tile *tile) {
    return (const vec *)tile->scratch + s->values_at * tile_vecs(tile);
}

static unnorm_status forward(const void *state, const un_tile *tile, void *outputs) {
    const un_family *s = state;
    const int64_t n = tile_vecs(tile);
    const vec *t = values_of(s, tile);
    vec *f = outputs;
    UN_TRY(s->terms.prepare(s, tile, true));
    multiply(tile, s->theta, 1, s->n_statistics, t, f);
    for (int64_t i = 0; s->has_base && i < n; i++)
        f[i] += t[s->n_statistics * n + i];
    return UNNORM_OK;
}

static unnorm_status backward(const void *state, const un_tile *tile, const void *coefficients,
                              double *sum) {
    const un_family *s = state;
    add_outer(tile, values_of(s, tile), s->n_statistics, coefficients, 1, sum);
    return UNNORM_OK;
}

/* The panels of the column in hand. */
typedef struct column {
    int64_t n_terms;
    vec *first, *second; /* tⱼ and tⱼⱼ */
    vec *psi, *psi_slope;
    vec *weighed;
    vec *rest; /* The scratch that is left. */
} column;

static column cut_column(const un_family *s, const un_tile *tile) {
    column c = {.n_terms = s->side + s->has_base, .rest = tile->scratch};
    cut_panel(tile, &c.rest, s->n_private);
    c.first = cut_panel(tile, &c.rest, c.n_terms);
    c.second = cut_panel(tile, &c.rest, c.n_terms);
    c.psi = cut_panel(tile, &c.rest, 1);
    c.psi_slope = cut_panel(tile, &c.rest, 1);
    c.weighed = cut_panel(tile, &c.rest, 3);
    return c;
}

static const double *theta_of(const un_family *s, const column *c, int64_t j) {
    return s->block_theta + j % s->n_blocks * c->n_terms;
}

static const int32_t *parameters_of(const un_family *s, int64_t j) {
    return s->parameters + j % s->n_blocks * s->side;
}

static unnorm_status score(const void *state, const un_tile *tile, void *psi) {
    const un_family *s = state;
    const column c = cut_column(s, tile);
    UN_TRY(s->terms.prepare(s, tile, false));
    for (int64_t j = 0; j < s->d; j++) {
        UN_TRY(s->terms.differentiate(s, tile, j, c.first, c.second));
        multiply(tile, theta_of(s, &c, j), 1, c.n_terms, c.first, (vec *)psi + j * tile_vecs(tile));
    }
    return UNNORM_OK;
}

/* Adds column j's part of the loss to `loss`, and leaves its part of each lane's gradient, slot by
 * slot, in `first`. Both are multiplied by `weights`. */
static unnorm_status column_loss(const un_family *s, const un_tile *tile, const column *c,
                                 int64_t j, const vec *weights, double *loss) {
    const int64_t n = tile_vecs(tile);
    UN_TRY(s->terms.differentiate(s, tile, j, c->first, c->second));
    multiply(tile, theta_of(s, c, j), 1, c->n_terms, c->first, c->psi);
    multiply(tile, theta_of(s, c, j), 1, c->n_terms, c->second, c->psi_slope);
    un_family_weigh(s, tile, j, (double *)c->weighed);
    vec total = vec_all(0);
    for (int64_t i = 0; i < n; i++) {
        const loss_term term =
            loss_term_of(boundary_at(tile, c->weighed, i), weights[i], c->psi[i], c->psi_slope[i]);
        total += term.value;
        for (int64_t at = i; at < s->side * n; at += n)
            c->first[at] = term.on_first * c->first[at] + term.on_second * c->second[at];
    }
    *loss += vec_sum(total);
    return UNNORM_OK;
}

static double lane_sum(const un_tile *tile, const vec *a) {
    vec sum = vec_all(0);
    for (int64_t i = 0; i < tile_vecs(tile); i++)
        sum += a[i];
    return vec_sum(sum);
}

static unnorm_status score_matching(const void *state, const un_tile *tile, double *sum) {
    const un_family *s = state;
    const column c = cut_column(s, tile);
    UN_TRY(s->terms.prepare(s, tile, false));
    for (int64_t j = 0; j < s->d; j++) {
        UN_TRY(column_loss(s, tile, &c, j, tile->weights, sum));
        for (int64_t slot = 0; s->with_gradient && slot < s->side; slot++)
            sum[1 + parameters_of(s, j)[slot]] += lane_sum(tile, c.first + slot * tile_vecs(tile));
    }
    return UNNORM_OK;
}

/* Adds at least the lower triangle of a aᵀ. */
static void add_gram(const un_tile *tile, const vec *a, int64_t side, double *sum) {
    enum {
        LEAST_BLAS_SIDE = 40
    };
    if (side >= LEAST_BLAS_SIDE)
        un_add_gram_f64(side, tile->lanes, (const double *)a, sum);
    else
        add_outer(tile, a, side, a, side, sum);
}

static unnorm_status add_blocks(const void *state, const un_tile *tile, double *sum) {
    const un_family *s = state;
    const int64_t n = tile_vecs(tile);
    const vec *weights = tile->weights;
    column c = cut_column(s, tile);
    vec *h = c.psi, *slope = c.psi_slope, *root = cut_panel(tile, &c.rest, 1);
    UN_TRY(s->terms.prepare(s, tile, false));
    for (int64_t j = s->first_column; j < s->end_column; j++) {
        double *gram = sum + (j - s->first_column) % s->n_blocks * (c.n_terms + 1) * c.n_terms;
        double *row = gram + c.n_terms * c.n_terms;
        UN_TRY(s->terms.differentiate(s, tile, j, c.first, c.second));
        un_family_weigh(s, tile, j, (double *)c.weighed);
        for (int64_t i = 0; i < n; i++) {
            const boundary b = boundary_at(tile, c.weighed, i);
            h[i] = weights[i] * b.h;
            slope[i] = weights[i] * b.slope;
            root[i] = vec_sqrt(h[i]);
        }
        for (int64_t slot = 0; slot < c.n_terms; slot++) {
            vec total = vec_all(0);
            for (int64_t i = 0, at = slot * n; i < n; i++, at++) {
                total += slope[i] * c.first[at] + h[i] * c.second[at];
                c.first[at] *= root[i];
            }
            row[slot] += vec_sum(total);
        }
        add_gram(tile, c.first, c.n_terms, gram);
    }
    return UNNORM_OK;
}

static unnorm_status row_gradients(const void *state, const un_tile *tile, void *outputs) {
    const un_family *s = state;
    const int64_t p = s->n_statistics, n = tile_vecs(tile);
    column c = cut_column(s, tile);
    vec *ones = cut_panel(tile, &c.rest, 1), *r = outputs;
    un_fill(tile->lanes, 1, (double *)ones);
    un_fill(p * tile->lanes, 0, (double *)r);
    UN_TRY(s->terms.prepare(s, tile, false));
    for (int64_t j = 0; j < s->d; j++) {
        double loss = 0;
        UN_TRY(column_loss(s, tile, &c, j, ones, &loss));
        for (int64_t slot = 0; slot < s->side; slot++)
            for (int64_t i = 0; i < n; i++)
                r[parameters_of(s, j)[slot] * n + i] += c.first[slot * n + i];
    }
    return UNNORM_OK;
}

static unnorm_status prepare_monomials(const un_family *s, const un_tile *tile, bool with_values) {
    const un_monomials *table = &s->monomials;
    const int64_t n = tile_vecs(tile);
    const vec *z = tile->x;
    vec *m = tile->scratch;
    un_fill(tile->lanes, 1, (double *)m);
    for (int64_t k = 1; k < (with_values ? table->count : table->n_lower); k++)
        for (int64_t i = 0; i < n; i++)
            m[k * n + i] = m[table->parent[k] * n + i] * z[table->variable[k] * n + i];
    return UNNORM_OK;
}

/* Slot k holds zⱼmₖ. If zⱼ has the power e there, its derivative is e mₖ, and the second derivative
 * of zⱼ²mₖ is (e + 1) e mₖ. */
static unnorm_status differentiate_monomials(const un_family *s, const un_tile *tile, int64_t j,
                                             void *first_panel, void *second_panel) {
    const int64_t n = tile_vecs(tile), side = s->side;
    const vec *m = tile->scratch;
    vec *first = first_panel, *second = second_panel;
    un_fill(side * tile->lanes, 0, second_panel);
    for (int64_t k = 0; k < side; k++) {
        const double e = s->monomials.power[j * side + k];
        const int64_t above = s->monomials.raised[j * side + k] + 1;
        for (int64_t i = 0; i < n; i++)
            first[k * n + i] = e * m[k * n + i];
        for (int64_t i = 0; above < side && i < n; i++)
            second[above * n + i] = (e + 1) * first[k * n + i];
    }
    return UNNORM_OK;
}

const un_block_kernels UN_KERNEL(un_block_kernels) = {
    .energy = {.forward = forward, .backward = backward, .score = score},
    .score_matching = score_matching,
    .terms = {prepare_monomials, differentiate_monomials},
    .add_blocks = add_blocks,
    .row_gradients = row_gradients,
};

#else
const un_block_kernels UN_KERNEL(un_block_kernels) = {0};
#endif
