/* The grid, for each sort of domain under one of the methods that fit it. */
#include "space/planted.h"
#include "support/grid.h"

/* clang-format off */
#define CASES(X) \
    X(sphere_real, OWN_STATISTICS, closed_form, 1e-6) \
    X(simplex, CUSTOM_ENERGY, score_matching, 1e-4) \
    X(table, OWN_STATISTICS, pseudo_likelihood, 0) \
    X(switch_real, CUSTOM_ENERGY, pseudo_likelihood, 1e-4) \
    X(count_given, CUSTOM_ENERGY, score_matching, 0) \
    X(spin, OWN_STATISTICS, nce, 0)
/* clang-format on */

/* The grid probes a fit of one row with other rows, whose categories must then be known. */
static unnorm_status create_declared(const planted *c, form how, unnorm_model **model) {
    UN_TRY(create_planted(c, how, model));
    return c == &table_case ? unnorm_model_set_domain(*model, 0, "categorical", 1, 3) : UNNORM_OK;
}

#define DEFINE_CASE(name, how, method, drift)                                                      \
    static void draw_##name(un_random *random, int64_t n_rows, double *rows) {                     \
        draw_planted(&name##_case, random, n_rows, rows);                                          \
    }                                                                                              \
    static unnorm_status create_##name(unnorm_model **model) {                                     \
        return create_declared(&name##_case, how, model);                                          \
    }                                                                                              \
    static void attach_##name(unnorm_model *model) {                                               \
        ok(attach_planted(&name##_case, how, model));                                              \
    }

#define LIST_CASE(name, how, method, drift)                                                        \
    {#name " by " #method,     name##_case.d,     draw_##name,       create_##name,                \
     unnorm_##method##_create, attach_##name,     .n_rows = 150,     .many_rows = 3000,            \
     .rounding = (drift),      .has_units = true, .has_origin = true},

CASES(DEFINE_CASE)

int main(void) {
    const grid_case cases[] = {CASES(LIST_CASE)};
    return run_grid(cases, UN_COUNT(cases));
}
