/* Rows and files that are off the space, or only just on it. */
#include "core/model.h"
#include "space/planted.h"

enum {
    N = 203 /* It leaves lanes idle. */
};

#define FOR_EACH_FORM(how) for (form how = OWN_STATISTICS; (how) <= CUSTOM_ENERGY; (how)++)

static const unnorm_report *fit_rows(const planted *c, unnorm_model *model, const double *rows) {
    return fit(usual_estimator(c), model, data_of(rows, N, c->d));
}

static const double *estimate(const planted *c, form how, const double *rows) {
    unnorm_model *model = planted_model(c, how);
    fit_rows(c, model, rows);
    return array_of(model, theta_name(how));
}

TEST(a_row_off_the_space_is_named) {
    const struct {
        const planted *c;
        double cell;
        const char *words;
    } faults[] = {{&sphere_case, 2, "divide each row by its length"},
                  {&simplex_case, -0.01, "0 or more"},
                  {&simplex_case, 2, "divide each row by its sum"},
                  {&spin_case, 2, "holds 0 and 1, or -1 and 1"},
                  {&spin_case, 0, "one coding"},
                  {&table_case, 1.5, "coded as integers"},
                  {&count_case, -1, "whole number"},
                  {&count_given_case, 0.5, "whole number"},
                  {&truncated_case, 2.5, "outside"}};
    FOR_EACH_FORM(how) {
        for (int i = 0; i < UN_COUNT(faults); i++) {
            const planted *c = faults[i].c;
            double *rows = planted_rows(c, 1, N);
            rows[77 * c->d] = faults[i].cell;
            const unnorm_data *data = data_of(rows, N, c->d);
            fails(unnorm_fit(usual_estimator(c), planted_model(c, how), data, NULL),
                  UNNORM_ERROR_DATA, faults[i].words);
            assert_non_null(strstr(unnorm_last_error(), "row 77"));
            fails(unnorm_log_unnormalized(started_model(c, how, N), data, doubles(N), N),
                  UNNORM_ERROR_DATA, "row 77");
        }
    }
}

/* Fails the fit if it is shown a row off the space. */
static unnorm_status strict_energy(void *user, const double *theta, const double *rows,
                                   int64_t n_rows, double *f) {
    const planted *c = user;
    for (const double *x = rows; x < rows + n_rows * c->d; x += c->d) {
        double length = 0, sum = 0;
        for (int64_t j = 0; j < c->d; j++) {
            const char *domain = c->domains[j];
            length += strcmp(domain, "sphere") == 0 ? x[j] * x[j] : 0;
            sum += strcmp(domain, "simplex") == 0 ? x[j] : 0;
            if (!isfinite(x[j]) ||
                (strcmp(domain, "binary") == 0 && !(x[j] == 0 || fabs(x[j]) == 1)) ||
                (strcmp(domain, "categorical") == 0 && !(x[j] == 1 || x[j] == 2 || x[j] == 3)) ||
                (strcmp(domain, "count") == 0 && x[j] != fabs(floor(x[j]))))
                return UNNORM_ERROR_DATA;
        }
        if ((length != 0 && fabs(length - 1) > 1e-12) || (sum != 0 && fabs(sum - 1) > 1e-12))
            return UNNORM_ERROR_DATA;
    }
    return planted_energy(user, theta, rows, n_rows, f);
}

TEST(rows_without_weight_may_hold_anything) {
    for (int i = 0; i < 2 * UN_COUNT(all_planted); i++) {
        const planted *c = all_planted[i / 2];
        const double junk[] = {-7.5, 0, 1e200, 5000};
        double *rows = planted_rows(c, 1, N), *weights = doubles(N);
        un_fill(N - 4, 1, weights + 4);
        unnorm_data *data = data_of(rows, N, c->d);
        ok(unnorm_data_set_weights(data, weights, N));
        unnorm_model *models[2];
        for (int spoilt = 0; spoilt < 2; spoilt++) {
            for (int64_t at = 0; spoilt && at < 4 * c->d; at++)
                rows[at] = junk[at / c->d];
            models[spoilt] = planted_model(c, i % 2);
            if (i % 2 == CUSTOM_ENERGY)
                ok(unnorm_custom_energy_set_callbacks(models[spoilt], strict_energy, NULL, NULL,
                                                      (void *)c, 1));
            fit(usual_estimator(c), models[spoilt], data);
        }
        assert_true(same_model(models[0], models[1]));
    }
}

