/* One sweep over the local rows, for a sum or a map; private to this folder. */
#ifndef UN_DATA_PASS_H
#define UN_DATA_PASS_H

#include "data/operations.h"

typedef struct un_pass {
    un_view *view;
    /* Either these, where `sum` starts at zero, ... */
    const un_summand *summand;
    double *sum;
    /* Optional. Sees the rows of the first tile before any is loaded, and so may set the shift. */
    void (*preview)(const un_summand *summand, const unnorm_block *rows, int64_t n_cols);
    /* ... or these. */
    const un_row_function *function;
    const struct un_dense_map *dense_map; /* Optional. The function, on rows as they lie. */
    un_output output;
    const un_sink *sink; /* Optional. The output is then the pass's own, and holds one run. */
    /* What the pass found. */
    int64_t n_rows;
    bool saw_floats, saw_dense;
} un_pass;

unnorm_status un_run_pass(un_pass *pass);

/* Fails if a validated source has by now given too many rows or, at its end, too few. */
unnorm_status un_check_row_count(const un_dataset *dataset, int64_t n_read, bool at_end);

#endif
