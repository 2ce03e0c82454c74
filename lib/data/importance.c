#include "data/importance.h"

#include <math.h>

enum {
    MOST_TILES = 1 << 16 /* That take part. This bounds the memory, and leaves millions of rows. */
};

static unnorm_status run_kernel(un_view *whole, un_add_fn *kernel, const un_deal *deal,
                                double *mean) {
    const un_summand summand = {.add = kernel,
                                .state = deal,
                                .length = 1,
                                .needs = {.flops_per_row = 2 * (double)whole->n_cols, .panels = 1}};
    return un_sum_rows(whole, &summand, mean);
}

/* Turns the tiles' masses into their places, and finds which marks fall in this shard. */
static unnorm_status place_marks(un_deal *deal, un_communicator *comm, int64_t n_tiles,
                                 int64_t n_marks, double offset) {
    UN_ARENA(arena);
    double *masses = un_vector(&arena, comm->size), before = 0, total = 0;
    UN_TRY(arena.status);
    for (int64_t t = 0; t < n_tiles; t++)
        masses[comm->rank] += deal->starts[t];
    UN_TRY(un_comm_sum(comm, UNNORM_OK, masses, comm->size));
    for (int64_t rank = 0; rank < comm->size; rank++) {
        before += rank < comm->rank ? masses[rank] : 0;
        total += masses[rank];
    }
    deal->spacing = total / (double)n_marks;
    if (!isnormal(deal->spacing))
        return UNNORM_OK;
    double place = before - offset * deal->spacing;
    for (int64_t t = 0; t <= n_tiles; t++) {
        const double mass = deal->starts[t];
        deal->starts[t] = place;
        place += mass;
    }
    deal->first_mark = (int64_t)ceil(deal->starts[0] / deal->spacing);
    deal->end_mark = un_min((int64_t)ceil(place / deal->spacing), n_marks);
    return UNNORM_OK;
}

/* A batch is a view whose cache is all that it has. Rows that are not dealt keep weight 0. */
static unnorm_status make_batches(un_deal *deal, const un_view *whole, double total_weight,
                                  un_arena *arena) {
    un_dataset *dataset = un_take(arena, 1, sizeof *dataset);
    deal->batches = un_take(arena, deal->n_batches, sizeof *deal->batches);
    UN_TRY(arena->status);
    const int64_t tile_rows = un_tile_rows(whole->n_cols);
    const int64_t n_rounds =
        un_divide_up(deal->end_mark, deal->n_batches) - deal->first_mark / deal->n_batches;
    const int64_t n_tiles = un_max(1, un_divide_up(n_rounds, tile_rows));
    *dataset = un_dataset_beside(whole->dataset->data, whole->dataset);
    dataset->n_cols = whole->n_cols;
    dataset->tile_rows = tile_rows;
    dataset->n_local_rows = n_tiles * tile_rows;
    dataset->total_weight = total_weight / (double)deal->n_batches;
    dataset->validated = true;
    for (int64_t b = 0; b < deal->n_batches; b++) {
        un_view *batch = &deal->batches[b];
        *batch = un_view_of(dataset, (un_map){0}, whole->precision);
        batch->cache = un_take(arena, n_tiles * un_tile_bytes(batch), 1);
        batch->cache_filled = true;
    }
    return arena->status;
}

unnorm_status un_draw_batches_by_length(un_view *whole, int64_t n_batches, int64_t batch_rows,
                                        un_random *random, un_arena *arena, un_view **batches) {
    un_dataset *dataset = whole->dataset;
    const un_importance_kernels *kernels = un_importance_kernels_for(whole->precision);
    const int64_t tile_stride = un_divide_up(dataset->n_rows, MOST_TILES * whole->tile_rows);
    const int64_t n_tiles = un_divide_up(dataset->n_local_rows, tile_stride * whole->tile_rows);
    UN_ARENA(work);
    un_deal deal = {.first_row = dataset->rows_before,
                    .tile_rows = whole->tile_rows,
                    .tile_stride = tile_stride,
                    .starts = un_vector(&work, n_tiles + 1),
                    .weight_unit = dataset->weight_unit,
                    .n_batches = n_batches,
                    .random = un_random_seeded(un_random_bits(random))};
    UN_TRY(work.status);
    *batches = NULL;
    double share = 0; /* Of the weight, in the tiles that take part. */
    UN_TRY(run_kernel(whole, kernels->weigh, &deal, &share));
    /* A round number of marks would fall on the same rows in each copy of a repeated block. */
    const int64_t n_marks = n_batches * batch_rows - 1;
    UN_TRY(place_marks(&deal, &dataset->comm, n_tiles, n_marks, un_random_uniform(random)));
    if (!isnormal(deal.spacing))
        return UNNORM_OK;
    UN_TRY(make_batches(&deal, whole, share * dataset->total_weight * dataset->weight_unit, arena));
    *batches = deal.batches;
    return run_kernel(whole, kernels->deal, &deal, &share);
}
