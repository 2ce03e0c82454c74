/* A mixture's start. Clusters depend on the columns' units, and no one choice of units suits all
 * data, so a coreset is clustered in several, and short runs of EM choose among the results. Any
 * steps that are left go to variants of the best, with two components merged and one split. */
#include "models/mixture/start.h"

#include <math.h>

#include "models/mixture/restrict.h"
#include "numeric/dense.h"

enum {
    LEAST_SAMPLE = 1024,
    ROWS_PER_COMPONENT = 48,
    AMPLE_SAMPLE = 4096,
    ROWS_PER_COLUMN = 8, /* Of each covariance matrix. */
    LEAST_CLUSTERINGS = 3,
    MOST_CLUSTERINGS = 14,
    MOST_TRIES = 8,
    VARIANTS_PER_ROUND = 3,
    PATIENCE = 4, /* Rounds in which no variant gains, if steps are cheap. */
    STEPS_PER_CANDIDATE = 14,
    LEAST_ITERATIONS_TO_SEARCH = 20 /* A fit with a lower limit is meant to be quick. */
};

/* The search may cost as much as this many operations, and this many passes over all the rows. */
static const double WORK_FOR_SEARCH = 3e8, PASSES_FOR_SEARCH = 8;

/* Small tables have the most local maxima, so their runs get this much work however few they are.
 */
static const double LEAST_WORK_FOR_STEPS = 6e7;

static const double WORK_FOR_TRIES = 4e6;

/* What the search may do. */
typedef struct budget {
    int64_t n_clusterings;
    int64_t n_steps; /* Of EM on the coreset. */
    int64_t n_tries; /* Of k-means, for a lone candidate. */
} budget;

/* Costs are rough counts of operations, and include the overheads that rule small problems. */
static budget plan(const un_mixture_fit *fit, int64_t n_sample, const un_training *training) {
    const un_mixture_layout *layout = &fit->layout;
    const double n_rows = un_sample_size(training->view->dataset, UN_FOR_DIAGNOSIS);
    const double k = (double)layout->n_components, d = (double)layout->d;
    const double n = fmin((double)n_sample, n_rows);
    const double n_matrices = layout->matrices ? (double)layout->n_covariances : 0;
    const double per_row = k * (6 * d + 40) + 2 * n_matrices * d * d;
    const double per_step = n * per_row + 6 * n_matrices * d * d * d + 1e5;
    const double per_clustering = 20 * n * (k + 6) * (d + 8);
    const int64_t n_tries = (int64_t)fmin(MOST_TRIES, ceil(WORK_FOR_TRIES / (n * d * (k + 6))));
    if (training->max_iterations < LEAST_ITERATIONS_TO_SEARCH)
        return (budget){1, 0, n_tries};
    const double work = WORK_FOR_SEARCH + PASSES_FOR_SEARCH * (per_step + (n_rows - n) * per_row);
    const double n_affordable = floor(work / (per_clustering + 8 * per_step));
    const double least = un_mixture_units_matter(fit) ? LEAST_CLUSTERINGS : 1;
    const double n_clusterings = fmin(fmax(n_affordable, least), MOST_CLUSTERINGS);
    const double n_steps =
        fmax(STEPS_PER_CANDIDATE * n_clusterings, LEAST_WORK_FOR_STEPS / per_step);
    return (budget){(int64_t)n_clusterings, (int64_t)n_steps, n_tries};
}

/* Fills the list with the distinct clusterings. */
static unnorm_status cluster(un_mixture_search *s, int64_t n_clusterings, un_arena *arena,
                             un_mixture_candidate *candidates, int64_t *n) {
    double signatures[MOST_CLUSTERINGS];
    for (int64_t turn = 0; turn < n_clusterings; turn++) {
        UN_TRY(un_mixture_cluster(s, turn, 1, &signatures[*n]));
        int64_t same = 0;
        while (fabs(signatures[same] - signatures[*n]) > 1e-9 * signatures[*n])
            same++;
        if (same == *n)
            UN_TRY(un_mixture_candidate_of(s->model, arena, &candidates[(*n)++]));
    }
    return UNNORM_OK;
}

