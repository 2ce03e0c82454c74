/* LAPACK is column-major, so it sees the transpose of each matrix. The `_work` calls are used
 * because the others allocate, and print when they cannot. */
#include "numeric/lapack.h"

#include <lapacke.h>
#include <math.h>

#include "base/memory.h"
#include "numeric/blas_guard.h"

/* Room per column for the blocked forms of LU inversion and QR. */
enum {
    BLOCK = 64
};

static unnorm_status check_workspace(int64_t n, int64_t n_work) {
    if (n_work > UN_MAX_SIZE)
        return UN_FAIL(UNNORM_ERROR_MEMORY,
                       "a matrix of side %" PRId64 " is too large to factorise; use fewer columns",
                       n);
    return UNNORM_OK;
}

static unnorm_status check_info(lapack_int info, const char *what) {
    return info == 0 ? UNNORM_OK : UN_FAIL(UNNORM_ERROR_NUMERIC, "the %s did not converge", what);
}

unnorm_status un_symmetric_eigen(int64_t n, double *matrix, double *eigenvalues) {
    const int64_t n_work = un_plus(un_times(2 * n, n), 1 + (6 + BLOCK) * n), n_indices = 3 + 5 * n;
    UN_TRY(check_workspace(n, n_work));
    UN_ARENA(arena);
    double *work = un_vector(&arena, n_work);
    lapack_int *indices = un_take(&arena, n_indices, sizeof *indices);
    UN_TRY(arena.status);
    UN_SERIAL_BLAS;
    return check_info(LAPACKE_dsyevd_work(LAPACK_COL_MAJOR, 'V', 'U', (lapack_int)n, matrix,
                                          (lapack_int)n, eigenvalues, work, (lapack_int)n_work,
                                          indices, (lapack_int)n_indices),
                      "eigendecomposition");
}

unnorm_status un_symmetric_eigenvalues(int64_t n, double *matrix, double *eigenvalues) {
    UN_ARENA(arena);
    double *work = un_matrix(&arena, n, BLOCK + 3);
    UN_TRY(arena.status);
    const lapack_int side = (lapack_int)n;
    UN_SERIAL_BLAS;
    return check_info(LAPACKE_dsyev_work(LAPACK_COL_MAJOR, 'N', 'U', side, matrix, side,
                                         eigenvalues, work, side * (BLOCK + 3)),
                      "eigendecomposition");
}

unnorm_status un_tridiagonal_eigen(int64_t n, double *diagonal, double *off_diagonal,
                                   double *vectors) {
    const int64_t n_work = un_plus(un_times(n, n + 4), 1), n_indices = 3 + 5 * n;
    UN_TRY(check_workspace(n, n_work));
    UN_ARENA(arena);
    double *work = un_vector(&arena, n_work);
    lapack_int *indices = un_take(&arena, n_indices, sizeof *indices);
    UN_TRY(arena.status);
    UN_SERIAL_BLAS;
    return check_info(LAPACKE_dstedc_work(LAPACK_COL_MAJOR, 'I', (lapack_int)n, diagonal,
                                          off_diagonal, vectors, (lapack_int)n, work,
                                          (lapack_int)n_work, indices, (lapack_int)n_indices),
                      "eigendecomposition");
}

unnorm_status un_right_singular_vectors(int64_t n_rows, int64_t n_cols, double *matrix,
                                        double *singular_values) {
    const int64_t n_work =
        un_plus(un_times(n_rows, 5 * n_rows + n_cols + 7), BLOCK * (n_rows + n_cols));
    UN_TRY(check_workspace(n_cols, n_work));
    UN_ARENA(arena);
    double *work = un_vector(&arena, n_work);
    double *left = un_matrix(&arena, n_rows, n_rows);
    lapack_int *indices = un_take(&arena, 8 * n_rows, sizeof *indices);
    UN_TRY(arena.status);
    const lapack_int m = (lapack_int)n_cols, n = (lapack_int)n_rows;
    UN_SERIAL_BLAS;
    return check_info(LAPACKE_dgesdd_work(LAPACK_COL_MAJOR, 'O', m, n, matrix, m, singular_values,
                                          NULL, m, left, n, work, (lapack_int)n_work, indices),
                      "singular value decomposition");
}

unnorm_status un_invert(int64_t n, double *matrix, double *log_determinant) {
    UN_ARENA(arena);
    double *work = un_matrix(&arena, n, BLOCK);
    lapack_int *pivots = un_take(&arena, n, sizeof *pivots);
    UN_TRY(arena.status);
    const lapack_int side = (lapack_int)n;
    UN_SERIAL_BLAS;
    if (LAPACKE_dgetrf_work(LAPACK_COL_MAJOR, side, side, matrix, side, pivots) != 0) {
        *log_determinant = -INFINITY;
        return UNNORM_OK;
    }
    *log_determinant = 0;
    for (int64_t i = 0; i < n; i++)
        *log_determinant += log(fabs(matrix[i * n + i]));
    return check_info(
        LAPACKE_dgetri_work(LAPACK_COL_MAJOR, side, matrix, side, pivots, work, side * BLOCK),
        "inversion");
}

unnorm_status un_orthonormalize_rows(int64_t n_rows, int64_t n_cols, double *matrix) {
    UN_ARENA(arena);
    double *work = un_matrix(&arena, n_rows, BLOCK);
    double *reflectors = un_vector(&arena, n_rows);
    UN_TRY(arena.status);
    const lapack_int m = (lapack_int)n_cols, n = (lapack_int)n_rows;
    UN_SERIAL_BLAS;
    lapack_int info =
        LAPACKE_dgeqrf_work(LAPACK_COL_MAJOR, m, n, matrix, m, reflectors, work, n * BLOCK);
    if (info == 0)
        info =
            LAPACKE_dorgqr_work(LAPACK_COL_MAJOR, m, n, n, matrix, m, reflectors, work, n * BLOCK);
    return check_info(info, "QR factorisation");
}

int64_t un_cholesky(int64_t n, double *matrix) {
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = i + 1; j < n; j++)
            matrix[i * n + j] = 0;
    UN_SERIAL_BLAS;
    const lapack_int side = (lapack_int)n;
    const lapack_int info = LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', side, matrix, side);
    return info == 0 ? n : info - 1;
}

void un_cholesky_solve(int64_t n, const double *factor, int64_t n_sides, double *sides) {
    const lapack_int side = (lapack_int)n;
    UN_SERIAL_BLAS;
    LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, 'U', side, (lapack_int)n_sides, factor, side, sides,
                        side);
}

void un_cholesky_invert(int64_t n, double *factor) {
    UN_SERIAL_BLAS;
    LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'U', (lapack_int)n, factor, (lapack_int)n);
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = i + 1; j < n; j++)
            factor[i * n + j] = factor[j * n + i];
}

void un_invert_lower(int64_t n, double *factor) {
    UN_SERIAL_BLAS;
    LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'U', 'N', (lapack_int)n, factor, (lapack_int)n);
}
