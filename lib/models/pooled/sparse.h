/* The non-zeros of a matrix, row by row. */
#ifndef UN_MODELS_POOLED_SPARSE_H
#define UN_MODELS_POOLED_SPARSE_H

#include "base/memory.h"

/* Row i has the entries from starts[i] up to starts[i + 1], in rising order of column. */
typedef struct un_sparse {
    int64_t n_rows, longest_row;
    int64_t *starts, *columns;
    double *values;
} un_sparse;

unnorm_status un_sparse_of(int64_t n_rows, int64_t n_cols, const double *matrix, un_arena *arena,
                           un_sparse *sparse);

static inline int64_t un_row_length(const un_sparse *sparse, int64_t row) {
    return sparse->starts[row + 1] - sparse->starts[row];
}

static inline int64_t un_count_nonzeros(const un_sparse *sparse) {
    return sparse->starts[sparse->n_rows];
}

#endif
