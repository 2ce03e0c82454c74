/* A model's outputs for each row, and back; and a row's missing cells. */
#include <unnorm/evaluate.h>

#include "core/model.h"

static unnorm_status check_offers(const unnorm_model *model, bool inverse) {
    UN_REQUIRE(model);
    if (!(inverse ? model->kind->inverse_transform : model->kind->transform))
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED, "the %s model has no %stransform",
                       model->kind->name, inverse ? "inverse " : "");
    return un_model_check_ready(model);
}

unnorm_status unnorm_transform_width(const unnorm_model *model, int64_t *n_outputs) {
    UN_REQUIRE(n_outputs);
    UN_TRY(check_offers(model, false));
    if (model->kind->transform_width) {
        *n_outputs = model->kind->transform_width(model);
        return UNNORM_OK;
    }
    UN_ARENA(arena);
    un_map map;
    un_row_function function;
    UN_TRY(model->kind->transform(model, UNNORM_DOUBLE, &arena, &map, &function));
    *n_outputs = function.n_outputs;
    return UNNORM_OK;
}

unnorm_status unnorm_transform(const unnorm_model *model, const unnorm_data *data, double *outputs,
                               int64_t length) {
    UN_TRY(check_offers(model, false));
    return un_model_apply(model, model->kind->transform, data,
                          (un_output){outputs, length, UNNORM_DOUBLE});
}

unnorm_status unnorm_transform_f32(const unnorm_model *model, const unnorm_data *data,
                                   float *outputs, int64_t length) {
    UN_TRY(check_offers(model, false));
    return un_model_apply(model, model->kind->transform, data,
                          (un_output){outputs, length, UNNORM_FLOAT});
}

static unnorm_status invert(const unnorm_model *model, const unnorm_data *outputs, un_output rows) {
    UN_REQUIRE(outputs);
    UN_TRY(check_offers(model, true));
    int64_t width = 0;
    UN_TRY(unnorm_transform_width(model, &width));
    if (outputs->n_cols != width)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "the rows have %" PRId64 " columns, but the model has %" PRId64 " outputs",
                       outputs->n_cols, width);
    UN_ARENA(arena);
    un_map map;
    un_row_function function;
    const unnorm_precision precision = un_precision_for(model, rows.type);
    UN_TRY(model->kind->inverse_transform(model, precision, &arena, &map, &function));
    un_dataset dataset = un_dataset_of(outputs);
    un_view view = un_view_of(&dataset, map, precision);
    return un_map_rows(&view, &function, rows);
}

unnorm_status unnorm_inverse_transform(const unnorm_model *model, const unnorm_data *outputs,
                                       double *rows, int64_t length) {
    return invert(model, outputs, (un_output){rows, length, UNNORM_DOUBLE});
}

unnorm_status unnorm_inverse_transform_f32(const unnorm_model *model, const unnorm_data *outputs,
                                           float *rows, int64_t length) {
    return invert(model, outputs, (un_output){rows, length, UNNORM_FLOAT});
}

unnorm_status unnorm_impute(const unnorm_model *model, const unnorm_data *data, double *rows,
                            int64_t length) {
    UN_REQUIRE(model);
    if (!model->kind->impute)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED, "the %s model takes no missing cells",
                       model->kind->name);
    return un_model_apply(model, model->kind->impute, data,
                          (un_output){rows, length, UNNORM_DOUBLE});
}
