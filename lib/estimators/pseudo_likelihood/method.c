/* Pseudo-likelihood, which minimises −E Σⱼ log p(xⱼ | the rest): the method and its options. */
#include <unnorm/pseudo_likelihood.h>

#include "core/energy.h"
#include "core/space.h"
#include "estimators/local_loss.h"
#include "estimators/minimize.h"
#include "estimators/pseudo_likelihood/method.h"
#include "estimators/sandwich.h"

typedef struct energy_fit {
    un_fit *fit;
    un_local_loss loss;
} energy_fit;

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
    energy_fit *p = context;
    return un_measure_local_loss(p->fit->model, batch, &p->loss, value, gradient);
}

static unnorm_status evaluate(void *context, double *value, double *gradient) {
    const energy_fit *p = context;
    return evaluate_batch(context, p->fit->training.view, value, gradient);
}

/* A strong effect makes some rows certain too, but then others lie at every degree of certainty.
 * Under separation those are missing, or else every row is predicted correctly. */
static bool warn_if_separated(const energy_fit *p, double loss) {
    const un_discrete_loss *found = &p->loss.discrete;
    const double n = un_sample_size(p->fit->training.view->dataset, UN_FOR_DIAGNOSIS);
    if (found->certain == 0 || p->loss.ridge > 0)
        return false;
    const bool separated = found->nearly_certain < found->certain / 50 || fabs(n * loss) < log(2);
    un_warn(p->fit->training.warnings, UNNORM_WARNING_SEPARABLE,
            "in %.3g%% of the rows, some column is predicted with certainty from the others; %s",
            100 * found->certain,
            separated ? "under such perfect separation the parameters grow without bound, so drop "
                        "a column or a term, or add a penalty"
                      : "a strong effect can do that, but if a small ridge changes a parameter "
                        "much, the data do not bound it");
    return separated;
}

static unnorm_status diagnose(energy_fit *p) {
    un_fit *fit = p->fit;
    double value = 0;
    UN_TRY(evaluate(p, &value, NULL));
    if (p->loss.discrete.truncated > 0)
        un_warn(fit->training.warnings, UNNORM_WARNING_NOT_NORMALIZABLE,
                "the fitted probabilities of a count are not negligible even at 32 times its "
                "greatest value, where their sum was cut off; give the model a tail that falls");
    const bool separated = warn_if_separated(p, value);
    const un_energy_ops *energy = fit->model->kind->energy;
    if (energy->warn_unless_smooth && un_count_columns(fit->model).continuous > 0)
        UN_TRY(energy->warn_unless_smooth(fit->model, &fit->training));
    const unnorm_when when = un_pseudo_likelihood_of(fit)->standard_errors;
    if (when == UNNORM_WHEN_POSSIBLE && un_sandwich_obstacle(fit) &&
        !un_suits_conditional_errors(fit))
        un_warn_unused(fit->training.warnings, "asking for standard errors",
                       un_sandwich_obstacle(fit));
    return when == UNNORM_NEVER || separated ? UNNORM_OK : un_local_loss_errors(fit, &p->loss);
}

static unnorm_status fit_energy(un_fit *fit) {
    UN_TRY(un_view_cache(fit->training.view, fit->arena));
    energy_fit p = {fit, loss_of(fit->estimator)};
    p.loss.ridge = un_pseudo_likelihood_of(fit)->ridge;
    const un_loss loss = {.context = &p,
                          .evaluate = evaluate,
                          .evaluate_batch = evaluate_batch,
                          .rounding = un_local_loss_rounding(fit->model),
                          .ridge = p.loss.ridge};
    UN_TRY(un_minimize(fit, &loss, fit->model->kind->optimizer));
    if (fit->report->stop == UNNORM_STOP_CANCELLED)
        return UNNORM_OK;
    return un_fit_absorb_cancellation(fit, diagnose(&p));
}

static const un_graph_ops *graph_of(const unnorm_model *model) {
    return model->kind->graph ? model->kind->graph(model) : NULL;
}

static unnorm_status run(un_fit *fit) {
    const un_pseudo_likelihood_options *options = un_pseudo_likelihood_of(fit);
    const un_graph_ops *graph = graph_of(fit->model);
    un_warnings *warnings = fit->training.warnings;
    if (!graph && (options->l1.count > 0 || !isnan(options->field_ridge)))
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "an l1 penalty, and a ridge on fields alone, are for "
                       "models with fields and couplings; a ridge suits any");
    if (options->l1.count == 0 && options->l1.ebic_gamma != UN_DEFAULT_EBIC_GAMMA)
        un_warn_unused(warnings, "defining eBIC", "there is no l1 penalty");
    if (options->l1.count > 0 && options->standard_errors == UNNORM_WHEN_POSSIBLE)
        un_warn_unused(warnings, "asking for standard errors", "an l1 fit has none");
    if (graph && fit->estimator->batch_size > 0)
        un_warn_unused(warnings, "the batch size",
                       "this model's solver reads all the rows at once");
    UN_TRY(un_fit_initialize(fit));
    if (options->l1.count > 0)
        UN_TRY(un_check_held_at_zero(fit->model, un_values(fit->model, graph->array)));
    return graph && !un_is_fixed(fit->model, graph->array) ? un_fit_graph(fit) : fit_energy(fit);
}

