#include <float.h>

#include "numeric/lbfgs.h"
#include "numeric/products.h"
#include "support/testing.h"

static double real_at(const void *values, unnorm_precision precision, int64_t i) {
    return precision == UNNORM_FLOAT ? ((const float *)values)[i] : ((const double *)values)[i];
}

static void check_products(int64_t k, int64_t m, int64_t lanes, unnorm_precision precision) {
    const double *a = normals(1, k * m), *x = normals(2, m * lanes), *b = normals(3, k * lanes);
    const double tolerance = precision == UNNORM_FLOAT ? 1e-3 : 1e-11;
    UN_ARENA(arena);
    const un_products *products = un_products_for(precision);
    const void *panel = un_as_reals(m * lanes, x, precision, &arena);
    double *y = doubles(k * lanes), *sum = copied(k * m, a);
    products->multiply(k, m, un_as_reals(k * m, a, precision, &arena), lanes, panel, y);
    products->add_outer(k, m, lanes, un_as_reals(k * lanes, b, precision, &arena), panel, sum);
    for (int64_t r = 0; r < k; r++) {
        for (int64_t i = 0; i < lanes; i++) {
            double expected = 0;
            for (int64_t j = 0; j < m; j++)
                expected += a[r * m + j] * x[j * lanes + i];
            assert_near(real_at(y, precision, r * lanes + i), expected, tolerance);
        }
        for (int64_t j = 0; j < m; j++)
            assert_near(sum[r * m + j], a[r * m + j] + un_dot(lanes, b + r * lanes, x + j * lanes),
                        tolerance);
    }
}

static void check_lower_outer(int64_t k, int64_t lanes, unnorm_precision precision) {
    const double *a = normals(1, k * lanes), *b = normals(2, k * lanes), *start = normals(3, k * k);
    UN_ARENA(arena);
    double *sum = copied(k * k, start);
    un_products_for(precision)->add_lower_outer(k, lanes,
                                                un_as_reals(k * lanes, a, precision, &arena),
                                                un_as_reals(k * lanes, b, precision, &arena), sum);
    for (int64_t r = 0; r < k; r++)
        for (int64_t j = 0; j <= r; j++)
            assert_near(sum[r * k + j],
                        start[r * k + j] + un_dot(lanes, a + r * lanes, b + j * lanes),
                        precision == UNNORM_FLOAT ? 1e-3 : 1e-11);
}

TEST(products_match_plain_loops_on_every_instruction_set) {
    const char *usual = unnorm_instruction_set(), *names[] = {"portable", "avx2", "avx512", "neon"};
    for (int isa = 0; isa < UN_COUNT(names); isa++) {
        if (!un_use_isa(names[isa]))
            continue;
        print_message("%s\n", unnorm_instruction_set());
        un_random random = un_random_seeded(1);
        for (int trial = 0; trial < 24; trial++) {
            const int64_t most = trial < 16 ? 12 : 200;
            const int64_t k = 1 + un_random_below(&random, most),
                          m = 1 + un_random_below(&random, most);
            check_products(k, m, 16 * (1 + un_random_below(&random, 7)),
                           (unnorm_precision)(trial % 2));
        }
        check_products(131, 140, 48, UNNORM_FLOAT);
        for (int precision = 0; precision < 2; precision++) {
            check_products(43, 57, 272, (unnorm_precision)precision);
            for (int64_t lanes = 16; lanes <= 336; lanes += 80)
                check_products(1, 230, lanes, (unnorm_precision)precision);
            check_products(515, 41, 48, (unnorm_precision)precision);
            check_products(41, 515, 48, (unnorm_precision)precision);
            for (int64_t side = 32; side <= 81; side += 7)
                check_products(side / 2 + 17, side, 16 * (side % 9 + 1),
                               (unnorm_precision)precision);
            check_lower_outer(5, 16, (unnorm_precision)precision);
            check_lower_outer(67, 272, (unnorm_precision)precision);
            check_lower_outer(530, 16, (unnorm_precision)precision);
        }
        check_products(513, 514, 48, (unnorm_precision)(isa % 2));
    }
    assert_true(un_use_isa(usual));
    assert_false(un_use_isa("abacus"));
}

