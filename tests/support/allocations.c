#include "support/allocations.h"

#include <stdlib.h>

#include "base/system.h"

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

void *watched_allocate(size_t n_bytes, size_t alignment) {
    if (watching && (until_refusal-- == 0 || n_bytes > MAX_REQUEST)) {
        tally.refused = true;
        return NULL;
    }
    void *memory = un_system_allocate(n_bytes, alignment);
    if (!watching || !memory)
        return memory;
    if (tally.n_held == MAX_HELD)
        abort();
    held[tally.n_held].memory = memory;
    held[tally.n_held++].n_bytes = (int64_t)n_bytes;
    n_bytes_held += (int64_t)n_bytes;
    tally.peak_bytes = n_bytes_held > tally.peak_bytes ? n_bytes_held : tally.peak_bytes;
    return memory;
}

void watched_release(void *memory) {
    for (int64_t i = watching ? tally.n_held - 1 : -1; i >= 0; i--) {
        if (held[i].memory == memory) {
            n_bytes_held -= held[i].n_bytes;
            held[i] = held[--tally.n_held];
            break;
        }
    }
    un_system_release(memory);
}

int64_t pretended_memory(void) {
    return pretended_bytes ? pretended_bytes : un_system_installed_memory();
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
