/* One column's term of the score-matching loss; for *_kernels.c files only. */
#ifndef UN_MODELS_EXPONENTIAL_FAMILY_BOUNDARY_VECTOR_H
#define UN_MODELS_EXPONENTIAL_FAMILY_BOUNDARY_VECTOR_H

#include "data/kernel.h"
#include "models/exponential_family/family.h"

#if UN_REAL_BITS == 64

typedef struct boundary {
    vec h, slope;
} boundary;

/* h and h′ for the samples in vec i of column j. */
UN_INLINE boundary boundary_at(const un_family *s, const un_tile *tile, int64_t j, int64_t i) {
    const vec zero = vec_all(0), one = vec_all(1), cap = vec_all(3);
    if (!s->lower)
        return (boundary){s->caps ? vec_all(s->caps[j] * s->caps[j]) : one, zero};
    const vec z = ((const vec *)tile->x)[j * tile_vecs(tile) + i];
    const vec above = z - s->lower[j], below = s->upper[j] - z;
    const vec distance = vec_max(vec_min(above, below), zero);
    const vec sign = vec_where(above <= below, one, -one);
    if (s->caps) {
        const vec root = vec_min(distance, vec_all(s->caps[j]));
        return (boundary){root * root, vec_where(root < s->caps[j], 2 * root * sign, zero)};
    }
    if (s->squares_distance)
        return (boundary){distance * distance, 2 * distance * sign};
    return (boundary){vec_min(distance, cap), vec_where(distance < cap, sign, zero)};
}

/* The term is h′ψ + h(ψ′ + ψ²/2), and its gradient is on_first · tⱼ + on_second · tⱼⱼ. */
typedef struct loss_term {
    vec value, on_first, on_second;
} loss_term;

UN_INLINE loss_term loss_term_of(boundary b, vec weight, vec psi, vec psi_slope) {
    return (loss_term){.value = weight * (b.slope * psi + b.h * (psi_slope + psi * psi / 2)),
                       .on_first = weight * (b.slope + b.h * psi),
                       .on_second = weight * b.h};
}

#endif

#endif
