#include "inference/chains.h"

#include "base/threads.h"
#include "numeric/dense.h"

static const double FLOPS_FOR_THREADS = 5e5;

enum {
    GROUP_LANES = 64,
    CALLBACK_GROUP_LANES = 1024
};

static void find_positions(const un_space *space, un_cells u, un_cells z) {
    UN_FOR_EACH_DOMAIN (domain, space)
        if (domain->type->chain.position)
            domain->type->chain.position(domain, u, z);
}

un_tile un_chains_tile(const un_chains *c, const un_chain_worker *w, int64_t lanes,
                       const double *u) {
    un_copy(c->m * lanes, u, w->z);
    find_positions(c->space, un_panel_cells(u, lanes, lanes), un_panel_cells(w->z, lanes, lanes));
    return (un_tile){w->z, w->ones, lanes, c->m, lanes, .scratch = w->scratch};
}

/* Whatever is not finite becomes a slope of 0 or a value of −∞; any slope that follows from u alone
 * leaves the chain correct. */
unnorm_status un_chains_evaluate(const un_chains *c, const un_chain_worker *w, int64_t lanes,
                                 const un_points *at, bool with_value) {
    const un_tile tile = un_chains_tile(c, w, lanes, at->u);
    if (c->space->counts.continuous > 0)
        UN_TRY(c->energy.score(c->energy.state, &tile, at->slope));
    if (with_value)
        UN_TRY(c->energy.forward(c->energy.state, &tile, at->value));
    UN_FOR_EACH_DOMAIN (domain, c->space)
        if (domain->type->chain.pull_back)
            domain->type->chain.pull_back(
                domain, un_panel_cells(at->u, lanes, lanes), un_panel_cells(w->z, lanes, lanes),
                un_panel_cells(at->slope, lanes, lanes), with_value ? at->value : NULL);
    for (int64_t i = 0; i < c->m * lanes; i++)
        at->slope[i] = isfinite(at->slope[i]) ? at->slope[i] : 0;
    for (int64_t i = 0; with_value && i < lanes; i++)
        at->value[i] = isfinite(at->value[i]) ? at->value[i] : -INFINITY;
    return UNNORM_OK;
}

static bool has_gaussian_base(const un_domain *domain) {
    return domain->type->tangents && !domain->type->chain.base;
}

void un_chains_add_log_base(const un_chains *c, int64_t lanes, const double *u, double factor,
                            double *sums) {
    if (factor == 0)
        return;
    double constant = 0;
    for (int64_t j = 0; j < c->m; j++) {
        if (!has_gaussian_base(c->space->of_column[j]))
            continue;
        const double centre = c->centres[j], bend = factor / 2 / pow(c->widths[j], 2);
        constant += log(sqrt(2 * M_PI) * c->widths[j]);
        for (int64_t i = 0; i < lanes; i++)
            sums[i] -= bend * (u[j * lanes + i] - centre) * (u[j * lanes + i] - centre);
    }
    for (int64_t i = 0; i < lanes; i++)
        sums[i] -= factor * constant;
    UN_FOR_EACH_DOMAIN (domain, c->space)
        if (domain->type->chain.base)
            domain->type->chain.base->add_log_density(
                domain, c->centres, c->widths, un_panel_cells(u, lanes, lanes), factor, sums);
}

static unnorm_status transition(void *context, int64_t piece, int64_t thread) {
    const un_chains *c = context;
    un_chain_group *group = &c->groups[piece];
    group->accepted = (double)group->lanes;
    if (c->space->counts.continuous > 0)
        UN_TRY(un_hamiltonian_transition(c, &c->workers[thread], group));
    return c->space->counts.discrete > 0 ? un_gibbs_transition(c, &c->workers[thread], group)
                                         : UNNORM_OK;
}

static unnorm_status evaluate_group(void *context, int64_t piece, int64_t thread) {
    const un_chains *c = context;
    un_chain_group *group = &c->groups[piece];
    un_fill(group->lanes, 0, group->log_weights);
    return un_chains_evaluate(c, &c->workers[thread], group->lanes, &group->now, true);
}