TEST(rows_near_the_space_are_moved_onto_it) {
    FOR_EACH_FORM(how) {
        for (int on_simplex = 0; on_simplex < 2; on_simplex++) {
            const planted *c = on_simplex ? &simplex_case : &sphere_case;
            double *rows = planted_rows(c, 1, N);
            const double *expected = estimate(c, how, rows);
            for (int64_t i = 0; i < N; i++)
                un_scale(3, (on_simplex ? 100 : 1) * (1 + 0.01 * sin((double)i)), rows + 3 * i);
            assert_all_near(3, estimate(c, how, rows), expected, 1e-4);
        }
    }
}

TEST(zeros_in_a_composition_are_counted_and_silent) {
    const planted *c = &simplex_case;
    FOR_EACH_FORM(how) {
        const unnorm_estimator *method =
            estimator_from(how ? unnorm_score_matching_create : unnorm_closed_form_create);
        double *rows = planted_rows(c, 1, N);
        unnorm_model *without = planted_model(c, how), *model = planted_model(c, how);
        fit(method, without, data_of(rows + 9, N - 3, 3));
        un_copy(9, (double[]){0, 0.3, 0.7, 1, 0, 0, 40, 60, 0}, rows);
        assert_true(warned(fit(method, model, data_of(rows, N, 3)), UNNORM_WARNING_MISMATCH,
                           "3 of the 203 rows"));
        assert_all_near(3, array_of(model, theta_name(how)), array_of(without, theta_name(how)),
                        1e-4);
        assert_all_near(3, array_of(model, "standard_errors"), array_of(without, "standard_errors"),
                        1e-4);
        double *values = doubles(N);
        ok(unnorm_log_density(model, data_of(rows, N, 3), values, N));
        assert_true(isfinite(un_dot(N, values, values)));
    }
}

static void assert_warns_and_is_finite(const planted *c, unnorm_model *model, const double *rows,
                                       unnorm_warning kind, const char *words) {
    assert_true(warned(fit_rows(c, model, rows), kind, words));
    double *values = doubles(N);
    ok(unnorm_log_density(model, data_of(rows, N, c->d), values, N));
    assert_true(un_largest(N, values) < 10);
}

TEST(a_constant_binary_column_is_named) {
    FOR_EACH_FORM(how) {
        double *rows = planted_rows(&spin_case, 1, N);
        for (int64_t i = 0; i < N; i++)
            rows[3 * i + 1] = 1;
        assert_warns_and_is_finite(&spin_case, planted_model(&spin_case, how), rows,
                                   UNNORM_WARNING_NOT_IDENTIFIED,
                                   "column 1 is constant: it never takes the value -1");
    }
}

TEST(an_unseen_category_is_named) {
    const planted *c = &table_case;
    FOR_EACH_FORM(how) {
        double *rows = planted_rows(c, 1, N);
        for (int64_t i = 0; i < N; i++)
            rows[2 * i] = rows[2 * i] == 2 ? 1 : rows[2 * i];
        unnorm_model *model = planted_model(c, how);
        assert_warns_and_is_finite(c, model, rows, UNNORM_WARNING_NOT_IDENTIFIED,
                                   "column 0 never takes the value 2");
        fails(unnorm_log_density(model, data_of((double[]){1, 0, 4, 0}, 2, 2), doubles(2), 2),
              UNNORM_ERROR_DATA, "row 1, column 0 is 4, a category that the model does not have");
    }
}

/* Two columns agree in every row; or only one of their four pairs of states is never seen. */
TEST(separation_is_named) {
    FOR_EACH_FORM(how) {
        for (int complete = 0; complete < 2; complete++) {
            double *rows = planted_rows(&spin_case, 1, N);
            for (int64_t i = 0; i < N; i++)
                rows[3 * i + 1] = complete || rows[3 * i] == 1 ? rows[3 * i] : rows[3 * i + 1];
            assert_warns_and_is_finite(&spin_case, planted_model(&spin_case, how), rows,
                                       UNNORM_WARNING_SEPARABLE, "perfect separation");
        }
    }
}

