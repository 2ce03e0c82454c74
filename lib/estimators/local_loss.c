#include "estimators/local_loss.h"

#include "core/parameters.h"
#include "core/space.h"
#include "estimators/common_units.h"
#include "estimators/sandwich.h"
#include "numeric/dense.h"

enum {
    MOST_CHEAP_PARAMETERS = 256
};

static unnorm_status measure_rows(const unnorm_model *model, un_view *view, un_local_loss *loss,
                                  double *value, double *gradient) {
    const un_column_counts counts = un_count_columns(model);
    if (counts.discrete == 0)
        return un_score_matching_by_differences(model, view, loss->continuous, value, gradient);
    UN_TRY(un_measure_discrete_loss(model, view, &loss->discrete, value, gradient));
    if (counts.continuous == 0)
        return UNNORM_OK;
    UN_ARENA(arena);
    const int64_t p = gradient ? un_n_parameters(model) : 0;
    double *part = un_vector(&arena, 1 + p);
    UN_TRY(arena.status);
    UN_TRY(un_score_matching_by_differences(model, view, loss->continuous, part,
                                            gradient ? part + 1 : NULL));
    *value += part[0];
    un_add_scaled(p, 1, part + 1, gradient);
    return UNNORM_OK;
}

unnorm_status un_measure_local_loss(const unnorm_model *model, un_view *view, un_local_loss *loss,
                                    double *value, double *gradient) {
    UN_TRY(measure_rows(model, view, loss, value, gradient));
    for (int array = 0; loss->ridge > 0 && model->kind->arrays[array].name; array++) {
        if (model->kind->arrays[array].role != UN_PARAMETER)
            continue;
        const int64_t length = un_length(model, array);
        const double *theta = un_values(model, array);
        *value += loss->ridge * un_dot(length, theta, theta) / 2;
        if (gradient) {
            un_add_scaled(length, loss->ridge, theta, gradient);
            gradient += length;
        }
    }
    return UNNORM_OK;
}

double un_local_loss_rounding(const unnorm_model *model) {
    return un_count_columns(model).continuous > 0 ? UN_DIFFERENCES_ROUNDING : 1e-14;
}

typedef struct fitted_loss {
    un_view *view;
    un_local_loss *loss;
} fitted_loss;

static unnorm_status measure(const void *context, const unnorm_model *model, double constant,
                             bool coarse, double *value, double *gradient) {
    (void)constant;
    const fitted_loss *fitted = context;
    fitted->loss->continuous.coarse = coarse;
    return un_measure_local_loss(model, fitted->view, fitted->loss, value, gradient);
}

static unnorm_status add_parts(const void *state, const un_tile *tile, void *outputs) {
    const un_row_function *parts = state;
    const int64_t length = parts[0].n_outputs * tile->lanes;
    double *second = tile->scratch;
    un_tile rest = *tile;
    rest.scratch = second + length;
    UN_TRY(parts[0].apply(parts[0].state, &rest, outputs));
    UN_TRY(parts[1].apply(parts[1].state, &rest, second));
    un_add_scaled(length, 1, second, outputs);
    return UNNORM_OK;
}

/* The function that gives each row's loss, or its gradient. */
static unnorm_status bind_parts(const fitted_loss *fitted, const unnorm_model *model,
                                bool gradients, un_arena *arena, un_row_function *function) {
    un_local_loss loss = *fitted->loss;
    loss.continuous.coarse = true;
    const un_column_counts counts = un_count_columns(model);
    un_row_function *parts = un_take(arena, 2, sizeof *parts);
    UN_TRY(arena->status);
    if (counts.continuous > 0 || counts.discrete == 0)
        UN_TRY((gradients ? un_bind_row_gradients : un_bind_row_losses)(model, loss.continuous,
                                                                        arena, &parts[0]));
    if (counts.discrete > 0)
        UN_TRY((gradients ? un_bind_discrete_gradients
                          : un_bind_discrete_losses)(model, &loss.discrete, arena, &parts[1]));
    if (!parts[0].apply || !parts[1].apply) {
        *function = parts[parts[0].apply ? 0 : 1];
        return UNNORM_OK;
    }
    const un_needs a = parts[0].needs, b = parts[1].needs;
    const int64_t n_outputs = parts[0].n_outputs;
    *function = (un_row_function){add_parts,
                                  parts,
                                  n_outputs,
                                  {a.flops_per_row + b.flops_per_row,
                                   n_outputs + un_max(a.panels, b.panels), un_max(a.reals, b.reals),
                                   a.calling_thread}};
    return UNNORM_OK;
}

static unnorm_status bind_terms(const void *context, int sample, const unnorm_model *model,
                                double constant, un_arena *arena, un_row_function *function) {
    (void)sample, (void)constant;
    return bind_parts(context, model, false, arena, function);
}

static unnorm_status bind_gradients(const void *context, int sample, const unnorm_model *model,
                                    double constant, un_arena *arena, un_row_function *function) {
    (void)sample, (void)constant;
    return bind_parts(context, model, true, arena, function);
}

static unnorm_status gauss_newton(const void *context, const unnorm_model *model, double *matrix) {
    const fitted_loss *fitted = context;
    un_differences options = fitted->loss->continuous;
    options.coarse = true;
    return un_score_gauss_newton(model, fitted->view, options, matrix);
}

unnorm_status un_local_loss_errors(un_fit *fit, un_local_loss *loss) {
    bool is_exact = false;
    const unnorm_status status = un_conditional_errors(fit, loss, &is_exact);
    if (status != UNNORM_OK || is_exact)
        return un_fit_absorb_cancellation(fit, status);
    if (!fit->optimism && loss->standard_errors == UNNORM_WHEN_CHEAP &&
        un_n_parameters(fit->model) > MOST_CHEAP_PARAMETERS)
        return UNNORM_OK;
    UN_ARENA(arena);
    un_local_loss common = *loss;
    bool differs = false;
    UN_TRY(un_fit_absorb_cancellation(
        fit, un_use_common_units(fit, &arena, &common.continuous, &differs)));
    const fitted_loss fitted = {fit->training.view, loss}, reported = {fit->training.view, &common};
    const bool by_scores = un_count_columns(fit->model).discrete == 0;
    const un_sampled_loss sampled = {.context = &fitted,
                                     .criterion_context = differs ? &reported : NULL,
                                     .samples = {fit->training.view},
                                     .is_exact = un_count_columns(fit->model).continuous == 0,
                                     .measure = measure,
                                     .bind_terms = bind_terms,
                                     .bind_gradients = bind_gradients,
                                     .gauss_newton = by_scores ? gauss_newton : NULL};
    return un_fill_sandwich(fit, &sampled);
}
