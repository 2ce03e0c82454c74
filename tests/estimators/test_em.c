/* The EM estimator, on mixtures. */
#include "core/em.h"
#include "support/mixtures.h"

/* A component at its floor has a log-determinant that rounding moves in the seventh digit. */
TEST(the_likelihood_never_falls) {
    const char *starts[] = {"kmeans", "k-means++", "random_from_data", "random"};
    int64_t n_steps = 0, n_unconverged = 0;
    for (int trial = 0; trial < 240; trial++) {
        un_random random = un_random_seeded(trial);
        const int64_t n = 20 + un_random_below(&random, 300), d = 1 + un_random_below(&random, 7);
        double *rows = clustered_rows(trial, n, d, 3, 3 * un_random_uniform(&random));
        blanked(trial, 0.2 * (double)un_random_below(&random, 3), (n - 2) * d, rows + 2 * d);
        double *weights = normals(trial, n);
        for (int64_t i = 0; i < n; i++)
            weights[i] = i % 7 == 6 ? 0 : exp(weights[i]);
        unnorm_data *data = data_of(rows, n, d);
        if (un_random_below(&random, 2))
            ok(unnorm_data_set_weights(data, weights, n));
        unnorm_model *model =
            mixture(d, 1 + un_random_below(&random, 5), covariance_shapes[trial % 4]);
        ok(unnorm_model_set_choice(model, "start", starts[trial / 4 % 4]));
        ok(unnorm_model_set_choice(model, "assignment", trial % 5 ? "soft" : "hard"));
        unnorm_estimator *estimator = em_for(1000);
        ok(unnorm_em_set_acceleration(estimator, trial % 7 != 0));

        const unnorm_report *report = fit(estimator, model, data);
        const double *trace = trace_of(report);
        const double rounding = warned(report, UNNORM_WARNING_COLLAPSED, "floor") ? 1e-6 : 1e-12;
        for (int64_t i = 0; i < unnorm_report_iterations(report); i++, n_steps++)
            if (trace[i + 1] > trace[i] + rounding)
                fail_msg("trial %d lost %g at iteration %d", trial, trace[i + 1] - trace[i],
                         (int)i);
        n_unconverged += trial % 7 != 0 && unnorm_report_stop(report) != UNNORM_STOP_CONVERGED;
        double objective = 0;
        ok(unnorm_objective(estimator, model, data, &objective));
        if (trial % 5)
            assert_near(objective, unnorm_report_objective(report), 10 * rounding);
    }
    print_message("%d iterations; %d accelerated fits reached the limit\n", (int)n_steps,
                  (int)n_unconverged);
    assert_true(n_steps > 5000 && n_unconverged < 10);
}

static unnorm_data *overlapping_clusters(uint64_t seed, int64_t n, double gap) {
    double *rows = normals(seed, 2 * n);
    for (int64_t i = 0; i < n / 4; i++)
        rows[2 * i] += gap;
    return data_of(rows, n, 2);
}

TEST(slow_fits_end_at_the_optimum) {
    enum {
        N = 10000
    };
    for (int trial = 0; trial < 24; trial++) {
        const unnorm_data *data = overlapping_clusters(trial, N, 1 + 0.5 * (trial % 3));
        unnorm_model *model = mixture(2, 2, covariance_shapes[trial % 4]);
        unnorm_estimator *estimator = em_for(1000);
        ok(unnorm_estimator_set_precision(estimator, trial / 12));
        const unnorm_report *usual = fit(estimator, model, data);
        ok(unnorm_estimator_set_tolerance(estimator, 0));
        const unnorm_report *tight = fit(estimator, model, data);
        assert_true(unnorm_report_passes(usual) < 200);
        assert_int_equal(unnorm_report_stop(tight), UNNORM_STOP_CONVERGED);
        assert_near(N * unnorm_report_objective(usual), N * unnorm_report_objective(tight), 0.01);
    }
}

TEST(acceleration_beats_plain_em_given_five_times_the_passes) {
    const unnorm_data *data = overlapping_clusters(1, 5000, 1.5);
    const unnorm_report *fast = fit(em_for(1000), mixture(2, 2, "full"), data);
    unnorm_estimator *plain = em_for(5 * unnorm_report_passes(fast));
    ok(unnorm_em_set_acceleration(plain, false));
    const unnorm_report *slow = fit(plain, mixture(2, 2, "full"), data);
    assert_int_equal(unnorm_report_stop(slow), UNNORM_STOP_ITERATION_LIMIT);
    assert_true(unnorm_report_objective(fast) < unnorm_report_objective(slow));

    ok(unnorm_em_set_least_gain(plain, 1e-4));
    const unnorm_report *early = fit(plain, mixture(2, 2, "full"), data);
    const double *end = trace_of(early) + unnorm_report_iterations(early);
    assert_true(end[-2] - end[-1] < 1e-4 && end[-3] - end[-2] >= 1e-4);
}

