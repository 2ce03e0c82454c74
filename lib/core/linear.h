/* The transform of a linear model, and its inverse. */
#ifndef UN_CORE_LINEAR_H
#define UN_CORE_LINEAR_H

#include "core/model.h"
#include "numeric/dispatch.h"

/* x ↦ filters · (x − mean) and s ↦ basisᵀ s + mean, from the model's arrays of those names. A mean
 * that is absent is zero. */
un_bind_fn un_bind_filters, un_bind_basis;

/* x ↦ matrix · x + offset, for any n_outputs × n_inputs matrix. The offset may be NULL. */
unnorm_status un_bind_affine(int64_t n_outputs, int64_t n_inputs, const double *matrix,
                             const double *offset, unnorm_precision precision, un_arena *arena,
                             un_row_function *function);

/* The same, in a kernel's precision. */
typedef struct un_affine {
    int64_t n_outputs;
    const void *matrix, *offset;
} un_affine;

typedef struct un_linear_kernels {
    un_apply_fn *affine;
} un_linear_kernels;

UN_KERNEL_TABLE(un_linear_kernels);

#endif
