#include "numeric/blas_guard.h"

#include <pthread.h>

#include <unnorm/runtime.h>

/* Weak, because the BLAS at run time need not be the one that was linked. */
__attribute__((weak)) int openblas_get_parallel(void);
__attribute__((weak)) int openblas_get_num_threads(void);
__attribute__((weak)) void openblas_set_num_threads(int n_threads);
__attribute__((weak)) char *openblas_get_config(void);
__attribute__((weak)) char *openblas_get_corename(void);
__attribute__((weak)) int omp_get_max_threads(void);
__attribute__((weak)) void omp_set_num_threads(int n_threads);

typedef enum flavour {
    OTHER_BLAS = -1,
    OPENBLAS_SERIAL = 0,
    OPENBLAS_PTHREADS = 1,
    OPENBLAS_OPENMP = 2
} flavour;

/* OpenBLAS has work buffers for this many callers at once. */
enum {
    MAX_CALLERS = 64
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t vacancy = PTHREAD_COND_INITIALIZER;
static int n_callers;
static int host_threads; /* What to restore in the pthreads flavour; 0 if nothing. */

static flavour blas_flavour(void) {
    return openblas_get_parallel ? (flavour)openblas_get_parallel() : OTHER_BLAS;
}

/* The pthreads flavour has one count for the process: the first caller in lowers it, and the last
 * out restores it. The OpenMP flavour follows each calling thread's own count. The serial flavour
 * may be built without locks, so its callers take turns. */
int un_blas_enter(void) {
    const flavour blas = blas_flavour();
    if (blas == OTHER_BLAS)
        return 0;
    pthread_mutex_lock(&lock);
    while (n_callers >= (blas == OPENBLAS_SERIAL ? 1 : MAX_CALLERS))
        pthread_cond_wait(&vacancy, &lock);
    n_callers++;
    if (blas == OPENBLAS_PTHREADS && openblas_get_num_threads() > 1) {
        host_threads = openblas_get_num_threads();
        openblas_set_num_threads(1);
    }
    pthread_mutex_unlock(&lock);
    if (blas != OPENBLAS_OPENMP || !omp_get_max_threads)
        return 0;
    const int openmp_threads = omp_get_max_threads();
    omp_set_num_threads(1);
    return openmp_threads;
}

void un_blas_leave(const int *openmp_threads) {
    if (blas_flavour() == OTHER_BLAS)
        return;
    if (*openmp_threads)
        omp_set_num_threads(*openmp_threads);
    pthread_mutex_lock(&lock);
    if (--n_callers == 0 && host_threads) {
        openblas_set_num_threads(host_threads);
        host_threads = 0;
    }
    pthread_cond_signal(&vacancy);
    pthread_mutex_unlock(&lock);
}

/* The threads that were inside the BLAS at a fork do not exist in the child. */
static void reset_in_child(void) {
    pthread_mutex_init(&lock, NULL);
    pthread_cond_init(&vacancy, NULL);
    n_callers = 0;
}

__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(NULL, NULL, reset_in_child);
}

const char *unnorm_blas_name(void) {
    return openblas_get_config ? openblas_get_config() : "generic";
}

const char *unnorm_blas_kernel(void) {
    return openblas_get_corename ? openblas_get_corename() : "unknown";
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
