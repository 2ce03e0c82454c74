/* The search among mixtures whose fits start from one another's, and the ICL. */
#include "support/allocations.h"
#include "support/mixtures.h"

enum {
    N = 600,
    N_SHAPES = 5,
    N_MODELS = 5 * N_SHAPES,
    PLANTED = 2 * N_SHAPES + 3 /* Three components, VEV. */
};

static const char *const shapes[N_SHAPES] = {"EII", "VVI", "EEE", "VEV", "VVV"};

/* One elongated cluster, turned and scaled in three ways. */
static double *turned_clusters(int64_t n_rows) {
    double *rows = normals(1, 2 * n_rows);
    for (int64_t i = 0; i < n_rows; i++) {
        const double k = (double)(i % 3), x = (1 + k) * rows[2 * i],
                     y = (1 + k) * rows[2 * i + 1] / 4;
        rows[2 * i] = cos(k) * x - sin(k) * y + 4 * k;
        rows[2 * i + 1] = sin(k) * x + cos(k) * y;
    }
    return rows;
}

typedef struct outcome {
    unnorm_model *models[N_MODELS];
    unnorm_report *reports[N_MODELS];
    double values[N_MODELS];
    int64_t best;
} outcome;

static outcome *blank_models(void) {
    outcome *o = zeroed(1, sizeof *o);
    for (int i = 0; i < N_MODELS; i++)
        o->models[i] = mixture(2, 1 + i / N_SHAPES, shapes[i % N_SHAPES]);
    return o;
}

static unnorm_status search(const unnorm_estimator *estimator, const unnorm_data *data,
                            int64_t first, int64_t count, outcome *o) {
    return unnorm_search_models(estimator, o->models + first, count, data, UNNORM_BIC, o->values,
                                &o->best, o->reports);
}

static void free_reports(outcome *o) {
    for (int i = 0; i < N_MODELS; i++) {
        unnorm_report_free(o->reports[i]);
        o->reports[i] = NULL;
    }
}

TEST(it_makes_the_choice_of_separate_fits_and_marks_those_left_short) {
    const unnorm_data *data = data_of(turned_clusters(N), N, 2);
    outcome *found = blank_models(), *separate = blank_models();
    ok(search(em_for(1000), data, 0, N_MODELS, found));
    ok(unnorm_select_model(em_for(1000), separate->models, N_MODELS, data, UNNORM_BIC,
                           separate->values, &separate->best));
    assert_int_equal(found->best, PLANTED);
    assert_int_equal(separate->best, PLANTED);
    assert_near(found->values[PLANTED], separate->values[PLANTED], 1e-6);
    int n_short = 0;
    for (int i = 0; i < N_MODELS; i++) {
        double value = 0;
        ok(unnorm_information_criterion(found->models[i], data, UNNORM_BIC, &value));
        assert_near(found->values[i], value, 0);
        const bool is_short = warned(found->reports[i], UNNORM_WARNING_NOT_CONVERGED, "left short");
        assert_int_equal(is_short, unnorm_report_stop(found->reports[i]) != UNNORM_STOP_CONVERGED);
        assert_true(!is_short || value > found->values[PLANTED] + 10);
        n_short += is_short;
    }
    assert_true(n_short > 0);
    free_reports(found);
}

TEST(threads_and_streams_change_no_bit) {
    enum {
        MANY = 9000
    };
    const double *rows = turned_clusters(MANY);
    outcome *alone = blank_models(), *together = blank_models();
    ok(unnorm_set_threads(1));
    ok(search(em_for(1000), data_of(rows, MANY, 2), PLANTED, 4, alone));
    ok(unnorm_set_threads(3));
    ok(search(em_for(1000), stream_of(rows, NULL, MANY, 2, 700), PLANTED, 4, together));
    ok(unnorm_set_threads(0));
    for (int i = 0; i < N_MODELS; i++)
        assert_true(same_model(alone->models[i], together->models[i]));
    free_reports(alone);
    free_reports(together);
}

TEST(a_given_start_is_kept) {
    const double means[] = {8, 0, 4, 0, 0, 0};
    outcome *o = blank_models();
    ok(unnorm_model_set(o->models[PLANTED], "means", means, 6));
    ok(search(em_for(1000), data_of(turned_clusters(N), N, 2), PLANTED - 1, 2, o));
    assert_all_near(6, array_of(o->models[PLANTED], "means"), means, 0.5);
    free_reports(o);
}

static unnorm_status cancel_late(void *user, int64_t iteration, double objective,
                                 const unnorm_model *model) {
    (void)iteration, (void)objective, (void)model;
    return ++*(int *)user > 40 ? UNNORM_CANCELLED : UNNORM_OK;
}

TEST(a_search_that_fails_changes_nothing) {
    double *rows = turned_clusters(N);
    outcome *o = blank_models();
    unnorm_estimator *estimator = em_for(1000);
    int n_calls = 0;
    ok(unnorm_estimator_set_progress(estimator, cancel_late, &n_calls));
    fails(search(estimator, data_of(rows, N, 2), 0, N_MODELS, o), UNNORM_CANCELLED, "cancelled");
    fails(search(em_for(9), data_of(rows, 2, 2), PLANTED, 5, o), UNNORM_ERROR_DATA, "2 samples");
    fails(search(em_for(9), data_of(rows, N / 2, 4), 0, 3, o), UNNORM_ERROR_ARGUMENT, "columns");
    rows[19] = INFINITY;
    fails(search(em_for(9), data_of(rows, N, 2), 0, N_MODELS, o), UNNORM_ERROR_DATA, "row 9");
    const outcome *blank = blank_models();
    for (int i = 0; i < N_MODELS; i++)
        assert_true(same_model(o->models[i], blank->models[i]) && !o->reports[i]);
}

TEST(a_failed_allocation_leaves_nothing_behind) {
    const unnorm_data *data = data_of(turned_clusters(30), 30, 2);
    const unnorm_estimator *estimator = em_for(2);
    outcome *o = blank_models();
    ok(unnorm_set_threads(1));
    for (int64_t refuse = 0; refuse < 1500; refuse += 1 + refuse / 100) {
        watch_allocations(refuse);
        const unnorm_status status = search(estimator, data, 3, 6, o);
        const allocation_tally tally = stop_watching();
        fails(status, UNNORM_ERROR_MEMORY, "memory");
        assert_int_equal(tally.n_held, 0);
    }
    ok(unnorm_set_threads(0));
}

TEST(the_icl_adds_the_doubt_about_each_row) {
    double *rows = blanked(1, 0.1, 2 * N, turned_clusters(N)), icl = 0, expected = 0;
    const unnorm_data *data = data_of(rows, N, 2);
    unnorm_model *model = mixture(2, 3, "EVE");
    fit(em_for(20), model, data);
    ok(unnorm_information_criterion(model, data, UNNORM_ICL, &icl));
    ok(unnorm_information_criterion(model, data, UNNORM_BIC, &expected));
    const double *responsibilities = transformed(model, data, N);
    for (int i = 0; i < N; i++)
        expected -= 2 * log(un_largest(3, responsibilities + 3 * i));
    assert_near(icl, expected, 1e-8);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_makes_the_choice_of_separate_fits_and_marks_those_left_short),
        cmocka_unit_test(threads_and_streams_change_no_bit),
        cmocka_unit_test(a_given_start_is_kept),
        cmocka_unit_test(a_search_that_fails_changes_nothing),
        cmocka_unit_test(a_failed_allocation_leaves_nothing_behind),
        cmocka_unit_test(the_icl_adds_the_doubt_about_each_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
