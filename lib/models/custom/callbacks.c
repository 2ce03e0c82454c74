/* Calling the caller's functions, and standing in by differences for those that are not given. */
#include "core/input.h"
#include "models/custom/custom.h"
#include "numeric/dense.h"

/* Steps, as parts of a parameter's scale and of a column's deviation. Score matching differences
 * the first again, so it is as long as its truncation error of about 1e-7 allows. */
static const double PARAMETER_STEP = 0x1p-11, COLUMN_STEP = 0x1p-17;

/* A scale is extrapolated from a move that changes log p by about this much. */
static const double PROBE_CHANGE = 0x1p-6;

enum {
    N_PROBES = 16,
    MOST_PROBE_TRIALS = 24,
    LEAST_DOUBTFUL_UNIT = 16,
    LEAST_ALIKE_PARAMETERS = 16 /* Among so many, one's scale is a good guess at the next. */
};

unnorm_status un_custom_open(const unnorm_model *model, un_arena *arena, un_custom *custom) {
    const int64_t d = model->sizes[UN_N_FEATURES], p = model->sizes[CUSTOM_N_PARAMETERS];
    un_space *space = NULL;
    UN_TRY(un_raw_space(model, arena, &space));
    *custom = (un_custom){.callbacks = model->callbacks.energy,
                          .d = d,
                          .p = p,
                          .parameters = un_values(model, CUSTOM_PARAMETERS),
                          .bounds = un_values(model, CUSTOM_BOUNDS),
                          .mean = un_values(model, CUSTOM_MEAN),
                          .deviation = un_values(model, CUSTOM_DEVIATION),
                          .space = space,
                          .map = un_input_map(model),
                          .held = un_take(arena, p, sizeof(bool)),
                          .scales = un_vector(arena, p)};
    UN_TRY(arena->status);
    const double *held = un_values(model, CUSTOM_HELD);
    for (int64_t i = 0; held && i < model->sizes[CUSTOM_N_HELD]; i++)
        custom->held[(int64_t)held[i]] = true;
    if (!custom->callbacks.log_density)
        return UN_FAIL(UNNORM_ERROR_STATE,
                       "the custom_energy model has no callbacks, which a file does not hold; "
                       "attach them with unnorm_custom_energy_set_callbacks");
    const un_energy_callbacks *c = &custom->callbacks;
    custom->width =
        un_max(c->score_matching ? 2 * d : d, c->gradient && !c->weighted_gradient ? p : 0);
    custom->needs = (un_needs){.flops_per_row = 100 + 20 * (double)(d + p),
                               .panels = d + custom->width + 3,
                               .reals = p,
                               .calling_thread = !custom->callbacks.thread_safe};
    return UNNORM_OK;
}

un_custom_batch un_custom_batch_in(const un_custom *custom, const un_tile *tile) {
    const int64_t d = custom->d, lanes = tile->lanes;
    un_custom_batch batch = {.n = tile->n_rows, .rows = tile->scratch};
    batch.outputs = batch.rows + d * lanes;
    batch.ahead = batch.outputs + custom->width * lanes;
    batch.behind = batch.ahead + lanes;
    batch.centres = batch.behind + lanes;
    batch.parameters = batch.centres + lanes;
    return batch;
}

un_custom_batch un_custom_load(const un_custom *custom, const un_tile *tile) {
    const int64_t d = custom->d, lanes = tile->lanes;
    const un_custom_batch batch = un_custom_batch_in(custom, tile);
    for (int64_t j = 0; j < d; j++) {
        const double *z = (const double *)tile->x + j * lanes;
        for (int64_t i = 0; i < batch.n; i++)
            batch.rows[i * d + j] = un_unmap(&custom->map, j, z[i]);
    }
    un_space_retract(custom->space, un_row_cells(batch.rows, batch.n, d));
    return batch;
}

unnorm_status un_custom_values(const un_custom *custom, const double *parameters,
                               const un_custom_batch *batch, double *values) {
    const un_energy_callbacks *c = &custom->callbacks;
    return un_callback_status(c->log_density(c->user, parameters, batch->rows, batch->n, values),
                              "log_density");
}

unnorm_status un_custom_call_gradient(const un_custom *custom, const un_custom_batch *batch) {
    const un_energy_callbacks *c = &custom->callbacks;
    return un_callback_status(
        c->gradient(c->user, custom->parameters, batch->rows, batch->n, batch->outputs),
        "gradient");
}

