/* One component's sums of r, r u and r u uᵀ, where u = x − μₖ. In few dimensions the samples stay
 * across the lanes. Otherwise the features go across them, and rows with r = 0 cost nothing. */
#include <string.h>

#include "models/mixture/kernels.h"

enum {
    SIDE = 3,   /* Of a block of products with samples across the lanes. */
    HEIGHT = 4, /* With features across them, a block is this many features ... */
    WIDTH = 3,  /* ... by this many vecs, ... */
    RUN = 4,    /* ... or for a diagonal this many. */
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
    m.centred = cut_items(scratch, tile->lanes * m.stride + SIDE * tile_vecs(tile), sizeof(vec));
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

UN_INLINE void lanes_block(const vec *v, int64_t n, int64_t d, int64_t row, int64_t col,
                           bool on_diagonal, targets to) {
    vec sums[SIDE][SIDE] = {{{0}}};
    for (int64_t i = 0; i < n; i++)
        for (int a = 0; a < SIDE; a++)
            for (int b = 0; b < SIDE; b++)
                sums[a][b] += v[(row + a) * n + i] * v[(col + b) * n + i];
    for (int a = 0; a < SIDE; a++)
        for (int b = 0; b < SIDE; b++) {
            if (on_diagonal && b > a)
                continue;
            if (row + a < d)
                to.seconds[(row + a) * d + col + b] += vec_sum(sums[a][b]);
            else if (row + a == d && col + b < d)
                to.firsts[col + b] += vec_sum(sums[a][b]);
        }
}

/* The lower triangle of Σ v vᵀ for v = √r (u, 1), padded with zeros to whole blocks. */
static void matrix_by_lanes(const un_tile *tile, const moments *m, const real *centre, const vec *r,
                            targets to) {
    const int64_t d = tile->n_cols, n = tile_vecs(tile), padded = un_round_up(d + 1, SIDE);
    vec *v = m->centred, *roots = v + d * n;
    const vec *x = m->x;
    for (int64_t i = 0; i < n; i++)
        roots[i] = vec_sqrt(r[i]);
    for (int64_t j = 0; j < d; j++) {
        const vec mean = vec_all(centre[j]);
        for (int64_t i = 0; i < n; i++)
            v[j * n + i] = roots[i] * (x[j * n + i] - mean);
    }
    memset(roots + n, 0, (size_t)((padded - d - 1) * n) * sizeof(vec));
    for (int64_t row = 0; row < padded; row += SIDE) {
        for (int64_t col = 0; col < row; col += SIDE)
            lanes_block(v, n, d, row, col, false, to);
        lanes_block(v, n, d, row, row, true, to);
    }
}

/* Adds a vec to the doubles at `sum`, of which there may be fewer. */
UN_INLINE void add_lanes(vec x, int64_t room, double *sum) {
    typedef double doubles
        __attribute__((vector_size(VEC_WIDTH * sizeof(double)), aligned(8), may_alias));
    if (room >= VEC_WIDTH) {
        *(doubles *)sum += __builtin_convertvector(x, doubles);
        return;
    }
    real lanes[VEC_WIDTH];
    memcpy(lanes, &x, sizeof x);
    for (int64_t lane = 0; lane < room; lane++)
        sum[lane] += lanes[lane];
}

static void transpose(const un_tile *tile, moments *m) {
    const int64_t d = tile->n_cols, stride = m->stride * VEC_WIDTH;
    const real *x = (const real *)m->x;
    real *rows = (real *)m->rows;
    for (int64_t i = 0; i < tile->n_rows; i++) {
        for (int64_t c = d / VEC_WIDTH; c < m->width; c++)
            m->rows[i * m->stride + c] = vec_all(0);
        for (int64_t j = 0; j < d; j++)
            rows[i * stride + j] = x[j * tile->lanes + i];
    }
    m->transposed = true;
}

UN_INLINE void diagonal_run(const moments *m, int64_t n_live, const real *r, int64_t d, int64_t col,
                            int width, targets to) {
    vec firsts[RUN] = {{0}}, seconds[RUN] = {{0}};
    for (int64_t t = 0; t < n_live; t++) {
        const vec *x = m->rows + m->live[t] * m->stride + col;
        const real share = r[m->live[t]];
        for (int c = 0; c < width; c++) {
            const vec u = x[c] - m->centre[col + c];
            firsts[c] += share * u;
            seconds[c] += share * u * u;
        }
    }
    for (int c = 0; c < width; c++) {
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
    for (; col * VEC_WIDTH < d; col++)
        diagonal_run(m, n_live, r, d, col, 1, to);
}

UN_INLINE void rows_block(const moments *m, int64_t n_live, int64_t d, int64_t row, int64_t col,
                          int width, double *seconds) {
    vec sums[HEIGHT][WIDTH] = {{{0}}};
    const vec *v = m->centred;
    for (int64_t t = 0; t < n_live; t++, v += m->stride)
        for (int a = 0; a < HEIGHT; a++)
            for (int c = 0; c < width; c++)
                sums[a][c] += ((const real *)v)[row + a] * v[col + c];
    for (int a = 0; a < HEIGHT; a++)
        for (int c = 0; c < width; c++) {
            const int64_t j = (col + c) * VEC_WIDTH;
            if (row + a < d)
                add_lanes(sums[a][c], d - j, seconds + (row + a) * d + j);
        }
}

/* The blocks of Σ v vᵀ that touch its lower triangle, for v = √r u. */
static void matrix_by_rows(const moments *m, int64_t n_live, const real *r, int64_t d, targets to) {
    const int64_t width = m->width;
    vec *firsts = m->firsts;
    const vec *centre = m->centre;
    memset(firsts, 0, (size_t)width * sizeof(vec));
    for (int64_t t = 0; t < n_live; t++) {
        const real root = BY_PRECISION(sqrt, sqrtf)(r[m->live[t]]);
        const vec *x = m->rows + m->live[t] * m->stride;
        vec *v = m->centred + t * m->stride;
        for (int64_t c = 0; c < width; c++) {
            v[c] = root * (x[c] - centre[c]);
            firsts[c] += root * v[c];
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

static bool suits_lanes(const un_mixture_layout *layout, int64_t n_live, int64_t lanes) {
    return layout->d <= 4 || (layout->d <= (layout->matrices ? 16 : 8) && 3 * n_live > lanes);
}

void add_moments(const un_mixture_state *s, const un_tile *tile, moments *m, int64_t k,
                 const vec *responsibilities, double *sum) {
    const int64_t d = tile->n_cols;
    const un_mixture_sums at = un_mixture_sums_of(&s->layout);
    const targets to = {sum + at.firsts + k * d, sum + at.seconds + k * at.second_stride};
    const real *centre = (const real *)s->centres + k * d, *r = (const real *)responsibilities;
    vec count = vec_all(0);
    vec_mask live = {0};
    for (int64_t i = 0; i < tile_vecs(tile); i++) {
        count += responsibilities[i];
        live -= responsibilities[i] > 0;
    }
    sum[at.counts + k] += vec_sum(count);
    const int64_t n_live = (int64_t)vec_sum(__builtin_convertvector(live, vec));
    if (n_live == 0)
        return;
    if (suits_lanes(&s->layout, n_live, tile->lanes)) {
        if (s->layout.matrices)
            matrix_by_lanes(tile, m, centre, responsibilities, to);
        else
            diagonal_by_lanes(tile, m->x, centre, responsibilities, to);
        return;
    }
    if (!m->transposed)
        transpose(tile, m);
    int32_t *lanes = m->live;
    for (int64_t i = 0, t = 0; t < n_live; i++) {
        lanes[t] = (int32_t)i;
        t += r[i] > 0;
    }
    memset(m->centre, 0, (size_t)m->width * sizeof(vec));
    memcpy(m->centre, centre, (size_t)d * sizeof(real));
    (s->layout.matrices ? matrix_by_rows : diagonal_by_rows)(m, n_live, r, d, to);
}
