/* Images and the patches cut from them. */
#include <math.h>

#include <unnorm/vision.h>

#include "base/random.h"
#include "numeric/dense.h"
#include "vision/image.h"

/* Working from the first value makes a constant array's mean exact. */
static double mean_of(const double *values, int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += values[i] - values[0];
    return values[0] + sum / (double)count;
}

unnorm_status un_check_finite_pixels(const double *pixels, int64_t n_pixels) {
    for (int64_t i = 0; i < n_pixels; i++)
        if (!isfinite(pixels[i]))
            return UN_FAIL(UNNORM_ERROR_DATA, "pixel %" PRId64 " is %s", i,
                           isnan(pixels[i]) ? "NaN" : "infinite");
    return UNNORM_OK;
}

unnorm_status unnorm_standardize_image(double *pixels, int64_t n_pixels) {
    UN_REQUIRE(pixels);
    UN_TRY(un_check_range("n_pixels", n_pixels, 1, INT64_MAX));
    UN_TRY(un_check_finite_pixels(pixels, n_pixels));
    const double mean = mean_of(pixels, n_pixels);
    double squares = 0;
    for (int64_t i = 0; i < n_pixels; i++)
        squares += (pixels[i] - mean) * (pixels[i] - mean);
    if (!isfinite(squares))
        return UN_FAIL(UNNORM_ERROR_DATA, "the image's variance overflows; rescale it");
    if (squares == 0)
        return UN_FAIL(UNNORM_ERROR_DATA, "the image is blank: all its pixels are equal");
    const double deviation = sqrt(squares / (double)n_pixels);
    for (int64_t i = 0; i < n_pixels; i++)
        pixels[i] = (pixels[i] - mean) / deviation;
    return UNNORM_OK;
}

static unnorm_status check_image(int64_t index, const double *pixels, int64_t height, int64_t width,
                                 int64_t patch_size) {
    if (!pixels)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "image %" PRId64 " is null", index);
    if (height < patch_size || width < patch_size)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "image %" PRId64 " is %" PRId64 " x %" PRId64
                       " pixels, too small for patches of %" PRId64 " x %" PRId64,
                       index, height, width, patch_size, patch_size);
    if (un_times(height, width) == INT64_MAX)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "the size of image %" PRId64 " overflows", index);
    return UNNORM_OK;
}

enum {
    MAX_TRIES = 100
};

static bool is_flat(const double *patch, int64_t n_pixels) {
    for (int64_t i = 1; i < n_pixels; i++)
        if (patch[i] != patch[0])
            return false;
    return n_pixels > 1;
}

static void cut_patch(const double *image, int64_t height, int64_t width, int64_t side,
                      un_random *random, double *patch) {
    int n_tries = 0;
    do {
        const int64_t top = un_random_below(random, height - side + 1);
        const int64_t left = un_random_below(random, width - side + 1);
        for (int64_t row = 0; row < side; row++)
            un_copy(side, image + (top + row) * width + left, patch + row * side);
    } while (is_flat(patch, side * side) && ++n_tries < MAX_TRIES);
}

unnorm_status unnorm_sample_patches(const double *const *images, const int64_t *heights,
                                    const int64_t *widths, int64_t n_images, int64_t patch_size,
                                    int64_t n_patches, uint64_t seed, double *patches,
                                    int64_t length) {
    UN_TRY(un_check_range("the number of images", n_images, 1, INT64_MAX));
    UN_REQUIRE(images);
    UN_REQUIRE(heights);
    UN_REQUIRE(widths);
    UN_REQUIRE(patches);
    UN_TRY(un_check_range("patch_size", patch_size, 1, UN_MAX_SIZE));
    UN_TRY(un_check_range("n_patches", n_patches, 0, INT64_MAX));
    UN_TRY(un_check_length("patches", length, un_times(n_patches, patch_size * patch_size)));
    for (int64_t i = 0; i < n_images; i++)
        UN_TRY(check_image(i, images[i], heights[i], widths[i], patch_size));

    un_random random = un_random_seeded(seed);
    for (int64_t patch = 0; patch < n_patches; patch++) {
        const int64_t image = patch % n_images;
        cut_patch(images[image], heights[image], widths[image], patch_size, &random,
                  patches + patch * patch_size * patch_size);
    }
    return UNNORM_OK;
}

unnorm_status unnorm_remove_patch_means(double *patches, int64_t n_patches, int64_t n_pixels) {
    UN_REQUIRE(patches);
    UN_TRY(un_check_range("n_pixels", n_pixels, 1, UN_MAX_SIZE));
    UN_TRY(un_check_range("n_patches", n_patches, 0, INT64_MAX / 8 / n_pixels));
    for (int64_t i = 0; i < n_patches; i++) {
        double *patch = patches + i * n_pixels;
        const double mean = mean_of(patch, n_pixels);
        for (int64_t j = 0; j < n_pixels; j++)
            patch[j] -= mean;
    }
    return UNNORM_OK;
}
