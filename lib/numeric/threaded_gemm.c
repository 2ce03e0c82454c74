#include "numeric/threaded_gemm.h"

#include <cblas.h>

#include "base/sizes.h"
#include "base/threads.h"
#include "numeric/blas_guard.h"
#include "numeric/dense.h"

/* Each band packs B anew, so it must not be thin. */
enum {
    LEAST_BAND_ROWS = 48,
    MOST_BAND_ROWS = 256,
    GRAM_BANDS = 8,
    GRAM_BAND_MULTIPLE = 8
};

static const double LEAST_FLOPS = 1e7;

typedef struct product {
    un_product form;
    int n_rows, n_cols, depth, height;
    const double *a, *b;
    double keep, *c;
} product;

static unnorm_status multiply_band(void *context, int64_t band, int64_t thread) {
    (void)thread;
    const product *p = context;
    const int64_t first = band * p->height;
    const bool turns_a = p->form & UN_AT_B, turns_b = p->form & UN_A_BT;
    UN_SERIAL_BLAS;
    cblas_dgemm(CblasRowMajor, turns_a ? CblasTrans : CblasNoTrans,
                turns_b ? CblasTrans : CblasNoTrans, (int)un_min(p->height, p->n_rows - first),
                p->n_cols, p->depth, 1, p->a + first * (turns_a ? 1 : p->depth),
                turns_a ? p->n_rows : p->depth, p->b, turns_b ? p->depth : p->n_cols, p->keep,
                p->c + first * p->n_cols, p->n_cols);
    return UNNORM_OK;
}

void un_threaded_gemm(un_product form, int64_t n_rows, int64_t n_cols, int64_t depth,
                      const double *a, const double *b, double keep, double *c) {
    const double flops = 2 * (double)n_rows * (double)n_cols * (double)depth;
    if (n_rows / 2 < LEAST_BAND_ROWS || flops < LEAST_FLOPS) {
        un_gemm_f64(form, n_rows, n_cols, depth, a, b, keep, c);
        return;
    }
    const int64_t height =
        un_divide_up(n_rows, un_round_up(un_divide_up(n_rows, MOST_BAND_ROWS), 2));
    product p = {form, (int)n_rows, (int)n_cols, (int)depth, (int)height, a, b, keep, c};
    (void)un_run_loop(
        &(un_loop){un_divide_up(n_rows, height), unnorm_threads(), &p, multiply_band});
}

typedef struct gram {
    unnorm_precision precision;
    int64_t n, depth, height;
    const void *a;
    void *c;
} gram;

/* The longest bands go first. */
static unnorm_status find_gram_band(void *context, int64_t band, int64_t thread) {
    (void)thread;
    const gram *g = context;
    const int64_t end = g->n - band * g->height, top = un_max(end - g->height, 0);
    const int height = (int)(end - top), depth = (int)g->depth;
    UN_SERIAL_BLAS;
    if (g->precision == UNNORM_FLOAT) {
        const float *a = g->a;
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, height, (int)end, depth, 1,
                    a + top * depth, depth, a, depth, 0, (float *)g->c + top * g->n, (int)g->n);
    } else {
        const double *a = g->a;
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, height, (int)end, depth, 1,
                    a + top * depth, depth, a, depth, 0, (double *)g->c + top * g->n, (int)g->n);
    }
    un_mirror_band(g->precision, g->n, top, end, g->c);
    return UNNORM_OK;
}

void un_threaded_gram(unnorm_precision precision, int64_t n, int64_t depth, const void *a,
                      void *c) {
    const int64_t height = un_max(LEAST_BAND_ROWS, un_round_up(n / GRAM_BANDS, GRAM_BAND_MULTIPLE));
    gram g = {precision, n, depth, height, a, c};
    (void)un_run_loop(&(un_loop){un_divide_up(n, height), unnorm_threads(), &g, find_gram_band});
}
