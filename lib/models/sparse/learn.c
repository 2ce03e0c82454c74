/* Learning the atoms, as EM whose E-step finds the most probable causes. */
#include <float.h>
#include <math.h>

#include "models/online.h"
#include "models/sparse/atoms.h"
#include "models/sparse/minibatch.h"
#include "models/sparse/start.h"
#include "numeric/dense.h"

enum {
    SWEEPS = 3 /* Of a full batch's M-step. */
};

/* Of Σv², where the codes are sparse. */
static const double USUAL_PENALTY_SHARE = 0.1;

typedef struct learner {
    bool *redundant;
    int64_t n_starts, n_replaced;
    int64_t n_left_redundant; /* For want of a row to use them. A trial that adds to these is
                                 dropped. */
    bool online;
    /* A start may be at a minimum already, but a fit takes at least one step. Nor does it end on a
     * step of the warm-up, which minimises another cost. */
    bool must_go_on;
    un_minibatches batches;
} learner;

static void warn_if_set(const unnorm_model *model, int option, const char *name, const char *reason,
                        un_warnings *warnings) {
    if (model->options[option] != model->kind->options[option].initial)
        un_warn_unused(warnings, name, reason);
}

static void warn_of_unused_options(const unnorm_model *model, un_warnings *warnings) {
    if (un_choice(model, SPARSE_PRIOR) != SPARSE_CAUCHY)
        warn_if_set(model, SPARSE_CAUCHY_SCALE, "'cauchy_scale'", "the prior is not 'cauchy'",
                    warnings);
    if (un_choice(model, SPARSE_ENCODER)) {
        warn_if_set(model, SPARSE_ENCODER_ALPHA, "the encoder's alpha", "'omp' has no penalty",
                    warnings);
        return;
    }
    const char *reason = "the encoder is not 'omp'";
    warn_if_set(model, SPARSE_N_NONZERO, "the number of nonzero codes", reason, warnings);
    warn_if_set(model, SPARSE_RESIDUAL, "the limit on the residual", reason, warnings);
}

static unnorm_status open(unnorm_model *model, un_training *training, un_arena *arena,
                          void **state) {
    const int64_t d = model->sizes[UN_N_FEATURES];
    warn_of_unused_options(model, training->warnings);
    if (!model->sizes[SPARSE_N_COMPONENTS])
        UN_TRY(un_set_size(model, SPARSE_N_COMPONENTS, d));
    const int64_t k = model->sizes[SPARSE_N_COMPONENTS];
    const bool learning = !un_is_fixed(model, SPARSE_ATOMS);
    /* The statistics will outweigh all else, so nothing is filled unless they fit. */
    UN_TRY(un_check_memory(un_times(un_code_means_length(d, k, learning), sizeof(double)), 0));
    learner *l = *state = un_take(arena, 1, sizeof *l);
    UN_TRY(arena->status);
    l->redundant = un_take(arena, k, sizeof *l->redundant);
    l->online = learning && training->batch_size > 0;
    UN_TRY(arena->status);
    return l->online ? un_minibatches_open(model, training, arena, &l->batches) : UNNORM_OK;
}

static bool project(void *state, unnorm_model *model) {
    (void)state;
    bool all = true;
    for (int64_t a = 0; a < model->sizes[SPARSE_N_COMPONENTS]; a++)
        all &=
            un_make_atom(model, un_values(model, SPARSE_ATOMS) + a * model->sizes[UN_N_FEATURES]);
    return all;
}

static unnorm_status start(void *state, unnorm_model *model, un_training *training) {
    learner *l = state;
    l->n_replaced = 0;
    l->must_go_on = !l->online && !un_values(model, SPARSE_ATOMS);
    un_minibatches_restart(&l->batches, model);
    if (!un_values(model, SPARSE_ATOMS))
        return l->n_starts++ == 0 ? un_choose_atoms(model, training, l->online ? &l->batches : NULL)
                                  : un_start_atoms(model, training);
    if (!un_is_fixed(model, SPARSE_ATOMS))
        project(state, model);
    return UNNORM_OK;
}

