/* A tile's first and second moments, which are always taken in double. */
#include "data/kernel.h"
#include "numeric/blas.h"
#include "numeric/lanes.h"
#include "stats/moments.h"

#if UN_REAL_BITS == 64

/* The BLAS repacks each tile, and old ones have no kernels for the widest vectors. */
enum {
    HEIGHT = 3,
    MOST_COLUMNS_BY_LANES =
        224, /* Wider tiles repay being turned, and are too large to prefetch. */
    TURNED_TILE_ROWS = 128,
    MOST_COLUMNS_WITHOUT_BLAS = VEC_WIDTH >= 8 ? 640 : 32
};

/* Adds HEIGHT × VEC_WIDTH entries of x xᵀ. Past the edge it repeats the last variable. Meanwhile it
 * prefetches from `ahead`, in n steps of so many bytes. */
UN_INLINE void add_block(const vec *x, int64_t d, int64_t n, int64_t row, int64_t col,
                         const char *ahead, int64_t step, double *sum) {
    vec sums[HEIGHT][VEC_WIDTH] = {{{0}}};
    for (int r = 0; r < HEIGHT; r++) {
        const double *target = sum + un_min(row + r, d - 1) * d + col;
        __builtin_prefetch(target, 1);
        __builtin_prefetch(target + VEC_WIDTH - 1, 1);
    }
    for (int64_t i = 0; i < n; i++) {
        __builtin_prefetch(ahead + i * step, 0, 2);
        UNROLLED for (int c = 0; c < VEC_WIDTH; c++) {
            const vec right = vec_held(x[un_min(col + c, d - 1) * n + i]);
            UNROLLED for (int r = 0; r < HEIGHT; r++) {
                sums[r][c] += x[un_min(row + r, d - 1) * n + i] * right;
            }
        }
    }
    UNROLLED for (int r = 0; r < HEIGHT; r++) {
        const vec totals = vec_sums(sums[r]);
        if (row + r < d)
            add_lanes(totals, d - col, sum + (row + r) * d + col);
    }
}

static unnorm_status add_moments(const void *state, const un_tile *tile, double *sum) {
    const un_dataset *dataset = state;
    const int64_t d = tile->n_cols, n = tile_vecs(tile);
    const vec *x = tile->x, *weights = tile->weights;
    vec *roots = tile->scratch, *scaled = roots + n;
    bool as_it_is = !dataset->has_missing;
    for (int64_t i = 0; i < n; i++) {
        roots[i] = vec_sqrt(weights[i]);
        as_it_is &= vec_bits(weights[i] != 1) == 0;
    }
    for (int64_t j = 0; j < d && !as_it_is; j++, x += n)
        for (int64_t i = 0; i < n; i++)
            scaled[j * n + i] = vec_where(x[i] <= INFINITY, roots[i] * x[i], vec_all(0));
    const vec *panel = as_it_is ? x : scaled;
    for (int64_t j = 0; j < d; j++)
        sum[d * d + j] += lane_dot(tile, roots, panel + j * n);
    if (d > MOST_COLUMNS_WITHOUT_BLAS) {
        un_add_gram_f64(d, tile->lanes, (const double *)panel, sum);
        return UNNORM_OK;
    }
    if (d > MOST_COLUMNS_BY_LANES) {
        UN_KERNEL(un_products).add_lower_outer(d, tile->lanes, panel, panel, sum);
        return UNNORM_OK;
    }
    int64_t n_blocks = 0;
    for (int64_t col = 0; col < d; col += VEC_WIDTH)
        n_blocks += un_divide_up(d - col, HEIGHT);
    const char *ahead = tile->ahead ? tile->ahead : tile->x;
    const int64_t share = tile->ahead ? tile->ahead_bytes / un_max(n_blocks, 1) : 0;
    const int64_t step = un_min(share / n, UN_ALIGNMENT);
    for (int64_t col = 0; col < d; col += VEC_WIDTH)
        for (int64_t row = col; row < d; row += HEIGHT, ahead += share)
            add_block(panel, d, n, row, col, ahead, step, sum);
    return UNNORM_OK;
}

static int64_t tile_rows(int64_t d) {
    if (d > MOST_COLUMNS_WITHOUT_BLAS)
        return un_tile_rows(d);
    return d > MOST_COLUMNS_BY_LANES ? TURNED_TILE_ROWS : un_tile_rows(d);
}

const un_moments_kernels UN_KERNEL(un_moments_kernels) = {add_moments, tile_rows};

#else
const un_moments_kernels UN_KERNEL(un_moments_kernels) = {NULL};
#endif
