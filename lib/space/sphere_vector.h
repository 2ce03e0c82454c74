/* The sphere's retraction and projection on whole panels; for *_kernels.c files only. */
#ifndef UN_SPACE_SPHERE_VECTOR_H
#define UN_SPACE_SPHERE_VECTOR_H

#include "numeric/vector.h"

/* Scales each sample of a panel, of m variables and n vecs, to the sphere whose squared radius is
 * `size`, and writes the factors. The origin stays where it is. */
UN_INLINE void sphere_retract(int64_t n, int64_t m, int64_t size, vec *x, vec *gains) {
    for (int64_t i = 0; i < n; i++) {
        vec squared = vec_all(0);
        for (int64_t j = 0; j < m; j++)
            squared += x[j * n + i] * x[j * n + i];
        gains[i] = vec_where(squared > (real)1e-24, vec_sqrt((real)size / squared), vec_all(0));
        for (int64_t j = 0; j < m; j++)
            x[j * n + i] *= gains[i];
    }
}

/* Takes a gradient d at the retracted x back through the retraction: gain · (d − x (x·d)/size). */
UN_INLINE void sphere_project(int64_t n, int64_t m, int64_t size, const vec *x, const vec *gains,
                              vec *d) {
    for (int64_t i = 0; i < n; i++) {
        vec along = vec_all(0);
        for (int64_t j = 0; j < m; j++)
            along += x[j * n + i] * d[j * n + i];
        along /= (real)(size > 1 ? size : 1);
        for (int64_t j = 0; j < m; j++)
            d[j * n + i] = gains[i] * (d[j * n + i] - along * x[j * n + i]);
    }
}

#endif
