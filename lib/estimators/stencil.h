/* Take a unit vector v, let u = v∘√h, and evaluate f at z and where the space moves z by ± t u.
 * Then
 *
 *     D₁ = (f₊ − f₋)/2t ≈ u·ψ        D₂ = (f₊ + f₋ − 2f)/t² ≈ uᵀ∇ψ u        a = Σⱼ vⱼ h′ⱼ/√hⱼ
 *
 * and a row's loss is the sum of a D₁ + D₂ + D₁²/2 over the axes, or d times its mean over vectors
 * of random signs. All the points of some rows go through the energy as one wide tile, so the
 * gradient costs one `backward`. */
#ifndef UN_ESTIMATORS_STENCIL_H
#define UN_ESTIMATORS_STENCIL_H

#include "core/energy.h"
#include "estimators/differences.h"

typedef struct un_stencil {
    un_energy energy;
    un_differences options;
    const un_space *space;
    int64_t *columns; /* The m that are continuous. */
    double step;
    int64_t d, m, n_directions;
    int64_t slice; /* The rows in a wide tile. */
    bool axes;
    un_needs needs; /* Of a wide tile and the energy's work on it. */
} un_stencil;

/* Rows first to first + n − 1 of a tile. Lanes of the wide tile hold the n rows, then for each
 * direction their n steps forwards and their n steps back. */
typedef struct un_stencil_rows {
    int64_t first, n;
    un_tile wide;
    double *points, *weights, *f;
    double *t, *a;                /* n_directions × n */
    double *h, *slope, *distance; /* Of one direction. */
} un_stencil_rows;

/* The wide tile is narrow enough for a panel of `n_slopes` variables, which the caller provides. */
unnorm_status un_stencil_make(const unnorm_model *model, un_differences options, int64_t n_slopes,
                              un_arena *arena, un_stencil *s);

/* Writes h, its slope and the distance to the boundary, for each row in continuous column j. */
void un_stencil_weigh(const un_stencil *s, int64_t j, un_cells rows, double *h, double *slope,
                      double *distance);

/* Lays out the wide tile of the rows from `first`, in the tile's scratch. */
un_stencil_rows un_stencil_place(const un_stencil *s, const un_tile *tile, int64_t first);

/* Writes the rows' losses, and replaces each f by the derivative in it of weight × loss. */
void un_stencil_combine(const un_stencil *s, const un_stencil_rows *c, const double *weights,
                        double *losses);

#endif
