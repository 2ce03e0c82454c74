#include "data/batches.h"

#include <math.h>

#include "numeric/products.h"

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
    batches->data = (unnorm_data){.n_cols = d};
    batches->dataset = un_dataset_split(&batches->data, whole->dataset, n_rows, UN_LANE_MULTIPLE);
    const int64_t first_row = batches->next++ * n_rows + batches->dataset.rows_before;
    batches->view = un_view_of(&batches->dataset, whole->map, whole->precision);
    batches->view.auxiliary = whole->auxiliary;
    *batch = &batches->view;
    return unnorm_block_set_f64(&batches->data.matrix, batches->pool + first_row * d,
                                batches->dataset.n_local_rows, d, 1, NULL);
}
