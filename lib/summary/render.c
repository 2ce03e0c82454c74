/* A summary as aligned text, and as HTML. */
#include <string.h>

#include "base/memory.h"
#include "summary/items.h"

enum {
    NOTE_WIDTH = 80
};

static void append(un_buffer *b, const char *text, int64_t count) {
    char *place = un_extend(b, count);
    if (place)
        memcpy(place, text, (size_t)count);
}

static void put(un_buffer *b, const char *text) {
    append(b, text, (int64_t)strlen(text));
}

static void repeat(un_buffer *b, char letter, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        append(b, &letter, 1);
}

static const char *after(const char *item) {
    return item + strlen(item) + 1;
}

#define FOR_EACH_ITEM(item, first, sort)                                                           \
    for (const char *item = (first); *(item); (item) = after(item))                                \
        if (*(item) == (sort))

static bool is_in_table(const char *item) {
    return *item == ROW || *item == CELL;
}

/* In a fixed-width font, an accent takes no room, and an East Asian character twice the usual. */
static int64_t width_of(const char *text, size_t n_bytes) {
    const unsigned char *at = (const unsigned char *)text, *end = at + n_bytes;
    int64_t width = 0;
    while (at < end) {
        uint32_t c = *at++;
        c &= c >= 0xf0 ? 0x07 : c >= 0xe0 ? 0x0f : c >= 0xc0 ? 0x1f : 0x7f;
        while (at < end && (*at & 0xc0) == 0x80)
            c = c << 6 | (*at++ & 0x3fU);
        const bool is_wide = (c >= 0x2e80 && c < 0xa4d0) || (c >= 0xac00 && c < 0xd7a4) ||
                             (c > 0xff00 && c <= 0xff60) || c >= 0x1f300;
        width += c >= 0x300 && c < 0x370 ? 0 : 1 + is_wide;
    }
    return width;
}

static int64_t item_width(const char *item) {
    return width_of(item + 1, strlen(item + 1));
}

static int64_t width_before_point(const char *item) {
    return width_of(item + 1, strcspn(item + 1, strpbrk(item + 1, "0123456789") ? ".e" : ""));
}

/* The room that a column's values need before their decimal points and after, and its own width. */
typedef struct column {
    int64_t before, after, width;
} column;

static void measure_columns(const char *table, column *columns) {
    int64_t row = -1, j = 0;
    for (const char *item = after(table); is_in_table(item); item = after(item)) {
        row += *item == ROW;
        j = *item == ROW ? 0 : j + 1;
        column *c = &columns[j];
        if (row > 0 && j > 0) {
            c->before = un_max(c->before, width_before_point(item));
            c->after = un_max(c->after, item_width(item) - width_before_point(item));
        }
        c->width = un_max(un_max(c->width, item_width(item)), c->before + c->after);
    }
}

static void put_table(un_buffer *b, const char *table) {
    int64_t n_items = 0, total = 0;
    for (const char *item = after(table); is_in_table(item); item = after(item)) {
        n_items = *item == ROW ? 1 : n_items + 1;
        total = un_max(total, n_items);
    }
    column *columns = un_allocate(total, sizeof *columns);
    b->failed |= !columns;
    if (!columns)
        return;
    measure_columns(table, columns);
    put(b, "\n");
    put(b, table + 1);
    put(b, table[1] ? "\n" : "");
    /* Spaces are written only once something follows them. */
    int64_t row = -1, j = 0, written = 0, edge = 0;
    for (const char *item = after(table); is_in_table(item); item = after(item)) {
        row += *item == ROW;
        j = *item == ROW ? 0 : j + 1;
        edge = (j > 0 ? edge + 2 : 0) + columns[j].width;
        const int64_t start = j == 0     ? 0
                              : row == 0 ? edge - item_width(item)
                                         : edge - columns[j].after - width_before_point(item);
        if (item[1]) {
            repeat(b, ' ', start - written);
            put(b, item + 1);
            written = start + item_width(item);
        }
        if (*after(item) != CELL) {
            put(b, "\n");
            repeat(b, '-', row == 0 ? edge : 0);
            put(b, row == 0 ? "\n" : "");
            written = 0;
        }
    }
    un_free(columns);
}

