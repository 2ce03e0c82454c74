/* Stochastic approximation with averaged iterates (Polyak and Juditsky 1992). The model holds the
 * average of the later iterations, while the chains follow an iterate that goes on moving.
 *
 * Every process runs the same chains, and they exchange only between iterations. */
#include "core/parameters.h"
#include "estimators/contrastive_divergence/contrastive_divergence.h"
#include "estimators/sandwich.h"
#include "numeric/dense.h"

static const double FIRST_RATE = 0.5;
static const double TOLERANCE_FOR_NEWTON = 0.1, TOLERANCE_FOR_ADAM = 0.25;

/* A step is shortened until it changes the chains' log-density by a deviation below this. */
static const double MOST_CHANGE = 0.5;

/* In the data's widths. Chains beyond the first reach must have ceased to spread before a fit can
 * end, and those beyond the second have run off. */
static const double SUSPECT_REACH = 2, MOST_SPREADING = 1.1, FARTHEST_REACH = 50;

enum {
    MOST_SHORTENINGS = 12,
    ITERATIONS_BEFORE_SUMS = 2,
    LEAST_AVERAGED = 6,
    ITERATIONS_TO_MIX = 20,
    MOST_RUNS_OFF = 3,
    MOST_BLOCKED_ITERATIONS = 20,
    MOST_PARAMETERS_FOR_ERRORS = 40,
    DRAWS_FOR_ERRORS = 1 << 15
};

/* Consecutive iterations: the mean of their mean points, and after it that of their gradients. */
typedef struct block {
    double count;
    double *means;
    double scatter; /* Σ |x − mean|², in the metric F. */
    double reach;   /* The chains' mean. */
} block;

typedef struct problem {
    un_fit *fit;
    un_population population;
    un_descent descent;
    un_metric metric;
    double *x, *gradient, *step, *trial;
    block latest, newer, older, window; /* The window joins the newer to the older. */
    int64_t n_done, n_since_restart, n_runs_off;
    int64_t n_blocked;      /* Successive steps that would have left the normalisable models, */
    const char *divergence; /* and why the last would. */
    bool has_exact_loss;
} problem;

static un_communicator *comm_of(const problem *s) {
    return &s->fit->training.view->dataset->comm;
}

static unnorm_status contrast(void *context, double *value, double *gradient) {
    const problem *s = context;
    const un_population *p = &s->population;
    *value = 0;
    un_fill(un_n_parameters(s->fit->model), 0, gradient);
    UN_TRY(un_add_mean_gradient(s->fit->model, p->batch, NULL, p->n_pairs, -1, gradient));
    return un_add_mean_gradient(s->fit->model, p->positions, NULL, 2 * p->n_pairs, 1, gradient);
}

static unnorm_status find_gradient(problem *s) {
    UN_TRY(un_descent_evaluate(&s->descent, NULL, s->x, &(double){0}, s->gradient));
    if (!isfinite(un_largest(s->descent.n, s->gradient)))
        return UN_FAIL(UNNORM_ERROR_NUMERIC,
                       "the gradient of the log-density is not finite at some row or chain; "
                       "declare the domain on which it is");
    return UNNORM_OK;
}

/* Puts x in the model and the chains. The change is infinite if x cannot be normalised. */
static unnorm_status move_to(problem *s, const double *x, double *change) {
    const char *divergence = NULL;
    un_descent_unpack(&s->descent, x);
    UN_TRY(un_cd_find_divergence(s->fit->model, &divergence));
    s->divergence = divergence ? divergence : s->divergence;
    *change = INFINITY;
    return divergence ? UNNORM_OK : un_population_follow(&s->population, change);
}

static unnorm_status take_step(problem *s) {
    const int64_t n = s->descent.n;
    un_metric_step(&s->metric, s->gradient, FIRST_RATE / sqrt(1 + (double)s->n_done / 4), s->step);
    double change = 0;
    for (int i = 0; i < MOST_SHORTENINGS; i++) {
        un_copy(n, s->x, s->trial);
        un_add_scaled(n, 1, s->step, s->trial);
        UN_TRY(move_to(s, s->trial, &change));
        if (i == 0)
            s->n_blocked = isinf(change) && s->divergence ? s->n_blocked + 1 : 0;
        if (change <= MOST_CHANGE) {
            un_copy(n, s->trial, s->x);
            return UNNORM_OK;
        }
        un_scale(n, isfinite(change) ? 0.8 * MOST_CHANGE / change : 0.25, s->step);
    }
    return move_to(s, s->x, &change);
}

