/* With y = Wz and g = G′(y):  f = Σₖ αₖ G(yₖ)  and  ψ = Wᵀ(α∘g). */
#include "models/ica/ica.h"

#include "data/kernel.h"
#include "models/ica/sources.h"

/* The first two panels of the scratch are y, and G(y) or g. */
static vec *responses(const un_ica_state *s, const un_tile *tile, vec **scratch) {
    vec *y = cut_panel(tile, scratch, s->n_filters);
    multiply(tile, s->w, s->n_filters, s->n_components, tile->x, y);
    return y;
}

static void slopes(const un_ica_state *s, const un_tile *tile, const vec *y, vec *g) {
    const int64_t n = tile_vecs(tile);
    for (int64_t filter = 0; filter < s->n_filters; filter++) {
        const source p = source_of(s, filter);
        for (int64_t i = filter * n; i < (filter + 1) * n; i++)
            g[i] = source_slope(p, y[i]);
    }
}

static unnorm_status forward(const void *state, const un_tile *tile, void *f) {
    const un_ica_state *s = state;
    const int64_t n = tile_vecs(tile);
    vec *scratch = tile->scratch;
    const vec *y = responses(s, tile, &scratch);
    vec *values = cut_panel(tile, &scratch, s->n_filters);
    for (int64_t filter = 0; filter < s->n_filters; filter++) {
        const source p = source_of(s, filter);
        for (int64_t i = filter * n; i < (filter + 1) * n; i++)
            values[i] = source_value(p, y[i]);
    }
    multiply(tile, s->alpha, 1, s->n_filters, values, f);
    return UNNORM_OK;
}

static unnorm_status backward(const void *state, const un_tile *tile, const void *coefficients,
                              double *sum) {
    const un_ica_state *s = state;
    const int64_t k = s->n_filters, m = s->n_components, n = tile_vecs(tile);
    const vec *c = coefficients;
    vec *scratch = tile->scratch;
    const vec *y = cut_panel(tile, &scratch, k), *values = cut_panel(tile, &scratch, k);
    vec *g = cut_panel(tile, &scratch, k);
    slopes(s, tile, y, g);
    for (int64_t filter = 0; filter < k; filter++)
        for (int64_t i = 0; i < n; i++)
            g[filter * n + i] *= c[i];
    add_outer(tile, g, k, tile->x, m, sum);
    add_outer(tile, values, k, c, 1, sum + k * m);
    return UNNORM_OK;
}

static unnorm_status score(const void *state, const un_tile *tile, void *psi) {
    const un_ica_state *s = state;
    vec *scratch = tile->scratch;
    const vec *y = responses(s, tile, &scratch);
    vec *g = cut_panel(tile, &scratch, s->n_filters);
    slopes(s, tile, y, g);
    multiply(tile, s->weighted_w_t, s->n_components, s->n_filters, g, psi);
    return UNNORM_OK;
}

/* ψ is multiplied by the rows' weights once its square is taken, so u = Wψ carries them too. */
static unnorm_status score_matching(const void *state, const un_tile *tile, double *sum) {
    const un_ica_state *s = state;
    const bool with_gradient = s->with_gradient;
    const int64_t k = s->n_filters, m = s->n_components, n = tile_vecs(tile);
    const vec *weights = tile->weights;
    const real *squared_lengths = s->squared_lengths;
    vec *scratch = tile->scratch;
    const vec *y = cut_panel(tile, &scratch, k), *g = cut_panel(tile, &scratch, k);
    vec *u = cut_panel(tile, &scratch, k), *psi = cut_panel(tile, &scratch, m);

    UN_TRY(score(state, tile, psi));
    for (int64_t i = 0; i < n; i++) {
        sum[0] += vec_sum(weights[i] * squared_length(tile, psi, m, i)) / 2;
        for (int64_t j = 0; j < m; j++)
            psi[j * n + i] *= weights[i];
    }
    if (with_gradient)
        multiply(tile, s->w, k, m, psi, u);

    for (int64_t filter = 0; filter < k; filter++) {
        const source p = source_of(s, filter);
        const real squared_length = squared_lengths[filter];
        vec first = vec_all(0), cross = vec_all(0);
        for (int64_t i = 0, at = filter * n; i < n; i++, at++) {
            const bends b = source_bends(p, y[at], g[at]);
            first += weights[i] * b.first;
            if (with_gradient) {
                cross += g[at] * u[at];
                u[at] = weights[i] * squared_length * b.second + b.first * u[at];
            }
        }
        sum[1 + filter] += vec_sum(first);
        if (with_gradient)
            sum[1 + k + filter] += vec_sum(cross);
    }
    if (with_gradient) {
        add_outer(tile, u, k, tile->x, m, sum + 1 + 2 * k);
        add_outer(tile, g, k, psi, m, sum + 1 + 2 * k);
    }
    return UNNORM_OK;
}

const un_ica_kernels UN_KERNEL(un_ica_kernels) = {
    .forward = forward, .backward = backward, .score = score, .score_matching = score_matching};
