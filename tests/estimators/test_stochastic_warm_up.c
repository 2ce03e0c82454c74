/* How a large fit of overcomplete ICA begins: its epochs, its start and its rough preconditioner.
 */
#include "core/optimizer.h"
#include "core/parameters.h"
#include "data/epochs.h"
#include "support/shards.h"
#include "support/testing.h"

enum {
    N = 20000,
    D = 32
};

/* Each column is normal with a random scale, and so has heavy tails. */
static double *sparse_rows(void) {
    double *rows = normals(1, 2 * N * D);
    for (int64_t i = 0; i < N * D; i++)
        rows[i] *= 0.3 + fabs(rows[N * D + i]);
    return rows;
}

static unnorm_model *overcomplete(int64_t n_features, int64_t n_filters) {
    unnorm_model *model = NULL;
    ok(unnorm_overcomplete_ica_create(n_features, 0, n_filters, &model));
    return keep_model(model);
}

static unnorm_status count_rows(const void *state, const un_tile *tile, double *counts) {
    (void)state;
    for (int64_t i = 0; i < tile->n_rows; i++)
        counts[llround(((const double *)tile->x)[i])] += ((const double *)tile->weights)[i];
    return UNNORM_OK;
}

/* The rows are wide, so that the pool is filled several times in an epoch. */
TEST(each_epoch_has_each_row_once) {
    enum {
        N_ROWS = 1003,
        N_COLS = 1500,
        N_BATCHES = 7
    };
    double *rows = doubles(N_ROWS * N_COLS), *shares = doubles(N_ROWS);
    for (int64_t i = 0; i < N_ROWS; i++)
        un_fill(N_COLS, (double)i, rows + i * N_COLS);
    const un_summand summand = {.add = count_rows, .length = N_ROWS};
    for (int64_t budget = 0; budget <= 16000000; budget += 8000000) {
        UN_ARENA(arena);
        un_dataset dataset = un_dataset_of(data_of(rows, N_ROWS, N_COLS));
        ok(un_validate_rows(&dataset, &arena));
        dataset.cache_budget = budget;
        un_view whole = un_view_of(&dataset, (un_map){0}, UNNORM_DOUBLE), *batch = NULL;
        un_epochs epochs;
        ok(un_epochs_start(&epochs, &whole, N_ROWS, N_BATCHES, un_random_seeded(3), &arena));
        double *counts = doubles(N_ROWS);
        for (int epoch = 1; epoch <= 2; epoch++) {
            for (int i = 0; i < N_BATCHES; i++) {
                ok(un_epochs_next(&epochs, &batch));
                ok(un_sum_rows(batch, &summand, shares));
                un_add_scaled(N_ROWS, batch->dataset->total_weight, shares, counts);
            }
            for (int64_t i = 0; i < N_ROWS; i++)
                assert_near(counts[i], epoch, 1e-12);
        }
    }
}

TEST(epochs_that_fit_in_the_pool_read_a_stream_once) {
    enum {
        N_ROWS = 100,
        N_BATCHES = 4
    };
    const double *rows = normals(1, N_ROWS);
    UN_ARENA(arena);
    un_dataset dataset = un_dataset_of(stream_of(rows, NULL, N_ROWS, 1, 7));
    ok(un_validate_rows(&dataset, &arena));
    const int64_t passes_before = dataset.n_passes;
    un_view whole = un_view_of(&dataset, (un_map){0}, UNNORM_DOUBLE), *batch = NULL;
    un_epochs epochs;
    ok(un_epochs_start(&epochs, &whole, N_ROWS, N_BATCHES, un_random_seeded(3), &arena));
    for (int i = 0; i < 3 * N_BATCHES; i++)
        ok(un_epochs_next(&epochs, &batch));
    assert_false(epochs.is_cached);
    assert_int_equal(dataset.n_passes - passes_before, 1);
}

TEST(the_rough_preconditioner_is_near_the_exact_one) {
    enum {
        M = 19,
        K = 140
    };
    unnorm_model *model = overcomplete(M, K);
    fit(matching_for(0), model, data_of(normals(1, 100 * M), 100, M));
    double *alpha = normals(2, K);
    for (int k = 0; k < K; k++)
        alpha[k] = exp(alpha[k]);
    ok(unnorm_model_set(model, "filter_weights", alpha, K));
    const int64_t n = un_free_length(model);
    double *x = doubles(n), *exact = doubles(n), *rough = doubles(n);
    un_pack(model, x);
    un_free_gradient(model, x, normals(3, n), exact);
    ok(model->kind->optimizer->precondition_once(model, exact, rough));

    UN_ARENA(arena);
    un_preconditioner preconditioner = {doubles(n)};
    ok(model->kind->optimizer->preconditioner(model, &arena, &preconditioner));
    for (int64_t i = 0; i < n; i++)
        exact[i] *= preconditioner.diagonal[i];
    preconditioner.correct(preconditioner.state, exact);
    un_add_scaled(n, -1, exact, rough);
    assert_true(un_norm(n, rough) < 1e-3 * un_norm(n, exact));
}

