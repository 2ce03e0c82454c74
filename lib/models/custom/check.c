/* Validating the caller's log-density, and comparing the caller's derivatives with its differences.
 */
#include "core/input.h"
#include "models/custom/custom.h"
#include "numeric/dense.h"

static const double TOLERANCE = 1e-3;

/* An eighth of the step that score matching takes, so that rounding which would harm it stands out.
 */
static const double SMOOTHNESS_STEP = 0x1p-13;

enum {
    ROWS_COMPARED = 4096
};

/* The sum holds |f|, and then these for each parameter and for each column. */
enum {
    GAP,   /* |callback − differences| */
    SIZE,  /* |differences| */
    TOTAL, /* |callback + differences| */
    N_TERMS
};

static void compare(const un_tile *tile, const double *given, int64_t stride, const double *found,
                    double *terms) {
    const double *weights = tile->weights;
    for (int64_t i = 0; i < tile->n_rows; i++) {
        if (!isfinite(found[i]))
            continue;
        terms[GAP] += weights[i] * fabs(given[i * stride] - found[i]);
        terms[SIZE] += weights[i] * fabs(found[i]);
        terms[TOTAL] += weights[i] * fabs(given[i * stride] + found[i]);
    }
}

/* On a boundary the true slope may be infinite, and a one-sided difference is not. */
static void skip_boundary(const un_custom *custom, const un_custom_batch *batch, int64_t j) {
    for (int64_t i = 0; i < batch->n; i++)
        if (!(un_distance_to_end(un_boundary_of(custom->space, j), batch->rows[i * custom->d + j]) >
              0))
            batch->ahead[i] = NAN;
}

static unnorm_status add_comparisons(const void *state, const un_tile *tile, double *sum) {
    const un_custom *custom = state;
    const un_custom_batch batch = un_custom_load(custom, tile);
    const double *weights = tile->weights;
    const bool compared = tile->first_row < ROWS_COMPARED;
    UN_TRY(un_custom_values(custom, custom->parameters, &batch, batch.ahead));
    for (int64_t i = 0; i < batch.n; i++) {
        if (weights[i] > 0 && !isfinite(batch.ahead[i]))
            return UN_FAIL(UNNORM_ERROR_NUMERIC,
                           "log_density is %g at row %" PRId64 "; it must be finite on the data, "
                           "so declare the column's domain, drop the row or change the start",
                           batch.ahead[i], tile->first_row + i);
        sum[0] += compared && weights[i] > 0 ? weights[i] * fabs(batch.ahead[i]) : 0;
    }
    if (compared && custom->callbacks.gradient && !custom->callbacks.weighted_gradient) {
        UN_TRY(un_custom_call_gradient(custom, &batch));
        for (int64_t k = 0; k < custom->p; k++) {
            UN_TRY(un_custom_parameter_slopes(custom, &batch, k));
            compare(tile, batch.outputs + k, custom->p, batch.ahead, sum + 1 + N_TERMS * k);
        }
    }
    if (compared && custom->callbacks.score) {
        UN_TRY(un_custom_call_score(custom, &batch));
        for (int64_t j = 0; j < custom->d; j++) {
            UN_TRY(un_custom_column_slopes(custom, &batch, j));
            skip_boundary(custom, &batch, j);
            compare(tile, batch.outputs + j, custom->d, batch.ahead,
                    sum + 1 + N_TERMS * (custom->p + j));
        }
    }
    return UNNORM_OK;
}

void un_custom_judge(double gap, double size, double total, double noise, const char *what,
                     int64_t index, un_list *faults) {
    if (gap <= TOLERANCE * size + noise)
        return;
    if (!isfinite(gap))
        un_list_add(faults, "%s %" PRId64 " is not finite", what, index);
    else if (total <= TOLERANCE * size)
        un_list_add(faults, "%s %" PRId64 " has the wrong sign", what, index);
    else
        un_list_add(faults, "%s %" PRId64 " is off by %.3g%%", what, index, 100 * gap / size);
}

