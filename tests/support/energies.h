/* Small densities as callbacks, for the tests of the caller's own energy and of the samplers. */
#ifndef TESTS_ENERGIES_H
#define TESTS_ENERGIES_H

#include <unnorm/custom_energy.h>

#include "support/testing.h"

/* Defines a callback whose body sees θ as `t`, one row as `x`, and its `width` outputs as `out`. */
#define ROW_CALLBACK(name, d, width)                                                               \
    static inline void name##_of_row(const double *t, const double *x, double *out);               \
    static inline unnorm_status name(void *user, const double *parameters, const double *rows,     \
                                     int64_t n_rows, double *outputs) {                            \
        (void)user;                                                                                \
        for (int64_t i = 0; i < n_rows; i++)                                                       \
            name##_of_row(parameters, rows + i * (d), outputs + i * (width));                      \
        return UNNORM_OK;                                                                          \
    }                                                                                              \
    static inline void name##_of_row(const double *t, const double *x, double *out)

/* θ = (shape, rate) */
ROW_CALLBACK(gamma_density, 1, 1) {
    *out = (t[0] - 1) * log(*x) - t[1] * *x;
}

/* θ = (precision) */
ROW_CALLBACK(centred_normal, 1, 1) {
    *out = -*t * *x * *x / 2;
}

/* θ = (a, b), on (0, 1) */
ROW_CALLBACK(beta_density, 1, 1) {
    *out = (t[0] - 1) * log(*x) + (t[1] - 1) * log(1 - *x);
}

/* θ = κ (cos μ, sin μ), on an angle in degrees */
ROW_CALLBACK(von_mises_density, 1, 1) {
    *out = t[0] * cos(*x * M_PI / 180) + t[1] * sin(*x * M_PI / 180);
}

static inline unnorm_model *custom_model(int64_t d, int64_t p, const double *start,
                                         unnorm_energy_fn log_density) {
    unnorm_model *model = NULL;
    ok(unnorm_custom_energy_create(d, p, start, &model));
    ok(unnorm_custom_energy_set_callbacks(keep_model(model), log_density, NULL, NULL, NULL, true));
    return model;
}

/* The same for one column on an interval. */
static inline unnorm_model *custom_model_on(double lower, double upper, unnorm_ends ends, int64_t p,
                                            const double *start, unnorm_energy_fn log_density) {
    unnorm_model *model = custom_model(1, p, start, log_density);
    ok(unnorm_custom_energy_set_domain(model, 0, lower, upper, ends));
    return model;
}

#endif