unnorm_status un_custom_call_score(const un_custom *custom, const un_custom_batch *batch) {
    const un_energy_callbacks *c = &custom->callbacks;
    UN_TRY(un_callback_status(
        c->score(c->user, custom->parameters, batch->rows, batch->n, batch->outputs), "score"));
    un_space_project(custom->space, un_row_cells(batch->rows, batch->n, custom->d),
                     un_row_cells(batch->outputs, batch->n, custom->d));
    return UNNORM_OK;
}

double un_custom_parameter_step(const un_custom *custom, int64_t k) {
    const un_interval bounds = un_interval_at(custom->bounds, k);
    return fmin(PARAMETER_STEP * custom->scales[k],
                un_distance_to_end(bounds, custom->parameters[k]) / 4);
}

unnorm_status un_custom_parameter_slopes(const un_custom *custom, const un_custom_batch *batch,
                                         int64_t k) {
    const double step = un_custom_parameter_step(custom, k);
    const double above = custom->parameters[k] + step, below = custom->parameters[k] - step;
    un_copy(custom->p, custom->parameters, batch->parameters);
    batch->parameters[k] = above;
    UN_TRY(un_custom_values(custom, batch->parameters, batch, batch->ahead));
    batch->parameters[k] = below;
    UN_TRY(un_custom_values(custom, batch->parameters, batch, batch->behind));
    const double rate = above > below ? 1 / (above - below) : 0;
    for (int64_t i = 0; i < batch->n; i++)
        batch->ahead[i] = (batch->ahead[i] - batch->behind[i]) * rate;
    return UNNORM_OK;
}

/* The step shrinks near a boundary, where log p may be singular, and on one it is one-sided. */
static double stepped(const un_custom *custom, int64_t j, double x, double side) {
    const un_interval boundary = un_boundary_of(custom->space, j);
    const double usual = COLUMN_STEP / custom->map.scale[j], room = un_distance_to_end(boundary, x);
    const double step = room > 0 ? fmin(usual, 0x1p-10 * room) : 0x1p-10 * usual;
    const double reached = x + side * fmax(step, 0x1p-50 * fabs(x));
    return un_distance_to_end(boundary, reached) > 0 ? reached : x;
}

unnorm_status un_custom_column_slopes(const un_custom *custom, const un_custom_batch *batch,
                                      int64_t j) {
    double *column = batch->rows + j, *x = batch->centres;
    if (!custom->space->of_column[j]->type->tangents) {
        un_fill(batch->n, 0, batch->ahead);
        return UNNORM_OK;
    }
    const un_callback f = un_custom_callback(custom);
    for (int64_t i = 0; i < batch->n; i++) {
        x[i] = column[i * custom->d];
        column[i * custom->d] = stepped(custom, j, x[i], 1);
    }
    UN_TRY(un_call_back(&f, batch->rows, batch->n, batch->ahead));
    for (int64_t i = 0; i < batch->n; i++)
        column[i * custom->d] = stepped(custom, j, x[i], -1);
    UN_TRY(un_call_back(&f, batch->rows, batch->n, batch->behind));
    for (int64_t i = 0; i < batch->n; i++) {
        const double width = stepped(custom, j, x[i], 1) - column[i * custom->d];
        batch->ahead[i] = (batch->ahead[i] - batch->behind[i]) / width;
        column[i * custom->d] = x[i];
    }
    return UNNORM_OK;
}

/* Made-up rows with about the data's mean and deviation, well inside the space. */
static void make_probes(const un_custom *custom, double *rows) {
    un_random random = un_random_seeded(0);
    un_random_normals(&random, rows, N_PROBES * custom->d);
    for (int64_t j = 0; j < custom->d; j++) {
        const un_interval ends = un_boundary_of(custom->space, j);
        const double mean = custom->mean[j];
        const double unit = un_is_flat(custom->space->of_column[j]) ? 1 / custom->map.scale[j]
                                                                    : custom->deviation[j];
        const double margin = fmin(unit, un_width(ends) / 2);
        const double centre = un_distance_to_end(ends, mean) > 0 ? mean
                              : mean <= ends.lower               ? ends.lower + margin
                                                                 : ends.upper - margin;
        for (double *x = rows + j; x < rows + N_PROBES * custom->d; x += custom->d) {
            const double limit = *x > 0 ? ends.upper - centre : ends.lower - centre;
            *x = centre + (fabs(*x * unit) < 0.9 * fabs(limit) ? *x * unit : 0.9 * limit);
        }
    }
    un_space_retract(custom->space, un_row_cells(rows, N_PROBES, custom->d));
}

