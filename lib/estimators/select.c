/* Choosing among models by an information criterion. */
#include "estimators/select.h"

#include <math.h>

#include <unnorm/inference.h>

#include "estimators/em/em.h"
#include "estimators/information.h"

/* What a collapsed fit must lead a sound one by: very strong evidence, as a difference in BIC. */
static const double MARGIN = 10;

/* Criteria that differ by less than this share are equal, and the earlier model is chosen. */
static const double TIE = 1e-11;

static bool is_degenerate(const un_selection *s, int64_t i) {
    return s->reports[i]->degenerate_gain > 0;
}

double un_collapse_penalty(const unnorm_report *report) {
    return report->degenerate_gain > 0 ? 2 * report->degenerate_gain + MARGIN : 0;
}

unnorm_status un_check_not_cancelled(const unnorm_report *report) {
    if (report->stop == UNNORM_STOP_CANCELLED)
        return UN_FAIL(UNNORM_CANCELLED, "the choice among models was cancelled");
    return UNNORM_OK;
}

unnorm_status un_note_refusal(const un_selection *s, int64_t i) {
    unnorm_report_free(s->reports[i]);
    s->reports[i] = NULL;
    s->values[i] = NAN;
    UN_TRY(un_report_create(&s->reports[i]));
    un_warn(&s->reports[i]->warnings, UNNORM_WARNING_PASSED_OVER, "%s", unnorm_last_error());
    return UNNORM_OK;
}

static const unnorm_estimator *estimator_of(const un_selection *s, int64_t i) {
    return s->estimators ? s->estimators[i] : s->estimator;
}

static unnorm_status check_comparable(const un_selection *s, int64_t i, int64_t j) {
    const unnorm_status status =
        unnorm_check_comparable(estimator_of(s, i), s->models[i], estimator_of(s, j), s->models[j]);
    if (status != UNNORM_OK)
        return UN_FAIL(status, "models %" PRId64 " and %" PRId64 ", counting from 0: %s", i, j,
                       unnorm_last_error());
    return UNNORM_OK;
}

/* Model `earlier` has been scored, unless that is negative. */
static unnorm_status fit_and_score(const un_selection *s, int64_t i, int64_t earlier,
                                   bool *refused) {
    UN_TRY(un_try_fit(estimator_of(s, i), s->models[i], s->data, &s->reports[i], refused));
    UN_TRY(un_check_not_cancelled(s->reports[i]));
    un_warnings *warnings = &s->reports[i]->warnings;
    if (s->criterion != UNNORM_TIC)
        return un_information_criterion(s->models[i], s->data, s->criterion, &s->values[i],
                                        warnings);
    if (earlier >= 0)
        UN_TRY(check_comparable(s, earlier, i));
    return un_try_criterion(estimator_of(s, i), s->models[i], s->data, &s->values[i], warnings,
                            refused);
}

unnorm_status un_fit_each_model(const un_selection *s) {
    for (int64_t i = 0; s->criterion == UNNORM_TIC && i < s->n_models; i++)
        UN_TRY(un_check_has_criterion(estimator_of(s, i)));
    unnorm_status first = UNNORM_OK;
    int64_t n_refused = 0, earlier = -1;
    for (int64_t i = 0; i < s->n_models; i++) {
        bool refused = false;
        const unnorm_status status = fit_and_score(s, i, earlier, &refused);
        first = i == 0 ? status : first;
        UN_TRY(refused ? un_note_refusal(s, i) : status);
        n_refused += refused;
        earlier = refused ? earlier : i;
    }
    if (n_refused == s->n_models)
        return UN_FAIL(first, "%s", unnorm_report_warning_text(s->reports[0], 0));
    return UNNORM_OK;
}

static int64_t choose(const un_selection *s) {
    int64_t best = 0;
    double least = INFINITY;
    for (int64_t i = 0; i < s->n_models; i++) {
        const double value = s->values[i] + un_collapse_penalty(s->reports[i]);
        if (value + TIE * fabs(value) < least || isnan(s->values[best])) {
            best = i;
            least = isnan(value) ? INFINITY : value;
        }
    }
    return best;
}

