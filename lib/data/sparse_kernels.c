/* From sparse rows to a panel, and their products with a few vectors. */
#include <string.h>

#include "data/sparse.h"
#include "numeric/lanes.h"

#if UN_REAL_BITS == 64

enum {
    VECS = UN_SPARSE_WIDTH / VEC_WIDTH,
    MOST_BLOCKS = 4,  /* Of UN_SPARSE_WIDTH sums, that one reading of a row serves. */
    MOST_OUTPUTS = 4, /* Likewise, of single sums. */
    ENTRIES_AHEAD = 24,
    MOST_COLUMNS_IN_CACHE = 2048
};

/* Calls an inline function whose first argument is the block, such that the compiler knows the
 * commonest layouts. */
#define BY_LAYOUT(function, rows, ...)                                                             \
    ((rows)->is_float || un_index_base(rows) ? function(*(rows), __VA_ARGS__)                      \
     : (rows)->layout & UNNORM_SPARSE_INT64                                                        \
         ? function(of_doubles(*(rows), UNNORM_SPARSE_INT64), __VA_ARGS__)                         \
         : function(of_doubles(*(rows), UNNORM_SPARSE_CSR), __VA_ARGS__))

UN_INLINE unnorm_block of_doubles(unnorm_block rows, int layout) {
    rows.is_float = false;
    rows.layout = layout;
    return rows;
}

/* The shift comes last, so that the bits are those of the dense rows. */
static void gather(const unnorm_block *rows, int64_t n_cols, const double *shift, int64_t lanes,
                   double *panel) {
    memset(panel, 0, (size_t)(n_cols * lanes) * sizeof *panel);
    for (int64_t i = 0; i < rows->n_rows; i++)
        for (int64_t e = un_start(rows, i), end = un_start(rows, i + 1); e < end; e++)
            panel[un_index(rows, e) * lanes + i] += un_entry(rows, e);
    for (int64_t j = 0; shift && j < n_cols; j++)
        for (int64_t i = 0; i < lanes; i += VEC_WIDTH)
            *(vec *)(panel + j * lanes + i) -= shift[j];
}

/* Where the vecs that go with an entry begin. */
UN_INLINE int64_t place_of(const unnorm_block *rows, const int32_t *places, int64_t entry) {
    const int64_t j = un_index(rows, entry);
    return (places ? places[j] : j) * VECS;
}

UN_INLINE void prefetch(const unnorm_block *rows, const int32_t *places, int64_t entry,
                        int64_t last, const double *v) {
    __builtin_prefetch((const vec *)v +
                       place_of(rows, places, un_min(entry + ENTRIES_AHEAD, last)));
}

UN_INLINE void multiply_rows(unnorm_block x, const double *weights, const int32_t *places,
                             bool prefetches, const double *v, double *t) {
    const int64_t last = un_start(&x, x.n_rows) - 1;
    for (int64_t i = 0; i < x.n_rows; i++) {
        vec sum[VECS] = {0};
        const int64_t end = weights[i] > 0 ? un_start(&x, i + 1) : 0;
        for (int64_t e = un_start(&x, i); e < end; e++) {
            if (prefetches)
                prefetch(&x, places, e, last, v);
            for (int c = 0; c < VECS; c++)
                sum[c] += un_entry(&x, e) * ((const vec *)v)[place_of(&x, places, e) + c];
        }
        memcpy(t + i * UN_SPARSE_WIDTH, sum, sizeof sum);
    }
}

static void multiply(const unnorm_block *rows, const double *weights, const int32_t *places,
                     const double *v, double *t) {
    if (places)
        BY_LAYOUT(multiply_rows, rows, weights, places, true, v, t);
    else if (rows->n_cols > MOST_COLUMNS_IN_CACHE)
        BY_LAYOUT(multiply_rows, rows, weights, NULL, true, v, t);
    else
        BY_LAYOUT(multiply_rows, rows, weights, NULL, false, v, t);
}

UN_INLINE void project_blocks(unnorm_block x, const double *weights, const un_sparse_map *map,
                              int64_t first, int n_blocks, int64_t lanes, double *panel) {
    const int64_t stride = un_round_up(map->n_outputs, UN_SPARSE_WIDTH);
    const int64_t count = un_min(map->n_outputs - first, (int64_t)n_blocks * UN_SPARSE_WIDTH);
    const double *transposed = map->transposed + first;
    for (int64_t i = 0; i < x.n_rows; i++) {
        vec sums[MOST_BLOCKS * VECS] = {0}, stored[MOST_BLOCKS * VECS];
        const int64_t end = weights[i] > 0 ? un_start(&x, i + 1) : 0;
        for (int64_t e = un_start(&x, i); e < end; e++) {
            const vec *v = (const vec *)(transposed + un_index(&x, e) * stride);
            UNROLLED for (int c = 0; c < n_blocks * VECS; c++) {
                sums[c] += un_entry(&x, e) * v[c];
            }
        }
        UNROLLED for (int c = 0; c < n_blocks * VECS; c++) {
            stored[c] = sums[c];
        }
        for (int64_t a = 0; a < count; a++)
            panel[(first + a) * lanes + i] = ((const double *)stored)[a] - map->offsets[first + a];
    }
}

