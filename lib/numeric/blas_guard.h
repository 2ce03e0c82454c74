/* Keeps the BLAS serial while the library uses it, since its bits change with its thread count.
 * Only this folder calls the BLAS, and each call sits under UN_SERIAL_BLAS. */
#ifndef UN_NUMERIC_BLAS_GUARD_H
#define UN_NUMERIC_BLAS_GUARD_H

int un_blas_enter(void);
void un_blas_leave(const int *openmp_threads);

/* Lasts to the end of the enclosing block. It does not nest. */
#define UN_SERIAL_BLAS                                                                             \
    __attribute__((cleanup(un_blas_leave), unused)) const int un_guard = un_blas_enter()

#endif