TEST(incomplete_spaces_are_refused) {
    unnorm_model *model = planted_model(&count_given_case, CUSTOM_ENERGY);
    const unnorm_data *data = data_of(planted_rows(&count_given_case, 1, N), N, 2);
    const unnorm_estimator *estimator = estimator_from(unnorm_score_matching_create);
    fails(unnorm_model_set_domain(model, 0, "ball", NAN, NAN), UNNORM_ERROR_ARGUMENT, "'sphere'");
    fails(unnorm_model_set_domain(model, 0, "count", 0, 5), UNNORM_ERROR_ARGUMENT, "no ends");
    fails(unnorm_model_set_domain(model, 0, "binary", 1, 2), UNNORM_ERROR_ARGUMENT, "0 and 1");
    ok(unnorm_model_set_domain(model, 0, "given", NAN, NAN));
    fails(unnorm_fit(estimator, model, data, NULL), UNNORM_ERROR_ARGUMENT, "every column is given");
    ok(unnorm_model_set_domain(model, 0, "sphere", NAN, NAN));
    fails(unnorm_fit(estimator, model, data, NULL), UNNORM_ERROR_ARGUMENT, "two columns or more");
}

static unnorm_status reload(const unnorm_model *model, unnorm_model **loaded) {
    const int64_t length = unnorm_model_byte_count(model);
    void *bytes = zeroed(length, 1);
    ok(unnorm_model_to_bytes(model, bytes, length));
    return unnorm_model_from_bytes(bytes, length, loaded);
}

TEST(files_hold_the_whole_space) {
    for (int i = 0; i < 2 * UN_COUNT(all_planted); i++) {
        const planted *c = all_planted[i / 2];
        unnorm_model *model = started_model(c, i % 2, N), *loaded = NULL;
        ok(reload(model, &loaded));
        assert_true(same_model(keep_model(loaded), model));
        for (int64_t j = 0; j < c->d; j++)
            if (strcmp(c->domains[j], "interval") != 0)
                assert_string_equal(unnorm_model_domain(loaded, j), c->domains[j]);
    }
}

/* The cell is changed behind the model's back, so the file has a sound checksum. */
static unnorm_status load_damaged(const planted *c, form how, const char *array, int64_t index,
                                  double value) {
    unnorm_model *model = started_model(c, how, N), *loaded = NULL;
    for (int i = 0; model->kind->arrays[i].name; i++)
        if (strcmp(model->kind->arrays[i].name, array) == 0)
            un_values(model, i)[index] = value;
    const unnorm_status status = reload(model, &loaded);
    unnorm_model_free(loaded);
    return status;
}

TEST(damaged_spaces_are_refused) {
    const struct {
        const planted *c;
        int64_t index;
        double value;
    } states[] = {{&table_case, 0, 0.5}, {&table_case, 0, 4},    {&table_case, 1, 1e9},
                  {&table_case, 1, NAN}, {&table_case, 2, -5},   {&table_case, 3, 7},
                  {&count_case, 1, -3},  {&count_case, 1, 1e99}, {&count_case, 1, 2.5}};
    const double ids[] = {-1, 0.5, 1000, NAN, INFINITY};
    FOR_EACH_FORM(how) {
        for (int i = 0; i < UN_COUNT(states); i++)
            fails(load_damaged(states[i].c, how, "states", states[i].index, states[i].value),
                  UNNORM_ERROR_FORMAT, "");
        for (int i = 0; i < UN_COUNT(ids); i++)
            fails(load_damaged(&table_case, how, how ? "ends" : "column_domains", 0, ids[i]),
                  UNNORM_ERROR_FORMAT, "");
        for (int64_t end = 0; end < 2; end++) {
            const char *ends = how ? "domain" : "column_ends";
            fails(load_damaged(&sphere_case, how, ends, 2 + end, 0.5), UNNORM_ERROR_FORMAT, "");
            fails(load_damaged(&spin_case, how, ends, end, 0.5), UNNORM_ERROR_FORMAT, "");
            fails(load_damaged(&table_case, how, ends, end, NAN), UNNORM_ERROR_FORMAT, "");
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_off_the_space_is_named),
        cmocka_unit_test(rows_without_weight_may_hold_anything),
        cmocka_unit_test(rows_near_the_space_are_moved_onto_it),
        cmocka_unit_test(zeros_in_a_composition_are_counted_and_silent),
        cmocka_unit_test(a_constant_binary_column_is_named),
        cmocka_unit_test(an_unseen_category_is_named),
        cmocka_unit_test(separation_is_named),
        cmocka_unit_test(incomplete_spaces_are_refused),
        cmocka_unit_test(files_hold_the_whole_space),
        cmocka_unit_test(damaged_spaces_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
