/* The test's options, its run and its results. */
#include <unnorm/stein.h>

#include <string.h>

#include "estimators/report.h"
#include "inference/density.h"
#include "numeric/dense.h"
#include "stein/calibrate.h"

enum {
    DEFAULT_SIGNS = 999,
    MOST_DRAWS = 65535
};

/* About a second of one core. */
static const double MOST_QUADRATIC_FLOPS = 1e10;

static void free_result(un_stein_result *r) {
    unnorm_model_free(r->model);
    un_arena_free(&r->arena);
}

unnorm_status unnorm_stein_create(unnorm_stein **test) {
    UN_REQUIRE(test);
    unnorm_stein *made = un_allocate(1, sizeof *made);
    if (!made)
        return UNNORM_ERROR_MEMORY;
    *test = made;
    return UNNORM_OK;
}

void unnorm_stein_free(unnorm_stein *test) {
    if (test)
        free_result(&test->latest);
    un_free(test);
}

unnorm_status unnorm_stein_set_seed(unnorm_stein *test, uint64_t seed) {
    UN_REQUIRE(test);
    test->seed = seed;
    return UNNORM_OK;
}

unnorm_status unnorm_stein_set_form(unnorm_stein *test, unnorm_stein_form form) {
    UN_REQUIRE(test);
    UN_TRY(un_check_range("form", form, UNNORM_STEIN_AUTO, UNNORM_STEIN_LINEAR));
    test->form = form;
    return UNNORM_OK;
}

unnorm_status unnorm_stein_set_rows(unnorm_stein *test, unnorm_stein_rows rows) {
    UN_REQUIRE(test);
    UN_TRY(un_check_range("rows", rows, UNNORM_STEIN_ROWS_DETECT, UNNORM_STEIN_ROWS_HELD_OUT));
    test->rows = rows;
    return UNNORM_OK;
}

unnorm_status unnorm_stein_set_draws(unnorm_stein *test, int64_t n_draws) {
    UN_REQUIRE(test);
    UN_TRY(un_check_range("n_draws", n_draws, 0, MOST_DRAWS));
    test->n_draws = n_draws;
    return UNNORM_OK;
}

unnorm_status unnorm_stein_set_refit(unnorm_stein *test, unnorm_when refit) {
    UN_REQUIRE(test);
    UN_TRY(un_check_range("refit", refit, UNNORM_WHEN_CHEAP, UNNORM_NEVER));
    test->refit = refit;
    return UNNORM_OK;
}

unnorm_status unnorm_stein_set_whiten(unnorm_stein *test, unnorm_when whiten) {
    UN_REQUIRE(test);
    UN_TRY(un_check_range("whiten", whiten, UNNORM_WHEN_CHEAP, UNNORM_NEVER));
    test->whiten = whiten;
    return UNNORM_OK;
}

/* Refits simulate as many rows as the weights add up to. */
static unnorm_stein_form choose_form(const unnorm_stein *test, const un_dataset *dataset,
                                     const un_stein_features *features) {
    const double n_rows = fmax((double)dataset->n_rows,
                               test->refit == UNNORM_WHEN_POSSIBLE ? dataset->total_weight : 0);
    if (test->form != UNNORM_STEIN_AUTO)
        return test->form;
    return n_rows <= 4 * UN_STEIN_LANDMARKS ||
                   un_stein_flops(UNNORM_STEIN_QUADRATIC, features, n_rows) <= MOST_QUADRATIC_FLOPS
               ? UNNORM_STEIN_QUADRATIC
               : UNNORM_STEIN_LINEAR;
}

static un_whiten_rule choose_whitening(const unnorm_stein *test, const un_stein_refits *refits) {
    if (test->whiten != UNNORM_WHEN_CHEAP)
        return test->whiten == UNNORM_NEVER ? UN_WHITEN_NEVER : UN_WHITEN_ALWAYS;
    return refits->n_fitted > 0 && refits->estimator && test->refit != UNNORM_NEVER
               ? UN_WHITEN_IF_COLLINEAR_OR_FEW
               : UN_WHITEN_IF_COLLINEAR;
}

static unnorm_status open_rows(const unnorm_model *model, un_arena *arena, un_dataset *dataset,
                               un_warnings *warnings) {
    const unnorm_data *data = dataset->data;
    UN_TRY(un_open_for_score(model, data, arena, dataset));
    if (data->only_moments || data->groups.values || data->block_length > 0)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED, "the Stein test needs %s",
                       data->only_moments ? "the rows themselves, and a covariance has none"
                                          : "independent rows; test one row from each group");
    UN_TRY(un_validate_rows(dataset, arena));
    if (dataset->n_weighted_rows < 2)
        return UN_FAIL(UNNORM_ERROR_DATA, "the Stein test needs at least 2 rows that have weight");
    un_check_sample_size(dataset, "the Stein test", warnings);
    if (dataset->has_fractional_weights && warnings->count == 0)
        un_warn(warnings, UNNORM_WARNING_SAMPLE_SIZE,
                "the Stein test takes weights as frequencies, but these are not whole numbers; its "
                "p-value does not hold for survey or importance weights");
    return UNNORM_OK;
}

static bool has_outlier_component(const unnorm_model *model) {
    for (int i = 0; model->kind->sizes[i]; i++)
        if (strcmp(model->kind->sizes[i], "n_outlier_components") == 0)
            return model->sizes[i] > 0;
    return false;
}

