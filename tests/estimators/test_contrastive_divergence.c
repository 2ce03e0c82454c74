/* Contrastive divergence against the maxima of likelihoods that have closed forms. */
#include "support/energies.h"
#include "support/families.h"
#include "support/grid.h"

static unnorm_estimator *persistent(void) {
    return estimator_from(unnorm_contrastive_divergence_create);
}

static unnorm_estimator *from_the_data(int64_t k) {
    unnorm_estimator *estimator = persistent();
    ok(unnorm_contrastive_divergence_set_persistent(estimator, false));
    ok(unnorm_contrastive_divergence_set_steps(estimator, k));
    return estimator;
}

static const unnorm_report *converge(const unnorm_estimator *estimator, unnorm_model *model,
                                     const unnorm_data *data) {
    const unnorm_report *report = fit(estimator, model, data);
    assert_int_equal(unnorm_report_stop(report), UNNORM_STOP_CONVERGED);
    assert_int_equal(unnorm_report_warning(report, 0), UNNORM_WARNING_NONE);
    return report;
}

static double mean_power(int64_t n, const double *x, double power) {
    double sum = 0;
    for (int64_t i = 0; i < n; i++)
        sum += pow(fabs(x[i]), power);
    return sum / (double)n;
}

/* θ = (rate) */
ROW_CALLBACK(quartic_density, 1, 1) {
    *out = -*t * pow(*x, 4);
}

/* The likelihood has θ = 1/(4 E x⁴), with a relative variance of var(x⁴)/(n (E x⁴)²). Score
 * matching has 3 E x²/(4 E x⁶), which on Gaussian rows is 0.6 of that. */
TEST(persistent_chains_reach_the_likelihood_and_its_standard_error) {
    const int64_t n = 2000;
    const double *x = normals(1, n), fourth = mean_power(n, x, 4), expected = 0.25 / fourth;
    const double error = expected * sqrt((mean_power(n, x, 8) / pow(fourth, 2) - 1) / (double)n);
    unnorm_model *model = custom_model(1, 1, (double[]){5}, quartic_density);
    converge(persistent(), model, data_of(x, n, 1));
    assert_near(*array_of(model, "parameters"), expected, 0.2 * error);
    assert_near(*array_of(model, "standard_errors"), error, 0.05 * error);
}

/* For a Gaussian the closed form is the likelihood's maximum. `tolerance` is in standard errors. */
static void assert_returns_from_a_wrong_gaussian(unnorm_estimator *estimator, int64_t d,
                                                 double tolerance) {
    const int64_t n = 300;
    const unnorm_data *data = data_of(chain(2, n, d), n, d);
    unnorm_model *exact = family(d, "gaussian", 0), *model = family(d, "gaussian", 0);
    fit(closed_form(), exact, data);
    fit(closed_form(), model, data_of(normals(3, n * d), n, d));
    ok(unnorm_estimator_set_warm_start(estimator, true));
    const unnorm_report *report = converge(estimator, model, data);
    const double *found = array_of(model, "coefficients");
    const double *expected = array_of(exact, "coefficients");
    const double *errors = array_of(exact, "standard_errors");
    const int64_t p = length_of(model, "coefficients");
    double squares = 0, objective = 0, *log_densities = doubles(n);
    for (int64_t k = 0; k < p; k++)
        squares += pow((found[k] - expected[k]) / errors[k], 2) / (double)p;
    assert_near(sqrt(squares), 0, tolerance);

    ok(unnorm_log_density(model, data, log_densities, n));
    ok(unnorm_objective(estimator, model, data, &objective));
    assert_near(objective, mean_power(n, log_densities, 1), 1e-10);
    assert_near(unnorm_report_objective(report), objective, 1e-10);
}

TEST(either_kind_of_chain_returns_from_a_wrong_gaussian) {
    assert_returns_from_a_wrong_gaussian(persistent(), 3, 0.15);
    assert_returns_from_a_wrong_gaussian(from_the_data(2), 3, 0.15);
}

/* 24 columns have 324 parameters, which take Adam's steps. */
TEST(adam_finds_a_planted_gaussian) {
    assert_returns_from_a_wrong_gaussian(persistent(), 24, 0.4);
}

