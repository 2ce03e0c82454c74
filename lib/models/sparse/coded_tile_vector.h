/* The products of un_code_means, from a tile's sparse codes; for kernels only. */
#ifndef UN_MODELS_SPARSE_CODED_TILE_VECTOR_H
#define UN_MODELS_SPARSE_CODED_TILE_VECTOR_H

#include "models/sparse/search_vector.h"

/* A tile's rows and codes, kept so that each atom's products can be summed in registers. */
typedef struct coded_tile {
    int64_t lanes, pitch;
    vec *rows;       /* x, with missing cells reconstructed, and then v. */
    int32_t *users;  /* For each atom, the rows that use it ... */
    real *terms;     /* ... their weights times its codes ... */
    int32_t *counts; /* ... and how many they are. */
    vec *total;
} coded_tile;

static coded_tile coded_tile_in(const un_coder *coder, const un_tile *tile, vec **scratch) {
    coded_tile l = {.lanes = tile->lanes, .pitch = (coder->d_pitch + coder->k_pitch) / VEC_WIDTH};
    l.rows = cut(scratch, l.lanes * l.pitch);
    l.users = (int32_t *)cut_panel(tile, scratch, coder->k);
    l.terms = (real *)cut_panel(tile, scratch, coder->k);
    l.counts = (int32_t *)cut(scratch, coder->k_pitch / VEC_WIDTH);
    l.total = cut(scratch, l.pitch);
    memset(l.counts, 0, sizeof *l.counts * coder->k);
    return l;
}

static void record(coded_tile *l, const search *s, int64_t row, real weight) {
    const active_set *set = &s->set;
    vec *x = l->rows + row * l->pitch, *v = x + s->d_vecs;
    memcpy(x, s->x, sizeof *x * s->d_vecs);
    for (int64_t j = 0; s->seen && j < s->d_vecs; j++)
        x[j] -= (1 - s->seen[j]) * s->residual[j];
    memset(v, 0, sizeof *v * s->k_vecs);
    for (int64_t i = 0; i < set->size; i++) {
        const int64_t atom = set->atoms[i], at = atom * l->lanes + l->counts[atom]++;
        ((real *)v)[atom] = set->codes[i];
        l->users[at] = (int32_t)row;
        l->terms[at] = weight * set->codes[i];
    }
}

static void subtract_reals(int64_t n, const real *restrict terms, double *restrict sums) {
    for (int64_t j = 0; j < n; j++)
        sums[j] -= terms[j];
}

static void add_products(const coded_tile *l, const un_coder *coder, const un_code_means *sums) {
    const real *negated = (const real *)l->total;
    for (int64_t a = 0; a < coder->k; a++) {
        if (l->counts[a] == 0)
            continue;
        const combination users = {l->counts[a], l->users + a * l->lanes, l->terms + a * l->lanes,
                                   l->rows, l->pitch};
        const int64_t n_vecs = vecs_for(coder->d_pitch + a + 1);
        memset(l->total, 0, sizeof(vec) * n_vecs);
        subtract(&users, n_vecs, l->total, l->total);
        subtract_reals(coder->d, negated, sums->code_row + a * coder->d);
        subtract_reals(a + 1, negated + coder->d_pitch, sums->code_code + a * coder->k);
    }
}

#endif
