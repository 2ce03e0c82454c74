/* A model's sizes and options, by name. */
#include <string.h>

#include "core/model.h"

unnorm_status un_find_size(const un_kind *kind, const char *name, int *size) {
    UN_REQUIRE(name);
    un_list names = {0};
    for (*size = 0; kind->sizes[*size]; ++*size) {
        if (strcmp(kind->sizes[*size], name) == 0)
            return UNNORM_OK;
        un_list_add(&names, "'%s'", kind->sizes[*size]);
    }
    return UN_FAIL(UNNORM_ERROR_ARGUMENT, "the %s model has no size '%s'; it has %s", kind->name,
                   name, names.text);
}

unnorm_status un_find_option(const un_kind *kind, const char *name, int *option) {
    UN_REQUIRE(name);
    un_list names = {0};
    for (*option = 0; kind->options && kind->options[*option].name; ++*option) {
        if (strcmp(kind->options[*option].name, name) == 0)
            return UNNORM_OK;
        un_list_add(&names, "'%s'", kind->options[*option].name);
    }
    return UN_FAIL(UNNORM_ERROR_ARGUMENT, "the %s model has no option '%s'; it has %s", kind->name,
                   name, *option ? names.text : "none");
}

unnorm_status un_set_size(unnorm_model *model, int size, int64_t value) {
    const char *name = model->kind->sizes[size];
    UN_TRY(un_check_range(name, value, 1, UN_MAX_SIZE));
    if (model->sizes[size] != 0 && model->sizes[size] != value)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "the model's other sizes and arrays need %s to be both %" PRId64
                       " and %" PRId64,
                       name, model->sizes[size], value);
    model->sizes[size] = value;
    return UNNORM_OK;
}

static unnorm_status read_size(const unnorm_model *model, const char *name, bool as_requested,
                               int64_t *size) {
    UN_REQUIRE(model);
    UN_REQUIRE(size);
    int index = 0;
    UN_TRY(un_find_size(model->kind, name, &index));
    *size = as_requested ? model->requested[index] : model->sizes[index];
    return UNNORM_OK;
}

unnorm_status unnorm_model_size(const unnorm_model *model, const char *name, int64_t *size) {
    return read_size(model, name, false, size);
}

unnorm_status unnorm_model_requested_size(const unnorm_model *model, const char *name,
                                          int64_t *size) {
    return read_size(model, name, true, size);
}

static unnorm_status find_typed(const unnorm_model *model, const char *name, bool is_choice,
                                int *option) {
    UN_REQUIRE(model);
    UN_TRY(un_find_option(model->kind, name, option));
    if (is_choice != (model->kind->options[*option].choices != NULL))
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "the option '%s' is a %s", name,
                       is_choice ? "number, not a choice" : "choice, not a number");
    return UNNORM_OK;
}

void un_warn_unused(un_warnings *warnings, const char *option, const char *reason) {
    un_warn(warnings, UNNORM_WARNING_MISMATCH, "%s has no effect, because %s; leave it out", option,
            reason);
}

static unnorm_status change_option(unnorm_model *model, int option, double value) {
    const un_option_spec *spec = &model->kind->options[option];
    if (model->options[option] == value)
        return UNNORM_OK;
    if (spec->structural && unnorm_model_array_name(model, 0))
        return UN_FAIL(UNNORM_ERROR_STATE,
                       "set the option '%s' before fitting the model or setting its arrays",
                       spec->name);
    unnorm_model *clone = NULL;
    UN_TRY(unnorm_model_clone(model, &clone));
    clone->options[option] = value;
    if (!spec->after_fit)
        un_model_forget_results(clone);
    return un_model_commit(model, clone, un_model_refresh(clone));
}

unnorm_status unnorm_model_set_choice(unnorm_model *model, const char *name, const char *choice) {
    UN_REQUIRE(choice);
    int option = 0;
    UN_TRY(find_typed(model, name, true, &option));
    const char *const *choices = model->kind->options[option].choices;
    un_list names = {0};
    for (int i = 0; choices[i]; i++) {
        if (strcmp(choices[i], choice) == 0)
            return change_option(model, option, i);
        un_list_add(&names, "'%s'", choices[i]);
    }
    return UN_FAIL(UNNORM_ERROR_ARGUMENT, "%s must be one of %s, not '%s'", name, names.text,
                   choice);
}

unnorm_status unnorm_model_choice(const unnorm_model *model, const char *name,
                                  const char **choice) {
    UN_REQUIRE(choice);
    int option = 0;
    UN_TRY(find_typed(model, name, true, &option));
    *choice = model->kind->options[option].choices[un_choice(model, option)];
    return UNNORM_OK;
}

unnorm_status unnorm_model_set_number(unnorm_model *model, const char *name, double number) {
    int option = 0;
    UN_TRY(find_typed(model, name, false, &option));
    const un_option_spec *spec = &model->kind->options[option];
    if (!(number >= spec->least && number <= spec->most))
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "%s must be from %g to %g, not %g", name, spec->least,
                       spec->most, number);
    UN_TRY(change_option(model, option, number));
    model->chosen[option] = true;
    return UNNORM_OK;
}

unnorm_status unnorm_model_number(const unnorm_model *model, const char *name, double *number) {
    UN_REQUIRE(number);
    int option = 0;
    UN_TRY(find_typed(model, name, false, &option));
    *number = model->options[option];
    return UNNORM_OK;
}
