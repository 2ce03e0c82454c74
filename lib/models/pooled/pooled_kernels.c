/* With y = Wz, u = M(y∘y), r = 1/√(u + ε), b = Mᵀr and v = b∘y:
 *
 *     f = −Σₕ 1/rₕ          ψ = −Wᵀv
 *     J = vᵀGv/2 − Σⱼ bⱼGⱼⱼ + Σₕ rₕ³ xₕᵀGxₕ,   where G = WWᵀ and xₕ = mₕ∘y
 *
 * Every sum over a pool visits only its non-zeros. */
#include "models/pooled/pooled.h"

#include <string.h>

#include "data/kernel.h"

/* The scratch opens with these panels. */
typedef struct layers {
    vec *y, *r, *b, *v;
    vec *rest;
} layers;

static layers cut_layers(const un_pooled_state *s, const un_tile *tile) {
    layers l = {.rest = tile->scratch};
    l.y = cut_panel(tile, &l.rest, s->n_filters);
    l.r = cut_panel(tile, &l.rest, s->pools.n_rows);
    l.b = cut_panel(tile, &l.rest, s->n_filters);
    l.v = cut_panel(tile, &l.rest, s->n_filters);
    return l;
}

/* Fills y, and leaves √(u + ε) where r goes. */
static void ascend(const un_pooled_state *s, const un_tile *tile, const layers *l) {
    const int64_t n = tile_vecs(tile);
    const real *weights = s->weights;
    multiply(tile, s->w, s->n_filters, s->n_components, tile->x, l->y);
    for (int64_t h = 0; h < s->pools.n_rows; h++) {
        vec *u = l->r + h * n;
        for (int64_t i = 0; i < n; i++)
            u[i] = vec_all((real)s->epsilon);
        for (int64_t e = s->pools.starts[h]; e < s->pools.starts[h + 1]; e++) {
            const vec *y = l->y + s->pools.columns[e] * n;
            const real weight = weights[e];
            for (int64_t i = 0; i < n; i++)
                u[i] += weight * y[i] * y[i];
        }
        for (int64_t i = 0; i < n; i++)
            u[i] = vec_sqrt(u[i]);
    }
}

/* Fills r, b and v, after `ascend`. */
static void descend(const un_pooled_state *s, const un_tile *tile, const layers *l) {
    const int64_t n = tile_vecs(tile), count = s->n_filters * n;
    const real *weights = s->weights;
    memset(l->b, 0, (size_t)count * sizeof(vec));
    for (int64_t h = 0; h < s->pools.n_rows; h++) {
        vec *r = l->r + h * n;
        for (int64_t i = 0; i < n; i++)
            r[i] = 1 / r[i];
        for (int64_t e = s->pools.starts[h]; e < s->pools.starts[h + 1]; e++) {
            vec *b = l->b + s->pools.columns[e] * n;
            const real weight = weights[e];
            for (int64_t i = 0; i < n; i++)
                b[i] += weight * r[i];
        }
    }
    for (int64_t i = 0; i < count; i++)
        l->v[i] = l->b[i] * l->y[i];
}

static unnorm_status forward(const void *state, const un_tile *tile, void *outputs) {
    const un_pooled_state *s = state;
    const int64_t n = tile_vecs(tile);
    const layers l = cut_layers(s, tile);
    vec *f = outputs;
    ascend(s, tile, &l);
    memset(f, 0, (size_t)n * sizeof(vec));
    for (int64_t h = 0; h < s->pools.n_rows; h++)
        for (int64_t i = 0; i < n; i++)
            f[i] -= l.r[h * n + i];
    return UNNORM_OK;
}

/* ∂f/∂W = −v zᵀ and ∂f/∂Mₕⱼ = −rₕ yⱼ²/2. */
static unnorm_status backward(const void *state, const un_tile *tile, const void *coefficients,
                              double *sum) {
    const un_pooled_state *s = state;
    const int64_t k = s->n_filters, m = s->n_components, n = tile_vecs(tile);
    const vec *c = coefficients;
    const layers kept = cut_layers(s, tile);
    layers l = kept;
    l.r =
        cut_panel(tile, &l.rest, s->pools.n_rows); /* So that a second call finds what it needs. */
    memcpy(l.r, kept.r, (size_t)(s->pools.n_rows * n) * sizeof(vec));
    descend(s, tile, &l);
    for (int64_t j = 0; j < k; j++)
        for (int64_t i = 0; i < n; i++)
            l.v[j * n + i] *= -c[i];
    add_outer(tile, l.v, k, tile->x, m, sum);
    if (!s->learns_pooling)
        return UNNORM_OK;

    vec *squares = l.b;
    for (int64_t j = 0; j < k; j++)
        for (int64_t i = 0, at = j * n; i < n; i++, at++)
            squares[at] = c[i] * l.y[at] * l.y[at];
    for (int64_t h = 0; h < s->pools.n_rows; h++) {
        for (int64_t e = s->pools.starts[h]; e < s->pools.starts[h + 1]; e++) {
            const int64_t j = s->pools.columns[e];
            sum[k * m + h * k + j] -= lane_dot(tile, l.r + h * n, squares + j * n) / 2;
        }
    }
    return UNNORM_OK;
}

