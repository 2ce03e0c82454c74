/** @file
 * Sources of rows: a dense or sparse matrix, or a stream of blocks; whole, or one shard of many.
 */
#ifndef UNNORM_DATA_H
#define UNNORM_DATA_H

#include <unnorm/status.h>

typedef struct unnorm_data unnorm_data;

/** Borrows a matrix, which must outlive the handle and stay as it is during each call.
 *
 * Cell (i, j) is `values[i * row_stride + j * col_stride]`; strides count elements and may be zero
 * or negative. The cells are checked by the call that reads them. */
UNNORM_API unnorm_status unnorm_data_from_f64(const double *values, int64_t n_rows, int64_t n_cols,
                                              int64_t row_stride, int64_t col_stride,
                                              unnorm_data **data);

/** As unnorm_data_from_f64(), for floats. */
UNNORM_API unnorm_status unnorm_data_from_f32(const float *values, int64_t n_rows, int64_t n_cols,
                                              int64_t row_stride, int64_t col_stride,
                                              unnorm_data **data);

/** How a sparse matrix is stored: CSR or CSC, combined by | with either of the others. */
typedef enum unnorm_sparse_layout {
    UNNORM_SPARSE_CSR = 0,      /**< Compressed rows. */
    UNNORM_SPARSE_CSC = 1,      /**< Compressed columns. */
    UNNORM_SPARSE_INT64 = 2,    /**< Indices and starts are int64_t, and otherwise int32_t. */
    UNNORM_SPARSE_ONE_BASED = 4 /**< They count from 1, as in Julia and Fortran. */
} unnorm_sparse_layout;

/** Borrows a sparse matrix, which must outlive the handle and not change. Since 1.1.
 *
 * In CSR, row i has the entries from `starts[i]` up to `starts[i + 1]`, each with its column in
 * `indices` and its value in `values`; those two arrays have room for `n_stored`. CSC swaps rows
 * and columns, and is copied into CSR. Entries may come in any order, and those of one cell add up.
 * A cell with no entry is 0; to mark one as missing, store NaN.
 *
 * Starts that fall, and indices out of range, give UNNORM_ERROR_DATA. */
UNNORM_API unnorm_status unnorm_data_from_sparse_f64(const double *values, const void *indices,
                                                     const void *starts, int64_t n_stored,
                                                     int64_t n_rows, int64_t n_cols, int layout,
                                                     unnorm_data **data);

/** As unnorm_data_from_sparse_f64(), for floats. */
UNNORM_API unnorm_status unnorm_data_from_sparse_f32(const float *values, const void *indices,
                                                     const void *starts, int64_t n_stored,
                                                     int64_t n_rows, int64_t n_cols, int layout,
                                                     unnorm_data **data);

/** Borrows one weight per row of a matrix; NULL removes them.
 *
 * Weights are frequencies: a row of weight 3 counts as three rows, and one of weight 0 as none.
 * Such a row may hold NaN, infinity or values outside the model's domain; a function with a result
 * for each row then gives it zeros.
 *
 * Weights must be finite and not negative. A stream gives its weights with each block instead. */
UNNORM_API unnorm_status unnorm_data_set_weights(unnorm_data *data, const double *weights,
                                                 int64_t length);

/** Borrows each row's known component, from 0, or −1 where it is unknown; NULL removes them.
 * A mixture's fit uses them. A stream or a shard has one for each row that it yields. Since 1.1. */
UNNORM_API unnorm_status unnorm_data_set_labels(unnorm_data *data, const int64_t *labels,
                                                int64_t length);

/** Likewise borrows a number for each row. Rows with the same number form a group, and standard
 * errors allow for any dependence within a group. Since 1.1. */
UNNORM_API unnorm_status unnorm_data_set_groups(unnorm_data *data, const int64_t *groups,
                                                int64_t length);

/** Where a stream's callback puts its next rows. */
typedef struct unnorm_block unnorm_block;

/** Fills `block` with block number `index`, or leaves it alone if there are no more.
 *
 * Each pass asks for 0, 1, 2, ... in turn, on the calling thread, so index 0 means rewind. Every
 * pass must yield the same rows. A block's memory must last until the next call. */
typedef unnorm_status (*unnorm_stream_fn)(void *user, int64_t index, unnorm_block *block);

/** Makes a source of rows that need not fit in memory. Results do not depend on how the rows are
 * cut into blocks. */
UNNORM_API unnorm_status unnorm_data_from_stream(int64_t n_cols, unnorm_stream_fn next, void *user,
                                                 unnorm_data **data);

/** Gives a block its rows, laid out as for unnorm_data_from_f64(). `weights` may be NULL. */
UNNORM_API unnorm_status unnorm_block_set_f64(unnorm_block *block, const double *values,
                                              int64_t n_rows, int64_t row_stride,
                                              int64_t col_stride, const double *weights);

/** As unnorm_block_set_f64(), for floats. */
UNNORM_API unnorm_status unnorm_block_set_f32(unnorm_block *block, const float *values,
                                              int64_t n_rows, int64_t row_stride,
                                              int64_t col_stride, const double *weights);

/** Gives a block its rows, laid out as for unnorm_data_from_sparse_f64(). Since 1.1. */
UNNORM_API unnorm_status unnorm_block_set_sparse_f64(unnorm_block *block, const double *values,
                                                     const void *indices, const void *starts,
                                                     int64_t n_stored, int64_t n_rows, int layout,
                                                     const double *weights);

/** As unnorm_block_set_sparse_f64(), for floats. */
UNNORM_API unnorm_status unnorm_block_set_sparse_f32(unnorm_block *block, const float *values,
                                                     const void *indices, const void *starts,
                                                     int64_t n_stored, int64_t n_rows, int layout,
                                                     const double *weights);

/** Replaces `values`, in every process, by their sum over all processes, as MPI_Allreduce does. */
typedef unnorm_status (*unnorm_allreduce_fn)(void *user, double *values, int64_t length);

/** Declares the rows to be shard `rank` of `size`; a shard may be empty.
 *
 * Every process must then make the same calls to unnorm_fit() and unnorm_objective(), with equal
 * models and estimators. All get rank 0's result, and a failure in one ends the call in all. Calls
 * that give one output per row stay local. */
UNNORM_API unnorm_status unnorm_data_set_communicator(unnorm_data *data, int64_t rank, int64_t size,
                                                      unnorm_allreduce_fn allreduce, void *user);

UNNORM_API void unnorm_data_free(unnorm_data *data);

/** Makes data that stand for a sample known only by its size, covariance and mean. They serve any
 * model that reads nothing else of the rows, as PCA, factor analysis and whitening do. A call that
 * takes or gives a value for each row, such as a weight or a transform, gives
 * UNNORM_ERROR_UNSUPPORTED.
 *
 * `covariance` is n_cols × n_cols, symmetric and positive semidefinite, and is taken as it is,
 * whatever its divisor was. `mean` may be NULL, for zeros. Neither is borrowed. */
UNNORM_API unnorm_status unnorm_data_from_covariance(const double *covariance, const double *mean,
                                                     int64_t n_cols, double n_samples,
                                                     unnorm_data **data);

#endif
