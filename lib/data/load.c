#include "data/load.h"

#include <math.h>

#include "numeric/dense.h"
#include "numeric/products.h"

static un_loader plain_loader(const un_view *view, bool weighted, int64_t lanes, un_arena *arena) {
    un_loader loader = {.view = view, .weighted = weighted};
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

static bool is_inside(const un_domain *domain, double cell) {
    if (domain->periodic || isnan(cell))
        return true;
    return domain->open ? cell > domain->lower && cell < domain->upper
                        : cell >= domain->lower && cell <= domain->upper;
}

static bool is_number(const un_dataset *dataset, double cell) {
    return isfinite(cell) || (isnan(cell) && dataset->takes_missing);
}

static unnorm_status refuse_cell(const un_dataset *dataset, int64_t row, int64_t col, double cell) {
    if (!is_number(dataset, cell) || !dataset->domains)
        return UN_FAIL(UNNORM_ERROR_DATA,
                       "row %" PRId64 ", column %" PRId64 " is %s; drop the row or fill the cell",
                       row, col, isnan(cell) ? "NaN" : "infinite");
    const un_domain *domain = &dataset->domains[col];
    return UN_FAIL(UNNORM_ERROR_DATA,
                   "row %" PRId64 ", column %" PRId64
                   " is %g, outside the model's domain %c%g, %g%c",
                   row, col, cell, domain->open ? '(' : '[', domain->lower, domain->upper,
                   domain->open ? ')' : ']');
}

/* A row that the caller gave weight 0 may hold anything. If a cell of it is bad, its lane is made
 * idle even in a map. */
static unnorm_status check_cells(const un_dataset *dataset, const unnorm_block *rows,
                                 double *weights, int64_t first_row) {
    for (int64_t i = 0; i < rows->n_rows; i++) {
        for (int64_t j = 0; weights[i] > 0 && j < dataset->n_cols; j++) {
            const double cell = un_cell(rows, i, j);
            if (is_number(dataset, cell) &&
                (!dataset->domains || is_inside(&dataset->domains[j], cell)))
                continue;
            if (!rows->weights || rows->weights[i] != 0)
                return refuse_cell(dataset, first_row + i, j, cell);
            weights[i] = 0;
        }
    }
    return UNNORM_OK;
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

/* Writes the panel and the weights, in double. */
static unnorm_status load_mapped(const un_loader *loader, const unnorm_block *rows,
                                 int64_t first_row, int64_t lanes, double *mapped) {
    const un_view *view = loader->view;
    const un_dataset *dataset = view->dataset;
    const int64_t d = dataset->n_cols;
    double *raw = loader->raw ? loader->raw : mapped;
    double *weights = mapped + view->n_cols * lanes;

    const un_load_kernels *kernels = un_load_kernels_for(UNNORM_DOUBLE);
    kernels->gather(rows, d, view->map.shift, lanes, raw);
    UN_TRY(load_weights(loader, rows, first_row, lanes, weights));
    const bool already_checked =
        dataset->validated && !dataset->data->next && (loader->weighted || !rows->weights);
    if (!already_checked && (dataset->domains || !kernels->is_finite(raw, d, rows->n_rows, lanes)))
        UN_TRY(check_cells(dataset, rows, weights, first_row));
    if (rows->weights || rows->n_rows < lanes)
        fill_idle_lanes(raw, d, lanes, weights);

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
