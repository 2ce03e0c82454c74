#include "data/reservoir.h"

#include <math.h>

#include "base/threads.h"
#include "data/pass.h"
#include "numeric/dense.h"

enum {
    RUN_LENGTH = 1 << 16
};

static int64_t width_of(const un_reservoir *r) {
    return r->n_cols + UN_HELD_EXTRAS;
}

static double *extras_of(const un_reservoir *r, int64_t row) {
    return r->rows + row * width_of(r) + r->n_cols;
}

/* A heap of the held rows, with the lowest priority on top. It is made once there is no room. */
typedef struct place {
    double priority;
    int64_t row;
} place;

static void sift_down(place *heap, int64_t n, int64_t at) {
    const place moved = heap[at];
    for (int64_t child = 2 * at + 1; child < n; at = child, child = 2 * at + 1) {
        child += child + 1 < n && heap[child + 1].priority < heap[child].priority;
        if (!(heap[child].priority < moved.priority))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

typedef struct offer {
    un_reservoir *reservoir;
    place *heap;
    bool has_heap;
} offer;

/* Where a row of this priority goes, or −1 if it is turned away. */
static int64_t find_place(offer *o, double priority) {
    un_reservoir *r = o->reservoir;
    if (r->n_rows < r->capacity)
        return r->n_rows++;
    if (priority <= r->threshold)
        return -1;
    for (int64_t i = r->n_rows - 1; !o->has_heap && i >= 0; i--) {
        o->heap[i] = (place){extras_of(r, i)[UN_HELD_PRIORITY], i};
        sift_down(o->heap, r->n_rows, i);
    }
    o->has_heap = true;
    const place lowest = o->heap[0];
    r->threshold = fmin(priority, lowest.priority);
    if (priority <= lowest.priority)
        return -1;
    o->heap[0].priority = priority;
    sift_down(o->heap, r->n_rows, 0);
    return lowest.row;
}

static unnorm_status offer_own_rows(un_reservoir *r, const un_dataset *batch, int64_t n_before,
                                    int64_t room, const un_random *random) {
    const int64_t *labels = batch->data->labels.values;
    UN_ARENA(arena);
    offer o = {.reservoir = r, .heap = un_take_uncleared(&arena, r->capacity, sizeof(place))};
    un_reader reader;
    UN_TRY(un_reader_start(&reader, batch->data, RUN_LENGTH, 1, &arena));
    unnorm_block run;
    do {
        UN_TRY(un_poll());
        UN_TRY(un_reader_next(&reader, &run));
        UN_TRY(un_check_row_count(batch, reader.n_read, run.n_rows == 0));
        for (int64_t i = 0, own = reader.n_read - run.n_rows; i < run.n_rows; i++, own++) {
            const double weight = run.weights ? run.weights[i] : 1;
            if (!(weight > 0))
                continue;
            if (r->n_rows == room)
                return UN_FAIL(UNNORM_ERROR_DATA, "the stream's weights have changed; it must "
                                                  "yield the same each time it is rewound");
            un_random stream = un_random_branch(random, batch->rows_before + own);
            const double priority = weight / un_random_uniform(&stream);
            const int64_t row = find_place(&o, priority);
            if (row < 0)
                continue;
            un_read_row(&run, i, r->n_cols, r->rows + row * width_of(r));
            double *extras = extras_of(r, row);
            extras[UN_HELD_WEIGHT] = weight;
            extras[UN_HELD_PRIORITY] = priority;
            extras[UN_HELD_LABEL] = labels ? (double)labels[own] : -1;
            extras[UN_HELD_TIME] =
                (double)n_before + (double)batch->n_weighted_rows * un_random_uniform(&stream);
        }
    } while (run.n_rows > 0);
    return UNNORM_OK;
}

/* The processes take turns, and each hands the sample on. */
unnorm_status un_reservoir_offer(un_reservoir *r, un_dataset *batch, int64_t n_before,
                                 const un_random *random) {
    un_communicator *comm = &batch->comm;
    const int64_t room = r->n_rows + batch->n_weighted_rows;
    batch->n_passes++;
    if (comm->size == 1)
        return offer_own_rows(r, batch, n_before, room, random);
    for (int64_t rank = 0; rank < comm->size; rank++) {
        const bool is_own = rank == comm->rank;
        const unnorm_status status =
            is_own ? offer_own_rows(r, batch, n_before, room, random) : UNNORM_OK;
        double state[] = {is_own ? (double)r->n_rows : 0, is_own ? r->threshold : 0};
        UN_TRY(un_comm_sum(comm, status, state, UN_COUNT(state)));
        r->n_rows = (int64_t)state[0];
        r->threshold = state[1];
        if (!is_own)
            un_fill(r->n_rows * width_of(r), 0, r->rows);
        UN_TRY(un_comm_sum(comm, UNNORM_OK, r->rows, r->n_rows * width_of(r)));
    }
    return UNNORM_OK;
}

unnorm_status un_reservoir_data(const un_reservoir *r, const un_communicator *comm, int folds,
                                un_arena *arena, unnorm_data *data) {
    const int64_t first = r->n_rows * comm->rank / comm->size;
    const int64_t n = r->n_rows * (comm->rank + 1) / comm->size - first;
    double *weights = un_vector(arena, n);
    int64_t *labels = un_take(arena, n, sizeof *labels);
    UN_TRY(arena->status);
    *data = un_own_rows(r->rows + first * width_of(r), n, r->n_cols);
    data->matrix.row_stride = width_of(r);
    data->comm = *comm;
    for (int64_t i = 0; i < n; i++) {
        const double *extras = extras_of(r, first + i);
        const bool counts = (folds >> (first + i) % UN_N_FOLDS & 1) != 0;
        weights[i] = counts ? fmax(extras[UN_HELD_WEIGHT], r->threshold) : 0;
        labels[i] = (int64_t)fmin(fmax(extras[UN_HELD_LABEL], -0x1p53), 0x1p53);
        if (weights[i] != 1)
            data->matrix.weights = weights;
        if (labels[i] != -1)
            data->labels = (un_row_codes){labels, n};
    }
    return UNNORM_OK;
}

/* Over a column's observed cells, with u the cell less their mean, and t the time less theirs. */
typedef struct trend {
    double n, mean, mean_time;
    double tt, ut, uu;
    double a, at; /* a = |u| */
} trend;

/* √n times a correlation, from the sums of centred products. */
static double z_score(double n, double xt, double xx, double tt) {
    return xx > 0 && tt > 0 ? sqrt(n) * fabs(xt) / sqrt(xx) / sqrt(tt) : 0;
}

unnorm_status un_reservoir_trend(const un_reservoir *r, int64_t *column, double *z) {
    const int64_t d = r->n_cols;
    UN_ARENA(arena);
    trend *trends = un_take(&arena, d, sizeof *trends);
    UN_TRY(arena.status);
    for (int64_t i = 0; i < r->n_rows; i++) {
        const double *x = r->rows + i * width_of(r), time = x[d + UN_HELD_TIME];
        for (int64_t j = 0; j < d; j++)
            if (!isnan(x[j])) {
                trends[j].n++;
                trends[j].mean += x[j];
                trends[j].mean_time += time;
            }
    }
    for (trend *c = trends; c < trends + d; c++) {
        c->mean /= fmax(c->n, 1);
        c->mean_time /= fmax(c->n, 1);
    }
    for (int64_t i = 0; i < r->n_rows; i++) {
        const double *x = r->rows + i * width_of(r), time = x[d + UN_HELD_TIME];
        for (int64_t j = 0; j < d; j++) {
            trend *c = trends + j;
            const double u = x[j] - c->mean, t = time - c->mean_time;
            if (isnan(u))
                continue;
            c->tt += t * t;
            c->ut += u * t;
            c->uu += u * u;
            c->a += fabs(u);
            c->at += fabs(u) * t;
        }
    }
    *z = 0;
    *column = 0;
    for (int64_t j = 0; j < d; j++) {
        const trend *c = trends + j;
        /* Where |u| is constant, its variance is rounding. */
        const double aa = fmax(c->uu - c->a * c->a / fmax(c->n, 1), 1e-6 * c->uu);
        const double own =
            fmax(z_score(c->n, c->ut, c->uu, c->tt), z_score(c->n, c->at, aa, c->tt));
        *column = own > *z ? j : *column;
        *z = fmax(*z, own);
    }
    return UNNORM_OK;
}