TEST(the_sparse_frame_finds_planted_sources) {
    const unnorm_data *data = data_of(sparse_rows(), N, D);
    unnorm_model *model = overcomplete(D, D);
    ok(unnorm_model_set_choice(model, "input", "identity"));
    fit(matching_for(0), model, data);
    UN_ARENA(arena);
    un_dataset dataset = un_dataset_of(data);
    ok(un_validate_rows(&dataset, &arena));
    un_view whole = un_view_of(&dataset, (un_map){0}, UNNORM_FLOAT);
    un_epochs epochs;
    ok(un_epochs_start(&epochs, &whole, N, 10, un_random_seeded(3), &arena));
    ok(model->kind->optimizer->improve_start(model, &epochs));
    double *w = doubles(un_free_length(model));
    un_pack(model, w);
    for (int64_t k = 0; k < D; k++)
        assert_true(un_largest(D, w + k * D) > 0.9);
}

/* A warm start from the default one takes no warm-up. */
TEST(the_first_iteration_outruns_fifteen_plain_ones) {
    const unnorm_data *data = data_of(sparse_rows(), N, D);
    unnorm_model *model = overcomplete(D, 48), *plain = overcomplete(D, 48);
    const unnorm_report *report = fit(matching_for(1), model, data);
    double trace[2];
    ok(unnorm_report_trace(report, trace, 2));
    assert_near(trace[1], matching_loss(model, data), 1e-4);

    fit(matching_for(0), plain, data);
    assert_near(trace[0], matching_loss(plain, data), 1e-4);
    unnorm_estimator *warm = matching_for(15);
    ok(unnorm_estimator_set_warm_start(warm, 1));
    assert_true(trace[1] < unnorm_report_objective(fit(warm, plain, data)));
}

TEST(threads_streams_and_the_cache_change_no_bits) {
    const double *rows = sparse_rows();
    unnorm_estimator *estimator = matching_for(1);
    unnorm_model *plain = overcomplete(D, 130), *other = overcomplete(D, 130);
    ok(unnorm_set_threads(1));
    fit(estimator, plain, data_of(rows, N, D));
    ok(unnorm_set_threads(3));
    ok(unnorm_estimator_set_cache_budget(estimator, 0));
    fit(estimator, other, stream_of(rows, NULL, N, D, 777));
    ok(unnorm_set_threads(0));
    assert_true(same_model(plain, other));
}

/* Only one of the shards may keep its batches. */
TEST(shards_agree_though_their_caches_differ) {
    const double *rows = sparse_rows();
    const unnorm_data *all = data_of(rows, N, D);
    unnorm_estimator *uncached = matching_for(1);
    ok(unnorm_estimator_set_cache_budget(uncached, 0));
    unnorm_model *whole = overcomplete(D, 48);
    fit(matching_for(1), whole, all);
    shard shards[] = {
        {matching_for(1), overcomplete(D, 48), data_of(rows, 1000, D)},
        {uncached, overcomplete(D, 48), stream_of(rows + 1000 * D, NULL, N - 1000, D, 777)}};
    fit_together(2, shards, 1);
    ok(shards[0].status);
    assert_true(same_model(shards[0].model, shards[1].model));
    assert_near(matching_loss(shards[0].model, all), matching_loss(whole, all), 1e-2);
}

TEST(a_weight_of_two_is_a_repeated_row) {
    const double *rows = sparse_rows();
    double *weights = doubles(N), *repeated = doubles(N * D);
    for (int64_t i = 0; i < N; i++) {
        weights[i] = i % 2 == 0 ? 2 : 0;
        un_copy(D, rows + (i - i % 2) * D, repeated + i * D);
    }
    unnorm_model *by_weight = overcomplete(D, 48), *by_repeat = overcomplete(D, 48);
    const unnorm_data *data = data_of(repeated, N, D);
    fit(matching_for(1), by_weight, stream_of(rows, weights, N, D, 777));
    fit(matching_for(1), by_repeat, data);
    assert_near(matching_loss(by_weight, data), matching_loss(by_repeat, data), 1e-3);
}

static unnorm_status count_down(void *polls_left) {
    return --*(int64_t *)polls_left == 0 ? UNNORM_CANCELLED : UNNORM_OK;
}

TEST(cancelling_the_warm_up_leaves_the_start) {
    const unnorm_data *data = data_of(sparse_rows(), N, D);
    unnorm_model *model = overcomplete(D, 48), *start = overcomplete(D, 48);
    int64_t polls_left = 80;
    unnorm_set_interrupt(count_down, &polls_left);
    const unnorm_report *report = fit(matching_for(5), model, data);
    unnorm_set_interrupt(NULL, NULL);
    assert_int_equal(unnorm_report_stop(report), UNNORM_STOP_CANCELLED);
    assert_int_equal(unnorm_report_iterations(report), 0);
    fit(matching_for(0), start, data);
    assert_near(matching_loss(model, data), matching_loss(start, data), 1e-10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_epoch_has_each_row_once),
        cmocka_unit_test(epochs_that_fit_in_the_pool_read_a_stream_once),
        cmocka_unit_test(the_rough_preconditioner_is_near_the_exact_one),
        cmocka_unit_test(the_sparse_frame_finds_planted_sources),
        cmocka_unit_test(the_first_iteration_outruns_fifteen_plain_ones),
        cmocka_unit_test(threads_streams_and_the_cache_change_no_bits),
        cmocka_unit_test(shards_agree_though_their_caches_differ),
        cmocka_unit_test(a_weight_of_two_is_a_repeated_row),
        cmocka_unit_test(cancelling_the_warm_up_leaves_the_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
