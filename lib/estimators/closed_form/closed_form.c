/* Score matching where the loss is a quadratic form: the method and its options. */
#include "estimators/closed_form/closed_form.h"

#include <math.h>

#include <unnorm/closed_form.h>

#include "core/energy.h"
#include "core/parameters.h"
#include "core/space.h"
#include "numeric/dense.h"

static const char *obstacle(const unnorm_model *model) {
    return un_count_columns(model).discrete > 0 ? "the loss of a discrete column is not quadratic"
                                                : NULL;
}

static bool suits(const unnorm_model *model) {
    return model->kind->quadratic && !obstacle(model);
}

static unnorm_status objective(const unnorm_estimator *estimator, const unnorm_model *model,
                               un_view *view, double *value) {
    (void)estimator;
    return model->kind->energy->score_matching(model, view, value, NULL);
}

double un_diagonal_multiplier(double d, double n) {
    const double r = 6 * log(d) / n;
    return 2 - 1 / (1 + 4 * M_E * fmax(r, sqrt(r)));
}

void un_add_ridge(un_quadratic *form, double ridge) {
    for (int64_t block = 0; block < form->n_grams; block++) {
        for (int64_t slot = 0; slot < form->side; slot++) {
            double *entry = un_gram(form, block) + slot * (form->side + 1);
            *entry += ridge * (un_is_dense(form) && *entry > 0 ? *entry : 1);
        }
    }
}

/* Raises the diagonal of Γ's part for K by the factor δ, and records what that adds. */
static void multiply_diagonal(const un_fit *fit, un_quadratic *form, double multiplier,
                              double *excess) {
    const double ridge = un_closed_form_of(fit)->ridge;
    for (int64_t block = 0; block < form->n_grams; block++) {
        for (int64_t slot = 0; slot < form->side - form->n_intercepts; slot++) {
            double *entry = un_gram(form, block) + slot * (form->side + 1);
            const double own = un_is_dense(form) ? *entry / (1 + ridge) : *entry - ridge;
            excess[block * form->side + slot] = (multiplier - 1) * own;
            *entry += excess[block * form->side + slot];
        }
    }
}

/* Along a direction in which a block is singular the loss falls without bound, unless α is large.
 * Too few rows make it so, and so do dependent columns; the multiplier cures both. */
static unnorm_status fit_sparse(un_fit *fit, un_quadratic *form, un_arena *arena) {
    const un_dataset *dataset = un_fit_dataset(fit);
    const double asked = un_closed_form_of(fit)->multiplier;
    const double n = un_sample_size(dataset, UN_FOR_DIAGNOSIS);
    const double automatic = un_diagonal_multiplier((double)un_n_nodes(form), n);
    const bool is_wide = un_is_wide(form, n);
    UN_TRY(un_hold_in_form(fit, form, arena));
    double *excess = un_matrix(arena, form->n_grams, form->side);
    UN_TRY(arena->status);
    un_add_ridge(form, un_closed_form_of(fit)->ridge);
    multiply_diagonal(fit, form, asked > 0 ? asked : is_wide ? automatic : 1, excess);
    const unnorm_status status = un_invert_blocks(fit, form, NULL);
    if (status == UNNORM_ERROR_DATA && asked == 0 && !is_wide) {
        un_warn(fit->training.warnings, UNNORM_WARNING_RANK_REDUCED,
                "the l1 loss had no lower bound, so the diagonal was multiplied by %.3g, which "
                "shrinks every coefficient: %s",
                automatic, unnorm_last_error());
        multiply_diagonal(fit, form, automatic, excess);
        UN_TRY(un_invert_blocks(fit, form, NULL));
    } else {
        UN_TRY(status);
    }
    return un_follow_path(fit, form, excess);
}

static unnorm_status fit_without_l1(un_fit *fit, un_quadratic *form, un_arena *arena) {
    un_add_ridge(form, un_closed_form_of(fit)->ridge);
    UN_TRY(un_hold_in_form(fit, form, arena));
    UN_TRY(un_solve_form(fit, form));
    return fit->report->stop == UNNORM_STOP_CONVERGED ? un_form_errors(fit, form) : UNNORM_OK;
}

static void warn_of_unused_options(un_fit *fit) {
    const un_closed_form_options *options = un_closed_form_of(fit);
    un_warnings *warnings = fit->training.warnings;
    const bool is_sparse = options->l1.count > 0;
    if (fit->estimator->batch_size > 0)
        un_warn_unused(warnings, "the batch size", "the closed form reads all the rows at once");
    if (is_sparse && options->standard_errors == UNNORM_WHEN_POSSIBLE)
        un_warn_unused(warnings, "asking for standard errors", "an l1 fit has none");
    if (!is_sparse && options->multiplier > 1)
        un_warn_unused(warnings, "the diagonal multiplier", "there is no l1 penalty");
    if (!is_sparse &&
        (options->l1.ebic_gamma != UN_DEFAULT_EBIC_GAMMA || !options->calibrates_ebic))
        un_warn_unused(warnings, "defining eBIC", "there is no l1 penalty");
}

