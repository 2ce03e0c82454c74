/* From the caller's cells to a panel. Rows that lie along memory are transposed in registers. */
#include "data/load.h"
#include "numeric/lanes.h"

#if UN_REAL_BITS == 64

typedef double loose_doubles __attribute__((vector_size(sizeof(vec)), aligned(1), may_alias));
typedef float loose_floats __attribute__((vector_size(sizeof(vec) / 2), aligned(1), may_alias));

enum {
    ROWS_AHEAD = 16
};

UN_INLINE const void *address_of(const unnorm_block *from, int64_t row, int64_t col) {
    const int64_t at = row * from->row_stride + col * from->col_stride;
    return (const char *)from->values + at * (from->is_float ? 4 : 8);
}

/* The cells that follow one another in memory from this one. */
UN_INLINE vec cells_from(const unnorm_block *from, int64_t row, int64_t col) {
    const void *cell = address_of(from, row, col);
    return from->is_float ? __builtin_convertvector(*(const loose_floats *)cell, vec)
                          : (vec) * (const loose_doubles *)cell;
}

/* The last square of a row overlaps the one before it. */
UN_INLINE void gather_squares(const unnorm_block *from, int64_t first, int64_t n_cols,
                              const double *shift, int64_t lanes, double *panel) {
    const int64_t ahead = un_min(first + ROWS_AHEAD, from->n_rows - VEC_WIDTH);
    for (int64_t next = 0; next < n_cols; next += VEC_WIDTH) {
        const int64_t j = un_min(next, n_cols - VEC_WIDTH);
        const vec centre = shift ? (vec) * (const loose_doubles *)(shift + j) : vec_all(0);
        vec square[VEC_WIDTH];
        UNROLLED for (int i = 0; i < VEC_WIDTH; i++) {
            __builtin_prefetch(address_of(from, ahead + i, j));
            square[i] = cells_from(from, first + i, j) - centre;
        }
        vec_transpose(square);
        UNROLLED for (int c = 0; c < VEC_WIDTH; c++) {
            *(vec *)(panel + (j + c) * lanes + first) = square[c];
        }
    }
}

UN_INLINE void gather_as(bool is_float, const unnorm_block *rows, int64_t n_cols,
                         const double *shift, int64_t lanes, double *restrict panel) {
    unnorm_block from = *rows;
    from.is_float = is_float;
    const int64_t whole = from.n_rows / VEC_WIDTH * VEC_WIDTH;
    int64_t done = 0;
    if (from.col_stride == 1 && n_cols >= VEC_WIDTH) {
        for (; done < whole; done += VEC_WIDTH)
            gather_squares(&from, done, n_cols, shift, lanes, panel);
    } else if (from.row_stride == 1) {
        for (int64_t j = 0; j < n_cols; j++)
            for (int64_t i = 0; i < whole; i += VEC_WIDTH)
                *(vec *)(panel + j * lanes + i) = cells_from(&from, i, j) - (shift ? shift[j] : 0);
        done = whole;
    }
    /* Eight rows at a time, so that each cache line of the panel is written at once. */
    for (; done + 8 <= from.n_rows; done += 8)
        for (int64_t j = 0; j < n_cols; j++)
            for (int64_t i = 0; i < 8; i++)
                panel[j * lanes + done + i] = un_cell(&from, done + i, j) - (shift ? shift[j] : 0);
    for (int64_t i = done; i < from.n_rows; i++)
        for (int64_t j = 0; j < n_cols; j++)
            panel[j * lanes + i] = un_cell(&from, i, j) - (shift ? shift[j] : 0);
}

static void gather(const unnorm_block *rows, int64_t n_cols, const double *shift, int64_t lanes,
                   double *panel) {
    if (rows->is_float)
        gather_as(true, rows, n_cols, shift, lanes, panel);
    else
        gather_as(false, rows, n_cols, shift, lanes, panel);
}

static bool is_finite(const double *panel, int64_t n_cols, int64_t n_rows, int64_t lanes) {
    vec_mask finite = ~(vec_mask){0};
    for (int64_t j = 0; j < n_cols; j++, panel += lanes) {
        int64_t i = 0;
        for (; i + VEC_WIDTH <= n_rows; i += VEC_WIDTH)
            finite &= vec_abs(*(const vec *)(panel + i)) <= DBL_MAX;
        for (; i < n_rows; i++)
            if (!isfinite(panel[i]))
                return false;
    }
    return vec_bits(~finite) == 0;
}

const un_load_kernels UN_KERNEL(un_load_kernels) = {.gather = gather, .is_finite = is_finite};

#else

static void narrow(int64_t length, const double *restrict wide, float *restrict panel) {
    for (int64_t i = 0; i < length; i++)
        panel[i] = (float)wide[i];
}

const un_load_kernels UN_KERNEL(un_load_kernels) = {.narrow = narrow};

#endif
