#include "support/factor_rows.h"

void draw_factor_rows(un_random *random, int64_t n_rows, int64_t d, int64_t k,
                      const double *loadings, double deviation, double *rows) {
    double *v = doubles(k);
    for (double *x = rows; x < rows + n_rows * d; x += d) {
        un_random_normals(random, v, k);
        un_random_normals(random, x, d);
        for (int64_t j = 0; j < d; j++)
            x[j] = 3 + deviation * x[j];
        for (int64_t a = 0; a < k; a++)
            un_add_scaled(d, v[a], loadings + a * d, x);
    }
}

double *factor_rows(uint64_t seed, int64_t n_rows, int64_t d, int64_t k, const double *loadings,
                    double deviation) {
    double *rows = doubles(n_rows * d);
    un_random random = un_random_seeded(seed);
    draw_factor_rows(&random, n_rows, d, k, loadings, deviation, rows);
    return rows;
}

void blank_cells(un_random *random, double probability, int64_t n_cells, double *cells) {
    for (int64_t i = 0; i < n_cells; i++)
        if (un_random_uniform(random) < probability)
            cells[i] = NAN;
}

unnorm_model *factor_model(factor_creator *create, int64_t d, int64_t k) {
    unnorm_model *model = NULL;
    ok(create(d, k, &model));
    return keep_model(model);
}

unnorm_data *covariance_data(const double *covariance, int64_t d, double n_samples) {
    unnorm_data *data = NULL;
    ok(unnorm_data_from_covariance(covariance, NULL, d, n_samples, &data));
    return keep_data(data);
}

double *implied_covariance(const unnorm_model *model) {
    const int64_t d = size_of(model, "n_features");
    double *covariance = doubles(d * d);
    ok(unnorm_factor_covariance(model, covariance, d * d));
    return covariance;
}

const unnorm_report *fit_by_em(unnorm_model *model, const unnorm_data *data) {
    const unnorm_report *report = fit(estimator_from(unnorm_em_create), model, data);
    assert_int_equal(unnorm_report_stop(report), UNNORM_STOP_CONVERGED);
    return report;
}
