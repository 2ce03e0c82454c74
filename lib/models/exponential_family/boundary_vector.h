/* One column's term of the score-matching loss; for *_kernels.c files only. */
#ifndef UN_MODELS_EXPONENTIAL_FAMILY_BOUNDARY_VECTOR_H
#define UN_MODELS_EXPONENTIAL_FAMILY_BOUNDARY_VECTOR_H

#include "data/kernel.h"
#include "models/exponential_family/family.h"

#if UN_REAL_BITS == 64

typedef struct boundary {
    vec h, slope;
} boundary;

/* h and h′ for the samples in vec i, from what un_family_weigh wrote. */
UN_INLINE boundary boundary_at(const un_tile *tile, const vec *weighed, int64_t i) {
    return (boundary){weighed[i], weighed[tile_vecs(tile) + i]};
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
