/* The test's handle, and its choices: of a form, and of how to draw. */
#include <unnorm/stein.h>

#include "core/energy.h"
#include "core/space.h"
#include "estimators/report.h"
#include "inference/density.h"
#include "numeric/dense.h"
#include "stats/variances.h"
#include "stein/statistic.h"

enum {
    DEFAULT_SIGNS = 999,
    DEFAULT_REFITS = 199,
    MOST_DRAWS = 65535
};

/* About half a second, and ten seconds, of one core. */
static const double MOST_QUADRATIC_FLOPS = 1e10, MOST_REFIT_FLOPS = 2e11;

typedef struct result {
    unnorm_model *model; /* A clone, for the witness. */
    un_arena arena;
    un_stein_statistic statistic;
    unnorm_stein_form form;
    bool refitted, conservative;
    int64_t n_draws;
    double *draws;
    double p_value;
} result;

struct unnorm_stein {
    uint64_t seed;
    unnorm_stein_form form;
    unnorm_stein_rows rows;
    unnorm_when refit;
    int64_t n_draws;
    result latest;
};

static void free_result(result *r) {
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

/* Leaves DETECT if the model has no record of its fit. The tolerance lets the rows be reordered, or
 * rounded to single precision. */
static unnorm_status detect_rows(const unnorm_model *model, un_dataset *dataset,
                                 unnorm_stein_rows *rows) {
    bool was_set = false, is_free = false;
    for (int i = 0; model->kind->arrays[i].name; i++) {
        was_set |= model->arrays[i].given;
        is_free |= model->kind->arrays[i].role == UN_PARAMETER && !un_is_fixed(model, i);
    }
    const un_fitted_rows record = model->fitted_rows, these = un_fitted_rows_of(dataset);
    if (record.total_weight == 0 && is_free && !was_set)
        return UNNORM_OK;
    *rows = UNNORM_STEIN_ROWS_HELD_OUT;
    if (was_set || !is_free || fabs(record.total_weight / these.total_weight - 1) > 1e-9)
        return UNNORM_OK;
    UN_ARENA(arena);
    double *variances = un_vector(&arena, dataset->n_cols), tolerance = 0;
    UN_TRY(arena.status);
    UN_TRY(un_column_scales(dataset, variances));
    for (int64_t j = 0; j < dataset->n_cols; j++)
        tolerance += 1e-7 * sqrt(variances[j]) + 1e-13 * fabs(dataset->mean[j]);
    if (fabs(record.checksum - these.checksum) <= tolerance)
        *rows = UNNORM_STEIN_ROWS_FITTED;
    return UNNORM_OK;
}

static double statistic_flops(unnorm_stein_form form, const un_stein_features *features,
                              double n_rows) {
    const double n_others = form == UNNORM_STEIN_LINEAR ? UN_STEIN_LANDMARKS : n_rows / 2;
    return n_rows * n_others * un_stein_flops_per_pair(features);
}

/* Refits simulate as many rows as the weights add up to. */
static unnorm_stein_form choose_form(const unnorm_stein *test, const un_dataset *dataset,
                                     const un_stein_features *features) {
    const double n_rows = fmax((double)dataset->n_rows,
                               test->refit == UNNORM_WHEN_POSSIBLE ? dataset->total_weight : 0);
    if (test->form != UNNORM_STEIN_AUTO)
        return test->form;
    return n_rows <= 4 * UN_STEIN_LANDMARKS ||
                   statistic_flops(UNNORM_STEIN_QUADRATIC, features, n_rows) <= MOST_QUADRATIC_FLOPS
               ? UNNORM_STEIN_QUADRATIC
               : UNNORM_STEIN_LINEAR;
}

static int64_t rows_to_simulate(double total_weight) {
    return llround(fmin(fmax(total_weight, 1), (double)UN_MAX_SIZE));
}

/* Says why there can be no refit, or NULL if there can. */
static const char *refit_obstacle(const unnorm_stein *test, const un_stein_refits *refits,
                                  const result *r) {
    if (test->refit == UNNORM_NEVER)
        return "refitting is turned off";
    if (!refits->estimator)
        return "no estimator was given to refit with";
    if (refits->n_held_out > 0 && un_count_columns(r->model).given > 0)
        return "the given columns of the fitted rows are not known";
    if (refits->n_held_out > 0 && r->model->fitted_rows.total_weight == 0)
        return "the model has no record of a fit; say so if these are the fitted rows";
    const un_stein_features *features = &r->statistic.features;
    const double flops = un_stein_refit_flops(refits, features) +
                         statistic_flops(r->form, features, (double)refits->n_fitted);
    if (test->refit == UNNORM_WHEN_CHEAP && flops * DEFAULT_REFITS > MOST_REFIT_FLOPS)
        return "refitting would be slow, and so is done only on request";
    return NULL;
}

static void warn_conservative(const char *obstacle, result *r, un_warnings *warnings) {
    r->conservative = true;
    if (obstacle)
        un_warn(warnings, UNNORM_WARNING_CONSERVATIVE,
                "the test is conservative: the model was fitted to these rows, so its p-value is "
                "too large. Held-out rows or refits would correct that, but %s",
                obstacle);
    else
        un_warn(warnings, UNNORM_WARNING_CONSERVATIVE,
                "the test may be conservative: the model has no record of the rows that it was "
                "fitted to, and on those the p-value is too large; say whether these are they");
}

/* Replaces the draws of signs by those of refits where that is right, or says why it does not. */
static unnorm_status try_refits(const unnorm_stein *test, un_stein_refits refits,
                                un_dataset *dataset, un_random *random, result *r,
                                un_warnings *warnings) {
    unnorm_stein_rows rows = test->rows;
    if (rows == UNNORM_STEIN_ROWS_DETECT)
        UN_TRY(detect_rows(r->model, dataset, &rows));
    const bool must = test->refit == UNNORM_WHEN_POSSIBLE;
    if (rows != UNNORM_STEIN_ROWS_FITTED && !must) {
        if (rows == UNNORM_STEIN_ROWS_DETECT)
            warn_conservative(NULL, r, warnings);
        return UNNORM_OK;
    }
    refits.n_fitted = rows_to_simulate(dataset->total_weight);
    if (rows != UNNORM_STEIN_ROWS_FITTED) {
        refits.n_held_out = refits.n_fitted;
        refits.n_fitted = rows_to_simulate(r->model->fitted_rows.total_weight);
    }
    const char *obstacle = refit_obstacle(test, &refits, r);
    if (obstacle && must)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED, "the test cannot refit, because %s", obstacle);
    if (!obstacle) {
        int64_t n_draws = test->n_draws ? test->n_draws : DEFAULT_REFITS;
        double *draws = un_vector(&r->arena, n_draws);
        UN_TRY(r->arena.status);
        const unnorm_status status =
            un_stein_refit(&refits, dataset, random, &n_draws, draws, warnings);
        if (status == UNNORM_OK) {
            r->refitted = true;
            r->n_draws = n_draws;
            r->draws = draws;
        }
        if (must || !(un_is_refusal(status) || status == UNNORM_ERROR_UNSUPPORTED))
            return status;
        obstacle = unnorm_last_error();
    }
    warn_conservative(obstacle, r, warnings);
    return UNNORM_OK;
}

