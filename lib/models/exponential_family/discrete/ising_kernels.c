/* With η = h + Jx, the energy is x·(h + η)/2, and column j is 1 rather than its other state l with
 * the log-odds (1 − l) ηⱼ. */
#include "data/kernel.h"
#include "models/exponential_family/discrete/discrete.h"
#include "numeric/dense.h"
#include "numeric/lanes.h"

enum {
    RUN = 8 /* Vecs whose sums stay in registers while a column's neighbours go by. */
};

UN_INLINE void couple_run(const un_ising *s, int64_t j, const vec *x, int64_t n_vecs, int length,
                          vec *sums) {
    const real *couplings = (const real *)s->couplings + j * s->d;
    vec held[RUN] = {{0}};
    for (int64_t at = s->starts[j]; at < s->starts[j + 1]; at++) {
        const int64_t k = s->neighbours[at];
        UNROLLED for (int i = 0; i < length; i++) {
            held[i] += couplings[k] * x[k * n_vecs + i];
        }
    }
    UNROLLED for (int i = 0; i < length; i++) {
        sums[i] = held[i];
    }
}

/* Writes (Jx)ⱼ from a list of the columns that are coupled to j, or from all. */
static void couple_column(const un_ising *s, const un_tile *tile, int64_t j, vec *sums) {
    const int64_t n = tile_vecs(tile);
    const vec *x = tile->x;
    if (!s->starts) {
        multiply(tile, (const real *)s->couplings + j * s->d, 1, s->d, x, sums);
        return;
    }
    int64_t i = 0;
    for (; i + RUN <= n; i += RUN)
        couple_run(s, j, x + i, n, RUN, sums + i);
    for (; i < n; i++)
        couple_run(s, j, x + i, n, 1, sums + i);
}

static vec *couple(const un_ising *s, const un_tile *tile) {
    vec *sums = tile->scratch;
    for (int64_t j = 0; s->starts && j < s->d; j++)
        couple_column(s, tile, j, sums + j * tile_vecs(tile));
    if (!s->starts)
        multiply(tile, s->couplings, s->d, s->d, tile->x, sums);
    return sums;
}

#if UN_REAL_BITS == 64

static unnorm_status forward(const void *state, const un_tile *tile, void *outputs) {
    const un_ising *s = state;
    const int64_t n = tile_vecs(tile);
    const vec *x = tile->x, *sums = couple(s, tile);
    for (int64_t i = 0; i < n; i++) {
        vec f = vec_all(0);
        for (int64_t j = 0; j < s->d; j++)
            f += x[j * n + i] * (s->fields[j] + sums[j * n + i] / 2);
        ((vec *)outputs)[i] = f;
    }
    return UNNORM_OK;
}

static unnorm_status backward(const void *state, const un_tile *tile, const void *coefficients,
                              double *sum) {
    const un_ising *s = state;
    const int64_t n = tile_vecs(tile), d = s->d;
    const vec *x = tile->x, *c = coefficients;
    vec *scaled = tile->scratch;
    double *products = (double *)(scaled + d * n);
    for (int64_t j = 0; j < d; j++) {
        *sum++ += lane_dot(tile, c, x + j * n);
        for (int64_t i = 0; i < n; i++)
            scaled[j * n + i] = c[i] * x[j * n + i];
    }
    un_fill(d * d, 0, products);
    add_outer(tile, scaled, d, x, d, products);
    for (int64_t j = 0; j < d; j++)
        for (int64_t k = j + 1; k < d; k++)
            *sum++ += products[j * d + k];
    return UNNORM_OK;
}

static unnorm_status conditionals(const void *state, const un_tile *tile, int64_t j,
                                  double *panel) {
    const un_ising *s = state;
    vec *low = (vec *)panel, *high = low + tile_vecs(tile);
    couple_column(s, tile, j, high);
    for (int64_t i = 0; i < tile_vecs(tile); i++) {
        high[i] += s->fields[j];
        low[i] = s->lows[j] * high[i];
    }
    return UNNORM_OK;
}

#endif

/* Adds Σ (rⱼxₖ + rₖxⱼ) below the diagonal, for each edge. */
static void add_along_edges(const un_ising *s, const un_tile *tile, const vec *residuals,
                            double *products) {
    const int64_t n = tile_vecs(tile);
    const vec *x = tile->x;
    for (int64_t j = 0; j < s->d; j++) {
        for (int64_t at = s->starts[j]; at < s->starts[j + 1] && s->neighbours[at] < j; at++) {
            const int64_t k = s->neighbours[at];
            vec ahead = vec_all(0), back = vec_all(0);
            for (int64_t i = 0; i < n; i++) {
                ahead += residuals[j * n + i] * x[k * n + i];
                back += residuals[k * n + i] * x[j * n + i];
            }
            products[j * s->d + k] += vec_sum(ahead + back);
        }
    }
}

/* With t the log-odds against the cell's own state, its loss is max(t, 0) + log(1 + e^−|t|). Those
 * factors are at most 2, so a row multiplies many of them before it takes one logarithm. */
static unnorm_status pseudo_likelihood(const void *state, const un_tile *tile, double *sum) {
    enum {
        COLUMNS_PER_LOGARITHM = BY_PRECISION(512, 120)
    };
    const un_ising *s = state;
    const int64_t n = tile_vecs(tile), d = s->d;
    const vec *x = tile->x, *weights = tile->weights, zero = vec_all(0), one = vec_all(1);
    vec *residuals = couple(s, tile), *products = residuals + d * n, *decays = products + n;
    for (int64_t j = 0; j < d; j++) {
        const vec gap = vec_all((real)(1 - s->lows[j]));
        const real field = (real)s->fields[j];
        const bool is_first = j % COLUMNS_PER_LOGARITHM == 0;
        vec loss = zero, total = zero;
        /* The exponentials have a loop of their own, or each step would wait on a long chain. */
        for (int64_t i = 0; i < n; i++)
            decays[i] = vec_decay(gap * (residuals[j * n + i] + field));
        for (int64_t i = 0, at = j * n; i < n; i++, at++) {
            const vec slope = vec_where(x[at] > zero, -gap, gap);
            const vec t = slope * (residuals[at] + field), decay = decays[i];
            loss += weights[i] * vec_max(t, zero);
            products[i] = (is_first ? one : products[i]) * (1 + decay);
            residuals[at] = weights[i] * slope * vec_where(t > zero, one, decay) / (1 + decay);
            total += residuals[at];
        }
        sum[1 + j] += vec_sum(total);
        for (int64_t i = 0; (j + 1 == d || (j + 1) % COLUMNS_PER_LOGARITHM == 0) && i < n; i++)
            loss += weights[i] * vec_log(products[i]);
        sum[0] += vec_sum(loss);
    }
    if (s->edges_only)
        add_along_edges(s, tile, residuals, sum + 1 + d);
    else
        add_outer(tile, residuals, d, x, d, sum + 1 + d);
    return UNNORM_OK;
}

const un_ising_kernels UN_KERNEL(un_ising_kernels) = {
#if UN_REAL_BITS == 64
    .energy = {.forward = forward, .backward = backward, .conditionals = conditionals},
#endif
    .pseudo_likelihood = pseudo_likelihood,
};
