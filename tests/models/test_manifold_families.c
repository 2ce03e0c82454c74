/* The families on the sphere and the simplex. */
#include <unnorm/nce.h>
#include <unnorm/score_matching.h>

#include "support/families.h"
#include "support/grid.h"

enum {
    D = 4,
    N = 600
};

static unnorm_model *with_array(unnorm_model *model, const char *array, const double *values) {
    ok(unnorm_model_set(model, array, values, size_of(model, "n_features")));
    return model;
}

static double *draws(const unnorm_model *model, int64_t n_rows) {
    const int64_t length = n_rows * size_of(model, "n_features");
    double *rows = doubles(length);
    ok(unnorm_sample(model, n_rows, 1, rows, length));
    return rows;
}

static void draw_directions(un_random *random, int64_t n_rows, double *rows) {
    draw_chain(random, n_rows, D, rows);
    for (double *x = rows; x < rows + n_rows * D; x += D)
        un_scale(D, 1 / un_norm(D, x), x);
}

static void draw_shares(un_random *random, int64_t n_rows, double *rows) {
    for (double *x = rows; x < rows + n_rows * D; x += D) {
        for (int j = 0; j < D; j++)
            x[j] = un_random_gamma(random, 2 + j) + (j == 1 ? x[0] : 0);
        un_scale(D, 1 / (x[0] + x[1] + x[2] + x[3]), x);
    }
}

