#include "estimators/pseudo_likelihood/solver.h"

#include <math.h>

#include "estimators/pseudo_likelihood/solver_kernels.h"
#include "numeric/dense.h"

static const double SUFFICIENT_DECREASE = 1e-4;

/* Relative to the objective, a change below this is judged by the gradients, not by the values. */
static const double ROUNDING[] = {[UNNORM_DOUBLE] = 1e-11, [UNNORM_FLOAT] = 1e-6};

/* No step changes a parameter by more than this, beyond which no curvature says anything. */
static const double LONGEST_STEP = 2;

enum {
    MOST_TRIALS = 30
};

unnorm_status un_graph_problem_open(const unnorm_model *model, un_view *view, un_ridge ridge,
                                    un_arena *arena, un_graph_problem *problem) {
    const un_graph_ops *ops = model->kind->graph(model);
    const int64_t d = view->n_cols, q = ops->n_features(model);
    *problem = (un_graph_problem){.model = model,
                                  .ops = ops,
                                  .view = view,
                                  .d = d,
                                  .q = q,
                                  .n_fields = d * q,
                                  .n_pairs = un_n_pairs(d),
                                  .p = un_length(model, ops->array),
                                  .marginals = {un_matrix(arena, d, q), un_matrix(arena, d, q),
                                                un_matrix(arena, d, q),
                                                un_take(arena, d, sizeof(int64_t))},
                                  .ridge = ridge,
                                  .fields = un_matrix(arena, d, q),
                                  .held = un_held_of(model)};
    problem->held_values = un_vector(arena, problem->held.count);
    UN_TRY(arena->status);
    for (int64_t i = 0; i < problem->held.count; i++)
        problem->held_values[i] = un_values(model, ops->array)[un_held_index(problem->held, i)];
    return ops->marginals(model, view, &problem->marginals);
}

void un_shift_fields(const un_graph_problem *problem, const double *couplings, double sign,
                     double *fields) {
    un_graph_kernels_for(UNNORM_DOUBLE)
        ->shift_fields(problem->d, problem->q, problem->marginals.means, couplings, sign, fields);
}

void un_restore_held_fields(const un_graph_problem *problem, double *fields) {
    for (int64_t i = 0; i < problem->held.count; i++)
        if (un_held_index(problem->held, i) < problem->n_fields)
            fields[un_held_index(problem->held, i)] = problem->held_values[i];
}

static void clear_held(const un_graph_problem *problem, double *gradient) {
    for (int64_t i = 0; i < problem->held.count; i++)
        gradient[un_held_index(problem->held, i)] = 0;
}

bool un_is_zero_block(const un_graph_problem *problem, const double *x, int64_t pair) {
    const int64_t size = problem->q * problem->q;
    for (int64_t i = 0; i < size; i++)
        if (x[problem->n_fields + pair * size + i] != 0)
            return false;
    return true;
}

static double block_norm(int64_t size, const double *block) {
    return size == 1 ? fabs(*block) : sqrt(un_dot(size, block, block));
}

static unnorm_status evaluate(const un_graph_solver *s, un_graph_point *point) {
    const un_graph_problem *problem = s->problem;
    const int64_t n_fields = problem->n_fields, size = problem->q * problem->q;
    const double *couplings = point->x + n_fields;
    double *gradient = point->found + 1;
    un_copy(n_fields, point->x, problem->fields);
    un_shift_fields(problem, couplings, -1, problem->fields);
    un_restore_held_fields(problem, problem->fields);
    /* The ridge alone would decide the gauge, and a small one only slowly. */
    if (problem->ops->fix_gauge)
        problem->ops->fix_gauge(problem->model, false, problem->fields);
    UN_TRY(problem->ops->pseudo_likelihood(problem->model, problem->view, problem->fields,
                                           couplings, s->edges_only, point->found));
    point->loss = point->found[0];
    un_add_scaled(n_fields, problem->ridge.fields, problem->fields, gradient);
    clear_held(problem, gradient);
    const double squares = un_graph_kernels_for(UNNORM_DOUBLE)
                               ->centre_gradient(problem->d, problem->q, problem->marginals.means,
                                                 2 * problem->ridge.couplings, couplings, gradient);
    clear_held(problem, gradient);
    point->found[0] +=
        problem->ridge.couplings * squares +
        problem->ridge.fields * un_dot(n_fields, problem->fields, problem->fields) / 2;
    point->norm_sum = 0;
    for (int64_t pair = 0; s->alpha > 0 && pair < problem->n_pairs; pair++)
        point->norm_sum += 2 * block_norm(size, couplings + pair * size);
    return UNNORM_OK;
}

