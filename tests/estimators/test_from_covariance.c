/* Fits to a sample that is known only by its size, mean and covariance. */
#include "support/families.h"

enum {
    D = 3,
    N = 400
};

static const double MEAN[D] = {1, -2, 0.5};
static const double FACTOR[D * D] = {2, 0, 0, 0.6, 0.8, 0, -0.1, 0.2, 0.3};

static unnorm_data *moments(double n_samples) {
    double covariance[D * D];
    for (int i = 0; i < D * D; i++)
        covariance[i] = un_dot(D, FACTOR + i / D * D, FACTOR + i % D * D);
    unnorm_data *data = NULL;
    ok(unnorm_data_from_covariance(covariance, MEAN, D, n_samples, &data));
    return keep_data(data);
}

/* The three-point Gauss–Hermite rule on each axis has a Gaussian's moments up to the fifth. */
static const unnorm_data *quadrature(void) {
    enum {
        N_NODES = 27
    };
    double *rows = doubles(N_NODES * D), *weights = doubles(N_NODES);
    for (int i = 0; i < N_NODES; i++) {
        double z[D];
        weights[i] = N;
        for (int j = 0, rest = i; j < D; j++, rest /= 3) {
            z[j] = (rest % 3 - 1) * sqrt(3);
            weights[i] *= z[j] == 0 ? 2 / 3.0 : 1 / 6.0;
        }
        for (int j = 0; j < D; j++)
            rows[i * D + j] = MEAN[j] + un_dot(D, FACTOR + j * D, z);
    }
    unnorm_data *data = data_of(rows, N_NODES, D);
    ok(unnorm_data_set_weights(data, weights, N_NODES));
    return data;
}

TEST(the_gaussians_errors_are_those_of_gaussian_rows) {
    for (int variant = 0; variant < 4; variant++) {
        unnorm_model *models[] = {family(D, "gaussian", 0), family(D, "gaussian", 0)};
        unnorm_estimator *estimator = closed_form();
        ok(unnorm_closed_form_set_ridge(estimator, variant % 2 ? 0.2 : 0));
        for (int i = 0; i < 2; i++)
            ok(unnorm_model_set_choice(models[i], "linear_terms", variant / 2 ? "zero" : "free"));
        assert_int_equal(unnorm_report_warning(fit(estimator, models[0], moments(N)), 0), 0);
        fit(estimator, models[1], quadrature());
        assert_all_near(length_of(models[0], "standard_errors"),
                        array_of(models[0], "standard_errors"),
                        array_of(models[1], "standard_errors"), 1e-9);
    }
}

TEST(a_precisions_error_is_wisharts) {
    unnorm_model *model = family(D, "gaussian", 0);
    fit(closed_form(), model, moments(N));
    const double *k = array_of(model, "precision"), *errors = array_of(model, "standard_errors");
    assert_near(errors[0], k[0] * sqrt(2.0 / N), 1e-12);
    assert_near(errors[2 * D], sqrt((k[0] * k[D + 1] + k[1] * k[1]) / N), 1e-12);
}

TEST(what_needs_the_rows_is_refused) {
    unnorm_model *ica = NULL, *mixture = NULL, *coder = NULL, *gaussian = family(D, "gaussian", 0);
    ok(unnorm_ica_create(D, 0, &ica));
    ok(unnorm_gaussian_mixture_create(D, 2, &mixture));
    ok(unnorm_sparse_coding_create(D, 2, &coder));
    const unnorm_estimator *em = estimator_from(unnorm_em_create);
    const unnorm_estimator *nce = estimator_from(unnorm_nce_create);
    const unnorm_data *data = moments(N);
    const unnorm_status refused = UNNORM_ERROR_UNSUPPORTED;
    fails(unnorm_fit(estimator_from(unnorm_likelihood_create), keep_model(ica), data, NULL),
          refused, "rows themselves");
    fails(unnorm_fit(em, keep_model(mixture), data, NULL), refused, "rows themselves");
    fails(unnorm_fit(em, keep_model(coder), data, NULL), refused, "rows themselves");
    fails(unnorm_fit(closed_form(), family(D, "polynomial", 4), data, NULL), refused, "rows");
    fails(unnorm_fit(nce, gaussian, data, NULL), refused, "rows themselves");

    unnorm_estimator *minibatches = estimator_from(unnorm_score_matching_create);
    fit(minibatches, gaussian, data);
    ok(unnorm_estimator_set_batch_size(minibatches, 2));
    fails(unnorm_fit(minibatches, gaussian, data, NULL), refused, "minibatches");
    fit(em, mixture, data_of(normals(1, N * D), N, D));
    fails(unnorm_objective(em, mixture, data, &(double){0}), refused, "rows themselves");
}

TEST(no_value_is_given_or_taken_for_each_row) {
    unnorm_model *pca = NULL, *coder = NULL;
    ok(unnorm_pca_create(D, D, &pca));
    ok(unnorm_sparse_coding_create(D, D, &coder));
    ok(unnorm_model_set(keep_model(coder), "atoms", FACTOR, UN_COUNT(FACTOR)));
    unnorm_data *data = moments(N);
    fit(estimator_from(unnorm_em_create), keep_model(pca), data);
    double out[2 * D * D] = {0};
    unnorm_codes *codes = NULL;
    const unnorm_status refused = UNNORM_ERROR_UNSUPPORTED;
    fails(unnorm_transform(pca, data, out, UN_COUNT(out)), refused, "rows themselves");
    fails(unnorm_inverse_transform(pca, data, out, UN_COUNT(out)), refused, "rows themselves");
    fails(unnorm_impute(pca, data, out, UN_COUNT(out)), refused, "rows themselves");
    fails(unnorm_log_density(pca, data, out, 2 * D), refused, "rows themselves");
    fails(unnorm_sparse_coding_encode(coder, data, UNNORM_DOUBLE, &codes), refused, "themselves");
    fails(unnorm_sparse_coding_largest_alpha(coder, data, out), refused, "rows themselves");
    fails(unnorm_data_set_weights(data, out, 2 * D), refused, "no rows to weight");
    fails(unnorm_data_set_weights(data, NULL, 0), refused, "no rows to weight");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_gaussians_errors_are_those_of_gaussian_rows),
        cmocka_unit_test(a_precisions_error_is_wisharts),
        cmocka_unit_test(what_needs_the_rows_is_refused),
        cmocka_unit_test(no_value_is_given_or_taken_for_each_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
