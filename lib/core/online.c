#include "core/online.h"

#include <unnorm/online.h>

#include "core/parameters.h"
#include "numeric/dense.h"

void un_blend(int64_t length, double share, const double *batch, double *past) {
    for (int64_t i = 0; i < length; i++)
        past[i] = (1 - share) * past[i] + share * batch[i];
}

unnorm_status un_online_step(const un_em_ops *halves, void *state, unnorm_model *model,
                             un_online_rows *batch, double *past, double *objective) {
    const int64_t length = halves->count_statistics(state, model);
    UN_ARENA(arena);
    double *statistics = un_vector(&arena, length);
    un_em_step step = {.gradient = un_vector(&arena, un_n_parameters(model))};
    UN_TRY(arena.status);
    UN_TRY(halves->expect(state, model, &batch->training, statistics, &step));
    if (!isfinite(un_largest(length, statistics)))
        return UN_FAIL(UNNORM_ERROR_NUMERIC,
                       "the batch is so far from the model that its statistics overflow; look for "
                       "wild cells, or a change of units");
    *objective = step.objective;
    un_blend(length, batch->share, statistics, past);
    return halves->maximize(state, model, past, &step);
}

unnorm_status un_set_history(unnorm_model *model, const double *history, int64_t length) {
    double *copy = un_allocate(length, sizeof *copy);
    if (!copy)
        return UNNORM_ERROR_MEMORY;
    un_copy(length, history, copy);
    un_free(model->history);
    model->history = copy;
    model->history_length = length;
    return UNNORM_OK;
}

double unnorm_model_weight_seen(const unnorm_model *model) {
    return model && model->history ? model->history[0] : 0;
}

unnorm_status unnorm_model_drop_history(unnorm_model *model) {
    UN_TRY(un_model_check_ready(model));
    return model->history ? un_set_history(model, model->history, 1) : UNNORM_OK;
}
