/* Contrast normalisation is a model so that its constant is fitted once, saved, and applied
 * unchanged to new photographs. */
#include "models/contrast/contrast.h"

#include <float.h>
#include <math.h>

#include <unnorm/vision.h>

#include "core/model.h"
#include "stats/quantile.h"

enum {
    QUANTILE
};

enum {
    EPSILON
};

static const char *const sizes[] = {"n_features", NULL};

static const un_option_spec options[] = {
    [QUANTILE] = {"quantile", .initial = 0.1, .least = 0, .most = 1},
    {0},
};

static const un_array_spec arrays[] = {
    [EPSILON] = {"epsilon", UN_STATISTIC, .constraint = UN_POSITIVE},
    {0},
};

static unnorm_status initialize(unnorm_model *model, un_training *training) {
    if (un_values(model, EPSILON))
        return UNNORM_OK;
    un_view patches = un_view_of(training->view->dataset, (un_map){0}, UNNORM_DOUBLE);
    const double error = 4 * (patches.dataset->has_floats ? FLT_EPSILON : DBL_EPSILON);
    const un_row_function energy = {
        .apply = un_contrast_kernels_for(UNNORM_DOUBLE)->energy,
        .state = &error,
        .n_outputs = 1,
        .needs = {.flops_per_row = 8 * (double)patches.n_cols, .panels = patches.n_cols}};
    UN_TRY(un_make_array(model, EPSILON));
    double *epsilon = un_values(model, EPSILON);
    UN_TRY(un_positive_quantile(&patches, &energy, model->options[QUANTILE], epsilon));
    if (*epsilon == 0)
        return UN_FAIL(UNNORM_ERROR_DATA, "there is no contrast to normalise: %s",
                       patches.n_cols == 1 ? "the patches have only 1 feature(s)"
                                           : "every patch is flat");
    if (!isfinite(*epsilon))
        return UN_FAIL(UNNORM_ERROR_DATA, "the patches' squares overflow; rescale them");
    return UNNORM_OK;
}

static unnorm_status bind_transform(const unnorm_model *model, unnorm_precision precision,
                                    un_arena *arena, un_map *map, un_row_function *function) {
    (void)arena;
    const int64_t d = model->sizes[UN_N_FEATURES];
    *map = (un_map){0};
    *function = (un_row_function){.apply = un_contrast_kernels_for(precision)->normalize,
                                  .state = un_values(model, EPSILON),
                                  .n_outputs = d,
                                  .needs = {.flops_per_row = 24 * (double)d}};
    return UNNORM_OK;
}

const un_kind un_contrast_normalization = {
    .name = "contrast_normalization",
    .sizes = sizes,
    .options = options,
    .arrays = arrays,
    .initialize = initialize,
    .plug_in = true,
    .transform = bind_transform,
};

unnorm_status unnorm_contrast_normalization_create(int64_t n_features, unnorm_model **model) {
    return un_model_create(&un_contrast_normalization, &n_features, model);
}
