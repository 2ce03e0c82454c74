/* Markov chains by Hamiltonian Monte Carlo and Gibbs sampling, one to a lane, on the path
 *
 *     log π_β(u) = β g(u) + (1 − β) log q(u),        g(u) = f(z(u)) + log |dz/du|
 *
 * from a base density q to the model. Each domain chooses its coordinates u and its part of q,
 * which is Gaussian unless it says otherwise; the widths of q are also the chains' metric. Discrete
 * columns move one at a time after each trajectory, and given columns never. */
#ifndef UN_INFERENCE_CHAINS_H
#define UN_INFERENCE_CHAINS_H

#include "core/energy.h"
#include "core/space.h"

/* A point for each lane: the panels u and ∇g, and g. */
typedef struct un_points {
    double *u, *slope, *value;
} un_points;

/* The chains that one thread moves together. Its size follows from the problem alone. */
typedef struct un_chain_group {
    int64_t lanes;
    un_points now;
    double *log_weights;
    un_random random;
    double accepted; /* The sum of the last transition's probabilities. */
} un_chain_group;

typedef struct un_chains {
    un_energy energy;
    const un_space *space; /* In the model's coordinates. */
    int64_t m, n_chains, n_groups, n_threads;
    un_chain_group *groups; /* Their values, and their weights, lie end to end. */
    struct un_chain_worker *workers;
    double *centres, *widths; /* Of q. */
    double step;              /* In widths. */
    double beta;
} un_chains;

/* q starts as the standard normal. `n_chains` is a multiple of UN_LANE_MULTIPLE. */
unnorm_status un_chains_open(const unnorm_model *model, int64_t n_chains, const un_random *random,
                             un_arena *arena, un_chains *chains);

/* Sets the given columns from row-major rows of those columns alone; further chains repeat them. */
void un_chains_give(un_chains *chains, const double *given, int64_t n_rows);

/* Puts the chains at row-major rows in the model's coordinates, one for each, at β = 1. */
unnorm_status un_chains_start_at(un_chains *chains, const double *rows);

/* Has the chains follow the model's present parameters from where they are. The energy lives in
 * `arena`. */
unnorm_status un_chains_rebind(un_chains *chains, const unnorm_model *model, un_arena *arena);

/* Draws every chain afresh from q, at β = 0 and with weight 1. */
unnorm_status un_chains_restart(un_chains *chains);

/* Reweights the chains from the present β to this one, and makes one transition that keeps π_β. */
unnorm_status un_chains_advance(un_chains *chains, double beta, double *acceptance);

/* Restarts, and brings the chains to β = 1 while adapting the step and fitting q to them. */
unnorm_status un_chains_warm_up(un_chains *chains, int64_t n_transitions);

/* Writes z(u) of each chain as a row, `row_length` apart. */
void un_chains_positions(const un_chains *chains, int64_t row_length, double *rows);

/* The mean over chains of coordinate j's distance from `centre`, signed or not. */
double un_chains_mean_distance(const un_chains *c, int64_t j, double centre, bool absolute);

/* What chains.c and its transitions share. */

typedef struct un_chain_worker {
    un_points trial;
    double *z, *momentum;
    double *steps, *times, *gains, *ones; /* For each lane; a gain is a log Metropolis ratio. */
    double *conditionals;                 /* For each state of a column, and each lane. */
    void *scratch;
} un_chain_worker;

/* Leaves z(u) in the worker, and returns it as a tile. */
un_tile un_chains_tile(const un_chains *c, const un_chain_worker *w, int64_t lanes,
                       const double *u);

/* Fills the points' slopes, and their values if asked. */
unnorm_status un_chains_evaluate(const un_chains *c, const un_chain_worker *w, int64_t lanes,
                                 const un_points *at, bool with_value);

/* Adds factor · log q to each lane's sum. */
void un_chains_add_log_base(const un_chains *c, int64_t lanes, const double *u, double factor,
                            double *sums);

/* hamiltonian.c: one trajectory in the continuous columns, of this many steps. */
unnorm_status un_hamiltonian_transition(const un_chains *c, const un_chain_worker *w,
                                        un_chain_group *group);
int64_t un_leapfrog_steps(const un_chains *c);

/* gibbs.c: one sweep over the discrete columns. */
unnorm_status un_gibbs_transition(const un_chains *c, const un_chain_worker *w,
                                  un_chain_group *group);

#endif
