#include "support/shards.h"

#include <pthread.h>
#include <stdlib.h>

#include "numeric/dense.h"

typedef struct meeting {
    pthread_mutex_t lock;
    pthread_cond_t all_here;
    int size;
    int64_t n_arrivals;
    const double *offers[MAX_SHARDS];
    int64_t lengths[MAX_SHARDS];
} meeting;

typedef struct member {
    meeting *meeting;
    int rank;
    shard *shard;
} member;

/* A barrier, which macOS lacks. */
static void wait_for_all(meeting *m) {
    pthread_mutex_lock(&m->lock);
    const int64_t needed = un_round_up(++m->n_arrivals, m->size);
    if (m->n_arrivals == needed)
        pthread_cond_broadcast(&m->all_here);
    while (m->n_arrivals < needed)
        pthread_cond_wait(&m->all_here, &m->lock);
    pthread_mutex_unlock(&m->lock);
}

static unnorm_status allreduce(void *user, double *values, int64_t length) {
    const member *self = user;
    meeting *m = self->meeting;
    double *total = calloc((size_t)length + 1, sizeof *total);
    m->offers[self->rank] = values;
    m->lengths[self->rank] = length;
    wait_for_all(m);
    for (int rank = 0; rank < m->size; rank++) {
        if (!total || m->lengths[rank] != length)
            abort();
        un_add_scaled(length, 1, m->offers[rank], total);
    }
    wait_for_all(m);
    un_copy(length, total, values);
    free(total);
    return UNNORM_OK;
}

static void *run_member(void *argument) {
    shard *s = ((member *)argument)->shard;
    unnorm_report *report = NULL;
    s->status = unnorm_fit(s->estimator, s->model, s->data, &report);
    s->stop = unnorm_report_stop(report);
    unnorm_report_free(report);
    return NULL;
}

void fit_together(int n_shards, shard *shards, int joined) {
    meeting m = {.size = n_shards};
    member members[MAX_SHARDS];
    pthread_t threads[MAX_SHARDS];
    pthread_mutex_init(&m.lock, NULL);
    pthread_cond_init(&m.all_here, NULL);
    for (int rank = 0; rank < n_shards; rank++) {
        members[rank] = (member){&m, rank, &shards[rank]};
        if (joined)
            unnorm_data_set_communicator(shards[rank].data, rank, n_shards, allreduce,
                                         &members[rank]);
        if (pthread_create(&threads[rank], NULL, run_member, &members[rank]) != 0)
            abort();
    }
    for (int rank = 0; rank < n_shards; rank++)
        pthread_join(threads[rank], NULL);
    pthread_cond_destroy(&m.all_here);
    pthread_mutex_destroy(&m.lock);
}
