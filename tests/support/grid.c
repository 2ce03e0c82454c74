#include "core/model.h"
#include "support/grid_checks.h"

double *grid_rows(const grid_case *c, int64_t n_rows) {
    double *rows = doubles(n_rows * c->n_cols);
    un_random random = un_random_seeded(7);
    c->draw(&random, n_rows, rows);
    return rows;
}

unnorm_model *grid_model(const grid_case *c) {
    unnorm_model *model = NULL;
    ok(c->create(&model));
    return keep_model(model);
}

unnorm_estimator *grid_estimator(const grid_case *c, int64_t max_iterations) {
    unnorm_estimator *estimator = estimator_from(c->estimator);
    ok(unnorm_estimator_set_max_iterations(estimator, max_iterations));
    return estimator;
}

unnorm_model *grid_fit(const grid_case *c, const unnorm_data *data) {
    unnorm_model *model = grid_model(c);
    fit(grid_estimator(c, FEW_ITERATIONS), model, data);
    return model;
}

unnorm_model *grid_fit_in(const grid_case *c, const unnorm_data *data, unnorm_precision precision) {
    unnorm_model *model = grid_model(c);
    unnorm_estimator *estimator = grid_estimator(c, 3);
    ok(unnorm_estimator_set_precision(estimator, precision));
    fit(estimator, model, data);
    return model;
}

/* Unlike the outputs themselves, this does not depend on their order. */
static double *rebuilt(const unnorm_model *model, const unnorm_data *data, int64_t n_rows) {
    const int64_t length = n_rows * model->sizes[UN_N_FEATURES];
    int64_t width = 0;
    double *rows = doubles(length);
    ok(unnorm_transform_width(model, &width));
    ok(unnorm_inverse_transform(model, data_of(transformed(model, data, n_rows), n_rows, width),
                                rows, length));
    return rows;
}

double *behaviour(const unnorm_model *model, const double *rows) {
    const unnorm_data *data = data_of(rows, N_PROBES, model->sizes[UN_N_FEATURES]);
    if (!model->kind->energy && !model->kind->log_density)
        return (model->kind->canonicalize && model->kind->inverse_transform
                    ? rebuilt
                    : transformed)(model, data, N_PROBES);
    double *values = doubles(N_PROBES);
    ok((model->kind->energy ? unnorm_log_unnormalized : unnorm_log_density)(model, data, values,
                                                                            N_PROBES));
    for (int i = N_PROBES - 1; i >= 0; i--)
        values[i] -= values[0];
    return values;
}

void assert_behaves_alike(const unnorm_model *a, const unnorm_model *b, const double *rows,
                          double tolerance) {
    const double *expected = behaviour(b, rows);
    assert_true(un_largest(N_PROBES, expected) > 0);
    assert_all_near(N_PROBES, behaviour(a, rows), expected,
                    tolerance * un_largest(N_PROBES, expected));
}

#define AS_TEST(name)                                                                              \
    static void name##_test(void **state) {                                                        \
        name(*state);                                                                              \
    }
GRID_CHECKS(AS_TEST)

static int run_case(grid_case c) {
    c.n_rows = c.n_rows ? c.n_rows : 500;
    c.many_rows = c.many_rows ? c.many_rows : 20000;
    c.rounding = c.rounding > 0 ? c.rounding : 1e-7;
    c.noise = c.noise > 0 ? c.noise : c.rounding;
#define LIST_TEST(name) {#name, name##_test, NULL, NULL, &c},
    const struct CMUnitTest tests[] = {GRID_CHECKS(LIST_TEST)};
    print_message("Grid: %s\n", c.name);
    return cmocka_run_group_tests_name(c.name, tests, NULL, NULL);
}

int run_grid(const grid_case *cases, int64_t n_cases) {
    int n_failed = 0;
    for (int64_t i = 0; i < n_cases; i++)
        n_failed += run_case(cases[i]);
    return n_failed;
}
