/* Factor analysis: its arrays, and what follows from them. */
#include <unnorm/factor.h>

#include "core/linear.h"
#include "models/factor/factor.h"
#include "models/factor/score.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

static const un_option_spec options[] = {
    [FACTOR_NOISE_FLOOR] = {"noise_floor", .initial = 1e-6, .least = 1e-10, .most = 0.5},
    {0},
};

static const un_array_spec arrays[] = {
    FACTOR_ARRAYS,
    [FACTOR_NOISE] = {"noise_variances", UN_PARAMETER, 1, {UN_N_FEATURES}, UN_POSITIVE},
    [FACTOR_UNIQUENESSES] = {"uniquenesses", UN_DERIVED, 1, {UN_N_FEATURES}},
    [FACTOR_CORRELATIONS] = {"factor_correlations", UN_DERIVED, FACTORS_BY_FACTORS},
    [FACTOR_ROTATION] = {"rotation", UN_RESULT, FACTORS_BY_FACTORS},
    [FACTOR_HEYWOOD] = {"heywood", UN_RESULT, 1, {UN_N_FEATURES}},
    [FACTOR_CHI_SQUARE] = {"chi_square", UN_RESULT},
    [FACTOR_DEGREES_OF_FREEDOM] = {"degrees_of_freedom", UN_RESULT},
    [FACTOR_P_VALUE] = {"p_value", UN_RESULT},
    {0},
};

/* The basis TG goes with the factors Uv, where U = T⁻ᵀ. They have the filters UW, the correlations
 * UUᵀ and the posterior covariance UPUᵀ. */
static unnorm_status derive(unnorm_model *model) {
    if (!un_values(model, FACTOR_LOADINGS) || !un_values(model, FACTOR_NOISE))
        return UNNORM_OK;
    UN_ARENA(arena);
    un_factors f;
    un_recognition r;
    UN_TRY(un_factors_of(model, &arena, &f));
    UN_TRY(un_recognize(&f, &arena, &r));
    const int64_t d = f.d, k = f.k;
    double *t = un_matrix(&arena, k, k), *u = un_matrix(&arena, k, k), log_determinant = 0;
    UN_TRY(arena.status);
    for (int i = FACTOR_FILTERS; i <= FACTOR_CORRELATIONS; i++)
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

    for (int64_t j = 0; j < d; j++) {
        double signal_to_noise = 0;
        for (int64_t a = 0; a < k; a++)
            signal_to_noise += f.loadings[a * d + j] * r.weighted[a * d + j];
        un_values(model, FACTOR_UNIQUENESSES)[j] = 1 / (1 + signal_to_noise);
    }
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
