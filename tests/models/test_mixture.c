/* The mixture's mathematics, against a plain version of the textbook's. */
#include "models/mixture/constraints.h"
#include "numeric/dispatch.h"
#include "support/grid_checks.h"
#include "support/mixtures.h"

enum {
    MOST_COLUMNS = 24,
    MOST_COMPONENTS = 4,
    SQUARE = MOST_COLUMNS * MOST_COLUMNS
};

typedef struct plain {
    int64_t d, n;
    double weights[MOST_COMPONENTS], means[MOST_COMPONENTS][MOST_COLUMNS];
    double covariances[MOST_COMPONENTS][SQUARE];
} plain;

static plain *plain_of(const unnorm_model *model) {
    plain *p = zeroed(1, sizeof *p);
    const int64_t d = p->d = size_of(model, "n_features");
    const int64_t n_rows = size_of(model, "covariance_rows");
    const int64_t n_cols = size_of(model, "covariance_cols");
    p->n = size_of(model, "n_components");
    un_copy(p->n, array_of(model, "weights"), p->weights);
    for (int64_t k = 0; k < p->n; k++) {
        const double *stored =
            array_of(model, "covariances") + k % size_of(model, "n_covariances") * n_rows * n_cols;
        un_copy(d, array_of(model, "means") + k * d, p->means[k]);
        for (int64_t j = 0; j < d; j++)
            p->covariances[k][j * d + j] = stored[j % n_cols];
        if (n_rows == d)
            un_copy(d * d, stored, p->covariances[k]);
    }
    return p;
}

/* Conditions component k on the observed cells one at a time, as a Kalman filter would. Returns
 * πₖ times their density. */
static double condition(const plain *p, int64_t k, const double *x, double *mean,
                        double *covariance) {
    const int64_t d = p->d;
    double density = p->weights[k], column[MOST_COLUMNS];
    un_copy(d, p->means[k], mean);
    un_copy(d * d, p->covariances[k], covariance);
    for (int64_t j = 0; j < d; j++) {
        if (isnan(x[j]))
            continue;
        const double variance = covariance[j * d + j], surprise = x[j] - mean[j];
        density *= exp(-surprise * surprise / variance / 2) / sqrt(2 * M_PI * variance);
        un_copy(d, covariance + j * d, column);
        un_add_scaled(d, surprise / variance, column, mean);
        for (int64_t i = 0; i < d; i++)
            un_add_scaled(d, -column[i] / variance, column, covariance + i * d);
    }
    return density;
}

/* One E-step. `sums` gets Σ w r, Σ w r E x and Σ w r E xxᵀ. */
static void expect(const plain *p, const double *rows, const double *weights, int64_t n_rows,
                   double *log_densities, double *responsibilities, double *imputed, plain *sums) {
    const int64_t d = p->d;
    plain *given = zeroed(1, sizeof *given);
    for (int64_t i = 0; i < n_rows; i++) {
        double *r = responsibilities + i * p->n, density = 0;
        for (int64_t k = 0; k < p->n; k++)
            density += r[k] = condition(p, k, rows + i * d, given->means[k], given->covariances[k]);
        log_densities[i] = log(density);
        un_scale(p->n, 1 / density, r);
        for (int64_t k = 0; k < p->n; k++) {
            const double *mean = given->means[k], share = weights[i] * r[k];
            un_add_scaled(d, r[k], mean, imputed + i * d);
            sums->weights[k] += share;
            un_add_scaled(d, share, mean, sums->means[k]);
            un_add_scaled(d * d, share, given->covariances[k], sums->covariances[k]);
            for (int64_t j = 0; j < d; j++)
                un_add_scaled(d, share * mean[j], mean, sums->covariances[k] + j * d);
        }
    }
}

static void maximize(int shape, plain *s) {
    const int64_t d = s->d;
    double total = 0, pooled[SQUARE] = {0};
    for (int64_t k = 0; k < s->n; k++) {
        un_scale(d, 1 / s->weights[k], s->means[k]);
        for (int64_t j = 0; j < d; j++)
            un_add_scaled(d, -s->weights[k] * s->means[k][j], s->means[k],
                          s->covariances[k] + j * d);
        un_add_scaled(d * d, 1, s->covariances[k], pooled);
        total += s->weights[k];
    }
    for (int64_t k = 0; k < s->n; k++) {
        double *covariance = s->covariances[k], trace = 0;
        un_scale(d * d, 1 / s->weights[k], covariance);
        for (int64_t j = 0; j < d; j++)
            trace += covariance[j * d + j];
        for (int64_t i = 0; i < d * d; i++) {
            const double by_shape[] = {covariance[i], pooled[i] / total, covariance[i],
                                       trace / (double)d};
            covariance[i] = shape < 2 || i % (d + 1) == 0 ? by_shape[shape] : 0;
        }
    }
    un_scale(s->n, 1 / total, s->weights);
}

