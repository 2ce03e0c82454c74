/* Whitening as a model of its own: the input map and nothing after it. */
#include <unnorm/whitening.h>

#include "core/input.h"
#include "core/linear.h"
#include "numeric/blas.h"
#include "numeric/dense.h"

enum {
    N_OUTPUTS = UN_N_INPUT_SIZES
};

enum {
    KIND
};

enum {
    PCA,
    ZCA
};

enum {
    FILTERS = UN_N_INPUT_ARRAYS,
    BASIS
};

static const char *const sizes[] = {UN_INPUT_SIZES, "n_outputs", NULL};
static const char *const kinds[] = {[PCA] = "pca", [ZCA] = "zca", NULL};
static const un_option_spec options[] = {[KIND] = {"kind", kinds}, {0}};

static const un_array_spec arrays[] = {
    UN_INPUT_ARRAYS,
    [FILTERS] = {"filters", UN_DERIVED, 2, {N_OUTPUTS, UN_N_FEATURES}},
    [BASIS] = {"basis", UN_DERIVED, 2, {N_OUTPUTS, UN_N_FEATURES}},
    {0},
};

static unnorm_status resolve_sizes(unnorm_model *model) {
    const int64_t n_outputs =
        model->sizes[un_choice(model, KIND) == ZCA ? UN_N_FEATURES : UN_N_COMPONENTS];
    return n_outputs ? un_set_size(model, N_OUTPUTS, n_outputs) : UNNORM_OK;
}

/* PCA uses the map's matrix as it is; ZCA rotates it back along the axes. */
static unnorm_status derive_from(unnorm_model *model, int matrix, int array) {
    const int64_t d = model->sizes[UN_N_FEATURES], m = model->sizes[UN_N_COMPONENTS];
    UN_TRY(un_make_array(model, array));
    if (un_choice(model, KIND) == PCA)
        un_copy(m * d, un_values(model, matrix), un_values(model, array));
    else
        un_gemm_f64(UN_AT_B, d, d, m, un_values(model, UN_AXES), un_values(model, matrix), 0,
                    un_values(model, array));
    return UNNORM_OK;
}

static unnorm_status derive(unnorm_model *model) {
    if (!un_input_ready(model))
        return UNNORM_OK;
    UN_TRY(derive_from(model, UN_WHITENING, FILTERS));
    return derive_from(model, UN_DEWHITENING, BASIS);
}

const un_kind un_whitening = {
    .name = "whitening",
    .sizes = sizes,
    .options = options,
    .arrays = arrays,
    .whitens = un_always,
    .reads_only_moments = un_always,
    .resolve_sizes = resolve_sizes,
    .derive = derive,
    .plug_in = true,
    .transform = un_bind_filters,
    .inverse_transform = un_bind_basis,
};

unnorm_status unnorm_whitening_create(int64_t n_features, int64_t n_components,
                                      unnorm_model **model) {
    const int64_t requested[UN_MAX_SIZES] = {
        [UN_N_FEATURES] = n_features, [UN_N_COMPONENTS] = n_components};
    return un_model_create(&un_whitening, requested, model);
}
