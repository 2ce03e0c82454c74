/* What the files of the pseudo-likelihood estimator share. */
#ifndef UN_ESTIMATORS_PSEUDO_LIKELIHOOD_METHOD_H
#define UN_ESTIMATORS_PSEUDO_LIKELIHOOD_METHOD_H

#include "estimators/information.h"
#include "estimators/penalties.h"
#include "estimators/pseudo_likelihood/solver.h"

typedef struct un_pseudo_likelihood_options {
    unnorm_estimator estimator;
    double ridge, field_ridge; /* The second is NaN to follow the first. */
    unnorm_when standard_errors;
    un_penalties l1;
} un_pseudo_likelihood_options;

static inline const un_pseudo_likelihood_options *un_pseudo_likelihood_of(const un_fit *fit) {
    return (const un_pseudo_likelihood_options *)fit->estimator;
}

/* graph.c: the fit of a model with the capability of core/graph.h. */
unnorm_status un_fit_graph(un_fit *fit);

/* The `assess` of information.h, for such a model. */
unnorm_status un_graph_optimism(un_fit *fit);

/* Takes steps until the violation is within the tolerance, and reports each. It sets the report's
 * stop if it runs out of iterations or stalls. */
unnorm_status un_solve_graph(un_fit *fit, un_graph_solver *solver, double tolerance);

/* path.c: solves for each l1 penalty, and leaves the solver at the one of least eBIC. */
unnorm_status un_follow_graph_path(un_fit *fit, un_graph_solver *solver, double tolerance);

#endif