static unnorm_status score(const void *state, const un_tile *tile, void *psi) {
    const un_pooled_state *s = state;
    const layers l = cut_layers(s, tile);
    ascend(s, tile, &l);
    descend(s, tile, &l);
    for (int64_t i = 0; i < s->n_filters * tile_vecs(tile); i++)
        l.v[i] = -l.v[i];
    multiply(tile, s->w_t, s->n_components, s->n_filters, l.v, psi);
    return UNNORM_OK;
}

/* The score-matching pass. A name d_q is ∂J/∂q for each lane, times the lane's weight. */
typedef struct matching {
    layers l;
    vec *d_y, *d_b; /* The second takes the place of b. */
    vec *x, *t,
        *weighted_x; /* For the members of one pool: xₕ, Gxₕ, and 2rₕ³xₕ times the weight. */
    vec *q, *cubes, *d_u; /* For that pool: xₕᵀGxₕ, and rₕ³ times the weight. */
    double *strip;        /* POOLED_STRIP × the longest pool */
    real *block;          /* The members' part of G. */
    double *d_gram, *d_weights;
} matching;

static matching cut_matching(const un_pooled_state *s, const un_tile *tile) {
    const int64_t longest = s->pools.longest_row;
    matching p = {.l = cut_layers(s, tile)};
    vec *rest = p.l.rest;
    p.d_y = cut_panel(tile, &rest, s->n_filters);
    p.d_b = p.l.b;
    p.x = cut_panel(tile, &rest, longest);
    p.t = cut_panel(tile, &rest, longest);
    p.weighted_x = cut_panel(tile, &rest, longest);
    p.q = cut_panel(tile, &rest, 1);
    p.cubes = cut_panel(tile, &rest, 1);
    p.d_u = cut_panel(tile, &rest, 1);
    p.strip = (double *)rest;
    p.block = (real *)(p.strip + POOLED_STRIP * longest);
    return p;
}

/* The terms vᵀGv/2 − Σ bⱼGⱼⱼ, with their derivatives in y and b. Leaves v times the root of
 * each lane's weight. */
static double match_filters(const un_pooled_state *s, const un_tile *tile, const matching *p) {
    const int64_t k = s->n_filters, n = tile_vecs(tile);
    const vec *weights = tile->weights;
    const real *gram = s->gram;
    vec *roots = p->q;
    double loss = 0;
    for (int64_t i = 0; i < n; i++)
        roots[i] = vec_sqrt(weights[i]);
    multiply(tile, gram, k, k, p->l.v, p->d_y);
    for (int64_t j = 0; j < k; j++) {
        const real squared_length = gram[j * k + j];
        vec terms = vec_all(0), d_diagonal = vec_all(0);
        for (int64_t i = 0, at = j * n; i < n; i++, at++) {
            const vec d_v = weights[i] * p->d_y[at], b = p->l.b[at];
            terms += d_v * p->l.v[at] / 2 - weights[i] * b * squared_length;
            d_diagonal -= weights[i] * b;
            p->d_y[at] = d_v * b;
            p->d_b[at] = d_v * p->l.y[at] - weights[i] * squared_length;
            p->l.v[at] *= roots[i];
        }
        loss += vec_sum(terms);
        if (s->with_gradient)
            p->d_gram[j * k + j] += 2 * vec_sum(d_diagonal);
    }
    return loss;
}

