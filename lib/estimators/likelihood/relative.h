/* The loss L(W) = −log |det W| − E log q(Wz), in coordinates that are relative to a base point.
 *
 * A step is an n × n matrix X, and to first order it moves the base to (I + X)W. Its diagonal
 * changes the logarithms of the rows' lengths. Under an orthogonal fit X is antisymmetric, and
 * turns the rows as if they had unit length. */
#ifndef UN_ESTIMATORS_LIKELIHOOD_RELATIVE_H
#define UN_ESTIMATORS_LIKELIHOOD_RELATIVE_H

#include "core/likelihood.h"

typedef struct un_relative {
    unnorm_model *model;
    un_view *view;
    un_likelihood_rules rules;
    un_unmixing shape;
    double *base, *w, *work; /* n × n; `w` is the point last visited. */
    double *lengths;         /* Of the rows of the base. */
    double *means;
    /* What the preconditioner reads: E gᵢyᵢ, and E yⱼ² ∂gᵢ/∂yᵢ. They are kept from the first
     * evaluation to fall below `value_to_beat`, which then becomes −∞. */
    double *slopes, *curvatures;
    double value_to_beat;
} un_relative;

/* The base starts as the model's W. */
unnorm_status un_relative_open(un_relative *r, unnorm_model *model, un_view *view,
                               un_likelihood_rules rules, un_arena *arena);

/* Takes the model's W as the base. */
void un_relative_rebase(un_relative *r);

/* Gives the base's rows unit length, unless their lengths are held; and if asked, makes them
 * orthogonal. It writes the result to the model. */
unnorm_status un_relative_normalize(un_relative *r, bool orthogonalize);

/* Writes the end of a step to the model. */
unnorm_status un_relative_move(un_relative *r, const double *step);

/* L at the end of a step and, unless it is NULL, the gradient relative to that end. */
unnorm_status un_relative_evaluate(un_relative *r, const double *step, double *value,
                                   double *gradient);

/* Multiplies by the inverse of the Hessian's 2 × 2 blocks, each of which couples Xᵢⱼ with Xⱼᵢ. They
 * are all of it if the sources are independent. */
void un_relative_precondition(const un_relative *r, double *v);

/* Minimises L over the lengths of the rows alone, in the model. */
unnorm_status un_relative_fit_lengths(un_relative *r);

#endif
