/* Keeps the BLAS serial while the library uses it, since its bits change with its thread count.
 * Only this folder calls the BLAS, and each call sits under UN_SERIAL_BLAS. */
#ifndef UN_NUMERIC_BLAS_GUARD_H
#define UN_NUMERIC_BLAS_GUARD_H

#include "base/status.h"

/* Has the BLAS take the memory that it works in, since a call that finds none never returns. Every
 * model passes this when it is created. */
unnorm_status un_blas_reserve(void);

int un_blas_enter(void);
void un_blas_leave(const int *openmp_threads);

/* Lasts to the end of the enclosing block. It does not nest. */
#define UN_SERIAL_BLAS                                                                             \
    __attribute__((cleanup(un_blas_leave), unused)) const int un_guard = un_blas_enter()

#endif
