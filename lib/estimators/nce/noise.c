/* Noise that the caller chooses. It lives in the data's coordinates, so its density gains the
 * volume of the model's input map. */
#include "estimators/nce/noise.h"

#include <math.h>

#include "core/input.h"
#include "core/space.h"
#include "inference/density.h"
#include "numeric/dense.h"

typedef struct chosen {
    un_noise_choice choice;
    un_map map;                   /* What the rows go through before ... */
    un_row_function in_raw_units; /* ... this gives log p₀. */
    double log_volume;
} chosen;

static unnorm_status call_back(const void *state, const un_tile *tile, void *outputs) {
    const un_noise_choice *choice = state;
    double *rows = tile->scratch, *values = outputs;
    un_transpose(tile->n_cols, tile->lanes, tile->x, rows);
    un_fill(tile->lanes, NAN, values);
    UN_TRY(un_callback_status(choice->log_density(choice->user, rows, tile->n_rows, values),
                              "noise log-density"));
    un_fill(tile->lanes - tile->n_rows, values[0], values + tile->n_rows);
    return UNNORM_OK;
}

static unnorm_status log_density(const void *state, const un_tile *tile, void *outputs) {
    const chosen *c = state;
    const double *weights = tile->weights;
    double *values = outputs;
    UN_TRY(c->in_raw_units.apply(c->in_raw_units.state, tile, values));
    for (int64_t i = 0; i < tile->lanes; i++) {
        if (weights[i] > 0 && !isfinite(values[i]))
            return UN_FAIL(UNNORM_ERROR_DATA,
                           "the noise's log-density is %g at row %" PRId64
                           "; it must be finite on all the data and all the noise",
                           values[i], tile->first_row + i);
        values[i] += c->log_volume;
    }
    return UNNORM_OK;
}

static unnorm_status draw_from_model(const void *state, un_random *random, int64_t n_rows,
                                     double *rows) {
    const unnorm_model *model = state;
    return model->kind->sample(model, random, n_rows, rows);
}

static bool is_not_real(const un_domain *domain) {
    return !domain->type->is_real;
}

static unnorm_status check_noise_model(const unnorm_model *noise, const unnorm_model *model,
                                       un_arena *arena) {
    const int64_t d = model->sizes[UN_N_FEATURES];
    UN_TRY(un_model_check_ready(noise));
    if (noise->sizes[UN_N_FEATURES] != d)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "it has %" PRId64 " features, but the data have %" PRId64 " columns",
                       noise->sizes[UN_N_FEATURES], d);
    if (un_whitens(noise) && noise->sizes[UN_RANK] < d)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "it spans only %" PRId64 " of the %" PRId64 " dimensions",
                       noise->sizes[UN_RANK], d);
    double *row = un_vector(arena, d);
    un_space *space = NULL;
    UN_TRY(un_raw_space(model, arena, &space));
    if (space->counts.real < d)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED, "it is a density on real columns, and %s",
                       un_space_describe(space, is_not_real).text);
    if (!noise->kind->sample)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED, "it has no exact sampler");
    un_random random = un_random_seeded(0);
    return noise->kind->sample(noise, &random, 1, row);
}

static unnorm_status bind_model(chosen *c, const unnorm_model *model, un_arena *arena) {
    const unnorm_model *noise = c->choice.model;
    const unnorm_status status = check_noise_model(noise, model, arena);
    if (status != UNNORM_OK)
        return UN_FAIL(status, "this %s model cannot be the noise: %s", noise->kind->name,
                       unnorm_last_error());
    return un_bind_log_density(noise, UNNORM_DOUBLE, arena, &c->map, &c->in_raw_units);
}

unnorm_status un_noise_open(const un_noise_choice *choice, const unnorm_model *model, un_view *data,
                            un_arena *arena, un_noise *noise) {
    if (!choice->model && !choice->samples)
        return un_default_noise(model, data, arena, noise);
    const int64_t d = data->dataset->n_cols;
    if (data->n_cols < d)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "the model keeps %" PRId64 " components of %" PRId64
                       " columns, where the noise's density is unknown; use the default noise, or "
                       "reduce the rows before fitting both the noise and the model",
                       data->n_cols, d);
    chosen *c = un_take(arena, 1, sizeof *c);
    UN_TRY(arena->status);
    *c = (chosen){
        .choice = *choice,
        .in_raw_units = {call_back, &c->choice, 1, {.panels = d, .calling_thread = true}},
        .log_volume = un_input_log_partition(model),
    };
    if (choice->model)
        UN_TRY(bind_model(c, model, arena));
    *noise = (un_noise){.log_density = {&c->map, {log_density, c, 1, c->in_raw_units.needs}},
                        .map = data->map,
                        .n_cols = d,
                        .draw = choice->model ? draw_from_model : NULL,
                        .state = choice->model,
                        .space = data->dataset->space};
    return UNNORM_OK;
}

static bool is_same_model(const unnorm_model *a, const unnorm_model *b) {
    if (!a || !b || a->kind != b->kind)
        return a == b;
    for (int i = 0; i < UN_MAX_OPTIONS; i++)
        if (a->options[i] != b->options[i] && !(isnan(a->options[i]) && isnan(b->options[i])))
            return false;
    for (int i = 0; a->kind->arrays[i].name; i++) {
        const double *x = un_values(a, i), *y = un_values(b, i);
        if (a->kind->arrays[i].role == UN_RESULT || (!x && !y))
            continue;
        if (!x || !y || un_length(a, i) != un_length(b, i))
            return false;
        for (int64_t k = 0; k < un_length(a, i); k++)
            if (x[k] != y[k])
                return false;
    }
    return true;
}

static bool are_same_samples(const unnorm_data *a, const unnorm_data *b) {
    if (!a || !b || a->next || b->next)
        return a == b;
    if (a->n_cols != b->n_cols || a->matrix.n_rows != b->matrix.n_rows)
        return false;
    for (int64_t i = 0; i < a->matrix.n_rows; i++)
        for (int64_t j = 0; j < a->n_cols; j++)
            if (un_cell(&a->matrix, i, j) != un_cell(&b->matrix, i, j))
                return false;
    return true;
}

bool un_is_same_noise(const un_noise_choice *a, const un_noise_choice *b) {
    return is_same_model(a->model, b->model) && are_same_samples(a->samples, b->samples);
}
