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
    double *ratios; /* Of each drawn row's own weight to its tilted one. */
} marks;

static double weight_of(const unnorm_block *run, int64_t i, int64_t d, const un_tilt *tilt,
                        double *row) {
    const double weight = run->weights ? run->weights[i] : 1;
    if (!tilt || weight == 0)
        return weight;
    un_read_row(run, i, d, row);
    return tilt->weigh(tilt->state, row, weight);
}

/* Goes through the local rows, and adds their weights to `reached`. */
static unnorm_status collect(un_dataset *dataset, const un_tilt *tilt, const marks *m,
                             double *reached) {
    const int64_t d = dataset->n_cols;
    UN_ARENA(arena);
    double *row = un_vector(&arena, d), at = *reached;
    un_reader reader;
    UN_TRY(un_reader_start(&reader, dataset->data, RUN_LENGTH, 1, &arena));
    UN_TRY(arena.status);
    int64_t next = 0;
    while (next < m->count && m->places[next] < at)
        next++;
    unnorm_block run;
    do {
        UN_TRY(un_poll());
        UN_TRY(un_reader_next(&reader, &run));
        UN_TRY(un_check_row_count(dataset, reader.n_read, run.n_rows == 0));
        for (int64_t i = 0; i < run.n_rows; i++) {
            if (!tilt && !run.weights) { /* Rows of weight 1 can be counted off. */
                const double gap = next < m->count ? floor(m->places[next] - at) : INFINITY;
                const int64_t n_skipped = (int64_t)fmin(gap, (double)(run.n_rows - 1 - i));
                i += n_skipped;
                at += (double)n_skipped;
            }
            const double weight = weight_of(&run, i, d, tilt, row);
            at += weight;
            for (; next < m->count && m->places[next] < at; next++) {
                m->n_found[m->slots[next]] = 1;
                if (tilt)
                    m->ratios[m->slots[next]] = weight_of(&run, i, d, NULL, row) / weight;
                un_read_row(&run, i, d, m->rows + m->slots[next] * d);
            }
        }
    } while (run.n_rows > 0);
    dataset->n_passes++;
    *reached = at;
    return UNNORM_OK;
}

/* Which rows of a draw of `whole` are wanted. */
typedef struct part {
    int64_t whole, first, count;
} part;

static void place_marks(part wanted, double total, un_random *random, const marks *m) {
    for (int64_t i = 0; i < wanted.whole; i++)
        m->places[i] = ((double)i + un_random_uniform(random)) / (double)wanted.whole * total;
    un_random_permutation(random, m->slots, wanted.whole);
    for (int64_t i = 0, n_kept = 0; i < wanted.whole; i++) {
        const int64_t slot = m->slots[i] - wanted.first;
        if (slot < 0 || slot >= wanted.count)
            continue;
        m->places[n_kept] = m->places[i];
        m->slots[n_kept++] = slot;
    }
}

/* `before` is the weight in the shards of lower rank, and `total` that in all. */
static unnorm_status draw(un_dataset *dataset, const un_tilt *tilt, double before, double total,
                          un_random *random, part wanted, double *rows, double *ratios) {
    const int64_t d = dataset->n_cols, count = wanted.count;
    UN_ARENA(arena);
    marks m = {.count = count,
               .places = un_vector(&arena, wanted.whole),
               .slots = un_take(&arena, wanted.whole, sizeof(int64_t)),
               .n_found = un_vector(&arena, count),
               .rows = rows,
               .ratios = ratios};
    UN_TRY(arena.status);
    if (dataset->comm.size > 1)
        un_fill(count * d, 0, rows);
    place_marks(wanted, total, random, &m);
    UN_TRY(un_comm_sum(&dataset->comm, collect(dataset, tilt, &m, &before), m.n_found, count));
    UN_TRY(un_comm_sum(&dataset->comm, UNNORM_OK, rows, count * d));
    if (tilt)
        UN_TRY(un_comm_sum(&dataset->comm, UNNORM_OK, ratios, count));
    for (int64_t i = 0; i < count; i++) {
        if (m.n_found[i] == 0)
            un_copy(d, dataset->mean, rows + i * d);
        if (m.n_found[i] > 1)
            un_scale(d, 1 / m.n_found[i], rows + i * d);
    }
    return UNNORM_OK;
}

unnorm_status un_draw_rows(un_view *view, un_random *random, int64_t count, double *rows) {
    un_dataset *dataset = view->dataset;
    const int64_t d = dataset->n_cols;
    UN_ARENA(arena);
    double *drawn = view->map.matrix ? un_matrix(&arena, count, d) : rows;
    UN_TRY(arena.status);
    UN_TRY(draw(dataset, NULL, dataset->weight_before, dataset->total_weight, random,
                (part){count, 0, count}, drawn, NULL));
    for (int64_t i = 0; i < count; i++) {
        double *row = drawn + i * d;
        if (view->map.shift)
            un_add_scaled(d, -1, view->map.shift, row);
        for (int64_t j = 0; view->map.scale && j < d; j++)
            row[j] *= view->map.scale[j];
    }
    if (view->map.matrix)
        un_gemm_f64(UN_A_BT, count, view->n_cols, d, drawn, view->map.matrix, 0, rows);
    return UNNORM_OK;
}

unnorm_status un_draw_part(un_dataset *dataset, un_random random, int64_t count, int64_t first,
                           int64_t n_rows, double *rows) {
    return draw(dataset, NULL, dataset->weight_before, dataset->total_weight, &random,
                (part){count, first, n_rows}, rows, NULL);
}

unnorm_status un_draw_tilted_rows(un_dataset *dataset, const un_tilt *tilt, un_random *random,
                                  int64_t count, double *rows, double *weights) {
    un_communicator *comm = &dataset->comm;
    UN_ARENA(arena);
    double *totals = un_vector(&arena, comm->size), before = 0, total = 0;
    UN_TRY(arena.status);
    const unnorm_status status = collect(dataset, tilt, &(marks){0}, totals + comm->rank);
    UN_TRY(un_comm_sum(comm, status, totals, comm->size));
    for (int64_t rank = 0; rank < comm->size; rank++) {
        before += rank < comm->rank ? totals[rank] : 0;
        total += totals[rank];
    }
    un_fill(count, 0, weights);
    if (total > 0)
        UN_TRY(draw(dataset, tilt, before, total, random, (part){count, 0, count}, rows, weights));
    un_scale(count, total / (double)count, weights);
    return UNNORM_OK;
}
