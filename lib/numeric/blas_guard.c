#include "numeric/blas_guard.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include <unnorm/runtime.h>

#include "base/sizes.h"
#include "base/system.h"
#include "numeric/lapack.h"

/* Weak where that is possible, because the BLAS at run time need not be the one that was linked. */
#ifdef UN_SYSTEM_HAS_WEAK_SYMBOLS
#define MAY_BE_MISSING __attribute__((weak))
#else
#define MAY_BE_MISSING
#endif

MAY_BE_MISSING int openblas_get_parallel(void);
MAY_BE_MISSING int openblas_get_num_threads(void);
MAY_BE_MISSING void openblas_set_num_threads(int n_threads);
MAY_BE_MISSING char *openblas_get_config(void);
MAY_BE_MISSING char *openblas_get_corename(void);
MAY_BE_MISSING int omp_get_max_threads(void);
MAY_BE_MISSING void omp_set_num_threads(int n_threads);

/* Null for another BLAS. */
static const struct {
    int (*parallel)(void);
    int (*threads)(void);
    void (*set_threads)(int);
    char *(*config)(void);
    char *(*kernel)(void);
} openblas = {
#if defined(UN_SYSTEM_HAS_WEAK_SYMBOLS) || defined(UN_LINKS_OPENBLAS)
    openblas_get_parallel, openblas_get_num_threads, openblas_set_num_threads, openblas_get_config,
    openblas_get_corename
#else
    NULL
#endif
};

/* Null without OpenMP. */
static const struct {
    int (*threads)(void);
    void (*set_threads)(int);
} openmp = {
#if defined(UN_SYSTEM_HAS_WEAK_SYMBOLS) || defined(_OPENMP)
    omp_get_max_threads, omp_set_num_threads
#else
    NULL
#endif
};

typedef enum flavour {
    OTHER_BLAS = -1,
    OPENBLAS_SERIAL = 0,
    OPENBLAS_PTHREADS = 1,
    OPENBLAS_OPENMP = 2
} flavour;

/* OpenBLAS has work buffers for as many callers at once as its MAX_THREADS: at most this. */
enum {
    MAX_CALLERS = 64
};

/* The largest that those buffers are, with room for rounding. OpenBLAS maps one when it finds none
 * free, keeps it, and tries for ever if the system refuses. */
static const int64_t BUFFER_BYTES = INT64_C(129) << 20;

static atomic_bool has_buffer, mapping_is_limited;
static int n_callers;
static int host_threads; /* What to restore in the pthreads flavour; 0 if nothing. */

static flavour blas_flavour(void) {
    return openblas.parallel ? (flavour)openblas.parallel() : OTHER_BLAS;
}

unnorm_status un_blas_reserve(void) {
    if (blas_flavour() == OTHER_BLAS)
        return UNNORM_OK;
    mapping_is_limited = un_system_limits_mapping();
    if (has_buffer)
        return UNNORM_OK;
    /* OpenBLAS's own threads each take a buffer as they start, which may be still to come. */
    if (mapping_is_limited && !un_system_can_map(openblas.threads() * BUFFER_BYTES))
        un_system_sleep(100);
    if (!un_system_can_map(BUFFER_BYTES))
        return UN_FAIL(UNNORM_ERROR_MEMORY,
                       "out of memory: OpenBLAS needs %.3g GB of address space for each of its "
                       "threads; raise the limit (ulimit -v), or set OPENBLAS_NUM_THREADS=1",
                       (double)BUFFER_BYTES / 1e9);
    un_cholesky(1, &(double){1}); /* Even this takes a buffer. */
    has_buffer = true;
    return UNNORM_OK;
}

/* Call it under the lock. */
static int64_t most_callers(void) {
    static int64_t most;
    if (most == 0) {
        const char *entry = strstr(unnorm_blas_name(), "MAX_THREADS=");
        most = entry ? un_min(strtol(strchr(entry, '=') + 1, NULL, 10), MAX_CALLERS) : MAX_CALLERS;
    }
    return most;
}

/* The serial flavour may be built without locks, so its callers take turns. So do any flavour's,
 * unless there is room for all but the first to map a buffer. */
static bool has_vacancy(flavour blas) {
    return n_callers == 0 || (blas != OPENBLAS_SERIAL && n_callers < most_callers() &&
                              (!mapping_is_limited || un_system_can_map(n_callers * BUFFER_BYTES)));
}

/* The pthreads flavour has one count for the process: the first caller in lowers it, and the last
 * out restores it. The OpenMP flavour follows each calling thread's own count. */
int un_blas_enter(void) {
    const flavour blas = blas_flavour();
    if (blas == OTHER_BLAS)
        return 0;
    un_system_lock();
    while (!has_vacancy(blas))
        un_system_wait();
    n_callers++;
    if (blas == OPENBLAS_PTHREADS && openblas.threads() > 1) {
        host_threads = openblas.threads();
        openblas.set_threads(1);
    }
    un_system_unlock();
    if (blas != OPENBLAS_OPENMP || !openmp.threads)
        return 0;
    const int openmp_threads = openmp.threads();
    openmp.set_threads(1);
    return openmp_threads;
}

void un_blas_leave(const int *openmp_threads) {
    if (blas_flavour() == OTHER_BLAS)
        return;
    if (*openmp_threads)
        openmp.set_threads(*openmp_threads);
    un_system_lock();
    if (--n_callers == 0 && host_threads) {
        openblas.set_threads(host_threads);
        host_threads = 0;
    }
    un_system_wake();
    un_system_unlock();
}

/* The threads that were inside the BLAS at a fork do not exist in the child. */
static void reset_in_child(void) {
    n_callers = 0;
}

__attribute__((constructor)) static void watch_for_forks(void) {
    un_system_on_fork(reset_in_child);
}

const char *unnorm_blas_name(void) {
    return openblas.config ? openblas.config() : "generic";
}

const char *unnorm_blas_kernel(void) {
    return openblas.kernel ? openblas.kernel() : "unknown";
}

const char *unnorm_blas_threading(void) {
    switch (blas_flavour()) {
    case OPENBLAS_SERIAL:
        return "serial";
    case OPENBLAS_PTHREADS:
        return "pthreads";
    case OPENBLAS_OPENMP:
        return "openmp";
    default:
        return "unknown";
    }
}
