/* Recognition in a mixture: rₖ = exp(tₖ) / Σ exp(t), where tₖ = log πₖ f(x; μₖ, Σₖ). A tile goes
 * from its terms to its responsibilities to its moments while it is in cache. */
#include <string.h>

#include "models/mixture/kernels.h"
#include "models/mixture/student.h"
#include "models/mixture/weights.h"

typedef struct recognition {
    vec *terms;         /* One variable per component. */
    vec *best, *total;  /* The largest term, and Σ exp(t − best). */
    vec *filled;        /* The tile with its missing cells filled, if it has any. */
    vec *scales, *logs; /* For Student components, the hidden_scales of each. */
    incomplete_rows incomplete;
    vec *scratch;
} recognition;

static void find_component_terms(const un_mixture_state *s, const un_tile *tile, real least_cutoff,
                                 recognition *r) {
    const int64_t n = tile_vecs(tile), n_components = s->layout.n_components;
    const bool is_complete = r->incomplete.count == 0;
    vec *observed = NULL, *corrections = r->total;
    if (s->student.degrees) {
        r->scales = cut_panel(tile, &r->scratch, n_components);
        r->logs = cut_panel(tile, &r->scratch, n_components);
        observed = cut_panel(tile, &r->scratch, 1);
        count_observed(tile, &r->incomplete, observed);
    }
    if (is_complete && s->order && !s->labels)
        bounded_terms(s, tile, least_cutoff, r->filled, r->scratch, r->terms);
    else if (is_complete)
        log_terms(s, tile, r->filled, r->terms);
    for (int64_t k = 0; (observed || !is_complete) && k < n_components; k++) {
        vec *terms = r->terms + k * n;
        if (!is_complete) {
            memset(corrections, 0, (size_t)n * sizeof(vec));
            fill_missing(s, tile, &r->incomplete, k, r->filled,
                         (missing_work){.corrections = (real *)corrections});
            log_terms_of(s, tile, k, r->filled, terms);
        }
        if (observed)
            student_terms(s, tile, &r->incomplete, observed, k, terms,
                          (hidden_scales){r->scales + k * n, r->logs + k * n});
        for (int64_t i = 0; !is_complete && i < n; i++)
            terms[i] += corrections[i];
    }
}

/* A term more than `least_cutoff` below its row's largest need not be found. */
static recognition recognize_near(const un_mixture_state *s, const un_tile *tile,
                                  real least_cutoff) {
    recognition r = {.scratch = tile->scratch};
    r.terms = cut_panel(tile, &r.scratch, s->n_terms);
    r.best = cut_panel(tile, &r.scratch, 1);
    r.total = cut_panel(tile, &r.scratch, 1);
    r.filled = cut_panel(tile, &r.scratch, s->layout.d);
    r.incomplete = find_missing(s, tile, &r.scratch, r.filled);
    find_component_terms(s, tile, least_cutoff, &r);
    if (s->outliers.log_widths)
        outlier_terms(s, tile, &r.incomplete, r.terms + s->layout.n_components * tile_vecs(tile));
    if (s->labels)
        keep_labelled_terms(s, tile, r.terms, r.best);
    find_best(tile, s->n_terms, r.terms, r.best);
    return r;
}

/* For the assignment that the state asks for. */
static recognition recognize(const un_mixture_state *s, const un_tile *tile) {
    return recognize_near(s, tile, s->hard ? 0 : (real)-INFINITY);
}

/* t ← exp(t − best), or 0 from `cutoff` down, where few lanes count: they are packed together. */
static void exp_of_few(const un_tile *tile, real cutoff, const vec *best, vec *t, vec *scratch) {
    const int64_t n = tile_vecs(tile);
    vec *packed = cut_panel(tile, &scratch, 1);
    int32_t *lanes = (int32_t *)scratch;
    const int64_t count = list_above(tile, t, best, cutoff, lanes);
    packed[un_min(count / VEC_WIDTH, n - 1)] = vec_all(0);
    for (int64_t i = 0; i < count; i++)
        ((real *)packed)[i] = ((real *)t)[lanes[i]] - ((const real *)best)[lanes[i]];
    memset(t, 0, (size_t)n * sizeof(vec));
    for (int64_t i = 0; i * VEC_WIDTH < count; i++)
        packed[i] = vec_exp_in_range(packed[i]);
    for (int64_t i = 0; i < count; i++)
        ((real *)t)[lanes[i]] = ((real *)packed)[i];
}

