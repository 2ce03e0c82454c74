/* A model's likelihood, less a price for each parameter. */
#include <math.h>

#include <unnorm/em.h>

#include "core/input.h"
#include "estimators/em/em.h"

static unnorm_status measure(const unnorm_model *model, un_dataset *dataset,
                             unnorm_criterion criterion, double *value, un_warnings *warnings) {
    UN_REQUIRE(value);
    if (criterion == UNNORM_TIC)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "UNNORM_TIC depends on the method; call unnorm_estimator_criterion()");
    UN_TRY(un_check_range("criterion", criterion, UNNORM_BIC, UNNORM_AIC));
    UN_TRY(un_model_check_ready(model));
    const un_em_ops *ops = model->kind->em;
    if (!ops || !ops->count_parameters)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED, "the %s model has no information criterion",
                       model->kind->name);
    UN_TRY(un_check_moments_suffice(model, dataset->data));
    UN_ARENA(arena);
    UN_TRY(un_model_open(model, dataset->data, &arena, dataset));
    UN_TRY(un_validate_rows(dataset, &arena));
    un_view view = un_view_of(dataset, un_input_map(model), UNNORM_DOUBLE);
    double objective = 0;
    UN_TRY(ops->objective(model, &view, &objective));
    const double n = un_sample_size(dataset, UN_FOR_INFERENCE),
                 price = criterion == UNNORM_BIC ? log(n) : 2;
    *value = 2 * n * objective + price * (double)ops->count_parameters(model);
    if (warnings)
        un_check_sample_size(dataset, criterion == UNNORM_BIC ? "the BIC" : "the AIC", warnings);
    return UNNORM_OK;
}

unnorm_status un_information_criterion(const unnorm_model *model, const unnorm_data *data,
                                       unnorm_criterion criterion, double *value,
                                       un_warnings *warnings) {
    UN_REQUIRE(data);
    un_dataset dataset = un_dataset_of(data);
    return un_comm_finish(&dataset.comm, measure(model, &dataset, criterion, value, warnings));
}

unnorm_status unnorm_information_criterion(const unnorm_model *model, const unnorm_data *data,
                                           unnorm_criterion criterion, double *value) {
    return un_information_criterion(model, data, criterion, value, NULL);
}

unnorm_status unnorm_information_criterion_reported(const unnorm_model *model,
                                                    const unnorm_data *data,
                                                    unnorm_criterion criterion, double *value,
                                                    unnorm_report **report) {
    UN_REQUIRE(report);
    *report = NULL;
    un_warnings warnings = {0};
    UN_TRY(un_information_criterion(model, data, criterion, value, &warnings));
    UN_TRY(un_report_create(report));
    (*report)->warnings = warnings;
    return UNNORM_OK;
}
