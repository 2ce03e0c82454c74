/* The pooled model's arrays, and what derives from them. */
#include "models/pooled/pooled.h"

#include <math.h>

#include <unnorm/pooled.h>

#include "core/linear.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

static const char *const sizes[] = {UN_INPUT_SIZES, "n_filters", "n_pools",      "subspace_size",
                                    "grid_rows",    "grid_cols", "neighborhood", NULL};
static const char *const inputs[] = {"whiten", "identity", NULL};

static const un_option_spec options[] = {
    [POOLED_EPSILON] = {"epsilon", .initial = 1, .least = 1e-6, .most = 100},
    [POOLED_INPUT] = {"input", inputs, .structural = true},
    [POOLED_START_POOL_SIZE] = {"start_pool_size", .initial = 32, .least = 1, .most = UN_MAX_SIZE},
    [POOLED_PRECISION_FLOOR] = {"precision_floor", .initial = 0.5, .least = 0, .most = 1},
    {0},
};

static const un_array_spec arrays[] = {
    UN_INPUT_ARRAYS,
    [POOLED_WHITENED_FILTERS] = {"whitened_filters",
                                 UN_PARAMETER,
                                 2,
                                 {POOLED_N_FILTERS, UN_N_COMPONENTS}},
    [POOLED_POOLING] =
        {"pooling", UN_PARAMETER, 2, {POOLED_N_POOLS, POOLED_N_FILTERS}, UN_NON_NEGATIVE},
    [POOLED_FILTERS] = {"filters",
                        UN_ALIAS,
                        2,
                        {POOLED_N_FILTERS, UN_N_FEATURES},
                        UN_FREE,
                        POOLED_WHITENED_FILTERS},
    [POOLED_BASIS] = {"basis", UN_DERIVED, 2, {POOLED_N_FILTERS, UN_N_FEATURES}},
    {0},
};

static bool whitens(const unnorm_model *model) {
    return un_choice(model, POOLED_INPUT) == 0;
}

static bool is_square(const unnorm_model *model) {
    return model->sizes[POOLED_N_FILTERS] == model->sizes[UN_N_COMPONENTS];
}

/* The patterns are the rows of (W⁻¹)ᵀ, or of W itself if that has no inverse to take. */
static unnorm_status derive(unnorm_model *model) {
    UN_TRY(un_derive_filters(model, POOLED_FILTERS));
    const double *w = un_values(model, POOLED_WHITENED_FILTERS);
    if (w || un_values(model, POOLED_POOLING))
        UN_TRY(un_pooled_lay_out(model));
    if (!w)
        return UNNORM_OK;
    const int64_t k = model->sizes[POOLED_N_FILTERS];
    const double *patterns = w;
    UN_ARENA(arena);
    if (is_square(model)) {
        double *inverse = un_matrix(&arena, k, k), log_determinant = 0;
        UN_TRY(arena.status);
        un_transpose(k, k, w, inverse);
        UN_TRY(un_invert(k, inverse, &log_determinant));
        if (!isfinite(log_determinant) || !isfinite(un_largest(k * k, inverse)))
            return UN_FAIL(UNNORM_ERROR_NUMERIC,
                           "the filters are linearly dependent, so they make no density");
        if (un_values(model, POOLED_POOLING) &&
            un_pooled_log_partition(model, &model->log_partition)) {
            model->log_partition -= log_determinant;
            model->partition_origin = UN_PARTITION_EXACT;
        }
        patterns = inverse;
    }
    if (!un_input_ready(model))
        return UNNORM_OK;
    UN_TRY(un_make_array(model, POOLED_BASIS));
    un_patterns_to_raw(model, k, patterns, un_values(model, POOLED_BASIS));
    return UNNORM_OK;
}

static unnorm_status bind_inverse(const unnorm_model *model, unnorm_precision precision,
                                  un_arena *arena, un_map *map, un_row_function *function) {
    if (!is_square(model))
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "a pooled model with more filters than components has no inverse transform");
    return un_bind_basis(model, precision, arena, map, function);
}

static unnorm_status initialize(unnorm_model *model, un_training *training) {
    return un_pooled_start(model, training, options[POOLED_EPSILON].initial);
}

const un_kind un_pooled = {
    .name = "pooled",
    .sizes = sizes,
    .options = options,
    .arrays = arrays,
    .whitens = whitens,
    .resolve_sizes = un_pooled_resolve_sizes,
    .derive = derive,
    .initialize = initialize,
    .canonicalize = un_pooled_canonicalize,
    .transform = un_bind_filters,
    .inverse_transform = bind_inverse,
    .energy = &un_pooled_energy,
    .optimizer = &un_pooled_hints,
    .likelihood = &un_pooled_likelihood,
};

unnorm_status unnorm_isa_create(int64_t n_features, int64_t n_components, int64_t subspace_size,
                                unnorm_model **model) {
    UN_TRY(un_check_range("subspace_size", subspace_size, 1, UN_MAX_SIZE));
    const int64_t requested[UN_MAX_SIZES] = {[UN_N_FEATURES] = n_features,
                                             [UN_N_COMPONENTS] = n_components,
                                             [POOLED_SUBSPACE_SIZE] = subspace_size};
    return un_model_create(&un_pooled, requested, model);
}

unnorm_status unnorm_topographic_ica_create(int64_t n_features, int64_t n_components,
                                            int64_t grid_rows, int64_t grid_cols, int64_t radius,
                                            unnorm_model **model) {
    UN_TRY(un_check_range("radius", radius, 0, UN_MAX_SIZE / 2));
    const int64_t requested[UN_MAX_SIZES] = {[UN_N_FEATURES] = n_features,
                                             [UN_N_COMPONENTS] = n_components,
                                             [POOLED_GRID_ROWS] = grid_rows,
                                             [POOLED_GRID_COLS] = grid_cols,
                                             [POOLED_NEIGHBORHOOD] = 2 * radius + 1};
    return un_model_create(&un_pooled, requested, model);
}

unnorm_status unnorm_two_layer_create(int64_t n_features, int64_t n_components, int64_t n_filters,
                                      int64_t n_pools, unnorm_model **model) {
    const int64_t requested[UN_MAX_SIZES] = {[UN_N_FEATURES] = n_features,
                                             [UN_N_COMPONENTS] = n_components,
                                             [POOLED_N_FILTERS] = n_filters,
                                             [POOLED_N_POOLS] = n_pools};
    return un_model_create(&un_pooled, requested, model);
}
