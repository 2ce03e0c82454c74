#include "data/load.h"

#include <math.h>

#include "data/sparse.h"
#include "numeric/dense.h"
#include "numeric/products.h"
#include "space/space.h"

static un_loader plain_loader(const un_view *view, bool weighted, int64_t lanes, un_arena *arena) {
    un_loader loader = {.view = view, .weighted = weighted};
    loader.row = un_take_uncleared(arena, view->dataset->n_cols, sizeof(double));
    if (view->map.matrix)
        loader.raw = un_take_uncleared(arena, view->dataset->n_cols * lanes, sizeof(double));
    if (view->precision == UNNORM_FLOAT)
        loader.mapped = un_take_uncleared(arena, un_tile_variables(view) * lanes, sizeof(double));
    return loader;
}

un_loader un_loader_make(const un_view *view, bool weighted, int64_t lanes, un_arena *arena) {
    un_loader loader = plain_loader(view, weighted, lanes, arena);
    if (!view->auxiliary)
        return loader;
    const un_needs needs = view->auxiliary->function.needs;
    loader.auxiliary_scratch = un_take_uncleared(
        arena, un_plus(un_times(needs.panels, lanes), needs.reals), sizeof(double));
    if (!view->auxiliary->map)
        return loader;
    un_view *other = un_take(arena, 1, sizeof *other);
    loader.auxiliary_loader = un_take(arena, 1, sizeof *loader.auxiliary_loader);
    if (arena->status != UNNORM_OK)
        return loader;
    *other = un_view_of(view->dataset, *view->auxiliary->map, UNNORM_DOUBLE);
    *loader.auxiliary_loader = plain_loader(other, weighted, lanes, arena);
    loader.auxiliary_tile =
        un_take_uncleared(arena, un_tile_variables(other) * lanes, sizeof(double));
    return loader;
}

static unnorm_status check_row(const un_loader *loader, const unnorm_block *rows, int64_t i,
                               int64_t number) {
    const un_dataset *dataset = loader->view->dataset;
    un_read_row(rows, i, dataset->n_cols, loader->row);
    for (int64_t j = 0; j < dataset->n_cols; j++) {
        const double cell = loader->row[j];
        if (!isfinite(cell) && !(isnan(cell) && dataset->takes_missing))
            return UN_FAIL(UNNORM_ERROR_DATA,
                           "row %" PRId64 ", column %" PRId64
                           " is %s; drop the row or fill the cell",
                           number, j, isnan(cell) ? "NaN" : "infinite");
    }
    const un_domain *domain =
        dataset->space ? un_space_find_violation(dataset->space, loader->row) : NULL;
    if (domain)
        return UN_FAIL(
            UNNORM_ERROR_DATA, "row %" PRId64 ", %s", number,
            domain->type->describe_violation(domain, un_row_cells(loader->row, 1, dataset->n_cols))
                .text);
    return UNNORM_OK;
}

/* A row that the caller gave weight 0 may hold anything. If a cell of it is bad, its lane is made
 * idle even in a map. */
static unnorm_status check_cells(const un_loader *loader, const unnorm_block *rows, double *weights,
                                 int64_t first_row) {
    for (int64_t i = 0; i < rows->n_rows; i++) {
        if (weights[i] == 0 || check_row(loader, rows, i, first_row + i) == UNNORM_OK)
            continue;
        if (!rows->weights || rows->weights[i] != 0)
            return UNNORM_ERROR_DATA;
        weights[i] = 0;
    }
    return UNNORM_OK;
}

/* Rows that are only near the space go onto it before any shift. */
static void normalize(const un_view *view, int64_t lanes, double *panel) {
    un_space_normalize(view->dataset->space, un_panel_cells(panel, lanes, lanes));
    for (int64_t j = 0; view->map.shift && j < view->dataset->n_cols; j++)
        for (int64_t i = 0; i < lanes; i++)
            panel[j * lanes + i] -= view->map.shift[j];
}

static unnorm_status load_weights(const un_loader *loader, const unnorm_block *rows,
                                  int64_t first_row, int64_t lanes, double *weights) {
    const double unit = loader->view->dataset->weight_unit;
    un_fill(rows->n_rows, loader->weighted ? unit : 1, weights);
    un_fill(lanes - rows->n_rows, 0, weights + rows->n_rows);
    if (!loader->weighted || !rows->weights)
        return UNNORM_OK;
    for (int64_t i = 0; i < rows->n_rows; i++) {
        const double weight = rows->weights[i];
        if (!isfinite(weight) || weight < 0)
            return UN_FAIL(UNNORM_ERROR_DATA,
                           "the weight of row %" PRId64
                           " is %s; weights must be finite and not negative",
                           first_row + i,
                           isnan(weight) ? "NaN"
                           : weight < 0  ? "negative"
                                         : "infinite");
        weights[i] *= weight;
    }
    return UNNORM_OK;
}

