/* The library's one parallel loop, and the poll for interruption. */
#ifndef UN_BASE_THREADS_H
#define UN_BASE_THREADS_H

#include <unnorm/runtime.h>

#include "base/status.h"

typedef struct un_loop {
    int64_t n_pieces;
    int64_t n_threads;
    void *context;
    /* Runs for each piece, on any thread, in any order. `thread` is below n_threads. */
    unnorm_status (*work)(void *context, int64_t piece, int64_t thread);
    /* Optional. Runs after a piece's work on the same thread, one piece at a time, in order. */
    void (*merge)(void *context, int64_t thread);
} un_loop;

/* Fails as the first failing piece does, with its message. */
unnorm_status un_run_loop(const un_loop *loop);

/* Asks the calling thread's interrupt check whether to go on. Not for use inside a loop's work. */
unnorm_status un_poll(void);

#endif
