/* Learning from one batch at a time. */
#include <unnorm/factor_mixture.h>
#include <unnorm/online.h>

#include "core/model.h"
#include "support/allocations.h"
#include "support/mixtures.h"

enum {
    D = 3,
    N_KINDS = 6
};

static unnorm_model *model_of_kind(int kind) {
    if (kind < 2)
        return kind ? student_mixture(D, 2, "diag") : with_outliers(mixture(D, 2, "VEV"));
    unnorm_model *model = NULL;
    ok(kind == 2   ? unnorm_factor_mixture_create(D, 2, 1, &model)
       : kind == 3 ? unnorm_pca_create(D, 1, &model)
       : kind == 4 ? unnorm_factor_analysis_create(D, 1, &model)
                   : unnorm_sparse_coding_create(D, 2, &model));
    return keep_model(model);
}

/* Says whether any batch was warned of as out of order. */
static bool learn(unnorm_model *model, const double *rows, int64_t n_rows, int64_t size) {
    const unnorm_estimator *estimator = em_for(20);
    bool is_out_of_order = false;
    for (int64_t first = 0; first < n_rows; first += size) {
        unnorm_report *report = NULL;
        const unnorm_data *batch = data_of(rows + first * D, un_min(size, n_rows - first), D);
        ok(unnorm_partial_fit(estimator, model, batch, &report));
        is_out_of_order |= warned(report, UNNORM_WARNING_MISMATCH, "not in random order");
        unnorm_report_free(report);
    }
    return is_out_of_order;
}

static double shortfall(const unnorm_model *model, const double *rows, int64_t n_rows) {
    const unnorm_data *data = data_of(rows, n_rows, D);
    unnorm_model *whole = NULL;
    double objective = 0;
    ok(unnorm_model_clone(model, &whole));
    ok(unnorm_objective(em_for(1), model, data, &objective));
    return objective - unnorm_report_objective(fit(em_for(100), keep_model(whole), data));
}

static unnorm_model *reloaded(const unnorm_model *model) {
    const int64_t length = unnorm_model_byte_count(model);
    void *bytes = zeroed(length, 1);
    unnorm_model *loaded = NULL;
    ok(unnorm_model_to_bytes(model, bytes, length));
    ok(unnorm_model_from_bytes(bytes, length, &loaded));
    return keep_model(loaded);
}

TEST(steps_carry_a_small_fit_to_the_planted_one) {
    const int64_t n = 3000;
    const double *rows = blanked(2, 0.05, n * D, clustered_rows(1, n, D, 2, 3));
    for (int kind = 0; kind < N_KINDS; kind++) {
        unnorm_model *model = model_of_kind(kind);
        fit(em_for(100), model, data_of(rows, 100, D));
        assert_false(learn(model, rows + 100 * D, n - 100, 100));
        assert_near(unnorm_model_weight_seen(model), (double)n, 0);
        assert_true(shortfall(model, rows, n) < 0.02);
    }
}

TEST(a_loaded_model_carries_on_to_the_same_bits) {
    const double *rows = blanked(2, 0.05, 130 * D, clustered_rows(1, 130, D, 2, 3));
    for (int kind = 0; kind < N_KINDS; kind++) {
        unnorm_model *model = model_of_kind(kind);
        learn(model, rows, 100, 100);
        unnorm_model *twin = reloaded(model);
        learn(model, rows + 100 * D, 30, 10);
        learn(twin, rows + 100 * D, 30, 10);
        assert_true(same_model(model, twin));
    }
}

TEST(moments_give_the_full_fit) {
    const double *rows = clustered_rows(1, 50, D, 2, 3);
    for (int kind = 3; kind <= 4; kind++) {
        unnorm_model *model = model_of_kind(kind);
        learn(model, rows, 50, 1);
        assert_near(shortfall(model, rows, 50), 0, 1e-6);
    }
}

TEST(a_planted_cluster_that_comes_late_is_found_and_warned_of) {
    const int64_t n = 15000;
    double *rows = normals(1, n * D);
    for (int64_t i = 12000; i < n; i++)
        rows[i * D + 1] += 8;
    unnorm_model *model = mixture(D, 2, "diag");
    assert_true(learn(model, rows, n, 3000));
    assert_true(shortfall(model, rows, n) < 0.02);
    assert_true(unnorm_model_byte_count(model) < 8192 * 8 * (D + 5));
}

TEST(too_few_rows_wait_for_more) {
    const double *rows = clustered_rows(1, 60, D, 2, 3);
    unnorm_model *model = mixture(D, 2, "diag");
    unnorm_report *report = NULL;
    ok(unnorm_partial_fit(em_for(20), model, data_of(rows, 1, D), &report));
    assert_int_equal(unnorm_report_stop(report), UNNORM_STOP_NONE);
    assert_true(warned(report, UNNORM_WARNING_SAMPLE_SIZE, "only 1 sample"));
    unnorm_report_free(report);
    fails(unnorm_model_drop_history(model), UNNORM_ERROR_STATE, "fit it");
    model = reloaded(model);
    learn(model, rows + D, 59, 59);
    assert_near(shortfall(model, rows, 60), 0, 1e-3);
}

