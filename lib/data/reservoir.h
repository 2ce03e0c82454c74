/* A bounded sample of the rows of many batches, by priority sampling (Duffield, Lund and Thorup
 * 2007). A row of weight w has the priority w/u, for a uniform u, and the highest are held. If τ is
 * the highest priority that was turned away, a held row stands for the weight max(w, τ). So until
 * there is no more room, the sample is the rows themselves, in their order. */
#ifndef UN_DATA_RESERVOIR_H
#define UN_DATA_RESERVOIR_H

#include "base/random.h"
#include "data/view.h"

/* What follows a row's cells. */
enum {
    UN_HELD_WEIGHT,
    UN_HELD_PRIORITY,
    UN_HELD_LABEL,
    UN_HELD_TIME, /* The rows before its batch, and a random part of that batch's. */
    UN_HELD_EXTRAS
};

typedef struct un_reservoir {
    int64_t n_cols, n_rows, capacity;
    double threshold; /* τ */
    double *rows; /* n_rows × (n_cols + UN_HELD_EXTRAS), with room for those that are offered */
} un_reservoir;

/* Offers the rows of a validated batch, from all shards, that come after `n_before` others. Every
 * process ends with the same sample. */
unnorm_status un_reservoir_offer(un_reservoir *reservoir, un_dataset *batch, int64_t n_before,
                                 const un_random *random);

/* The sample as a source, of which each process reads a part. Of each UN_N_FOLDS rows in turn, only
 * those whose bit is set in `folds` have weight. */
enum {
    UN_N_FOLDS = 12,
    UN_ALL_FOLDS = (1 << UN_N_FOLDS) - 1
};

unnorm_status un_reservoir_data(const un_reservoir *reservoir, const un_communicator *comm,
                                int folds, un_arena *arena, unnorm_data *data);

/* The column whose level or spread depends most on when the rows came, and that correlation as a
 * z-score, which is about standard normal if they came in random order. */
unnorm_status un_reservoir_trend(const un_reservoir *reservoir, int64_t *column, double *z);

#endif
