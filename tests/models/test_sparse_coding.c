/* Learning a dictionary. */
#include "support/dictionaries.h"
#include "support/grid.h"

static unnorm_estimator *em_with_batches(int64_t batch_size) {
    unnorm_estimator *em = estimator_from(unnorm_em_create);
    ok(unnorm_estimator_set_batch_size(em, batch_size));
    return em;
}

static int count_recovered(const unnorm_model *model, const planting *p) {
    const double *atoms = array_of(model, "atoms");
    int count = 0;
    for (int64_t a = 0; a < p->k; a++) {
        double best = 0;
        for (int64_t b = 0; b < p->k; b++)
            best = fmax(best, fabs(un_dot(p->d, p->atoms + a * p->d, atoms + b * p->d)));
        count += best > 0.98;
        assert_near(un_norm(p->d, atoms + a * p->d), 1, 1e-12);
    }
    return count;
}

static planting small_planting(bool non_negative) {
    return (planting){random_atoms(1, 8, 10, non_negative), 8, 10, 2, 0.01, non_negative};
}

TEST(planted_atoms_are_recovered) {
    const planting p = {random_atoms(1, 32, 16, false), 32, 16, 3, 0.01};
    const unnorm_data *data = data_of(mixed_atoms(&p, 2, 3000), 3000, 16);
    for (int64_t batch_size = 0; batch_size <= 256; batch_size += 256) {
        unnorm_model *model = sparse_model(16, 32, 0.1, NULL);
        const unnorm_report *report = fit(em_with_batches(batch_size), model, data);
        assert_int_equal(unnorm_report_stop(report), UNNORM_STOP_CONVERGED);
        assert_true(count_recovered(model, &p) >= 30);
        const double *scales = array_of(model, "code_scales");
        for (int64_t a = 1; a < p.k; a++)
            assert_true(scales[a] <= scales[a - 1]);
    }
}

static void assert_falls_to_a_stationary_point(planting p) {
    const int64_t n = 300;
    double *rows = mixed_atoms(&p, 2, n), *residuals = doubles(n * p.d), cost = 0;
    const unnorm_data *data = data_of(rows, n, p.d);
    unnorm_model *model = sparse_model(p.d, p.k, 0.2, NULL);
    unnorm_estimator *em = em_with_batches(0);
    ok(unnorm_estimator_set_tolerance(em, 1e-14));
    const unnorm_report *report = fit(em, model, data);
    const int64_t length = unnorm_report_trace_length(report);
    double *trace = doubles(length);
    ok(unnorm_report_trace(report, trace, length));
    for (int64_t i = 1; i < length; i++)
        assert_true(trace[i] <= trace[i - 1] + 1e-14);
    ok(unnorm_objective(em, model, data, &cost));
    assert_near(cost, trace[length - 1], 1e-13);

    const double *codes = transformed(model, data, n), *atoms = array_of(model, "atoms");
    ok(unnorm_sparse_coding_reconstruct(model, data, residuals, n * p.d));
    un_add_scaled(n * p.d, -1, rows, residuals);
    assert_near(*array_of(model, "noise_variance"),
                un_dot(n * p.d, residuals, residuals) / (double)(n * p.d), 1e-13);
    for (int64_t a = 0; a < p.k; a++) {
        double *gradient = doubles(p.d), usage = 0;
        for (int64_t i = 0; i < n; i++) {
            un_add_scaled(p.d, codes[i * p.k + a] / (double)n, residuals + i * p.d, gradient);
            usage += (codes[i * p.k + a] != 0) / (double)n;
        }
        un_add_scaled(p.d, -un_dot(p.d, gradient, atoms + a * p.d), atoms + a * p.d, gradient);
        assert_near(un_norm(p.d, gradient), 0, 1e-7);
        assert_near(array_of(model, "usage")[a], usage, 1e-12);
    }
}

/* Few atoms and many are coded and summed by different kernels. */
TEST(the_cost_falls_to_a_stationary_point) {
    assert_falls_to_a_stationary_point(small_planting(false));
    assert_falls_to_a_stationary_point((planting){random_atoms(1, 19, 17, false), 19, 17, 2, 0.01});
}

