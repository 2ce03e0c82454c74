/* Whitening a whole image by a fixed filter.
 *
 * The cosine transform is the Fourier transform of the image beside its mirror images, so the
 * borders make no false edges. It is done as matrix products, which take any size. */
#include <math.h>

#include <unnorm/vision.h>

#include "base/threads.h"
#include "numeric/blas.h"
#include "numeric/blas_guard.h"
#include "numeric/dense.h"
#include "vision/image.h"

enum {
    BAND = 128 /* Frequencies whose waves are in memory at once. */
};

/* Transforms each of the m columns of an n × m matrix, and leaves them as its rows. */
static unnorm_status transform_columns(int64_t n, int64_t m, bool inverse, double *matrix) {
    UN_ARENA(arena);
    double *cosines = un_vector(&arena, 4 * n), *waves = un_matrix(&arena, BAND, n);
    double *result = un_matrix(&arena, n, m);
    UN_TRY(arena.status);
    for (int64_t i = 0; i < 4 * n; i++)
        cosines[i] = sqrt(2 / (double)n) * cos(M_PI_2 * (double)i / (double)n);
    for (int64_t first = 0; first < n; first += BAND) {
        UN_TRY(un_poll());
        const int64_t count = un_min(BAND, n - first);
        for (int64_t f = first; f < first + count; f++)
            for (int64_t i = 0; i < n; i++)
                waves[(f - first) * n + i] =
                    cosines[f * (2 * i + 1) % (4 * n)] * (f ? 1 : M_SQRT1_2);
        if (inverse)
            un_gemm_f64(UN_AT_B, n, m, count, waves, matrix + first * m, 1, result);
        else
            un_gemm_f64(UN_A_B, count, m, n, waves, matrix, 0, result + first * m);
    }
    un_transpose(n, m, result, matrix);
    return UNNORM_OK;
}

static unnorm_status transform(int64_t height, int64_t width, bool inverse, double *pixels) {
    UN_TRY(transform_columns(height, width, inverse, pixels));
    return transform_columns(width, height, inverse, pixels);
}

unnorm_status unnorm_whiten_image(double *pixels, int64_t height, int64_t width, double cutoff) {
    UN_REQUIRE(pixels);
    UN_TRY(un_check_range("height", height, 1, UN_MAX_SIZE));
    UN_TRY(un_check_range("width", width, 1, UN_MAX_SIZE));
    if (!(cutoff > 0))
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "the cutoff must be positive, not %g", cutoff);
    UN_TRY(un_check_finite_pixels(pixels, height * width));
    UN_TRY(un_blas_reserve());
    UN_TRY(transform(height, width, false, pixels));
    for (int64_t i = 0; i < height; i++) {
        for (int64_t j = 0; j < width; j++) {
            const double rho = hypot((double)i / (double)height, (double)j / (double)width) / 2;
            pixels[i * width + j] *= rho * exp(-pow(rho / cutoff, 4));
        }
    }
    return transform(height, width, true, pixels);
}
