/* What the files of the mixture of factor analysers (MFA) share. With k components of q factors,
 * p(x) = Σ π N(x; μ, GᵀG + diag ψ), and each component is a model of factor/factor.h. */
#ifndef UN_MODELS_FACTOR_MIXTURE_FACTOR_MIXTURE_H
#define UN_MODELS_FACTOR_MIXTURE_FACTOR_MIXTURE_H

#include "core/em.h"
#include "models/factor/factor.h"

enum {
    MFA_N_COMPONENTS = UN_N_FEATURES + 1,
    MFA_N_FACTORS,
    MFA_N_NOISES
};

enum {
    MFA_NOISE_SHARING,
    MFA_NOISE_FLOOR
};

enum {
    MFA_WEIGHTS,
    MFA_MEANS,
    MFA_LOADINGS,
    MFA_NOISE,
    MFA_N_PARAMETERS,
    MFA_HEYWOOD = MFA_N_PARAMETERS,
    MFA_COLLAPSED
};

extern const un_kind un_factor_mixture;
extern const un_em_ops un_factor_mixture_em;

/* Which row of the noise a component has. */
static inline int64_t un_mfa_noise_row(const unnorm_model *model, int64_t component) {
    return model->sizes[MFA_N_NOISES] > 1 ? component : 0;
}

/* One component. It points into the model. */
un_factors un_mfa_component(const unnorm_model *model, int64_t component);

int64_t un_mfa_heaviest(const unnorm_model *model);

/* Using a fitted mixture. */
un_bind_fn un_mfa_bind_log_density, un_mfa_bind_responsibilities, un_mfa_bind_impute,
    un_mfa_bind_score;
unnorm_status un_mfa_sample(const unnorm_model *model, un_random *random, int64_t n_rows,
                            double *rows);
unnorm_status un_mfa_objective(const unnorm_model *model, un_view *view, double *objective);

#endif
