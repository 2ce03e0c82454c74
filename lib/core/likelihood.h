/* The capability of a model whose density is p(z) = |det W| q(Wz), for a square W and a q that has
 * no continuous parameters. Below, y = Wz and g = −∇ log q(y). */
#ifndef UN_CORE_LIKELIHOOD_H
#define UN_CORE_LIKELIHOOD_H

#include "core/model.h"

/* What the caller asked of the estimator. */
typedef struct un_likelihood_rules {
    bool orthogonal, extended;
} un_likelihood_rules;

/* The shape of W, and what a fit may change in it. */
typedef struct un_unmixing {
    int64_t n;
    int64_t n_tied; /* After an orthogonal fit, each run of this many rows shares a length. */
    bool holds_directions, holds_lengths;
} un_unmixing;

/* The means that a pass gives. Each opens with −log q(y), and goes on: */
typedef enum un_detail {
    UN_SCALES,    /* gᵢyᵢ, then yᵢ Σⱼ yⱼ ∂gᵢ/∂yⱼ; n of each. */
    UN_SLOPES,    /* gᵢyⱼ; n × n. */
    UN_CURVATURES /* The same, then an approximation of yⱼ² ∂gᵢ/∂yᵢ; n × n. */
} un_detail;

static inline int64_t un_detail_length(un_detail detail, int64_t n) {
    return 1 + (detail == UN_SCALES ? 2 * n : detail == UN_SLOPES ? n * n : 2 * n * n);
}

typedef struct un_likelihood_ops {
    /* Optional, for a kind whose models are of that form only at some sizes, or with some arrays
     * fixed: the capability belongs to the kind, and cannot say so. Why this model is not, as far
     * as its sizes are known; or NULL. */
    const char *(*obstacle)(const unnorm_model *model);
    /* Takes the place of the kind's `initialize`. */
    unnorm_status (*start)(unnorm_model *model, un_training *training, un_likelihood_rules rules);
    un_unmixing (*shape)(const unnorm_model *model);
    void (*get)(const unnorm_model *model, double *w);
    void (*set)(unnorm_model *model, const double *w);
    unnorm_status (*measure)(const unnorm_model *model, un_view *view, un_likelihood_rules rules,
                             un_detail detail, double *means);
    /* Proposes a change that no step makes, as `propose_move` in optimizer.h does. It may change q
     * too. */
    unnorm_status (*propose_move)(unnorm_model *model, un_training *training,
                                  un_likelihood_rules rules, bool *changed);
    /* The default tolerance on the relative gradient. */
    double tolerance;
    /* Whether q has several forms, among which the rule `extended` chooses. The estimator needs to
     * know, so that it can warn when that rule is set and has no effect. */
    bool adapts_density;
} un_likelihood_ops;

#endif
