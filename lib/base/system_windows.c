/* Memory, threads and processes under Windows, which neither overcommits nor forks. */
#include "base/system.h"

#include <malloc.h>
#include <math.h>
#include <windows.h>

#include <psapi.h>

#include "base/sizes.h"

void *un_system_allocate(size_t n_bytes, size_t alignment) {
    return _aligned_malloc(n_bytes, alignment);
}

void un_system_release(void *memory) {
    _aligned_free(memory);
}

int64_t un_system_installed_memory(void) {
    MEMORYSTATUSEX memory = {.dwLength = sizeof memory};
    return GlobalMemoryStatusEx(&memory) ? (int64_t)memory.ullTotalPhys : INT64_MAX;
}

/* A container is a job object, whose limit may be on each process or on all together. */
int64_t un_system_container_memory(const char *root) {
    (void)root;
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION job = {0};
    if (!QueryInformationJobObject(NULL, JobObjectExtendedLimitInformation, &job, sizeof job, NULL))
        return INT64_MAX;
    const DWORD limits = job.BasicLimitInformation.LimitFlags;
    return un_min(limits & JOB_OBJECT_LIMIT_PROCESS_MEMORY ? (int64_t)job.ProcessMemoryLimit
                                                           : INT64_MAX,
                  limits & JOB_OBJECT_LIMIT_JOB_MEMORY ? (int64_t)job.JobMemoryLimit : INT64_MAX);
}

int64_t un_system_resident_memory(void) {
    PROCESS_MEMORY_COUNTERS counters = {0};
    return GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters)
               ? (int64_t)counters.PagefileUsage
               : 0;
}

bool un_system_limits_mapping(void) {
    return false;
}

bool un_system_can_map(int64_t n_bytes) {
    void *trial =
        VirtualAlloc(NULL, (size_t)un_max(n_bytes, 1), MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
    return trial && VirtualFree(trial, 0, MEM_RELEASE);
}

/* The program's header sets it. */
int64_t un_system_stack_bytes(void) {
    const IMAGE_DOS_HEADER *program = (const void *)GetModuleHandleW(NULL);
    const IMAGE_NT_HEADERS *header = (const void *)((const char *)program + program->e_lfanew);
    return (int64_t)header->OptionalHeader.SizeOfStackReserve;
}

static SRWLOCK lock = SRWLOCK_INIT;
static CONDITION_VARIABLE change = CONDITION_VARIABLE_INIT;

void un_system_lock(void) {
    AcquireSRWLockExclusive(&lock);
}

void un_system_unlock(void) {
    ReleaseSRWLockExclusive(&lock);
}

void un_system_wait(void) {
    SleepConditionVariableSRW(&change, &lock, INFINITE, 0);
}

void un_system_wake(void) {
    WakeConditionVariable(&change);
}

void un_system_yield(void) {
    SwitchToThread();
}

void un_system_sleep(int milliseconds) {
    Sleep((DWORD)milliseconds);
}

void un_system_on_fork(void (*handler)(void)) {
    (void)handler;
}

bool un_system_may_have_inherited(uintptr_t address) {
    (void)address;
    return false;
}

/* There is no lgamma_r. MinGW's lgamma does set signgam, which nothing here reads. */
double un_system_log_gamma(double x) {
    return lgamma(x); /* NOLINT(concurrency-mt-unsafe) */
}