TEST(more_starts_never_do_worse) {
    const unnorm_data *data = data_of(clustered_rows(2, 800, 2, 16, 15), 800, 2);
    unnorm_model *model = mixture(2, 16, "tied");
    unnorm_estimator *estimator = em_for(1000);
    ok(unnorm_model_set_choice(model, "start", "random_from_data"));
    double reached[12];
    for (int i = 0; i < UN_COUNT(reached); i++) {
        ok(unnorm_em_set_starts(estimator, i + 1));
        reached[i] = unnorm_report_objective(fit(estimator, model, data));
        assert_true(i == 0 || reached[i] <= reached[i - 1]);
    }
    assert_true(reached[11] < reached[0] - 1e-3);
}

/* A model whose one parameter is the number of its start. Start 0 fails, start 1 is the likeliest
 * but degenerate, and start 3 is the best of the rest. */
static unnorm_status open_script(unnorm_model *model, un_training *training, un_arena *arena,
                                 void **count) {
    (void)model, (void)training;
    *count = un_vector(arena, 1);
    return arena->status;
}

static unnorm_status start_script(void *count, unnorm_model *model, un_training *training) {
    (void)training;
    UN_TRY(un_make_array(model, 0));
    *un_values(model, 0) = (*(double *)count)++;
    return UNNORM_OK;
}

static int64_t one_statistic(const void *state, const unnorm_model *model) {
    (void)state, (void)model;
    return 1;
}

static unnorm_status expect_script(void *count, unnorm_model *model, un_training *training,
                                   double *statistics, un_em_step *step) {
    (void)count, (void)training;
    const double objectives[] = {NAN, -100, 5, 4, 6};
    step->objective = *statistics = objectives[(int)*un_values(model, 0)];
    step->degenerate = step->objective < 0;
    return UNNORM_OK;
}

TEST(a_bad_start_spoils_no_other) {
    static const char *const sizes[] = {"n_features", NULL};
    static const un_array_spec arrays[] = {{"start", UN_PARAMETER, 1, {UN_N_FEATURES}}, {0}};
    static const un_em_ops ops = {.open = open_script,
                                  .start = start_script,
                                  .count_statistics = one_statistic,
                                  .expect = expect_script};
    static const un_kind kind = {.name = "script", .sizes = sizes, .arrays = arrays, .em = &ops};
    unnorm_model *model = NULL;
    ok(un_model_create(&kind, (int64_t[UN_MAX_SIZES]){1}, &model));
    const unnorm_data *data = data_of(doubles(1), 1, 1);
    unnorm_estimator *estimator = em_for(10);
    fails(unnorm_fit(estimator, keep_model(model), data, NULL), UNNORM_ERROR_NUMERIC, "not finite");
    for (int n_starts = 2; n_starts <= 5; n_starts++) {
        ok(unnorm_em_set_starts(estimator, n_starts));
        fit(estimator, model, data);
        assert_near(*array_of(model, "start"), fmin(n_starts - 1, 3), 0);
    }
}

TEST(bic_finds_the_planted_size_and_shape) {
    enum {
        N = 900
    };
    double *rows = normals(3, 2 * N), values[20], objective = 0, aic = 0;
    for (int i = 0; i < N; i++) {
        rows[2 * i + 1] += rows[2 * i];
        rows[2 * i] += 5 * (i % 3);
    }
    const unnorm_data *data = data_of(rows, N, 2);
    unnorm_model *models[20];
    for (int i = 0; i < 20; i++)
        models[i] = mixture(2, 1 + i / 4, covariance_shapes[i % 4]);
    int64_t best = -1;
    ok(unnorm_select_model(em_for(1000), models, 20, data, UNNORM_BIC, values, &best));
    assert_int_equal(best, 2 * 4 + 1);
    ok(unnorm_objective(em_for(0), models[best], data, &objective));
    ok(unnorm_information_criterion(models[best], data, UNNORM_AIC, &aic));
    assert_near(values[best], 2 * N * objective + 11 * log(N), 1e-8);
    assert_near(aic, 2 * N * objective + 22, 1e-8);

    unnorm_model *uneven[] = {mixture(2, 1, "full"), mixture(3, 1, "full")};
    fails(unnorm_select_model(em_for(9), uneven, 2, data, UNNORM_BIC, values, &best),
          UNNORM_ERROR_ARGUMENT, "columns");
    assert_true(same_model(uneven[0], mixture(2, 1, "full")));
}

