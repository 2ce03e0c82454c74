/* Lay the rows end to end, each as long as its weight, and put one mark at random in each of
 * `count` equal stretches. The rows under the marks are the draw. It is the same whether a row has
 * weight 2 or comes twice, and however the rows are sharded. */
#include <math.h>

#include "base/threads.h"
#include "data/pass.h"
#include "numeric/blas.h"
#include "numeric/dense.h"

enum {
    RUN_LENGTH = 1 << 22
};

typedef struct marks {
    int64_t count;
    double *places;  /* Rising, along the total weight. */
    int64_t *slots;  /* Where each drawn row goes. */
    double *n_found; /* By all shards; rounding at their ends can make it 0 or 2. */
    double *rows;
} marks;

static unnorm_status collect(un_dataset *dataset, const marks *m) {
    const int64_t d = dataset->n_cols;
    UN_ARENA(arena);
    un_reader reader;
    UN_TRY(un_reader_start(&reader, dataset->data, RUN_LENGTH, 1, &arena));
    double reached = dataset->weight_before;
    int64_t next = 0;
    while (next < m->count && m->places[next] < reached)
        next++;
    unnorm_block run;
    do {
        UN_TRY(un_poll());
        UN_TRY(un_reader_next(&reader, &run));
        UN_TRY(un_check_row_count(dataset, reader.n_read, run.n_rows == 0));
        for (int64_t i = 0; i < run.n_rows; i++) {
            reached += run.weights ? run.weights[i] : 1;
            for (; next < m->count && m->places[next] < reached; next++) {
                m->n_found[m->slots[next]] = 1;
                for (int64_t j = 0; j < d; j++)
                    m->rows[m->slots[next] * d + j] = un_cell(&run, i, j);
            }
        }
    } while (run.n_rows > 0);
    dataset->n_passes++;
    return UNNORM_OK;
}

unnorm_status un_draw_rows(un_view *view, un_random *random, int64_t count, double *rows) {
    un_dataset *dataset = view->dataset;
    const int64_t d = dataset->n_cols;
    UN_ARENA(arena);
    marks m = {.count = count,
               .places = un_vector(&arena, count),
               .slots = un_take(&arena, count, sizeof(int64_t)),
               .n_found = un_vector(&arena, count),
               .rows = view->map.matrix ? un_matrix(&arena, count, d) : rows};
    UN_TRY(arena.status);
    if (dataset->team.size > 1)
        un_fill(count * d, 0, m.rows);
    for (int64_t i = 0; i < count; i++)
        m.places[i] =
            ((double)i + un_random_uniform(random)) / (double)count * dataset->total_weight;
    un_random_permutation(random, m.slots, count);
    UN_TRY(un_team_sum(&dataset->team, collect(dataset, &m), m.n_found, count));
    UN_TRY(un_team_sum(&dataset->team, UNNORM_OK, m.rows, count * d));

    for (int64_t i = 0; i < count; i++) {
        double *row = m.rows + i * d;
        if (m.n_found[i] == 0)
            un_copy(d, dataset->mean, row);
        if (m.n_found[i] > 1)
            un_scale(d, 1 / m.n_found[i], row);
        if (view->map.shift)
            un_add_scaled(d, -1, view->map.shift, row);
        for (int64_t j = 0; view->map.scale && j < d; j++)
            row[j] *= view->map.scale[j];
    }
    if (view->map.matrix)
        un_gemm_f64(UN_A_BT, count, view->n_cols, d, m.rows, view->map.matrix, 0, rows);
    return UNNORM_OK;
}