/* θ = (h₀, h₁, J) */
ROW_CALLBACK(two_spins, 2, 1) {
    *out = t[0] * x[0] + t[1] * x[1] + t[2] * x[0] * x[1];
}

/* The model is saturated, so J is the log odds ratio, with variance Σ 1/count. */
TEST(a_small_space_ends_at_the_exact_maximum) {
    const double cells[] = {0, 0, 1, 0, 0, 1, 1, 1}, counts[] = {40, 7, 13, 90};
    unnorm_data *data = data_of(cells, 4, 2);
    ok(unnorm_data_set_weights(data, counts, 4));
    unnorm_model *model = custom_model(2, 3, doubles(3), two_spins);
    for (int j = 0; j < 2; j++)
        ok(unnorm_model_set_domain(model, j, "binary", NAN, NAN));
    const unnorm_report *report = converge(persistent(), model, data);
    const double expected[] = {log(7. / 40), log(13. / 40), log(40. * 90 / 7 / 13)};
    assert_all_near(3, array_of(model, "parameters"), expected, 1e-5);
    double variance = 0, entropy = 0;
    for (int i = 0; i < 4; i++) {
        variance += 1 / counts[i];
        entropy -= counts[i] / 150 * log(counts[i] / 150);
    }
    assert_near(array_of(model, "standard_errors")[2], sqrt(variance), 1e-4);
    assert_near(unnorm_report_objective(report), entropy, 1e-10);
}

/* θ = (slope, precision), for x₀ given x₁ */
ROW_CALLBACK(regression, 2, 1) {
    *out = -t[1] * pow(x[0] - t[0] * x[1], 2) / 2;
}

TEST(chains_keep_their_given_columns) {
    const int64_t n = 200;
    const double *rows = chain(4, n, 2);
    double xx = 0, xy = 0, yy = 0, *weights = doubles(n);
    for (int64_t i = 0; i < n; i++) {
        yy += rows[2 * i] * rows[2 * i];
        xy += rows[2 * i] * rows[2 * i + 1];
        xx += rows[2 * i + 1] * rows[2 * i + 1];
    }
    const double precision = (double)n / (yy - xy * xy / xx);
    /* Under fractional weights the chains cannot cover the rows, and are drawn anew. */
    for (int fractional = 0; fractional < 2; fractional++) {
        unnorm_data *data = data_of(rows, n, 2);
        un_fill(n, fractional ? 1.001 : 1, weights);
        ok(unnorm_data_set_weights(data, weights, n));
        unnorm_model *model = custom_model(2, 2, (double[]){0, 1}, regression);
        ok(unnorm_model_set_domain(model, 1, "given", NAN, NAN));
        converge(persistent(), model, data);
        const double *found = array_of(model, "parameters");
        assert_near(found[0], xy / xx, 0.2 / sqrt(precision * xx));
        assert_near(found[1], precision, 0.2 * precision * sqrt(2 / (double)n));
    }
}

ROW_CALLBACK(slope_without_end, 1, 1) {
    *out = *t * cos(*x) + *x;
}

/* θ = (half the log odds of the right-hand mode) */
ROW_CALLBACK(two_modes, 1, 1) {
    *out = *t * tanh(*x) - 1e4 * pow(fabs(*x) - 10, 2);
}

static unnorm_status few_chains(unnorm_estimator **estimator) {
    UN_TRY(unnorm_contrastive_divergence_create(estimator));
    return unnorm_contrastive_divergence_set_chains(*estimator, 32);
}

static void assert_stalls(unnorm_model *model, const double *x, int64_t n, unnorm_warning kind,
                          const char *words) {
    unnorm_estimator *estimator = persistent();
    ok(unnorm_contrastive_divergence_set_chains(estimator, 256));
    const unnorm_report *report = fit(estimator, model, data_of(x, n, 1));
    assert_int_equal(unnorm_report_stop(report), UNNORM_STOP_STALLED);
    assert_true(warned(report, kind, words));
}