TEST(a_selection_says_what_it_passed_over) {
    enum {
        N = 100
    };
    double *rows = normals(4, N), values[3];
    un_fill(3, 40, rows);
    for (int i = N / 2; i < N; i++)
        rows[i] += 12;
    unnorm_model *models[] = {mixture(1, 3, "full"), mixture(1, 3, "tied"),
                              mixture(1, N + 1, "full")};
    unnorm_report *reports[3];
    int64_t best = -1;
    ok(unnorm_select_model_reported(em_for(1000), models, 3, data_of(rows, N, 1), UNNORM_BIC,
                                    values, &best, reports));
    assert_int_equal(best, 1);
    assert_true(values[0] < values[1] && isnan(values[2]));
    assert_true(warned(reports[0], UNNORM_WARNING_PASSED_OVER, "collapsed"));
    assert_true(warned(reports[1], UNNORM_WARNING_PASSED_OVER, "1 fit with a better score"));
    assert_true(warned(reports[2], UNNORM_WARNING_PASSED_OVER, "only 100 samples"));
    assert_true(same_model(models[2], mixture(1, N + 1, "full")));
    for (int i = 0; i < 3; i++)
        unnorm_report_free(reports[i]);

    rows[9] = INFINITY;
    fails(unnorm_select_model_reported(em_for(1000), models, 3, data_of(rows, N, 1), UNNORM_BIC,
                                       values, &best, reports),
          UNNORM_ERROR_DATA, "row 9");
    assert_null(reports[0]);
}

/* A model of two stages, whose steps never end. */
static int64_t one_stage_to_come(const unnorm_model *model) {
    (void)model;
    return 1;
}

static unnorm_status count_stage(unnorm_model *model, un_training *training) {
    (void)training;
    un_values(model, 0)[1] = un_values(model, 0)[0];
    return UNNORM_OK;
}

static unnorm_status expect_count(void *unused, unnorm_model *model, un_training *training,
                                  double *statistics, un_em_step *step) {
    (void)unused, (void)training;
    *statistics = un_values(model, 0)[0];
    step->objective = -*statistics;
    step->has_statistics = true;
    return UNNORM_OK;
}

static unnorm_status maximize_count(void *unused, unnorm_model *model, const double *statistics,
                                    un_em_step *step) {
    (void)unused, (void)step;
    un_values(model, 0)[0] = *statistics + 1;
    return UNNORM_OK;
}

TEST(a_stage_keeps_to_its_share_of_the_iterations) {
    static const char *const sizes[] = {"n_features", NULL};
    static const un_array_spec arrays[] = {{"counts", UN_PARAMETER, 1, {UN_N_FEATURES}}, {0}};
    static const un_em_ops ops = {
        .count_statistics = one_statistic, .expect = expect_count, .maximize = maximize_count};
    static const un_stage_ops stages = {one_stage_to_come, count_stage};
    static const un_kind kind = {
        .name = "stages", .sizes = sizes, .arrays = arrays, .stages = &stages, .em = &ops};
    unnorm_model *model = NULL;
    ok(un_model_create(&kind, (int64_t[UN_MAX_SIZES]){2}, &model));
    ok(unnorm_model_set(keep_model(model), "counts", doubles(2), 2));
    const unnorm_report *report = fit(em_for(10), model, data_of(doubles(2), 1, 2));
    assert_all_near(2, array_of(model, "counts"), ((double[]){10, 5}), 0);
    assert_int_equal(unnorm_report_iterations(report), 10);
}

TEST(bad_options_are_refused) {
    fails(unnorm_em_set_starts(em_for(1), 0), UNNORM_ERROR_ARGUMENT, "starts");
    fails(unnorm_em_set_least_gain(em_for(1), NAN), UNNORM_ERROR_ARGUMENT, "gain");
    unnorm_estimator *other = estimator_from(unnorm_score_matching_create);
    fails(unnorm_em_set_acceleration(other, true), UNNORM_ERROR_UNSUPPORTED, "belongs to EM");
    fails(unnorm_fit(other, mixture(1, 1, "full"), data_of(doubles(2), 2, 1), NULL),
          UNNORM_ERROR_UNSUPPORTED, "these can: EM");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_likelihood_never_falls),
        cmocka_unit_test(slow_fits_end_at_the_optimum),
        cmocka_unit_test(acceleration_beats_plain_em_given_five_times_the_passes),
        cmocka_unit_test(more_starts_never_do_worse),
        cmocka_unit_test(a_bad_start_spoils_no_other),
        cmocka_unit_test(bic_finds_the_planted_size_and_shape),
        cmocka_unit_test(a_selection_says_what_it_passed_over),
        cmocka_unit_test(a_stage_keeps_to_its_share_of_the_iterations),
        cmocka_unit_test(bad_options_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
