/* A tile goes from its terms log π N(x; μ, Σ) to its responsibilities. All further work for a
 * component is on just the rows that it has a share in, which in wide data are few. A strip that
 * lacks cells goes to factor analysis's kernels. */
#include <string.h>

#include "data/kernel.h"
#include "models/factor_mixture/recognition.h"
#include "models/mixture/weights.h"
#include "numeric/lanes.h"

/* A term this far below its row's largest, in logarithm, counts as 0. */
static const real CUTOFF = BY_PRECISION(-500, -80);

/* Sums leave out a responsibility below this many π; other results, one below LEAST_SHARE. */
static const double LEAST_SHARE_IN_SUMS = 1e-11, LEAST_SHARE = 1e-20;

#define LOWEST BY_PRECISION(-DBL_MAX, -FLT_MAX)

/* Some of a tile's rows, less some centre, as a tile of their own. */
typedef struct strip {
    un_tile tile;
    vec *r;
    bool has_missing;
} strip;

static strip strip_in(const un_tile *whole, int64_t n_rows, vec *scratch) {
    strip s = {.tile = {.n_rows = n_rows,
                        .n_cols = whole->n_cols,
                        .lanes = un_round_up(n_rows, UN_LANE_MULTIPLE)}};
    s.tile.x = s.r = cut_panel(&s.tile, &scratch, whole->n_cols);
    s.tile.scratch = scratch;
    return s;
}

/* The lanes from `first` on. */
static strip cut_strip(const un_tile *tile, int64_t first, const real *centre, vec *scratch) {
    strip s = strip_in(tile, un_min(MFA_STRIP, tile->lanes - first), scratch);
    const int64_t n = tile_vecs(&s.tile), stride = tile_vecs(tile);
    const vec *x = (const vec *)tile->x + first / VEC_WIDTH;
    vec_mask missing = {0};
    for (int64_t j = 0; j < tile->n_cols; j++)
        for (int64_t i = 0; i < n; i++) {
            s.r[j * n + i] = x[j * stride + i] - centre[j];
            missing |= vec_is_missing(x[j * stride + i]);
        }
    s.has_missing = vec_bits(missing) != 0;
    return s;
}

/* The lanes that are listed, and then rows of zeros. */
static strip gather_strip(const un_tile *tile, const int32_t *lanes, int64_t count,
                          const real *centre, vec *scratch) {
    const strip s = strip_in(tile, count, scratch);
    const int64_t n = tile_vecs(&s.tile);
    for (int64_t j = 0; j < tile->n_cols; j++) {
        const real *x = (const real *)tile->x + j * tile->lanes, shift = centre ? centre[j] : 0;
        real *r = (real *)(s.r + j * n);
        memset(r + s.tile.lanes - UN_LANE_MULTIPLE, 0, UN_LANE_MULTIPLE * sizeof(real));
        for (int64_t i = 0; i < count; i++)
            r[i] = x[lanes[i]] - shift;
    }
    return s;
}

/* For whole rows: the factors' means v, and Gᵀv. */
typedef struct explanation {
    vec *v, *fitted;
} explanation;

static explanation explain(const un_posterior *p, const strip *s) {
    explanation e = {.fitted = s->tile.scratch};
    e.v = cut_panel(&s->tile, &e.fitted, p->k);
    multiply(&s->tile, p->filters, p->k, p->d, s->r, e.v);
    multiply(&s->tile, p->transposed, p->d, p->k, e.v, e.fitted);
    return e;
}

static void exact_terms(const un_mfa_analyser *a, const strip *s, vec *terms) {
    const explanation e = explain(&a->posterior, s);
    const real *inverse_noise = a->inverse_noise;
    const int64_t n = tile_vecs(&s->tile);
    for (int64_t i = 0; i < n; i++) {
        vec distance = squared_length(&s->tile, e.v, a->posterior.k, i);
        for (int64_t j = 0; j < a->posterior.d; j++) {
            const vec misfit = s->r[j * n + i] - e.fitted[j * n + i];
            distance += misfit * misfit * inverse_noise[j];
        }
        terms[i] = (real)a->log_peak - distance / 2;
    }
}

