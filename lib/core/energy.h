/* The capability of an unnormalised model: f = log p + log Z in its own coordinates, the score
 * ψ = ∇f in the row, and derivatives in the constrained parameters of parameters.h. */
#ifndef UN_CORE_ENERGY_H
#define UN_CORE_ENERGY_H

#include "core/model.h"
#include "numeric/interval.h"

/* An energy at given parameters and precision. The tile may have more columns than it reads. */
typedef struct un_energy {
    const void *state;
    un_needs needs; /* Of the costliest function below. */
    /* Writes f for each lane. What it leaves in the scratch is for `backward`. */
    un_apply_fn *forward;
    /* Straight after `forward`, adds Σ c ∇θ f to `sum`, for a panel of one coefficient per lane. */
    unnorm_status (*backward)(const void *state, const un_tile *tile, const void *coefficients,
                              double *sum);
    /* Writes the panel of ψ. NULL if no column is continuous. */
    un_apply_fn *score;
    /* The rest is optional, and only spares work that `forward` could do, where f has a form that
     * allows it. So far the exponential families alone have one.
     *
     * Where every discrete column has finitely many states: writes f for each state of
     * one column, less any term that is the same for all of them. */
    unnorm_status (*conditionals)(const void *state, const un_tile *tile, int64_t column,
                                  double *panel);
    /* Where f = θ·t + b and the statistics t are in the caller's own units. Straight
     * after `forward`, gives their panel. */
    const double *(*statistics)(const void *state, const un_tile *tile);
} un_energy;

typedef struct un_energy_ops {
    /* Reads only the model's statistics and parameters. The state lives in `arena` or the model. */
    unnorm_status (*bind)(const unnorm_model *model, unnorm_precision precision, un_arena *arena,
                          un_energy *energy);
    /* Optional. Finishes the sums of `backward`, in place, into the gradient. It is linear. Only
     * ICA has work that can be done once for all tiles, but that is a product as large as a tile's.
     */
    void (*finish_gradient)(const unnorm_model *model, double *sum);
    /* Optional, and asked only if no column is discrete. The score-matching loss and, unless it is
     * NULL, its gradient. */
    unnorm_status (*score_matching)(const unnorm_model *model, un_view *view, double *loss,
                                    double *gradient);
    /* Optional, and asked only if every column is flat. That loss in the data's coordinates, where
     * column j has the weight h = min(distance to the nearer of ends[j], spreads[j])². Only the
     * exponential families have it: their energies are too cheap to pay for differences. */
    unnorm_status (*hyvarinen_score)(const unnorm_model *model, un_view *view,
                                     const un_interval *ends, const double *spreads, double *loss);
    /* Optional. Whether f has kinks. Score matching cannot see them, and at the optimum of another
     * loss the gradient need not vanish. */
    bool (*has_kinks)(const unnorm_model *model);
    /* Optional, for an energy that the caller wrote. Score matching asks once in a fit, of all
     * processes together, and at the fitted parameters if smoothness may depend on them. */
    unnorm_status (*warn_unless_smooth)(const unnorm_model *model, un_training *training);
    /* Optional. If a refreshed model is seen to have an infinite Z, points `reason` at why. Only
     * an exponential family's coefficients show that, but every method and the sampler must ask. */
    unnorm_status (*find_divergence)(const unnorm_model *model, const char **reason);
    /* The energy is a density only away from the borders of a row, so it has no log Z. That is so
     * for the random field alone, but NCE and the sampler must know without naming it. */
    bool interior_only;
} un_energy_ops;

static inline bool un_has_kinks(const unnorm_model *model) {
    const un_energy_ops *energy = model->kind->energy;
    return energy && energy->has_kinks && energy->has_kinks(model);
}

/* Sets `reason` to why the model cannot be normalised, or to NULL if none is known. */
static inline unnorm_status un_find_divergence(const unnorm_model *model, const char **reason) {
    const un_energy_ops *energy = model->kind->energy;
    *reason = NULL;
    return energy && energy->find_divergence ? energy->find_divergence(model, reason) : UNNORM_OK;
}

#endif
