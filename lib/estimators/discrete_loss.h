/* The losses of discrete columns, which compare f at a row with f at its neighbours: the rows that
 * differ from it in one column. */
#ifndef UN_ESTIMATORS_DISCRETE_LOSS_H
#define UN_ESTIMATORS_DISCRETE_LOSS_H

#include "core/model.h"

typedef enum un_discrete_rule {
    /* Pseudo-likelihood: Σⱼ −log p(xⱼ | the rest). */
    UN_CONDITIONALS,
    /* Score matching on counts: Σⱼ (p(xⱼ − 1)/p(xⱼ))² − 2 p(xⱼ)/p(xⱼ + 1), with p(−1) = 0.
     * A column with finitely many states keeps its conditional. */
    UN_RATIOS
} un_discrete_rule;

enum {
    UN_GREATEST_SUMMED_COUNT = 10000
};

/* It lasts from one evaluation to the next. Start with the rest at 0. */
typedef struct un_discrete_loss {
    un_discrete_rule rule;
    /* A count's conditional is summed over (its greatest value + 16) · 2^doublings states. */
    int doublings;
    /* What the last evaluation found, as shares of the rows. */
    double truncated;      /* Those with a tail that the most doublings did not make negligible. */
    double certain;        /* Those with a conditional probability of 1, to seven digits. */
    double nearly_certain; /* To between three and five digits. */
} un_discrete_loss;

/* The mean loss and, unless it is NULL, its gradient. The view is in double. */
unnorm_status un_measure_discrete_loss(const unnorm_model *model, un_view *view,
                                       un_discrete_loss *loss, double *value, double *gradient);

/* The function that gives each row's loss. It may point into the model. */
unnorm_status un_bind_discrete_losses(const unnorm_model *model, const un_discrete_loss *loss,
                                      un_arena *arena, un_row_function *function);

/* The same for the gradient of each row's loss. Its `apply` is NULL unless the energy has a
 * `jacobian`. */
unnorm_status un_bind_discrete_gradients(const unnorm_model *model, const un_discrete_loss *loss,
                                         un_arena *arena, un_row_function *function);

/* For UN_CONDITIONALS, if the energy offers its p statistics, which `found` tells. Writes two lower
 * triangles of p × p: the loss's Hessian, and the mean square of a row's gradient. */
unnorm_status un_conditional_information(const unnorm_model *model, un_view *view,
                                         const un_discrete_loss *loss, double *sums, bool *found);

#endif
