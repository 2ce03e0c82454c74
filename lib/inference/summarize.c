/* The table of a model's estimates. */
#include <math.h>
#include <stdio.h>

#include "core/parameters.h"
#include "inference/estimates.h"
#include "summary/summary.h"

enum {
    MOST_ROWS = 100000
};

/* The z with this much of the normal distribution between −z and z. */
static double normal_bound(double level) {
    double low = 0, high = 40;
    for (int i = 0; i < 64; i++) {
        const double middle = (low + high) / 2;
        *(erfc(middle / sqrt(2)) > 1 - level ? &low : &high) = middle;
    }
    return low;
}

/* To the place of the third digit of `scale`. */
static void add_number(unnorm_summary *summary, double value, double scale) {
    const int place = (int)floor(log10(scale)) - 2;
    if (place >= -7 && place <= 0 && fabs(value) < 1e9)
        un_add_cell(summary, "%.*f", -place, value);
    else
        un_add_cell(summary, "%.*e", (int)fmin(fmax(floor(log10(fabs(value))) - place, 0), 15),
                    value);
}

static void add_inference(unnorm_summary *summary, double value, double error, double bound) {
    const double p = erfc(fabs(value / error) / sqrt(2));
    add_number(summary, value, error);
    add_number(summary, error, error);
    un_add_cell(summary, "%.2f", value / error);
    if (p < 1e-4)
        un_add_cell(summary, "<0.0001");
    else
        un_add_cell(summary, "%.4f", p);
    add_number(summary, value - bound * error, error);
    add_number(summary, value + bound * error, error);
}

static void add_name(unnorm_summary *summary, const unnorm_model *model, int64_t k) {
    char name[256];
    if (unnorm_exponential_family_statistic_name(model, k, name, sizeof name) == UNNORM_OK)
        un_add_row(summary, "%s", name);
    else
        un_add_row(summary, "theta[%" PRId64 "]", k);
}

static void add_facts(unnorm_summary *summary, const unnorm_model *model) {
    static const char *const facts[][2] = {{"n_samples", "Rows"},
                                           {"n_groups", "Groups"},
                                           {"penalty", "l1 penalty"},
                                           {"criterion", "Information criterion"}};
    const char *family = NULL;
    if (unnorm_model_choice(model, "family", &family) == UNNORM_OK)
        un_add_fact(summary, "Family", "%s", family);
    un_add_fact(summary, "Columns", "%" PRId64, model->sizes[UN_N_FEATURES]);
    for (int i = 0; i < UN_COUNT(facts); i++) {
        const double *value = un_values_named(model, facts[i][0], NULL);
        if (value)
            un_add_fact(summary, facts[i][1], *value == round(*value) ? "%.15g" : "%.7g", *value);
    }
}

static void add_headings(unnorm_summary *summary, bool has_errors, double level) {
    un_add_table(summary, "", "");
    un_add_cell(summary, "Estimate");
    if (!has_errors)
        return;
    un_add_cell(summary, "Std. error");
    un_add_cell(summary, "z");
    un_add_cell(summary, "p");
    un_add_cell(summary, "%g%%", 50 * (1 - level));
    un_add_cell(summary, "%g%%", 50 * (1 + level));
}

static void note_few_rows(unnorm_summary *summary, const unnorm_model *model) {
    const double *n = un_values_named(model, "n_samples", NULL);
    const int64_t p = un_list_moved(model, NULL);
    if (n && *n < UN_FEWEST_ROWS_PER_PARAMETER * (double)p)
        un_add_note(summary,
                    "Warning: %g rows are few for %" PRId64 " parameters, so the errors, the "
                    "p-values and any criterion are probably too small.",
                    *n, p);
}

/* For a model whose parameters are filters or weights, which mean nothing one by one. */
static unnorm_status summarize_arrays(const unnorm_model *model, unnorm_summary **summary) {
    unnorm_summary *made = NULL;
    UN_TRY(un_summary_create("Unnormalised model", &made));
    un_add_fact(made, "Kind", "%s", model->kind->name);
    add_facts(made, model);
    un_add_table(made, "", "Parameters");
    un_add_cell(made, "Count");
    for (int i = 0; model->kind->arrays[i].name; i++) {
        if (model->kind->arrays[i].role == UN_PARAMETER && un_values(model, i)) {
            un_add_row(made, "%s", model->kind->arrays[i].name);
            un_add_cell(made, "%" PRId64, un_length(model, i));
        }
    }
    un_add_note(made, "This kind of model has no standard errors.");
    return un_summary_finish(made, UNNORM_OK, summary);
}

unnorm_status unnorm_summarize(const unnorm_model *model, const char *const *labels, int64_t length,
                               double level, unnorm_summary **summary) {
    UN_REQUIRE(summary);
    if (!(level > 0 && level < 1))
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "the level of confidence must be between 0 and 1, as 0.95 is, not %g",
                       level);
    un_estimates e;
    const unnorm_status status = un_estimates_of(model, &e);
    if (status == UNNORM_ERROR_UNSUPPORTED && model->kind->energy) {
        UN_TRY(un_check_labels(labels, length, 0));
        return summarize_arrays(model, summary);
    }
    UN_TRY(status);
    UN_TRY(un_check_labels(labels, length, e.count));
    const bool is_sparse = un_values_named(model, "penalty", NULL) != NULL;
    int64_t n_zeros = 0;
    for (int64_t k = 0; is_sparse && k < e.count; k++)
        n_zeros += e.values[k] == 0;
    if (e.count - n_zeros > MOST_ROWS)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "a summary lists at most 100,000 estimates, and this model has %" PRId64,
                       e.count - n_zeros);
    unnorm_summary *made = NULL;
    UN_TRY(
        un_summary_create(model->kind->quadratic ? "Exponential family" : "Custom energy", &made));
    add_facts(made, model);
    add_headings(made, e.errors != NULL, level);
    const double bound = normal_bound(level);
    for (int64_t k = 0; k < e.count; k++) {
        if (is_sparse && e.values[k] == 0)
            continue;
        if (labels)
            un_add_row(made, "%s", labels[k]);
        else
            add_name(made, model, k);
        if (e.errors && e.errors[k] > 0 && isfinite(e.errors[k])) {
            add_inference(made, e.values[k], e.errors[k], bound);
            continue;
        }
        un_add_cell(made, "%.5g", e.values[k]);
        if (e.errors)
            un_add_cell(made, "%s", isinf(e.errors[k]) ? "unknown" : "fixed");
    }
    if (n_zeros > 0)
        un_add_note(made, "The penalty set %" PRId64 " more to 0.", n_zeros);
    note_few_rows(made, model);
    if (!e.errors)
        un_add_note(made, is_sparse ? "An l1 fit has no standard errors."
                                    : "This fit left no standard errors.");
    return un_summary_finish(made, UNNORM_OK, summary);
}