static unnorm_status run(un_fit *fit) {
    const un_quadratic_ops *ops = fit->model->kind->quadratic;
    const bool is_sparse = un_closed_form_of(fit)->l1.count > 0;
    if (is_sparse && !ops->is_pairwise(fit->model))
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "the l1 penalty needs a model with pairwise terms; a ridge suits any");
    warn_of_unused_options(fit);
    UN_TRY(un_fit_initialize(fit));
    if (is_sparse)
        UN_TRY(un_check_held_at_zero(fit->model, un_theta(fit)));
    if (fit->model->kind->energy->warn_unless_smooth)
        UN_TRY(fit->model->kind->energy->warn_unless_smooth(fit->model, &fit->training));
    fit->report->stop = UNNORM_STOP_CONVERGED;
    if (!un_is_free(fit->model, ops->array)) {
        double value = 0;
        UN_TRY(objective(fit->estimator, fit->model, fit->training.view, &value));
        return un_report_record(fit->report, value);
    }
    UN_ARENA(arena);
    un_quadratic form;
    UN_TRY(ops->form(fit->model, fit->training.view, &arena, &form));
    const unnorm_status status =
        is_sparse ? fit_sparse(fit, &form, &arena) : fit_without_l1(fit, &form, &arena);
    if (status != UNNORM_CANCELLED || fit->report->trace_length == 0)
        return status;
    fit->report->stop = UNNORM_STOP_CANCELLED;
    return UNNORM_OK;
}

static unnorm_status assess(un_fit *fit) {
    const un_closed_form_options *options = un_closed_form_of(fit);
    return options->l1.count > 0 ? un_refuse_l1_criterion() : un_form_optimism(fit, options->ridge);
}

static bool has_ridge(const unnorm_estimator *estimator) {
    return ((const un_closed_form_options *)estimator)->ridge > 0;
}

static const un_criterion_ops smic = {UN_SMIC, .assess = assess, .has_ridge = has_ridge};

const un_method un_closed_form = {.name = "closed-form score matching",
                                  .suits = suits,
                                  .obstacle = obstacle,
                                  .run = run,
                                  .objective = objective,
                                  .matches_scores = true,
                                  .criterion = &smic};

unnorm_status unnorm_closed_form_create(unnorm_estimator **estimator) {
    UN_TRY(un_estimator_create(&un_closed_form, sizeof(un_closed_form_options), estimator));
    un_closed_form_options *options = (un_closed_form_options *)*estimator;
    options->l1.ebic_gamma = UN_DEFAULT_EBIC_GAMMA;
    options->calibrates_ebic = true;
    return UNNORM_OK;
}

static unnorm_status options_of(unnorm_estimator *estimator, un_closed_form_options **options) {
    UN_REQUIRE(estimator);
    if (estimator->method != &un_closed_form)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED, "this is an option of %s, not of %s",
                       un_closed_form.name, estimator->method->name);
    *options = (un_closed_form_options *)estimator;
    return UNNORM_OK;
}

unnorm_status unnorm_closed_form_set_ridge(unnorm_estimator *estimator, double ridge) {
    un_closed_form_options *options = NULL;
    UN_TRY(options_of(estimator, &options));
    UN_TRY(un_check_at_least("ridge", ridge, 0));
    options->ridge = ridge;
    return UNNORM_OK;
}

unnorm_status unnorm_closed_form_set_standard_errors(unnorm_estimator *estimator,
                                                     unnorm_when when) {
    un_closed_form_options *options = NULL;
    UN_TRY(options_of(estimator, &options));
    UN_TRY(un_check_range("when", when, UNNORM_WHEN_CHEAP, UNNORM_NEVER));
    options->standard_errors = when;
    return UNNORM_OK;
}

unnorm_status unnorm_closed_form_set_penalties(unnorm_estimator *estimator, const double *penalties,
                                               int64_t length) {
    un_closed_form_options *options = NULL;
    UN_TRY(options_of(estimator, &options));
    return un_list_penalties(&options->l1, penalties, length);
}

unnorm_status unnorm_closed_form_set_path(unnorm_estimator *estimator, int64_t n_penalties,
                                          double ratio) {
    un_closed_form_options *options = NULL;
    UN_TRY(options_of(estimator, &options));
    return un_space_penalties(&options->l1, n_penalties, ratio);
}

unnorm_status unnorm_closed_form_set_ebic(unnorm_estimator *estimator, double gamma,
                                          int calibrated) {
    un_closed_form_options *options = NULL;
    UN_TRY(options_of(estimator, &options));
    UN_TRY(un_check_at_least("eBIC's gamma", gamma, 0));
    options->l1.ebic_gamma = gamma;
    options->calibrates_ebic = calibrated != 0;
    return UNNORM_OK;
}

unnorm_status unnorm_closed_form_set_diagonal_multiplier(unnorm_estimator *estimator,
                                                         double multiplier) {
    un_closed_form_options *options = NULL;
    UN_TRY(options_of(estimator, &options));
    if (multiplier != 0)
        UN_TRY(un_check_at_least("the diagonal multiplier", multiplier, 1));
    options->multiplier = multiplier;
    return UNNORM_OK;
}
