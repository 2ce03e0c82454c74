/* What the files of contrastive divergence share. Rows are in the model's coordinates. */
#ifndef UN_ESTIMATORS_CONTRASTIVE_DIVERGENCE_CONTRASTIVE_DIVERGENCE_H
#define UN_ESTIMATORS_CONTRASTIVE_DIVERGENCE_CONTRASTIVE_DIVERGENCE_H

#include "core/graph.h"
#include "estimators/descent.h"
#include "inference/chains.h"
#include "inference/quadrature.h"

typedef struct un_cd_options {
    unnorm_estimator estimator;
    int64_t n_transitions, n_chains;
    bool persistent;
} un_cd_options;

static inline const un_cd_options *un_cd_options_of(const un_fit *fit) {
    return (const un_cd_options *)fit->estimator;
}

/* NULL unless many values of the model's parameters give one distribution, by design. */
static inline const un_graph_ops *un_gauge_of(const unnorm_model *model) {
    const un_graph_ops *graph = model->kind->graph ? model->kind->graph(model) : NULL;
    return graph && graph->fix_gauge ? graph : NULL;
}

/* start.c: gives the model parameters that chains can follow. */
unnorm_status un_cd_start(un_fit *fit);

/* Refreshes the model, and sets `reason` if it is seen to have an infinite Z. */
unnorm_status un_cd_find_divergence(unnorm_model *model, const char **reason);

/* means.c */

/* Writes f for each row. */
unnorm_status un_energies_at(const unnorm_model *model, const double *rows, int64_t n_rows,
                             double *f);

/* Adds factor · E f to `value` and factor · E ∇θ f to `gradient`, unless they are NULL. */
unnorm_status un_add_mean_energy(const unnorm_model *model, un_view *view, double factor,
                                 double *value, double *gradient);

/* The gradient alone, over rows that this process holds. `weights` is NULL, or has mean 1. */
unnorm_status un_add_mean_gradient(const unnorm_model *model, const double *rows,
                                   const double *weights, int64_t n_rows, double factor,
                                   double *gradient);

/* likelihood.c: the likelihood with Z as a sum over nodes. */

/* Whether the space is small enough for that to be exact at the model's present parameters. */
unnorm_status un_cd_can_sum(const un_fit *fit, bool *can_sum);

/* The mean negative log-likelihood of the fit's rows; NaN unless log Z is exact. */
unnorm_status un_cd_exact_loss(const un_fit *fit, double *loss);

/* A stage that minimises it, and finds standard errors. */
unnorm_status un_cd_finish_exactly(un_fit *fit);

/* Standard errors by importance sampling, from draws of the fitted model. */
unnorm_status un_cd_errors_from_draws(const un_fit *fit, double *rows, int64_t n_rows);

/* population.c: the chains, and the rows of data that they are contrasted with. Chains 2i and
 * 2i + 1 are twins: they start at the same row, and share its given columns. */

typedef struct un_population {
    const un_fit *fit;
    un_chains chains;
    un_arena *energy_arena; /* Emptied whenever the parameters change. */
    un_random random;
    int64_t n_pairs, n_steps; /* The steps are those of one iteration. */
    bool is_conditional;
    bool covers;         /* One batch of n_pairs rows is the whole of the data, evenly repeated. */
    int64_t n_batches;   /* In the pool. */
    double *pool;        /* Rows of data. */
    const double *batch; /* Those of the present step. */
    double *positions;   /* A row for each chain. */
    double *earlier;     /* Each chain's log-density before a step. */
} un_population;

/* Draws the first pool, with all the processes. Of the rest, only un_population_draw does too. */
unnorm_status un_population_open(un_population *s, const un_fit *fit, un_arena *energy_arena);
unnorm_status un_population_draw(un_population *s);

/* Starts the chains at rows of data, and lets them settle under the model. */
unnorm_status un_population_burn_in(un_population *s);

/* Makes the transitions of one step of an iteration, and updates `batch` and `positions`. */
unnorm_status un_population_advance(un_population *s, int64_t step);

/* Adopts the model's parameters. `change` is the deviation over chains of what their log-density
 * has gained since they last moved; its square is twice the divergence between the two models. */
unnorm_status un_population_follow(un_population *s, double *change);

/* The chains' mean distance from the data's centre, in the data's widths, where that is greatest.
 */
double un_population_reach(const un_population *s);

/* A column in which twins are still much closer than other chains, or −1. */
int64_t un_population_unmixed_column(const un_population *s);

/* metric.c: the Fisher information F in the free vector, and the steps that follow from it. With
 * few parameters it is a matrix, and they are Newton's; with many it is a diagonal, and they are
 * Adam's. */

typedef struct un_metric {
    un_descent *descent;
    const un_population *population;
    bool is_full;
    int64_t n_updates;
    double *units;         /* How far each entry may sensibly move. */
    double *fisher;        /* n × n, or n */
    double *factor;        /* If full: Cholesky's, of F with a ridge. */
    double *mean, *square; /* Otherwise: of the gradients. */
    double *work;
} un_metric;

unnorm_status un_metric_open(un_metric *s, un_descent *descent, const un_population *population,
                             un_arena *arena);

/* At the start of an iteration, where the chains follow x and have this gradient. It moves the
 * model's parameters. */
unnorm_status un_metric_update(un_metric *s, const double *x, const double *gradient);

/* Writes the step against a gradient; a `rate` of 1 is about a whole Newton step. */
void un_metric_step(un_metric *s, const double *gradient, double rate, double *step);

/* gᵀF⁻¹g, and vᵀFv. */
double un_metric_of_gradient(const un_metric *s, const double *gradient);
double un_metric_of_move(const un_metric *s, const double *move);

/* iterate.c: the stochastic fit. With `can_sum` it sets that, and ends, as soon as exact steps can
 * take over. */
unnorm_status un_cd_iterate(un_fit *fit, bool *can_sum);

#endif