/* Turns each term into exp(t − best), or for a hard assignment into 1 for the first best one.
 * Returns the weight of the terms that are not 0. */
static real exponentiate(const un_mixture_state *s, const un_tile *tile, bool hard,
                         const recognition *r) {
    const int64_t n = tile_vecs(tile);
    const vec *best = r->best, *weights = tile->weights;
    vec *total = memset(r->total, 0, (size_t)n * sizeof(vec)), *t = r->terms, live = vec_all(0);
    for (int64_t k = 0; k < s->n_terms; k++, t += n) {
        const real cutoff = ((const real *)s->cutoffs)[k];
        if (!hard && many_above(tile, t, best, cutoff, 4)) {
            for (int64_t i = 0; i < n; i++) {
                const vec gap = vec_max(vec_all(cutoff), t[i] - best[i]);
                t[i] = vec_where(gap > cutoff, vec_exp_in_range(gap), vec_all(0));
                total[i] += t[i];
                live += vec_where(gap > cutoff, weights[i], vec_all(0));
            }
            continue;
        }
        if (!hard)
            exp_of_few(tile, cutoff, best, t, r->scratch);
        for (int64_t i = 0; i < n; i++) {
            if (hard)
                t[i] = vec_where(t[i] == best[i], 1 - total[i], vec_all(0));
            total[i] += t[i];
            live += vec_where(t[i] > 0, weights[i], vec_all(0));
        }
    }
    return vec_sum(live);
}

/* Replaces each row's total by its weight over that. */
static void invert_totals(const un_tile *tile, const recognition *r) {
    for (int64_t i = 0; i < tile_vecs(tile); i++)
        r->total[i] = ((const vec *)tile->weights)[i] / r->total[i];
}

/* After that, turns term k's exponentials into responsibilities, times the rows' weights, and
 * returns their sum. */
UN_INLINE real normalize_term(const un_mixture_state *s, const un_tile *tile, const recognition *r,
                              int64_t k, vec *responsibilities) {
    const int64_t n = tile_vecs(tile);
    const vec *terms = r->terms + k * n, *scale = r->total;
    const real least = (real)(s->least_share * s->weights[k]);
    vec sum = vec_all(0);
    for (int64_t i = 0; i < n; i++)
        sum += responsibilities[k * n + i] =
            vec_where(terms[i] < least, vec_all(0), terms[i] * scale[i]);
    return vec_sum(sum);
}

static void normalize(const un_mixture_state *s, const un_tile *tile, const recognition *r,
                      vec *responsibilities) {
    invert_totals(tile, r);
    for (int64_t k = 0; k < s->n_terms; k++)
        normalize_term(s, tile, r, k, responsibilities);
}

/* Each row counts by r w in a Student component's moments. */
static void add_student_sums(const un_mixture_state *s, const un_tile *tile, const recognition *r,
                             moments *m, int64_t k, double *sum) {
    const int64_t n = tile_vecs(tile);
    const un_student_sums at = un_student_sums_of(&s->layout);
    const vec *responsibilities = r->terms + k * n;
    vec *shares = r->scales + k * n;
    for (int64_t i = 0; i < n; i++)
        shares[i] *= responsibilities[i];
    sum[at.logs + k] += lane_dot(tile, responsibilities, r->logs + k * n);
    sum[at.scales + k] += lane_sum(tile, shares);
    add_moments(s, tile, m, k, shares, sum);
}

