/* A mixture of factor analysers as its kernels read it. They run in double, on the rows as given.
 *
 * For r = x − μ, Woodbury's identity gives the squared distance from a component in two forms:
 *
 *     rᵀΣ⁻¹r = |v|² + Σ e²/ψ        where v = Wr and e = r − Gᵀv
 *            = Σ r²/ψ − |Tr|²       where T = L⁻¹Gψ⁻¹ and LLᵀ = I + Gψ⁻¹Gᵀ
 *
 * Nothing cancels in the first. The second, expanded about a common centre, takes two matrix
 * products for all components at once, and is used wherever it keeps enough digits. */
#ifndef UN_MODELS_FACTOR_MIXTURE_RECOGNITION_H
#define UN_MODELS_FACTOR_MIXTURE_RECOGNITION_H

#include "models/factor/posterior.h"
#include "models/factor_mixture/factor_mixture.h"

enum {
    MFA_STRIP = 48 /* Rows are taken this many at a time, so that wide ones stay in cache. */
};

typedef struct un_mfa_analyser {
    un_posterior posterior;
    double weight, log_weight;
    double log_peak; /* log N(μ; μ, Σ) */
    const void *inverse_noise;
    bool is_expanded;
} un_mfa_analyser;

/* Below, y = x − centre and m = μ − centre. */
typedef struct un_mfa_state {
    int64_t d, k, q;
    const un_mfa_analyser *analysers;
    const void *centre;
    const void *precisions; /* k × d: 1/ψ */
    const void *linear;     /* k × (q + 1) × d: T, and then m/ψ */
    const void *offsets;    /* k × (q + 1): each of those rows times m */
    double rounding;        /* Of a row's log-density. */
    bool by_column;         /* For `expect`: as in un_factor_sums_of. */
    un_needs needs;
} un_mfa_state;

unnorm_status un_mfa_bind(const unnorm_model *model, un_arena *arena, un_mfa_state *state);

/* The E-step's sums are the log-likelihood, and then each component's un_factor_sums, in which a
 * row weighs as its responsibility. */
static inline int64_t un_mfa_sums_start(un_factor_sums each, int64_t component) {
    return un_plus(1, un_times(component, each.length));
}

typedef struct un_mfa_kernels {
    un_apply_fn *log_density, *responsibilities, *predict, *impute, *score;
    un_add_fn *log_likelihood, *expect;
} un_mfa_kernels;

UN_KERNEL_TABLE(un_mfa_kernels);

#endif
