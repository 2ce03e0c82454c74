/* The array "concentration" of a family on the simplex. It follows from θ, but the caller may set
 * it, and fix it. Fixed concentrations are the base measure of the pairwise family, and a fit takes
 * them out of θ, so that every method has only K and η to find. */
#include "models/exponential_family/manifold.h"
#include "numeric/dense.h"

unnorm_status un_take_concentration(unnorm_model *model) {
    un_array *array = &model->arrays[FAMILY_CONCENTRATION];
    if (!array->values)
        return UNNORM_OK;
    if (!(un_spec_of(model)->terms & UN_LOG_TERMS))
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "the %s family has no concentrations; dirichlet and pairwise_simplex have",
                       un_family_title(model));
    const un_manifold_layout layout = un_manifold_layout_of(model);
    const bool is_bare = !un_values(model, FAMILY_THETA) && !un_values(model, FAMILY_COEFFICIENTS);
    if (is_bare && layout.logs_at == 0) {
        UN_TRY(un_make_array(model, FAMILY_THETA));
        model->arrays[FAMILY_THETA].given = true;
    } else if (is_bare || !array->given || layout.n_statistics == layout.logs_at) {
        return UNNORM_OK;
    }
    for (int to = FAMILY_THETA; to <= FAMILY_COEFFICIENTS; to++)
        for (int64_t j = 0; un_values(model, to) && j < layout.d; j++)
            un_values(model, to)[layout.logs_at + j] = array->values[j] - 1;
    array->given = false;
    return UNNORM_OK;
}

/* Gives θ its new length, and keeps K and η. */
static unnorm_status resize_theta(unnorm_model *model, int64_t n_held) {
    const int64_t n_kept = un_manifold_layout_of(model).logs_at;
    UN_ARENA(arena);
    double *kept = un_vector(&arena, n_kept);
    UN_TRY(arena.status);
    un_copy(n_kept, un_values(model, FAMILY_THETA), kept);
    un_drop_array(model, FAMILY_THETA);
    un_drop_array(model, FAMILY_COEFFICIENTS);
    model->requested[FAMILY_N_HELD] = n_held;
    UN_TRY(un_model_refresh(model));
    UN_TRY(un_make_array(model, FAMILY_THETA));
    un_copy(n_kept, kept, un_values(model, FAMILY_THETA));
    model->arrays[FAMILY_CONCENTRATION].given = un_values(model, FAMILY_CONCENTRATION) != NULL;
    return UNNORM_OK;
}

unnorm_status un_hold_concentration(unnorm_model *model) {
    if (!(un_spec_of(model)->terms & UN_LOG_TERMS))
        return UNNORM_OK;
    const un_manifold_layout layout = un_manifold_layout_of(model);
    const int64_t n_held = model->arrays[FAMILY_CONCENTRATION].fixed ? layout.d : 0;
    if (layout.logs_at > 0 && n_held != model->sizes[FAMILY_N_HELD])
        UN_TRY(resize_theta(model, n_held));
    return un_model_refresh(model);
}

bool un_concentration_holds(const unnorm_model *model, int array) {
    (void)array;
    return un_family_of(model) == UN_DIRICHLET && model->arrays[FAMILY_CONCENTRATION].fixed;
}
