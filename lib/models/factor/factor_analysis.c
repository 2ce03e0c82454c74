/* Factor analysis: its arrays, and what follows from them. */
#include <math.h>

#include <unnorm/factor.h>

#include "core/linear.h"
#include "models/factor/factor.h"
#include "models/factor/score.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

/* As a share of the most that the columns tell of any factor, or of its prior precision. */
static const double LEAST_INFORMATION = 1e-14;

static const char *const methods[] = {"likelihood", "minres", NULL};
static const char *const scores[] = {"regression", "bartlett", NULL};
static const char *const fit_tests[] = {"auto", "always", "never", NULL};

static const un_option_spec options[] = {
    [FACTOR_NOISE_FLOOR] = {"noise_floor", .initial = 1e-6, .least = 1e-10, .most = 0.5},
    [FACTOR_METHOD] = {"method", methods},
    [FACTOR_SCORES] = {"scores", scores, .after_fit = true},
    [FACTOR_FIT_TEST] = {"fit_test", fit_tests},
    {0},
};

static const un_array_spec arrays[] = {
    FACTOR_ARRAYS,
    [FACTOR_NOISE] = {"noise_variances", UN_PARAMETER, 1, {UN_N_FEATURES}, UN_POSITIVE},
    [FACTOR_UNIQUENESSES] = {"uniquenesses", UN_DERIVED, 1, {UN_N_FEATURES}},
    [FACTOR_CORRELATIONS] = {"factor_correlations", UN_DERIVED, FACTORS_BY_FACTORS},
    [FACTOR_STANDARDIZED] = {"standardized_loadings", UN_DERIVED, FACTORS_BY_COLUMNS},
    [FACTOR_COMMUNALITIES] = {"communalities", UN_DERIVED, 1, {UN_N_FEATURES}},
    [FACTOR_VARIANCE_SHARES] = {"variance_shares", UN_DERIVED, 1, {FACTOR_N_COMPONENTS}},
    [FACTOR_ROTATION] = {"rotation", UN_RESULT, FACTORS_BY_FACTORS},
    [FACTOR_HEYWOOD] = {"heywood", UN_RESULT, 1, {UN_N_FEATURES}},
    [FACTOR_CHI_SQUARE] = {"chi_square", UN_RESULT},
    [FACTOR_DEGREES_OF_FREEDOM] = {"degrees_of_freedom", UN_RESULT},
    [FACTOR_P_VALUE] = {"p_value", UN_RESULT},
    [FACTOR_RMSEA] = {"rmsea", UN_RESULT},
    [FACTOR_RMSEA_LOWER] = {"rmsea_lower", UN_RESULT},
    [FACTOR_RMSEA_UPPER] = {"rmsea_upper", UN_RESULT},
    [FACTOR_TLI] = {"tli", UN_RESULT},
    [FACTOR_SRMR] = {"srmr", UN_RESULT},
    [FACTOR_LOG_LIKELIHOOD] = {"log_likelihood", UN_RESULT},
    [FACTOR_SAMPLE_SIZE] = {"sample_size", UN_RESULT},
    [FACTOR_ROTATION_CRITERION] = {"rotation_criterion", UN_RESULT},
    {0},
};

unnorm_status un_factor_record(unnorm_model *model, int array, double value) {
    if (!isfinite(value))
        return UNNORM_OK;
    UN_TRY(un_make_array(model, array));
    *un_values(model, array) = value;
    return UNNORM_OK;
}

bool un_factor_has_fixed_array(const unnorm_model *model) {
    return un_is_fixed(model, FACTOR_LOADINGS) || un_is_fixed(model, FACTOR_MEAN) ||
           un_is_fixed(model, FACTOR_NOISE);
}

/* A rotation takes k(k − 1)/2 from the loadings, and no model has more than the covariance. */
int64_t un_factor_count_parameters(const unnorm_model *model) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[FACTOR_N_COMPONENTS];
    const int64_t loadings = un_is_fixed(model, FACTOR_LOADINGS) ? 0 : d * k - k * (k - 1) / 2;
    const int64_t noise = un_is_fixed(model, FACTOR_NOISE) ? 0 : d;
    return un_min(loadings + noise, d * (d + 1) / 2) + (un_is_fixed(model, FACTOR_MEAN) ? 0 : d);
}

/* Bartlett's (1937) filters (Gψ⁻¹Gᵀ)⁻¹Gψ⁻¹ are weighted least squares, with no prior. */
static unnorm_status use_bartlett_filters(const un_factors *f, un_arena *arena, un_recognition *r) {
    const int64_t d = f->d, k = f->k;
    double *information = un_matrix(arena, k, k);
    UN_TRY(arena->status);
    un_gemm_f64(UN_A_BT, k, k, d, r->weighted, f->loadings, 0, information);
    const double least = LEAST_INFORMATION * fmax(un_largest(k * k, information), 1);
    bool independent = un_cholesky(k, information) == k;
    for (int64_t a = 0; independent && a < k; a++)
        independent = pow(information[a * k + a], 2) > least;
    if (!independent)
        return UN_FAIL(UNNORM_ERROR_NUMERIC,
                       "Bartlett's scores need every factor to explain something; lower "
                       "n_components, or use the regression scores");
    un_cholesky_invert(k, information);
    un_gemm_f64(UN_A_B, k, d, k, information, r->weighted, 0, r->filters);
    return UNNORM_OK;
}

