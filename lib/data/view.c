#include "data/view.h"

#include <math.h>

#include "numeric/dense.h"

un_dataset un_dataset_of(const unnorm_data *data) {
    return (un_dataset){.data = data, .comm = data->comm, .n_cols = data->n_cols, .weight_unit = 1};
}

un_dataset un_dataset_beside(const unnorm_data *data, un_dataset *other) {
    un_dataset dataset = un_dataset_of(data);
    dataset.comm = other->comm;
    dataset.comm.owner = &other->comm;
    dataset.cache_budget = other->cache_budget;
    dataset.tile_rows = other->tile_rows;
    return dataset;
}

un_dataset un_dataset_split(const unnorm_data *data, un_dataset *other, int64_t n_rows,
                            int64_t unit) {
    un_dataset dataset = un_dataset_beside(data, other);
    const int64_t n_units = un_divide_up(n_rows, unit), rank = other->comm.rank;
    const int64_t end = un_min(n_rows, n_units * (rank + 1) / other->comm.size * unit);
    dataset.rows_before = n_units * rank / other->comm.size * unit;
    dataset.n_local_rows = end - dataset.rows_before;
    dataset.n_rows = dataset.n_weighted_rows = n_rows;
    dataset.weight_before = (double)dataset.rows_before;
    dataset.total_weight = (double)n_rows;
    dataset.validated = true;
    return dataset;
}

double un_sample_size(const un_dataset *dataset, un_size_use use) {
    const double total = dataset->total_weight, n_rows = (double)dataset->n_weighted_rows;
    if (use == UN_FOR_INFERENCE || use == UN_FOR_RANK)
        return use == UN_FOR_RANK ? n_rows : total;
    const double size = dataset->data->only_moments ? total : fmax(total, n_rows);
    return use == UN_FOR_DRAWS ? fmin(size, fmax(16 * n_rows, 1e5)) : size;
}

void un_check_sample_size(const un_dataset *dataset, const char *purpose, un_warnings *warnings) {
    const double total = dataset->total_weight, n_rows = (double)dataset->n_weighted_rows;
    if (!dataset->data->only_moments && n_rows > 1 && total < fmax(1.5, n_rows / 4))
        un_warn(warnings, UNNORM_WARNING_SAMPLE_SIZE,
                "weights are frequencies, so for %s these %.0f rows count as %.3g row%s; if they "
                "are shares, multiply them by the sample size",
                purpose, n_rows, total, fabs(total - 1) < 5e-4 ? "" : "s");
}

/* 240 lanes fill the products' register blocks at every vector width, and are no multiple of a
 * large power of two, at which the variables of a panel would compete for the same cache lines. */
int64_t un_tile_rows(int64_t n_cols) {
    return n_cols <= UN_MOST_NARROW_COLUMNS ? 240 : 48;
}

un_view un_view_of(un_dataset *dataset, un_map map, unnorm_precision precision) {
    return (un_view){.dataset = dataset,
                     .map = map,
                     .precision = precision,
                     .n_cols = map.matrix ? map.n_outputs : dataset->n_cols,
                     .tile_rows = un_max(dataset->tile_rows, un_tile_rows(dataset->n_cols))};
}

int64_t un_tile_bytes(const un_view *view) {
    return un_tile_variables(view) * view->tile_rows * (int64_t)un_real_bytes(view->precision);
}

unnorm_status un_view_cache(un_view *view, un_arena *arena) {
    un_dataset *dataset = view->dataset;
    const int64_t n_bytes =
        un_times(un_divide_up(dataset->n_local_rows, view->tile_rows), un_tile_bytes(view));
    /* The cache only saves time, so it leaves as much again for what the fit needs. */
    if (n_bytes <= dataset->cache_budget && un_has_room(un_times(2, n_bytes))) {
        dataset->cache_budget -= n_bytes;
        view->cache = un_take_uncleared(arena, n_bytes, 1);
    }
    return arena->status;
}
