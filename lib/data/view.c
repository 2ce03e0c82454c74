#include "data/view.h"

#include "numeric/dense.h"

un_dataset un_dataset_of(const unnorm_data *data) {
    return (un_dataset){.data = data, .team = data->team, .n_cols = data->n_cols, .weight_unit = 1};
}

/* 240 lanes fill the products' register blocks at every vector width, and are no multiple of a
 * large power of two, at which the variables of a panel would compete for the same cache lines. */
static int64_t tile_rows(int64_t n_cols) {
    return n_cols <= 4096 ? 240 : 48;
}

un_view un_view_of(un_dataset *dataset, un_map map, unnorm_precision precision) {
    return (un_view){.dataset = dataset,
                     .map = map,
                     .precision = precision,
                     .n_cols = map.matrix ? map.n_outputs : dataset->n_cols,
                     .tile_rows = tile_rows(dataset->n_cols)};
}

int64_t un_tile_bytes(const un_view *view) {
    return (view->n_cols + 1) * view->tile_rows * (int64_t)un_real_bytes(view->precision);
}

unnorm_status un_view_cache(un_view *view, un_arena *arena) {
    un_dataset *dataset = view->dataset;
    const int64_t n_bytes =
        un_times(un_divide_up(dataset->n_local_rows, view->tile_rows), un_tile_bytes(view));
    if (!view->cache && n_bytes <= dataset->cache_budget) {
        dataset->cache_budget -= n_bytes;
        view->cache = un_take_uncleared(arena, n_bytes, 1);
    }
    return arena->status;
}