static unnorm_status take_steps(problem *s) {
    const int64_t n = s->descent.n, n_steps = s->population.n_steps;
    un_fill(2 * n, 0, s->latest.means);
    UN_TRY(move_to(s, s->x, &(double){0}));
    for (int64_t i = 0; i < n_steps; i++) {
        UN_TRY(un_population_advance(&s->population, i));
        UN_TRY(find_gradient(s));
        if (i == 0)
            UN_TRY(un_metric_update(&s->metric, s->x, s->gradient));
        un_add_scaled(n, 1 / (double)n_steps, s->x, s->latest.means);
        un_add_scaled(n, 1 / (double)n_steps, s->gradient, s->latest.means + n);
        UN_TRY(take_step(s));
    }
    return UNNORM_OK;
}

static void join(const problem *s, const block *from, block *to) {
    const int64_t n = s->descent.n;
    if (from->count == 0)
        return;
    const double share = from->count / (from->count + to->count);
    un_copy(n, from->means, s->step);
    un_add_scaled(n, -1, to->means, s->step);
    to->scatter += from->scatter + to->count * share * un_metric_of_move(&s->metric, s->step);
    to->count += from->count;
    to->reach += share * (from->reach - to->reach);
    un_scale(2 * n, 1 - share, to->means);
    un_add_scaled(2 * n, share, from->means, to->means);
}

static void empty(block *b) {
    b->count = b->scatter = 0;
}

/* The window holds between a half and three quarters of the iterations, and never the first. */
static void add_to_window(problem *s) {
    s->n_since_restart++;
    join(s, &s->latest, &s->newer);
    empty(&s->window);
    join(s, &s->older, &s->window);
    join(s, &s->newer, &s->window);
    if (2 * s->newer.count >= (double)s->n_since_restart) {
        empty(&s->older);
        if (s->n_since_restart > 1)
            join(s, &s->newer, &s->older);
        empty(&s->newer);
    }
}

/* These are per parameter, and times the number of rows they are in squared standard errors. */
typedef struct shortfall {
    double error; /* The Monte Carlo variance of the window's mean point. */
    double slope; /* gᵀF⁻¹g, for its mean gradient. */
    double drift; /* What the loss has fallen by since that point, four times over. */
} shortfall;

/* A diagonal F cannot tell which moves change nothing, so there the error is that of independent
 * draws. It also understates the slope along a narrow valley, which the drift does not. */
static shortfall find_shortfall(const problem *s) {
    const block *w = &s->window;
    const int64_t n = s->descent.n;
    const double *gradient = w->means + n, p = (double)n;
    const double n_draws = w->count * (double)(2 * s->population.n_pairs * s->population.n_steps);
    shortfall found = {1 / n_draws, un_metric_of_gradient(&s->metric, gradient) / p};
    if (s->metric.is_full)
        found.error = fmax(found.error, w->scatter / (w->count * (w->count - 1) * p));
    else
        found.drift =
            4 * (un_dot(n, gradient, w->means) - un_dot(n, gradient, s->latest.means)) / p;
    return found;
}

static bool has_converged(const problem *s) {
    if (s->window.count < LEAST_AVERAGED ||
        s->latest.reach > fmax(SUSPECT_REACH, MOST_SPREADING * s->window.reach))
        return false;
    const double asked = s->fit->estimator->tolerance;
    const double tolerance = !isnan(asked)       ? asked
                             : s->metric.is_full ? TOLERANCE_FOR_NEWTON
                                                 : TOLERANCE_FOR_ADAM;
    const double n_rows = un_sample_size(s->fit->training.view->dataset, UN_FOR_DIAGNOSIS);
    const shortfall found = find_shortfall(s);
    return n_rows * fmax(found.error, fmax(found.slope, found.drift)) <= tolerance * tolerance &&
           (s->metric.is_full || found.slope <= found.error);
}

/* Of the model as it stands, whose gradient this is. */
static unnorm_status find_objective(const problem *s, const double *gradient, double *objective) {
    *objective = un_metric_of_gradient(&s->metric, gradient) / 2;
    if (s->has_exact_loss)
        UN_TRY(un_cd_exact_loss(s->fit, objective));
    return un_comm_broadcast(comm_of(s), objective, 1);
}

