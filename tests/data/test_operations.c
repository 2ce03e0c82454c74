#include "data/operations.h"
#include "numeric/dispatch.h"
#include "support/mixtures.h"

static unnorm_status add_squares(const void *unused, const un_tile *tile, double *sum) {
    (void)unused;
    const double *x = tile->x, *weights = tile->weights;
    for (int64_t j = 0; j < tile->n_cols; j++)
        for (int64_t i = 0; i < tile->lanes; i++)
            sum[j] += weights[i] * pow(x[j * tile->lanes + i], 2);
    return UNNORM_OK;
}

static unnorm_status number_rows(const void *unused, const un_tile *tile, void *outputs) {
    (void)unused;
    double *numbers = outputs;
    for (int64_t i = 0; i < tile->lanes; i++) {
        numbers[i] = (double)(tile->first_row + i);
        numbers[tile->lanes + i] = ((const double *)tile->x)[i];
    }
    return UNNORM_OK;
}

static un_view validated(const unnorm_data *data, un_map map, un_arena *arena) {
    un_dataset *dataset = zeroed(1, sizeof *dataset);
    *dataset = un_dataset_of(data);
    ok(un_validate_rows(dataset, arena));
    return un_view_of(dataset, map, UNNORM_DOUBLE);
}

static unnorm_status copy_rows(const void *unused, const un_tile *tile, void *outputs) {
    (void)unused;
    memcpy(outputs, tile->x, (size_t)(tile->n_cols * tile->lanes) * sizeof(double));
    return UNNORM_OK;
}

static void check_loading(int64_t n, int64_t d, bool is_float, bool by_columns) {
    const int64_t down = by_columns ? 1 : d + 1, across = by_columns ? n : 1;
    const int64_t length = (n - 1) * down + (d - 1) * across + 1;
    double *cells = normals(1, length), *shift = normals(2, d), *found = doubles(n * d);
    float *floats = zeroed(length, sizeof *floats);
    for (int64_t i = 0; i < length; i++)
        cells[i] = floats[i] = (float)cells[i];
    unnorm_data *data = NULL;
    ok(is_float ? unnorm_data_from_f32(floats, n, d, down, across, &data)
                : unnorm_data_from_f64(cells, n, d, down, across, &data));
    un_dataset dataset = un_dataset_of(data);
    un_view view = un_view_of(&dataset, (un_map){.shift = shift}, UNNORM_DOUBLE);
    const un_row_function copy = {copy_rows, NULL, d};
    ok(un_map_rows(&view, &copy, (un_output){found, n * d}));
    float *rounded = zeroed(n * d + 1, sizeof *rounded);
    ok(un_map_rows(&view, &copy, (un_output){rounded, n * d, UNNORM_FLOAT}));
    for (int64_t i = 0; i < n * d; i++) {
        assert_near(found[i], cells[i / d * down + i % d * across] - shift[i % d], 0);
        assert_near(rounded[i], (float)found[i], 0);
    }
    assert_near(rounded[n * d], 0, 0);
    for (int64_t row = n - 1; row >= 0; row -= 11) {
        cells[row * down + row % d * across] = floats[row * down + row % d * across] = NAN;
        fails(un_map_rows(&view, &copy, (un_output){found, n * d}), UNNORM_ERROR_DATA, "is NaN");
        cells[row * down + row % d * across] = floats[row * down + row % d * across] = 0;
    }
    unnorm_data_free(data);
}

TEST(every_loader_reads_every_layout) {
    const char *usual = unnorm_instruction_set(), *sets[] = {"portable", "avx2", "avx512", "neon"};
    for (int set = 0; set < UN_COUNT(sets); set++)
        for (int64_t d = 1; d < 20 && un_use_isa(sets[set]); d++)
            for (int variant = 0; variant < 8; variant++)
                check_loading(d + (variant / 4 ? 250 : 0), d, variant % 2, variant / 2 % 2);
    assert_true(un_use_isa(usual));
}

