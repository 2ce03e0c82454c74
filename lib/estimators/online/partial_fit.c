/* What every batch goes through: it joins the history, and then the model is refitted to that, or
 * takes a step of online EM. */
#include <unnorm/online.h>

#include "estimators/online/history.h"
#include "numeric/dense.h"

extern const un_method un_em;

/* Among 10,000 columns in random order, a z-score passes this in about 1 test of 25,000. */
static const double MOST_TREND = 6;

/* The order is tested each time that the rows grow by this share. */
static const double GROWTH_BETWEEN_TESTS = 0.02;

/* Once found out of order the batches stay so, and the warning comes again at each doubling. */
static unnorm_status test_order(un_online *online) {
    un_history_header *h = online->header;
    if (online->mean || h->is_sketched != 0 ||
        h->n_rows < h->at_order_test * (1 + GROWTH_BETWEEN_TESTS) ||
        h->n_rows < 2 * h->at_order_warning)
        return UNNORM_OK;
    h->at_order_test = h->n_rows;
    int64_t column = 0;
    double z = 0;
    UN_TRY(un_reservoir_trend(&online->sample, &column, &z));
    UN_TRY(un_comm_broadcast(&online->batch->comm, &z, 1));
    if (z <= MOST_TREND)
        return UNNORM_OK;
    h->at_order_warning = h->n_rows;
    un_warn(&online->report->warnings, UNNORM_WARNING_MISMATCH,
            "the batches are not in random order: column %" PRId64
            " changes from the earlier ones to the later, so the model may be much worse than a "
            "fit to all the rows; shuffle the rows, or fit them as a stream",
            column);
    return UNNORM_OK;
}

/* Every process ends with rank 0's numbers. */
static unnorm_status share_step(un_online *online) {
    unnorm_model *model = online->model;
    un_communicator *comm = &online->batch->comm;
    for (int i = 0; model->kind->arrays[i].name; i++) {
        model->arrays[i].given = false;
        if (model->kind->arrays[i].role != UN_PARAMETER || !un_values(model, i))
            continue;
        UN_TRY(un_comm_broadcast(comm, un_values(model, i), un_length(model, i)));
        if (!isfinite(un_largest(un_length(model, i), un_values(model, i))))
            return UN_FAIL(UNNORM_ERROR_NUMERIC, "the batch makes '%s' overflow; rescale the data",
                           model->kind->arrays[i].name);
    }
    return un_model_refresh(model);
}

/* Out of order, the latest batches must count for no more than the others. */
static unnorm_status take_step(un_online *online) {
    un_history_header *h = online->header;
    un_dataset *batch = online->batch;
    const double share =
        un_is_out_of_order(online)
            ? batch->total_weight / h->weight
            : 1 / (1 + h->step_weight / batch->total_weight / online->ops->forgetting);
    un_view view = un_view_of(batch, (un_map){0},
                              un_precision_for(online->model, online->estimator->base.precision));
    un_online_rows rows = {{&view, online->random, &online->report->warnings}, h->weight, share};
    double objective = 0;
    UN_TRY(online->ops->step(online->model, &rows, online->kept, &objective));
    h->step_weight += batch->total_weight;
    online->report->stop = UNNORM_STOP_ITERATION_LIMIT;
    UN_TRY(un_report_record(online->report, objective));
    return share_step(online);
}

static unnorm_status check_arguments(const unnorm_estimator *estimator, const unnorm_model *model,
                                     const unnorm_data *data) {
    UN_REQUIRE(estimator);
    UN_REQUIRE(model);
    if (!model->kind->em || !model->kind->em->online)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "the %s model cannot learn from one batch at a time, as mixtures, PCA, "
                       "factor analysis and sparse coding can; fit it to a stream",
                       model->kind->name);
    if (estimator->method != &un_em)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED, "a partial fit needs EM, not %s",
                       estimator->method->name);
    if (data->only_moments)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED, "a batch must be rows, not their covariance");
    return UNNORM_OK;
}

static unnorm_status learn(un_online *online, const unnorm_estimator *estimator,
                           const unnorm_model *earlier) {
    un_dataset *batch = online->batch;
    UN_TRY(check_arguments(estimator, earlier, batch->data));
    online->estimator = (const un_em_estimator *)estimator;
    online->ops = earlier->kind->em->online;
    unnorm_model bare = *earlier;
    bare.history = NULL;
    UN_TRY(unnorm_model_clone(&bare, &online->model));
    UN_TRY(un_report_create(&online->report));

    UN_ARENA(arena);
    UN_TRY(un_model_open(earlier, batch->data, &arena, batch));
    batch->is_batch = true;
    UN_TRY(un_validate_rows(batch, &arena));
    if (online->ops->check)
        UN_TRY(online->ops->check(earlier, batch));
    UN_TRY(un_history_open(online, earlier));
    UN_TRY(un_history_add_batch(online));
    UN_TRY(test_order(online));
    bool is_done = false;
    UN_TRY(un_refit_if_due(online, &is_done));
    if (!is_done)
        UN_TRY(take_step(online));
    online->report->n_passes = batch->n_passes;
    online->model->fitted_rows = (un_fitted_rows){0};
    return UNNORM_OK;
}

unnorm_status unnorm_partial_fit(const unnorm_estimator *estimator, unnorm_model *model,
                                 const unnorm_data *data, unnorm_report **report) {
    if (report)
        *report = NULL;
    UN_REQUIRE(data);
    un_dataset batch = un_dataset_of(data);
    un_online online = {.batch = &batch};
    const unnorm_status status = un_comm_finish(&batch.comm, learn(&online, estimator, model));
    if (online.model) {
        un_free(online.model->history);
        online.model->history = (double *)online.header;
        online.model->history_length = online.length;
    }
    if (status == UNNORM_OK && report)
        *report = online.report;
    else
        unnorm_report_free(online.report);
    return un_model_commit(model, online.model, status);
}
