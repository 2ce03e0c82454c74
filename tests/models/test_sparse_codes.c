/* Encoding with a given dictionary. Codes are judged by their optimality conditions. */
#include "numeric/dispatch.h"
#include "support/allocations.h"
#include "support/dictionaries.h"

static bool chose(const unnorm_model *model, const char *option, const char *choice) {
    const char *chosen = NULL;
    ok(unnorm_model_choice(model, option, &chosen));
    return strcmp(chosen, choice) == 0;
}

/* How far the cost's subgradient is from holding zero, at worst. Pursuit is held only to the
 * conditions on the atoms that it uses. */
static double violation(const unnorm_model *model, const double *rows, int64_t n,
                        const double *codes) {
    const int64_t d = size_of(model, "n_features"), k = size_of(model, "n_components");
    const bool positive = chose(model, "code_signs", "non_negative"),
               cauchy = chose(model, "prior", "cauchy"), greedy = chose(model, "encoder", "omp");
    const double *atoms = array_of(model, "atoms");
    double alpha = 0, scale = 0, worst = 0, *r = doubles(d);
    ok(unnorm_model_number(model, "alpha", &alpha));
    ok(unnorm_model_number(model, "cauchy_scale", &scale));
    assert_true(isfinite(un_largest(n * k, codes)));
    for (const double *v = codes, *x = rows; v < codes + n * k; v += k, x += d) {
        un_copy(d, x, r);
        for (int64_t a = 0; a < k; a++)
            if (v[a] != 0)
                un_add_scaled(d, -v[a], atoms + a * d, r);
        for (int64_t j = 0; j < d; j++)
            r[j] = isnan(r[j]) ? 0 : r[j];
        for (int64_t a = 0; a < k; a++) {
            const double q = un_dot(d, atoms + a * d, r);
            const double slope =
                cauchy ? 2 * v[a] / (scale * scale + v[a] * v[a]) : copysign(1, v[a]);
            assert_true(!positive || v[a] >= 0);
            if (v[a] != 0)
                worst = fmax(worst, fabs(q - (greedy ? 0 : alpha * slope)));
            else if (!greedy)
                worst = fmax(worst, (positive ? q : fabs(q)) - (cauchy ? 0 : alpha));
        }
    }
    return worst;
}

static void assert_optimal(const unnorm_model *model, const double *rows, int64_t n,
                           double tolerance, double float_tolerance) {
    const int64_t d = size_of(model, "n_features"), k = size_of(model, "n_components");
    const char *usual = unnorm_instruction_set(), *sets[] = {"portable", "avx2", "avx512", "neon"};
    float *narrow = zeroed(n * k, sizeof *narrow);
    for (int i = 0; i < UN_COUNT(sets); i++) {
        if (!un_use_isa(sets[i]))
            continue;
        double *codes = transformed(model, data_of(rows, n, d), n);
        assert_near(violation(model, rows, n, codes), 0, tolerance);
        ok(unnorm_transform_f32(model, data_of(rows, n, d), narrow, n * k));
        for (int64_t j = 0; j < n * k; j++)
            codes[j] = narrow[j];
        assert_near(violation(model, rows, n, codes), 0, float_tolerance);
    }
    assert_true(un_use_isa(usual));
}

/* Takes a third of the cells from every other row, and all from the first. */
static double *with_missing(const double *rows, int64_t n, int64_t d) {
    double *incomplete = copied(n * d, rows);
    un_random random = un_random_seeded(9);
    for (int64_t i = 0; i < n * d; i++)
        if (i < d || (i / d % 2 && un_random_below(&random, 3) == 0))
            incomplete[i] = NAN;
    return incomplete;
}

