/* A sweep over the discrete columns. An energy that gives a column's conditionals is sampled from
 * them. Otherwise a state is proposed, and chosen against the present one in proportion to their
 * probabilities (Barker's rule), which for a binary column is the same thing. */
#include "inference/chains.h"
#include "numeric/dense.h"

enum {
    UNBOUNDED_PROPOSALS = 4,
    MOST_PROPOSALS = 32
};

/* The base is uniform over finitely many states, so it drops out. */
static unnorm_status draw_from_conditionals(const un_chains *c, const un_chain_worker *w,
                                            un_chain_group *group, const un_tile *tile,
                                            const un_domain *domain) {
    const int64_t lanes = group->lanes, q = un_n_states(domain), j = domain->columns[0];
    UN_TRY(c->energy.conditionals(c->energy.state, tile, j, w->conditionals));
    for (int64_t i = 0; i < lanes; i++) {
        double *f = w->conditionals + i, largest = -INFINITY, total = 0;
        for (int64_t k = 0; k < q; k++)
            largest = fmax(largest, f[k * lanes]);
        for (int64_t k = 0; k < q; k++)
            total += f[k * lanes] = exp(c->beta * (f[k * lanes] - largest));
        double left = total * un_random_uniform(&group->random);
        int64_t k = 0;
        for (; k < q - 1 && left >= f[k * lanes]; k++)
            left -= f[k * lanes];
        w->z[j * lanes + i] = un_state(domain, k);
    }
    return UNNORM_OK;
}

/* `f` holds the energy of the tile, before and after. */
static unnorm_status propose(const un_chains *c, const un_chain_worker *w, un_chain_group *group,
                             const un_tile *tile, const un_domain *domain, double *f) {
    const int64_t lanes = group->lanes, j = domain->columns[0];
    const un_base_ops *base = domain->type->chain.base;
    const un_cells rows = un_panel_cells(w->z, lanes, lanes);
    double *column = w->z + j * lanes, *before = w->times, *proposed = w->steps;
    un_copy(lanes, column, before);
    un_fill(lanes, 0, w->gains);
    base->add_log_density(domain, c->centres, c->widths, rows, c->beta - 1, w->gains);
    for (int64_t i = 0; i < lanes; i++)
        column[i] = domain->type->states->propose(domain, before[i], c->widths[j], &group->random);
    base->add_log_density(domain, c->centres, c->widths, rows, 1 - c->beta, w->gains);
    UN_TRY(c->energy.forward(c->energy.state, tile, proposed));
    for (int64_t i = 0; i < lanes; i++) {
        /* A chain that is where the density is zero takes any way out. */
        const double gain =
            isfinite(f[i]) ? w->gains[i] + c->beta * (proposed[i] - f[i]) : INFINITY;
        if (un_random_uniform(&group->random) * (1 + exp(-gain)) < 1)
            f[i] = proposed[i];
        else
            column[i] = before[i];
    }
    return UNNORM_OK;
}

unnorm_status un_gibbs_transition(const un_chains *c, const un_chain_worker *w,
                                  un_chain_group *group) {
    const int64_t lanes = group->lanes;
    const un_tile tile = un_chains_tile(c, w, lanes, group->now.u);
    if (!c->energy.conditionals)
        UN_TRY(c->energy.forward(c->energy.state, &tile, w->trial.value));
    UN_FOR_EACH_DOMAIN (domain, c->space) {
        if (!domain->type->states)
            continue;
        const int64_t n_proposals = domain->type->states->is_unbounded
                                        ? UNBOUNDED_PROPOSALS
                                        : un_min(un_n_states(domain) - 1, MOST_PROPOSALS);
        if (c->energy.conditionals)
            UN_TRY(draw_from_conditionals(c, w, group, &tile, domain));
        for (int64_t k = 0; !c->energy.conditionals && k < n_proposals; k++)
            UN_TRY(propose(c, w, group, &tile, domain, w->trial.value));
        un_copy(lanes, w->z + domain->columns[0] * lanes,
                group->now.u + domain->columns[0] * lanes);
    }
    return un_chains_evaluate(c, w, lanes, &group->now, true);
}
