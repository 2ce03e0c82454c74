/* Data that break mixtures. */
#include "numeric/lapack.h"
#include "support/mixtures.h"

static void assert_converged(const unnorm_report *report) {
    assert_int_equal(unnorm_report_stop(report), UNNORM_STOP_CONVERGED);
}

TEST(far_clusters_in_single_precision_keep_their_variance) {
    enum {
        N = 4000,
        D = 3
    };
    double *rows = normals(1, N * D);
    for (int i = 0; i < N * D / 2; i++)
        rows[i] += 1e4;
    for (int variant = 0; variant < 8; variant++) {
        unnorm_model *model = mixture(D, 2, covariance_shapes[variant % 4]);
        unnorm_estimator *estimator = em_for(variant < 4 ? 1000 : 1);
        ok(unnorm_estimator_set_precision(estimator, UNNORM_FLOAT));
        assert_false(
            warned(fit(estimator, model, float_data_of(rows, N, D)), UNNORM_WARNING_COLLAPSED, ""));
        const double *covariances = array_of(model, "covariances");
        assert_near(covariances[0], 1, 0.1);
        assert_near(covariances[length_of(model, "covariances") - 1], 1, 0.1);
    }
}

TEST(a_heap_of_copies_is_floored_and_named) {
    enum {
        N = 250,
        D = 5,
        K = 20
    };
    double *rows = normals(2, N * D);
    for (int i = 201; i < N; i++)
        un_copy(D, rows + 200 * D, rows + i * D);
    un_scale(N * D, 1e6, rows);
    for (int variant = 0; variant < 6; variant++) {
        unnorm_model *model = mixture(D, K, "full");
        unnorm_estimator *estimator = em_for(1000);
        ok(unnorm_em_set_starts(estimator, 3));
        ok(unnorm_estimator_set_precision(estimator, variant % 2));
        ok(unnorm_model_set_number(model, "variance_floor", variant < 2 ? 1e-9 : 0));
        ok(unnorm_model_set_number(model, "ridge", variant < 4 ? 0 : 1e-6));
        const unnorm_report *report = fit(estimator, model, data_of(rows, N, D));
        assert_converged(report);
        assert_true(warned(report, UNNORM_WARNING_COLLAPSED, "floor: 0"));
        assert_near(array_of(model, "weights")[0], 0.2, 0.01);
        assert_near(array_of(model, "collapsed")[0], 1, 0);
        for (int k = 0; k < K; k++)
            assert_int_equal(un_cholesky(D, array_of(model, "covariances") + k * D * D), D);
    }
}

TEST(a_loud_column_does_not_hide_the_clusters) {
    enum {
        N = 1000
    };
    for (int trial = 0; trial < 30; trial++) {
        double *rows = normals(trial, 2 * N);
        for (int i = 0; i < N; i++) {
            rows[2 * i] += i % 2 ? 3 : -3;
            rows[2 * i + 1] *= 1000;
        }
        unnorm_model *model = mixture(2, 2, covariance_shapes[trial % 3]);
        fit(em_for(1000), model, data_of(rows, N, 2));
        int64_t labels[N], n_alike = 0;
        ok(unnorm_gaussian_mixture_predict(model, data_of(rows, N, 2), labels, N));
        for (int i = 0; i < N; i++)
            n_alike += labels[i] == i % 2;
        assert_true(n_alike > 990 || n_alike < 10);
    }
}

