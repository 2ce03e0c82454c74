/* The start from minibatches, on sources that share their variance. */
#include "numeric/blas.h"
#include "support/shards.h"
#include "support/testing.h"

enum {
    D = 32,
    N_ROWS = 4800
};

static const double *mixing(void) {
    return normals(3, D * D);
}

/* The first sources are uniform. The rest are Laplacian, times a scale that is common to a row. */
static double *mix(int n_light) {
    double *sources = normals(1, N_ROWS * D), *scales = normals(2, N_ROWS);
    un_random random = un_random_seeded(4);
    for (int i = 0; i < N_ROWS * D; i++) {
        const double p = un_random_uniform(&random);
        sources[i] = i % D < n_light ? sqrt(12) * (p - 0.5)
                                     : copysign(log(p), sources[i]) * exp(0.6 * scales[i / D]) / 2;
    }
    double *rows = doubles(N_ROWS * D);
    un_gemm_f64(UN_A_BT, N_ROWS, D, D, sources, mixing(), 0, rows);
    return rows;
}

static unnorm_model *ica(void) {
    unnorm_model *model = NULL;
    ok(unnorm_ica_create(D, D, &model));
    return keep_model(model);
}

static unnorm_estimator *start_only(void) {
    unnorm_estimator *estimator = estimator_from(unnorm_likelihood_create);
    ok(unnorm_estimator_set_max_iterations(estimator, 0));
    return estimator;
}

/* The least cosine between a found source and its nearest true one. */
static double separation(const unnorm_model *model) {
    double product[D * D], least = 1;
    un_gemm_f64(UN_A_B, D, D, D, array_of(model, "filters"), mixing(), 0, product);
    for (int k = 0; k < D; k++)
        least = fmin(least, un_largest(D, product + k * D) / un_norm(D, product + k * D));
    return least;
}

TEST(the_start_alone_separates_heavy_and_light_tails) {
    for (int n_light = 0; n_light <= 6; n_light += 6) {
        unnorm_model *model = ica();
        fit(start_only(), model, data_of(mix(n_light), N_ROWS, D));
        assert_true(separation(model) > 0.95);
        const double *light = array_of(model, "light_tails");
        assert_near(un_dot(D, light, light), n_light, 0);
    }
}

TEST(threads_streams_and_the_cache_change_no_bit) {
    const double *rows = mix(0);
    const int64_t n_threads = unnorm_threads();
    unnorm_model *plain = ica(), *streamed = ica();
    unnorm_estimator *estimator = start_only();
    ok(unnorm_set_threads(1));
    fit(estimator, plain, data_of(rows, N_ROWS, D));
    ok(unnorm_set_threads(3));
    ok(unnorm_estimator_set_cache_budget(estimator, 0));
    fit(estimator, streamed, stream_of(rows, NULL, N_ROWS, D, 333));
    ok(unnorm_set_threads(n_threads));
    assert_true(same_model(plain, streamed));
}

static void assert_same_filters(const unnorm_model *a, const unnorm_model *b) {
    assert_all_near(D * D, array_of(a, "whitened_filters"), array_of(b, "whitened_filters"), 1e-4);
}

TEST(weights_are_frequencies) {
    const double *rows = mix(0);
    double *weights = doubles(N_ROWS), *repeats = doubles(3 * N_ROWS * D);
    int64_t n_repeats = 0;
    for (int64_t i = 0; i < N_ROWS; i++) {
        weights[i] = (double)(i % 4);
        for (int copy = 0; copy < i % 4; copy++)
            un_copy(D, rows + i * D, repeats + D * n_repeats++);
    }
    unnorm_model *weighted = ica(), *repeated = ica();
    fit(start_only(), weighted, stream_of(rows, weights, N_ROWS, D, 333));
    fit(start_only(), repeated, data_of(repeats, n_repeats, D));
    assert_same_filters(weighted, repeated);
}

TEST(a_repeated_block_of_rows_is_sampled_throughout) {
    enum {
        N_COPIES = 12
    };
    const double *rows = mix(0);
    double *copies = doubles(N_COPIES * N_ROWS * D);
    for (int64_t copy = 0; copy < N_COPIES; copy++)
        un_copy(N_ROWS * D, rows, copies + copy * N_ROWS * D);
    unnorm_model *model = ica();
    fit(start_only(), model, data_of(copies, N_COPIES * N_ROWS, D));
    assert_true(separation(model) > 0.95);
}

/* Four sources are Gaussian but for the common scale, so that many optima are alike. */
TEST(rounding_does_not_choose_among_optima) {
    double *rows = normals(1, N_ROWS * D), *scales = normals(2, N_ROWS), *thirds = doubles(N_ROWS);
    for (int64_t i = 0; i < N_ROWS * D; i++)
        rows[i] *= exp(0.6 * scales[i / D]) * (i % D < 4 ? 1 : fabs(rows[i]));
    un_fill(N_ROWS, 1.0 / 3, thirds);
    unnorm_model *plain = ica(), *rounded = ica();
    fit(start_only(), plain, data_of(rows, N_ROWS, D));
    fit(start_only(), rounded, stream_of(rows, thirds, N_ROWS, D, 333));
    assert_same_filters(plain, rounded);
}

TEST(shards_agree_with_one_process) {
    const double *rows = mix(0);
    const unnorm_estimator *estimator = start_only();
    shard shards[] = {{estimator, ica(), data_of(rows, 1003, D)},
                      {estimator, ica(), data_of(rows, 0, D)},
                      {estimator, ica(), data_of(rows + 1003 * D, N_ROWS - 1003, D)}};
    fit_together(3, shards, true);
    for (int i = 0; i < 3; i++) {
        ok(shards[i].status);
        assert_true(same_model(shards[i].model, shards[0].model));
    }
    unnorm_model *alone = ica();
    fit(estimator, alone, data_of(rows, N_ROWS, D));
    assert_same_filters(shards[0].model, alone);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_start_alone_separates_heavy_and_light_tails),
        cmocka_unit_test(threads_streams_and_the_cache_change_no_bit),
        cmocka_unit_test(weights_are_frequencies),
        cmocka_unit_test(a_repeated_block_of_rows_is_sampled_throughout),
        cmocka_unit_test(rounding_does_not_choose_among_optima),
        cmocka_unit_test(shards_agree_with_one_process),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
