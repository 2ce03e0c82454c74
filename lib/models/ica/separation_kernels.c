/* The passes that separate sources y = Wz, for a square W. Here g = −G′(y). */
#include "data/kernel.h"
#include "models/ica/sources.h"

/* The width of the bump that stands in for the curvature at a kink. */
static const real KINK_WIDTH = (real)0.25;

/* The sums of one source, and its two rows of a panel, each times the lanes' weights. */
typedef struct terms {
    real loss, slope, bend; /* −G(y), gy and g′y² */
    vec *g, *curvature;     /* g, and g′ or what stands in for it */
} terms;

UN_INLINE void find_terms(source p, un_detail detail, const un_tile *tile, const vec *y, terms *t) {
    const vec *weights = tile->weights;
    vec loss = vec_all(0), slope = vec_all(0), bend = vec_all(0);
    for (int64_t i = 0; i < tile_vecs(tile); i++) {
        const vec u = y[i], value = source_value(p, u), rise = source_slope(p, u);
        loss -= weights[i] * value;
        t->g[i] = -weights[i] * rise;
        if (detail == UN_SLOPES)
            continue;
        vec curvature = -source_bends(p, u, rise).first;
        slope += t->g[i] * u;
        bend += weights[i] * curvature * u * u;
        if (!p.is_light && p.potential == UN_LAPLACE) {
            const vec r = 1 / vec_sqrt(1 + u * u / (KINK_WIDTH * KINK_WIDTH));
            curvature = (real)M_SQRT2 / KINK_WIDTH * r * r * r;
        }
        t->curvature[i] = weights[i] * curvature;
    }
    t->loss = vec_sum(loss);
    t->slope = vec_sum(slope);
    t->bend = vec_sum(bend);
}

/* The same for G = −log cosh, whose value and slope share an exponential and a division. */
UN_INLINE void find_log_cosh_terms(un_detail detail, const un_tile *tile, const vec *y, terms *t) {
    const int64_t n = tile_vecs(tile);
    const vec *weights = tile->weights;
    vec *g = t->g, *curvatures = t->curvature;
    vec loss = vec_all(0), slope = vec_all(0), bend = vec_all(0);
    for (int64_t i = 0; i < n; i++)
        g[i] = vec_decay(2 * y[i]);
    for (int64_t i = 0; i < n; i++) {
        const vec u = y[i], weight = weights[i];
        vec tangent;
        loss += weight * vec_log_cosh_and_tanh(u, g[i], &tangent);
        g[i] = weight * tangent;
        const vec curvature = weight - g[i] * tangent;
        if (detail == UN_CURVATURES)
            curvatures[i] = curvature;
        if (detail == UN_SCALES) {
            slope += g[i] * u;
            bend += curvature * u * u;
        }
    }
    t->loss = vec_sum(loss);
    t->slope = vec_sum(slope);
    t->bend = vec_sum(bend);
}

static unnorm_status likelihood(const void *state, const un_tile *tile, double *sum) {
    const un_ica_state *s = state;
    const int64_t m = s->n_components, n = tile_vecs(tile);
    vec *scratch = tile->scratch;
    vec *y = cut_panel(tile, &scratch, m), *g = cut_panel(tile, &scratch, m);
    vec *curvatures = cut_panel(tile, &scratch, m);
    multiply(tile, s->w, m, m, tile->x, y);
    for (int64_t k = 0; k < m; k++) {
        const source p = source_of(s, k);
        terms t = {.g = g + k * n, .curvature = curvatures + k * n};
        if (!p.is_light && p.potential == UN_LOGCOSH)
            find_log_cosh_terms(s->detail, tile, y + k * n, &t);
        else
            find_terms(p, s->detail, tile, y + k * n, &t);
        sum[0] += t.loss;
        if (s->detail == UN_SCALES) {
            sum[1 + k] += t.slope;
            sum[1 + m + k] += t.bend;
        }
    }
    if (s->detail != UN_SCALES)
        add_outer(tile, g, m, y, m, sum + 1);
    if (s->detail == UN_CURVATURES) {
        for (int64_t i = 0; i < m * n; i++)
            y[i] *= y[i];
        add_outer(tile, curvatures, m, y, m, sum + 1 + m * m);
    }
    return UNNORM_OK;
}

