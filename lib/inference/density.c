/* A model's density in the coordinates of the data. Whitening gives z, which the energy reads, and
 * then r, the directions that were dropped, which are taken to be standard normal:
 *
 *     log p(x) + log Z = f(z) − |r|²/2          ∇ log p(x) = Vᵀ(ψ(z), −r)
 */
#include "inference/density.h"

#include <unnorm/evaluate.h>

#include "core/energy.h"
#include "core/input.h"
#include "core/space.h"
#include "inference/quadrature.h"
#include "numeric/dense.h"
#include "numeric/products.h"

typedef struct density {
    un_energy energy;
    un_map map;
    const un_space *space; /* For the score. */
    int64_t n_kept, n_features;
    double log_partition;         /* 0 for the unnormalised density. */
    un_row_function conditional;  /* With given columns: each row's own log Z, to take off too. */
    const double *transposed_map; /* Vᵀ, for the score; NULL for the identity. */
} density;

static unnorm_status log_density_tile(const void *state, const un_tile *tile, void *outputs) {
    const density *p = state;
    const double *x = tile->x;
    double *values = outputs;
    UN_TRY(p->energy.forward(p->energy.state, tile, values));
    for (int64_t j = p->n_kept; j < tile->n_cols; j++)
        for (int64_t i = 0; i < tile->lanes; i++)
            values[i] -= x[j * tile->lanes + i] * x[j * tile->lanes + i] / 2;
    for (int64_t i = 0; i < tile->lanes; i++)
        values[i] -= p->log_partition;
    if (!p->conditional.apply)
        return UNNORM_OK;
    un_tile rest = *tile;
    rest.scratch = (double *)tile->scratch + tile->lanes;
    UN_TRY(p->conditional.apply(p->conditional.state, &rest, tile->scratch));
    un_add_scaled(tile->lanes, -1, tile->scratch, values);
    return UNNORM_OK;
}

/* On a curved space it is the part along the space, and it is 0 in a column that is not continuous.
 */
static unnorm_status own_score(const density *p, const un_tile *tile, double *psi) {
    if (p->space->counts.continuous > 0)
        UN_TRY(p->energy.score(p->energy.state, tile, psi));
    un_space_project(p->space, un_panel_cells(tile->x, tile->lanes, tile->lanes),
                     un_panel_cells(psi, tile->lanes, tile->lanes));
    return UNNORM_OK;
}

static unnorm_status score_tile(const void *state, const un_tile *tile, void *outputs) {
    const density *p = state;
    if (!p->transposed_map) {
        UN_TRY(own_score(p, tile, outputs));
        for (int64_t j = 0; p->map.scale && j < tile->n_cols; j++)
            un_scale(tile->lanes, p->map.scale[j], (double *)outputs + j * tile->lanes);
        return UNNORM_OK;
    }
    const double *x = tile->x;
    double *psi = tile->scratch;
    un_tile rest = *tile;
    rest.scratch = psi + tile->n_cols * tile->lanes;
    UN_TRY(p->energy.score(p->energy.state, &rest, psi));
    for (int64_t i = p->n_kept * tile->lanes; i < tile->n_cols * tile->lanes; i++)
        psi[i] = -x[i];
    un_products_for(UNNORM_DOUBLE)
        ->multiply(p->n_features, tile->n_cols, p->transposed_map, tile->lanes, psi, outputs);
    return UNNORM_OK;
}

static unnorm_status check_has_energy(const unnorm_model *model) {
    UN_REQUIRE(model);
    if (!model->kind->energy)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED, "the %s model has no %sdensity", model->kind->name,
                       model->kind->log_density ? "unnormalised " : "");
    return un_model_check_ready(model);
}

static unnorm_status bind_density(const unnorm_model *model, un_arena *arena, un_map *map,
                                  density **bound) {
    density *p = *bound = un_take(arena, 1, sizeof *p);
    UN_TRY(arena->status);
    p->n_features = model->sizes[UN_N_FEATURES];
    p->n_kept = model->sizes[un_whitens(model) ? UN_N_COMPONENTS : UN_N_FEATURES];
    UN_TRY(un_input_full_map(model, arena, &p->map));
    *map = p->map;
    return model->kind->energy->bind(model, UNNORM_DOUBLE, arena, &p->energy);
}

static unnorm_status bind_less(const unnorm_model *model, double log_partition, un_arena *arena,
                               un_map *map, un_row_function *function) {
    density *p = NULL;
    UN_TRY(bind_density(model, arena, map, &p));
    p->log_partition = log_partition;
    *function = (un_row_function){log_density_tile, p, 1, p->energy.needs};
    return UNNORM_OK;
}

static unnorm_status bind_unnormalized(const unnorm_model *model, unnorm_precision precision,
                                       un_arena *arena, un_map *map, un_row_function *function) {
    (void)precision;
    return bind_less(model, 0, arena, map, function);
}

