/* The covariance C of the rows, in the smaller of two forms: the d × d matrix itself or, when there
 * are fewer rows than columns, the centred and weighted rows R, with C = RᵀR. A large
 * sparse matrix has a third (see sparse_scatter.h), which serves only products and a few axes. */
#ifndef UN_STATS_SCATTER_H
#define UN_STATS_SCATTER_H

#include "stats/principal_axes.h"

typedef struct un_scatter {
    int64_t n_cols, n_rows;
    double *mean;
    double *variances;  /* Exactly 0 for a column that is constant to rounding. */
    double *matrix;     /* C, or NULL. */
    double *rows;       /* R, or NULL. */
    un_dataset *source; /* Sparse rows, in place of both; or NULL. */
    double *diagonal;   /* Optional, and only for products: C = RᵀR + this. */
} un_scatter;

/* With missing cells, the mean and variances are those of the observed cells, and the rest of C is
 * a rough estimate, which need not be positive semidefinite. */
unnorm_status un_scatter_of(un_dataset *dataset, un_arena *arena, un_scatter *scatter);

/* Whichever of C and R the scatter holds, and its number of rows. */
double *un_scatter_cells(const un_scatter *scatter);
int64_t un_scatter_side(const un_scatter *scatter);

/* product ← vectors · C, where both are n × d. */
unnorm_status un_scatter_apply(const un_scatter *scatter, int64_t n, const double *vectors,
                               double *product);

/* Gives `square`, which arrives as zeros, the lower triangle of D C D, or of R D² Rᵀ, which has the
 * same positive eigenvalues. D is the diagonal `scales`, or the identity for NULL. */
unnorm_status un_scatter_square(const un_scatter *scatter, const double *scales, double *square);

/* Eigenvectors of D C D. The result has
 * the axes of the first n_axes variances, as far as rounding leaves them distinct from 0. It either
 * lists all such variances, or stops at n_axes and gives the others' positive sum as `rest`. */
unnorm_status un_scatter_axes(const un_scatter *scatter, const double *scales, int64_t n_axes,
                              un_arena *arena, un_axes *result, double *rest);

#endif
