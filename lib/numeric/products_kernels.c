/* These keep a block of vector sums in registers and read the panels as they lie, where the BLAS
 * would pack them anew for every tile. That wins for small products and, given the 32 wide
 * registers of AVX-512, for all but the largest. The rest go to the BLAS. */
#include "numeric/products.h"

#include "base/sizes.h"
#include "numeric/blas.h"
#include "numeric/lanes.h"

enum {
    IS_WIDE = UN_VECTOR_BYTES == 64,
    HEIGHT = 4,
    TALL = 8, /* The height that wide registers have room for. */
    WIDTH = 3,
    LEAST_LARGE_SIDE = 40,
    LEAST_LARGE_LANES = 48,
    MOST_OWN_SIDE = 512, /* Of the panel that is read again and again. */
    STRIP_LANES = 240
};

static bool is_large(int64_t n_rows, int64_t n_cols, int64_t lanes) {
    return un_min(n_rows, n_cols) >= LEAST_LARGE_SIDE && lanes >= LEAST_LARGE_LANES;
}

/* y ← A x for an n_rows × depth matrix A, whose rows are `stride` apart. */
typedef struct product {
    const real *a;
    const vec *x;
    vec *y;
    int64_t n_rows, depth, stride, n_vecs;
} product;

UN_INLINE void multiply_block(const product *p, int64_t row, int height, int64_t column,
                              int width) {
    const int64_t depth = p->depth, stride = p->stride, n_vecs = p->n_vecs;
    const real *a = p->a + row * stride;
    const vec *x = p->x + column;
    vec *y = p->y + row * n_vecs + column;
    vec sums[TALL][WIDTH] = {{{0}}};
    for (int64_t j = 0; j < depth; j++, x += n_vecs)
        for (int r = 0; r < height; r++)
            for (int c = 0; c < width; c++)
                sums[r][c] += a[r * stride + j] * x[c];
    for (int r = 0; r < height; r++)
        for (int c = 0; c < width; c++)
            y[r * n_vecs + c] = sums[r][c];
}

UN_INLINE void multiply_strip(const product *p, int64_t column, int width) {
    int64_t row = 0;
    for (; IS_WIDE && row + TALL <= p->n_rows; row += TALL)
        multiply_block(p, row, TALL, column, width);
    for (; row + HEIGHT <= p->n_rows; row += HEIGHT)
        multiply_block(p, row, HEIGHT, column, width);
    for (; row < p->n_rows; row++)
        multiply_block(p, row, 1, column, width);
}

static void multiply_in_registers(product p) {
    int64_t column = 0;
    for (; column + WIDTH <= p.n_vecs; column += WIDTH)
        multiply_strip(&p, column, WIDTH);
    if (IS_WIDE && column + 2 == p.n_vecs)
        multiply_strip(&p, column, 2);
    else
        for (; column < p.n_vecs; column++)
            multiply_strip(&p, column, 1);
}

static void multiply(int64_t n_rows, int64_t n_cols, const void *a, int64_t lanes, const void *x,
                     void *y) {
    if (is_large(n_rows, n_cols, lanes) && (!IS_WIDE || n_cols > MOST_OWN_SIDE))
        BY_PRECISION(un_gemm_f64, un_gemm_f32)(UN_A_B, n_rows, lanes, n_cols, a, x, 0, y);
    else
        multiply_in_registers((product){a, x, y, n_rows, n_cols, n_cols, lanes / VEC_WIDTH});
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

/* Gives each of `count` samples a row of `width` vecs, holding its n_variables and then zeros. */
static void turn_panel(const vec *panel, int64_t n_vecs, int64_t n_variables, int64_t count,
                       int64_t width, vec *turned) {
    for (int64_t c = 0; c < width; c++) {
        for (int64_t i = 0; i < count / VEC_WIDTH; i++) {
            vec square[VEC_WIDTH];
            for (int64_t k = 0, j = c * VEC_WIDTH; k < VEC_WIDTH; k++, j++)
                square[k] = j < n_variables ? panel[j * n_vecs + i] : (vec){0};
            vec_transpose(square);
            for (int64_t k = 0; k < VEC_WIDTH; k++)
                turned[(i * VEC_WIDTH + k) * width + c] = square[k];
        }
    }
}

/* With a strip of b turned, a bᵀ is a product like the others, and no sum runs across lanes. */
static void add_outer_by_strips(int64_t n_rows, int64_t n_cols, int64_t lanes, const real *a,
                                const real *b, double *sum) {
    vec turned[STRIP_LANES * WIDTH], block[TALL * WIDTH] = {{0}};
    for (int64_t col = 0; col < n_cols; col += (int64_t)WIDTH * VEC_WIDTH) {
        const int64_t n_variables = un_min((int64_t)WIDTH * VEC_WIDTH, n_cols - col);
        const int64_t width = un_divide_up(n_variables, VEC_WIDTH);
        for (int64_t lane = 0; lane < lanes; lane += STRIP_LANES) {
            const int64_t count = un_min(STRIP_LANES, lanes - lane);
            turn_panel((const vec *)(b + col * lanes + lane), lanes / VEC_WIDTH, n_variables, count,
                       width, turned);
            for (int64_t row = 0; row < n_rows; row += TALL) {
                const int64_t height = un_min(TALL, n_rows - row);
                multiply_in_registers(
                    (product){a + row * lanes + lane, turned, block, height, count, lanes, width});
                for (int64_t r = 0; r < height; r++)
                    for (int64_t j = 0; j < n_variables; j++)
                        sum[(row + r) * n_cols + col + j] += ((real *)(block + r * width))[j];
            }
        }
    }
}

static void add_outer(int64_t n_rows, int64_t n_cols, int64_t lanes, const void *a, const void *b,
                      double *sum) {
    if (is_large(n_rows, n_cols, lanes)) {
        if (IS_WIDE && n_rows <= MOST_OWN_SIDE)
            add_outer_by_strips(n_rows, n_cols, lanes, a, b, sum);
        else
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
