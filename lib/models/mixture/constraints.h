/* Constraints on a mixture's covariances Σₖ = λₖ Dₖ Aₖ Dₖᵀ (Celeux and Govaert 1995): the volume λₖ
 * is a number, the shape Aₖ is diagonal with determinant 1, and the orientation Dₖ is orthogonal.
 * mclust names a constraint by one letter for each. How the covariances are stored, and how many
 * parameters they have, follow from those letters. */
#ifndef UN_MODELS_MIXTURE_CONSTRAINTS_H
#define UN_MODELS_MIXTURE_CONSTRAINTS_H

#include "core/components.h"

typedef enum un_variation {
    UN_IDENTITY, /* I */
    UN_EQUAL,    /* E: the same in all components. */
    UN_VARIABLE  /* V */
} un_variation;

/* How a mixture's covariances lie in their array. */
typedef struct un_mixture_layout {
    int64_t n_components, d;
    bool matrices;         /* Each is a whole matrix; otherwise its diagonal, or ... */
    bool scalars;          /* ... one variance for all the columns. */
    bool shared;           /* One serves all the components. */
    int64_t n_covariances; /* 1 if shared. */
    int64_t length;        /* Of one covariance: d², d or 1. */
    int64_t stride;        /* From one component's covariance to the next; 0 if shared. */
    int64_t diagonal_step; /* From one column's variance to the next; 0 for scalars. */
} un_mixture_layout;

/* Replaces the components' own covariances Sₖ, which are positive definite, by the Σₖ that obey the
 * constraint and minimise Σₖ Nₖ (log det Σₖ + tr SₖΣₖ⁻¹). The counts Nₖ sum to 1, and some may be
 * 0. Where there is no closed form it descends from `previous`, and so does no worse than that if
 * that obeys the constraint. `previous` may be `covariances` itself. */
typedef unnorm_status un_constrain_fn(const un_mixture_layout *layout, const double *counts,
                                      const double *previous, double *covariances);

typedef struct un_mixture_constraint {
    un_variation volume, shape, orientation;
    un_constrain_fn *constrain; /* NULL where the storage can hold nothing else. */
} un_mixture_constraint;

/* The choices of the option "covariance", ending with NULL, and the constraint for each. */
extern const char *const un_constraint_names[];
extern const un_mixture_constraint *const un_constraints[];

/* What a selection needs of any mixture with these constraints. */
extern const un_component_ops un_mixture_components;
void un_mixture_check_rows(const unnorm_model *model, double n_rows, un_warnings *warnings);

un_mixture_layout un_constraint_layout(const un_mixture_constraint *constraint,
                                       int64_t n_components, int64_t d);

int64_t un_constraint_count_parameters(const un_mixture_constraint *constraint,
                                       int64_t n_components, int64_t d);

/* Applies the model's constraint to `covariances`, for counts of any total. */
unnorm_status un_mixture_constrain(const unnorm_model *model, const double *counts,
                                   const double *previous, double *covariances);

/* The components that use stored covariance `index` are those from `index` up to this. */
static inline int64_t un_components_end(const un_mixture_layout *layout, int64_t index) {
    return layout->shared ? layout->n_components : index + 1;
}

#endif