unnorm_status un_graph_solver_open(const un_graph_problem *problem, un_arena *arena,
                                   un_graph_solver *s) {
    const int64_t p = problem->p;
    *s = (un_graph_solver){.problem = problem,
                           .now = {un_vector(arena, p), un_vector(arena, p + 1)},
                           .trial = {un_vector(arena, p), un_vector(arena, p + 1)},
                           .direction = un_take_uncleared(arena, p, sizeof(float)),
                           .scale = 1};
    for (int age = 0; age < UN_GRAPH_HISTORY; age++) {
        s->steps[age] = un_take_uncleared(arena, p, sizeof(float));
        s->changes[age] = un_take_uncleared(arena, p, sizeof(float));
    }
    return arena->status;
}

static bool is_sparse(const un_graph_solver *s) {
    return s->alpha > 0 || s->holds_zeros;
}

/* Takes the pairs that are zero out of the history, which then tells of the others alone. */
static void restrict_history(un_graph_solver *s) {
    const un_graph_problem *problem = s->problem;
    const int64_t size = problem->q * problem->q;
    for (int64_t pair = 0; is_sparse(s) && pair < problem->n_pairs; pair++) {
        if (!un_is_zero_block(problem, s->now.x, pair))
            continue;
        for (int age = 0; age < s->n_kept; age++) {
            for (int64_t i = 0, at = problem->n_fields + pair * size; i < size; i++, at++) {
                s->curvatures[age] -= (double)s->steps[age][at] * s->changes[age][at];
                s->steps[age][at] = s->changes[age][at] = 0;
            }
        }
    }
    for (int age = 0; age < s->n_kept; age++)
        if (!(s->curvatures[age] > 0))
            s->n_kept = age;
}

unnorm_status un_graph_restart(un_graph_solver *s) {
    restrict_history(s);
    UN_TRY(evaluate(s, &s->now));
    if (!isfinite(s->now.found[0]))
        return UN_FAIL(UNNORM_ERROR_NUMERIC, "the pseudo-likelihood is not finite at the start");
    return UNNORM_OK;
}

/* Leaves the negated subgradient in the direction. */
double un_graph_violation(un_graph_solver *s) {
    const un_graph_problem *problem = s->problem;
    const int64_t size = problem->q * problem->q;
    const int64_t n_smooth = is_sparse(s) ? problem->n_fields : problem->p;
    const double *gradient = s->now.found + 1;
    double largest = un_graph_kernels_for(UNNORM_DOUBLE)->negate(n_smooth, gradient, s->direction);
    for (int64_t first = n_smooth; first < problem->p; first += size) {
        const double *x = s->now.x + first, *g = gradient + first, norm = block_norm(size, x);
        const double pull = norm > 0 ? 2 * s->alpha / norm : 0;
        const double share = norm > 0         ? 1
                             : s->holds_zeros ? 0
                                              : 1 - 2 * s->alpha / block_norm(size, g);
        for (int64_t i = 0; i < size; i++) {
            const double entry = share > 0 ? share * g[i] + pull * x[i] : 0;
            s->direction[first + i] = (float)-entry;
            largest = fabs(entry) > largest ? fabs(entry) : largest;
        }
    }
    return largest;
}

/* Divides a block by its curvatures, and returns Σ v²/curvature. The norm bends too, the more the
 * smaller it is. A block that enters must do so along its subgradient, so it has one curvature. */
