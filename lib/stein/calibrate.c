/* A fit draws the model towards its own rows, so on them T is smaller than random signs expect. On
 * other rows the error of the fit makes it larger. Refits allow for both. */
#include "stein/calibrate.h"

#include "core/energy.h"
#include "estimators/estimator.h"
#include "stats/variances.h"
#include "stein/repeats.h"

enum {
    DEFAULT_REFITS = 199
};

/* About ten seconds of one core. */
static const double MOST_REFIT_FLOPS = 2e11;

/* Held-out rows that are this share of the fitted ones raise a level of 5% to about 6% at most. */
static const double NEGLIGIBLE_SHARE = 0.1;

/* Otherwise the caller set or fixed them. */
static bool has_estimates(const unnorm_model *model) {
    bool was_set = false, is_free = false;
    for (int i = 0; model->kind->arrays[i].name; i++) {
        was_set |= model->arrays[i].given && !un_is_fixed(model, i);
        is_free |= model->kind->arrays[i].role == UN_PARAMETER && !un_is_fixed(model, i);
    }
    return is_free && !was_set;
}

/* Leaves DETECT if the model has no record of its fit. The tolerance lets the rows be reordered, or
 * rounded to single precision. */
static unnorm_status detect_rows(const unnorm_model *model, un_dataset *dataset,
                                 unnorm_stein_rows *rows) {
    const un_fitted_rows record = model->fitted_rows, these = un_fitted_rows_of(dataset);
    if (record.total_weight == 0 && has_estimates(model))
        return UNNORM_OK;
    *rows = UNNORM_STEIN_ROWS_HELD_OUT;
    if (!has_estimates(model) || fabs(record.total_weight / these.total_weight - 1) > 1e-9)
        return UNNORM_OK;
    UN_ARENA(arena);
    double *variances = un_vector(&arena, dataset->n_cols), tolerance = 0;
    UN_TRY(arena.status);
    UN_TRY(un_column_scales(dataset, variances));
    const double rounding = record.has_floats != these.has_floats ? 1e-7 : 1e-13;
    for (int64_t j = 0; j < dataset->n_cols; j++)
        tolerance += 1e-7 * sqrt(variances[j]) + rounding * fabs(dataset->mean[j]);
    if (fabs(record.checksum - these.checksum) <= tolerance)
        *rows = UNNORM_STEIN_ROWS_FITTED;
    return UNNORM_OK;
}

static bool has_notable_error(const unnorm_model *model, const un_dataset *held_out) {
    return has_estimates(model) &&
           held_out->total_weight > NEGLIGIBLE_SHARE * model->fitted_rows.total_weight;
}

static int64_t rows_to_simulate(double total_weight) {
    return llround(fmin(fmax(total_weight, 1), (double)UN_MAX_SIZE));
}

/* Otherwise the error of the fit outweighs its pull towards those of the rows that were fitted. */
static bool fit_can_flatter(const un_stein_refits *refits) {
    return refits->n_tested <= 2 * refits->n_fitted;
}

/* Says why there can be no refit, or NULL if there can. */
static const char *refit_obstacle(const unnorm_stein *test, const un_stein_refits *refits,
                                  const un_stein_result *r) {
    const unnorm_estimator *estimator = refits->estimator;
    if (test->refit == UNNORM_NEVER)
        return "refitting is turned off";
    if (r->model->kind->energy && r->model->kind->energy->interior_only)
        return "the model cannot be sampled";
    if (!estimator)
        return "there is no estimator to refit with";
    if (estimator->warm_start || estimator->progress || estimator->max_iterations == 0)
        return "the estimator has a warm start, a progress callback or no iterations";
    if (refits->held_out && r->model->fitted_rows.total_weight == 0)
        return "the model has no record of a fit; say so if these are the fitted rows";
    const un_stein_features *features = &r->statistic.features;
    const double flops = un_stein_refit_flops(refits, features) +
                         un_stein_flops(r->form, features, (double)refits->n_tested);
    if (test->refit == UNNORM_WHEN_CHEAP && flops * DEFAULT_REFITS > MOST_REFIT_FLOPS)
        return "refitting would be slow, and so is done only on request";
    return NULL;
}

static unnorm_status draw_by_refits(const unnorm_stein *test, const un_stein_refits *refits,
                                    un_dataset *dataset, un_random *random, un_stein_result *r,
                                    un_warnings *warnings) {
    int64_t n_draws = test->n_draws ? test->n_draws : DEFAULT_REFITS;
    double *draws = un_vector(&r->arena, n_draws);
    double *scales = un_vector(&r->arena, n_draws), scale = 0;
    UN_TRY(r->arena.status);
    UN_TRY(un_stein_scale(dataset, &r->statistic.features, &scale));
    UN_TRY(un_stein_refit(refits, dataset, random, &n_draws, draws, scales, warnings));
    un_stein_adjust(r->statistic.value, scale, n_draws, draws, scales);
    r->refitted = true;
    r->n_draws = n_draws;
    r->draws = draws;
    return UNNORM_OK;
}