static void check_one_step(int64_t d, int shape, double missing, unnorm_precision precision) {
    enum {
        N = 300,
        K = MOST_COMPONENTS
    };
    const double tolerance = precision == UNNORM_FLOAT ? 2e-3 : 1e-9;
    /* Wide apart, most responsibilities are skipped; close together, none is. */
    double *rows = blanked(1, missing, N * d, clustered_rows(d, N, d, K, d % 2 ? 1 : 6));
    double *weights = normals(2, N), *found = doubles(N * (K + d));
    for (int i = 0; i < N; i++)
        weights[i] = fmax(weights[i] + 1, 0);
    unnorm_data *data = data_of(rows, N, d);
    ok(unnorm_data_set_weights(data, weights, N));
    unnorm_model *model = mixture(d, K, covariance_shapes[shape]);
    ok(unnorm_model_set_number(model, "ridge", 0.3));
    fit(em_for(1), model, data);
    ok(unnorm_model_set_number(model, "ridge", 0));

    double *log_densities = doubles(N), *responsibilities = doubles(N * K),
           *imputed = doubles(N * d);
    plain *next = zeroed(1, sizeof *next);
    *next = (plain){d, K};
    expect(plain_of(model), rows, weights, N, log_densities, responsibilities, imputed, next);
    maximize(shape, next);
    ok(unnorm_log_density(model, data, found, N));
    assert_all_near(N, found, log_densities, 1e-9);
    assert_all_near(N * K, transformed(model, data, N), responsibilities, 1e-9);
    ok(unnorm_impute(model, data, found, N * d));
    assert_all_near(N * d, found, imputed, 1e-9);
    int64_t labels[N];
    ok(unnorm_gaussian_mixture_predict(model, data, labels, N));
    for (int i = 0; i < N; i++)
        assert_near(responsibilities[i * K + labels[i]], un_largest(K, responsibilities + i * K),
                    1e-9);

    unnorm_estimator *estimator = em_for(1);
    ok(unnorm_estimator_set_warm_start(estimator, true));
    ok(unnorm_estimator_set_precision(estimator, precision));
    fit(estimator, model, data);
    const plain *stepped = plain_of(model);
    assert_all_near(K, stepped->weights, next->weights, tolerance);
    for (int k = 0; k < K; k++) {
        assert_all_near(d, stepped->means[k], next->means[k], tolerance);
        assert_all_near(d * d, stepped->covariances[k], next->covariances[k], tolerance);
    }
}

TEST(every_kernel_is_the_textbooks) {
    const int64_t sides[] = {1, 2, 3, 6, 7, 8, 13, 18, 21};
    const char *usual = unnorm_instruction_set(), *sets[] = {"portable", "avx2", "avx512", "neon"};
    for (int set = 0; set < UN_COUNT(sets); set++)
        for (int i = 0; i < UN_COUNT(sides) && un_use_isa(sets[set]); i++)
            for (int variant = 0; variant < 16; variant++)
                check_one_step(sides[i], variant % 4, variant / 4 % 2 ? 0.15 : 0,
                               variant / 8 ? UNNORM_FLOAT : UNNORM_DOUBLE);
    assert_true(un_use_isa(usual));
}

