/* Allocation. All memory is aligned to a cache line, and zeroed unless the name says otherwise. */
#ifndef UN_BASE_MEMORY_H
#define UN_BASE_MEMORY_H

#include "base/sizes.h"

enum {
    UN_ALIGNMENT = 64
};

/* Fails if the machine or container has no room for `n_bytes` more, beside what the process is
 * using, or beside `already_held` if that is greater. */
unnorm_status un_check_memory(int64_t n_bytes, int64_t already_held);

/* Whether `n_bytes` more could be had, for memory that the caller can do without. */
bool un_has_room(int64_t n_bytes);

/* Returns NULL, and leaves a message, if `count` items do not fit. Only un_free can release it. */
void *un_allocate(int64_t count, size_t item_bytes);
void un_free(void *memory);

/* Owns a group of arrays. After one request fails so do the rest, so that a function can ask for
 * all its arrays and then check `status` once. Start from {0}. */
typedef struct un_arena {
    void *newest;
    int64_t n_bytes;
    unnorm_status status;
} un_arena;

void *un_take(un_arena *arena, int64_t count, size_t item_bytes);
void *un_take_uncleared(un_arena *arena, int64_t count, size_t item_bytes);
void un_arena_free(un_arena *arena);

/* Declares an arena that is freed on every way out of the enclosing block. */
#define UN_ARENA(name) __attribute__((cleanup(un_arena_free))) un_arena name = {0}

static inline double *un_vector(un_arena *arena, int64_t length) {
    return un_take(arena, length, sizeof(double));
}

static inline double *un_matrix(un_arena *arena, int64_t n_rows, int64_t n_cols) {
    return un_vector(arena, un_times(n_rows, n_cols));
}

#endif
