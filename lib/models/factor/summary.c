/* The report of a factor analysis. */
#include <math.h>

#include <unnorm/factor.h>

#include "models/factor/factor.h"
#include "summary/summary.h"

enum {
    MOST_CELLS = 1000000
};

/* Without the sign of a value that rounds to zero. */
static void add_rounded(unnorm_summary *summary, double value) {
    un_add_cell(summary, "%.3f", fabs(value) < 5e-4 ? 0 : value);
}

static void start_table(unnorm_summary *summary, const char *caption, int64_t k) {
    un_add_table(summary, caption, "");
    for (int64_t a = 0; a < k; a++)
        un_add_cell(summary, "F%" PRId64, a);
}

static double result(const unnorm_model *model, int array) {
    return un_values(model, array) ? *un_values(model, array) : NAN;
}

static void add_settings(unnorm_summary *summary, const unnorm_model *model) {
    const double n = result(model, FACTOR_SAMPLE_SIZE);
    if (!isnan(n)) {
        un_add_fact(summary, "Method",
                    un_choice(model, FACTOR_METHOD) == FACTOR_MINRES ? "minimum residuals"
                                                                     : "maximum likelihood");
        un_add_fact(summary, "Rows", n == round(n) ? "%.15g" : "%.7g", n);
    }
    un_add_fact(summary, "Columns", "%" PRId64, model->sizes[UN_N_FEATURES]);
    un_add_fact(summary, "Factors", "%" PRId64, model->sizes[FACTOR_N_COMPONENTS]);
    un_add_fact(summary, "Rotation", "%s", un_factor_rotation_name(model));
}

static void add_indices(unnorm_summary *summary, const unnorm_model *model) {
    const double statistic = result(model, FACTOR_CHI_SQUARE), p = result(model, FACTOR_P_VALUE);
    const double log_likelihood = result(model, FACTOR_LOG_LIKELIHOOD);
    const double degrees = result(model, FACTOR_DEGREES_OF_FREEDOM);
    const double price = log(result(model, FACTOR_SAMPLE_SIZE));
    if (!isnan(statistic))
        un_add_fact(summary, "Chi-square", "%.2f on %.0f degrees of freedom, p %s %.4f", statistic,
                    degrees, p < 1e-4 ? "<" : "=", fmax(p, 1e-4));
    if (un_values(model, FACTOR_RMSEA))
        un_add_fact(summary, "RMSEA", "%.4f (90%% interval %.4f to %.4f)",
                    result(model, FACTOR_RMSEA), result(model, FACTOR_RMSEA_LOWER),
                    result(model, FACTOR_RMSEA_UPPER));
    if (un_values(model, FACTOR_TLI))
        un_add_fact(summary, "TLI", "%.4f", result(model, FACTOR_TLI));
    if (un_values(model, FACTOR_SRMR))
        un_add_fact(summary, "SRMR", "%.4f", result(model, FACTOR_SRMR));
    if (!isnan(log_likelihood))
        un_add_fact(summary, "BIC", "%.2f",
                    price * (double)un_factor_count_parameters(model) - 2 * log_likelihood);
    if (!isnan(statistic * price))
        un_add_fact(summary, "BIC from chi-square", "%.2f", statistic - degrees * price);
    if (isnan(statistic) && !isnan(price))
        un_add_note(summary,
                    "There is no test of fit. It needs a degree of freedom, no fixed array, and "
                    "enough rows for a covariance that is not singular. For a large table with "
                    "missing cells it also needs fit_test set to 'always'.");
}

static void add_loadings(unnorm_summary *summary, const unnorm_model *model,
                         const char *const *labels) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[FACTOR_N_COMPONENTS];
    const double *heywood = un_values(model, FACTOR_HEYWOOD);
    start_table(summary, "Standardised loadings", k);
    un_add_cell(summary, "Communality");
    un_add_cell(summary, "Uniqueness");
    for (int64_t j = 0; j < d; j++) {
        if (labels)
            un_add_row(summary, "%s", labels[j]);
        else
            un_add_row(summary, "x%" PRId64, j);
        for (int64_t a = 0; a < k; a++)
            add_rounded(summary, un_values(model, FACTOR_STANDARDIZED)[a * d + j]);
        add_rounded(summary, un_values(model, FACTOR_COMMUNALITIES)[j]);
        if (heywood && heywood[j] != 0)
            un_add_cell(summary, "at floor");
        else
            add_rounded(summary, un_values(model, FACTOR_UNIQUENESSES)[j]);
    }
}

static void add_variances(unnorm_summary *summary, const unnorm_model *model) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[FACTOR_N_COMPONENTS];
    const double *shares = un_values(model, FACTOR_VARIANCE_SHARES);
    start_table(summary, "Standardised variance explained", k);
    un_add_row(summary, "Sum");
    for (int64_t a = 0; a < k; a++)
        add_rounded(summary, shares[a] * (double)d);
    un_add_row(summary, "Share");
    for (int64_t a = 0; a < k; a++)
        add_rounded(summary, shares[a]);
    un_add_row(summary, "Cumulative");
    double total = 0;
    for (int64_t a = 0; a < k; a++)
        add_rounded(summary, total += shares[a]);
}

static void add_correlations(unnorm_summary *summary, const unnorm_model *model) {
    const int64_t k = model->sizes[FACTOR_N_COMPONENTS];
    const double *correlations = un_values(model, FACTOR_CORRELATIONS);
    bool is_oblique = false;
    for (int64_t i = 0; i < k * k; i++)
        is_oblique |= i / k != i % k && fabs(correlations[i]) > 1e-9;
    if (!is_oblique)
        return;
    start_table(summary, "Factor correlations", k);
    for (int64_t a = 0; a < k; a++) {
        un_add_row(summary, "F%" PRId64, a);
        for (int64_t b = 0; b < k; b++)
            add_rounded(summary, correlations[a * k + b]);
    }
}

unnorm_status unnorm_factor_analysis_summarize(const unnorm_model *model, const char *const *labels,
                                               int64_t length, unnorm_summary **summary) {
    UN_TRY(un_model_check_kind(model, &un_factor_analysis));
    UN_TRY(un_model_check_ready(model));
    UN_REQUIRE(summary);
    UN_TRY(un_check_labels(labels, length, model->sizes[UN_N_FEATURES]));
    if (un_length(model, FACTOR_LOADINGS) > MOST_CELLS)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "a summary lists at most 1,000,000 loadings, and this model has %" PRId64
                       "; read its arrays instead",
                       un_length(model, FACTOR_LOADINGS));
    unnorm_summary *made = NULL;
    UN_TRY(un_summary_create("Factor analysis", &made));
    add_settings(made, model);
    add_indices(made, model);
    add_loadings(made, model, labels);
    add_variances(made, model);
    add_correlations(made, model);
    return un_summary_finish(made, UNNORM_OK, summary);
}