static unnorm_status expect(const void *state, const un_tile *tile, double *sum) {
    const un_mixture_state *s = state;
    const int64_t n = tile_vecs(tile);
    const un_mixture_sums at = un_mixture_sums_of(&s->layout);
    recognition r = recognize(s, tile);
    if (s->lists_terms && r.incomplete.count == 0 &&
        add_few_terms(s, tile, r.terms, r.best, r.scratch, sum))
        return UNNORM_OK;
    sum[MIXTURE_LIVE_TERMS] += exponentiate(s, tile, s->hard, &r);
    double likelihood = 0;
    for (int64_t i = 0; i < n; i++)
        likelihood += vec_sum(((const vec *)tile->weights)[i] * (r.best[i] + vec_log(r.total[i])));
    sum[MIXTURE_LIKELIHOOD] += likelihood;
    if (!s->with_moments || !isfinite(likelihood))
        return UNNORM_OK;
    invert_totals(tile, &r);
    if (s->outliers.log_widths)
        sum[MIXTURE_OUTLIERS] += normalize_term(s, tile, &r, s->layout.n_components, r.terms);
    moments m = make_moments(tile, r.incomplete.count > 0 ? r.filled : tile->x, &r.scratch);
    for (int64_t k = 0; k < s->layout.n_components; k++) {
        const real count = normalize_term(s, tile, &r, k, r.terms);
        if (count == 0)
            continue;
        sum[at.counts + k] += count;
        if (r.incomplete.count > 0) {
            fill_missing(s, tile, &r.incomplete, k, r.filled,
                         (missing_work){.responsibilities = (const real *)(r.terms + k * n),
                                        .seconds = sum + at.seconds + k * at.second_stride});
            m.transposed = false;
        }
        if (r.scales)
            add_student_sums(s, tile, &r, &m, k, sum);
        else
            add_moments(s, tile, &m, k, r.terms + k * n, sum);
    }
    return UNNORM_OK;
}

static unnorm_status log_density(const void *state, const un_tile *tile, void *outputs) {
    const un_mixture_state *s = state;
    const double negligible = BY_PRECISION(DBL_EPSILON, FLT_EPSILON) / 4 / (double)s->n_terms;
    const recognition r = recognize_near(s, tile, (real)log(negligible));
    exponentiate(s, tile, false, &r);
    for (int64_t i = 0; i < tile_vecs(tile); i++)
        ((vec *)outputs)[i] = r.best[i] + vec_log(r.total[i]);
    return UNNORM_OK;
}

/* A row whose distances all overflow has no posterior. */
static unnorm_status check_in_reach(const un_tile *tile, const recognition *r) {
    for (int64_t i = 0; i < tile->n_rows; i++)
        if (((const real *)r->best)[i] == -BY_PRECISION(DBL_MAX, FLT_MAX))
            return un_fail_out_of_reach(tile->first_row + i);
    return UNNORM_OK;
}

static unnorm_status responsibilities(const void *state, const un_tile *tile, void *outputs) {
    const un_mixture_state *s = state;
    const recognition r = recognize(s, tile);
    UN_TRY(check_in_reach(tile, &r));
    exponentiate(s, tile, s->hard, &r);
    normalize(s, tile, &r, outputs);
    return UNNORM_OK;
}

static unnorm_status predict(const void *state, const un_tile *tile, void *outputs) {
    const un_mixture_state *s = state;
    const int64_t n = tile_vecs(tile);
    const recognition r = recognize_near(s, tile, 0);
    UN_TRY(check_in_reach(tile, &r));
    vec *labels = outputs;
    for (int64_t i = 0; i < n; i++)
        labels[i] = vec_all(-1);
    for (int64_t k = s->layout.n_components - 1; k >= 0; k--)
        for (int64_t i = 0; i < n; i++)
            labels[i] = vec_where(r.terms[k * n + i] == r.best[i], vec_all((real)k), labels[i]);
    return UNNORM_OK;
}

