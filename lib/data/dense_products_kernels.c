/* The rows are centred a piece at a time into scratch. While one piece is multiplied, the next is
 * prefetched, so that the arithmetic and the wait for memory overlap. */
#include "data/dense_products.h"
#include "numeric/lanes.h"

#if UN_REAL_BITS == 64

typedef double loose_vec __attribute__((vector_size(sizeof(vec)), aligned(1), may_alias));
typedef float loose_floats __attribute__((vector_size(sizeof(vec) / 2), aligned(1), may_alias));

enum {
    BAND = UN_DENSE_BAND,
    RUN = UN_DENSE_RUN,
    PITCH = RUN + UN_DENSE_UNIT, /* Between the rows of each of the three parts of the scratch. */
    PART = BAND * PITCH,
    HEIGHT = BY_REGISTERS(8, 4),
    WIDTH = 3,
    LINE_BYTES = 64
};

typedef struct piece {
    int64_t row, col, n_rows, n_cols;
} piece;

static piece piece_at(const unnorm_block *rows, int64_t n_cols, int64_t row, int64_t col) {
    return (piece){row, col, un_min(BAND, rows->n_rows - row), un_min(RUN, n_cols - col)};
}

UN_INLINE int64_t byte_of(const unnorm_block *rows, int64_t row, int64_t col) {
    return (row * rows->row_stride + col * rows->col_stride) * (rows->is_float ? 4 : 8);
}

/* The cells that follow one another in memory from this one. */
UN_INLINE vec cells_from(const unnorm_block *rows, int64_t row, int64_t col) {
    const void *cell = (const char *)rows->values + byte_of(rows, row, col);
    return rows->is_float ? __builtin_convertvector(*(const loose_floats *)cell, vec)
                          : (vec) * (const loose_vec *)cell;
}

/* The last vec of a row overlaps the one before it. Gives the number of rows done. */
UN_INLINE int64_t centre_by_vecs(const unnorm_block *rows, piece p, const double *shift,
                                 double *restrict to) {
    const int64_t last = p.n_cols - VEC_WIDTH;
    int64_t i = 0;
    for (; rows->col_stride == 1 && i < p.n_rows; i++)
        for (int64_t next = 0; next < p.n_cols; next += VEC_WIDTH) {
            const int64_t j = un_min(next, last);
            *(loose_vec *)(to + i * PITCH + j) =
                cells_from(rows, p.row + i, p.col + j) - *(const loose_vec *)(shift + j);
        }
    if (i > 0 || rows->row_stride != 1)
        return i;
    for (int64_t next = 0; next < p.n_cols; next += VEC_WIDTH) {
        const int64_t j = un_min(next, last);
        for (i = 0; i + VEC_WIDTH <= p.n_rows; i += VEC_WIDTH) {
            vec square[VEC_WIDTH];
            UNROLLED for (int c = 0; c < VEC_WIDTH; c++) {
                square[c] = cells_from(rows, p.row + i, p.col + j + c) - shift[j + c];
            }
            vec_transpose(square);
            UNROLLED for (int r = 0; r < VEC_WIDTH; r++) {
                *(loose_vec *)(to + (i + r) * PITCH + j) = square[r];
            }
        }
    }
    return i;
}

UN_INLINE void centre_as(bool is_float, unnorm_block rows, piece p, const double *shift,
                         double *restrict to) {
    rows.is_float = is_float;
    for (int64_t i = p.n_cols < VEC_WIDTH ? 0 : centre_by_vecs(&rows, p, shift, to); i < p.n_rows;
         i++)
        for (int64_t j = 0; j < p.n_cols; j++)
            to[i * PITCH + j] = un_cell(&rows, p.row + i, p.col + j) - shift[j];
}

/* Pads the piece both ways with zeros. */
static void centre(const unnorm_block *rows, piece p, const double *shift, double *to) {
    static const double none[RUN];
    const int64_t n_vecs = un_dense_padded(p.n_cols) / VEC_WIDTH;
    for (int64_t c = 0; c < n_vecs; c++)
        for (int64_t i = c < p.n_cols / VEC_WIDTH ? p.n_rows : 0; i < un_dense_padded(p.n_rows);
             i++)
            ((vec *)(to + i * PITCH))[c] = vec_all(0);
    if (rows->is_float)
        centre_as(true, *rows, p, shift ? shift + p.col : none, to);
    else
        centre_as(false, *rows, p, shift ? shift + p.col : none, to);
}

/* Walks through stretches of memory that lie `stride` bytes apart. It may run off the caller's
 * array, so it holds no pointer. */
typedef struct prefetcher {
    uintptr_t at, end, length, stride, total, step;
} prefetcher;

