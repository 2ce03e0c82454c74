/* Blocks of sparse rows. Row i has the entries from un_start(i) up to un_start(i + 1), in any
 * order, and entries of one cell add up. */
#ifndef UN_DATA_SPARSE_H
#define UN_DATA_SPARSE_H

#include "data/source.h"
#include "numeric/dispatch.h"

enum {
    /* A fit makes narrower rows into dense tiles, and so gives the bits of a dense matrix. */
    UN_LEAST_SPARSE_COLUMNS = 128,
    /* Sparse rows multiply this many vectors at once, stored side by side: one cache line a column.
     */
    UN_SPARSE_WIDTH = 8
};

static inline int64_t un_index_bytes(const unnorm_block *block) {
    return block->layout & UNNORM_SPARSE_INT64 ? sizeof(int64_t) : sizeof(int32_t);
}

static inline int64_t un_integer_at(const unnorm_block *block, const void *integers, int64_t at) {
    return block->layout & UNNORM_SPARSE_INT64 ? ((const int64_t *)integers)[at]
                                               : ((const int32_t *)integers)[at];
}

static inline int64_t un_index_base(const unnorm_block *block) {
    return (block->layout & UNNORM_SPARSE_ONE_BASED) != 0;
}

static inline int64_t un_start(const unnorm_block *block, int64_t row) {
    return un_integer_at(block, block->starts, row) - un_index_base(block);
}

static inline int64_t un_index(const unnorm_block *block, int64_t entry) {
    return un_integer_at(block, block->indices, entry) - un_index_base(block);
}

static inline double un_entry(const unnorm_block *block, int64_t entry) {
    return block->is_float ? ((const float *)block->values)[entry]
                           : ((const double *)block->values)[entry];
}

/* Turns a CSC block into CSR, in memory that has room for un_room_by_rows doubles. */
int64_t un_room_by_rows(const unnorm_block *block);
void un_store_by_rows(unnorm_block *block, void *memory);

/* A x − offsets */
typedef struct un_sparse_map {
    int64_t n_cols, n_outputs;
    const double *matrix, *offsets;
    const double *transposed; /* Optional: Aᵀ, with rows padded to a multiple of the width. */
} un_sparse_map;

/* In double alone. Below, V and Y are n_cols × UN_SPARSE_WIDTH, T is n_rows × UN_SPARSE_WIDTH, all
 * start on a cache line, and rows of weight 0 count as empty. Column j of X goes with row places[j]
 * of V and Y, or with row j if `places` is NULL. */
typedef struct un_sparse_row_kernels {
    /* As in un_load_kernels. */
    void (*gather)(const unnorm_block *rows, int64_t n_cols, const double *shift, int64_t lanes,
                   double *panel);
    bool (*is_finite)(const unnorm_block *rows, int64_t first_row, int64_t end_row);
    /* T ← X V */
    void (*multiply)(const unnorm_block *rows, const double *weights, const int32_t *places,
                     const double *v, double *t);
    /* Writes the map's outputs to the rows' lanes of a panel. */
    void (*project)(const unnorm_block *rows, const double *weights, const un_sparse_map *map,
                    int64_t lanes, double *panel);
    /* Y ← Y + Xᵀ T */
    void (*add_transposed)(const unnorm_block *rows, const double *weights, const int32_t *places,
                           const double *t, double *y);
    /* Adds to the n_cols × n_cols `sum` an S for which S + Sᵀ = Σ w x xᵀ. */
    void (*add_pairs)(const unnorm_block *rows, const double *weights, int64_t n_cols, double *sum);
} un_sparse_row_kernels;

UN_KERNEL_TABLE(un_sparse_row_kernels);

#endif
