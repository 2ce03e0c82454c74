#include "base/threads.h"

#include <stdatomic.h>
#include <stdio.h>

#ifdef _OPENMP
#include <omp.h>
#endif

#include "base/sizes.h"
#include "base/system.h"

enum {
    MAX_THREADS = 1024,
    MAX_SLOTS = MAX_THREADS * (1 + UN_MOST_SPARE_SLOTS),
    TRIES_BEFORE_SLEEPING = 10000 /* A few milliseconds, beside which a sleep is short. */
};

static _Thread_local int64_t requested_threads;
static _Thread_local unnorm_interrupt_fn interrupt_check;
static _Thread_local void *interrupt_user;

/* libgomp's threads do not survive a fork, and a child that waits for them hangs. The fork
 * may have come before this library was loaded. */
static bool forked;

static void note_fork(void) {
    forked = true;
}

__attribute__((constructor)) static void watch_for_forks(void) {
    un_system_on_fork(note_fork);
#ifdef _OPENMP
    forked = un_system_may_have_inherited((uintptr_t)omp_get_max_threads);
#endif
}

unnorm_status unnorm_set_threads(int64_t n_threads) {
    UN_TRY(un_check_range("n_threads", n_threads, 0, MAX_THREADS));
    requested_threads = n_threads;
    return UNNORM_OK;
}

int64_t unnorm_threads(void) {
#ifdef _OPENMP
    if (!forked)
        return requested_threads ? requested_threads : un_min(omp_get_max_threads(), MAX_THREADS);
#endif
    return 1;
}

void unnorm_set_interrupt(unnorm_interrupt_fn check, void *user) {
    interrupt_check = check;
    interrupt_user = user;
}

unnorm_status un_poll(void) {
    if (!interrupt_check)
        return UNNORM_OK;
    return un_callback_status(interrupt_check(interrupt_user), "interrupt");
}

#ifdef _OPENMP
typedef struct first_failure {
    _Atomic int64_t piece;
    unnorm_status status;
    char message[UN_MESSAGE_BYTES];
} first_failure;

/* Pieces before a failed one still run, so that the failure reported is the same every time. */
static void attempt(const un_loop *loop, int64_t piece, int64_t slot, first_failure *failure) {
    if (piece > failure->piece)
        return;
    const unnorm_status status = loop->work(loop->context, piece, slot);
    if (status == UNNORM_OK)
        return;
#pragma omp critical(unnorm_failure)
    if (piece < failure->piece) {
        failure->piece = piece;
        failure->status = status;
        snprintf(failure->message, sizeof failure->message, "%s", unnorm_last_error());
    }
}

/* libgomp ends the process if it cannot start a thread, so the stacks of those that the last loop
 * did not leave running must fit, with as much again to spare. */
static int threads_that_fit(int wanted) {
    static _Thread_local int n_running = 1;
    if (wanted <= n_running ||
        un_system_can_map(2 * un_system_stack_bytes() * (wanted - n_running)))
        n_running = wanted;
    return n_running;
}

/* A piece has a slot before it is taken, so no more than n_slots are ever taken and not merged. */
typedef struct merge_queue {
    int64_t n_slots;
    _Atomic int64_t n_taken;
    _Atomic bool is_busy[MAX_SLOTS];
    omp_lock_t lock; /* For the rest. */
    int64_t n_merged;
    int16_t finished[MAX_SLOTS]; /* At piece % n_slots: the piece's slot, or −1. */
} merge_queue;

static int64_t wait_for_slot(const un_loop *loop, merge_queue *queue) {
    for (int64_t n_tries = 0;; n_tries++) {
        for (int64_t slot = omp_get_thread_num(); slot < queue->n_slots; slot += loop->n_threads)
            if (!queue->is_busy[slot]) {
                queue->is_busy[slot] = true;
                return slot;
            }
        if (n_tries < TRIES_BEFORE_SLEEPING)
            un_system_yield();
        else
            un_system_sleep(1);
    }
}

/* Whichever thread finishes the earliest piece merges all that were waiting for it. OpenMP's own
 * ordered loop would hold every thread to the pace of the slowest. */
static void work_and_merge(const un_loop *loop, merge_queue *queue, first_failure *failure) {
    while (queue->n_taken < loop->n_pieces) {
        const int64_t slot = wait_for_slot(loop, queue), piece = queue->n_taken++;
        if (piece >= loop->n_pieces)
            return;
        attempt(loop, piece, slot, failure);
        omp_set_lock(&queue->lock);
        queue->finished[piece % queue->n_slots] = (int16_t)slot;
        for (int16_t *next; *(next = &queue->finished[queue->n_merged % queue->n_slots]) >= 0;) {
            if (queue->n_merged++ < failure->piece)
                loop->merge(loop->context, *next);
            queue->is_busy[*next] = false;
            *next = -1;
        }
        omp_unset_lock(&queue->lock);
    }
}

static void run_and_merge(const un_loop *loop, int n_threads, first_failure *failure) {
    merge_queue queue;
    queue.n_slots = loop->n_threads * (1 + loop->n_spare_slots);
    queue.n_merged = 0;
    atomic_init(&queue.n_taken, 0);
    for (int64_t i = 0; i < queue.n_slots; i++) {
        atomic_init(&queue.is_busy[i], false);
        queue.finished[i] = -1;
    }
    omp_init_lock(&queue.lock);
#pragma omp parallel num_threads(n_threads)
    work_and_merge(loop, &queue, failure);
    omp_destroy_lock(&queue.lock);
}

static unnorm_status run_in_parallel(const un_loop *loop, int n_threads) {
    first_failure failure = {.piece = INT64_MAX};
    if (loop->merge) {
        run_and_merge(loop, n_threads, &failure);
    } else {
#pragma omp parallel for schedule(dynamic) num_threads(n_threads)
        for (int64_t piece = 0; piece < loop->n_pieces; piece++)
            attempt(loop, piece, omp_get_thread_num(), &failure);
    }
    return failure.status == UNNORM_OK ? UNNORM_OK : UN_FAIL(failure.status, "%s", failure.message);
}
#endif

unnorm_status un_run_loop(const un_loop *loop) {
#ifdef _OPENMP
    if (loop->n_threads > 1 && loop->n_pieces > 1)
        return run_in_parallel(loop,
                               threads_that_fit((int)un_min(loop->n_threads, loop->n_pieces)));
#endif
    for (int64_t piece = 0; piece < loop->n_pieces; piece++) {
        UN_TRY(loop->work(loop->context, piece, 0));
        if (loop->merge)
            loop->merge(loop->context, 0);
    }
    return UNNORM_OK;
}
