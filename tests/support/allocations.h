/* Making the library's allocations fail, and counting what it holds. For one thread only. */
#ifndef TESTS_ALLOCATIONS_H
#define TESTS_ALLOCATIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct allocation_tally {
    bool refused;
    int64_t n_held, peak_bytes;
} allocation_tally;

/* Starts counting. Request number `refuse`, from 0, fails, unless that is −1; so does any request
 * for more than a gigabyte. */
void watch_allocations(int64_t refuse);
allocation_tally stop_watching(void);

/* Tells the library that the machine has this much memory; 0 for the truth. */
void pretend_memory(int64_t n_bytes);

/* What the tests' copy of memory.c calls in place of the system. */
void *watched_allocate(size_t n_bytes, size_t alignment);
void watched_release(void *memory);
int64_t pretended_memory(void);

#endif