TEST(orthonormal_atoms_give_soft_thresholds) {
    const double atoms[] = {0.6, 0.8, -0.8, 0.6}, rows[] = {3, 4, -0.8, 0.6, 5, -5};
    unnorm_model *model = sparse_model(2, 2, 1.5, atoms);
    assert_all_near(6, transformed(model, data_of(rows, 3, 2), 3),
                    ((double[]){3.5, 0, 0, 0, 0, -5.5}), 1e-14);
    double largest = 0, cost = 0;
    ok(unnorm_objective(estimator_from(unnorm_em_create), model, data_of(rows, 1, 2), &cost));
    assert_near(cost, 1.5 * 1.5 / 2 + 1.5 * 3.5, 1e-14);
    ok(unnorm_sparse_coding_largest_alpha(model, data_of(rows, 3, 2), &largest));
    assert_near(largest, 7, 1e-14);
    ok(unnorm_model_set_choice(model, "code_signs", "non_negative"));
    ok(unnorm_sparse_coding_largest_alpha(model, data_of(rows, 3, 2), &largest));
    assert_near(largest, 5, 1e-14);
}

TEST(lasso_codes_are_optimal) {
    const int64_t shapes[][3] = {{1, 1, 40}, {3, 2, 40},   {16, 32, 250}, {30, 16, 40},
                                 {9, 9, 40}, {37, 19, 40}, {70, 150, 6},  {5, 2100, 6}};
    const double alphas[] = {0.5, 1e-3, 0};
    for (int i = 0; i < UN_COUNT(shapes); i++) {
        const int64_t d = shapes[i][0], k = shapes[i][1], n = shapes[i][2];
        double *atoms = random_atoms(1, k, d, false);
        un_scale(d, 3, atoms);
        for (int trial = 0; trial < 2 * UN_COUNT(alphas); trial++) {
            unnorm_model *model = sparse_model(d, k, alphas[trial / 2], atoms);
            ok(unnorm_model_set_choice(model, "code_signs", trial % 2 ? "non_negative" : "any"));
            assert_optimal(model, with_missing(normals(2, n * d), n, d), n, 1e-9, 2e-2);
            if (k <= d)
                assert_optimal(model, normals(2, n * d), n, 1e-9, 2e-2);
        }
    }
}

/* From codes that are mostly zero to more than a screen has room for. */
TEST(screened_codes_are_optimal) {
    const int64_t shapes[][3] = {{20, 33, 70}, {64, 128, 50}, {170, 190, 7}};
    const double alphas[] = {2, 0.4, 0.02};
    for (int i = 0; i < UN_COUNT(shapes); i++) {
        const int64_t d = shapes[i][0], k = shapes[i][1], n = shapes[i][2];
        for (int trial = 0; trial < 2 * UN_COUNT(alphas); trial++) {
            unnorm_model *model =
                sparse_model(d, k, alphas[trial / 2], random_atoms(1, k, d, false));
            ok(unnorm_model_set_choice(model, "code_signs", trial % 2 ? "non_negative" : "any"));
            assert_optimal(model, normals(2, n * d), n, 1e-12, 1e-4);
        }
    }
}

/* A float cannot tell on which side of α these correlations lie. */
TEST(screening_misses_no_code_too_small_for_a_float) {
    const int64_t d = 40;
    double *atoms = doubles(d * d), *rows = doubles(2 * d), *expected = doubles(2 * d);
    for (int64_t j = 0; j < d; j++)
        atoms[j * d + j] = 1;
    rows[0] = rows[d] = 3;
    rows[1] = 1 + 1e-10;
    rows[d + 1] = 1 - 1e-10;
    expected[0] = expected[d] = 2;
    expected[1] = 1e-10;
    assert_all_near(2 * d, transformed(sparse_model(d, d, 1, atoms), data_of(rows, 2, d), 2),
                    expected, 1e-15);
}

