/* The standardisation z = scale ∘ (x − shift) of an exponential family's columns. */
#include <float.h>

#include "models/exponential_family/family.h"
#include "numeric/dense.h"

static un_map map_of(const unnorm_model *model) {
    return (un_map){.shift = un_values(model, FAMILY_SHIFT),
                    .scale = un_values(model, FAMILY_SCALE)};
}

/* A shift would lead out of a family that lacks linear terms, and of gamma. On the half-line, h and
 * the penalty are defined on columns of unit root mean square. */
static bool is_centred(const unnorm_model *model) {
    return un_spec_of(model)->is_shiftable ||
           (un_has_linear_terms(model) && !un_family_has_origin(model));
}

/* The sum holds Σ w x² for each column, then Σ w x. */
static unnorm_status add_squares(const void *state, const un_tile *tile, double *sum) {
    (void)state;
    const double *weights = tile->weights;
    double *weighted = tile->scratch;
    for (int64_t j = 0; j < tile->n_cols; j++) {
        const double *x = (const double *)tile->x + j * tile->lanes;
        for (int64_t i = 0; i < tile->lanes; i++)
            weighted[i] = weights[i] * x[i];
        sum[j] += un_dot(tile->lanes, weighted, x);
        sum[tile->n_cols + j] += un_dot(tile->lanes, weights, x);
    }
    return UNNORM_OK;
}

/* Other domains, and those declared for single columns, choose their own units. */
static unnorm_status standardize(const unnorm_model *model, un_dataset *dataset, double *shift,
                                 double *scale) {
    const int64_t d = dataset->n_cols;
    UN_ARENA(arena);
    double *moments = un_matrix(&arena, 2, d);
    un_space *space = NULL;
    UN_TRY(un_raw_space(model, &arena, &space));
    un_view view = un_view_of(dataset, (un_map){.shift = dataset->mean}, UNNORM_DOUBLE);
    const un_summand summand = {add_squares, NULL, 2 * d, {5 * (double)d, .panels = 1}};
    UN_TRY(un_sum_rows(&view, &summand, moments));
    for (int64_t j = 0; j < d; j++) {
        const double mean = dataset->mean[j] + moments[d + j];
        const double deviation = sqrt(fmax(moments[j] - moments[d + j] * moments[d + j], 0));
        if (!isfinite(moments[j]))
            return UN_FAIL(UNNORM_ERROR_DATA,
                           "the variance of column %" PRId64 " overflows; rescale it", j);
        const un_domain_type *type = space->of_column[j]->type;
        if (type->is_real && deviation <= 4 * DBL_EPSILON * fabs(mean))
            return UN_FAIL(UNNORM_ERROR_DATA,
                           "column %" PRId64 " is constant, and so has no density; drop it", j);
        if (!type->is_real || un_values(model, FAMILY_COLUMN_DOMAINS)) {
            un_space_units(space, j, mean, deviation, shift + j, scale + j);
            continue;
        }
        shift[j] = is_centred(model) ? mean : 0;
        scale[j] = 1 / hypot(deviation, mean - shift[j]);
    }
    return UNNORM_OK;
}

static bool is_callers(const unnorm_model *model, int array) {
    return model->arrays[array].given || model->arrays[array].fixed;
}

unnorm_status un_family_complete_map(unnorm_model *model) {
    for (int array = FAMILY_SHIFT; array <= FAMILY_SCALE; array++) {
        if (un_values(model, array))
            continue;
        UN_TRY(un_make_array(model, array));
        un_fill(un_length(model, array), array == FAMILY_SCALE, un_values(model, array));
    }
    return UNNORM_OK;
}

/* Coefficients that the caller gave for x mean the same under any map, so it is fitted afresh. */
static unnorm_status choose_map(unnorm_model *model, un_dataset *dataset) {
    UN_TRY(un_family_check_ends(model));
    if (dataset->n_rows == 1)
        return UN_FAIL(UNNORM_ERROR_DATA, "the data have only 1 sample; a density needs more");
    const bool is_raw = is_callers(model, FAMILY_COEFFICIENTS);
    const bool is_set = is_callers(model, FAMILY_SHIFT) || is_callers(model, FAMILY_SCALE) ||
                        (un_values(model, FAMILY_SCALE) && !is_raw);
    UN_TRY(un_family_complete_map(model));
    const un_column_counts counts = un_count_columns(model);
    if (is_set || (counts.real == 0 && !un_values(model, FAMILY_COLUMN_DOMAINS)))
        return UNNORM_OK;
    un_drop_array(model, FAMILY_THETA);
    return standardize(model, dataset, un_values(model, FAMILY_SHIFT),
                       un_values(model, FAMILY_SCALE));
}

/* No loss depends on the shift, which is there for the sake of rounding. Without it, each
 * coefficient for x is a multiple of one for z. */
static unnorm_status fit_map(unnorm_model *model, un_dataset *dataset) {
    UN_TRY(choose_map(model, dataset));
    bool depend = false;
    UN_TRY(un_held_depend_on_free(model, &depend));
    if (!depend)
        return UNNORM_OK;
    if (is_callers(model, FAMILY_SHIFT))
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "these coefficients can be held only if 'shift' is 0; leave it unset");
    un_fill(dataset->n_cols, 0, un_values(model, FAMILY_SHIFT));
    un_drop_array(model, FAMILY_THETA);
    return UNNORM_OK;
}

unnorm_status un_family_check_map(const unnorm_model *model) {
    const un_map map = map_of(model);
    if (!map.shift && !map.scale)
        return UNNORM_OK;
    UN_ARENA(arena);
    un_space *space = NULL;
    UN_TRY(un_declared_space(model, &arena, &space));
    const bool is_own = un_family_of(model) == UN_CUSTOM_STATISTICS;
    for (int64_t j = 0; j < space->n_cols; j++) {
        const un_domain_type *type = space->of_column[j]->type;
        const bool has_units = is_own ? type->units != NULL : type->is_real;
        if (map.shift && map.shift[j] != 0 && !(has_units && (is_own || is_centred(model))))
            return UN_FAIL(UNNORM_ERROR_ARGUMENT, "'shift' must be 0 for this family");
        if (map.scale && map.scale[j] != 1 && !has_units)
            return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                           "'scale' must be 1, since column %" PRId64 " is %s", j, type->noun);
    }
    return UNNORM_OK;
}

const un_scaling_ops un_family_scaling = {fit_map, map_of};
