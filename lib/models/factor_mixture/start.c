/* The start of a mixture of factor analysers. Several partitions of a coreset each give a
 * candidate, and short runs of EM drop the worse half of those again and again. */
#include <math.h>
#include <string.h>

#include "core/parameters.h"
#include "models/factor_mixture/fitting.h"
#include "numeric/dense.h"

enum {
    LEAST_SAMPLE = 1024,
    ROWS_PER_FACTOR = 16, /* Of each component, whose mean and noise count as factors too. */
    FIRST_STEPS = 5,
    LEAST_ITERATIONS_TO_SEARCH = 20 /* A fit with a lower limit is meant to be quick. */
};

/* A run stops once a step gains less than this for each row, and must lead by as much. */
static const double LEAST_GAIN = 1e-4;

typedef struct candidate {
    unnorm_model *model;
    un_em_score score;
    bool has_settled;
} candidate;

typedef struct search {
    un_mfa_fit *fit;
    un_coreset coreset;
    un_random *random;
    int64_t *labels; /* MFA_N_RECIPES × the coreset's rows */
    candidate candidates[MFA_N_RECIPES];
    int64_t n_candidates;
} search;

/* Numbers the parts as they first appear, so that equal partitions have equal labels. */
static unnorm_status renumber(int64_t n_rows, int64_t k, int64_t *labels) {
    UN_ARENA(arena);
    int64_t *numbers = un_take(&arena, k, sizeof *numbers), n_seen = 0;
    UN_TRY(arena.status);
    for (int64_t i = 0; i < n_rows; i++) {
        if (numbers[labels[i]] == 0)
            numbers[labels[i]] = ++n_seen;
        labels[i] = numbers[labels[i]] - 1;
    }
    return UNNORM_OK;
}

/* Adds a candidate, unless an earlier one came from the same partition. */
static unnorm_status add_candidate(search *s, const unnorm_model *model, int64_t recipe) {
    const int64_t n = s->coreset.n_rows;
    int64_t *labels = s->labels + s->n_candidates * n;
    UN_TRY(un_mfa_partition(s->fit, model, &s->coreset, recipe, true, s->random, labels));
    UN_TRY(renumber(n, model->sizes[MFA_N_COMPONENTS], labels));
    for (const int64_t *earlier = s->labels; earlier < labels; earlier += n)
        if (memcmp(earlier, labels, (size_t)n * sizeof *labels) == 0)
            return UNNORM_OK;
    unnorm_model *made = NULL;
    UN_TRY(unnorm_model_clone(model, &made));
    const unnorm_status status =
        un_mfa_fill_from_partition(s->fit, made, &s->coreset, labels, s->random);
    if (status == UNNORM_OK)
        s->candidates[s->n_candidates++] = (candidate){made, {INFINITY, true, INFINITY}};
    else
        unnorm_model_free(made);
    return status;
}

static unnorm_status run(search *s, int64_t n_steps, candidate *c) {
    const un_em_ops *ops = c->model->kind->em;
    const int64_t n = un_n_parameters(c->model);
    un_view view = un_view_of(&s->coreset.dataset, (un_map){0}, UNNORM_DOUBLE);
    un_training training = {.view = &view};
    UN_ARENA(arena);
    double *statistics = un_vector(&arena, ops->count_statistics(s->fit, c->model));
    double *gradient = un_vector(&arena, n);
    UN_TRY(arena.status);
    for (int64_t done = 0; done < n_steps && !c->has_settled; done++) {
        un_em_step step = {.gradient = gradient};
        UN_TRY(ops->expect(s->fit, c->model, &training, statistics, &step));
        if (!isfinite(step.objective))
            return UN_FAIL(UNNORM_ERROR_NUMERIC, "the likelihood is not finite; rescale the data");
        UN_TRY(ops->maximize(s->fit, c->model, statistics, &step));
        c->has_settled = c->score.objective - step.objective < LEAST_GAIN;
        c->score.objective = step.objective;
    }
    return ops->assess(s->fit, c->model, &training, &c->score);
}

