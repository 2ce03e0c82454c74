/* Drawing rows from a fitted model. */
#include <unnorm/evaluate.h>

#include "core/model.h"

unnorm_status unnorm_sample(const unnorm_model *model, int64_t n_rows, uint64_t seed, double *rows,
                            int64_t length) {
    UN_REQUIRE(rows);
    UN_TRY(un_model_check_ready(model));
    if (!model->kind->sample)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED, "the %s model has no exact sampler",
                       model->kind->name);
    UN_TRY(un_check_range("n_rows", n_rows, 1, UN_MAX_SIZE));
    UN_TRY(un_check_length("rows", length, n_rows * model->sizes[UN_N_FEATURES]));
    un_random random = un_random_seeded(seed);
    return model->kind->sample(model, &random, n_rows, rows);
}
