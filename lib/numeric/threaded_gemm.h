/* A large matrix product outside any pass, which threads share. */
#ifndef UN_NUMERIC_THREADED_GEMM_H
#define UN_NUMERIC_THREADED_GEMM_H

#include "numeric/blas.h"

/* As un_gemm_f64. The bands of rows that threads take follow from the sizes alone. */
void un_threaded_gemm(un_product form, int64_t n_rows, int64_t n_cols, int64_t depth,
                      const double *a, const double *b, double keep, double *c);

#endif
