/* The public calls that describe the rows' correlations, and fit no model. */
#include <math.h>
#include <string.h>

#include <unnorm/correlations.h>

#include "estimators/report.h"
#include "numeric/blas_guard.h"
#include "stats/parallel_analysis.h"
#include "stats/polychoric.h"

static unnorm_status validate(un_dataset *dataset, un_arena *arena) {
    dataset->takes_missing = true;
    UN_TRY(un_blas_reserve());
    return un_validate_rows(dataset, arena);
}

static unnorm_status report_warnings(const un_warnings *warnings, unnorm_report **report) {
    if (report) {
        UN_TRY(un_report_create(report));
        (*report)->warnings = *warnings;
    }
    return UNNORM_OK;
}

static unnorm_status correlate(un_dataset *dataset, double correction, bool smooth,
                               double *correlations, int64_t length, un_warnings *warnings) {
    UN_REQUIRE(correlations);
    UN_TRY(un_check_length("the correlations", length, dataset->n_cols * dataset->n_cols));
    if (!(correction >= 0 && isfinite(correction)))
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "correction must be finite and 0 or more, not %g",
                       correction);
    if (dataset->data->only_moments)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "polychoric correlations need the rows themselves, not their covariance");
    UN_ARENA(arena);
    UN_TRY(validate(dataset, &arena));
    return un_polychoric(dataset, correction, smooth, correlations, warnings);
}

unnorm_status unnorm_polychoric(const unnorm_data *data, double correction, int smooth,
                                double *correlations, int64_t length, unnorm_report **report) {
    if (report)
        *report = NULL;
    UN_REQUIRE(data);
    un_dataset dataset = un_dataset_of(data);
    un_warnings warnings = {0};
    UN_TRY(un_comm_finish(&dataset.comm, correlate(&dataset, correction, smooth != 0, correlations,
                                                   length, &warnings)));
    return report_warnings(&warnings, report);
}

static unnorm_status count_factors(un_dataset *dataset, const char *method,
                                   un_parallel_analysis *analysis, int64_t length,
                                   un_warnings *warnings) {
    UN_REQUIRE(method);
    analysis->is_reduced = strcmp(method, "factors") == 0;
    if (!analysis->is_reduced && strcmp(method, "components") != 0)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "method must be one of 'factors', 'components', not '%s'", method);
    UN_TRY(un_check_range("n_draws", analysis->n_draws, 1, UN_MAX_SIZE));
    if (!(analysis->quantile > 0 && analysis->quantile < 1))
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "quantile must be between 0 and 1, not %g",
                       analysis->quantile);
    UN_TRY(un_check_length("the eigenvalues", length, dataset->n_cols));
    UN_ARENA(arena);
    UN_TRY(validate(dataset, &arena));
    return un_run_parallel_analysis(dataset, analysis, warnings);
}

unnorm_status unnorm_parallel_analysis(const unnorm_data *data, const char *method, int64_t n_draws,
                                       double quantile, uint64_t seed, int64_t *n_factors,
                                       double *eigenvalues, double *thresholds, int64_t length,
                                       unnorm_report **report) {
    if (report)
        *report = NULL;
    UN_REQUIRE(data);
    UN_REQUIRE(n_factors);
    UN_REQUIRE(eigenvalues);
    UN_REQUIRE(thresholds);
    un_dataset dataset = un_dataset_of(data);
    un_warnings warnings = {0};
    un_parallel_analysis analysis = {.n_draws = n_draws, .quantile = quantile, .seed = seed};
    analysis.eigenvalues = eigenvalues;
    analysis.thresholds = thresholds;
    UN_TRY(un_comm_finish(&dataset.comm,
                          count_factors(&dataset, method, &analysis, length, &warnings)));
    *n_factors = analysis.n_factors;
    return report_warnings(&warnings, report);
}
