#include "models/factor/sketch.h"

#include "core/online.h"
#include "numeric/dense.h"
#include "stats/sparse_scatter.h"

enum {
    SPARE_AXES = 32
};

static int64_t rank_of(const unnorm_model *model) {
    return un_min(2 * model->requested[FACTOR_N_COMPONENTS] + SPARE_AXES,
                  model->sizes[UN_N_FEATURES]);
}

int64_t un_sketch_length(const unnorm_model *model) {
    const int64_t d = model->sizes[UN_N_FEATURES];
    const bool has_one =
        d > UN_MOST_COLUMNS_FOR_MOMENTS && model->requested[FACTOR_N_COMPONENTS] > 0;
    return has_one ? un_times(2 + rank_of(model), d) : 0;
}

/* A PCA's axes have their whole variance, noise included, as the rows' own would. */
unnorm_status un_sketch_model(const unnorm_model *model, double weight, double *sketch) {
    UN_ARENA(arena);
    un_factors f;
    UN_TRY(un_factors_of(model, &arena, &f));
    const double shrinkage = 1 / un_divisor_factor(model, weight);
    double *variances = sketch + f.d, *rows = variances + f.d;
    un_fill(un_sketch_length(model), 0, sketch);
    un_copy(f.d, f.mean, sketch);
    un_add_scaled(f.d, shrinkage, f.noise, variances);
    for (int64_t a = 0; a < f.k; a++) {
        const double *loadings = f.loadings + a * f.d;
        for (int64_t j = 0; j < f.d; j++)
            variances[j] += shrinkage * loadings[j] * loadings[j];
        if (model->kind == &un_pca)
            un_add_scaled(f.d, sqrt(shrinkage * un_values(model, PCA_VARIANCES)[a]),
                          un_values(model, PCA_AXES) + a * f.d, rows + a * f.d);
        else
            un_copy(f.d, loadings, rows + a * f.d);
    }
    return UNNORM_OK;
}

unnorm_status un_scatter_to_sketch(const unnorm_model *model, un_dataset *batch, un_arena *arena,
                                   un_scatter *scatter) {
    const bool stays_sparse = un_suits_sparse_scatter(batch, rank_of(model));
    return (stays_sparse ? un_sparse_scatter_of : un_scatter_of)(batch, arena, scatter);
}

/* Writes the `rank` rows whose products come nearest to the scatter, under those scales. */
static unnorm_status truncate_to(const un_scatter *scatter, const double *scales, int64_t rank,
                                 double *rows) {
    const int64_t d = scatter->n_cols;
    UN_ARENA(arena);
    un_axes found;
    double rest = 0;
    UN_TRY(un_scatter_axes(scatter, scales, rank, &arena, &found, &rest));
    un_fill(rank * d, 0, rows);
    for (int64_t a = 0; a < un_min(rank, found.rank); a++)
        for (int64_t j = 0; j < d; j++)
            rows[a * d + j] = sqrt(found.variances[a]) * found.axes[a * d + j] / scales[j];
    return UNNORM_OK;
}

/* With γ the share, and δ the batch's mean less the earlier one, the rows of √(1 − γ) R, of
 * √γ R(batch) and of √(γ (1 − γ)) δ have the products of all the rows. */
unnorm_status un_sketch_add(const unnorm_model *model, const un_scatter *batch, double share,
                            double *sketch) {
    const int64_t d = batch->n_cols, rank = rank_of(model);
    const int64_t n_own = batch->rows ? batch->n_rows : rank;
    double *mean = sketch, *variances = sketch + d, *rows = variances + d;
    UN_ARENA(arena);
    const un_scatter stack = {
        .n_cols = d, .n_rows = rank + 1 + n_own, .rows = un_matrix(&arena, rank + 1 + n_own, d)};
    double *scales = un_vector(&arena, d);
    UN_TRY(arena.status);
    double *delta = stack.rows + rank * d, *own = delta + d;
    for (int64_t j = 0; j < d; j++) {
        const double change = batch->mean[j] - mean[j];
        mean[j] += share * change;
        delta[j] = sqrt(share * (1 - share)) * change;
        variances[j] += share * (batch->variances[j] - variances[j]) + delta[j] * delta[j];
        scales[j] = model->kind == &un_pca ? 1 : 1 / sqrt(un_values(model, FACTOR_NOISE)[j]);
    }
    if (!isfinite(un_largest(d, variances)))
        return UN_FAIL(UNNORM_ERROR_DATA, "the variance of a column overflows; rescale the data");
    un_add_scaled(rank * d, sqrt(1 - share), rows, stack.rows);
    if (batch->rows)
        un_copy(n_own * d, batch->rows, own);
    else
        UN_TRY(truncate_to(batch, scales, rank, own));
    un_scale(n_own * d, sqrt(share), own);
    return truncate_to(&stack, scales, rank, rows);
}

unnorm_status un_scatter_of_sketch(const unnorm_model *model, double *sketch, un_arena *arena,
                                   un_scatter *scatter) {
    const int64_t d = model->sizes[UN_N_FEATURES];
    *scatter = (un_scatter){.n_cols = d, .n_rows = rank_of(model), .diagonal = un_vector(arena, d)};
    UN_TRY(arena->status);
    scatter->mean = sketch;
    scatter->variances = sketch + d;
    scatter->rows = sketch + 2 * d;
    un_copy(d, scatter->variances, scatter->diagonal);
    for (int64_t a = 0; a < scatter->n_rows; a++)
        for (int64_t j = 0; j < d; j++)
            scatter->diagonal[j] -= pow(scatter->rows[a * d + j], 2);
    return UNNORM_OK;
}

/* The rows of R are orthogonal, and fall in length. */
void un_pca_from_sketch(const double *sketch, double weight, unnorm_model *model) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[FACTOR_N_COMPONENTS];
    const double *rows = sketch + 2 * d, factor = un_divisor_factor(model, weight);
    double rest = -un_dot(k * d, rows, rows), *loadings = un_values(model, FACTOR_LOADINGS);
    for (int64_t j = 0; j < d; j++)
        rest += sketch[d + j];
    const double noise = k < d ? fmax(rest, 0) / (double)(d - k) : 0;
    un_copy(d, sketch, un_values(model, FACTOR_MEAN));
    *un_values(model, FACTOR_NOISE) = factor * noise;
    un_fill(k * d, 0, loadings);
    for (int64_t a = 0; a < k; a++) {
        const double variance = un_dot(d, rows + a * d, rows + a * d);
        if (variance > noise)
            un_add_scaled(d, sqrt(factor * (1 - noise / variance)), rows + a * d, loadings + a * d);
    }
}
