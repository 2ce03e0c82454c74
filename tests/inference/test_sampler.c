#include <unnorm/exponential_family.h>
#include <unnorm/random_field.h>
#include <unnorm/sampler.h>

#include "numeric/blas.h"
#include "support/allocations.h"
#include "support/energies.h"

static unnorm_sampler *sampler;

static int make_sampler(void **state) {
    (void)state;
    return unnorm_sampler_create(&sampler) != UNNORM_OK;
}

static int free_sampler(void **state) {
    (void)state;
    unnorm_sampler_free(sampler);
    return 0;
}

static void shorten(void) {
    ok(unnorm_sampler_set_warmup(sampler, 40));
    ok(unnorm_sampler_set_temperatures(sampler, 20));
}

/* ICA fitted to d mixed sources away from the origin; overcomplete if there are filters. */
static unnorm_model *fitted_ica(int64_t d, int64_t n_components, int64_t n_filters,
                                const char *potential) {
    enum {
        N = 3000
    };
    double *rows = doubles(N * d);
    un_random random = un_random_seeded(1);
    mix_logistic_sources(&random, N, d, normals(2, d * d), rows);
    for (int64_t i = 0; i < N * d; i++)
        rows[i] += 5;
    unnorm_model *model = NULL;
    ok(n_filters ? unnorm_overcomplete_ica_create(d, n_components, n_filters, &model)
                 : unnorm_ica_create(d, n_components, &model));
    ok(unnorm_model_set_choice(keep_model(model), "potential", potential));
    unnorm_estimator *estimator = estimator_from(unnorm_score_matching_create);
    ok(unnorm_estimator_set_max_iterations(estimator, 30));
    fit(estimator, model, data_of(rows, N, d));
    return model;
}

static void assert_anneals_to(unnorm_model *model, double exact, double largest_error) {
    double estimate = 0, error = 0;
    ok(unnorm_sampler_anneal(sampler, model, &estimate, &error));
    print_message("%s: log Z %.4f ± %.4f, exactly %.4f; acceptance %.2f, %.0f effective chains\n",
                  unnorm_model_kind(model), estimate, error, exact,
                  unnorm_sampler_acceptance(sampler), unnorm_sampler_effective_chains(sampler));
    assert_true(error < largest_error);
    assert_near(estimate, exact, 3 * error);
}

static double *drawn(const unnorm_model *model, int64_t n) {
    const int64_t length = n * size_of(model, "n_features");
    double *rows = doubles(length);
    ok(unnorm_sampler_draw(sampler, model, n, rows, length));
    return rows;
}

static double moment(int64_t n, int64_t d, const double *column, double centre, int power) {
    double sum = 0;
    for (int64_t i = 0; i < n; i++)
        sum += pow(column[i * d] - centre, power);
    return sum / (double)n;
}

TEST(annealing_finds_the_log_z_of_square_ica) {
    const char *potentials[] = {"logcosh", "logistic", "sqrt"};
    const int64_t dimensions[] = {4, 10, 20}, kept[] = {4, 7, 20};
    for (int i = 0; i < 3; i++) {
        unnorm_model *model = fitted_ica(dimensions[i], kept[i], 0, potentials[i]);
        double exact = 0, afterwards = 0;
        ok(unnorm_log_partition(model, &exact));
        assert_anneals_to(model, exact, 0.01);
        ok(unnorm_log_partition(model, &afterwards));
        assert_near(afterwards, exact, 0);
    }
}

/* x₀ is normal about θ₀, and each later column about θ₁ times the one before. */
ROW_CALLBACK(gaussian, 3, 1) {
    *out =
        -(pow(x[0] - t[0], 2) / 9 + pow(x[1] - t[1] * x[0], 2) + 4 * pow(x[2] - t[1] * x[1], 2)) /
        2;
}

