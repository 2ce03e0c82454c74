#include "inference/estimates.h"

#include <string.h>

const double *un_values_named(const unnorm_model *model, const char *name, int64_t *length) {
    for (int i = 0; model->kind->arrays[i].name; i++) {
        if (strcmp(model->kind->arrays[i].name, name) == 0 && un_values(model, i)) {
            if (length)
                *length = un_length(model, i);
            return un_values(model, i);
        }
    }
    return NULL;
}

unnorm_status un_estimates_of(const unnorm_model *model, un_estimates *estimates) {
    static const char *const names[][2] = {{"coefficients", "coefficient_covariance"},
                                           {"parameters", "parameter_covariance"}};
    UN_REQUIRE(model);
    UN_TRY(un_model_check_ready(model));
    for (int i = 0; i < UN_COUNT(names); i++) {
        estimates->values = un_values_named(model, names[i][0], &estimates->count);
        estimates->errors = un_values_named(model, "standard_errors", NULL);
        estimates->covariance = un_values_named(model, names[i][1], NULL);
        if (estimates->values)
            return UNNORM_OK;
    }
    return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                   "the %s model has no list of estimates with standard errors; exponential "
                   "families and custom energies do",
                   model->kind->name);
}
