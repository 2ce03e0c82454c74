/* Exponential families, and data for them, that several tests use. */
#ifndef TESTS_FAMILIES_H
#define TESTS_FAMILIES_H

#include <unnorm/closed_form.h>
#include <unnorm/exponential_family.h>

#include "support/testing.h"

static inline unnorm_model *family(int64_t n_features, const char *name, int64_t degree) {
    unnorm_model *model = NULL;
    ok(unnorm_exponential_family_create(n_features, name, degree, &model));
    return keep_model(model);
}

static inline unnorm_estimator *closed_form(void) {
    return estimator_from(unnorm_closed_form_create);
}

/* A Gaussian chain about 1, in which each column is 0.6 of the one before plus noise. */
static inline void draw_chain(un_random *random, int64_t n_rows, int64_t d, double *rows) {
    un_random_normals(random, rows, n_rows * d);
    for (int64_t i = 0; i < n_rows * d; i++)
        rows[i] = 1 + (i % d ? 0.6 * (rows[i - 1] - 1) + 0.8 * rows[i] : rows[i]);
}

static inline double *chain(uint64_t seed, int64_t n_rows, int64_t d) {
    double *rows = doubles(n_rows * d);
    un_random random = un_random_seeded(seed);
    draw_chain(&random, n_rows, d, rows);
    return rows;
}

static inline double *folded(int64_t count, double *values) {
    for (int64_t i = 0; i < count; i++)
        values[i] = fabs(values[i]);
    return values;
}

#endif
