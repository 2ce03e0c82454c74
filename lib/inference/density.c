/* A model's density in the coordinates of the data. Whitening gives z, which the energy reads, and
 * then r, the directions that were dropped, which are taken to be standard normal:
 *
 *     log p(x) + log Z = f(z) − |r|²/2          ∇ log p(x) = Vᵀ(ψ(z), −r)
 */
#include "inference/density.h"

#include <unnorm/evaluate.h>

#include "core/energy.h"
#include "core/input.h"
#include "numeric/dense.h"
#include "numeric/products.h"

typedef struct density {
    un_energy energy;
    un_map map;
    int64_t n_kept, n_features;
    double log_partition;         /* 0 for the unnormalised density. */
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
    return UNNORM_OK;
}

static unnorm_status score_tile(const void *state, const un_tile *tile, void *outputs) {
    const density *p = state;
    if (!p->transposed_map) {
        UN_TRY(p->energy.score(p->energy.state, tile, outputs));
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

unnorm_status un_bind_log_density(const unnorm_model *model, unnorm_precision precision,
                                  un_arena *arena, un_map *map, un_row_function *function) {
    if (model->kind->log_density)
        return model->kind->log_density(model, precision, arena, map, function);
    double log_partition = 0;
    UN_TRY(unnorm_log_partition(model, &log_partition));
    return bind_less(model, log_partition, arena, map, function);
}

static unnorm_status bind_score(const unnorm_model *model, unnorm_precision precision,
                                un_arena *arena, un_map *map, un_row_function *function) {
    (void)precision;
    density *p = NULL;
    UN_TRY(bind_density(model, arena, map, &p));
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

unnorm_status unnorm_log_partition(const unnorm_model *model, double *log_partition) {
    UN_REQUIRE(log_partition);
    UN_TRY(check_has_energy(model));
    if (model->partition_origin == UN_PARTITION_UNKNOWN)
        return UN_FAIL(UNNORM_ERROR_STATE,
                       "log Z of this %s model is not known; %suse its unnormalised log-density",
                       model->kind->name,
                       model->kind->energy->interior_only
                           ? ""
                           : "estimate it by annealing (estimate_log_partition), fit by NCE, or ");
    *log_partition = model->log_partition + un_input_log_partition(model);
    return UNNORM_OK;
}

unnorm_status unnorm_log_partition_error(const unnorm_model *model, double *error) {
    UN_REQUIRE(error);
    UN_TRY(unnorm_log_partition(model, error));
    *error = model->partition_origin == UN_PARTITION_EXACT ? 0 : model->log_partition_error;
    return UNNORM_OK;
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

unnorm_status unnorm_grad_log_density(const unnorm_model *model, const unnorm_data *data,
                                      double *gradients, int64_t length) {
    UN_TRY(check_has_energy(model));
    return un_model_apply(model, bind_score, data, (un_output){gradients, length, UNNORM_DOUBLE});
}
