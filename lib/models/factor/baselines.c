#include "models/factor/baselines.h"

#include <math.h>

#include "numeric/blas.h"
#include "numeric/dense.h"

/* The operations that a test of fit may take unasked: about a second's worth. */
static const double CHEAP = 1e10;

enum {
    FEWEST_PASSES = 25,
    MOST_PASSES = 1500
};

static const un_baselines UNKNOWN = {.unrestricted.objective = NAN};

un_baselines un_baselines_of_whole_rows(const un_scatter *scatter, double log_determinant) {
    const double objective = ((double)scatter->n_cols * log(2 * M_PI * M_E) + log_determinant) / 2;
    return (un_baselines){.unrestricted = {scatter->mean, scatter->matrix, objective}};
}

/* `start` becomes the unrestricted Gaussian, if there is one. */
static unnorm_status fit_unrestricted(const un_factor_fit *fit, un_gaussian_fit start,
                                      int64_t most_passes, un_baselines *baselines) {
    const int64_t d = fit->scatter.n_cols;
    if (un_sample_size(fit->dataset, UN_FOR_RANK) <= (double)d)
        return UNNORM_OK;
    for (int64_t j = 0; j < d; j++)
        if (fit->scatter.variances[j] == 0 || baselines->pairs.variances[j] == 0)
            return UNNORM_OK;
    UN_TRY(un_fit_unrestricted_gaussian(fit->dataset, most_passes, &start));
    if (!isnan(start.objective))
        baselines->unrestricted = start;
    return UNNORM_OK;
}

static double affordable_passes(const un_factor_fit *fit, const unnorm_model *model,
                                double missing_per_row) {
    if (un_choice(model, FACTOR_FIT_TEST) != FACTOR_TEST_IF_CHEAP)
        return un_choice(model, FACTOR_FIT_TEST) == FACTOR_TEST_ALWAYS ? MOST_PASSES : 0;
    const double d = (double)fit->scatter.n_cols;
    const double per_row = 2 * d * (d + 10) + 3 * pow(missing_per_row, 3);
    return fmin(CHEAP / (per_row * (double)fit->dataset->n_rows), MOST_PASSES);
}

unnorm_status un_baselines_for_test(const un_factor_fit *fit, const unnorm_model *model,
                                    un_arena *arena, un_baselines *baselines) {
    const int64_t d = fit->scatter.n_cols;
    *baselines = UNKNOWN;
    if (!fit->scatter.matrix || affordable_passes(fit, model, 0) < FEWEST_PASSES)
        return UNNORM_OK;
    UN_TRY(un_pairwise_of(fit->dataset, arena, &baselines->pairs));
    double missing_per_row = 0;
    for (int64_t j = 0; j < d; j++)
        missing_per_row += 1 - baselines->pairs.shares[j * d + j];
    const double n_passes = affordable_passes(fit, model, missing_per_row);
    if (n_passes < FEWEST_PASSES)
        return UNNORM_OK;

    un_factors f;
    UN_TRY(un_factors_of(model, arena, &f));
    const un_gaussian_fit start = {f.mean, un_matrix(arena, d, d), NAN};
    UN_TRY(arena->status);
    un_gemm_f64(UN_AT_B, d, d, f.k, f.loadings, f.loadings, 0, start.covariance);
    for (int64_t j = 0; j < d; j++)
        start.covariance[j * d + j] += f.noise[j];
    return fit_unrestricted(fit, start, (int64_t)n_passes, baselines);
}

unnorm_status un_complete_scatter(un_factor_fit *fit, un_arena *arena, un_baselines *baselines,
                                  un_warnings *warnings) {
    un_scatter *scatter = &fit->scatter;
    const int64_t d = scatter->n_cols;
    *baselines = UNKNOWN;
    UN_TRY(un_pairwise_of(fit->dataset, arena, &baselines->pairs));
    UN_TRY(un_check_pairs_are_seen(&baselines->pairs, d, "use the method 'likelihood'"));
    double *covariance = un_matrix(arena, d, d), *variances = scatter->variances;
    UN_TRY(arena->status);
    for (int64_t j = 0; j < d; j++)
        covariance[j * d + j] = variances[j];
    UN_TRY(fit_unrestricted(fit, (un_gaussian_fit){scatter->mean, covariance, NAN}, MOST_PASSES,
                            baselines));
    if (!baselines->unrestricted.covariance) {
        un_warn(warnings, UNNORM_WARNING_SAMPLE_SIZE,
                "the covariance has no maximum-likelihood estimate, for too few rows or a column "
                "that is constant or follows from others; each correlation is taken from the rows "
                "that have both columns, which is biased unless cells are missing completely at "
                "random");
        for (int64_t i = 0; i < d; i++)
            for (int64_t j = 0; j < d; j++)
                if (i != j)
                    covariance[i * d + j] = baselines->pairs.correlations[i * d + j] *
                                            sqrt(variances[i]) * sqrt(variances[j]);
    }
    for (int64_t j = 0; j < d; j++)
        variances[j] = covariance[j * d + j];
    *scatter = (un_scatter){.n_cols = d,
                            .n_rows = scatter->n_rows,
                            .mean = scatter->mean,
                            .variances = variances,
                            .matrix = covariance};
    return UNNORM_OK;
}
