/* Online EM stays near its start, and the first batches may be small or unlike the rest. So the
 * model is refitted to the held rows for as long as they are all the rows, and after that a fresh
 * fit to the sample replaces it if that is better. The intervals grow with the rows, which bounds
 * the cost at a few fits for each doubling. */
#include "estimators/online/history.h"

#include "numeric/dense.h"

/* Fits to less than this many rows of this many columns are cheap, and come more often. */
static const double MANY_ROWS = 4096, FEW_COLUMNS = 64;

/* The growth between fresh starts once the batches are known to be out of order. */
static const double GROWTH_OUT_OF_ORDER = 1.0 / 16;

/* A fit to the sample may replace a model whose other rows have no more than this share of the
 * weight. The steps have all but forgotten them by then. */
static const double MOST_CARRIED = 0.2;

/* A fresh start, which reorders the components, must gain this much a row. */
static const double LEAST_GAIN = 1e-3;

/* Of a fit that later rows will move by far more. */
static const double LOOSE_TOLERANCE = 3e-3;

/* A challenger is fitted to the first folds, and must win in each of these last ones. */
enum {
    N_TEST_FOLDS = 3,
    TRAINING_FOLDS = UN_ALL_FOLDS >> N_TEST_FOLDS
};

typedef struct trial {
    unnorm_model *model; /* NULL if the rows were refused. */
    unnorm_report *report;
} trial;

static void free_trial(trial *t) {
    unnorm_model_free(t->model);
    unnorm_report_free(t->report);
}

#define TRIAL(name) __attribute__((cleanup(free_trial))) trial name = {0}

/* A source of the library's own shares the batch's processes, and their state. */
static un_communicator shared_communicator(const un_online *online) {
    un_communicator comm = online->batch->comm;
    comm.owner = &online->batch->comm;
    return comm;
}

/* A public call ends by closing the communicator. The processes may go on if all succeeded, or if
 * all refused the rows. */
static unnorm_status go_on(const un_online *online, unnorm_status status, bool *is_refused) {
    un_communicator *comm = &online->batch->comm;
    *is_refused = un_is_refusal(status) && (comm->size == 1 || comm->all_refused);
    if (status != UNNORM_OK && !*is_refused)
        return status;
    comm->closed = comm->all_refused = false;
    return UNNORM_OK;
}

static unnorm_status open_sample(const un_online *online, int folds, un_arena *arena,
                                 unnorm_data *data) {
    const un_communicator comm = shared_communicator(online);
    UN_TRY(un_reservoir_data(&online->sample, &comm, folds, arena, data));
    data->from_floats = online->header->has_floats != 0;
    return UNNORM_OK;
}

typedef enum start {
    AFRESH,
    WARM,
    DIAGNOSIS /* Warm, with no iterations. */
} start;

static un_em_estimator estimator_for(const un_online *online, start from) {
    un_em_estimator own = *online->estimator;
    un_random random = online->random;
    own.base.seed = un_random_bits(&random);
    own.base.progress = NULL;
    own.base.warm_start = from != AFRESH;
    own.n_starts = from == AFRESH ? own.n_starts : 1;
    if (online->ops->most_iterations > 0)
        own.base.max_iterations = un_min(own.base.max_iterations, online->ops->most_iterations);
    else if (isnan(own.base.tolerance) && !online->mean)
        own.base.tolerance = LOOSE_TOLERANCE;
    if (from == DIAGNOSIS)
        own.base.max_iterations = 0;
    return own;
}

static unnorm_status prepare_start(const un_online *online, start from, unnorm_model *model) {
    if (from == AFRESH)
        return un_history_restore_start(online, model);
    /* What describes the rows, such as their range, is out of date. */
    for (int i = 0; from == WARM && model->kind->arrays[i].name; i++)
        if (model->kind->arrays[i].role == UN_STATISTIC && !model->arrays[i].fixed)
            un_drop_array(model, i);
    return un_model_refresh(model);
}

