/* Large products go to the BLAS. For small ones its packing and locking cost more than the work,
 * so these keep a 4 × 3 block of vector sums in registers and read the panels as they lie. */
#include "numeric/products.h"

#include "base/sizes.h"
#include "numeric/blas.h"
#include "numeric/vector.h"

enum {
    HEIGHT = 4,
    WIDTH = 3,
    LEAST_BLAS_SIDE = 40,
    LEAST_BLAS_LANES = 48
};

static bool suits_blas(int64_t n_rows, int64_t n_cols, int64_t lanes) {
    return un_min(n_rows, n_cols) >= LEAST_BLAS_SIDE && lanes >= LEAST_BLAS_LANES;
}

typedef struct product {
    const real *a;
    const vec *x;
    vec *y;
    int64_t n_rows, n_cols, n_vecs;
} product;

UN_INLINE void multiply_block(const product *p, int64_t row, int height, int64_t column,
                              int width) {
    const int64_t n_cols = p->n_cols, n_vecs = p->n_vecs;
    const real *a = p->a + row * n_cols;
    const vec *x = p->x + column;
    vec *y = p->y + row * n_vecs + column;
    vec sums[HEIGHT][WIDTH] = {{{0}}};
    for (int64_t j = 0; j < n_cols; j++, x += n_vecs)
        for (int r = 0; r < height; r++)
            for (int c = 0; c < width; c++)
                sums[r][c] += a[r * n_cols + j] * x[c];
    for (int r = 0; r < height; r++)
        for (int c = 0; c < width; c++)
            y[r * n_vecs + c] = sums[r][c];
}

UN_INLINE void multiply_strip(const product *p, int64_t column, int width) {
    int64_t row = 0;
    for (; row + HEIGHT <= p->n_rows; row += HEIGHT)
        multiply_block(p, row, HEIGHT, column, width);
    for (; row < p->n_rows; row++)
        multiply_block(p, row, 1, column, width);
}

static void multiply(int64_t n_rows, int64_t n_cols, const void *a, int64_t lanes, const void *x,
                     void *y) {
    if (suits_blas(n_rows, n_cols, lanes)) {
        BY_PRECISION(un_gemm_f64, un_gemm_f32)(UN_A_B, n_rows, lanes, n_cols, a, x, 0, y);
        return;
    }
    const product p = {a, x, y, n_rows, n_cols, lanes / VEC_WIDTH};
    int64_t column = 0;
    for (; column + WIDTH <= p.n_vecs; column += WIDTH)
        multiply_strip(&p, column, WIDTH);
    for (; column < p.n_vecs; column++)
        multiply_strip(&p, column, 1);
}

UN_INLINE void outer_block(const vec *a, int height, const vec *b, int width, int64_t n_vecs,
                           double *sum, int64_t n_cols) {
    vec sums[HEIGHT][WIDTH] = {{{0}}};
    for (int64_t i = 0; i < n_vecs; i++)
        for (int r = 0; r < height; r++)
            for (int c = 0; c < width; c++)
                sums[r][c] += a[r * n_vecs + i] * b[c * n_vecs + i];
    for (int r = 0; r < height; r++)
        for (int c = 0; c < width; c++)
            sum[r * n_cols + c] += vec_sum(sums[r][c]);
}

UN_INLINE void outer_strip(const vec *a, int height, const vec *b, int64_t n_cols, int64_t n_vecs,
                           double *sum) {
    int64_t j = 0;
    for (; j + WIDTH <= n_cols; j += WIDTH)
        outer_block(a, height, b + j * n_vecs, WIDTH, n_vecs, sum + j, n_cols);
    for (; j < n_cols; j++)
        outer_block(a, height, b + j * n_vecs, 1, n_vecs, sum + j, n_cols);
}

static void add_outer_by_blas(int64_t n_rows, int64_t n_cols, int64_t lanes, const real *a,
                              const real *b, double *sum) {
#if UN_REAL_BITS == 64
    un_gemm_f64(UN_A_BT, n_rows, n_cols, lanes, a, b, 1, sum);
#else
    enum {
        SIDE = 128
    };
    _Alignas(64) float block[SIDE * SIDE];
    for (int64_t row = 0; row < n_rows; row += SIDE) {
        for (int64_t col = 0; col < n_cols; col += SIDE) {
            const int64_t height = un_min(SIDE, n_rows - row), width = un_min(SIDE, n_cols - col);
            un_gemm_f32(UN_A_BT, height, width, lanes, a + row * lanes, b + col * lanes, 0, block);
            for (int64_t r = 0; r < height; r++)
                for (int64_t c = 0; c < width; c++)
                    sum[(row + r) * n_cols + col + c] += block[r * width + c];
        }
    }
#endif
}

static void add_outer(int64_t n_rows, int64_t n_cols, int64_t lanes, const void *a, const void *b,
                      double *sum) {
    if (suits_blas(n_rows, n_cols, lanes)) {
        add_outer_by_blas(n_rows, n_cols, lanes, a, b, sum);
        return;
    }
    const int64_t n_vecs = lanes / VEC_WIDTH;
    const vec *left = a;
    int64_t row = 0;
    for (; row + HEIGHT <= n_rows; row += HEIGHT)
        outer_strip(left + row * n_vecs, HEIGHT, b, n_cols, n_vecs, sum + row * n_cols);
    for (; row < n_rows; row++)
        outer_strip(left + row * n_vecs, 1, b, n_cols, n_vecs, sum + row * n_cols);
}

const un_products UN_KERNEL(un_products) = {.multiply = multiply, .add_outer = add_outer};