static void warn_of_signs(const un_stein_refits *refits, const char *obstacle, un_stein_result *r,
                          un_warnings *warnings) {
    if (r->conservative) /* Some held-out rows were fitted, and a warning has said so. */
        return;
    r->conservative = !refits->held_out && fit_can_flatter(refits);
    if (r->conservative)
        un_warn(warnings, UNNORM_WARNING_CONSERVATIVE,
                "the test is conservative: the model was fitted to these rows, so its p-value is "
                "usually too large. Refits would correct that, but %s",
                obstacle);
    else if (r->model->fitted_rows.total_weight == 0)
        un_warn(warnings, UNNORM_WARNING_SAMPLE_SIZE,
                "the p-value is too small if these rows are over a tenth as many as were fitted, "
                "and the model has no record of that. Turn refitting off to test the fitted "
                "density itself");
    else
        un_warn(warnings, UNNORM_WARNING_SAMPLE_SIZE,
                "the p-value may be too small: %" PRId64 " rows can detect the error of a fit to "
                "%" PRId64 ". Test a tenth as many as were fitted, or turn refitting off to test "
                "the fitted density itself. Refits would allow for that error, but %s",
                refits->n_tested, refits->n_fitted, obstacle);
}

/* The record may show what the caller has overlooked: that the rows are in groups, or that some of
 * those taken for held out were fitted. */
static unnorm_status check_record(const un_stein_refits *refits, un_dataset *dataset,
                                  un_stein_result *r, un_warnings *warnings) {
    const un_fitted_rows *record = &r->model->fitted_rows;
    if (!refits->held_out && record->has_groups && refits->n_tested == refits->n_fitted)
        un_warn(warnings, UNNORM_WARNING_SAMPLE_SIZE,
                "the rows were fitted in groups, but the Stein test takes them as independent, so "
                "its p-value may be too small; test one row from each group");
    if (refits->held_out && fit_can_flatter(refits) && has_notable_error(r->model, dataset))
        UN_TRY(un_shares_rows(record, dataset, &r->conservative));
    if (r->conservative)
        un_warn(warnings, UNNORM_WARNING_CONSERVATIVE,
                "the test is conservative: it takes the rows as held out, but the model was fitted "
                "to some of them. If it was to all of them, or to no others, say that they were "
                "fitted");
    return UNNORM_OK;
}

unnorm_status un_stein_plan(const unnorm_stein *test, un_dataset *dataset, un_stein_result *r,
                            un_stein_refits *refits, un_warnings *warnings) {
    unnorm_stein_rows rows = test->rows;
    if (rows == UNNORM_STEIN_ROWS_DETECT)
        UN_TRY(detect_rows(r->model, dataset, &rows));
    const bool must = test->refit == UNNORM_WHEN_POSSIBLE;
    if (rows == UNNORM_STEIN_ROWS_DETECT && !must) {
        r->conservative = true;
        un_warn(warnings, UNNORM_WARNING_CONSERVATIVE,
                "the test may be conservative: the model has no record of the rows that it was "
                "fitted to, and on those the p-value is too large; say whether these are they");
        return UNNORM_OK;
    }
    const double fitted_weight = r->model->fitted_rows.total_weight;
    refits->held_out = rows != UNNORM_STEIN_ROWS_FITTED;
    refits->n_tested = rows_to_simulate(dataset->total_weight);
    refits->n_fitted = fitted_weight > 0 ? rows_to_simulate(fitted_weight) : refits->n_tested;
    if (test->rows != UNNORM_STEIN_ROWS_HELD_OUT)
        UN_TRY(check_record(refits, dataset, r, warnings));
    if (refits->held_out && !must &&
        (test->refit == UNNORM_NEVER || !has_notable_error(r->model, dataset)))
        refits->n_fitted = refits->n_tested = 0;
    return UNNORM_OK;
}

unnorm_status un_stein_calibrate(const unnorm_stein *test, const un_stein_refits *refits,
                                 un_dataset *dataset, un_random *random, un_stein_result *r,
                                 un_warnings *warnings) {
    const bool must = test->refit == UNNORM_WHEN_POSSIBLE;
    const char *obstacle = refit_obstacle(test, refits, r);
    if (obstacle && must)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED, "the test cannot refit, because %s", obstacle);
    if (!obstacle) {
        const unnorm_status status = draw_by_refits(test, refits, dataset, random, r, warnings);
        if (must || !(un_is_refusal(status) || status == UNNORM_ERROR_UNSUPPORTED))
            return status;
        obstacle = unnorm_last_error();
    }
    warn_of_signs(refits, obstacle, r, warnings);
    return UNNORM_OK;
}
