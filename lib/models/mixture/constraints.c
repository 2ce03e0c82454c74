/* The list of constraints, and what follows from each. */
#include "models/mixture/constraints.h"

#include "models/mixture/mixture.h"

/* The first is the default. Model files hold the name, so the order of the others is free. */
/* clang-format off */
#define CONSTRAINTS(X) \
    X("full", un_constraint_vvv) \
    X("tied", un_constraint_eee) \
    X("diag", un_constraint_vvi) \
    X("spherical", un_constraint_vii) \
    X("EII", un_constraint_eii) \
    X("VII", un_constraint_vii) \
    X("EEI", un_constraint_eei) \
    X("VEI", un_constraint_vei) \
    X("EVI", un_constraint_evi) \
    X("VVI", un_constraint_vvi) \
    X("EEE", un_constraint_eee) \
    X("VEE", un_constraint_vee) \
    X("EVE", un_constraint_eve) \
    X("VVE", un_constraint_vve) \
    X("EEV", un_constraint_eev) \
    X("VEV", un_constraint_vev) \
    X("EVV", un_constraint_evv) \
    X("VVV", un_constraint_vvv)
/* clang-format on */

#define DECLARE(name, constraint) extern const un_mixture_constraint constraint;
#define NAME(name, constraint) name,
#define ADDRESS(name, constraint) &constraint,

CONSTRAINTS(DECLARE) /* NOLINT(readability-redundant-declaration): four have two names. */

const char *const un_constraint_names[] = {CONSTRAINTS(NAME) NULL};
const un_mixture_constraint *const un_constraints[] = {CONSTRAINTS(ADDRESS)};

/* Storage alone imposes these. The others are in volume_and_shape.c and orientation.c. */
const un_mixture_constraint un_constraint_vvv = {UN_VARIABLE, UN_VARIABLE, UN_VARIABLE};
const un_mixture_constraint un_constraint_eee = {UN_EQUAL, UN_EQUAL, UN_EQUAL};
const un_mixture_constraint un_constraint_vvi = {UN_VARIABLE, UN_VARIABLE, UN_IDENTITY};
const un_mixture_constraint un_constraint_vii = {UN_VARIABLE, UN_IDENTITY, UN_IDENTITY};
const un_mixture_constraint un_constraint_eei = {UN_EQUAL, UN_EQUAL, UN_IDENTITY};
const un_mixture_constraint un_constraint_eii = {UN_EQUAL, UN_IDENTITY, UN_IDENTITY};

un_mixture_layout un_constraint_layout(const un_mixture_constraint *constraint,
                                       int64_t n_components, int64_t d) {
    const bool matrices = constraint->orientation != UN_IDENTITY;
    const bool scalars = constraint->shape == UN_IDENTITY;
    const bool shared = constraint->volume != UN_VARIABLE && constraint->shape != UN_VARIABLE &&
                        constraint->orientation != UN_VARIABLE;
    const int64_t length = matrices ? d * d : scalars ? 1 : d;
    return (un_mixture_layout){.n_components = n_components,
                               .d = d,
                               .matrices = matrices,
                               .scalars = scalars,
                               .shared = shared,
                               .n_covariances = shared ? 1 : n_components,
                               .length = length,
                               .stride = shared ? 0 : length,
                               .diagonal_step = matrices  ? d + 1
                                                : scalars ? 0
                                                          : 1};
}

int64_t un_constraint_count_parameters(const un_mixture_constraint *constraint,
                                       int64_t n_components, int64_t d) {
    const int64_t copies[] = {[UN_IDENTITY] = 0, [UN_EQUAL] = 1, [UN_VARIABLE] = n_components};
    return copies[constraint->volume] + copies[constraint->shape] * (d - 1) +
           copies[constraint->orientation] * (d * (d - 1) / 2);
}

unnorm_status un_mixture_constrain(const unnorm_model *model, const double *counts,
                                   const double *previous, double *covariances) {
    un_constrain_fn *constrain = un_mixture_constraint_of(model)->constrain;
    const un_mixture_layout layout = un_mixture_layout_of(model);
    if (!constrain || layout.n_components == 1)
        return UNNORM_OK;
    UN_ARENA(arena);
    double *shares = un_vector(&arena, layout.n_components), total = 0;
    UN_TRY(arena.status);
    for (int64_t k = 0; k < layout.n_components; k++)
        total += counts[k];
    for (int64_t k = 0; k < layout.n_components; k++)
        shares[k] = total > 0 ? counts[k] / total : 1 / (double)layout.n_components;
    return constrain(&layout, shares, previous, covariances);
}
