/* Under a strong correlation, the scores are largest along the rows' thinnest direction, where a
 * kernel of standardised columns resolves nothing. Their noise then swamps the statistic.
 *
 * The metric is the M for which M S M = F, where S is the covariance of the rows and F that of
 * their scores. For a Gaussian it is the model's own precision matrix. Either S⁻¹ or F alone would
 * carry the noise of the tested rows, for which random signs do not allow. */
#include "stein/whiten.h"

#include <math.h>

#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"
#include "numeric/products.h"
#include "stats/row_covariance.h"

/* Variance inflation factors: the usual mark of collinear variables, and that of dependent ones. */
static const double COLLINEAR = 10, DEPENDENT = 1e10;

enum {
    FEW_ROWS_PER_COLUMN = 10,
    MOST_CHEAP_FEATURES = 1024
};

/* Writes the places of the real lines, and returns their number. */
static int64_t find_lines(const un_stein_kernel *kernel, int64_t *places) {
    int64_t count = 0, place = 0;
    for (const un_stein_term *t = kernel->terms; t < kernel->terms + kernel->n_terms; t++)
        for (int64_t j = 0; j < t->n_domains; j++, place += un_stein_n_features(*t))
            if (t->form == UN_STEIN_LINE)
                places[count++] = place;
    return count;
}

/* Replaces LLᵀ by L⁻¹, and writes Lᵀ. Returns the greatest variance inflation factor. */
static double factorize(int64_t k, double *matrix, double *transposed) {
    if (!isfinite(un_largest(k * k, matrix)) || un_cholesky(k, matrix) < k)
        return INFINITY;
    un_transpose(k, k, matrix, transposed);
    un_invert_lower(k, matrix);
    double inflation = 0;
    for (int64_t j = 0; j < k; j++) {
        double variance = 0, precision = 0;
        for (int64_t i = 0; i < k; i++) {
            variance += transposed[i * k + j] * transposed[i * k + j];
            precision += matrix[i * k + j] * matrix[i * k + j];
        }
        inflation = fmax(inflation, variance * precision);
    }
    return inflation;
}

/* With S = CCᵀ and CᵀFC = VᵀΛV, M is C⁻ᵀ Vᵀ √Λ V C⁻¹, here scaled so that φ keeps its total
 * variance. `inflation` is M's, or is left as it was if S or F is singular. */
static unnorm_status find_metric(const un_stein_whitening *w, int64_t n, const double *covariance,
                                 double *inflation) {
    const int64_t k = w->n_cols;
    UN_ARENA(arena);
    double *s = un_matrix(&arena, k, k), *f = un_matrix(&arena, k, k);
    double *spare = un_matrix(&arena, k, k), *lambda = un_vector(&arena, k), total = 0;
    UN_TRY(arena.status);
    double *transposed = w->matrices[0], *metric = w->matrices[1];
    for (int64_t i = 0; i < k * k; i++) {
        s[i] = covariance[w->places[i / k] * n + w->places[i % k]];
        f[i] = covariance[(w->places[i / k] + 1) * n + w->places[i % k] + 1];
    }
    if (factorize(k, s, transposed) > DEPENDENT)
        return UNNORM_OK;
    un_gemm_f64(UN_A_B, k, k, k, transposed, f, 0, spare);
    un_gemm_f64(UN_A_BT, k, k, k, spare, transposed, 0, f);
    if (!isfinite(un_largest(k * k, f)))
        return UNNORM_OK;
    UN_TRY(un_symmetric_eigen(k, f, lambda));
    if (!(lambda[0] * DEPENDENT > lambda[k - 1]))
        return UNNORM_OK;
    for (int64_t i = 0; i < k; i++)
        total += sqrt(lambda[i]);
    for (int64_t i = 0; i < k; i++)
        un_scale(k, sqrt(sqrt(lambda[i]) * (double)k / total), f + i * k);
    un_gemm_f64(UN_A_B, k, k, k, f, s, 0, spare);
    un_gemm_f64(UN_AT_B, k, k, k, spare, spare, 0, metric);
    *inflation = factorize(k, metric, transposed);
    return UNNORM_OK;
}

unnorm_status un_stein_find_whitening(const un_stein_kernel *kernel,
                                      const un_row_function *features, un_dataset *dataset,
                                      un_whiten_rule rule, un_arena *arena,
                                      un_stein_whitening *whitening) {
    const int64_t n = kernel->n_features;
    if (rule == UN_WHITEN_NEVER || (rule != UN_WHITEN_ALWAYS && n > MOST_CHEAP_FEATURES))
        return UNNORM_OK;
    int64_t *places = un_take(arena, n, sizeof *places);
    UN_TRY(arena->status);
    const int64_t k = find_lines(kernel, places);
    if (k < 2)
        return UNNORM_OK;
    const un_stein_whitening found = {k, places, {un_matrix(arena, k, k), un_matrix(arena, k, k)}};
    UN_ARENA(own);
    double *mean = un_vector(&own, n), *covariance = un_matrix(&own, n, n);
    UN_TRY(arena->status);
    UN_TRY(own.status);
    un_view raw = un_view_of(dataset, (un_map){0}, UNNORM_DOUBLE);
    UN_TRY(un_row_covariance(&raw, features, NULL, mean, covariance));
    double inflation = INFINITY;
    UN_TRY(find_metric(&found, n, covariance, &inflation));
    if (rule == UN_WHITEN_ALWAYS && inflation > DEPENDENT)
        return UN_FAIL(UNNORM_ERROR_DATA, "the rows cannot be whitened, because they are too few, "
                                          "or some column is constant or follows from the others");
    const bool are_few = dataset->total_weight < FEW_ROWS_PER_COLUMN * (double)k;
    if (inflation <= DEPENDENT && (rule == UN_WHITEN_ALWAYS || inflation > COLLINEAR ||
                                   (rule == UN_WHITEN_IF_COLLINEAR_OR_FEW && are_few)))
        *whitening = found;
    return UNNORM_OK;
}

void un_stein_whiten(const un_stein_whitening *w, int64_t lanes, double *scratch,
                     double *features) {
    const int64_t k = w->n_cols;
    double *whitened = scratch + k * lanes;
    for (int part = 0; part < 2 && k > 0; part++) {
        for (int64_t j = 0; j < k; j++)
            un_copy(lanes, features + (w->places[j] + part) * lanes, scratch + j * lanes);
        un_products_for(UNNORM_DOUBLE)->multiply(k, k, w->matrices[part], lanes, scratch, whitened);
        for (int64_t j = 0; j < k; j++)
            un_copy(lanes, whitened + j * lanes, features + (w->places[j] + part) * lanes);
    }
}
