/* The list of constraints, and what follows from each. */
#include "models/mixture/constraints.h"

/* The first is the default. Model files hold the name, so the order of the others is free. */
/* clang-format off */
#define CONSTRAINTS(X) \
    X("full", un_constraint_vvv) \
    X("tied", un_constraint_eee) \
    X("diag", un_constraint_vvi) \
    X("spherical", un_constraint_vii)
/* clang-format on */

#define DECLARE(name, constraint) extern const un_mixture_constraint constraint;
#define NAME(name, constraint) name,
#define ADDRESS(name, constraint) &constraint,

CONSTRAINTS(DECLARE)

const char *const un_constraint_names[] = {CONSTRAINTS(NAME) NULL};
const un_mixture_constraint *const un_constraints[] = {CONSTRAINTS(ADDRESS)};

/* Storage alone imposes these. One that needs an M-step of its own has a file of its own. */
const un_mixture_constraint un_constraint_vvv = {UN_VARIABLE, UN_VARIABLE, UN_VARIABLE};
const un_mixture_constraint un_constraint_eee = {UN_EQUAL, UN_EQUAL, UN_EQUAL};
const un_mixture_constraint un_constraint_vvi = {UN_VARIABLE, UN_VARIABLE, UN_IDENTITY};
const un_mixture_constraint un_constraint_vii = {UN_VARIABLE, UN_IDENTITY, UN_IDENTITY};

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