static unnorm_status draw_from_base(void *context, int64_t piece, int64_t thread) {
    const un_chains *c = context;
    un_chain_group *group = &c->groups[piece];
    const int64_t lanes = group->lanes;
    double *normals = c->workers[thread].momentum;
    un_random_normals(&group->random, normals, c->m * lanes);
    for (int64_t j = 0; j < c->m; j++)
        for (int64_t i = j * lanes;
             has_gaussian_base(c->space->of_column[j]) && i < (j + 1) * lanes; i++)
            group->now.u[i] = c->centres[j] + c->widths[j] * normals[i];
    UN_FOR_EACH_DOMAIN (domain, c->space)
        if (domain->type->chain.base)
            domain->type->chain.base->draw(domain, c->centres, c->widths, &group->random,
                                           un_panel_cells(group->now.u, lanes, lanes));
    return evaluate_group(context, piece, thread);
}

static unnorm_status for_each_group(un_chains *c, unnorm_status (*work)(void *, int64_t, int64_t)) {
    const double flops = (c->energy.needs.flops_per_row + 30 * (double)c->m) *
                         (double)(c->n_chains * un_leapfrog_steps(c));
    UN_TRY(un_poll());
    return un_run_loop(&(un_loop){.n_pieces = c->n_groups,
                                  .n_threads = flops > FLOPS_FOR_THREADS ? c->n_threads : 1,
                                  .context = c,
                                  .work = work});
}

void un_chains_give(un_chains *chains, const double *given, int64_t n_rows) {
    const int64_t width = chains->space->counts.given;
    int64_t row = 0;
    for (un_chain_group *group = chains->groups; group < chains->groups + chains->n_groups;
         group++) {
        for (int64_t i = 0; i < group->lanes; i++, row++) {
            const double *cell = given + row % n_rows * width;
            UN_FOR_EACH_DOMAIN (domain, chains->space)
                if (un_is_given(domain))
                    group->now.u[domain->columns[0] * group->lanes + i] = *cell++;
        }
    }
}

unnorm_status un_chains_start_at(un_chains *chains, const double *rows) {
    const int64_t m = chains->m;
    for (un_chain_group *group = chains->groups; group < chains->groups + chains->n_groups;
         group++) {
        const int64_t lanes = group->lanes;
        un_transpose(lanes, m, rows, group->now.u);
        UN_FOR_EACH_DOMAIN (domain, chains->space)
            if (domain->type->chain.coordinates)
                domain->type->chain.coordinates(domain, un_row_cells(rows, lanes, m),
                                                un_panel_cells(group->now.u, lanes, lanes));
        rows += lanes * m;
    }
    chains->beta = 1;
    return for_each_group(chains, evaluate_group);
}

unnorm_status un_chains_rebind(un_chains *chains, const unnorm_model *model, un_arena *arena) {
    UN_TRY(model->kind->energy->bind(model, UNNORM_DOUBLE, arena, &chains->energy));
    return for_each_group(chains, evaluate_group);
}

void un_chains_positions(const un_chains *chains, int64_t row_length, double *rows) {
    for (const un_chain_group *group = chains->groups; group < chains->groups + chains->n_groups;
         group++) {
        const int64_t lanes = group->lanes;
        for (int64_t i = 0; i < lanes; i++)
            for (int64_t j = 0; j < chains->m; j++)
                rows[i * row_length + j] = group->now.u[j * lanes + i];
        find_positions(chains->space, un_panel_cells(group->now.u, lanes, lanes),
                       un_row_cells(rows, lanes, row_length));
        rows += lanes * row_length;
    }
}

unnorm_status un_chains_restart(un_chains *chains) {
    chains->beta = 0;
    return for_each_group(chains, draw_from_base);
}