TEST(a_failed_allocation_changes_nothing) {
    const double *rows = clustered_rows(1, 100, D, 2, 3);
    const unnorm_estimator *estimator = em_for(2);
    const unnorm_data *batch = data_of(rows, 1, D);
    for (int kind = 1; kind < N_KINDS; kind += 2) {
        unnorm_model *model = model_of_kind(kind);
        learn(model, rows, 100, 100);
        const unnorm_model *before = reloaded(model);
        for (int64_t refused = 0;; refused++) {
            watch_allocations(refused);
            const unnorm_status status = unnorm_partial_fit(estimator, model, batch, NULL);
            const allocation_tally tally = stop_watching();
            if (status == UNNORM_OK)
                break;
            assert_int_equal(status, UNNORM_ERROR_MEMORY);
            assert_int_equal(tally.n_held, 0);
            assert_true(same_model(model, before));
        }
    }
}

/* The last numbers are a held row's, or a covariance's. */
static void damage_each_number(unnorm_model *model, const unnorm_data *batch) {
    const double values[] = {NAN, -2, 0, 1, 1e300};
    const unnorm_estimator *estimator = em_for(1);
    for (int64_t i = 1; i < model->history_length; i++) {
        if (i > 20 && i < model->history_length - 5)
            continue;
        for (int64_t v = 0; v < UN_COUNT(values); v++) {
            unnorm_model *damaged = NULL;
            ok(unnorm_model_clone(model, &damaged));
            damaged->history[i] = values[v];
            const unnorm_status status = unnorm_partial_fit(estimator, damaged, batch, NULL);
            if (isnan(values[v]) && (i < 17 || i >= model->history_length - 4))
                fails(status, UNNORM_ERROR_STATE, "is damaged");
            double objective = 0;
            if (status == UNNORM_OK &&
                unnorm_objective(estimator, damaged, batch, &objective) == UNNORM_OK)
                assert_false(isnan(objective));
            unnorm_model_free(damaged);
        }
    }
}

TEST(a_damaged_history_is_refused_or_usable) {
    const double *rows = clustered_rows(1, 40, D, 2, 3);
    const unnorm_data *batch = data_of(rows + 39 * D, 1, D);
    for (int kind = 0; kind < N_KINDS; kind++) {
        unnorm_model *waiting = model_of_kind(kind), *stepping = model_of_kind(kind);
        learn(waiting, rows, 1, 1);
        damage_each_number(waiting, batch);
        fit(em_for(5), stepping, data_of(rows, 30, D));
        learn(stepping, rows + 30 * D, 9, 9);
        damage_each_number(stepping, batch);
    }
}

/* Release 1.0 refuses a name that it does not know, and anything between the text and checksum. */
TEST(a_plain_fit_saves_its_weight_and_nothing_that_the_first_release_lacks) {
    unnorm_model *model = mixture(D, 2, "diag");
    fit(em_for(5), model, data_of(clustered_rows(1, 30, D, 2, 3), 30, D));
    ok(unnorm_model_set_text(model, "end"));
    const int64_t length = unnorm_model_byte_count(model);
    char *bytes = zeroed(length, 1);
    ok(unnorm_model_to_bytes(model, bytes, length));
    assert_string_equal(bytes + length - 8 - sizeof "end", "end");
    for (int64_t i = 0; i < length - 8; i++)
        assert_true(strncmp(bytes + i, "outlier", 7) != 0);
    assert_near(unnorm_model_weight_seen(reloaded(model)), 30, 0);
}

TEST(what_cannot_learn_from_batches_is_refused) {
    const unnorm_data *data = data_of(normals(1, 30 * D), 30, D);
    unnorm_model *ica = NULL;
    unnorm_data *moments = NULL;
    ok(unnorm_ica_create(D, D, &ica));
    ok(unnorm_data_from_covariance((double[]){1, 0, 0, 0, 1, 0, 0, 0, 1}, NULL, D, 10, &moments));
    const unnorm_status refused = UNNORM_ERROR_UNSUPPORTED;
    fails(unnorm_partial_fit(em_for(1), keep_model(ica), data, NULL), refused, "to a stream");
    fails(unnorm_partial_fit(estimator_from(unnorm_nce_create), model_of_kind(3), data, NULL),
          refused, "needs EM");
    fails(unnorm_partial_fit(em_for(1), model_of_kind(3), keep_data(moments), NULL), refused,
          "must be rows");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steps_carry_a_small_fit_to_the_planted_one),
        cmocka_unit_test(a_loaded_model_carries_on_to_the_same_bits),
        cmocka_unit_test(moments_give_the_full_fit),
        cmocka_unit_test(a_planted_cluster_that_comes_late_is_found_and_warned_of),
        cmocka_unit_test(too_few_rows_wait_for_more),
        cmocka_unit_test(a_failed_allocation_changes_nothing),
        cmocka_unit_test(a_damaged_history_is_refused_or_usable),
        cmocka_unit_test(a_plain_fit_saves_its_weight_and_nothing_that_the_first_release_lacks),
        cmocka_unit_test(what_cannot_learn_from_batches_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
