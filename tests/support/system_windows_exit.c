/* Ends a suite without unloading its DLLs. Windows first kills the other threads, and if one of
 * libgomp's was just ending, with a lock of winpthreads, libgomp's destructor waits for ever. */
#include <stdio.h>
#include <windows.h>

/* The linker's --wrap option puts the first in place of main, which becomes the second. */
int run_and_end(int argc, char **argv) __asm__("__wrap_main");
int suite_main(int argc, char **argv) __asm__("__real_main");

int run_and_end(int argc, char **argv) {
    const int status = suite_main(argc, argv);
    fflush(NULL);
    TerminateProcess(GetCurrentProcess(), (UINT)status);
    return status;
}
