/* The caller's callbacks as an energy: f(z) = log_density(θ, shift + z/scale). */
#include "core/parameters.h"
#include "models/custom/custom.h"
#include "numeric/blas.h"
#include "numeric/dense.h"

enum {
    ROWS_TRANSPOSED_TOGETHER = 32
};

static void fill_spare_lanes(const un_tile *tile, double *variable) {
    un_fill(tile->lanes - tile->n_rows, variable[0], variable + tile->n_rows);
}

static unnorm_status forward(const void *state, const un_tile *tile, void *f) {
    const un_custom *custom = state;
    const un_custom_batch batch = un_custom_load(custom, tile);
    UN_TRY(un_custom_values(custom, custom->parameters, &batch, f));
    fill_spare_lanes(tile, f);
    return UNNORM_OK;
}

/* Most bindings need only values, and finding the scales takes calls for each parameter. Callbacks
 * that keep to one thread can leave that until differences are first taken. */
static unnorm_status need_scales(const un_custom *custom) {
    return custom->has_scales ? UNNORM_OK : un_custom_find_scales((un_custom *)custom);
}

static unnorm_status sum_gradients(const un_custom *custom, const un_custom_batch *batch,
                                   const double *c, double *gradient) {
    const un_energy_callbacks *given = &custom->callbacks;
    if (given->weighted_gradient)
        return un_callback_status(given->weighted_gradient(given->user, custom->parameters,
                                                           batch->rows, batch->n, c, gradient),
                                  "weighted_gradient");
    UN_TRY(un_custom_call_gradient(custom, batch));
    un_gemm_f64(UN_A_B, 1, custom->p, batch->n, c, batch->outputs, 0, gradient);
    return UNNORM_OK;
}

static void add_unless_held(const un_custom *custom, const double *gradient, double *sum) {
    for (int64_t k = 0; k < custom->p; k++)
        sum[k] += custom->held[k] ? 0 : gradient[k];
}

static bool lacks_gradient(const un_energy_callbacks *callbacks) {
    return !callbacks->gradient && !callbacks->weighted_gradient;
}

static unnorm_status backward(const void *state, const un_tile *tile, const void *coefficients,
                              double *sum) {
    const un_custom *custom = state;
    const un_custom_batch batch = un_custom_batch_in(custom, tile);
    if (!lacks_gradient(&custom->callbacks)) {
        UN_TRY(sum_gradients(custom, &batch, coefficients, batch.parameters));
        add_unless_held(custom, batch.parameters, sum);
        return UNNORM_OK;
    }
    UN_TRY(need_scales(custom));
    for (int64_t k = 0; k < custom->p; k++) {
        if (custom->held[k])
            continue;
        UN_TRY(un_custom_parameter_slopes(custom, &batch, k));
        sum[k] += un_dot(batch.n, coefficients, batch.ahead);
    }
    return UNNORM_OK;
}

static unnorm_status fill_jacobian(const un_custom *custom, const un_tile *tile, void *outputs) {
    const int64_t p = custom->p;
    const bool given = custom->callbacks.gradient != NULL;
    un_custom_batch batch = un_custom_load(custom, tile);
    UN_ARENA(arena);
    if (given && custom->width < p)
        batch.outputs = un_take_uncleared(&arena, un_times(batch.n, p), sizeof(double));
    UN_TRY(arena.status);
    UN_TRY(given ? un_custom_call_gradient(custom, &batch) : need_scales(custom));
    for (int64_t first = 0; given && first < batch.n; first += ROWS_TRANSPOSED_TOGETHER)
        for (int64_t k = 0; k < p; k++)
            for (int64_t i = first; i < un_min(first + ROWS_TRANSPOSED_TOGETHER, batch.n); i++)
                ((double *)outputs)[k * tile->lanes + i] = batch.outputs[i * p + k];
    for (int64_t k = 0; k < p; k++) {
        double *slopes = (double *)outputs + k * tile->lanes;
        if (custom->held[k]) {
            un_fill(batch.n, 0, slopes);
        } else if (!given) {
            UN_TRY(un_custom_parameter_slopes(custom, &batch, k));
            un_copy(batch.n, batch.ahead, slopes);
        }
        fill_spare_lanes(tile, slopes);
    }
    return UNNORM_OK;
}

/* Threads share the state, so a tile that lacks the scales finds its own. */
static unnorm_status jacobian(const void *state, const un_tile *tile, void *outputs) {
    const un_custom *custom = state;
    if (custom->has_scales || custom->callbacks.gradient || !custom->callbacks.thread_safe)
        return fill_jacobian(custom, tile, outputs);
    UN_ARENA(arena);
    un_custom own = *custom;
    own.scales = un_vector(&arena, custom->p);
    UN_TRY(arena.status);
    return fill_jacobian(&own, tile, outputs);
}