static unnorm_status bind_conditional(const unnorm_model *model, un_arena *arena, un_map *map,
                                      un_row_function *function) {
    UN_TRY(bind_less(model, un_input_log_partition(model), arena, map, function));
    density *p = (density *)function->state;
    UN_TRY(un_bind_conditional_partition(model, arena, &p->conditional));
    function->needs.flops_per_row += p->conditional.needs.flops_per_row;
    function->needs.panels += 1;
    function->needs.reals += p->conditional.needs.reals;
    return UNNORM_OK;
}

unnorm_status un_bind_log_density(const unnorm_model *model, unnorm_precision precision,
                                  un_arena *arena, un_map *map, un_row_function *function) {
    if (model->kind->log_density)
        return model->kind->log_density(model, precision, arena, map, function);
    if (un_count_columns(model).given > 0)
        return bind_conditional(model, arena, map, function);
    double log_partition = 0;
    UN_TRY(unnorm_log_partition(model, &log_partition));
    return bind_less(model, log_partition, arena, map, function);
}

unnorm_status un_bind_score(const unnorm_model *model, unnorm_precision precision, un_arena *arena,
                            un_map *map, un_row_function *function) {
    if (model->kind->score)
        return model->kind->score(model, precision, arena, map, function);
    density *p = NULL;
    UN_TRY(bind_density(model, arena, map, &p));
    un_space *space = NULL;
    UN_TRY(un_mapped_space(model, arena, &space));
    p->space = space;
    *function = (un_row_function){score_tile, p, p->n_features, p->energy.needs};
    if (map->matrix) {
        double *transposed = un_matrix(arena, p->n_features, map->n_outputs);
        UN_TRY(arena->status);
        un_transpose(map->n_outputs, p->n_features, map->matrix, transposed);
        p->transposed_map = transposed;
        function->needs.panels += map->n_outputs;
    }
    return UNNORM_OK;
}

/* A sum over a small space is exact, and so takes the place of any estimate. */
static unnorm_status find_log_partition(const unnorm_model *model, double *log_partition,
                                        double *error) {
    UN_TRY(check_has_energy(model));
    if (un_count_columns(model).given > 0)
        return UN_FAIL(UNNORM_ERROR_STATE, "the model is conditional on its given columns, so its "
                                           "log Z differs from row to row; use its log-density");
    double sum = NAN;
    if (model->partition_origin != UN_PARTITION_EXACT && un_may_integrate(model))
        UN_TRY(un_integrate(model, &sum));
    if (model->partition_origin == UN_PARTITION_UNKNOWN && isnan(sum))
        return UN_FAIL(UNNORM_ERROR_STATE,
                       "log Z of this %s model is not known; %suse its unnormalised log-density",
                       model->kind->name,
                       model->kind->energy->interior_only
                           ? ""
                           : "estimate it by annealing (estimate_log_partition), fit by NCE, or ");
    *log_partition = (isnan(sum) ? model->log_partition : sum) + un_input_log_partition(model);
    *error = model->partition_origin == UN_PARTITION_EXACT || !isnan(sum)
                 ? 0
                 : model->log_partition_error;
    return UNNORM_OK;
}

unnorm_status unnorm_log_partition(const unnorm_model *model, double *log_partition) {
    UN_REQUIRE(log_partition);
    return find_log_partition(model, log_partition, &(double){0});
}

unnorm_status unnorm_log_partition_error(const unnorm_model *model, double *error) {
    UN_REQUIRE(error);
    return find_log_partition(model, &(double){0}, error);
}

unnorm_status unnorm_log_unnormalized(const unnorm_model *model, const unnorm_data *data,
                                      double *values, int64_t length) {
    UN_TRY(check_has_energy(model));
    return un_model_apply(model, bind_unnormalized, data,
                          (un_output){values, length, UNNORM_DOUBLE});
}

unnorm_status unnorm_log_density(const unnorm_model *model, const unnorm_data *data, double *values,
                                 int64_t length) {
    UN_REQUIRE(model);
    return un_model_apply(model, un_bind_log_density, data,
                          (un_output){values, length, UNNORM_DOUBLE});
}

unnorm_status un_open_for_score(const unnorm_model *model, const unnorm_data *data, un_arena *arena,
                                un_dataset *dataset) {
    UN_REQUIRE(model);
    if (!model->kind->energy && !model->kind->score)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED, "the %s model has no density, and so no score",
                       model->kind->name);
    UN_TRY(un_model_check_ready(model));
    UN_TRY(un_model_open(model, data, arena, dataset));
    dataset->takes_missing = false;
    return UNNORM_OK;
}

unnorm_status unnorm_grad_log_density(const unnorm_model *model, const unnorm_data *data,
                                      double *gradients, int64_t length) {
    UN_ARENA(arena);
    un_dataset dataset;
    un_map map;
    un_row_function function;
    UN_TRY(un_open_for_score(model, data, &arena, &dataset));
    UN_TRY(un_bind_score(model, UNNORM_DOUBLE, &arena, &map, &function));
    un_view view = un_view_of(&dataset, map, UNNORM_DOUBLE);
    return un_map_rows(&view, &function, (un_output){gradients, length, UNNORM_DOUBLE});
}
