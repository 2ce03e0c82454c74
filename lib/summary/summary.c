#include "summary/summary.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "summary/items.h"

char *un_extend(un_buffer *b, int64_t count) {
    if (!b->failed && b->length + count >= b->capacity) {
        const int64_t capacity = 2 * (b->length + count) + 1024;
        char *larger = un_allocate(capacity, 1);
        b->failed = !larger;
        if (larger) {
            memcpy(larger, b->bytes ? b->bytes : "", (size_t)b->length);
            un_free(b->bytes);
            *b = (un_buffer){larger, b->length, capacity};
        }
    }
    if (b->failed)
        return NULL;
    b->length += count;
    return b->bytes + b->length - count;
}

static void add_formatted(unnorm_summary *summary, char sort, const char *format, va_list values) {
    va_list again;
    va_copy(again, values);
    const int64_t count = un_max(vsnprintf(NULL, 0, format, again), 0);
    va_end(again);
    char *item = un_extend(&summary->items, count + 2);
    if (!item)
        return;
    item[0] = sort;
    (void)vsnprintf(item + 1, (size_t)count + 1, format, values);
    for (char *at = item + 1; at <= item + count; at++)
        if ((unsigned char)*at < ' ' || *at == 0x7f)
            *at = ' ';
}

#define ADD_FORMATTED(summary, sort, format)                                                       \
    do {                                                                                           \
        va_list values;                                                                            \
        va_start(values, format);                                                                  \
        add_formatted(summary, sort, format, values);                                              \
        va_end(values);                                                                            \
    } while (0)

UN_PRINTF(3) static void add(unnorm_summary *summary, char sort, const char *format, ...) {
    ADD_FORMATTED(summary, sort, format);
}

unnorm_status un_summary_create(const char *title, unnorm_summary **summary) {
    *summary = un_allocate(1, sizeof **summary);
    if (!*summary)
        return UNNORM_ERROR_MEMORY;
    add(*summary, TITLE, "%s", title);
    return UNNORM_OK;
}

void un_add_fact(unnorm_summary *summary, const char *name, const char *format, ...) {
    add(summary, FACT, "%s", name);
    ADD_FORMATTED(summary, CELL, format);
}

void un_add_note(unnorm_summary *summary, const char *format, ...) {
    ADD_FORMATTED(summary, NOTE, format);
}

void un_add_table(unnorm_summary *summary, const char *caption, const char *first_heading) {
    add(summary, TABLE, "%s", caption);
    add(summary, ROW, "%s", first_heading);
}

void un_add_row(unnorm_summary *summary, const char *format, ...) {
    ADD_FORMATTED(summary, ROW, format);
}

void un_add_cell(unnorm_summary *summary, const char *format, ...) {
    ADD_FORMATTED(summary, CELL, format);
}

unnorm_status un_check_labels(const char *const *labels, int64_t length, int64_t count) {
    UN_TRY(un_check_range("length", length, 0, INT64_MAX));
    if (labels)
        UN_TRY(un_check_length("the labels", length, count));
    for (int64_t i = 0; labels && i < count; i++)
        if (!labels[i])
            return UN_FAIL(UNNORM_ERROR_ARGUMENT, "label %" PRId64 " is null", i);
    return UNNORM_OK;
}

unnorm_status un_summary_finish(unnorm_summary *summary, unnorm_status status,
                                unnorm_summary **result) {
    if (status == UNNORM_OK && summary->items.failed)
        status = UNNORM_ERROR_MEMORY;
    if (status == UNNORM_OK)
        *result = summary;
    else
        unnorm_summary_free(summary);
    return status;
}

void unnorm_summary_free(unnorm_summary *summary) {
    if (!summary)
        return;
    un_free(summary->items.bytes);
    un_free(summary->rendered.bytes);
    un_free(summary);
}

/* Takes back what was added since the items had this length, if any of it failed. */
static unnorm_status keep_additions(unnorm_summary *summary, int64_t length) {
    un_buffer *items = &summary->items;
    if (!items->failed)
        return UNNORM_OK;
    memset(items->bytes + length, 0, (size_t)(items->length - length));
    *items = (un_buffer){items->bytes, length, items->capacity};
    return UNNORM_ERROR_MEMORY;
}

unnorm_status unnorm_summary_add_fact(unnorm_summary *summary, const char *name, const char *text) {
    UN_REQUIRE(summary);
    UN_REQUIRE(name);
    UN_REQUIRE(text);
    const int64_t length = summary->items.length;
    un_add_fact(summary, name, "%s", text);
    return keep_additions(summary, length);
}

unnorm_status unnorm_summary_add_note(unnorm_summary *summary, const char *text) {
    UN_REQUIRE(summary);
    UN_REQUIRE(text);
    const int64_t length = summary->items.length;
    un_add_note(summary, "%s", text);
    return keep_additions(summary, length);
}