/* The components' terms are `stride` apart. It spoils the strip. */
static void expanded_terms(const un_mfa_state *m, const strip *s, int64_t stride, vec *terms) {
    const int64_t d = m->d, q = m->q, n = tile_vecs(&s->tile);
    vec *scratch = s->tile.scratch;
    vec *linear = cut_panel(&s->tile, &scratch, m->k * (q + 1)), *quadratic = scratch;
    multiply(&s->tile, m->linear, m->k * (q + 1), d, s->r, linear);
    for (int64_t i = 0; i < d * n; i++)
        s->r[i] *= s->r[i];
    multiply(&s->tile, m->precisions, m->k, d, s->r, quadratic);
    for (int64_t c = 0; c < m->k; c++, linear += (q + 1) * n) {
        const real *offsets = (const real *)m->offsets + c * (q + 1);
        for (int64_t i = 0; i < n; i++) {
            vec distance = quadratic[c * n + i] - 2 * linear[q * n + i] + offsets[q];
            for (int64_t a = 0; a < q; a++)
                distance -= (linear[a * n + i] - offsets[a]) * (linear[a * n + i] - offsets[a]);
            terms[c * stride + i] = (real)m->analysers[c].log_peak - distance / 2;
        }
    }
}

typedef struct recognition {
    vec *shares; /* One variable per component. */
    vec *log_density;
    int32_t *lanes; /* Room to list them all. */
    vec *scratch;
} recognition;

static unnorm_status find_terms(const un_mfa_state *m, const un_tile *tile, const recognition *r) {
    const int64_t n = tile_vecs(tile);
    for (int64_t first = 0; first < tile->lanes; first += MFA_STRIP) {
        vec *terms = r->shares + first / VEC_WIDTH;
        const strip centred = cut_strip(tile, first, m->centre, r->scratch);
        if (!centred.has_missing)
            expanded_terms(m, &centred, n, terms);
        for (int64_t c = 0; c < m->k; c++) {
            const un_mfa_analyser *a = &m->analysers[c];
            if (a->is_expanded && !centred.has_missing)
                continue;
            const strip s = cut_strip(tile, first, a->posterior.mean, r->scratch);
            if (s.has_missing)
                UN_TRY(UN_KERNEL(un_factor_kernels)
                           .log_density(&a->posterior, &s.tile, terms + c * n));
            else
                exact_terms(a, &s, terms + c * n);
        }
    }
    return UNNORM_OK;
}

/* A distance that overflows gives the lowest term there is. */
static unnorm_status recognize(const un_mfa_state *m, const un_tile *tile, recognition *r) {
    const int64_t n = tile_vecs(tile);
    *r = (recognition){.scratch = tile->scratch};
    r->shares = cut_panel(tile, &r->scratch, m->k);
    r->log_density = cut_panel(tile, &r->scratch, 1);
    r->lanes = (int32_t *)cut_panel(tile, &r->scratch, 1);
    UN_TRY(find_terms(m, tile, r));
    for (int64_t i = 0; i < n; i++) {
        vec *t = r->shares + i, best = vec_all(LOWEST), total = vec_all(0);
        for (int64_t c = 0; c < m->k; c++) {
            t[c * n] = vec_max(vec_all(LOWEST), t[c * n]) + (real)m->analysers[c].log_weight;
            best = vec_max(best, t[c * n]);
        }
        for (int64_t c = 0; c < m->k; c++) {
            const vec gap = vec_max(vec_all(CUTOFF), t[c * n] - best);
            total += t[c * n] = vec_where(gap > CUTOFF, vec_exp(gap), vec_all(0));
        }
        const vec reciprocal = 1 / total;
        for (int64_t c = 0; c < m->k; c++)
            t[c * n] *= reciprocal;
        r->log_density[i] = best + vec_log(total);
    }
    return UNNORM_OK;
}

/* For what needs a posterior, which a row lacks if all its distances overflow. */
static unnorm_status recognize_in_reach(const un_mfa_state *m, const un_tile *tile,
                                        recognition *r) {
    UN_TRY(recognize(m, tile, r));
    for (int64_t i = 0; i < tile->n_rows; i++)
        if (((const real *)r->log_density)[i] == LOWEST)
            return un_fail_out_of_reach(tile->first_row + i);
    return UNNORM_OK;
}

