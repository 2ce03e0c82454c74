/* The Ising and Potts families, against sums over all their states. */
#include "core/graph.h"
#include "estimators/discrete_loss.h"
#include "support/grid.h"

enum {
    D = 4,
    MOST_STATES = 81
};

/* A planted model, with every state as a row and its probability as that row's weight. */
typedef struct planted {
    const char *family;
    int64_t q, n_values, p, n_states;
    double *theta, rows[MOST_STATES * D], shares[MOST_STATES], log_partition;
} planted;

static double energy_of(const planted *m, const double *x) {
    const int64_t q = m->q;
    const double *block = m->theta + D * q;
    double f = 0;
    for (int j = 0; j < D; j++) {
        f += q == 1 ? m->theta[j] * x[j] : m->theta[j * q + (int)x[j]];
        for (int k = j + 1; k < D; k++, block += q * q)
            f += q == 1 ? *block * x[j] * x[k] : block[(int)x[j] * q + (int)x[k]];
    }
    return f;
}

/* A chain of three edges. Products of vectors that sum to zero are in Potts's standard gauge. */
static planted *plant(int64_t q, double low) {
    static const double contrasts[][3] = {{1, -1, 0}, {0.5, 0.5, -1}, {-1, 0.2, 0.8}, {0, 1, -1}};
    planted *m = zeroed(1, sizeof *m);
    *m = (planted){q == 1 ? "ising" : "potts", q, q == 1 ? 2 : q, D * q + un_n_pairs(D) * q * q};
    m->n_states = llround(pow((double)m->n_values, D));
    m->theta = doubles(m->p);
    for (int64_t j = 0; j < D; j++) {
        for (int64_t a = 0; a < q; a++) {
            m->theta[j * q + a] = 0.4 * contrasts[j][a];
            for (int64_t b = 0; j + 1 < D && b < q; b++)
                m->theta[D * q + un_pair_index(D, j, j + 1) * q * q + a * q + b] =
                    q == 1 ? 0.9 - 0.75 * (double)(j * j) : contrasts[j][a] * contrasts[j + 1][b];
        }
    }
    double total = 0;
    for (int64_t i = 0; i < m->n_states; i++) {
        for (int64_t j = 0, rest = i; j < D; j++, rest /= m->n_values)
            m->rows[i * D + j] = rest % m->n_values ? (double)(rest % m->n_values) : low;
        total += m->shares[i] = exp(energy_of(m, m->rows + i * D));
    }
    un_scale(m->n_states, 1 / total, m->shares);
    m->log_partition = log(total);
    return m;
}

static unnorm_data *population(const planted *m, double n_rows) {
    double *weights = copied(m->n_states, m->shares);
    un_scale(m->n_states, n_rows, weights);
    return stream_of(m->rows, weights, m->n_states, D, 50);
}

static void draw_from(const planted *m, un_random *random, int64_t n_rows, double *rows) {
    for (int64_t i = 0; i < n_rows; i++) {
        int64_t state = 0;
        for (double left = un_random_uniform(random);
             state + 1 < m->n_states && left > m->shares[state];)
            left -= m->shares[state++];
        un_copy(D, m->rows + state * D, rows + i * D);
    }
}

static unnorm_model *blank(const char *family, int64_t d) {
    unnorm_model *model = NULL;
    ok(unnorm_exponential_family_create(d, family, 0, &model));
    return keep_model(model);
}

static unnorm_estimator *pseudo_likelihood(void) {
    return estimator_from(unnorm_pseudo_likelihood_create);
}

#define FOR_EACH_PLANTED(m)                                                                        \
    for (const planted *all[] = {plant(1, 0), plant(1, -1), plant(3, 0), NULL}, **next = all, *m;  \
         (m = *next++);)

