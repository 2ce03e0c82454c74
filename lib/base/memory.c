#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What the process holds that is not a view of some file; 0 where the system does not say. */
static int64_t resident_pages(void) {
    char line[128] = "", *rest = line;
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file)
        return 0;
    const bool read = fgets(line, sizeof line, file);
    fclose(file);
    int64_t pages[3] = {0}; /* Mapped, resident, and resident but shared. */
    for (int i = 0; read && i < UN_COUNT(pages); i++)
        pages[i] = strtoll(rest, &rest, 10);
    return pages[1] - pages[2];
}

static unnorm_status out_of_memory(int64_t n_bytes) {
    return UN_FAIL(UNNORM_ERROR_MEMORY,
                   "out of memory: at least %.3g GB are needed; use fewer columns, components or "
                   "threads, or a smaller cache budget",
                   (double)n_bytes / 1e9);
}

/* A system that overcommits grants more than it has and kills the process on first use, so large
 * requests are compared with the machine's memory first. */
unnorm_status un_check_memory(int64_t n_bytes, int64_t already_held) {
    if (un_plus(n_bytes, already_held) < INT64_C(1) << 28)
        return UNNORM_OK;
    const int64_t page = sysconf(_SC_PAGESIZE), installed = un_times(sysconf(_SC_PHYS_PAGES), page);
    const int64_t total = un_plus(n_bytes, un_max(already_held, resident_pages() * page));
    if (total == INT64_MAX || (installed > 0 && total > installed))
        return out_of_memory(total);
    return UNNORM_OK;
}

static void *reserve(int64_t n_bytes, int64_t already_held) {
    void *memory = NULL;
    if (un_check_memory(n_bytes, already_held) != UNNORM_OK)
        return NULL;
    if (n_bytes >= 0 && posix_memalign(&memory, UN_ALIGNMENT, (size_t)un_max(n_bytes, 1)) == 0)
        return memory;
    out_of_memory(un_plus(n_bytes, already_held));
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
