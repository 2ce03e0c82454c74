#include "support.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void die(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    _Exit(fflush(stdout) == 0 ? 1 : 2);
}

void check(unnorm_status status) {
    if (status != UNNORM_OK)
        die("%s", unnorm_last_error());
}

void *allocate(int64_t n_rows, int64_t n_cols, int64_t item_bytes) {
    void *memory = calloc((size_t)n_rows, (size_t)(n_cols * item_bytes));
    if (!memory)
        die("out of memory for %" PRId64 " x %" PRId64 " values", n_rows, n_cols);
    return memory;
}

void check_writable(const char *path) {
    const bool existed = access(path, F_OK) == 0;
    FILE *file = fopen(path, "ab");
    if (!file)
        die("cannot write '%s': %s", path, strerror(errno));
    fclose(file);
    if (!existed)
        remove(path);
}

int64_t whole_number(const char *option, const char *text, int64_t least, int64_t most) {
    char *end = NULL;
    errno = 0;
    const int64_t number = strtoll(text, &end, 10);
    if (errno || end == text || *end || number < least || number > most)
        die("%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'", option, least,
            most, text);
    return number;
}

unnorm_status print_progress(void *user, int64_t iteration, double objective,
                             const unnorm_model *model) {
    (void)user;
    (void)model;
    if (iteration % 20 == 0 || iteration == 1) {
        printf("iteration %4" PRId64 "   objective %.4f\n", iteration, objective);
        fflush(stdout);
    }
    return UNNORM_OK;
}

void print_report(const unnorm_report *report) {
    printf("%s after %" PRId64 " iterations with objective %.4f\n",
           unnorm_report_stop(report) == UNNORM_STOP_CONVERGED ? "Converged" : "Stopped",
           unnorm_report_iterations(report), unnorm_report_objective(report));
    for (int64_t i = 0; unnorm_report_warning_text(report, i); i++)
        printf("note: %s\n", unnorm_report_warning_text(report, i));
}
