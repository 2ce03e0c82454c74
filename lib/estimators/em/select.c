/* Choosing among models by their likelihood, less a price for each parameter. */
#include <math.h>

#include <unnorm/em.h>

#include "estimators/em/em.h"
#include "model/input.h"

static unnorm_status measure(const unnorm_model *model, un_dataset *dataset,
                             unnorm_criterion criterion, double *value) {
    UN_REQUIRE(value);
    UN_TRY(un_check_range("criterion", criterion, UNNORM_BIC, UNNORM_AIC));
    UN_TRY(un_model_check_ready(model));
    const un_em_ops *ops = model->kind->em;
    if (!ops || !ops->count_parameters)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED, "the %s model has no information criterion",
                       model->kind->name);
    UN_ARENA(arena);
    UN_TRY(un_model_open(model, dataset->data, &arena, dataset));
    UN_TRY(un_survey(dataset, &arena));
    un_view view = un_view_of(dataset, un_input_map(model), UNNORM_DOUBLE);
    double objective = 0;
    UN_TRY(ops->objective(model, &view, &objective));
    const double n = dataset->total_weight, price = criterion == UNNORM_BIC ? log(n) : 2;
    *value = 2 * n * objective + price * (double)ops->count_parameters(model);
    return UNNORM_OK;
}

unnorm_status unnorm_information_criterion(const unnorm_model *model, const unnorm_data *data,
                                           unnorm_criterion criterion, double *value) {
    UN_REQUIRE(data);
    un_dataset dataset = un_dataset_of(data);
    return un_team_finish(&dataset.team, measure(model, &dataset, criterion, value));
}

static bool has_collapsed(const unnorm_report *report) {
    for (int64_t i = 0; unnorm_report_warning(report, i) != UNNORM_WARNING_NONE; i++)
        if (unnorm_report_warning(report, i) == UNNORM_WARNING_COLLAPSED)
            return true;
    return false;
}

static unnorm_status fit_all(const unnorm_estimator *estimator, unnorm_model *const *models,
                             int64_t n_models, const unnorm_data *data, unnorm_criterion criterion,
                             double *values, int64_t *best) {
    bool best_collapsed = true;
    for (int64_t i = 0; i < n_models; i++) {
        unnorm_report *report = NULL;
        UN_TRY(unnorm_fit(estimator, models[i], data, &report));
        const bool cancelled = unnorm_report_stop(report) == UNNORM_STOP_CANCELLED;
        const bool collapsed = has_collapsed(report);
        unnorm_report_free(report);
        if (cancelled)
            return UN_FAIL(UNNORM_CANCELLED, "the choice among models was cancelled");
        UN_TRY(unnorm_information_criterion(models[i], data, criterion, &values[i]));
        if (i == 0 || (collapsed == best_collapsed ? values[i] < values[*best] : best_collapsed)) {
            *best = i;
            best_collapsed = collapsed;
        }
    }
    return UNNORM_OK;
}

unnorm_status unnorm_select_model(const unnorm_estimator *estimator, unnorm_model *const *models,
                                  int64_t n_models, const unnorm_data *data,
                                  unnorm_criterion criterion, double *values, int64_t *best) {
    UN_REQUIRE(models);
    UN_REQUIRE(values);
    UN_REQUIRE(best);
    UN_TRY(un_check_range("n_models", n_models, 1, UN_MAX_SIZE));
    UN_ARENA(arena);
    unnorm_model **clones = un_take(&arena, n_models, sizeof(unnorm_model *));
    UN_TRY(arena.status);
    unnorm_status status = UNNORM_OK;
    for (int64_t i = 0; i < n_models && status == UNNORM_OK; i++)
        status = unnorm_model_clone(models[i], &clones[i]);
    if (status == UNNORM_OK)
        status = fit_all(estimator, clones, n_models, data, criterion, values, best);
    for (int64_t i = 0; i < n_models; i++)
        un_model_commit(models[i], clones[i], status);
    return status;
}
