#include "data/batches.h"

#include <math.h>

#include "numeric/products.h"

void un_batch_open(un_batch *batch, const un_view *whole, int64_t n_rows) {
    batch->data = (unnorm_data){.n_cols = whole->dataset->n_cols};
    batch->dataset = un_dataset_split(&batch->data, whole->dataset, n_rows, UN_LANE_MULTIPLE);
    batch->view = un_view_of(&batch->dataset, whole->map, whole->precision);
    batch->view.auxiliary = whole->auxiliary;
}

unnorm_status un_batch_set_rows(un_batch *batch, const double *rows) {
    const un_dataset *share = &batch->dataset;
    return unnorm_block_set_f64(&batch->data.matrix, rows + share->rows_before * share->n_cols,
                                share->n_local_rows, share->n_cols, 1, NULL);
}

unnorm_status un_batches_start(un_batches *batches, un_view *whole, int64_t batch_rows,
                               int64_t most_batches, un_random random, un_arena *arena) {
    const int64_t d = whole->dataset->n_cols,
                  n_rows = llround(un_sample_size(whole->dataset, UN_FOR_DRAWS));
    *batches =
        (un_batches){.whole = whole, .random = random, .batch_rows = un_min(batch_rows, n_rows)};
    batches->n_batches =
        un_max(1, un_min(most_batches, un_min(n_rows, UN_POOL_CELLS / d) / batches->batch_rows));
    batches->next = batches->n_batches;
    batches->pool = un_take_uncleared(arena, un_times(batches->n_batches * batches->batch_rows, d),
                                      sizeof(double));
    return arena->status;
}

unnorm_status un_batches_next(un_batches *batches, un_view **batch) {
    const un_view *whole = batches->whole;
    const int64_t d = whole->dataset->n_cols, n_rows = batches->batch_rows;
    if (batches->next == batches->n_batches) {
        un_view raw = un_view_of(whole->dataset, (un_map){0}, UNNORM_DOUBLE);
        UN_TRY(un_draw_rows(&raw, &batches->random, batches->n_batches * n_rows, batches->pool));
        batches->next = 0;
    }
    un_batch_open(&batches->latest, whole, n_rows);
    *batch = &batches->latest.view;
    return un_batch_set_rows(&batches->latest, batches->pool + batches->next++ * n_rows * d);
}
