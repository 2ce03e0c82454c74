/* exp, log, sin and cos against libm's long double ones, in each instruction set and precision. */
#include <float.h>

#include "base/sizes.h"
#include "numeric/vector_functions.h"
#include "support/testing.h"

enum {
    N = 40000
};

#ifdef __MINGW32__
/* sin(x + quarters · π/2). MinGW's sinl and cosl are the x87 instructions, which know only 66 bits
 * of π, so x is reduced first. Past 2²⁰ the library defers to those instructions too. */
static long double turned_sin(long double x, int quarters) {
    static const double half_pi[] = {0x1.921fb54442p+0, 0x1.a308d31318p-41, 0x1.8a2e037072p-81,
                                     0x1.44a409382229ap-121};
    const int n = fabsl(x) <= 0x1p20 ? (int)lround((double)x / M_PI_2) : 0;
    for (int i = 0; n != 0 && i < UN_COUNT(half_pi); i++)
        x -= (long double)n * half_pi[i];
    const long double y = (n + quarters) & 1 ? cosl(x) : sinl(x);
    return (n + quarters) & 2 ? -y : y;
}

static long double reduced_sin(long double x) {
    return turned_sin(x, 0);
}

static long double reduced_cos(long double x) {
    return turned_sin(x, 1);
}

#define sinl reduced_sin
#define cosl reduced_cos
#endif

static const struct {
    const char *name;
    long double (*exact)(long double);
    double ulps;
} FUNCTIONS[] = {[EXP] = {"exp", expl, 1.5},
                 [LOG] = {"log", logl, 1.5},
                 [SIN] = {"sin", sinl, 3.5},
                 [COS] = {"cos", cosl, 3.5}};

static const char *const INSTRUCTION_SETS[] = {"portable", "avx2", "avx512", "neon"};

static const double SPECIAL[] = {0.0,      -0.0,     INFINITY,      -INFINITY,    NAN,     -1,
                                 1,        DBL_MIN,  DBL_TRUE_MIN,  DBL_MAX,      FLT_MIN, FLT_MAX,
                                 -DBL_MAX, -FLT_MAX, -DBL_TRUE_MIN, FLT_TRUE_MIN, 0x1p20,  0x1p10};

static double rounded(long double x, unnorm_precision precision) {
    return precision == UNNORM_FLOAT ? (float)x : (double)x;
}

/* A wrong sign, infinity or NaN counts as infinitely many. */
static double ulps_between(double found, long double exact, unnorm_precision precision) {
    const double nearest = rounded(exact, precision);
    if (isnan(nearest) || isnan(found))
        return isnan(nearest) && isnan(found) ? 0 : INFINITY;
    if (!signbit(found) != !signbit(nearest))
        return INFINITY;
    if (isinf(nearest) || exact == 0)
        return found == nearest ? 0 : INFINITY;
    const bool narrow = precision == UNNORM_FLOAT;
    const int exponent = ilogbl(fmaxl(fabsl(exact), narrow ? FLT_MIN : DBL_MIN));
    return (double)(fabsl(found - exact) / ldexpl(narrow ? FLT_EPSILON : DBL_EPSILON, exponent));
}

static void assert_accurate_in(unnorm_precision precision, elementary f, int n, const double *x) {
    static double y[N];
    const double error_of_libm = LDBL_MANT_DIG > DBL_MANT_DIG ? 0 : 1;
    vector_functions_for(precision)->apply(f, n, x, y);
    for (int i = 0; i < n; i++) {
        const double argument = rounded(x[i], precision);
        const double ulps = ulps_between(y[i], FUNCTIONS[f].exact(argument), precision);
        if (ulps > FUNCTIONS[f].ulps + error_of_libm)
            fail_msg("%s(%.17g) = %.17g is %g ulps out, under %s in %s", FUNCTIONS[f].name,
                     argument, y[i], ulps, unnorm_instruction_set(),
                     precision == UNNORM_FLOAT ? "float" : "double");
    }
}

