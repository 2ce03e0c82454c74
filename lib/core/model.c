/* The life of a model: creation, copying, and keeping it consistent. */
#include "core/model.h"

#include <math.h>
#include <string.h>

#include "core/input.h"
#include "core/online.h"
#include "core/space.h"
#include "data/dense_products.h"
#include "numeric/blas_guard.h"
#include "numeric/dense.h"

unnorm_status un_model_create(const un_kind *kind, const int64_t *requested, unnorm_model **model) {
    UN_REQUIRE(model);
    unnorm_model blank = {.kind = kind};
    for (int i = 0; kind->sizes[i]; i++) {
        UN_TRY(un_check_range(kind->sizes[i], requested[i], i == UN_N_FEATURES, UN_MAX_SIZE));
        blank.requested[i] = blank.sizes[i] = requested[i];
        blank.omitted_sizes[i] = true;
    }
    for (int i = 0; kind->options && kind->options[i].name; i++) {
        blank.options[i] = kind->options[i].initial;
        blank.omitted_options[i] = true;
    }
    UN_TRY(un_blas_reserve());
    UN_TRY(un_model_refresh(&blank));
    return unnorm_model_clone(&blank, model);
}

static unnorm_status copy_contents(const unnorm_model *from, unnorm_model *to) {
    for (int i = 0; from->kind->arrays[i].name; i++) {
        if (!un_values(from, i))
            continue;
        UN_TRY(un_make_array(to, i));
        un_copy(un_length(from, i), un_values(from, i), un_values(to, i));
    }
    if (from->history)
        UN_TRY(un_set_history(to, from->history, from->history_length));
    return from->text ? unnorm_model_set_text(to, from->text) : UNNORM_OK;
}

unnorm_status unnorm_model_clone(const unnorm_model *model, unnorm_model **clone) {
    UN_REQUIRE(model);
    UN_REQUIRE(clone);
    unnorm_model *copy = un_allocate(1, sizeof *copy);
    if (!copy)
        return UNNORM_ERROR_MEMORY;
    *copy = *model;
    copy->text = NULL;
    copy->history = NULL;
    copy->history_length = 0;
    for (int i = 0; i < UN_MAX_ARRAYS; i++)
        copy->arrays[i].values = NULL;
    const unnorm_status status = copy_contents(model, copy);
    if (status == UNNORM_OK)
        *clone = copy;
    else
        unnorm_model_free(copy);
    return status;
}

void unnorm_model_free(unnorm_model *model) {
    if (!model)
        return;
    for (int i = 0; i < UN_MAX_ARRAYS; i++)
        un_free(model->arrays[i].values);
    un_free(model->text);
    un_free(model->history);
    un_free(model);
}

unnorm_status un_model_commit(unnorm_model *model, unnorm_model *clone, unnorm_status status) {
    if (status == UNNORM_OK) {
        const unnorm_model old = *model;
        *model = *clone;
        *clone = old;
    }
    unnorm_model_free(clone);
    return status;
}

/* Sizes are worked out afresh from the requests and from the arrays that stand on their own. */
static unnorm_status resolve_sizes(unnorm_model *model) {
    const un_kind *kind = model->kind;
    memcpy(model->sizes, model->requested, sizeof model->sizes);
    for (int i = 0; kind->arrays[i].name; i++) {
        const un_array_spec *spec = &kind->arrays[i];
        if (spec->role == UN_DERIVED)
            un_drop_array(model, i);
        for (int dim = 0; un_values(model, i) && dim < spec->n_dims; dim++)
            UN_TRY(un_set_size(model, spec->dims[dim], model->arrays[i].shape[dim]));
    }
    if (kind->resolve_sizes)
        UN_TRY(kind->resolve_sizes(model));
    if (kind->whitens)
        UN_TRY(un_input_resolve_sizes(model));
    return kind->resolve_sizes ? kind->resolve_sizes(model) : UNNORM_OK;
}

unnorm_status un_model_refresh(unnorm_model *model) {
    if (model->partition_origin == UN_PARTITION_EXACT)
        model->partition_origin = UN_PARTITION_UNKNOWN;
    UN_TRY(resolve_sizes(model));
    if (model->kind->whitens)
        UN_TRY(un_input_derive(model));
    return model->kind->derive ? model->kind->derive(model) : UNNORM_OK;
}

unnorm_status un_model_forget_fit(unnorm_model *model) {
    for (int i = 0; model->kind->arrays[i].name; i++)
        if (!model->arrays[i].given && !model->arrays[i].fixed)
            un_drop_array(model, i);
    return un_model_refresh(model);
}

void un_model_forget_results(unnorm_model *model) {
    if (model->partition_origin != UN_PARTITION_EXACT)
        model->partition_origin = UN_PARTITION_UNKNOWN;
    for (int i = 0; model->kind->arrays[i].name; i++)
        if (model->kind->arrays[i].role == UN_RESULT)
            un_drop_array(model, i);
}

const char *un_model_missing(const unnorm_model *model) {
    const un_array_spec *specs = model->kind->arrays;
    const int first = model->kind->whitens && !un_whitens(model) ? UN_N_INPUT_ARRAYS : 0;
    for (int i = first; specs[i].name; i++)
        if ((specs[i].role == UN_STATISTIC || specs[i].role == UN_PARAMETER) &&
            !un_values(model, i) && !(specs[i].optional && un_length(model, i) == 0))
            return specs[i].name;
    return NULL;
}

