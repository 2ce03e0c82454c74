/* What the files of contrast normalisation share. Below, x is a patch less its mean. */
#ifndef UN_MODELS_CONTRAST_CONTRAST_H
#define UN_MODELS_CONTRAST_CONTRAST_H

#include "data/tile.h"
#include "numeric/dispatch.h"

typedef struct un_contrast_kernels {
    /* |x|², or 0 if that is only rounding. The state is the cells' relative error, a double. */
    un_apply_fn *energy;
    /* x / √(|x|² + e). The state is e, a double. */
    un_apply_fn *normalize;
} un_contrast_kernels;

UN_KERNEL_TABLE(un_contrast_kernels);

#endif
