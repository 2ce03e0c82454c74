/* The part of a mixture of factor analysers in online EM. The steps keep each column's floor of
 * noise, which one batch is too small to give. */
#include "models/online.h"

#include "models/factor/implied.h"
#include "models/factor_mixture/fitting.h"
#include "models/factor_mixture/recognition.h"
#include "numeric/dense.h"

static int64_t count_kept(const unnorm_model *model) {
    return model->sizes[UN_N_FEATURES];
}

/* Few rows may give a floor that is above the model's own noise. */
static unnorm_status begin(unnorm_model *model, un_online_rows *sample, double *floors) {
    const int64_t d = model->sizes[UN_N_FEATURES];
    UN_ARENA(arena);
    void *state = NULL;
    UN_TRY(un_factor_mixture_em.open(model, &sample->training, &arena, &state));
    un_copy(d, ((const un_mfa_fit *)state)->floors, floors);
    for (int64_t i = 0; i < un_length(model, MFA_NOISE); i++)
        floors[i % d] = fmin(floors[i % d], un_values(model, MFA_NOISE)[i]);
    return UNNORM_OK;
}

static unnorm_status step(unnorm_model *model, un_online_rows *batch, double *floors,
                          double *objective) {
    UN_ARENA(arena);
    un_mfa_fit fit = {.has_missing = batch->training.view->dataset->has_missing,
                      .long_step = un_vector(&arena, un_length(model, MFA_NOISE))};
    fit.floors = floors;
    double *past = un_vector(&arena, un_factor_mixture_em.count_statistics(&fit, model));
    UN_TRY(arena.status);
    for (int64_t c = 0; c < model->sizes[MFA_N_COMPONENTS]; c++) {
        const un_factors f = un_mfa_component(model, c);
        const un_factor_sums each = un_factor_sums_of(f.d, f.k, fit.has_missing);
        un_imply_factor_sums(&f, fit.has_missing, un_values(model, MFA_WEIGHTS)[c],
                             past + un_mfa_sums_start(each, c));
    }
    return un_online_step(&un_factor_mixture_em, &fit, model, batch, past, objective);
}

const un_online_ops un_factor_mixture_online = {.count_kept = count_kept,
                                                .begin = begin,
                                                .step = step,
                                                .forgetting = 3,
                                                .growth = 0.125,
                                                .is_mixture = true};