unnorm_status un_sparse_describe(unnorm_model *model, double *statistics, int64_t n_replaced) {
    const int64_t k = model->sizes[SPARSE_N_COMPONENTS];
    const un_code_means means = un_code_means_in(statistics, k, false);
    if (!isfinite(un_largest(un_code_means_length(0, k, false), statistics)))
        return UN_FAIL(UNNORM_ERROR_NUMERIC, "the cost of the codes overflows; rescale the data");
    for (int array = SPARSE_USAGE; array <= SPARSE_N_REPLACED; array++)
        UN_TRY(un_make_array(model, array));
    un_copy(k, means.usage, un_values(model, SPARSE_USAGE));
    for (int64_t a = 0; a < k; a++)
        un_values(model, SPARSE_CODE_SCALES)[a] = sqrt(means.squares[a]);
    *un_values(model, SPARSE_NOISE) =
        *means.n_observed > 0 ? *means.squared_error / *means.n_observed : 0;
    *un_values(model, SPARSE_N_REPLACED) = (double)n_replaced;
    return UNNORM_OK;
}

static unnorm_status reseed(void *state, unnorm_model *model, un_training *training,
                            un_em_step *step) {
    learner *l = state;
    const int64_t k = model->sizes[SPARSE_N_COMPONENTS];
    int64_t n_redundant = 0, n_replaced = 0;
    for (int64_t a = 0; a < k; a++)
        n_redundant += l->redundant[a];
    step->degenerate = n_redundant > 0;
    if (step->trial) {
        step->reseeded = n_redundant > l->n_left_redundant;
        return UNNORM_OK;
    }
    if (n_redundant > 0)
        UN_TRY(un_replace_atoms(model, training, l->redundant, &n_replaced));
    l->n_left_redundant = n_redundant - n_replaced;
    for (int64_t a = 0; l->online && a < k; a++)
        if (l->redundant[a])
            un_forget_atom(model, a, l->batches.running);
    l->n_replaced += n_replaced;
    step->reseeded = n_replaced > 0 || l->must_go_on;
    l->must_go_on = false;
    return UNNORM_OK;
}

/* A step holds the codes, so where the penalty is small beside Σv² it goes only about that share of
 * the way to a minimum. The tolerance on its gain must shrink to match. */
static double reach_of_step(const un_code_means *means, int64_t k) {
    const double penalty = *means->cost - *means->squared_error / 2;
    double squares = 0;
    for (int64_t a = 0; a < k; a++)
        squares += means->squares[a];
    return penalty > 0 ? fmin(1, penalty / squares / USUAL_PENALTY_SHARE) : 1;
}

static int64_t count_statistics(const void *state, const unnorm_model *model) {
    (void)state;
    return un_code_means_length(model->sizes[UN_N_FEATURES], model->sizes[SPARSE_N_COMPONENTS],
                                !un_is_fixed(model, SPARSE_ATOMS));
}

static void set_objective(double cost, const un_training *training, un_em_step *step) {
    const bool in_float = training->view->precision == UNNORM_FLOAT;
    step->objective = step->scale = cost;
    step->rounding = cost * (in_float ? FLT_EPSILON / 4 : 64 * DBL_EPSILON);
}

/* The statistics are a un_code_means. */
static unnorm_status expect(void *state, unnorm_model *model, un_training *training,
                            double *statistics, un_em_step *step) {
    const int64_t k = model->sizes[SPARSE_N_COMPONENTS];
    const un_code_means means = un_code_means_in(statistics, k, false);
    step->has_statistics = !step->last && !un_is_fixed(model, SPARSE_ATOMS);
    UN_TRY(un_sparse_expect(model, training->view, step->has_statistics, statistics));
    UN_TRY(un_sparse_describe(model, statistics, ((const learner *)state)->n_replaced));
    set_objective(*means.cost, training, step);
    if (model->options[SPARSE_ALPHA] > 0)
        step->scale *= reach_of_step(&means, k);
    return UNNORM_OK;
}

