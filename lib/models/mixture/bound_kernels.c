/* No term exceeds its component's peak. So with the components in falling order of their peaks, a
 * row is finished once its best term leaves all the later peaks negligible. The rows that remain
 * are kept together at the front of a copy of the tile. Where components differ in volume, as on
 * image patches, that spares many of the triangular products, and changes no term that counts. */
#include "models/mixture/kernels.h"

typedef struct remaining_rows {
    const vec *x;
    vec *copy, *best, *terms;
    int32_t *lanes;     /* Each one's own. */
    int32_t *from, *to; /* For moving them. */
    int64_t n_vecs;
} remaining_rows;

/* Drops as many whole vecs as there are of rows whose best term is above `limit`. */
static void drop_finished(const un_tile *tile, real limit, remaining_rows *r) {
    int64_t n_finished = 0;
    for (int64_t i = 0; i < r->n_vecs; i++)
        n_finished += __builtin_popcountll(vec_bits(r->best[i] > limit));
    if (n_finished < VEC_WIDTH)
        return;
    const int64_t end = r->n_vecs * VEC_WIDTH;
    r->n_vecs -= n_finished / VEC_WIDTH;
    real *best = (real *)r->best;
    int64_t n_moves = 0;
    for (int32_t from = (int32_t)r->n_vecs * VEC_WIDTH, to = 0; from < end; from++) {
        if (best[from] > limit)
            continue;
        while (!(best[to] > limit))
            to++;
        best[to] = best[from];
        r->lanes[to] = r->lanes[from];
        r->from[n_moves] = from;
        r->to[n_moves++] = to;
    }
    if (r->x != r->copy)
        r->x = memcpy(r->copy, r->x, (size_t)(tile->n_cols * tile->lanes) * sizeof(real));
    for (int64_t j = 0; j < tile->n_cols; j++) {
        real *cells = (real *)r->copy + j * tile->lanes;
        for (int64_t move = 0; move < n_moves; move++)
            cells[r->to[move]] = cells[r->from[move]];
    }
}

/* Writes the remaining rows' terms for component k to their own lanes, and −∞ to the others. */
static void find_remaining_terms(const un_mixture_state *s, const un_tile *tile, int64_t k,
                                 const remaining_rows *r, vec *terms) {
    const bool are_all = r->x != r->copy;
    vec *found = are_all ? terms : r->terms;
    triangular_terms(s, tile, k, r->x, r->n_vecs, found);
    for (int64_t i = 0; i < r->n_vecs; i++)
        r->best[i] = vec_max(r->best[i], found[i]);
    if (are_all)
        return;
    for (int64_t i = 0; i < tile_vecs(tile); i++)
        terms[i] = vec_all((real)-INFINITY);
    for (int64_t i = 0; i < r->n_vecs * VEC_WIDTH; i++)
        ((real *)terms)[r->lanes[i]] = ((real *)found)[i];
}

void bounded_terms(const un_mixture_state *s, const un_tile *tile, real least_cutoff, vec *work,
                   vec *scratch, vec *terms) {
    const int64_t n = tile_vecs(tile), n_components = s->layout.n_components;
    remaining_rows r = {.x = tile->x, .copy = work, .n_vecs = n};
    r.best = cut_panel(tile, &scratch, 1);
    r.terms = cut_panel(tile, &scratch, 1);
    r.lanes = cut_items(&scratch, 3 * tile->lanes, sizeof(int32_t));
    r.from = r.lanes + tile->lanes;
    r.to = r.from + tile->lanes;
    for (int32_t lane = 0; lane < tile->lanes; lane++) {
        r.lanes[lane] = lane;
        ((real *)r.best)[lane] = (real)-INFINITY;
    }
    real *limits = (real *)scratch, limit = (real)-INFINITY;
    for (int64_t at = n_components - 1; at >= 0; at--) {
        const int64_t k = s->order[at];
        const real cutoff = BY_PRECISION(fmax, fmaxf)(((const real *)s->cutoffs)[k], least_cutoff);
        limits[at] = limit =
            BY_PRECISION(fmax, fmaxf)(limit, ((const real *)s->log_peaks)[k] - cutoff);
    }
    for (int64_t at = 0; at < n_components; at++) {
        prefetch_rows(tile, at, n_components);
        drop_finished(tile, limits[at], &r);
        find_remaining_terms(s, tile, s->order[at], &r, terms + s->order[at] * n);
    }
}