static prefetcher prefetcher_after(const unnorm_block *rows, int64_t n_cols, piece done) {
    const bool same_band = done.col + RUN < n_cols;
    const int64_t col = same_band ? done.col + RUN : 0, row = done.row + (same_band ? 0 : BAND);
    const int64_t width = un_min(RUN, n_cols - col), cell_bytes = rows->is_float ? 4 : 8;
    const bool by_rows = rows->col_stride == 1;
    prefetcher f = {.at = (uintptr_t)rows->values + (uintptr_t)byte_of(rows, row, col),
                    .length = (uintptr_t)((by_rows ? width : BAND) * cell_bytes),
                    .stride = (uintptr_t)byte_of(rows, by_rows, !by_rows),
                    .total = (uintptr_t)(BAND * width * cell_bytes)};
    if (f.stride == f.length)
        f.stride = f.length = f.total;
    f.end = f.at + f.length;
    return f;
}

UN_INLINE void prefetch_step(prefetcher *f) {
    __builtin_prefetch((const void *)f->at, 0, 2); /* NOLINT(performance-no-int-to-ptr) */
    f->at += f->step;
    if (__builtin_expect(f->at >= f->end, 0)) {
        f->end += f->stride;
        f->at = f->end - f->length;
    }
}

/* C ← AB, or C + AB if it `adds`. A's rows and C's sides are padded. */
typedef struct product {
    const double *a, *b;
    double *c;
    int64_t n_rows, n_cols, depth, a_stride, b_stride, c_stride;
    bool adds;
} product;

UN_INLINE void multiply_block(const product *p, int64_t row, int64_t col, int width,
                              prefetcher *ahead) {
    const double *a = p->a + row * p->a_stride, *b = p->b + col;
    const int64_t depth = p->depth, a_stride = p->a_stride, b_stride = p->b_stride;
    const int64_t c_stride = p->c_stride / VEC_WIDTH;
    vec *c = (vec *)(p->c + row * p->c_stride + col), sums[HEIGHT][WIDTH];
    prefetcher f = *ahead;
    UNROLLED for (int r = 0; r < HEIGHT; r++) {
        UNROLLED for (int v = 0; v < width; v++) {
            sums[r][v] = p->adds ? c[r * c_stride + v] : vec_all(0);
        }
    }
    for (int64_t l = 0; l < depth; l++, a++, b += b_stride) {
        prefetch_step(&f);
        UNROLLED for (int r = 0; r < HEIGHT; r++) {
            UNROLLED for (int v = 0; v < width; v++) {
                sums[r][v] += a[r * a_stride] * (vec)((const loose_vec *)b)[v];
            }
        }
    }
    UNROLLED for (int r = 0; r < HEIGHT; r++) {
        UNROLLED for (int v = 0; v < width; v++) {
            c[r * c_stride + v] = sums[r][v];
        }
    }
    *ahead = f;
}

static void multiply_piece(product p, prefetcher ahead) {
    const int64_t strip = (int64_t)WIDTH * VEC_WIDTH;
    const int64_t n_steps =
        un_divide_up(p.n_cols, strip) * un_divide_up(p.n_rows, HEIGHT) * p.depth;
    ahead.step = (uintptr_t)un_min(un_divide_up((int64_t)ahead.total, n_steps), LINE_BYTES);
    for (int64_t col = 0; col < p.n_cols; col += strip) {
        const int64_t width = un_divide_up(p.n_cols - col, VEC_WIDTH);
        for (int64_t row = 0; row < p.n_rows; row += HEIGHT) {
            if (width == 1)
                multiply_block(&p, row, col, 1, &ahead);
            else if (width == 2)
                multiply_block(&p, row, col, 2, &ahead);
            else
                multiply_block(&p, row, col, WIDTH, &ahead);
        }
    }
}

/* The piece's first cell, if the rows need no copy to be centred or widened; or NULL. */
static const double *place_of(const un_dense_map *map, const unnorm_block *rows, piece p) {
    const bool as_it_lies = !map->shift && !rows->is_float && rows->col_stride == 1;
    return as_it_lies ? (const double *)rows->values + p.row * rows->row_stride + p.col : NULL;
}

/* Leaves a piece of the outputs, without their offset, in the second part of the scratch. If they
 * have a `destination` and outnumber the cells, that is prefetched instead. */
static void project(const un_dense_map *map, const unnorm_block *rows, piece outputs,
                    const unnorm_block *destination, double *scratch) {
    const int64_t d = map->n_cols, stride = un_dense_padded(map->n_outputs);
    for (int64_t col = 0; col < d; col += RUN) {
        const piece p = piece_at(rows, d, outputs.row, col);
        const double *a = p.n_rows % HEIGHT == 0 ? place_of(map, rows, p) : NULL;
        if (!a && (outputs.col == 0 || d > RUN))
            centre(rows, p, map->shift, scratch);
        multiply_piece((product){a ? a : scratch, map->transposed + col * stride + outputs.col,
                                 scratch + PART, p.n_rows, outputs.n_cols, p.n_cols,
                                 a ? rows->row_stride : PITCH, stride, PITCH, col > 0},
                       destination && map->n_outputs > d
                           ? prefetcher_after(destination, map->n_outputs, outputs)
                           : prefetcher_after(rows, d, p));
    }
}

