/* What a large fit by score matching does to save time, and the preconditioner that steers L-BFGS.
 */
#include "core/energy.h"
#include "core/optimizer.h"
#include "core/parameters.h"
#include "numeric/blas.h"
#include "support/shards.h"
#include "support/testing.h"

enum {
    N = 36000,
    D = 24
};

/* Each source is normal with a random scale, and so has heavy tails. */
static double *mixed_rows(void) {
    double *sources = normals(1, 2 * N * D), *rows = doubles(N * D);
    for (int64_t i = 0; i < N * D; i++)
        sources[i] *= 1 + fabs(sources[N * D + i]);
    un_gemm_f64(UN_A_B, N, D, D, sources, normals(2, D * D), 0, rows);
    return rows;
}

static unnorm_model *ica(void) {
    unnorm_model *model = NULL;
    ok(unnorm_ica_create(D, 0, &model));
    return keep_model(model);
}

/* A warm start from the default one takes no warm-up. */
static unnorm_model *fitted_plainly(const unnorm_data *data, int64_t max_iterations) {
    unnorm_model *model = ica();
    unnorm_estimator *warm = matching_for(max_iterations);
    ok(unnorm_estimator_set_warm_start(warm, 1));
    fit(matching_for(0), model, data);
    fit(warm, model, data);
    return model;
}

TEST(the_first_iteration_outruns_five_plain_ones) {
    const unnorm_data *data = data_of(mixed_rows(), N, D);
    unnorm_model *model = ica();
    const unnorm_report *report = fit(matching_for(1), model, data);
    assert_int_equal(unnorm_report_iterations(report), 1);
    assert_int_equal(unnorm_report_stop(report), UNNORM_STOP_ITERATION_LIMIT);
    assert_true(matching_loss(model, data) < matching_loss(fitted_plainly(data, 5), data));
}

TEST(planted_sources_end_at_the_optimum_in_double) {
    const unnorm_data *data = data_of(mixed_rows(), N, D);
    unnorm_model *model = ica();
    const unnorm_report *report = fit(matching_for(1000), model, data);
    assert_int_equal(unnorm_report_stop(report), UNNORM_STOP_CONVERGED);
    const int64_t n = unnorm_report_iterations(report);
    double *trace = doubles(n + 1);
    ok(unnorm_report_trace(report, trace, n + 1));
    for (int64_t i = 0; i < n; i++)
        assert_true(trace[i + 1] < trace[i] + 1e-5);
    assert_near(trace[n], matching_loss(model, data), 1e-11);
    assert_near(trace[n], matching_loss(fitted_plainly(data, 1000), data), 1e-8);

    const unnorm_report *shorter = fit(matching_for(n - 1), ica(), data);
    assert_int_equal(unnorm_report_iterations(shorter), n - 1);
}

TEST(threads_streams_and_the_cache_change_no_bits) {
    const double *rows = mixed_rows();
    unnorm_estimator *estimator = matching_for(2);
    unnorm_model *plain = ica(), *other = ica();
    fit(estimator, plain, data_of(rows, N, D));
    ok(unnorm_set_threads(5));
    ok(unnorm_estimator_set_cache_budget(estimator, 0));
    fit(estimator, other, stream_of(rows, NULL, N, D, 777));
    ok(unnorm_set_threads(0));
    assert_true(same_model(plain, other));
}

TEST(shards_and_weights_draw_the_same_samples) {
    double *rows = mixed_rows(), *weights = doubles(N / 2), *halved = doubles(N / 2 * D);
    for (int64_t i = 0; i < N / 2; i++) {
        un_copy(D, rows + 2 * i * D, rows + (2 * i + 1) * D);
        un_copy(D, rows + 2 * i * D, halved + i * D);
        weights[i] = 2;
    }
    const unnorm_data *all = data_of(rows, N, D);
    const unnorm_estimator *estimator = matching_for(1);
    unnorm_model *whole = ica(), *weighted = ica();
    fit(estimator, whole, all);
    fit(estimator, weighted, stream_of(halved, weights, N / 2, D, 1000));
    shard shards[] = {{estimator, ica(), data_of(rows, 1000, D)},
                      {estimator, ica(), data_of(rows + 1000 * D, N - 1000, D)}};
    fit_together(2, shards, 1);
    ok(shards[0].status);
    assert_true(same_model(shards[0].model, shards[1].model));
    assert_near(matching_loss(weighted, all), matching_loss(whole, all), 1e-2);
    assert_near(matching_loss(shards[0].model, all), matching_loss(whole, all), 1e-2);
}