TEST(blank_cells_keep_correlations_and_are_imputed) {
    enum {
        N = 4000,
        D = 4
    };
    const double *common = normals(3, N);
    double *whole = normals(4, N * D), *imputed = doubles(N * D);
    for (int i = 0; i < N * D; i++)
        whole[i] = sqrt(0.2) * whole[i] + sqrt(0.8) * common[i / D] + (i / D % 3 ? 0 : 6);
    double *rows = blanked(5, 0.2, N * D, copied(N * D, whole));
    un_fill(D, NAN, rows);
    const unnorm_data *data = data_of(rows, N, D);
    for (int shape = 0; shape < 2; shape++) {
        unnorm_model *model = mixture(D, 2, covariance_shapes[shape]);
        assert_converged(fit(em_for(1000), model, data));
        for (int64_t i = 0; i < length_of(model, "covariances"); i++) {
            const double *c = array_of(model, "covariances") + i / (D * D) * D * D;
            const int64_t a = i / D % D, b = i % D;
            assert_near(c[a * D + b] / sqrt(c[a * D + a] * c[b * D + b]), a == b ? 1 : 0.8, 0.03);
        }
        assert_all_near(2, transformed(model, data, N), array_of(model, "weights"), 1e-12);
        ok(unnorm_impute(model, data, imputed, N * D));
        double error = 0, n_blank = 0;
        for (int i = 0; i < N * D; i++) {
            assert_true(isnan(rows[i]) || imputed[i] == rows[i]);
            error += pow(imputed[i] - whole[i], 2);
            n_blank += isnan(rows[i]) ? 1 : 0;
        }
        /* Three observed cells leave a variance of 0.26, and none leaves 9. */
        assert_near(error / n_blank, 0.35, 0.1);
    }
}

TEST(coinciding_components_are_separated_or_named) {
    const unnorm_data *data = data_of(clustered_rows(6, 500, 2, 2, 4), 500, 2);
    for (int shape = 0; shape < 4; shape++) {
        unnorm_model *model = mixture(2, 2, covariance_shapes[shape]);
        const double as_one = unnorm_report_objective(
            fit(em_for(1000), mixture(2, 1, covariance_shapes[shape]), data));
        ok(unnorm_model_set(model, "means", (double[]){1, 1, 1, 1}, 4));
        const unnorm_report *report = fit(em_for(1000), model, data);
        assert_true(unnorm_report_objective(report) < as_one - 1e-4);
        assert_false(warned(report, UNNORM_WARNING_COLLAPSED, ""));

        ok(unnorm_model_set(model, "means", (double[]){1, 1, 1, 1}, 4));
        ok(unnorm_model_fix(model, "means", true));
        assert_true(
            warned(fit(em_for(1000), model, data), UNNORM_WARNING_COLLAPSED, "coincide: 0 and 1"));
    }
}

TEST(a_component_far_from_all_rows_is_named) {
    unnorm_model *model = mixture(1, 2, "full");
    ok(unnorm_model_set(model, "means", (double[]){1e4, 0}, 2));
    const unnorm_report *report = fit(em_for(1000), model, data_of(normals(7, 100), 100, 1));
    assert_converged(report);
    assert_true(warned(report, UNNORM_WARNING_COLLAPSED, "no rows: 0"));
    assert_all_near(2, array_of(model, "weights"), ((double[]){0, 1}), 0);
}

TEST(constant_and_repeated_columns_converge_with_a_warning) {
    enum {
        N = 600,
        D = 4
    };
    for (int variant = 0; variant < 8; variant++) {
        double *rows = clustered_rows(8, N, D, 3, 1.5);
        for (int i = 0; i < N; i++)
            rows[i * D] = variant % 2 ? rows[i * D + 1] : 0.1;
        unnorm_model *model = mixture(D, 3, covariance_shapes[variant / 2 % 2]);
        unnorm_estimator *estimator = em_for(1000);
        ok(unnorm_estimator_set_precision(estimator, variant / 4));
        const unnorm_report *report = fit(estimator, model, data_of(rows, N, D));
        assert_converged(report);
        assert_true(warned(report, UNNORM_WARNING_COLLAPSED, "floor: 0, 1, 2"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(far_clusters_in_single_precision_keep_their_variance),
        cmocka_unit_test(a_heap_of_copies_is_floored_and_named),
        cmocka_unit_test(a_loud_column_does_not_hide_the_clusters),
        cmocka_unit_test(blank_cells_keep_correlations_and_are_imputed),
        cmocka_unit_test(coinciding_components_are_separated_or_named),
        cmocka_unit_test(a_component_far_from_all_rows_is_named),
        cmocka_unit_test(constant_and_repeated_columns_converge_with_a_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