TEST(every_variant_recovers_its_atoms) {
    enum {
        CAUCHY,
        GAPS,
        CODES,
        ATOMS,
        BOTH,
        N_VARIANTS
    };
    for (int variant = 0; variant < N_VARIANTS; variant++) {
        const planting p = small_planting(variant >= CODES);
        double *rows = mixed_atoms(&p, 2, 400);
        unnorm_model *model = sparse_model(p.d, p.k, variant == CAUCHY ? 0.02 : 0.1, NULL);
        ok(unnorm_model_set_number(model, "cauchy_scale", 0.2));
        if (variant == CAUCHY)
            ok(unnorm_model_set_choice(model, "prior", "cauchy"));
        for (int64_t i = 0; variant == GAPS && i < 400 * p.d; i += 7)
            rows[i] = NAN;
        if (variant == CODES || variant == BOTH)
            ok(unnorm_model_set_choice(model, "code_signs", "non_negative"));
        if (variant >= ATOMS)
            ok(unnorm_model_set_choice(model, "atom_signs", "non_negative"));
        const unnorm_report *report = fit(em_with_batches(0), model, data_of(rows, 400, p.d));
        assert_int_equal(unnorm_report_stop(report), UNNORM_STOP_CONVERGED);
        assert_int_equal(count_recovered(model, &p), p.k);
        const double *atoms = array_of(model, "atoms");
        for (int64_t i = 0; variant >= ATOMS && i < p.k * p.d; i++)
            assert_true(atoms[i] >= 0);
    }
}

TEST(zero_and_duplicate_atoms_are_replaced_and_counted) {
    const planting p = small_planting(false);
    double *start = copied(p.k * p.d, p.atoms);
    un_fill(3 * p.d, 0, start);
    un_add_scaled(p.d, -2, start + 5 * p.d, start + p.d);
    un_copy(p.d, start + 6 * p.d, start + 7 * p.d);
    const unnorm_data *data = data_of(mixed_atoms(&p, 2, 400), 400, p.d);
    for (int trial = 0; trial < 3; trial++) {
        unnorm_model *model = sparse_model(p.d, p.k, 0.1, start);
        ok(unnorm_model_set_choice(model, "prior", trial == 2 ? "cauchy" : "laplace"));
        unnorm_estimator *em = em_with_batches(trial == 1 ? 64 : 0);
        ok(unnorm_estimator_set_max_iterations(em, 5));
        const unnorm_report *report = fit(em, model, data);
        assert_false(warned(report, UNNORM_WARNING_COLLAPSED, ""));
        assert_near(*array_of(model, "n_replaced"), 4, 0);
        for (int64_t a = 0; a < p.k; a++)
            assert_true(array_of(model, "usage")[a] > 0.01);
    }
}

TEST(atoms_that_no_row_can_use_are_reported) {
    const double rows[] = {3, 4, -6, -8, 0.3, 0.4};
    const unnorm_report *report =
        fit(em_with_batches(0), sparse_model(2, 3, 0.1, NULL), data_of(rows, 3, 2));
    assert_int_equal(unnorm_report_stop(report), UNNORM_STOP_CONVERGED);
    assert_true(warned(report, UNNORM_WARNING_COLLAPSED, "2 of the 3 atoms"));
    for (int64_t batch_size = 0; batch_size <= 100; batch_size += 100) {
        report =
            fit(em_with_batches(batch_size), sparse_model(2, 1, 50, rows), data_of(rows, 3, 2));
        assert_true(
            warned(report, UNNORM_WARNING_COLLAPSED, "largest useful alpha for these atoms is 10"));
    }
}

TEST(other_units_give_the_same_atoms) {
    const planting p = small_planting(false);
    const double factors[] = {1, 1e-8, 1e8};
    for (int64_t batch_size = 0; batch_size <= 256; batch_size += 256) {
        const double *expected = NULL;
        for (int i = 0; i < UN_COUNT(factors); i++) {
            double *rows = mixed_atoms(&p, 2, 300);
            un_scale(300 * p.d, factors[i], rows);
            unnorm_model *model = sparse_model(p.d, p.k, 0.2 * factors[i], NULL);
            unnorm_estimator *em = em_with_batches(batch_size);
            ok(unnorm_em_set_starts(em, 2));
            fit(em, model, data_of(rows, 300, p.d));
            expected = expected ? expected : array_of(model, "atoms");
            assert_all_near(p.k * p.d, array_of(model, "atoms"), expected, 1e-8);
        }
    }
}

