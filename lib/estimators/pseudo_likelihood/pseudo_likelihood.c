/* Pseudo-likelihood: minimise −E Σⱼ log p(xⱼ | the rest). */
#include <unnorm/pseudo_likelihood.h>

#include "core/energy.h"
#include "core/space.h"
#include "estimators/local_loss.h"
#include "estimators/minimize.h"

typedef struct problem {
    un_fit *fit;
    un_local_loss loss;
} problem;

static bool suits(const unnorm_model *model) {
    return model->kind->energy && un_count_columns(model).discrete > 0;
}

static const char *obstacle(const unnorm_model *model) {
    return model->kind->energy ? "no column is binary, categorical or a count" : NULL;
}

static un_local_loss loss_of(const unnorm_estimator *estimator) {
    un_local_loss loss = {UN_DEFAULT_DIFFERENCES, {UN_CONDITIONALS}};
    loss.continuous.seed = estimator->seed;
    return loss;
}

static unnorm_status evaluate_batch(void *context, un_view *batch, double *value,
                                    double *gradient) {
    problem *p = context;
    return un_measure_local_loss(p->fit->model, batch, &p->loss, value, gradient);
}

static unnorm_status evaluate(void *context, double *value, double *gradient) {
    const problem *p = context;
    return evaluate_batch(context, p->fit->training.view, value, gradient);
}

static unnorm_status diagnose(problem *p) {
    un_fit *fit = p->fit;
    double value = 0;
    UN_TRY(evaluate(p, &value, NULL));
    if (p->loss.discrete.truncated > 0)
        un_warn(fit->training.warnings, UNNORM_WARNING_NOT_NORMALIZABLE,
                "the fitted probabilities of a count are not negligible even at 32 times its "
                "greatest value, where their sum was cut off; give the model a tail that falls");
    if (p->loss.discrete.certain > 0)
        un_warn(fit->training.warnings, UNNORM_WARNING_SEPARABLE,
                "in %.3g%% of the rows, some column is predicted with certainty from the others; "
                "under such perfect separation the parameters grow without bound, so drop a "
                "column or a term, or add a penalty",
                100 * p->loss.discrete.certain);
    const un_energy_ops *energy = fit->model->kind->energy;
    if (energy->warn_unless_smooth && un_count_columns(fit->model).continuous > 0)
        UN_TRY(energy->warn_unless_smooth(fit->model, &fit->training));
    return un_local_loss_errors(fit, &p->loss);
}

static unnorm_status run(un_fit *fit) {
    UN_TRY(un_view_cache(fit->training.view, fit->arena));
    UN_TRY(un_fit_initialize(fit));
    problem p = {fit, loss_of(fit->estimator)};
    const un_loss loss = {.context = &p,
                          .evaluate = evaluate,
                          .evaluate_batch = evaluate_batch,
                          .rounding = un_local_loss_rounding(fit->model)};
    UN_TRY(un_minimize(fit, &loss, fit->model->kind->optimizer));
    if (fit->report->stop == UNNORM_STOP_CANCELLED)
        return UNNORM_OK;
    return un_fit_absorb_cancellation(fit, diagnose(&p));
}

static unnorm_status objective(const unnorm_estimator *estimator, const unnorm_model *model,
                               un_view *view, double *value) {
    un_local_loss loss = loss_of(estimator);
    return un_measure_local_loss(model, view, &loss, value, NULL);
}

const un_method un_pseudo_likelihood = {.name = "pseudo-likelihood",
                                        .suits = suits,
                                        .obstacle = obstacle,
                                        .run = run,
                                        .objective = objective};

unnorm_status unnorm_pseudo_likelihood_create(unnorm_estimator **estimator) {
    return un_estimator_create(&un_pseudo_likelihood, sizeof(unnorm_estimator), estimator);
}