/* Lists the rows in which a component's share is above `least`. `weights` may be NULL. */
static int64_t list_rows(const un_tile *tile, const real *shares, double least, const real *weights,
                         int32_t *lanes) {
    int64_t count = 0;
    for (int32_t i = 0; i < tile->n_rows; i++) {
        lanes[count] = i;
        count += shares[i] > least && (!weights || weights[i] > 0);
    }
    return count;
}

static unnorm_status log_density(const void *state, const un_tile *tile, void *outputs) {
    recognition r;
    UN_TRY(recognize(state, tile, &r));
    memcpy(outputs, r.log_density, (size_t)tile->lanes * sizeof(real));
    return UNNORM_OK;
}

static unnorm_status responsibilities(const void *state, const un_tile *tile, void *outputs) {
    const un_mfa_state *m = state;
    recognition r;
    UN_TRY(recognize_in_reach(m, tile, &r));
    memcpy(outputs, r.shares, (size_t)(m->k * tile->lanes) * sizeof(real));
    return UNNORM_OK;
}

static unnorm_status predict(const void *state, const un_tile *tile, void *outputs) {
    const un_mfa_state *m = state;
    const int64_t n = tile_vecs(tile);
    recognition r;
    UN_TRY(recognize_in_reach(m, tile, &r));
    for (int64_t i = 0; i < n; i++) {
        vec best = r.shares[i], label = vec_all(0);
        for (int64_t c = 1; c < m->k; c++) {
            label = vec_where(r.shares[c * n + i] > best, vec_all((real)c), label);
            best = vec_max(best, r.shares[c * n + i]);
        }
        ((vec *)outputs)[i] = label;
    }
    return UNNORM_OK;
}

/* One component's d results for the listed rows, as a panel of their strip. */
typedef unnorm_status results_fn(const un_mfa_analyser *a, const un_tile *tile,
                                 const int32_t *lanes, int64_t count, vec *scratch, vec **results);

/* Each row's mean of the components' results, under its responsibilities. */
static unnorm_status average(const un_mfa_state *m, const un_tile *tile, results_fn *find,
                             real *outputs) {
    recognition r;
    UN_TRY(recognize_in_reach(m, tile, &r));
    memset(outputs, 0, (size_t)(m->d * tile->lanes) * sizeof(real));
    for (int64_t c = 0; c < m->k; c++) {
        const real *shares = (const real *)r.shares + c * tile->lanes;
        const int64_t n_listed = list_rows(tile, shares, LEAST_SHARE, NULL, r.lanes);
        for (int64_t first = 0; first < n_listed; first += MFA_STRIP) {
            const int32_t *lanes = r.lanes + first;
            const int64_t count = un_min(MFA_STRIP, n_listed - first);
            const int64_t stride = un_round_up(count, UN_LANE_MULTIPLE);
            vec *results = NULL;
            UN_TRY(find(&m->analysers[c], tile, lanes, count, r.scratch, &results));
            for (int64_t j = 0; j < m->d; j++)
                for (int64_t i = 0; i < count; i++)
                    outputs[j * tile->lanes + lanes[i]] +=
                        shares[lanes[i]] * ((real *)results)[j * stride + i];
        }
    }
    return UNNORM_OK;
}

/* −Σ⁻¹r = −e/ψ */
static unnorm_status component_scores(const un_mfa_analyser *a, const un_tile *tile,
                                      const int32_t *lanes, int64_t count, vec *scratch,
                                      vec **results) {
    const strip s = gather_strip(tile, lanes, count, a->posterior.mean, scratch);
    const explanation e = explain(&a->posterior, &s);
    const real *inverse_noise = a->inverse_noise;
    for (int64_t j = 0, n = tile_vecs(&s.tile); j < tile->n_cols; j++)
        for (int64_t at = j * n; at < (j + 1) * n; at++)
            e.fitted[at] = (e.fitted[at] - s.r[at]) * inverse_noise[j];
    *results = e.fitted;
    return UNNORM_OK;
}

static unnorm_status score(const void *state, const un_tile *tile, void *outputs) {
    return average(state, tile, component_scores, outputs);
}

static unnorm_status component_fills(const un_mfa_analyser *a, const un_tile *tile,
                                     const int32_t *lanes, int64_t count, vec *scratch,
                                     vec **results) {
    const strip s = gather_strip(tile, lanes, count, NULL, scratch);
    *results = s.r;
    return UN_KERNEL(un_factor_kernels).impute(&a->posterior, &s.tile, s.r);
}

