/* A step with many diagonal components is pruned in float. It must equal the step that follows
 * from the mixture's own responsibilities, which are not. */
#include "numeric/dispatch.h"
#include "support/mixtures.h"

enum {
    N = 700,
    D = 19,
    K = 21
};

static void check_step(const double *rows, double far) {
    double *weights = normals(5, N), *cells = copied(N * D, rows);
    for (int64_t i = 0; i < N; i++)
        weights[i] = fmax(weights[i] + 1, 0);
    unnorm_data *data = data_of(cells, N, D);
    ok(unnorm_data_set_weights(data, weights, N));
    unnorm_model *model = mixture(D, K, "diag");
    ok(unnorm_model_set_number(model, "variance_floor", 1e-10));
    fit(em_for(1), model, data);
    weights[300] = 1 / (1 + far * far);
    cells[300 * D] += far;

    double *r = doubles(N * K), *densities = doubles(N), *means = doubles(K * D),
           *counts = doubles(K);
    ok(unnorm_transform(model, data, r, N * K));
    ok(unnorm_log_density(model, data, densities, N));
    double total = 0;
    for (int64_t i = 0; i < N; i++) {
        total += weights[i];
        for (int64_t k = 0; k < K; k++) {
            counts[k] += weights[i] * r[i * K + k];
            un_add_scaled(D, weights[i] * r[i * K + k], cells + i * D, means + k * D);
        }
    }
    for (int64_t k = 0; k < K; k++)
        un_scale(D, 1 / counts[k], means + k * D);
    un_scale(K, 1 / total, counts);

    unnorm_estimator *warm = em_for(1);
    ok(unnorm_estimator_set_warm_start(warm, 1));
    const double found = trace_of(fit(warm, model, data))[0];
    assert_near(found / (-un_dot(N, weights, densities) / total), 1, 1e-11);
    assert_all_near(K, array_of(model, "weights"), counts, 1e-9);
    assert_all_near(K * D, array_of(model, "means"), means, 1e-9 * un_largest(K * D, means));
}

/* From clusters that all overlap, where no list is short, to ones that float sees dimly. */
TEST(a_pruned_step_is_the_plain_one) {
    const char *const isas[] = {"portable", "neon", "avx2", "avx512"};
    const double spreads[] = {0.1, 1.5, 2, 30, 1e4}, outliers[] = {0, 1e5, 1e25};
    for (int isa = 0; isa < UN_COUNT(isas); isa++)
        for (int i = 0; un_use_isa(isas[isa]) && i < UN_COUNT(spreads); i++)
            for (int j = 0; j < UN_COUNT(outliers); j++)
                check_step(clustered_rows(i, N, D, K - 5, spreads[i]), outliers[j]);
}

TEST(units_that_float_cannot_hold_change_nothing) {
    for (int power = -50; power <= 50; power += 100) {
        double *rows = clustered_rows(1, N, D, K, 2);
        un_scale(N * D, pow(10, power), rows);
        check_step(rows, 0);
    }
}

TEST(a_distant_component_keeps_its_tiny_share) {
    const unnorm_data *data = data_of(normals(1, N * D), N, D);
    double *means = doubles(2 * D), *variances = doubles(2 * D), *r = doubles(N * 2), share = 0;
    means[D] = 11.5;
    un_fill(2 * D, 1, variances);
    unnorm_model *model = mixture(D, 2, "diag");
    ok(unnorm_model_set(model, "weights", (double[]){0.5, 0.5}, 2));
    ok(unnorm_model_set(model, "means", means, 2 * D));
    ok(unnorm_model_set(model, "covariances", variances, 2 * D));
    ok(unnorm_transform(model, data, r, N * 2));
    for (int64_t i = 0; i < N; i++)
        share += r[2 * i + 1] / N;
    assert_true(share > 0 && share < 1e-10 / N);
    fit(em_for(1), model, data);
    assert_near(array_of(model, "weights")[1] / share, 1, 0.05);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pruned_step_is_the_plain_one),
        cmocka_unit_test(units_that_float_cannot_hold_change_nothing),
        cmocka_unit_test(a_distant_component_keeps_its_tiny_share),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
