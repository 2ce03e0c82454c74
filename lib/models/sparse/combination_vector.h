/* Products of short vectors, and of a sparse vector with a dense matrix; for kernels only. */
#ifndef UN_MODELS_SPARSE_COMBINATION_VECTOR_H
#define UN_MODELS_SPARSE_COMBINATION_VECTOR_H

#include "numeric/lanes.h"

UN_INLINE int64_t vecs_for(int64_t n_reals) {
    return (int64_t)(((uint64_t)n_reals + VEC_WIDTH - 1) / VEC_WIDTH);
}

UN_INLINE real dot(int64_t n_vecs, const void *a, const void *b) {
    vec sum = vec_all(0);
    for (int64_t i = 0; i < n_vecs; i++)
        sum += ((const vec *)a)[i] * ((const vec *)b)[i];
    return vec_sum(sum);
}

UN_INLINE real largest_lane(vec x) {
    UNROLLED for (int round = 1; round <= LOG_WIDTH; round++) {
        x = vec_max(x, vec_interleave(x, x, VEC_WIDTH >> round, 1));
    }
    return x[0];
}

/* Σ weights[i] · (row rows[i] of the matrix) */
typedef struct combination {
    int64_t count;
    const int32_t *rows;
    const real *weights;
    const vec *matrix;
    int64_t pitch; /* In vecs. */
} combination;

enum {
    WIDEST_STRIP = 10
};

/* With a constant `width`, the sums stay in registers. */
UN_INLINE void subtract_strip(const combination *c, int64_t first, int width, const vec *from,
                              vec *to) {
    vec sums[WIDEST_STRIP];
    for (int i = 0; i < width; i++)
        sums[i] = from[first + i];
    for (int64_t term = 0; term < c->count; term++) {
        const vec *row = c->matrix + c->rows[term] * c->pitch + first;
        for (int i = 0; i < width; i++)
            sums[i] -= c->weights[term] * row[i];
    }
    for (int i = 0; i < width; i++)
        to[first + i] = sums[i];
}

/* to ← from − the combination, over the first n_vecs of each row. */
static void subtract(const combination *c, int64_t n_vecs, const vec *from, vec *to) {
    int64_t first = 0;
    for (; first + WIDEST_STRIP <= n_vecs; first += WIDEST_STRIP)
        subtract_strip(c, first, WIDEST_STRIP, from, to);
    switch (n_vecs - first) {
#define STRIP(width)                                                                               \
    case width:                                                                                    \
        subtract_strip(c, first, width, from, to);                                                 \
        break
        STRIP(1);
        STRIP(2);
        STRIP(3);
        STRIP(4);
        STRIP(5);
        STRIP(6);
        STRIP(7);
        STRIP(8);
        STRIP(9);
#undef STRIP
    default:
        break;
    }
}

#endif
