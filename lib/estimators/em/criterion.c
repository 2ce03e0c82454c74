/* A model's likelihood, less a price for each parameter. */
#include <math.h>

#include <unnorm/em.h>

#include "core/components.h"
#include "core/input.h"
#include "estimators/em/em.h"

typedef struct posterior {
    un_row_function function;
    const un_dataset *dataset;
} posterior;

/* The responsibilities may come multiplied by their rows' weights. A labelled row is in no doubt.
 */
static unnorm_status add_doubt(const void *state, const un_tile *tile, double *sum) {
    const posterior *p = state;
    const un_row_function *function = &p->function;
    const int64_t *labels = p->dataset->data->labels.values;
    const int64_t first = tile->first_row - p->dataset->rows_before;
    const double *weights = tile->weights;
    double *responsibilities = tile->scratch;
    un_tile rest = *tile;
    rest.scratch = responsibilities + function->n_outputs * tile->lanes;
    UN_TRY(function->apply(function->state, &rest, responsibilities));
    for (int64_t i = 0; i < tile->n_rows; i++) {
        if (labels && labels[first + i] >= 0)
            continue;
        double largest = 0, total = 0;
        for (int64_t k = 0; k < function->n_outputs; k++) {
            const double r = responsibilities[k * tile->lanes + i];
            largest = r > largest ? r : largest;
            total += r;
        }
        if (weights[i] > 0 && total > largest)
            *sum += weights[i] * log(total / largest);
    }
    return UNNORM_OK;
}

/* The mean of −log(a row's largest responsibility). */
static unnorm_status measure_doubt(const unnorm_model *model, un_dataset *dataset, double *doubt) {
    UN_ARENA(arena);
    un_map map = {0};
    posterior p = {.dataset = dataset};
    UN_TRY(model->kind->em->components->responsibilities(model, UNNORM_DOUBLE, &arena, &map,
                                                         &p.function));
    un_summand summand = {add_doubt, &p, 1, p.function.needs};
    summand.needs.panels += p.function.n_outputs;
    un_view view = un_view_of(dataset, map, UNNORM_DOUBLE);
    return un_sum_rows(&view, &summand, doubt);
}

static unnorm_status measure(const unnorm_model *model, un_dataset *dataset,
                             unnorm_criterion criterion, double *value, un_warnings *warnings) {
    UN_REQUIRE(value);
    if (criterion == UNNORM_TIC)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "UNNORM_TIC depends on the method; call unnorm_estimator_criterion()");
    UN_TRY(un_check_range("criterion", criterion, UNNORM_BIC, UNNORM_ICL));
    UN_TRY(un_model_check_ready(model));
    const un_em_ops *ops = model->kind->em;
    if (!ops || !ops->count_parameters)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED, "the %s model has no information criterion",
                       model->kind->name);
    if (criterion == UNNORM_ICL && !ops->components)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "the ICL is for mixtures; use the BIC for the %s model", model->kind->name);
    UN_TRY(un_check_moments_suffice(model, dataset->data));
    UN_ARENA(arena);
    UN_TRY(un_model_open(model, dataset->data, &arena, dataset));
    UN_TRY(un_validate_rows(dataset, &arena));
    un_view view = un_view_of(dataset, un_input_map(model), UNNORM_DOUBLE);
    double objective = 0, doubt = 0;
    UN_TRY(ops->objective(model, &view, &objective));
    if (criterion == UNNORM_ICL)
        UN_TRY(measure_doubt(model, dataset, &doubt));
    const double n = un_sample_size(dataset, UN_FOR_INFERENCE);
    *value = 2 * n * (objective + doubt) +
             un_parameter_price(criterion, n) * (double)ops->count_parameters(model);
    const char *const names[] = {
        [UNNORM_BIC] = "the BIC", [UNNORM_AIC] = "the AIC", [UNNORM_ICL] = "the ICL"};
    if (warnings)
        un_check_sample_size(dataset, names[criterion], warnings);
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