TEST(annealing_finds_the_log_z_of_a_correlated_gaussian) {
    assert_anneals_to(custom_model(3, 2, (double[]){40, 0.9}, gaussian),
                      1.5 * log(2 * M_PI) + log(1.5), 0.03);
}

TEST(standard_errors_match_the_scatter) {
    enum {
        N_SEEDS = 60
    };
    unnorm_model *model = fitted_ica(4, 4, 0, "logcosh");
    double exact = 0, sum = 0, squares = 0;
    ok(unnorm_log_partition(model, &exact));
    ok(unnorm_sampler_set_warmup(sampler, 30));
    ok(unnorm_sampler_set_temperatures(sampler, 60));
    for (uint64_t seed = 0; seed < N_SEEDS; seed++) {
        double estimate = 0, error = 0;
        ok(unnorm_sampler_set_seed(sampler, seed));
        ok(unnorm_sampler_anneal(sampler, model, &estimate, &error));
        sum += (estimate - exact) / error;
        squares += pow((estimate - exact) / error, 2);
    }
    assert_near(sum / N_SEEDS, 0, 0.45);
    assert_near(sqrt(squares / N_SEEDS), 1, 0.3);
}

TEST(domains_are_respected) {
    enum {
        N = 5000
    };
    ok(unnorm_sampler_set_temperatures(sampler, 200));
    const double gamma[] = {0.6, 0.1}, beta[] = {0.7, 3}, von_mises[] = {-2, 0}, one[] = {1};
    const double bessel_0 = 2.2795853023360673;
    const struct {
        unnorm_model *model;
        double lower, upper, log_z, mean, deviation;
    } cases[] = {
        {custom_model_on(0, INFINITY, UNNORM_ENDS_OPEN, 2, gamma, gamma_density), 0, INFINITY,
         lgamma(0.6) - 0.6 * log(0.1), 6, 7.75},
        {custom_model_on(0, 1, UNNORM_ENDS_OPEN, 2, beta, beta_density), 0, 1,
         lgamma(0.7) + lgamma(3) - lgamma(3.7), 0.7 / 3.7, 0.181},
        {custom_model_on(-INFINITY, 0, UNNORM_ENDS_CLOSED, 1, one, centred_normal), -INFINITY, 0,
         log(M_PI / 2) / 2, -sqrt(2 / M_PI), 0.603},
        {custom_model_on(0, 360, UNNORM_ENDS_JOINED, 2, von_mises, von_mises_density), 0, 360,
         log(360 * bessel_0), 180, 50.1},
    };
    for (int i = 0; i < UN_COUNT(cases); i++) {
        assert_anneals_to(cases[i].model, cases[i].log_z, 0.01);
        const double *rows = drawn(cases[i].model, N), deviation = cases[i].deviation;
        for (int row = 0; row < N; row++)
            assert_true(rows[row] > cases[i].lower && rows[row] < cases[i].upper);
        assert_near(moment(N, 1, rows, 0, 1), cases[i].mean, 0.06 * deviation);
        assert_near(sqrt(moment(N, 1, rows, cases[i].mean, 2)), deviation, 0.08 * deviation);
    }
}

TEST(draws_have_the_models_sources_and_its_dropped_directions) {
    enum {
        N = 20000,
        D = 5,
        M = 3
    };
    const unnorm_model *model = fitted_ica(D, M, 0, "logistic");
    double *rows = drawn(model, N), *along_axes = doubles(N * D), mean[D];
    assert_near(unnorm_sampler_acceptance(sampler), 0.85, 0.1);
    assert_near(unnorm_sampler_correlation(sampler), 0, 0.1);
    assert_memory_equal(drawn(model, 300), rows, sizeof *rows * 300 * D);
    const double *sources = transformed(model, data_of(rows, N, D), N);
    for (int k = 0; k < M; k++) {
        const double variance = moment(N, M, sources + k, 0, 2);
        assert_near(variance * pow(array_of(model, "scales")[k], 2), 1, 0.05);
        assert_near(moment(N, M, sources + k, 0, 4) / variance / variance, 4.2, 0.4);
    }
    un_gemm_f64(UN_A_BT, N, D, D, rows, array_of(model, "axes"), 0, along_axes);
    un_gemm_f64(UN_A_BT, 1, D, D, array_of(model, "mean"), array_of(model, "axes"), 0, mean);
    for (int k = M; k < D; k++)
        assert_near(moment(N, D, along_axes + k, mean[k], 2) / array_of(model, "variances")[k], 1,
                    0.04);
}

