#include "core/em.h"

unnorm_status un_em_take_step(void *state, unnorm_model *model, un_training *training,
                              double *statistics, un_em_step *step) {
    const un_em_ops *ops = model->kind->em;
    if (training->batch_size > 0)
        return ops->minibatch_step(state, model, training, statistics, step);
    UN_TRY(ops->expect(state, model, training, statistics, step));
    if (!step->has_statistics || !isfinite(step->objective))
        return UNNORM_OK;
    UN_TRY(ops->maximize(state, model, statistics, step));
    if (ops->line_search)
        UN_TRY(ops->line_search(state, model, training, step));
    return ops->reseed ? ops->reseed(state, model, training, step) : UNNORM_OK;
}
