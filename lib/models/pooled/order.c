/* A fixed choice among the parameters that give a pooled model the same density. */
#include "models/pooled/pooled.h"

#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

/* Any rotation within a subspace will do, so take the one that makes its patterns orthogonal, the
 * strongest first. Subspaces go in falling order of the variance that they carry. */
static unnorm_status order_subspaces(unnorm_model *model) {
    const int64_t d = model->sizes[UN_N_FEATURES], m = model->sizes[UN_N_COMPONENTS];
    const int64_t n = model->sizes[POOLED_SUBSPACE_SIZE], n_pools = model->sizes[POOLED_N_POOLS];
    double *w = un_values(model, POOLED_WHITENED_FILTERS);
    UN_ARENA(arena);
    double *axes = un_matrix(&arena, n, n), *values = un_vector(&arena, n);
    double *turned = un_matrix(&arena, n, m), *strengths = un_vector(&arena, n_pools);
    int64_t *order = un_take(&arena, n_pools, sizeof *order);
    UN_TRY(arena.status);
    for (int64_t h = 0; h < n_pools; h++) {
        const double *patterns = un_values(model, POOLED_BASIS) + h * n * d;
        un_gemm_f64(UN_A_BT, n, n, d, patterns, patterns, 0, axes);
        UN_TRY(un_symmetric_eigen(n, axes, values));
        un_gemm_f64(UN_A_B, n, m, n, axes, w + h * n * m, 0, turned);
        for (int64_t i = 0; i < n; i++) {
            un_copy(m, turned + (n - 1 - i) * m, w + (h * n + i) * m);
            strengths[h] += values[i] * un_dot(m, turned + i * m, turned + i * m);
        }
    }
    UN_TRY(un_order_falling(n_pools, strengths, order));
    return un_reorder_rows(n_pools, n * m, order, w);
}

/* M takes over the filters' lengths. Pools go in falling order of their total weight, and filters
 * in the order of the pool that weighs them most, so that a group is consecutive. */
static unnorm_status order_layers(unnorm_model *model) {
    const int64_t k = model->sizes[POOLED_N_FILTERS], m = model->sizes[UN_N_COMPONENTS];
    const int64_t n_pools = model->sizes[POOLED_N_POOLS];
    double *w = un_values(model, POOLED_WHITENED_FILTERS);
    double *pooling = un_values(model, POOLED_POOLING);
    UN_ARENA(arena);
    double *keys = un_vector(&arena, un_max(k, n_pools)), *columns = un_matrix(&arena, k, n_pools);
    int64_t *order = un_take(&arena, un_max(k, n_pools), sizeof *order);
    UN_TRY(arena.status);
    un_pooled_mean_inputs(model, keys);
    UN_TRY(un_order_falling(n_pools, keys, order));
    UN_TRY(un_reorder_rows(n_pools, k, order, pooling));
    un_transpose(n_pools, k, pooling, columns);
    for (int64_t j = 0; j < k; j++) {
        double *column = columns + j * n_pools;
        const double length = un_norm(m, w + j * m);
        un_scale(m, 1 / length, w + j * m);
        un_scale(n_pools, length * length, column);
        int64_t home = 0;
        while (column[home] < un_largest(n_pools, column) / 2)
            home++;
        keys[j] = -(double)home - 1 / (1 + column[home]);
    }
    UN_TRY(un_order_falling(k, keys, order));
    UN_TRY(un_reorder_rows(k, n_pools, order, columns));
    un_transpose(k, n_pools, columns, pooling);
    return un_reorder_rows(k, m, order, w);
}

/* A torus keeps its order. In every layout the largest entry of each pattern is made positive. */
unnorm_status un_pooled_canonicalize(unnorm_model *model) {
    const int64_t d = model->sizes[UN_N_FEATURES], m = model->sizes[UN_N_COMPONENTS];
    if (un_layout_of(model) != UN_TORUS) {
        UN_TRY(un_layout_of(model) == UN_SUBSPACES ? order_subspaces(model) : order_layers(model));
        UN_TRY(un_model_refresh(model));
    }
    for (int64_t j = 0; j < model->sizes[POOLED_N_FILTERS]; j++)
        un_scale(m, un_leading_sign(d, un_values(model, POOLED_BASIS) + j * d),
                 un_values(model, POOLED_WHITENED_FILTERS) + j * m);
    return UNNORM_OK;
}
