#include "numeric/lbfgs.h"

#include <math.h>

#include "numeric/dense.h"

static const double SUFFICIENT_DECREASE = 1e-4;
static const double CURVATURE = 0.9;

enum {
    MAX_TRIALS = 40
};

/* The objective along the search direction, at one step length. */
typedef struct probe {
    double length, value, slope;
} probe;

static unnorm_status agree(const un_problem *problem, double *values, int64_t count) {
    return problem->agree ? problem->agree(problem->context, values, count) : UNNORM_OK;
}

static void precondition(const un_lbfgs *lbfgs, double *v) {
    if (lbfgs->problem.precondition)
        lbfgs->problem.precondition(lbfgs->problem.context, v);
}

static unnorm_status evaluate(const un_problem *problem, un_point *point) {
    UN_TRY(agree(problem, point->x, problem->n));
    UN_TRY(problem->evaluate(problem->context, point->x, &point->value, point->gradient));
    if (!isfinite(point->value) || !isfinite(un_largest(problem->n, point->gradient)))
        point->value = INFINITY;
    return agree(problem, &point->value, 1);
}

static unnorm_status probe_at(const un_lbfgs *lbfgs, const un_point *point, double length,
                              probe *result) {
    *result =
        (probe){length, point->value, un_dot(lbfgs->problem.n, point->gradient, lbfgs->direction)};
    return agree(&lbfgs->problem, &result->slope, 1);
}

static void swap(un_point *a, un_point *b) {
    const un_point first = *a;
    *a = *b;
    *b = first;
}

/* The two-loop recursion. Without history the step moves no coordinate by more than 1, unless
 * its length in the preconditioner's units is less than that. */
static void choose_direction(un_lbfgs *lbfgs) {
    const int64_t n = lbfgs->problem.n, n_used = un_min(lbfgs->n_pairs, UN_LBFGS_HISTORY);
    double *d = lbfgs->direction, shares[UN_LBFGS_HISTORY] = {0};
    un_copy(n, lbfgs->point.gradient, d);
    un_scale(n, -1, d);
    for (int64_t age = 1; age <= n_used; age++) {
        const int64_t i = (lbfgs->n_pairs - age) % UN_LBFGS_HISTORY;
        shares[i] = un_dot(n, lbfgs->steps + i * n, d) / lbfgs->curvatures[i];
        un_add_scaled(n, -shares[i], lbfgs->changes + i * n, d);
    }
    precondition(lbfgs, d);
    if (n_used == 0) {
        const double preconditioned = sqrt(-un_dot(n, lbfgs->point.gradient, d));
        un_scale(n, 1 / fmax(1, fmin(un_largest(n, d), preconditioned)), d);
        return;
    }
    const int64_t newest = (lbfgs->n_pairs - 1) % UN_LBFGS_HISTORY;
    const double *change = lbfgs->changes + newest * n;
    un_copy(n, change, lbfgs->work);
    precondition(lbfgs, lbfgs->work);
    un_scale(n, lbfgs->curvatures[newest] / un_dot(n, change, lbfgs->work), d);
    for (int64_t age = n_used; age >= 1; age--) {
        const int64_t i = (lbfgs->n_pairs - age) % UN_LBFGS_HISTORY;
        const double back = un_dot(n, lbfgs->changes + i * n, d) / lbfgs->curvatures[i];
        un_add_scaled(n, shares[i] - back, lbfgs->steps + i * n, d);
    }
}

/* The minimum of the cubic through two probes, kept a tenth of the way from either. */
static double interpolate(probe low, probe high) {
    const double width = high.length - low.length;
    if (!isfinite(high.value))
        return low.length + 0.1 * width;
    const double a = low.slope + high.slope - 3 * (high.value - low.value) / width;
    const double b = copysign(sqrt(a * a - low.slope * high.slope), width);
    const double share = 1 - (high.slope + b - a) / (high.slope - low.slope + 2 * b);
    return low.length + (isnan(share) ? 0.5 : fmin(fmax(share, 0.1), 0.9)) * width;
}

/* `low` is the best probe with sufficient decrease, and its point is `candidate`. Once `high` is
 * set, a step that meets both Wolfe conditions lies between the two. If the trials run out, `low`
 * is still progress. */