typedef struct watch {
    int64_t n_polls, polls_at_last_iteration, cancel_at;
} watch;

static unnorm_status count_poll(void *user) {
    watch *w = user;
    return ++w->n_polls == w->cancel_at ? UNNORM_CANCELLED : UNNORM_OK;
}

static unnorm_status note_iteration(void *user, int64_t iteration, double objective,
                                    const unnorm_model *model) {
    (void)iteration, (void)objective, (void)model;
    watch *w = user;
    w->polls_at_last_iteration = w->n_polls;
    return UNNORM_OK;
}

/* At this tolerance the fit converges in float, so its next poll is the first in double. */
TEST(cancelling_at_the_switch_keeps_the_fit) {
    const unnorm_data *data = data_of(mixed_rows(), N, D);
    unnorm_estimator *estimator = matching_for(1000);
    watch w = {0};
    ok(unnorm_estimator_set_tolerance(estimator, 0.05));
    ok(unnorm_estimator_set_progress(estimator, note_iteration, &w));
    unnorm_set_interrupt(count_poll, &w);
    const unnorm_report *whole = fit(estimator, ica(), data);
    w = (watch){.cancel_at = w.polls_at_last_iteration + 1};
    unnorm_model *model = ica();
    const unnorm_report *cut = fit(estimator, model, data);
    unnorm_set_interrupt(NULL, NULL);
    assert_int_equal(unnorm_report_stop(cut), UNNORM_STOP_CANCELLED);
    assert_int_equal(unnorm_report_iterations(cut), unnorm_report_iterations(whole));
    assert_near(matching_loss(model, data), unnorm_report_objective(whole), 1e-9);
}

TEST(unwhitened_rows_beyond_float_stay_in_double) {
    double *rows = mixed_rows();
    un_scale(N * D, 1e40, rows);
    unnorm_model *model = ica();
    ok(unnorm_model_set_choice(model, "input", "identity"));
    assert_true(
        isfinite(unnorm_report_objective(fit(matching_for(0), model, data_of(rows, N, D)))));
}

static double *preconditioned(const un_preconditioner *preconditioner, int64_t n, const double *v) {
    double *product = copied(n, v);
    for (int64_t i = 0; i < n; i++)
        product[i] *= preconditioner->diagonal[i];
    if (preconditioner->correct)
        preconditioner->correct(preconditioner->state, product);
    return product;
}

TEST(the_overcomplete_preconditioner_is_symmetric_and_positive) {
    const char *const held[] = {NULL, "filter_weights", "whitened_filters"};
    for (uint64_t seed = 0; seed < 30; seed++) {
        unnorm_model *model = NULL;
        ok(unnorm_overcomplete_ica_create(4, 0, 11, &model));
        fit(matching_for(0), keep_model(model), data_of(normals(seed, 400), 100, 4));
        double *alpha = normals(seed, 11);
        for (int k = 0; k < 11; k++)
            alpha[k] = exp(3 * alpha[k]);
        ok(unnorm_model_set(model, "filter_weights", alpha, 11));
        if (held[seed % 3])
            ok(unnorm_model_fix(model, held[seed % 3], 1));

        UN_ARENA(arena);
        const int64_t n = un_free_length(model);
        un_preconditioner preconditioner = {doubles(n)};
        ok(model->kind->optimizer->preconditioner(model, &arena, &preconditioner));
        const double *u = normals(seed + 100, n), *v = normals(seed + 200, n);
        assert_near(un_dot(n, u, preconditioned(&preconditioner, n, v)),
                    un_dot(n, v, preconditioned(&preconditioner, n, u)), 1e-9);
        assert_true(un_dot(n, u, preconditioned(&preconditioner, n, u)) > 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_iteration_outruns_five_plain_ones),
        cmocka_unit_test(planted_sources_end_at_the_optimum_in_double),
        cmocka_unit_test(threads_streams_and_the_cache_change_no_bits),
        cmocka_unit_test(shards_and_weights_draw_the_same_samples),
        cmocka_unit_test(cancelling_at_the_switch_keeps_the_fit),
        cmocka_unit_test(unwhitened_rows_beyond_float_stay_in_double),
        cmocka_unit_test(the_overcomplete_preconditioner_is_symmetric_and_positive),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
