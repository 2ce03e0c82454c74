/* Short ways to run a Stein test. */
#ifndef TESTS_STEIN_TESTING_H
#define TESTS_STEIN_TESTING_H

#include "support/testing.h"

typedef struct options {
    unnorm_stein_form form;
    unnorm_stein_rows rows;
    unnorm_when refit;
    int64_t n_draws;
    uint64_t seed;
    const unnorm_estimator *estimator;
} options;

static inline unnorm_stein *stein_with(options o) {
    unnorm_stein *test = NULL;
    ok(unnorm_stein_create(&test));
    ok(unnorm_stein_set_form(test, o.form));
    ok(unnorm_stein_set_rows(test, o.rows));
    ok(unnorm_stein_set_refit(test, o.refit));
    ok(unnorm_stein_set_draws(test, o.n_draws));
    ok(unnorm_stein_set_seed(test, o.seed));
    return test;
}

/* The caller frees it. */
static inline unnorm_stein *tested(const unnorm_model *model, const unnorm_data *data, options o) {
    unnorm_stein *test = stein_with(o);
    ok(unnorm_stein_run(test, o.estimator, model, data, NULL));
    return test;
}

typedef struct outcome {
    double statistic, p_value, *draws;
    int64_t n_draws;
    bool refitted, conservative;
} outcome;

static inline outcome outcome_of(const unnorm_model *model, const unnorm_data *data, options o) {
    unnorm_stein *test = tested(model, data, o);
    const int64_t n_draws = unnorm_stein_n_draws(test);
    const outcome found = {unnorm_stein_statistic(test),
                           unnorm_stein_p_value(test),
                           doubles(n_draws),
                           n_draws,
                           unnorm_stein_refitted(test) != 0,
                           unnorm_stein_conservative(test) != 0};
    ok(unnorm_stein_draws(test, found.draws, n_draws));
    unnorm_stein_free(test);
    return found;
}

/* Of a test on `data`, at n points. */
static inline double *witness_of(const unnorm_model *model, const unnorm_data *data, options o,
                                 const unnorm_data *points, int64_t n) {
    unnorm_stein *test = tested(model, data, o);
    double *values = doubles(n);
    ok(unnorm_stein_witness(test, points, values, n));
    unnorm_stein_free(test);
    return values;
}

static inline double mean_of(int64_t n, const double *values) {
    double sum = 0;
    for (int64_t i = 0; i < n; i++)
        sum += values[i];
    return sum / (double)n;
}

#endif
