/* A mixture's part in online EM. The steps keep each column's floor of variance, which one batch is
 * too small to give. */
#include "models/online.h"

#include "models/mixture/fitting.h"
#include "numeric/dense.h"

/* A component that has no weight now may get some from the next fit. */
static unnorm_status check_labels(const unnorm_model *model, un_dataset *batch) {
    unnorm_model unweighted = *model;
    unweighted.arrays[MIXTURE_WEIGHTS].values = NULL;
    unweighted.arrays[MIXTURE_OUTLIER_WEIGHT].values = NULL;
    return un_mixture_check_labels(&unweighted, batch, &(bool){false});
}

static int64_t count_kept(const unnorm_model *model) {
    return model->sizes[UN_N_FEATURES];
}

/* Few rows may give a floor that is above the model's own variances. */
static unnorm_status begin(unnorm_model *model, un_online_rows *sample, double *floors) {
    UN_ARENA(arena);
    void *state = NULL;
    UN_TRY(un_mixture_em.open(model, &sample->training, &arena, &state));
    const un_mixture_fit *fit = state;
    const un_mixture_layout *layout = &fit->layout;
    un_copy(layout->d, fit->floors, floors);
    for (int64_t k = 0; !layout->scalars && k < layout->n_covariances; k++) {
        const double *covariance = un_values(model, MIXTURE_COVARIANCES) + k * layout->length;
        for (int64_t j = 0; j < layout->d; j++)
            floors[j] = fmin(floors[j], covariance[j * layout->diagonal_step]);
    }
    return UNNORM_OK;
}

/* E r = (1 − ε) πₖ, E r u = 0 and E r u uᵀ = E r · Σₖ, less the ridge that the M-step will add. */
static void imply_statistics(const unnorm_model *model, const un_mixture_layout *layout,
                             double *statistics) {
    const un_mixture_sums at = un_mixture_sums_of(layout);
    const int64_t d = layout->d;
    const double outliers = statistics[MIXTURE_OUTLIERS] = un_mixture_outlier_weight(model);
    for (int64_t k = 0; k < layout->n_components; k++) {
        const double count = (1 - outliers) * un_values(model, MIXTURE_WEIGHTS)[k];
        const double *covariance = un_values(model, MIXTURE_COVARIANCES) + k * layout->stride;
        double *seconds = statistics + at.seconds + k * at.second_stride;
        statistics[at.counts + k] = count;
        if (layout->matrices)
            un_add_scaled(d * d, count, covariance, seconds);
        for (int64_t j = 0; j < d; j++)
            if (layout->matrices)
                seconds[j * d + j] -= count * model->options[MIXTURE_RIDGE];
            else
                seconds[j] =
                    count * (covariance[j * layout->diagonal_step] - model->options[MIXTURE_RIDGE]);
    }
    un_student_implied_statistics(model, statistics);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is un_online_ops's. */
static unnorm_status step(unnorm_model *model, un_online_rows *batch, double *floors,
                          double *objective) {
    UN_ARENA(arena);
    void *state = NULL;
    UN_TRY(un_mixture_em.open(model, &batch->training, &arena, &state));
    un_mixture_fit *fit = state;
    fit->floors = floors;
    fit->rows = un_mixed_precision_begin(&fit->centred, false);
    fit->live_terms = (double)fit->layout.n_components;
    double *past = un_vector(&arena, un_mixture_em.count_statistics(fit, model));
    UN_TRY(arena.status);
    imply_statistics(model, &fit->layout, past);
    return un_online_step(&un_mixture_em, fit, model, batch, past, objective);
}

const un_online_ops un_mixture_online = {.check = check_labels,
                                         .count_kept = count_kept,
                                         .begin = begin,
                                         .step = step,
                                         .forgetting = 3,
                                         .growth = 0.125,
                                         .is_mixture = true};
