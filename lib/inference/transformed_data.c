/* A model's outputs as a stream of rows for the next model. */

#include <unnorm/evaluate.h>

#include "core/model.h"
#include "numeric/dense.h"

enum {
    BLOCK_ROWS = 3840 /* A multiple of the rows in a tile, and of the usual counts of threads. */
};

typedef struct outputs {
    unnorm_model *model;
    const unnorm_data *source;
    unnorm_precision precision;
    int64_t width;
    void *values;
    un_reader reader;
    un_arena pass; /* The reader's. */
} outputs;

static unnorm_status rewind_source(outputs *o) {
    un_arena_free(&o->pass);
    o->pass = (un_arena){0};
    UN_TRY(un_reader_start(&o->reader, o->source, BLOCK_ROWS, BLOCK_ROWS, &o->pass));
    o->values = un_take_uncleared(&o->pass, BLOCK_ROWS * o->width, un_real_bytes(o->precision));
    return o->pass.status;
}

static unnorm_status next_block(void *user, int64_t index, unnorm_block *block) {
    outputs *o = user;
    if (index == 0)
        UN_TRY(rewind_source(o));
    unnorm_data run = {.n_cols = o->source->n_cols, .comm.size = 1};
    UN_TRY(un_reader_next(&o->reader, &run.matrix));
    const int64_t n_rows = run.matrix.n_rows;
    if (n_rows == 0)
        return UNNORM_OK;
    const unnorm_status status =
        un_model_apply(o->model, o->model->kind->transform, &run,
                       (un_output){o->values, n_rows * o->width, o->precision});
    if (status != UNNORM_OK)
        return UN_FAIL(status, "in the %s model's input, counting from row %" PRId64 ": %s",
                       o->model->kind->name, o->reader.n_read - n_rows, unnorm_last_error());
    return o->precision == UNNORM_FLOAT
               ? unnorm_block_set_f32(block, o->values, n_rows, o->width, 1, run.matrix.weights)
               : unnorm_block_set_f64(block, o->values, n_rows, o->width, 1, run.matrix.weights);
}

static void release(void *user) {
    outputs *o = user;
    unnorm_model_free(o->model);
    un_arena_free(&o->pass);
    un_free(o);
}

unnorm_status unnorm_data_from_transform(const unnorm_model *model, const unnorm_data *source,
                                         unnorm_precision precision, unnorm_data **data) {
    int64_t width = 0;
    UN_TRY(unnorm_transform_width(model, &width));
    UN_TRY(un_model_check_columns(model, source));
    if (source->only_moments)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED, "a covariance has no rows to transform");
    UN_TRY(un_check_range("precision", precision, UNNORM_DOUBLE, UNNORM_FLOAT));
    outputs *o = un_allocate(1, sizeof *o);
    if (!o)
        return UNNORM_ERROR_MEMORY;
    *o = (outputs){.source = source, .precision = precision, .width = width};
    const unnorm_status status = unnorm_model_clone(model, &o->model);
    if (status != UNNORM_OK) {
        release(o);
        return status;
    }
    UN_TRY(un_own_stream(width, next_block, o, release, data));
    (*data)->comm = source->comm;
    return UNNORM_OK;
}