/* Each cell reaches every output, so the first of a row's shows whether they are all finite. */
static bool store(const un_dense_map *map, piece p, const double *from, unnorm_precision type,
                  void *outputs) {
    static const double none[RUN];
    const double *offset = map->offset ? map->offset + p.col : none;
    bool is_finite = true;
    for (int64_t i = 0; i < p.n_rows; i++, from += PITCH) {
        const int64_t first = (p.row + i) * map->n_outputs + p.col;
        is_finite &= fabs(*from) <= DBL_MAX;
        if (type == UNNORM_FLOAT) {
            for (int64_t j = 0; j < p.n_cols; j++)
                ((float *)outputs)[first + j] = (float)(from[j] + offset[j]);
        } else if (p.n_cols < VEC_WIDTH) {
            for (int64_t j = 0; j < p.n_cols; j++)
                ((double *)outputs)[first + j] = from[j] + offset[j];
        } else {
            for (int64_t next = 0; next < p.n_cols; next += VEC_WIDTH) {
                const int64_t j = un_min(next, p.n_cols - VEC_WIDTH);
                *(loose_vec *)((double *)outputs + first + j) =
                    *(const loose_vec *)(from + j) + *(const loose_vec *)(offset + j);
            }
        }
    }
    return is_finite;
}

static bool apply(const un_dense_map *map, const unnorm_block *rows, double *scratch,
                  unnorm_precision type, void *outputs) {
    const unnorm_block destination = {.values = outputs,
                                      .row_stride = map->n_outputs,
                                      .col_stride = 1,
                                      .is_float = type == UNNORM_FLOAT};
    for (int64_t row = 0; row < rows->n_rows; row += BAND) {
        for (int64_t col = 0; col < map->n_outputs; col += RUN) {
            const piece p = piece_at(rows, map->n_outputs, row, col);
            project(map, rows, p, &destination, scratch);
            if (!store(map, p, scratch + PART, type, outputs))
                return false;
        }
    }
    return true;
}

static unnorm_status add_images(const void *state, const un_tile *tile, double *sum) {
    const un_dense_map *map = state;
    const unnorm_block rows = tile->dense ? *tile->dense : un_rows_of_panel(tile);
    const int64_t d = map->n_cols, k = map->n_outputs;
    const double *weights = tile->weights;
    double *scratch = tile->scratch, *scores = scratch + PART, *turned = scores + PART;
    for (int64_t row = 0; row < rows.n_rows; row += BAND) {
        const piece outputs = piece_at(&rows, k, row, 0);
        project(map, &rows, outputs, NULL, scratch);
        for (int64_t a = 0; a < un_dense_padded(k); a++)
            for (int64_t i = 0; i < outputs.n_rows; i++)
                turned[a * PITCH + i] = a < k ? weights[row + i] * scores[i * PITCH + a] : 0;
        for (int64_t col = 0; col < d; col += RUN) {
            const piece p = piece_at(&rows, d, row, col);
            const double *b = p.n_cols % UN_DENSE_UNIT == 0 ? place_of(map, &rows, p) : NULL;
            if (!b)
                centre(&rows, p, map->shift, scratch);
            multiply_piece((product){turned, b ? b : scratch, sum + col, k, p.n_cols, p.n_rows,
                                     PITCH, b ? rows.row_stride : PITCH, un_dense_padded(d), true},
                           prefetcher_after(&rows, d, p));
        }
    }
    return UNNORM_OK;
}

static unnorm_status add_powers(const void *state, const un_tile *tile, double *sum) {
    const un_dense_map *map = state;
    const unnorm_block rows = tile->dense ? *tile->dense : un_rows_of_panel(tile);
    const int64_t d = map->n_cols;
    const double *weights = tile->weights;
    double *scratch = tile->scratch;
    for (int64_t row = 0; row < rows.n_rows; row += UN_DENSE_UNIT) {
        for (int64_t col = 0; col < d; col += RUN) {
            piece p = piece_at(&rows, d, row, col);
            p.n_rows = un_min(p.n_rows, UN_DENSE_UNIT);
            centre(&rows, p, map->shift, scratch);
            for (int64_t j = 0; j < p.n_cols; j += VEC_WIDTH) {
                vec first = vec_all(0), second = vec_all(0);
                for (int64_t i = 0; i < p.n_rows; i++) {
                    const vec r = *(const vec *)(scratch + i * PITCH + j);
                    first += weights[row + i] * r;
                    second += weights[row + i] * r * r;
                }
                *(vec *)(sum + col + j) += first;
                *(vec *)(sum + un_dense_padded(d) + col + j) += second;
            }
        }
    }
    return UNNORM_OK;
}

const un_dense_row_kernels UN_KERNEL(un_dense_row_kernels) = {apply, add_images, add_powers};

#else
const un_dense_row_kernels UN_KERNEL(un_dense_row_kernels) = {NULL};
#endif