static double precondition_block(const un_graph_solver *s, const double *own, const double *other,
                                 const double *x, float *v, bool in_place) {
    const int64_t q = s->problem->q;
    const double norm = s->alpha > 0 && q > 1 ? block_norm(q * q, x) : INFINITY;
    const double least = 2 * s->problem->ridge.couplings + (norm > 0 ? s->alpha / norm : 0);
    double squares = 0, bend = 0, sum = 0;
    for (int64_t i = 0; norm == 0 && i < q * q; i++) {
        squares += (double)v[i] * v[i];
        bend += (double)v[i] * v[i] * 2 * own[i / q] * other[i % q];
    }
    for (int64_t a = 0; a < q; a++) {
        for (int64_t b = 0, i = a * q; b < q; b++, i++) {
            const double entry =
                v[i] / (least + (squares > 0 ? bend / squares : 2 * own[a] * other[b]));
            sum += entry * v[i];
            if (in_place)
                v[i] = (float)(s->scale * entry);
        }
    }
    return sum;
}

/* Returns vᵀH⁻¹v for the diagonal H and, if `in_place`, replaces v by scale · H⁻¹v. */
static double precondition(const un_graph_solver *s, float *v, bool in_place) {
    const un_graph_problem *problem = s->problem;
    const int64_t d = problem->d, q = problem->q;
    const double *variances = problem->marginals.variances;
    double sum = 0;
    for (int64_t i = 0; i < problem->n_fields; i++) {
        const double entry = v[i] / (variances[i] + problem->ridge.fields);
        sum += entry * v[i];
        if (in_place)
            v[i] = (float)(s->scale * entry);
    }
    int64_t at = problem->n_fields;
    if (s->alpha == 0 || q == 1)
        return sum + un_graph_kernels_for(UNNORM_DOUBLE)
                         ->precondition(d, q, variances, 2 * problem->ridge.couplings, s->scale,
                                        v + at, in_place ? v + at : NULL);
    for (int64_t j = 0; j < d; j++)
        for (int64_t k = j + 1; k < d; k++, at += q * q)
            sum += precondition_block(s, variances + j * q, variances + k * q, s->now.x + at,
                                      v + at, in_place);
    return sum;
}

/* The two-loop recursion, in which each sweep also takes the product that the next one needs. */
static void choose_direction(un_graph_solver *s) {
    const un_graph_kernels *kernels = un_graph_kernels_for(UNNORM_DOUBLE);
    const int64_t p = s->problem->p;
    const int m = s->n_kept;
    float *v = s->direction;
    double shares[UN_GRAPH_HISTORY] = {0};
    double product = m > 0 ? kernels->add_and_dot(p, 0, NULL, v, s->steps[0]) : 0;
    for (int age = 0; age < m; age++) {
        shares[age] = product / s->curvatures[age];
        product = kernels->add_and_dot(p, -shares[age], s->changes[age], v,
                                       age + 1 < m ? s->steps[age + 1] : NULL);
    }
    precondition(s, v, true);
    product = m > 0 ? kernels->add_and_dot(p, 0, NULL, v, s->changes[m - 1]) : 0;
    for (int age = m - 1; age >= 0; age--)
        product = kernels->add_and_dot(p, shares[age] - product / s->curvatures[age], s->steps[age],
                                       v, age > 0 ? s->changes[age - 1] : NULL);
}

static void place_trial(const un_graph_solver *s, double length) {
    const un_graph_problem *problem = s->problem;
    const int64_t size = problem->q * problem->q;
    for (int64_t i = 0; i < problem->p; i++)
        s->trial.x[i] = s->now.x[i] + length * s->direction[i];
    for (int64_t at = problem->n_fields; s->alpha > 0 && at < problem->p; at += size)
        if ((size == 1 ? s->trial.x[at] * s->now.x[at]
                       : un_dot(size, s->trial.x + at, s->now.x + at)) < 0)
            un_fill(size, 0, s->trial.x + at);
}

