/* The largest eigenvalues of a symmetric matrix, without the rest. */
#ifndef UN_NUMERIC_LEADING_EIGEN_H
#define UN_NUMERIC_LEADING_EIGEN_H

#include "base/status.h"

/* Looks for the first k eigenvalues of the whole n × n `matrix`, in falling order, and their
 * vectors, k × n. It gives up, with `found` false, where un_symmetric_eigen would be about as
 * quick.
 */
unnorm_status un_leading_eigen(int64_t n, const double *matrix, int64_t k, double *eigenvalues,
                               double *vectors, bool *found);

#endif
