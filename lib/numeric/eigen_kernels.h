/* The steps of un_eigen, in double only. Vectors and the rows of matrices start on a cache line,
 * and are padded with zeros to `stride`, a multiple of UN_EIGEN_UNIT. So is the number of rows.
 * Scratch holds 3 UN_EIGEN_UNIT such rows. */
#ifndef UN_NUMERIC_EIGEN_KERNELS_H
#define UN_NUMERIC_EIGEN_KERNELS_H

#include "numeric/dispatch.h"

enum {
    UN_EIGEN_UNIT = 8
};

/* T, which has off_diagonal[i] between rows i − 1 and i, and 0 before the first. */
typedef struct un_tridiagonal {
    int64_t n, stride;
    double *diagonal, *off_diagonal;
} un_tridiagonal;

typedef struct un_eigen_kernels {
    /* Finds T = QᵀAQ. A has cells of at most 1, and is read up to the end of each square of
     * UN_EIGEN_UNIT on its diagonal. Each row becomes the v of a reflection I − vvᵀ in Q. */
    void (*reduce)(double *a, const un_tridiagonal *t, double *scratch);
    /* For a T with eigenvalues in (−1, 1), finds `count` of those, from the first-th largest down.
     * The count is a multiple of 2 UN_EIGEN_UNIT. */
    void (*bisect)(const un_tridiagonal *t, int64_t first, int64_t count, double *falling);
    /* Gives each of `count` eigenvalues a unit vector with a residual that is rounding. */
    void (*find_vectors)(const un_tridiagonal *t, int64_t count, const double *eigenvalues,
                         double *vectors, double *scratch);
    /* Multiplies each vector by Q. */
    void (*reflect)(const un_tridiagonal *t, const double *reflections, int64_t count,
                    double *vectors);
} un_eigen_kernels;

UN_KERNEL_TABLE(un_eigen_kernels);

#endif
