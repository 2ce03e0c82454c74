#include "inference/chains.h"

#include "base/threads.h"
#include "numeric/dense.h"

/* A trajectory's mean length, in widths: the quarter period at which a Gaussian forgets its start.
 */
static const double TRAJECTORY = 1.6;

/* A trajectory that passes this is abandoned, so that the energy sees only finite rows. */
static const double FARTHEST = 1e15;

static const double FLOPS_FOR_THREADS = 5e5;

enum {
    GROUP_LANES = 64,
    CALLBACK_GROUP_LANES = 1024,
    MOST_STEPS = 40
};

typedef struct un_chain_worker {
    un_points trial;
    double *z, *momentum;
    double *steps, *gains, *ones; /* For each lane; a gain is the log of the Metropolis ratio. */
    void *scratch;
} worker;

static double softplus(double x) {
    return fmax(x, 0) + log1p(exp(-fabs(x)));
}

static double sigmoid(double x) {
    return 1 / (1 + exp(-x));
}

/* z = a + softplus(u − a) − softplus(u − b), measured from the nearer end of (a, b). */
double un_chain_position(const un_domain *domain, double u) {
    const double a = domain->lower, b = domain->upper;
    if (!un_has_boundary(domain))
        return u;
    return u - a <= b - u ? a + (softplus(u - a) - softplus(u - b))
                          : b - (softplus(b - u) - softplus(a - u));
}

/* dz/du = σ(u − a) σ(b − u) (1 − e^(a − b)) */
static double log_stretch(const un_domain *domain, double u) {
    return log(-expm1(domain->lower - domain->upper)) - softplus(domain->lower - u) -
           softplus(u - domain->upper);
}

/* Fills the points' slopes, and their values if asked. Whatever is not finite becomes a slope of 0
 * or a value of −∞; any slope that follows from u alone leaves the chain correct. */
static unnorm_status evaluate(const un_chains *c, const worker *w, int64_t lanes,
                              const un_points *at, bool with_value) {
    const un_tile tile = {w->z, w->ones, lanes, c->m, lanes, .scratch = w->scratch};
    un_copy(c->m * lanes, at->u, w->z);
    for (int64_t j = 0; j < c->m; j++)
        for (int64_t i = j * lanes; un_has_boundary(&c->domains[j]) && i < (j + 1) * lanes; i++)
            w->z[i] = un_chain_position(&c->domains[j], at->u[i]);
    UN_TRY(c->energy.score(c->energy.state, &tile, at->slope));
    if (with_value)
        UN_TRY(c->energy.forward(c->energy.state, &tile, at->value));
    for (int64_t j = 0; j < c->m; j++) {
        const un_domain *domain = &c->domains[j];
        double *u = at->u + j * lanes, *slope = at->slope + j * lanes;
        for (int64_t i = 0; un_has_boundary(domain) && i < lanes; i++) {
            const double stretch = log_stretch(domain, u[i]);
            slope[i] = slope[i] * exp(stretch) + sigmoid(domain->lower - u[i]) -
                       sigmoid(u[i] - domain->upper);
            at->value[i] += with_value ? stretch : 0;
        }
        for (int64_t i = 0; i < lanes; i++)
            slope[i] = isfinite(slope[i]) ? slope[i] : 0;
    }
    for (int64_t i = 0; with_value && i < lanes; i++)
        at->value[i] = isfinite(at->value[i]) ? at->value[i] : -INFINITY;
    return UNNORM_OK;
}

/* Adds factor · log q to each lane's sum. */
static void add_log_base(const un_chains *c, int64_t lanes, const double *u, double factor,
                         double *sums) {
    double constant = 0;
    for (int64_t j = 0; j < c->m && factor != 0; j++) {
        const un_domain *domain = &c->domains[j];
        const double centre = c->centres[j], bend = factor / 2 / pow(c->widths[j], 2);
        constant +=
            log(domain->periodic ? domain->upper - domain->lower : sqrt(2 * M_PI) * c->widths[j]);
        for (int64_t i = 0; !domain->periodic && i < lanes; i++)
            sums[i] -= bend * (u[j * lanes + i] - centre) * (u[j * lanes + i] - centre);
    }
    for (int64_t i = 0; i < lanes; i++)
        sums[i] -= factor * constant;
}

/* Adds sign · (log π_β − |p|²/2) to each lane's gain. */
static void add_gain(const un_chains *c, const worker *w, int64_t lanes, const un_points *at,
                     double sign) {
    un_add_scaled(lanes, sign * c->beta, at->value, w->gains);
    add_log_base(c, lanes, at->u, sign * (1 - c->beta), w->gains);
    for (int64_t j = 0; j < c->m; j++)
        for (int64_t i = 0; i < lanes; i++)
            w->gains[i] -= sign / 2 * w->momentum[j * lanes + i] * w->momentum[j * lanes + i];
}

