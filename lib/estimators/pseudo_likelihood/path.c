/* A path of l1 penalties, each started from the last two, and the choice among them by
 *
 *     eBIC = nL + (the free couplings of |S| edges) ln n + 2γ ln C(d(d − 1)/2, |S|)
 *
 * L is the pseudo-likelihood loss, refitted on the edges S without the l1 penalty. An edge is in
 * two conditionals, so nL is on the scale of a likelihood's −2 log. */
#include <math.h>

#include "estimators/pseudo_likelihood/method.h"
#include "numeric/dense.h"

/* On the way, a solution need only be close enough to show its edges: to within this share of α,
 * for which single precision will do. */
static const double SHARE_OF_PENALTY = 1e-3;

/* A refit ends once a step lowers nL by less than this. */
static const double LEAST_GAIN = 0.02;

enum {
    MOST_REFIT_STEPS = 50
};

typedef struct graph_path {
    un_fit *fit;
    un_graph_solver *solver, refit;
    const un_graph_problem *problem;
    un_path path;
    double n;
    bool is_rough;
    double *earlier, *best; /* The solution before the last, and the one of least eBIC. */
    bool *joined;           /* For each pair, in the last solution. */
} graph_path;

static unnorm_status refit(graph_path *w, double *loss) {
    un_graph_solver *s = &w->refit;
    const int64_t size = w->problem->q * w->problem->q;
    /* The last refit is the nearer start, on the edges that it had. */
    if (w->path.length == 0)
        un_copy(w->problem->p, w->solver->now.x, s->now.x);
    for (int64_t pair = 0; pair < w->problem->n_pairs; pair++)
        if (!w->joined[pair] || un_is_zero_block(w->problem, s->now.x, pair))
            un_copy(size, un_graph_block(w->problem, w->solver->now.x, pair),
                    un_graph_block(w->problem, s->now.x, pair));
    UN_TRY(un_graph_restart(s));
    bool moved = true;
    double gain = INFINITY;
    for (int step = 0; step < MOST_REFIT_STEPS && moved && gain > LEAST_GAIN; step++) {
        const double before = un_graph_objective(s);
        un_graph_violation(s);
        UN_TRY(un_graph_step(s, &moved));
        gain = w->n * (before - un_graph_objective(s));
    }
    *loss = s->now.loss;
    return UNNORM_OK;
}

/* Returns the number of edges. */
static int64_t note_edges(graph_path *w, bool *changed) {
    const int64_t d = w->problem->d;
    double *entries = w->path.entry_penalties;
    int64_t n_edges = 0, pair = 0;
    for (int64_t j = 0; j < d; j++) {
        for (int64_t k = j + 1; k < d; k++, pair++) {
            const bool joined = !un_is_zero_block(w->problem, w->solver->now.x, pair);
            *changed |= joined != w->joined[pair];
            w->joined[pair] = joined;
            n_edges += joined;
            if (joined && entries[j * d + k] == 0)
                entries[j * d + k] = entries[k * d + j] = w->solver->alpha;
        }
    }
    return n_edges;
}

/* The couplings among states that occur, less those that a change of the fields can make up for. */
static int64_t count_free_couplings(const graph_path *w) {
    const int64_t d = w->problem->d, *n_seen = w->problem->marginals.n_seen;
    int64_t count = 0, pair = 0;
    for (int64_t j = 0; j < d; j++)
        for (int64_t k = j + 1; k < d; k++, pair++)
            count += w->joined[pair] ? (n_seen[j] - 1) * (n_seen[k] - 1) : 0;
    return count;
}

/* Of the penalties that give one graph, the last shrinks least. Well past the best, L is not
 * refitted, which overstates an eBIC that had no chance. */
static unnorm_status record(graph_path *w) {
    un_path *path = &w->path;
    const int64_t at = path->length;
    bool changed = at == 0;
    const int64_t n_edges = note_edges(w, &changed);
    double loss = w->solver->now.loss;
    if (changed && !un_is_past_best(path))
        UN_TRY(refit(w, &loss));
    const int64_t n_free = count_free_couplings(w);
    path->ebic[at] = changed ? w->n * loss + un_ebic_price(&un_pseudo_likelihood_of(w->fit)->l1,
                                                           w->n, w->problem->d, n_edges, n_free)
                             : path->ebic[at - 1];
    UN_TRY(un_comm_broadcast(&w->problem->view->dataset->comm, path->ebic + at, 1));
    path->penalties[at] = w->solver->alpha;
    path->n_edges[at] = (double)n_edges;
    path->length++;
    if (at == 0 || path->ebic[at] <= path->ebic[path->chosen]) {
        path->chosen = at;
        un_copy(w->problem->p, w->solver->now.x, w->best);
    }
    return UNNORM_OK;
}

