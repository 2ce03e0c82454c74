/* The space that the field's filters live in. C is the covariance of a clique less its mean, with
 * the training noise added. The rows of V sum to zero and V C Vᵀ = I, so the filter w = norm · Vᵀv
 * of a unit row v gives responses of deviation `norm`.
 *
 * V comes from Cholesky's factor, not from eigenvectors: images look alike in every direction, so
 * eigenvalues come in near pairs, and rounding would choose the start of a fit. */
#include "models/field/field.h"

#include <float.h>
#include <math.h>

#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

/* A tap that the ones before it predict to this share of the variance counts as dependent. */
static const double LEAST_PIVOT = 1e-12;

static unnorm_status fit_covariance(unnorm_model *model, un_dataset *dataset) {
    const int64_t size = model->sizes[FIELD_FILTER_SIZE], n_taps = model->sizes[FIELD_N_TAPS];
    const un_field shape = {.height = model->sizes[FIELD_HEIGHT],
                            .width = model->sizes[FIELD_WIDTH],
                            .filter_size = size,
                            .n_taps = n_taps};
    const double n_cliques = (double)((shape.height - size + 1) * (shape.width - size + 1));
    const un_summand summand = {
        .add = un_field_kernels_for(UNNORM_DOUBLE)->clique_moments,
        .state = &shape,
        .length = un_times(n_taps, n_taps),
        .needs = {.flops_per_row = 2 * n_cliques * pow((double)n_taps, 2), .panels = 2 * n_taps}};
    un_view pixels = un_view_of(dataset, (un_map){0}, UNNORM_DOUBLE);
    UN_TRY(un_make_array(model, FIELD_COVARIANCE));
    double *covariance = un_values(model, FIELD_COVARIANCE);
    UN_TRY(un_sum_rows(&pixels, &summand, covariance));
    un_scale(summand.length, 1 / n_cliques, covariance);
    if (!isfinite(un_largest(summand.length, covariance)))
        return UN_FAIL(UNNORM_ERROR_DATA, "the squares of the pixels overflow; rescale them");
    if (un_largest(summand.length, covariance) < DBL_MIN)
        return UN_FAIL(UNNORM_ERROR_DATA,
                       "every patch is flat, so there are no filters to learn from them");
    return un_comm_broadcast(&dataset->comm, covariance, summand.length);
}

unnorm_status un_field_fit_statistics(unnorm_model *model, un_dataset *dataset) {
    if (!un_values(model, FIELD_MEAN)) {
        UN_TRY(un_make_array(model, FIELD_MEAN));
        for (int64_t p = 0; p < dataset->n_cols; p++)
            *un_values(model, FIELD_MEAN) += dataset->mean[p] / (double)dataset->n_cols;
    }
    return un_values(model, FIELD_COVARIANCE) ? UNNORM_OK : fit_covariance(model, dataset);
}

/* Entry (i, j) of the matrix that removes a clique's mean. */
static double centring(int64_t n_taps, int64_t i, int64_t j) {
    return (i == j) - 1 / (double)n_taps;
}

/* The leading n × n block of C. */
static void noisy_covariance(const unnorm_model *model, int64_t n, double *block) {
    const int64_t n_taps = model->sizes[FIELD_N_TAPS];
    const double noise = model->options[FIELD_TRAINING_NOISE] * *un_values(model, FIELD_CONTRAST);
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n; j++)
            block[i * n + j] = un_values(model, FIELD_COVARIANCE)[i * n_taps + j] +
                               noise * noise * centring(n_taps, i, j);
}