TEST(fitting_its_samples_recovers_a_mixture) {
    enum {
        N = 40000
    };
    const double weights[] = {0.7, 0, 0.3}, means[] = {0, 1, 9, 9, 4, -2};
    const double covariances[][12] = {{1, 0.6, 0.6, 2, 1, 0, 0, 1, 0.5, -0.2, -0.2, 0.3},
                                      {1, 0.6, 0.6, 2},
                                      {1, 2, 1, 1, 0.5, 0.3},
                                      {2, 1, 0.5}};
    double *rows = doubles(2 * N), *again = doubles(2 * N);
    int64_t *labels = zeroed(N, sizeof *labels);
    for (int shape = 0; shape < 4; shape++) {
        unnorm_model *truth = mixture(2, 3, covariance_shapes[shape]);
        const int64_t lengths[] = {12, 4, 6, 3};
        ok(unnorm_model_set(truth, "weights", weights, 3));
        ok(unnorm_model_set(truth, "means", means, 6));
        ok(unnorm_model_set(truth, "covariances", covariances[shape], lengths[shape]));
        ok(unnorm_gaussian_mixture_sample(truth, N, 5, rows, 2 * N, labels));
        ok(unnorm_sample(truth, N, 5, again, 2 * N));
        assert_all_near(2 * N, rows, again, 0);
        double counts[3] = {0}, first_sums[3] = {0};
        for (int i = 0; i < N; i++) {
            counts[labels[i]] += 1.0 / N;
            first_sums[labels[i]] += rows[2 * i] / N;
        }
        assert_all_near(3, counts, weights, 0.01);
        assert_near(first_sums[2] / counts[2], 4, 0.03);

        unnorm_model *model = mixture(2, 2, covariance_shapes[shape]);
        fit(em_for(1000), model, data_of(rows, N, 2));
        const plain *found = plain_of(model), *expected = plain_of(truth);
        for (int k = 0; k < 2; k++) {
            assert_near(found->weights[k], weights[2 * k], 0.01);
            assert_all_near(2, found->means[k], expected->means[2 * k], 0.04);
            assert_all_near(4, found->covariances[k], expected->covariances[2 * k], 0.06);
        }
    }
}

TEST(hard_assignment_with_fixed_spheres_ends_at_kmeans) {
    enum {
        N = 600,
        D = 3
    };
    const double *rows = clustered_rows(3, N, D, 4, 1);
    unnorm_model *model = mixture(D, 4, "spherical");
    ok(unnorm_model_set_choice(model, "assignment", "hard"));
    ok(unnorm_model_set(model, "weights", (double[]){0.25, 0.25, 0.25, 0.25}, 4));
    ok(unnorm_model_set(model, "precisions", (double[]){2, 2, 2, 2}, 4));
    ok(unnorm_model_fix(model, "weights", true));
    ok(unnorm_model_fix(model, "precisions", true));
    const unnorm_report *report = fit(em_for(1000), model, data_of(rows, N, D));
    assert_int_equal(unnorm_report_stop(report), UNNORM_STOP_CONVERGED);
    assert_all_near(4, array_of(model, "covariances"), ((double[]){0.5, 0.5, 0.5, 0.5}), 1e-15);

    const double *means = array_of(model, "means"), *r = transformed(model, data_of(rows, N, D), N);
    double pulls[4 * D] = {0};
    for (int i = 0; i < N; i++) {
        double distances[4] = {0};
        int nearest = 0;
        for (int k = 0; k < 4; k++) {
            for (int j = 0; j < D; j++)
                distances[k] += pow(rows[i * D + j] - means[k * D + j], 2);
            nearest = distances[k] < distances[nearest] ? k : nearest;
        }
        assert_near(r[4 * i + nearest], 1, 0);
        for (int j = 0; j < D; j++)
            pulls[nearest * D + j] += rows[i * D + j] - means[nearest * D + j];
    }
    assert_near(un_largest(4 * D, pulls), 0, 1e-10);
}

