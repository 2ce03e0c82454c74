/* What only the Gaussian has: log Z and a sampler. */
#include <math.h>

#include "models/exponential_family/family.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

/* In standardised coordinates: K = LLᵀ, and the mean K⁻¹η. */
typedef struct factored {
    double *factor, *eta, *mean;
    bool is_definite;
} factored;

static unnorm_status factor_precision(const unnorm_model *model, un_arena *arena, factored *g) {
    const un_pairs pairs = un_pairs_of(model);
    const int64_t d = pairs.d;
    const double *theta = un_values(model, FAMILY_THETA);
    *g = (factored){un_matrix(arena, d, d), un_vector(arena, d), un_vector(arena, d)};
    UN_TRY(arena->status);
    un_precision_of(&pairs, theta, g->factor);
    g->is_definite = un_cholesky(d, g->factor) == d;
    for (int64_t j = 0; un_has_linear_terms(model) && j < d; j++)
        g->eta[j] = g->mean[j] = theta[2 * j + 1];
    if (g->is_definite)
        un_cholesky_solve(d, g->factor, 1, g->mean);
    return UNNORM_OK;
}

/* log Z = (d log 2π − log det K + ηᵀK⁻¹η) / 2 */
static unnorm_status derive(unnorm_model *model) {
    UN_TRY(un_pairwise_derive(model));
    const int64_t d = model->sizes[UN_N_FEATURES];
    UN_ARENA(arena);
    factored g;
    UN_TRY(factor_precision(model, &arena, &g));
    if (!g.is_definite)
        return UNNORM_OK;
    model->log_partition = ((double)d * log(2 * M_PI) + un_dot(d, g.eta, g.mean)) / 2;
    for (int64_t j = 0; j < d; j++)
        model->log_partition -= log(g.factor[j * d + j]);
    model->partition_origin = UN_PARTITION_EXACT;
    return UNNORM_OK;
}

/* z = K⁻¹η + L⁻ᵀε */
static unnorm_status sample(const unnorm_model *model, un_random *random, int64_t n_rows,
                            double *rows) {
    enum {
        BATCH = 256
    };
    const int64_t d = model->sizes[UN_N_FEATURES];
    const double *shift = un_values(model, FAMILY_SHIFT), *scale = un_values(model, FAMILY_SCALE);
    UN_ARENA(arena);
    double *noise = un_matrix(&arena, BATCH, d);
    factored g;
    UN_TRY(factor_precision(model, &arena, &g));
    if (!g.is_definite)
        return UN_FAIL(UNNORM_ERROR_NUMERIC,
                       "the precision is not positive definite, so there is no density to sample");
    un_invert_lower(d, g.factor);
    for (int64_t first = 0; first < n_rows; first += BATCH) {
        const int64_t count = un_min(BATCH, n_rows - first);
        double *x = rows + first * d;
        un_random_normals(random, noise, count * d);
        un_gemm_f64(UN_A_B, count, d, d, noise, g.factor, 0, x);
        for (int64_t i = 0; i < count; i++)
            for (int64_t j = 0; j < d; j++)
                x[i * d + j] = (x[i * d + j] + g.mean[j]) / scale[j] + shift[j];
    }
    return UNNORM_OK;
}

const un_family_spec un_gaussian_family = {&un_pairwise, UN_DOMAIN_REAL, .has_eta = true,
                                           .derive = derive, .sample = sample};
