/* The input map of a model that whitens: z = V(x − mean), with V = diag(variances)^−½ · axes cut to
 * n_components rows. For a model that does not whiten, z is x or the kind's own shift and scale of
 * it. */
#ifndef UN_CORE_INPUT_H
#define UN_CORE_INPUT_H

#include "core/model.h"

/* A kind that may whiten opens its tables with these. */
enum {
    UN_RANK = UN_N_FEATURES + 1,
    UN_N_COMPONENTS,
    UN_N_INPUT_SIZES
};

#define UN_INPUT_SIZES "n_features", "rank", "n_components"

enum {
    UN_MEAN,
    UN_AXES,
    UN_VARIANCES,
    UN_WHITENING,
    UN_DEWHITENING,
    UN_N_INPUT_ARRAYS
};

#define UN_INPUT_ARRAYS                                                                            \
    [UN_MEAN] = {"mean", UN_STATISTIC, 1, {UN_N_FEATURES}},                                        \
    [UN_AXES] = {"axes", UN_STATISTIC, 2, {UN_RANK, UN_N_FEATURES}},                               \
    [UN_VARIANCES] = {"variances", UN_STATISTIC, 1, {UN_RANK}, UN_POSITIVE},                       \
    [UN_WHITENING] = {"whitening", UN_DERIVED, 2, {UN_N_COMPONENTS, UN_N_FEATURES}},               \
    [UN_DEWHITENING] = {"dewhitening", UN_DERIVED, 2, {UN_N_COMPONENTS, UN_N_FEATURES}}

static inline bool un_whitens(const unnorm_model *model) {
    return model->kind->whitens && model->kind->whitens(model);
}

/* The steps of un_model_refresh that concern the map. */
unnorm_status un_input_resolve_sizes(unnorm_model *model);
unnorm_status un_input_derive(unnorm_model *model);

/* Fits whichever of the mean, and the axes with their variances, are absent. */
unnorm_status un_input_fit(unnorm_model *model, un_dataset *dataset, un_warnings *warnings);

/* For a model that does not whiten, passes over the rows and warns unless they are white; or, with
 * `any_covariance`, unless they are centred. */
unnorm_status un_input_check_white(const unnorm_model *model, un_training *training,
                                   bool any_covariance);

bool un_input_ready(const unnorm_model *model);

/* The map to the model's own coordinates. It points into the model, until the next refresh. */
un_map un_input_map(const unnorm_model *model);

/* The same, followed by the whitened directions that the model dropped, in `arena`. */
unnorm_status un_input_full_map(const unnorm_model *model, un_arena *arena, un_map *map);

/* What log Z gains in the data's coordinates: the map's volume, and a Gaussian for each direction
 * that was dropped. */
double un_input_log_partition(const unnorm_model *model);

/* Changes of coordinates for n rows: filters w ↦ Vᵀw and back, and patterns a ↦ V⁺a. */
void un_filters_to_raw(const unnorm_model *model, int64_t n, const double *whitened, double *raw);
void un_filters_from_raw(const unnorm_model *model, int64_t n, const double *raw, double *whitened);
void un_patterns_to_raw(const unnorm_model *model, int64_t n, const double *whitened, double *raw);

/* Brings an alias that holds filters in the data's coordinates, and its whitened original, into
 * line, as far as the map allows. The original wins if both are present. */
unnorm_status un_derive_filters(unnorm_model *model, int alias);

#endif