/* The size of `after` − `before` over the probes. What they all share counts for `common_share`. */
static double variation(const double *after, const double *before, double common_share) {
    double changes[N_PROBES], common = 0, spread = 0;
    for (int i = 0; i < N_PROBES; i++) {
        changes[i] = isfinite(before[i]) ? after[i] - before[i] : 0;
        common += changes[i] / N_PROBES;
    }
    for (int i = 0; i < N_PROBES; i++)
        spread += fabs(changes[i] - common) / N_PROBES;
    return spread + common_share * fabs(common);
}

/* The power 2/3 homes in whether the change grows as the move or as its square. A parameter that
 * has no effect keeps its own size as its scale. */
static unnorm_status find_scale(const un_custom *custom, const un_custom_batch *probes, double unit,
                                int64_t k) {
    const un_interval bounds = un_interval_at(custom->bounds, k);
    const double value = custom->parameters[k];
    const double side = bounds.upper - value >= value - bounds.lower ? 1 : -1;
    const double longest = fmax(bounds.upper - value, value - bounds.lower) / 2;
    custom->scales[k] = value != 0 ? fabs(value) : 1;
    const bool follows = custom->p >= LEAST_ALIKE_PARAMETERS && k > 0;
    double move = fmin(PROBE_CHANGE * custom->scales[follows ? k - 1 : k], longest);
    for (int trial = 0; trial < MOST_PROBE_TRIALS; trial++) {
        probes->parameters[k] = value + side * move;
        UN_TRY(un_custom_values(custom, probes->parameters, probes, probes->ahead));
        const double change = variation(probes->ahead, probes->behind, 1.0 / 32) / unit;
        const double ratio = isnan(change) ? 0 : PROBE_CHANGE / change;
        if (ratio > 0.25 && (ratio < 4 || move == longest)) {
            custom->scales[k] = move * fmin(ratio, 4) / PROBE_CHANGE;
            break;
        }
        move = fmin(move * fmin(fmax(pow(ratio, 2.0 / 3), 1e-3), 1e3), longest);
    }
    probes->parameters[k] = value;
    return UNNORM_OK;
}

/* Made-up rows miss a narrow ridge, where log p then varies by far more than a parameter of some
 * other term can match. Its effect falls short of the unit, and it is measured on its own. */
static unnorm_status find_fitting_scale(const un_custom *custom, const un_custom_batch *probes,
                                        double unit, int64_t k) {
    UN_TRY(find_scale(custom, probes, unit, k));
    if (unit < LEAST_DOUBTFUL_UNIT)
        return UNNORM_OK;
    const un_interval bounds = un_interval_at(custom->bounds, k);
    const double value = custom->parameters[k];
    const double side = bounds.upper - value >= value - bounds.lower ? 1 : -1;
    const double room = fmax(bounds.upper - value, value - bounds.lower) / 2;
    const double share = fmin(1, room / custom->scales[k]);
    probes->parameters[k] = value + side * share * custom->scales[k];
    UN_TRY(un_custom_values(custom, probes->parameters, probes, probes->ahead));
    probes->parameters[k] = value;
    if (variation(probes->ahead, probes->behind, 1.0 / 32) < share * unit / 4)
        return find_scale(custom, probes, fmax(1, 1e-6 * unit), k);
    return UNNORM_OK;
}

/* Parameters come in any units and move far from their start, so this is done afresh each time. */
unnorm_status un_custom_find_scales(un_custom *custom) {
    UN_ARENA(arena);
    double ahead[N_PROBES], behind[N_PROBES];
    const un_custom_batch probes = {.n = N_PROBES,
                                    .rows = un_matrix(&arena, N_PROBES, custom->d),
                                    .ahead = ahead,
                                    .behind = behind,
                                    .parameters = un_vector(&arena, custom->p)};
    UN_TRY(arena.status);
    make_probes(custom, probes.rows);
    un_copy(custom->p, custom->parameters, probes.parameters);
    UN_TRY(un_custom_values(custom, custom->parameters, &probes, behind));
    /* Far from the optimum log p varies by much more than 1, which would be lost in its rounding.
     */
    const double unit = fmax(1, variation((double[N_PROBES]){0}, behind, 0));
    for (int64_t k = 0; k < custom->p; k++)
        UN_TRY(find_fitting_scale(custom, &probes, unit, k));
    custom->has_scales = true;
    return UNNORM_OK;
}
