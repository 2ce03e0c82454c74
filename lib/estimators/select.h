/* What the ways of choosing among models share. */
#ifndef UN_ESTIMATORS_SELECT_H
#define UN_ESTIMATORS_SELECT_H

#include <unnorm/em.h>

#include "estimators/estimator.h"

typedef struct un_selection {
    const unnorm_estimator *estimator;
    const unnorm_data *data;
    unnorm_criterion criterion;
    int64_t n_models;
    unnorm_model *const *models;
    unnorm_report **reports;
    double *values;
    const unnorm_estimator *const *estimators; /* Optional: one for each model. */
} un_selection;

/* Fits the models, and gives each a report and a value. */
typedef unnorm_status un_fit_models_fn(const un_selection *s);

/* Each from its own start, and to the end. */
un_fit_models_fn un_fit_each_model;

/* Has `fit_models` work on clones, chooses the best, and commits them. */
unnorm_status un_select(un_selection request, un_fit_models_fn *fit_models, int64_t *best);

/* Gives model i the value NaN, and a report whose warning is the last error. */
unnorm_status un_note_refusal(const un_selection *s, int64_t i);

/* What is added to the criterion of a fit that has collapsed, before it is compared. */
double un_collapse_penalty(const unnorm_report *report);

/* Fails if the fit was cancelled. */
unnorm_status un_check_not_cancelled(const unnorm_report *report);

#endif
