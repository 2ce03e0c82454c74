#include "data/team.h"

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

static un_team *owner_of(un_team *team) {
    while (team->owner)
        team = team->owner;
    return team;
}

static unnorm_status allreduce(un_team *team, double *values, int64_t length) {
    const unnorm_status status = team->allreduce(team->user, values, length);
    if (status == UNNORM_OK)
        return UNNORM_OK;
    owner_of(team)->disbanded = true;
    return UN_FAIL(UNNORM_ERROR_CALLBACK, "the allreduce callback failed with status %d",
                   (int)status);
}

/* Sums the values too if they fit. They are left alone unless the verdict is OK. */
static unnorm_status exchange_header(un_team *team, unnorm_status status, double *values,
                                     int64_t length, bool finished) {
    team = owner_of(team);
    if (team->size == 1 || (team->disbanded && status != UNNORM_OK))
        return status;
    if (team->disbanded)
        return UN_FAIL(UNNORM_CANCELLED, "cancelled by another rank");
    const bool failed = status != UNNORM_OK && status != UNNORM_CANCELLED;
    const double size = (double)team->size, residue = (double)(length % LENGTH_MODULUS);
    double header[HEADER_LENGTH] = {
        [N_FAILED] = failed,
        [FAILED_RANKS] = failed ? (double)team->rank : 0,
        [N_REFUSED] = un_is_refusal(status),
        [N_CANCELLED] = status == UNNORM_CANCELLED,
        [N_FINISHED] = finished,
        [LENGTHS] = residue,
        [SQUARED_LENGTHS] = residue * residue,
    };
    const bool carries = status == UNNORM_OK && length > 0 && length <= MAX_CARRIED;
    if (carries)
        un_copy(length, values, header + CARRIED);
    UN_TRY(allreduce(team, header, HEADER_LENGTH));

    const bool same_lengths = size * header[SQUARED_LENGTHS] == header[LENGTHS] * header[LENGTHS];
    team->disbanded =
        header[N_FAILED] > 0 || header[N_FINISHED] > 0 || (!same_lengths && !header[N_CANCELLED]);
    team->all_refused = header[N_REFUSED] == size;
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

unnorm_status un_team_check(un_team *team, unnorm_status status) {
    return exchange_header(team, status, NULL, 0, false);
}

unnorm_status un_team_sum(un_team *team, unnorm_status status, double *values, int64_t length) {
    UN_TRY(exchange_header(team, status, values, length, false));
    return team->size == 1 || length <= MAX_CARRIED ? UNNORM_OK : allreduce(team, values, length);
}

unnorm_status un_team_broadcast(un_team *team, double *values, int64_t length) {
    if (length <= MAX_CARRIED) {
        double offered[MAX_CARRIED] = {0};
        if (team->rank == 0)
            un_copy(length, values, offered);
        UN_TRY(exchange_header(team, UNNORM_OK, offered, length, false));
        un_copy(length, offered, values);
        return UNNORM_OK;
    }
    UN_TRY(exchange_header(team, UNNORM_OK, values, length, false));
    if (team->rank != 0)
        un_fill(length, 0, values);
    return team->size == 1 ? UNNORM_OK : allreduce(team, values, length);
}

unnorm_status un_team_finish(un_team *team, unnorm_status status) {
    return exchange_header(team, status, NULL, 0, true);
}
