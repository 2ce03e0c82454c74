/* A model, a method and rows for each route by which a fit finds its A and B. */
#ifndef TESTS_ROUTES_H
#define TESTS_ROUTES_H

#include "support/families.h"

typedef struct route {
    const char *family;
    int64_t d, degree;
    unnorm_status (*method)(unnorm_estimator **);
    void (*shape)(double *row); /* Takes a row of a Gaussian chain into the family's space. */
    double tolerance;
} route;

static inline void to_half_line(double *row) {
    folded(3, row);
}

static inline void to_sphere(double *row) {
    un_scale(3, 1 / un_norm(3, row), row);
}

static inline void to_simplex(double *row) {
    const double sum = exp(row[0]) + exp(row[1]) + exp(row[2]);
    for (int j = 0; j < 3; j++)
        row[j] = exp(row[j]) / sum;
}

static inline void to_binary(double *row) {
    for (int j = 0; j < 3; j++)
        row[j] = row[j] > 0.8;
}

static inline void to_categories(double *row) {
    for (int j = 0; j < 3; j++)
        row[j] = (row[j] > 0.7) + (row[j] > 1.3);
}

static const route ROUTES[] = {
    {"gaussian", 3, 0, unnorm_closed_form_create, NULL, 1e-9},
    {"polynomial", 2, 4, unnorm_closed_form_create, NULL, 1e-7},
    {"truncated_gaussian", 3, 0, unnorm_closed_form_create, to_half_line, 1e-8},
    {"von_mises", 3, 1, unnorm_closed_form_create, NULL, 1e-8},
    {"fisher_bingham", 3, 0, unnorm_closed_form_create, to_sphere, 1e-8},
    {"pairwise_simplex", 3, 0, unnorm_closed_form_create, to_simplex, 1e-7},
    {"ising", 3, 0, unnorm_pseudo_likelihood_create, to_binary, 1e-4},
    {"potts", 3, 0, unnorm_pseudo_likelihood_create, to_categories, 1e-4},
};

#define FOR_EACH_ROUTE(r) for (const route *r = ROUTES; r < ROUTES + UN_COUNT(ROUTES); r++)

static inline double *rows_of(const route *r, int64_t n_rows) {
    double *rows = chain(7, n_rows, r->d);
    for (int64_t i = 0; r->shape && i < n_rows; i++)
        r->shape(rows + i * r->d);
    return rows;
}

static inline unnorm_model *model_of(const route *r) {
    return family(r->d, r->family, r->degree);
}

static inline unnorm_model *fitted_by(const route *r, const unnorm_data *data) {
    unnorm_model *model = model_of(r);
    fit(estimator_from(r->method), model, data);
    return model;
}

typedef struct criterion {
    double value, penalty;
} criterion;

static inline criterion criterion_of(const unnorm_estimator *estimator, const unnorm_model *model,
                                     const unnorm_data *data) {
    criterion found = {0};
    ok(unnorm_estimator_criterion(estimator, model, data, &found.value, &found.penalty, NULL));
    return found;
}

#endif
