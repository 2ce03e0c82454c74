/* Learning from minibatches (after Mairal, Bach, Ponce and Sapiro 2010): each one is coded, its
 * means are blended into running ones, and the atoms take one sweep towards the best for those.
 * The steps are long and noisy, and an iteration's result is their running average (Polyak and
 * Juditsky 1992).
 *
 * A cold start begins with a warm-up. Long rows count for less in it, since their many large codes
 * would otherwise set the noise of every step, and the codes are only approximate. */
#ifndef UN_MODELS_SPARSE_MINIBATCH_H
#define UN_MODELS_SPARSE_MINIBATCH_H

#include "models/sparse/sparse.h"

typedef struct un_minibatches {
    int64_t batch_size, n_batches; /* To an iteration. */
    double *rows;                  /* An iteration's. */
    double *sample;                /* The fixed sample that measures the cost. */
    double *weights;               /* Of a batch's rows, in the warm-up. */
    double *latest, *average;      /* Atoms: those of the last step, and the average. */
    double *running;               /* un_code_means */
    double n_seen;                 /* Rows behind the running means. */
    double n_to_warm_up;
    bool is_warming_up;
    bool is_warm_start; /* The start may be good, so one batch must not decide. */
} un_minibatches;

unnorm_status un_minibatches_open(const unnorm_model *model, un_training *training, un_arena *arena,
                                  un_minibatches *batches);

/* Forgets all batches, for a start from the model's atoms if it has any. */
void un_minibatches_restart(un_minibatches *batches, const unnorm_model *model);

/* The E-step, without the products, on the fixed sample. */
unnorm_status un_minibatches_measure(const un_minibatches *batches, const unnorm_model *model,
                                     un_training *training, double *means);

/* One iteration. It leaves in `means` each atom's usage over all its batches, and nothing else of
 * use. */
unnorm_status un_minibatches_learn(un_minibatches *batches, unnorm_model *model,
                                   un_training *training, double *means);

/* Clears what the running means say about an atom that was replaced. */
void un_forget_atom(const unnorm_model *model, int64_t atom, double *means);

/* Keeps, as the model's results, what some un_code_means say about its atoms. */
unnorm_status un_sparse_describe(unnorm_model *model, double *statistics, int64_t n_replaced);

#endif
