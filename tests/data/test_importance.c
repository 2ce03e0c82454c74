#include "data/importance.h"
#include "support/testing.h"

enum {
    D = 3,
    N_ROWS = 5000,
    N_BATCHES = 4
};

/* Adds |x|, and then x₀. */
static unnorm_status add_terms(const void *unused, const un_tile *tile, double *sum) {
    (void)unused;
    const double *x = tile->x, *weights = tile->weights;
    for (int64_t i = 0; i < tile->lanes; i++) {
        const double row[D] = {x[i], x[tile->lanes + i], x[2 * tile->lanes + i]};
        sum[0] += weights[i] * un_norm(D, row);
        sum[1] += weights[i] * row[0];
    }
    return UNNORM_OK;
}

static const un_summand terms = {.add = add_terms, .length = 2};

static un_view *view_of(const double *rows, const double *weights, un_arena *arena) {
    un_dataset *dataset = zeroed(1, sizeof *dataset);
    un_view *view = zeroed(1, sizeof *view);
    *dataset = un_dataset_of(stream_of(rows, weights, N_ROWS, D, 333));
    ok(un_validate_rows(dataset, arena));
    *view = un_view_of(dataset, (un_map){0}, UNNORM_DOUBLE);
    return view;
}

/* The mean of the terms over all the batches of one draw. */
static double *estimate(un_view *whole, int64_t batch_rows, uint64_t seed) {
    UN_ARENA(arena);
    un_random random = un_random_seeded(seed);
    un_view *batches = NULL;
    ok(un_draw_batches_by_length(whole, N_BATCHES, batch_rows, &random, &arena, &batches));
    double *means = doubles(2), one[2];
    for (int b = 0; b < N_BATCHES; b++) {
        ok(un_sum_rows(&batches[b], &terms, one));
        un_add_scaled(2, 1.0 / N_BATCHES, one, means);
    }
    return means;
}

TEST(a_small_draw_gives_the_mean_length_exactly_and_other_terms_without_bias) {
    enum {
        N_DRAWS = 200
    };
    double *rows = normals(1, N_ROWS * D), *weights = doubles(N_ROWS), expected[2], average = 0;
    for (int64_t i = 0; i < N_ROWS; i++) {
        weights[i] = (double)(i % 3);
        rows[i * D] += weights[i];
    }
    UN_ARENA(arena);
    un_view *whole = view_of(rows, weights, &arena);
    ok(un_sum_rows(whole, &terms, expected));
    for (int seed = 0; seed < N_DRAWS; seed++) {
        const double *found = estimate(whole, 50, seed);
        assert_near(found[0], expected[0], 1e-10);
        average += found[1] / N_DRAWS;
    }
    assert_near(average, expected[1], 0.025);
}

TEST(rows_that_are_sure_to_be_drawn_keep_their_weights) {
    double *rows = normals(2, N_ROWS * D), expected[2];
    for (int64_t i = 0; i < N_ROWS; i++)
        un_scale(D, (double)(i % 4) / un_norm(D, rows + i * D), rows + i * D);
    UN_ARENA(arena);
    un_view *whole = view_of(rows, NULL, &arena);
    ok(un_sum_rows(whole, &terms, expected));
    assert_all_near(2, estimate(whole, 2001, 0), expected, 1e-12);
}

TEST(rows_of_no_length_give_no_batches) {
    UN_ARENA(arena);
    un_view *whole = view_of(doubles(N_ROWS * D), NULL, &arena), *batches = whole;
    ok(un_draw_batches_by_length(whole, N_BATCHES, 50, &(un_random){1}, &arena, &batches));
    assert_null(batches);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_draw_gives_the_mean_length_exactly_and_other_terms_without_bias),
        cmocka_unit_test(rows_that_are_sure_to_be_drawn_keep_their_weights),
        cmocka_unit_test(rows_of_no_length_give_no_batches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