TEST(encoding_without_a_model_gives_the_same_codes) {
    const int64_t d = 12, k = 70;
    const char *methods[] = {"laplace", "cauchy", "omp"};
    double *atoms = random_atoms(1, k, d, false), *codes = doubles(9 * k);
    for (int i = 0; i < UN_COUNT(methods); i++) {
        unnorm_model *model = sparse_model(d, k, 0.3, atoms);
        ok(unnorm_model_set_choice(model, i == 2 ? "encoder" : "prior", methods[i]));
        ok(unnorm_model_set_choice(model, "code_signs", "non_negative"));
        ok(unnorm_model_set_number(model, "cauchy_scale", 2));
        ok(unnorm_model_set_number(model, "n_nonzero", 3));
        for (int64_t n = 1; n <= 9; n += 8) {
            const unnorm_data *data = data_of(normals(2, n * d), n, d);
            ok(unnorm_sparse_encode(data, atoms, k, methods[i], 0.3, 2, 1, 3, 0, UNNORM_DOUBLE,
                                    codes, n * k, NULL));
            assert_all_near(n * k, codes, transformed(model, data, n), 1e-12);
        }
    }
    const unnorm_data *row = data_of(normals(2, d), 1, d);
    fails(unnorm_sparse_encode(row, atoms, k, "lars", 1, 1, 0, 0, 0, UNNORM_DOUBLE, codes, k, NULL),
          UNNORM_ERROR_ARGUMENT, "method");
    fails(unnorm_sparse_encode(row, atoms, k, "omp", 1, 1, 0, 0, 0, UNNORM_DOUBLE, codes, 1, NULL),
          UNNORM_ERROR_ARGUMENT, "output");
    atoms[d] = NAN;
    fails(unnorm_sparse_encode(row, atoms, k, "omp", 1, 1, 0, 0, 0, UNNORM_DOUBLE, codes, k, NULL),
          UNNORM_ERROR_ARGUMENT, "atom 1");
}

/* Few atoms in many columns are nearly orthogonal, which is where sweeps converge. */
TEST(swept_codes_are_optimal_for_any_number_of_rows) {
    const int64_t d = 100;
    for (int64_t k = 1, n = 1; k <= 16; k += 5, n += 27)
        assert_optimal(sparse_model(d, k, 0.3, random_atoms(1, k, d, false)), normals(2, n * d), n,
                       1e-13, 1e-4);
}

TEST(copies_of_atoms_do_no_harm) {
    const int64_t d = 12, n = 60, counts[] = {2, 4, 20};
    for (int i = 0; i < UN_COUNT(counts); i++) {
        const int64_t length = counts[i] * d;
        double *atoms = doubles(5 * length);
        const double factors[] = {1, 1, -1, 1, 0};
        for (int copy = 0; copy < 5; copy++)
            un_add_scaled(length, factors[copy], random_atoms(3, counts[i], d, false),
                          atoms + copy * length);
        un_add_scaled(length, 1e-9, normals(4, length), atoms + 3 * length);
        assert_optimal(sparse_model(d, 5 * counts[i], 1e-7, atoms), normals(5, n * d), n, 1e-11,
                       1e-3);
        assert_optimal(sparse_model(d, 5 * counts[i], 0.1, atoms), normals(5, n * d), n, 1e-11,
                       1e-4);
        assert_optimal(sparse_model(d, 4 * counts[i], 1e-7, atoms), normals(5, n * d), n, 1e-11,
                       1e-3);
    }
}

TEST(overlapping_bumps_are_told_apart) {
    const int64_t d = 40, k = 160, n = 20;
    double *atoms = doubles(k * d);
    for (int64_t a = 0; a < k; a++)
        for (int64_t j = 0; j < d; j++)
            atoms[a * d + j] = exp(-pow((double)j - (double)a / 4, 2) / 18) / 2.3;
    const double *rows = mixed_atoms(&(planting){atoms, k, d, 4, 0.01}, 6, n);
    assert_optimal(sparse_model(d, k, 1e-2, atoms), rows, n, 1e-10, 2e-3);
    assert_optimal(sparse_model(d, k, 1e-4, atoms), rows, n, 1e-8, 2e-2);
}

/* In a float, these rows need the search in double, with and without their missing cells. */
TEST(a_tiny_penalty_is_resolved_in_single_precision) {
    const int64_t n = 100, d = 6, k = 20;
    double *rows = with_missing(normals(1, n * d), n, d), *atoms = normals(2, k * d);
    for (int64_t i = 0; i < n * d; i++)
        rows[i] = (float)rows[i];
    for (int64_t a = 0; a < k; a++)
        un_scale(d, 1 + (double)a, atoms + a * d);
    unnorm_model *model = NULL;
    ok(unnorm_sparse_coding_create(d, k, &model));
    ok(unnorm_model_set(keep_model(model), "atoms", atoms, k * d));
    ok(unnorm_model_set_number(model, "alpha", 1e-5));
    const double *exact = transformed(model, data_of(rows, n, d), n);
    assert_near(violation(model, rows, n, exact), 0, 1e-10);
    float *narrow = zeroed(n * k, sizeof *narrow);
    ok(unnorm_transform_f32(model, data_of(rows, n, d), narrow, n * k));
    for (int64_t i = 0; i < n * k; i++)
        assert_near(narrow[i], exact[i], 1e-6);
}