static unnorm_status maximize(void *state, unnorm_model *model, const double *statistics,
                              un_em_step *step) {
    const learner *l = state;
    const un_code_means means = /* Only read. */
        un_code_means_in((double *)statistics, model->sizes[SPARSE_N_COMPONENTS], true);
    UN_TRY(un_find_redundant_atoms(model, means.usage, l->redundant));
    un_atom_gradient(model, &means, step->gradient);
    step->has_gradient = true;
    return un_update_atoms(model, &means, SWEEPS);
}

static unnorm_status minibatch_step(void *state, unnorm_model *model, un_training *training,
                                    double *statistics, un_em_step *step) {
    learner *l = state;
    if (!l->online) /* The atoms are fixed. */
        return expect(l, model, training, statistics, step);
    const int64_t k = model->sizes[SPARSE_N_COMPONENTS];
    const un_code_means means = un_code_means_in(statistics, k, false);
    UN_TRY(un_minibatches_measure(&l->batches, model, training, statistics));
    UN_TRY(un_sparse_describe(model, statistics, l->n_replaced));
    set_objective(*means.cost, training, step);
    if (step->last)
        return UNNORM_OK;
    UN_TRY(un_find_redundant_atoms(model, means.usage, l->redundant));
    l->must_go_on = l->batches.is_warming_up;
    /* The fixed sample may miss a rare atom's rows, so the batches say which are unused. */
    UN_TRY(un_minibatches_learn(&l->batches, model, training, statistics));
    for (int64_t a = 0; a < k; a++)
        if (un_values(model, SPARSE_USAGE)[a] == 0)
            l->redundant[a] = means.usage[a] == 0;
    return reseed(l, model, training, step);
}

static unnorm_status finish(void *state, unnorm_model *model, un_training *training) {
    const int64_t k = model->sizes[SPARSE_N_COMPONENTS];
    const learner *l = state;
    int64_t n_unused = 0;
    for (int64_t a = 0; a < k; a++)
        n_unused += un_values(model, SPARSE_USAGE)[a] == 0;
    if (n_unused == k && un_sparse_threshold(model) > 0) {
        double largest = 0;
        UN_TRY(un_sparse_largest_alpha(model, training->view->dataset, &largest));
        un_warn(training->warnings, UNNORM_WARNING_COLLAPSED,
                "every code is zero at alpha = %g; the largest useful alpha for these atoms is %g",
                model->options[SPARSE_ALPHA], largest);
    } else if (n_unused > 0) {
        un_warn(training->warnings, UNNORM_WARNING_COLLAPSED,
                "%" PRId64 " of the %" PRId64
                " atoms are used by no row%s; ask for fewer, or lower alpha",
                n_unused, k, l->online ? " of the sample that measures the fit" : "");
    }
    return UNNORM_OK;
}

static unnorm_status objective(const unnorm_model *model, un_view *view, double *cost) {
    UN_ARENA(arena);
    double *means =
        un_vector(&arena, un_code_means_length(0, model->sizes[SPARSE_N_COMPONENTS], false));
    UN_TRY(arena.status);
    UN_TRY(un_sparse_expect(model, view, false, means));
    *cost = means[0];
    return UNNORM_OK;
}

const un_em_ops un_sparse_em = {.open = open,
                                .start = start,
                                .count_statistics = count_statistics,
                                .expect = expect,
                                .maximize = maximize,
                                .reseed = reseed,
                                .minibatch_step = minibatch_step,
                                .project = project,
                                .finish = finish,
                                .objective = objective,
                                .online = &un_sparse_online,
                                .tolerance = 1e-6,
                                .minibatch_tolerance = 1e-4};
