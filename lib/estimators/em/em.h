/* What the files of the EM estimator share. */
#ifndef UN_ESTIMATORS_EM_EM_H
#define UN_ESTIMATORS_EM_EM_H

#include <unnorm/em.h>

#include "core/em.h"
#include "estimators/estimator.h"

typedef struct un_em_estimator {
    unnorm_estimator base;
    int64_t n_starts;
    bool accelerate;
    double least_gain;
} un_em_estimator;

/* Iterates from the model's present parameters, and leaves the last accepted ones there. Fills the
 * report's trace and stop, and `end` with what their step found. CANCELLED means that not even the
 * start was measured. */
unnorm_status un_em_iterate(un_fit *fit, void *state, double *statistics, un_em_step *end);

/* unnorm_information_criterion(), which may warn unless `warnings` is NULL. */
unnorm_status un_information_criterion(const unnorm_model *model, const unnorm_data *data,
                                       unnorm_criterion criterion, double *value,
                                       un_warnings *warnings);

#endif