TEST(the_population_gives_back_its_parameters_and_log_z) {
    FOR_EACH_PLANTED (m) {
        unnorm_model *model = blank(m->family, D);
        const unnorm_report *report = fit(pseudo_likelihood(), model, population(m, 1e4));
        assert_int_equal(unnorm_report_warning(report, 0), UNNORM_WARNING_NONE);
        assert_all_near(m->p, array_of(model, "coefficients"), m->theta, 1e-6);
        double log_partition = 0;
        ok(unnorm_log_partition(model, &log_partition));
        assert_near(log_partition, m->log_partition, 1e-6);
        const double *couplings = array_of(model, "couplings"), *first = m->theta + D * m->q;
        assert_near(couplings[m->q * m->q + m->q - 1], first[m->q - 1], 1e-6);
        assert_near(couplings[D * m->q * m->q + (m->q - 1) * m->q], first[m->q - 1], 1e-6);
        assert_near(array_of(model, "coupling_strengths")[1], un_norm(m->q * m->q, first), 1e-6);
    }
}

TEST(samples_have_the_exact_frequencies) {
    const int64_t n = 40000;
    unnorm_sampler *sampler = NULL;
    ok(unnorm_sampler_create(&sampler));
    FOR_EACH_PLANTED (m) {
        unnorm_model *model = blank(m->family, D);
        fit(pseudo_likelihood(), model, population(m, 1e4));
        double *rows = doubles(n * D), *counts = doubles(m->n_states), chi_square = 0;
        ok(unnorm_sampler_draw(sampler, model, n, rows, n * D));
        for (const double *x = rows; x < rows + n * D; x += D) {
            int64_t index = 0;
            for (int j = D - 1; j >= 0; j--)
                index = index * m->n_values + (int64_t)fmax(x[j], 0);
            counts[index]++;
        }
        for (int64_t i = 0; i < m->n_states; i++)
            chi_square += pow(counts[i] - (double)n * m->shares[i], 2) / ((double)n * m->shares[i]);
        assert_true(chi_square < (double)m->n_states + 5 * sqrt(2 * (double)m->n_states));
    }
    unnorm_sampler_free(sampler);
}

/* Eleven columns and 2 to 26 states fill every kind of group and vector. */
TEST(the_kernels_agree_with_the_loss_from_neighbouring_rows) {
    const int64_t d = 11, n = 300, sizes[] = {1, 2, 7, 8, 21, 26};
    for (int s = 0; s < UN_COUNT(sizes); s++) {
        const int64_t q = sizes[s], p = d * q + un_n_pairs(d) * q * q;
        un_random random = un_random_seeded((uint64_t)q);
        double *rows = doubles(n * d), *states = doubles(2 * d), *theta = normals(1, p);
        for (int64_t i = 0; i < n * d; i++)
            rows[i] = (double)un_random_below(&random, un_max(q, 2)) + (q > 1 ? 3 : 0);
        for (int64_t i = 0; i < 2 * d; i++)
            states[i] = (double)(i % 2 * (un_max(q, 2) - 1)) + (q > 1 ? 3 : 0);
        unnorm_model *model = blank(q == 1 ? "ising" : "potts", d);
        ok(unnorm_model_set(model, "states", states, 2 * d));
        for (int is_sparse = 0; is_sparse < 2; is_sparse++) {
            for (int64_t i = d * q; is_sparse && i < p; i++)
                theta[i] *= i % 9 == 0;
            ok(unnorm_model_set(model, "coefficients", theta, p));
            UN_ARENA(arena);
            un_dataset dataset;
            ok(un_model_open(model, data_of(rows, n, d), &arena, &dataset));
            ok(un_validate_rows(&dataset, &arena));
            const un_graph_ops *graph = model->kind->graph(model);
            un_view tuned = graph->view(&dataset, UNNORM_DOUBLE);
            un_view plain = un_view_of(&dataset, (un_map){0}, UNNORM_DOUBLE);
            double *found = doubles(1 + p), *expected = doubles(1 + p);
            ok(graph->pseudo_likelihood(model, &tuned, theta, theta + d * q, false, found));
            ok(un_measure_discrete_loss(model, &plain, &(un_discrete_loss){UN_CONDITIONALS},
                                        expected, expected + 1));
            assert_all_near(1 + p, found, expected, 1e-11);
            ok(graph->pseudo_likelihood(model, &tuned, theta, theta + d * q, true, found));
            for (int64_t i = 0; i <= p; i++)
                if (i <= d * q || theta[i - 1] != 0)
                    assert_near(found[i], expected[i], 1e-11);
            tuned = graph->view(&dataset, UNNORM_FLOAT);
            ok(graph->pseudo_likelihood(model, &tuned, theta, theta + d * q, false, found));
            assert_all_near(1 + p, found, expected, 1e-5);
        }
    }
}

