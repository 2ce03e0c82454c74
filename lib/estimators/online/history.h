/* What the files of unnorm_partial_fit share: the history that a model keeps between batches.
 *
 * It is one vector, as docs/file-format.md lays it out: this header, the caller's starting arrays,
 * what the model's steps keep, the moments, and the held rows. */
#ifndef UN_ESTIMATORS_ONLINE_HISTORY_H
#define UN_ESTIMATORS_ONLINE_HISTORY_H

#include "core/online.h"
#include "data/reservoir.h"
#include "estimators/em/em.h"

/* All doubles, so that it is the start of the vector. Rows of weight 0 are not counted. */
typedef struct un_history_header {
    double weight;
    double step_weight; /* The W of the next step: less, if the model came from a sample. */
    double n_rows;      /* In batches. */
    double seed_high, seed_low;
    double carried; /* The weight of earlier rows that the sample does not stand for. */
    double has_floats, has_moments;
    double is_sketched; /* So far the steps have added up moments, in a form of their own. */
    double n_held, threshold;
    double given, n_given; /* A bit for each starting array, and their total length. */
    /* n_rows at the latest of each of these, or 0. */
    double at_fit, at_search, at_order_test, at_order_warning;
} un_history_header;

/* One call of unnorm_partial_fit. */
typedef struct un_online {
    const un_em_estimator *estimator;
    const un_online_ops *ops;
    unnorm_model *model; /* A clone of the caller's, without its history. */
    un_dataset *batch;
    unnorm_report *report;
    un_random random; /* This batch's own. */

    /* The next history, which the call owns, and its parts. */
    un_history_header *header;
    int64_t length;
    double *given, *kept;
    double *mean, *covariance; /* NULL without moments. */
    un_reservoir sample;       /* Of capacity 0 once the moments suffice. */
} un_online;

/* Makes the next history, as a copy of the caller's model's with room for the batch. */
unnorm_status un_history_open(un_online *online, const unnorm_model *earlier);

/* Adds the batch to the weight, the moments and the sample. */
unnorm_status un_history_add_batch(un_online *online);

/* Gives a model the caller's starting arrays again, so that a fit starts as the first one did. */
unnorm_status un_history_restore_start(const un_online *online, unnorm_model *model);

static inline bool un_holds_all_rows(const un_online *online) {
    return online->header->carried == 0 && (double)online->sample.n_rows == online->header->n_rows;
}

static inline bool un_is_out_of_order(const un_online *online) {
    return online->header->at_order_warning > 0;
}

/* Every kind that learns online has this as its second size. */
static inline int64_t un_n_causes(const unnorm_model *model) {
    return un_max(model->sizes[UN_N_FEATURES + 1], 1);
}

/* Fits the model to what the history holds, if that is due, and says whether the batch has thereby
 * been learned from. If not, the model is complete, and ready for a step. */
unnorm_status un_refit_if_due(un_online *online, bool *is_done);

#endif
