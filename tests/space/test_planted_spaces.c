/* Fits, samples and log Z on each space, for own statistics and for a custom energy. */
#include "space/planted.h"

typedef struct subject {
    const planted *c;
    form how;
} subject;

static void methods_recover_the_truth_or_are_refused(void **state) {
    const subject *s = *state;
    const planted *c = s->c;
    const struct {
        int flag;
        const char *name;
        unnorm_status (*create)(unnorm_estimator **);
    } methods[] = {{BY_CLOSED_FORM, "closed-form score matching", unnorm_closed_form_create},
                   {BY_SCORE_MATCHING, "score matching", unnorm_score_matching_create},
                   {BY_PSEUDO_LIKELIHOOD, "pseudo-likelihood", unnorm_pseudo_likelihood_create},
                   {BY_NCE, "NCE", unnorm_nce_create}};
    const int64_t n = 1000;
    const unnorm_data *data = data_of(planted_rows(c, 2, n), n, c->d);
    const int suitable = s->how == OWN_STATISTICS ? c->methods : c->methods & ~BY_CLOSED_FORM;
    for (int m = 0; m < UN_COUNT(methods); m++) {
        unnorm_model *model = planted_model(c, s->how);
        unnorm_estimator *estimator = estimator_from(methods[m].create);
        if (!(suitable & methods[m].flag)) {
            fails(unnorm_fit(estimator, model, data, NULL), UNNORM_ERROR_UNSUPPORTED,
                  methods[m].name);
            for (int other = 0; other < UN_COUNT(methods); other++)
                if (suitable & methods[other].flag)
                    assert_non_null(
                        strstr(strstr(unnorm_last_error(), "these can"), methods[other].name));
            continue;
        }
        if (methods[m].flag == BY_NCE)
            ok(unnorm_nce_set_standard_errors(estimator, UNNORM_WHEN_POSSIBLE));
        const unnorm_report *report = fit(estimator, model, data);
        assert_int_equal(unnorm_report_stop(report), UNNORM_STOP_CONVERGED);
        if (unnorm_report_warning_text(report, 0))
            fail_msg("%s: %s", methods[m].name, unnorm_report_warning_text(report, 0));
        const double *theta = array_of(model, theta_name(s->how));
        /* Of a family's smooth loss, only the closed form gives standard errors. */
        if (s->how == OWN_STATISTICS && methods[m].flag == BY_SCORE_MATCHING &&
            c->methods & BY_CLOSED_FORM) {
            unnorm_model *solved = planted_model(c, s->how);
            fit(estimator_from(unnorm_closed_form_create), solved, data);
            assert_all_near(c->p, theta, array_of(solved, "coefficients"), 1e-4);
            continue;
        }
        const double *errors = array_of(model, "standard_errors");
        for (int64_t k = 0; k < c->p; k++) {
            assert_near(theta[k], c->theta[k], 3.5 * errors[k]);
            assert_true(errors[k] < 0.6);
        }
    }
}

static unnorm_model *true_model(const subject *s) {
    unnorm_model *model = started_model(s->c, s->how, 300);
    ok(unnorm_model_set(model, theta_name(s->how), s->c->theta, s->c->p));
    return model;
}

static unnorm_sampler *sampler;

/* E t = ∇ log Z */
static void add_exact_means(const planted *c, double given, double share, double *means) {
    for (int64_t k = 0; k < c->p; k++) {
        double theta[MOST_TERMS];
        un_copy(c->p, c->theta, theta);
        theta[k] += 1e-5;
        const double ahead = c->log_partition(theta, given);
        theta[k] -= 2e-5;
        means[k] += share * (ahead - c->log_partition(theta, given)) / 2e-5;
    }
}

static void samples_have_the_exact_moments(void **state) {
    const planted *c = ((subject *)*state)->c;
    const unnorm_model *model = true_model(*state);
    const int64_t n = is_conditional(c) ? 1500 : 5000;
    double *rows = doubles(n * c->d), *given = doubles(n), *t = doubles(n * c->p);
    double expected[MOST_TERMS] = {0};
    if (is_conditional(c)) {
        for (int64_t i = 0; i < n; i++)
            given[i] = (double)(i % 3) - 1;
        for (int value = -1; value <= 1; value++)
            add_exact_means(c, value, 1.0 / 3, expected);
        fails(unnorm_sampler_draw(sampler, model, n, rows, n * c->d), UNNORM_ERROR_UNSUPPORTED,
              "given columns");
        ok(unnorm_sampler_draw_given(sampler, model, given, n, 1, rows, n * c->d));
        for (int64_t i = 0; i < n; i++)
            assert_near(rows[(i + 1) * c->d - 1], given[i], 0);
    } else {
        add_exact_means(c, 0, 1, expected);
        ok(unnorm_sampler_draw(sampler, model, n, rows, n * c->d));
    }
    assert_true(unnorm_sampler_correlation(sampler) < 0.3);
    ok(unnorm_log_unnormalized(model, data_of(rows, n, c->d), doubles(n), n));
    ok(planted_statistics((void *)c, rows, n, t));
    for (int64_t k = 0; k < c->p; k++) {
        double mean = 0, square = 0;
        for (int64_t i = 0; i < n; i++) {
            mean += t[i * c->p + k] / (double)n;
            square += pow(t[i * c->p + k], 2) / (double)n;
        }
        assert_near(mean, expected[k], 4 * sqrt((square - mean * mean) / (double)n));
    }
}

