/* Chains can follow only a model with a finite Z, and mix best near the data. So the fit begins
 * with a short one by a method that needs no chains. */
#include <unnorm/closed_form.h>
#include <unnorm/nce.h>
#include <unnorm/pseudo_likelihood.h>
#include <unnorm/score_matching.h>

#include "core/parameters.h"
#include "estimators/contrastive_divergence/contrastive_divergence.h"
#include "numeric/dense.h"

enum {
    MOST_ITERATIONS = 100
};

typedef unnorm_status create_fn(unnorm_estimator **estimator);

unnorm_status un_cd_find_divergence(unnorm_model *model, const char **reason) {
    if (model->kind->energy->find_divergence)
        UN_TRY(un_model_refresh(model));
    return un_find_divergence(model, reason);
}

static unnorm_status create_closed_form(unnorm_estimator **estimator) {
    UN_TRY(unnorm_closed_form_create(estimator));
    return unnorm_closed_form_set_standard_errors(*estimator, UNNORM_NEVER);
}

static unnorm_status create_pseudo_likelihood(unnorm_estimator **estimator) {
    UN_TRY(unnorm_pseudo_likelihood_create(estimator));
    return unnorm_pseudo_likelihood_set_standard_errors(*estimator, UNNORM_NEVER);
}

static unnorm_status create_nce(unnorm_estimator **estimator) {
    UN_TRY(unnorm_nce_create(estimator));
    return unnorm_nce_set_standard_errors(*estimator, UNNORM_NEVER);
}

static unnorm_status run_pilot(const un_fit *fit, const unnorm_estimator *estimator,
                               unnorm_report *report) {
    UN_ARENA(arena);
    un_view view = *fit->training.view;
    un_fit pilot = *fit;
    pilot.estimator = estimator;
    pilot.report = report;
    pilot.arena = &arena;
    pilot.max_iterations = MOST_ITERATIONS;
    pilot.training.view = &view;
    pilot.training.warnings = &report->warnings;
    const unnorm_status status = estimator->method->run(&pilot);
    view.dataset->cache_budget = fit->estimator->cache_budget;
    un_model_forget_results(fit->model);
    return status == UNNORM_OK && report->stop == UNNORM_STOP_CANCELLED ? UNNORM_CANCELLED : status;
}

/* A method that refuses these rows, or doubts its own result, leaves the start to the next. */
static unnorm_status try_pilot(const un_fit *fit, unnorm_estimator *estimator,
                               unnorm_report *report, bool *found) {
    un_communicator *comm = &fit->training.view->dataset->comm;
    estimator->seed = fit->estimator->seed;
    const unnorm_status status = run_pilot(fit, estimator, report);
    if (status == UNNORM_ERROR_DATA && estimator->method->matches_scores)
        un_warn(fit->training.warnings, UNNORM_WARNING_NOT_IDENTIFIED,
                "the likelihood may have no maximum, since score matching has none: %s",
                unnorm_last_error());
    if (status != UNNORM_OK)
        return un_is_refusal(status) && !comm->closed ? UNNORM_OK : status;
    const char *divergence = NULL;
    UN_TRY(un_cd_find_divergence(fit->model, &divergence));
    double is_sound = !divergence;
    const un_warnings *warnings = &report->warnings;
    for (int64_t i = 0; i < warnings->count; i++)
        if (warnings->kinds[i] == UNNORM_WARNING_NOT_SMOOTH ||
            warnings->kinds[i] == UNNORM_WARNING_NOT_NORMALIZABLE)
            is_sound = false;
    UN_TRY(un_comm_broadcast(comm, &is_sound, 1));
    *found = is_sound != 0;
    for (int64_t i = 0; *found && i < warnings->count; i++)
        if (warnings->kinds[i] == UNNORM_WARNING_SEPARABLE &&
            un_count_columns(fit->model).discrete > 0)
            un_warn(fit->training.warnings, warnings->kinds[i], "%s", warnings->texts[i]);
    return UNNORM_OK;
}

static unnorm_status try_method(const un_fit *fit, create_fn *create, bool *found) {
    unnorm_estimator *estimator = NULL;
    unnorm_report *report = NULL;
    unnorm_status status = create(&estimator);
    if (status == UNNORM_OK)
        status = un_report_create(&report);
    if (status == UNNORM_OK && estimator->method->suits(fit->model))
        status = try_pilot(fit, estimator, report, found);
    unnorm_report_free(report);
    unnorm_estimator_free(estimator);
    return status;
}

static unnorm_status improve(const un_fit *fit) {
    unnorm_model *model = fit->model;
    /* Without a formula, score matching costs more than NCE, which given columns rule out. */
    const bool has_formula = model->kind->energy->score_matching != NULL;
    create_fn *const methods[] = {create_pseudo_likelihood, create_closed_form,
                                  has_formula ? unnorm_score_matching_create : create_nce,
                                  has_formula ? create_nce : unnorm_score_matching_create};
    UN_ARENA(arena);
    double *start = un_vector(&arena, un_free_length(model));
    UN_TRY(arena.status);
    un_pack(model, start);
    bool found = false;
    for (int i = 0; !found && i < UN_COUNT(methods); i++) {
        UN_TRY(try_method(fit, methods[i], &found));
        if (!found)
            un_unpack(model, start);
    }
    return UNNORM_OK;
}

unnorm_status un_cd_start(un_fit *fit) {
    UN_TRY(un_fit_initialize(fit));
    const char *divergence = NULL;
    UN_TRY(un_cd_find_divergence(fit->model, &divergence));
    const bool is_warm = fit->estimator->warm_start && !fit->default_start && !divergence;
    if (!is_warm && fit->max_iterations > 0 && un_free_length(fit->model) > 0) {
        UN_TRY(improve(fit));
        UN_TRY(un_cd_find_divergence(fit->model, &divergence));
    }
    if (divergence)
        return UN_FAIL(UNNORM_ERROR_NUMERIC,
                       "contrastive divergence found no start that can be normalised, because %s; "
                       "give it one",
                       divergence);
    return UNNORM_OK;
}
