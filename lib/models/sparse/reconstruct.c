/* From codes back to rows, and the α at which there are no codes. */
#include <math.h>
#include <stdatomic.h>

#include <unnorm/sparse_coding.h>

#include "core/linear.h"
#include "models/sparse/sparse.h"
#include "numeric/dense.h"
#include "numeric/products.h"

unnorm_status un_sparse_bind_inverse(const unnorm_model *model, unnorm_precision precision,
                                     un_arena *arena, un_map *map, un_row_function *function) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[SPARSE_N_COMPONENTS];
    double *columns = un_matrix(arena, d, k);
    UN_TRY(arena->status);
    un_transpose(k, d, un_values(model, SPARSE_ATOMS), columns);
    *map = (un_map){0};
    return un_bind_affine(d, k, columns, NULL, precision, arena, function);
}

/* In double. */
typedef struct round_trip {
    un_row_function encode, decode;
    bool keeps_observed;
} round_trip;

static unnorm_status make_round_trip(const void *state, const un_tile *tile, void *outputs) {
    const round_trip *trip = state;
    double *codes = tile->scratch, *rows = outputs;
    un_tile rest = *tile;
    rest.scratch = codes + trip->encode.n_outputs * tile->lanes;
    UN_TRY(trip->encode.apply(trip->encode.state, &rest, codes));
    rest.x = codes;
    rest.n_cols = trip->encode.n_outputs;
    UN_TRY(trip->decode.apply(trip->decode.state, &rest, rows));
    const double *x = tile->x;
    for (int64_t i = 0; trip->keeps_observed && i < tile->n_cols * tile->lanes; i++)
        rows[i] = isnan(x[i]) ? rows[i] : x[i];
    return UNNORM_OK;
}

static unnorm_status bind_round_trip(const unnorm_model *model, bool as_in_fit, bool keeps_observed,
                                     un_arena *arena, un_map *map, un_row_function *function) {
    round_trip *trip = un_take(arena, 1, sizeof *trip);
    UN_TRY(arena->status);
    trip->keeps_observed = keeps_observed;
    UN_TRY(un_sparse_bind_coding(model, (un_coding_request){.as_in_fit = as_in_fit}, UNNORM_DOUBLE,
                                 arena, &trip->encode));
    UN_TRY(un_sparse_bind_inverse(model, UNNORM_DOUBLE, arena, map, &trip->decode));
    *function =
        (un_row_function){make_round_trip, trip, trip->decode.n_outputs, trip->encode.needs};
    function->needs.panels += trip->encode.n_outputs;
    return UNNORM_OK;
}

unnorm_status un_sparse_bind_impute(const unnorm_model *model, unnorm_precision precision,
                                    un_arena *arena, un_map *map, un_row_function *function) {
    (void)precision;
    return bind_round_trip(model, false, true, arena, map, function);
}

unnorm_status un_sparse_bind_explained(const unnorm_model *model, unnorm_precision precision,
                                       un_arena *arena, un_map *map, un_row_function *function) {
    (void)precision;
    return bind_round_trip(model, true, false, arena, map, function);
}

static unnorm_status bind_reconstruct(const unnorm_model *model, unnorm_precision precision,
                                      un_arena *arena, un_map *map, un_row_function *function) {
    (void)precision;
    return bind_round_trip(model, false, false, arena, map, function);
}

unnorm_status unnorm_sparse_coding_reconstruct(const unnorm_model *model, const unnorm_data *data,
                                               double *rows, int64_t length) {
    UN_TRY(un_sparse_check(model));
    return un_model_apply(model, bind_reconstruct, data, (un_output){rows, length, UNNORM_DOUBLE});
}

/* A maximum does not depend on the order of its terms, so all threads may share one. */
typedef struct peak {
    const unnorm_model *model;
    _Atomic double *largest;
} peak;

static unnorm_status raise_peak(const void *state, const un_tile *tile, double *sum) {
    (void)sum;
    const peak *p = state;
    const int64_t d = tile->n_cols, k = p->model->sizes[SPARSE_N_COMPONENTS], lanes = tile->lanes;
    const double *x = tile->x;
    double *filled = tile->scratch, *c = filled + d * lanes, largest = 0;
    for (int64_t i = 0; i < d * lanes; i++)
        filled[i] = isnan(x[i]) ? 0 : x[i];
    un_products_for(UNNORM_DOUBLE)
        ->multiply(k, d, un_values(p->model, SPARSE_ATOMS), lanes, filled, c);
    const bool non_negative = un_choice(p->model, SPARSE_CODE_SIGNS);
    for (int64_t i = 0; i < k * lanes; i++)
        largest = fmax(largest, non_negative ? c[i] : fabs(c[i]));
    double seen = *p->largest;
    while (largest > seen && !atomic_compare_exchange_weak(p->largest, &seen, largest))
        continue;
    return UNNORM_OK;
}

unnorm_status un_sparse_largest_alpha(const unnorm_model *model, un_dataset *dataset,
                                      double *alpha) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[SPARSE_N_COMPONENTS];
    UN_ARENA(arena);
    double *by_rank = un_vector(&arena, dataset->comm.size);
    UN_TRY(arena.status);
    _Atomic double largest = 0;
    const peak p = {model, &largest};
    const un_summand summand = {
        raise_peak, &p, 1, {.flops_per_row = 2 * (double)(d * k), .panels = d + k}};
    un_view view = un_view_of(dataset, (un_map){0}, UNNORM_DOUBLE);
    UN_TRY(un_sum_rows(&view, &summand, alpha));
    by_rank[dataset->comm.rank] = largest;
    UN_TRY(un_comm_sum(&dataset->comm, UNNORM_OK, by_rank, dataset->comm.size));
    *alpha = un_largest(dataset->comm.size, by_rank);
    return UNNORM_OK;
}

/* No mean is taken, so the rows need no validation, which would refuse a column of only NaN. */
static unnorm_status open_for_alpha(const unnorm_model *model, un_dataset *dataset, double *alpha) {
    UN_REQUIRE(alpha);
    UN_TRY(un_sparse_check(model));
    UN_ARENA(arena);
    UN_TRY(un_check_moments_suffice(model, dataset->data));
    UN_TRY(un_model_open(model, dataset->data, &arena, dataset));
    return un_sparse_largest_alpha(model, dataset, alpha);
}

unnorm_status unnorm_sparse_coding_largest_alpha(const unnorm_model *model, const unnorm_data *data,
                                                 double *alpha) {
    UN_REQUIRE(data);
    un_dataset dataset = un_dataset_of(data);
    return un_comm_finish(&dataset.comm, open_for_alpha(model, &dataset, alpha));
}
