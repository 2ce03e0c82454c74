#include "models/field/image.h"

#include <string.h>

#include "models/potential_vector.h"
#include "numeric/products.h"

/* Up to UN_FIELD_STRIP cliques side by side, from the one whose corner is at a given pixel. */
typedef struct strip {
    int64_t length, lanes;
    real *taps; /* A panel of n_taps. */
    vec *y;     /* A panel of n_filters. */
} strip;

static strip respond(const un_field *field, const real *x, int64_t row, int64_t col,
                     void *scratch) {
    const int64_t size = field->filter_size;
    const int64_t length = un_min(UN_FIELD_STRIP, field->width - size + 1 - col);
    const strip s = {length, un_round_up(length, UN_LANE_MULTIPLE), scratch,
                     (vec *)scratch + field->n_taps * UN_FIELD_STRIP / VEC_WIDTH};
    if (s.length < s.lanes)
        memset(s.taps, 0, (size_t)(field->n_taps * s.lanes) * sizeof(real));
    for (int64_t down = 0; down < size; down++)
        for (int64_t across = 0; across < size; across++)
            memcpy(s.taps + (down * size + across) * s.lanes,
                   x + (row + down) * field->width + col + across, (size_t)s.length * sizeof(real));
    UN_KERNEL(un_products)
        .multiply(field->n_filters, field->n_taps, field->w, s.lanes, s.taps, s.y);
    return s;
}

static double value(const un_field *field, const void *x, int64_t first_row, int64_t end_row,
                    void *scratch) {
    const un_potential potential = field->potential;
    const int64_t size = field->filter_size;
    double sum = 0;
    for (int64_t row = first_row; row < un_min(end_row, field->height - size + 1); row++) {
        for (int64_t col = 0; col + size <= field->width; col += UN_FIELD_STRIP) {
            const strip s = respond(field, x, row, col, scratch);
            for (int64_t i = 0; i < field->n_filters * s.lanes / VEC_WIDTH; i++)
                s.y[i] = potential_value(potential, s.y[i]);
            UN_KERNEL(un_products)
                .multiply(1, field->n_filters, field->alpha, s.lanes, s.y, s.taps);
            for (int64_t i = 0; i < s.length; i++)
                sum += s.taps[i];
        }
    }
    return sum;
}

static void add_run(int64_t length, const real *restrict from, real *restrict to) {
    for (int64_t i = 0; i < length; i++)
        to[i] += from[i];
}

static void score(const un_field *field, const void *x, int64_t first_row, int64_t end_row,
                  void *scratch, void *outputs) {
    const un_potential potential = field->potential;
    const int64_t size = field->filter_size, width = field->width;
    real *psi = outputs;
    memset(psi + first_row * width, 0, (size_t)((end_row - first_row) * width) * sizeof(real));
    for (int64_t row = un_max(0, first_row - size + 1);
         row < un_min(end_row, field->height - size + 1); row++) {
        for (int64_t col = 0; col + size <= width; col += UN_FIELD_STRIP) {
            const strip s = respond(field, x, row, col, scratch);
            for (int64_t i = 0; i < field->n_filters * s.lanes / VEC_WIDTH; i++)
                s.y[i] = potential_slope(potential, s.y[i]);
            UN_KERNEL(un_products)
                .multiply(field->n_taps, field->n_filters, field->weighted_w_t, s.lanes, s.y,
                          s.taps);
            for (int64_t across = 0; across < size; across++)
                for (int64_t down = un_max(0, first_row - row); down < un_min(size, end_row - row);
                     down++)
                    add_run(s.length, s.taps + (down * size + across) * s.lanes,
                            psi + (row + down) * width + col + across);
        }
    }
}

const un_image_kernels UN_KERNEL(un_image_kernels) = {.value = value, .score = score};
