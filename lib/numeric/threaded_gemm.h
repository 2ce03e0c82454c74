/* Large matrix products outside any pass, which threads share. */
#ifndef UN_NUMERIC_THREADED_GEMM_H
#define UN_NUMERIC_THREADED_GEMM_H

#include <unnorm/runtime.h>

#include "numeric/blas.h"

/* As un_gemm_f64. The bands of rows that threads take follow from the sizes alone. */
void un_threaded_gemm(un_product form, int64_t n_rows, int64_t n_cols, int64_t depth,
                      const double *a, const double *b, double keep, double *c);

/* C ← A Aᵀ, where A is n × depth. Half of it is computed, and mirrored. */
void un_threaded_gram(unnorm_precision precision, int64_t n, int64_t depth, const void *a, void *c);

#endif
