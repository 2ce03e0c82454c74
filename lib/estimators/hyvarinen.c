/* The score-matching loss under a weight and units that follow from the rows alone, so that it
 * compares models on any domains.
 *
 * The weight vanishes at each column's least and greatest value. Given those, the other rows come
 * from the density cut off there, which has the same slope. So integration by parts leaves no
 * boundary term, wherever the density itself ends, and the true slope has the least mean loss. */
#include <unnorm/score_matching.h>

#include "core/energy.h"
#include "core/input.h"
#include "core/space.h"
#include "estimators/local_loss.h"
#include "stats/ranges.h"
#include "stats/variances.h"

/* The variance reaches (mean − least)(greatest − mean) only if no row lies between the two. */
static bool has_inner_rows(const un_interval *range, double mean, double variance) {
    return variance < (1 - 1e-6) * (mean - range->lower) * (range->upper - mean);
}

/* For rows that their own range would leave without weight, as it does a single one: the part of
 * the domain on their side of 0. */
static un_interval side_of_zero(un_interval side, const un_interval *range) {
    if (range->lower >= 0)
        side.lower = fmax(side.lower, 0);
    else if (range->upper <= 0)
        side.upper = fmin(side.upper, 0);
    return side;
}

/* The other domains have no units, so their own weights are the same for every model. */
static unnorm_status score_by_differences(const unnorm_model *model, un_view *view,
                                          const un_interval *ends, const double *spreads,
                                          double *value) {
    UN_ARENA(arena);
    double *caps = un_vector(&arena, view->n_cols);
    un_space *weight_space = NULL;
    UN_TRY(un_raw_space(model, &arena, &weight_space));
    un_space_restrict(weight_space, ends);
    for (int64_t j = 0; j < view->n_cols; j++)
        caps[j] = un_is_flat(weight_space->of_column[j])
                      ? spreads[j] * (view->map.scale ? view->map.scale[j] : 1)
                      : INFINITY;
    un_space_map(weight_space, view->map.shift, view->map.scale);
    un_local_loss loss = {
        {.n_directions = view->n_cols, .power = 2, .weight_space = weight_space, .caps = caps},
        {UN_RATIOS}};
    return un_measure_local_loss(model, view, &loss, value, NULL);
}

static unnorm_status measure(const unnorm_model *model, un_dataset *dataset, double *loss) {
    UN_REQUIRE(loss);
    UN_TRY(un_model_check_ready(model));
    if (!model->kind->space)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "the Hyvärinen score is for models that declare their sample space; "
                       "compare %s models by unnorm_objective",
                       model->kind->name);
    UN_TRY(un_check_moments_suffice(model, dataset->data));
    UN_ARENA(arena);
    UN_TRY(un_model_open(model, dataset->data, &arena, dataset));
    UN_TRY(un_validate_rows(dataset, &arena));
    un_interval *ends = un_take(&arena, dataset->n_cols, sizeof *ends);
    un_interval *ranges = un_take(&arena, dataset->n_cols, sizeof *ranges);
    double *spreads = un_vector(&arena, dataset->n_cols);
    un_space *space = NULL;
    UN_TRY(un_raw_space(model, &arena, &space));
    UN_TRY(un_column_scales(dataset, spreads));
    UN_TRY(un_column_ranges(dataset, ranges));
    for (int64_t j = 0; j < dataset->n_cols; j++) {
        ends[j] = un_boundary_of(space, j);
        if (!dataset->data->only_moments)
            ends[j] = has_inner_rows(&ranges[j], dataset->mean[j], spreads[j])
                          ? ranges[j]
                          : side_of_zero(ends[j], &ranges[j]);
        spreads[j] = sqrt(spreads[j]);
    }
    un_view view = un_view_of(dataset, un_input_map(model), UNNORM_DOUBLE);
    const bool has_formula =
        model->kind->energy->hyvarinen_score && space->counts.flat == space->n_cols;
    return (has_formula ? model->kind->energy->hyvarinen_score
                        : score_by_differences)(model, &view, ends, spreads, loss);
}

unnorm_status unnorm_hyvarinen_score(const unnorm_model *model, const unnorm_data *data,
                                     double *loss) {
    UN_REQUIRE(data);
    un_dataset dataset = un_dataset_of(data);
    return un_comm_finish(&dataset.comm, measure(model, &dataset, loss));
}
