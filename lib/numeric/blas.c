#include "numeric/blas.h"

#include <cblas.h>

#include "numeric/blas_guard.h"

static enum CBLAS_TRANSPOSE transposition(un_product form, un_product factor) {
    return form & factor ? CblasTrans : CblasNoTrans;
}

void un_gemm_f64(un_product form, int64_t n_rows, int64_t n_cols, int64_t depth, const double *a,
                 const double *b, double keep, double *c) {
    const int m = (int)n_rows, n = (int)n_cols, k = (int)depth;
    UN_SERIAL_BLAS;
    cblas_dgemm(CblasRowMajor, transposition(form, UN_AT_B), transposition(form, UN_A_BT), m, n, k,
                1, a, form & UN_AT_B ? m : k, b, form & UN_A_BT ? k : n, keep, c, n);
}

void un_gemm_f32(un_product form, int64_t n_rows, int64_t n_cols, int64_t depth, const float *a,
                 const float *b, float keep, float *c) {
    const int m = (int)n_rows, n = (int)n_cols, k = (int)depth;
    UN_SERIAL_BLAS;
    cblas_sgemm(CblasRowMajor, transposition(form, UN_AT_B), transposition(form, UN_A_BT), m, n, k,
                1, a, form & UN_AT_B ? m : k, b, form & UN_A_BT ? k : n, keep, c, n);
}

void un_add_gram_f64(int64_t n, int64_t depth, const double *a, double *c) {
    UN_SERIAL_BLAS;
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, (int)n, (int)depth, 1, a, (int)depth, 1, c,
                (int)n);
}
