/* Choosing among mixtures whose fits start from one another's. A sweep by rising size fits each
 * once, further starts go mostly to those that lead, and the leaders are then run to the end. */
#include "estimators/em/search.h"

#include "core/components.h"
#include "core/parameters.h"
#include "estimators/em/em.h"
#include "stats/variances.h"

/* Work is a rough count of multiplications, overheads included. Further starts may cost this much
 * for each model, or as much as the sweep; but only a share of that may pass without a new best. */
static const double WORK_PER_MODEL = 3e7, FRUITLESS_SHARE = 0.15;
static const double WORK_PER_PASS = 1e5, WORK_PER_ENTRY = 100, WORK_PER_SEARCHED_START = 2e8;

/* Differences in the criterion: one that may be rounding, one that shows another maximum, and one
 * within which a model is close to the best. */
static const double LEAST_LEAD = 0.01, ADVANCE = 0.5, CLOSE = 10;

/* Columns whose variances lie within this factor of 1 have their squares within a float's range. */
static const double FLOAT_RANGE = 1e20;

enum {
    FEW_ATTEMPTS = 5,
    FEW_MODELS = 40,
    MOST_ITERATIONS = 60 /* Of an attempt. A fit that is collapsing may gain steadily for ever. */
};

typedef struct search {
    const un_selection *selection;
    un_entrant *entrants;
    un_communicator comm;
    double n, n_rows; /* For the criterion, and for the work. */
    double n_for_diagnosis;
    bool is_wide; /* There are no more rows than columns. */
    unnorm_precision rough_precision;
    unnorm_status refusal; /* That of the first model. */
    double work;
} search;

/* The fitted entrant with the least score, or −1. */
static int64_t leader_of(const search *s) {
    int64_t best = -1;
    for (int64_t i = 0; i < s->selection->n_models; i++)
        if (s->entrants[i].is_fitted &&
            (best < 0 || s->entrants[i].score < s->entrants[best].score))
            best = i;
    return best;
}

/* The objective at which model i would draw level with the leader. */
static double target_of(const search *s, int64_t i) {
    const un_selection *selection = s->selection;
    const unnorm_model *model = selection->models[i];
    const int64_t leader = leader_of(s);
    if (leader < 0)
        return INFINITY;
    const double rest =
        s->entrants[i].is_fitted
            ? selection->values[i] - 2 * s->n * unnorm_report_objective(selection->reports[i])
            : un_parameter_price(selection->criterion, s->n) *
                  (double)model->kind->em->count_parameters(model);
    return (s->entrants[leader].score - rest) / (2 * s->n);
}

/* Two fits of one model are compared by their likelihood, whatever the criterion. */
static double deviance_of(const search *s, const unnorm_report *report) {
    return 2 * s->n * unnorm_report_objective(report) + un_collapse_penalty(report);
}

/* Makes a fit that of model i if it is better. It then takes the model and the report. */
static unnorm_status judge(search *s, int64_t i, const un_em_attempt *attempt, unnorm_model **model,
                           unnorm_report **report) {
    const un_selection *selection = s->selection;
    un_entrant *e = &s->entrants[i];
    UN_TRY(un_check_not_cancelled(*report));
    UN_TRY(un_comm_broadcast(&s->comm, &(*report)->degenerate_gain, 1));
    const double lead =
        e->is_fitted ? deviance_of(s, selection->reports[i]) - deviance_of(s, *report) : INFINITY;
    if (!(lead > LEAST_LEAD))
        return UNNORM_OK;
    UN_TRY(un_information_criterion(*model, selection->data, selection->criterion,
                                    &selection->values[i], &(*report)->warnings));
    UN_TRY(un_comm_broadcast(&s->comm, &selection->values[i], 1));
    e->is_fitted = true;
    e->is_abandoned = attempt->abandoned;
    e->score = selection->values[i] + un_collapse_penalty(*report);
    e->n_advances += lead > ADVANCE;
    un_model_commit(selection->models[i], *model, UNNORM_OK);
    *model = NULL;
    unnorm_report_free(selection->reports[i]);
    selection->reports[i] = *report;
    *report = NULL;
    return UNNORM_OK;
}

/* An M-step takes about d operations on each entry of a covariance matrix. */
static void count_work(search *s, int64_t i, const un_em_attempt *attempt,
                       const unnorm_report *report) {
    const double n_parameters = (double)un_n_parameters(s->selection->models[i]);
    const double size = (double)s->entrants[i].size;
    const double d = fmax((double)s->selection->data->n_cols, 10);
    const double per_pass =
        s->n_rows * (n_parameters + 20 * size) + WORK_PER_PASS + WORK_PER_ENTRY * d * n_parameters;
    s->work += per_pass * (double)(report ? report->n_passes : 1) +
               (attempt->quick || size == 1 ? 0 : WORK_PER_SEARCHED_START);
}

