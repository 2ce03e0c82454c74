/* All that the library asks of the operating system. The files system_posix*.c supply it for
 * Linux and macOS, and system_windows*.c for Windows. */
#ifndef UN_BASE_SYSTEM_H
#define UN_BASE_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* Files. On Windows a path is in UTF-8. A failure leaves its cause in errno. */

/* Opens a file, pipe or device for reading bytes, or returns NULL. `length` is −1 unless it is an
 * ordinary file. */
FILE *un_system_open(const char *path, int64_t *length);

/* Has the effect of opening `path` for writing and writing the bytes: permissions hold, links are
 * followed, and a file keeps its owner and attributes. Wherever a rename can have that effect, an
 * old file stays whole until the new one is on disk. */
bool un_system_write(const char *path, const void *bytes, size_t length);

/* Memory, in bytes. */

/* NULL if there is none to be had. */
void *un_system_allocate(size_t n_bytes, size_t alignment);
void un_system_release(void *memory);

/* What the machine has; INT64_MAX if that is unknown. */
int64_t un_system_installed_memory(void);

/* The least limit of the containers that the process is in; INT64_MAX for none. The system's own
 * files are looked for under `root`, which is "" outside tests. */
int64_t un_system_container_memory(const char *root);

/* What the process holds that is not a view of some file; 0 if that is unknown. */
int64_t un_system_resident_memory(void);

/* Whether the process has a limit on its address space, such as `ulimit -v`. */
bool un_system_limits_mapping(void);

/* Whether so much more address space would be granted now. */
bool un_system_can_map(int64_t n_bytes);

/* The address space that a new thread takes. */
int64_t un_system_stack_bytes(void);

/* Threads and processes. */

/* The library's one lock, which is free in the child of a fork. Its holder may wait, which releases
 * it until another thread calls un_system_wake. */
void un_system_lock(void);
void un_system_unlock(void);
void un_system_wait(void);
void un_system_wake(void);

void un_system_sleep(int milliseconds);

/* Lets any other thread that is ready have this processor. */
void un_system_yield(void);

/* Has `handler` run in the child of each later fork. */
void un_system_on_fork(void (*handler)(void));

/* Whether this process is the child of a fork, and had the code at `address` before it had this
 * library. That code may then count on threads that only the parent has. */
bool un_system_may_have_inherited(uintptr_t address);

/* Other libraries. */

/* log |Γ(x)|, for any thread. POSIX's lgamma writes a global, and Windows has no lgamma_r. */
double un_system_log_gamma(double x);

/* Whether a function that is declared weak may be missing, and is then null. Otherwise each is
 * bound to one library at link time, and the build says which there are. */
#ifdef __ELF__
#define UN_SYSTEM_HAS_WEAK_SYMBOLS
#endif

#endif