/* A derivative in z is that in x over the column's scale. */
static unnorm_status exact_losses(const void *state, const un_tile *tile, const double *a,
                                  const double *h, double *losses, double *sum, bool *finite) {
    const un_custom *custom = state;
    const un_custom_batch batch = un_custom_load(custom, tile);
    const int64_t d = custom->d;
    double *raw_a = batch.outputs, *raw_h = raw_a + batch.n * d;
    for (int64_t j = 0; j < d; j++) {
        const double unit = 1 / custom->map.scale[j];
        for (int64_t i = 0; i < batch.n; i++) {
            raw_a[i * d + j] = a[j * tile->lanes + i] * unit;
            raw_h[i * d + j] = h[j * tile->lanes + i] * unit * unit;
        }
    }
    const un_energy_callbacks *c = &custom->callbacks;
    double *gradient = sum ? batch.parameters : NULL;
    UN_TRY(un_callback_status(c->score_matching(c->user, custom->parameters, batch.rows, batch.n,
                                                raw_a, raw_h, losses, gradient),
                              "score_matching"));
    fill_spare_lanes(tile, losses);
    *finite = isfinite(un_largest(batch.n, losses));
    for (int64_t k = 0; gradient && k < custom->p; k++)
        *finite = *finite && (custom->held[k] || isfinite(gradient[k]));
    if (gradient && *finite)
        add_unless_held(custom, gradient, sum);
    return UNNORM_OK;
}

static unnorm_status score(const void *state, const un_tile *tile, void *outputs) {
    const un_custom *custom = state;
    const un_custom_batch batch = un_custom_load(custom, tile);
    const bool given = custom->callbacks.score != NULL;
    if (given)
        UN_TRY(un_custom_call_score(custom, &batch));
    for (int64_t j = 0; j < custom->d; j++) {
        double *psi = (double *)outputs + j * tile->lanes;
        if (!given)
            UN_TRY(un_custom_column_slopes(custom, &batch, j));
        for (int64_t i = 0; i < batch.n; i++)
            psi[i] =
                (given ? batch.outputs[i * custom->d + j] : batch.ahead[i]) / custom->map.scale[j];
        fill_spare_lanes(tile, psi);
    }
    return UNNORM_OK;
}

static unnorm_status bind(const unnorm_model *model, unnorm_precision precision, un_arena *arena,
                          un_energy *energy) {
    (void)precision;
    un_custom *custom = un_take(arena, 1, sizeof *custom);
    UN_TRY(arena->status);
    UN_TRY(un_custom_open(model, arena, custom));
    *energy = (un_energy){.state = custom,
                          .needs = custom->needs,
                          .forward = forward,
                          .backward = backward,
                          .score = score,
                          .jacobian = jacobian,
                          .exact_losses = custom->callbacks.score_matching ? exact_losses : NULL};
    return custom->callbacks.thread_safe && lacks_gradient(&custom->callbacks)
               ? un_custom_find_scales(custom)
               : UNNORM_OK;
}

static bool has_slow_gradient(const unnorm_model *model) {
    return lacks_gradient(&model->callbacks.energy);
}

/* The loss bends by about 1 over a parameter's scale. The optimiser holds a bounded parameter as a
 * logarithm, which should not move by much more than 1 either. */
static unnorm_status preconditioner(const unnorm_model *model, un_arena *lasting,
                                    un_preconditioner *preconditioner) {
    (void)lasting;
    double *diagonal = preconditioner->diagonal;
    preconditioner->sets_units = true;
    UN_ARENA(arena);
    un_custom custom;
    UN_TRY(un_custom_open(model, &arena, &custom));
    UN_TRY(un_custom_find_scales(&custom));
    for (int64_t k = 0; un_free_length(model) > 0 && k < custom.p; k++) {
        const un_interval bounds = un_interval_at(custom.bounds, k);
        const double value = custom.parameters[k];
        const double stretch = 1 / (value - bounds.lower) + 1 / (bounds.upper - value);
        diagonal[k] = pow(stretch > 0 ? fmin(custom.scales[k] * stretch, 2) : custom.scales[k], 2);
    }
    return UNNORM_OK;
}

static bool has_bounds(const unnorm_model *model) {
    for (int64_t k = 0; k < model->sizes[CUSTOM_N_PARAMETERS]; k++)
        if (un_has_end(un_interval_at(un_values(model, CUSTOM_BOUNDS), k)))
            return true;
    return false;
}

/* Against a bound the optimiser's logarithm has no slope left, so a parameter that was pressed
 * there on the way stays, even if the loss now falls inwards. This offers it the way back. */
static unnorm_status propose_move(unnorm_model *model, un_training *training, bool converged,
                                  bool *changed) {
    (void)training;
    if (!converged || un_free_length(model) == 0 || !has_bounds(model))
        return UNNORM_OK;
    UN_ARENA(arena);
    un_custom custom;
    UN_TRY(un_custom_open(model, &arena, &custom));
    UN_TRY(un_custom_find_scales(&custom));
    double *parameters = un_values(model, CUSTOM_PARAMETERS);
    for (int64_t k = 0; k < custom.p; k++) {
        const un_interval bounds = un_interval_at(custom.bounds, k);
        const double move = 0x1p-6 * fmin(custom.scales[k], bounds.upper - bounds.lower);
        if (!custom.held[k] && un_distance_to_end(bounds, parameters[k]) < move / 16) {
            parameters[k] += parameters[k] - bounds.lower < move ? move : -move;
            *changed = true;
        }
    }
    return UNNORM_OK;
}

const un_energy_ops un_custom_energy_ops = {.bind = bind,
                                            .warn_unless_smooth = un_custom_warn_unless_smooth,
                                            .has_slow_gradient = has_slow_gradient};

/* No tolerance on the gradient suits parameters in unknown units, so a fit runs to rounding. */
const un_optimizer_hints un_custom_hints = {.preconditioner = preconditioner,
                                            .propose_move = propose_move,
                                            .is_opaque = true,
                                            .tolerance = 0};
