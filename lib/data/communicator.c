#include "data/communicator.h"

#include "numeric/dense.h"

enum {
    N_FAILED,
    FAILED_RANKS,
    N_REFUSED,
    N_CANCELLED,
    N_FINISHED,
    LENGTHS,
    SQUARED_LENGTHS,
    CARRIED,
    /* 1 KiB, which crosses a network as quickly as a single number does. */
    HEADER_LENGTH = 128,
    MAX_CARRIED = HEADER_LENGTH - CARRIED
};

/* Lengths are compared modulo this, which keeps the sums of their squares exact. */
enum {
    LENGTH_MODULUS = 8191
};

static un_communicator *owner_of(un_communicator *comm) {
    while (comm->owner)
        comm = comm->owner;
    return comm;
}

static unnorm_status allreduce(un_communicator *comm, double *values, int64_t length) {
    const unnorm_status status = comm->allreduce(comm->user, values, length);
    if (status == UNNORM_OK)
        return UNNORM_OK;
    owner_of(comm)->closed = true;
    return UN_FAIL(UNNORM_ERROR_CALLBACK, "the allreduce callback failed with status %d",
                   (int)status);
}

/* Sums the values too if they fit. They are left alone unless the verdict is OK. */
static unnorm_status exchange_header(un_communicator *comm, unnorm_status status, double *values,
                                     int64_t length, bool finished) {
    comm = owner_of(comm);
    if (comm->size == 1 || (comm->closed && status != UNNORM_OK))
        return status;
    if (comm->closed)
        return UN_FAIL(UNNORM_CANCELLED, "cancelled by another rank");
    const bool failed = status != UNNORM_OK && status != UNNORM_CANCELLED;
    const double size = (double)comm->size, residue = (double)(length % LENGTH_MODULUS);
    double header[HEADER_LENGTH] = {
        [N_FAILED] = failed,
        [FAILED_RANKS] = failed ? (double)comm->rank : 0,
        [N_REFUSED] = un_is_refusal(status),
        [N_CANCELLED] = status == UNNORM_CANCELLED,
        [N_FINISHED] = finished,
        [LENGTHS] = residue,
        [SQUARED_LENGTHS] = residue * residue,
    };
    const bool carries = status == UNNORM_OK && length > 0 && length <= MAX_CARRIED;
    if (carries)
        un_copy(length, values, header + CARRIED);
    UN_TRY(allreduce(comm, header, HEADER_LENGTH));

    const bool same_lengths = size * header[SQUARED_LENGTHS] == header[LENGTHS] * header[LENGTHS];
    comm->closed =
        header[N_FAILED] > 0 || header[N_FINISHED] > 0 || (!same_lengths && !header[N_CANCELLED]);
    comm->all_refused = header[N_REFUSED] == size;
    if (failed)
        return status;
    if (header[N_FAILED] == 1)
        return UN_FAIL(UNNORM_ERROR_PEER, "rank %.0f failed; its own message says why",
                       header[FAILED_RANKS]);
    if (header[N_FAILED] > 1)
        return UN_FAIL(UNNORM_ERROR_PEER, "%.0f other ranks failed; their own messages say why",
                       header[N_FAILED]);
    if (header[N_CANCELLED] > 0)
        return status != UNNORM_OK ? status
                                   : UN_FAIL(UNNORM_CANCELLED, "cancelled by another rank");
    if (!same_lengths || (header[N_FINISHED] > 0 && header[N_FINISHED] < size))
        return UN_FAIL(UNNORM_ERROR_PEER, "the ranks are out of step; give every one the same "
                                          "model, estimator and columns");
    if (carries)
        un_copy(length, header + CARRIED, values);
    return UNNORM_OK;
}

unnorm_status un_comm_check(un_communicator *comm, unnorm_status status) {
    return exchange_header(comm, status, NULL, 0, false);
}

unnorm_status un_comm_sum(un_communicator *comm, unnorm_status status, double *values,
                          int64_t length) {
    UN_TRY(exchange_header(comm, status, values, length, false));
    return comm->size == 1 || length <= MAX_CARRIED ? UNNORM_OK : allreduce(comm, values, length);
}

unnorm_status un_comm_broadcast(un_communicator *comm, double *values, int64_t length) {
    if (length <= MAX_CARRIED) {
        double offered[MAX_CARRIED] = {0};
        if (comm->rank == 0)
            un_copy(length, values, offered);
        UN_TRY(exchange_header(comm, UNNORM_OK, offered, length, false));
        un_copy(length, offered, values);
        return UNNORM_OK;
    }
    UN_TRY(exchange_header(comm, UNNORM_OK, values, length, false));
    if (comm->rank != 0)
        un_fill(length, 0, values);
    return comm->size == 1 ? UNNORM_OK : allreduce(comm, values, length);
}

unnorm_status un_comm_finish(un_communicator *comm, unnorm_status status) {
    return exchange_header(comm, status, NULL, 0, true);
}
