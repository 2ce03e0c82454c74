/* The three operations on rows: sum, map and draw. Nothing else reads the data, so threads,
 * weights, precision, streams, shards and cancellation are dealt with here alone. */
#ifndef UN_DATA_OPERATIONS_H
#define UN_DATA_OPERATIONS_H

#include "base/random.h"
#include "data/tile.h"
#include "data/view.h"

/* Sums over the rows of all shards and divides by their total weight, giving the weighted mean of
 * each term. Its bits depend neither on threads, strides and blocks nor on the cache. */
unnorm_status un_sum_rows(un_view *view, const un_summand *summand, double *means);

/* The caller's row-major buffer. */
typedef struct un_output {
    void *values;
    int64_t length;
    unnorm_precision type;
} un_output;

/* Applies a function to each local row. */
unnorm_status un_map_rows(un_view *view, const un_row_function *function, un_output output);

/* Takes a map's results as they come, in row order, on the calling thread. */
typedef struct un_sink {
    /* `values` is row-major, in the view's precision, and lasts until the call returns. */
    unnorm_status (*take)(void *context, const void *values, int64_t n_rows);
    void *context;
} un_sink;

/* A map whose results are never all in memory at once. */
unnorm_status un_map_into(un_view *view, const un_row_function *function, const un_sink *sink);

/* Draws `count` rows from all shards in proportion to their weights, in random order, as a
 * row-major count × view->n_cols matrix that every process gets. The draws are spread evenly
 * through the data, so a row repeats only if it has more than about 1/count of the weight. */
unnorm_status un_draw_rows(un_view *view, un_random *random, int64_t count, double *rows);

/* The n_rows rows from `first` on of such a draw, in the data's coordinates. Calls with the same
 * `random` and `count` give parts of the same draw. */
unnorm_status un_draw_part(un_dataset *dataset, un_random random, int64_t count, int64_t first,
                           int64_t n_rows, double *rows);

/* Gives a row of positive weight another weight, 0 or more. It sees the data's coordinates. */
typedef struct un_tilt {
    double (*weigh)(const void *state, const double *row, double weight);
    const void *state;
} un_tilt;

/* Importance sampling: a draw under tilted weights, in the data's coordinates, and the `weights`
 * under which it stands for the rows that could be drawn. If there are none, those are all 0. It
 * takes a pass more than a plain draw. */
unnorm_status un_draw_tilted_rows(un_dataset *dataset, const un_tilt *tilt, un_random *random,
                                  int64_t count, double *rows, double *weights);

#endif
