/* The processes that share a fit. With one process, every call here does nothing.
 *
 * Each exchange opens with a header of fixed size that carries the sender's status and the length
 * to come, or the values themselves if they are few. A process that fails goes straight to
 * un_comm_finish, whose header meets the others' next one, so that all stop and none waits. */
#ifndef UN_DATA_COMMUNICATOR_H
#define UN_DATA_COMMUNICATOR_H

#include <unnorm/data.h>

#include "base/status.h"

typedef struct un_communicator {
    int64_t rank, size;
    unnorm_allreduce_fn allreduce;
    void *user;
    /* NULL, or the communicator that this one is a copy of, whose state it shares. */
    struct un_communicator *owner;
    bool closed;      /* Every process knows of a failure, and none will exchange again. */
    bool all_refused; /* That failure was every process's own, and of the data or the numbers. */
} un_communicator;

/* Whether a status says that a model does not suit the rows, so that another model might. */
static inline bool un_is_refusal(unnorm_status status) {
    return status == UNNORM_ERROR_DATA || status == UNNORM_ERROR_NUMERIC;
}

/* Gives all processes the same verdict on their statuses: a failure if any failed, else CANCELLED
 * if any was cancelled. After a cancellation the communicator can still exchange. */
unnorm_status un_comm_check(un_communicator *comm, unnorm_status status);

/* Sums over processes, unless a status says otherwise. */
unnorm_status un_comm_sum(un_communicator *comm, unnorm_status status, double *values,
                          int64_t length);

/* Gives every process rank 0's values. */
unnorm_status un_comm_broadcast(un_communicator *comm, double *values, int64_t length);

/* The last exchange of a public call, whatever its status. */
unnorm_status un_comm_finish(un_communicator *comm, unnorm_status status);

#endif
