/* What only the Gaussian has: log Z, a sampler, and standard errors without Γ. */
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
unnorm_status un_gaussian_derive(unnorm_model *model) {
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
unnorm_status un_gaussian_sample(const unnorm_model *model, un_random *random, int64_t n_rows,
                                 double *rows) {
    enum {
        BATCH = 256
    };
    if (un_family_of(model) != UN_GAUSSIAN)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "of the exponential families only the Gaussian has an exact sampler");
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

typedef struct influence {
    un_energy energy;
    const double *mean; /* scale ∘ the mean of x */
} influence;

/* The sum holds the lower triangle of Σ w ψⱼ²ψₖ², then Σ w ψⱼ² (1 + ψ·mean)². */
static unnorm_status add_influence(const void *state, const un_tile *tile, double *sum) {
    const influence *s = state;
    const int64_t d = tile->n_cols, lanes = tile->lanes;
    const double *weights = tile->weights;
    double *psi = tile->scratch, *lever = psi + d * lanes, *roots = lever + lanes;
    un_tile rest = *tile;
    rest.scratch = roots + lanes;
    UN_TRY(s->energy.score(s->energy.state, &rest, psi));
    un_fill(lanes, 1, lever);
    for (int64_t j = 0; j < d; j++)
        un_add_scaled(lanes, s->mean[j], psi + j * lanes, lever);
    for (int64_t i = 0; i < lanes; i++) {
        roots[i] = sqrt(weights[i]);
        lever[i] *= lever[i] * roots[i];
    }
    for (int64_t j = 0; j < d; j++) {
        for (int64_t i = 0; i < lanes; i++)
            psi[j * lanes + i] *= psi[j * lanes + i] * roots[i];
        sum[d * d + j] += un_dot(lanes, psi + j * lanes, lever);
    }
    un_add_gram_f64(d, lanes, psi, sum);
    return UNNORM_OK;
}

/* The sandwich, worked out: in the data's coordinates one row moves K by K − ψψᵀ and η by
 * η − ψ(1 + ψ·mean), each over n. */
unnorm_status un_gaussian_errors(unnorm_model *model, un_view *view) {
    const un_pairs pairs = un_pairs_of(model);
    const int64_t d = pairs.d, p = model->sizes[FAMILY_N_STATISTICS];
    const double *scale = un_values(model, FAMILY_SCALE);
    UN_ARENA(arena);
    double *mean = un_vector(&arena, d), *moments = un_matrix(&arena, d + 1, d);
    double *raw = un_vector(&arena, p);
    influence s = {.mean = mean};
    UN_TRY(arena.status);
    UN_TRY(un_family_energy.bind(model, UNNORM_DOUBLE, &arena, &s.energy));
    for (int64_t j = 0; j < d; j++)
        mean[j] = scale[j] * view->dataset->mean[j];
    const un_needs needs = {3 * (double)d * (double)(d + 8), s.energy.needs.panels + d + 2};
    UN_TRY(un_sum_rows(view, &(un_summand){add_influence, &s, (d + 1) * d, needs}, moments));

    UN_TRY(un_make_array(model, FAMILY_ERRORS));
    double *errors = un_values(model, FAMILY_ERRORS), *next = errors + d * pairs.n_own;
    for (int64_t j = 0; j < d; j++) {
        errors[j * pairs.n_own] = scale[j] * scale[j] * sqrt(moments[j * d + j]);
        if (un_has_linear_terms(model))
            errors[2 * j + 1] = scale[j] * sqrt(moments[d * d + j]);
        for (int64_t k = j + 1; k < d; k++)
            *next++ = scale[j] * scale[k] * sqrt(moments[k * d + j]);
    }
    /* So far these are root mean squares about 0, of terms whose means are the coefficients. */
    un_copy(p, un_values(model, FAMILY_THETA), raw);
    UN_TRY(un_family_to_raw(model, 1, raw));
    for (int64_t i = 0; i < p; i++) {
        const double share = raw[i] / errors[i];
        errors[i] *= sqrt(fmax(1 - share * share, 0) / view->dataset->total_weight);
    }
    return UNNORM_OK;
}
