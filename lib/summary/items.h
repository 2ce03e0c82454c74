/* How a summary is held. */
#ifndef UN_SUMMARY_ITEMS_H
#define UN_SUMMARY_ITEMS_H

#include "summary/summary.h"

/* An item is one of these letters and then a string. A fact's text is a cell. */
enum {
    TITLE = 'H',
    FACT = 'F',
    TABLE = 'T',
    ROW = 'R',
    CELL = 'C',
    NOTE = 'N'
};

typedef struct un_buffer {
    char *bytes; /* A NUL follows them. */
    int64_t length, capacity;
    bool failed;
} un_buffer;

struct unnorm_summary {
    un_buffer items, rendered;
};

/* Makes room for `count` more bytes, all NUL, and gives their place; or NULL after a failure. */
char *un_extend(un_buffer *b, int64_t count);

#endif
