/* A factor analyser for each part of a partition: probabilistic PCA of the part's correlations. */
#include <math.h>

#include "models/factor_mixture/fitting.h"
#include "numeric/dense.h"
#include "numeric/leading_singular.h"

/* A factor that starts at zero would stay there, and noise that starts small recovers slowly. These
 * are shares of a column's variance. */
static const double LEAST_STRENGTH = 0.01, LEAST_NOISE = 0.1;

/* Each part's variances are drawn towards those of all parts, as if by this many rows. */
static const double PRIOR_ROWS = 1;

/* The first is k long, and the others k × d, of the observed cells. */
typedef struct parts {
    double *sizes, *totals, *means, *variances;
} parts;

static void find_means(const un_mfa_fit *fit, const un_coreset *coreset, const int64_t *labels,
                       int64_t k, const parts *p) {
    const int64_t d = coreset->dataset.n_cols;
    const double *medians = fit->columns.medians;
    for (int64_t i = 0; i < coreset->n_rows; i++) {
        const double weight = un_coreset_weight(coreset, i), *x = coreset->rows + i * d;
        p->sizes[labels[i]] += weight;
        for (int64_t j = 0, at = labels[i] * d; j < d; j++, at++) {
            p->totals[at] += isnan(x[j]) ? 0 : weight;
            p->means[at] += isnan(x[j]) ? 0 : weight * (x[j] - medians[j]);
        }
    }
    for (int64_t at = 0; at < k * d; at++)
        p->means[at] = medians[at % d] + (p->totals[at] > 0 ? p->means[at] / p->totals[at] : 0);
}

/* The pooled variance is at most the squared spread, so that one wild cell spoils no other part. */
static void find_variances(const un_mfa_fit *fit, const un_coreset *coreset, const int64_t *labels,
                           int64_t k, const parts *p) {
    const int64_t d = coreset->dataset.n_cols;
    for (int64_t i = 0; i < coreset->n_rows; i++)
        for (int64_t j = 0, at = labels[i] * d; j < d; j++, at++) {
            const double r = coreset->rows[i * d + j] - p->means[at];
            p->variances[at] += isnan(r) ? 0 : un_coreset_weight(coreset, i) * r * r;
        }
    for (int64_t j = 0; j < d; j++) {
        double squares = 0, total = 0;
        for (int64_t at = j; at < k * d; at += d) {
            squares += p->variances[at];
            total += p->totals[at];
        }
        const double most = pow(fit->columns.spreads[j], 2);
        const double pooled = total > 0 ? fmin(squares / total, most) : most;
        for (int64_t at = j; at < k * d; at += d)
            p->variances[at] =
                fmax((p->variances[at] + PRIOR_ROWS * pooled) / (p->totals[at] + PRIOR_ROWS),
                     fit->floors[j]);
    }
}

/* `z` has room for all the rows. */
static unnorm_status find_loadings(const un_coreset *coreset, const int64_t *labels, const parts *p,
                                   int64_t c, int64_t q, un_random *random, double *z,
                                   double *loadings) {
    const int64_t d = coreset->dataset.n_cols;
    UN_ARENA(arena);
    double *deviations = un_vector(&arena, d), *eigenvalues = un_vector(&arena, q);
    UN_TRY(arena.status);
    for (int64_t j = 0; j < d; j++)
        deviations[j] = sqrt(p->variances[c * d + j]);
    int64_t n = 0;
    un_fill(d, 0, z);
    for (int64_t i = 0; i < coreset->n_rows; i++) {
        if (labels[i] != c || un_coreset_weight(coreset, i) == 0)
            continue;
        const double root = sqrt(un_coreset_weight(coreset, i) / (p->sizes[c] + PRIOR_ROWS));
        for (int64_t j = 0; j < d; j++) {
            const double r = coreset->rows[i * d + j] - p->means[c * d + j];
            z[n * d + j] = isnan(r) ? 0 : root * r / deviations[j];
        }
        n++;
    }
    UN_TRY(un_leading_singular(un_max(n, 1), d, z, q, random, eigenvalues, loadings));
    double rest = un_dot(n * d, z, z);
    for (int64_t a = 0; a < q; a++)
        rest -= eigenvalues[a];
    const double noise = q < d ? rest / (double)(d - q) : eigenvalues[q - 1] / 2;
    for (int64_t a = 0; a < q; a++) {
        const double length = sqrt(fmax(eigenvalues[a] - noise, LEAST_STRENGTH));
        for (int64_t j = 0; j < d; j++)
            loadings[a * d + j] *= length * deviations[j];
    }
    return UNNORM_OK;
}

/* What the loadings leave of the variances; if it is shared, its mean over the components. */
static void fill_noise(const un_mfa_fit *fit, unnorm_model *model, const parts *p) {
    const bool is_shared = model->sizes[MFA_N_NOISES] < model->sizes[MFA_N_COMPONENTS];
    const int64_t k = model->sizes[MFA_N_COMPONENTS];
    for (int64_t c = 0; c < k; c++) {
        const un_factors f = un_mfa_component(model, c);
        for (int64_t j = 0; j < f.d; j++) {
            double rest = p->variances[c * f.d + j];
            for (int64_t a = 0; a < f.k; a++)
                rest -= pow(f.loadings[a * f.d + j], 2);
            rest = fmax(fmax(rest, LEAST_NOISE * p->variances[c * f.d + j]), fit->floors[j]);
            f.noise[j] += is_shared ? rest / (double)k : rest;
        }
    }
}

unnorm_status un_mfa_fill_from_partition(const un_mfa_fit *fit, unnorm_model *model,
                                         const un_coreset *coreset, const int64_t *labels,
                                         un_random *random) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[MFA_N_COMPONENTS];
    const int64_t q = model->sizes[MFA_N_FACTORS];
    UN_ARENA(arena);
    const parts p = {un_vector(&arena, k), un_matrix(&arena, k, d), un_matrix(&arena, k, d),
                     un_matrix(&arena, k, d)};
    double *z = un_take_uncleared(&arena, un_times(coreset->n_rows, d), sizeof(double));
    UN_TRY(arena.status);
    bool absent[MFA_N_PARAMETERS];
    for (int i = 0; i < MFA_N_PARAMETERS; i++)
        if ((absent[i] = !un_values(model, i)))
            UN_TRY(un_make_array(model, i));
    find_means(fit, coreset, labels, k, &p);
    if (absent[MFA_MEANS])
        un_copy(k * d, p.means, un_values(model, MFA_MEANS));
    else
        un_copy(k * d, un_values(model, MFA_MEANS), p.means);
    find_variances(fit, coreset, labels, k, &p);
    for (int64_t c = 0; absent[MFA_WEIGHTS] && c < k; c++)
        un_values(model, MFA_WEIGHTS)[c] =
            (p.sizes[c] + 1) / (coreset->dataset.total_weight + (double)k);
    for (int64_t c = 0; absent[MFA_LOADINGS] && c < k; c++)
        UN_TRY(find_loadings(coreset, labels, &p, c, q, random, z,
                             un_mfa_component(model, c).loadings));
    if (absent[MFA_NOISE])
        fill_noise(fit, model, &p);
    return UNNORM_OK;
}
