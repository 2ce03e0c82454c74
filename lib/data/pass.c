/* Rows are cut three times. A run is fetched on the calling thread, which polls for interruption
 * between runs. A chunk of a run is one thread's piece of work; its size follows from the problem
 * alone and chunks' sums are added in order, which fixes the bits. A tile of a chunk fits in cache.
 */
#include "data/pass.h"

#include <math.h>
#include <string.h>

#include "base/threads.h"
#include "data/dense_products.h"
#include "data/load.h"
#include "data/sparse_products.h"
#include "numeric/dense.h"
#include "numeric/products.h"

static const double FLOPS_TO_LOAD_A_CELL = 16;
static const double FLOPS_PER_CHUNK = 2e6;
static const double FLOPS_BETWEEN_POLLS = 2e9;
static const double OUTPUTS_PER_RUN = 5e5;      /* For a sink. */
static const int64_t SPARE_SUM_CELLS = 1 << 19; /* For each thread. */

typedef struct worker {
    un_loader loader;
    void *tile, *scratch, *outputs;
    float *narrowed; /* The outputs, if they are found in double and wanted in float. */
    double *sum;     /* That of its chunk. */
} worker;

typedef struct chunk_sum {
    double *own;
    bool is_own; /* If not, the chunk adds to the pass's sum. */
} chunk_sum;

typedef struct sweep {
    un_pass *pass;
    worker *workers;
    int64_t n_workers;
    chunk_sum *sums; /* One for each slot of the loop. */
    int64_t chunk_rows;
    bool takes_sparse, takes_dense;
    unnorm_block run; /* Only its length is set when the tiles come from the cache. */
} sweep;

/* A chunk must be worth starting a thread for, and worth clearing and merging a sum for. */
static int64_t chunk_rows(const un_pass *pass, double flops_per_row) {
    const double length = pass->summand ? (double)pass->summand->length : 0;
    const double rows =
        fmax(FLOPS_PER_CHUNK / flops_per_row, fmin(960, 4000 * length / flops_per_row));
    const int64_t asked = pass->summand ? pass->summand->needs.chunk_rows : 0;
    return un_round_up(un_max((int64_t)ceil(rows), asked), pass->view->tile_rows);
}

static worker make_worker(const un_pass *pass, un_needs needs, int64_t lanes, un_arena *arena) {
    const un_view *view = pass->view;
    const size_t real_bytes = un_real_bytes(view->precision);
    worker made = {0};
    if (!view->cache_filled) {
        made.loader = un_loader_make(view, pass->summand != NULL, lanes, arena);
        made.tile = un_take_uncleared(arena, un_tile_variables(view) * lanes, real_bytes);
    }
    made.scratch =
        un_take_uncleared(arena, un_plus(un_times(needs.panels, lanes), needs.reals), real_bytes);
    if (pass->summand)
        return made;
    const int64_t n_cells = un_times(pass->function->n_outputs, lanes);
    made.outputs = un_take_uncleared(arena, n_cells, real_bytes);
    if (view->precision == UNNORM_DOUBLE && pass->output.type == UNNORM_FLOAT)
        made.narrowed = un_take_uncleared(arena, n_cells, sizeof(float));
    return made;
}

static inline double real_at(const void *reals, unnorm_precision precision, int64_t i) {
    return precision == UNNORM_FLOAT ? ((const float *)reals)[i] : ((const double *)reals)[i];
}

static bool has_weight(const un_tile *tile, unnorm_precision precision) {
    for (int64_t i = 0; i < tile->n_rows; i++)
        if (real_at(tile->weights, precision, i) > 0)
            return true;
    return false;
}

