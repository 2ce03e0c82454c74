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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bands_give_the_whole_product_in_every_form),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