/* A factor's part of a column's variance is its loading times its covariance with the column. */
static void standardize(unnorm_model *model, const un_factors *f, const double *covariances) {
    const int64_t d = f->d, k = f->k;
    const double *basis = un_values(model, FACTOR_BASIS);
    for (int64_t j = 0; j < d; j++) {
        double signal_to_noise = 0;
        for (int64_t a = 0; a < k; a++)
            signal_to_noise += f->loadings[a * d + j] * (f->loadings[a * d + j] / f->noise[j]);
        const double uniqueness = 1 / (1 + signal_to_noise);
        const double scale = sqrt(uniqueness) / sqrt(f->noise[j]);
        un_values(model, FACTOR_UNIQUENESSES)[j] = uniqueness;
        un_values(model, FACTOR_COMMUNALITIES)[j] = signal_to_noise * uniqueness;
        for (int64_t a = 0, at = j; a < k; a++, at += d) {
            const double loading = un_values(model, FACTOR_STANDARDIZED)[at] = scale * basis[at];
            un_values(model, FACTOR_VARIANCE_SHARES)[a] +=
                loading * scale * covariances[at] / (double)d;
        }
    }
}

/* The basis TG goes with the factors Uv, where U = T⁻ᵀ. They have the filters UW, the correlations
 * UUᵀ, the posterior covariance UPUᵀ, and the covariances UG with the columns. */
static unnorm_status derive(unnorm_model *model) {
    if (!un_values(model, FACTOR_LOADINGS) || !un_values(model, FACTOR_NOISE))
        return UNNORM_OK;
    UN_ARENA(arena);
    un_factors f;
    un_recognition r;
    UN_TRY(un_factors_of(model, &arena, &f));
    UN_TRY(un_recognize(&f, &arena, &r));
    if (un_has_bartlett_scores(model))
        UN_TRY(use_bartlett_filters(&f, &arena, &r));
    const int64_t d = f.d, k = f.k;
    double *t = un_matrix(&arena, k, k), *u = un_matrix(&arena, k, k), log_determinant = 0;
    double *covariances = un_matrix(&arena, k, d);
    UN_TRY(arena.status);
    for (int i = FACTOR_FILTERS; i <= FACTOR_VARIANCE_SHARES; i++)
        UN_TRY(un_make_array(model, i));
    for (int64_t a = 0; a < k; a++)
        t[a * k + a] = 1;
    if (un_values(model, FACTOR_ROTATION))
        un_copy(k * k, un_values(model, FACTOR_ROTATION), t);
    un_transpose(k, k, t, u);
    UN_TRY(un_invert(k, u, &log_determinant));
    un_gemm_f64(UN_A_B, k, d, k, t, f.loadings, 0, un_values(model, FACTOR_BASIS));
    un_gemm_f64(UN_A_B, k, d, k, u, r.filters, 0, un_values(model, FACTOR_FILTERS));
    un_gemm_f64(UN_A_BT, k, k, k, u, u, 0, un_values(model, FACTOR_CORRELATIONS));
    un_gemm_f64(UN_A_B, k, k, k, u, r.covariance, 0, t);
    un_gemm_f64(UN_A_BT, k, k, k, t, u, 0, un_values(model, FACTOR_POSTERIOR_COVARIANCE));
    un_gemm_f64(UN_A_B, k, d, k, u, f.loadings, 0, covariances);
    standardize(model, &f, covariances);
    return UNNORM_OK;
}

const un_kind un_factor_analysis = {
    .name = "factor_analysis",
    .sizes = un_factor_sizes,
    .options = options,
    .arrays = arrays,
    .reads_only_moments = un_always,
    .takes_missing = true,
    .double_only = true,
    .resolve_sizes = un_factor_resolve_sizes,
    .derive = derive,
    .transform = un_factor_bind_transform,
    .inverse_transform = un_bind_basis,
    .impute = un_factor_bind_impute,
    .log_density = un_factor_bind_log_density,
    .score = un_factor_bind_score,
    .sample = un_factor_sample,
    .em = &un_factor_analysis_em,
};

unnorm_status unnorm_factor_analysis_create(int64_t n_features, int64_t n_components,
                                            unnorm_model **model) {
    const int64_t requested[UN_MAX_SIZES] = {n_features, n_components};
    return un_model_create(&un_factor_analysis, requested, model);
}