static void store_outputs(const un_pass *pass, const worker *w, const un_tile *tile,
                          int64_t first_row) {
    const int64_t n_outputs = pass->function->n_outputs;
    const unnorm_precision to = pass->output.type;
    void *rows = (char *)pass->output.values + first_row * n_outputs * (int64_t)un_real_bytes(to);
    if (pass->view->precision == UNNORM_FLOAT && to == UNNORM_DOUBLE) {
        const float *panel = w->outputs;
        for (int64_t i = 0; i < tile->n_rows; i++)
            for (int64_t j = 0; j < n_outputs; j++)
                ((double *)rows)[i * n_outputs + j] = panel[j * tile->lanes + i];
        return;
    }
    const un_load_kernels *kernels = un_load_kernels_for(to);
    if (w->narrowed)
        kernels->narrow(n_outputs * tile->lanes, w->outputs, w->narrowed);
    kernels->scatter(w->narrowed ? w->narrowed : w->outputs, n_outputs, tile->n_rows, tile->lanes,
                     rows);
}

/* A map gives zeros for the rows that the loader passed over. */
static void clear_idle_outputs(const un_pass *pass, const un_tile *tile, char *panel) {
    const int64_t real_bytes = (int64_t)un_real_bytes(pass->view->precision);
    for (int64_t i = 0; i < tile->n_rows; i++)
        if (real_at(tile->weights, pass->view->precision, i) == 0)
            for (int64_t j = 0; j < pass->function->n_outputs; j++)
                memset(panel + (j * tile->lanes + i) * real_bytes, 0, (size_t)real_bytes);
}

/* Fails where a cell is missing or bad, which the loader and the function itself then deal with. */
static bool map_densely(const un_pass *pass, const unnorm_block *rows, const double *shift,
                        int64_t first_row, void *scratch) {
    un_dense_map map = *pass->dense_map;
    map.shift = shift;
    char *outputs = (char *)pass->output.values +
                    first_row * map.n_outputs * (int64_t)un_real_bytes(pass->output.type);
    return un_dense_row_kernels_for(UNNORM_DOUBLE)
        ->apply(&map, rows, scratch, pass->output.type, outputs);
}

/* The next tile of the chunk, if its cells lie together. */
static void look_ahead(const sweep *s, int64_t offset, un_tile *tile) {
    const unnorm_block *run = &s->run;
    if (s->pass->view->cache_filled || run->starts || offset >= run->n_rows ||
        offset % s->chunk_rows == 0 || run->col_stride != 1 ||
        run->row_stride != s->pass->view->dataset->n_cols)
        return;
    const int64_t row_bytes = run->row_stride * (run->is_float ? 4 : 8);
    tile->ahead = (const char *)run->values + offset * row_bytes;
    tile->ahead_bytes = un_min(tile->n_rows, run->n_rows - offset) * row_bytes;
}

static unnorm_status do_tile(const sweep *s, worker *w, int64_t offset, int64_t n_rows) {
    const un_pass *pass = s->pass;
    const un_view *view = pass->view;
    const int64_t row = pass->n_rows + offset, lanes = un_round_up(n_rows, UN_LANE_MULTIPLE);
    char *memory =
        view->cache ? view->cache + row / view->tile_rows * un_tile_bytes(view) : w->tile;
    const int64_t variable_bytes = lanes * (int64_t)un_real_bytes(view->precision);
    void *weights = memory + view->n_cols * variable_bytes;
    const unnorm_block rows = view->cache_filled ? s->run : un_slice(&s->run, offset, n_rows);
    if (pass->dense_map && !rows.starts &&
        map_densely(pass, &rows, view->map.shift, row, w->scratch))
        return UNNORM_OK;
    bool is_sparse = false, is_dense = false;
    if (s->takes_dense)
        UN_TRY(un_load_dense(&w->loader, &rows, row, lanes, weights, &is_dense));
    if (s->takes_sparse && rows.starts)
        UN_TRY(un_load_sparse(&w->loader, &rows, row, lanes, weights, &is_sparse));
    if (!view->cache_filled && !is_sparse && !is_dense)
        UN_TRY(un_load_tile(&w->loader, &rows, row, lanes, memory));
    un_tile tile = {
        .x = is_sparse || is_dense ? NULL : memory,
        .dense = is_dense ? &rows : NULL,
        .sparse = is_sparse ? &rows : NULL,
        .weights = weights,
        .n_rows = n_rows,
        .n_cols = view->n_cols,
        .lanes = lanes,
        .first_row = view->dataset->rows_before + row,
        .scratch = w->scratch,
        .auxiliary = view->auxiliary ? memory + (view->n_cols + 1) * variable_bytes : NULL,
    };
    look_ahead(s, offset + n_rows, &tile);
    if (pass->dense_map && rows.starts && !rows.weights && !is_sparse) {
        const unnorm_block expanded = un_rows_of_panel(&tile); /* For the bits of dense rows. */
        if (map_densely(pass, &expanded, NULL, row, w->scratch))
            return UNNORM_OK;
    }
    if (pass->summand)
        return has_weight(&tile, view->precision)
                   ? pass->summand->add(pass->summand->state, &tile, w->sum)
                   : UNNORM_OK;
    if (has_weight(&tile, view->precision))
        UN_TRY(pass->function->apply(pass->function->state, &tile, w->outputs));
    if (s->run.weights)
        clear_idle_outputs(pass, &tile, w->outputs);
    store_outputs(pass, w, &tile, pass->sink ? offset : row);
    return UNNORM_OK;
}