static void kick(const un_chains *c, const worker *w, int64_t lanes, double share) {
    for (int64_t j = 0; j < c->m; j++) {
        const double width = c->widths[j], centre = c->centres[j], push = share * c->beta * width;
        const double pull = c->domains[j].periodic ? 0 : share * (1 - c->beta) / width;
        const double *u = w->trial.u + j * lanes, *slope = w->trial.slope + j * lanes;
        double *restrict p = w->momentum + j * lanes;
        for (int64_t i = 0; i < lanes; i++)
            p[i] += w->steps[i] * (push * slope[i] - pull * (u[i] - centre));
    }
}

static void drift(const un_chains *c, const worker *w, int64_t lanes) {
    for (int64_t j = 0; j < c->m; j++) {
        const un_domain *domain = &c->domains[j];
        const double period = domain->upper - domain->lower;
        double *u = w->trial.u + j * lanes;
        for (int64_t i = 0; i < lanes; i++) {
            u[i] += w->steps[i] * c->widths[j] * w->momentum[j * lanes + i];
            if (!(fabs(u[i]) < FARTHEST)) {
                u[i] = c->centres[j];
                w->gains[i] = NAN;
            }
            if (domain->periodic)
                u[i] -= period * floor((u[i] - domain->lower) / period);
        }
    }
}

/* A lane that starts where the density is zero has a gain of +∞, and leaves at the first chance. */
static void accept(const un_chains *c, const worker *w, un_chain_group *group) {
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

static int64_t n_steps_of(const un_chains *c) {
    return (int64_t)fmin(ceil(TRAJECTORY / c->step), MOST_STEPS);
}

/* Each lane draws its own step, which breaks resonance; a few much shorter ones free the chains
 * that sit where the density is sharper than elsewhere. */
static unnorm_status transition(void *context, int64_t piece, int64_t thread) {
    const un_chains *c = context;
    un_chain_group *group = &c->groups[piece];
    const worker *w = &c->workers[thread];
    const int64_t lanes = group->lanes, n_steps = n_steps_of(c);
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
        UN_TRY(evaluate(c, w, lanes, &w->trial, step == n_steps));
        kick(c, w, lanes, step == n_steps ? 0.5 : 1);
    }
    add_gain(c, w, lanes, &w->trial, 1);
    accept(c, w, group);
    return UNNORM_OK;
}

static unnorm_status draw_from_base(void *context, int64_t piece, int64_t thread) {
    const un_chains *c = context;
    un_chain_group *group = &c->groups[piece];
    un_random_normals(&group->random, group->now.u, c->m * group->lanes);
    for (int64_t j = 0; j < c->m; j++) {
        const un_domain *domain = &c->domains[j];
        double *u = group->now.u + j * group->lanes;
        for (int64_t i = 0; i < group->lanes; i++)
            u[i] = domain->periodic ? domain->lower + (domain->upper - domain->lower) *
                                                          un_random_uniform(&group->random)
                                    : c->centres[j] + c->widths[j] * u[i];
    }
    un_fill(group->lanes, 0, group->log_weights);
    return evaluate(c, &c->workers[thread], group->lanes, &group->now, true);
}

static unnorm_status for_each_group(un_chains *c, unnorm_status (*work)(void *, int64_t, int64_t)) {
    const double flops =
        (c->energy.needs.flops_per_row + 30 * (double)c->m) * (double)(c->n_chains * n_steps_of(c));
    UN_TRY(un_poll());
    return un_run_loop(&(un_loop){.n_pieces = c->n_groups,
                                  .n_threads = flops > FLOPS_FOR_THREADS ? c->n_threads : 1,
                                  .context = c,
                                  .work = work});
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
        add_log_base(chains, group->lanes, group->now.u, -rise, group->log_weights);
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

static worker make_worker(const un_chains *c, int64_t lanes, un_arena *arena) {
    const un_needs needs = c->energy.needs;
    const worker made = {.trial = make_points(c->m, lanes, arena),
                         .z = un_matrix(arena, c->m, lanes),
                         .momentum = un_matrix(arena, c->m, lanes),
                         .steps = un_vector(arena, lanes),
                         .gains = un_vector(arena, lanes),
                         .ones = un_vector(arena, lanes),
                         .scratch =
                             un_vector(arena, un_plus(un_times(needs.panels, lanes), needs.reals))};
    if (made.ones)
        un_fill(lanes, 1, made.ones);
    return made;
}

unnorm_status un_chains_open(const unnorm_model *model, int64_t n_chains, const un_random *random,
                             un_arena *arena, un_chains *chains) {
    const int64_t m = un_mapped_width(model);
    un_chains c = {.domains = un_mapped_domains(model, arena),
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