TEST(cauchy_codes_are_stationary) {
    const int64_t d = 6, k = 10, n = 70;
    unnorm_model *model = sparse_model(d, k, 0.1, random_atoms(1, k, d, false));
    ok(unnorm_model_set_choice(model, "prior", "cauchy"));
    ok(unnorm_model_set_number(model, "cauchy_scale", 0.3));
    const double *rows = with_missing(normals(2, n * d), n, d);
    assert_optimal(model, rows, n, 1e-8, 1e-4);

    const double *v = transformed(model, data_of(rows + 2 * d, 1, d), 1);
    double *r = doubles(d), cost = 0;
    ok(unnorm_inverse_transform(model, data_of(v, 1, k), r, d));
    un_add_scaled(d, -1, rows + 2 * d, r);
    ok(unnorm_objective(estimator_from(unnorm_em_create), model, data_of(rows + 2 * d, 1, d),
                        &cost));
    for (int64_t a = 0; a < k; a++)
        cost -= 0.1 * log1p(v[a] * v[a] / 0.09);
    assert_near(cost, un_dot(d, r, r) / 2, 1e-10);

    ok(unnorm_model_set_choice(model, "code_signs", "non_negative"));
    assert_optimal(model, rows, n, 1e-8, 1e-4);
}

static int64_t count_nonzero(int64_t n, const double *values) {
    int64_t count = 0;
    for (int64_t i = 0; i < n; i++)
        count += values[i] != 0;
    return count;
}

TEST(pursuit_finds_planted_atoms_and_stops_where_told) {
    const int64_t d = 64, k = 80, n = 30;
    const planting p = {random_atoms(1, k, d, false), k, d, 3, 0, true};
    const double *rows = mixed_atoms(&p, 2, n);
    unnorm_model *model = sparse_model(d, k, 1, p.atoms);
    ok(unnorm_model_set_choice(model, "encoder", "omp"));
    double *back = doubles(n * d);
    for (int positive = 0; positive < 2; positive++) {
        ok(unnorm_model_set_choice(model, "code_signs", positive ? "non_negative" : "any"));
        assert_int_equal(count_nonzero(n * k, transformed(model, data_of(rows, n, d), n)), 3 * n);
        ok(unnorm_sparse_coding_reconstruct(model, data_of(rows, n, d), back, n * d));
        assert_all_near(n * d, back, rows, 1e-12);
        assert_optimal(model, with_missing(normals(3, n * d), n, d), n, 1e-12, 1e-4);
    }
    ok(unnorm_model_set_choice(model, "code_signs", "any"));
    rows = normals(3, n * d);
    assert_int_equal(count_nonzero(n * k, transformed(model, data_of(rows, n, d), n)), 6 * n);
    ok(unnorm_model_set_number(model, "residual", 10));
    ok(unnorm_sparse_coding_reconstruct(model, data_of(rows, n, d), back, n * d));
    un_add_scaled(n * d, -1, rows, back);
    for (int64_t i = 0; i < n; i++)
        assert_near(un_dot(d, back + i * d, back + i * d), 9, 1);
}

TEST(missing_cells_are_inpainted) {
    const int64_t d = 48, k = 60, n = 40;
    const planting p = {random_atoms(1, k, d, false), k, d, 3, 0};
    const double *rows = mixed_atoms(&p, 2, n), *incomplete = with_missing(rows, n, d);
    double *filled = doubles(n * d);
    ok(unnorm_impute(sparse_model(d, k, 1e-5, p.atoms), data_of(incomplete, n, d), filled, n * d));
    assert_true(un_largest(d, filled) == 0);
    for (int64_t i = d; i < n * d; i++)
        assert_near(filled[i], rows[i], isnan(incomplete[i]) ? 1e-4 : 0);
}