static unnorm_status try_fit(const un_online *online, const unnorm_model *original, start from,
                             const unnorm_data *data, trial *t) {
    const un_em_estimator estimator = estimator_for(online, from);
    UN_TRY(unnorm_model_clone(original, &t->model));
    UN_TRY(prepare_start(online, from, t->model));
    bool is_refused = false;
    UN_TRY(go_on(online, unnorm_fit(&estimator.base, t->model, data, &t->report), &is_refused));
    if (unnorm_report_stop(t->report) == UNNORM_STOP_CANCELLED)
        return UN_FAIL(UNNORM_CANCELLED, "cancelled, so the batch was not learned from");
    if (!is_refused)
        return UNNORM_OK;
    unnorm_model_free(t->model);
    t->model = NULL;
    return UNNORM_OK;
}

/* What the objective of a fit to this much weight owes to a collapse. */
static double discount_of(const trial *t, double weight) {
    return t->report->degenerate_gain / weight;
}

/* Unless the fit is the last word on its rows, running out of iterations is no news. */
static void pass_on_warnings(const un_online *online, const trial *t) {
    const un_warnings *found = &t->report->warnings;
    for (int64_t i = 0; i < found->count; i++)
        if (found->kinds[i] != UNNORM_WARNING_NOT_CONVERGED || online->mean)
            un_warn(&online->report->warnings, found->kinds[i], "%s", found->texts[i]);
}

static bool is_only_batch(const un_online *online) {
    const un_history_header *h = online->header;
    return h->carried == 0 && h->n_rows == (double)online->batch->n_weighted_rows;
}

static unnorm_status begin_steps(un_online *online) {
    online->header->at_fit = online->header->n_rows;
    if (online->ops->count_kept(online->model) == 0)
        return UNNORM_OK;
    UN_ARENA(arena);
    unnorm_data data;
    un_dataset sample;
    if (!is_only_batch(online)) {
        UN_TRY(open_sample(online, UN_ALL_FOLDS, &arena, &data));
        UN_TRY(un_model_open(online->model, &data, &arena, &sample));
        sample.is_batch = true;
        UN_TRY(un_validate_rows(&sample, &arena));
    }
    un_view view =
        un_view_of(is_only_batch(online) ? online->batch : &sample, (un_map){0}, UNNORM_DOUBLE);
    un_online_rows rows = {.training = {&view, online->random, &online->report->warnings},
                           .weight = online->header->weight,
                           .is_whole = is_only_batch(online) || un_holds_all_rows(online)};
    return online->ops->begin(online->model, &rows, online->kept);
}

static unnorm_status adopt(un_online *online, trial *t, double step_weight) {
    pass_on_warnings(online, t);
    unnorm_model *replaced = online->model;
    online->model = t->model;
    t->model = replaced;
    online->header->step_weight = step_weight;
    return begin_steps(online);
}

/* The fit is to all the rows, so its report is the call's. */
static unnorm_status conclude(un_online *online, trial *t) {
    online->report->stop = t->report->stop;
    for (int64_t i = 0; i < t->report->trace_length; i++)
        UN_TRY(un_report_record(online->report, t->report->trace[i]));
    return adopt(online, t, online->header->weight);
}

/* After a refusal, whose message is the latest. */
static unnorm_status wait_for_rows(const un_online *online) {
    const int64_t enough = un_max(un_n_causes(online->model), online->batch->n_cols);
    if (online->header->at_fit > 0 || !un_holds_all_rows(online) || online->sample.n_rows > enough)
        return UNNORM_ERROR_DATA;
    un_warn(
        &online->report->warnings, UNNORM_WARNING_SAMPLE_SIZE,
        "the rows so far are held, and the model will be fitted once more have come; for now, %s",
        unnorm_last_error());
    return UNNORM_OK;
}

static unnorm_status fit_afresh(un_online *online, const unnorm_data *data) {
    TRIAL(fresh);
    UN_TRY(try_fit(online, online->model, AFRESH, data, &fresh));
    online->header->at_search = online->header->n_rows;
    return fresh.model ? conclude(online, &fresh) : wait_for_rows(online);
}

