/* An exponential family's two sets of coefficients: those for x, and those for the standardised z.
 */
#include "core/input.h"
#include "models/exponential_family/manifold.h"
#include "numeric/dense.h"

unnorm_status un_family_to_raw(const unnorm_model *model, int64_t n, double *rows) {
    const un_structure *structure = un_structure_of(model);
    return structure->substitute ? structure->substitute(model, un_input_map(model), n, rows)
                                 : UNNORM_OK;
}

/* x = (z + scale ∘ shift) / scale is a map of the same form. */
unnorm_status un_family_from_raw(const unnorm_model *model, double *row) {
    const un_structure *structure = un_structure_of(model);
    const int64_t d = model->sizes[UN_N_FEATURES];
    const un_map map = un_input_map(model);
    UN_ARENA(arena);
    double *shift = un_vector(&arena, d), *scale = un_vector(&arena, d);
    UN_TRY(arena.status);
    for (int64_t j = 0; j < d; j++) {
        shift[j] = -map.shift[j] * map.scale[j];
        scale[j] = 1 / map.scale[j];
    }
    return structure->substitute ? structure->substitute(model, (un_map){shift, scale}, 1, row)
                                 : UNNORM_OK;
}

static unnorm_status copy_array(unnorm_model *model, int from, int to) {
    UN_TRY(un_make_array(model, to));
    un_copy(un_length(model, to), un_values(model, from), un_values(model, to));
    return UNNORM_OK;
}

unnorm_status un_family_derive(unnorm_model *model) {
    UN_TRY(un_family_check_map(model));
    UN_TRY(un_family_check_held(model));
    UN_TRY(un_take_concentration(model));
    if (!un_values(model, FAMILY_THETA) && !un_values(model, FAMILY_COEFFICIENTS))
        return UNNORM_OK;
    UN_TRY(un_family_complete_map(model));
    if (!un_values(model, FAMILY_THETA)) {
        UN_TRY(copy_array(model, FAMILY_COEFFICIENTS, FAMILY_THETA));
        UN_TRY(un_family_from_raw(model, un_values(model, FAMILY_THETA)));
        UN_TRY(un_check_array(model, FAMILY_THETA));
    }
    UN_TRY(copy_array(model, FAMILY_THETA, FAMILY_COEFFICIENTS));
    UN_TRY(un_family_to_raw(model, 1, un_values(model, FAMILY_COEFFICIENTS)));
    un_unround_held(model);
    if (!isfinite(
            un_largest(model->sizes[FAMILY_N_STATISTICS], un_values(model, FAMILY_COEFFICIENTS))))
        return UN_FAIL(UNNORM_ERROR_NUMERIC,
                       "the coefficients overflow in the data's units; rescale the columns");
    return un_spec_of(model)->derive ? un_spec_of(model)->derive(model) : UNNORM_OK;
}
