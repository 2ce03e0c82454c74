#include "numeric/blas.h"
#include "numeric/lapack.h"
#include "support/factor_rows.h"

static unnorm_model *pca(int64_t d, int64_t k) {
    return factor_model(unnorm_pca_create, d, k);
}

static const double diagonal[4 * 4] = {[0] = 1, [5] = 10, [10] = 3, [15] = 6};

TEST(the_closed_form_is_tipping_and_bishops) {
    unnorm_model *model = pca(4, 2);
    assert_int_equal(unnorm_report_iterations(fit_by_em(model, covariance_data(diagonal, 4, 50))),
                     0);
    assert_near(*array_of(model, "noise_variance"), 2, 1e-13);
    assert_all_near(2, array_of(model, "variances"), ((double[]){10, 6}), 1e-13);
    assert_all_near(2, array_of(model, "variance_shares"), ((double[]){0.5, 0.3}), 1e-13);
    assert_all_near(8, array_of(model, "axes"), ((double[]){0, 1, 0, 0, 0, 0, 0, 1}), 1e-13);
    assert_all_near(4, array_of(model, "posterior_covariance"), ((double[]){0.2, 0, 0, 1.0 / 3}),
                    1e-13);
    const unnorm_data *ones = data_of((double[]){1, 1, 1, 1}, 1, 4);
    const char *transforms[] = {"project", "whiten", "posterior"};
    const double expected[][2] = {{1, 1}, {1 / sqrt(10), 1 / sqrt(6)}, {sqrt(8) / 10, 2.0 / 6}};
    for (int i = 0; i < 3; i++) {
        ok(unnorm_model_set_choice(model, "transform", transforms[i]));
        assert_all_near(2, transformed(model, ones, 1), expected[i], 1e-13);
    }
}

TEST(the_dimension_is_chosen) {
    const double shares[] = {0.3, 0.6, 0.85, 0.99, 1};
    for (int i = 0; i < 5; i++) {
        unnorm_model *model = pca(4, 0);
        ok(unnorm_model_set_number(model, "variance_kept", shares[i]));
        fit_by_em(model, covariance_data(diagonal, 4, 50));
        assert_int_equal(size_of(model, "n_components"), un_min(i + 1, 4));
    }
    unnorm_model *model = pca(12, 0);
    ok(unnorm_model_set_choice(model, "dimension", "minka"));
    const double *rows = factor_rows(1, 300, 12, 4, normals(2, 48), 0.5);
    fit_by_em(model, data_of(rows, 300, 12));
    assert_int_equal(size_of(model, "n_components"), 4);
    fails(unnorm_fit(estimator_from(unnorm_em_create), model, data_of(rows, 9, 12), NULL),
          UNNORM_ERROR_DATA, "more rows than columns");
}

TEST(a_subspace_is_found_through_missing_cells) {
    const int64_t n = 500, d = 20, k = 3;
    double *truth = normals(3, k * d), *filled = doubles(n * d), overlap[3 * 3];
    const double *whole = factor_rows(4, n, d, k, truth, 0.1);
    double *rows = copied(n * d, whole);
    un_random random = un_random_seeded(5);
    blank_cells(&random, 0.3, n * d, rows);
    unnorm_model *model = pca(d, 0);
    ok(unnorm_model_set_number(model, "variance_kept", 0.9));
    assert_in_range(unnorm_report_iterations(fit_by_em(model, data_of(rows, n, d))), 1, 30);
    assert_int_equal(size_of(model, "n_components"), k);
    assert_near(*array_of(model, "noise_variance"), 0.01, 0.001);

    ok(un_orthonormalize_rows(k, d, truth));
    un_gemm_f64(UN_A_BT, k, k, d, truth, array_of(model, "axes"), 0, overlap);
    assert_near(un_dot(k * k, overlap, overlap), 3, 1e-3);
    ok(unnorm_impute(model, data_of(rows, n, d), filled, n * d));
    un_add_scaled(n * d, -1, whole, filled);
    assert_near(un_norm(n * d, filled) / sqrt(0.3 * (double)(n * d)), 0.11, 0.01);
}

