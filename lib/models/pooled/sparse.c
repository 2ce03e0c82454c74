#include "models/pooled/sparse.h"

unnorm_status un_sparse_of(int64_t n_rows, int64_t n_cols, const double *matrix, un_arena *arena,
                           un_sparse *sparse) {
    int64_t count = 0;
    for (int64_t i = 0; i < n_rows * n_cols; i++)
        count += matrix[i] != 0;
    *sparse = (un_sparse){.n_rows = n_rows};
    sparse->starts = un_take(arena, n_rows + 1, sizeof(int64_t));
    sparse->columns = un_take(arena, count, sizeof(int64_t));
    sparse->values = un_vector(arena, count);
    UN_TRY(arena->status);
    for (int64_t i = 0, entry = 0; i < n_rows; i++) {
        for (int64_t j = 0; j < n_cols; j++) {
            if (matrix[i * n_cols + j] != 0) {
                sparse->columns[entry] = j;
                sparse->values[entry++] = matrix[i * n_cols + j];
            }
        }
        sparse->starts[i + 1] = entry;
        sparse->longest_row = un_max(sparse->longest_row, un_row_length(sparse, i));
    }
    return UNNORM_OK;
}
