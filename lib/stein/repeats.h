/* Rows that come more than once: in a simulated sample, or in both the fit and the test. */
#ifndef UN_STEIN_REPEATS_H
#define UN_STEIN_REPEATS_H

#include "core/fitted_rows.h"

/* Replaces a source from un_own_rows by its distinct rows, with their counts as weights. */
unnorm_status un_merge_repeats(unnorm_data *data, un_arena *arena);

/* Whether more of the fitted rows are among these validated ones than chance would put there. */
unnorm_status un_shares_rows(const un_fitted_rows *record, un_dataset *dataset, bool *shares);

#endif