unnorm_status un_chains_advance(un_chains *chains, double beta, double *acceptance) {
    const double rise = beta - chains->beta;
    for (int64_t k = 0; k < chains->n_groups && rise != 0; k++) {
        const un_chain_group *group = &chains->groups[k];
        un_add_scaled(group->lanes, rise, group->now.value, group->log_weights);
        un_chains_add_log_base(chains, group->lanes, group->now.u, -rise, group->log_weights);
    }
    chains->beta = beta;
    UN_TRY(for_each_group(chains, transition));
    *acceptance = 0;
    for (int64_t k = 0; k < chains->n_groups; k++)
        *acceptance += chains->groups[k].accepted / (double)chains->n_chains;
    return UNNORM_OK;
}

static un_points make_points(int64_t m, int64_t lanes, un_arena *arena) {
    return (un_points){un_matrix(arena, m, lanes), un_matrix(arena, m, lanes),
                       un_vector(arena, lanes)};
}

static un_chain_worker make_worker(const un_chains *c, int64_t lanes, un_arena *arena) {
    const un_needs needs = c->energy.needs;
    int64_t most_states = 0;
    UN_FOR_EACH_DOMAIN (domain, c->space)
        if (domain->type->states && !domain->type->states->is_unbounded)
            most_states = un_max(most_states, un_n_states(domain));
    const un_chain_worker made = {
        .trial = make_points(c->m, lanes, arena),
        .z = un_matrix(arena, c->m, lanes),
        .momentum = un_matrix(arena, c->m, lanes),
        .steps = un_vector(arena, lanes),
        .times = un_vector(arena, lanes),
        .gains = un_vector(arena, lanes),
        .conditionals = un_matrix(arena, most_states, lanes),
        .ones = un_vector(arena, lanes),
        .scratch = un_vector(arena, un_plus(un_times(needs.panels, lanes), needs.reals))};
    if (made.ones)
        un_fill(lanes, 1, made.ones);
    return made;
}

unnorm_status un_chains_open(const unnorm_model *model, int64_t n_chains, const un_random *random,
                             un_arena *arena, un_chains *chains) {
    const int64_t m = un_mapped_width(model);
    un_space *space = NULL;
    UN_TRY(un_mapped_space(model, arena, &space));
    UN_TRY(un_space_check_states(space));
    un_chains c = {.space = space,
                   .m = m,
                   .n_chains = n_chains,
                   .centres = un_vector(arena, m),
                   .widths = un_vector(arena, m),
                   .step = 0.5};
    UN_TRY(arena->status);
    UN_TRY(model->kind->energy->bind(model, UNNORM_DOUBLE, arena, &c.energy));
    const bool serial = c.energy.needs.calling_thread;
    const int64_t lanes = un_min(n_chains, serial ? CALLBACK_GROUP_LANES : GROUP_LANES);
    c.n_groups = un_divide_up(n_chains, lanes);
    c.n_threads = serial ? 1 : un_min(unnorm_threads(), c.n_groups);
    c.groups = un_take(arena, c.n_groups, sizeof *c.groups);
    c.workers = un_take(arena, c.n_threads, sizeof *c.workers);
    const un_points all = make_points(m, n_chains, arena);
    double *log_weights = un_vector(arena, n_chains);
    UN_TRY(arena->status);
    un_fill(m, 1, c.widths);
    /* Counts are not standardised, so their base starts out as wide as the data. */
    UN_FOR_EACH_DOMAIN (domain, space) {
        if (domain->type->states) {
            c.centres[domain->columns[0]] = (domain->states.lower + domain->states.upper) / 2;
            c.widths[domain->columns[0]] = fmax(un_width(domain->states) / 2, 1);
        }
    }
    for (int64_t k = 0, first = 0; k < c.n_groups; k++, first += lanes)
        c.groups[k] =
            (un_chain_group){.lanes = un_min(lanes, n_chains - first),
                             .now = {all.u + m * first, all.slope + m * first, all.value + first},
                             .log_weights = log_weights + first,
                             .random = un_random_branch(random, k)};
    for (int64_t t = 0; t < c.n_threads; t++)
        c.workers[t] = make_worker(&c, lanes, arena);
    *chains = c;
    return arena->status;
}