static void log_densities_are_exact(void **state) {
    const planted *c = ((subject *)*state)->c;
    const int64_t n = 37;
    const double *rows = planted_rows(c, 3, n);
    double *found = doubles(n), *expected = doubles(n);
    ok(unnorm_log_density(true_model(*state), data_of(rows, n, c->d), found, n));
    ok(planted_energy((void *)c, c->theta, rows, n, expected));
    for (int64_t i = 0; i < n; i++)
        expected[i] -= c->log_partition(c->theta, rows[(i + 1) * c->d - 1]);
    assert_all_near(n, found, expected, 1e-6);
}

static void annealing_finds_log_z(void **state) {
    const planted *c = ((subject *)*state)->c;
    unnorm_model *model = true_model(*state);
    double log_z = 0, error = 0;
    if (is_conditional(c)) {
        fails(unnorm_sampler_anneal(sampler, model, &log_z, &error), UNNORM_ERROR_UNSUPPORTED,
              "from row to row");
        fails(unnorm_log_partition(model, &log_z), UNNORM_ERROR_STATE, "from row to row");
        return;
    }
    ok(unnorm_sampler_anneal(sampler, model, &log_z, &error));
    assert_near(log_z, c->log_partition(c->theta, 0), 4 * error);
    assert_true(error < 0.03);
    if (c->d < 4) {
        ok(unnorm_log_partition(model, &log_z));
        ok(unnorm_log_partition_error(model, &error));
        assert_near(log_z, c->log_partition(c->theta, 0), 1e-7);
        assert_near(error, 0, 0);
    }
}

/* It is the same for the two forms, whatever rows gave them their units, and least at the truth. */
static void the_score_prefers_the_truth(void **state) {
    const subject *s = *state;
    const int64_t n = 2000;
    const unnorm_data *data = data_of(planted_rows(s->c, 4, n), n, s->c->d);
    unnorm_model *model = true_model(s), *other = started_model(s->c, !s->how, 100);
    ok(unnorm_model_set(other, theta_name(!s->how), s->c->theta, s->c->p));
    double best = 0, loss = 0;
    ok(unnorm_hyvarinen_score(model, data, &best));
    ok(unnorm_hyvarinen_score(other, data, &loss));
    assert_near(loss, best, 1e-5);
    for (int64_t k = 0; k < 2 * s->c->p; k++) {
        double *theta = copied(s->c->p, s->c->theta);
        theta[k / 2] += k % 2 ? 0.7 : -0.7;
        ok(unnorm_model_set(model, theta_name(s->how), theta, s->c->p));
        ok(unnorm_hyvarinen_score(model, data, &loss));
        assert_true(loss > best);
    }
}

int main(void) {
    ok(unnorm_sampler_create(&sampler));
    ok(unnorm_sampler_set_warmup(sampler, 50));
    ok(unnorm_sampler_set_temperatures(sampler, 60));
    int n_failed = 0;
    for (int i = 0; i < 2 * UN_COUNT(all_planted); i++) {
        subject s = {all_planted[i / 2], i % 2};
        const struct CMUnitTest tests[] = {
            cmocka_unit_test_prestate(methods_recover_the_truth_or_are_refused, &s),
            cmocka_unit_test_prestate(samples_have_the_exact_moments, &s),
            cmocka_unit_test_prestate(log_densities_are_exact, &s),
            cmocka_unit_test_prestate(annealing_finds_log_z, &s),
            cmocka_unit_test_prestate(the_score_prefers_the_truth, &s),
        };
        print_message("Space: %s, %s\n", s.c->name, i % 2 ? "custom energy" : "own statistics");
        n_failed += cmocka_run_group_tests_name(s.c->name, tests, NULL, NULL);
    }
    unnorm_sampler_free(sampler);
    return n_failed;
}
