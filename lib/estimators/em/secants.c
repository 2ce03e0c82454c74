#include "estimators/em/secants.h"

#include "numeric/dense.h"

enum {
    HISTORY_DOUBLES = 4 << 20, /* A large model keeps fewer secants, ... */
    FEWEST_SECANTS = 3         /* ... down to this many. */
};

un_em_point un_em_point_make(int64_t n, un_arena *arena) {
    return (un_em_point){un_vector(arena, n), un_vector(arena, n), un_vector(arena, n)};
}

un_secants un_secants_make(int64_t n, un_arena *arena) {
    un_secants secants = {
        .n = n,
        .depth = un_min(un_max(HISTORY_DOUBLES / 3 / n, FEWEST_SECANTS), UN_MOST_SECANTS),
        .work = un_vector(arena, n)};
    for (int64_t i = 0; i < secants.depth; i++)
        secants.differences[i] = un_em_point_make(n, arena);
    return secants;
}

bool un_secants_add(un_secants *secants, const un_em_point *from, const un_em_point *to) {
    double curvature = 0;
    for (int64_t j = 0; j < secants->n; j++)
        curvature += (to->x[j] - from->x[j]) * (to->g[j] - from->g[j]);
    if (!(curvature > 0))
        return false;
    const int64_t slot = secants->count++ % secants->depth;
    const un_em_point *difference = &secants->differences[slot];
    for (int64_t j = 0; j < secants->n; j++) {
        difference->x[j] = to->x[j] - from->x[j];
        difference->g[j] = to->g[j] - from->g[j];
        difference->e[j] = to->e[j] - from->e[j];
    }
    secants->curvatures[slot] = curvature;
    return true;
}

void un_secants_step(const un_secants *secants, const un_em_point *point, double *step) {
    const int64_t n = secants->n, oldest = un_max(secants->count - secants->depth, 0);
    double *g = secants->work, shares[UN_MOST_SECANTS];
    un_copy(n, point->g, g);
    un_copy(n, point->e, step);
    for (int64_t i = secants->count - 1; i >= oldest; i--) {
        const int64_t slot = i % secants->depth;
        const un_em_point *difference = &secants->differences[slot];
        shares[slot] = un_dot(n, difference->x, g) / secants->curvatures[slot];
        un_add_scaled(n, -shares[slot], difference->g, g);
        un_add_scaled(n, -shares[slot], difference->e, step);
    }
    for (int64_t i = oldest; i < secants->count; i++) {
        const int64_t slot = i % secants->depth;
        const un_em_point *difference = &secants->differences[slot];
        const double share = un_dot(n, difference->g, step) / secants->curvatures[slot];
        un_add_scaled(n, -shares[slot] - share, difference->x, step);
    }
}