/* The gradient of the smooth part must be −2α J/|J| on an edge, and no longer than 2α off one. */
TEST(a_penalised_fit_meets_the_conditions_of_optimality) {
    const double alpha = 0.02, ridge = 0.01;
    FOR_EACH_PLANTED (m) {
        const int64_t n = 600, size = m->q * m->q;
        double *rows = doubles(n * D), *gradient = doubles(m->p), loss = 0;
        un_random random = un_random_seeded(2);
        draw_from(m, &random, n, rows);
        unnorm_estimator *estimator = pseudo_likelihood();
        ok(unnorm_pseudo_likelihood_set_penalties(estimator, &alpha, 1));
        ok(unnorm_pseudo_likelihood_set_ridge(estimator, ridge));
        ok(unnorm_pseudo_likelihood_set_field_ridge(estimator, 3 * ridge));
        unnorm_model *model = blank(m->family, D);
        fit(estimator, model, data_of(rows, n, D));
        UN_ARENA(arena);
        un_dataset dataset;
        ok(un_model_open(model, data_of(rows, n, D), &arena, &dataset));
        ok(un_validate_rows(&dataset, &arena));
        un_view view = un_view_of(&dataset, (un_map){0}, UNNORM_DOUBLE);
        ok(un_measure_discrete_loss(model, &view, &(un_discrete_loss){UN_CONDITIONALS}, &loss,
                                    gradient));
        const double *theta = array_of(model, "coefficients");
        un_add_scaled(D * m->q, 3 * ridge, theta, gradient);
        assert_true(un_largest(D * m->q, gradient) < 1e-5);
        int n_edges = 0;
        for (int64_t at = D * m->q; at < m->p; at += size) {
            const double norm = un_norm(size, theta + at);
            if (norm > 0)
                un_add_scaled(size, 2 * ridge + 2 * alpha / norm, theta + at, gradient + at);
            assert_true(un_norm(size, gradient + at) < (norm > 0 ? 0 : 2 * alpha) + 1e-5);
            n_edges += norm > 0;
        }
        assert_in_range(n_edges, 1, 5);
    }
}

TEST(ebic_finds_the_planted_graph) {
    FOR_EACH_PLANTED (m) {
        const int64_t n = 20000;
        double *rows = doubles(n * D);
        un_random random = un_random_seeded(3);
        draw_from(m, &random, n, rows);
        unnorm_estimator *estimator = pseudo_likelihood();
        ok(unnorm_pseudo_likelihood_set_path(estimator, 50, 0.01));
        unnorm_model *model = blank(m->family, D);
        fit(estimator, model, data_of(rows, n, D));
        const double *strengths = array_of(model, "coupling_strengths");
        for (int64_t j = 0; j < D; j++)
            for (int64_t k = j + 1; k < D; k++)
                assert_int_equal(strengths[j * D + k] > 0, k == j + 1);
        assert_near(array_of(model, "path_edges")[0], 0, 0);
        ok(unnorm_pseudo_likelihood_set_ebic(estimator, 1e6));
        fit(estimator, model, data_of(rows, n, D));
        const double *edges = array_of(model, "path_edges"), *ebic = array_of(model, "path_ebic");
        assert_true(edges[1] > 0 && ebic[1] > ebic[0] + 1e6);
    }
}

/* For two binary columns the model is saturated, and a log odds ratio has the variance Σ 1/count.
 */