static unnorm_status restart_chains(problem *s) {
    s->n_since_restart = 0;
    empty(&s->newer);
    empty(&s->older);
    un_copy(s->descent.n, s->window.means, s->x);
    s->metric.n_updates = 0;
    UN_TRY(move_to(s, s->x, &(double){0}));
    return un_population_burn_in(&s->population);
}

static unnorm_status run_iteration(problem *s, bool *ran_off) {
    UN_TRY(un_population_draw(&s->population));
    UN_TRY(un_comm_check(comm_of(s), take_steps(s)));
    s->latest.reach = un_population_reach(&s->population);
    UN_TRY(un_comm_broadcast(comm_of(s), &s->latest.reach, 1));
    UN_TRY(un_comm_broadcast(comm_of(s), s->x, s->descent.n));
    UN_TRY(un_comm_broadcast(comm_of(s), s->latest.means, 2 * s->descent.n));
    s->n_done++;
    add_to_window(s);
    *ran_off = s->latest.reach > FARTHEST_REACH;
    if (*ran_off)
        UN_TRY(un_comm_check(comm_of(s), restart_chains(s)));
    double objective = 0;
    un_descent_unpack(&s->descent, s->window.means);
    UN_TRY(find_objective(s, s->window.means + s->descent.n, &objective));
    return un_fit_progress(s->fit, objective);
}

static unnorm_status judge(problem *s, bool ran_off, unnorm_stop *stop) {
    un_warnings *warnings = s->fit->training.warnings;
    const bool is_last = s->n_done == s->fit->max_iterations;
    s->n_runs_off += ran_off;
    if (ran_off && (s->n_runs_off == MOST_RUNS_OFF || is_last)) {
        un_warn(warnings, UNNORM_WARNING_NOT_NORMALIZABLE,
                "the chains ran off far beyond the data, so the fitted model probably cannot be "
                "normalised; give it tails that fall, bound its parameters, or declare its domain");
        *stop = UNNORM_STOP_STALLED;
    }
    if (ran_off)
        return UNNORM_OK;
    const bool must_mix =
        un_cd_options_of(s->fit)->persistent && s->n_since_restart >= LEAST_AVERAGED;
    double verdicts[] = {has_converged(s),
                         must_mix ? (double)un_population_unmixed_column(&s->population) : -1,
                         s->n_blocked >= MOST_BLOCKED_ITERATIONS * s->population.n_steps};
    UN_TRY(un_comm_broadcast(comm_of(s), verdicts, UN_COUNT(verdicts)));
    const bool converged = verdicts[0] != 0, mixed = verdicts[1] < 0, blocked = verdicts[2] != 0;
    if (converged && mixed) {
        *stop = UNNORM_STOP_CONVERGED;
    } else if (!mixed && (s->n_since_restart >= ITERATIONS_TO_MIX || is_last)) {
        un_warn(warnings, UNNORM_WARNING_NOT_CONVERGED,
                "the chains do not mix: in the model's coordinate %.0f they stay near where they "
                "began, so the weights of separate modes are not determined; take more "
                "transitions for each step, or use NCE",
                verdicts[1]);
        *stop = UNNORM_STOP_STALLED;
    } else if (blocked) {
        un_warn(
            warnings, UNNORM_WARNING_NOT_CONVERGED,
            "the likelihood may have no maximum in this family, as when the data's tails are too "
            "heavy for it: the steps keep leading to a model that cannot be normalised, "
            "because %s",
            s->divergence ? s->divergence : "Z is infinite");
        *stop = UNNORM_STOP_STALLED;
    }
    return UNNORM_OK;
}

static unnorm_status iterate(problem *s, bool *can_sum) {
    unnorm_stop stop = UNNORM_STOP_ITERATION_LIMIT;
    while (stop == UNNORM_STOP_ITERATION_LIMIT && s->n_done < s->fit->max_iterations) {
        bool ran_off = false;
        UN_TRY(run_iteration(s, &ran_off));
        if (can_sum && s->has_exact_loss && s->n_done >= ITERATIONS_BEFORE_SUMS)
            UN_TRY(un_cd_can_sum(s->fit, can_sum));
        if (can_sum && *can_sum)
            break;
        UN_TRY(judge(s, ran_off, &stop));
    }
    s->fit->report->stop = stop;
    return UNNORM_OK;
}

