/* A row with the observed columns o has its own posterior precision, I + Σₒ gⱼgⱼᵀ/ψⱼ. Each lane
 * factorises its own, so the work does not depend on how many patterns of missing cells there are.
 */
#include "data/kernel.h"
#include "models/factor/posterior.h"
#include "numeric/lanes.h"

/* The precisions are formed for this many vecs at a time, to keep them in cache. */
enum {
    GROUP = UN_LANE_MULTIPLE / VEC_WIDTH
};

/* Panels, but for `rest`, which is the scratch that is left. */
typedef struct inference {
    vec *observed; /* 1 or 0, with a last variable of ones. */
    vec *r;        /* The cells less the mean, and 0 where missing. */
    vec *fitted;   /* Gᵀ E v */
    vec *means;    /* E v, with a last variable of ones. */
    vec *log_determinant;
    vec *rest;
} inference;

static bool has_missing(const un_tile *tile) {
    const vec *x = tile->x;
    vec_mask missing = {0};
    for (int64_t i = 0; i < tile->n_cols * tile_vecs(tile); i++)
        missing |= vec_is_missing(x[i]);
    return vec_bits(missing) != 0;
}

/* Entry (a, b) of one vec's packed triangle, within its group. */
UN_INLINE vec *entry(vec *triangle, int64_t a, int64_t b) {
    return triangle + (a * (a + 1) / 2 + b) * GROUP;
}

/* Replaces M by the L of I + M = L Lᵀ, with the reciprocals of its diagonal, and returns
 * log det (I + M). No pivot is below 1 but by rounding. A flat prior leaves out the I, and gives
 * NaN where M is singular. */
static vec factorize(int64_t k, bool has_flat_prior, vec *l) {
    vec log_determinant = vec_all(0);
    for (int64_t a = 0; a < k; a++) {
        for (int64_t b = 0; b <= a; b++) {
            vec rest = *entry(l, a, b);
            for (int64_t c = 0; c < b; c++)
                rest -= *entry(l, a, c) * *entry(l, b, c);
            if (b < a) {
                *entry(l, a, b) = rest * *entry(l, b, b);
            } else if (has_flat_prior) {
                const vec_mask is_known = rest > (real)1e-10 * *entry(l, a, a);
                *entry(l, a, a) = 1 / vec_sqrt(vec_where(is_known, rest, vec_all(NAN)));
            } else {
                const vec pivot = 1 + vec_max(rest, vec_all(0));
                log_determinant += vec_log(pivot);
                *entry(l, a, a) = 1 / vec_sqrt(pivot);
            }
        }
    }
    return log_determinant;
}

/* h ← (L Lᵀ)⁻¹ h, where the entries of h are n apart. */
static void solve(int64_t k, vec *l, vec *h, int64_t n) {
    for (int64_t a = 0; a < k; a++) {
        for (int64_t b = 0; b < a; b++)
            h[a * n] -= *entry(l, a, b) * h[b * n];
        h[a * n] *= *entry(l, a, a);
    }
    for (int64_t a = k - 1; a >= 0; a--) {
        h[a * n] *= *entry(l, a, a);
        for (int64_t b = 0; b < a; b++)
            h[b * n] -= *entry(l, a, b) * h[a * n];
    }
}

/* Replaces L by its inverse, and writes the packed L⁻ᵀL⁻¹ with its entries n apart. */
static void invert(int64_t k, vec *l, vec *inverse, int64_t n) {
    for (int64_t a = 0; a < k; a++) {
        for (int64_t b = 0; b < a; b++) {
            vec sum = vec_all(0);
            for (int64_t c = b; c < a; c++)
                sum -= *entry(l, a, c) * *entry(l, c, b);
            *entry(l, a, b) = sum * *entry(l, a, a);
        }
    }
    for (int64_t a = 0; a < k; a++) {
        for (int64_t b = 0; b <= a; b++, inverse += n) {
            vec sum = vec_all(0);
            for (int64_t c = a; c < k; c++)
                sum += *entry(l, c, a) * *entry(l, c, b);
            *inverse = sum;
        }
    }
}

