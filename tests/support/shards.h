/* Threads standing in for the processes of a sharded fit. */
#ifndef TESTS_SHARDS_H
#define TESTS_SHARDS_H

#include <unnorm/unnorm.h>

enum {
    MAX_SHARDS = 8
};

typedef struct shard {
    const unnorm_estimator *estimator;
    unnorm_model *model;
    unnorm_data *data;
    unnorm_status status;
    unnorm_stop stop;
} shard;

/* Runs the fits at once: as one communicator if `joined`, and otherwise each on its own. */
void fit_together(int n_shards, shard *shards, int joined);

#endif
