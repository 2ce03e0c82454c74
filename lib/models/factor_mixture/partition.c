/* Partitions of a coreset, each from the start of a mixture of Gaussians.
 *
 * In many columns EM hardly ever moves a row, since each component fits the noise of the rows that
 * it has. But the means and the factors span at most k(q + 1) − 1 directions. On that many
 * principal components, covariances can be full, and can tell clusters from the factors within
 * them. */
#include <math.h>

#include <unnorm/gaussian_mixture.h>

#include "models/factor_mixture/fitting.h"
#include "models/mixture/mixture.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/leading_singular.h"

enum {
    MOST_SCORES = 40,
    ROWS_PER_SCORE = 4, /* In each component. */
    THOROUGH_ITERATIONS = 1000
};

/* A cell counts as at most this many units from its median, so that no wild one hides the rest. */
static const double MOST_UNITS = 100;

typedef enum coordinates {
    COLUMNS,
    ALL_SCORES, /* As many principal components as the model could span. */
    FEW_SCORES  /* As many as it would span if the components had the same factors. */
} coordinates;

typedef struct recipe {
    coordinates coordinates;
    bool common_unit; /* Principal components of the columns as given, and not of their spreads. */
    const char *covariance;
} recipe;

static const recipe recipes[MFA_N_RECIPES] = {
    {COLUMNS, false, "diag"},   {ALL_SCORES, false, "full"}, {FEW_SCORES, false, "tied"},
    {FEW_SCORES, true, "full"}, {ALL_SCORES, true, "tied"},  {COLUMNS, false, "spherical"},
};

static int64_t count_scores(const unnorm_model *model, const un_coreset *coreset, coordinates how) {
    const int64_t k = model->sizes[MFA_N_COMPONENTS], q = model->sizes[MFA_N_FACTORS];
    const int64_t spanned = how == ALL_SCORES ? k * (q + 1) - 1 : k + q - 1;
    const int64_t affordable = un_min(MOST_SCORES, coreset->n_plain / (ROWS_PER_SCORE * k));
    return un_min(un_min(spanned, un_max(affordable, 2)), model->sizes[UN_N_FEATURES]);
}

/* The first m principal components, n_rows × m. A missing cell counts as its column's mean. */
static unnorm_status find_scores(const un_mfa_fit *fit, const un_coreset *coreset, bool common_unit,
                                 int64_t m, un_random *random, double *scores) {
    const int64_t n = coreset->n_rows, d = coreset->dataset.n_cols;
    UN_ARENA(arena);
    double *z = un_matrix(&arena, n, d), *mean = un_vector(&arena, d),
           *totals = un_vector(&arena, d);
    double *axes = un_matrix(&arena, m, d), *variances = un_vector(&arena, m);
    UN_TRY(arena.status);
    const double widest = un_largest(d, fit->columns.spreads);
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < d; j++) {
            const double unit = common_unit ? widest : fit->columns.spreads[j];
            const double cell = (coreset->rows[i * d + j] - fit->columns.medians[j]) / unit;
            z[i * d + j] = fabs(cell) > MOST_UNITS ? copysign(MOST_UNITS, cell) : cell;
            mean[j] += isnan(cell) ? 0 : un_coreset_weight(coreset, i) * z[i * d + j];
            totals[j] += isnan(cell) ? 0 : un_coreset_weight(coreset, i);
        }
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < d; j++)
            z[i * d + j] =
                isnan(z[i * d + j]) || totals[j] == 0 ? 0 : z[i * d + j] - mean[j] / totals[j];
    UN_TRY(un_leading_singular(coreset->n_plain, d, z, m, random, variances, axes));
    un_gemm_f64(UN_A_BT, n, m, d, z, axes, 0, scores);
    return UNNORM_OK;
}

/* `means` may be NULL. */
static unnorm_status label_by_gaussians(unnorm_model *gaussians, const char *covariance,
                                        const double *means, un_dataset *dataset, bool thorough,
                                        un_random *random, int64_t *labels) {
    UN_TRY(unnorm_model_set_choice(gaussians, "covariance", covariance));
    if (means) {
        UN_TRY(un_make_array(gaussians, MIXTURE_MEANS));
        un_copy(un_length(gaussians, MIXTURE_MEANS), means, un_values(gaussians, MIXTURE_MEANS));
    }
    UN_ARENA(arena);
    un_view view = un_view_of(dataset, (un_map){0}, UNNORM_DOUBLE);
    un_training training = {.view = &view,
                            .random = un_random_seeded(un_random_bits(random)),
                            .max_iterations = thorough ? THOROUGH_ITERATIONS : 1};
    void *state = NULL;
    UN_TRY(gaussians->kind->em->open(gaussians, &training, &arena, &state));
    UN_TRY(gaussians->kind->em->start(state, gaussians, &training));
    UN_TRY(un_model_refresh(gaussians));
    return unnorm_gaussian_mixture_predict(gaussians, dataset->data, labels, dataset->n_rows);
}

unnorm_status un_mfa_partition(const un_mfa_fit *fit, const unnorm_model *model,
                               const un_coreset *coreset, int64_t index, bool thorough,
                               un_random *random, int64_t *labels) {
    const double *means = un_values(model, MFA_MEANS);
    const recipe how = recipes[means ? 0 : index];
    const int64_t d = model->sizes[UN_N_FEATURES], n = coreset->n_rows;
    const int64_t m =
        how.coordinates == COLUMNS ? d : count_scores(model, coreset, how.coordinates);
    UN_ARENA(arena);
    un_dataset dataset = coreset->dataset;
    unnorm_data data;
    if (m < d) {
        double *scores = un_matrix(&arena, n, m);
        UN_TRY(arena.status);
        UN_TRY(find_scores(fit, coreset, how.common_unit, m, random, scores));
        data = un_own_rows(scores, n, m);
        data.matrix.weights = coreset->data->matrix.weights;
        dataset = un_dataset_of(&data);
        UN_TRY(un_validate_rows(&dataset, &arena));
    }
    unnorm_model *gaussians = NULL;
    UN_TRY(unnorm_gaussian_mixture_create(m, model->sizes[MFA_N_COMPONENTS], &gaussians));
    const unnorm_status status =
        label_by_gaussians(gaussians, how.covariance, means, &dataset, thorough, random, labels);
    unnorm_model_free(gaussians);
    return status;
}
