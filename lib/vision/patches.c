/* Images and the patches cut from them. */
#include <math.h>

#include <unnorm/vision.h>

#include "base/random.h"
#include "data/source.h"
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
    MAX_TRIES = 100,
    BLOCK_PATCHES = 3840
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

typedef struct cutter {
    const double *const *images;
    const int64_t *heights, *widths;
    int64_t n_images, side, n_patches;
    uint64_t seed;
    un_random random;
    double block[]; /* For a stream. */
} cutter;

static unnorm_status check_cutter(const cutter *c) {
    UN_TRY(un_check_range("the number of images", c->n_images, 1, INT64_MAX));
    if (!c->images || !c->heights || !c->widths)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "'images', 'heights' or 'widths' is null");
    UN_TRY(un_check_range("patch_size", c->side, 1, UN_MAX_SIZE));
    UN_TRY(un_check_range("n_patches", c->n_patches, 0, INT64_MAX));
    for (int64_t i = 0; i < c->n_images; i++)
        UN_TRY(check_image(i, c->images[i], c->heights[i], c->widths[i], c->side));
    return UNNORM_OK;
}

/* Calls must take the patches in order. */
static void cut_patches(cutter *c, int64_t first, int64_t count, double *patches) {
    if (first == 0)
        c->random = un_random_seeded(c->seed);
    for (int64_t i = 0; i < count; i++) {
        const int64_t image = (first + i) % c->n_images;
        cut_patch(c->images[image], c->heights[image], c->widths[image], c->side, &c->random,
                  patches + i * c->side * c->side);
    }
}

unnorm_status unnorm_sample_patches(const double *const *images, const int64_t *heights,
                                    const int64_t *widths, int64_t n_images, int64_t patch_size,
                                    int64_t n_patches, uint64_t seed, double *patches,
                                    int64_t length) {
    cutter c = {images, heights, widths, n_images, patch_size, n_patches, seed};
    UN_TRY(check_cutter(&c));
    UN_REQUIRE(patches);
    UN_TRY(un_check_length("patches", length, un_times(n_patches, patch_size * patch_size)));
    cut_patches(&c, 0, n_patches, patches);
    return UNNORM_OK;
}

static unnorm_status next_block(void *user, int64_t index, unnorm_block *block) {
    cutter *c = user;
    const int64_t first = index * BLOCK_PATCHES,
                  count = un_min(BLOCK_PATCHES, c->n_patches - first);
    if (count <= 0)
        return UNNORM_OK;
    cut_patches(c, first, count, c->block);
    return unnorm_block_set_f64(block, c->block, count, c->side * c->side, 1, NULL);
}

static void release(void *user) {
    un_free(user);
}

unnorm_status unnorm_data_from_images(const double *const *images, const int64_t *heights,
                                      const int64_t *widths, int64_t n_images, int64_t patch_size,
                                      int64_t n_patches, uint64_t seed, unnorm_data **data) {
    const cutter request = {images, heights, widths, n_images, patch_size, n_patches, seed};
    UN_TRY(check_cutter(&request));
    const int64_t n_pixels = patch_size * patch_size;
    const int64_t n_bytes =
        un_times(un_min(n_patches, BLOCK_PATCHES) * (int64_t)sizeof(double), n_pixels);
    cutter *c = un_allocate(un_plus(sizeof *c, n_bytes), 1);
    if (!c)
        return UNNORM_ERROR_MEMORY;
    *c = request;
    return un_own_stream(n_pixels, next_block, c, release, data);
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
