/* Fitting a pairwise model of discrete columns. */
#include <math.h>

#include "estimators/pseudo_likelihood/method.h"
#include "numeric/dense.h"

static const double DEFAULT_TOLERANCE = 1e-6;

/* Under perfect separation the gradient vanishes as some parameters grow without bound. So a fit
 * without a penalty goes on to this share of its tolerance, and sees whether any still moves. */
static const double FINER = 1e-3, MOST_FURTHER_MOVE = 1;

/* Odds of e to this power are certainty, in any sample. */
static const double CERTAIN = 40;

static const double MOST_UNSEEN_MASS = 0.02;

enum {
    MOST_CHEAP_PARAMETERS = 500,
    MOST_PARAMETERS_WITH_ERRORS = 6000
};

/* Puts a point of the solver's in the model. */
static void adopt(un_fit *fit, const un_graph_problem *problem, const double *x) {
    double *theta = un_values(fit->model, problem->ops->array);
    un_copy(problem->p, x, theta);
    un_shift_fields(problem, x + problem->n_fields, -1, theta);
    un_restore_held_fields(problem, theta);
}

static bool is_penalized(const un_graph_solver *solver) {
    return solver->alpha > 0 || solver->problem->ridge.couplings > 0;
}

static bool has_run_off(const un_graph_solver *solver) {
    const un_graph_problem *problem = solver->problem;
    return !is_penalized(solver) &&
           un_largest(problem->p - problem->n_fields, solver->now.x + problem->n_fields) > CERTAIN;
}

unnorm_status un_solve_graph(un_fit *fit, un_graph_solver *solver, double tolerance) {
    for (int64_t done = 0; un_graph_violation(solver) > tolerance && !has_run_off(solver); done++) {
        bool moved = false;
        if (done < fit->max_iterations)
            UN_TRY(un_graph_step(solver, &moved));
        if (!moved) {
            fit->report->stop =
                done < fit->max_iterations ? UNNORM_STOP_STALLED : UNNORM_STOP_ITERATION_LIMIT;
            break;
        }
        if (fit->estimator->progress)
            adopt(fit, solver->problem, solver->now.x);
        UN_TRY(un_fit_progress(fit, un_graph_objective(solver)));
    }
    return UNNORM_OK;
}

/* `before` is the point before the finer solution. */
static bool warn_if_separated(un_fit *fit, const un_graph_solver *solver, const double *before) {
    const un_graph_problem *problem = solver->problem;
    const double *after = solver->now.x;
    const bool ran_off = has_run_off(solver);
    double farthest = MOST_FURTHER_MOVE;
    int64_t pair[2] = {0}, at = problem->n_fields;
    for (int64_t j = 0; j < problem->d; j++) {
        for (int64_t k = j + 1; k < problem->d; k++) {
            for (int64_t i = 0; i < problem->q * problem->q; i++, at++) {
                const double move = fabs(ran_off ? after[at] : after[at] - before[at]);
                if (move > farthest) {
                    farthest = move;
                    pair[0] = j;
                    pair[1] = k;
                }
            }
        }
    }
    if (pair[1] > 0)
        un_warn(fit->training.warnings, UNNORM_WARNING_SEPARABLE,
                "there is perfect separation: some combination of states never occurs, as with "
                "columns %" PRId64 " and %" PRId64
                ", so their coupling grows without bound and its "
                "size here is arbitrary; add a ridge or an l1 penalty",
                pair[0], pair[1]);
    return pair[1] > 0;
}

/* Solves twice, the second time more finely. */
static unnorm_status solve_and_check(un_fit *fit, un_graph_solver *solver, double tolerance,
                                     bool *separated) {
    /* A single row must be enough to keep the first solution from ending. */
    const double n = un_sample_size(solver->problem->view->dataset, UN_FOR_DIAGNOSIS);
    tolerance = fmax(fmin(tolerance, 0.01 / n), 1e-10);
    UN_TRY(un_solve_graph(fit, solver, tolerance));
    UN_ARENA(arena);
    double *before = un_vector(&arena, solver->problem->p);
    UN_TRY(arena.status);
    un_copy(solver->problem->p, solver->now.x, before);
    if (fit->report->stop == UNNORM_STOP_CONVERGED) {
        fit->max_iterations -= unnorm_report_iterations(fit->report);
        UN_TRY(un_solve_graph(fit, solver, FINER * tolerance));
        fit->report->stop = UNNORM_STOP_CONVERGED;
    }
    *separated = warn_if_separated(fit, solver, before);
    return UNNORM_OK;
}

