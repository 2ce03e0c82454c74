/* One component's sums of r, r u and r u uᵀ, where u = x − μₖ. In few dimensions the samples stay
 * across the lanes. Otherwise the features go across them, and rows with r = 0 cost nothing. */
#include <string.h>

#include "models/mixture/kernels.h"

enum {
    /* Of a block of products with samples across the lanes. */
    SIDE = BY_REGISTERS(4, 3),
    ROOM_FOR_SUMS = 16,
    /* With features across them, a block is HEIGHT features by WIDTH vecs, or RUN of a diagonal. */
    HEIGHT = BY_REGISTERS(8, 4),
    WIDTH = 3,
    RUN = BY_REGISTERS(8, 4),
    /* Centred rows are taken in batches that fit the nearest cache. */
    BATCH_BYTES = 32 * 1024,
    LEAST_BATCH = 48,
    LINE_VECS = UN_ALIGNMENT / sizeof(vec)
};

typedef struct targets {
    double *firsts, *seconds;
} targets;

/* A row takes up an odd number of cache lines, so that rows do not compete for the same ones. */
moments make_moments(const un_tile *tile, const vec *x, vec **scratch) {
    moments m = {.x = x, .width = un_divide_up(un_round_up(tile->n_cols, HEIGHT), VEC_WIDTH)};
    m.stride = (un_divide_up(m.width, LINE_VECS) | 1) * LINE_VECS;
    m.rows = cut_items(scratch, tile->lanes * m.stride, sizeof(vec));
    m.centred = cut_items(scratch, tile->lanes * m.stride, sizeof(vec));
    m.centre = cut_items(scratch, m.width, sizeof(vec));
    m.firsts = cut_items(scratch, m.width, sizeof(vec));
    m.live = cut_items(scratch, tile->lanes, sizeof(int32_t));
    return m;
}

static void diagonal_by_lanes(const un_tile *tile, const vec *x, const real *centre, const vec *r,
                              targets to) {
    const int64_t n = tile_vecs(tile);
    for (int64_t j = 0; j < tile->n_cols; j++, x += n) {
        vec first = vec_all(0), second = vec_all(0);
        for (int64_t i = 0; i < n; i++) {
            const vec u = x[i] - centre[j];
            first += r[i] * u;
            second += r[i] * u * u;
        }
        to.firsts[j] += vec_sum(first);
        to.seconds[j] += vec_sum(second);
    }
}

/* A panel x about a centre. The blocks on the diagonal fill u, and the others read it. */
typedef struct centred_panel {
    const vec *x;
    const real *centre;
    vec *u;
} centred_panel;

/* A block of Σ r u uᵀ, and on the diagonal its part of Σ r u too. The compiler drops the sums
 * that are not stored. */
UN_INLINE void lanes_block(const un_tile *tile, centred_panel p, const vec *r, int64_t row,
                           int height, int64_t col, bool on_diagonal, targets to) {
    const int64_t d = tile->n_cols, n = tile_vecs(tile);
    vec sums[SIDE][SIDE] = {{{0}}}, firsts[SIDE] = {{0}};
    const int width = on_diagonal ? height : SIDE;
    real centre[SIDE];
    UNROLLED for (int b = 0; b < width; b++) {
        centre[b] = p.centre[col + b];
    }
    for (int64_t i = 0; i < n; i++) {
        const vec weight = r[i];
        vec u[SIDE];
        UNROLLED for (int b = 0; b < width; b++) {
            const int64_t at = (col + b) * n + i;
            if (on_diagonal)
                p.u[at] = p.x[at] - centre[b];
            u[b] = vec_held(p.u[at]);
        }
        UNROLLED for (int a = 0; a < height; a++) {
            const vec share = weight * (on_diagonal ? u[a] : p.u[(row + a) * n + i]);
            firsts[a] += share;
            UNROLLED for (int b = 0; b < width; b++) {
                sums[a][b] += share * u[b];
            }
        }
    }
    /* The lanes of many sums are added up at once. */
    vec kept[ROOM_FOR_SUMS] = {{0}};
    int count = 0;
    UNROLLED for (int a = 0; a < height; a++) {
        if (on_diagonal)
            kept[count++] = firsts[a];
        UNROLLED for (int b = 0; b < width; b++) {
            if (b <= a || !on_diagonal)
                kept[count++] = sums[a][b];
        }
    }
    vec totals[ROOM_FOR_SUMS / VEC_WIDTH];
    UNROLLED for (int64_t i = 0; i < ROOM_FOR_SUMS / VEC_WIDTH; i++) {
        if (i * VEC_WIDTH < count)
            totals[i] = vec_sums(kept + i * VEC_WIDTH);
    }
    real found[ROOM_FOR_SUMS];
    memcpy(found, totals, (size_t)un_divide_up(count, VEC_WIDTH) * sizeof(vec));
    count = 0;
    UNROLLED for (int a = 0; a < height; a++) {
        if (on_diagonal)
            to.firsts[row + a] += found[count++];
        UNROLLED for (int b = 0; b < width; b++) {
            if (b <= a || !on_diagonal)
                to.seconds[(row + a) * d + col + b] += found[count++];
        }
    }
}

