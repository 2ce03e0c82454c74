/* The mixture of factor analysers: its options, its arrays and their checks. */
#include "models/factor_mixture/factor_mixture.h"

#include <unnorm/factor_mixture.h>

#include "models/mixture/weights.h"

static const char *const sizes[] = {"n_features", "n_components", "n_factors", "n_noises", NULL};
static const char *const sharings[] = {"separate", "shared", NULL};

static const un_option_spec options[] = {
    [MFA_NOISE_SHARING] = {"noise", sharings, .structural = true},
    [MFA_NOISE_FLOOR] = {"noise_floor", .initial = 1e-6, .least = 1e-10, .most = 0.5},
    {0},
};

static const un_array_spec arrays[] = {
    [MFA_WEIGHTS] = {"weights", UN_PARAMETER, 1, {MFA_N_COMPONENTS}, UN_NON_NEGATIVE},
    [MFA_MEANS] = {"means", UN_PARAMETER, 2, {MFA_N_COMPONENTS, UN_N_FEATURES}},
    [MFA_LOADINGS] = {"loadings",
                      UN_PARAMETER,
                      3,
                      {MFA_N_COMPONENTS, MFA_N_FACTORS, UN_N_FEATURES}},
    [MFA_NOISE] = {"noise_variances", UN_PARAMETER, 2, {MFA_N_NOISES, UN_N_FEATURES}, UN_POSITIVE},
    [MFA_HEYWOOD] = {"heywood", UN_RESULT, 2, {MFA_N_NOISES, UN_N_FEATURES}},
    [MFA_COLLAPSED] = {"collapsed", UN_RESULT, 1, {MFA_N_COMPONENTS}},
    {0},
};

un_factors un_mfa_component(const unnorm_model *model, int64_t component) {
    const int64_t d = model->sizes[UN_N_FEATURES], q = model->sizes[MFA_N_FACTORS];
    return (un_factors){.d = d,
                        .k = q,
                        .loadings = un_values(model, MFA_LOADINGS) + component * q * d,
                        .mean = un_values(model, MFA_MEANS) + component * d,
                        .noise =
                            un_values(model, MFA_NOISE) + un_mfa_noise_row(model, component) * d};
}

int64_t un_mfa_heaviest(const unnorm_model *model) {
    return un_heaviest_weight(model->sizes[MFA_N_COMPONENTS], un_values(model, MFA_WEIGHTS));
}

static unnorm_status resolve_sizes(unnorm_model *model) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[MFA_N_COMPONENTS];
    const int64_t q = model->sizes[MFA_N_FACTORS];
    UN_TRY(un_check_range("n_components", k, 1, UN_MAX_SIZE));
    UN_TRY(un_check_range("n_factors", q, 1, UN_MAX_SIZE));
    if (q > d)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "n_factors is %" PRId64 ", but there are only %" PRId64 " features", q, d);
    return un_set_size(model, MFA_N_NOISES, un_choice(model, MFA_NOISE_SHARING) ? 1 : k);
}

static unnorm_status derive(unnorm_model *model) {
    double *weights = un_values(model, MFA_WEIGHTS);
    return weights ? un_check_weights(model->sizes[MFA_N_COMPONENTS], weights) : UNNORM_OK;
}

const un_kind un_factor_mixture = {
    .name = "factor_mixture",
    .sizes = sizes,
    .options = options,
    .arrays = arrays,
    .takes_missing = true,
    .double_only = true,
    .resolve_sizes = resolve_sizes,
    .derive = derive,
    .transform = un_mfa_bind_responsibilities,
    .impute = un_mfa_bind_impute,
    .log_density = un_mfa_bind_log_density,
    .score = un_mfa_bind_score,
    .sample = un_mfa_sample,
    .em = &un_factor_mixture_em,
};

unnorm_status unnorm_factor_mixture_create(int64_t n_features, int64_t n_components,
                                           int64_t n_factors, unnorm_model **model) {
    const int64_t requested[UN_MAX_SIZES] = {[UN_N_FEATURES] = n_features,
                                             [MFA_N_COMPONENTS] = n_components,
                                             [MFA_N_FACTORS] = n_factors};
    return un_model_create(&un_factor_mixture, requested, model);
}