/* A model that has no fit yet is refused for good by its rows, or by its own searched start. */
static unnorm_status note_refusal(search *s, int64_t i, const un_em_attempt *attempt,
                                  unnorm_status status) {
    un_entrant *e = &s->entrants[i];
    if (e->is_fitted)
        return UNNORM_OK;
    e->is_exhausted = status == UNNORM_ERROR_DATA || !attempt->quick;
    e->score = INFINITY;
    s->refusal = i == 0 ? status : s->refusal;
    UN_TRY(un_note_refusal(s->selection, i));
    unnorm_model *blank = NULL;
    const unnorm_status cloned = unnorm_model_clone(e->blank, &blank);
    return un_model_commit(s->selection->models[i], blank, cloned);
}

static unnorm_status run_attempt(search *s, int64_t i, un_em_attempt attempt) {
    un_entrant *e = &s->entrants[i];
    un_em_estimator estimator = *(const un_em_estimator *)s->selection->estimator;
    estimator.attempt = &attempt;
    if (attempt.quick) {
        estimator.n_starts = 1;
        estimator.base.seed += (uint64_t)e->n_attempts;
    }
    const bool was_refused = !e->is_fitted && s->selection->reports[i];
    if (!isnan(attempt.target) && !was_refused)
        estimator.base.precision = s->rough_precision;
    unnorm_model *model = NULL;
    unnorm_report *report = NULL;
    bool refused = false;
    UN_TRY(un_comm_check(&s->comm, unnorm_model_clone(e->blank, &model)));
    unnorm_status status =
        un_try_fit(&estimator.base, model, s->selection->data, &report, &refused);
    count_work(s, i, &attempt, report);
    if (refused)
        status = note_refusal(s, i, &attempt, status);
    else if (status == UNNORM_OK)
        status = judge(s, i, &attempt, &model, &report);
    unnorm_model_free(model);
    unnorm_report_free(report);
    return status;
}

/* On so few rows, a shape that has collapsed at one size does so at every larger one. */
static bool will_collapse(const search *s, int64_t i) {
    const int64_t sibling = un_smaller_sibling(s->entrants, s->selection->n_models, i);
    return s->is_wide && sibling >= 0 && s->selection->reports[sibling]->degenerate_gain > 0;
}

static unnorm_status try_start(search *s, int64_t i, un_start start) {
    un_entrant *e = &s->entrants[i];
    e->tried[e->n_attempts++] = start;
    return run_attempt(
        s, i,
        (un_em_attempt){.donor = start.donor >= 0 ? s->selection->models[start.donor] : NULL,
                        .variant = start.variant,
                        .quick = start.donor >= 0 || start.variant > 0,
                        .target = target_of(s, i),
                        .most_iterations = will_collapse(s, i) ? 1 : MOST_ITERATIONS});
}

static unnorm_status try_next_start(search *s, int64_t i) {
    un_start start;
    if (un_next_start(s->entrants, s->selection->n_models, i, &start))
        return try_start(s, i, start);
    s->entrants[i].is_exhausted = true;
    return UNNORM_OK;
}

/* Of the least size that is left, the shape that did best at the size before; −1 if none is. */
static int64_t next_in_sweep(const search *s) {
    const un_entrant *entrants = s->entrants;
    int64_t next = -1;
    double least = INFINITY;
    for (int64_t i = 0; i < s->selection->n_models; i++) {
        if (entrants[i].n_attempts > 0 || (next >= 0 && entrants[i].size > entrants[next].size))
            continue;
        const int64_t sibling = un_smaller_sibling(entrants, s->selection->n_models, i);
        const double score = sibling >= 0 ? entrants[sibling].score : INFINITY;
        if (next < 0 || entrants[i].size < entrants[next].size || score < least) {
            next = i;
            least = score;
        }
    }
    return next;
}

/* A larger mixture can be as likely as a smaller one, so one that is not has had a poor start. */
static bool trails_its_sibling(const search *s, int64_t i) {
    const int64_t sibling = un_smaller_sibling(s->entrants, s->selection->n_models, i);
    return sibling >= 0 && deviance_of(s, s->selection->reports[i]) >
                               deviance_of(s, s->selection->reports[sibling]);
}

