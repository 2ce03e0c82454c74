/* The first term of eBIC for a dense form, on the scale of a likelihood.
 *
 * Such a form has no part for each column to calibrate. So the edges are added in the order in
 * which they joined the graph, and each lowers the misfit by the score statistic of adding it: its
 * squared gradient, given all before it, over that gradient's variance. For a false edge that is
 * χ² with one degree of freedom, as twice the gain in a likelihood is. */
#ifndef UN_ESTIMATORS_CLOSED_FORM_DENSE_MISFIT_H
#define UN_ESTIMATORS_CLOSED_FORM_DENSE_MISFIT_H

#include "estimators/closed_form/lasso.h"

/* Writes the covariance of one row's ∇J, by slots, at the minimum of the form. */
unnorm_status un_pilot_covariance(un_fit *fit, const un_quadratic *form, double *covariance);

/* The misfit over n. `covariance` is that, after un_lasso_profile. */
unnorm_status un_dense_misfit(const un_lasso *lasso, const double *covariance,
                              const double *entry_penalties, double *misfit);

#endif
