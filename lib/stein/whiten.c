/* Under a strong correlation, the scores are largest along the rows' thinnest direction, where a
 * kernel of standardised columns resolves nothing. Their noise then swamps the statistic.
 *
 * So the scores are made white. For a fitted Gaussian that whitens the rows; for a mixture it
 * follows the shape of the clusters, and not the line between them. */
#include "stein/whiten.h"

#include <math.h>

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

/* Writes the matrices from the covariance of all n features, so that φ keeps its total variance.
 * Returns the scores' greatest variance inflation factor. */
static double factorize(const un_stein_whitening *w, int64_t n, const double *covariance) {
    const int64_t k = w->n_cols, *places = w->places;
    double *transposed = w->matrices[0], *inverse = w->matrices[1], total = 0, inflation = 0;
    for (int64_t i = 0; i < k; i++) {
        for (int64_t j = 0; j < k; j++) {
            inverse[i * k + j] = covariance[(places[i] + 1) * n + places[j] + 1];
            total += inverse[i * k + j] * covariance[places[i] * n + places[j]];
        }
    }
    if (!(isfinite(total) && total > 0))
        return INFINITY;
    const double scale = (double)k / total;
    un_scale(k * k, scale, inverse);
    if (un_cholesky(k, inverse) < k)
        return INFINITY;
    un_transpose(k, k, inverse, transposed);
    un_invert_lower(k, inverse);
    for (int64_t j = 0; j < k; j++) {
        double precision = 0;
        for (int64_t i = j; i < k; i++)
            precision += inverse[i * k + j] * inverse[i * k + j];
        inflation = fmax(inflation, precision * scale * covariance[(places[j] + 1) * (n + 1)]);
    }
    return inflation;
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
    const double inflation = factorize(&found, n, covariance);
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
