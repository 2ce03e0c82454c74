/* What the files of the EM estimator share. */
#ifndef UN_ESTIMATORS_EM_EM_H
#define UN_ESTIMATORS_EM_EM_H

#include <unnorm/em.h>

#include "core/em.h"
#include "estimators/estimator.h"

/* One of the many fits of a search among models. */
typedef struct un_em_attempt {
    const unnorm_model *donor; /* NULL, or what to start from: see components.h. */
    int64_t variant;
    bool quick;    /* A start of the model's own is not to be searched for. */
    double target; /* The objective that would make it matter, or NaN to run to the end. */
    int64_t most_iterations; /* If it has a target. */
    bool abandoned;          /* Set if it was stopped short of its maximum. */
} un_em_attempt;

/* An attempt is abandoned once this many more iterations like its last would not reach its target,
 * but always if they gain less than the least for each row, and never while they gain the most. */
static const double UN_ATTEMPT_HORIZON = 100, UN_ATTEMPT_LEAST_GAIN = 1e-5,
                    UN_ATTEMPT_MOST_GAIN = 1e-3;

extern const un_method un_em;

typedef struct un_em_estimator {
    unnorm_estimator base;
    int64_t n_starts;
    bool accelerate;
    double least_gain;
    un_em_attempt *attempt; /* NULL outside a search. */
} un_em_estimator;

/* Iterates from the model's present parameters, and leaves the last accepted ones there. Fills the
 * report's trace and stop, and `end` with what their step found. CANCELLED means that not even the
 * start was measured. */
unnorm_status un_em_iterate(un_fit *fit, void *state, double *statistics, un_em_step *end);

/* What a criterion charges for each parameter. */
static inline double un_parameter_price(unnorm_criterion criterion, double sample_size) {
    return criterion == UNNORM_AIC ? 2 : log(sample_size);
}

/* unnorm_information_criterion(), which may warn unless `warnings` is NULL. */
unnorm_status un_information_criterion(const unnorm_model *model, const unnorm_data *data,
                                       unnorm_criterion criterion, double *value,
                                       un_warnings *warnings);

#endif
