#include "models/mixture/pruning.h"

#include "data/load.h"
#include "models/mixture/kernels.h"

static un_live_lanes cut_list(const un_mixture_state *s, const un_tile *tile, vec **scratch) {
    un_live_lanes list = {.capacity = s->layout.n_components * tile->lanes / 3};
    list.starts = cut_items(scratch, s->layout.n_components + 1, sizeof(int32_t));
    list.lanes = cut_items(scratch, list.capacity + tile->lanes + 16, sizeof(int32_t));
    return list;
}

/* Lists the terms that are within their cutoffs of `best`. False as for list_live. */
static bool list_terms(const un_mixture_state *s, const un_tile *tile, const vec *terms,
                       const vec *best, un_live_lanes *list) {
    const int64_t n = tile_vecs(tile);
    for (int64_t i = 0; i < n; i++)
        if (!vec_every(best[i] > -BY_PRECISION(DBL_MAX, FLT_MAX)))
            return false;
    list->starts[0] = 0;
    for (int64_t k = 0, count = 0; k < s->layout.n_components; k++, terms += n) {
        const real cutoff = ((const real *)s->cutoffs)[k];
        vec highest = vec_all(cutoff);
        for (int64_t i = 0; i < n; i++)
            highest = vec_max(highest, terms[i] - best[i]);
        if (!vec_every(highest == cutoff))
            count += list_above(tile, terms, best, cutoff, list->lanes + count);
        if (count > list->capacity)
            return false;
        list->starts[k + 1] = (int32_t)count;
    }
    return true;
}

/* `scales` holds each lane's weight over its total, and `shares` is room for a panel. */
static void add_listed(const un_mixture_state *s, moments *m, const un_live_lanes *list, int64_t k,
                       const real *terms, const real *scales, real *shares, double *sum) {
    const real least = (real)(s->least_share * s->weights[k]);
    int64_t n_live = 0;
    real count = 0;
    for (int64_t i = list->starts[k]; i < list->starts[k + 1]; i++) {
        const int32_t lane = m->live[n_live] = list->lanes[i];
        shares[lane] = terms[i] * scales[lane];
        n_live += terms[i] >= least;
    }
    for (int64_t i = 0; i < n_live; i++)
        count += shares[m->live[i]];
    if (count > 0) {
        sum[MIXTURE_COUNTS + k] += count;
        add_live_moments(s, m, k, n_live, shares, sum);
    }
}

/* The rest of the E-step, given each listed t − best, with room for a vec after them. It spoils
 * those and `best`. */
static void add_list(const un_mixture_state *s, const un_tile *tile, const un_live_lanes *list,
                     real *terms, vec *best, moments *m, vec *total, double *sum) {
    const int64_t n = tile_vecs(tile), count = list->starts[s->layout.n_components];
    const vec lowest = vec_all(BY_PRECISION(MIXTURE_LOWEST_CUTOFF, MIXTURE_LOWEST_FLOAT_CUTOFF));
    memset(terms + count, 0, sizeof(vec));
    for (int64_t i = 0; i * VEC_WIDTH < count; i++)
        ((vec *)terms)[i] = vec_exp_in_range(vec_max(lowest, ((vec *)terms)[i]));
    memset(total, 0, (size_t)n * sizeof(vec));
    for (int64_t i = 0; i < count; i++)
        ((real *)total)[list->lanes[i]] += terms[i];
    const vec *weights = tile->weights;
    vec weight = vec_all(0);
    for (int64_t i = 0; i < n; i++) {
        sum[MIXTURE_LIKELIHOOD] += vec_sum(weights[i] * (best[i] + vec_log(total[i])));
        weight += weights[i];
        total[i] = weights[i] / total[i];
    }
    sum[MIXTURE_LIVE_TERMS] += vec_sum(weight) * (double)count / (double)tile->lanes;
    if (!s->with_moments)
        return;
    transpose_rows(tile, m);
    for (int64_t k = 0; k < s->layout.n_components; k++) {
        prefetch_rows(tile, k, s->layout.n_components);
        add_listed(s, m, list, k, terms, (real *)total, (real *)best, sum);
    }
}

bool add_few_terms(const un_mixture_state *s, const un_tile *tile, const vec *terms, vec *best,
                   vec *scratch, double *sum) {
    const int64_t n_components = s->layout.n_components;
    un_live_lanes list = cut_list(s, tile, &scratch);
    if (!list_terms(s, tile, terms, best, &list))
        return false;
    real *listed = cut_items(&scratch, list.starts[n_components] + VEC_WIDTH, sizeof(real));
    for (int64_t k = 0; k < n_components; k++, terms += tile_vecs(tile))
        for (int64_t i = list.starts[k]; i < list.starts[k + 1]; i++)
            listed[i] = ((const real *)terms)[list.lanes[i]] - ((real *)best)[list.lanes[i]];
    vec *total = cut_panel(tile, &scratch, 1);
    moments m = make_moments(tile, tile->x, &scratch);
    add_list(s, tile, &list, listed, best, &m, total, sum);
    return true;
}