TEST(sums_and_maps_match_plain_loops_for_any_shape) {
    un_random random = un_random_seeded(1);
    for (uint64_t trial = 0; trial < 40; trial++) {
        const int64_t n = 1 + un_random_below(&random, trial % 2 ? 40 : 30000);
        const int64_t d = 1 + un_random_below(&random, 6);
        const double *rows = normals(trial, n * d), *shift = normals(1, d), *scale = normals(2, d);
        double *weights = doubles(n), *expected = doubles(d), *found = doubles(d), total = 0;
        for (int64_t i = 0; i < n; i++) {
            total += weights[i] = 1e-30 * (double)(un_random_below(&random, 3) + (i == n / 2));
            for (int64_t j = 0; j < d; j++)
                expected[j] += weights[i] * pow((rows[i * d + j] - shift[j]) * scale[j], 2);
        }
        un_scale(d, 1 / total, expected);
        UN_ARENA(arena);
        ok(unnorm_set_threads(1 + (int64_t)trial % 3));
        un_view view = validated(stream_of(rows, weights, n, d, 1 + un_random_below(&random, n)),
                                 (un_map){.shift = shift, .scale = scale}, &arena);
        ok(un_sum_rows(&view, &(un_summand){add_squares, NULL, d, {.flops_per_row = 1000}}, found));
        assert_all_near(d, found, expected, 1e-11);

        double *numbered = doubles(2 * n);
        const un_row_function numbering = {number_rows, NULL, 2, {.flops_per_row = 1000}};
        ok(un_map_rows(&view, &numbering, (un_output){numbered, 2 * n}));
        for (int64_t i = 0; i < n; i++)
            assert_all_near(2, numbered + 2 * i,
                            ((double[]){(double)i, (rows[i * d] - shift[0]) * scale[0]}), 0);
        fails(un_map_rows(&view, &numbering, (un_output){numbered, 2 * n - 2}),
              UNNORM_ERROR_ARGUMENT, "output");
    }
    ok(unnorm_set_threads(0));
}

TEST(a_draw_follows_the_weights_as_if_rows_were_repeated) {
    enum {
        COUNT = 1000
    };
    const double rows[] = {0, 1, 2, 3}, weights[] = {1, 0, 3, 1}, repeated[] = {0, 2, 2, 2, 3};
    double drawn[COUNT], again[COUNT], counts[4] = {0};
    UN_ARENA(arena);
    un_view view = validated(stream_of(rows, weights, 4, 1, 3), (un_map){0}, &arena);
    ok(un_draw_rows(&view, &(un_random){5}, COUNT, drawn));
    view = validated(data_of(repeated, 5, 1), (un_map){0}, &arena);
    ok(un_draw_rows(&view, &(un_random){5}, COUNT, again));
    assert_all_near(COUNT, drawn, again, 0);
    double first_half = 0;
    for (int i = 0; i < COUNT; i++) {
        counts[(int)drawn[i]]++;
        first_half += i < COUNT / 2 ? drawn[i] / (COUNT / 2.0) : 0;
    }
    assert_all_near(4, counts, ((double[]){200, 0, 600, 200}), 1);
    assert_near(first_half, 1.8, 0.15);
}

typedef struct fickle {
    int64_t n_rows, change;
    unnorm_status status;
} fickle;

static unnorm_status change_each_pass(void *user, int64_t index, unnorm_block *block) {
    fickle *f = user;
    if (index > 0)
        return f->status;
    f->n_rows += f->change;
    return unnorm_block_set_f32(block, narrowed(f->n_rows, normals(1, f->n_rows)), f->n_rows, 1, 1,
                                NULL);
}

