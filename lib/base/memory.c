#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A system that overcommits grants more than it has and kills the process on first use, so large
 * requests are compared with the machine's memory first. */
static bool exceeds_machine(int64_t n_bytes) {
    if (n_bytes < INT64_C(1) << 28)
        return false;
    const int64_t installed = un_times(sysconf(_SC_PHYS_PAGES), sysconf(_SC_PAGESIZE));
    return n_bytes == INT64_MAX || (installed > 0 && n_bytes > installed);
}

static void *reserve(int64_t n_bytes, int64_t already_held) {
    const int64_t total = un_plus(n_bytes, already_held);
    void *memory = NULL;
    if (n_bytes >= 0 && !exceeds_machine(total) &&
        posix_memalign(&memory, UN_ALIGNMENT, (size_t)un_max(n_bytes, 1)) == 0)
        return memory;
    un_set_message("out of memory: at least %.3g GB are needed; use fewer columns, components or "
                   "threads, or a smaller cache budget",
                   (double)total / 1e9);
    return NULL;
}

void *un_allocate(int64_t count, size_t item_bytes) {
    const int64_t n_bytes = un_times(count, (int64_t)item_bytes);
    void *memory = reserve(n_bytes, 0);
    return memory ? memset(memory, 0, (size_t)n_bytes) : NULL;
}

/* Each of an arena's blocks opens with a cache line that points to the block before it. */
void *un_take_uncleared(un_arena *arena, int64_t count, size_t item_bytes) {
    if (arena->status != UNNORM_OK)
        return NULL;
    const int64_t n_bytes = un_plus(un_times(count, (int64_t)item_bytes), UN_ALIGNMENT);
    void **block = reserve(n_bytes, arena->n_bytes);
    if (!block) {
        arena->status = UNNORM_ERROR_MEMORY;
        return NULL;
    }
    *block = arena->newest;
    arena->newest = block;
    arena->n_bytes += n_bytes;
    return (char *)block + UN_ALIGNMENT;
}

void *un_take(un_arena *arena, int64_t count, size_t item_bytes) {
    void *memory = un_take_uncleared(arena, count, item_bytes);
    return memory ? memset(memory, 0, (size_t)count * item_bytes) : NULL;
}

void un_arena_free(un_arena *arena) {
    while (arena->newest) {
        void **block = arena->newest;
        arena->newest = *block;
        free(block);
    }
    *arena = (un_arena){0};
}
