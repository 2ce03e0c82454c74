/* The capability of learning from one batch at a time, by online EM (Cappé and Moulines 2009):
 *
 *     s ← (1 − γ) s + γ expect(batch)          parameters ← maximize(s)
 *
 * A normalised model need not keep s, since its parameters imply it: s is what `expect` would give
 * on the model's own draws. That is about the present means, as the batch's statistics are. */
#ifndef UN_CORE_ONLINE_H
#define UN_CORE_ONLINE_H

#include "core/em.h"

enum {
    /* A kind that reads only moments is refitted to their sums, up to this many columns. */
    UN_MOST_COLUMNS_FOR_MOMENTS = 1024
};

/* A batch, or a sample of all the batches. */
typedef struct un_online_rows {
    un_training training;
    double weight; /* Of all the rows so far, these included. */
    double share;  /* For a batch, γ. */
    bool is_whole; /* For a sample: it is all those rows. */
} un_online_rows;

typedef struct un_online_ops {
    /* Optional. Refuses a batch that no later fit to the held rows could take. */
    unnorm_status (*check)(const unnorm_model *model, un_dataset *batch);
    /* How many numbers the steps keep, and their first values, for a
     * complete model and a sample of rows. The count is known before any fit. */
    int64_t (*count_kept)(const unnorm_model *model);
    unnorm_status (*begin)(unnorm_model *model, un_online_rows *sample, double *kept);
    /* One step, which gives the batch's objective before the step. */
    unnorm_status (*step)(unnorm_model *model, un_online_rows *batch, double *kept,
                          double *objective);
    /* For a kind that reads only moments: those of the rows, of this weight, behind the model. */
    unnorm_status (*moments)(const unnorm_model *model, double weight, double *mean,
                             double *covariance);

    /* γ = c w/(c w + W) for a batch of weight w after W, where this is c. A plain mean, c = 1,
     * would keep too much of the statistics that worse parameters gave. */
    double forgetting;
    /* While all rows are held, the model is refitted each time that they grow by this share ... */
    double growth;
    int64_t most_iterations; /* ... in no more iterations than this, unless it is 0. */
    /* Fresh starts are tried as the rows grow, and a sample of them can diagnose the model. */
    bool is_mixture;
} un_online_ops;

/* past ← (1 − share) past + share · batch */
void un_blend(int64_t length, double share, const double *batch, double *past);

/* A step made of the two `halves`, whose state is open on the batch. It overwrites `past`. */
unnorm_status un_online_step(const un_em_ops *halves, void *state, unnorm_model *model,
                             un_online_rows *batch, double *past, double *objective);

/* Replaces the history by a copy of this one. Its first number is the weight of the rows so far,
 * and that is all that an ordinary fit leaves. */
unnorm_status un_set_history(unnorm_model *model, const double *history, int64_t length);

#endif
