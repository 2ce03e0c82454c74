/* Errors for grouped rows. Copies of a row within one group add nothing to what is known. */
#include "support/routes.h"
#include "support/shards.h"

enum {
    G = 300,
    COPIES = 3,
    N = G * COPIES
};

/* Each group's copies are adjacent, or else G apart. */
static double *repeated(const double *rows, int64_t d, bool adjacent, int64_t *labels) {
    double *all = doubles(N * d);
    for (int64_t i = 0; i < N; i++) {
        const int64_t group = adjacent ? i / COPIES : i % G;
        un_copy(d, rows + group * d, all + i * d);
        labels[i] = (group % 2 ? 1 : -1) * (group << 33U);
    }
    return all;
}

static void assert_covariance(const unnorm_model *found, const unnorm_model *plain,
                              double tolerance) {
    const int64_t length = length_of(plain, "coefficient_covariance");
    double *expected = array_of(plain, "coefficient_covariance");
    double *covariance = array_of(found, "coefficient_covariance");
    const double unit = un_largest(length, expected);
    un_scale(length, G / (G - 1.0) / unit, expected);
    un_scale(length, 1 / unit, covariance);
    assert_all_near(length, covariance, expected, tolerance);
    assert_near(*array_of(found, "n_groups"), G, 0);
}

TEST(labels_blocks_and_streams_discount_copies) {
    FOR_EACH_ROUTE(r) {
        const double *rows = rows_of(r, G);
        const unnorm_model *plain = fitted_by(r, data_of(rows, G, r->d));
        int64_t *labels = zeroed(N, sizeof *labels);
        unnorm_data *blocks = stream_of(repeated(rows, r->d, true, labels), NULL, N, r->d, 41);
        ok(unnorm_data_set_block_length(blocks, COPIES));
        assert_covariance(fitted_by(r, blocks), plain, r->tolerance);

        unnorm_data *scattered = data_of(repeated(rows, r->d, false, labels), N, r->d);
        ok(unnorm_data_set_groups(scattered, labels, N));
        const unnorm_model *grouped = fitted_by(r, scattered);
        assert_covariance(grouped, plain, r->tolerance);
        const unnorm_estimator *estimator = estimator_from(r->method);
        assert_near(criterion_of(estimator, grouped, scattered).penalty,
                    criterion_of(estimator, plain, data_of(rows, G, r->d)).penalty * N / (G - 1.0),
                    r->tolerance);
    }
}

TEST(a_weight_repeats_a_row_within_its_group_and_0_drops_the_group) {
    const route *r = ROUTES;
    const double *rows = rows_of(r, G + 50);
    double *weights = doubles(G + 50);
    un_fill(G, COPIES, weights);
    unnorm_data *data = data_of(rows, G + 50, r->d);
    ok(unnorm_data_set_weights(data, weights, G + 50));
    ok(unnorm_data_set_block_length(data, 1));
    assert_covariance(fitted_by(r, data), fitted_by(r, data_of(rows, G, r->d)), r->tolerance);
}

TEST(groups_may_span_shards) {
    const route *r = ROUTES;
    const int64_t cuts[] = {0, 100, 100, 500, N};
    for (int adjacent = 0; adjacent < 2; adjacent++) {
        int64_t *labels = zeroed(N, sizeof *labels);
        const double *rows = repeated(rows_of(r, G), r->d, adjacent, labels);
        shard shards[4];
        for (int i = 0; i < 4; i++) {
            const int64_t n = cuts[i + 1] - cuts[i];
            shards[i] =
                (shard){closed_form(), model_of(r), data_of(rows + cuts[i] * r->d, n, r->d)};
            ok(adjacent ? unnorm_data_set_block_length(shards[i].data, COPIES)
                        : unnorm_data_set_groups(shards[i].data, labels + cuts[i], n));
        }
        fit_together(4, shards, true);
        for (int i = 0; i < 4; i++) {
            ok(shards[i].status);
            assert_covariance(shards[i].model, fitted_by(r, data_of(rows_of(r, G), G, r->d)), 1e-9);
        }
    }
}

TEST(threads_change_no_bit) {
    unnorm_data *data = data_of(chain(1, 30000, 3), 30000, 3);
    ok(unnorm_data_set_block_length(data, 77));
    ok(unnorm_set_threads(1));
    const unnorm_model *serial = fitted_by(ROUTES, data);
    ok(unnorm_set_threads(5));
    assert_true(same_model(serial, fitted_by(ROUTES, data)));
    ok(unnorm_set_threads(0));
}

TEST(few_or_unused_groups_are_reported) {
    unnorm_data *data = data_of(chain(2, N, 2), N, 2);
    unnorm_model *model = family(2, "gaussian", 0);
    unnorm_estimator *estimator = closed_form();
    ok(unnorm_data_set_block_length(data, N));
    fails(unnorm_fit(estimator, model, data, NULL), UNNORM_ERROR_DATA, "one group");
    ok(unnorm_data_set_block_length(data, N / 10));
    assert_true(warned(fit(estimator, model, data), UNNORM_WARNING_SAMPLE_SIZE, "10 groups"));
    ok(unnorm_closed_form_set_standard_errors(estimator, UNNORM_NEVER));
    assert_true(warned(fit(estimator, model, data), UNNORM_WARNING_MISMATCH, "grouping the rows"));
    fails(unnorm_data_set_block_length(data, -1), UNNORM_ERROR_ARGUMENT, "block length");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(labels_blocks_and_streams_discount_copies),
        cmocka_unit_test(a_weight_repeats_a_row_within_its_group_and_0_drops_the_group),
        cmocka_unit_test(groups_may_span_shards),
        cmocka_unit_test(threads_change_no_bit),
        cmocka_unit_test(few_or_unused_groups_are_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
