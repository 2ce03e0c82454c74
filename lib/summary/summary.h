/* Building a summary: a title, then facts, tables and notes, each sort in the order it was added.
 *
 * Like an arena, a summary remembers its first failure, so only un_summary_finish needs checking.
 */
#ifndef UN_SUMMARY_SUMMARY_H
#define UN_SUMMARY_SUMMARY_H

#include <unnorm/summary.h>

#include "base/status.h"

unnorm_status un_summary_create(const char *title, unnorm_summary **summary);

void un_add_fact(unnorm_summary *summary, const char *name, const char *format, ...) UN_PRINTF(3);
void un_add_note(unnorm_summary *summary, const char *format, ...) UN_PRINTF(2);

/* Starts a table, and its row of headings. `caption` may be empty. */
void un_add_table(unnorm_summary *summary, const char *caption, const char *first_heading);

/* Starts a row with its name. */
void un_add_row(unnorm_summary *summary, const char *format, ...) UN_PRINTF(2);

/* Adds a heading or a value to the present row. Values line up at their decimal points. */
void un_add_cell(unnorm_summary *summary, const char *format, ...) UN_PRINTF(2);

/* Fails unless the caller's `labels` are NULL, or `count` strings. */
unnorm_status un_check_labels(const char *const *labels, int64_t length, int64_t count);

/* Hands the summary to `result` if it and `status` are sound, and otherwise frees it. */
unnorm_status un_summary_finish(unnorm_summary *summary, unnorm_status status,
                                unnorm_summary **result);

#endif