ROW_CALLBACK(two_modes, 1, 1) {
    *out = -pow(fabs(*x) - *t, 2) * 50;
}

TEST(stuck_chains_show_in_the_correlation) {
    drawn(custom_model(1, 1, (double[]){1}, two_modes), 500);
    assert_true(unnorm_sampler_correlation(sampler) > 0.9);
}

TEST(the_model_keeps_an_estimate_until_it_changes) {
    unnorm_model *model = fitted_ica(2, 2, 4, "logcosh"), *loaded = NULL;
    double estimate = 0, kept = 0, bytes[512];
    fails(unnorm_log_partition(model, &kept), UNNORM_ERROR_STATE, "not known");
    shorten();
    ok(unnorm_sampler_anneal(sampler, model, &estimate, NULL));
    ok(unnorm_model_to_bytes(model, bytes, unnorm_model_byte_count(model)));
    ok(unnorm_model_from_bytes(bytes, unnorm_model_byte_count(model), &loaded));
    ok(unnorm_log_partition(keep_model(loaded), &kept));
    assert_near(kept, estimate, 0);
    ok(unnorm_model_set(model, "filter_weights", (double[]){1, 1, 1, 1}, 4));
    fails(unnorm_log_partition(model, &kept), UNNORM_ERROR_STATE, "not known");
}

TEST(threads_do_not_matter) {
    unnorm_model *model = fitted_ica(12, 10, 30, "logcosh");
    shorten();
    ok(unnorm_sampler_set_chains(sampler, 330));
    const int n_threads[] = {1, 2, 5};
    double *rows[3], estimates[3];
    for (int i = 0; i < 3; i++) {
        ok(unnorm_set_threads(n_threads[i]));
        rows[i] = drawn(model, 700);
        ok(unnorm_sampler_anneal(sampler, model, &estimates[i], NULL));
        assert_memory_equal(rows[i], rows[0], sizeof(double) * 700 * 12);
        assert_near(estimates[i], estimates[0], 0);
    }
    ok(unnorm_set_threads(0));
}

static unnorm_status interrupt_when_due(void *user) {
    return --*(int *)user < 0 ? UNNORM_CANCELLED : UNNORM_OK;
}

TEST(interruptions_and_failed_allocations_leave_the_model_alone) {
    unnorm_model *model = fitted_ica(2, 2, 4, "logcosh");
    double rows[2], kept = 0;
    shorten();
    for (int n_polls = 0; n_polls < 60; n_polls += 10) {
        int left = n_polls;
        unnorm_set_interrupt(interrupt_when_due, &left);
        const unnorm_status status = unnorm_sampler_anneal(sampler, model, NULL, NULL);
        unnorm_set_interrupt(NULL, NULL);
        fails(status, UNNORM_CANCELLED, "interrupt");
        fails(unnorm_log_partition(model, &kept), UNNORM_ERROR_STATE, "not known");
    }
    allocation_tally tally = {.refused = true};
    for (int64_t refuse = 0; tally.refused; refuse++) {
        watch_allocations(refuse);
        const unnorm_status status = unnorm_sampler_draw(sampler, model, 1, rows, 2);
        tally = stop_watching();
        assert_int_equal(status, tally.refused ? UNNORM_ERROR_MEMORY : UNNORM_OK);
        assert_int_equal(tally.n_held, 0);
    }
}