/* Compares the best so far with a few variants of itself. */
static unnorm_status try_split_and_merge(un_mixture_search *s, int64_t round,
                                         un_mixture_candidate *best) {
    UN_ARENA(arena);
    un_mixture_candidate candidates[1 + VARIANTS_PER_ROUND] = {*best};
    int64_t *labels = un_take(&arena, s->coreset.n_rows, sizeof *labels);
    UN_TRY(arena.status);
    un_mixture_load(best, s->model);
    UN_TRY(un_model_refresh(s->model));
    UN_TRY(un_mixture_predict_inliers(s->model, s->coreset.data, labels, s->coreset.n_rows));
    for (int i = 0; i < VARIANTS_PER_ROUND; i++) {
        un_mixture_load(best, s->model);
        UN_TRY(un_mixture_merge_and_split(s, round * VARIANTS_PER_ROUND + i, labels));
        UN_TRY(un_mixture_restore_constraint(s->fit, s->model));
        UN_TRY(un_mixture_candidate_of(s->model, &arena, &candidates[1 + i]));
        s->n_steps_taken += 2; /* About what making it has cost. */
    }
    UN_TRY(un_mixture_successive_halving(s, candidates, UN_COUNT(candidates),
                                         (int64_t)UN_COUNT(candidates) * STEPS_PER_CANDIDATE));
    un_mixture_load(candidates, s->model);
    un_mixture_store(s->model, best);
    best->score = candidates->score;
    best->gain = candidates->gain;
    return UNNORM_OK;
}

/* A candidate that has collapsed, or that had no other to be compared with, is left as it is. */
static unnorm_status improve(un_mixture_search *s, int64_t n_steps, un_mixture_candidate *best) {
    int64_t patience = s->has_steps_to_spare ? PATIENCE : 1;
    for (int64_t round = 0; patience > 0 && !best->score.degenerate; round++) {
        if (s->n_steps_taken + STEPS_PER_CANDIDATE >= n_steps)
            break;
        const double before = best->score.objective;
        UN_TRY(try_split_and_merge(s, round, best));
        patience -= best->score.objective > before - 0.01;
    }
    return UNNORM_OK;
}

/* The best candidate is fitted to the coreset. What collapsed there may not on all the rows, and a
 * little widening leaves the fit proper a first step to take. */
static unnorm_status widen(const un_mixture_search *s) {
    bool any = false;
    if (!s->coreset.is_whole)
        UN_TRY(un_mixture_widen_collapsed(s->fit, s->model, &any));
    un_scale(un_length(s->model, MIXTURE_COVARIANCES), 1.01,
             un_values(s->model, MIXTURE_COVARIANCES));
    return UNNORM_OK;
}

/* Leaves the best and the second best first in the list; they may be the same. */
static unnorm_status run_candidates(un_mixture_search *s, budget allowed, un_arena *arena,
                                    un_mixture_candidate *candidates) {
    int64_t n = 0;
    s->has_steps_to_spare = allowed.n_steps > STEPS_PER_CANDIDATE * allowed.n_clusterings;
    UN_TRY(cluster(s, allowed.n_clusterings, arena, candidates, &n));
    UN_TRY(un_mixture_successive_halving(s, candidates, n, allowed.n_steps));
    if (n == 1)
        candidates[1] = candidates[0];
    return s->fit->own_order ? improve(s, allowed.n_steps, candidates) : UNNORM_OK;
}

/* A sample can put two sound fits in the wrong order, so two that are close are compared on all the
 * rows. `status` is that of the short runs, which each process has run alone. */
static unnorm_status compare_on_all_rows(un_mixture_search *s, un_dataset *dataset,
                                         unnorm_status status, un_mixture_candidate *pair) {
    const double lead = fabs(pair[1].score.objective - pair[0].score.objective);
    double is_close = !s->coreset.is_whole && !pair[0].score.degenerate &&
                      !pair[1].score.degenerate && lead > 1e-4 && lead < 0.5;
    UN_TRY(un_comm_sum(&dataset->comm, status, &is_close, 1));
    double objectives[2] = {0};
    for (int i = 0; is_close > 0 && i < 2; i++) {
        un_mixture_load(&pair[i], s->model);
        UN_TRY(un_mixture_measure(s->fit, s->model, &s->fit->rows, &objectives[i]));
    }
    if (objectives[1] < objectives[0])
        pair[0] = pair[1];
    return UNNORM_OK;
}

static unnorm_status search(un_mixture_search *s, un_dataset *dataset, budget allowed) {
    UN_ARENA(arena);
    un_mixture_candidate candidates[MOST_CLUSTERINGS] = {0}, given;
    s->statistics = un_vector(&arena, s->fit->component->count_statistics(&s->fit->layout));
    UN_TRY(un_mixture_candidate_of(s->model, &arena, &given));
    const unnorm_status status = run_candidates(s, allowed, &arena, candidates);
    UN_TRY(compare_on_all_rows(s, dataset, status, candidates));
    for (int i = 0; i < MIXTURE_N_PARAMETERS; i++)
        if (!s->absent[i])
            candidates->arrays[i] = given.arrays[i];
    un_mixture_load(candidates, s->model);
    un_drop_array(s->model, MIXTURE_COLLAPSED); /* It may describe another candidate. */
    return s->absent[MIXTURE_COVARIANCES] ? widen(s) : UNNORM_OK;
}

