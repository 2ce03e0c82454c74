/* Each restriction is divided by its standard error, so that the rank of their covariance does not
 * depend on units. */
#include <unnorm/wald.h>

#include <math.h>

#include "estimators/report.h"
#include "inference/estimates.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"
#include "stats/chi_square.h"

/* A variance below this share of the sum of its terms is rounding error. */
static const double NEGLIGIBLE = 1e-11;

/* Along a direction of no variance, a departure beyond this share of the whole is real. */
static const double MOST_DEPARTURE = 1e-5;

/* With q restrictions and fewer than this times q^(3/2) rows or groups, a test at 5% rejects about
 * a tenth of true hypotheses or more. */
static const double FEWEST_SAMPLES = 5;

enum {
    MOST_RESTRICTIONS = 6000
};

/* Writes the correlations of Rθ, and (Rθ − r) over its standard errors. */
static unnorm_status standardize(const un_estimates *e, int64_t m, const double *restrictions,
                                 const double *targets, double *correlations, double *z) {
    const int64_t p = e->count;
    UN_ARENA(arena);
    double *products = un_matrix(&arena, m, p), *errors = un_vector(&arena, m);
    double *known = un_matrix(&arena, p, p);
    UN_TRY(arena.status);
    for (int64_t i = 0; i < p * p; i++)
        known[i] = isfinite(e->covariance[i]) ? e->covariance[i] : 0;
    un_gemm_f64(UN_A_B, m, p, p, restrictions, known, 0, products);
    un_gemm_f64(UN_A_BT, m, m, p, products, restrictions, 0, correlations);
    for (int64_t i = 0; i < m; i++) {
        const double *row = restrictions + i * p;
        double terms = 0;
        for (int64_t k = 0; k < p; k++) {
            if (row[k] != 0 && !isfinite(e->covariance[k * p + k]))
                return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                               "restriction %" PRId64 " involves parameter %" PRId64
                               ", which the data do not determine",
                               i, k);
            terms += row[k] * row[k] * known[k * p + k];
        }
        z[i] = un_dot(p, row, e->values) - (targets ? targets[i] : 0);
        if (!isfinite(z[i] + terms))
            return UN_FAIL(UNNORM_ERROR_ARGUMENT, "restriction %" PRId64 " is not finite", i);
        if (correlations[i * m + i] <= NEGLIGIBLE * terms)
            return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                           "restriction %" PRId64 " cannot be tested, because it does not vary: it "
                           "is empty, or about what the fit held fixed; leave it out",
                           i);
        errors[i] = sqrt(correlations[i * m + i]);
        z[i] /= errors[i];
    }
    for (int64_t i = 0; i < m * m; i++)
        correlations[i] /= errors[i / m] * errors[i % m];
    return UNNORM_OK;
}

static unnorm_status make_report(const unnorm_model *model, int64_t rank, unnorm_report **report) {
    UN_TRY(un_report_create(report));
    const double *n_groups = un_values_named(model, "n_groups", NULL);
    const double *count = n_groups ? n_groups : un_values_named(model, "n_samples", NULL);
    const double needed = ceil(FEWEST_SAMPLES * pow((double)rank, 1.5));
    if (count && *count < needed)
        un_warn(&(*report)->warnings, UNNORM_WARNING_SAMPLE_SIZE,
                "the p-value is too small, because the test has %" PRId64
                " degrees of freedom and needs about %.0f %s, not %g; test fewer restrictions",
                rank, needed, n_groups ? "groups" : "rows", *count);
    return UNNORM_OK;
}

unnorm_status unnorm_wald_test(const unnorm_model *model, const double *restrictions,
                               int64_t n_rows, int64_t length, const double *targets,
                               double *statistic, int64_t *degrees_of_freedom, double *p_value,
                               unnorm_report **report) {
    if (report)
        *report = NULL;
    UN_REQUIRE(restrictions);
    UN_REQUIRE(statistic);
    UN_REQUIRE(degrees_of_freedom);
    UN_REQUIRE(p_value);
    un_estimates estimates;
    UN_TRY(un_estimates_of(model, &estimates));
    if (!estimates.covariance)
        return UN_FAIL(UNNORM_ERROR_STATE,
                       "a Wald test needs the covariance of the estimates, and this fit left none; "
                       "a large fit finds it only if standard errors are asked for, an l1 fit has "
                       "none, and the fit's warnings may give another cause");
    UN_TRY(un_check_range("the number of restrictions", n_rows, 1, MOST_RESTRICTIONS));
    UN_TRY(un_check_length("the restrictions", length, n_rows * estimates.count));
    UN_ARENA(arena);
    double *axes = un_matrix(&arena, n_rows, n_rows), *variances = un_vector(&arena, n_rows);
    double *z = un_vector(&arena, n_rows);
    UN_TRY(arena.status);
    UN_TRY(standardize(&estimates, n_rows, restrictions, targets, axes, z));
    UN_TRY(un_symmetric_eigen(n_rows, axes, variances));
    double sum = 0;
    int64_t rank = 0;
    for (int64_t i = 0; i < n_rows; i++) {
        const double departure = un_dot(n_rows, axes + i * n_rows, z);
        if (variances[i] > NEGLIGIBLE * variances[n_rows - 1]) {
            sum += departure * departure / variances[i];
            rank++;
        } else if (fabs(departure) > MOST_DEPARTURE * fmax(un_norm(n_rows, z), 1)) {
            return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                           "the restrictions cannot be tested together: they contradict each "
                           "other, or the rows or groups are too few for so many, or the estimates "
                           "are almost perfectly correlated, which centring the columns can cure");
        }
    }
    if (report)
        UN_TRY(make_report(model, rank, report));
    *statistic = sum;
    *degrees_of_freedom = rank;
    *p_value = un_chi_square_tail(sum, (double)rank);
    return UNNORM_OK;
}
