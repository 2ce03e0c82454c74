/** @file
 * Threads, interruption, and what the library runs on.
 */
#ifndef UNNORM_RUNTIME_H
#define UNNORM_RUNTIME_H

#include <unnorm/status.h>

/** The arithmetic inside a tile of rows. Centring and all sums across tiles are in double. */
typedef enum unnorm_precision {
    UNNORM_DOUBLE = 0,
    UNNORM_FLOAT = 1
} unnorm_precision;

/** Sets how many threads the calling thread's later calls use: 1 to 1024, or 0 to follow OpenMP,
 * which is the default. Results do not depend on it. */
UNNORM_API unnorm_status unnorm_set_threads(int64_t n_threads);

/** How many threads a call from this thread would use. It is 1 in the child of a fork. */
UNNORM_API int64_t unnorm_threads(void);

/** Returns UNNORM_OK to carry on, or UNNORM_CANCELLED to stop. */
typedef unnorm_status (*unnorm_interrupt_fn)(void *user);

/** Has the calling thread's later calls poll `check`, on that thread, several times a second.
 * NULL removes the check. */
UNNORM_API void unnorm_set_interrupt(unnorm_interrupt_fn check, void *user);

/** The BLAS in use: OpenBLAS's own description, or "generic". */
UNNORM_API const char *unnorm_blas_name(void);

/** The processor that OpenBLAS chose its kernels for, or "unknown". */
UNNORM_API const char *unnorm_blas_kernel(void);

/** How the BLAS makes threads: "serial", "pthreads", "openmp" or "unknown". */
UNNORM_API const char *unnorm_blas_threading(void);

/** The library's own kernels: "portable", "avx2", "avx512" or "neon".
 *
 * The widest that the processor supports is chosen at first use. The environment variable
 * UNNORM_ISA names another; a name that is unknown or not supported is ignored. */
UNNORM_API const char *unnorm_instruction_set(void);

/** The kernels' exp and log: "built-in", or "portable" in a build with no vector kernels. */
UNNORM_API const char *unnorm_vector_math(void);

#endif