static unnorm_status fit_moments(un_online *online) {
    const un_history_header *h = online->header;
    const int64_t d = online->batch->n_cols;
    const un_known_moments moments = {h->weight, un_max((int64_t)h->n_rows, d + 1), online->mean,
                                      online->covariance};
    const unnorm_data data = {.n_cols = d,
                              .comm = shared_communicator(online),
                              .only_moments = true,
                              .moments = &moments,
                              .from_floats = h->has_floats != 0};
    UN_TRY(fit_afresh(online, &data));
    if (h->carried != 0) /* The earlier rows' moments are the model's own, which fit too well. */
        un_model_forget_results(online->model);
    return UNNORM_OK;
}

static bool has_grown(const un_online *online, double since, double growth) {
    const double cost = since * fmax((double)online->batch->n_cols / FEW_COLUMNS, 1);
    return online->header->n_rows >= since * (1 + growth * fmin(cost / MANY_ROWS, 1));
}

static bool is_search_due(const un_online *online) {
    const double since = online->header->at_search;
    return (online->ops->is_mixture && has_grown(online, since, 1)) ||
           (un_is_out_of_order(online) && has_grown(online, since, GROWTH_OUT_OF_ORDER));
}

static unnorm_status refit_all_rows(un_online *online, bool *is_done) {
    un_history_header *h = online->header;
    const bool searches = is_search_due(online);
    *is_done = searches || online->mean || has_grown(online, h->at_fit, online->ops->growth);
    if (!*is_done)
        return UNNORM_OK;
    UN_ARENA(arena);
    unnorm_data data;
    UN_TRY(open_sample(online, UN_ALL_FOLDS, &arena, &data));
    /* The caller's start fixes the order of the components. A model that reads only moments needs
     * no search, and its size may depend on the rows. */
    if (h->at_fit == 0 || h->n_given > 0 || un_reads_only_moments(online->model))
        return fit_afresh(online, &data);
    TRIAL(warm);
    TRIAL(fresh);
    UN_TRY(try_fit(online, online->model, WARM, &data, &warm));
    if (!warm.model)
        return fit_afresh(online, &data);
    if (searches) {
        UN_TRY(try_fit(online, online->model, AFRESH, &data, &fresh));
        h->at_search = h->n_rows;
    }
    double is_fresh_better =
        fresh.model &&
        unnorm_report_objective(fresh.report) + discount_of(&fresh, h->weight) <=
            unnorm_report_objective(warm.report) + discount_of(&warm, h->weight) - LEAST_GAIN;
    UN_TRY(un_comm_broadcast(&online->batch->comm, &is_fresh_better, 1));
    return conclude(online, is_fresh_better != 0 ? &fresh : &warm);
}

static unnorm_status wins_on_fold(const un_online *online, const trial *challenger, int fold,
                                  double *wins) {
    UN_ARENA(arena);
    unnorm_data data;
    UN_TRY(open_sample(online, 1 << fold, &arena, &data));
    const unnorm_estimator *estimator = &online->estimator->base;
    double own = 0, other = 0;
    bool is_refused = false;
    UN_TRY(go_on(online, unnorm_objective(estimator, online->model, &data, &own), &is_refused));
    if (!is_refused)
        UN_TRY(go_on(online, unnorm_objective(estimator, challenger->model, &data, &other),
                     &is_refused));
    const double weight = online->header->weight * (UN_N_FOLDS - N_TEST_FOLDS) / UN_N_FOLDS;
    *wins = !is_refused && other + discount_of(challenger, weight) < own;
    return un_comm_broadcast(&online->batch->comm, wins, 1);
}

/* A fit to the sample has counted the batch. A step on all of it still helps, unless it is unlike
 * the other rows. */
