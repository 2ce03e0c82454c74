/* The caller's rows, and reading them in runs of a chosen length. */
#ifndef UN_DATA_SOURCE_H
#define UN_DATA_SOURCE_H

#include "base/memory.h"
#include "data/communicator.h"

struct unnorm_block {
    const void *values;
    const double *weights; /* NULL means all 1. */
    int64_t n_rows, row_stride, col_stride;
    bool is_float;
    bool is_set;
};

/* A number for each of this process's rows, or NULL. un_validate_rows checks the length. */
typedef struct un_row_codes {
    const int64_t *values;
    int64_t length;
} un_row_codes;

struct unnorm_data {
    int64_t n_cols;
    unnorm_block matrix;
    unnorm_stream_fn next; /* NULL for a matrix. */
    void *user;
    void (*release)(void *user); /* Set if the stream is the library's own. */
    un_communicator comm;
    bool only_moments; /* The rows are made up, and only their mean and covariance are real. */
    un_row_codes labels, groups;
};

static inline double un_cell(const unnorm_block *block, int64_t row, int64_t col) {
    const int64_t at = row * block->row_stride + col * block->col_stride;
    return block->is_float ? ((const float *)block->values)[at]
                           : ((const double *)block->values)[at];
}

/* A source over a row-major matrix that the library itself holds, in this process alone. */
static inline unnorm_data un_own_rows(const double *rows, int64_t n_rows, int64_t n_cols) {
    const unnorm_block matrix = {
        .values = rows, .n_rows = n_rows, .row_stride = n_cols, .col_stride = 1, .is_set = true};
    return (unnorm_data){.n_cols = n_cols, .matrix = matrix, .comm.size = 1};
}

/* Makes a stream for the caller to free. It owns `state`, even if this fails, and its errors reach
 * the caller as they are. */
unnorm_status un_own_stream(int64_t n_cols, unnorm_stream_fn next, void *state,
                            void (*release)(void *state), unnorm_data **data);

unnorm_block un_slice(const unnorm_block *block, int64_t first_row, int64_t n_rows);

/* One pass over a source. A stream's blocks are recut into runs, so that nothing after the reader
 * depends on how the caller cut them. */
typedef struct un_reader {
    const unnorm_data *data;
    int64_t run_length;
    int64_t n_read;
    bool saw_floats;
    unnorm_block pending; /* The rows in hand that are not yet read. */
    int64_t n_blocks;
    bool exhausted;
    double *values, *weights; /* A stream's current run. */
} un_reader;

/* A stream's runs may be shorter than `run_length` to save memory, but stay a multiple of `unit`.
 */
unnorm_status un_reader_start(un_reader *reader, const unnorm_data *data, int64_t run_length,
                              int64_t unit, un_arena *arena);

/* Every run but the last is full; after the last comes an empty one. */
unnorm_status un_reader_next(un_reader *reader, unnorm_block *run);

#endif