static unnorm_status derive_units(unnorm_model *model) {
    const int64_t n_taps = model->sizes[FIELD_N_TAPS], n_pixels = model->sizes[UN_N_FEATURES];
    double variance = 0;
    for (int64_t i = 0; i < n_taps; i++)
        variance += un_values(model, FIELD_COVARIANCE)[i * n_taps + i] / (double)n_taps;
    if (!(variance > 0))
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "'clique_covariance' must have a positive diagonal");
    UN_TRY(un_make_array(model, FIELD_CONTRAST));
    UN_TRY(un_make_array(model, FIELD_SHIFT));
    UN_TRY(un_make_array(model, FIELD_SCALE));
    *un_values(model, FIELD_CONTRAST) = sqrt(variance);
    un_fill(n_pixels, 1 / sqrt(variance), un_values(model, FIELD_SCALE));
    if (un_values(model, FIELD_MEAN))
        un_fill(n_pixels, *un_values(model, FIELD_MEAN), un_values(model, FIELD_SHIFT));
    return UNNORM_OK;
}

/* The last tap of a centred clique follows from the others, so V = L⁻¹B, where B is the centring
 * matrix without its last row and L Lᵀ = B C Bᵀ is the leading block of C. */
unnorm_status un_field_derive_whitening(unnorm_model *model) {
    const int64_t n_taps = model->sizes[FIELD_N_TAPS], m = model->sizes[FIELD_N_COMPONENTS];
    UN_TRY(derive_units(model));
    UN_ARENA(arena);
    double *factor = un_matrix(&arena, m, m), *basis = un_matrix(&arena, m, n_taps);
    UN_TRY(arena.status);
    noisy_covariance(model, m, factor);
    bool independent = un_cholesky(m, factor) == m;
    for (int64_t i = 0; independent && i < m; i++)
        independent = pow(factor[i * m + i] / *un_values(model, FIELD_CONTRAST), 2) > LEAST_PIVOT;
    if (!independent)
        return UN_FAIL(UNNORM_ERROR_DATA,
                       "some filter responds to none of the patches, as when they are stripes or "
                       "ramps; use more varied patches, or raise training_noise");
    un_invert_lower(m, factor);
    for (int64_t i = 0; i < m; i++)
        for (int64_t j = 0; j < n_taps; j++)
            basis[i * n_taps + j] = centring(n_taps, i, j);
    UN_TRY(un_make_array(model, FIELD_WHITENING));
    un_gemm_f64(UN_A_B, m, n_taps, m, factor, basis, 0, un_values(model, FIELD_WHITENING));
    return UNNORM_OK;
}

void un_field_filters(const unnorm_model *model, double unit, double *filters) {
    const int64_t n_filters = model->sizes[FIELD_N_FILTERS], n_taps = model->sizes[FIELD_N_TAPS];
    un_gemm_f64(UN_A_B, n_filters, n_taps, model->sizes[FIELD_N_COMPONENTS],
                un_values(model, FIELD_WHITENED_FILTERS), un_values(model, FIELD_WHITENING), 0,
                filters);
    un_scale(n_filters * n_taps, model->options[FIELD_FILTER_NORM] * unit, filters);
}

/* v = V C w / norm, which drops the filter's mean. */
unnorm_status un_field_whiten_filters(const unnorm_model *model, const double *filters,
                                      double *whitened) {
    const int64_t n_filters = model->sizes[FIELD_N_FILTERS];
    const int64_t n_taps = model->sizes[FIELD_N_TAPS], m = model->sizes[FIELD_N_COMPONENTS];
    UN_ARENA(arena);
    double *covariance = un_matrix(&arena, n_taps, n_taps);
    double *patterns = un_matrix(&arena, n_filters, n_taps);
    UN_TRY(arena.status);
    noisy_covariance(model, n_taps, covariance);
    un_gemm_f64(UN_A_B, n_filters, n_taps, n_taps, filters, covariance, 0, patterns);
    un_gemm_f64(UN_A_BT, n_filters, m, n_taps, patterns, un_values(model, FIELD_WHITENING), 0,
                whitened);
    un_scale(n_filters * m, 1 / model->options[FIELD_FILTER_NORM], whitened);
    return UNNORM_OK;
}
