/* What factor analysis and PCA share. Both are x = mean + Gᵀv + noise, with v ~ N(0, I) and
 * noise ~ N(0, diag ψ). Given a whole row, v has covariance P = (I + Gψ⁻¹Gᵀ)⁻¹ and mean W(x −
 * mean), where W = PGψ⁻¹. */
#ifndef UN_MODELS_FACTOR_FACTOR_H
#define UN_MODELS_FACTOR_FACTOR_H

#include "core/model.h"

enum {
    FACTOR_N_COMPONENTS = UN_N_FEATURES + 1
};

/* Both kinds open their arrays with these, so the gradient is G, the mean, then ψ. */
enum {
    FACTOR_LOADINGS,
    FACTOR_MEAN,
    FACTOR_NOISE, /* A variance for each column, or one for all. */
    FACTOR_FILTERS,
    FACTOR_BASIS,
    FACTOR_POSTERIOR_COVARIANCE,
    FACTOR_N_ARRAYS
};

#define FACTORS_BY_COLUMNS                                                                         \
    2, {                                                                                           \
        FACTOR_N_COMPONENTS, UN_N_FEATURES                                                         \
    }
#define FACTORS_BY_FACTORS                                                                         \
    2, {                                                                                           \
        FACTOR_N_COMPONENTS, FACTOR_N_COMPONENTS                                                   \
    }

#define FACTOR_ARRAYS                                                                              \
    [FACTOR_LOADINGS] = {"loadings", UN_PARAMETER, FACTORS_BY_COLUMNS},                            \
    [FACTOR_MEAN] = {"mean", UN_PARAMETER, 1, {UN_N_FEATURES}},                                    \
    [FACTOR_FILTERS] = {"filters", UN_DERIVED, FACTORS_BY_COLUMNS},                                \
    [FACTOR_BASIS] = {"basis", UN_DERIVED, FACTORS_BY_COLUMNS},                                    \
    [FACTOR_POSTERIOR_COVARIANCE] = {"posterior_covariance", UN_DERIVED, FACTORS_BY_FACTORS}

/* Factor analysis alone. */
enum {
    FACTOR_UNIQUENESSES = FACTOR_N_ARRAYS,
    FACTOR_CORRELATIONS,
    FACTOR_STANDARDIZED,
    FACTOR_COMMUNALITIES,
    FACTOR_VARIANCE_SHARES,
    FACTOR_ROTATION,
    FACTOR_HEYWOOD,
    FACTOR_CHI_SQUARE,
    FACTOR_DEGREES_OF_FREEDOM,
    FACTOR_P_VALUE,
    FACTOR_RMSEA,
    FACTOR_RMSEA_LOWER,
    FACTOR_RMSEA_UPPER,
    FACTOR_TLI,
    FACTOR_SRMR,
    FACTOR_LOG_LIKELIHOOD,
    FACTOR_SAMPLE_SIZE,
    FACTOR_ROTATION_CRITERION
};

enum {
    FACTOR_NOISE_FLOOR,
    FACTOR_METHOD,
    FACTOR_SCORES,
    FACTOR_FIT_TEST
};

/* The choices of FACTOR_METHOD, of FACTOR_SCORES and of FACTOR_FIT_TEST. */
enum {
    FACTOR_LIKELIHOOD,
    FACTOR_MINRES
};

enum {
    FACTOR_REGRESSION,
    FACTOR_BARTLETT
};

enum {
    FACTOR_TEST_IF_CHEAP,
    FACTOR_TEST_ALWAYS,
    FACTOR_TEST_NEVER
};

/* PCA alone. */
enum {
    PCA_AXES = FACTOR_N_ARRAYS,
    PCA_VARIANCES,
    PCA_VARIANCE_SHARES
};

enum {
    PCA_TRANSFORM,
    PCA_DIVISOR,
    PCA_DIMENSION,
    PCA_VARIANCE_KEPT
};

/* The choices of PCA_TRANSFORM. */
enum {
    PCA_PROJECT,
    PCA_WHITEN,
    PCA_POSTERIOR
};

extern const un_kind un_factor_analysis, un_pca;
extern const struct un_em_ops un_factor_analysis_em, un_pca_em;
extern const char *const un_factor_sizes[];

/* Either model's parameters, with a positive ψ for each column. */
typedef struct un_factors {
    int64_t d, k;
    double *loadings, *mean, *noise;
} un_factors;

/* A copy of the parameters, in `arena`. The mean follows the loadings, as one more row. */
unnorm_status un_factors_of(const unnorm_model *model, un_arena *arena, un_factors *factors);

/* A PCA without noise is given a little, which is taken from its components. Returns how much. */
double un_pca_stand_in_noise(int64_t d, int64_t rank, const double *variances);

typedef struct un_recognition {
    double *weighted;       /* Gψ⁻¹ */
    double *covariance;     /* P */
    double *filters;        /* W */
    double log_determinant; /* Of P⁻¹. */
} un_recognition;

unnorm_status un_recognize(const un_factors *factors, un_arena *arena, un_recognition *result);

/* The entries of a covariance, less the parameters that k factors spend on it. */
static inline double un_factor_degrees_of_freedom(int64_t d, int64_t k) {
    return ((double)(d - k) * (double)(d - k) - (double)(d + k)) / 2;
}

static inline bool un_has_bartlett_scores(const unnorm_model *model) {
    return model->kind == &un_factor_analysis && un_choice(model, FACTOR_SCORES) == FACTOR_BARTLETT;
}

/* These three take a factor analysis. */
bool un_factor_has_fixed_array(const unnorm_model *model);
int64_t un_factor_count_parameters(const unnorm_model *model);
const char *un_factor_rotation_name(const unnorm_model *model);

/* Gives a result of one value, unless that is not finite. */
unnorm_status un_factor_record(unnorm_model *model, int array, double value);

/* The kinds' hooks. */
unnorm_status un_factor_resolve_sizes(unnorm_model *model);
un_bind_fn un_factor_bind_transform, un_factor_bind_log_density, un_factor_bind_impute;
unnorm_status un_factor_sample(const unnorm_model *model, un_random *random, int64_t n_rows,
                               double *rows);
unnorm_status un_factor_objective(const unnorm_model *model, un_view *view, double *objective);

#endif