TEST(standard_errors_are_those_of_a_two_by_two_table) {
    const double rows[] = {0, 0, 0, 1, 1, 0, 1, 1}, counts[] = {40, 15, 25, 70};
    const double error = sqrt(1 / 40.0 + 1 / 15.0 + 1 / 25.0 + 1 / 70.0);
    unnorm_model *ising = blank("ising", 2), *potts = blank("potts", 2);
    unnorm_estimator *estimator = pseudo_likelihood();
    fit(estimator, ising, stream_of(rows, counts, 4, 2, 4));
    fit(estimator, potts, stream_of(rows, counts, 4, 2, 4));
    assert_near(array_of(ising, "coefficients")[2], log(40.0 * 70 / 15 / 25), 1e-7);
    assert_near(array_of(ising, "standard_errors")[2], error, 1e-7);
    assert_near(array_of(potts, "standard_errors")[5], error / 4, 1e-7);
    ok(unnorm_pseudo_likelihood_set_standard_errors(estimator, UNNORM_NEVER));
    fit(estimator, ising, stream_of(rows, counts, 4, 2, 4));
    fails(unnorm_model_get(ising, "standard_errors", doubles(3), 3), UNNORM_ERROR_STATE, "values");
}

TEST(separation_and_constant_columns_leave_a_finite_model_and_a_warning) {
    const int64_t n = 400;
    for (int64_t q = 1; q <= 3; q += 2) {
        const planted *m = plant(q, 0);
        double *rows = doubles(n * D);
        un_random random = un_random_seeded(4);
        draw_from(m, &random, n, rows);
        for (double *x = rows; x < rows + n * D; x += D)
            x[3] = x[1] == 1 && x[3] == 1 ? 0 : x[3];
        unnorm_model *model = blank(m->family, D);
        unnorm_estimator *estimator = pseudo_likelihood();
        assert_true(warned(fit(estimator, model, data_of(rows, n, D)), UNNORM_WARNING_SEPARABLE,
                           "columns 1 and 3"));
        assert_true(un_largest(m->p, array_of(model, "coefficients")) < 100);
        ok(unnorm_pseudo_likelihood_set_ridge(estimator, 1e-3));
        assert_int_equal(unnorm_report_warning(fit(estimator, model, data_of(rows, n, D)), 0),
                         UNNORM_WARNING_NONE);
        for (int64_t i = 0; i < n; i++)
            rows[i * D + 3] = 1;
        assert_true(warned(fit(pseudo_likelihood(), model, data_of(rows, n, D)),
                           UNNORM_WARNING_NOT_IDENTIFIED, "column 3"));
        assert_true(un_largest(m->p, array_of(model, "coefficients")) < 100);
    }
}

TEST(what_does_not_apply_is_refused) {
    const planted *m = plant(3, 0);
    unnorm_model *model = blank("potts", D);
    fails(unnorm_fit(estimator_from(unnorm_closed_form_create), model, population(m, 100), NULL),
          UNNORM_ERROR_UNSUPPORTED, "pseudo-likelihood");
    fails(unnorm_fit(pseudo_likelihood(), blank("ising", D), population(m, 100), NULL),
          UNNORM_ERROR_DATA, "row 2, column 0 is 2");
    fails(unnorm_fit(pseudo_likelihood(), blank("gaussian", D), population(m, 100), NULL),
          UNNORM_ERROR_UNSUPPORTED, "no column is binary");
    fit(pseudo_likelihood(), model, population(m, 100));
    fails(unnorm_log_unnormalized(model, data_of((double[]){0, 1, 3, 0}, 1, D), doubles(1), 1),
          UNNORM_ERROR_DATA, "row 0, column 2 is 3");
    fails(unnorm_model_set_number(model, "gap", 3), UNNORM_ERROR_ARGUMENT, "from 0 to 2");
    unnorm_model *huge = NULL;
    fails(unnorm_exponential_family_create(100000, "ising", 0, &huge), UNNORM_ERROR_ARGUMENT,
          "billion");
}

