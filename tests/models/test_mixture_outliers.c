/* The uniform component for outliers. */
#include "support/mixtures.h"

static const double BOUNDS[] = {-20, 20, -5, 45}, MEANS[] = {0, 1, 9, 20};

static unnorm_model *noisy_pair(double outlier_weight) {
    unnorm_model *model = with_outliers(mixture(2, 2, "spherical"));
    ok(unnorm_model_set(model, "weights", (double[]){0.75, 0.25}, 2));
    ok(unnorm_model_set(model, "means", MEANS, 4));
    ok(unnorm_model_set(model, "covariances", (double[]){1, 0.25}, 2));
    ok(unnorm_model_set(model, "outlier_weight", &outlier_weight, 1));
    ok(unnorm_model_set(model, "outlier_bounds", BOUNDS, 4));
    return model;
}

TEST(far_rows_have_the_density_of_the_box) {
    const unnorm_model *model = noisy_pair(0.2);
    const unnorm_data *data = data_of((double[]){0, 1, 1e200, 0, -19, NAN}, 3, 2);
    const double peak = 0.8 * 0.75 / (2 * M_PI), flat = 0.2 / (40 * 50);
    double found[6];
    ok(unnorm_log_density(model, data, found, 3));
    assert_all_near(3, found, ((double[]){log(peak + flat), log(flat), log(0.2 / 40)}), 1e-12);
    const double share = flat / (peak + flat);
    assert_all_near(9, transformed(model, data, 3),
                    ((double[]){1 - share, 0, share, 0, 0, 1, 0, 0, 1}), 1e-12);
    int64_t labels[3];
    ok(unnorm_gaussian_mixture_predict(model, data, labels, 3));
    assert_memory_equal(labels, ((int64_t[]){0, -1, -1}), sizeof labels);
    ok(unnorm_impute(model, data, found, 6));
    assert_near(found[5], 20, 1e-12);
}

TEST(fitting_its_samples_recovers_the_planted_share) {
    enum {
        N = 6000
    };
    double *rows = doubles(2 * N);
    int64_t *labels = zeroed(N, sizeof *labels);
    const double shares[] = {0.02, 0.3, 0.7};
    for (int i = 0; i < UN_COUNT(shares); i++) {
        ok(unnorm_gaussian_mixture_sample(noisy_pair(shares[i]), N, 5, rows, 2 * N, labels));
        double drawn = 0;
        for (int row = 0; row < N; row++)
            drawn += labels[row] < 0 ? 1.0 / N : 0;
        assert_near(drawn, shares[i], 0.02);
        unnorm_model *model = with_outliers(mixture(2, 2, "full"));
        const unnorm_report *report = fit(em_for(1000), model, data_of(rows, N, 2));
        assert_falls(report);
        assert_near(*array_of(model, "outlier_weight"), drawn, 0.01);
        assert_all_near(4, array_of(model, "means"), MEANS, 0.1);
        assert_all_near(4, array_of(model, "outlier_bounds"), BOUNDS, 2);
        assert_true(warned(report, UNNORM_WARNING_MISMATCH, "minority") == (shares[i] > 0.5));
    }
}

TEST(a_wild_cell_gets_no_component_of_its_own) {
    enum {
        N = 400
    };
    double *rows = doubles(2 * N);
    ok(unnorm_sample(noisy_pair(0), N, 1, rows, 2 * N));
    rows[0] = 9999999;
    for (int64_t limit = 10; limit <= 1000; limit *= 100) {
        unnorm_model *model = with_outliers(mixture(2, 2, "full"));
        fit(em_for(limit), model, data_of(rows, N, 2));
        assert_all_near(4, array_of(model, "means"), MEANS, 0.2);
        assert_near(*array_of(model, "outlier_weight"), 1.0 / N, 0.5 / N);
        assert_true(array_of(model, "outlier_bounds")[1] < 12);
    }
}

TEST(bad_arrays_are_refused) {
    unnorm_model *model = noisy_pair(0.1);
    fails(unnorm_model_set(model, "outlier_weight", &(double){1}, 1), UNNORM_ERROR_ARGUMENT,
          "below 1");
    fails(unnorm_model_set(model, "outlier_bounds", (double[]){0, 1, 2, 2}, 4),
          UNNORM_ERROR_ARGUMENT, "row 1 of 'outlier_bounds'");
    fails(unnorm_model_set(mixture(2, 2, "full"), "outlier_weight", &(double){0.1}, 1),
          UNNORM_ERROR_ARGUMENT, "outlier_component");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(far_rows_have_the_density_of_the_box),
        cmocka_unit_test(fitting_its_samples_recovers_the_planted_share),
        cmocka_unit_test(a_wild_cell_gets_no_component_of_its_own),
        cmocka_unit_test(bad_arrays_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