/* Rosenbrock's valley, lowered so that its values are negative. */
static unnorm_status valley(void *context, const double *x, double *value, double *gradient) {
    (void)context;
    const double rise = x[1] - x[0] * x[0];
    *value = 100 * rise * rise + pow(1 - x[0], 2) - 50;
    gradient[0] = -400 * rise * x[0] - 2 * (1 - x[0]);
    gradient[1] = 200 * rise;
    return UNNORM_OK;
}

/* NaN for x < 0, with its minimum at 1/1000, close to that edge. */
static unnorm_status cliff(void *context, const double *x, double *value, double *gradient) {
    *value = 1000 * x[0] - log(x[0]);
    gradient[0] = (context ? -1 : 1) * (1000 - 1 / x[0]);
    return UNNORM_OK;
}

enum {
    N_BOWL = 30
};

static unnorm_status bowl(void *context, const double *x, double *value, double *gradient) {
    (void)context;
    for (int i = 0; i < N_BOWL; i++)
        gradient[i] = exp2(i) * x[i];
    *value = un_dot(N_BOWL, x, gradient) / 2;
    return UNNORM_OK;
}

static void flatten_bowl(void *context, double *v) {
    (void)context;
    for (int i = 0; i < N_BOWL; i++)
        v[i] /= exp2(i);
}

/* Takes up to `most` steps from x, each of which must lower the value. */
static un_step descend(un_problem problem, double *x, int most) {
    UN_ARENA(arena);
    un_lbfgs lbfgs;
    un_step step = UN_STEP_TAKEN;
    problem.rounding = 4 * DBL_EPSILON;
    ok(un_lbfgs_start(&lbfgs, &problem, x, &arena));
    for (int i = 0; i < most && step == UN_STEP_TAKEN; i++) {
        const double before = lbfgs.point.value;
        ok(un_lbfgs_step(&lbfgs, &step));
        assert_true(step == UN_STEP_TAKEN ? lbfgs.point.value < before
                                          : lbfgs.point.value == before);
    }
    un_copy(problem.n, lbfgs.point.x, x);
    return step;
}

TEST(lbfgs_runs_down_a_negative_valley_to_rounding) {
    double x[] = {-1.2, 1};
    assert_int_equal(descend((un_problem){2, NULL, valley}, x, 60), UN_STEP_BELOW_ROUNDING);
    assert_all_near(2, x, ((double[]){1, 1}), 1e-6);
}

TEST(lbfgs_backs_away_from_values_that_are_not_finite) {
    double x = 0.5;
    descend((un_problem){1, NULL, cliff}, &x, 60);
    assert_near(x, 1e-3, 1e-9);
    UN_ARENA(arena);
    un_lbfgs lbfgs;
    fails(un_lbfgs_start(&lbfgs, &(un_problem){1, NULL, cliff}, &(double){-1}, &arena),
          UNNORM_ERROR_NUMERIC, "not finite");
}

TEST(lbfgs_keeps_its_point_when_the_gradient_lies) {
    double x = 0.5;
    assert_int_equal(descend((un_problem){1, &x, cliff}, &x, 5), UN_STEP_FAILED);
    assert_near(x, 0.5, 0);
}

TEST(lbfgs_uses_its_preconditioner) {
    double *plain = normals(1, N_BOWL), *helped = normals(1, N_BOWL);
    descend((un_problem){N_BOWL, NULL, bowl}, plain, 3);
    descend((un_problem){N_BOWL, NULL, bowl, flatten_bowl}, helped, 3);
    assert_true(un_largest(N_BOWL, plain) > 0.1);
    assert_near(un_largest(N_BOWL, helped), 0, 1e-10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_match_plain_loops_on_every_instruction_set),
        cmocka_unit_test(lbfgs_runs_down_a_negative_valley_to_rounding),
        cmocka_unit_test(lbfgs_backs_away_from_values_that_are_not_finite),
        cmocka_unit_test(lbfgs_keeps_its_point_when_the_gradient_lies),
        cmocka_unit_test(lbfgs_uses_its_preconditioner),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
