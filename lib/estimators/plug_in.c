/* The method for models whose arrays are statistics of the sample, with nothing to optimise. */
#include "estimators/estimator.h"

static bool suits(const unnorm_model *model) {
    return model->kind->plug_in;
}

static unnorm_status run(un_fit *fit) {
    fit->report->stop = UNNORM_STOP_CONVERGED;
    return un_fit_initialize(fit);
}

const un_method un_plug_in = {.name = "the plug-in estimator", .suits = suits, .run = run};

unnorm_status unnorm_plug_in_create(unnorm_estimator **estimator) {
    return un_estimator_create(&un_plug_in, sizeof **estimator, estimator);
}