/* A draw in which all the signs agree is T itself, but for rounding. */
static double p_value_of(const un_stein_result *r) {
    int64_t n_above = 0;
    for (int64_t b = 0; b < r->n_draws; b++)
        n_above += r->draws[b] >= r->statistic.value - 1e-12 * fabs(r->statistic.value);
    return (double)(1 + n_above) / (double)(1 + r->n_draws);
}

static unnorm_status run(const unnorm_stein *test, const unnorm_estimator *estimator,
                         const unnorm_model *model, un_dataset *dataset, un_stein_result *r,
                         unnorm_report **report) {
    UN_REQUIRE(test);
    UN_TRY(un_report_create(report));
    un_warnings *warnings = &(*report)->warnings;
    UN_TRY(open_rows(model, &r->arena, dataset, warnings));
    UN_TRY(unnorm_model_clone(model, &r->model));
    un_stein_refits refits = {estimator, r->model};
    UN_TRY(un_stein_plan(test, dataset, r, &refits, warnings));
    UN_TRY(un_stein_bind_features(r->model, dataset, choose_whitening(test, &refits), &r->arena,
                                  &r->statistic.features));
    refits.whitened = r->statistic.features.whitened;
    r->form = choose_form(test, dataset, &r->statistic.features);
    refits.form = r->form == UNNORM_STEIN_LINEAR ? un_stein_linear : un_stein_quadratic;
    r->n_draws = test->n_draws ? test->n_draws : DEFAULT_SIGNS;
    r->draws = un_vector(&r->arena, r->n_draws);
    UN_TRY(r->arena.status);
    /* The rows may have been sampled from the model with the same seed. */
    const un_random seeded = un_random_seeded(test->seed);
    un_random random = un_random_branch(&seeded, -1);
    UN_TRY(refits.form(dataset, &random, r->n_draws, r->draws, &r->arena, &r->statistic));
    if (!isfinite(r->statistic.value))
        return UN_FAIL(UNNORM_ERROR_NUMERIC, "the Stein statistic overflows, because the model's "
                                             "score is vast at some rows; it does not fit them");
    if (refits.n_fitted > 0)
        UN_TRY(un_stein_calibrate(test, &refits, dataset, &random, r, warnings));
    if (!r->refitted && has_outlier_component(model))
        un_warn(warnings, UNNORM_WARNING_MISMATCH,
                "the density of the component for outliers jumps at the edges of its box, which "
                "makes this p-value too small on many rows; ask for refits");
    r->p_value = p_value_of(r);
    UN_TRY(un_comm_broadcast(&dataset->comm, &r->statistic.value, 1));
    return un_comm_broadcast(&dataset->comm, &r->p_value, 1);
}

unnorm_status unnorm_stein_run(unnorm_stein *test, const unnorm_estimator *estimator,
                               const unnorm_model *model, const unnorm_data *data,
                               unnorm_report **report) {
    if (report)
        *report = NULL;
    UN_REQUIRE(data);
    un_dataset dataset = un_dataset_of(data);
    un_stein_result found = {0};
    unnorm_report *made = NULL;
    const unnorm_status status =
        un_comm_finish(&dataset.comm, run(test, estimator, model, &dataset, &found, &made));
    free_result(status == UNNORM_OK ? &test->latest : &found);
    if (status == UNNORM_OK)
        test->latest = found;
    if (status == UNNORM_OK && report)
        *report = made;
    else
        unnorm_report_free(made);
    return status;
}

static bool has_run(const unnorm_stein *test) {
    return test && test->latest.model;
}

double unnorm_stein_statistic(const unnorm_stein *test) {
    return has_run(test) ? test->latest.statistic.value : NAN;
}

double unnorm_stein_p_value(const unnorm_stein *test) {
    return has_run(test) ? test->latest.p_value : NAN;
}

unnorm_stein_form unnorm_stein_form_used(const unnorm_stein *test) {
    return test ? test->latest.form : UNNORM_STEIN_AUTO;
}

int unnorm_stein_whitened(const unnorm_stein *test) {
    return test && test->latest.statistic.features.whitened;
}

int unnorm_stein_refitted(const unnorm_stein *test) {
    return test && test->latest.refitted;
}

int unnorm_stein_conservative(const unnorm_stein *test) {
    return test && test->latest.conservative;
}

int64_t unnorm_stein_n_draws(const unnorm_stein *test) {
    return test ? test->latest.n_draws : 0;
}

static unnorm_status check_has_run(const unnorm_stein *test) {
    UN_REQUIRE(test);
    return has_run(test) ? UNNORM_OK
                         : UN_FAIL(UNNORM_ERROR_STATE, "the test has no result yet; run it first");
}

unnorm_status unnorm_stein_draws(const unnorm_stein *test, double *draws, int64_t length) {
    UN_TRY(check_has_run(test));
    UN_REQUIRE(draws);
    UN_TRY(un_check_length("draws", length, test->latest.n_draws));
    un_copy(length, test->latest.draws, draws);
    return UNNORM_OK;
}

unnorm_status unnorm_stein_witness(const unnorm_stein *test, const unnorm_data *points,
                                   double *values, int64_t length) {
    UN_TRY(check_has_run(test));
    UN_ARENA(arena);
    un_dataset dataset;
    UN_TRY(un_open_for_score(test->latest.model, points, &arena, &dataset));
    const un_row_function function = un_stein_witness_function(&test->latest.statistic);
    un_view raw = un_view_of(&dataset, (un_map){0}, UNNORM_DOUBLE);
    return un_map_rows(&raw, &function, (un_output){values, length, UNNORM_DOUBLE});
}