static unnorm_status tails(const void *state, const un_tile *tile, double *sum) {
    const un_ica_state *s = state;
    const int64_t m = s->n_components, n = tile_vecs(tile);
    const vec *weights = tile->weights;
    vec *y = tile->scratch;
    multiply(tile, s->w, m, m, tile->x, y);
    for (int64_t k = 0; k < m; k++) {
        const source p = source_of(s, k);
        vec sums[ICA_N_TAIL_SUMS] = {{0}};
        for (int64_t i = 0; i < n; i++) {
            const vec u = y[k * n + i], t = vec_tanh(u);
            sums[ICA_SQUARE] += weights[i] * u * u;
            sums[ICA_TANH_SLOPE] += weights[i] * (1 - t * t);
            sums[ICA_TANH_PRODUCT] += weights[i] * t * u;
            if (s->with_losses)
                sums[ICA_LOSS] -= weights[i] * source_value(p, u);
        }
        for (int j = 0; j < ICA_N_TAIL_SUMS; j++)
            sum[k * ICA_N_TAIL_SUMS + j] += vec_sum(sums[j]);
    }
    return UNNORM_OK;
}

static unnorm_status radial(const void *state, const un_tile *tile, double *sum) {
    const un_ica_state *s = state;
    const int64_t k = s->n_filters, n = tile_vecs(tile);
    const vec *weights = tile->weights;
    vec *y = tile->scratch, *weighted = y + k * n;
    multiply(tile, s->w, k, s->n_components, tile->x, y);
    for (int64_t i = 0; i < n; i++) {
        const vec square = squared_length(tile, y, k, i);
        sum[0] += vec_sum(weights[i] * square * square);
        for (int64_t j = 0; j < k; j++)
            weighted[j * n + i] = weights[i] * y[j * n + i];
    }
    add_outer(tile, weighted, k, y, k, sum + 1);
    return UNNORM_OK;
}

static unnorm_status contrast(const void *state, const un_tile *tile, double *sum) {
    const un_ica_state *s = state;
    const int64_t m = s->n_components, n = tile_vecs(tile);
    const vec *weights = tile->weights;
    vec *y = tile->scratch;
    multiply(tile, s->w, m, m, tile->x, y);
    for (int64_t k = 0; k < m; k++) {
        vec bend = vec_all(0);
        for (int64_t i = 0, at = k * n; i < n; i++, at++) {
            const vec r = 1 / vec_sqrt(1 + y[at] * y[at]);
            bend += weights[i] * r * r * r;
            y[at] *= weights[i] * r;
        }
        sum[m * m + k] += vec_sum(bend);
    }
    add_outer(tile, y, m, tile->x, m, sum);
    return UNNORM_OK;
}

static unnorm_status tanh_products(const void *state, const un_tile *tile, double *sum) {
    const un_ica_state *s = state;
    const int64_t m = s->n_components, n = tile_vecs(tile);
    const vec *weights = tile->weights;
    vec *y = tile->scratch, *g = y + m * n;
    multiply(tile, s->w, m, m, tile->x, y);
    for (int64_t k = 0; k < m; k++) {
        vec square = vec_all(0), tanh_square = vec_all(0);
        for (int64_t i = 0, at = k * n; i < n; i++, at++) {
            const vec u = y[at], t = vec_tanh(u);
            g[at] = weights[i] * t;
            square += weights[i] * u * u;
            tanh_square += g[at] * t;
        }
        sum[m * m + k] += vec_sum(square);
        sum[m * m + m + k] += vec_sum(tanh_square);
    }
    add_outer(tile, g, m, y, m, sum);
    return UNNORM_OK;
}

const un_separation_kernels UN_KERNEL(un_separation_kernels) = {.likelihood = likelihood,
                                                                .tails = tails,
                                                                .radial = radial,
                                                                .contrast = contrast,
                                                                .tanh_products = tanh_products};
