/* Filters drawn side by side. */
#include <math.h>
#include <string.h>

#include <unnorm/vision.h>

#include "numeric/dense.h"

static int64_t columns_for(int64_t n_filters, int64_t n_columns) {
    return n_columns ? n_columns : (int64_t)ceil(sqrt((double)n_filters));
}

unnorm_status unnorm_mosaic_size(int64_t n_filters, int64_t filter_height, int64_t filter_width,
                                 int64_t n_columns, int64_t *height, int64_t *width) {
    UN_REQUIRE(height);
    UN_REQUIRE(width);
    UN_TRY(un_check_range("n_filters", n_filters, 1, UN_MAX_SIZE));
    UN_TRY(un_check_range("filter_height", filter_height, 1, UN_MAX_SIZE));
    UN_TRY(un_check_range("filter_width", filter_width, 1, UN_MAX_SIZE));
    UN_TRY(un_check_range("n_columns", n_columns, 0, UN_MAX_SIZE));
    const int64_t across = columns_for(n_filters, n_columns);
    *height = un_divide_up(n_filters, across) * (filter_height + 1) + 1;
    *width = across * (filter_width + 1) + 1;
    return UNNORM_OK;
}

unnorm_status unnorm_mosaic(const double *filters, int64_t n_filters, int64_t filter_height,
                            int64_t filter_width, int64_t n_columns, uint8_t *pixels,
                            int64_t length) {
    UN_REQUIRE(filters);
    UN_REQUIRE(pixels);
    int64_t height = 0, width = 0;
    UN_TRY(unnorm_mosaic_size(n_filters, filter_height, filter_width, n_columns, &height, &width));
    UN_TRY(un_check_length("pixels", length, un_times(height, width)));
    memset(pixels, 0, (size_t)length);

    const int64_t across = columns_for(n_filters, n_columns), area = filter_height * filter_width;
    for (int64_t k = 0; k < n_filters; k++) {
        const double *filter = filters + k * area, peak = un_largest(area, filter);
        if (!isfinite(peak))
            return UN_FAIL(UNNORM_ERROR_DATA, "filter %" PRId64 " is not finite", k);
        const int64_t top = 1 + k / across * (filter_height + 1);
        const int64_t left = 1 + k % across * (filter_width + 1);
        for (int64_t i = 0; i < area; i++)
            pixels[(top + i / filter_width) * width + left + i % filter_width] =
                (uint8_t)lround(127.5 * (1 + (peak > 0 ? filter[i] / peak : 0)));
    }
    return UNNORM_OK;
}