static unnorm_status adopt_fit_to_sample(un_online *online, trial *t, bool *is_done) {
    const un_history_header *h = online->header;
    if (!online->ops->is_mixture)
        un_model_forget_results(t->model);
    *is_done = un_is_out_of_order(online);
    online->report->stop = UNNORM_STOP_ITERATION_LIMIT;
    if (*is_done)
        UN_TRY(un_report_record(online->report, unnorm_report_objective(t->report)));
    return adopt(online, t, h->weight * h->n_held / h->n_rows);
}

/* The model has seen the rows that judge it, and the challenger has not, so ties go to the model.
 */
static unnorm_status challenge(un_online *online, bool *is_done) {
    un_history_header *h = online->header;
    h->at_search = h->n_rows;
    UN_ARENA(arena);
    unnorm_data data;
    TRIAL(challenger);
    TRIAL(winner);
    UN_TRY(open_sample(online, TRAINING_FOLDS, &arena, &data));
    UN_TRY(try_fit(online, online->model, AFRESH, &data, &challenger));
    double wins = challenger.model != NULL;
    for (int fold = UN_N_FOLDS - N_TEST_FOLDS; wins != 0 && fold < UN_N_FOLDS; fold++)
        UN_TRY(wins_on_fold(online, &challenger, fold, &wins));
    if (wins == 0)
        return UNNORM_OK;
    UN_TRY(open_sample(online, UN_ALL_FOLDS, &arena, &data));
    UN_TRY(try_fit(online, challenger.model, WARM, &data, &winner));
    return winner.model ? adopt_fit_to_sample(online, &winner, is_done) : UNNORM_OK;
}

/* Gives a mixture the warnings and the results that a fit to the sample would end with. */
static unnorm_status diagnose(un_online *online) {
    UN_ARENA(arena);
    unnorm_data data;
    TRIAL(same);
    UN_TRY(open_sample(online, UN_ALL_FOLDS, &arena, &data));
    UN_TRY(try_fit(online, online->model, DIAGNOSIS, &data, &same));
    if (!same.model)
        return UNNORM_OK;
    pass_on_warnings(online, &same);
    for (int i = 0; same.model->kind->arrays[i].name; i++)
        if (same.model->kind->arrays[i].role == UN_RESULT && un_values(same.model, i)) {
            UN_TRY(un_make_array(online->model, i));
            un_copy(un_length(same.model, i), un_values(same.model, i),
                    un_values(online->model, i));
        }
    return UNNORM_OK;
}

/* There are more rows than the sample holds, and the model has been fitted to far fewer, if any. */
static unnorm_status fit_after_large_batch(un_online *online, bool *is_done) {
    UN_ARENA(arena);
    unnorm_data data = *online->batch->data;
    data.comm = shared_communicator(online);
    *is_done = is_only_batch(online);
    if (*is_done)
        return fit_afresh(online, &data);
    TRIAL(fresh);
    UN_TRY(open_sample(online, UN_ALL_FOLDS, &arena, &data));
    UN_TRY(try_fit(online, online->model, AFRESH, &data, &fresh));
    return fresh.model ? adopt_fit_to_sample(online, &fresh, is_done) : UNNORM_ERROR_DATA;
}

unnorm_status un_refit_if_due(un_online *online, bool *is_done) {
    const un_history_header *h = online->header;
    *is_done = online->sample.capacity == 0;
    if (*is_done)
        return fit_moments(online);
    if (un_holds_all_rows(online))
        return refit_all_rows(online, is_done);
    if (un_model_missing(online->model) || (h->carried == 0 && 3 * h->at_fit < h->n_held))
        return fit_after_large_batch(online, is_done);
    if (h->carried <= MOST_CARRIED * h->weight && is_search_due(online))
        UN_TRY(challenge(online, is_done));
    if (h->at_fit == 0)
        return begin_steps(online);
    if (!online->ops->is_mixture || !has_grown(online, h->at_fit, 1))
        return UNNORM_OK;
    if (h->threshold > 0)
        UN_TRY(diagnose(online));
    return begin_steps(online);
}