/* The caller's tolerance decides the result, so the check carries on in a fit of its own. */
static unnorm_status check_beyond(const un_fit *fit, un_graph_solver *solver, bool *separated) {
    UN_ARENA(arena);
    double *result = un_vector(&arena, solver->problem->p);
    UN_TRY(arena.status);
    un_copy(solver->problem->p, solver->now.x, result);
    unnorm_estimator unwatched = *fit->estimator;
    unwatched.progress = NULL;
    un_fit further = *fit;
    further.estimator = &unwatched;
    UN_TRY(un_report_create(&further.report));
    further.report->stop = UNNORM_STOP_CONVERGED;
    const unnorm_status status = solve_and_check(&further, solver, DEFAULT_TOLERANCE, separated);
    unnorm_report_free(further.report);
    un_copy(solver->problem->p, result, solver->now.x);
    return status;
}

static unnorm_status solve_smooth(un_fit *fit, un_graph_solver *solver, double tolerance,
                                  bool *separated) {
    UN_TRY(un_graph_restart(solver));
    UN_TRY(un_report_record(fit->report, un_graph_objective(solver)));
    if (!is_penalized(solver) && isnan(fit->estimator->tolerance))
        return solve_and_check(fit, solver, tolerance, separated);
    UN_TRY(un_solve_graph(fit, solver, tolerance));
    return is_penalized(solver) || fit->report->stop == UNNORM_STOP_ITERATION_LIMIT
               ? UNNORM_OK
               : check_beyond(fit, solver, separated);
}

/* Only a ridge on the fields keeps that of a state which a column never takes from running off. */
static bool has_unseen_state(const un_graph_problem *problem, int64_t *column) {
    for (*column = 0; problem->ridge.fields == 0 && *column < problem->d; ++*column)
        if (problem->marginals.n_seen[*column] < un_max(problem->q, 2))
            return true;
    return false;
}

/* At the optimum, the mean probability of a state that never occurs is −ridge × its field. */
static void warn_of_unseen_mass(const un_fit *fit, const un_graph_problem *problem) {
    const double *fields = un_values(fit->model, problem->ops->array);
    for (int64_t j = 0; problem->q > 1 && j < problem->d; j++) {
        double mass = 0;
        for (int64_t i = j * problem->q; i < (j + 1) * problem->q; i++)
            mass -= problem->marginals.means[i] == 0 ? problem->ridge.fields * fields[i] : 0;
        if (mass > MOST_UNSEEN_MASS) {
            un_warn(fit->training.warnings, UNNORM_WARNING_MISMATCH,
                    "the ridge on the fields gives %.0f%% of the probability of column %" PRId64
                    " to categories that it never takes; lower that ridge, or give all columns "
                    "the same categories",
                    100 * mass, j);
            return;
        }
    }
}

static un_ridge ridge_of(const un_fit *fit) {
    const un_pseudo_likelihood_options *options = un_pseudo_likelihood_of(fit);
    return (un_ridge){isnan(options->field_ridge) ? options->ridge : options->field_ridge,
                      options->ridge};
}

static unnorm_status find_information(un_fit *fit, un_arena *arena, un_information *found) {
    const unnorm_model *model = fit->model;
    UN_TRY(un_information_open(fit, arena, found));
    UN_TRY(model->kind->graph(model)->information(model, fit->training.view->dataset, ridge_of(fit),
                                                  found));
    return un_hold_in_information(model, found);
}

