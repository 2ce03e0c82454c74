/* Rows whose component is known. */
#include "support/mixtures.h"
#include "support/shards.h"

enum {
    N = 900,
    D = 3,
    K = 3
};

/* Of every so many of clustered_rows(), with the clusters renumbered by `turn`. */
static int64_t *labels_for(int64_t every, int64_t turn) {
    int64_t *labels = zeroed(N, sizeof *labels);
    for (int64_t i = 0; i < N; i++)
        labels[i] = i / K % every ? -1 : (i + turn) % K;
    return labels;
}

static unnorm_data *labelled(unnorm_data *data, const int64_t *labels, int64_t n_rows) {
    ok(unnorm_data_set_labels(data, labels, n_rows));
    return data;
}

TEST(with_all_known_each_component_has_its_rows_moments) {
    const double *rows = clustered_rows(1, N, D, K, 0.3);
    double means[K * D] = {0}, variances[K * D] = {0};
    for (int i = 0; i < N * D; i++)
        means[i % (K * D)] += rows[i] * K / N;
    for (int i = 0; i < N * D; i++)
        variances[i % (K * D)] += pow(rows[i] - means[i % (K * D)], 2) * K / N;
    double expected = log(K) + D * (1 + log(2 * M_PI)) / 2, found = 0;
    for (int i = 0; i < K * D; i++)
        expected += log(variances[i]) / 2 / K;

    unnorm_model *model = mixture(D, K, "diag");
    const unnorm_data *data = labelled(data_of(rows, N, D), labels_for(1, 0), N);
    const unnorm_report *report = fit(em_for(1000), model, data);
    assert_in_range(unnorm_report_iterations(report), 1, 3);
    assert_all_near(K * D, array_of(model, "means"), means, 1e-12);
    assert_all_near(K * D, array_of(model, "covariances"), variances, 1e-12);
    assert_near(unnorm_report_objective(report), expected, 1e-12);
    ok(unnorm_objective(em_for(1), model, data, &found));
    assert_near(found, expected, 1e-12);
}

TEST(one_label_for_each_cluster_numbers_them) {
    const double *rows = clustered_rows(2, N, D, K, 6);
    int64_t found[N];
    for (int turn = 0; turn < 2 * K; turn++) {
        unnorm_model *model = turn % 2 ? student_mixture(D, K, "full") : mixture(D, K, "full");
        int64_t *labels = labels_for(N, turn);
        labels[0] = turn < K ? labels[0] : -1; /* The last class needs none. */
        const unnorm_data *data = labelled(data_of(rows, N, D), labels, N);
        assert_falls(fit(em_for(1000), model, data));
        ok((turn % 2 ? unnorm_student_mixture_predict
                     : unnorm_gaussian_mixture_predict)(model, data, found, N));
        int n_right = 0;
        for (int i = 0; i < N; i++)
            n_right += found[i] == (i + turn) % K;
        assert_in_range(n_right, N - 10, N);
    }
}

TEST(streams_shards_and_weights_agree) {
    const double *rows = blanked(1, 0.1, N * D, clustered_rows(3, N, D, K, 2));
    int64_t *labels = labels_for(7, 1);
    unnorm_model *whole = mixture(D, K, "full"), *streamed = mixture(D, K, "full");
    fit(em_for(1000), whole, labelled(data_of(rows, N, D), labels, N));
    fit(em_for(1000), streamed, labelled(stream_of(rows, NULL, N, D, 37), labels, N));
    assert_true(same_model(whole, streamed));

    /* The second shard has no labelled row, and so is given no labels. */
    const int64_t cuts[] = {0, 3, 21, N};
    shard shards[3];
    for (int i = 0; i < 3; i++) {
        const int64_t first = cuts[i], count = cuts[i + 1] - first;
        unnorm_data *data = data_of(rows + first * D, count, D);
        shards[i] = (shard){em_for(1000), mixture(D, K, "full"),
                            i == 1 ? data : labelled(data, labels + first, count)};
    }
    fit_together(3, shards, true);
    for (int i = 0; i < 3; i++) {
        ok(shards[i].status);
        assert_all_near(K * D, array_of(shards[i].model, "means"), array_of(whole, "means"), 1e-4);
    }

    double *weights = doubles(N);
    un_fill(N / 2, 2, weights);
    unnorm_model *half = mixture(D, K, "full"), *weighted = mixture(D, K, "full");
    fit(em_for(1000), half, labelled(data_of(rows, N / 2, D), labels, N / 2));
    for (int i = N / 2; i < N; i++)
        labels[i] = 0;
    unnorm_data *data = labelled(data_of(rows, N, D), labels, N);
    ok(unnorm_data_set_weights(data, weights, N));
    fit(em_for(1000), weighted, data);
    assert_all_near(K * D, array_of(weighted, "means"), array_of(half, "means"), 1e-4);
}

TEST(a_row_may_be_a_known_outlier) {
    const double *rows = clustered_rows(4, N, D, K, 3);
    int64_t *labels = labels_for(1, 0);
    for (int i = 0; i < N / 10; i++)
        labels[i] = K;
    unnorm_model *model = with_outliers(mixture(D, K, "tied"));
    fit(em_for(1000), model, labelled(data_of(rows, N, D), labels, N));
    assert_near(*array_of(model, "outlier_weight"), 0.1, 1e-12);
}

TEST(bad_labels_are_refused) {
    int64_t *labels = labels_for(1, 0);
    unnorm_data *data = labelled(data_of(clustered_rows(5, N, D, K, 3), N, D), labels, N);
    fails(unnorm_fit(em_for(5), mixture(D, 2, "full"), data, NULL), UNNORM_ERROR_DATA,
          "row 2 has the label 2, counting from 0, but n_components is 2");
    unnorm_model *model = mixture(D, K, "full");
    ok(unnorm_model_set(model, "weights", (double[]){0.5, 0, 0.5}, K));
    fails(unnorm_fit(em_for(5), model, data, NULL), UNNORM_ERROR_DATA, "weight is 0");
    labels[7] = -2;
    fails(unnorm_fit(em_for(5), mixture(D, K, "full"), data, NULL), UNNORM_ERROR_DATA, "row 7");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_all_known_each_component_has_its_rows_moments),
        cmocka_unit_test(one_label_for_each_cluster_numbers_them),
        cmocka_unit_test(streams_shards_and_weights_agree),
        cmocka_unit_test(a_row_may_be_a_known_outlier),
        cmocka_unit_test(bad_labels_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
