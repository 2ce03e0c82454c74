/* From the caller's cells to a panel, and back. Rows that lie along memory are transposed in
 * registers. */
#include "data/load.h"
#include "numeric/lanes.h"

typedef real loose_vec __attribute__((vector_size(sizeof(vec)), aligned(1), may_alias));

/* The last square of a row overlaps the one before it. A row narrower than a vec spills into the
 * next, which is written after it. */
UN_INLINE void scatter_squares(const real *panel, int64_t n_cols, int64_t lanes, real *rows) {
    for (int64_t next = 0; next < n_cols; next += VEC_WIDTH) {
        const int64_t j = un_max(0, un_min(next, n_cols - VEC_WIDTH));
        vec square[VEC_WIDTH];
        UNROLLED for (int c = 0; c < VEC_WIDTH; c++) {
            square[c] = *(const vec *)(panel + un_min(j + c, n_cols - 1) * lanes);
        }
        vec_transpose(square);
        UNROLLED for (int i = 0; i < VEC_WIDTH; i++) {
            *(loose_vec *)(rows + i * n_cols + j) = square[i];
        }
    }
}

static void scatter(const void *from, int64_t n_cols, int64_t n_rows, int64_t lanes, void *to) {
    const real *panel = from;
    real *rows = to;
    if (n_cols == 1) {
        memcpy(rows, panel, (size_t)n_rows * sizeof(real));
        return;
    }
    const int64_t safe_rows = n_rows - (VEC_WIDTH - 1) / n_cols;
    int64_t i = 0;
    for (; i + VEC_WIDTH <= safe_rows; i += VEC_WIDTH)
        scatter_squares(panel + i, n_cols, lanes, rows + i * n_cols);
    for (; i < n_rows; i++)
        for (int64_t j = 0; j < n_cols; j++)
            rows[i * n_cols + j] = panel[j * lanes + i];
}

#if UN_REAL_BITS == 64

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
                          : (vec) * (const loose_vec *)cell;
}

/* The last square of a row overlaps the one before it. */
UN_INLINE void gather_squares(const unnorm_block *from, int64_t first, int64_t n_cols,
                              const double *shift, int64_t lanes, double *panel) {
    const int64_t ahead = un_min(first + ROWS_AHEAD, from->n_rows - VEC_WIDTH);
    for (int64_t next = 0; next < n_cols; next += VEC_WIDTH) {
        const int64_t j = un_min(next, n_cols - VEC_WIDTH);
        const vec centre = shift ? (vec) * (const loose_vec *)(shift + j) : vec_all(0);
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

static void dots(const double *a, const double *panel, int64_t n_cols, int64_t lanes,
                 double *results) {
    const int64_t n = lanes / VEC_WIDTH;
    const vec *left = (const vec *)a, *x = (const vec *)panel;
    for (int64_t j = 0; j < n_cols; j++, x += n) {
        vec even = vec_all(0), odd = vec_all(0);
        for (int64_t i = 0; i < n; i += 2) {
            even += left[i] * x[i];
            odd += left[i + 1] * x[i + 1];
        }
        results[j] = vec_sum(even + odd);
    }
}

const un_load_kernels UN_KERNEL(un_load_kernels) = {
    .gather = gather, .is_finite = is_finite, .dots = dots, .scatter = scatter};

#else

static void narrow(int64_t length, const double *restrict wide, float *restrict panel) {
    for (int64_t i = 0; i < length; i++)
        panel[i] = (float)wide[i];
}

const un_load_kernels UN_KERNEL(un_load_kernels) = {.narrow = narrow, .scatter = scatter};

#endif
