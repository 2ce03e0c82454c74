/* Taking in the caller's sparse matrices. Their structure is checked here, once, so that nothing
 * after this can read out of bounds. */
#include "data/sparse.h"

#include <string.h>

/* An index is in range if neither of its distances from the ends has the sign bit. Unlike a
 * comparison, that vectorises on every processor. */
static bool has_stray_index(const unnorm_block *block, int64_t n_major, int64_t n_minor) {
    const uint64_t least = (uint64_t)un_index_base(block), most = least + (uint64_t)n_minor - 1;
    uint64_t bits = 0;
    for (int64_t e = un_start(block, 0), end = un_start(block, n_major); e < end; e++) {
        const uint64_t index = (uint64_t)un_integer_at(block, block->indices, e);
        bits |= (index - least) | (most - index);
    }
    return bits >> 63;
}

static unnorm_status check_structure(const unnorm_block *block, int64_t n_stored) {
    const bool by_columns = block->layout & UNNORM_SPARSE_CSC;
    const char *major = by_columns ? "column" : "row", *minor = by_columns ? "row" : "column";
    const int64_t n_major = by_columns ? block->n_cols : block->n_rows;
    const int64_t n_minor = by_columns ? block->n_rows : block->n_cols;
    const int64_t base = un_index_base(block);
    for (int64_t i = 0, least = base; i <= n_major; i++) {
        const int64_t start = un_integer_at(block, block->starts, i);
        if (start < least || start - base > n_stored)
            return UN_FAIL(UNNORM_ERROR_DATA,
                           "the sparse matrix is malformed: %s %" PRId64 " starts at entry %" PRId64
                           ", but must start from %" PRId64 " to %" PRId64,
                           major, i + base, start, least, n_stored + base);
        least = start;
    }
    if (!has_stray_index(block, n_major, n_minor))
        return UNNORM_OK;
    for (int64_t i = 0; i < n_major; i++)
        for (int64_t e = un_start(block, i), end = un_start(block, i + 1); e < end; e++) {
            const int64_t index = un_integer_at(block, block->indices, e);
            if (index < base || index - base >= n_minor)
                return UN_FAIL(UNNORM_ERROR_DATA,
                               "the sparse matrix is malformed: %s %" PRId64
                               " has an entry in %s %" PRId64 ", but there are %" PRId64 " %ss",
                               major, i + base, minor, index, n_minor, minor);
        }
    return UNNORM_OK;
}

static unnorm_status set_block(unnorm_block *block, const void *values, bool is_float,
                               const void *indices, const void *starts, int64_t n_stored,
                               int64_t n_rows, int layout, const double *weights) {
    UN_REQUIRE(block);
    UN_REQUIRE(starts);
    UN_TRY(un_check_range("n_rows", n_rows, 0, INT64_C(1) << 53));
    UN_TRY(un_check_range("n_cols", block->n_cols, 1, UN_MAX_SIZE));
    UN_TRY(un_check_range("n_stored", n_stored, 0, INT64_C(1) << 53));
    UN_TRY(un_check_range("layout", layout, 0, 2 * UNNORM_SPARSE_ONE_BASED - 1));
    if (n_stored > 0) {
        UN_REQUIRE(values);
        UN_REQUIRE(indices);
    }
    const unnorm_block sparse = {.values = values,
                                 .weights = weights,
                                 .n_rows = n_rows,
                                 .is_float = is_float,
                                 .is_set = true,
                                 .starts = starts,
                                 .indices = indices,
                                 .layout = layout,
                                 .n_cols = block->n_cols};
    UN_TRY(check_structure(&sparse, n_stored));
    *block = sparse;
    return UNNORM_OK;
}

unnorm_status unnorm_block_set_sparse_f64(unnorm_block *block, const double *values,
                                          const void *indices, const void *starts, int64_t n_stored,
                                          int64_t n_rows, int layout, const double *weights) {
    return set_block(block, values, false, indices, starts, n_stored, n_rows, layout, weights);
}

unnorm_status unnorm_block_set_sparse_f32(unnorm_block *block, const float *values,
                                          const void *indices, const void *starts, int64_t n_stored,
                                          int64_t n_rows, int layout, const double *weights) {
    return set_block(block, values, true, indices, starts, n_stored, n_rows, layout, weights);
}

int64_t un_room_by_rows(const unnorm_block *block) {
    return block->n_rows + 2 + 2 * un_start(block, block->n_cols);
}

/* A counting sort. While it runs, starts[i + 1] is where the next entry of row i goes. */
void un_store_by_rows(unnorm_block *block, void *memory) {
    const int64_t n_rows = block->n_rows, end = un_start(block, block->n_cols);
    int64_t *starts = memory, *indices = starts + n_rows + 2;
    void *values = indices + end;
    memset(starts, 0, (size_t)(n_rows + 2) * sizeof *starts);
    for (int64_t e = un_start(block, 0); e < end; e++)
        starts[un_index(block, e) + 2]++;
    for (int64_t i = 2; i <= n_rows; i++)
        starts[i] += starts[i - 1];
    for (int64_t j = 0; j < block->n_cols; j++)
        for (int64_t e = un_start(block, j), past = un_start(block, j + 1); e < past; e++) {
            const int64_t to = starts[un_index(block, e) + 1]++;
            indices[to] = j;
            if (block->is_float)
                ((float *)values)[to] = (float)un_entry(block, e);
            else
                ((double *)values)[to] = un_entry(block, e);
        }
    block->starts = starts;
    block->indices = indices;
    block->values = values;
    block->layout = UNNORM_SPARSE_INT64;
}

static unnorm_status create(const void *values, bool is_float, const void *indices,
                            const void *starts, int64_t n_stored, int64_t n_rows, int64_t n_cols,
                            int layout, unnorm_data **data) {
    unnorm_data source = {.n_cols = n_cols, .matrix.n_cols = n_cols};
    UN_TRY(set_block(&source.matrix, values, is_float, indices, starts, n_stored, n_rows, layout,
                     NULL));
    if (layout & UNNORM_SPARSE_CSC) {
        source.release = un_free;
        source.user = un_allocate(un_room_by_rows(&source.matrix), sizeof(double));
        if (!source.user)
            return UNNORM_ERROR_MEMORY;
        un_store_by_rows(&source.matrix, source.user);
    }
    const unnorm_status status = un_data_create(source, data);
    if (status != UNNORM_OK)
        un_free(source.user);
    return status;
}

unnorm_status unnorm_data_from_sparse_f64(const double *values, const void *indices,
                                          const void *starts, int64_t n_stored, int64_t n_rows,
                                          int64_t n_cols, int layout, unnorm_data **data) {
    return create(values, false, indices, starts, n_stored, n_rows, n_cols, layout, data);
}

unnorm_status unnorm_data_from_sparse_f32(const float *values, const void *indices,
                                          const void *starts, int64_t n_stored, int64_t n_rows,
                                          int64_t n_cols, int layout, unnorm_data **data) {
    return create(values, true, indices, starts, n_stored, n_rows, n_cols, layout, data);
}
