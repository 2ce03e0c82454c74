/* The domains that a column of the caller's own energy may be given by name. */
#include <string.h>

#include "models/custom/custom.h"

static const struct {
    const char *name;
    double lower, upper;
    unnorm_ends ends;
} named[] = {
    {"real", -INFINITY, INFINITY, UNNORM_ENDS_CLOSED},
    {"non_negative", 0, INFINITY, UNNORM_ENDS_CLOSED},
    {"positive", 0, INFINITY, UNNORM_ENDS_OPEN},
    {"angle", -M_PI, M_PI, UNNORM_ENDS_JOINED},
};

const char *unnorm_domain_name(int64_t index) {
    return index >= 0 && index < UN_COUNT(named) ? named[index].name : NULL;
}

unnorm_status unnorm_custom_energy_set_named_domain(unnorm_model *model, int64_t column,
                                                    const char *domain) {
    UN_REQUIRE(domain);
    un_list names = {0};
    for (int i = 0; i < UN_COUNT(named); i++) {
        if (strcmp(named[i].name, domain) == 0)
            return unnorm_custom_energy_set_domain(model, column, named[i].lower, named[i].upper,
                                                   named[i].ends);
        un_list_add(&names, "'%s'", named[i].name);
    }
    return UN_FAIL(UNNORM_ERROR_ARGUMENT, "the domain must be one of %s, not '%s'", names.text,
                   domain);
}

const char *unnorm_custom_energy_domain_name(const unnorm_model *model, int64_t column) {
    if (!model || model->kind != &un_custom_energy || column < 0 ||
        column >= model->sizes[UN_N_FEATURES])
        return NULL;
    const double *domain = un_values(model, CUSTOM_DOMAIN), *ends = un_values(model, CUSTOM_ENDS);
    for (int i = 0; domain && ends && i < UN_COUNT(named); i++)
        if (domain[2 * column] == named[i].lower && domain[2 * column + 1] == named[i].upper &&
            ends[column] == named[i].ends)
            return named[i].name;
    return NULL;
}