/* A missing cell becomes Σₖ rₖ E[cell | observed cells, k]. */
static unnorm_status impute(const void *state, const un_tile *tile, void *outputs) {
    const un_mixture_state *s = state;
    const int64_t n = tile_vecs(tile);
    const recognition r = recognize(s, tile);
    UN_TRY(check_in_reach(tile, &r));
    exponentiate(s, tile, s->hard, &r);
    normalize(s, tile, &r, r.terms);
    const vec *x = tile->x;
    vec *rows = memset(outputs, 0, (size_t)(tile->n_cols * n) * sizeof(vec));
    for (int64_t k = 0; r.incomplete.count > 0 && k < s->layout.n_components; k++) {
        fill_missing(s, tile, &r.incomplete, k, r.filled,
                     (missing_work){.responsibilities = (const real *)(r.terms + k * n)});
        for (int64_t j = 0; j < tile->n_cols; j++)
            for (int64_t i = 0; i < n; i++)
                rows[j * n + i] += r.terms[k * n + i] * r.filled[j * n + i];
    }
    for (int64_t j = 0; s->outliers.middles && j < tile->n_cols; j++)
        for (int64_t i = 0; i < n; i++)
            rows[j * n + i] +=
                r.terms[s->layout.n_components * n + i] * (real)s->outliers.middles[j];
    for (int64_t i = 0; i < tile->n_cols * n; i++)
        rows[i] = vec_where(x[i] <= (real)INFINITY, x[i], rows[i]);
    return UNNORM_OK;
}

/* pulls += rₖ wₖ (μₖ − x) */
static void add_pull(const un_mixture_state *s, const un_tile *tile, const recognition *r,
                     int64_t k, vec *pulls) {
    const int64_t n = tile_vecs(tile), d = tile->n_cols;
    vec *shares = r->terms + k * n;
    if (r->incomplete.count > 0)
        fill_missing(s, tile, &r->incomplete, k, r->filled, (missing_work){0});
    const vec *x = r->incomplete.count > 0 ? r->filled : tile->x;
    for (int64_t i = 0; r->scales && i < n; i++)
        shares[i] *= r->scales[k * n + i];
    for (int64_t j = 0; j < d; j++)
        for (int64_t i = 0; i < n; i++)
            pulls[j * n + i] += shares[i] * (((const real *)s->centres)[k * d + j] - x[j * n + i]);
}

/* ∇ log p = Σₖ rₖ wₖ Pₖ (μₖ − x), which is 0 in a missing cell. It needs 2d panels more than the
 * others, and reads the precisions as they are, so it is for double alone. */
static unnorm_status score(const void *state, const un_tile *tile, void *outputs) {
    const un_mixture_state *s = state;
    const un_mixture_layout *layout = &s->layout;
    const int64_t n = tile_vecs(tile), d = layout->d;
    recognition r = recognize_near(s, tile, (real)-INFINITY);
    UN_TRY(check_in_reach(tile, &r));
    exponentiate(s, tile, false, &r);
    normalize(s, tile, &r, r.terms);
    vec *pulls = cut_panel(tile, &r.scratch, d), *product = cut_panel(tile, &r.scratch, d);
    vec *gradient = memset(outputs, 0, (size_t)(d * n) * sizeof(vec));
    for (int64_t index = 0; index < layout->n_covariances; index++) {
        const real *precision = (const real *)(s->precisions + index * layout->length);
        memset(pulls, 0, (size_t)(d * n) * sizeof(vec));
        for (int64_t k = index; k < un_components_end(layout, index); k++)
            add_pull(s, tile, &r, k, pulls);
        if (layout->matrices)
            multiply(tile, precision, d, d, pulls, product);
        for (int64_t j = 0; !layout->matrices && j < d; j++)
            for (int64_t i = j * n; i < (j + 1) * n; i++)
                product[i] = precision[j * layout->diagonal_step] * pulls[i];
        for (int64_t i = 0; i < d * n; i++)
            gradient[i] += product[i];
    }
    return UNNORM_OK;
}

const un_mixture_kernels UN_KERNEL(un_mixture_kernels) = {
    .expect = expect,
    .log_density = log_density,
    .responsibilities = responsibilities,
    .predict = predict,
    .impute = impute,
    .score = BY_PRECISION(true, false) ? score : NULL};
