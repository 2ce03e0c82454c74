/* Rows of the data are the usual start. They are a poor one where they are nearly parallel, as when
 * the columns have large means or unlike units, so the principal atoms compete with them. With few
 * atoms the local minima differ most, and a small problem takes the best of several short runs. */
#include "models/sparse/start.h"

#include <math.h>

#include "models/sparse/atoms.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "stats/moments.h"
#include "stats/scatter.h"

enum {
    MOST_PRINCIPAL_COLUMNS = 512, /* Beyond this, E xxᵀ may cost more than a fit. */
    MOST_REDRAWN_ATOMS = 16,
    ENOUGH_AGREEING = 3, /* Starts that end at the least cost. */
    FEWEST_DRAWS = 4,
    MOST_DRAWS = 10,
    REDRAWN_ONE_IN = 3,
    FEWEST_RUN_STEPS = 20,
    LONE_DRAW_STEPS = 50,
    MOST_RUN_STEPS = 100,
    FINAL_LENGTH = 5 /* The steps of the two longer runs, as a multiple of those of a draw. */
};

/* For one start: steps times rows times atoms times columns. */
static const double RUN_BUDGET = 3e6;

/* Rows times atoms times columns. Beyond this, starts are compared as they stand. */
static const double LARGEST_STEP = 1e7;

/* A start has converged once a step gains less than this times α². */
static const double LEAST_GAIN = 1e-4;

/* Starts agree if their costs differ by less than this times α². */
static const double AGREEMENT = 5e-3;

/* Atoms are nearly parallel if their cosines with the first have this mean size. */
static const double PARALLEL = 0.5;

typedef struct plan {
    int64_t n_steps; /* For each draw. */
    double n_draws;  /* The most, whole and then in part. One is always made. */
} plan;

typedef struct search {
    unnorm_model *model;
    un_training *training;
    const un_minibatches *batches;
    int64_t length, n_steps;
    double *means, *plain, *before;
    double *best, least_cost;
    double own_cost; /* The least of the start in hand. */
    int n_agreeing;
} search;

/* Replaces the atoms by the leading eigenvectors of E xxᵀ, as far as the rows span them. These
 * minimise the cost as α → 0. */
static unnorm_status take_principal_atoms(unnorm_model *model, un_dataset *dataset) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[SPARSE_N_COMPONENTS];
    double *atoms = un_values(model, SPARSE_ATOMS), rest = 0;
    UN_ARENA(arena);
    const un_scatter moments = {
        .n_cols = d, .mean = un_vector(&arena, d), .matrix = un_matrix(&arena, d, d)};
    UN_TRY(arena.status);
    UN_TRY(un_covariance(dataset, moments.mean, moments.matrix));
    un_gemm_f64(UN_A_BT, d, d, 1, moments.mean, moments.mean, 1, moments.matrix);
    un_axes found = {0};
    if (isfinite(un_largest(d * d, moments.matrix)))
        UN_TRY(un_scatter_axes(&moments, NULL, k, &arena, &found, &rest));
    if (found.rank > 0)
        un_copy(un_min(k, found.rank) * d, found.axes, atoms);
    return UNNORM_OK;
}

/* Every process goes on with rank 0's atoms and cost. Atoms that are the best so far are kept. */
static unnorm_status measure(search *s, bool learning, double *cost) {
    un_communicator *comm = &s->training->view->dataset->comm;
    double *atoms = un_values(s->model, SPARSE_ATOMS);
    UN_TRY(un_comm_broadcast(comm, atoms, s->length));
    UN_TRY(s->batches ? un_minibatches_measure(s->batches, s->model, s->training, s->means)
                      : un_sparse_expect(s->model, s->training->view, learning, s->means));
    *cost = s->means[0];
    UN_TRY(un_comm_broadcast(comm, cost, 1));
    s->own_cost = fmin(s->own_cost, *cost);
    if (*cost < s->least_cost * (1 - 1e-10)) {
        s->least_cost = *cost;
        un_copy(s->length, atoms, s->best);
    }
    return UNNORM_OK;
}

/* Over-relaxed EM (Salakhutdinov and Roweis 2003): steps grow while the cost falls, and one that
 * raises it gives way to the plain step. */
static unnorm_status descend(search *s) {
    const int64_t d = s->model->sizes[UN_N_FEATURES];
    const un_code_means means = un_code_means_in(s->means, s->length / d, true);
    double *atoms = un_values(s->model, SPARSE_ATOMS), cost = 0, last = INFINITY, relaxation = 0;
    for (int64_t step = 0; step < s->n_steps; step++) {
        UN_TRY(measure(s, true, &cost));
        if (!(cost < last)) {
            if (relaxation <= 1)
                return UNNORM_OK;
            un_copy(s->length, s->plain, atoms);
            relaxation = fmax(relaxation / 9, 1) / 2;
            continue;
        }
        if (last - cost < LEAST_GAIN * pow(un_sparse_threshold(s->model), 2))
            return UNNORM_OK;
        last = cost;
        relaxation = fmax(2 * relaxation, 1);
        un_copy(s->length, atoms, s->before);
        UN_TRY(un_update_atoms(s->model, &means, 1));
        un_copy(s->length, atoms, s->plain);
        un_scale(s->length, relaxation, atoms);
        un_add_scaled(s->length, 1 - relaxation, s->before, atoms);
        for (double *atom = atoms; atom < atoms + s->length; atom += d)
            un_make_atom(s->model, atom);
    }
    return measure(s, false, &cost);
}

