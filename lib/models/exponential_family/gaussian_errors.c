/* The Gaussian's standard errors, without Γ. They need fourth moments, which for a sample known
 * only by its mean and covariance are taken to be a Gaussian's. */
#include <math.h>

#include "models/exponential_family/family.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "stats/moments.h"

/* The share of a mean square that rounding can leave as a variance. */
static const double ROUNDING = 1e-12;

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

/* What add_influence would find on Gaussian rows: E a²b² = E a² E b² + 2 (E ab)² − 2 (E a E b)².
 * At the optimum E ψψᵀ = K, and E ψ is 0, or −K·mean if η is held at 0. */
static unnorm_status expect_influence(const unnorm_model *model, const double *mean,
                                      double *moments) {
    const un_pairs pairs = un_pairs_of(model);
    const int64_t d = pairs.d;
    UN_ARENA(arena);
    double *precision = un_matrix(&arena, d, d), *pull = un_vector(&arena, d);
    UN_TRY(arena.status);
    un_precision_of(&pairs, un_values(model, FAMILY_THETA), precision);
    un_gemm_f64(UN_A_B, 1, d, d, mean, precision, 0, pull);
    const double lever = 1 + un_dot(d, mean, pull);
    for (int64_t j = 0; j < d; j++) {
        const double own = precision[j * (d + 1)];
        moments[d * d + j] = own * lever + 2 * pull[j] * pull[j];
        for (int64_t k = 0; k <= j; k++)
            moments[j * d + k] = own * precision[k * (d + 1)] + 2 * pow(precision[j * d + k], 2) -
                                 (un_has_linear_terms(model) ? 0 : 2 * pow(pull[j] * pull[k], 2));
    }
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
    UN_TRY(view->dataset->data->only_moments
               ? expect_influence(model, mean, moments)
               : un_sum_rows(view, &(un_summand){add_influence, &s, (d + 1) * d, needs}, moments));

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
        const double left = 1 - pow(raw[i] / errors[i], 2);
        errors[i] = left > ROUNDING
                        ? errors[i] * sqrt(left / un_sample_size(view->dataset, UN_FOR_INFERENCE))
                        : INFINITY;
    }
    return UNNORM_OK;
}

/* The mean and covariance of the 2d + 1 variables v = (−z, 1, ψ), where ψ = η − Kz. */
static unnorm_status find_joint_moments(const unnorm_model *model, un_view *view, double *mean,
                                        double *covariance) {
    const un_pairs pairs = un_pairs_of(model);
    const int64_t d = pairs.d, n = 2 * d + 1;
    const double *theta = un_values(model, FAMILY_THETA), *scale = un_values(model, FAMILY_SCALE);
    UN_ARENA(arena);
    double *centre = un_vector(&arena, d), *spread = un_matrix(&arena, d, d);
    double *loadings = un_matrix(&arena, n, d), *product = un_matrix(&arena, n, d);
    UN_TRY(arena.status);
    UN_TRY(un_covariance(view->dataset, centre, spread));
    for (int64_t i = 0; i < d * d; i++)
        spread[i] *= scale[i / d] * scale[i % d];
    un_precision_of(&pairs, theta, loadings + (d + 1) * d);
    mean[d] = 1;
    for (int64_t j = 0; j < d; j++) {
        loadings[j * (d + 1)] = 1;
        centre[j] = (un_values(model, FAMILY_SHIFT)[j] - centre[j]) * scale[j];
        mean[d + 1 + j] = un_has_linear_terms(model) ? theta[2 * j + 1] : 0;
    }
    un_gemm_f64(UN_A_B, n, 1, d, loadings, centre, 1, mean);
    un_gemm_f64(UN_A_B, n, d, d, loadings, spread, 0, product);
    un_gemm_f64(UN_A_BT, n, n, d, product, loadings, 0, covariance);
    return UNNORM_OK;
}

/* cov(vₐ vⱼ, v_b vₖ) for Gaussian v, by Isserlis's theorem. */
static double product_covariance(int64_t n, const double *m, const double *c, int64_t a, int64_t j,
                                 int64_t b, int64_t k) {
    const double ab = c[a * n + b], jk = c[j * n + k], ak = c[a * n + k], jb = c[j * n + b];
    return ab * jk + ak * jb + m[a] * (m[b] * jk + m[k] * jb) + m[j] * (m[b] * ak + m[k] * ab);
}

/* Slot a of block j adds vₐ ψⱼ, and a constant, to its parameter's gradient. */
unnorm_status un_gaussian_gradient_covariance(const unnorm_model *model, un_view *view,
                                              double *covariance) {
    const int64_t d = model->sizes[UN_N_FEATURES], n = 2 * d + 1;
    UN_ARENA(arena);
    double *mean = un_vector(&arena, n), *joint = un_matrix(&arena, n, n);
    un_family s;
    un_needs needs;
    UN_TRY(un_bind_blocks(model, NULL, &arena, &s, &needs));
    UN_TRY(find_joint_moments(model, view, mean, joint));
    un_fill(s.n_statistics * s.n_statistics, 0, covariance);
    for (int64_t first = 0; first < d * s.side; first++)
        for (int64_t second = 0; second < d * s.side; second++)
            covariance[s.parameters[first] * s.n_statistics + s.parameters[second]] +=
                product_covariance(n, mean, joint, first % s.side, d + 1 + first / s.side,
                                   second % s.side, d + 1 + second / s.side);
    return UNNORM_OK;
}
