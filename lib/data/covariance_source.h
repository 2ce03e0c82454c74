/* Warnings of a covariance matrix that is taken for what it is not. */
#ifndef UN_DATA_COVARIANCE_SOURCE_H
#define UN_DATA_COVARIANCE_SOURCE_H

#include "data/view.h"

/* Warns if the rows form a symmetric matrix with a positive diagonal. */
void un_warn_if_rows_are_covariance(const unnorm_data *data, un_warnings *warnings);

/* Warns if the data are marked as polychoric, and ends with `consequence`. */
void un_warn_if_polychoric(const unnorm_data *data, const char *consequence, un_warnings *warnings);

#endif
