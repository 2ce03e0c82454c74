#include "data/source.h"

#include <stdlib.h>

#include "data/sparse.h"
#include "numeric/dense.h"

static unnorm_status set_block(unnorm_block *block, const void *values, bool is_float,
                               int64_t n_rows, int64_t row_stride, int64_t col_stride,
                               const double *weights) {
    UN_REQUIRE(block);
    UN_TRY(un_check_range("n_rows", n_rows, 0, INT64_C(1) << 53));
    if (n_rows > 0)
        UN_REQUIRE(values);
    const int64_t farthest = INT64_MAX / 32;
    UN_TRY(un_check_range("row_stride", row_stride, -farthest, farthest));
    UN_TRY(un_check_range("col_stride", col_stride, -farthest, farthest));
    if (un_times(n_rows, llabs(row_stride)) > farthest)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "n_rows times row_stride overflows");
    *block = (unnorm_block){.values = values,
                            .weights = weights,
                            .n_rows = n_rows,
                            .row_stride = row_stride,
                            .col_stride = col_stride,
                            .is_float = is_float,
                            .is_set = true,
                            .n_cols = block->n_cols};
    return UNNORM_OK;
}

unnorm_status unnorm_block_set_f64(unnorm_block *block, const double *values, int64_t n_rows,
                                   int64_t row_stride, int64_t col_stride, const double *weights) {
    return set_block(block, values, false, n_rows, row_stride, col_stride, weights);
}

unnorm_status unnorm_block_set_f32(unnorm_block *block, const float *values, int64_t n_rows,
                                   int64_t row_stride, int64_t col_stride, const double *weights) {
    return set_block(block, values, true, n_rows, row_stride, col_stride, weights);
}

unnorm_status un_data_create(unnorm_data source, unnorm_data **data) {
    UN_REQUIRE(data);
    UN_TRY(un_check_range("n_cols", source.n_cols, 1, UN_MAX_SIZE));
    if (un_times(source.n_cols, llabs(source.matrix.col_stride)) > INT64_MAX / 32)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "n_cols times col_stride overflows");
    unnorm_data *created = un_allocate(1, sizeof *created);
    if (!created)
        return UNNORM_ERROR_MEMORY;
    *created = source;
    created->comm.size = 1;
    *data = created;
    return UNNORM_OK;
}

unnorm_status unnorm_data_from_f64(const double *values, int64_t n_rows, int64_t n_cols,
                                   int64_t row_stride, int64_t col_stride, unnorm_data **data) {
    unnorm_data source = {.n_cols = n_cols};
    UN_TRY(set_block(&source.matrix, values, false, n_rows, row_stride, col_stride, NULL));
    return un_data_create(source, data);
}

unnorm_status unnorm_data_from_f32(const float *values, int64_t n_rows, int64_t n_cols,
                                   int64_t row_stride, int64_t col_stride, unnorm_data **data) {
    unnorm_data source = {.n_cols = n_cols};
    UN_TRY(set_block(&source.matrix, values, true, n_rows, row_stride, col_stride, NULL));
    return un_data_create(source, data);
}

unnorm_status unnorm_data_from_stream(int64_t n_cols, unnorm_stream_fn next, void *user,
                                      unnorm_data **data) {
    UN_REQUIRE(next);
    return un_data_create((unnorm_data){.n_cols = n_cols, .next = next, .user = user}, data);
}

unnorm_status un_own_stream(int64_t n_cols, unnorm_stream_fn next, void *state,
                            void (*release)(void *state), unnorm_data **data) {
    const unnorm_status status = un_data_create(
        (unnorm_data){.n_cols = n_cols, .next = next, .user = state, .release = release}, data);
    if (status != UNNORM_OK)
        release(state);
    return status;
}

unnorm_status unnorm_data_set_weights(unnorm_data *data, const double *weights, int64_t length) {
    UN_REQUIRE(data);
    if (data->next)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "a stream gives its weights with each block");
    if (data->only_moments)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "a covariance has no rows to weight; give the total weight as n_samples");
    if (weights)
        UN_TRY(un_check_length("the weights, one per row,", length, data->matrix.n_rows));
    data->matrix.weights = weights;
    return UNNORM_OK;
}

static unnorm_status set_codes(const unnorm_data *data, const char *name, un_row_codes codes,
                               un_row_codes *kept) {
    if (data->only_moments)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED, "a covariance has no rows to label or group");
    UN_TRY(un_check_range("length", codes.length, 0, INT64_MAX));
    if (codes.values && !data->next)
        UN_TRY(un_check_length(name, codes.length, data->matrix.n_rows));
    *kept = codes;
    return UNNORM_OK;
}

unnorm_status unnorm_data_set_labels(unnorm_data *data, const int64_t *labels, int64_t length) {
    UN_REQUIRE(data);
    return set_codes(data, "the labels, one per row,", (un_row_codes){labels, length},
                     &data->labels);
}

unnorm_status unnorm_data_set_groups(unnorm_data *data, const int64_t *groups, int64_t length) {
    UN_REQUIRE(data);
    return set_codes(data, "the groups, one per row,", (un_row_codes){groups, length},
                     &data->groups);
}

unnorm_status unnorm_data_set_communicator(unnorm_data *data, int64_t rank, int64_t size,
                                           unnorm_allreduce_fn allreduce, void *user) {
    UN_REQUIRE(data);
    UN_TRY(un_check_range("size", size, 1, 10000));
    UN_TRY(un_check_range("rank", rank, 0, size - 1));
    if (size > 1)
        UN_REQUIRE(allreduce);
    data->comm =
        (un_communicator){.rank = rank, .size = size, .allreduce = allreduce, .user = user};
    return UNNORM_OK;
}

void unnorm_data_free(unnorm_data *data) {
    if (data && data->release)
        data->release(data->user);
    un_free(data);
}

void un_read_row(const unnorm_block *block, int64_t row, int64_t n_cols, double *cells) {
    if (!block->starts) {
        for (int64_t j = 0; j < n_cols; j++)
            cells[j] = un_cell(block, row, j);
        return;
    }
    un_fill(n_cols, 0, cells);
    for (int64_t e = un_start(block, row), end = un_start(block, row + 1); e < end; e++)
        cells[un_index(block, e)] += un_entry(block, e);
}

unnorm_block un_slice(const unnorm_block *block, int64_t first_row, int64_t n_rows) {
    unnorm_block slice = *block;
    slice.n_rows = n_rows;
    if (n_rows == 0)
        return slice;
    const int64_t cell_bytes = block->is_float ? sizeof(float) : sizeof(double);
    if (block->starts)
        slice.starts = (const char *)block->starts + first_row * un_index_bytes(block);
    else
        slice.values = (const char *)block->values + first_row * block->row_stride * cell_bytes;
    slice.weights = block->weights ? block->weights + first_row : NULL;
    return slice;
}