/* Deviations fall from 1 to 3e-9, along turned axes or along the columns themselves. */
TEST(tiny_directions_are_whitened_or_dropped) {
    const int64_t n = 400, d = 10;
    for (int which = 0; which < 3; which++) {
        double *loadings = which < 2 ? normals(6, d * d) : doubles(d * d);
        for (int64_t a = 0; a < d; a++)
            loadings[a * d + a] += 1;
        ok(un_orthonormalize_rows(d, d, loadings));
        for (int64_t a = 0; a < d; a++)
            un_scale(d, pow(3e-9, (double)a / 9), loadings + a * d);
        const unnorm_data *data = data_of(factor_rows(7, n, d, d, loadings, 0), n, d);
        unnorm_model *model = pca(d, which == 1 ? d : 0);
        ok(unnorm_model_set_choice(model, "transform", "whiten"));
        const unnorm_report *report = fit_by_em(model, data);
        assert_int_equal(warned(report, UNNORM_WARNING_RANK_REDUCED, "rank"), which < 2);

        const int64_t k = size_of(model, "n_components");
        const double *z = transformed(model, data, n), *variances = array_of(model, "variances");
        double *gram = doubles(k * k);
        un_gemm_f64(UN_AT_B, k, k, n, z, z, 0, gram);
        assert_true(variances[which < 2 ? 5 : 9] > 0);
        for (int64_t i = 0; i < k * k; i++)
            assert_near(gram[i] / (double)n, i % (k + 1) == 0 && variances[i / k] > 0, 1e-3);
    }
}

/* A few axes of a large matrix are found by iteration, or by the full decomposition if that fails.
 * The spectra have a gap, no gap, a repeated value, and nothing past the leading ones. */
TEST(a_few_axes_are_those_of_the_whole_spectrum) {
    const int64_t n = 320, d = 300, k = 3;
    double *spiked = doubles(d * d);
    for (int64_t j = 0; j < d; j++)
        spiked[j * d + j] = j < k ? 9 : 1;
    const double *loadings = normals(10, 5 * d);
    const unnorm_data *samples[] = {data_of(factor_rows(11, n, d, 5, loadings, 0.5), n, d),
                                    data_of(factor_rows(12, n, d, 0, NULL, 1), n, d),
                                    covariance_data(spiked, d, 1000),
                                    data_of(factor_rows(13, n, d, k, loadings, 0), n, d)};
    for (int i = 0; i < UN_COUNT(samples); i++) {
        unnorm_model *few = pca(d, k), *all = pca(d, 0);
        fit_by_em(few, samples[i]);
        fit_by_em(all, samples[i]);
        assert_all_near(k, array_of(few, "variances"), array_of(all, "variances"), 1e-10);
        assert_all_near(k, array_of(few, "variance_shares"), array_of(all, "variance_shares"),
                        1e-13);
        double overlap[3 * 3];
        un_gemm_f64(UN_A_BT, k, k, d, array_of(few, "axes"), array_of(all, "axes"), 0, overlap);
        assert_near(un_dot(k * k, overlap, overlap), 3, 1e-12);
    }
}

TEST(a_model_without_noise_has_a_density) {
    const int64_t n = 50, d = 5;
    const unnorm_estimator *em = estimator_from(unnorm_em_create);
    for (int64_t rank = 3; rank <= d; rank += 2) {
        const unnorm_data *data =
            data_of(factor_rows(8, n, d, rank, normals(9, rank * d), 0), n, d);
        unnorm_model *model = pca(d, 0);
        double reported = unnorm_report_objective(fit_by_em(model, data)), measured = 0;
        assert_int_equal(size_of(model, "n_components"), rank);
        assert_near(*array_of(model, "noise_variance"), 0, 0);
        ok(unnorm_objective(em, model, data, &measured));
        assert_near(measured, reported, 1e-9);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_closed_form_is_tipping_and_bishops),
        cmocka_unit_test(the_dimension_is_chosen),
        cmocka_unit_test(a_subspace_is_found_through_missing_cells),
        cmocka_unit_test(tiny_directions_are_whitened_or_dropped),
        cmocka_unit_test(a_few_axes_are_those_of_the_whole_spectrum),
        cmocka_unit_test(a_model_without_noise_has_a_density),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