static unnorm_status collect_draws(problem *s, int64_t n_batches, double *rows) {
    const int64_t length = 2 * s->population.n_pairs * s->population.chains.m;
    UN_TRY(move_to(s, s->window.means, &(double){0}));
    for (int64_t i = 0; i < n_batches; i++) {
        UN_TRY(un_population_advance(&s->population, i));
        un_copy(length, s->population.positions, rows + i * length);
    }
    return UNNORM_OK;
}

static unnorm_status find_errors(problem *s) {
    const un_population *p = &s->population;
    if (s->fit->report->stop != UNNORM_STOP_CONVERGED || !un_cd_options_of(s->fit)->persistent ||
        p->is_conditional || s->descent.n > MOST_PARAMETERS_FOR_ERRORS ||
        un_sandwich_obstacle(s->fit))
        return UNNORM_OK;
    const int64_t n_batches = un_divide_up(DRAWS_FOR_ERRORS, 2 * p->n_pairs);
    const int64_t n_rows = n_batches * 2 * p->n_pairs;
    double *rows = un_matrix(s->fit->arena, n_rows, p->chains.m);
    UN_TRY(s->fit->arena->status);
    UN_TRY(un_comm_check(comm_of(s), collect_draws(s, n_batches, rows)));
    UN_TRY(un_comm_broadcast(comm_of(s), rows, n_rows * p->chains.m));
    return un_cd_errors_from_draws(s->fit, rows, n_rows);
}

static unnorm_status measure_start(problem *s) {
    UN_TRY(move_to(s, s->x, &(double){0}));
    UN_TRY(un_population_burn_in(&s->population));
    UN_TRY(find_gradient(s));
    UN_TRY(un_metric_update(&s->metric, s->x, s->gradient));
    /* This gives a diagonal F its first values. */
    un_metric_step(&s->metric, s->gradient, 0, s->step);
    un_descent_unpack(&s->descent, s->x);
    return UNNORM_OK;
}

static unnorm_status begin(problem *s) {
    const int64_t n = s->descent.n;
    un_arena *arena = s->fit->arena;
    double **vectors[] = {&s->x, &s->gradient, &s->step, &s->trial};
    block *blocks[] = {&s->latest, &s->newer, &s->older, &s->window};
    for (int i = 0; i < UN_COUNT(vectors); i++)
        *vectors[i] = un_vector(arena, n);
    for (int i = 0; i < UN_COUNT(blocks); i++)
        blocks[i]->means = un_matrix(arena, 2, n);
    UN_TRY(un_metric_open(&s->metric, &s->descent, &s->population, arena));
    UN_TRY(un_descent_agree(&s->descent, s->descent.packed, n));
    un_copy(n, s->descent.packed, s->x);
    un_copy(n, s->x, s->window.means);
    s->latest.count = 1;
    UN_TRY(un_comm_check(comm_of(s), measure_start(s)));
    double objective = 0;
    UN_TRY(un_cd_exact_loss(s->fit, &objective));
    UN_TRY(un_comm_broadcast(comm_of(s), &objective, 1));
    s->has_exact_loss = isfinite(objective);
    if (!s->has_exact_loss)
        UN_TRY(find_objective(s, s->gradient, &objective));
    return un_report_record(s->fit->report, objective);
}

unnorm_status un_cd_iterate(un_fit *fit, bool *can_sum) {
    UN_ARENA(energy_arena);
    UN_ARENA(preconditioner_arena);
    problem s = {.fit = fit};
    const un_loss loss = {.context = &s, .evaluate = contrast};
    UN_TRY(un_descent_start(&s.descent, fit, &loss, fit->model->kind->optimizer, fit->arena,
                            &preconditioner_arena));
    if (s.descent.n == 0) {
        double objective = 0;
        UN_TRY(un_cd_exact_loss(fit, &objective));
        fit->report->stop = UNNORM_STOP_CONVERGED;
        return un_report_record(fit->report, isnan(objective) ? 0 : objective);
    }
    UN_TRY(un_population_open(&s.population, fit, &energy_arena));
    UN_TRY(begin(&s));
    const unnorm_status status = iterate(&s, can_sum);
    un_descent_unpack(&s.descent, s.window.means);
    return un_fit_absorb_cancellation(fit, status == UNNORM_OK ? find_errors(&s) : status);
}