/* The term rₕ³ xₕᵀGxₕ. */
static double match_pool(const un_pooled_state *s, const un_tile *tile, const matching *p,
                         int64_t h) {
    const int64_t n = tile_vecs(tile), size = un_row_length(&s->pools, h);
    const int64_t *members = s->pools.columns + s->pools.starts[h];
    const real *m = (const real *)s->weights + s->pools.starts[h];
    const vec *weights = tile->weights, *r = p->l.r + h * n;
    for (int64_t a = 0; a < size; a++) {
        const real *gram_row = (const real *)s->gram + members[a] * s->n_filters, weight = m[a];
        const vec *y = p->l.y + members[a] * n;
        for (int64_t c = 0; c < size; c++)
            p->block[a * size + c] = gram_row[members[c]];
        for (int64_t i = 0; i < n; i++)
            p->x[a * n + i] = weight * y[i];
    }
    multiply(tile, p->block, size, size, p->x, p->t);
    for (int64_t i = 0; i < n; i++) {
        p->q[i] = vec_all(0);
        p->cubes[i] = weights[i] * r[i] * r[i] * r[i];
    }
    for (int64_t a = 0; a < size; a++)
        for (int64_t i = 0; i < n; i++)
            p->q[i] += p->x[a * n + i] * p->t[a * n + i];
    return lane_dot(tile, p->cubes, p->q);
}

/* After match_pool, adds all that passes through that pool to the derivatives in y and M:
 *
 *     ∂J/∂uₕ  = −rₕ³ (Σⱼ Mₕⱼ ∂J/∂bⱼ + 3rₕ² xₕᵀGxₕ)/2
 *     ∂J/∂yⱼ += 2Mₕⱼ (rₕ³ (Gxₕ)ⱼ + yⱼ ∂J/∂uₕ)
 *     ∂J/∂Mₕⱼ = rₕ ∂J/∂bⱼ + 2rₕ³ (Gxₕ)ⱼ yⱼ + yⱼ² ∂J/∂uₕ */
static void differentiate_pool(const un_pooled_state *s, const un_tile *tile, const matching *p,
                               int64_t h) {
    const int64_t n = tile_vecs(tile), size = un_row_length(&s->pools, h);
    const int64_t *members = s->pools.columns + s->pools.starts[h];
    const real *m = (const real *)s->weights + s->pools.starts[h];
    const vec *weights = tile->weights, *r = p->l.r + h * n, *cubes = p->cubes;
    vec *d_u = p->d_u;
    for (int64_t i = 0; i < n; i++)
        d_u[i] = 3 * weights[i] * r[i] * r[i] * p->q[i];
    for (int64_t a = 0; a < size; a++) {
        const vec *d_b = p->d_b + members[a] * n;
        const real weight = m[a];
        for (int64_t i = 0; i < n; i++)
            d_u[i] += weight * d_b[i];
    }
    for (int64_t i = 0; i < n; i++)
        d_u[i] *= -r[i] * r[i] * r[i] / 2;
    for (int64_t a = 0; a < size; a++) {
        const vec *y = p->l.y + members[a] * n, *d_b = p->d_b + members[a] * n;
        const vec *t = p->t + a * n, *x = p->x + a * n;
        vec *d_y = p->d_y + members[a] * n, *weighted_x = p->weighted_x + a * n;
        const real twice = 2 * m[a];
        vec d_weight = vec_all(0);
        for (int64_t i = 0; i < n; i++) {
            const vec direct = cubes[i] * t[i], both = direct + y[i] * d_u[i];
            d_weight += r[i] * d_b[i] + y[i] * (direct + both);
            d_y[i] += twice * both;
            weighted_x[i] = 2 * cubes[i] * x[i];
        }
        if (s->learns_pooling)
            p->d_weights[s->pools.starts[h] + a] += vec_sum(d_weight);
    }
}

/* Adds the lower triangle of 2rₕ³ xₕxₕᵀ to the members' places in the derivative in G. */
static void add_pool_products(const un_pooled_state *s, const un_tile *tile, const matching *p,
                              int64_t h) {
    const int64_t size = un_row_length(&s->pools, h);
    const int64_t *members = s->pools.columns + s->pools.starts[h];
    for (int64_t top = 0; top < size; top += POOLED_STRIP) {
        const int64_t end = un_min(top + POOLED_STRIP, size);
        memset(p->strip, 0, (size_t)((end - top) * end) * sizeof(double));
        add_outer(tile, p->weighted_x + top * tile_vecs(tile), end - top, p->x, end, p->strip);
        for (int64_t a = top; a < end; a++)
            for (int64_t c = 0; c <= a; c++)
                p->d_gram[members[a] * s->n_filters + members[c]] += p->strip[(a - top) * end + c];
    }
}