static void infer_by_lane(const un_posterior *p, const un_tile *tile, const inference *found,
                          vec *covariances) {
    const int64_t d = p->d, k = p->k, n = tile_vecs(tile);
    const real *weighted = p->weighted;
    const un_tile group = {.lanes = UN_LANE_MULTIPLE};
    vec *masked = found->rest, *precisions = masked + d * GROUP;
    multiply(tile, weighted, k, d, found->r, found->means);
    for (int64_t first = 0; first < n; first += GROUP) {
        for (int64_t a = 0; a < k; a++) {
            for (int64_t j = 0; j < d; j++)
                for (int64_t i = 0; i < GROUP; i++)
                    masked[j * GROUP + i] =
                        weighted[a * d + j] * found->observed[j * n + first + i];
            multiply(&group, p->loadings, a + 1, d, masked, entry(precisions, a, 0));
        }
        for (int64_t i = 0; i < GROUP; i++) {
            found->log_determinant[first + i] = factorize(k, p->has_flat_prior, precisions + i);
            solve(k, precisions + i, found->means + first + i, n);
            if (covariances)
                invert(k, precisions + i, covariances + first + i, n);
        }
    }
}

/* `mean`, and the panel for the packed posterior covariances, may be NULL. */
static inference infer(const un_posterior *p, const un_tile *tile, const real *mean, vec *scratch,
                       vec *covariances) {
    const int64_t d = p->d, k = p->k, n = tile_vecs(tile);
    const vec *x = tile->x, one = vec_all(1), zero = vec_all(0);
    inference found;
    found.observed = cut_panel(tile, &scratch, d + 1);
    found.r = cut_panel(tile, &scratch, d);
    found.fitted = cut_panel(tile, &scratch, d);
    found.means = cut_panel(tile, &scratch, k + 1);
    found.log_determinant = cut_panel(tile, &scratch, 1);
    found.rest = scratch;
    for (int64_t j = 0; j < d; j++) {
        for (int64_t at = j * n; at < (j + 1) * n; at++) {
            const vec_mask is_number = x[at] <= (real)INFINITY;
            found.observed[at] = vec_where(is_number, one, zero);
            found.r[at] = vec_where(is_number, x[at] - (mean ? mean[j] : 0), zero);
        }
    }
    for (int64_t i = 0; i < n; i++) {
        found.observed[d * n + i] = found.means[k * n + i] = one;
        found.log_determinant[i] = vec_all((real)p->log_determinant);
    }
    if (covariances || has_missing(tile))
        infer_by_lane(p, tile, &found, covariances);
    else
        multiply(tile, p->filters, k, d, found.r, found.means);
    multiply(tile, p->transposed, d, k, found.means, found.fitted);
    return found;
}

/* −2 log p = log det P⁻¹ + |E v|² + Σₒ (log 2πψ + e²/ψ). Every square is positive, so nothing
 * cancels however small the noise. */
static vec log_density_of(const un_posterior *p, const un_tile *tile, const inference *found,
                          int64_t i) {
    const real *noise = p->noise, *log_noise = p->log_noise;
    vec sum = found->log_determinant[i] + squared_length(tile, found->means, p->k, i);
    for (int64_t j = 0, at = i; j < p->d; j++, at += tile_vecs(tile)) {
        const vec e = found->r[at] - found->fitted[at];
        sum += found->observed[at] * (log_noise[j] + e * e / noise[j]);
    }
    return -sum / 2;
}

static real weighted_log_density(const un_posterior *p, const un_tile *tile,
                                 const inference *found) {
    const vec *weights = tile->weights;
    vec sum = vec_all(0);
    for (int64_t i = 0; i < tile_vecs(tile); i++)
        sum += weights[i] * log_density_of(p, tile, found, i);
    return vec_sum(sum);
}

static unnorm_status log_density(const void *state, const un_tile *tile, void *outputs) {
    const inference found = infer(state, tile, NULL, tile->scratch, NULL);
    for (int64_t i = 0; i < tile_vecs(tile); i++)
        ((vec *)outputs)[i] = log_density_of(state, tile, &found, i);
    return UNNORM_OK;
}

