#include "base/memory.h"

#include <stdatomic.h>
#include <string.h>

#include "base/system.h"

static const int64_t LARGE_BYTES = INT64_C(1) << 28;

/* A container's limit is slow to read, so it is read again only for a request that could matter. */
static int64_t container_limit(int64_t n_bytes) {
    static _Atomic int64_t limit;
    if (n_bytes >= un_min(LARGE_BYTES, limit / 16))
        limit = un_system_container_memory("");
    return limit;
}

/* A system that overcommits grants more than it has and kills the process on first use, so large
 * requests are compared with its memory first. Gives the limit that `total` would pass, or 0. */
static int64_t limit_passed(int64_t n_bytes, int64_t already_held, int64_t *total) {
    const int64_t container = container_limit(n_bytes);
    *total = un_plus(n_bytes, already_held);
    if (*total < un_min(LARGE_BYTES, container / 16))
        return 0;
    *total = un_plus(n_bytes, un_max(already_held, un_system_resident_memory()));
    const int64_t limit = un_min(container, un_system_installed_memory());
    return *total >= limit ? limit : 0;
}

static unnorm_status out_of_memory(int64_t n_bytes, const char *obstacle) {
    return UN_FAIL(UNNORM_ERROR_MEMORY,
                   "out of memory: at least %.3g GB are needed%s; use fewer columns, components or "
                   "threads, or a smaller cache budget",
                   (double)n_bytes / 1e9, obstacle);
}

unnorm_status un_check_memory(int64_t n_bytes, int64_t already_held) {
    int64_t total = 0;
    const int64_t limit = limit_passed(n_bytes, already_held, &total);
    if (limit == 0)
        return UNNORM_OK;
    return out_of_memory(
        total, limit < un_system_installed_memory() ? ", which is over the container's limit" : "");
}

bool un_has_room(int64_t n_bytes) {
    int64_t total = 0;
    return limit_passed(n_bytes, 0, &total) == 0 &&
           (!un_system_limits_mapping() || un_system_can_map(n_bytes));
}

static void *reserve(int64_t n_bytes, int64_t already_held) {
    if (un_check_memory(n_bytes, already_held) != UNNORM_OK)
        return NULL;
    void *memory =
        n_bytes < 0 ? NULL : un_system_allocate((size_t)un_max(n_bytes, 1), UN_ALIGNMENT);
    if (!memory)
        out_of_memory(un_plus(n_bytes, already_held),
                      un_system_limits_mapping() ? ", under a limit on the address space" : "");
    return memory;
}

void *un_allocate(int64_t count, size_t item_bytes) {
    const int64_t n_bytes = un_times(count, (int64_t)item_bytes);
    void *memory = reserve(n_bytes, 0);
    return memory ? memset(memory, 0, (size_t)n_bytes) : NULL;
}

void un_free(void *memory) {
    un_system_release(memory);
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
        un_free(block);
    }
    *arena = (un_arena){0};
}
