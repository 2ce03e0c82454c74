/** @file
 * Summaries of fitted models, as aligned text or as HTML. Since 1.1.
 *
 * All text is UTF-8, and is copied. It is shown as it is: in HTML it is escaped, and in either form
 * a control character becomes a space.
 */
#ifndef UNNORM_SUMMARY_H
#define UNNORM_SUMMARY_H

#include <unnorm/model.h>
#include <unnorm/report.h>

typedef struct unnorm_summary unnorm_summary;

/** Tabulates the coefficients of an exponential family, or the parameters of a custom energy. If
 * the fit found standard errors, each has a test against 0 and an interval of confidence `level`,
 * such as 0.95, both from the normal distribution.
 *
 * `labels` has a name for each of them, or is NULL for the model's own. Estimates that an l1
 * penalty set to 0 are left out, and at most 100,000 may remain. Any other unnormalised model gets
 * only a list of its arrays. */
UNNORM_API unnorm_status unnorm_summarize(const unnorm_model *model, const char *const *labels,
                                          int64_t length, double level, unnorm_summary **summary);

/** Adds a line above the tables, such as the name of the data set. */
UNNORM_API unnorm_status unnorm_summary_add_fact(unnorm_summary *summary, const char *name,
                                                 const char *text);

/** Adds a paragraph below them, such as one of the fit's warnings. */
UNNORM_API unnorm_status unnorm_summary_add_note(unnorm_summary *summary, const char *text);

/** Points `text` at the summary as lines for a fixed-width font. It lasts until the next call with
 * this summary. */
UNNORM_API unnorm_status unnorm_summary_text(unnorm_summary *summary, const char **text);

/** The same, as one HTML element. */
UNNORM_API unnorm_status unnorm_summary_html(unnorm_summary *summary, const char **text);

UNNORM_API void unnorm_summary_free(unnorm_summary *summary);

#endif