/* A weight of 0 does not cancel an overflow, so an idle lane must hold a harmless row. */
static void fill_idle_lanes(double *panel, int64_t n_cols, int64_t lanes, const double *weights) {
    int64_t live = 0;
    while (live < lanes && weights[live] == 0)
        live++;
    for (int64_t i = 0; i < lanes; i++)
        if (weights[i] == 0)
            for (int64_t j = 0; j < n_cols; j++)
                panel[j * lanes + i] = live < lanes ? panel[j * lanes + live] : 0;
}

static bool is_checked(const un_loader *loader, const unnorm_block *rows) {
    const un_dataset *dataset = loader->view->dataset;
    return dataset->validated && !dataset->data->next && (loader->weighted || !rows->weights);
}

unnorm_status un_load_sparse(const un_loader *loader, const unnorm_block *rows, int64_t first_row,
                             int64_t lanes, double *weights, bool *usable) {
    UN_TRY(load_weights(loader, rows, first_row, lanes, weights));
    *usable = true;
    if (is_checked(loader, rows) && !loader->view->dataset->has_missing)
        return UNNORM_OK;
    const un_sparse_row_kernels *kernels = un_sparse_row_kernels_for(UNNORM_DOUBLE);
    if (!rows->weights)
        *usable = kernels->is_finite(rows, 0, rows->n_rows);
    for (int64_t i = 0; rows->weights && i < rows->n_rows; i++)
        *usable &= weights[i] == 0 || kernels->is_finite(rows, i, i + 1);
    return UNNORM_OK;
}

unnorm_status un_load_dense(const un_loader *loader, const unnorm_block *rows, int64_t first_row,
                            int64_t lanes, double *weights, bool *usable) {
    *usable = is_checked(loader, rows) && !rows->starts && !rows->weights;
    return *usable ? load_weights(loader, rows, first_row, lanes, weights) : UNNORM_OK;
}

/* Writes the panel and the weights, in double. */
static unnorm_status load_mapped(const un_loader *loader, const unnorm_block *rows,
                                 int64_t first_row, int64_t lanes, double *mapped) {
    const un_view *view = loader->view;
    const un_dataset *dataset = view->dataset;
    const int64_t d = dataset->n_cols;
    double *raw = loader->raw ? loader->raw : mapped;
    double *weights = mapped + view->n_cols * lanes;

    const un_load_kernels *kernels = un_load_kernels_for(UNNORM_DOUBLE);
    const bool normalizes = dataset->space && dataset->space->normalizes;
    (rows->starts ? un_sparse_row_kernels_for(UNNORM_DOUBLE)->gather
                  : kernels->gather)(rows, d, normalizes ? NULL : view->map.shift, lanes, raw);
    UN_TRY(load_weights(loader, rows, first_row, lanes, weights));
    if (!is_checked(loader, rows) &&
        (dataset->space || !kernels->is_finite(raw, d, rows->n_rows, lanes)))
        UN_TRY(check_cells(loader, rows, weights, first_row));
    if (rows->weights || rows->n_rows < lanes)
        fill_idle_lanes(raw, d, lanes, weights);
    if (normalizes)
        normalize(view, lanes, raw);

    for (int64_t j = 0; view->map.scale && j < d; j++)
        un_scale(lanes, view->map.scale[j], raw + j * lanes);
    if (view->map.matrix)
        un_products_for(UNNORM_DOUBLE)
            ->multiply(view->n_cols, d, view->map.matrix, lanes, raw, mapped);
    return UNNORM_OK;
}

static unnorm_status load_auxiliary(const un_loader *loader, const unnorm_block *rows,
                                    int64_t first_row, int64_t lanes, double *mapped) {
    const un_view *view = loader->view;
    un_tile tile = {.x = mapped,
                    .weights = mapped + view->n_cols * lanes,
                    .n_rows = rows->n_rows,
                    .n_cols = view->n_cols,
                    .lanes = lanes,
                    .first_row = view->dataset->rows_before + first_row,
                    .scratch = loader->auxiliary_scratch};
    double *outputs = mapped + (view->n_cols + 1) * lanes;
    if (un_largest(lanes, tile.weights) == 0) {
        un_fill(lanes, 0, outputs);
        return UNNORM_OK;
    }
    if (loader->auxiliary_loader) {
        UN_TRY(
            load_mapped(loader->auxiliary_loader, rows, first_row, lanes, loader->auxiliary_tile));
        tile.x = loader->auxiliary_tile;
        tile.n_cols = loader->auxiliary_loader->view->n_cols;
    }
    return view->auxiliary->function.apply(view->auxiliary->function.state, &tile, outputs);
}

unnorm_status un_load_tile(const un_loader *loader, const unnorm_block *rows, int64_t first_row,
                           int64_t lanes, void *tile) {
    const un_view *view = loader->view;
    double *mapped = loader->mapped ? loader->mapped : tile;
    UN_TRY(load_mapped(loader, rows, first_row, lanes, mapped));
    if (view->auxiliary)
        UN_TRY(load_auxiliary(loader, rows, first_row, lanes, mapped));
    if (view->precision == UNNORM_FLOAT)
        un_load_kernels_for(UNNORM_FLOAT)->narrow(un_tile_variables(view) * lanes, mapped, tile);
    return UNNORM_OK;
}
