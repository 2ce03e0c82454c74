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
    /* For sparse rows, in place of the strides (see sparse.h). `starts` is NULL for dense ones. */
    const void *starts, *indices;
    int layout;     /* Never CSC, once a handle or a reader has it. */
    int64_t n_cols; /* What a stream's callback must give. */
};

/* All that is known of a sample of complete rows. */
typedef struct un_known_moments {
    double weight;
    int64_t n_rows;            /* That have weight; more than the columns. */
    double *mean, *covariance; /* The divisor is the weight. */
} un_known_moments;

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
    void (*release)(void *user); /* Set if `user` is the library's own. */
    un_communicator comm;
    bool only_moments; /* The rows are made up, and only their mean and covariance are real. */
    /* With `only_moments`, these may stand in for any rows. Every process has the same. */
    const un_known_moments *moments;
    bool is_polychoric; /* The moments vary more than those of as many normal rows. */
    bool from_floats;   /* The library's copy, in double, of what came in single precision. */
    un_row_codes labels, groups;
    int64_t block_length; /* If not 0, each run of so many rows is a group. */
};

/* Of a dense block. */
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

/* Gives the caller a handle to free. */
unnorm_status un_data_create(unnorm_data source, unnorm_data **data);

/* Of any block. */
void un_read_row(const unnorm_block *block, int64_t row, int64_t n_cols, double *cells);

unnorm_block un_slice(const unnorm_block *block, int64_t first_row, int64_t n_rows);

/* Memory that grows on demand, and keeps its contents. */
typedef struct un_buffer {
    void *bytes;
    int64_t capacity;
} un_buffer;

/* One pass over a source. A stream's blocks are recut into runs, so that nothing after the reader
 * depends on how the caller cut them. */
typedef struct un_reader {
    const unnorm_data *data;
    int64_t run_length;
    int64_t n_read;
    bool saw_floats, saw_dense;
    unnorm_block pending; /* The rows in hand that are not yet read. */
    int64_t n_blocks;
    bool exhausted;
    un_arena *arena;
    un_buffer values, weights, starts, indices; /* A stream's current run. */
    un_buffer by_rows;                          /* The pending block, if it came as CSC. */
} un_reader;

/* A stream's runs may be shorter than `run_length` to save memory, but stay a multiple of `unit`.
 */
unnorm_status un_reader_start(un_reader *reader, const unnorm_data *data, int64_t run_length,
                              int64_t unit, un_arena *arena);

/* Every run but the last is full; after the last comes an empty one. */
unnorm_status un_reader_next(un_reader *reader, unnorm_block *run);

#endif