/* Enough that no covariance matrix is singular, and where rows are many, that chance seldom picks
 * the best. */
static int64_t rows_for_search(const un_mixture_layout *layout, const un_dataset *dataset) {
    const int64_t share =
        (int64_t)fmin(un_sample_size(dataset, UN_FOR_DIAGNOSIS) / 5, AMPLE_SAMPLE);
    return un_max(share,
                  layout->matrices ? ROWS_PER_COLUMN * layout->d * layout->n_covariances : 0);
}

static unnorm_status fill_absent(un_mixture_fit *fit, unnorm_model *model, un_training *training) {
    const un_mixture_layout *layout = &fit->layout;
    const int64_t k = layout->n_components, d = layout->d;
    un_dataset *dataset = training->view->dataset;
    UN_ARENA(arena);
    un_mixture_search s = {.fit = fit, .model = model, .random = &training->random};
    for (int i = 0; i < MIXTURE_N_PARAMETERS; i++)
        if ((s.absent[i] = !un_values(model, i)))
            UN_TRY(un_make_array(model, i));
    s.method =
        s.absent[MIXTURE_MEANS] ? (un_clustering)un_choice(model, MIXTURE_START) : UN_GIVEN_CENTRES;

    /* Later starts are there to differ, so each takes what one try with the next settings gives. */
    const bool searches =
        fit->n_starts == 0 && k > 1 && (s.method == UN_KMEANS || s.method == UN_KMEANS_SEEDS);
    const int64_t n_sample = un_max(LEAST_SAMPLE, ROWS_PER_COMPONENT * k);
    const int64_t n_for_search = un_max(n_sample, rows_for_search(layout, dataset));
    budget allowed = {1, 0, 1};
    if (searches)
        allowed = plan(fit, n_for_search, training);
    s.has_several_candidates = allowed.n_clusterings > 1;
    const bool is_thorough = searches && training->max_iterations >= LEAST_ITERATIONS_TO_SEARCH;
    UN_TRY(un_coreset_draw(dataset, s.has_several_candidates ? n_for_search : n_sample,
                           is_thorough ? fit->spreads : NULL, s.random, &arena, &s.coreset));
    if (un_mixture_is_robust(model))
        UN_TRY(un_mixture_set_aside_isolated(fit, &s.coreset));
    s.clusters = un_clusters_make(un_max(k, s.coreset.n_rows), d, k, &arena);
    s.units = un_vector(&arena, d);
    UN_TRY(arena.status);
    if (s.has_several_candidates)
        return search(&s, dataset, allowed);
    double signature = 0;
    return un_mixture_cluster(&s, fit->n_starts, allowed.n_tries, &signature);
}

/* EM keeps equal components equal for ever, so each duplicate moves by half a random deviation. */
static void separate_duplicates(const un_mixture_fit *fit, unnorm_model *model, un_random *random) {
    const un_mixture_layout *layout = &fit->layout;
    for (int64_t k = 1; k < layout->n_components; k++) {
        if (un_mixture_duplicate_of(model, k) < 0)
            continue;
        const double *covariance = un_values(model, MIXTURE_COVARIANCES) + k * layout->stride;
        un_random_normals(random, fit->work, layout->d);
        for (int64_t j = 0; j < layout->d; j++)
            un_values(model, MIXTURE_MEANS)[k * layout->d + j] +=
                fit->work[j] * sqrt(covariance[j * layout->diagonal_step]) / 2;
    }
}

unnorm_status un_mixture_start(void *state, unnorm_model *model, un_training *training) {
    un_mixture_fit *fit = state;
    fit->rows = un_mixed_precision_begin(&fit->centred, false);
    if (un_model_missing(model))
        UN_TRY(fill_absent(fit, model, training));
    fit->rows = un_mixed_precision_begin(&fit->centred, training->view->precision == UNNORM_FLOAT);
    fit->last_objective = INFINITY;
    fit->n_starts++;
    if (!un_is_fixed(model, MIXTURE_MEANS))
        separate_duplicates(fit, model, &training->random);
    return un_mixture_restore_constraint(fit, model);
}