TEST(faults_of_the_chains_are_reported) {
    const int64_t n = 200;
    double *x = normals(5, n);
    assert_stalls(custom_model(1, 1, (double[]){1}, slope_without_end), x, n,
                  UNNORM_WARNING_NOT_NORMALIZABLE, "ran off");
    double *heavy = doubles(n);
    for (int64_t i = 0; i < n; i++) {
        heavy[i] = x[i] * fabs(x[i]);
        x[i] = (i % 4 ? 10 : -10) + x[i] / sqrt(2e4);
    }
    assert_stalls(family(1, "polynomial", 4), heavy, n, UNNORM_WARNING_NOT_CONVERGED, "no maximum");
    assert_stalls(custom_model(1, 1, (double[]){0}, two_modes), x, n, UNNORM_WARNING_NOT_CONVERGED,
                  "do not mix");
}

TEST(bad_options_and_models_are_refused) {
    unnorm_estimator *estimator = persistent();
    fails(unnorm_contrastive_divergence_set_steps(estimator, 0), UNNORM_ERROR_ARGUMENT, "steps");
    fails(unnorm_contrastive_divergence_set_chains(estimator, -1), UNNORM_ERROR_ARGUMENT,
          "n_chains");
    fails(unnorm_contrastive_divergence_set_persistent(closed_form(), true),
          UNNORM_ERROR_UNSUPPORTED, "belongs to contrastive divergence");
    const unnorm_data *data = data_of(normals(6, 50), 50, 1);
    unnorm_model *model = NULL;
    ok(unnorm_gaussian_mixture_create(1, 2, &model));
    fails(unnorm_fit(estimator, keep_model(model), data, NULL), UNNORM_ERROR_UNSUPPORTED, "EM");
    model = custom_model(1, 1, (double[]){1}, centred_normal);
    fit(estimator, model, data);
    fails(unnorm_objective(estimator, model, data, &(double){0}), UNNORM_ERROR_STATE, "annealing");
}

static void draw_angles(un_random *random, int64_t n_rows, double *rows) {
    un_random_normals(random, rows, n_rows);
}

static void draw_sources(un_random *random, int64_t n_rows, double *rows) {
    mix_logistic_sources(random, n_rows, 2, (double[]){2, 1, -1, 1}, rows);
}

static unnorm_status von_mises(unnorm_model **model) {
    return unnorm_exponential_family_create(1, "von_mises", 0, model);
}

static unnorm_status ica(unnorm_model **model) {
    return unnorm_ica_create(2, 0, model);
}

static unnorm_status few_chains_from_the_data(unnorm_estimator **estimator) {
    UN_TRY(few_chains(estimator));
    return unnorm_contrastive_divergence_set_persistent(*estimator, false);
}

static const grid_case cases[] = {
    {"persistent, von Mises", 1, draw_angles, von_mises, few_chains, .n_rows = 100,
     .many_rows = 3000, .has_units = true, .has_origin = true},
    {"CD-1, ICA", 2, draw_sources, ica, few_chains_from_the_data, .n_rows = 100, .many_rows = 3000},
};

TEST(threads_share_the_chains_and_change_no_bits) {
    const unnorm_data *data = data_of(chain(7, 700, 8), 700, 8);
    unnorm_estimator *estimator = persistent();
    ok(unnorm_estimator_set_max_iterations(estimator, 1));
    unnorm_model *models[] = {family(8, "gaussian", 0), family(8, "gaussian", 0)};
    for (int i = 0; i < 2; i++) {
        ok(unnorm_set_threads(i ? 5 : 1));
        fit(estimator, models[i], data);
    }
    ok(unnorm_set_threads(0));
    assert_true(same_model(models[0], models[1]));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(persistent_chains_reach_the_likelihood_and_its_standard_error),
        cmocka_unit_test(either_kind_of_chain_returns_from_a_wrong_gaussian),
        cmocka_unit_test(adam_finds_a_planted_gaussian),
        cmocka_unit_test(a_small_space_ends_at_the_exact_maximum),
        cmocka_unit_test(chains_keep_their_given_columns),
        cmocka_unit_test(faults_of_the_chains_are_reported),
        cmocka_unit_test(bad_options_and_models_are_refused),
        cmocka_unit_test(threads_share_the_chains_and_change_no_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + run_grid(cases, UN_COUNT(cases));
}