#if UN_REAL_BITS == 32

/* For y = a∘x − b, rounding moves a term by at most about ε(3|b||y| + d|y|²), and a term that
 * counts has |y|²/2 below the highest peak less the best term and the cutoff. The best may be out
 * by as much again. */
static vec least_best(const un_mixture_pruning *pruning, real d, vec best) {
    const vec square = 2 * (pruning->highest_peak - best - (real)MIXTURE_LOWEST_CUTOFF);
    return best -
           2 * FLT_EPSILON *
               (3 * pruning->longest_offset * vec_sqrt(square) + (d + 4) * square + vec_abs(best));
}

static bool list_live(const un_mixture_pruning *pruning, const un_tile *tile, un_live_lanes *list) {
    const un_mixture_state *s = &pruning->narrow;
    const int64_t n = tile_vecs(tile), n_components = s->layout.n_components;
    vec *scratch = tile->scratch, *x = cut_panel(tile, &scratch, tile->n_cols);
    vec *best = cut_panel(tile, &scratch, 1), *terms = scratch;
    un_load_kernels_for(UNNORM_FLOAT)->narrow(tile->n_cols * tile->lanes, tile->x, (real *)x);
    un_tile narrow = *tile;
    narrow.x = x;
    log_terms(s, &narrow, NULL, terms);
    find_best(tile, n_components, terms, best);
    for (int64_t i = 0; i < n; i++)
        best[i] = least_best(pruning, (real)tile->n_cols, best[i]);
    return list_terms(s, tile, terms, best, list);
}

const un_pruning_kernels UN_KERNEL(un_pruning_kernels) = {.list_live = list_live};

#else

/* Writes component k's terms for its listed rows, and up to a vec of others after them. */
static void find_terms(const un_mixture_state *s, const moments *m, const un_live_lanes *list,
                       int64_t k, real *terms) {
    const int64_t d = s->layout.d, end = list->starts[k + 1];
    vec *a = m->centre, *b = m->firsts;
    load_row(d, (const real *)s->factors + k * d, m->width, a);
    load_row(d, (const real *)s->offsets + k * d, m->width, b);
    for (int64_t first = list->starts[k]; first < end; first += VEC_WIDTH) {
        const vec *rows[VEC_WIDTH];
        vec squares[VEC_WIDTH] = {{0}};
        UNROLLED for (int r = 0; r < VEC_WIDTH; r++) {
            rows[r] = m->rows + list->lanes[un_min(first + r, end - 1)] * m->stride;
        }
        for (int64_t c = 0; c < m->width; c++)
            UNROLLED for (int r = 0; r < VEC_WIDTH; r++) {
                const vec y = a[c] * rows[r][c] - b[c];
                squares[r] += y * y;
            }
        const vec found = ((const real *)s->log_peaks)[k] - vec_sums(squares) / 2;
        memcpy(terms + first, &found, sizeof found);
    }
}

/* Fills the panel `best`, and takes it from the listed terms. */
static void subtract_best(const un_tile *tile, int64_t count, const int32_t *lanes, real *terms,
                          real *best) {
    for (int64_t lane = 0; lane < tile->lanes; lane++)
        best[lane] = -DBL_MAX;
    for (int64_t i = 0; i < count; i++)
        best[lanes[i]] = terms[i] > best[lanes[i]] ? terms[i] : best[lanes[i]];
    for (int64_t i = 0; i < count; i++)
        terms[i] -= best[lanes[i]];
}

static unnorm_status expect(const void *state, const un_tile *tile, double *sum) {
    const un_mixture_state *s = state;
    const int64_t n_components = s->layout.n_components;
    vec *scratch = tile->scratch;
    un_live_lanes list = cut_list(s, tile, &scratch);
    un_tile rest = *tile;
    rest.scratch = scratch;
    if (!un_pruning_kernels_for(UNNORM_FLOAT)->list_live(s->pruning, &rest, &list))
        return un_mixture_kernels_for(UNNORM_DOUBLE)->expect(s, tile, sum);

    const int64_t count = list.starts[n_components];
    real *terms = cut_items(&scratch, count + VEC_WIDTH, sizeof(real));
    vec *best = cut_panel(tile, &scratch, 1), *total = cut_panel(tile, &scratch, 1);
    moments m = make_moments(tile, tile->x, &scratch);
    transpose_rows(tile, &m);
    for (int64_t k = 0; k < n_components; k++)
        if (list.starts[k] < list.starts[k + 1])
            find_terms(s, &m, &list, k, terms);
    subtract_best(tile, count, list.lanes, terms, (real *)best);
    add_list(s, tile, &list, terms, best, &m, total, sum);
    return UNNORM_OK;
}

const un_pruning_kernels UN_KERNEL(un_pruning_kernels) = {.expect = expect};

#endif
