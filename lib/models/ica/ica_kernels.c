/* With y = Wz and g = G′(y):  f = Σₖ αₖ G(yₖ)  and  ψ = Wᵀ(α∘g). */
#include "models/ica/ica.h"

#include "data/kernel.h"
#include "models/ica/sources.h"

enum {
    FILTERS_IN_A_GROUP = 128
};

static void slopes(const un_ica_state *s, const un_tile *tile, const vec *y, vec *g) {
    const int64_t n = tile_vecs(tile);
    for (int64_t filter = 0; filter < s->n_filters; filter++) {
        const source p = source_of(s, filter);
        for (int64_t i = filter * n; i < (filter + 1) * n; i++)
            g[i] = source_slope(p, y[i]);
    }
}

/* For one filter: adds α G(y) to f, keeps G(y), and replaces y by g. */
UN_INLINE void activate(source p, real alpha, int64_t n, vec *y, vec *values, vec *f) {
    for (int64_t i = 0; i < n; i++) {
        const vec value = source_value(p, y[i]), slope = source_slope(p, y[i]);
        f[i] += alpha * value;
        values[i] = value;
        y[i] = slope;
    }
}

/* Leaves the panels g and G(y). A group of filters is activated while its y is still in cache. */
static unnorm_status forward(const void *state, const un_tile *tile, void *outputs) {
    const un_ica_state *s = state;
    const int64_t k = s->n_filters, m = s->n_components, n = tile_vecs(tile);
    const real *w = s->w, *alpha = s->alpha;
    vec *scratch = tile->scratch, *f = outputs;
    vec *y = cut_panel(tile, &scratch, k), *values = cut_panel(tile, &scratch, k);
    for (int64_t i = 0; i < n; i++)
        f[i] = vec_all(0);
    for (int64_t filter = 0; filter < k; filter++, y += n, values += n) {
        if (filter % FILTERS_IN_A_GROUP == 0)
            multiply(tile, w + filter * m, un_min(FILTERS_IN_A_GROUP, k - filter), m, tile->x, y);
        /* With the density known, its value and slope share one exponential. */
        const source p = source_of(s, filter);
        if (!p.is_light && p.potential == UN_LOGCOSH)
            activate((source){UN_LOGCOSH, false}, alpha[filter], n, y, values, f);
        else if (!p.is_light && p.potential == UN_LOGISTIC)
            activate((source){UN_LOGISTIC, false}, alpha[filter], n, y, values, f);
        else
            activate(p, alpha[filter], n, y, values, f);
    }
    return UNNORM_OK;
}

static unnorm_status backward(const void *state, const un_tile *tile, const void *coefficients,
                              double *sum) {
    const un_ica_state *s = state;
    const int64_t k = s->n_filters, m = s->n_components, n = tile_vecs(tile);
    const vec *c = coefficients, *z = tile->x;
    vec *scratch = tile->scratch;
    const vec *g = cut_panel(tile, &scratch, k), *values = cut_panel(tile, &scratch, k);
    vec *cz = cut_panel(tile, &scratch, m);
    add_outer(tile, values, k, c, 1, sum + k * m);
    for (int64_t j = 0; j < m; j++)
        for (int64_t i = 0; i < n; i++)
            cz[j * n + i] = c[i] * z[j * n + i];
    add_outer(tile, g, k, cz, m, sum);
    return UNNORM_OK;
}

/* Leaves the panels y and g. */
static unnorm_status score(const void *state, const un_tile *tile, void *psi) {
    const un_ica_state *s = state;
    vec *scratch = tile->scratch;
    vec *y = cut_panel(tile, &scratch, s->n_filters), *g = cut_panel(tile, &scratch, s->n_filters);
    multiply(tile, s->w, s->n_filters, s->n_components, tile->x, y);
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