static void assert_accurate(elementary f, int n, const double *x) {
    for (int isa = 0; isa < UN_COUNT(INSTRUCTION_SETS); isa++) {
        if (un_use_isa(INSTRUCTION_SETS[isa])) {
            assert_accurate_in(UNNORM_DOUBLE, f, n, x);
            assert_accurate_in(UNNORM_FLOAT, f, n, x);
        }
    }
}

static double *uniform(double low, double high) {
    un_random random = un_random_seeded(1);
    double *x = doubles(N);
    for (int i = 0; i < N; i++)
        x[i] = low + (high - low) * un_random_uniform(&random);
    return x;
}

static double *log_uniform(double least_exponent, double greatest_exponent) {
    double *x = uniform(least_exponent, greatest_exponent);
    for (int i = 0; i < N; i++)
        x[i] = exp2(x[i]);
    return x;
}

TEST(exp_is_accurate_from_underflow_to_overflow) {
    assert_accurate(EXP, N, uniform(-2, 2));
    assert_accurate(EXP, N, uniform(-110, 110));
    assert_accurate(EXP, N, uniform(-760, 760));
    assert_accurate(EXP, N, log_uniform(-70, 70));
}

TEST(log_is_accurate_near_one_and_over_all_exponents) {
    assert_accurate(LOG, N, uniform(0.25, 4));
    assert_accurate(LOG, N, uniform(1 - 1e-4, 1 + 1e-4));
    assert_accurate(LOG, N, log_uniform(-150, 128));
    assert_accurate(LOG, N, log_uniform(-1075, 1024));
}

TEST(sin_and_cos_are_accurate_for_any_angle) {
    for (elementary f = SIN; f <= COS; f++) {
        assert_accurate(f, N, uniform(-7, 7));
        assert_accurate(f, N, uniform(-1100, 1100));
        assert_accurate(f, N, uniform(-1.1e6, 1.1e6));
        assert_accurate(f, N, log_uniform(-70, 70));
    }
}

TEST(sin_and_cos_are_accurate_at_their_zeros) {
    double *x = doubles(N);
    for (int i = 0; i < N; i++)
        x[i] = (double)((i < N / 2 ? i : 17 * i) * acosl(0));
    assert_accurate(SIN, N, x);
    assert_accurate(COS, N, x);
}

TEST(special_values_are_those_of_libm) {
    for (elementary f = EXP; f <= COS; f++)
        assert_accurate(f, UN_COUNT(SPECIAL), SPECIAL);
}

static double value_at(unnorm_precision precision, elementary f, double x, double neighbour) {
    double y[2];
    vector_functions_for(precision)->apply(f, 2, (double[]){x, neighbour}, y);
    return y[0];
}

static void assert_lanes_are_apart(unnorm_precision precision) {
    assert_true(value_at(precision, EXP, 0, NAN) == 1 && value_at(precision, COS, 0, NAN) == 1);
    const double *x = uniform(0, 7);
    for (elementary f = EXP; f <= COS; f++)
        for (int i = 0; i < 1000; i++)
            assert_true(value_at(precision, f, x[i], SPECIAL[i % UN_COUNT(SPECIAL)]) ==
                        value_at(precision, f, x[i], 1));
}

TEST(a_special_value_leaves_the_other_lanes_alone) {
    for (int isa = 0; isa < UN_COUNT(INSTRUCTION_SETS); isa++) {
        if (un_use_isa(INSTRUCTION_SETS[isa])) {
            assert_lanes_are_apart(UNNORM_DOUBLE);
            assert_lanes_are_apart(UNNORM_FLOAT);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exp_is_accurate_from_underflow_to_overflow),
        cmocka_unit_test(log_is_accurate_near_one_and_over_all_exponents),
        cmocka_unit_test(sin_and_cos_are_accurate_for_any_angle),
        cmocka_unit_test(sin_and_cos_are_accurate_at_their_zeros),
        cmocka_unit_test(special_values_are_those_of_libm),
        cmocka_unit_test(a_special_value_leaves_the_other_lanes_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
