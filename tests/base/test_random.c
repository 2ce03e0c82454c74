#include "support/testing.h"

enum {
    N = 200000
};

TEST(normals_have_the_moments_of_a_normal) {
    const double *x = normals(1, N), expected[] = {0, 1, 0, 3}, deviations[] = {1, 1.42, 3.9, 9.8};
    for (int power = 1; power <= 4; power++) {
        double moment = 0;
        for (int i = 0; i < N; i++)
            moment += pow(x[i], power) / N;
        assert_near(moment, expected[power - 1], 4 * deviations[power - 1] / sqrt(N));
    }
}

TEST(neighbouring_seeds_draws_and_branches_are_uncorrelated) {
    const double *x = normals(1, N + 1);
    assert_near(un_dot(N, x, normals(2, N)) / N, 0, 4 / sqrt(N));
    assert_near(un_dot(N, x, x + 1) / N, 0, 4 / sqrt(N));
    const un_random parent = un_random_seeded(3);
    double *firsts = doubles(N + 1);
    for (int i = 0; i <= N; i++) {
        un_random branch = un_random_branch(&parent, i);
        un_random_normals(&branch, firsts + i, 1);
    }
    assert_near(un_dot(N, firsts, firsts + 1) / N, 0, 4 / sqrt(N));
}

TEST(every_permutation_is_as_likely) {
    un_random random = un_random_seeded(4);
    double counts[9] = {0};
    for (int trial = 0; trial < 60000; trial++) {
        int64_t order[3];
        un_random_permutation(&random, order, 3);
        counts[3 * order[0] + order[1]]++;
    }
    assert_all_near(9, counts, ((double[]){0, 1e4, 1e4, 1e4, 0, 1e4, 1e4, 1e4, 0}), 400);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(normals_have_the_moments_of_a_normal),
        cmocka_unit_test(neighbouring_seeds_draws_and_branches_are_uncorrelated),
        cmocka_unit_test(every_permutation_is_as_likely),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
