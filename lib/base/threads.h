/* The library's one parallel loop, and the poll for interruption. */
#ifndef UN_BASE_THREADS_H
#define UN_BASE_THREADS_H

#include <unnorm/runtime.h>

#include "base/status.h"

enum {
    UN_MOST_SPARE_SLOTS = 3
};

typedef struct un_loop {
    int64_t n_pieces;
    int64_t n_threads; /* No more than unnorm_set_threads accepts. */
    void *context;
    /* Runs for each piece, on any thread, in any order. `slot` names the memory that it may use:
     * the thread's number, below n_threads, unless there are spare slots. */
    unnorm_status (*work)(void *context, int64_t piece, int64_t slot);
    /* Optional. Runs after a piece's work, on any thread, one piece at a time, in order. Until then
     * no other piece gets its slot. */
    void (*merge)(void *context, int64_t slot);
    /* Optional, with `merge`. Up to UN_MOST_SPARE_SLOTS more for each thread let it go on while its
     * last pieces wait their turn. Slot s is that of thread s % n_threads. */
    int64_t n_spare_slots;
} un_loop;

/* Fails as the first failing piece does, with its message. */
unnorm_status un_run_loop(const un_loop *loop);

/* Asks the calling thread's interrupt check whether to go on. Not for use inside a loop's work. */
unnorm_status un_poll(void);

#endif
