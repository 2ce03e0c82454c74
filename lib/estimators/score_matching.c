/* Score matching: minimise J = E Σᵢ [∂ᵢψᵢ + ψᵢ²/2]. */
#include <unnorm/score_matching.h>

#include "estimators/minimize.h"
#include "model/energy.h"

/* J is −(Fisher information)/2 at its minimum, which is −1/2 per dimension for white Gaussian rows.
 * Below this, the density is a ridge a ten-thousandth as wide as the data. */
static const double LEAST_LOSS_PER_DIMENSION = -1e8;

static bool suits(const unnorm_model *model) {
    return model->kind->energy && model->kind->energy->score_matching;
}

static unnorm_status evaluate(void *context, double *value, double *gradient) {
    const un_fit *fit = context;
    return fit->model->kind->energy->score_matching(fit->model, fit->training.view, value,
                                                    gradient);
}

static unnorm_status inspect(void *context, double value) {
    const un_fit *fit = context;
    if (value < LEAST_LOSS_PER_DIMENSION * (double)fit->training.view->n_cols)
        return UN_FAIL(
            UNNORM_ERROR_NUMERIC,
            "the score-matching objective has no lower bound, because many rows share a "
            "point or a plane (too few rows, flat patches, or discrete values); use more "
            "rows or fewer components, drop the repeated rows, or add a little noise");
    return UNNORM_OK;
}

static unnorm_status run(un_fit *fit) {
    UN_TRY(un_view_cache(fit->training.view, fit->arena));
    UN_TRY(un_fit_initialize(fit));
    return un_minimize(fit, &(un_loss){.context = fit, .evaluate = evaluate, .inspect = inspect});
}

static unnorm_status objective(const unnorm_estimator *estimator, const unnorm_model *model,
                               un_view *view, double *value) {
    (void)estimator;
    return model->kind->energy->score_matching(model, view, value, NULL);
}

const un_method un_score_matching = {
    .name = "score matching", .suits = suits, .run = run, .objective = objective};

unnorm_status unnorm_score_matching_create(unnorm_estimator **estimator) {
    return un_estimator_create(&un_score_matching, sizeof **estimator, estimator);
}
