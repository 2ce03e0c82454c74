#include "inference/quadrature.h"

#include "base/threads.h"
#include "core/energy.h"
#include "core/space.h"
#include "inference/tails.h"
#include "numeric/dense.h"
#include "numeric/products.h"

/* Between successive levels. The rules converge geometrically, so the finer is far closer. */
static const double AGREEMENT = 1e-7;

enum {
    MOST_NODES = 1 << 22,
    MOST_NODES_FOR_A_ROW = 1 << 15,
    MOST_LEVELS = 20,
    CACHED_LANES = 720,
    CALLBACK_LANES = 8192
};

/* One domain's nodes. */
typedef struct rule {
    int64_t count;
    double *nodes, *log_weights;
} rule;

typedef struct grid {
    int64_t count;
    rule *rules; /* For each domain. */
} grid;

typedef struct integrand {
    un_energy energy;
    const un_space *space;
    int64_t lanes;
    int n_levels;            /* Those with few enough nodes. */
    bool is_finite;          /* The first level lists every state. */
    grid grids[MOST_LEVELS]; /* Made beforehand only where there are given columns. */
} integrand;

bool un_may_integrate(const unnorm_model *model) {
    return model->kind->energy && un_count_columns(model).real < model->sizes[UN_N_FEATURES];
}

static int64_t count_nodes(const un_space *space, int level) {
    int64_t count = 1;
    UN_FOR_EACH_DOMAIN (domain, space)
        if (domain->type->quadrature)
            count = un_times(count, domain->type->quadrature->n_nodes(domain, level));
    return count;
}

static unnorm_status make_grid(const un_space *space, int level, un_arena *arena, grid *g) {
    *g = (grid){count_nodes(space, level), un_take(arena, space->n_domains, sizeof *g->rules)};
    UN_TRY(arena->status);
    for (int64_t k = 0; k < space->n_domains; k++) {
        const un_domain *domain = &space->domains[k];
        if (!domain->type->quadrature)
            continue;
        const int64_t count = domain->type->quadrature->n_nodes(domain, level);
        g->rules[k] =
            (rule){count, un_matrix(arena, count, domain->width), un_vector(arena, count)};
        UN_TRY(arena->status);
        domain->type->quadrature->fill(domain, level, g->rules[k].nodes, g->rules[k].log_weights);
    }
    return UNNORM_OK;
}

static unnorm_status open_integrand(const unnorm_model *model, int64_t most_nodes, un_arena *arena,
                                    integrand *s) {
    un_space *space = NULL;
    UN_TRY(un_mapped_space(model, arena, &space));
    UN_TRY(un_space_check_states(space));
    *s = (integrand){.space = space, .is_finite = count_nodes(space, 0) == count_nodes(space, 1)};
    while (s->n_levels < MOST_LEVELS && count_nodes(space, s->n_levels) <= most_nodes)
        s->n_levels++;
    s->n_levels = s->is_finite ? s->n_levels > 0 : s->n_levels > 1 ? s->n_levels : 0;
    if (s->n_levels > 0)
        UN_TRY(model->kind->energy->bind(model, UNNORM_DOUBLE, arena, &s->energy));
    s->lanes = s->energy.needs.calling_thread ? CALLBACK_LANES : CACHED_LANES;
    return UNNORM_OK;
}

static int64_t work_length(const integrand *s) {
    return un_plus(un_times(s->lanes, s->space->n_cols + 3 + s->energy.needs.panels),
                   s->energy.needs.reals);
}

/* Writes the nodes from `first` on, whose index counts through the first domain's fastest. Idle
 * lanes go round to the start. */
static void place_nodes(const integrand *s, const grid *g, un_cells given, int64_t first,
                        int64_t lanes, double *points, double *log_weights) {
    un_fill(lanes, 0, log_weights);
    int64_t run = 1;
    for (int64_t k = 0; k < s->space->n_domains; k++) {
        const un_domain *domain = &s->space->domains[k];
        const rule *r = &g->rules[k];
        if (r->count == 0) {
            un_fill(lanes, *un_at(domain, given, 0, 0), points + domain->columns[0] * lanes);
            continue;
        }
        int64_t node = first / run % r->count, left = run - first % run;
        for (int64_t i = 0; i < lanes; i++) {
            for (int64_t a = 0; a < domain->width; a++)
                points[domain->columns[a] * lanes + i] = r->nodes[node * domain->width + a];
            log_weights[i] += r->log_weights[node];
            if (--left == 0) {
                left = run;
                node = node + 1 < r->count ? node + 1 : 0;
            }
        }
        run *= r->count;
    }
}

