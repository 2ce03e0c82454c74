/* The variance of ICA's sources, and their removal. */
#include <unnorm/ica.h>

#include "base/status.h"
#include "support/grid.h"

enum {
    N = 1000,
    D = 4
};

static const double mixing[D * D] = {2, 1, 0, 0.5, -1, 1, 0.5, 0, 0.3, 0, 1, -1, 0, 0.7, 0.2, 0.9};

static void draw(un_random *random, int64_t n_rows, double *rows) {
    mix_logistic_sources(random, n_rows, D, mixing, rows);
}

static double *shifted_rows(void) {
    double *rows = doubles(N * D);
    un_random random = un_random_seeded(1);
    draw(&random, N, rows);
    for (int i = 0; i < N * D; i++)
        rows[i] += 5 * (i % D);
    return rows;
}

static unnorm_model *keeping(int64_t n_components, double share) {
    unnorm_model *model = NULL;
    ok(unnorm_ica_create(D, n_components, &model));
    ok(unnorm_model_set_number(keep_model(model), "variance_kept", share));
    return model;
}

static unnorm_model *fitted(unnorm_model *model, const double *rows) {
    fit(estimator_from(unnorm_likelihood_create), model, data_of(rows, N, D));
    return model;
}

static double total_variance(const double *rows) {
    double total = 0;
    for (int j = 0; j < D; j++) {
        double mean = 0;
        for (int i = 0; i < N; i++)
            mean += rows[i * D + j] / N;
        for (int i = 0; i < N; i++)
            total += pow(rows[i * D + j] - mean, 2) / N;
    }
    return total;
}

static double *without(const unnorm_model *model, const double *rows, const int64_t *sources,
                       int64_t n_sources) {
    double *cleaned = doubles(N * D);
    ok(unnorm_ica_remove_sources(model, data_of(rows, N, D), sources, n_sources, cleaned, N * D));
    return cleaned;
}

TEST(a_share_keeps_the_fewest_components_that_pass_it) {
    const double *rows = shifted_rows();
    const double *variances = array_of(fitted(keeping(0, 1), rows), "variances");
    double kept = 0;
    for (int m = 1; m < D; m++) {
        kept += variances[m - 1] / total_variance(rows);
        assert_int_equal(size_of(fitted(keeping(0, kept - 1e-6), rows), "n_components"), m);
        assert_int_equal(size_of(fitted(keeping(0, kept + 1e-6), rows), "n_components"), m + 1);
    }
}

TEST(a_share_needs_whitening_and_no_other_size) {
    fails(unnorm_model_set_number(keeping(2, 1), "variance_kept", 0.5), UNNORM_ERROR_ARGUMENT,
          "give only one");
    fails(unnorm_model_set_choice(keeping(0, 0.5), "input", "identity"), UNNORM_ERROR_ARGUMENT,
          "does not whiten");
}

TEST(a_share_draws_no_warning_of_the_rank) {
    double *rows = shifted_rows();
    for (int i = 0; i < N; i++)
        rows[i * D] = rows[i * D + 1] - rows[i * D + 2];
    const unnorm_estimator *likelihood = estimator_from(unnorm_likelihood_create);
    const unnorm_data *data = data_of(rows, N, D);
    assert_true(warned(fit(likelihood, keeping(0, 1), data), UNNORM_WARNING_RANK_REDUCED, "rank"));
    assert_false(warned(fit(likelihood, keeping(0, 0.9), data), UNNORM_WARNING_RANK_REDUCED, ""));
}

TEST(removing_a_source_takes_away_its_variance_and_nothing_else) {
    const double *rows = shifted_rows();
    const unnorm_model *model = fitted(keeping(3, 1), rows);
    const double *sources = transformed(model, data_of(rows, N, D), N);
    assert_memory_equal(without(model, rows, NULL, 0), rows, sizeof(double) * N * D);
    for (int64_t s = 0; s < 3; s++) {
        const double *cleaned = without(model, rows, &s, 1);
        const double lost = total_variance(rows) - total_variance(cleaned);
        assert_near(array_of(model, "explained_variances")[s], lost, 1e-9);
        assert_near(array_of(model, "variance_shares")[s], lost / total_variance(rows), 1e-9);
        const double *left = transformed(model, data_of(cleaned, N, D), N);
        for (int i = 0; i < N * 3; i++)
            assert_near(left[i], i % 3 == s ? 0 : sources[i], 1e-10);
    }
    assert_near(total_variance(without(model, rows, (int64_t[]){2, 0, 1}, 3)),
                array_of(model, "variances")[3], 1e-9);
}

TEST(wrong_sources_are_named) {
    const double *rows = shifted_rows();
    const unnorm_model *model = fitted(keeping(3, 1), rows);
    const unnorm_data *data = data_of(rows, N, D);
    double *out = doubles(N * D);
    fails(unnorm_ica_remove_sources(model, data, (int64_t[]){3}, 1, out, N * D),
          UNNORM_ERROR_ARGUMENT, "index of a source");
    fails(unnorm_ica_remove_sources(model, data, (int64_t[]){1, 1}, 2, out, N * D),
          UNNORM_ERROR_ARGUMENT, "twice");
    fails(unnorm_ica_remove_sources(model, data, NULL, 1, out, N * D), UNNORM_ERROR_ARGUMENT,
          "sources");
    fails(unnorm_ica_remove_sources(keeping(3, 1), data, NULL, 0, out, N * D), UNNORM_ERROR_STATE,
          "fit it");
}

static unnorm_status create_by_share(unnorm_model **model) {
    UN_TRY(unnorm_ica_create(D, 0, model));
    return unnorm_model_set_number(*model, "variance_kept", 0.9);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_share_keeps_the_fewest_components_that_pass_it),
        cmocka_unit_test(a_share_needs_whitening_and_no_other_size),
        cmocka_unit_test(a_share_draws_no_warning_of_the_rank),
        cmocka_unit_test(removing_a_source_takes_away_its_variance_and_nothing_else),
        cmocka_unit_test(wrong_sources_are_named),
    };
    const grid_case by_share = {"ICA, a share of the variance", D, draw, create_by_share,
                                unnorm_score_matching_create};
    return cmocka_run_group_tests(tests, NULL, NULL) + run_grid(&by_share, 1);
}
