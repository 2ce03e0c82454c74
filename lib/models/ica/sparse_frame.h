/* A start for overcomplete ICA: a nearly tight frame of filters whose responses are sparse. */
#ifndef UN_MODELS_ICA_SPARSE_FRAME_H
#define UN_MODELS_ICA_SPARSE_FRAME_H

#include "data/epochs.h"
#include "models/ica/ica.h"

/* The hook of optimizer.h. */
unnorm_status un_start_sparse_frame(unnorm_model *model, un_epochs *epochs);

typedef struct un_frame_state {
    int64_t n_filters, n_components;
    const void *w;
    double linear_part; /* b */
} un_frame_state;

/* With y = Wz and g = y/(1 + 3y²/8)², the sums over all filters, which a matrix follows. */
enum {
    FRAME_SLOPE,   /* g′ */
    FRAME_PRODUCT, /* gy */
    FRAME_SQUARE,  /* y² */
    FRAME_PULLS    /* (g − by) zᵀ */
};

enum {
    FRAME_FILTERS_IN_A_GROUP = 64
};

typedef struct un_frame_kernels {
    un_add_fn *pulls;
} un_frame_kernels;

UN_KERNEL_TABLE(un_frame_kernels);

#endif