ROW_CALLBACK(polynomial, 1, 1) {
    *out = ((t[2] * *x + t[1]) * *x + t[0]) * *x;
}

TEST(what_has_no_density_is_refused) {
    const double improper[][3] = {{0, 0, 0}, {1, 0, 0}, {0, 0.5, 0}, {0, -0.5, 0.2}};
    double row = 0;
    for (int i = 0; i < UN_COUNT(improper); i++)
        fails(unnorm_sampler_draw(sampler, custom_model(1, 3, improper[i], polynomial), 1, &row, 1),
              UNNORM_ERROR_NUMERIC, "cannot be normalised");
    unnorm_model *model = NULL;
    ok(unnorm_whitening_create(1, 0, &model));
    fails(unnorm_sampler_anneal(sampler, keep_model(model), NULL, NULL), UNNORM_ERROR_UNSUPPORTED,
          "whitening");
    ok(unnorm_random_field_create(5, 5, 2, 3, &model));
    fails(unnorm_sampler_anneal(sampler, keep_model(model), NULL, NULL), UNNORM_ERROR_UNSUPPORTED,
          "borders");
    ok(unnorm_ica_create(1, 0, &model));
    fails(unnorm_sampler_draw(sampler, keep_model(model), 1, &row, 1), UNNORM_ERROR_STATE, "fit");
    fails(unnorm_sampler_draw(sampler, fitted_ica(2, 2, 0, "sqrt"), 1, &row, 1),
          UNNORM_ERROR_ARGUMENT, "length");
    fails(unnorm_sampler_set_warmup(sampler, 19), UNNORM_ERROR_ARGUMENT, "at least 20");
    fails(unnorm_sampler_set_chains(sampler, 0), UNNORM_ERROR_ARGUMENT, "n_chains");
}

/* −x²/2 + εx⁴ has a mode so deep that no chain leaves it. */
TEST(a_family_that_diverges_far_from_its_mode_is_refused) {
    unnorm_model *model = NULL;
    ok(unnorm_exponential_family_create(1, "polynomial", 4, &model));
    ok(unnorm_model_set(keep_model(model), "coefficients", (double[]){0, -0.5, 0, 1e-4}, 4));
    double estimate = 0, error = 0, kept = 0;
    fails(unnorm_sampler_anneal(sampler, model, NULL, NULL), UNNORM_ERROR_NUMERIC, "top degree");
    fails(unnorm_sampler_draw(sampler, model, 1, &kept, 1), UNNORM_ERROR_NUMERIC, "top degree");
    fails(unnorm_log_partition_error(model, &kept), UNNORM_ERROR_STATE, "not known");

    ok(unnorm_model_set(model, "coefficients", (double[]){0, -0.5, 0, 0}, 4));
    ok(unnorm_sampler_anneal(sampler, model, &estimate, &error));
    assert_near(estimate, log(2 * M_PI) / 2, 0.02);
    ok(unnorm_log_partition_error(model, &kept));
    assert_near(kept, error, 0);
}

#define WITH_SAMPLER(test) cmocka_unit_test_setup_teardown(test, make_sampler, free_sampler)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_SAMPLER(annealing_finds_the_log_z_of_square_ica),
        WITH_SAMPLER(annealing_finds_the_log_z_of_a_correlated_gaussian),
        WITH_SAMPLER(standard_errors_match_the_scatter),
        WITH_SAMPLER(a_family_that_diverges_far_from_its_mode_is_refused),
        WITH_SAMPLER(domains_are_respected),
        WITH_SAMPLER(draws_have_the_models_sources_and_its_dropped_directions),
        WITH_SAMPLER(stuck_chains_show_in_the_correlation),
        WITH_SAMPLER(the_model_keeps_an_estimate_until_it_changes),
        WITH_SAMPLER(threads_do_not_matter),
        WITH_SAMPLER(interruptions_and_failed_allocations_leave_the_model_alone),
        WITH_SAMPLER(what_has_no_density_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
