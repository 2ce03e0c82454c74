#include <math.h>

#include "numeric/threaded_gemm.h"
#include "support/testing.h"

TEST(bands_give_the_whole_product_in_every_form) {
    const int64_t m = 515, n = 101, k = 99;
    const double *a = normals(1, m * k), *b = normals(2, k * n);
    for (un_product form = UN_A_B; form <= UN_AT_BT; form++) {
        double *expected = normals(3, m * n), *found[2] = {normals(3, m * n), normals(3, m * n)};
        un_gemm_f64(form, m, n, k, a, b, 0.5, expected);
        for (int i = 0; i < 2; i++) {
            ok(unnorm_set_threads(1 + 2 * i));
            un_threaded_gemm(form, m, n, k, a, b, 0.5, found[i]);
        }
        assert_all_near(m * n, found[0], expected, 1e-12);
        assert_all_near(m * n, found[1], found[0], 0);
    }
}

TEST(a_gram_matrix_is_whole_and_symmetric_in_both_precisions) {
    const int64_t sides[] = {5, 48, 100, 523}, depth = 37;
    for (int i = 0; i < 4; i++) {
        const int64_t n = sides[i];
        const double *a = normals(1, n * depth);
        double *expected = normals(2, n * n), *found[2] = {normals(3, n * n), normals(4, n * n)};
        float *narrow = (float *)normals(5, n * depth), *in_float = (float *)normals(6, n * n);
        for (int64_t at = 0; at < n * depth; at++)
            narrow[at] = (float)a[at];
        un_gemm_f64(UN_A_BT, n, n, depth, a, a, 0, expected);
        for (int run = 0; run < 2; run++) {
            ok(unnorm_set_threads(1 + 2 * run));
            un_threaded_gram(UNNORM_DOUBLE, n, depth, a, found[run]);
        }
        un_threaded_gram(UNNORM_FLOAT, n, depth, narrow, in_float);
        assert_all_near(n * n, found[0], expected, 1e-12);
        assert_all_near(n * n, found[1], found[0], 0);
        for (int64_t at = 0; at < n * n; at++) {
            assert_true(found[0][at] == found[0][at % n * n + at / n]);
            assert_true(fabs(in_float[at] - expected[at]) < 1e-4);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bands_give_the_whole_product_in_every_form),
        cmocka_unit_test(a_gram_matrix_is_whole_and_symmetric_in_both_precisions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
