/* The families on the sphere and the simplex. Each has some of the terms of
 *
 *     f = η·x − xᵀKx/2 + Σⱼ (aⱼ − 1) log xⱼ
 *
 * On the sphere tr K = 0. On the simplex the last η, and the last row and column of K, are 0. */
#ifndef UN_MODELS_EXPONENTIAL_FAMILY_MANIFOLD_H
#define UN_MODELS_EXPONENTIAL_FAMILY_MANIFOLD_H

#include "models/exponential_family/family.h"

/* The terms are η, then the upper triangle of K by rows, then a − 1. θ is the first n_statistics of
 * them: it leaves out the last entry of K on the sphere, and concentrations that are held. */
typedef struct un_manifold_layout {
    int64_t d;
    int64_t n_linear, n_coupled, n_logs; /* How many columns have η, K and a. */
    int64_t logs_at, n_terms, n_statistics;
    bool on_simplex, is_traceless;
} un_manifold_layout;

un_manifold_layout un_manifold_layout_of(const unnorm_model *model);

/* Where the terms have Kⱼₖ, for j ≤ k. */
static inline int64_t un_coupling_at(const un_manifold_layout *layout, int64_t j, int64_t k) {
    return layout->n_linear + j * (2 * layout->n_coupled - j - 1) / 2 + k;
}

/* Writes the n_terms coefficients for θ, or for θ = 0 if that is NULL. */
void un_manifold_unfold(const unnorm_model *model, const double *theta, double *terms);

/* The transpose of that map: turns a row of `width` values for each term into one for each
 * statistic, in place. */
void un_manifold_fold(const un_manifold_layout *layout, int64_t width, double *rows);

/* What the kernels read. */
typedef struct un_manifold {
    un_manifold_layout layout;
    const double *linear, *precision, *exponents; /* η, K (n_coupled²) and a − 1 */
    bool in_log_ratios;
} un_manifold;

/* Builds "linear", "precision" and "concentration", as far as the family has them. */
unnorm_status un_manifold_derive(unnorm_model *model);

/* concentration.c: checks the array "concentration", and gives θ what the caller has set in it. */
unnorm_status un_take_concentration(unnorm_model *model);

/* Before a fit, moves the concentrations out of θ if they are fixed, and otherwise into it. */
unnorm_status un_hold_concentration(unnorm_model *model);

/* As the optimiser's `holds`: a Dirichlet whose concentrations are fixed has nothing to fit. */
bool un_concentration_holds(const unnorm_model *model, int array);

/* manifold_form.c: as the quadratic capability's `form`. */
unnorm_status un_manifold_form(const unnorm_model *model, un_view *view, un_arena *arena,
                               un_quadratic *form);

extern const un_structure un_on_manifold;

/* Here add_blocks adds −Γ for the terms, and then −q. In log-ratios the symmetric part of its
 * matrix counts, and otherwise the lower triangle. */
typedef un_family_kernels un_manifold_kernels;

UN_KERNEL_TABLE(un_manifold_kernels);

#endif
