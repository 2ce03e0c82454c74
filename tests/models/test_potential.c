#include "models/potential.h"
#include "support/testing.h"

enum {
    N_DRAWS = 20000,
    N_STEPS = 600
};

static unnorm_model *one_source(const char *potential) {
    unnorm_model *model = NULL;
    ok(unnorm_ica_create(1, 0, &model));
    ok(unnorm_model_set_choice(keep_model(model), "potential", potential));
    unnorm_estimator *nce = estimator_from(unnorm_nce_create);
    ok(unnorm_estimator_set_max_iterations(nce, 2));
    fit(nce, model, data_of(normals(1, 200), 200, 1));
    return model;
}

/* The share of draws from −3 up to each point, against the integral of the density. */
TEST(exact_draws_follow_the_density_of_every_potential) {
    const double step = 6.0 / N_STEPS;
    double *middles = doubles(N_STEPS), *log_densities = doubles(N_STEPS);
    double *draws = doubles(N_DRAWS);
    for (int i = 0; i < N_STEPS; i++)
        middles[i] = -3 + (i + 0.5) * step;
    for (const char *const *name = un_potential_names; *name; name++) {
        const unnorm_model *model = one_source(*name);
        ok(unnorm_log_density(model, data_of(middles, N_STEPS, 1), log_densities, N_STEPS));
        ok(unnorm_sample(model, N_DRAWS, 2, draws, N_DRAWS));
        double *shares = doubles(N_STEPS), excess = 0;
        for (int i = 0; i < N_DRAWS; i++)
            if (fabs(draws[i]) < 3)
                shares[(int)((draws[i] + 3) / step)] += 1.0 / N_DRAWS;
        for (int i = 0; i < N_STEPS; i++) {
            excess += shares[i] - step * exp(log_densities[i]);
            assert_near(excess, 0, 2 / sqrt(N_DRAWS));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exact_draws_follow_the_density_of_every_potential),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
