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

TEST(shards_agree_and_separate) {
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
    assert_true(separation(shards[0].model) > 0.95);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_start_alone_separates_heavy_and_light_tails),
        cmocka_unit_test(threads_streams_and_the_cache_change_no_bit),
        cmocka_unit_test(shards_agree_and_separate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
