/* Removing sources from rows: x ↦ x − A F (x − mean), for their filters F and patterns A. */
#ifndef UN_MODELS_ICA_REMOVAL_H
#define UN_MODELS_ICA_REMOVAL_H

#include "data/tile.h"
#include "numeric/dispatch.h"

typedef struct un_removal {
    int64_t n_sources;
    const void *filters;  /* n_sources × d */
    const void *patterns; /* d × n_sources */
    const void *mean;
} un_removal;

typedef struct un_removal_kernels {
    un_apply_fn *remove; /* Needs a panel of n_sources variables. */
} un_removal_kernels;

UN_KERNEL_TABLE(un_removal_kernels);

#endif
