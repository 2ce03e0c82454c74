#include "support/grid.h"

enum {
    PIXELS = 9
};

static void draw(un_random *random, int64_t n_rows, double *rows) {
    un_random_normals(random, rows, n_rows * PIXELS);
}

static unnorm_status contrast(unnorm_model **model) {
    return unnorm_contrast_normalization_create(PIXELS, model);
}

static const grid_case cases[] = {
    {"contrast normalisation", PIXELS, draw, contrast, unnorm_plug_in_create, .rounding = 1e-6},
};

TEST(patches_are_windows_from_all_over_each_image) {
    enum {
        N = 600
    };
    double wide[4 * 6], tall[5 * 2], patches[N * 4];
    bool seen[200] = {false};
    for (int i = 0; i < 24; i++)
        wide[i] = i;
    for (int i = 0; i < 10; i++)
        tall[i] = 100 + i;
    const double *images[] = {wide, tall};
    const int64_t heights[] = {4, 5}, widths[] = {6, 2};
    ok(unnorm_sample_patches(images, heights, widths, 2, 2, N, 1, patches, N * 4));
    int n_places = 0;
    for (int i = 0; i < N; i++) {
        const double corner = patches[4 * i], width = (double)widths[i % 2];
        assert_all_near(4, patches + 4 * i,
                        ((double[]){corner, corner + 1, corner + width, corner + width + 1}), 0);
        n_places += !seen[(int)corner];
        seen[(int)corner] = true;
    }
    assert_int_equal(n_places, 3 * 5 + 4 * 1);
    fails(unnorm_sample_patches(images, heights, widths, 2, 3, 1, 1, patches, 9),
          UNNORM_ERROR_ARGUMENT, "image 1 is 5 x 2");
    fails(unnorm_sample_patches(images, heights, widths, 2, 2, INT64_MAX / 2, 1, patches, 4),
          UNNORM_ERROR_ARGUMENT, "overflows");
}

/* Longer than a block, and read twice. */
TEST(streams_of_patches_and_of_outputs_equal_the_arrays) {
    enum {
        N = 8000
    };
    const double *images[] = {normals(1, 20 * 30), normals(2, 9 * 7)};
    const int64_t heights[] = {20, 9}, widths[] = {30, 7};
    double *patches = doubles(N * PIXELS);
    unnorm_data *stream = NULL, *normalized = NULL;
    unnorm_model *model = NULL, *streamed = NULL, *whole = NULL;
    const unnorm_estimator *plug_in = estimator_from(unnorm_plug_in_create);
    ok(unnorm_sample_patches(images, heights, widths, 2, 3, N, 5, patches, N * PIXELS));
    ok(unnorm_data_from_images(images, heights, widths, 2, 3, N, 5, &stream));
    ok(contrast(&model));
    fails(unnorm_data_from_transform(model, stream, UNNORM_DOUBLE, &normalized), UNNORM_ERROR_STATE,
          "fit it");
    fit(plug_in, keep_model(model), keep_data(stream));
    const double *expected = transformed(model, data_of(patches, N, PIXELS), N);
    assert_all_near(N * PIXELS, transformed(model, stream, N), expected, 0);

    double *weights = doubles(N);
    for (int i = 0; i < N; i++)
        weights[i] = i % 3;
    unnorm_data *rows = data_of(expected, N, PIXELS);
    ok(unnorm_data_set_weights(rows, weights, N));
    ok(unnorm_data_from_transform(model, stream_of(patches, weights, N, PIXELS, 999), UNNORM_DOUBLE,
                                  &normalized));
    ok(unnorm_whitening_create(PIXELS, 0, &streamed));
    ok(unnorm_whitening_create(PIXELS, 0, &whole));
    fit(plug_in, keep_model(streamed), keep_data(normalized));
    fit(plug_in, keep_model(whole), rows);
    assert_true(same_model(streamed, whole));

    patches[4000 * PIXELS] = NAN;
    fails(unnorm_fit(plug_in, streamed, normalized, NULL), UNNORM_ERROR_DATA,
          "from row 3840: row 160, column 0 is NaN");
    fails(unnorm_data_from_images(images, heights, widths, 2, 8, N, 5, &stream),
          UNNORM_ERROR_ARGUMENT, "image 1 is 9 x 7");
}

TEST(images_are_standardised) {
    double pixels[] = {1, 3, 1, 3}, blank[] = {0.1, 0.1, 0.1};
    ok(unnorm_standardize_image(pixels, 4));
    assert_all_near(4, pixels, ((double[]){-1, 1, -1, 1}), 0);
    fails(unnorm_standardize_image(blank, 3), UNNORM_ERROR_DATA, "blank");
    pixels[2] = NAN;
    fails(unnorm_standardize_image(pixels, 4), UNNORM_ERROR_DATA, "pixel 2 is NaN");
}

/* Patch i of the first 100 has |x|² = 2(i + 1)², and the other 50 are flat. */
TEST(contrast_uses_a_quantile_of_the_patches_that_are_not_flat) {
    enum {
        N = 150
    };
    double *rows = doubles(N * PIXELS);
    un_fill(N * PIXELS, 0.1, rows);
    for (int i = 0; i < 100; i++) {
        rows[i * PIXELS] += i + 1;
        rows[i * PIXELS + 1] -= i + 1;
    }
    unnorm_model *model = NULL;
    ok(contrast(&model));
    const unnorm_estimator *plug_in = estimator_from(unnorm_plug_in_create);
    fit(plug_in, keep_model(model), data_of(rows, N, PIXELS));
    assert_near(*array_of(model, "epsilon"), 200, 1e-4);
    const double *normalized = transformed(model, data_of(rows, N, PIXELS), N);
    assert_near(normalized[19 * PIXELS], 20 / sqrt(800 + 200), 1e-7);
    assert_near(un_largest(PIXELS, normalized + 100 * PIXELS), 0, 0);
    fails(unnorm_fit(plug_in, model, data_of(rows + 100 * PIXELS, 50, PIXELS), NULL),
          UNNORM_ERROR_DATA, "flat");
    fails(unnorm_model_set_number(model, "quantile", 2), UNNORM_ERROR_ARGUMENT, "from 0 to 1");
}

TEST(a_mosaic_scales_each_filter_between_lines) {
    const double filters[] = {2, -2, 0, 0, 0.5, -0.25};
    const uint8_t expected[5][7] = {{0}, {0, 255, 0, 0, 128, 128, 0}, {0}, {0, 255, 64}, {0}};
    uint8_t pixels[5 * 7];
    int64_t height = 0, width = 0;
    ok(unnorm_mosaic_size(3, 1, 2, 0, &height, &width));
    ok(unnorm_mosaic(filters, 3, 1, 2, 0, pixels, height * width));
    assert_memory_equal(pixels, expected, sizeof expected);
    fails(unnorm_mosaic(filters, 3, 1, 2, 3, pixels, 35), UNNORM_ERROR_ARGUMENT, "must be 30");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patches_are_windows_from_all_over_each_image),
        cmocka_unit_test(streams_of_patches_and_of_outputs_equal_the_arrays),
        cmocka_unit_test(images_are_standardised),
        cmocka_unit_test(contrast_uses_a_quantile_of_the_patches_that_are_not_flat),
        cmocka_unit_test(a_mosaic_scales_each_filter_between_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + run_grid(cases, UN_COUNT(cases));
}
