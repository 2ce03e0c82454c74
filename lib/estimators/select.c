/* Choosing among models by an information criterion. */
#include <math.h>

#include <unnorm/em.h>

#include "estimators/em/em.h"

/* What a collapsed fit must lead a sound one by: very strong evidence, as a difference in BIC. */
static const double MARGIN = 10;

typedef struct selection {
    int64_t n_models;
    unnorm_model **models; /* Clones of the caller's. */
    unnorm_report **reports;
    double *values;
} selection;

static bool is_degenerate(const selection *s, int64_t i) {
    return s->reports[i]->degenerate_gain > 0;
}

/* A model that these rows cannot fit gets the value NaN, and the cause as its report's warning. */
static unnorm_status fit_all(const unnorm_estimator *estimator, const unnorm_data *data,
                             unnorm_criterion criterion, const selection *s) {
    unnorm_status first = UNNORM_OK;
    int64_t n_refused = 0;
    for (int64_t i = 0; i < s->n_models; i++) {
        unnorm_report **report = &s->reports[i];
        bool refused = false;
        const unnorm_status status = un_try_fit(estimator, s->models[i], data, report, &refused);
        first = i == 0 ? status : first;
        if (refused) {
            UN_TRY(un_report_create(report));
            un_warn(&(*report)->warnings, UNNORM_WARNING_PASSED_OVER, "%s", unnorm_last_error());
            s->values[i] = NAN;
            n_refused++;
            continue;
        }
        UN_TRY(status);
        if (unnorm_report_stop(*report) == UNNORM_STOP_CANCELLED)
            return UN_FAIL(UNNORM_CANCELLED, "the choice among models was cancelled");
        UN_TRY(un_information_criterion(s->models[i], data, criterion, &s->values[i],
                                        &(*report)->warnings));
    }
    if (n_refused == s->n_models)
        return UN_FAIL(first, "%s", unnorm_report_warning_text(s->reports[0], 0));
    return UNNORM_OK;
}

static int64_t choose(const selection *s) {
    int64_t best = 0;
    double least = INFINITY;
    for (int64_t i = 0; i < s->n_models; i++) {
        const double value =
            s->values[i] + (is_degenerate(s, i) ? 2 * s->reports[i]->degenerate_gain + MARGIN : 0);
        if (value < least || isnan(s->values[best])) {
            best = i;
            least = isnan(value) ? INFINITY : value;
        }
    }
    return best;
}

static void explain(const selection *s, int64_t best) {
    int64_t n_lower = 0;
    double lowest = s->values[best];
    for (int64_t i = 0; i < s->n_models; i++) {
        if (i == best || !is_degenerate(s, i))
            continue;
        un_warn(
            &s->reports[i]->warnings, UNNORM_WARNING_PASSED_OVER,
            "part of the model has collapsed, and about %.0f of the criterion is owed to its floor",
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

unnorm_status unnorm_select_model_reported(const unnorm_estimator *estimator,
                                           unnorm_model *const *models, int64_t n_models,
                                           const unnorm_data *data, unnorm_criterion criterion,
                                           double *values, int64_t *best, unnorm_report **reports) {
    UN_TRY(un_check_range("n_models", n_models, 1, UN_MAX_SIZE));
    UN_REQUIRE(reports);
    for (int64_t i = 0; i < n_models; i++)
        reports[i] = NULL;
    UN_REQUIRE(models);
    UN_REQUIRE(values);
    UN_REQUIRE(best);
    UN_ARENA(arena);
    const selection s = {n_models, un_take(&arena, n_models, sizeof(unnorm_model *)), reports,
                         values};
    UN_TRY(arena.status);
    unnorm_status status = UNNORM_OK;
    for (int64_t i = 0; i < n_models && status == UNNORM_OK; i++)
        status = unnorm_model_clone(models[i], &s.models[i]);
    if (status == UNNORM_OK)
        status = fit_all(estimator, data, criterion, &s);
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
