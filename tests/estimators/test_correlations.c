/* Polychoric correlations and parallel analysis. */
#include "stats/normal.h"
#include "support/allocations.h"
#include "support/factor_rows.h"

enum {
    D = 6
};

static const double loadings[2 * D] = {1, 0.9, -0.8, 0, 0, 0, 0, 0, 0, 1, 0.9, 0.8};

static double *items_of(uint64_t seed, int64_t n) {
    double *rows = factor_rows(seed, n, D, 2, loadings, 0.6);
    un_random random = un_random_seeded(seed + 1);
    for (int64_t at = 0; at < n * D; at++)
        rows[at] = fmin(fmax(floor(rows[at]), 1), (double)(at % D % 4 + 2));
    blank_cells(&random, 0.1, n * D, rows);
    return rows;
}

static double *polychoric_of(const unnorm_data *data, int64_t d) {
    double *r = doubles(d * d);
    ok(unnorm_polychoric(data, 0.5, true, r, d * d, NULL));
    return r;
}

static int64_t count_factors(const unnorm_data *data, const char *method, int64_t d,
                             double *thresholds) {
    int64_t k = -1;
    ok(unnorm_parallel_analysis(data, method, 40, 0.9, 1, &k, doubles(d), thresholds, d, NULL));
    return k;
}

TEST(the_normal_functions_match_closed_forms) {
    for (int i = 1; i < 300; i += 7) {
        const double p = pow(10, -i) * 5;
        assert_near(erfc(-un_normal_lower_quantile(p) / M_SQRT2) / 2 / p, 1, 1e-11);
    }
    /* At a correlation of 1, P(x ≤ h, y ≤ k) = Φ(min(h, k)). */
    const double h[] = {-1, 0}, k[] = {0, 0.7};
    double excess[4], slope[4];
    un_normal_pair_excess(asin(0.9999), 2, h, 2, k, 2, excess, slope);
    assert_near(excess[2], asin(0.9999) / (2 * M_PI), 1e-15);
    assert_near(excess[1], erfc(1 / M_SQRT2) * erfc(0.7 / M_SQRT2) / 4, 1e-13);
}

/* Cut at their medians, a pair falls on the same side with probability 1/2 + asin(ρ)/π. */
TEST(median_splits_have_a_closed_form) {
    const double rows[] = {0, 5, 1, 7, 0, 7, 1, 5};
    for (int i = -9; i <= 9; i++) {
        const double same = 50 + 5.4 * i, weights[] = {same, same, 100 - same, 100 - same};
        assert_near(polychoric_of(stream_of(rows, weights, 4, 2, 3), 2)[1],
                    sin(M_PI * (same / 100 - 0.5)), 1e-8);
    }
}

TEST(skewed_items_give_the_planted_correlations) {
    const int64_t n = 30000;
    const double *r = polychoric_of(data_of(items_of(1, n), n, D), D);
    double c[D * D];
    for (int at = 0; at < D * D; at++)
        c[at] = loadings[at / D] * loadings[at % D] + loadings[D + at / D] * loadings[D + at % D] +
                (at / D == at % D ? 0.36 : 0);
    for (int64_t at = 0; at < (int64_t)D * D; at++)
        assert_near(r[at], c[at] / sqrt(c[at / D * (D + 1)] * c[at % D * (D + 1)]), 0.03);
}

TEST(a_rare_level_is_found_and_one_of_no_weight_is_not) {
    const int64_t n = 5000;
    double *rows = items_of(2, n), *weights = doubles(n);
    un_fill(n, 1, weights);
    rows[0] = -3;
    weights[0] = 1e-12;
    const double *rare = polychoric_of(stream_of(rows, weights, n, D, 700), D);
    const double *without = polychoric_of(data_of(rows + D, n - 1, D), D);
    assert_all_near((int64_t)D * D, rare, without, 1e-8);
    weights[0] = 0;
    assert_all_near((int64_t)D * D, polychoric_of(stream_of(rows, weights, n, D, 700), D), without,
                    1e-12);
}

