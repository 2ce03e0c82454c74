/* The Hyvärinen score of the caller's energy, by central differences along each axis. */
#include "models/custom/custom.h"
#include "numeric/dense.h"

/* As a part of a column's unit, or of the distance to the boundary if that is less. */
static const double STEP = 0x1p-10;

typedef struct scoring {
    un_custom custom;
    const un_interval *ends;
    const double *spreads;
} scoring;

static double step_at(const un_custom *custom, int64_t j, double x) {
    const double step =
        STEP * fmin(1 / custom->map.scale[j], un_room(un_boundary_of(custom->space, j), x));
    return (x + step) - x;
}

static unnorm_status values_a_step_away(const un_custom *custom, const un_custom_batch *batch,
                                        int64_t j, double side, double *values) {
    for (int64_t i = 0; i < batch->n; i++)
        batch->rows[i * custom->d + j] =
            batch->centres[i] + side * step_at(custom, j, batch->centres[i]);
    return un_custom_values(custom, custom->parameters, batch, values);
}

/* Adds Σⱼ h′ψⱼ + h (∂ⱼψⱼ + ψⱼ²/2). At the ends both h and h′ are 0. */
static unnorm_status add_scores(const void *state, const un_tile *tile, double *sum) {
    const scoring *s = state;
    const un_custom *custom = &s->custom;
    const un_custom_batch batch = un_custom_load(custom, tile);
    const double *weights = tile->weights, *f = batch.outputs;
    UN_TRY(un_custom_values(custom, custom->parameters, &batch, batch.outputs));
    for (int64_t j = 0; j < custom->d; j++) {
        const un_interval ends = s->ends[j];
        for (int64_t i = 0; i < batch.n; i++)
            batch.centres[i] = batch.rows[i * custom->d + j];
        UN_TRY(values_a_step_away(custom, &batch, j, 1, batch.ahead));
        UN_TRY(values_a_step_away(custom, &batch, j, -1, batch.behind));
        for (int64_t i = 0; i < batch.n; i++) {
            const double x = batch.rows[i * custom->d + j] = batch.centres[i];
            const double step = step_at(custom, j, x), room = un_room(ends, x);
            if (step == 0 || room == 0)
                continue;
            const double rise = batch.ahead[i] - f[i], fall = f[i] - batch.behind[i];
            const double psi = (rise + fall) / (2 * step), bend = (rise - fall) / (step * step);
            const double root = fmin(room, s->spreads[j]);
            const double slope = room < s->spreads[j] ? 2 * un_inwards(ends, x) * root : 0;
            *sum += weights[i] * (slope * psi + root * root * (bend + psi * psi / 2));
        }
    }
    return UNNORM_OK;
}

unnorm_status un_custom_hyvarinen_score(const unnorm_model *model, un_view *view,
                                        const un_interval *ends, const double *spreads,
                                        double *loss) {
    UN_ARENA(arena);
    scoring s = {.ends = ends, .spreads = spreads};
    UN_TRY(un_custom_open(model, &arena, &s.custom));
    un_summand summand = {add_scores, &s, 1, s.custom.needs};
    summand.needs.flops_per_row *= 2 * (double)s.custom.d + 1;
    return un_sum_rows(view, &summand, loss);
}
