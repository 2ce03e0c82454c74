/* The parametric bootstrap: simulate rows from the model, fit them afresh, and take the statistic.
 * Every process does all of it, on rows of its own. */
#include <string.h>

#include <unnorm/evaluate.h>
#include <unnorm/sampler.h>

#include "base/threads.h"
#include "core/space.h"
#include "estimators/estimator.h"
#include "inference/density.h"
#include "numeric/dense.h"
#include "numeric/products.h"
#include "stein/repeats.h"
#include "stein/statistic.h"

enum {
    MOST_CHAINS = 256,
    THINNING = 3,
    CELLS_PER_BATCH = 1 << 22
};

static const double STUCK_CORRELATION = 0.9;

/* Makes several samples of n_rows at a time, since chains must first be warmed up. */
typedef struct simulation {
    const unnorm_model *model;
    unnorm_sampler *sampler;
    int64_t d, n_rows, n_given;
    int64_t n_chains, n_sweeps; /* Each sweep of the chains gives a sample n_chains rows. */
    double *given;              /* For every row of a batch. */
    double *batch;
    double correlation;
} simulation;

/* The samples take sweeps in turn, so that within one, a chain's draws are far apart. */
static void deal(const simulation *s, int64_t n_samples, int64_t sample, double *rows) {
    for (int64_t first = 0, sweep = sample; first < s->n_rows; first += s->n_chains) {
        un_copy(un_min(s->n_chains, s->n_rows - first) * s->d,
                s->batch + sweep * s->n_chains * s->d, rows + first * s->d);
        sweep += n_samples;
    }
}

static unnorm_status simulate(simulation *s, int64_t n_samples, uint64_t seed) {
    const int64_t n = n_samples * s->n_sweeps * s->n_chains;
    if (s->n_given == 0) {
        const unnorm_status status = unnorm_sample(s->model, n, seed, s->batch, n * s->d);
        if (status != UNNORM_ERROR_UNSUPPORTED)
            return status;
        UN_TRY(unnorm_sampler_set_chains(s->sampler, s->n_chains));
    }
    UN_TRY(unnorm_sampler_set_seed(s->sampler, seed));
    UN_TRY(unnorm_sampler_set_thinning(s->sampler, n_samples < 5 ? 4 * THINNING : THINNING));
    UN_TRY(s->n_given == 0 ? unnorm_sampler_draw(s->sampler, s->model, n, s->batch, n * s->d)
                           : unnorm_sampler_draw_given(s->sampler, s->model, s->given, n,
                                                       s->n_given, s->batch, n * s->d));
    s->correlation = fmax(s->correlation, unnorm_sampler_correlation(s->sampler));
    return UNNORM_OK;
}

/* Every sample has the tested rows' given values, each about as often as its share of the weight.
 */
static unnorm_status copy_given(simulation *s, un_dataset *dataset, un_random *random,
                                int64_t n_samples, un_arena *arena) {
    un_space *space = NULL;
    UN_TRY(un_raw_space(s->model, arena, &space));
    double *next = s->given = un_matrix(arena, n_samples * s->n_rows, s->n_given);
    UN_TRY(arena->status);
    un_view raw = un_view_of(dataset, (un_map){0}, UNNORM_DOUBLE);
    UN_TRY(un_draw_rows(&raw, random, s->n_rows, s->batch));
    for (int64_t i = 0; i < n_samples * s->n_rows; i++)
        for (int64_t j = 0; j < s->d; j++)
            if (un_is_given(space->of_column[j]))
                *next++ = s->batch[i % s->n_rows * s->d + j];
    return UNNORM_OK;
}

static unnorm_status fit_and_measure(const un_stein_refits *r, unnorm_model *clone,
                                     const double *rows, un_random *random, int64_t index,
                                     double *value, double *scale) {
    const int64_t d = clone->sizes[UN_N_FEATURES];
    unnorm_data fitted = un_own_rows(rows, r->n_fitted, d);
    unnorm_data tested = un_own_rows(rows + (r->held_out ? r->n_fitted * d : 0), r->n_tested, d);
    UN_ARENA(arena);
    if (un_count_columns(clone).discrete == d) {
        UN_TRY(un_merge_repeats(&fitted, &arena));
        UN_TRY(un_merge_repeats(&tested, &arena));
    }
    /* A method's own noise is part of the error of a fit, so each refit has a seed of its own. */
    unnorm_estimator *estimator = un_take(&arena, 1, r->estimator->n_bytes);
    UN_TRY(arena.status);
    memcpy(estimator, r->estimator, r->estimator->n_bytes);
    estimator->seed = un_random_branch(random, index).key;
    unnorm_report *report = NULL;
    UN_TRY(unnorm_fit(estimator, clone, &fitted, &report));
    const bool cancelled = unnorm_report_stop(report) == UNNORM_STOP_CANCELLED;
    unnorm_report_free(report);
    if (cancelled)
        return UN_FAIL(UNNORM_CANCELLED, "the test was cancelled");
    un_dataset dataset;
    un_stein_statistic statistic = {0};
    UN_TRY(un_open_for_score(clone, &tested, &arena, &dataset));
    UN_TRY(un_validate_rows(&dataset, &arena));
    const un_whiten_rule rule = r->whitened ? UN_WHITEN_ALWAYS : UN_WHITEN_NEVER;
    UN_TRY(un_stein_bind_features(clone, &dataset, rule, &arena, &statistic.features));
    UN_TRY(r->form(&dataset, random, 0, value, &arena, &statistic));
    UN_TRY(un_stein_scale(&dataset, &statistic.features, scale));
    *value = statistic.value;
    return isfinite(*value + *scale) ? UNNORM_OK
                                     : UN_FAIL(UNNORM_ERROR_NUMERIC, "the statistic is not finite");
}

