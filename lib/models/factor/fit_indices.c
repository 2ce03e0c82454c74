#include "models/factor/fit_indices.h"

#include <math.h>

#include "data/covariance_source.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "stats/chi_square.h"
#include "stats/noncentral_chi_square.h"

/* Each side of the interval for the RMSEA leaves out this much. */
static const double TAIL = 0.05;

static double share_of_pair(const un_baselines *baselines, int64_t at) {
    return baselines->pairs.shares ? baselines->pairs.shares[at] : 1;
}

static int64_t count_unseen_pairs(const un_baselines *baselines, int64_t d) {
    int64_t count = 0;
    for (int64_t at = 0; baselines->pairs.shares && at < d * d; at++)
        count += baselines->pairs.shares[at] == 0;
    return count / 2;
}

/* The root mean square of (C − GᵀG − ψ)ᵢⱼ / √(CᵢᵢCⱼⱼ), over i ≥ j. */
static unnorm_status find_srmr(const un_baselines *baselines, const un_factors *f, double *srmr) {
    const int64_t d = f->d, k = f->k;
    const double *c = baselines->unrestricted.covariance;
    UN_ARENA(arena);
    double *transposed = un_matrix(&arena, d, k), *implied = un_matrix(&arena, d, d);
    double *reciprocals = un_vector(&arena, d), sum = 0, count = 0;
    UN_TRY(arena.status);
    un_transpose(k, d, f->loadings, transposed);
    un_add_gram_f64(d, k, transposed, implied);
    for (int64_t i = 0; i < d; i++) {
        implied[i * d + i] += f->noise[i];
        reciprocals[i] = c[i * d + i] > 0 ? 1 / sqrt(c[i * d + i]) : 0;
        for (int64_t j = 0, at = i * d; j <= i; j++, at++) {
            const double unit = reciprocals[i] * reciprocals[j];
            if (unit > 0 && share_of_pair(baselines, at) > 0) {
                sum += pow((c[at] - implied[at]) * unit, 2);
                count++;
            }
        }
    }
    *srmr = sqrt(sum / count);
    return UNNORM_OK;
}

static double objective_of_independence(const un_factor_fit *fit, const un_baselines *baselines) {
    const int64_t d = fit->scatter.n_cols;
    const un_pairwise *pairs = &baselines->pairs;
    const double *variances = pairs->variances ? pairs->variances : fit->scatter.variances;
    double sum = 0;
    for (int64_t j = 0; j < d; j++)
        sum += share_of_pair(baselines, j * d + j) * log(2 * M_PI * M_E * variances[j]);
    return sum / 2;
}

/* With F twice the objective's excess over the unrestricted Gaussian's, and F₀ that of independent
 * columns, on ν and ν₀ degrees of freedom:
 *
 *     χ² = mF, where m = n − 1 − (2d + 5)/6 − 2k/3      (Bartlett 1950)
 *     RMSEA = √(max(χ² − ν, 0) / ν(n − 1))              (Steiger and Lind 1980)
 *     TLI = (F₀/ν₀ − F/ν) / (F₀/ν₀ − 1/m)               (Tucker and Lewis 1973)
 *
 * A row with no cell does not count, and nor does a pair of columns that no row has. */
static unnorm_status test_fit(const un_factor_fit *fit, const un_baselines *baselines,
                              double objective, unnorm_model *model, un_warnings *warnings) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[FACTOR_N_COMPONENTS];
    const double unseen = (double)count_unseen_pairs(baselines, d);
    const double degrees = un_factor_degrees_of_freedom(d, k) - unseen;
    if (isnan(baselines->unrestricted.objective) || degrees <= 0)
        return UNNORM_OK;
    un_check_sample_size(fit->dataset, "the test of fit", warnings);
    const double share = baselines->pairs.shares ? baselines->pairs.share_of_rows : 1;
    const double n = share * un_sample_size(fit->dataset, UN_FOR_INFERENCE);
    const double m = n - 1 - (double)(2 * d + 5 + 4 * k) / 6;
    if (m <= 0)
        return UNNORM_OK;
    un_warn_if_polychoric(fit->dataset->data,
                          "chi-square and the RMSEA are too large, and the p-value and the TLI too "
                          "small; the loadings hold, and fit_test 'never' leaves the test out",
                          warnings);
    const double least = baselines->unrestricted.objective;
    const double excess = 2 * fmax(objective - least, 0) / share, statistic = m * excess;
    const double null_misfit = 2 * (objective_of_independence(fit, baselines) - least) / share /
                               ((double)d * (double)(d - 1) / 2 - unseen);
    const double unit = degrees * (n - 1);
    const double results[] = {
        [FACTOR_CHI_SQUARE] = statistic,
        [FACTOR_DEGREES_OF_FREEDOM] = degrees,
        [FACTOR_P_VALUE] = un_chi_square_tail(statistic, degrees),
        [FACTOR_RMSEA] = sqrt(fmax(statistic - degrees, 0) / unit),
        [FACTOR_RMSEA_LOWER] = sqrt(un_noncentrality(statistic, degrees, 1 - TAIL) / unit),
        [FACTOR_RMSEA_UPPER] = sqrt(un_noncentrality(statistic, degrees, TAIL) / unit),
        [FACTOR_TLI] =
            null_misfit > 1 / m ? (null_misfit - excess / degrees) / (null_misfit - 1 / m) : NAN,
    };
    for (int i = FACTOR_CHI_SQUARE; i <= FACTOR_TLI; i++)
        UN_TRY(un_factor_record(model, i, results[i]));
    return UNNORM_OK;
}

unnorm_status un_find_fit_indices(const un_factor_fit *fit, const un_baselines *baselines,
                                  unnorm_model *model, un_warnings *warnings) {
    UN_ARENA(arena);
    un_factors f;
    double objective = 0, srmr = 0;
    const double n = un_sample_size(fit->dataset, UN_FOR_INFERENCE);
    UN_TRY(un_factors_of(model, &arena, &f));
    UN_TRY(un_factor_measure(fit, &f, &objective));
    UN_TRY(un_factor_record(model, FACTOR_LOG_LIKELIHOOD, -n * objective));
    if (!baselines->unrestricted.covariance ||
        un_choice(model, FACTOR_FIT_TEST) == FACTOR_TEST_NEVER)
        return UNNORM_OK;
    UN_TRY(find_srmr(baselines, &f, &srmr));
    UN_TRY(un_factor_record(model, FACTOR_SRMR, srmr));
    return un_factor_has_fixed_array(model) ? UNNORM_OK
                                            : test_fit(fit, baselines, objective, model, warnings);
}