static unnorm_status score_matching(const void *state, const un_tile *tile, double *sum) {
    const un_pooled_state *s = state;
    const int64_t k = s->n_filters, m = s->n_components;
    matching p = cut_matching(s, tile);
    if (s->with_gradient) {
        p.d_gram = sum + 1 + k * m;
        p.d_weights = p.d_gram + k * k;
    }
    ascend(s, tile, &p.l);
    descend(s, tile, &p.l);
    sum[0] += match_filters(s, tile, &p);
    for (int64_t h = 0; h < s->pools.n_rows; h++) {
        sum[0] += match_pool(s, tile, &p, h);
        if (s->with_gradient) {
            differentiate_pool(s, tile, &p, h);
            add_pool_products(s, tile, &p, h);
        }
    }
    if (!s->with_gradient)
        return UNNORM_OK;
    UN_KERNEL(un_products).add_lower_outer(k, tile->lanes, p.l.v, p.l.v, p.d_gram);
    add_outer(tile, p.d_y, k, tile->x, m, sum + 1);
    return UNNORM_OK;
}

/* Fills c = Σₕ Mₕⱼ rₕ³ times ε for the scales, and times Mₕⱼ for the curvatures. */
static void find_bends(const un_pooled_state *s, const un_tile *tile, const layers *l, vec *c) {
    const int64_t n = tile_vecs(tile);
    const real *weights = s->weights;
    memset(c, 0, (size_t)(s->n_filters * n) * sizeof(vec));
    for (int64_t h = 0; h < s->pools.n_rows; h++) {
        const vec *r = l->r + h * n;
        for (int64_t e = s->pools.starts[h]; e < s->pools.starts[h + 1]; e++) {
            vec *sum = c + s->pools.columns[e] * n;
            const real weight =
                weights[e] * (s->detail == UN_SCALES ? (real)s->epsilon : weights[e]);
            for (int64_t i = 0; i < n; i++)
                sum[i] += weight * r[i] * r[i] * r[i];
        }
    }
}

/* Here g = v, and ∂vⱼ/∂yⱼ = bⱼ − yⱼ² Σₕ Mₕⱼ² rₕ³. */
static unnorm_status likelihood(const void *state, const un_tile *tile, double *sum) {
    const un_pooled_state *s = state;
    const int64_t k = s->n_filters, n = tile_vecs(tile);
    const vec *weights = tile->weights;
    layers l = cut_layers(s, tile);
    ascend(s, tile, &l);
    for (int64_t h = 0; h < s->pools.n_rows; h++)
        sum[0] += lane_dot(tile, weights, l.r + h * n);
    descend(s, tile, &l);
    for (int64_t j = 0; j < k; j++)
        for (int64_t i = 0; i < n; i++)
            l.v[j * n + i] *= weights[i];
    if (s->detail != UN_SCALES)
        add_outer(tile, l.v, k, l.y, k, sum + 1);
    if (s->detail == UN_SLOPES)
        return UNNORM_OK;

    vec *c = cut_panel(tile, &l.rest, k);
    double *bends = sum + 1 + (s->detail == UN_SCALES ? k : 2 * k * k);
    find_bends(s, tile, &l, c);
    for (int64_t j = 0; j < k; j++) {
        if (s->detail == UN_SCALES)
            sum[1 + j] += lane_dot(tile, l.v + j * n, l.y + j * n);
        for (int64_t i = 0, at = j * n; i < n; i++, at++) {
            l.y[at] *= l.y[at];
            c[at] *= l.y[at];
            l.b[at] = weights[i] * (l.b[at] - c[at]);
        }
        bends[j] += lane_dot(tile, weights, c + j * n);
    }
    if (s->detail == UN_CURVATURES)
        add_outer(tile, l.b, k, l.y, k, sum + 1 + k * k);
    return UNNORM_OK;
}

static unnorm_status magnitudes(const void *state, const un_tile *tile, double *sum) {
    const un_pooled_state *s = state;
    const int64_t k = s->n_filters, n = tile_vecs(tile);
    const vec *weights = tile->weights;
    vec *y = tile->scratch, *weighted = y + k * n;
    multiply(tile, s->w, k, s->n_components, tile->x, y);
    for (int64_t j = 0; j < k; j++) {
        for (int64_t i = 0, at = j * n; i < n; i++, at++) {
            y[at] = vec_abs(y[at]);
            weighted[at] = weights[i] * y[at];
        }
        sum[k * k + j] += lane_dot(tile, weights, y + j * n);
    }
    add_outer(tile, weighted, k, y, k, sum);
    return UNNORM_OK;
}

const un_pooled_kernels UN_KERNEL(un_pooled_kernels) = {.forward = forward,
                                                        .score = score,
                                                        .backward = backward,
                                                        .score_matching = score_matching,
                                                        .likelihood = likelihood,
                                                        .magnitudes = magnitudes};
