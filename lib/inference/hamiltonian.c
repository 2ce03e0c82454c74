/* Hamiltonian Monte Carlo in the continuous columns, along each domain's geodesics. */
#include "inference/chains.h"
#include "numeric/dense.h"

/* A trajectory's mean length, in widths: the quarter period at which a Gaussian forgets its start.
 */
static const double TRAJECTORY = 1.6;

/* A trajectory that passes this is abandoned, so that the energy sees only finite rows. */
static const double FARTHEST = 1e15;

enum {
    MOST_STEPS = 40
};

/* Adds sign · (log π_β − |p|²/2) to each lane's gain. */
static void add_gain(const un_chains *c, const un_chain_worker *w, int64_t lanes,
                     const un_points *at, double sign) {
    un_add_scaled(lanes, sign * c->beta, at->value, w->gains);
    un_chains_add_log_base(c, lanes, at->u, sign * (1 - c->beta), w->gains);
    for (int64_t j = 0; j < c->m; j++)
        for (int64_t i = 0; i < lanes; i++)
            w->gains[i] -= sign / 2 * w->momentum[j * lanes + i] * w->momentum[j * lanes + i];
}

static void kick(const un_chains *c, const un_chain_worker *w, int64_t lanes, double share) {
    for (int64_t j = 0; j < c->m; j++) {
        const un_domain_type *type = c->space->of_column[j]->type;
        if (!type->tangents)
            continue;
        const double width = c->widths[j], centre = c->centres[j], push = share * c->beta * width;
        const double pull = type->chain.base ? 0 : share * (1 - c->beta) / width;
        const double *u = w->trial.u + j * lanes, *slope = w->trial.slope + j * lanes;
        double *restrict p = w->momentum + j * lanes;
        for (int64_t i = 0; i < lanes; i++)
            p[i] += w->steps[i] * (push * slope[i] - pull * (u[i] - centre));
    }
}

static void drift(const un_chains *c, const un_chain_worker *w, int64_t lanes) {
    UN_FOR_EACH_DOMAIN (domain, c->space) {
        if (!domain->type->chain.drift)
            continue;
        for (int64_t i = 0; i < lanes; i++)
            w->times[i] = w->steps[i] * c->widths[domain->columns[0]];
        domain->type->chain.drift(domain, w->times, un_panel_cells(w->trial.u, lanes, lanes),
                                  un_panel_cells(w->momentum, lanes, lanes));
    }
    for (int64_t j = 0; j < c->m; j++) {
        const un_domain_type *type = c->space->of_column[j]->type;
        double *u = w->trial.u + j * lanes;
        for (int64_t i = 0; type->tangents && i < lanes; i++) {
            if (!type->chain.drift)
                u[i] += w->steps[i] * c->widths[j] * w->momentum[j * lanes + i];
            if (!(fabs(u[i]) < FARTHEST)) {
                u[i] = c->centres[j];
                w->gains[i] = NAN;
            }
        }
    }
}

/* A lane that starts where the density is zero has a gain of +∞, and leaves at the first chance. */
static void accept(const un_chains *c, const un_chain_worker *w, un_chain_group *group) {
    const int64_t lanes = group->lanes;
    group->accepted = 0;
    for (int64_t i = 0; i < lanes; i++) {
        const double probability = isnan(w->gains[i]) ? 0 : exp(fmin(w->gains[i], 0));
        group->accepted += probability;
        if (un_random_uniform(&group->random) >= probability)
            continue;
        group->now.value[i] = w->trial.value[i];
        for (int64_t at = i; at < c->m * lanes; at += lanes) {
            group->now.u[at] = w->trial.u[at];
            group->now.slope[at] = w->trial.slope[at];
        }
    }
}

int64_t un_leapfrog_steps(const un_chains *c) {
    return (int64_t)fmin(ceil(TRAJECTORY / c->step), MOST_STEPS);
}

/* Each lane draws its own step, which breaks resonance; a few much shorter ones free the chains
 * that sit where the density is sharper than elsewhere. */
unnorm_status un_hamiltonian_transition(const un_chains *c, const un_chain_worker *w,
                                        un_chain_group *group) {
    const int64_t lanes = group->lanes, n_steps = un_leapfrog_steps(c);
    un_random_normals(&group->random, w->momentum, c->m * lanes);
    for (int64_t i = 0; i < lanes; i++) {
        const double draw = un_random_uniform(&group->random);
        w->steps[i] = c->step * (draw < 0.1 ? 50 * draw * draw : 0.4 + draw);
    }
    un_copy(c->m * lanes, group->now.u, w->trial.u);
    un_copy(c->m * lanes, group->now.slope, w->trial.slope);
    un_fill(lanes, 0, w->gains);
    add_gain(c, w, lanes, &group->now, -1);
    kick(c, w, lanes, 0.5);
    for (int64_t step = 1; step <= n_steps; step++) {
        drift(c, w, lanes);
        UN_TRY(un_chains_evaluate(c, w, lanes, &w->trial, step == n_steps));
        kick(c, w, lanes, step == n_steps ? 0.5 : 1);
    }
    add_gain(c, w, lanes, &w->trial, 1);
    accept(c, w, group);
    return UNNORM_OK;
}
