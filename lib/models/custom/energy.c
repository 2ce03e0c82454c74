/* The caller's callbacks as an energy: f(z) = log_density(θ, shift + z/scale). */
#include "core/parameters.h"
#include "models/custom/custom.h"
#include "numeric/dense.h"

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

static unnorm_status backward(const void *state, const un_tile *tile, const void *coefficients,
                              double *sum) {
    const un_custom *custom = state;
    const un_custom_batch batch = un_custom_batch_in(custom, tile);
    const double *c = coefficients;
    const bool given = custom->callbacks.gradient != NULL;
    if (given)
        UN_TRY(un_custom_call_gradient(custom, &batch));
    for (int64_t k = 0; k < custom->p; k++) {
        if (custom->held[k])
            continue;
        if (!given)
            UN_TRY(un_custom_parameter_slopes(custom, &batch, k));
        for (int64_t i = 0; given && i < batch.n; i++)
            batch.ahead[i] = batch.outputs[i * custom->p + k];
        sum[k] += un_dot(batch.n, c, batch.ahead);
    }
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
                          .score = score};
    return custom->callbacks.gradient ? UNNORM_OK : un_custom_find_scales(custom, arena);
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
    UN_TRY(un_custom_find_scales(&custom, &arena));
    for (int64_t k = 0; un_free_length(model) > 0 && k < custom.p; k++) {
        const un_interval bounds = un_interval_at(custom.bounds, k);
        const double value = custom.parameters[k];
        const double stretch = 1 / (value - bounds.lower) + 1 / (bounds.upper - value);
        diagonal[k] = pow(stretch > 0 ? fmin(custom.scales[k] * stretch, 2) : custom.scales[k], 2);
    }
    return UNNORM_OK;
}

/* Against a bound the optimiser's logarithm has no slope left, so a parameter that was pressed
 * there on the way stays, even if the loss now falls inwards. This offers it the way back. */
static unnorm_status propose_move(unnorm_model *model, un_training *training, bool converged,
                                  bool *changed) {
    (void)training;
    if (!converged || un_free_length(model) == 0)
        return UNNORM_OK;
    UN_ARENA(arena);
    un_custom custom;
    UN_TRY(un_custom_open(model, &arena, &custom));
    UN_TRY(un_custom_find_scales(&custom, &arena));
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
                                            .warn_unless_smooth = un_custom_warn_unless_smooth};

/* No tolerance on the gradient suits parameters in unknown units, so a fit runs to rounding. */
const un_optimizer_hints un_custom_hints = {
    .preconditioner = preconditioner, .propose_move = propose_move, .tolerance = 0};
