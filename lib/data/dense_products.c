#include "data/dense_products.h"

/* Below the first a panel wastes fewer lanes; above the second it reads the matrix less often. */
enum {
    LEAST_LONG_SIDE = 16,
    MOST_SHORT_SIDE = 128
};

bool un_is_faster_in_double(const un_row_function *function, int64_t n_cols) {
    return function->linear && function->n_outputs <= UN_DENSE_UNIT && n_cols > MOST_SHORT_SIDE;
}

unnorm_status un_dense_map_of(int64_t n_outputs, int64_t n_cols, const double *matrix,
                              const double *shift, un_arena *arena, un_dense_map *map) {
    const int64_t stride = un_dense_padded(n_outputs);
    double *transposed = un_take_uncleared(arena, un_times(n_cols, stride), sizeof(double));
    UN_TRY(arena->status);
    for (int64_t j = 0; j < n_cols; j++)
        for (int64_t a = 0; a < stride; a++)
            transposed[j * stride + a] = a < n_outputs ? matrix[a * n_cols + j] : 0;
    *map = (un_dense_map){n_cols, n_outputs, transposed, shift};
    return UNNORM_OK;
}

unnorm_status un_find_dense_map(const un_view *view, const un_row_function *function,
                                un_arena *arena, const un_dense_map **map) {
    const int64_t d = view->n_cols, k = function->n_outputs;
    *map = NULL;
    if (!function->linear || view->dataset->space || view->map.scale || view->map.matrix ||
        view->precision != UNNORM_DOUBLE || un_max(d, k) < LEAST_LONG_SIDE ||
        un_min(d, k) > MOST_SHORT_SIDE)
        return UNNORM_OK;
    un_dense_map *made = un_take(arena, 1, sizeof *made);
    UN_TRY(arena->status);
    UN_TRY(un_dense_map_of(k, d, function->linear, view->map.shift, arena, made));
    made->offset = function->offset;
    *map = made;
    return UNNORM_OK;
}
