/* Many centres are screened in float. The results must be those of plain loops in double. */
#include <unnorm/runtime.h>

#include "stats/kmeans.h"
#include "stats/nearest.h"
#include "stats/relocation.h"
#include "support/mixtures.h"

static double distance_of(const un_nearest *n, int64_t i, int64_t k) {
    double sum = 0;
    for (int64_t j = 0; j < n->d; j++)
        sum += pow(n->points[i * n->d + j] - n->centres[k * n->d + j], 2);
    return sum;
}

static un_nearest nearest_for(const double *points, int64_t n_points, int64_t d, int64_t k) {
    return (un_nearest){
        n_points,         d, k, 1, points, doubles(k * d), zeroed(n_points, sizeof(int64_t)),
        doubles(n_points)};
}

static void assert_nearest(const un_nearest *n) {
    for (int64_t i = 0; i < n->n_points; i++) {
        const double own = distance_of(n, i, n->labels[i]);
        double least = own;
        for (int64_t k = 0; k < n->n_centres; k++)
            least = fmin(least, distance_of(n, i, k));
        assert_near(n->distances[i], least, 1e-14 * least);
        assert_near(own, least, 1e-14 * least);
    }
}

static void check_seeds_and_sweeps(const double *points, int64_t n_points, int64_t d, int64_t k) {
    const un_nearest n = nearest_for(points, n_points, d, k);
    un_random random = un_random_seeded(1);
    ok(un_nearest_choose_seeds(&n, 4, &random));
    assert_nearest(&n);

    const double *previous = copied(k * d, n.centres);
    int64_t *before = zeroed(n_points, sizeof(int64_t)), n_changed = 0;
    memcpy(before, n.labels, (size_t)n_points * sizeof(int64_t));
    for (int64_t moved = 0; moved < k; moved += 3)
        un_copy(d, points + un_random_below(&random, n_points) * d, n.centres + moved * d);
    ok(un_nearest_update(&n, previous, &n_changed));
    assert_nearest(&n);
    for (int64_t i = 0; i < n_points; i++)
        n_changed -= n.labels[i] != before[i];
    assert_int_equal(n_changed, 0);

    memset(n.labels, 0, (size_t)n_points * sizeof(int64_t));
    ok(un_nearest_update(&n, NULL, &n_changed));
    assert_nearest(&n);
}

/* Half of the points lie where float sees them dimly or not at all, or in one place. */
TEST(the_screen_misses_no_nearest_centre_on_any_instruction_set) {
    const char *const isas[] = {"portable", "neon", "avx2", "avx512"};
    const double offsets[] = {0, 300, 1e7, 1e25, 0, 0, 0};
    const double scales[] = {1, 1, 1, 1e20, 1e-21, 1e-60, 0};
    for (int isa = 0; isa < UN_COUNT(isas); isa++)
        for (int i = 0; un_use_isa(isas[isa]) && i < UN_COUNT(offsets); i++) {
            const int64_t n = i == 0 ? 1700 : 250, d = 1 + 3 * i % 7;
            double *points = normals(i, n * d);
            for (int64_t at = 0; at < n / 2 * d; at++)
                points[at] = offsets[i] + scales[i] * points[at];
            check_seeds_and_sweeps(points, n, d, i == 6 ? 200 : 53);
        }
}

/* With one candidate for each seed, a seed is drawn in proportion to its squared distance, though
 * it was drawn along with earlier seeds. The two of a close pair are seldom both seeds. */
TEST(seeds_of_one_batch_avoid_each_other) {
    enum {
        K = 150
    };
    double *points = doubles(2 * K);
    for (int64_t k = 0; k < K; k++) {
        points[2 * k] = (double)k;
        points[2 * k + 1] = (double)k + 1e-5;
    }
    const un_nearest n = nearest_for(points, 2 * K, 1, K);
    un_random random = un_random_seeded(2);
    ok(un_nearest_choose_seeds(&n, 1, &random));
    assert_true(un_largest(2 * K, n.distances) < 1e-9);
}

TEST(many_clusters_are_found_with_the_same_bits_on_any_threads) {
    enum {
        N = 4000,
        D = 6,
        K = 70
    };
    const int64_t usual = unnorm_threads();
    for (int blanks = 0; blanks < 2; blanks++) {
        const double *rows = blanked(4, 0.001 * blanks, N * D, clustered_rows(3, N, D, K, 30));
        UN_ARENA(arena);
        un_clusters found[2];
        for (int t = 0; t < 2; t++) {
            ok(unnorm_set_threads(1 + 2 * t));
            found[t] = un_clusters_make(N, D, K, &arena);
            un_copy(N * D, rows, found[t].points);
            un_random random = un_random_seeded(5);
            ok(un_cluster(&found[t], UN_KMEANS, 2, &random));
        }
        assert_memory_equal(found[0].centres, found[1].centres, sizeof(double[K * D]));
        assert_true(un_largest(D, found[0].spreads) < 3);
    }
    ok(unnorm_set_threads(usual));
}

/* Two centres share the points near 0, and one has those near both 100 and 100 + gap. */
static int64_t relocate_on_a_line(double gap, double *centres) {
    double points[] = {-3, -2, -1, 1, 2, 3, 99.9, 100, 100.1, 99.9, 100, 100.1};
    for (int i = 9; i < 12; i++)
        points[i] += gap;
    const un_nearest n = nearest_for(points, 12, 1, 3);
    un_copy(3, (double[]){-2, 2, 100 + gap / 2}, n.centres);
    int64_t count = 0;
    ok(un_nearest_update(&n, NULL, &count));
    ok(un_relocate_centres(&n, (double[]){3, 3, 6}, &count));
    un_copy(3, n.centres, centres);
    return count;
}

TEST(a_centre_moves_only_where_it_is_clearly_of_more_use) {
    double centres[3];
    assert_int_equal(relocate_on_a_line(4.5, centres), 0);
    assert_all_near(3, centres, ((double[]){-2, 2, 102.25}), 0);
    assert_int_equal(relocate_on_a_line(6, centres), 1);
    assert_near(centres[0], 0, 1e-12);
    assert_near(fmin(centres[1], centres[2]), 100, 1e-12);
    assert_near(fmax(centres[1], centres[2]), 106, 1e-12);
}

/* Seeds and sweeps alone miss several of these. */
TEST(each_of_many_clusters_gets_a_centre) {
    enum {
        D = 16,
        K = 100,
        SIZE = 20
    };
    UN_ARENA(arena);
    un_clusters found = un_clusters_make(K * SIZE, D, K, &arena);
    const double *means = normals(1, K * D), *noise = normals(2, K * SIZE * D);
    for (int64_t at = 0; at < K * SIZE * D; at++)
        found.points[at] = 3 * means[at % (K * D)] + noise[at];
    un_random random = un_random_seeded(3);
    ok(un_cluster(&found, UN_KMEANS, 1, &random));
    for (int64_t k = 0; k < K; k++)
        assert_near(found.counts[k], SIZE, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_screen_misses_no_nearest_centre_on_any_instruction_set),
        cmocka_unit_test(seeds_of_one_batch_avoid_each_other),
        cmocka_unit_test(many_clusters_are_found_with_the_same_bits_on_any_threads),
        cmocka_unit_test(a_centre_moves_only_where_it_is_clearly_of_more_use),
        cmocka_unit_test(each_of_many_clusters_gets_a_centre),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
