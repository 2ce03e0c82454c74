/* These keep a block of vector sums in registers and read their operands as they lie, where the
 * BLAS would pack them anew for every tile. As in Goto and van de Geijn (2008), a strip of one
 * factor stays in the nearest cache while a band of the other's rows goes by, from the next. */
#include "numeric/products.h"

#include "base/sizes.h"
#include "numeric/blas.h"
#include "numeric/lanes.h"

/* If not, the BLAS may well have wider vectors than ours. */
#ifdef NATIVE
#define IS_NATIVE true
#else
#define IS_NATIVE IS_WIDE
#endif

/* A block of sums leaves registers for one row of a strip, and for cells of the other factor: on
 * NEON a whole column of them, since GCC loads those all at once. */
enum {
    IS_WIDE = UN_VECTOR_BYTES == 64,
    LOW_HEIGHT = 4,
    NARROW_WIDTH = 3,
    ROW_WIDTH = 8, /* For a lone row: with fewer sums, each addition waits for the last. */
    OUTER_HEIGHT = IS_WIDE ? 6 : BY_REGISTERS(5, LOW_HEIGHT),
    OUTER_WIDTH = BY_REGISTERS(4, NARROW_WIDTH),
    HEIGHT = IS_WIDE ? 8 : OUTER_HEIGHT,
    WIDTH = IS_WIDE ? NARROW_WIDTH : OUTER_WIDTH
};

enum {
    STRIP_DEPTH = 192,
    STRIP_LANES = IS_WIDE ? 128 : 240,
    BAND_BYTES = 128 * 1024,
    OUTER_BAND_ROWS = 512, /* Each band turns the strips anew. */
    LEAST_SIDE_TO_TURN = IS_WIDE ? 2 * VEC_WIDTH : 32,
    LEAST_BLAS_LANES = 48,
    LEAST_BLAS_SIDE = IS_NATIVE ? 513 : 40
};

static bool suits_blas(int64_t n_rows, int64_t n_cols, int64_t lanes) {
    return un_min(n_rows, n_cols) >= LEAST_BLAS_SIDE && lanes >= LEAST_BLAS_LANES;
}

/* The size of the equal parts, of at most about `most`, that `length` is cut into. */
static int64_t even_part(int64_t length, int64_t most, int64_t multiple) {
    return length <= most ? length
                          : un_round_up(un_divide_up(length, un_divide_up(length, most)), multiple);
}

/* The width of the next strip. One of a lone vec would make poor use of each cell that it loads. */
static int64_t strip_width(int64_t n_vecs, int64_t most) {
    return n_vecs == most + 1 ? most - 1 : un_min(n_vecs, most);
}

/* A band of n_rows × depth cells, times a strip of `depth` rows of vecs. */
typedef struct product {
    const real *band;
    const vec *strip;
    int64_t n_rows, depth, band_stride, strip_stride, result_stride;
    vec *result;
    double *sum;    /* In place of the result, if it is ADDED, ... */
    int64_t n_cols; /* ... with no more columns than this. */
} product;

/* What becomes of a product. */
typedef enum ending {
    STORED,
    CONTINUED, /* Its sums start from what was stored. */
    ADDED
} ending;

UN_INLINE void multiply_block(const product *p, ending end, int64_t row, int height, int width) {
    const real *a = p->band + row * p->band_stride;
    const vec *x = p->strip;
    vec sums[HEIGHT][OUTER_WIDTH];
    UNROLLED for (int r = 0; r < height; r++) {
        UNROLLED for (int c = 0; c < width; c++) {
            sums[r][c] = end == CONTINUED ? p->result[(row + r) * p->result_stride + c] : (vec){0};
        }
    }
    TWO_AT_A_TIME for (int64_t j = 0; j < p->depth; j++, x += p->strip_stride) {
        vec held[OUTER_WIDTH];
        UNROLLED for (int c = 0; c < width; c++) {
            held[c] = vec_held(x[c]);
        }
        UNROLLED for (int r = 0; r < height; r++) {
            UNROLLED for (int c = 0; c < width; c++) {
                sums[r][c] += a[r * p->band_stride + j] * held[c];
            }
        }
    }
    UNROLLED for (int r = 0; r < height; r++) {
        UNROLLED for (int64_t c = 0; c < width; c++) {
            const int64_t at = (row + r) * p->result_stride;
            if (end == ADDED)
                add_lanes(sums[r][c], c + 1 < width ? VEC_WIDTH : p->n_cols - c * VEC_WIDTH,
                          p->sum + at + c * VEC_WIDTH);
            else
                p->result[at + c] = sums[r][c];
        }
    }
}

UN_INLINE void multiply_rows(product p, ending end, int height, int width) {
    int64_t row = 0;
    for (; row + height <= p.n_rows; row += height)
        multiply_block(&p, end, row, height, width);
    if (height > LOW_HEIGHT && row + LOW_HEIGHT <= p.n_rows) {
        multiply_block(&p, end, row, LOW_HEIGHT, width);
        row += LOW_HEIGHT;
    }
    if (row + 2 <= p.n_rows) {
        multiply_block(&p, end, row, 2, width);
        row += 2;
    }
    if (row < p.n_rows)
        multiply_block(&p, end, row, 1, width);
}