/* No merge can come before the first chunk is done, so that one adds to the pass's sum itself. */
static double *start_sum(const sweep *s, int64_t chunk, int64_t slot) {
    const un_pass *pass = s->pass;
    chunk_sum *sum = &s->sums[slot];
    sum->is_own = pass->n_rows > 0 || chunk > 0 || (uintptr_t)pass->sum % UN_ALIGNMENT != 0;
    return sum->is_own ? memset(sum->own, 0, (size_t)pass->summand->length * sizeof(double))
                       : pass->sum;
}

static unnorm_status do_chunk(void *context, int64_t chunk, int64_t slot) {
    const sweep *s = context;
    worker *w = &s->workers[slot % s->n_workers];
    const int64_t tile_rows = s->pass->view->tile_rows;
    const int64_t end = un_min((chunk + 1) * s->chunk_rows, s->run.n_rows);
    if (s->pass->summand)
        w->sum = start_sum(s, chunk, slot);
    for (int64_t offset = chunk * s->chunk_rows; offset < end; offset += tile_rows)
        UN_TRY(do_tile(s, w, offset, un_min(tile_rows, end - offset)));
    return UNNORM_OK;
}

static void merge_chunk(void *context, int64_t slot) {
    const sweep *s = context;
    if (s->sums[slot].is_own)
        un_add_scaled(s->pass->summand->length, 1, s->sums[slot].own, s->pass->sum);
}

static void make_sums(sweep *s, int64_t n_chunks, un_loop *loop, un_arena *arena) {
    const int64_t length = s->pass->summand->length;
    if (loop->n_threads > 1)
        loop->n_spare_slots = un_min(un_min(UN_MOST_SPARE_SLOTS, n_chunks / loop->n_threads - 1),
                                     SPARE_SUM_CELLS / un_max(length, 1));
    const int64_t n_slots = loop->n_threads * (1 + loop->n_spare_slots);
    s->sums = un_take(arena, n_slots, sizeof *s->sums);
    for (int64_t slot = 0; s->sums && slot < n_slots; slot++)
        s->sums[slot].own = un_take_uncleared(arena, length, sizeof(double));
}

unnorm_status un_check_row_count(const un_dataset *dataset, int64_t n_read, bool at_end) {
    const int64_t expected = dataset->n_local_rows;
    if (dataset->validated && (n_read > expected || (at_end && n_read < expected)))
        return UN_FAIL(UNNORM_ERROR_DATA,
                       "the stream gave %" PRId64 " rows on its first pass and %s on a later one; "
                       "it must yield the same rows each time it is rewound",
                       expected, n_read > expected ? "more" : "fewer");
    return UNNORM_OK;
}

static unnorm_status check_output(const un_pass *pass, int64_t n_rows, bool at_end) {
    if (pass->sink)
        return UNNORM_OK;
    const int64_t needed = un_times(n_rows, pass->function->n_outputs);
    if (at_end)
        return un_check_length("the output", pass->output.length, needed);
    if (needed > pass->output.length)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "the output, of length %" PRId64 ", is too short for the stream's rows",
                       pass->output.length);
    return UNNORM_OK;
}