/* The first block is (1, −1, 0)ᵀ(0.5, 0.5, −1). */
TEST(the_gap_is_left_out_of_the_strengths) {
    unnorm_model *model = blank("potts", D);
    fit(pseudo_likelihood(), model, population(plant(3, 0), 1e4));
    ok(unnorm_model_set_number(model, "gap", 1));
    const double *strengths = array_of(model, "coupling_strengths");
    assert_near(strengths[1], sqrt(1.25), 1e-6);
    const double total = 2 * (strengths[1] + strengths[D + 2] + strengths[2 * D + 3]);
    const double product = strengths[1] / 3 * (strengths[1] + strengths[D + 2]) / 3;
    assert_near(array_of(model, "contact_scores")[1], strengths[1] - product / (total / 12), 1e-5);
}

TEST(similar_rows_share_a_weight) {
    const double rows[] = {1, 2, 3, 4, 5, 1, 2, 3, 4, 9, 1, 2, 3, 9, 9, 7, 7, 7, 7, 7};
    double weights[4];
    ok(unnorm_similarity_weights(data_of(rows, 4, 5), 0.8, weights, 4));
    assert_all_near(4, weights, ((double[]){1 / 2.0, 1 / 3.0, 1 / 2.0, 1}), 0);
    ok(unnorm_similarity_weights(stream_of(rows, NULL, 4, 5, 3), 0.6, weights, 4));
    assert_all_near(4, weights, ((double[]){1 / 3.0, 1 / 3.0, 1 / 3.0, 1}), 0);
    fails(unnorm_similarity_weights(stream_of(rows, NULL, 4, 5, 3), 0.6, weights, 3),
          UNNORM_ERROR_ARGUMENT, "length");
    fails(unnorm_similarity_weights(data_of(normals(0, 300), 300, 1), 0.8, doubles(300), 300),
          UNNORM_ERROR_DATA, "over 256 values");
}

static void draw_ising(un_random *random, int64_t n_rows, double *rows) {
    draw_from(plant(1, 0), random, n_rows, rows);
}

static void draw_potts(un_random *random, int64_t n_rows, double *rows) {
    draw_from(plant(3, 0), random, n_rows, rows);
}

static unnorm_status create_ising(unnorm_model **model) {
    return unnorm_exponential_family_create(D, "ising", 0, model);
}

static unnorm_status create_potts(unnorm_model **model) {
    return unnorm_exponential_family_create(D, "potts", 0, model);
}

static unnorm_status create_lasso(unnorm_estimator **estimator) {
    UN_TRY(unnorm_pseudo_likelihood_create(estimator));
    return unnorm_pseudo_likelihood_set_penalties(*estimator, &(double){0.02}, 1);
}

#define DISCRETE .has_units = true, .has_origin = true

static const grid_case cases[] = {
    {"Ising", D, draw_ising, create_ising, unnorm_pseudo_likelihood_create, DISCRETE},
    {"Potts", D, draw_potts, create_potts, unnorm_pseudo_likelihood_create, DISCRETE},
    {"Potts, l1", D, draw_potts, create_potts, create_lasso, .rounding = 1e-4, DISCRETE},
    {"Ising, NCE", D, draw_ising, create_ising, unnorm_nce_create, .noise = 0.5, DISCRETE},
};

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_population_gives_back_its_parameters_and_log_z),
        cmocka_unit_test(samples_have_the_exact_frequencies),
        cmocka_unit_test(the_kernels_agree_with_the_loss_from_neighbouring_rows),
        cmocka_unit_test(a_penalised_fit_meets_the_conditions_of_optimality),
        cmocka_unit_test(ebic_finds_the_planted_graph),
        cmocka_unit_test(standard_errors_are_those_of_a_two_by_two_table),
        cmocka_unit_test(separation_and_constant_columns_leave_a_finite_model_and_a_warning),
        cmocka_unit_test(what_does_not_apply_is_refused),
        cmocka_unit_test(the_gap_is_left_out_of_the_strengths),
        cmocka_unit_test(similar_rows_share_a_weight),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + run_grid(cases, UN_COUNT(cases));
}