UN_INLINE void multiply_strip(const product *p, ending end, int64_t width) {
    const int height = end == ADDED ? OUTER_HEIGHT : HEIGHT;
    const int most = end == ADDED ? OUTER_WIDTH : WIDTH;
    if (width == most)
        multiply_rows(*p, end, height, most);
    else if (most > NARROW_WIDTH && width == NARROW_WIDTH)
        multiply_rows(*p, end, height, NARROW_WIDTH);
    else if (width == 2)
        multiply_rows(*p, end, height, 2);
    else
        multiply_rows(*p, end, height, 1);
}

/* Apart from the loops around them, these have an integer register for each row of a block. */
static __attribute__((noinline)) void store_strip(const product *p, int64_t width) {
    multiply_strip(p, STORED, width);
}

static __attribute__((noinline)) void continue_strip(const product *p, int64_t width) {
    multiply_strip(p, CONTINUED, width);
}

static __attribute__((noinline)) void add_strip(const product *p, int64_t width) {
    multiply_strip(p, ADDED, width);
}

static void multiply_band(product p, ending end) {
    for (int64_t rest = p.strip_stride; rest > 0;) {
        const int64_t width = strip_width(rest, WIDTH);
        (end == STORED ? store_strip : continue_strip)(&p, width);
        p.strip += width;
        p.result += width;
        rest -= width;
    }
}

static void multiply_row_by_strip(const product *p) {
    const vec *x = p->strip;
    vec sums[ROW_WIDTH] = {{0}};
    for (int64_t j = 0; j < p->depth; j++, x += p->strip_stride) {
        UNROLLED for (int c = 0; c < ROW_WIDTH; c++) {
            sums[c] += p->band[j] * x[c];
        }
    }
    UNROLLED for (int c = 0; c < ROW_WIDTH; c++) {
        p->result[c] = sums[c];
    }
}

/* Here a call for each strip would cost as much as its work. */
static void multiply_few_rows(int64_t n_rows, int64_t n_cols, const real *a, int64_t n_vecs,
                              const vec *x, vec *y) {
    product p = {a, x, n_rows, n_cols, n_cols, n_vecs, n_vecs, y};
    if (n_rows == 1)
        for (; p.strip + ROW_WIDTH <= x + n_vecs; p.strip += ROW_WIDTH, p.result += ROW_WIDTH)
            multiply_row_by_strip(&p);
    for (; p.strip + WIDTH <= x + n_vecs; p.strip += WIDTH, p.result += WIDTH)
        multiply_rows(p, STORED, LOW_HEIGHT, WIDTH);
    if (p.strip < x + n_vecs)
        store_strip(&p, x + n_vecs - p.strip);
}

static void multiply(int64_t n_rows, int64_t n_cols, const void *a, int64_t lanes, const void *x,
                     void *y) {
    if (!IS_WIDE && suits_blas(n_rows, n_cols, lanes)) {
        BY_PRECISION(un_gemm_f64, un_gemm_f32)(UN_A_B, n_rows, lanes, n_cols, a, x, 0, y);
        return;
    }
    if (n_rows == 1 || (n_rows <= LOW_HEIGHT && n_cols <= STRIP_DEPTH)) {
        multiply_few_rows(n_rows, n_cols, a, lanes / VEC_WIDTH, x, y);
        return;
    }
    const int64_t n_vecs = lanes / VEC_WIDTH, depth = even_part(n_cols, STRIP_DEPTH, 1);
    const int64_t height = even_part(n_rows, BAND_BYTES / sizeof(real) / STRIP_DEPTH, HEIGHT);
    for (int64_t row = 0; row < n_rows; row += height) {
        product p = {.band = (const real *)a + row * n_cols,
                     .strip = x,
                     .n_rows = un_min(height, n_rows - row),
                     .depth = depth,
                     .band_stride = n_cols,
                     .strip_stride = n_vecs,
                     .result_stride = n_vecs,
                     .result = (vec *)y + row * n_vecs};
        multiply_band(p, STORED);
        for (int64_t done = depth; done < n_cols; done += depth) {
            p.band += depth;
            p.strip += depth * n_vecs;
            p.depth = un_min(depth, n_cols - done);
            multiply_band(p, CONTINUED);
        }
    }
}

UN_INLINE void outer_block(const vec *a, int height, const vec *b, int width, int64_t n_vecs,
                           double *sum, int64_t n_cols) {
    vec sums[LOW_HEIGHT][NARROW_WIDTH] = {{{0}}};
    for (int64_t i = 0; i < n_vecs; i++)
        for (int r = 0; r < height; r++)
            for (int c = 0; c < width; c++)
                sums[r][c] += a[r * n_vecs + i] * b[c * n_vecs + i];
    for (int r = 0; r < height; r++)
        for (int c = 0; c < width; c++)
            sum[r * n_cols + c] += vec_sum(sums[r][c]);
}