UN_INLINE void lanes_band(const un_tile *tile, centred_panel p, const vec *r, int64_t row,
                          int height, targets to) {
    lanes_block(tile, p, r, row, height, row, true, to);
    for (int64_t col = 0; col < row; col += SIDE)
        lanes_block(tile, p, r, row, height, col, false, to);
}

static void matrix_by_lanes(const un_tile *tile, centred_panel p, const vec *r, targets to) {
    const int64_t extra = tile->n_cols % SIDE, whole = tile->n_cols - extra;
    for (int64_t row = 0; row < whole; row += SIDE)
        lanes_band(tile, p, r, row, SIDE, to);
    if (extra == 1)
        lanes_band(tile, p, r, whole, 1, to);
    else if (extra == 2)
        lanes_band(tile, p, r, whole, 2, to);
    else if (extra == 3)
        lanes_band(tile, p, r, whole, 3, to);
}

void transpose_rows(const un_tile *tile, moments *m) {
    const int64_t n = tile_vecs(tile);
    for (int64_t i = 0; !m->transposed && i < n; i++)
        for (int64_t c = 0, j = 0; c < m->width; c++, j += VEC_WIDTH) {
            vec square[VEC_WIDTH];
            UNROLLED for (int a = 0; a < VEC_WIDTH; a++) {
                square[a] = j + a < tile->n_cols ? m->x[(j + a) * n + i] : vec_all(0);
            }
            vec_transpose(square);
            UNROLLED for (int a = 0; a < VEC_WIDTH; a++) {
                m->rows[(i * VEC_WIDTH + a) * m->stride + c] = square[a];
            }
        }
    m->transposed = true;
}

UN_INLINE void diagonal_run(const moments *m, int64_t n_live, const real *r, int64_t d, int64_t col,
                            int width, targets to) {
    vec firsts[RUN] = {{0}}, seconds[RUN] = {{0}};
    for (int64_t t = 0; t < n_live; t++) {
        const vec *x = m->rows + m->live[t] * m->stride + col;
        const real share = r[m->live[t]];
        UNROLLED for (int c = 0; c < width; c++) {
            const vec u = x[c] - m->centre[col + c];
            firsts[c] += share * u;
            seconds[c] += share * u * u;
        }
    }
    UNROLLED for (int c = 0; c < width; c++) {
        const int64_t j = (col + c) * VEC_WIDTH;
        add_lanes(firsts[c], d - j, to.firsts + j);
        add_lanes(seconds[c], d - j, to.seconds + j);
    }
}

static void diagonal_by_rows(const moments *m, int64_t n_live, const real *r, int64_t d,
                             targets to) {
    int64_t col = 0;
    for (; col + RUN <= m->width; col += RUN)
        diagonal_run(m, n_live, r, d, col, RUN, to);
    for (; col + RUN / 2 <= m->width; col += RUN / 2)
        diagonal_run(m, n_live, r, d, col, RUN / 2, to);
    for (; col * VEC_WIDTH < d; col++)
        diagonal_run(m, n_live, r, d, col, 1, to);
}

