#include "support/mixtures.h"

const char *const covariance_shapes[4] = {"full", "tied", "diag", "spherical"};

unnorm_model *mixture(int64_t d, int64_t n_components, const char *shape) {
    unnorm_model *model = NULL;
    ok(unnorm_gaussian_mixture_create(d, n_components, &model));
    ok(unnorm_model_set_choice(keep_model(model), "covariance", shape));
    return model;
}

unnorm_model *student_mixture(int64_t d, int64_t n_components, const char *shape) {
    unnorm_model *model = NULL;
    ok(unnorm_student_mixture_create(d, n_components, &model));
    ok(unnorm_model_set_choice(keep_model(model), "covariance", shape));
    return model;
}

unnorm_model *with_outliers(unnorm_model *mixture) {
    ok(unnorm_model_set_choice(mixture, "outlier_component", "uniform"));
    return mixture;
}

unnorm_estimator *em_for(int64_t max_iterations) {
    unnorm_estimator *estimator = estimator_from(unnorm_em_create);
    ok(unnorm_estimator_set_max_iterations(estimator, max_iterations));
    return estimator;
}

double *clustered_rows(uint64_t seed, int64_t n_rows, int64_t d, int64_t n_clusters,
                       double spread) {
    double *rows = normals(2 * seed, n_rows * d);
    const double *centres = normals(2 * seed + 1, n_clusters * d);
    for (int64_t i = 0; i < n_rows; i++) {
        for (int64_t j = 1; j < d; j++)
            rows[i * d + j] += (i % n_clusters % 2 ? 0.5 : -0.3) * rows[i * d + j - 1];
        un_add_scaled(d, spread, centres + i % n_clusters * d, rows + i * d);
    }
    return rows;
}

double *blanked(uint64_t seed, double share, int64_t count, double *cells) {
    un_random random = un_random_seeded(seed);
    for (int64_t i = 0; i < count; i++)
        if (un_random_uniform(&random) < share)
            cells[i] = NAN;
    return cells;
}

double *trace_of(const unnorm_report *report) {
    double *trace = doubles(unnorm_report_trace_length(report));
    ok(unnorm_report_trace(report, trace, unnorm_report_trace_length(report)));
    return trace;
}

void assert_falls(const unnorm_report *report) {
    const double *trace = trace_of(report);
    for (int64_t t = 1; t < unnorm_report_trace_length(report); t++)
        assert_near(fmax(trace[t] - trace[t - 1], 0), 0, 1e-10);
}
