#include "support/allocations.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* The linker's --wrap option sends calls to the first three, and the rest to the C library. */
int watched_memalign(void **memory, size_t alignment,
                     size_t n_bytes) __asm__("__wrap_posix_memalign");
void watched_free(void *memory) __asm__("__wrap_free");
long pretended_sysconf(int name) __asm__("__wrap_sysconf");
int system_memalign(void **memory, size_t alignment,
                    size_t n_bytes) __asm__("__real_posix_memalign");
void system_free(void *memory) __asm__("__real_free");
long system_sysconf(int name) __asm__("__real_sysconf");

enum {
    MAX_HELD = 8192,
    MAX_REQUEST = 1 << 30
};

static bool watching;
static int64_t until_refusal, n_bytes_held, pretended_bytes;
static allocation_tally tally;
static struct {
    void *memory;
    int64_t n_bytes;
} held[MAX_HELD];

int watched_memalign(void **memory, size_t alignment, size_t n_bytes) {
    if (watching && (until_refusal-- == 0 || n_bytes > MAX_REQUEST)) {
        tally.refused = true;
        return ENOMEM;
    }
    const int error = system_memalign(memory, alignment, n_bytes);
    if (!watching || error)
        return error;
    if (tally.n_held == MAX_HELD)
        abort();
    held[tally.n_held].memory = *memory;
    held[tally.n_held++].n_bytes = (int64_t)n_bytes;
    n_bytes_held += (int64_t)n_bytes;
    tally.peak_bytes = n_bytes_held > tally.peak_bytes ? n_bytes_held : tally.peak_bytes;
    return 0;
}

void watched_free(void *memory) {
    for (int64_t i = watching ? tally.n_held - 1 : -1; i >= 0; i--) {
        if (held[i].memory == memory) {
            n_bytes_held -= held[i].n_bytes;
            held[i] = held[--tally.n_held];
            break;
        }
    }
    system_free(memory);
}

long pretended_sysconf(int name) {
    if (name == _SC_PHYS_PAGES && pretended_bytes)
        return pretended_bytes / system_sysconf(_SC_PAGESIZE);
    return system_sysconf(name);
}

void pretend_memory(int64_t n_bytes) {
    pretended_bytes = n_bytes;
}

void watch_allocations(int64_t refuse) {
    tally = (allocation_tally){0};
    n_bytes_held = 0;
    until_refusal = refuse;
    watching = true;
}

allocation_tally stop_watching(void) {
    watching = false;
    return tally;
}