TEST(impossible_correlations_are_smoothed_with_a_warning) {
    const double rows[] = {1, 1, NAN, 2, 2,   NAN, 3, 3,   NAN, 1, NAN, 1, 2, NAN,
                           2, 3, NAN, 3, NAN, 1,   3, NAN, 2,   2, NAN, 3, 1};
    double r[9];
    for (int smooth = 0; smooth < 2; smooth++) {
        unnorm_report *report = NULL;
        ok(unnorm_polychoric(data_of(rows, 9, 3), 0.5, smooth, r, 9, &report));
        assert_true(warned(report, UNNORM_WARNING_NOT_IDENTIFIED, "3 pairs"));
        assert_true(warned(report, UNNORM_WARNING_RANK_REDUCED, "eigenvalue -1"));
        assert_near(r[5], smooth ? -0.5 : -0.9999, 1e-5);
        unnorm_report_free(report);
    }
    fails(unnorm_polychoric(data_of(rows, 6, 3), 0.5, 1, r, 9, NULL), UNNORM_ERROR_DATA,
          "columns 1 and 2");
    fails(unnorm_polychoric(data_of(normals(1, 99), 33, 3), 0.5, 1, r, 9, NULL), UNNORM_ERROR_DATA,
          "over 32 values");
    fails(unnorm_polychoric(covariance_data((double[]){1}, 1, 9), 0.5, 1, r, 1, NULL),
          UNNORM_ERROR_UNSUPPORTED, "rows themselves");
}

TEST(correlations_that_are_marked_as_polychoric_draw_a_warning) {
    unnorm_data *rows = data_of(items_of(2, 500), 500, D), *moments = NULL;
    fails(unnorm_data_mark_polychoric(rows), UNNORM_ERROR_ARGUMENT, "from a covariance");
    ok(unnorm_data_from_covariance(polychoric_of(rows, D), NULL, D, 500, &moments));
    for (int is_marked = 0; is_marked < 2; is_marked++) {
        unnorm_report *report = NULL;
        int64_t k = 0;
        ok(unnorm_parallel_analysis(moments, "factors", 5, 0.9, 1, &k, doubles(D), doubles(D), D,
                                    &report));
        assert_int_equal(unnorm_report_warning(report, 0),
                         is_marked ? UNNORM_WARNING_MISMATCH : UNNORM_WARNING_NONE);
        unnorm_report_free(report);
        ok(unnorm_data_mark_polychoric(moments));
    }
    unnorm_data_free(moments);
}

TEST(parallel_analysis_counts_the_factors_and_holds_its_level) {
    double thresholds[D];
    const int64_t n = 80, n_trials = 200;
    assert_int_equal(count_factors(data_of(items_of(3, 500), 500, D), "factors", D, thresholds), 2);
    un_random random = un_random_seeded(4);
    for (int i = 0; i < 2; i++) {
        double n_found = 0;
        for (int64_t trial = 0; trial < n_trials; trial++) {
            double *rows = normals((uint64_t)trial, n * D), values[D];
            blank_cells(&random, 0.4 * i, n * D, rows);
            int64_t k = 0;
            ok(unnorm_parallel_analysis(data_of(rows, n, D), "components", 9, 0.5,
                                        (uint64_t)(trial + n_trials), &k, values, thresholds, D,
                                        NULL));
            n_found += k > 0;
        }
        assert_near(n_found / (double)n_trials, 0.5, 0.1);
    }
}

TEST(threads_change_no_bit_and_failed_allocations_leak_nothing) {
    const unnorm_data *data = data_of(items_of(5, 3000), 3000, D);
    double thresholds[2][D], *r[2];
    for (int i = 0; i < 2; i++) {
        ok(unnorm_set_threads(i ? 1 : 5));
        r[i] = polychoric_of(data, D);
        count_factors(data, "factors", D, thresholds[i]);
    }
    assert_all_near((int64_t)D * D, r[0], r[1], 0);
    assert_all_near(D, thresholds[0], thresholds[1], 0);

    data = data_of(items_of(5, 200), 200, D);
    for (int64_t refuse = 0, refused = true, k = 0; refused; refuse++) {
        watch_allocations(refuse);
        unnorm_status status = unnorm_polychoric(data, 0.5, true, r[0], (int64_t)D * D, NULL);
        if (status == UNNORM_OK)
            status = unnorm_parallel_analysis(data, "factors", 2, 0.9, 1, &k, r[0], r[1], D, NULL);
        const allocation_tally tally = stop_watching();
        refused = tally.refused;
        assert_int_equal(status, refused ? UNNORM_ERROR_MEMORY : UNNORM_OK);
        assert_int_equal(tally.n_held, 0);
    }
    ok(unnorm_set_threads(0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_normal_functions_match_closed_forms),
        cmocka_unit_test(median_splits_have_a_closed_form),
        cmocka_unit_test(skewed_items_give_the_planted_correlations),
        cmocka_unit_test(a_rare_level_is_found_and_one_of_no_weight_is_not),
        cmocka_unit_test(impossible_correlations_are_smoothed_with_a_warning),
        cmocka_unit_test(correlations_that_are_marked_as_polychoric_draw_a_warning),
        cmocka_unit_test(parallel_analysis_counts_the_factors_and_holds_its_level),
        cmocka_unit_test(threads_change_no_bit_and_failed_allocations_leak_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