/* Past the last output, it repeats that. */
UN_INLINE void project_outputs(unnorm_block x, const double *weights, const un_sparse_map *map,
                               int64_t first, int64_t lanes, double *panel) {
    const int64_t last = un_start(&x, x.n_rows) - 1;
    int64_t outputs[MOST_OUTPUTS];
    for (int a = 0; a < MOST_OUTPUTS; a++)
        outputs[a] = un_min(first + a, map->n_outputs - 1);
    for (int64_t i = 0; i < x.n_rows; i++) {
        double sums[MOST_OUTPUTS] = {0};
        const int64_t end = weights[i] > 0 ? un_start(&x, i + 1) : 0;
        for (int64_t e = un_start(&x, i); e < end; e++) {
            const int64_t j = un_index(&x, e),
                          ahead = un_index(&x, un_min(e + ENTRIES_AHEAD, last));
            UNROLLED for (int a = 0; a < MOST_OUTPUTS; a++) {
                const double *row = map->matrix + outputs[a] * map->n_cols;
                __builtin_prefetch(row + ahead);
                sums[a] += un_entry(&x, e) * row[j];
            }
        }
        for (int a = 0; a < MOST_OUTPUTS; a++)
            panel[outputs[a] * lanes + i] = sums[a] - map->offsets[outputs[a]];
    }
}

static void project(const unnorm_block *rows, const double *weights, const un_sparse_map *map,
                    int64_t lanes, double *panel) {
    for (int64_t first = 0; first < map->n_outputs;) {
        const int64_t n_blocks = un_divide_up(map->n_outputs - first, UN_SPARSE_WIDTH);
        if (!map->transposed) {
            BY_LAYOUT(project_outputs, rows, weights, map, first, lanes, panel);
            first += MOST_OUTPUTS;
        } else if (n_blocks >= MOST_BLOCKS) {
            BY_LAYOUT(project_blocks, rows, weights, map, first, MOST_BLOCKS, lanes, panel);
            first += (int64_t)MOST_BLOCKS * UN_SPARSE_WIDTH;
        } else if (n_blocks >= 2) {
            BY_LAYOUT(project_blocks, rows, weights, map, first, 2, lanes, panel);
            first += (int64_t)2 * UN_SPARSE_WIDTH;
        } else {
            BY_LAYOUT(project_blocks, rows, weights, map, first, 1, lanes, panel);
            first += UN_SPARSE_WIDTH;
        }
    }
}

UN_INLINE void add_transposed_rows(unnorm_block x, const double *weights, const int32_t *places,
                                   const double *t, double *y) {
    const int64_t last = un_start(&x, x.n_rows) - 1;
    for (int64_t i = 0; i < x.n_rows; i++) {
        vec score[VECS];
        memcpy(score, t + i * UN_SPARSE_WIDTH, sizeof score);
        const int64_t end = weights[i] > 0 ? un_start(&x, i + 1) : 0;
        for (int64_t e = un_start(&x, i); e < end; e++) {
            const double value = un_entry(&x, e);
            vec *sum = (vec *)y + place_of(&x, places, e);
            prefetch(&x, places, e, last, y);
            for (int c = 0; c < VECS; c++)
                sum[c] += value * score[c];
        }
    }
}

static void add_transposed(const unnorm_block *rows, const double *weights, const int32_t *places,
                           const double *t, double *y) {
    if (places)
        BY_LAYOUT(add_transposed_rows, rows, weights, places, t, y);
    else
        BY_LAYOUT(add_transposed_rows, rows, weights, NULL, t, y);
}

UN_INLINE void add_pairs_of_rows(unnorm_block x, const double *weights, int64_t d, double *sum) {
    for (int64_t i = 0; i < x.n_rows; i++) {
        const int64_t first = un_start(&x, i), end = weights[i] > 0 ? un_start(&x, i + 1) : 0;
        for (int64_t e = first; e < end; e++) {
            const int64_t j = un_index(&x, e);
            const double weighted = weights[i] * un_entry(&x, e);
            double *row = sum + j * d;
            row[j] += weighted * un_entry(&x, e) / 2;
            for (int64_t other = e + 1; other < end; other++)
                row[un_index(&x, other)] += weighted * un_entry(&x, other);
        }
    }
}

static void add_pairs(const unnorm_block *rows, const double *weights, int64_t n_cols,
                      double *sum) {
    BY_LAYOUT(add_pairs_of_rows, rows, weights, n_cols, sum);
}

/* Zero times a value is 0 if that is finite, and otherwise NaN. */
static bool is_finite(const unnorm_block *rows, int64_t first_row, int64_t end_row) {
    const int64_t end = un_start(rows, end_row);
    int64_t e = un_start(rows, first_row);
    vec zeros = vec_all(0);
    for (; !rows->is_float && e + VEC_WIDTH <= end; e += VEC_WIDTH)
        zeros += 0 * (vec) * (const doubles *)((const double *)rows->values + e);
    bool finite = vec_sum(zeros) == 0;
    for (; e < end; e++)
        finite &= isfinite(un_entry(rows, e)) != 0;
    return finite;
}

const un_sparse_row_kernels UN_KERNEL(un_sparse_row_kernels) = {gather,  is_finite,      multiply,
                                                                project, add_transposed, add_pairs};

#else

const un_sparse_row_kernels UN_KERNEL(un_sparse_row_kernels) = {0};

#endif