TEST(a_stream_that_changes_or_fails_is_an_error) {
    fickle streams[] = {{100, 1}, {100, -1}, {100, 0, UNNORM_ERROR_IO}};
    const char *words[] = {"more on a later", "fewer on a later", "stream callback"};
    for (int i = 0; i < 3; i++) {
        unnorm_data *data = NULL;
        unnorm_model *model = mixture(1, 1, "full");
        ok(unnorm_data_from_stream(1, change_each_pass, &streams[i], &data));
        fails(unnorm_fit(em_for(1), model, keep_data(data), NULL),
              i < 2 ? UNNORM_ERROR_DATA : UNNORM_ERROR_CALLBACK, words[i]);
        assert_null(unnorm_model_array_name(model, 0));
    }
}

TEST(the_first_bad_cell_is_named_on_any_number_of_threads) {
    enum {
        N = 300000
    };
    double *rows = doubles(2 * N);
    for (int i = 123456; i < N; i += 1000)
        rows[2 * i + 1] = NAN;
    for (int n_threads = 1; n_threads <= 5; n_threads += 2) {
        UN_ARENA(arena);
        un_dataset dataset = un_dataset_of(data_of(rows, N, 2));
        ok(unnorm_set_threads(n_threads));
        fails(un_validate_rows(&dataset, &arena), UNNORM_ERROR_DATA, "row 123456, column 1");
    }
    ok(unnorm_set_threads(0));
}

TEST(a_row_of_no_weight_may_hold_anything) {
    const double rows[] = {1, 2, NAN, 5, 3, 4, -INFINITY, 0}, weights[] = {1, 0, 3, 0};
    UN_ARENA(arena);
    un_view view = validated(stream_of(rows, weights, 4, 2, 3), (un_map){0}, &arena);
    assert_all_near(2, view.dataset->mean, ((double[]){2.5, 3.5}), 0);
    assert_false(view.dataset->has_missing);

    unnorm_data *data = data_of(rows, 4, 2), *outputs = NULL;
    ok(unnorm_data_set_weights(data, weights, 4));
    view = validated(data, (un_map){0}, &arena);
    double mapped[8];
    ok(un_map_rows(&view, &(un_row_function){number_rows, NULL, 2},
                   (un_output){mapped, 8, UNNORM_DOUBLE}));
    assert_all_near(8, mapped, ((double[]){0, 1, 0, 0, 2, 3, 0, 0}), 0);

    unnorm_model *whitening = NULL;
    ok(unnorm_whitening_create(2, 1, &whitening));
    fit(estimator_from(unnorm_plug_in_create), keep_model(whitening), data);
    ok(unnorm_data_from_transform(whitening, data, UNNORM_DOUBLE, &outputs));
    assert_near(validated(keep_data(outputs), (un_map){0}, &arena).dataset->mean[0], 0, 1e-12);
}

TEST(impossible_sources_are_refused) {
    unnorm_data *data = NULL;
    const double cell = 0;
    fails(unnorm_data_from_f64(NULL, 1, 1, 1, 1, &data), UNNORM_ERROR_ARGUMENT, "'values' is null");
    fails(unnorm_data_from_f64(&cell, -1, 1, 1, 1, &data), UNNORM_ERROR_ARGUMENT, "n_rows");
    fails(unnorm_data_from_f64(&cell, 1, 0, 1, 1, &data), UNNORM_ERROR_ARGUMENT, "n_cols");
    fails(unnorm_data_from_f64(&cell, INT64_C(1) << 40, 1 << 30, 1 << 30, 1, &data),
          UNNORM_ERROR_ARGUMENT, "overflows");
    fails(unnorm_data_set_communicator(data_of(&cell, 1, 1), 2, 2, NULL, NULL),
          UNNORM_ERROR_ARGUMENT, "rank");
    assert_null(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_loader_reads_every_layout),
        cmocka_unit_test(sums_and_maps_match_plain_loops_for_any_shape),
        cmocka_unit_test(a_draw_follows_the_weights_as_if_rows_were_repeated),
        cmocka_unit_test(a_stream_that_changes_or_fails_is_an_error),
        cmocka_unit_test(the_first_bad_cell_is_named_on_any_number_of_threads),
        cmocka_unit_test(a_row_of_no_weight_may_hold_anything),
        cmocka_unit_test(impossible_sources_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
