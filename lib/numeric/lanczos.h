/* The largest eigenvalues of a positive semidefinite matrix that is known only by its products. */
#ifndef UN_NUMERIC_LANCZOS_H
#define UN_NUMERIC_LANCZOS_H

#include "base/status.h"

typedef struct un_operator {
    int64_t side;
    int64_t width; /* The number of vectors that it multiplies best at once. */
    void *context;
    /* images ← vectors · A, where both are n × side. */
    unnorm_status (*apply)(void *context, int64_t n, const double *vectors, double *images);
    /* Gives all processes the same values. */
    unnorm_status (*agree)(void *context, double *values, int64_t length);
} un_operator;

/* The most vectors that a search for k holds. The side must be no less. */
int64_t un_lanczos_room(int64_t k, int64_t width);

/* The first k eigenvalues, in falling order, and their vectors, k × side. */
unnorm_status un_lanczos(const un_operator *matrix, int64_t k, double *eigenvalues,
                         double *vectors);

#endif