static unnorm_status impute(const void *state, const un_tile *tile, void *outputs) {
    const vec *x = tile->x;
    vec *filled = outputs;
    UN_TRY(average(state, tile, component_fills, outputs));
    for (int64_t i = 0; i < tile->n_cols * tile_vecs(tile); i++)
        filled[i] = vec_where(vec_is_missing(x[i]), filled[i], x[i]);
    return UNNORM_OK;
}

static unnorm_status log_likelihood(const void *state, const un_tile *tile, double *sum) {
    recognition r;
    UN_TRY(recognize(state, tile, &r));
    *sum += lane_dot(tile, r.log_density, tile->weights);
    return UNNORM_OK;
}

/* The sums of posterior.h for whole rows, but for the misfits and the covariance P. */
static void add_moments(const un_posterior *p, const strip *s, double *sum) {
    const int64_t d = p->d, q = p->k, n = tile_vecs(&s->tile);
    const un_factor_sums at = un_factor_sums_of(d, q, false);
    const vec *weights = s->tile.weights;
    vec *weighted = s->tile.scratch, *u = cut_panel(&s->tile, &weighted, q + 1);
    multiply(&s->tile, p->filters, q, d, s->r, u);
    for (int64_t i = 0; i < n; i++)
        u[q * n + i] = vec_all(1);
    for (int64_t a = 0; a <= q; a++) {
        for (int64_t i = 0; i < n; i++)
            weighted[a * n + i] = weights[i] * u[a * n + i];
        add_outer(&s->tile, weighted + a * n, 1, u, a + 1, sum + at.moments + un_triangle(a));
    }
    add_outer(&s->tile, weighted, q + 1, s->r, d, sum + at.cross);
    for (int64_t first = 0; first < d; first += VEC_WIDTH) {
        vec squares[VEC_WIDTH] = {{0}};
        for (int64_t j = 0; j < un_min(VEC_WIDTH, d - first); j++)
            for (int64_t i = 0, cell = (first + j) * n; i < n; i++, cell++)
                squares[j] += weights[i] * s->r[cell] * s->r[cell];
        add_lanes(vec_sums(squares), d - first, sum + at.squares + first);
    }
}

static unnorm_status expect(const void *state, const un_tile *tile, double *sum) {
    const un_mfa_state *m = state;
    const un_factor_sums each = un_factor_sums_of(m->d, m->q, m->by_column);
    const real *row_weights = tile->weights;
    recognition r;
    UN_TRY(recognize(m, tile, &r));
    *sum += lane_dot(tile, r.log_density, tile->weights);
    for (int64_t c = 0; c < m->k; c++) {
        const un_posterior *p = &m->analysers[c].posterior;
        const real *shares = (const real *)r.shares + c * tile->lanes;
        const double least = LEAST_SHARE_IN_SUMS * m->analysers[c].weight;
        const int64_t n_listed = list_rows(tile, shares, least, row_weights, r.lanes);
        for (int64_t first = 0; first < n_listed; first += MFA_STRIP) {
            const int32_t *lanes = r.lanes + first;
            strip s =
                gather_strip(tile, lanes, un_min(MFA_STRIP, n_listed - first), p->mean, r.scratch);
            vec weights[MFA_STRIP / VEC_WIDTH] = {{0}};
            for (int64_t i = 0; i < s.tile.n_rows; i++)
                weights[i / VEC_WIDTH][i % VEC_WIDTH] = row_weights[lanes[i]] * shares[lanes[i]];
            s.tile.weights = weights;
            double *own = sum + un_mfa_sums_start(each, c);
            if (m->by_column)
                UN_TRY(UN_KERNEL(un_factor_kernels).expect(p, &s.tile, own));
            else
                add_moments(p, &s, own);
        }
    }
    return UNNORM_OK;
}

const un_mfa_kernels UN_KERNEL(un_mfa_kernels) = {.log_density = log_density,
                                                  .responsibilities = responsibilities,
                                                  .predict = predict,
                                                  .impute = impute,
                                                  .score = score,
                                                  .log_likelihood = log_likelihood,
                                                  .expect = expect};