static void put_wrapped(un_buffer *b, const char *text) {
    for (int64_t written = 0; *text; text += *text == ' ') {
        const size_t n_bytes = strcspn(text, " ");
        const int64_t width = width_of(text, n_bytes);
        const bool fits = written + 1 + width <= NOTE_WIDTH;
        put(b, written == 0 ? "" : fits ? " " : "\n");
        written = written > 0 && fits ? written + 1 + width : width;
        append(b, text, (int64_t)n_bytes);
        text += n_bytes;
    }
    put(b, "\n");
}

static void put_text(un_buffer *b, const char *items) {
    int64_t width = 0;
    FOR_EACH_ITEM (fact, items, FACT)
        width = un_max(width, item_width(fact));
    put(b, items + 1);
    put(b, width > 0 ? "\n\n" : "\n");
    FOR_EACH_ITEM (fact, items, FACT) {
        put(b, fact + 1);
        repeat(b, ' ', width + 2 - item_width(fact));
        put(b, after(fact) + 1);
        put(b, "\n");
    }
    FOR_EACH_ITEM (table, items, TABLE)
        put_table(b, table);
    FOR_EACH_ITEM (note, items, NOTE) {
        put(b, "\n");
        put_wrapped(b, note + 1);
    }
}

/* A notebook would set text between dollar signs as mathematics, unless they are in elements of
 * their own. */
static void put_element(un_buffer *b, const char *open, const char *item, const char *close) {
    static const char special[] = "&<>\"'$";
    static const char *const escaped[] = {"&amp;",  "&lt;",  "&gt;",
                                          "&quot;", "&#39;", "<span>$</span>"};
    put(b, open);
    for (const char *at = item + 1; *at; at++) {
        const char *found = strchr(special, *at);
        if (found)
            put(b, escaped[found - special]);
        else
            append(b, at, 1);
    }
    put(b, close);
}

#define ROW_HEADING "<tr><th scope=\"row\" style=\"text-align:left\">"

static void put_html_table(un_buffer *b, const char *table) {
    put(b, "<table>\n");
    if (table[1])
        put_element(b, "<caption>", table, "</caption>\n");
    int64_t row = -1;
    for (const char *item = after(table); is_in_table(item); item = after(item)) {
        row += *item == ROW;
        if (row == 0)
            put_element(b, *item == ROW ? "<tr><th scope=\"col\">" : "<th scope=\"col\">", item,
                        "</th>");
        else if (*item == ROW)
            put_element(b, ROW_HEADING, item, "</th>");
        else
            put_element(b, "<td style=\"text-align:right\">", item, "</td>");
        put(b, *after(item) == CELL ? "" : "</tr>\n");
    }
    put(b, "</table>\n");
}

static void put_html(un_buffer *b, const char *items) {
    put_element(b, "<div class=\"unnorm-summary\">\n<p><b>", items, "</b></p>\n<table>\n");
    FOR_EACH_ITEM (fact, items, FACT) {
        put_element(b, ROW_HEADING, fact, "</th>");
        put_element(b, "<td style=\"text-align:left\">", after(fact), "</td></tr>\n");
    }
    put(b, "</table>\n");
    FOR_EACH_ITEM (table, items, TABLE)
        put_html_table(b, table);
    FOR_EACH_ITEM (note, items, NOTE)
        put_element(b, "<p>", note, "</p>\n");
    put(b, "</div>\n");
}

static unnorm_status render(unnorm_summary *summary,
                            void (*put_all)(un_buffer *b, const char *items), const char **text) {
    UN_REQUIRE(summary);
    UN_REQUIRE(text);
    un_free(summary->rendered.bytes);
    summary->rendered = (un_buffer){0};
    put_all(&summary->rendered, summary->items.bytes);
    *text = summary->rendered.bytes;
    return summary->rendered.failed ? UNNORM_ERROR_MEMORY : UNNORM_OK;
}

unnorm_status unnorm_summary_text(unnorm_summary *summary, const char **text) {
    return render(summary, put_text, text);
}

unnorm_status unnorm_summary_html(unnorm_summary *summary, const char **text) {
    return render(summary, put_html, text);
}
