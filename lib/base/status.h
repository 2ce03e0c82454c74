/* Failing with a message, and warning without failing. */
#ifndef UN_BASE_STATUS_H
#define UN_BASE_STATUS_H

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>

#include <unnorm/report.h>
#include <unnorm/status.h>

/* To GCC, plain `printf` means the target's own dialect, which may predate C99. */
#ifdef __clang__
#define UN_PRINTF(index) __attribute__((format(printf, index, (index) + 1)))
#else
#define UN_PRINTF(index) __attribute__((format(gnu_printf, index, (index) + 1)))
#endif

enum {
    UN_MESSAGE_BYTES = 768,
    UN_MAX_WARNINGS = 16
};

/* Sets this thread's message. The arguments may include the present one. errno is kept. */
void un_set_message(const char *format, ...) UN_PRINTF(1);

#define UN_FAIL(status, ...) (un_set_message(__VA_ARGS__), (status))

#define UN_TRY(call)                                                                               \
    do {                                                                                           \
        const unnorm_status un_tried = (call);                                                     \
        if (un_tried != UNNORM_OK)                                                                 \
            return un_tried;                                                                       \
    } while (0)

#define UN_REQUIRE(pointer)                                                                        \
    do {                                                                                           \
        if (!(pointer))                                                                            \
            return UN_FAIL(UNNORM_ERROR_ARGUMENT, "the argument '%s' is null", #pointer);          \
    } while (0)

/* Turns what one of the caller's callbacks returned into OK, CANCELLED or ERROR_CALLBACK. */
unnorm_status un_callback_status(unnorm_status returned, const char *callback);

/* A list for a message, such as "'a', 'b', 'c'". Start from {0}; what does not fit is cut. */
typedef struct un_list {
    char text[UN_MESSAGE_BYTES / 2];
} un_list;

void un_list_add(un_list *list, const char *format, ...) UN_PRINTF(2);

typedef struct un_warnings {
    int64_t count;
    unnorm_warning kinds[UN_MAX_WARNINGS];
    char texts[UN_MAX_WARNINGS][UN_MESSAGE_BYTES];
} un_warnings;

/* Records a warning. Those past UN_MAX_WARNINGS are dropped, so gather like ones into one. */
void un_warn(un_warnings *warnings, unnorm_warning kind, const char *format, ...) UN_PRINTF(3);

#endif