/* Each size opens with a searched start, until the sizes have stopped gaining. */
static unnorm_status sweep(search *s) {
    const bool has_restarts = ((const un_em_estimator *)s->selection->estimator)->n_starts > 1;
    int64_t size = 0;
    for (int64_t i = next_in_sweep(s); i >= 0; i = next_in_sweep(s)) {
        const un_entrant *e = &s->entrants[i];
        const int64_t leader = leader_of(s);
        const bool opens = e->size != size && (leader < 0 || s->entrants[leader].size >= size);
        size = e->size;
        if (opens || size == 1 || has_restarts)
            UN_TRY(try_start(s, i, (un_start){.donor = -1}));
        do
            UN_TRY(try_next_start(s, i));
        while (!e->is_fitted && !e->is_exhausted);
        if (e->is_fitted && e->n_attempts == 1 && trails_its_sibling(s, i))
            UN_TRY(try_next_start(s, i));
    }
    return UNNORM_OK;
}

/* Where fits are cheap, even the models that trail get a few starts, so that their values are near
 * their best. */
static unnorm_status sweep_again(search *s) {
    const int64_t n_models = s->selection->n_models;
    for (int64_t n_attempts = 1; n_attempts < FEW_ATTEMPTS; n_attempts++)
        for (int64_t i = 0; i < n_models && s->work < WORK_PER_MODEL * (double)n_models; i++)
            if (s->entrants[i].n_attempts == n_attempts)
                UN_TRY(try_next_start(s, i));
    return UNNORM_OK;
}

/* In a short list, each model also gets the start that it would have had alone. That is on top of
 * the search's allowance. */
static unnorm_status try_own_starts(search *s) {
    const un_start own = {.donor = -1};
    const double work = s->work;
    for (int64_t i = 0; s->selection->n_models <= FEW_MODELS && i < s->selection->n_models; i++)
        if (un_may_try(&s->entrants[i], own))
            UN_TRY(try_start(s, i, own));
    s->work = work;
    return UNNORM_OK;
}

/* A model's share of the starts falls as its distance from the leader. */
static unnorm_status try_further_starts(search *s) {
    const int64_t n_models = s->selection->n_models;
    const double allowance = fmax(WORK_PER_MODEL * (double)n_models, s->work);
    const double limit = s->work + allowance;
    double record = INFINITY, work_at_record = s->work;
    while (s->work < limit) {
        const double best = s->entrants[leader_of(s)].score;
        if (best < record - ADVANCE) {
            record = best;
            work_at_record = s->work;
        }
        if (s->work - work_at_record > FRUITLESS_SHARE * allowance)
            break;
        int64_t next = -1;
        double least = INFINITY;
        for (int64_t i = 0; i < n_models; i++) {
            const un_entrant *e = &s->entrants[i];
            const double turn = (double)e->n_attempts * (CLOSE + e->score - best);
            if (!e->is_exhausted && turn < least) {
                next = i;
                least = turn;
            }
        }
        if (next < 0)
            break;
        UN_TRY(try_next_start(s, next));
    }
    return UNNORM_OK;
}

/* A leader may collapse on its way to the end, and others are then close to the new one. */
static unnorm_status finish_leaders(search *s) {
    const double reach = fmax(CLOSE, 2 * s->n * UN_ATTEMPT_LEAST_GAIN * UN_ATTEMPT_HORIZON);
    for (;;) {
        int64_t next = -1;
        for (int64_t i = 0; i < s->selection->n_models; i++)
            if (s->entrants[i].is_abandoned &&
                (next < 0 || s->entrants[i].score < s->entrants[next].score))
                next = i;
        if (next < 0 || s->entrants[next].score > s->entrants[leader_of(s)].score + reach)
            return UNNORM_OK;
        un_entrant *e = &s->entrants[next];
        e->is_fitted = e->is_abandoned = false;
        UN_TRY(run_attempt(
            s, next,
            (un_em_attempt){.donor = s->selection->models[next], .quick = true, .target = NAN}));
    }
}

static void add_warnings(const search *s) {
    for (int64_t i = 0; i < s->selection->n_models; i++) {
        const unnorm_model *model = s->selection->models[i];
        if (s->entrants[i].is_fitted)
            model->kind->em->components->check_rows(model, s->n_for_diagnosis,
                                                    &s->selection->reports[i]->warnings);
        if (!s->entrants[i].is_abandoned)
            continue;
        s->selection->reports[i]->stop = UNNORM_STOP_ITERATION_LIMIT;
        un_warn(
            &s->selection->reports[i]->warnings, UNNORM_WARNING_NOT_CONVERGED,
            "the fit was left short of its maximum, since it gained too slowly to catch up with "
            "the best model; carry on with a warm start");
    }
}