/* Each of these models was asked for by name, so the caller should hear of any that dropped out. */
static void warn_of_unfinished(const un_selection *s, int64_t best) {
    un_list unfinished = {0};
    for (int64_t i = 0; i < s->n_models; i++)
        if (i != best && (isnan(s->values[i]) || s->reports[i]->stop != UNNORM_STOP_CONVERGED))
            un_list_add(&unfinished, "%" PRId64, i);
    if (unfinished.text[0])
        un_warn(&s->reports[best]->warnings, UNNORM_WARNING_PASSED_OVER,
                "these models, counting from 0, failed or had not converged, and one of them may "
                "be better: %s; fit each alone to see why",
                unfinished.text);
}

static void explain(const un_selection *s, int64_t best) {
    if (s->criterion == UNNORM_TIC)
        warn_of_unfinished(s, best);
    int64_t n_lower = 0;
    double lowest = s->values[best];
    for (int64_t i = 0; i < s->n_models; i++) {
        if (i == best || !is_degenerate(s, i))
            continue;
        un_warn(&s->reports[i]->warnings, UNNORM_WARNING_PASSED_OVER,
                "part of the model has collapsed, and about %.0f of the criterion is owed to that",
                2 * s->reports[i]->degenerate_gain);
        n_lower += s->values[i] < s->values[best];
        lowest = fmin(lowest, s->values[i]);
    }
    if (n_lower > 0)
        un_warn(&s->reports[best]->warnings, UNNORM_WARNING_PASSED_OVER,
                "%" PRId64
                " fit%s with a better score (down to %.1f, against %.1f) %s passed over, "
                "because part of each collapsed. That is usual if the rows are few for the sizes "
                "tried; otherwise look for outliers, repeated rows and columns of few values",
                n_lower, n_lower == 1 ? "" : "s", lowest, s->values[best],
                n_lower == 1 ? "was" : "were");
}

static void free_reports(unnorm_report **reports, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        unnorm_report_free(reports[i]);
        reports[i] = NULL;
    }
}

unnorm_status un_select(un_selection request, un_fit_models_fn *fit_models, int64_t *best) {
    unnorm_model *const *models = request.models;
    unnorm_report **reports = request.reports;
    const double *values = request.values;
    const int64_t n_models = request.n_models;
    UN_TRY(un_check_range("n_models", n_models, 1, UN_MAX_SIZE));
    UN_REQUIRE(reports);
    for (int64_t i = 0; i < n_models; i++)
        reports[i] = NULL;
    UN_REQUIRE(models);
    UN_REQUIRE(values);
    UN_REQUIRE(best);
    UN_ARENA(arena);
    un_selection s = request;
    unnorm_model **clones = un_take(&arena, n_models, sizeof(unnorm_model *));
    s.models = clones;
    UN_TRY(arena.status);
    unnorm_status status = UNNORM_OK;
    for (int64_t i = 0; i < n_models && status == UNNORM_OK; i++)
        status = unnorm_model_clone(models[i], &clones[i]);
    if (status == UNNORM_OK)
        status = fit_models(&s);
    if (status == UNNORM_OK) {
        *best = choose(&s);
        explain(&s, *best);
    } else {
        free_reports(reports, n_models);
    }
    for (int64_t i = 0; i < n_models; i++)
        un_model_commit(models[i], s.models[i], status);
    return status;
}

unnorm_status unnorm_select_model_reported(const unnorm_estimator *estimator,
                                           unnorm_model *const *models, int64_t n_models,
                                           const unnorm_data *data, unnorm_criterion criterion,
                                           double *values, int64_t *best, unnorm_report **reports) {
    return un_select((un_selection){estimator, data, criterion, n_models, models, reports, values},
                     un_fit_each_model, best);
}

unnorm_status unnorm_select_model_by_estimators(const unnorm_estimator *const *estimators,
                                                unnorm_model *const *models, int64_t n_models,
                                                const unnorm_data *data, double *values,
                                                int64_t *best, unnorm_report **reports) {
    return un_select(
        (un_selection){NULL, data, UNNORM_TIC, n_models, models, reports, values, estimators},
        un_fit_each_model, best);
}

unnorm_status unnorm_select_model(const unnorm_estimator *estimator, unnorm_model *const *models,
                                  int64_t n_models, const unnorm_data *data,
                                  unnorm_criterion criterion, double *values, int64_t *best) {
    UN_TRY(un_check_range("n_models", n_models, 1, UN_MAX_SIZE));
    UN_ARENA(arena);
    unnorm_report **reports = un_take(&arena, n_models, sizeof(unnorm_report *));
    UN_TRY(arena.status);
    const unnorm_status status = unnorm_select_model_reported(estimator, models, n_models, data,
                                                              criterion, values, best, reports);
    free_reports(reports, n_models);
    return status;
}