/* The change in 2 Σ |Jⱼₖ|, without the rounding of the sums. */
static double norm_change(const un_graph_solver *s) {
    const int64_t size = s->problem->q * s->problem->q;
    double change = 0;
    for (int64_t at = s->problem->n_fields; s->alpha > 0 && at < s->problem->p; at += size) {
        const double *from = s->now.x + at, *to = s->trial.x + at;
        const double both = block_norm(size, from) + block_norm(size, to);
        for (int64_t i = 0; both > 0 && i < size; i++)
            change += 2 * (to[i] - from[i]) * (to[i] + from[i]) / both;
    }
    return change;
}

/* Writes the step and the change of gradient over the oldest pair of the history. Along a block of
 * several couplings, the norm's gradient changes too. */
static un_secant take_secant(un_graph_solver *s) {
    const un_graph_problem *problem = s->problem;
    const int64_t size = problem->q * problem->q;
    float *step = s->steps[UN_GRAPH_HISTORY - 1], *change = s->changes[UN_GRAPH_HISTORY - 1];
    s->n_kept = (int)un_min(s->n_kept, UN_GRAPH_HISTORY - 1);
    un_secant secant = un_graph_kernels_for(UNNORM_DOUBLE)
                           ->secant(problem->p, s->now.x, s->trial.x, s->now.found + 1,
                                    s->trial.found + 1, step, change);
    for (int64_t at = problem->n_fields; s->alpha > 0 && size > 1 && at < problem->p; at += size) {
        const double from = block_norm(size, s->now.x + at), to = block_norm(size, s->trial.x + at);
        for (int64_t i = at; from > 0 && to > 0 && i < at + size; i++) {
            const double turn = 2 * s->alpha * (s->trial.x[i] / to - s->now.x[i] / from);
            change[i] += (float)turn;
            secant.norm_curvature += turn * step[i];
        }
    }
    return secant;
}

static void accept(un_graph_solver *s, double curvature) {
    const un_graph_point left = s->now;
    s->now = s->trial;
    s->trial = left;
    float *step = s->steps[UN_GRAPH_HISTORY - 1], *change = s->changes[UN_GRAPH_HISTORY - 1];
    for (int age = UN_GRAPH_HISTORY - 1; age > 0; age--) {
        s->steps[age] = s->steps[age - 1];
        s->changes[age] = s->changes[age - 1];
        s->curvatures[age] = s->curvatures[age - 1];
    }
    s->steps[0] = step;
    s->changes[0] = change;
    s->curvatures[0] = curvature;
    s->n_kept++;
    restrict_history(s);
    s->scale = s->n_kept > 0 ? s->curvatures[0] / precondition(s, change, false) : 1;
}

static unnorm_status search_line(un_graph_solver *s, bool *moved) {
    const double longest =
        un_graph_kernels_for(UNNORM_DOUBLE)->largest(s->problem->p, s->direction);
    double length = fmin(1, LONGEST_STEP / longest);
    *moved = false;
    for (int trial = 0; trial < MOST_TRIALS && longest > 0 && isfinite(longest); trial++) {
        place_trial(s, length);
        UN_TRY(evaluate(s, &s->trial));
        const un_secant secant = take_secant(s);
        const double penalty = s->alpha * norm_change(s), promised = secant.slope + penalty;
        double rise = s->trial.found[0] - s->now.found[0];
        if (fabs(rise) < ROUNDING[s->problem->view->precision] * fabs(s->now.found[0]))
            rise = secant.slope + secant.curvature / 2;
        rise += penalty;
        if (promised < 0 && rise <= SUFFICIENT_DECREASE * promised) {
            accept(s, secant.curvature + secant.norm_curvature);
            *moved = true;
            break;
        }
        length *= promised < 0 ? fmin(fmax(promised / (2 * (promised - rise)), 0.1), 0.5) : 0.25;
    }
    return UNNORM_OK;
}

unnorm_status un_graph_step(un_graph_solver *s, bool *moved) {
    const bool has_history = s->n_kept > 0;
    choose_direction(s);
    UN_TRY(search_line(s, moved));
    if (*moved || !has_history)
        return UNNORM_OK;
    s->n_kept = 0;
    s->scale = 1;
    un_graph_violation(s);
    choose_direction(s);
    return search_line(s, moved);
}