/* How many local rows there are, if that is known before reading them. */
static int64_t expected_rows(const un_dataset *dataset) {
    if (dataset->validated)
        return dataset->n_local_rows;
    return dataset->data->next ? INT64_MAX : dataset->data->matrix.n_rows;
}

static unnorm_status next_run(sweep *s, un_reader *reader) {
    un_pass *pass = s->pass;
    const un_dataset *dataset = pass->view->dataset;
    if (pass->view->cache_filled) {
        s->run.n_rows = un_min(reader->run_length, dataset->n_local_rows - pass->n_rows);
        return UNNORM_OK;
    }
    UN_TRY(un_reader_next(reader, &s->run));
    pass->saw_floats = reader->saw_floats;
    pass->saw_dense = reader->saw_dense;
    UN_TRY(un_check_row_count(dataset, reader->n_read, s->run.n_rows == 0));
    return pass->function ? check_output(pass, reader->n_read, s->run.n_rows == 0) : UNNORM_OK;
}

unnorm_status un_run_pass(un_pass *pass) {
    un_view *view = pass->view;
    un_dataset *dataset = view->dataset;
    un_needs needs = pass->summand ? pass->summand->needs : pass->function->needs;
    if (view->auxiliary && !view->cache_filled)
        needs.calling_thread |= view->auxiliary->function.needs.calling_thread;
    const double flops_to_load =
        FLOPS_TO_LOAD_A_CELL + (view->map.matrix ? 2 * (double)view->map.n_outputs : 0);
    const double flops_per_row = needs.flops_per_row + flops_to_load * (double)dataset->n_cols;
    const int64_t n_rows = expected_rows(dataset);
    if (pass->function && n_rows != INT64_MAX)
        UN_TRY(check_output(pass, n_rows, true));

    sweep s = {.pass = pass,
               .chunk_rows = chunk_rows(pass, flops_per_row),
               .takes_sparse = needs.takes_sparse && !view->cache,
               .takes_dense = needs.takes_dense && !view->cache};
    un_loop loop = {.n_threads = 1,
                    .context = &s,
                    .work = do_chunk,
                    .merge = pass->summand ? merge_chunk : NULL};
    if (n_rows > s.chunk_rows && !needs.calling_thread)
        loop.n_threads = un_min(unnorm_threads(), un_divide_up(n_rows, s.chunk_rows));
    const int64_t chunk_each = loop.n_threads * s.chunk_rows;
    double turns = ceil(FLOPS_BETWEEN_POLLS / flops_per_row / (double)s.chunk_rows);
    if (pass->sink)
        turns =
            fmin(turns, ceil(OUTPUTS_PER_RUN / (double)(chunk_each * pass->function->n_outputs)));

    UN_ARENA(arena);
    un_reader reader = {.run_length = chunk_each * (needs.calling_thread ? 1 : (int64_t)turns)};
    if (!view->cache_filled)
        UN_TRY(un_reader_start(&reader, dataset->data, reader.run_length, chunk_each, &arena));
    s.n_workers = loop.n_threads;
    s.workers = un_take(&arena, loop.n_threads, sizeof *s.workers);
    UN_TRY(arena.status);
    const int64_t lanes = un_round_up(un_min(n_rows, view->tile_rows), UN_LANE_MULTIPLE);
    for (int64_t t = 0; t < loop.n_threads; t++)
        s.workers[t] = make_worker(pass, needs, lanes, &arena);
    if (pass->summand)
        make_sums(&s, un_divide_up(n_rows, s.chunk_rows), &loop, &arena);
    if (pass->sink)
        pass->output.values = un_take_uncleared(
            &arena, un_times(un_min(n_rows, reader.run_length), pass->function->n_outputs),
            un_real_bytes(pass->output.type));
    UN_TRY(arena.status);

    UN_TRY(next_run(&s, &reader));
    if (pass->preview && s.run.n_rows > 0) {
        const unnorm_block first = un_slice(&s.run, 0, un_min(s.run.n_rows, view->tile_rows));
        pass->preview(pass->summand, &first, dataset->n_cols);
    }
    while (s.run.n_rows > 0) {
        UN_TRY(un_poll());
        loop.n_pieces = un_divide_up(s.run.n_rows, s.chunk_rows);
        UN_TRY(un_run_loop(&loop));
        if (pass->sink)
            UN_TRY(pass->sink->take(pass->sink->context, pass->output.values, s.run.n_rows));
        pass->n_rows += s.run.n_rows;
        UN_TRY(next_run(&s, &reader));
    }
    view->cache_filled = view->cache != NULL;
    dataset->n_passes++;
    return UNNORM_OK;
}

