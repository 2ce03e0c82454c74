/* Memory, threads and processes under POSIX. What only Linux tells is unknown elsewhere. */
#define _GNU_SOURCE /* NOLINT: the C library's own switch, for dl_iterate_phdr. */
#ifndef _REENTRANT
#define _REENTRANT /* NOLINT: that of macOS, for lgamma_r. */
#endif
#include "base/system.h"

#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#ifdef __linux__
#include <link.h>
#elif defined(__APPLE__)
#include <mach/mach.h>
#endif

#include "base/sizes.h"

static bool read_first_line(const char *path, char *line, int capacity) {
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    const bool read = fgets(line, capacity, file);
    fclose(file);
    return read;
}

/* Small fits would spend a sixth of their time in glibc's posix_memalign, so this aligns what
 * malloc gives, and notes the way back just before it. The sanitizer must see the true bounds. */
#if defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__) && !defined(__clang__)

void *un_system_allocate(size_t n_bytes, size_t alignment) {
    char *block = n_bytes <= SIZE_MAX - alignment ? malloc(n_bytes + alignment) : NULL;
    if (!block)
        return NULL;
    void **memory = (void **)(block + alignment - (uintptr_t)block % alignment);
    memory[-1] = block;
    return memory;
}

void un_system_release(void *memory) {
    free(memory ? ((void **)memory)[-1] : NULL);
}

#else

void *un_system_allocate(size_t n_bytes, size_t alignment) {
    void *memory = NULL;
    return posix_memalign(&memory, alignment, n_bytes) == 0 ? memory : NULL;
}

void un_system_release(void *memory) {
    free(memory);
}

#endif

int64_t un_system_installed_memory(void) {
    const int64_t n_pages = sysconf(_SC_PHYS_PAGES);
    return n_pages > 0 ? un_times(n_pages, sysconf(_SC_PAGESIZE)) : INT64_MAX;
}

/* The least limit of a control group and those above it. A container may see its own group as the
 * top one, in which case the deeper folders do not exist. "max" means no limit. */
static int64_t least_limit(const char *root, const char *mount, char *group, const char *name) {
    int64_t least = INT64_MAX;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        *end = '\0';
        char path[2 * PATH_MAX], line[32];
        snprintf(path, sizeof path, "%s/sys/fs/cgroup%s%s/%s", root, mount, group, name);
        const int64_t limit =
            read_first_line(path, line, sizeof line) ? strtoll(line, NULL, 10) : 0;
        if (limit > 0)
            least = un_min(least, limit);
    }
    return least;
}

/* Each line is number:controllers:group, with no controllers in version 2. */
int64_t un_system_container_memory(const char *root) {
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *file = fopen(line, "re");
    if (!file)
        return INT64_MAX;
    int64_t least = INT64_MAX;
    while (fgets(line, sizeof line, file)) {
        char *controllers = strchr(line, ':');
        char *group = controllers ? strchr(++controllers, ':') : NULL;
        if (!group)
            continue;
        *group++ = '\0';
        if (!*controllers)
            least = un_min(least, least_limit(root, "", group, "memory.max"));
        else if (strstr(controllers, "memory"))
            least = un_min(least, least_limit(root, "/memory", group, "memory.limit_in_bytes"));
    }
    fclose(file);
    return least;
}

#ifdef __APPLE__
int64_t un_system_resident_memory(void) {
    task_vm_info_data_t usage;
    mach_msg_type_number_t count = TASK_VM_INFO_COUNT;
    return task_info(mach_task_self(), TASK_VM_INFO, (task_info_t)&usage, &count) == KERN_SUCCESS
               ? (int64_t)usage.phys_footprint
               : 0;
}
#else
int64_t un_system_resident_memory(void) {
    char line[128], *rest = line;
    if (!read_first_line("/proc/self/statm", line, sizeof line))
        return 0;
    int64_t pages[3] = {0}; /* Mapped, resident, and resident but shared. */
    for (int i = 0; i < UN_COUNT(pages); i++)
        pages[i] = strtoll(rest, &rest, 10);
    return (pages[1] - pages[2]) * sysconf(_SC_PAGESIZE);
}
#endif

bool un_system_limits_mapping(void) {
    struct rlimit all, writable;
    return getrlimit(RLIMIT_AS, &all) == 0 && getrlimit(RLIMIT_DATA, &writable) == 0 &&
           (all.rlim_cur != RLIM_INFINITY || writable.rlim_cur != RLIM_INFINITY);
}

bool un_system_can_map(int64_t n_bytes) {
    const size_t length = (size_t)un_max(n_bytes, 1);
    void *trial = mmap(NULL, length, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return trial != MAP_FAILED && munmap(trial, length) == 0;
}

int64_t un_system_stack_bytes(void) {
    pthread_attr_t defaults;
    size_t n_bytes = 0;
    if (pthread_attr_init(&defaults) == 0) {
        pthread_attr_getstacksize(&defaults, &n_bytes);
        pthread_attr_destroy(&defaults);
    }
    return (int64_t)n_bytes;
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t change = PTHREAD_COND_INITIALIZER;

void un_system_lock(void) {
    pthread_mutex_lock(&lock);
}

void un_system_unlock(void) {
    pthread_mutex_unlock(&lock);
}

void un_system_wait(void) {
    pthread_cond_wait(&change, &lock); /* NOLINT: the caller loops on its condition. */
}

void un_system_wake(void) {
    pthread_cond_signal(&change);
}

static void free_the_lock(void) {
    pthread_mutex_init(&lock, NULL);
    pthread_cond_init(&change, NULL);
}

__attribute__((constructor)) static void watch_for_forks(void) {
    un_system_on_fork(free_the_lock);
}

void un_system_yield(void) {
    sched_yield();
}

void un_system_sleep(int milliseconds) {
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000L}, NULL);
}

void un_system_on_fork(void (*handler)(void)) {
    pthread_atfork(NULL, NULL, handler);
}

#ifdef __linux__
/* The kernel's flags are the seventh field after the program's name, which is in parentheses. */
static bool has_forked_without_exec(void) {
    const unsigned long forked_without_exec = 0x40;
    char line[256];
    const char *field =
        read_first_line("/proc/self/stat", line, sizeof line) ? strrchr(line, ')') : NULL;
    for (int i = 0; field && i < 7; i++)
        field = strchr(field + 1, ' ');
    return field && strtoul(field, NULL, 10) & forked_without_exec;
}

/* 1 if the object holds the first of two addresses, 2 if it holds the second, and otherwise 0. */
static int which_it_holds(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    const uintptr_t *addresses = context;
    for (int which = 0; which < 2; which++)
        for (int i = 0; i < object->dlpi_phnum; i++)
            if (object->dlpi_phdr[i].p_type == PT_LOAD &&
                addresses[which] - object->dlpi_addr - object->dlpi_phdr[i].p_vaddr <
                    object->dlpi_phdr[i].p_memsz)
                return which + 1;
    return 0;
}

/* Objects are listed in the order of loading, and what a library brings in comes after it. */
bool un_system_may_have_inherited(uintptr_t address) {
    uintptr_t addresses[] = {(uintptr_t)which_it_holds, address};
    return has_forked_without_exec() && dl_iterate_phdr(which_it_holds, addresses) == 2;
}
#else
bool un_system_may_have_inherited(uintptr_t address) {
    (void)address;
    return false;
}
#endif

double un_system_log_gamma(double x) {
    int sign = 0;
    return lgamma_r(x, &sign);
}
