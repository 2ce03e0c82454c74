/* What a model remembers of the rows that it was fitted to: enough to tell them from others, in
 * any order, and with no further pass. */
#ifndef UN_CORE_FITTED_ROWS_H
#define UN_CORE_FITTED_ROWS_H

#include "data/view.h"

enum {
    UN_MOST_ROW_HASHES = 64
};

/* All 0 if there was no fit, or no record of it. */
typedef struct un_fitted_rows {
    double total_weight;
    double checksum; /* Σ cⱼ · the mean of column j */
    double n_passes; /* That the fit took. */
    bool has_floats, has_groups;
    /* Of a few scattered rows, if all were in one dense matrix. */
    int64_t n_hashes;
    uint32_t hashes[UN_MOST_ROW_HASHES];
} un_fitted_rows;

/* Of a validated dataset. */
un_fitted_rows un_fitted_rows_of(const un_dataset *dataset);

/* Of the cells in single precision. */
uint32_t un_row_hash(const unnorm_block *dense, int64_t row, int64_t n_cols);

#endif
