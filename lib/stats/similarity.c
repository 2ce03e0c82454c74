/* Weights that count a cluster of nearly equal rows as one row. */
#include <unnorm/pseudo_likelihood.h>

#include <math.h>

#include "base/threads.h"
#include "data/operations.h"

enum {
    MOST_VALUES = 256, /* In a column, so that a cell is a byte. */
    BLOCK = 64,        /* Cells compared at a time; a row is padded to a multiple. */
    ROWS_PER_PIECE = 64,
    PIECES_BETWEEN_POLLS = 64
};

static const double MOST_COMPARISONS = 2e13;

typedef struct coded_rows {
    int64_t n_rows, d, stride;
    int64_t n_coded, first_piece, most_differences;
    unsigned char *codes;
    double *values; /* d × MOST_VALUES: what each code stands for. */
    int64_t *n_values;
    double *weights;
} coded_rows;

static unnorm_status copy_tile(const void *state, const un_tile *tile, void *outputs) {
    (void)state;
    for (int64_t i = 0; i < tile->n_cols * tile->lanes; i++)
        ((double *)outputs)[i] = ((const double *)tile->x)[i];
    return UNNORM_OK;
}

static unnorm_status encode(void *context, const void *rows, int64_t n_rows) {
    coded_rows *s = context;
    if (s->n_coded + n_rows > s->n_rows)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "the length of weights, %" PRId64 ", is less than the number of rows",
                       s->n_rows);
    for (const double *x = rows; n_rows > 0; n_rows--, s->n_coded++, x += s->d) {
        for (int64_t j = 0; j < s->d; j++) {
            double *values = s->values + j * MOST_VALUES;
            int64_t code = 0;
            while (code < s->n_values[j] && values[code] != x[j])
                code++;
            if (code == MOST_VALUES)
                return UN_FAIL(UNNORM_ERROR_DATA,
                               "column %" PRId64 " takes over %d values; similarity is for "
                               "categories, so round or bin it",
                               j, MOST_VALUES);
            values[code] = x[j];
            s->n_values[j] += code == s->n_values[j];
            s->codes[s->n_coded * s->stride + j] = (unsigned char)code;
        }
    }
    return UNNORM_OK;
}

static bool are_similar(const coded_rows *s, const unsigned char *a, const unsigned char *b) {
    int64_t n_differences = 0;
    for (int64_t first = 0; first < s->stride && n_differences <= s->most_differences;
         first += BLOCK) {
        unsigned char count = 0;
        for (int64_t j = first; j < first + BLOCK; j++)
            count += a[j] != b[j];
        n_differences += count;
    }
    return n_differences <= s->most_differences;
}

static unnorm_status weigh_piece(void *context, int64_t piece, int64_t thread) {
    (void)thread;
    const coded_rows *s = context;
    const int64_t first = (s->first_piece + piece) * ROWS_PER_PIECE;
    const int64_t n = un_min(ROWS_PER_PIECE, s->n_rows - first);
    int64_t counts[ROWS_PER_PIECE] = {0};
    for (int64_t other = 0; other < s->n_rows; other++)
        for (int64_t i = 0; i < n; i++)
            counts[i] +=
                are_similar(s, s->codes + (first + i) * s->stride, s->codes + other * s->stride);
    for (int64_t i = 0; i < n; i++)
        s->weights[first + i] = 1 / (double)counts[i];
    return UNNORM_OK;
}

unnorm_status unnorm_similarity_weights(const unnorm_data *data, double identity, double *weights,
                                        int64_t length) {
    UN_REQUIRE(data);
    UN_REQUIRE(weights);
    if (!(identity > 0 && identity <= 1))
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "identity is a share above 0 and at most 1, not %g",
                       identity);
    if (data->comm.size > 1)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "similarity compares all rows with one another, so "
                       "it takes them whole and not as a shard");
    if (!data->next)
        UN_TRY(un_check_length("weights", length, data->matrix.n_rows));
    UN_TRY(un_check_range("the length of weights", length, 1, INT64_MAX));
    const int64_t d = data->n_cols;
    if ((double)length * (double)length * (double)d > MOST_COMPARISONS)
        return UN_FAIL(UNNORM_ERROR_DATA,
                       "comparing %" PRId64 " rows of %" PRId64
                       " columns takes over %g steps; thin "
                       "the rows first",
                       length, d, MOST_COMPARISONS);
    UN_ARENA(arena);
    coded_rows s = {.n_rows = length,
                    .d = d,
                    .stride = un_round_up(d, BLOCK),
                    .most_differences = d - (int64_t)ceil(identity * (double)d - 1e-9),
                    .codes = un_take(&arena, un_times(length, un_round_up(d, BLOCK)), 1),
                    .values = un_matrix(&arena, d, MOST_VALUES),
                    .n_values = un_take(&arena, d, sizeof(int64_t)),
                    .weights = weights};
    UN_TRY(arena.status);
    un_dataset dataset = un_dataset_of(data);
    un_view view = un_view_of(&dataset, (un_map){0}, UNNORM_DOUBLE);
    UN_TRY(un_map_into(&view, &(un_row_function){copy_tile, NULL, d}, &(un_sink){encode, &s}));
    UN_TRY(un_check_length("weights", length, s.n_coded));
    const int64_t n_pieces = un_divide_up(length, ROWS_PER_PIECE);
    for (; s.first_piece < n_pieces; s.first_piece += PIECES_BETWEEN_POLLS) {
        UN_TRY(un_poll());
        UN_TRY(un_run_loop(&(un_loop){un_min(PIECES_BETWEEN_POLLS, n_pieces - s.first_piece),
                                      unnorm_threads(), &s, weigh_piece}));
    }
    return UNNORM_OK;
}