static unnorm_status read_rows(search *s, un_dataset *dataset) {
    const unnorm_model *model = s->selection->models[0];
    UN_TRY(un_check_moments_suffice(model, dataset->data));
    UN_ARENA(arena);
    UN_TRY(un_model_open(model, dataset->data, &arena, dataset));
    UN_TRY(un_validate_rows(dataset, &arena));
    double *variances = un_vector(&arena, dataset->n_cols);
    UN_TRY(arena.status);
    UN_TRY(un_column_scales(dataset, variances));
    s->n = un_sample_size(dataset, UN_FOR_INFERENCE);
    s->n_rows = un_sample_size(dataset, UN_FOR_DRAWS);
    s->n_for_diagnosis = un_sample_size(dataset, UN_FOR_DIAGNOSIS);
    s->is_wide = un_sample_size(dataset, UN_FOR_RANK) <= (double)dataset->n_cols;
    s->rough_precision = UNNORM_FLOAT;
    for (int64_t j = 0; j < dataset->n_cols; j++)
        if (!(variances[j] < FLOAT_RANGE && variances[j] > 1 / FLOAT_RANGE))
            s->rough_precision = s->selection->estimator->precision;
    return UNNORM_OK;
}

static bool have_same_options(const unnorm_model *a, const unnorm_model *b) {
    for (int i = 0; i < UN_MAX_OPTIONS; i++)
        if (a->options[i] != b->options[i])
            return false;
    return true;
}

static unnorm_status enter(search *s) {
    unnorm_model *const *models = s->selection->models;
    for (int64_t i = 0; i < s->selection->n_models; i++) {
        un_entrant *e = &s->entrants[i];
        UN_TRY(unnorm_model_clone(models[i], &e->blank));
        e->size = models[i]->sizes[models[i]->kind->em->components->n_components];
        e->score = INFINITY;
        while (!have_same_options(models[e->shape], models[i]))
            e->shape++;
    }
    return UNNORM_OK;
}

static unnorm_status check_any_fitted(const search *s) {
    if (leader_of(s) >= 0)
        return UNNORM_OK;
    return UN_FAIL(s->refusal, "%s", unnorm_report_warning_text(s->selection->reports[0], 0));
}

static unnorm_status run_search(search *s) {
    UN_TRY(sweep(s));
    UN_TRY(check_any_fitted(s));
    UN_TRY(sweep_again(s));
    UN_TRY(try_own_starts(s));
    UN_TRY(try_further_starts(s));
    UN_TRY(finish_leaders(s));
    add_warnings(s);
    return check_any_fitted(s);
}

static bool can_share_starts(const un_selection *s) {
    const un_kind *kind = s->models[0]->kind;
    if (!s->estimator || s->estimator->method != &un_em || !kind->em || !kind->em->components ||
        !kind->em->components->start_from || s->criterion == UNNORM_TIC)
        return false;
    for (int64_t i = 0; i < s->n_models; i++)
        if (s->models[i]->kind != kind || unnorm_model_array_name(s->models[i], 0) ||
            s->models[i]->sizes[UN_N_FEATURES] != s->data->n_cols)
            return false;
    return true;
}

static unnorm_status search_models(const un_selection *selection) {
    const unnorm_data *data = selection->data;
    UN_REQUIRE(data);
    search s = {.selection = selection, .comm = data->comm};
    double n_unable = !can_share_starts(selection) || data->labels.values;
    UN_TRY(un_comm_sum(&s.comm, UNNORM_OK, &n_unable, 1));
    if (n_unable > 0)
        return un_fit_each_model(selection);
    UN_ARENA(arena);
    s.entrants = un_take(&arena, selection->n_models, sizeof *s.entrants);
    un_dataset dataset = un_dataset_of(data);
    unnorm_status status = arena.status == UNNORM_OK ? enter(&s) : arena.status;
    status = un_comm_finish(&dataset.comm, status == UNNORM_OK ? read_rows(&s, &dataset) : status);
    if (status == UNNORM_OK)
        status = run_search(&s);
    for (int64_t i = 0; s.entrants && i < selection->n_models; i++)
        unnorm_model_free(s.entrants[i].blank);
    return status;
}

unnorm_status unnorm_search_models(const unnorm_estimator *estimator, unnorm_model *const *models,
                                   int64_t n_models, const unnorm_data *data,
                                   unnorm_criterion criterion, double *values, int64_t *best,
                                   unnorm_report **reports) {
    return un_select((un_selection){estimator, data, criterion, n_models, models, reports, values},
                     search_models, best);
}
