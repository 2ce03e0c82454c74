#include "models/ica/sparse_frame.h"

#include "data/kernel.h"

/* Adds to the three totals, and replaces the responses y of `count` filters by g − by. */
static void respond(const un_tile *tile, real b, int64_t count, vec *y, double *sum) {
    const int64_t n = tile_vecs(tile);
    const vec *weights = tile->weights;
    vec slope = vec_all(0), product = vec_all(0), square = vec_all(0);
    for (int64_t filter = 0; filter < count; filter++, y += n) {
        for (int64_t i = 0; i < n; i++) {
            const vec y2 = y[i] * y[i], r = 1 / (1 + (real)0.375 * y2);
            const vec ratio = weights[i] * r * r;
            slope += ratio * (4 * r - 3);
            product += ratio * y2;
            square += weights[i] * y2;
            y[i] *= ratio - b * weights[i];
        }
    }
    sum[FRAME_SLOPE] += vec_sum(slope);
    sum[FRAME_PRODUCT] += vec_sum(product);
    sum[FRAME_SQUARE] += vec_sum(square);
}

static unnorm_status pulls(const void *state, const un_tile *tile, double *sum) {
    const un_frame_state *s = state;
    const int64_t k = s->n_filters, m = s->n_components;
    vec *y = tile->scratch;
    for (int64_t top = 0; top < k; top += FRAME_FILTERS_IN_A_GROUP) {
        const int64_t count = un_min(FRAME_FILTERS_IN_A_GROUP, k - top);
        multiply(tile, (const real *)s->w + top * m, count, m, tile->x, y);
        respond(tile, (real)s->linear_part, count, y, sum);
        add_outer(tile, y, count, tile->x, m, sum + FRAME_PULLS + top * m);
    }
    return UNNORM_OK;
}

const un_frame_kernels UN_KERNEL(un_frame_kernels) = {.pulls = pulls};