TEST(compressed_rows_hold_the_dense_codes) {
    const int64_t d = 4, k = 300, n = 4500;
    const unnorm_model *model = sparse_model(d, k, 1.5, random_atoms(1, k, d, false));
    const double *rows = normals(2, n * d), *dense = transformed(model, data_of(rows, n, d), n);
    for (unnorm_precision precision = UNNORM_DOUBLE; precision <= UNNORM_FLOAT; precision++) {
        unnorm_codes *codes = NULL;
        ok(unnorm_sparse_coding_encode(model, stream_of(rows, NULL, n, d, 77), precision, &codes));
        const int64_t count = unnorm_codes_count(codes);
        int64_t *starts = zeroed(n + 1, sizeof *starts);
        int32_t *atoms = zeroed(count, sizeof *atoms);
        double *values = doubles(count), *expanded = doubles(n * k);
        assert_int_equal(unnorm_codes_rows(codes), n);
        fails(unnorm_codes_get(codes, starts, n, atoms, values, count), UNNORM_ERROR_ARGUMENT,
              "row_starts");
        ok(unnorm_codes_get(codes, starts, n + 1, atoms, values, count));
        unnorm_codes_free(codes);
        for (int64_t i = 0; i < n; i++)
            for (int64_t at = starts[i]; at < starts[i + 1]; at++)
                expanded[i * k + atoms[at]] = values[at];
        assert_int_equal(count_nonzero(n * k, expanded), count);
        assert_all_near(n * k, expanded, dense, precision == UNNORM_FLOAT ? 1e-2 : 0);
    }
}

TEST(bad_calls_are_refused_and_leak_nothing) {
    double rows[] = {1, 2, 3, 4};
    const unnorm_data *data = data_of(rows, 2, 2);
    const unnorm_model *model = sparse_model(2, 2, 0.1, rows);
    unnorm_codes *codes = NULL;
    allocation_tally tally = {.refused = true};
    for (int64_t refuse = 0; tally.refused; refuse++) {
        watch_allocations(refuse);
        const unnorm_status status =
            unnorm_sparse_coding_encode(model, data, UNNORM_DOUBLE, &codes);
        unnorm_codes_free(codes);
        tally = stop_watching();
        assert_int_equal(status, tally.refused ? UNNORM_ERROR_MEMORY : UNNORM_OK);
        assert_int_equal(tally.n_held, 0);
    }
    fails(unnorm_sparse_coding_encode(sparse_model(2, 2, 1, NULL), data, UNNORM_DOUBLE, &codes),
          UNNORM_ERROR_STATE, "atoms");
    fails(unnorm_sample(model, 2, 0, doubles(4), 4), UNNORM_ERROR_STATE, "fix them and fit");
    rows[3] = 1e200;
    fails(unnorm_sparse_coding_encode(sparse_model(2, 2, 1, rows), data, UNNORM_DOUBLE, &codes),
          UNNORM_ERROR_NUMERIC, "overflows");
    rows[3] = INFINITY;
    fails(unnorm_sparse_coding_encode(model, data, UNNORM_DOUBLE, &codes), UNNORM_ERROR_DATA,
          "row 1, column 1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(orthonormal_atoms_give_soft_thresholds),
        cmocka_unit_test(lasso_codes_are_optimal),
        cmocka_unit_test(screened_codes_are_optimal),
        cmocka_unit_test(screening_misses_no_code_too_small_for_a_float),
        cmocka_unit_test(encoding_without_a_model_gives_the_same_codes),
        cmocka_unit_test(swept_codes_are_optimal_for_any_number_of_rows),
        cmocka_unit_test(copies_of_atoms_do_no_harm),
        cmocka_unit_test(overlapping_bumps_are_told_apart),
        cmocka_unit_test(a_tiny_penalty_is_resolved_in_single_precision),
        cmocka_unit_test(cauchy_codes_are_stationary),
        cmocka_unit_test(pursuit_finds_planted_atoms_and_stops_where_told),
        cmocka_unit_test(missing_cells_are_inpainted),
        cmocka_unit_test(compressed_rows_hold_the_dense_codes),
        cmocka_unit_test(bad_calls_are_refused_and_leak_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