UN_INLINE void rows_block(const moments *m, int64_t n_live, int64_t d, int64_t row, int64_t col,
                          int width, double *seconds) {
    vec sums[HEIGHT][WIDTH] = {{{0}}};
    const vec *v = m->centred;
    TWO_AT_A_TIME for (int64_t t = 0; t < n_live; t++, v += m->stride) {
        vec held[WIDTH];
        UNROLLED for (int c = 0; c < width; c++) {
            held[c] = vec_held(v[col + c]);
        }
        UNROLLED for (int a = 0; a < HEIGHT; a++) {
            UNROLLED for (int c = 0; c < width; c++) {
                sums[a][c] += ((const real *)v)[row + a] * held[c];
            }
        }
    }
    UNROLLED for (int a = 0; a < HEIGHT; a++) {
        UNROLLED for (int c = 0; c < width; c++) {
            const int64_t j = (col + c) * VEC_WIDTH;
            if (row + a < d)
                add_lanes(sums[a][c], d - j, seconds + (row + a) * d + j);
        }
    }
}

/* The blocks of Σ v vᵀ that touch its lower triangle, for v = √r u. */
static void add_batch(const moments *m, const int32_t *live, int64_t n_live, const real *r,
                      int64_t d, targets to) {
    const int64_t width = m->width;
    vec *firsts = m->firsts;
    const vec *centre = m->centre;
    memset(firsts, 0, (size_t)width * sizeof(vec));
    for (int64_t t = 0; t < n_live; t++) {
        const real root = BY_PRECISION(sqrt, sqrtf)(r[live[t]]);
        const vec *x = m->rows + live[t] * m->stride;
        vec *v = m->centred + t * m->stride;
        for (int64_t c = 0; c < width; c++) {
            const vec scaled = root * (x[c] - centre[c]);
            firsts[c] += root * scaled;
            v[c] = scaled;
        }
    }
    for (int64_t j = 0; j < d; j += VEC_WIDTH)
        add_lanes(firsts[j / VEC_WIDTH], d - j, to.firsts + j);
    for (int64_t col = 0; col * VEC_WIDTH < d; col += WIDTH)
        for (int64_t row = col * VEC_WIDTH / HEIGHT * HEIGHT; row < d; row += HEIGHT) {
            const int64_t reach = (row + HEIGHT - 1) / VEC_WIDTH + 1 - col;
            if (reach >= WIDTH)
                rows_block(m, n_live, d, row, col, WIDTH, to.seconds);
            else if (reach == 2)
                rows_block(m, n_live, d, row, col, 2, to.seconds);
            else
                rows_block(m, n_live, d, row, col, 1, to.seconds);
        }
}

static void matrix_by_rows(const moments *m, int64_t n_live, const real *r, int64_t d, targets to) {
    const int64_t most = un_max(LEAST_BATCH, BATCH_BYTES / (m->stride * (int64_t)sizeof(vec)));
    const int64_t size = un_divide_up(n_live, n_live / most + 1);
    for (int64_t first = 0; first < n_live; first += size)
        add_batch(m, m->live + first, un_min(size, n_live - first), r, d, to);
}

static bool suits_lanes(const un_mixture_layout *layout, const un_tile *tile, const vec *r) {
    return layout->d <= 4 ||
           (layout->d <= (layout->matrices ? 16 : 8) && many_above(tile, r, NULL, 0, 4));
}

static targets targets_of(const un_mixture_state *s, int64_t k, double *sum) {
    const un_mixture_sums at = un_mixture_sums_of(&s->layout);
    return (targets){sum + at.firsts + k * s->layout.d, sum + at.seconds + k * at.second_stride};
}

void add_live_moments(const un_mixture_state *s, moments *m, int64_t k, int64_t n_live,
                      const real *responsibilities, double *sum) {
    const int64_t d = s->layout.d;
    load_row(d, (const real *)s->centres + k * d, m->width, m->centre);
    (s->layout.matrices ? matrix_by_rows : diagonal_by_rows)(m, n_live, responsibilities, d,
                                                             targets_of(s, k, sum));
}

void add_moments(const un_mixture_state *s, const un_tile *tile, moments *m, int64_t k,
                 const vec *responsibilities, double *sum) {
    if (suits_lanes(&s->layout, tile, responsibilities)) {
        const real *centre = (const real *)s->centres + k * tile->n_cols;
        if (s->layout.matrices)
            matrix_by_lanes(tile, (centred_panel){m->x, centre, m->centred}, responsibilities,
                            targets_of(s, k, sum));
        else
            diagonal_by_lanes(tile, m->x, centre, responsibilities, targets_of(s, k, sum));
        return;
    }
    transpose_rows(tile, m);
    add_live_moments(s, m, k, list_above(tile, responsibilities, NULL, 0, m->live),
                     (const real *)responsibilities, sum);
}
