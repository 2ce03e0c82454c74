/* The density of one source: a potential or, for a source with light tails, −u²/2 + log cosh u.
 * For *_kernels.c files only. */
#ifndef UN_MODELS_ICA_SOURCES_H
#define UN_MODELS_ICA_SOURCES_H

#include "models/ica/ica.h"
#include "models/potential_vector.h"

typedef struct source {
    un_potential potential;
    bool is_light;
} source;

UN_INLINE source source_of(const un_ica_state *s, int64_t filter) {
    return (source){s->potential, s->light_tails && s->light_tails[filter] != 0};
}

UN_INLINE vec source_value(source p, vec u) {
    if (p.is_light)
        return vec_log_cosh(u) - u * u / 2;
    return potential_value(p.potential, u);
}

UN_INLINE vec source_slope(source p, vec u) {
    if (p.is_light)
        return vec_tanh(u) - u;
    return potential_slope(p.potential, u);
}

UN_INLINE bends source_bends(source p, vec u, vec g) {
    if (!p.is_light)
        return potential_bends(p.potential, u, g);
    const vec t = g + u;
    return (bends){-t * t, 2 * t * (t * t - 1)};
}

#endif