unnorm_status un_model_check_ready(const unnorm_model *model) {
    UN_REQUIRE(model);
    const char *missing = un_model_missing(model);
    if (missing)
        return UN_FAIL(UNNORM_ERROR_STATE,
                       "the %s model has no '%s' yet; fit it, or set its arrays", model->kind->name,
                       missing);
    return UNNORM_OK;
}

unnorm_status un_model_check_columns(const unnorm_model *model, const unnorm_data *data) {
    UN_REQUIRE(model);
    UN_REQUIRE(data);
    if (data->n_cols != model->sizes[UN_N_FEATURES])
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "the data have %" PRId64 " columns, but the model has %" PRId64 " features",
                       data->n_cols, model->sizes[UN_N_FEATURES]);
    return UNNORM_OK;
}

unnorm_status un_model_check_kind(const unnorm_model *model, const un_kind *kind) {
    UN_REQUIRE(model);
    if (model->kind != kind)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED, "this call takes a model of kind %s, not %s",
                       kind->name, model->kind->name);
    return UNNORM_OK;
}

/* A fit of an energy that can never run fails before it fills any parameters. It holds at least 8
 * copies of those, and a tile holds 3 variables for each unit: each row of a matrix of parameters,
 * or "n_units" where they are flat. A size that is still unknown counts as 1, so this errs low. */
static unnorm_status check_room_to_fit(const unnorm_model *model, const unnorm_data *data) {
    const un_array_spec *specs = model->kind->arrays;
    int64_t n_parameters = 0, n_units = 0;
    for (int i = 0; specs[i].name; i++) {
        if (specs[i].role != UN_PARAMETER || specs[i].optional || un_values(model, i))
            continue;
        int64_t length = 1;
        for (int dim = 0; dim < specs[i].n_dims; dim++)
            length = un_times(length, un_max(1, model->sizes[specs[i].dims[dim]]));
        n_parameters = un_plus(n_parameters, length);
        if (specs[i].n_dims == 2 || strcmp(model->kind->sizes[specs[i].dims[0]], "n_units") == 0)
            n_units = un_max(n_units, model->sizes[specs[i].dims[0]]);
    }
    const int64_t tile_rows = un_tile_rows(data->n_cols);
    const int64_t lanes = data->next ? tile_rows : un_min(data->matrix.n_rows, tile_rows);
    const int64_t real_bytes = data->next || data->matrix.is_float ? sizeof(float) : sizeof(double);
    return un_check_memory(
        un_plus(un_times(n_parameters, 8 * sizeof(double)), 3 * n_units * lanes * real_bytes), 0);
}

unnorm_status un_model_open(const unnorm_model *model, const unnorm_data *data, un_arena *arena,
                            un_dataset *dataset) {
    UN_TRY(un_model_check_columns(model, data));
    if (data->labels.values && !model->kind->takes_labels)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "the %s model takes no labels; Gaussian and Student mixtures do",
                       model->kind->name);
    if (model->kind->energy && un_model_missing(model))
        UN_TRY(check_room_to_fit(model, data));
    *dataset = un_dataset_of(data);
    dataset->takes_missing = model->kind->takes_missing;
    /* A call into an interpreter costs as much as the work on some hundreds of rows. */
    const un_energy_callbacks *callbacks = &model->callbacks.energy;
    if (callbacks->log_density && !callbacks->thread_safe && data->n_cols <= 256)
        dataset->tile_rows = 1920;
    if (!model->kind->space)
        return UNNORM_OK;
    un_space *space = NULL;
    UN_TRY(un_raw_space(model, arena, &space));
    dataset->space = space->is_constrained ? space : NULL;
    return UNNORM_OK;
}

unnorm_status un_check_moments_suffice(const unnorm_model *model, const unnorm_data *data) {
    if (data->only_moments && !un_reads_only_moments(model))
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "this %s model needs the rows themselves; a covariance serves only "
                       "models that read nothing else, such as PCA",
                       model->kind->name);
    return UNNORM_OK;
}

unnorm_status un_model_apply(const unnorm_model *model, un_bind_fn *bind, const unnorm_data *data,
                             un_output output) {
    UN_ARENA(arena);
    un_dataset dataset;
    un_map map;
    un_row_function function;
    UN_TRY(un_model_check_ready(model));
    UN_TRY(un_model_open(model, data, &arena, &dataset));
    unnorm_precision precision = un_precision_for(model, output.type);
    UN_TRY(bind(model, precision, &arena, &map, &function));
    if (precision == UNNORM_FLOAT && un_is_faster_in_double(&function, dataset.n_cols)) {
        precision = UNNORM_DOUBLE;
        UN_TRY(bind(model, precision, &arena, &map, &function));
    }
    un_view view = un_view_of(&dataset, map, precision);
    return un_map_rows(&view, &function, output);
}

const char *unnorm_model_missing_array(const unnorm_model *model) {
    return model ? un_model_missing(model) : NULL;
}

const char *unnorm_model_kind(const unnorm_model *model) {
    return model ? model->kind->name : "";
}

unnorm_status unnorm_model_set_text(unnorm_model *model, const char *text) {
    UN_REQUIRE(model);
    UN_REQUIRE(text);
    const size_t n_bytes = strlen(text) + 1;
    char *copy = un_allocate(1, n_bytes);
    if (!copy)
        return UNNORM_ERROR_MEMORY;
    memcpy(copy, text, n_bytes);
    un_free(model->text);
    model->text = copy;
    return UNNORM_OK;
}

const char *unnorm_model_text(const unnorm_model *model) {
    return model && model->text ? model->text : "";
}
