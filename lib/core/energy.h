/* The capability of an unnormalised model: f = log p + log Z in its own coordinates, the score
 * ψ = ∇f in the row, and derivatives in the constrained parameters of parameters.h. */
#ifndef UN_CORE_ENERGY_H
#define UN_CORE_ENERGY_H

#include "core/model.h"

/* An energy at given parameters and precision. The tile may have more columns than it reads. */
typedef struct un_energy {
    const void *state;
    un_needs needs; /* Of the costliest function below. */
    /* Writes f for each lane. What it leaves in the scratch is for `backward`. */
    un_apply_fn *forward;
    /* Straight after `forward`, adds Σ c ∇θ f to `sum`, for a panel of one coefficient per lane. */
    unnorm_status (*backward)(const void *state, const un_tile *tile, const void *coefficients,
                              double *sum);
    /* Writes the panel of ψ. */
    un_apply_fn *score;
} un_energy;

/* A positive-definite approximation of the inverse Hessian in the free vector. */
typedef struct un_preconditioner {
    double *diagonal; /* It comes filled with ones. */
    bool sets_units;  /* The diagonal also tells how far a step of Adam should move each entry. */
    /* Optional. Finishes the product with a vector that the diagonal has already multiplied. */
    void (*correct)(const void *state, double *v);
    const void *state;
} un_preconditioner;

typedef struct un_energy_ops {
    /* Reads only the model's statistics and parameters. The state lives in `arena` or the model. */
    unnorm_status (*bind)(const unnorm_model *model, unnorm_precision precision, un_arena *arena,
                          un_energy *energy);
    /* Optional. Finishes the sums of `backward`, in place, into the gradient. It is linear,
     * and spares each tile the work that can be done once. */
    void (*finish_gradient)(const unnorm_model *model, double *sum);
    /* Optional. The score-matching loss and, unless it is NULL, its gradient. */
    unnorm_status (*score_matching)(const unnorm_model *model, un_view *view, double *loss,
                                    double *gradient);
    /* Optional. Asked once per iteration. What it adds to the preconditioner lives in `arena`. */
    unnorm_status (*preconditioner)(const unnorm_model *model, un_arena *arena,
                                    un_preconditioner *preconditioner);
    /* Optional. A penalty that is 0 for all sound parameters, and keeps an optimiser from those
     * that make no density. Unless `gradient` is NULL, it adds its gradient to that. */
    unnorm_status (*barrier)(const unnorm_model *model, double *penalty, double *gradient);
    /* Optional. Whether this model keeps a parameter array still, whatever the caller fixes. */
    bool (*holds)(const unnorm_model *model, int array);
    /* Optional. Proposes a change that no gradient step makes, such as regrouping filters, by
     * writing it to the parameters that are free and setting `changed`. The optimiser asks now and
     * then, and again once it has `converged`; it keeps the change only if its loss is no higher.
     * All processes call this together, with equal parameters, so it may pass over the rows. */
    unnorm_status (*propose_move)(unnorm_model *model, un_training *training, bool settled,
                                  bool *changed);
    /* Optional. Whether f has kinks. Score matching cannot see them, and at the optimum of another
     * loss the gradient need not vanish. */
    bool (*has_kinks)(const unnorm_model *model);
    /* Optional, for an energy that the caller wrote. Score matching asks once in a fit, of all
     * processes together, and at the fitted parameters if smoothness may depend on them. */
    unnorm_status (*warn_unless_smooth)(const unnorm_model *model, un_training *training);
    /* Optional. If a refreshed model is seen to have an infinite Z, points `reason` at why. */
    unnorm_status (*find_divergence)(const unnorm_model *model, const char **reason);
    /* The default tolerance on the gradient. */
    double tolerance;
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
