#include "data/sparse_products.h"

#include "base/threads.h"
#include "data/dense_products.h"
#include "numeric/dense.h"

/* Narrower rows cost little to expand, and then give the bits of dense ones. */
enum {
    LEAST_COLUMNS = 32,
    LEAST_CELLS_FOR_THREADS = 200000 /* Of the function's matrix. */
};

/* With fewer, transposing the function's matrix costs more than it saves. */
static const int64_t LEAST_ENTRIES_PER_COLUMN = 2;

void un_interleave(int64_t n, int64_t length, const double *vectors, double *interleaved) {
    for (int64_t j = 0; j < length; j++)
        for (int64_t a = 0; a < UN_SPARSE_WIDTH; a++)
            interleaved[j * UN_SPARSE_WIDTH + a] = a < n ? vectors[a * length + j] : 0;
}

void un_deinterleave(int64_t n, int64_t length, const double *interleaved, double *vectors) {
    for (int64_t j = 0; j < length; j++)
        for (int64_t a = 0; a < un_min(n, UN_SPARSE_WIDTH); a++)
            vectors[a * length + j] = interleaved[j * UN_SPARSE_WIDTH + a];
}

/* A(x − shift) = Ax − A shift */
typedef struct linear {
    un_row_function dense;
    un_sparse_map map;
} linear;

static unnorm_status apply(const void *state, const un_tile *tile, void *outputs) {
    const linear *f = state;
    if (!tile->sparse)
        return f->dense.apply(f->dense.state, tile, outputs);
    un_sparse_row_kernels_for(UNNORM_DOUBLE)
        ->project(tile->sparse, tile->weights, &f->map, tile->lanes, outputs);
    return UNNORM_OK;
}

typedef struct shifting {
    int64_t n_cols;
    const double *matrix, *shift;
    double *offsets;
} shifting;

static unnorm_status find_offset(void *context, int64_t output, int64_t thread) {
    (void)thread;
    const shifting *s = context;
    s->offsets[output] = un_dot(s->n_cols, s->matrix + output * s->n_cols, s->shift);
    return UNNORM_OK;
}

static bool has_few_entries(const unnorm_data *data) {
    const unnorm_block *rows = &data->matrix;
    return !data->next && un_start(rows, rows->n_rows) - un_start(rows, 0) <
                              LEAST_ENTRIES_PER_COLUMN * data->n_cols;
}

unnorm_status un_adapt_to_sparse(const un_view *view, const un_row_function *function,
                                 un_arena *arena, un_row_function *adapted) {
    const un_dataset *dataset = view->dataset;
    const int64_t d = dataset->n_cols, k = function->n_outputs;
    *adapted = *function;
    if (!function->keeps_sparse || !(dataset->data->matrix.starts || dataset->data->next) ||
        d < LEAST_COLUMNS || dataset->space || view->map.scale || view->map.matrix ||
        view->precision != UNNORM_DOUBLE)
        return UNNORM_OK;
    linear *f = un_take(arena, 1, sizeof *f);
    double *offsets = un_vector(arena, k);
    UN_TRY(arena->status);
    un_dense_map turned = {0};
    if (!has_few_entries(dataset->data))
        UN_TRY(un_dense_map_of(k, d, function->linear, NULL, arena, &turned));
    shifting s = {d, function->linear, view->map.shift, offsets};
    const int64_t n_threads = k * d < LEAST_CELLS_FOR_THREADS ? 1 : unnorm_threads();
    if (s.shift)
        UN_TRY(un_run_loop(&(un_loop){k, n_threads, &s, find_offset}));
    *f = (linear){*function, {d, k, function->linear, offsets, turned.transposed}};
    adapted->apply = apply;
    adapted->state = f;
    adapted->needs.takes_sparse = true;
    return UNNORM_OK;
}
