/* A model's arrays: by index for the library, and by name for the caller. */
#include <math.h>
#include <string.h>

#include "core/model.h"
#include "numeric/dense.h"

unnorm_status un_find_array(const un_kind *kind, const char *name, int *array) {
    UN_REQUIRE(name);
    for (*array = 0; kind->arrays[*array].name; ++*array)
        if (strcmp(kind->arrays[*array].name, name) == 0)
            return UNNORM_OK;
    un_list names = {0};
    for (int i = 0; kind->arrays[i].name; i++)
        un_list_add(&names, "'%s'", kind->arrays[i].name);
    return UN_FAIL(UNNORM_ERROR_ARGUMENT, "the %s model has no array '%s'; it has %s", kind->name,
                   name, names.text);
}

int64_t un_length(const unnorm_model *model, int array) {
    const un_array_spec *spec = &model->kind->arrays[array];
    int64_t length = 1;
    for (int dim = 0; dim < spec->n_dims; dim++)
        length = un_times(length, model->sizes[spec->dims[dim]]);
    return length;
}

/* So that a model that can never be complete fails before any of it is filled. */
static unnorm_status check_room_for_parameters(const unnorm_model *model) {
    const un_array_spec *specs = model->kind->arrays;
    int64_t length = 0;
    for (int i = 0; specs[i].name; i++)
        if (specs[i].role == UN_PARAMETER && !un_values(model, i))
            length = un_plus(length, un_length(model, i));
    return un_check_memory(un_times(length, sizeof(double)), 0);
}

unnorm_status un_make_array(unnorm_model *model, int array) {
    UN_TRY(check_room_for_parameters(model));
    const un_array_spec *spec = &model->kind->arrays[array];
    un_array *made = &model->arrays[array];
    un_free(made->values);
    made->values = un_allocate(un_length(model, array), sizeof(double));
    for (int dim = 0; dim < UN_MAX_DIMS; dim++)
        made->shape[dim] = dim < spec->n_dims ? model->sizes[spec->dims[dim]] : 1;
    return made->values ? UNNORM_OK : UNNORM_ERROR_MEMORY;
}

void un_drop_array(unnorm_model *model, int array) {
    un_free(model->arrays[array].values);
    model->arrays[array].values = NULL;
    model->arrays[array].given = false;
}

static bool is_alias_of(const un_array_spec *spec, int array) {
    return spec->role == UN_ALIAS && spec->original == array;
}

bool un_is_fixed(const unnorm_model *model, int array) {
    for (int i = 0; model->kind->arrays[i].name; i++)
        if (model->arrays[i].fixed && (i == array || is_alias_of(&model->kind->arrays[i], array)))
            return true;
    return false;
}

/* What a value should have been, or NULL if it will do. */
static const char *complaint(un_constraint constraint, double value) {
    if (isnan(value) || (isinf(value) && constraint != UN_EXTENDED))
        return constraint == UN_EXTENDED ? "a number" : "finite";
    if (constraint == UN_POSITIVE && value <= 0)
        return "positive";
    return constraint == UN_NON_NEGATIVE && value < 0 ? "0 or more" : NULL;
}

unnorm_status un_check_array(const unnorm_model *model, int array) {
    const un_array_spec *spec = &model->kind->arrays[array];
    const double *values = un_values(model, array);
    const int64_t length = un_length(model, array), n_cols = model->arrays[array].shape[1];
    for (int64_t i = 0; i < length; i++)
        if (complaint(spec->constraint, values[i]))
            return UN_FAIL(UNNORM_ERROR_ARGUMENT, "entry %" PRId64 " of '%s' is %g; it must be %s",
                           i, spec->name, values[i], complaint(spec->constraint, values[i]));
    for (int64_t i = 0; spec->constraint == UN_UNIT_ROWS && i < length / n_cols; i++)
        if (!isnormal(un_norm(n_cols, values + i * n_cols)))
            return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                           "row %" PRId64
                           " of '%s' is zero or out of range, so it has no direction",
                           i, spec->name);
    return UNNORM_OK;
}

static unnorm_status find_present(const unnorm_model *model, const char *name, int *array) {
    UN_REQUIRE(model);
    UN_TRY(un_find_array(model->kind, name, array));
    if (!un_values(model, *array))
        return UN_FAIL(UNNORM_ERROR_STATE, "'%s' has no values yet; fit the model, or set it",
                       name);
    return UNNORM_OK;
}

