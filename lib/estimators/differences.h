/* The score-matching loss of any energy, from its values alone:
 *
 *     J = E Σⱼ [h′(zⱼ) ψⱼ + h(zⱼ) (∂ⱼψⱼ + ψⱼ²/2)]
 *
 * h is 1 on a column without a boundary, and otherwise min(δ, cap)^power, where δ is the distance
 * to the boundary in the model's coordinates. Only continuous columns have terms. The result is
 * within about 1e-6 of the exact J. An energy's `exact_losses` takes the place of differences along
 * the axes of flat columns. */
#ifndef UN_ESTIMATORS_DIFFERENCES_H
#define UN_ESTIMATORS_DIFFERENCES_H

#include "core/space.h"

typedef struct un_differences {
    /* Random directions per row; with as many as there are coordinates, the axes are used instead.
     * 0 chooses by the dimension. */
    int64_t n_directions;
    uint64_t seed;
    double power, cap;
    /* Optional, and both or neither. A space whose domains set h in place of the model's, and a cap
     * for each column. */
    const un_space *weight_space;
    const double *caps;
    bool coarse; /* Takes longer steps, for 16 times less rounding and 16 times more truncation. */
} un_differences;

/* The square keeps the loss's variance finite where log p has a logarithmic singularity. */
#define UN_DEFAULT_DIFFERENCES ((un_differences){.power = 2, .cap = 10})

/* About how much rounding makes J waver from one set of parameters to the next, relatively. */
#define UN_DIFFERENCES_ROUNDING 1e-9

/* J and, unless it is NULL, its gradient, in double whatever the view's precision. It
 * ignores the energy's own `score_matching`, and so is an independent check of it. */
unnorm_status un_score_matching_by_differences(const unnorm_model *model, un_view *view,
                                               un_differences options, double *loss,
                                               double *gradient);

/* Where each tile takes one call into an interpreter, gives a view that has no cache yet tiles that
 * are long enough to spread the cost of that call. */
unnorm_status un_lengthen_tiles(const unnorm_model *model, un_differences options, un_view *view);

/* The function that gives each row's term of J, in double. It may point into the model. */
unnorm_status un_bind_row_losses(const unnorm_model *model, un_differences options, un_arena *arena,
                                 un_row_function *function);

/* The same for the gradient of each row's term. Its `apply` is NULL unless the energy has a
 * `jacobian`. */
unnorm_status un_bind_row_gradients(const unnorm_model *model, un_differences options,
                                    un_arena *arena, un_row_function *function);

/* The lower triangle of E Σⱼ h ∇θψⱼ ∇θψⱼᵀ, which is the Hessian of J where f is linear in θ. It
 * needs the energy's `jacobian`, and a view in double. */
unnorm_status un_score_gauss_newton(const unnorm_model *model, un_view *view,
                                    un_differences options, double *matrix);

#endif
