/* The atoms in use for one row, and the inverse of their Gram matrix; for kernels only.
 *
 * The inverse is held as RᵀR, for a square R that need not be triangular. Using it is two products
 * with no chain of divisions, an atom enters as a new row, and one leaves by a reflection, as in
 * the method of Goldfarb and Idnani (1983). Vectors and the rows of R are zero from `size` to the
 * end of their last vec. */
#ifndef UN_MODELS_SPARSE_ACTIVE_SET_VECTOR_H
#define UN_MODELS_SPARSE_ACTIVE_SET_VECTOR_H

#include "models/sparse/combination_vector.h"

typedef struct active_set {
    int64_t size;
    int64_t pitch; /* The vecs in a row of R. */
    int32_t *atoms;
    real *codes, *signs;
    vec *root; /* R */
} active_set;

enum {
    MOST_HELD_VECS = 8
};

/* With a constant `n`, g and u stay in registers. */
UN_INLINE real solve_held(const active_set *set, int n, const vec *g, vec *u) {
    vec sums[MOST_HELD_VECS] = {{0}};
    real square = 0;
    const vec *row = set->root;
    for (int64_t r = 0; r < set->size; r++, row += set->pitch) {
        const real w = dot(n, row, g);
        square += w * w;
        for (int i = 0; i < n; i++)
            sums[i] += w * row[i];
    }
    for (int i = 0; i < n; i++)
        u[i] = sums[i];
    return square;
}

/* Writes u = RᵀR g, and returns g·u. */
static real solve(const active_set *set, const vec *g, vec *u) {
    const int64_t n = vecs_for(set->size);
    switch (n) {
#define HELD(count)                                                                                \
    case count:                                                                                    \
        return solve_held(set, count, g, u)
        HELD(1);
        HELD(2);
        HELD(3);
        HELD(4);
        HELD(5);
        HELD(6);
        HELD(7);
        HELD(MOST_HELD_VECS);
#undef HELD
    default:
        break;
    }
    real square = 0;
    for (int64_t i = 0; i < n; i++)
        u[i] = vec_all(0);
    for (int64_t r = 0; r < set->size; r++) {
        const vec *row = set->root + r * set->pitch;
        const real w = dot(n, row, g);
        square += w * w;
        for (int64_t i = 0; i < n; i++)
            u[i] += w * row[i];
    }
    return square;
}

/* `u` is the atom's projection on the others, and `remainder` the squared length of the rest. */
static void append(active_set *set, int32_t atom, real code, real sign, const vec *u,
                   real remainder) {
    const int64_t s = set->size++, n = vecs_for(s);
    vec *row = set->root + s * set->pitch;
    if (s % VEC_WIDTH == 0) {
        ((vec *)set->codes)[n] = ((vec *)set->signs)[n] = vec_all(0);
        for (int64_t r = 0; r <= s; r++)
            set->root[r * set->pitch + n] = vec_all(0);
    }
    const real factor = 1 / BY_PRECISION(sqrt, sqrtf)(remainder);
    for (int64_t i = 0; i < n; i++)
        row[i] = -factor * u[i];
    ((real *)row)[s] = factor;
    set->atoms[s] = atom;
    set->codes[s] = code;
    set->signs[s] = sign;
}

/* Reflects the rows of R so that only the last has an entry for this place, and then drops that
 * row. The last atom takes the place. `work` has room for a row. */
static void withdraw(active_set *set, int64_t place, vec *work) {
    const int64_t n = vecs_for(set->size), last = --set->size;
    real square = 0;
    for (int64_t i = 0; i < n; i++)
        work[i] = vec_all(0);
    for (int64_t r = 0; r <= last; r++) {
        const vec *row = set->root + r * set->pitch;
        const real h = ((const real *)row)[place];
        square += h * h;
        for (int64_t i = 0; i < n; i++)
            work[i] += h * row[i];
    }
    const vec *bottom = set->root + last * set->pitch;
    const real corner = ((const real *)bottom)[place];
    const real length = (corner < 0 ? -1 : 1) * BY_PRECISION(sqrt, sqrtf)(square);
    for (int64_t i = 0; i < n; i++)
        work[i] = (work[i] + length * bottom[i]) / (square + length * corner);
    for (int64_t r = 0; r < last; r++) {
        real *row = (real *)(set->root + r * set->pitch);
        const real h = row[place], moved = row[last] - h * ((const real *)work)[last];
        for (int64_t i = 0; i < n; i++)
            ((vec *)row)[i] -= h * work[i];
        row[place] = moved;
        row[last] = 0;
    }
    set->atoms[place] = set->atoms[last];
    set->codes[place] = set->codes[last];
    set->signs[place] = set->signs[last];
    set->codes[last] = set->signs[last] = 0;
}

/* Moves the codes by −step · u, or only until one of them reaches zero. Returns that one's place,
 * having shortened `step`, or else −1. With `only_if_blocked`, no other move is made. */
static int64_t move_codes(active_set *set, const vec *u, real *step, bool only_if_blocked) {
    const int64_t n = vecs_for(set->size);
    vec *codes = (vec *)set->codes, overshoot = vec_all(0);
    for (int64_t i = 0; i < n; i++)
        overshoot = vec_min(overshoot, ((vec *)set->signs)[i] * (codes[i] - *step * u[i]));
    int64_t blocker = -1;
    if (vec_sum(overshoot) < 0) {
        real share = 1;
        for (int64_t i = 0; i < set->size; i++) {
            const real room = set->signs[i] * set->codes[i];
            const real fall = set->signs[i] * *step * ((const real *)u)[i];
            if (fall > 0 && room < share * fall) {
                share = room > 0 ? room / fall : 0;
                blocker = i;
            }
        }
        *step *= share;
    }
    for (int64_t i = 0; (blocker >= 0 || !only_if_blocked) && i < n; i++)
        codes[i] -= *step * u[i];
    return blocker;
}

#endif
