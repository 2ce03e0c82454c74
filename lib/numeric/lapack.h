/* Factorisations through LAPACKE. Matrices are row-major, contiguous and finite. */
#ifndef UN_NUMERIC_LAPACK_H
#define UN_NUMERIC_LAPACK_H

#include "base/status.h"

/* Reads the lower triangle of the n × n `matrix` and replaces its rows by eigenvectors, in order
 * of rising eigenvalue. */
unnorm_status un_symmetric_eigen(int64_t n, double *matrix, double *eigenvalues);

/* Roughly its time, in flops of a large product. */
static inline double un_symmetric_eigen_flops(int64_t n) {
    return (double)n * (double)n * (4000 + 9 * (double)n);
}

/* The eigenvalues alone, which is several times as quick. The matrix is spoiled. */
unnorm_status un_symmetric_eigenvalues(int64_t n, double *matrix, double *eigenvalues);

/* For a symmetric tridiagonal matrix, replaces the diagonal by the rising eigenvalues, and gives
 * the rows of `vectors` theirs. The off-diagonal is spoiled. */
unnorm_status un_tridiagonal_eigen(int64_t n, double *diagonal, double *off_diagonal,
                                   double *vectors);

/* For n_rows ≤ n_cols, replaces the rows of `matrix` by its right singular vectors, in order of
 * falling singular value. */
unnorm_status un_right_singular_vectors(int64_t n_rows, int64_t n_cols, double *matrix,
                                        double *singular_values);

/* Inverts the n × n `matrix` in place and gives the log |det| that it had. A singular matrix is no
 * failure: its log |det| is −∞, and its contents are then of no use. */
unnorm_status un_invert(int64_t n, double *matrix, double *log_determinant);

/* For n_rows ≤ n_cols, makes the rows orthonormal, each in the span of those up to it. */
unnorm_status un_orthonormalize_rows(int64_t n_rows, int64_t n_cols, double *matrix);

/* Replaces a symmetric matrix, read from its lower triangle, by the lower-triangular L of L Lᵀ.
 * Returns n, or else the first row at which the matrix is not positive definite. */
int64_t un_cholesky(int64_t n, double *matrix);

/* Given that L, replaces each of the n_sides rows b of `sides` by (L Lᵀ)⁻¹ b. */
void un_cholesky_solve(int64_t n, const double *factor, int64_t n_sides, double *sides);

/* Replaces that L by the whole of (L Lᵀ)⁻¹. */
void un_cholesky_invert(int64_t n, double *factor);

/* Replaces that L by L⁻¹. */
void un_invert_lower(int64_t n, double *factor);

#endif