TEST(samples_have_the_moments_of_the_causes_and_the_noise) {
    const double atoms[] = {2, 0, 0, 0, 1, 0};
    const int64_t n = 40000;
    unnorm_model *model = sparse_model(3, 2, 0.5, atoms);
    ok(unnorm_model_fix(model, "atoms", true));
    fit(em_with_batches(0), model, data_of(normals(1, 3000), 1000, 3));
    assert_all_near(6, array_of(model, "atoms"), atoms, 0);
    const double *scales = array_of(model, "code_scales"),
                 noise = *array_of(model, "noise_variance");
    double *rows = doubles(3 * n);
    ok(unnorm_sample(model, n, 0, rows, 3 * n));
    for (int j = 0; j < 3; j++) {
        const double signal = j < 2 ? pow(atoms[4 * j] * scales[j], 2) : 0,
                     variance = signal + noise;
        double second = 0, fourth = 0;
        for (int64_t i = 0; i < n; i++) {
            second += pow(rows[3 * i + j], 2) / (double)n;
            fourth += pow(rows[3 * i + j], 4) / (double)n;
        }
        assert_near(second / variance, 1, 0.03);
        assert_near(fourth / (3 * variance * variance + 3 * signal * signal), 1, 0.1);
    }
}

TEST(tiny_batches_learn_non_negative_atoms) {
    const double atoms[] = {0.6, 0.8, 0, 0, 0.28, 0.96};
    const planting p = {atoms, 2, 3, 1, 0.01, true};
    unnorm_model *model = sparse_model(3, 2, 0.05, NULL);
    ok(unnorm_model_set_choice(model, "code_signs", "non_negative"));
    ok(unnorm_model_set_choice(model, "atom_signs", "non_negative"));
    fit(em_with_batches(3), model, data_of(mixed_atoms(&p, 1, 3000), 3000, 3));
    assert_int_equal(count_recovered(model, &p), 2);
}

TEST(what_cannot_be_fitted_is_refused) {
    const unnorm_data *data = data_of(normals(1, 40), 10, 4);
    unnorm_model *pca = NULL;
    ok(unnorm_pca_create(4, 2, &pca));
    fails(unnorm_fit(em_with_batches(5), keep_model(pca), data, NULL), UNNORM_ERROR_UNSUPPORTED,
          "minibatches");
    fails(unnorm_fit(em_with_batches(0), sparse_model(4, 2000000000, 1, NULL), data, NULL),
          UNNORM_ERROR_MEMORY, "");
    fails(unnorm_fit(em_with_batches(0), sparse_model(1, 1, 1e300, NULL),
                     data_of(&(double){1e200}, 1, 1), NULL),
          UNNORM_ERROR_NUMERIC, "rescale");
}

static void draw(un_random *random, int64_t n_rows, double *rows) {
    mix_atoms(&(planting){random_atoms(1, 6, 5, false), 6, 5, 2, 0.1}, random, n_rows, rows);
}

static unnorm_status create_lasso(unnorm_model **model) {
    const unnorm_status status = unnorm_sparse_coding_create(5, 6, model);
    return status == UNNORM_OK ? unnorm_model_set_number(*model, "alpha", 0.2) : status;
}

static unnorm_status create_cauchy(unnorm_model **model) {
    const unnorm_status status = unnorm_sparse_coding_create(5, 6, model);
    return status == UNNORM_OK ? unnorm_model_set_choice(*model, "prior", "cauchy") : status;
}

static unnorm_status create_online(unnorm_estimator **em) {
    const unnorm_status status = unnorm_em_create(em);
    return status == UNNORM_OK ? unnorm_estimator_set_batch_size(*em, 1024) : status;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(planted_atoms_are_recovered),
        cmocka_unit_test(the_cost_falls_to_a_stationary_point),
        cmocka_unit_test(every_variant_recovers_its_atoms),
        cmocka_unit_test(zero_and_duplicate_atoms_are_replaced_and_counted),
        cmocka_unit_test(atoms_that_no_row_can_use_are_reported),
        cmocka_unit_test(other_units_give_the_same_atoms),
        cmocka_unit_test(samples_have_the_moments_of_the_causes_and_the_noise),
        cmocka_unit_test(tiny_batches_learn_non_negative_atoms),
        cmocka_unit_test(what_cannot_be_fitted_is_refused),
    };
    const grid_case cases[] = {
        {"sparse coding", 5, draw, create_lasso, unnorm_em_create, .n_rows = 200, .many_rows = 2500,
         .has_units = true, .has_origin = true},
        {"sparse coding, Cauchy", 5, draw, create_cauchy, unnorm_em_create, .n_rows = 100,
         .many_rows = 600, .has_units = true, .has_origin = true},
        {"sparse coding, minibatches", 5, draw, create_lasso, create_online, .n_rows = 200,
         .many_rows = 2500, .has_units = true, .has_origin = true},
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + run_grid(cases, UN_COUNT(cases));
}