static unnorm_status search_line(un_lbfgs *lbfgs, un_step *step) {
    const un_problem *problem = &lbfgs->problem;
    probe start, here, high = {.length = NAN};
    UN_TRY(probe_at(lbfgs, &lbfgs->point, 0, &start));
    const double noise = problem->rounding * fabs(start.value);
    probe low = start;
    double length = 1;
    for (int i = 0; i < MAX_TRIALS && start.slope < 0; i++) {
        un_copy(problem->n, lbfgs->point.x, lbfgs->trial.x);
        un_add_scaled(problem->n, length, lbfgs->direction, lbfgs->trial.x);
        UN_TRY(evaluate(problem, &lbfgs->trial));
        UN_TRY(probe_at(lbfgs, &lbfgs->trial, length, &here));
        if (here.value >= low.value ||
            here.value > start.value + SUFFICIENT_DECREASE * length * start.slope) {
            high = here;
        } else {
            swap(&lbfgs->trial, &lbfgs->candidate);
            if (here.slope * (here.length - low.length) > 0)
                high = low;
            low = here;
            if (fabs(here.slope) <= -CURVATURE * start.slope)
                break;
        }
        if (fabs((high.length - low.length) * start.slope) <= noise)
            break;
        length = isnan(high.length) ? 4 * length : interpolate(low, high);
    }
    /* A parabola through the slopes at the start and at `high` says how much there was to gain. */
    const double bend = (high.slope - start.slope) / high.length;
    const bool negligible = start.slope == 0 || start.slope * start.slope <= 2 * bend * noise;
    *step = low.length > 0 ? UN_STEP_TAKEN : negligible ? UN_STEP_BELOW_ROUNDING : UN_STEP_FAILED;
    return UNNORM_OK;
}

/* Moves to the candidate, and keeps the pair of differences if it shows positive curvature. */
static unnorm_status accept(un_lbfgs *lbfgs) {
    const int64_t n = lbfgs->problem.n, slot = lbfgs->n_pairs % UN_LBFGS_HISTORY;
    double *step = lbfgs->steps + slot * n, *change = lbfgs->changes + slot * n;
    for (int64_t j = 0; j < n; j++) {
        step[j] = lbfgs->candidate.x[j] - lbfgs->point.x[j];
        change[j] = lbfgs->candidate.gradient[j] - lbfgs->point.gradient[j];
    }
    swap(&lbfgs->point, &lbfgs->candidate);
    lbfgs->curvatures[slot] = un_dot(n, step, change);
    UN_TRY(agree(&lbfgs->problem, &lbfgs->curvatures[slot], 1));
    lbfgs->n_pairs = lbfgs->curvatures[slot] > 0 ? lbfgs->n_pairs + 1 : 0;
    return UNNORM_OK;
}

unnorm_status un_lbfgs_start(un_lbfgs *lbfgs, const un_problem *problem, const double *x,
                             un_arena *arena) {
    const int64_t n = problem->n;
    *lbfgs = (un_lbfgs){.problem = *problem};
    lbfgs->steps = un_take_uncleared(arena, un_times(n, UN_LBFGS_HISTORY), sizeof(double));
    lbfgs->changes = un_take_uncleared(arena, un_times(n, UN_LBFGS_HISTORY), sizeof(double));
    un_point *points[] = {&lbfgs->point, &lbfgs->trial, &lbfgs->candidate};
    for (int i = 0; i < UN_COUNT(points); i++) {
        points[i]->x = un_vector(arena, n);
        points[i]->gradient = un_vector(arena, n);
    }
    lbfgs->direction = un_vector(arena, n);
    lbfgs->work = un_vector(arena, n);
    UN_TRY(arena->status);
    un_copy(n, x, lbfgs->point.x);
    UN_TRY(evaluate(problem, &lbfgs->point));
    if (!isfinite(lbfgs->point.value))
        return UN_FAIL(UNNORM_ERROR_NUMERIC, UN_START_IS_NOT_FINITE);
    return UNNORM_OK;
}

unnorm_status un_lbfgs_step(un_lbfgs *lbfgs, un_step *step) {
    choose_direction(lbfgs);
    UN_TRY(search_line(lbfgs, step));
    if (*step == UN_STEP_FAILED && lbfgs->n_pairs > 0) {
        lbfgs->n_pairs = 0;
        choose_direction(lbfgs);
        UN_TRY(search_line(lbfgs, step));
    }
    return *step == UN_STEP_TAKEN ? accept(lbfgs) : UNNORM_OK;
}

unnorm_status un_lbfgs_jump(un_lbfgs *lbfgs, const double *x, bool *moved) {
    un_copy(lbfgs->problem.n, x, lbfgs->trial.x);
    UN_TRY(evaluate(&lbfgs->problem, &lbfgs->trial));
    *moved = lbfgs->trial.value <= lbfgs->point.value;
    if (*moved) {
        swap(&lbfgs->point, &lbfgs->trial);
        lbfgs->n_pairs = 0;
    }
    return UNNORM_OK;
}
