/* The information criterion of a fitted unnormalised model, by its method. */
#include <math.h>

#include <unnorm/inference.h>

#include "core/input.h"
#include "core/parameters.h"
#include "estimators/common_units.h"
#include "estimators/information.h"
#include "inference/estimates.h"

/* On other rows than the fitted ones, the excess is about as large as the trace. */
static const double MOST_EXCESS_PER_TRACE = 1e-2;

unnorm_status un_check_has_criterion(const unnorm_estimator *estimator) {
    UN_REQUIRE(estimator);
    if (!estimator->method->criterion)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "%s has no criterion of this sort; score matching, NCE and "
                       "pseudo-likelihood have, so fit by one of those",
                       estimator->method->name);
    return UNNORM_OK;
}

static bool is_at_minimum(double excess, double penalty) {
    return !(excess > MOST_EXCESS_PER_TRACE * fabs(penalty) && excess > 1e-9);
}

static void warn_unless_sound(const un_fit *fit, double excess, double penalty) {
    const un_dataset *dataset = fit->training.view->dataset;
    const char *name = fit->estimator->method->criterion->name;
    const int64_t p = un_list_moved(fit->model, NULL);
    un_check_sample_size(dataset, name, fit->training.warnings);
    if (un_sample_size(dataset, UN_FOR_DIAGNOSIS) < UN_FEWEST_ROWS_PER_PARAMETER * (double)p)
        un_warn(fit->training.warnings, UNNORM_WARNING_SAMPLE_SIZE,
                "%s needs many more rows than its %" PRId64
                " parameters, or it favours large models; compare the objectives on held-out rows",
                name, p);
    if (!is_at_minimum(excess, penalty))
        un_warn(fit->training.warnings, UNNORM_WARNING_MISMATCH,
                "%s assumes that the parameters minimise the loss on these rows, but it is about "
                "%.3g above that minimum; pass the rows and weights that were fitted, or carry "
                "the fit on. On new rows, the objective needs no penalty",
                name, excess);
}

static unnorm_status assess(const unnorm_estimator *estimator, unnorm_model *model,
                            un_dataset *dataset, double *results, un_warnings *warnings) {
    const un_criterion_ops *criterion = estimator->method->criterion;
    UN_ARENA(arena);
    UN_TRY(un_model_open(model, dataset->data, &arena, dataset));
    UN_TRY(un_validate_rows(dataset, &arena));
    dataset->cache_budget = estimator->cache_budget;
    un_view view = un_view_of(dataset, un_input_map(model), UNNORM_DOUBLE);
    un_optimism optimism = {0};
    unnorm_report report = {.stop = UNNORM_STOP_CONVERGED};
    un_fit fit = {.estimator = estimator,
                  .model = model,
                  .training = {&view, un_random_seeded(estimator->seed), warnings},
                  .report = &report,
                  .arena = &arena,
                  .optimism = &optimism};
    UN_TRY(criterion->assess(&fit));
    if (report.stop == UNNORM_STOP_CANCELLED)
        return UN_FAIL(UNNORM_CANCELLED, "the criterion was cancelled");
    if (!optimism.found)
        return UN_FAIL(UNNORM_ERROR_NUMERIC, "the loss has no finite Hessian on these rows");
    const double n = un_sample_size(dataset, UN_FOR_INFERENCE);
    results[0] = criterion->scale * (n * optimism.loss + optimism.trace);
    results[1] = criterion->scale * optimism.trace;
    warn_unless_sound(&fit, criterion->scale * optimism.excess, results[1]);
    double is_fitted = is_at_minimum(optimism.excess, optimism.trace);
    UN_TRY(un_comm_broadcast(&dataset->comm, &is_fitted, 1));
    if (is_fitted != 0)
        UN_TRY(un_convert_criterion(&fit, &results[0], &results[1]));
    return un_comm_broadcast(&dataset->comm, results, 2);
}

static unnorm_status measure(const unnorm_estimator *estimator, const unnorm_model *model,
                             un_dataset *dataset, double *value, double *penalty,
                             un_warnings *warnings) {
    UN_REQUIRE(value);
    UN_TRY(unnorm_estimator_check(estimator, model));
    UN_TRY(un_check_has_criterion(estimator));
    UN_TRY(un_model_check_ready(model));
    UN_TRY(un_check_moments_suffice(model, dataset->data));
    if (un_has_result(model, "n_groups") && !un_has_groups(dataset))
        un_warn(warnings, UNNORM_WARNING_MISMATCH,
                "the fitted rows had groups and these have none, so the criterion takes them as "
                "independent; give the same groups or blocks");
    unnorm_model *clone = NULL;
    UN_TRY(unnorm_model_clone(model, &clone));
    un_model_forget_results(clone);
    double results[2] = {0};
    const unnorm_status status = assess(estimator, clone, dataset, results, warnings);
    unnorm_model_free(clone);
    UN_TRY(status);
    *value = results[0];
    if (penalty)
        *penalty = results[1];
    return UNNORM_OK;
}

unnorm_status un_try_criterion(const unnorm_estimator *estimator, const unnorm_model *model,
                               const unnorm_data *data, double *value, un_warnings *warnings,
                               bool *refused) {
    un_dataset dataset = un_dataset_of(data);
    const unnorm_status status =
        un_comm_finish(&dataset.comm, measure(estimator, model, &dataset, value, NULL, warnings));
    *refused = un_is_refusal(status) && (dataset.comm.size == 1 || dataset.comm.all_refused);
    return status;
}

unnorm_status unnorm_estimator_criterion(const unnorm_estimator *estimator,
                                         const unnorm_model *model, const unnorm_data *data,
                                         double *value, double *penalty, unnorm_report **report) {
    if (report)
        *report = NULL;
    UN_REQUIRE(data);
    un_warnings warnings = {0};
    un_dataset dataset = un_dataset_of(data);
    UN_TRY(un_comm_finish(&dataset.comm,
                          measure(estimator, model, &dataset, value, penalty, &warnings)));
    if (!report)
        return UNNORM_OK;
    UN_TRY(un_report_create(report));
    (*report)->warnings = warnings;
    return UNNORM_OK;
}