UN_INLINE void outer_rows(const vec *a, int height, const vec *b, int64_t n_cols, int64_t n_vecs,
                          double *sum) {
    int64_t j = 0;
    for (; j + NARROW_WIDTH <= n_cols; j += NARROW_WIDTH)
        outer_block(a, height, b + j * n_vecs, NARROW_WIDTH, n_vecs, sum + j, n_cols);
    if (j + 2 == n_cols)
        outer_block(a, height, b + j * n_vecs, 2, n_vecs, sum + j, n_cols);
    else if (j < n_cols)
        outer_block(a, height, b + j * n_vecs, 1, n_vecs, sum + j, n_cols);
}

static void add_outer_by_lanes(int64_t n_rows, int64_t n_cols, int64_t n_vecs, const vec *a,
                               const vec *b, double *sum) {
    int64_t row = 0;
    for (; row + LOW_HEIGHT <= n_rows; row += LOW_HEIGHT)
        outer_rows(a + row * n_vecs, LOW_HEIGHT, b, n_cols, n_vecs, sum + row * n_cols);
    for (; row < n_rows; row++)
        outer_rows(a + row * n_vecs, 1, b, n_cols, n_vecs, sum + row * n_cols);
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

/* Gives each of `count` samples a row of the strip. The last variable fills out the last vec. */
static void turn_panel(const vec *panel, int64_t n_vecs, int64_t n_variables, int64_t count,
                       vec *strip) {
    for (int64_t c = 0; c * VEC_WIDTH < n_variables; c++) {
        for (int64_t i = 0; i < count / VEC_WIDTH; i++) {
            vec square[VEC_WIDTH];
            UNROLLED for (int k = 0; k < VEC_WIDTH; k++) {
                square[k] = panel[un_min(c * VEC_WIDTH + k, n_variables - 1) * n_vecs + i];
            }
            vec_transpose(square);
            UNROLLED for (int k = 0; k < VEC_WIDTH; k++) {
                strip[(i * VEC_WIDTH + k) * OUTER_WIDTH + c] = square[k];
            }
        }
    }
}

/* With a strip of b turned, a bᵀ is a product like the others, and no sum runs across lanes. This
 * takes the rows from `top` to `end`. */
static void add_outer_band(int64_t top, int64_t end, int64_t n_cols, int64_t lanes, bool lower,
                           const real *a, const real *b, double *sum) {
    vec strip[STRIP_LANES * OUTER_WIDTH];
    const int64_t depth = even_part(lanes, STRIP_LANES, UN_LANE_MULTIPLE);
    for (int64_t col = 0; col < (lower ? end : n_cols);) {
        const int64_t width = strip_width(un_divide_up(n_cols - col, VEC_WIDTH), OUTER_WIDTH);
        const int64_t row = lower ? un_max(top, col) : top;
        for (int64_t lane = 0; lane < lanes; lane += depth) {
            const product p = {.band = a + row * lanes + lane,
                               .strip = strip,
                               .n_rows = end - row,
                               .depth = un_min(depth, lanes - lane),
                               .band_stride = lanes,
                               .strip_stride = OUTER_WIDTH,
                               .result_stride = n_cols,
                               .sum = sum + row * n_cols + col,
                               .n_cols = un_min(width * VEC_WIDTH, n_cols - col)};
            turn_panel((const vec *)(b + col * lanes + lane), lanes / VEC_WIDTH, p.n_cols, p.depth,
                       strip);
            add_strip(&p, width);
        }
        col += width * VEC_WIDTH;
    }
}

static void add_outer_part(int64_t n_rows, int64_t n_cols, int64_t lanes, bool lower, const void *a,
                           const void *b, double *sum) {
    if (un_min(n_rows, n_cols) < LEAST_SIDE_TO_TURN) {
        add_outer_by_lanes(n_rows, n_cols, lanes / VEC_WIDTH, a, b, sum);
        return;
    }
    const int64_t height = even_part(n_rows, OUTER_BAND_ROWS, OUTER_HEIGHT);
    for (int64_t top = 0; top < n_rows; top += height)
        add_outer_band(top, un_min(top + height, n_rows), n_cols, lanes, lower, a, b, sum);
}

static void add_outer(int64_t n_rows, int64_t n_cols, int64_t lanes, const void *a, const void *b,
                      double *sum) {
    if (suits_blas(n_rows, n_cols, lanes))
        add_outer_by_blas(n_rows, n_cols, lanes, a, b, sum);
    else
        add_outer_part(n_rows, n_cols, lanes, false, a, b, sum);
}

static void add_lower_outer(int64_t side, int64_t lanes, const void *a, const void *b,
                            double *sum) {
    if (!IS_NATIVE && suits_blas(side, side, lanes))
        add_outer_by_blas(side, side, lanes, a, b, sum);
    else
        add_outer_part(side, side, lanes, true, a, b, sum);
}

const un_products UN_KERNEL(un_products) = {
    .multiply = multiply, .add_outer = add_outer, .add_lower_outer = add_lower_outer};
