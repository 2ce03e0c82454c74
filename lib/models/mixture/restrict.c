/* The floor comes first, since the constraint needs regular covariances, and again last, since a
 * shape that could go below it would win every comparison. Where both bear on a covariance the
 * result is not quite the maximum, so it is then compared with the one that it would replace. */
#include "models/mixture/restrict.h"

#include <math.h>

#include "models/mixture/collapse.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

/* Σₖ Nₖ (log det Σₖ + tr SₖΣₖ⁻¹), or infinity if some Σₖ is not positive definite. */
static double cost_of(const un_mixture_fit *fit, const double *counts, const double *scatters,
                      const double *covariances) {
    const int64_t d = fit->layout.d, length = fit->layout.length;
    double cost = 0, *inverse = fit->work;
    for (int64_t k = 0; k < fit->layout.n_components; k++) {
        un_copy(length, covariances + k * length, inverse);
        if (fit->layout.matrices) {
            if (un_cholesky(d, inverse) < d)
                return INFINITY;
            for (int64_t j = 0; j < d; j++)
                cost += counts[k] * 2 * log(inverse[j * d + j]);
            un_cholesky_invert(d, inverse);
        } else {
            for (int64_t j = 0; j < d; j++) {
                cost += counts[k] * log(inverse[j]);
                inverse[j] = 1 / inverse[j];
            }
        }
        cost += counts[k] * un_dot(length, scatters + k * length, inverse);
    }
    return cost;
}

static unnorm_status floor_all(const un_mixture_fit *fit, const unnorm_model *model,
                               double *covariances, bool *raised) {
    for (int64_t k = 0, n_raised = 0; k < fit->layout.n_covariances; k++) {
        UN_TRY(un_mixture_floor(fit, un_mixture_floors(fit, model, k), 1,
                                covariances + k * fit->layout.length, &n_raised));
        *raised |= n_raised > 0;
    }
    return UNNORM_OK;
}

unnorm_status un_mixture_restrict(const un_mixture_fit *fit, unnorm_model *model,
                                  const double *counts, double *covariances) {
    bool raised = false;
    if (!un_mixture_constraint_of(model)->constrain || fit->layout.n_components == 1)
        return floor_all(fit, model, covariances, &raised);
    const int64_t length = un_length(model, MIXTURE_COVARIANCES);
    const double *previous = un_values(model, MIXTURE_COVARIANCES);
    UN_ARENA(arena);
    double *scatters = un_take_uncleared(&arena, 2 * length, sizeof(double));
    UN_TRY(arena.status);
    double *floored = scatters + length;
    un_copy(length, covariances, scatters);
    UN_TRY(floor_all(fit, model, covariances, &raised));
    un_copy(length, covariances, floored);
    UN_TRY(un_mixture_constrain(model, counts, previous, covariances));
    const bool may_collapse = raised || model->options[MIXTURE_RIDGE] > 0;
    UN_TRY(floor_all(fit, model, covariances, &raised));
    if (raised &&
        cost_of(fit, counts, scatters, covariances) > cost_of(fit, counts, scatters, previous))
        un_copy(length, previous, covariances);
    return un_mixture_note_collapse(fit, model, may_collapse ? floored : NULL, covariances);
}

unnorm_status un_mixture_restore_constraint(const un_mixture_fit *fit, unnorm_model *model) {
    if (un_is_fixed(model, MIXTURE_COVARIANCES) || !un_mixture_constraint_of(model)->constrain)
        return UNNORM_OK;
    double *covariances = un_values(model, MIXTURE_COVARIANCES);
    UN_TRY(
        un_mixture_constrain(model, un_values(model, MIXTURE_WEIGHTS), covariances, covariances));
    bool raised = false;
    return floor_all(fit, model, covariances, &raised);
}