static unnorm_status open_rows(const unnorm_model *model, un_arena *arena, un_dataset *dataset,
                               un_warnings *warnings) {
    const unnorm_data *data = dataset->data;
    UN_TRY(un_open_for_score(model, data, arena, dataset));
    if (model->kind->energy && model->kind->energy->interior_only)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "the %s model is a density only away from the borders of a row, so it has "
                       "no test of fit",
                       model->kind->name);
    if (data->only_moments || data->groups.values)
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

/* A draw in which all the signs agree is T itself, but for rounding. */
static double p_value_of(const result *r) {
    int64_t n_above = 0;
    for (int64_t b = 0; b < r->n_draws; b++)
        n_above += r->draws[b] >= r->statistic.value - 1e-12 * fabs(r->statistic.value);
    return (double)(1 + n_above) / (double)(1 + r->n_draws);
}

static unnorm_status run(const unnorm_stein *test, const unnorm_estimator *estimator,
                         const unnorm_model *model, un_dataset *dataset, result *r,
                         unnorm_report **report) {
    UN_REQUIRE(test);
    UN_TRY(un_report_create(report));
    un_warnings *warnings = &(*report)->warnings;
    UN_TRY(open_rows(model, &r->arena, dataset, warnings));
    UN_TRY(unnorm_model_clone(model, &r->model));
    UN_TRY(un_stein_bind_features(r->model, dataset, &r->arena, &r->statistic.features));
    r->form = choose_form(test, dataset, &r->statistic.features);
    un_stein_form_fn *form = r->form == UNNORM_STEIN_LINEAR ? un_stein_linear : un_stein_quadratic;
    r->n_draws = test->n_draws ? test->n_draws : DEFAULT_SIGNS;
    r->draws = un_vector(&r->arena, r->n_draws);
    UN_TRY(r->arena.status);
    /* The rows may have been sampled from the model with the same seed. */
    const un_random seeded = un_random_seeded(test->seed);
    un_random random = un_random_branch(&seeded, -1);
    UN_TRY(form(dataset, &random, r->n_draws, r->draws, &r->arena, &r->statistic));
    if (!isfinite(r->statistic.value))
        return UN_FAIL(UNNORM_ERROR_NUMERIC, "the Stein statistic overflows, because the model's "
                                             "score is vast at some rows; it does not fit them");
    const un_stein_refits refits = {estimator, r->model, form};
    UN_TRY(try_refits(test, refits, dataset, &random, r, warnings));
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
    result found = {0};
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
