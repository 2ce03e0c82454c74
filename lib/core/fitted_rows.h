/* What a model remembers of the rows that it was fitted to: enough to tell them from others, in
 * any order, and at no cost to the fit. */
#ifndef UN_CORE_FITTED_ROWS_H
#define UN_CORE_FITTED_ROWS_H

#include "data/view.h"

/* All 0 if there was no fit, or no record of it. */
typedef struct un_fitted_rows {
    double total_weight;
    double checksum; /* Σ cⱼ · the mean of column j */
    double n_passes; /* That the fit took. */
} un_fitted_rows;

/* The cⱼ, which have no simple ratios. */
static inline double un_checksum_factor(int64_t j) {
    const double multiple = 0.6180339887498949 * (double)(j + 1) * (double)(j + 1);
    return 1 / (1 + multiple - (double)(int64_t)multiple);
}

/* Of a validated dataset. */
static inline un_fitted_rows un_fitted_rows_of(const un_dataset *dataset) {
    un_fitted_rows record = {dataset->total_weight, 0, (double)dataset->n_passes};
    for (int64_t j = 0; j < dataset->n_cols; j++)
        record.checksum += un_checksum_factor(j) * dataset->mean[j];
    return record;
}

#endif
