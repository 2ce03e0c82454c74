#include "base/status.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <unnorm/version.h>

static _Thread_local char message[UN_MESSAGE_BYTES];

const char *unnorm_version(void) {
    return UNNORM_VERSION;
}

const char *unnorm_last_error(void) {
    return message;
}

void un_set_message(const char *format, ...) {
    const int error = errno;
    char text[UN_MESSAGE_BYTES] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(message, text, sizeof text);
    errno = error;
}

unnorm_status un_callback_status(unnorm_status returned, const char *callback) {
    if (returned == UNNORM_OK)
        return UNNORM_OK;
    if (returned == UNNORM_CANCELLED)
        return UN_FAIL(UNNORM_CANCELLED, "cancelled by the %s callback", callback);
    return UN_FAIL(UNNORM_ERROR_CALLBACK, "the %s callback failed with status %d", callback,
                   (int)returned);
}

void un_list_add(un_list *list, const char *format, ...) {
    size_t used = strlen(list->text);
    if (used > 0) {
        snprintf(list->text + used, sizeof list->text - used, ", ");
        used = strlen(list->text);
    }
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(list->text + used, sizeof list->text - used, format, arguments);
    va_end(arguments);
}

void un_warn(un_warnings *warnings, unnorm_warning kind, const char *format, ...) {
    if (warnings->count == UN_MAX_WARNINGS)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warnings->texts[warnings->count], UN_MESSAGE_BYTES, format, arguments);
    va_end(arguments);
    warnings->kinds[warnings->count++] = kind;
}
