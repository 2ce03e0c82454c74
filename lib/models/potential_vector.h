/* The potentials and their derivatives on vectors; for *_kernels.c files only. */
#ifndef UN_MODELS_POTENTIAL_VECTOR_H
#define UN_MODELS_POTENTIAL_VECTOR_H

#include "models/potential.h"
#include "numeric/vector.h"

/* G(u) */
UN_INLINE vec potential_value(un_potential potential, vec u) {
    switch (potential) {
    case UN_LOGCOSH:
        return -vec_log_cosh(u);
    case UN_LOGISTIC:
        return -2 * vec_log_cosh((real)UN_LOGISTIC_RATE * u);
    case UN_SQRT:
        return -vec_sqrt(1 + u * u);
    case UN_LAPLACE:
        return -(real)M_SQRT2 * vec_abs(u);
    default:
        return -vec_log(1 + u * u / 2);
    }
}

/* g = G′(u) */
UN_INLINE vec potential_slope(un_potential potential, vec u) {
    const real c = (real)UN_LOGISTIC_RATE;
    switch (potential) {
    case UN_LOGCOSH:
        return -vec_tanh(u);
    case UN_LOGISTIC:
        return -2 * c * vec_tanh(c * u);
    case UN_SQRT:
        return -u / vec_sqrt(1 + u * u);
    case UN_LAPLACE:
        return vec_times_sign(vec_all(-(real)M_SQRT2), u);
    default:
        return -2 * u / (2 + u * u);
    }
}

typedef struct bends {
    vec first, second; /* g′ and g″ */
} bends;

/* They follow from u and g with no further exponential. */
UN_INLINE bends potential_bends(un_potential potential, vec u, vec g) {
    const real c = (real)UN_LOGISTIC_RATE;
    switch (potential) {
    case UN_LOGCOSH: {
        const vec first = g * g - 1;
        return (bends){first, 2 * g * first};
    }
    case UN_LOGISTIC: {
        const vec first = g * g / 2 - 2 * c * c;
        return (bends){first, g * first};
    }
    case UN_SQRT: {
        const vec r = 1 / vec_sqrt(1 + u * u), r3 = r * r * r;
        return (bends){-r3, -3 * g * r * r3};
    }
    case UN_LAPLACE: /* Away from the kink, where all its curvature is. */
        return (bends){vec_all(0), vec_all(0)};
    default: {
        const vec r = 2 / (2 + u * u);
        return (bends){g * g - r, g * (2 * g * g - 3 * r)};
    }
    }
}

#endif
