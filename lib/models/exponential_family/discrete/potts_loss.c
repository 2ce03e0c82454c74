/* The pseudo-likelihood of a Potts model. A column's logits are a sum of rows of a table, one for
 * each other cell's state, so no one-hot matrix is formed.
 *
 * The couplings are far larger than a usual tile, and each tile must read them all. So tiles are
 * long, and threads share the columns of one, whose gradients are added in order. */
#include "base/threads.h"
#include "models/exponential_family/discrete/discrete.h"
#include "numeric/dense.h"
#include "numeric/products.h"

enum {
    MOST_TILE_ROWS = 4096,
    MOST_TILE_CELLS = 1 << 21
};

static const double ADDITIONS_FOR_THREADS = 1e6;

typedef struct worker {
    un_potts_column column;
    double *field, *couplings; /* Those that `column` reads. */
    int64_t j;
    double loss;
} worker;

typedef struct potts_pass {
    int64_t d, q, row_length, n_threads;
    double first_state;
    const double *fields, *couplings;
    worker *workers;
    int32_t *places;
    const un_tile *tile;
    double *sum;
} potts_pass;

un_view un_potts_view(un_dataset *dataset, unnorm_precision enough) {
    (void)enough;
    un_view view = un_view_of(dataset, (un_map){0}, UNNORM_DOUBLE);
    const int64_t most = un_min(MOST_TILE_ROWS, un_divide_up(MOST_TILE_CELLS, dataset->n_cols));
    view.tile_rows = un_round_up(un_min(dataset->n_rows, most), UN_LANE_MULTIPLE);
    return view;
}

/* Where Jⱼₖ is among the couplings. */
static int64_t block_offset(const potts_pass *s, int64_t j, int64_t k) {
    return un_pair_index(s->d, un_min(j, k), un_max(j, k)) * s->q * s->q;
}

static unnorm_status find_conditional(void *context, int64_t j, int64_t thread) {
    const potts_pass *s = context;
    const int64_t q = s->q, length = s->row_length;
    worker *w = &s->workers[thread];
    un_copy(q, s->fields + j * q, w->field);
    for (int64_t k = 0; k < s->d; k++) {
        double *restrict rows = w->couplings + k * q * length;
        if (k == j) {
            un_fill(q * length, 0, rows);
            continue;
        }
        const double *restrict block = s->couplings + block_offset(s, j, k);
        for (int64_t b = 0; k < j && b < q; b++)
            for (int64_t a = 0; a < q; a++)
                rows[b * length + a] = block[b * q + a];
        for (int64_t a = 0; k > j && a < q; a++)
            for (int64_t b = 0; b < q; b++)
                rows[b * length + a] = block[a * q + b];
    }
    un_fill(length, 0, w->column.field_gradient);
    un_fill((s->d * q + 1) * length, 0, w->column.coupling_gradient);
    w->column.n_rows = s->tile->n_rows;
    w->column.weights = s->tile->weights;
    w->column.states = (const double *)s->tile->x + j * s->tile->lanes;
    w->j = j;
    w->loss = un_potts_kernels_for(UNNORM_DOUBLE)->conditional(&w->column);
    return UNNORM_OK;
}

static void add_conditional(void *context, int64_t thread) {
    const potts_pass *s = context;
    const worker *w = &s->workers[thread];
    const int64_t q = s->q, length = s->row_length, j = w->j;
    s->sum[0] += w->loss;
    un_add_scaled(q, 1, w->column.field_gradient, s->sum + 1 + j * q);
    for (int64_t k = 0; k < s->d; k++) {
        if (k == j)
            continue;
        const double *restrict rows = w->column.coupling_gradient + k * q * length;
        double *restrict block = s->sum + 1 + s->d * q + block_offset(s, j, k);
        for (int64_t b = 0; k < j && b < q; b++)
            for (int64_t a = 0; a < q; a++)
                block[b * q + a] += rows[b * length + a];
        for (int64_t a = 0; k > j && a < q; a++)
            for (int64_t b = 0; b < q; b++)
                block[a * q + b] += rows[b * length + a];
    }
}

static unnorm_status add_tile(const void *state, const un_tile *tile, double *sum) {
    potts_pass s = *(const potts_pass *)state;
    s.tile = tile;
    s.sum = sum;
    for (int64_t k = 0; k < un_round_up(s.d, UN_POTTS_GROUP); k++) {
        int32_t *places = s.places + (k - k % UN_POTTS_GROUP) * tile->n_rows + k % UN_POTTS_GROUP;
        const double *x = (const double *)tile->x + un_min(k, s.d - 1) * tile->lanes;
        for (int64_t i = 0; i < tile->n_rows; i++) {
            const int64_t row = k < s.d ? k * s.q + (int64_t)(x[i] - s.first_state) : s.d * s.q;
            places[i * UN_POTTS_GROUP] = (int32_t)(row * s.row_length);
        }
    }
    return un_run_loop(&(un_loop){s.d, s.n_threads, &s, find_conditional, add_conditional});
}

static worker make_worker(const potts_pass *s, int64_t n_rows, un_arena *arena) {
    const int64_t length = s->row_length, table_rows = s->d * s->q + 1;
    worker w = {.field = un_vector(arena, length),
                .couplings = un_matrix(arena, table_rows, length)};
    w.column = (un_potts_column){
        .n_groups = un_divide_up(s->d, UN_POTTS_GROUP),
        .row_length = length,
        .q = s->q,
        .places = s->places,
        .first_state = s->first_state,
        .field = w.field,
        .couplings = w.couplings,
        .residuals = un_take_uncleared(arena, n_rows * length, sizeof(double)),
        .field_gradient = un_vector(arena, length),
        .coupling_gradient = un_take_uncleared(arena, table_rows * length, sizeof(double))};
    return w;
}

unnorm_status un_potts_pseudo_likelihood(const unnorm_model *model, un_view *view,
                                         const double *fields, const double *couplings,
                                         bool edges_only, double *result) {
    (void)edges_only;
    const int64_t d = view->n_cols, q = un_features_of(model), n_rows = view->tile_rows;
    const double additions = 2 * (double)d * (double)d * (double)q;
    UN_ARENA(arena);
    potts_pass s = {.d = d,
                    .q = q,
                    .row_length = un_round_up(q, UN_POTTS_PADDING),
                    .n_threads = additions * (double)n_rows > ADDITIONS_FOR_THREADS
                                     ? un_min(unnorm_threads(), d)
                                     : 1,
                    .first_state = un_potts_first_state(model),
                    .fields = fields,
                    .couplings = couplings,
                    .places = un_take_uncleared(&arena, un_round_up(d, UN_POTTS_GROUP) * n_rows,
                                                sizeof(int32_t))};
    s.workers = un_take(&arena, s.n_threads, sizeof *s.workers);
    UN_TRY(arena.status);
    for (int64_t t = 0; t < s.n_threads; t++)
        s.workers[t] = make_worker(&s, n_rows, &arena);
    UN_TRY(arena.status);
    const un_summand summand = {add_tile,
                                &s,
                                1 + model->sizes[FAMILY_N_STATISTICS],
                                {.flops_per_row = additions, .calling_thread = true}};
    return un_sum_rows(view, &summand, result);
}