/* A node where f is NaN, as it may be by overflow far out, counts as one of no density. */
static unnorm_status sum_grid(const integrand *s, const grid *g, un_cells given, double *work,
                              double *log_sum) {
    const int64_t d = s->space->n_cols;
    double largest = -INFINITY, sum = 0;
    for (int64_t first = 0; first < g->count; first += s->lanes) {
        const int64_t n = un_min(s->lanes, g->count - first);
        const int64_t lanes = un_round_up(n, UN_LANE_MULTIPLE);
        double *ones = work + d * lanes, *log_weights = ones + lanes, *f = log_weights + lanes;
        un_fill(lanes, 1, ones);
        place_nodes(s, g, given, first, lanes, work, log_weights);
        const un_tile tile = {work, ones, n, d, lanes, .scratch = f + lanes};
        UN_TRY(s->energy.forward(s->energy.state, &tile, f));
        const double before = largest;
        for (int64_t i = 0; i < n; i++) {
            f[i] = isnan(f[i] + log_weights[i]) ? -INFINITY : f[i] + log_weights[i];
            largest = f[i] > largest ? f[i] : largest;
        }
        if (largest == -INFINITY)
            continue;
        sum *= exp(before - largest);
        for (int64_t i = 0; i < n; i++)
            sum += f[i] - largest > -60 ? exp(f[i] - largest) : 0;
    }
    *log_sum = largest + log(sum);
    return UNNORM_OK;
}

/* Rules with few nodes can agree by chance, so three must. */
static unnorm_status refine(const integrand *s, un_cells given, double *work, double *log_partition,
                            int *last_level) {
    double last = NAN, last_change = NAN;
    *log_partition = NAN;
    for (int level = 0; level < s->n_levels; level++) {
        UN_ARENA(arena);
        grid g = s->grids[level];
        if (!g.rules) {
            UN_TRY(un_poll());
            UN_TRY(make_grid(s->space, level, &arena, &g));
        }
        double log_sum = 0;
        UN_TRY(sum_grid(s, &g, given, work, &log_sum));
        const double change = fabs(log_sum - last);
        if (isfinite(log_sum) && (s->is_finite || (change < AGREEMENT && last_change < 1e-2))) {
            *log_partition = log_sum;
            *last_level = level;
            break;
        }
        last = log_sum;
        last_change = change;
    }
    return UNNORM_OK;
}

unnorm_status un_integrate(const unnorm_model *model, double *log_partition) {
    const char *divergence = NULL;
    UN_TRY(un_find_rising_tail(model, NULL, 0, &divergence));
    if (divergence)
        return UN_FAIL(UNNORM_ERROR_STATE, "the model has no log Z, because %s", divergence);
    UN_ARENA(arena);
    integrand s;
    UN_TRY(open_integrand(model, MOST_NODES, &arena, &s));
    double *work = un_vector(&arena, work_length(&s));
    UN_TRY(arena.status);
    return refine(&s, (un_cells){0}, work, log_partition, &(int){0});
}

unnorm_status un_find_nodes(const unnorm_model *model, int64_t most_nodes, un_arena *arena,
                            un_nodes *nodes) {
    *nodes = (un_nodes){0};
    UN_ARENA(own);
    integrand s;
    UN_TRY(open_integrand(model, most_nodes, &own, &s));
    double *work = un_vector(&own, work_length(&s)), log_partition = 0;
    UN_TRY(own.status);
    int level = 0;
    UN_TRY(refine(&s, (un_cells){0}, work, &log_partition, &level));
    if (isnan(log_partition))
        return UNNORM_OK;
    grid g;
    UN_TRY(make_grid(s.space, level, &own, &g));
    const int64_t d = s.space->n_cols;
    *nodes = (un_nodes){g.count, un_matrix(arena, g.count, d), un_vector(arena, g.count)};
    UN_TRY(arena->status);
    for (int64_t first = 0; first < g.count; first += s.lanes) {
        const int64_t n = un_min(s.lanes, g.count - first);
        place_nodes(&s, &g, (un_cells){0}, first, n, work, nodes->log_weights + first);
        un_transpose(d, n, work, nodes->rows + first * d);
    }
    return UNNORM_OK;
}

static unnorm_status integrate_rows(const void *state, const un_tile *tile, void *outputs) {
    double *values = outputs;
    un_fill(tile->lanes, 0, values);
    for (int64_t i = 0; i < tile->n_rows; i++) {
        const un_cells row = un_panel_cells((const double *)tile->x + i, 1, tile->lanes);
        UN_TRY(refine(state, row, tile->scratch, values + i, &(int){0}));
        if (isnan(values[i]))
            return UN_FAIL(UNNORM_ERROR_STATE,
                           "log Z is not known for the given values of row %" PRId64
                           ": the other columns are too many to integrate over, or the integral "
                           "does not converge; use the unnormalised log-density",
                           tile->first_row + i);
    }
    return UNNORM_OK;
}

unnorm_status un_bind_conditional_partition(const unnorm_model *model, un_arena *arena,
                                            un_row_function *function) {
    integrand *s = un_take(arena, 1, sizeof *s);
    UN_TRY(arena->status);
    UN_TRY(open_integrand(model, MOST_NODES_FOR_A_ROW, arena, s));
    for (int level = 0; level < s->n_levels; level++)
        UN_TRY(make_grid(s->space, level, arena, &s->grids[level]));
    const un_needs own = s->energy.needs;
    *function = (un_row_function){integrate_rows,
                                  s,
                                  1,
                                  {.flops_per_row = 500 * (own.flops_per_row + 30),
                                   .reals = work_length(s),
                                   .calling_thread = own.calling_thread}};
    return UNNORM_OK;
}
