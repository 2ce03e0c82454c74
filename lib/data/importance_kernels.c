/* The two passes of a draw by length. Each tile writes to places of its own, so threads can share
 * them out. */
#include "base/sizes.h"
#include "data/importance.h"
#include "data/kernel.h"

/* The tile's entry in `starts`, or NULL if it takes no part. */
static double *start_of(const un_deal *d, const un_tile *tile) {
    const int64_t index = (tile->first_row - d->first_row) / d->tile_rows;
    return index % d->tile_stride == 0 ? d->starts + index / d->tile_stride : NULL;
}

static const real *find_lengths(const un_tile *tile) {
    vec *lengths = tile->scratch;
    for (int64_t i = 0; i < tile_vecs(tile); i++)
        lengths[i] = vec_sqrt(squared_length(tile, tile->x, tile->n_cols, i));
    return tile->scratch;
}

static unnorm_status weigh(const void *state, const un_tile *tile, double *sum) {
    double *mass = start_of(state, tile);
    if (!mass)
        return UNNORM_OK;
    const real *weights = tile->weights, *lengths = find_lengths(tile);
    for (int64_t i = 0; i < tile->n_rows; i++) {
        *mass += (double)weights[i] * lengths[i];
        *sum += weights[i];
    }
    return UNNORM_OK;
}

/* A round of marks gives a row to each batch. It starts at a random one, lest a batch keep step
 * with a periodic signal. */
static void copy_row(const un_deal *d, const un_tile *tile, int64_t i, int64_t mark, real weight) {
    const int64_t round = mark / d->n_batches, row = round - d->first_mark / d->n_batches;
    un_random random = un_random_branch(&d->random, round);
    const un_view *batch =
        &d->batches[(mark + un_random_below(&random, d->n_batches)) % d->n_batches];
    const int64_t lanes = batch->tile_rows;
    const real *from = (const real *)tile->x + i;
    real *to = (real *)(batch->cache + row / lanes * un_tile_bytes(batch)) + row % lanes;
    for (int64_t j = 0; j < tile->n_cols; j++)
        to[j * lanes] = from[j * tile->lanes];
    to[tile->n_cols * lanes] = weight;
}

static unnorm_status deal(const void *state, const un_tile *tile, double *sum) {
    (void)sum;
    const un_deal *d = state;
    const double *start = start_of(d, tile);
    if (!start)
        return UNNORM_OK;
    const real *weights = tile->weights, *lengths = find_lengths(tile);
    const int64_t end = un_min((int64_t)ceil(start[1] / d->spacing), d->end_mark);
    int64_t mark = (int64_t)ceil(start[0] / d->spacing);
    double place = start[0];
    for (int64_t i = 0; i < tile->n_rows; i++) {
        /* The copies of a row that is sure to be drawn share its exact weight. Such a row is dealt
         * one repeat at a time, so that weights stay frequencies. */
        const bool is_long = d->weight_unit * lengths[i] >= d->spacing;
        for (double left = weights[i]; left > 0 && lengths[i] > 0 && mark < end;) {
            const double weight = is_long ? fmin(left, d->weight_unit) : left;
            const double mass = weight * lengths[i];
            left -= weight;
            place += mass;
            const int64_t n_copies = un_min((int64_t)ceil(place / d->spacing), end) - mark;
            const double expected =
                is_long && mass >= d->spacing ? (double)n_copies : mass / d->spacing;
            for (int64_t copy = 0; copy < n_copies; copy++)
                copy_row(d, tile, i, mark++, (real)(weight / expected));
        }
    }
    return UNNORM_OK;
}

const un_importance_kernels UN_KERNEL(un_importance_kernels) = {.weigh = weigh, .deal = deal};