static unnorm_status log_likelihood(const void *state, const un_tile *tile, double *sum) {
    const inference found = infer(state, tile, NULL, tile->scratch, NULL);
    *sum += weighted_log_density(state, tile, &found);
    return UNNORM_OK;
}

/* `filled` may be the first panel of the scratch. */
static void fill(const un_posterior *p, const un_tile *tile, const real *mean, vec *filled) {
    const inference found = infer(p, tile, mean, tile->scratch, NULL);
    const vec *x = tile->x;
    const int64_t n = tile_vecs(tile);
    for (int64_t j = 0; j < p->d; j++)
        for (int64_t at = j * n; at < (j + 1) * n; at++)
            filled[at] =
                vec_where(found.observed[at] > 0, x[at], found.fitted[at] + (mean ? mean[j] : 0));
}

static unnorm_status impute(const void *state, const un_tile *tile, void *outputs) {
    const un_posterior *p = state;
    fill(p, tile, p->mean, outputs);
    return UNNORM_OK;
}

/* Only a tile with missing cells needs the posterior, and beside its lanes' own that costs little.
 */
static unnorm_status transform(const void *state, const un_tile *tile, void *outputs) {
    const unnorm_model *model = state;
    const vec *x = tile->x;
    if (has_missing(tile)) {
        UN_ARENA(arena);
        un_factors factors;
        un_posterior posterior;
        UN_TRY(un_factors_of(model, &arena, &factors));
        UN_TRY(un_posterior_of(&factors, &arena, &posterior));
        posterior.has_flat_prior = un_has_bartlett_scores(model);
        fill(&posterior, tile, NULL, tile->scratch);
        x = tile->scratch;
    }
    const void *filters = un_values(model, FACTOR_FILTERS);
    multiply(tile, filters, model->sizes[FACTOR_N_COMPONENTS], tile->n_cols, x, outputs);
    return UNNORM_OK;
}

static unnorm_status expect(const void *state, const un_tile *tile, double *sum) {
    const un_posterior *p = state;
    const int64_t d = p->d, k = p->k, n = tile_vecs(tile), n_pairs = un_triangle(k + 1);
    const un_factor_sums at = un_factor_sums_of(d, k, true);
    const vec *weights = tile->weights;
    vec *scratch = tile->scratch;
    vec *moments = cut_panel(tile, &scratch, n_pairs), *weighted = cut_panel(tile, &scratch, k + 1);
    const inference found = infer(p, tile, NULL, scratch, moments);
    sum[at.log_likelihood] += weighted_log_density(p, tile, &found);

    /* The last entry of u is constant, so it has no covariance. */
    for (int64_t i = un_triangle(k) * n; i < n_pairs * n; i++)
        moments[i] = vec_all(0);
    vec *pair = moments;
    for (int64_t a = 0; a <= k; a++) {
        for (int64_t i = 0; i < n; i++)
            weighted[a * n + i] = weights[i] * found.means[a * n + i];
        for (int64_t b = 0; b <= a; b++, pair += n)
            for (int64_t i = 0; i < n; i++)
                pair[i] = weighted[a * n + i] * found.means[b * n + i] + weights[i] * pair[i];
    }
    add_outer(tile, found.observed, d + 1, moments, n_pairs, sum + at.moments);
    add_outer(tile, weighted, k + 1, found.r, d, sum + at.cross);
    for (int64_t j = 0; j < d; j++) {
        vec squares = vec_all(0), misfits = vec_all(0);
        for (int64_t i = 0; i < n; i++) {
            const vec r = found.r[j * n + i], e = r - found.fitted[j * n + i];
            squares += weights[i] * r * r;
            misfits += weights[i] * found.observed[j * n + i] * e * e;
        }
        sum[at.squares + j] += vec_sum(squares);
        sum[at.misfits + j] += vec_sum(misfits);
    }
    return UNNORM_OK;
}

const un_factor_kernels UN_KERNEL(un_factor_kernels) = {.log_density = log_density,
                                                        .impute = impute,
                                                        .transform = transform,
                                                        .log_likelihood = log_likelihood,
                                                        .expect = expect};
