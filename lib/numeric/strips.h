/* A list of long vectors, cut into strips that are each a panel (see products.h). A product of a
 * few of the vectors with the rest then reads memory in order, and threads share the strips. */
#ifndef UN_NUMERIC_STRIPS_H
#define UN_NUMERIC_STRIPS_H

#include "base/memory.h"

typedef struct un_strips {
    int64_t n_vectors, length, lanes, n_strips;
    double *cells;
} un_strips;

/* The vectors from `first` on. */
typedef struct un_span {
    int64_t first, count;
} un_span;

/* The caller checks the arena's status. A vector must be set before it is read. */
un_strips un_strips_make(int64_t n_vectors, int64_t length, un_arena *arena);

/* `rows` is span.count × length. */
void un_strips_set(const un_strips *strips, un_span span, const double *rows);
void un_strips_get(const un_strips *strips, un_span span, double *rows);

/* products ← A Bᵀ, which is a.count × b.count. */
unnorm_status un_strips_inner(const un_strips *strips, un_span a, un_span b, double *products);

/* A ← matrix · B, where the matrix is a.count × b.count. The two spans may overlap. */
unnorm_status un_strips_combine(const un_strips *strips, un_span a, un_span b,
                                const double *matrix);

#endif
