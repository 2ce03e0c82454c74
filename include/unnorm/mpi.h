/** @file
 * Shards over MPI. The library does not link MPI: this header is compiled into your program, with
 * your MPI, and is not part of unnorm.h.
 */
#ifndef UNNORM_MPI_H
#define UNNORM_MPI_H

#include <limits.h>

#include <mpi.h>

#include <unnorm/data.h>

/** An unnorm_allreduce_fn whose `user` points to an MPI_Comm. */
static inline unnorm_status unnorm_mpi_allreduce(void *user, double *values, int64_t length) {
    for (int64_t done = 0; done < length; done += INT_MAX) {
        const int count = length - done < INT_MAX ? (int)(length - done) : INT_MAX;
        if (MPI_Allreduce(MPI_IN_PLACE, values + done, count, MPI_DOUBLE, MPI_SUM,
                          *(MPI_Comm *)user) != MPI_SUCCESS)
            return UNNORM_ERROR_CALLBACK;
    }
    return UNNORM_OK;
}

/** Declares `data` to be this process's shard among those of `*communicator`, which is borrowed.
 *
 * MPI is called only on the thread that calls the library, so MPI_THREAD_FUNNELED is enough. See
 * unnorm_data_set_communicator() for what the processes must then do alike. */
static inline unnorm_status unnorm_data_set_mpi(unnorm_data *data, MPI_Comm *communicator) {
    int rank = 0, size = 0;
    if (communicator && *communicator != MPI_COMM_NULL) {
        MPI_Comm_rank(*communicator, &rank);
        MPI_Comm_size(*communicator, &size);
    }
    return unnorm_data_set_communicator(data, rank, size, unnorm_mpi_allreduce, communicator);
}

#endif