unnorm_status un_graph_optimism(un_fit *fit) {
    UN_TRY(un_check_criterion_size(fit->model, UN_MOST_COVARIANCE_SIDE));
    UN_ARENA(arena);
    un_information found;
    UN_TRY(find_information(fit, &arena, &found));
    return un_find_optimism(fit, &found, 0);
}

static unnorm_status add_standard_errors(un_fit *fit, const un_graph_problem *problem) {
    const unnorm_when when = un_pseudo_likelihood_of(fit)->standard_errors;
    if (when == UNNORM_NEVER || (when == UNNORM_WHEN_CHEAP && problem->p > MOST_CHEAP_PARAMETERS))
        return UNNORM_OK;
    if (problem->p > MOST_PARAMETERS_WITH_ERRORS) {
        un_warn_unused(fit->training.warnings, "asking for standard errors",
                       "there are over 6,000 coefficients");
        return UNNORM_OK;
    }
    UN_ARENA(arena);
    un_information found;
    UN_TRY(find_information(fit, &arena, &found));
    bool definite = false;
    UN_TRY(un_make_sandwich(fit, &found, &definite));
    UN_TRY(un_keep_sample_size(fit, found.groups));
    const double n = un_sample_size(problem->view->dataset, UN_FOR_INFERENCE);
    un_scale(found.p * found.p, definite ? 1 / n : NAN, found.covariance);
    return fit->model->kind->quadratic->keep_errors(fit->model, found.covariance);
}

static unnorm_status solve(un_fit *fit, const un_graph_problem *problem, bool *separated) {
    UN_ARENA(arena);
    un_graph_solver solver;
    UN_TRY(un_graph_solver_open(problem, &arena, &solver));
    un_copy(problem->p, un_values(fit->model, problem->ops->array), solver.now.x);
    if (fit->default_start)
        un_copy(problem->n_fields, problem->marginals.fields, solver.now.x);
    un_shift_fields(problem, solver.now.x + problem->n_fields, 1, solver.now.x);
    const double asked = fit->estimator->tolerance;
    const double tolerance = isnan(asked) ? DEFAULT_TOLERANCE : fmax(asked, 1e-13);
    fit->report->stop = UNNORM_STOP_CONVERGED;
    const unnorm_status status = un_pseudo_likelihood_of(fit)->l1.count > 0
                                     ? un_follow_graph_path(fit, &solver, tolerance)
                                     : solve_smooth(fit, &solver, tolerance, separated);
    adopt(fit, problem, solver.now.x);
    if (problem->ops->fix_gauge)
        problem->ops->fix_gauge(fit->model, !is_penalized(&solver),
                                un_values(fit->model, problem->ops->array));
    return fit->report->trace_length > 0 ? un_fit_absorb_cancellation(fit, status) : status;
}

unnorm_status un_fit_graph(un_fit *fit) {
    const un_pseudo_likelihood_options *options = un_pseudo_likelihood_of(fit);
    un_view view =
        fit->model->kind->graph(fit->model)->view(fit->training.view->dataset, UNNORM_DOUBLE);
    un_graph_problem problem;
    UN_TRY(un_view_cache(&view, fit->arena));
    UN_TRY(un_graph_problem_open(fit->model, &view, ridge_of(fit), fit->arena, &problem));
    bool separated = false;
    int64_t column = 0;
    const bool unseen = has_unseen_state(&problem, &column);
    if (unseen && problem.q > 1)
        un_warn(fit->training.warnings, UNNORM_WARNING_NOT_IDENTIFIED,
                "column %" PRId64
                " never takes some category, so the data cannot tell how unlikely "
                "that is, and its field is arbitrary; add a ridge",
                column);
    UN_TRY(solve(fit, &problem, &separated));
    if (fit->report->stop == UNNORM_STOP_CONVERGED)
        warn_of_unseen_mass(fit, &problem);
    if (separated || unseen || options->l1.count > 0 || fit->report->stop != UNNORM_STOP_CONVERGED)
        return UNNORM_OK;
    return un_fit_absorb_cancellation(fit, add_standard_errors(fit, &problem));
}
