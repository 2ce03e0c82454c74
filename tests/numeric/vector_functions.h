/* The elementary functions of each build of the kernels, applied to arrays of doubles. */
#ifndef TESTS_VECTOR_FUNCTIONS_H
#define TESTS_VECTOR_FUNCTIONS_H

#include "numeric/dispatch.h"

typedef enum elementary {
    EXP,
    LOG,
    SIN,
    COS
} elementary;

typedef struct vector_functions {
    void (*apply)(elementary f, int64_t n, const double *x, double *y);
} vector_functions;

UN_KERNEL_TABLE(vector_functions);

#endif