static void judge(const double *terms, double noise, const char *what, int64_t index,
                  un_list *faults) {
    un_custom_judge(terms[GAP], terms[SIZE], terms[TOTAL], noise, what, index, faults);
}

static unnorm_status call_log_density(void *user, const double *rows, int64_t n_rows, double *f) {
    const un_custom *custom = user;
    return custom->callbacks.log_density(custom->callbacks.user, custom->parameters, rows, n_rows,
                                         f);
}

un_callback un_custom_callback(const un_custom *custom) {
    return (un_callback){"log_density", call_log_density, (void *)custom, 1, custom->space};
}

unnorm_status un_custom_warn_unless_smooth(const unnorm_model *model, un_training *training) {
    UN_ARENA(arena);
    un_custom custom;
    un_test_rows trial;
    UN_TRY(un_custom_open(model, &arena, &custom));
    UN_TRY(un_draw_test_rows(model, training->view->dataset, UN_N_TEST_ROWS, &arena, &trial));
    const un_callback f = un_custom_callback(&custom);
    return un_warn_unless_smooth(&trial, &f, SMOOTHNESS_STEP, training->warnings);
}

unnorm_status un_custom_check(const unnorm_model *model, un_view *view) {
    UN_ARENA(arena);
    un_custom custom;
    UN_TRY(un_custom_open(model, &arena, &custom));
    un_test_rows trial;
    UN_TRY(un_draw_test_rows(model, view->dataset, UN_N_TEST_ROWS, &arena, &trial));
    const un_callback f = un_custom_callback(&custom);
    UN_TRY(un_validate_callback(&trial, &f));
    UN_TRY(un_custom_find_scales(&custom));
    const un_summand summand = {add_comparisons, &custom, 1 + N_TERMS * (custom.p + custom.d),
                                custom.needs};
    double *means = un_vector(&arena, summand.length);
    UN_TRY(arena.status);
    UN_TRY(un_sum_rows(view, &summand, means));

    const double rounding = 1e-13 * means[0];
    un_list faults = {0};
    for (int64_t k = 0; k < custom.p; k++)
        judge(means + 1 + N_TERMS * k,
              1e-7 / custom.scales[k] + rounding / un_custom_parameter_step(&custom, k),
              "the gradient in parameter", k, &faults);
    for (int64_t j = 0; j < custom.d; j++)
        judge(means + 1 + N_TERMS * (custom.p + j), (1e-7 + 1e6 * rounding) * custom.map.scale[j],
              "the score in column", j, &faults);
    UN_TRY(un_custom_check_sums(&custom, &trial, &faults));
    if (faults.text[0])
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "the derivatives disagree with differences of log_density: %s; correct the "
                       "callback, or leave it out",
                       faults.text);
    return UNNORM_OK;
}

/* The steps are those that a fit to these rows would take. */
static unnorm_status check_on(unnorm_model *clone, un_dataset *dataset) {
    UN_ARENA(arena);
    UN_TRY(un_model_open(clone, dataset->data, &arena, dataset));
    UN_TRY(un_validate_rows(dataset, &arena));
    UN_TRY(un_input_fit(clone, dataset, NULL));
    un_view view = un_view_of(dataset, un_input_map(clone), UNNORM_DOUBLE);
    return un_custom_check(clone, &view);
}

unnorm_status unnorm_custom_energy_check(const unnorm_model *model, const unnorm_data *data) {
    UN_TRY(un_model_check_kind(model, &un_custom_energy));
    UN_TRY(un_model_check_ready(model));
    UN_REQUIRE(data);
    unnorm_data local = *data;
    local.comm = (un_communicator){.size = 1};
    un_dataset dataset = un_dataset_of(&local);
    unnorm_model *clone = NULL;
    UN_TRY(unnorm_model_clone(model, &clone));
    const unnorm_status status = check_on(clone, &dataset);
    unnorm_model_free(clone);
    return status;
}
