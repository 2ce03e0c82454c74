/* Dense rows times a matrix that is narrow on one side. Such a product waits for memory, so it
 * reads the rows as they lie, and not through a panel. */
#ifndef UN_DATA_DENSE_PRODUCTS_H
#define UN_DATA_DENSE_PRODUCTS_H

#include "data/view.h"
#include "numeric/dispatch.h"

enum {
    UN_DENSE_UNIT = 8,  /* The doubles in a cache line, to which rows of work are padded. */
    UN_DENSE_BAND = 48, /* The rows and ... */
    UN_DENSE_RUN = 192, /* ... columns that are centred and multiplied at a time. */
    UN_DENSE_SCRATCH = 3 * UN_DENSE_BAND * (UN_DENSE_RUN + UN_DENSE_UNIT)
};

static inline int64_t un_dense_padded(int64_t length) {
    return (length + UN_DENSE_UNIT - 1) & -UN_DENSE_UNIT;
}

/* A (x − shift) + offset, where either vector may be NULL. */
typedef struct un_dense_map {
    int64_t n_cols, n_outputs;
    const double *transposed; /* Aᵀ, with rows that are padded by zeros. */
    const double *shift, *offset;
} un_dense_map;

/* The map of the n_outputs × n_cols matrix A, with no offset. */
unnorm_status un_dense_map_of(int64_t n_outputs, int64_t n_cols, const double *matrix,
                              const double *shift, un_arena *arena, un_dense_map *map);

/* Gives the map that does the function's work on this view, or NULL where panels serve as well. */
unnorm_status un_find_dense_map(const un_view *view, const un_row_function *function,
                                un_arena *arena, const un_dense_map **map);

/* Whether the function is so narrow a product that reading rows as they lie, which is done in
 * double, gains more than single precision would. */
bool un_is_faster_in_double(const un_row_function *function, int64_t n_cols);

/* The panel of a tile, as rows. */
static inline unnorm_block un_rows_of_panel(const un_tile *tile) {
    return (unnorm_block){
        .values = tile->x, .n_rows = tile->n_rows, .row_stride = 1, .col_stride = tile->lanes};
}

/* In double only. Each needs UN_DENSE_SCRATCH reals, and its bits do not depend on the rows'
 * strides. The sums take dense rows with no missing cell, and their state is a map. */
typedef struct un_dense_row_kernels {
    /* Writes the rows' outputs, row-major. It returns false, and they are of no use, if a cell is
     * not finite. */
    bool (*apply)(const un_dense_map *map, const unnorm_block *rows, double *scratch,
                  unnorm_precision type, void *outputs);
    /* With r = x − shift, adds Σ w A r rᵀ, padded both ways, for at most UN_DENSE_BAND outputs. */
    un_add_fn *add_images;
    /* Adds Σ w r and Σ w r², each padded. */
    un_add_fn *add_powers;
} un_dense_row_kernels;

UN_KERNEL_TABLE(un_dense_row_kernels);

#endif