static void sort_candidates(candidate *candidates, int64_t n) {
    for (int64_t i = 1; i < n; i++)
        for (candidate *c = candidates + i;
             c > candidates && un_em_is_better(&c->score, &c[-1].score, LEAST_GAIN); c--) {
            const candidate worse = c[-1];
            c[-1] = *c;
            *c = worse;
        }
}

/* Leaves the best candidate first. */
static unnorm_status compare_candidates(search *s, const unnorm_model *model) {
    unnorm_status status = UNNORM_OK;
    for (int64_t recipe = 0; recipe < MFA_N_RECIPES; recipe++)
        if (!un_is_refusal(status = add_candidate(s, model, recipe)))
            UN_TRY(status);
    if (s->n_candidates == 0)
        return status;
    for (int64_t n = s->n_candidates, n_steps = FIRST_STEPS; n > 1; n = (n + 1) / 2, n_steps *= 2) {
        for (candidate *c = s->candidates; c < s->candidates + n; c++) {
            status = run(s, n_steps, c);
            if (status == UNNORM_ERROR_NUMERIC)
                *c = (candidate){c->model, {INFINITY, true, INFINITY}, true};
            else
                UN_TRY(status);
        }
        sort_candidates(s->candidates, n);
    }
    return UNNORM_OK;
}

/* What collapsed on a sample of the rows may not on all of them. */
static unnorm_status take_best(search *s, unnorm_model *model) {
    UN_TRY(compare_candidates(s, model));
    for (int i = 0; i < MFA_N_PARAMETERS; i++) {
        UN_TRY(un_make_array(model, i));
        un_copy(un_length(model, i), un_values(s->candidates->model, i), un_values(model, i));
    }
    bool any = false;
    return s->coreset.is_whole ? UNNORM_OK : un_mfa_widen_collapsed(s->fit, model, &any);
}

/* Later starts are there to differ, so each takes what one clustering by the next recipe gives. */
static unnorm_status fill_absent(search *s, unnorm_model *model, bool thorough) {
    if (thorough && s->fit->own_order && model->sizes[MFA_N_COMPONENTS] > 1) {
        const unnorm_status status = take_best(s, model);
        for (int64_t i = 0; i < s->n_candidates; i++)
            unnorm_model_free(s->candidates[i].model);
        return status;
    }
    if (model->sizes[MFA_N_COMPONENTS] > 1)
        UN_TRY(un_mfa_partition(s->fit, model, &s->coreset, s->fit->n_starts % MFA_N_RECIPES,
                                thorough, s->random, s->labels));
    return un_mfa_fill_from_partition(s->fit, model, &s->coreset, s->labels, s->random);
}

/* Each process searches alone, and all go on from the first one's result. */
unnorm_status un_mfa_start(void *state, unnorm_model *model, un_training *training) {
    un_mfa_fit *fit = state;
    un_dataset *dataset = training->view->dataset;
    if (un_model_missing(model)) {
        const int64_t k = model->sizes[MFA_N_COMPONENTS], q = model->sizes[MFA_N_FACTORS];
        const int64_t n_sample = un_max(LEAST_SAMPLE, un_times(ROWS_PER_FACTOR * k, q + 2));
        const bool thorough =
            fit->n_starts == 0 && training->max_iterations >= LEAST_ITERATIONS_TO_SEARCH;
        UN_ARENA(arena);
        search s = {.fit = fit, .random = &training->random};
        UN_TRY(un_coreset_draw(dataset, n_sample, thorough ? fit->columns.spreads : NULL, s.random,
                               &arena, &s.coreset));
        s.labels = un_take(&arena, un_times(MFA_N_RECIPES, s.coreset.n_rows), sizeof *s.labels);
        UN_TRY(arena.status);
        const unnorm_status status = fill_absent(&s, model, thorough);
        fit->n_starts++;
        UN_TRY(un_comm_check(&dataset->comm, status));
        for (int i = 0; i < MFA_N_PARAMETERS; i++)
            UN_TRY(un_comm_broadcast(&dataset->comm, un_values(model, i), un_length(model, i)));
    }
    un_fill(un_length(model, MFA_NOISE), 0, fit->least_trial);
    model->kind->em->project(fit, model);
    return UNNORM_OK;
}