TEST(bad_arrays_are_refused) {
    unnorm_model *model = mixture(2, 2, "tied"), *other = NULL;
    fails(unnorm_gaussian_mixture_create(2, 0, &other), UNNORM_ERROR_ARGUMENT, "n_components");
    fails(unnorm_model_set(model, "weights", (double[]){0.5, 0.6}, 2), UNNORM_ERROR_ARGUMENT,
          "sum to 1");
    fails(unnorm_model_set(model, "covariances", (double[]){1, 2, 2, 1}, 4), UNNORM_ERROR_ARGUMENT,
          "'covariances' is not positive definite");
    fails(unnorm_model_set(model, "precisions", (double[]){1, 0, 0.5, 1}, 4), UNNORM_ERROR_ARGUMENT,
          "'precisions' is not symmetric");
    fails(unnorm_model_set(mixture(2, 1, "diag"), "covariances", (double[]){1, 0}, 2),
          UNNORM_ERROR_ARGUMENT, "positive definite");
    const unnorm_data *data = data_of(normals(1, 20), 10, 2);
    int64_t labels[10];
    fails(unnorm_gaussian_mixture_predict(model, data, labels, 10), UNNORM_ERROR_STATE, "fit it");
    fails(unnorm_fit(em_for(5), mixture(2, 11, "full"), data, NULL), UNNORM_ERROR_DATA,
          "only 10 samples");
    fails(unnorm_fit(em_for(5), mixture(400000, 2, "full"), data_of(doubles(800000), 2, 400000),
                     NULL),
          UNNORM_ERROR_MEMORY, "GB");
    fit(em_for(5), model, data);
    fails(unnorm_gaussian_mixture_predict(model, data_of((double[]){0, 0, 1e200, 0}, 2, 2), labels,
                                          2),
          UNNORM_ERROR_DATA, "row 1 is so far");
    ok(unnorm_ica_create(2, 0, &other));
    fails(unnorm_gaussian_mixture_predict(keep_model(other), data, labels, 10),
          UNNORM_ERROR_UNSUPPORTED, "gaussian_mixture");
}

enum {
    GRID_COLUMNS = 5
};

static void draw(un_random *random, int64_t n_rows, double *rows) {
    un_copy(n_rows * GRID_COLUMNS,
            clustered_rows(un_random_bits(random) / 2, n_rows, GRID_COLUMNS, 3, 1.2), rows);
}

/* The rows that the grid compares stay whole, so that a change of units moves all alike. */
static void draw_with_missing(un_random *random, int64_t n_rows, double *rows) {
    draw(random, n_rows, rows);
    blanked(1, 0.1, (n_rows - N_PROBES) * GRID_COLUMNS, rows + N_PROBES * GRID_COLUMNS);
}

#define CREATOR(shape)                                                                             \
    static unnorm_status create_##shape(unnorm_model **model) {                                    \
        UN_TRY(unnorm_gaussian_mixture_create(GRID_COLUMNS, 3, model));                            \
        return unnorm_model_set_choice(*model, "covariance", #shape);                              \
    }

CREATOR(full)
CREATOR(tied)
CREATOR(diag)
CREATOR(spherical)

static const grid_case cases[] = {
    {"mixture, full", GRID_COLUMNS, draw, create_full, unnorm_em_create},
    {"mixture, tied", GRID_COLUMNS, draw, create_tied, unnorm_em_create},
    {"mixture, diagonal", GRID_COLUMNS, draw, create_diag, unnorm_em_create},
    {"mixture, spherical", GRID_COLUMNS, draw, create_spherical, unnorm_em_create},
    {"mixture, full, with missing cells", GRID_COLUMNS, draw_with_missing, create_full,
     unnorm_em_create},
    {"mixture, diagonal, with missing cells", GRID_COLUMNS, draw_with_missing, create_diag,
     unnorm_em_create},
};

/* mclust's counts for three components in four columns, which include 14 weights and means. */
TEST(a_constraints_letters_give_mclusts_counts) {
    const struct {
        const char *letters;
        int64_t count;
    } known[] = {{"EII", 15}, {"VII", 17}, {"EEI", 18}, {"VEI", 20}, {"EVI", 24},
                 {"VVI", 26}, {"EEE", 24}, {"VEE", 26}, {"EVE", 30}, {"VVE", 32},
                 {"EEV", 36}, {"VEV", 38}, {"EVV", 42}, {"VVV", 44}};
    const un_variation meaning[] = {['I'] = UN_IDENTITY, ['E'] = UN_EQUAL, ['V'] = UN_VARIABLE};
    for (int i = 0; i < UN_COUNT(known); i++) {
        const unsigned char *letters = (const unsigned char *)known[i].letters;
        const un_mixture_constraint constraint = {meaning[letters[0]], meaning[letters[1]],
                                                  meaning[letters[2]]};
        assert_int_equal(14 + un_constraint_count_parameters(&constraint, 3, 4), known[i].count);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_constraints_letters_give_mclusts_counts),
        cmocka_unit_test(every_kernel_is_the_textbooks),
        cmocka_unit_test(fitting_its_samples_recovers_a_mixture),
        cmocka_unit_test(hard_assignment_with_fixed_spheres_ends_at_kmeans),
        cmocka_unit_test(bad_arrays_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + run_grid(cases, UN_COUNT(cases));
}
