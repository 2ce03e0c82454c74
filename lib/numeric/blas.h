/* Matrix products through CBLAS. Matrices are row-major and contiguous; no side exceeds
 * UN_MAX_SIZE. */
#ifndef UN_NUMERIC_BLAS_H
#define UN_NUMERIC_BLAS_H

#include <stdint.h>

/* Which factors of a product are transposed. */
typedef enum un_product {
    UN_A_B = 0,
    UN_AT_B = 1,
    UN_A_BT = 2,
    UN_AT_BT = 3
} un_product;

/* C ← op(A) op(B) + keep · C, where C is n_rows × n_cols and `depth` is the side summed over. */
void un_gemm_f64(un_product form, int64_t n_rows, int64_t n_cols, int64_t depth, const double *a,
                 const double *b, double keep, double *c);
void un_gemm_f32(un_product form, int64_t n_rows, int64_t n_cols, int64_t depth, const float *a,
                 const float *b, float keep, float *c);

/* Adds A Aᵀ to the lower triangle of C, where A is n × depth. */
void un_add_gram_f64(int64_t n, int64_t depth, const double *a, double *c);

#endif