static unnorm_status measure_graph(const unnorm_model *model, un_dataset *dataset, double *value) {
    const un_graph_ops *graph = graph_of(model);
    const double *theta = un_values(model, graph->array);
    UN_ARENA(arena);
    double *result = un_vector(&arena, 1 + un_length(model, graph->array));
    un_space *space = NULL;
    UN_TRY(un_raw_space(model, &arena, &space));
    UN_TRY(un_space_check_states(space));
    un_view view = graph->view(dataset, UNNORM_DOUBLE);
    UN_TRY(graph->pseudo_likelihood(
        model, &view, theta, theta + dataset->n_cols * graph->n_features(model), false, result));
    *value = result[0];
    return UNNORM_OK;
}

static unnorm_status objective(const unnorm_estimator *estimator, const unnorm_model *model,
                               un_view *view, double *value) {
    if (graph_of(model))
        return measure_graph(model, view->dataset, value);
    un_local_loss loss = loss_of(estimator);
    return un_measure_local_loss(model, view, &loss, value, NULL);
}

static unnorm_status assess(un_fit *fit) {
    if (un_pseudo_likelihood_of(fit)->l1.count > 0)
        return un_refuse_l1_criterion();
    if (graph_of(fit->model))
        return un_graph_optimism(fit);
    un_local_loss loss = loss_of(fit->estimator);
    loss.ridge = un_pseudo_likelihood_of(fit)->ridge;
    double value = 0;
    UN_TRY(un_view_cache(fit->training.view, fit->arena));
    /* This finds how far the sums over counts must go. */
    UN_TRY(un_measure_local_loss(fit->model, fit->training.view, &loss, &value, NULL));
    return un_local_loss_errors(fit, &loss);
}

static bool has_ridge(const unnorm_estimator *estimator) {
    return ((const un_pseudo_likelihood_options *)estimator)->ridge > 0;
}

static const un_criterion_ops criterion = {.name = "the composite-likelihood criterion",
                                           .scale = 1,
                                           .assess = assess,
                                           .has_ridge = has_ridge};

const un_method un_pseudo_likelihood = {.name = "pseudo-likelihood",
                                        .suits = suits,
                                        .obstacle = obstacle,
                                        .run = run,
                                        .objective = objective,
                                        .criterion = &criterion};

unnorm_status unnorm_pseudo_likelihood_create(unnorm_estimator **estimator) {
    UN_TRY(un_estimator_create(&un_pseudo_likelihood, sizeof(un_pseudo_likelihood_options),
                               estimator));
    un_pseudo_likelihood_options *options = (un_pseudo_likelihood_options *)*estimator;
    options->field_ridge = NAN;
    options->l1.ebic_gamma = UN_DEFAULT_EBIC_GAMMA;
    return UNNORM_OK;
}

static unnorm_status options_of(unnorm_estimator *estimator,
                                un_pseudo_likelihood_options **options) {
    UN_REQUIRE(estimator);
    if (estimator->method != &un_pseudo_likelihood)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED, "this is an option of %s, not of %s",
                       un_pseudo_likelihood.name, estimator->method->name);
    *options = (un_pseudo_likelihood_options *)estimator;
    return UNNORM_OK;
}

unnorm_status unnorm_pseudo_likelihood_set_ridge(unnorm_estimator *estimator, double ridge) {
    un_pseudo_likelihood_options *options = NULL;
    UN_TRY(options_of(estimator, &options));
    UN_TRY(un_check_at_least("ridge", ridge, 0));
    options->ridge = ridge;
    return UNNORM_OK;
}

unnorm_status unnorm_pseudo_likelihood_set_field_ridge(unnorm_estimator *estimator, double ridge) {
    un_pseudo_likelihood_options *options = NULL;
    UN_TRY(options_of(estimator, &options));
    UN_TRY(un_check_at_least("the ridge on fields", ridge, 0));
    options->field_ridge = ridge;
    return UNNORM_OK;
}

unnorm_status unnorm_pseudo_likelihood_set_penalties(unnorm_estimator *estimator,
                                                     const double *penalties, int64_t length) {
    un_pseudo_likelihood_options *options = NULL;
    UN_TRY(options_of(estimator, &options));
    return un_list_penalties(&options->l1, penalties, length);
}

unnorm_status unnorm_pseudo_likelihood_set_path(unnorm_estimator *estimator, int64_t n_penalties,
                                                double ratio) {
    un_pseudo_likelihood_options *options = NULL;
    UN_TRY(options_of(estimator, &options));
    return un_space_penalties(&options->l1, n_penalties, ratio);
}

unnorm_status unnorm_pseudo_likelihood_set_ebic(unnorm_estimator *estimator, double gamma) {
    un_pseudo_likelihood_options *options = NULL;
    UN_TRY(options_of(estimator, &options));
    UN_TRY(un_check_at_least("eBIC's gamma", gamma, 0));
    options->l1.ebic_gamma = gamma;
    return UNNORM_OK;
}

unnorm_status unnorm_pseudo_likelihood_set_standard_errors(unnorm_estimator *estimator,
                                                           unnorm_when when) {
    un_pseudo_likelihood_options *options = NULL;
    UN_TRY(options_of(estimator, &options));
    UN_TRY(un_check_range("when", when, UNNORM_WHEN_CHEAP, UNNORM_NEVER));
    options->standard_errors = when;
    return UNNORM_OK;
}
