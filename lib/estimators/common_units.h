/* A score-matching loss depends on the units of the columns, and each kind of model chooses those
 * that suit its fit. A criterion is there to compare models, so it measures a column on the whole
 * line in the rows' standard deviation, whatever the fit did. */
#ifndef UN_ESTIMATORS_COMMON_UNITS_H
#define UN_ESTIMATORS_COMMON_UNITS_H

#include "estimators/differences.h"
#include "estimators/estimator.h"

/* The weight near an end in a criterion by differences. It gives a loss that has no units. */
#define UN_COMMON_WEIGHT ((un_boundary_weight){2, INFINITY})

bool un_is_whole_line(const un_domain *domain);

/* Turns the options of a fit's loss into those of its criterion, which also takes every axis in
 * place of random directions. Sets `changed` unless the loss stays the same. */
unnorm_status un_use_common_units(const un_fit *fit, un_arena *arena, un_differences *options,
                                  bool *changed);

/* If the fit matched scores by a quadratic form in other units, replaces the criterion and the
 * penalty by those of the same fit in the common ones. */
unnorm_status un_convert_criterion(const un_fit *fit, double *value, double *penalty);

#endif
