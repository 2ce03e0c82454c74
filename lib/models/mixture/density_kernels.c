/* log πₖ N(x; μₖ, Σₖ) = log_peakₖ − |Aₖx − bₖ|²/2, with samples across the lanes. Each block of Ax
 * − b is squared while it is in registers, and the zeros of the triangular A are never read. */
#include "models/mixture/kernels.h"

enum {
    HEIGHT = 4,                 /* Rows of A, ... */
    GROUP = BY_REGISTERS(4, 3), /* ... or diagonal components, ... */
    WIDTH = BY_REGISTERS(5, 3)  /* ... by vecs of samples. */
};

typedef struct strip {
    const real *a, *b;
    const vec *x;
    int64_t d, n_vecs;
} strip;

UN_INLINE void add_block_squares(const strip *p, int64_t row, int height, int width, vec *squares) {
    const real *a = p->a + row * p->d;
    const vec *x = p->x;
    vec y[HEIGHT][WIDTH], held[WIDTH];
    UNROLLED for (int r = 0; r < height; r++) {
        UNROLLED for (int c = 0; c < width; c++) {
            y[r][c] = vec_all(p->b[row + r]);
        }
    }
    TWO_AT_A_TIME for (int64_t j = 0; j < row; j++, x += p->n_vecs) {
        UNROLLED for (int c = 0; c < width; c++) {
            held[c] = vec_held(x[c]);
        }
        UNROLLED for (int r = 0; r < height; r++) {
            UNROLLED for (int c = 0; c < width; c++) {
                y[r][c] -= a[r * p->d + j] * held[c];
            }
        }
    }
    UNROLLED for (int j = 0; j < height; j++, x += p->n_vecs) {
        UNROLLED for (int c = 0; c < width; c++) {
            held[c] = vec_held(x[c]);
        }
        UNROLLED for (int r = j; r < height; r++) {
            UNROLLED for (int c = 0; c < width; c++) {
                y[r][c] -= a[r * p->d + row + j] * held[c];
            }
        }
        UNROLLED for (int c = 0; c < width; c++) {
            squares[c] += y[j][c] * y[j][c];
        }
    }
}

/* The rows left over from whole blocks go first, where they are shortest. */
UN_INLINE void triangular_strip(const strip *p, real log_peak, int width, vec *terms) {
    vec squares[WIDTH] = {{0}};
    const int64_t extra = p->d % HEIGHT;
    if (extra == 1)
        add_block_squares(p, 0, 1, width, squares);
    else if (extra == 2)
        add_block_squares(p, 0, 2, width, squares);
    else if (extra == 3)
        add_block_squares(p, 0, 3, width, squares);
    for (int64_t row = extra; row < p->d; row += HEIGHT)
        add_block_squares(p, row, HEIGHT, width, squares);
    for (int c = 0; c < width; c++)
        terms[c] = log_peak - squares[c] / 2;
}

/* `p->a` holds the diagonals of `group` components, or with `whitened` is not read. */
UN_INLINE void diagonal_strip(const strip *p, const real *log_peaks, bool whitened, int group,
                              int width, vec *terms) {
    vec squares[GROUP][WIDTH] = {{{0}}};
    const vec *x = p->x;
    for (int64_t j = 0; j < p->d; j++, x += p->n_vecs) {
        vec held[WIDTH];
        UNROLLED for (int c = 0; c < width; c++) {
            held[c] = vec_held(x[c]);
        }
        UNROLLED for (int g = 0; g < group; g++) {
            UNROLLED for (int c = 0; c < width; c++) {
                const vec y = (whitened ? 1 : p->a[g * p->d + j]) * held[c] - p->b[g * p->d + j];
                squares[g][c] += y * y;
            }
        }
    }
    for (int g = 0; g < group; g++)
        for (int c = 0; c < width; c++)
            terms[g * p->n_vecs + c] = log_peaks[g] - squares[g][c] / 2;
}

UN_INLINE strip strip_of(const un_mixture_state *s, const un_tile *tile, int64_t k, const vec *x) {
    const int64_t d = s->layout.d, stride = s->layout.matrices ? s->layout.stride : d;
    return (strip){(const real *)s->factors + k * stride, (const real *)s->offsets + k * d, x, d,
                   tile_vecs(tile)};
}

void triangular_terms(const un_mixture_state *s, const un_tile *tile, int64_t k, const vec *x,
                      int64_t n_vecs, vec *terms) {
    const real log_peak = ((const real *)s->log_peaks)[k];
    strip p = strip_of(s, tile, k, x);
    int64_t i = 0;
    for (; i + WIDTH <= n_vecs; i += WIDTH, p.x += WIDTH)
        triangular_strip(&p, log_peak, WIDTH, terms + i);
    for (; i + 2 <= n_vecs; i += 2, p.x += 2)
        triangular_strip(&p, log_peak, 2, terms + i);
    if (i < n_vecs)
        triangular_strip(&p, log_peak, 1, terms + i);
}

void log_terms_of(const un_mixture_state *s, const un_tile *tile, int64_t k, const vec *x,
                  vec *terms) {
    const int64_t n = tile_vecs(tile);
    if (s->layout.matrices) {
        triangular_terms(s, tile, k, x, n, terms);
        return;
    }
    const real *log_peak = (const real *)s->log_peaks + k;
    int64_t i = 0;
    strip p = strip_of(s, tile, k, x);
    for (; i + WIDTH <= n; i += WIDTH, p.x += WIDTH)
        diagonal_strip(&p, log_peak, false, 1, WIDTH, terms + i);
    for (; i < n; i++, p.x++)
        diagonal_strip(&p, log_peak, false, 1, 1, terms + i);
}

/* A strip of samples stays in the nearest cache while all the components go by. */
UN_INLINE void diagonal_components(const un_mixture_state *s, const un_tile *tile, const vec *x,
                                   bool whitened, int width, vec *terms) {
    const real *log_peaks = s->log_peaks;
    int64_t k = 0;
    for (; k + GROUP <= s->layout.n_components; k += GROUP) {
        const strip p = strip_of(s, tile, k, x);
        diagonal_strip(&p, log_peaks + k, whitened, GROUP, width, terms + k * p.n_vecs);
    }
    for (; k < s->layout.n_components; k++) {
        const strip p = strip_of(s, tile, k, x);
        diagonal_strip(&p, log_peaks + k, whitened, 1, width, terms + k * p.n_vecs);
    }
}

UN_INLINE void diagonal_terms(const un_mixture_state *s, const un_tile *tile, const vec *x,
                              bool whitened, vec *terms) {
    int64_t i = 0;
    for (; i + WIDTH <= tile_vecs(tile); i += WIDTH)
        diagonal_components(s, tile, x + i, whitened, WIDTH, terms + i);
    for (; i < tile_vecs(tile); i++)
        diagonal_components(s, tile, x + i, whitened, 1, terms + i);
}

void log_terms(const un_mixture_state *s, const un_tile *tile, vec *work, vec *terms) {
    if (s->layout.matrices && !s->layout.shared) {
        for (int64_t k = 0; k < s->layout.n_components; k++) {
            prefetch_rows(tile, k, s->layout.n_components);
            log_terms_of(s, tile, k, tile->x, terms + k * tile_vecs(tile));
        }
    } else if (s->layout.matrices) {
        multiply(tile, s->factors, s->layout.d, s->layout.d, tile->x, work);
        diagonal_terms(s, tile, work, true, terms);
    } else {
        diagonal_terms(s, tile, tile->x, false, terms);
    }
}