/* Between changes of the graph, the solution is nearly linear in α. */
static void extrapolate(const graph_path *w, double alpha) {
    const int64_t at = w->path.length, size = w->problem->q * w->problem->q;
    const double *penalties = w->path.penalties;
    const double last_fall = at >= 2 ? penalties[at - 2] - penalties[at - 1] : 0;
    const double share = last_fall > 0 ? fmin((penalties[at - 1] - alpha) / last_fall, 1) : 0;
    double *x = w->solver->now.x;
    for (int64_t i = 0; i < w->problem->p; i++) {
        const double last = x[i];
        x[i] += share * (last - w->earlier[i]);
        w->earlier[i] = last;
    }
    for (int64_t first = w->problem->n_fields; first < w->problem->p; first += size)
        if (un_dot(size, x + first, w->earlier + first) <= 0)
            un_fill(size, 0, x + first);
}

/* The least α that gives no edge. */
static unnorm_status find_largest_penalty(const graph_path *w, double tolerance, double *alpha) {
    un_graph_solver *s = w->solver;
    const int64_t size = w->problem->q * w->problem->q;
    un_fill(w->problem->p - w->problem->n_fields, 0, s->now.x + w->problem->n_fields);
    s->holds_zeros = true;
    UN_TRY(un_graph_restart(s));
    UN_TRY(un_report_record(w->fit->report, un_graph_objective(s)));
    UN_TRY(un_solve_graph(w->fit, s, tolerance));
    s->holds_zeros = false;
    *alpha = 0;
    for (int64_t pair = 0; pair < w->problem->n_pairs; pair++)
        *alpha =
            fmax(*alpha, un_norm(size, un_graph_block(w->problem, s->now.found + 1, pair)) / 2);
    *alpha += tolerance;
    return UNNORM_OK;
}

static unnorm_status solve_each(graph_path *w, double tolerance) {
    const un_penalties *l1 = &un_pseudo_likelihood_of(w->fit)->l1;
    un_graph_solver *s = w->solver;
    double largest = l1->values[0];
    if (l1->ratio > 0)
        UN_TRY(find_largest_penalty(w, tolerance, &largest));
    for (int64_t at = 0; at < l1->count && !(l1->ratio > 0 && un_is_past_best(&w->path)); at++) {
        s->alpha = un_penalty_at(l1, largest, at);
        extrapolate(w, s->alpha);
        UN_TRY(un_graph_restart(s));
        if (w->fit->report->trace_length == 0)
            UN_TRY(un_report_record(w->fit->report, un_graph_objective(s)));
        UN_TRY(un_solve_graph(
            w->fit, s, w->is_rough ? fmax(tolerance, SHARE_OF_PENALTY * s->alpha) : tolerance));
        UN_TRY(record(w));
    }
    return UNNORM_OK;
}

unnorm_status un_follow_graph_path(un_fit *fit, un_graph_solver *solver, double tolerance) {
    const un_graph_problem *problem = solver->problem;
    const int64_t count = un_pseudo_likelihood_of(fit)->l1.count;
    UN_ARENA(arena);
    const bool is_rough = count > 1 && isnan(fit->estimator->tolerance);
    un_view in_float = problem->ops->view(problem->view->dataset, UNNORM_FLOAT);
    un_graph_problem rough = *problem;
    if (is_rough && in_float.precision == UNNORM_FLOAT) {
        rough.view = &in_float;
        UN_TRY(un_view_cache(&in_float, &arena));
    }
    graph_path w = {.fit = fit,
                    .is_rough = is_rough,
                    .solver = solver,
                    .problem = problem,
                    .path = un_path_make(count, problem->d, &arena),
                    .n = un_sample_size(problem->view->dataset, UN_FOR_INFERENCE),
                    .earlier = un_vector(&arena, problem->p),
                    .best = un_vector(&arena, problem->p),
                    .joined = un_take(&arena, problem->n_pairs, sizeof(bool))};
    UN_TRY(un_graph_solver_open(&rough, &arena, &w.refit));
    w.refit.holds_zeros = w.refit.edges_only = true;
    solver->problem = &rough;
    const unnorm_status status = solve_each(&w, tolerance);
    solver->problem = problem;
    UN_TRY(status);
    if (count > 1) {
        un_check_sample_size(problem->view->dataset, "eBIC", fit->training.warnings);
        solver->alpha = w.path.penalties[w.path.chosen];
        un_copy(problem->p, w.best, solver->now.x);
        UN_TRY(un_graph_restart(solver));
        UN_TRY(un_report_record(fit->report, un_graph_objective(solver)));
        UN_TRY(un_solve_graph(fit, solver, tolerance));
        w.path.n_edges[w.path.chosen] = (double)note_edges(&w, &(bool){false});
    }
    return problem->ops->keep_path(fit->model, &w.path);
}