/* Compares a short run from the model's atoms with the best so far. */
static unnorm_status run(search *s) {
    const double to_beat = s->least_cost,
                 margin = AGREEMENT * pow(un_sparse_threshold(s->model), 2);
    s->own_cost = INFINITY;
    UN_TRY(descend(s));
    if (s->own_cost < to_beat - margin)
        s->n_agreeing = 0;
    s->n_agreeing += s->own_cost <= to_beat + margin;
    return UNNORM_OK;
}

/* The principal atoms lie near a saddle, which they leave slowly, so a short run misjudges them.
 * They and the best draw both run for longer. */
static unnorm_status run_longer(search *s) {
    const int64_t usual = s->n_steps;
    un_copy(s->length, s->best, un_values(s->model, SPARSE_ATOMS));
    s->n_steps = (FINAL_LENGTH - 1) * usual;
    if (usual > 0)
        UN_TRY(descend(s));
    s->n_steps = FINAL_LENGTH * usual;
    UN_TRY(take_principal_atoms(s->model, s->training->view->dataset));
    UN_TRY(run(s));
    s->n_steps = usual;
    return UNNORM_OK;
}

/* The best atoms so far, with rows in place of a share of them that differs from turn to turn. */
static unnorm_status redraw_some(search *s, int turn) {
    const int64_t d = s->model->sizes[UN_N_FEATURES], k = s->length / d;
    const int64_t period = un_min(k, REDRAWN_ONE_IN);
    UN_TRY(un_start_atoms(s->model, s->training));
    for (int64_t a = 0; a < k; a++)
        if (a % period != turn % period)
            un_copy(d, s->best + a * d, un_values(s->model, SPARSE_ATOMS) + a * d);
    return UNNORM_OK;
}

static bool are_nearly_parallel(int64_t k, int64_t d, const double *atoms) {
    double sum = 0;
    for (int64_t a = 1; a < k; a++)
        sum += fabs(un_dot(d, atoms, atoms + a * d));
    return sum >= PARALLEL * (double)(k - 1);
}

/* A fit that is allowed few iterations is not kept waiting for a long search. */
static plan plan_search(const unnorm_model *model, const un_training *training, bool has_batches) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[SPARSE_N_COMPONENTS];
    const double step = un_sample_size(training->view->dataset, UN_FOR_DIAGNOSIS) * (double)(k * d);
    if (has_batches || un_choice(model, SPARSE_PRIOR) != SPARSE_LAPLACE || step > LARGEST_STEP)
        return (plan){0};
    const double affordable = RUN_BUDGET / step;
    const bool allows_long_runs = training->max_iterations >= MOST_RUN_STEPS;
    if (k > MOST_REDRAWN_ATOMS || affordable < FEWEST_RUN_STEPS)
        return (plan){.n_steps = allows_long_runs ? LONE_DRAW_STEPS : 0};
    return (plan){.n_steps = (int64_t)fmin(affordable, MOST_RUN_STEPS),
                  .n_draws = fmin(FEWEST_DRAWS * fmax(affordable / MOST_RUN_STEPS, 1), MOST_DRAWS)};
}

unnorm_status un_choose_atoms(unnorm_model *model, un_training *training,
                              const un_minibatches *batches) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[SPARSE_N_COMPONENTS];
    UN_TRY(un_start_atoms(model, training));
    if (k > d || d > MOST_PRINCIPAL_COLUMNS || un_choice(model, SPARSE_CODE_SIGNS) ||
        un_choice(model, SPARSE_ATOM_SIGNS))
        return UNNORM_OK;
    const plan p = plan_search(model, training, batches != NULL);
    if (p.n_steps == 0 && !are_nearly_parallel(k, d, un_values(model, SPARSE_ATOMS)))
        return UNNORM_OK;
    UN_ARENA(arena);
    search s = {.model = model,
                .training = training,
                .batches = batches,
                .length = k * d,
                .n_steps = p.n_steps,
                .means = un_vector(&arena, un_code_means_length(d, k, true)),
                .plain = un_matrix(&arena, k, d),
                .before = un_matrix(&arena, k, d),
                .best = un_matrix(&arena, k, d),
                .least_cost = INFINITY};
    UN_TRY(arena.status);
    un_copy(k * d, un_values(model, SPARSE_ATOMS), s.best);
    UN_TRY(run(&s));
    for (int draw = 1; draw < p.n_draws && s.n_agreeing < ENOUGH_AGREEING; draw++) {
        UN_TRY(un_start_atoms(model, training));
        UN_TRY(run(&s));
    }
    UN_TRY(run_longer(&s));
    for (int draw = 0; draw < p.n_draws && s.n_agreeing < ENOUGH_AGREEING; draw++) {
        UN_TRY(redraw_some(&s, draw));
        UN_TRY(run(&s));
    }
    un_copy(k * d, s.best, un_values(model, SPARSE_ATOMS));
    return UNNORM_OK;
}
