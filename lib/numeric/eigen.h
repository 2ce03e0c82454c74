/* All the eigenvalues of a symmetric matrix, and the vectors of the largest. */
#ifndef UN_NUMERIC_EIGEN_H
#define UN_NUMERIC_EIGEN_H

#include "base/status.h"

/* As un_symmetric_eigen, but only the last n_vectors rows are sure to be given their eigenvectors.
 * At moderate sizes it is several times as quick, and uses threads, so it is not for a loop's work.
 */
unnorm_status un_eigen(int64_t n, double *matrix, int64_t n_vectors, double *eigenvalues);

/* Roughly its time, in flops of a large product. */
double un_eigen_flops(int64_t n, int64_t n_vectors);

#endif
