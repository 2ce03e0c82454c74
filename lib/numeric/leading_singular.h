/* Rough leading singular vectors of a matrix, without its Gram matrix. */
#ifndef UN_NUMERIC_LEADING_SINGULAR_H
#define UN_NUMERIC_LEADING_SINGULAR_H

#include "base/random.h"
#include "base/status.h"

/* For k ≤ n_cols, the first k eigenvectors of AᵀA, k × n_cols, and their eigenvalues, which are 0
 * past its rank. A few steps of subspace iteration find them well enough for a start. */
unnorm_status un_leading_singular(int64_t n_rows, int64_t n_cols, const double *a, int64_t k,
                                  un_random *random, double *eigenvalues, double *vectors);

#endif
