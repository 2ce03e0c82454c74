/* The standard errors and the covariance of an exponential family's coefficients. */
#include <math.h>

#include "core/parameters.h"
#include "models/exponential_family/family.h"
#include "numeric/dense.h"

/* A coefficient whose error is unknown has an infinite variance, and no covariances. */
static unnorm_status keep_covariance(unnorm_model *model, const double *raw) {
    const int64_t p = model->sizes[FAMILY_N_STATISTICS];
    const double *errors = un_values(model, FAMILY_ERRORS);
    UN_TRY(un_make_array(model, FAMILY_COVARIANCE));
    double *kept = un_values(model, FAMILY_COVARIANCE);
    for (int64_t k = 0; k < p; k++) {
        for (int64_t l = 0; l < k; l++) {
            const double entry = raw[k * p + l] / 2 + raw[l * p + k] / 2;
            if (isfinite(entry + errors[k] + errors[l]) && errors[k] > 0 && errors[l] > 0)
                kept[k * p + l] = kept[l * p + k] = entry;
        }
        kept[k * p + k] = errors[k] * errors[k];
    }
    return UNNORM_OK;
}

/* The coefficients for x are Lθ, with covariance L C Lᵀ. */
unnorm_status un_family_keep_errors(unnorm_model *model, double *covariance) {
    const int64_t p = model->sizes[FAMILY_N_STATISTICS];
    UN_ARENA(arena);
    double *raw = covariance;
    if (un_structure_of(model)->substitute) {
        raw = un_matrix(&arena, p, p);
        UN_TRY(arena.status);
        UN_TRY(un_family_to_raw(model, p, covariance));
        un_transpose(p, p, covariance, raw);
        UN_TRY(un_family_to_raw(model, p, raw));
    }
    const un_held held = un_held_of(model);
    UN_TRY(un_make_array(model, FAMILY_ERRORS));
    for (int64_t k = 0; k < p; k++)
        if (!un_is_held(held, k))
            un_values(model, FAMILY_ERRORS)[k] =
                raw[k * p + k] > 0 ? sqrt(raw[k * p + k]) : INFINITY;
    return p <= UN_MOST_COVARIANCE_SIDE ? keep_covariance(model, raw) : UNNORM_OK;
}

unnorm_status un_family_diagnose_errors(const unnorm_model *model, un_training *training) {
    const double *errors = un_values(model, FAMILY_ERRORS);
    un_list unknown = {0};
    for (int64_t k = 0; errors && k < model->sizes[FAMILY_N_STATISTICS]; k++)
        if (isinf(errors[k]))
            un_list_add(&unknown, "%s", un_structure_of(model)->name(model, k).text);
    if (unknown.text[0])
        un_warn(training->warnings, UNNORM_WARNING_NOT_IDENTIFIED,
                "the rows show no sampling error in the coefficients of %s, so their standard "
                "errors are unknown, and given as infinite; check that the rows fill the domain "
                "that is declared",
                unknown.text);
    return UNNORM_OK;
}