static unnorm_status check_writable(const un_kind *kind, const un_array_spec *spec) {
    if (spec->role != UN_DERIVED && spec->role != UN_RESULT)
        return UNNORM_OK;
    un_list parameters = {0};
    for (const un_array_spec *other = kind->arrays; other->name; other++)
        if (other->role == UN_PARAMETER || other->role == UN_ALIAS)
            un_list_add(&parameters, "'%s'", other->name);
    return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                   "'%s' follows from the model's other arrays; set or fix those%s%s", spec->name,
                   parameters.text[0] ? ", such as " : "", parameters.text);
}

const char *unnorm_model_array_name(const unnorm_model *model, int64_t index) {
    for (int i = 0; model && index >= 0 && model->kind->arrays[i].name; i++)
        if (un_values(model, i) && index-- == 0)
            return model->kind->arrays[i].name;
    return NULL;
}

unnorm_status unnorm_model_shape(const unnorm_model *model, const char *name, int64_t *n_dims,
                                 int64_t *shape, int64_t capacity) {
    UN_REQUIRE(n_dims);
    UN_REQUIRE(shape);
    int array = 0;
    UN_TRY(find_present(model, name, &array));
    UN_TRY(un_check_range("capacity", capacity, model->kind->arrays[array].n_dims, INT64_MAX));
    *n_dims = model->kind->arrays[array].n_dims;
    for (int64_t dim = 0; dim < capacity; dim++)
        shape[dim] = dim < *n_dims ? model->arrays[array].shape[dim] : 1;
    return UNNORM_OK;
}

unnorm_status unnorm_model_get(const unnorm_model *model, const char *name, double *values,
                               int64_t length) {
    UN_REQUIRE(values);
    int array = 0;
    UN_TRY(find_present(model, name, &array));
    UN_TRY(un_check_length(name, length, un_length(model, array)));
    un_copy(length, un_values(model, array), values);
    return UNNORM_OK;
}

/* Reads one unknown size, which may be more than one side of the array, off its length. */
static unnorm_status infer_size(unnorm_model *model, int array, int64_t length) {
    const un_array_spec *spec = &model->kind->arrays[array];
    const char *const *names = model->kind->sizes;
    int unknown = -1, power = 0;
    double known = 1;
    for (int dim = 0; dim < spec->n_dims; dim++) {
        const int size = spec->dims[dim];
        if (model->sizes[size] > 0) {
            known *= (double)model->sizes[size];
            continue;
        }
        if (power > 0 && size != unknown)
            return UN_FAIL(UNNORM_ERROR_STATE,
                           "the shape of '%s' is not known; give %s or %s when creating the model",
                           spec->name, names[unknown], names[size]);
        unknown = size;
        power++;
    }
    if (power > 0)
        UN_TRY(un_set_size(
            model, unknown,
            (int64_t)fmin(fmax(1, round(pow((double)length / known, 1.0 / power))), 0x1p62)));
    return un_check_length(spec->name, length, un_length(model, array));
}

static unnorm_status set_array(unnorm_model *model, int array, const double *values,
                               int64_t length) {
    const un_array_spec *specs = model->kind->arrays;
    UN_TRY(infer_size(model, array, length));
    UN_TRY(un_make_array(model, array));
    un_copy(length, values, un_values(model, array));
    UN_TRY(un_check_array(model, array));
    model->arrays[array].given = true;
    un_model_forget_results(model);
    for (int i = 0; specs[i].name; i++) {
        if (is_alias_of(&specs[i], array) || is_alias_of(&specs[array], i)) {
            un_drop_array(model, i);
            model->arrays[array].fixed |= model->arrays[i].fixed;
            model->arrays[i].fixed = false;
        }
    }
    return un_model_refresh(model);
}

unnorm_status unnorm_model_set(unnorm_model *model, const char *name, const double *values,
                               int64_t length) {
    UN_REQUIRE(model);
    UN_REQUIRE(values);
    int array = 0;
    UN_TRY(un_find_array(model->kind, name, &array));
    UN_TRY(check_writable(model->kind, &model->kind->arrays[array]));
    unnorm_model *clone = NULL;
    UN_TRY(unnorm_model_clone(model, &clone));
    return un_model_commit(model, clone, set_array(clone, array, values, length));
}

unnorm_status unnorm_model_fix(unnorm_model *model, const char *name, int fixed) {
    int array = 0;
    UN_TRY(find_present(model, name, &array));
    const un_array_spec *specs = model->kind->arrays;
    UN_TRY(check_writable(model->kind, &specs[array]));
    for (int i = 0; specs[i].name; i++)
        if (is_alias_of(&specs[i], array) || is_alias_of(&specs[array], i))
            model->arrays[i].fixed = false;
    model->arrays[array].fixed = fixed != 0;
    return UNNORM_OK;
}