static unnorm_status refit_all(const un_stein_refits *r, simulation *s, un_dataset *dataset,
                               un_random *random, int64_t *n_draws, double *draws, double *scales) {
    const int64_t wanted = *n_draws, cells = un_times(s->n_sweeps * s->n_chains, s->d);
    const int64_t most = un_max(1, un_min(wanted, CELLS_PER_BATCH / cells));
    UN_ARENA(arena);
    double *rows = un_vector(&arena, cells);
    s->batch = un_matrix(&arena, most, cells);
    UN_TRY(arena.status);
    if (s->n_given > 0)
        UN_TRY(copy_given(s, dataset, random, most, &arena));
    *n_draws = 0;
    for (int64_t b = 0; b < wanted; b++) {
        const int64_t n_samples = un_min(most, wanted - b / most * most);
        UN_TRY(un_poll());
        if (b % most == 0)
            UN_TRY(simulate(s, n_samples, un_random_bits(random)));
        deal(s, n_samples, b % most, rows);
        unnorm_model *clone = NULL;
        UN_TRY(unnorm_model_clone(r->model, &clone));
        const unnorm_status status =
            fit_and_measure(r, clone, rows, random, b, draws + *n_draws, scales + *n_draws);
        unnorm_model_free(clone);
        if (status != UNNORM_OK && !un_is_refusal(status))
            return status;
        *n_draws += status == UNNORM_OK;
        if (2 * (b + 1 - *n_draws) > wanted)
            return UN_FAIL(status, "most of the simulated samples could not be fitted (%s)",
                           unnorm_last_error());
    }
    return UNNORM_OK;
}

unnorm_status un_stein_refit(const un_stein_refits *r, un_dataset *dataset, un_random *random,
                             int64_t *n_draws, double *draws, double *scales,
                             un_warnings *warnings) {
    const int64_t wanted = *n_draws;
    simulation s = {.model = r->model,
                    .d = dataset->n_cols,
                    .n_rows = un_stein_n_simulated(r),
                    .n_given = un_count_columns(r->model).given};
    s.n_chains =
        s.n_given > 0 ? s.n_rows : un_min(MOST_CHAINS, un_round_up(s.n_rows, UN_LANE_MULTIPLE));
    s.n_sweeps = un_divide_up(s.n_rows, s.n_chains);
    UN_TRY(unnorm_sampler_create(&s.sampler));
    const unnorm_status status = refit_all(r, &s, dataset, random, n_draws, draws, scales);
    unnorm_sampler_free(s.sampler);
    UN_TRY(status);
    if (10 * *n_draws < 9 * wanted)
        un_warn(warnings, UNNORM_WARNING_SAMPLE_SIZE,
                "%" PRId64 " of the %" PRId64 " simulated samples could not be fitted, so the "
                "p-value rests on the others; the rows may be too few for the model",
                wanted - *n_draws, wanted);
    if (s.correlation > STUCK_CORRELATION)
        un_warn(warnings, UNNORM_WARNING_NOT_CONVERGED,
                "the chains that simulate the model mix slowly (successive draws have correlation "
                "%.2f), so the p-value may be wrong; test on held-out rows instead",
                s.correlation);
    return UNNORM_OK;
}

/* A transition takes about as long as ten passes, and a chain for given values has its own warm-up.
 * An l1 penalty takes about ten solves. The caller's functions may be in any language, and are
 * called for each parameter and column. */
double un_stein_refit_flops(const un_stein_refits *r, const un_stein_features *features) {
    const unnorm_model *model = r->model;
    const un_needs needs = features->function.needs;
    double p = 0, n_solves = 1;
    for (int i = 0; model->kind->arrays[i].name; i++) {
        p += model->kind->arrays[i].role == UN_PARAMETER ? (double)un_length(model, i) : 0;
        if (un_values(model, i) && strcmp(model->kind->arrays[i].name, "path_penalties") == 0)
            n_solves += 10 * (double)un_length(model, i);
    }
    const double per_pass = 2 * needs.flops_per_row + (needs.calling_thread ? 2000 : 20) *
                                                          (p + (double)model->sizes[UN_N_FEATURES]);
    const double n_transitions = un_count_columns(model).given > 0 ? 100
                                 : model->kind->energy             ? THINNING
                                                                   : 0;
    const double n_visits = fmax(model->fitted_rows.n_passes, 10) * (double)r->n_fitted +
                            10 * n_transitions * (double)un_stein_n_simulated(r);
    return n_visits * per_pass + 100 * n_solves * p * p;
}
