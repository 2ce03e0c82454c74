/* Noise as a source of rows. Drawn noise is a stream of pieces, each with random numbers of its
 * own, so that neither threads nor shards nor the cache change a row. */
#include "base/threads.h"
#include "estimators/nce/noise.h"
#include "space/space.h"

enum {
    PIECE_ROWS = 240,
    BLOCK_CELLS = 1 << 18,
    LEAST_BLOCK_PIECES = 8
};

typedef struct source {
    unnorm_data data;
    un_dataset dataset;
    un_view view;

    const un_noise *noise;
    un_random random;
    int64_t block_rows;
    int64_t first_row, end_row; /* Of the block being made, among all processes' rows. */
    double *rows, *weights;
} source;

static unnorm_status make_piece(void *context, int64_t piece, int64_t thread) {
    (void)thread;
    const source *s = context;
    const int64_t offset = piece * PIECE_ROWS, d = s->noise->n_cols;
    const int64_t n_rows = un_min(PIECE_ROWS, s->end_row - s->first_row - offset);
    un_random random = un_random_branch(&s->random, s->first_row + offset);
    UN_TRY(s->noise->draw(s->noise->state, &random, n_rows, s->rows + offset * d));
    for (int64_t i = offset; s->weights && i < offset + n_rows; i++)
        s->weights[i] = !un_space_find_violation(s->noise->space, s->rows + i * d);
    return UNNORM_OK;
}

static unnorm_status next_block(void *user, int64_t index, unnorm_block *block) {
    source *s = user;
    s->first_row = s->dataset.rows_before + index * s->block_rows;
    s->end_row =
        un_min(s->first_row + s->block_rows, s->dataset.rows_before + s->dataset.n_local_rows);
    const int64_t n_rows = s->end_row - s->first_row, d = s->noise->n_cols;
    if (n_rows <= 0)
        return UNNORM_OK;
    UN_TRY(un_run_loop(&(un_loop){.n_pieces = un_divide_up(n_rows, PIECE_ROWS),
                                  .n_threads = n_rows * d < BLOCK_CELLS / 16 ? 1 : unnorm_threads(),
                                  .context = s,
                                  .work = make_piece}));
    return unnorm_block_set_f64(block, s->rows, n_rows, d, 1, s->weights);
}

static un_view *view_of(source *s, const un_noise *noise, const un_view *data) {
    s->view = un_view_of(&s->dataset, noise->map, data->precision);
    s->view.auxiliary = &noise->log_density;
    return &s->view;
}

unnorm_status un_drawn_noise(const un_noise *noise, un_random random, int64_t count, un_view *data,
                             un_arena *arena, un_view **view) {
    source *s = un_take(arena, 1, sizeof *s);
    UN_TRY(arena->status);
    const int64_t d = noise->n_cols;
    s->noise = noise;
    s->random = random;
    s->data = (unnorm_data){.n_cols = d, .next = next_block, .user = s};
    s->dataset = un_dataset_split(&s->data, data->dataset, count, PIECE_ROWS);
    s->block_rows = un_min(s->dataset.n_local_rows,
                           PIECE_ROWS * un_max(LEAST_BLOCK_PIECES, BLOCK_CELLS / PIECE_ROWS / d));
    s->rows = un_take_uncleared(arena, un_times(s->block_rows, d), sizeof(double));
    s->weights = noise->space ? un_vector(arena, s->block_rows) : NULL;
    *view = view_of(s, noise, data);
    return arena->status;
}

unnorm_status un_given_noise(const un_noise *noise, const unnorm_data *samples, un_view *data,
                             un_arena *arena, un_view **view) {
    if (samples->n_cols != noise->n_cols)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "the noise samples have %" PRId64 " columns, but the data have %" PRId64,
                       samples->n_cols, noise->n_cols);
    source *s = un_take(arena, 1, sizeof *s);
    UN_TRY(arena->status);
    s->dataset = un_dataset_beside(samples, data->dataset);
    s->dataset.space = noise->space;
    const unnorm_status status = un_validate_rows(&s->dataset, arena);
    if (status == UNNORM_ERROR_DATA)
        return UN_FAIL(status, "in the noise samples, %s", unnorm_last_error());
    *view = view_of(s, noise, data);
    return status;
}
