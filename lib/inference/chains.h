/* Chains of Hamiltonian Monte Carlo, one to a lane, on the path
 *
 *     log π_β(u) = β g(u) + (1 − β) log q(u),        g(u) = f(z(u)) + log |dz/du|
 *
 * from a base density q to the model. u has no boundary, and z(u) is u itself far from any. q is
 * Gaussian in each coordinate, or uniform for an angle; its widths are also the chains' metric. */
#ifndef UN_INFERENCE_CHAINS_H
#define UN_INFERENCE_CHAINS_H

#include "core/domain.h"
#include "core/energy.h"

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
    const un_domain *domains;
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

/* Draws every chain afresh from q, at β = 0 and with weight 1. */
unnorm_status un_chains_restart(un_chains *chains);

/* Reweights the chains from the present β to this one, and makes one transition that keeps π_β. */
unnorm_status un_chains_advance(un_chains *chains, double beta, double *acceptance);

/* Restarts, and brings the chains to β = 1 while adapting the step and fitting q to them. */
unnorm_status un_chains_warm_up(un_chains *chains, int64_t n_transitions);

/* z(u) in one coordinate. */
double un_chain_position(const un_domain *domain, double u);

#endif