unnorm_status un_sum_rows(un_view *view, const un_summand *summand, double *means) {
    un_dataset *dataset = view->dataset;
    if (summand->length > 0)
        memset(means, 0, (size_t)summand->length * sizeof *means);
    un_pass pass = {.view = view, .summand = summand, .sum = means};
    UN_TRY(un_comm_sum(&dataset->comm, un_run_pass(&pass), means, summand->length));
    un_scale(summand->length, 1 / (dataset->total_weight * dataset->weight_unit), means);
    return UNNORM_OK;
}

/* The panel of outputs must fit in cache too. Light work on wide rows waits for memory, and gets
 * the smallest tile. */
static un_view view_for_map(const un_view *view, const un_row_function *function) {
    un_view uncached = un_view_of(view->dataset, view->map, view->precision);
    if (function->needs.calling_thread && view->dataset->tile_rows > 0)
        return uncached;
    uncached.tile_rows = un_min(uncached.tile_rows, un_tile_rows(function->n_outputs));
    if (function->needs.tile_rows > 0)
        uncached.tile_rows = un_min(uncached.tile_rows, function->needs.tile_rows);
    const int64_t n_cols = view->dataset->n_cols, short_side = un_min(n_cols, function->n_outputs);
    if (function->linear && short_side > 128 && short_side <= 512) /* Longer may go to the BLAS. */
        uncached.tile_rows = un_min(uncached.tile_rows, UN_DENSE_BAND);
    if (n_cols > UN_MOST_NARROW_COLUMNS && !view->map.matrix &&
        function->needs.flops_per_row < 16 * FLOPS_TO_LOAD_A_CELL * (double)n_cols)
        uncached.tile_rows = UN_LANE_MULTIPLE;
    return uncached;
}

static unnorm_status check_has_rows(const un_view *view) {
    if (view->dataset->data->only_moments)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "this call gives a result for each row, and a covariance has none; pass "
                       "the rows themselves");
    return UNNORM_OK;
}

unnorm_status un_map_rows(un_view *view, const un_row_function *function, un_output output) {
    UN_TRY(check_has_rows(view));
    if (output.length > 0 && !output.values)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "the output is null");
    UN_ARENA(arena);
    un_row_function adapted;
    UN_TRY(un_adapt_to_sparse(view, function, &arena, &adapted));
    un_view uncached = view_for_map(view, function);
    un_pass pass = {.view = &uncached, .function = &adapted, .output = output};
    if (!(adapted.needs.takes_sparse && view->dataset->data->matrix.starts))
        UN_TRY(un_find_dense_map(view, function, &arena, &pass.dense_map));
    if (pass.dense_map) {
        uncached.tile_rows = un_max(uncached.tile_rows, UN_DENSE_BAND);
        adapted.needs.reals = un_max(adapted.needs.reals, UN_DENSE_SCRATCH);
    }
    return un_run_pass(&pass);
}

unnorm_status un_map_into(un_view *view, const un_row_function *function, const un_sink *sink) {
    UN_TRY(check_has_rows(view));
    un_view uncached = view_for_map(view, function);
    un_pass pass = {
        .view = &uncached, .function = function, .output.type = view->precision, .sink = sink};
    return un_run_pass(&pass);
}
