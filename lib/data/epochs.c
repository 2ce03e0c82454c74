#include "data/epochs.h"

static int64_t first_row_of(const un_epochs *epochs, int64_t index) {
    return un_min(index, epochs->n_batches) * epochs->n_rows / epochs->n_batches;
}

/* A draw reads the whole of a stream, but skips through a matrix. */
static int64_t pool_cells(const un_dataset *dataset) {
    return dataset->data->next || dataset->comm.size > 1 ? UN_POOL_CELLS : UN_POOL_CELLS / 4;
}

static unnorm_status open_batches(un_epochs *epochs, un_arena *arena) {
    const un_view *whole = epochs->whole;
    int64_t cache_budget = whole->dataset->cache_budget;
    double n_uncached = 0;
    for (int64_t i = 0; i < epochs->n_batches; i++) {
        un_batch *b = &epochs->batches[i];
        un_batch_open(b, whole, first_row_of(epochs, i + 1) - first_row_of(epochs, i));
        b->dataset.cache_budget = cache_budget;
        UN_TRY(un_view_cache(&b->view, arena));
        cache_budget = b->dataset.cache_budget;
        n_uncached += b->view.cache == NULL;
    }
    UN_TRY(un_comm_sum(&whole->dataset->comm, UNNORM_OK, &n_uncached, 1));
    epochs->is_cached = n_uncached == 0;
    return UNNORM_OK;
}

unnorm_status un_epochs_start(un_epochs *epochs, un_view *whole, int64_t n_rows, int64_t n_batches,
                              un_random random, un_arena *arena) {
    const int64_t batch_cells = un_times(un_divide_up(n_rows, n_batches), whole->dataset->n_cols);
    *epochs = (un_epochs){whole, random, n_rows, n_batches};
    epochs->batches = un_take(arena, n_batches, sizeof(un_batch));
    epochs->batches_per_pool =
        un_max(1, un_min(n_batches, pool_cells(whole->dataset) / batch_cells));
    epochs->pool = un_take_uncleared(arena, epochs->batches_per_pool * batch_cells, sizeof(double));
    UN_TRY(arena->status);
    return open_batches(epochs, arena);
}

unnorm_status un_epochs_next(un_epochs *epochs, un_view **view) {
    const int64_t index = epochs->n_given++ % epochs->n_batches, d = epochs->whole->dataset->n_cols;
    un_batch *b = &epochs->batches[index];
    *view = &b->view;
    const bool keeps_all_rows = epochs->is_cached || epochs->batches_per_pool == epochs->n_batches;
    if (keeps_all_rows && epochs->n_given > epochs->n_batches)
        return UNNORM_OK;
    const int64_t first_in_pool = index - index % epochs->batches_per_pool;
    const int64_t top = first_row_of(epochs, first_in_pool);
    const int64_t end = first_row_of(epochs, first_in_pool + epochs->batches_per_pool);
    if (index == first_in_pool)
        UN_TRY(un_draw_part(epochs->whole->dataset, epochs->random, epochs->n_rows, top, end - top,
                            epochs->pool));
    return un_batch_set_rows(b, epochs->pool + (first_row_of(epochs, index) - top) * d);
}