#define CREATOR(name)                                                                              \
    static unnorm_status name(unnorm_model **model) {                                              \
        return unnorm_exponential_family_create(D, #name, 0, model);                               \
    }

CREATOR(von_mises_fisher)
CREATOR(bingham)
CREATOR(fisher_bingham)
CREATOR(dirichlet)
CREATOR(pairwise_simplex)

static const double HELD[D] = {2, 3, 4, 5};

static unnorm_status held(unnorm_model **model) {
    UN_TRY(pairwise_simplex(model));
    UN_TRY(unnorm_model_set(*model, "concentration", HELD, D));
    return unnorm_model_fix(*model, "concentration", 1);
}

static unnorm_status log_ratio(unnorm_model **model) {
    UN_TRY(pairwise_simplex(model));
    return unnorm_model_set_choice(*model, "boundary", "log_ratio");
}

static unnorm_status sparse(unnorm_estimator **estimator) {
    UN_TRY(unnorm_closed_form_create(estimator));
    return unnorm_closed_form_set_penalties(*estimator, (double[]){0.02, 0.01}, 2);
}

#define CLOSED unnorm_closed_form_create
#define ITERATIVE unnorm_score_matching_create
#define CASE(create, draw, method, ...)                                                            \
    {                                                                                              \
#create " by " #method, D, draw, create, method,                                           \
            .n_rows = 200, .many_rows = 5000, .has_units = true, .has_origin = true, __VA_ARGS__   \
    }

static const grid_case cases[] = {
    CASE(von_mises_fisher, draw_directions, CLOSED, ),
    CASE(bingham, draw_directions, CLOSED, ),
    CASE(fisher_bingham, draw_directions, CLOSED, ),
    CASE(dirichlet, draw_shares, CLOSED, ),
    CASE(pairwise_simplex, draw_shares, CLOSED, ),
    CASE(held, draw_shares, CLOSED, ),
    CASE(log_ratio, draw_shares, CLOSED, ),
    CASE(von_mises_fisher, draw_directions, ITERATIVE, ),
    CASE(fisher_bingham, draw_directions, ITERATIVE, ),
    CASE(dirichlet, draw_shares, ITERATIVE, ),
    CASE(held, draw_shares, ITERATIVE, ),
    CASE(log_ratio, draw_shares, ITERATIVE, ),
    CASE(bingham, draw_directions, unnorm_nce_create, .noise = 0.5),
    CASE(pairwise_simplex, draw_shares, unnorm_nce_create, .noise = 0.5),
    CASE(fisher_bingham, draw_directions, sparse, ),
    CASE(pairwise_simplex, draw_shares, sparse, ),
};

enum {
    N_WEIGHTED = 6,
    N_MODELS = 7
};

static unnorm_model *blank(unnorm_status (*create)(unnorm_model **model)) {
    unnorm_model *model = NULL;
    ok(create(&model));
    return keep_model(model);
}

static double *rows_from(void (*draw)(un_random *random, int64_t n_rows, double *rows)) {
    double *rows = doubles((int64_t)N * D);
    un_random random = un_random_seeded(3);
    draw(&random, N, rows);
    return rows;
}

static double objective_of(const unnorm_model *model, const unnorm_data *data) {
    double value = 0;
    ok(unnorm_objective(closed_form(), model, data, &value));
    return value;
}

static const double *array_or_zeros(const unnorm_model *model, const char *name) {
    for (int64_t i = 0; unnorm_model_array_name(model, i); i++)
        if (strcmp(unnorm_model_array_name(model, i), name) == 0)
            return array_of(model, name);
    return doubles((int64_t)D * D);
}

typedef struct definition {
    const double *eta, *precision, *a;
} definition;

static definition definition_of(const unnorm_model *model) {
    return (definition){array_or_zeros(model, "linear"), array_or_zeros(model, "precision"),
                        array_or_zeros(model, "concentration")};
}

/* f, as a family with that one statistic. A concentration of 0 stands for none. */
static unnorm_status defined_energy(void *user, const double *rows, int64_t n_rows, double *f) {
    const definition *t = user;
    for (const double *x = rows; x < rows + n_rows * D; x += D, f++) {
        *f = un_dot(D, t->eta, x);
        for (int64_t j = 0; j < D; j++)
            *f += (t->a[j] == 0 ? 0 : (t->a[j] - 1) * log(x[j])) -
                  x[j] * un_dot(D, t->precision + j * D, x) / 2;
    }
    return UNNORM_OK;
}

TEST(the_energy_and_the_loss_are_those_of_the_definition_by_differences) {
    const char *boundaries[] = {"square", "capped"};
    for (int k = 0; k < 2 * N_WEIGHTED; k++) {
        const grid_case *c = &cases[k / 2];
        const double *rows = rows_from(c->draw);
        const unnorm_data *data = data_of(rows, N, D);
        definition t;
        unnorm_model *both[] = {blank(c->create), NULL};
        ok(unnorm_exponential_family_create_custom(
            D, 1, &(unnorm_statistics){sizeof(unnorm_statistics), defined_energy, .user = &t},
            &both[1]));
        ok(unnorm_model_set_choice(keep_model(both[1]), "domain",
                                   c->draw == draw_shares ? "simplex" : "sphere"));
        ok(unnorm_model_set(both[1], "coefficients", &(double){1}, 1));
        for (int i = 0; i < 2; i++) {
            ok(unnorm_model_set_choice(both[i], "boundary", boundaries[k % 2]));
            ok(unnorm_model_set_number(both[i], "boundary_cap", 0.3));
        }
        const unnorm_report *report = fit(closed_form(), both[0], data);
        t = definition_of(both[0]);
        double *found = doubles(N), *expected = doubles(N);
        ok(unnorm_log_unnormalized(both[0], data, found, N));
        ok(defined_energy(&t, rows, N, expected));
        assert_all_near(N, found, expected, 1e-10);
        assert_near(objective_of(both[0], data), objective_of(both[1], data), 1e-4);
        assert_near(unnorm_report_objective(report), objective_of(both[0], data), 1e-9);
    }
}

/* The log-density of y = log(x/x_last), whose Jacobian is Π x. */
static double in_log_ratios(definition *t, const double *x, int64_t k, double step) {
    double moved[D], f = 0;
    for (int64_t j = 0; j < D; j++)
        moved[j] = x[j] * (j == k ? exp(step) : 1) / (1 + x[k] * expm1(step));
    ok(defined_energy(t, moved, 1, &f));
    return f + log(moved[0] * moved[1] * moved[2] * moved[3]);
}

static double loss_in_log_ratios(definition t, const double *rows) {
    const double step = 1e-3;
    double loss = 0;
    for (const double *x = rows; x < rows + (int64_t)N * D; x += D) {
        for (int64_t k = 0; k < D - 1; k++) {
            const double centre = in_log_ratios(&t, x, k, 0);
            const double rise = in_log_ratios(&t, x, k, step) - centre;
            const double fall = centre - in_log_ratios(&t, x, k, -step);
            loss += (rise - fall + pow(rise + fall, 2) / 8) / (step * step) / N;
        }
    }
    return loss;
}

/* Like the other losses, it is 0 for the uniform density. */
TEST(the_log_ratio_loss_is_plain_score_matching_in_those_coordinates) {
    const double *rows = rows_from(draw_shares);
    unnorm_model *model = blank(log_ratio);
    const double uniform = loss_in_log_ratios(definition_of(model), rows);
    fit(closed_form(), model, data_of(rows, N, D));
    assert_near(objective_of(model, data_of(rows, N, D)),
                loss_in_log_ratios(definition_of(model), rows) - uniform, 1e-5);
}

TEST(lbfgs_reaches_the_closed_form) {
    for (const grid_case *c = cases; c < cases + N_MODELS; c++) {
        const unnorm_data *data = data_of(rows_from(c->draw), N, D);
        unnorm_model *solved = blank(c->create), *iterated = blank(c->create);
        fit(closed_form(), solved, data);
        fit(estimator_from(ITERATIVE), iterated, data);
        const double *errors = array_of(solved, "standard_errors");
        const double *found = array_of(iterated, "coefficients");
        const double *expected = array_of(solved, "coefficients");
        for (int64_t i = 0; i < size_of(solved, "n_statistics"); i++)
            assert_near(found[i], expected[i], 1e-2 * errors[i]);
    }
}

static double log_partition_of(const unnorm_model *model) {
    const int64_t d = size_of(model, "n_features");
    const unnorm_data *data = data_of(draws(model, 1), 1, d);
    double f = 0, log_density = 0;
    ok(unnorm_log_unnormalized(model, data, &f, 1));
    ok(unnorm_log_density(model, data, &log_density, 1));
    return f - log_density;
}

/* In three columns Z = 4π sinh κ / κ, and the mean cosine is coth κ − 1/κ. */
TEST(von_mises_fisher_has_its_exact_constant_and_moments) {
    const double kappas[] = {1e-3, 0.7, 30, 1e4, 9e6, 2e7};
    const int64_t n = 4000;
    for (const double *kappa = kappas; kappa < kappas + UN_COUNT(kappas); kappa++) {
        const double eta[] = {0.6 * *kappa, 0, -0.8 * *kappa};
        const unnorm_model *model =
            with_array(family(3, "von_mises_fisher", 0), "coefficients", eta);
        assert_near(log_partition_of(model), *kappa + log(-2 * M_PI * expm1(-2 * *kappa) / *kappa),
                    1e-12 + 1e-14 * *kappa);
        const double *x = draws(model, n);
        double cosine = 0;
        for (int64_t i = 0; i < n; i++)
            cosine += un_dot(3, eta, x + 3 * i) / *kappa / (double)n;
        assert_near(cosine, 1 / tanh(*kappa) - 1 / *kappa, 4 * fmin(1 / *kappa, 0.6) / sqrt(4000));
    }
    assert_near(log_partition_of(
                    with_array(family(2, "von_mises_fisher", 0), "coefficients", (double[]){0, 0})),
                log(2 * M_PI), 1e-14);
}

TEST(a_dirichlet_has_its_exact_constant_and_is_recovered_from_its_draws) {
    const double a[] = {0.5, 1, 2, 3};
    const unnorm_model *planted = with_array(blank(dirichlet), "concentration", a);
    assert_near(log_partition_of(planted), log(2 * sqrt(M_PI) / tgamma(6.5)), 1e-12);
    const char *boundaries[] = {"auto", "log_ratio"};
    for (int k = 0; k < 2; k++) {
        unnorm_model *model = blank(dirichlet);
        ok(unnorm_model_set_choice(model, "boundary", boundaries[k]));
        fit(closed_form(), model, data_of(draws(planted, 5000), 5000, D));
        for (int j = 0; j < D; j++) {
            const double error = array_of(model, "standard_errors")[j];
            assert_near(array_of(model, "concentration")[j], a[j], 3.5 * error);
            assert_true(error < 0.05 * a[j]);
        }
    }
}

TEST(concentrations_can_be_held_and_released_between_warm_starts) {
    const unnorm_data *data = data_of(rows_from(draw_shares), N, D);
    unnorm_model *model = blank(pairwise_simplex), *cold = blank(held);
    unnorm_estimator *warm = closed_form();
    ok(unnorm_estimator_set_warm_start(warm, 1));
    fit(warm, model, data);
    fit(warm, cold, data);
    const double *free_a = array_of(model, "concentration");
    with_array(model, "concentration", HELD);
    assert_near(array_of(model, "coefficients")[12], HELD[3] - 1, 0);
    ok(unnorm_model_fix(model, "concentration", 1));
    fit(warm, model, data);
    assert_int_equal(size_of(model, "n_statistics"), 9);
    assert_all_near(D, array_of(model, "concentration"), HELD, 0);
    assert_all_near(9, array_of(model, "coefficients"), array_of(cold, "coefficients"), 1e-7);
    ok(unnorm_model_fix(model, "concentration", 0));
    fit(warm, model, data);
    assert_all_near(D, array_of(model, "concentration"), free_a, 1e-8);

    model = with_array(blank(dirichlet), "concentration", HELD);
    ok(unnorm_model_fix(model, "concentration", 1));
    fit(closed_form(), model, data);
    fit(estimator_from(ITERATIVE), model, data);
    assert_all_near(D, array_of(model, "concentration"), HELD, 0);
}

TEST(rows_with_zeros_count_only_in_log_ratios) {
    double *rows = rows_from(draw_shares);
    for (int64_t i = 0; i < 30; i++) {
        rows[i * D + (i + 1) % D] += rows[i * D + i % D];
        rows[i * D + i % D] = 0;
    }
    for (int keeps = 0; keeps < 2; keeps++) {
        unnorm_model *all = blank(keeps ? log_ratio : pairwise_simplex);
        unnorm_model *inner = blank(keeps ? log_ratio : pairwise_simplex);
        const unnorm_report *report = fit(closed_form(), all, data_of(rows, N, D));
        fit(closed_form(), inner, data_of(rows + 30L * D, N - 30, D));
        assert_int_equal(warned(report, UNNORM_WARNING_MISMATCH, "30 of the 600 rows"), !keeps);
        const double fall = array_of(inner, "concentration")[0] - array_of(all, "concentration")[0];
        assert_true(keeps ? fabs(fall) > 0.01 : fabs(fall) < 1e-8);
        assert_true(isfinite(un_largest(13, array_of(all, "standard_errors"))));
    }
    assert_true(
        warned(fit(estimator_from(unnorm_nce_create), blank(log_ratio), data_of(rows, N, D)),
               UNNORM_WARNING_MISMATCH, "exactly 0"));
}

TEST(a_vanishing_l1_penalty_gives_the_plain_fit_and_a_large_one_no_edge) {
    for (const grid_case *c = cases + 2; c <= cases + 4; c += 2) {
        const unnorm_data *data = data_of(rows_from(c->draw), N, D);
        unnorm_model *plain = blank(c->create), *model = blank(c->create);
        unnorm_estimator *estimator = closed_form();
        fit(estimator, plain, data);
        ok(unnorm_closed_form_set_penalties(estimator, &(double){1e-9}, 1));
        fit(estimator, model, data);
        assert_all_near(D * D, array_of(model, "precision"), array_of(plain, "precision"), 1e-2);
        ok(unnorm_closed_form_set_penalties(estimator, &(double){100}, 1));
        fit(estimator, model, data);
        for (int64_t at = 0; at < (int64_t)D * D; at++)
            assert_true(at % (D + 1) == 0 || array_of(model, "precision")[at] == 0);
    }
}

TEST(statistics_have_names) {
    const struct {
        unnorm_status (*create)(unnorm_model **model);
        int64_t index;
        const char *name;
    } expected[] = {{von_mises_fisher, 3, "x3"},      {bingham, 4, "-(x1^2-x3^2)/2"},
                    {fisher_bingham, 12, "-x2*x3"},   {dirichlet, 0, "log(x0)"},
                    {pairwise_simplex, 8, "-x2^2/2"}, {pairwise_simplex, 12, "log(x3)"}};
    for (int k = 0; k < UN_COUNT(expected); k++) {
        char name[32];
        ok(unnorm_exponential_family_statistic_name(blank(expected[k].create), expected[k].index,
                                                    name, sizeof name));
        assert_string_equal(name, expected[k].name);
    }
}

TEST(what_is_no_density_or_cannot_be_done_is_said) {
    const unnorm_data *shares = data_of(rows_from(draw_shares), N, D);
    const unnorm_data *directions = data_of(rows_from(draw_directions), N, D);
    const double negative[] = {1, 1, -0.5, 1};
    unnorm_model *model = NULL;
    assert_true(
        warned(fit(closed_form(), with_array(blank(held), "concentration", negative), shares),
               UNNORM_WARNING_NOT_NORMALIZABLE, "concentration"));
    fails(
        unnorm_sample(with_array(blank(dirichlet), "concentration", negative), 1, 0, doubles(D), D),
        UNNORM_ERROR_NUMERIC, "0 or less");
    fails(unnorm_exponential_family_create(1, "bingham", 0, &model), UNNORM_ERROR_ARGUMENT,
          "2 columns");
    fails(unnorm_model_set(blank(bingham), "concentration", HELD, D), UNNORM_ERROR_ARGUMENT,
          "no concentrations");
    fails(unnorm_fit(estimator_from(sparse), blank(dirichlet), shares, NULL),
          UNNORM_ERROR_UNSUPPORTED, "pairwise");
    model = blank(bingham);
    ok(unnorm_model_set_choice(model, "boundary", "log_ratio"));
    fails(unnorm_fit(closed_form(), model, directions, NULL), UNNORM_ERROR_UNSUPPORTED,
          "pairwise_simplex");
    model = blank(log_ratio);
    ok(unnorm_model_set_number(model, "boundary_cap", 0.1));
    assert_true(warned(fit(closed_form(), model, shares), UNNORM_WARNING_MISMATCH, "no effect"));
    double *axes = doubles(400);
    axes[0] = axes[201] = 1;
    fails(unnorm_fit(closed_form(), family(200, "bingham", 0), data_of(axes, 2, 200), NULL),
          UNNORM_ERROR_UNSUPPORTED, "L-BFGS");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_energy_and_the_loss_are_those_of_the_definition_by_differences),
        cmocka_unit_test(the_log_ratio_loss_is_plain_score_matching_in_those_coordinates),
        cmocka_unit_test(lbfgs_reaches_the_closed_form),
        cmocka_unit_test(von_mises_fisher_has_its_exact_constant_and_moments),
        cmocka_unit_test(a_dirichlet_has_its_exact_constant_and_is_recovered_from_its_draws),
        cmocka_unit_test(concentrations_can_be_held_and_released_between_warm_starts),
        cmocka_unit_test(rows_with_zeros_count_only_in_log_ratios),
        cmocka_unit_test(a_vanishing_l1_penalty_gives_the_plain_fit_and_a_large_one_no_edge),
        cmocka_unit_test(statistics_have_names),
        cmocka_unit_test(what_is_no_density_or_cannot_be_done_is_said),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + run_grid(cases, UN_COUNT(cases));
}
