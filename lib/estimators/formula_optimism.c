/* The optimism of score matching, for an energy with its own formula for the loss. The formula
 * gives only means, so each row's term comes from differences along all the axes. */
#include "core/energy.h"
#include "estimators/closed_form/closed_form.h"
#include "estimators/differences.h"
#include "estimators/sandwich.h"

static unnorm_status measure(const void *context, const unnorm_model *model, double constant,
                             bool for_differences, double *value, double *gradient) {
    (void)constant;
    const un_fit *fit = context;
    UN_TRY(model->kind->energy->score_matching(model, fit->training.view, value, gradient));
    return un_add_barrier(model, for_differences, value, gradient);
}

static unnorm_status bind_terms(const void *context, int sample, const unnorm_model *model,
                                double constant, un_arena *arena, un_row_function *function) {
    (void)sample, (void)constant;
    un_differences options = UN_DEFAULT_DIFFERENCES;
    options.n_directions = ((const un_fit *)context)->training.view->n_cols;
    options.coarse = true;
    return un_bind_row_losses(model, options, arena, function);
}

unnorm_status un_formula_optimism(un_fit *fit) {
    if (fit->model->kind->quadratic)
        return un_form_optimism(fit, 0);
    if (fit->model->kind->energy->interior_only)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "the %s model has no criterion, because its loss leaves out the borders of "
                       "each row; compare the objectives on held-out rows instead",
                       fit->model->kind->name);
    UN_TRY(un_view_cache(fit->training.view, fit->arena));
    return un_fill_sandwich(fit, &(un_sampled_loss){.context = fit,
                                                    .samples = {fit->training.view},
                                                    .is_exact = true,
                                                    .measure = measure,
                                                    .bind_terms = bind_terms});
}
