/* Score matching by differences against ICA's analytic objective. */
#include "core/energy.h"
#include "core/input.h"
#include "core/parameters.h"
#include "estimators/differences.h"
#include "support/testing.h"

/* Overcomplete ICA a few iterations into a fit, and its rows, unevenly weighted. */
static unnorm_model *partly_fitted(int64_t n, int64_t d, const char *potential, un_arena *arena,
                                   un_view *view) {
    double *rows = doubles(n * d), *weights = doubles(n);
    un_random random = un_random_seeded(1);
    mix_logistic_sources(&random, n, d, normals(2, d * d), rows);
    for (int64_t i = 0; i < n; i++)
        weights[i] = (double)(i % 4);
    unnorm_data *data = data_of(rows, n, d);
    ok(unnorm_data_set_weights(data, weights, n));

    unnorm_model *model = NULL;
    ok(unnorm_overcomplete_ica_create(d, 0, d + 3, &model));
    ok(unnorm_model_set_choice(keep_model(model), "potential", potential));
    unnorm_estimator *estimator = estimator_from(unnorm_score_matching_create);
    ok(unnorm_estimator_set_max_iterations(estimator, 1));
    fit(estimator, model, data);

    un_dataset *dataset = zeroed(1, sizeof *dataset);
    ok(un_model_open(model, data, arena, dataset));
    ok(un_validate_rows(dataset, arena));
    *view = un_view_of(dataset, un_input_map(model), UNNORM_DOUBLE);
    return model;
}

/* The larger of the errors in the loss and in the gradient, each relative to its size. */
static double error_of(const unnorm_model *model, un_view *view, un_differences options) {
    const int64_t p = un_n_parameters(model);
    double *exact = doubles(p), *found = doubles(p), exact_loss = 0, loss = 0;
    un_view in_double = un_view_of(view->dataset, view->map, UNNORM_DOUBLE);
    ok(model->kind->energy->score_matching(model, &in_double, &exact_loss, exact));
    ok(un_score_matching_by_differences(model, view, options, &loss, found));
    un_add_scaled(p, -1, exact, found);
    return fmax(fabs(loss / exact_loss - 1), un_norm(p, found) / un_norm(p, exact));
}

TEST(axes_give_the_analytic_objective_and_gradient) {
    const char *potentials[] = {"logcosh", "logistic", "sqrt", "student"};
    const int64_t dimensions[] = {1, 3, 16, 70};
    for (int i = 0; i < 4; i++) {
        UN_ARENA(arena);
        un_view view;
        const unnorm_model *model = partly_fitted(517, dimensions[i], potentials[i], &arena, &view);
        un_differences options = UN_DEFAULT_DIFFERENCES;
        options.n_directions = i == 3 ? INT64_MAX : 0;
        view.precision = i % 2 ? UNNORM_FLOAT : UNNORM_DOUBLE;
        assert_near(error_of(model, &view, options), 0, 1e-5);
    }
}

TEST(random_directions_are_unbiased_and_seeded) {
    UN_ARENA(arena);
    un_view view;
    const unnorm_model *model = partly_fitted(2000, 70, "logcosh", &arena, &view);
    un_differences options = UN_DEFAULT_DIFFERENCES;
    const double error = error_of(model, &view, options);
    assert_true(error > 1e-3);
    ok(unnorm_set_threads(1));
    assert_near(error_of(model, &view, options), error, 0);
    ok(unnorm_set_threads(0));

    enum {
        N_SEEDS = 24
    };
    double exact = 0, sum = 0, squares = 0;
    ok(model->kind->energy->score_matching(model, &view, &exact, NULL));
    for (options.seed = 0; options.seed < N_SEEDS; options.seed++) {
        double loss = 0;
        ok(un_score_matching_by_differences(model, &view, options, &loss, NULL));
        sum += loss - exact;
        squares += pow(loss - exact, 2);
    }
    assert_true(sqrt(squares / N_SEEDS) < 0.03 * fabs(exact));
    assert_near(sum, 0, 3 * sqrt(squares));
}

TEST(directions_belong_to_score_matching) {
    fails(unnorm_score_matching_set_directions(estimator_from(unnorm_plug_in_create), 2),
          UNNORM_ERROR_UNSUPPORTED, "score matching");
    fails(unnorm_score_matching_set_directions(estimator_from(unnorm_score_matching_create), -1),
          UNNORM_ERROR_ARGUMENT, "n_directions");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(axes_give_the_analytic_objective_and_gradient),
        cmocka_unit_test(random_directions_are_unbiased_and_seeded),
        cmocka_unit_test(directions_belong_to_score_matching),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
