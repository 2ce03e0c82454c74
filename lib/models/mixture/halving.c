/* Choosing among a mixture's starts by successive halving of short runs of EM. */
#include <math.h>

#include "models/mixture/start.h"
#include "numeric/dense.h"

enum {
    LEAST_STEPS = 3
};

/* A run stops once a step gains less than this for each row. */
static const double LEAST_GAIN = 1e-4;

/* A candidate must lead an earlier one by this much in the log-likelihood of the whole coreset, or
 * by MOST_MARGIN for each row. Smaller leads mostly come from a component on a few aligned rows,
 * and in a sample from chance. */
static const double MARGIN = 1, MARGIN_IN_A_SAMPLE = 4, MOST_MARGIN = 0.01;

void un_mixture_store(const unnorm_model *model, const un_mixture_candidate *candidate) {
    for (int i = 0; i < MIXTURE_N_PARAMETERS; i++)
        un_copy(un_length(model, i), un_values(model, i), candidate->arrays[i]);
}

void un_mixture_load(const un_mixture_candidate *candidate, unnorm_model *model) {
    for (int i = 0; i < MIXTURE_N_PARAMETERS; i++)
        un_copy(un_length(model, i), candidate->arrays[i], un_values(model, i));
}

unnorm_status un_mixture_candidate_of(const unnorm_model *model, un_arena *arena,
                                      un_mixture_candidate *candidate) {
    *candidate = (un_mixture_candidate){.score = {INFINITY, true, INFINITY}, .gain = INFINITY};
    for (int i = 0; i < MIXTURE_N_PARAMETERS; i++)
        candidate->arrays[i] = un_vector(arena, un_length(model, i));
    UN_TRY(arena->status);
    un_mixture_store(model, candidate);
    return UNNORM_OK;
}

static unnorm_status run(un_mixture_search *s, int64_t limit, un_mixture_candidate *c) {
    un_view view = un_mixture_view(s->fit, &s->coreset.dataset);
    un_mixed_precision rows = un_mixed_precision_begin(&view, false);
    if (c->gain < LEAST_GAIN)
        return UNNORM_OK;
    un_mixture_load(c, s->model);
    for (int64_t done = 0; done < limit && c->gain >= LEAST_GAIN; done++, s->n_steps_taken++) {
        un_em_step step = {0};
        UN_TRY(un_mixture_expect(s->fit, s->model, &rows, s->statistics, &step));
        if (!isfinite(step.objective))
            return UNNORM_ERROR_NUMERIC;
        UN_TRY(un_mixture_maximize(s->fit, s->model, s->statistics, &step));
        c->gain = fabs(c->score.objective - step.objective);
        c->score.objective = step.objective;
    }
    un_mixture_store(s->model, c);
    return un_mixture_score(s->fit, s->model, &rows, &c->score);
}

/* Moves the best to the front, in order, leaving out those that have joined a better one. Returns
 * how many are there, at most `n_kept`. */
static int64_t keep_best(un_mixture_candidate *candidates, int64_t n, int64_t n_kept,
                         double margin) {
    int64_t count = 0;
    while (count < un_min(n, n_kept)) {
        int64_t best = count;
        for (int64_t i = count + 1; i < n; i++)
            if (un_em_is_better(&candidates[i].score, &candidates[best].score, margin))
                best = i;
        const un_mixture_candidate chosen = candidates[best];
        for (; best > count; best--)
            candidates[best] = candidates[best - 1];
        candidates[count++] = chosen;
        int64_t past = count;
        for (int64_t i = count; i < n; i++)
            if (fabs(candidates[i].score.objective - chosen.score.objective) > LEAST_GAIN)
                candidates[past++] = candidates[i];
        n = past;
    }
    return count;
}

unnorm_status un_mixture_successive_halving(un_mixture_search *s, un_mixture_candidate *candidates,
                                            int64_t n_candidates, int64_t n_steps) {
    const double lead = s->coreset.is_whole ? MARGIN : MARGIN_IN_A_SAMPLE;
    const double margin = fmin(MOST_MARGIN, lead / (double)s->coreset.n_plain);
    const int64_t n_at_end = s->n_steps_taken + n_steps;
    for (int64_t n = n_candidates; n > 1; n = keep_best(candidates, n, (n + 1) / 2, margin)) {
        const int64_t n_rounds = (int64_t)ceil(log2((double)n));
        const int64_t limit = un_max(LEAST_STEPS, (n_at_end - s->n_steps_taken) / n_rounds / n);
        for (un_mixture_candidate *c = candidates; c < candidates + n; c++) {
            const unnorm_status status = run(s, limit, c);
            if (status != UNNORM_ERROR_NUMERIC) {
                UN_TRY(status);
                continue;
            }
            c->score = (un_em_score){INFINITY, true, INFINITY};
            c->gain = 0;
        }
    }
    return UNNORM_OK;
}
