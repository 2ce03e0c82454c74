#include "stats/leading_axes.h"

#include <float.h>
#include <math.h>

#include "data/dense_products.h"
#include "data/operations.h"
#include "numeric/dense.h"
#include "numeric/eigen.h"
#include "numeric/lanczos.h"
#include "numeric/products.h"

/* The trace less the leading eigenvalues is trusted down to this share of it. */
static const double LEAST_REST = 1e-6;

/* Reading a cell costs as much as so many flops: from memory, and where the rows are so many that
 * they may be mapped from a disk. */
static const double FLOPS_TO_READ = 50, FLOPS_TO_FETCH = 500, MOST_CELLS_IN_MEMORY = 3e8;

/* A stream may be slower than any disk. It is read again and again only to avoid a matrix that is
 * larger than this, which takes 512 MiB. */
static const double LARGEST_SIDE_FOR_STREAMS = 8192;

/* A steadily falling spectrum takes about this many passes, and two more for each block of axes. */
static const double USUAL_PASSES = 12;

static unnorm_status search(const un_operator *matrix, double trace, int64_t k, double budget,
                            double *eigenvalues, double *vectors, double *rest) {
    bool found = false;
    UN_TRY(un_try_lanczos(matrix, k, budget, eigenvalues, vectors, &found));
    *rest = trace;
    for (int64_t a = 0; found && a < k; a++)
        *rest -= eigenvalues[a];
    if (!found || !(*rest > LEAST_REST * trace))
        *rest = 0;
    return UNNORM_OK;
}

static void scale_columns(int64_t n_rows, int64_t n_cols, const double *scales, const double *from,
                          double *to) {
    for (int64_t i = 0; i < n_rows; i++)
        for (int64_t j = 0; j < n_cols; j++)
            to[i * n_cols + j] = from[i * n_cols + j] * (scales ? scales[j] : 1);
}

typedef struct scaled_matrix {
    unnorm_data rows;
    const double *scales;
} scaled_matrix;

static unnorm_status multiply_tile(const void *state, const un_tile *tile, void *outputs) {
    const un_row_function *self = state;
    un_products_for(UNNORM_DOUBLE)
        ->multiply(self->n_outputs, tile->n_cols, self->linear, tile->lanes, tile->x, outputs);
    return UNNORM_OK;
}

/* The matrix is symmetric, so its rows are mapped by the vectors. */
static unnorm_status apply_matrix(void *context, int64_t n, const double *vectors, double *images) {
    const scaled_matrix *m = context;
    const int64_t side = m->rows.n_cols;
    UN_ARENA(arena);
    double *by_rows = un_take_uncleared(&arena, side * n, sizeof(double));
    UN_TRY(arena.status);
    scale_columns(n, side, m->scales, vectors, images);
    un_dataset dataset = un_dataset_of(&m->rows);
    un_view view = un_view_of(&dataset, (un_map){0}, UNNORM_DOUBLE);
    const un_row_function product = {
        multiply_tile, &product, n, {.flops_per_row = 2.0 * (double)(n * side)}, .linear = images};
    UN_TRY(un_map_rows(&view, &product, (un_output){by_rows, side * n}));
    un_transpose(side, n, by_rows, images);
    scale_columns(n, side, m->scales, images, images);
    return UNNORM_OK;
}

/* Narrow blocks need the fewest products in all, and wide ones read a large matrix less often. */
unnorm_status un_leading_eigen(int64_t n, const double *matrix, const double *scales, int64_t k,
                               double *eigenvalues, double *vectors, double *rest) {
    const int64_t width = n <= 256 ? 4 : n <= 1024 || k <= 8 ? 8 : 16;
    scaled_matrix m = {un_own_rows(matrix, n, n), scales};
    const un_operator square = {.side = n,
                                .width = width,
                                .flops = (double)n * (double)n * (double)(2 * width + 16),
                                .context = &m,
                                .apply = apply_matrix};
    double trace = 0;
    for (int64_t j = 0; j < n; j++)
        trace += scales ? scales[j] * matrix[j * n + j] * scales[j] : matrix[j * n + j];
    return search(&square, trace, k, un_eigen_flops(n, k), eigenvalues, vectors, rest);
}

/* As in un_covariance, C = E rrᵀ − ooᵀ, where r is measured from an origin, and o = E r. */
typedef struct covariance {
    un_view rows;
    const double *origin; /* NULL for 0. */
    double *offset;       /* o */
    double *varies;       /* 1, or 0 for a column that is constant to rounding. */
} covariance;

static unnorm_status sum_dense(covariance *c, un_add_fn *add, const un_dense_map *map,
                               int64_t n_sums, double *means) {
    const int64_t length = n_sums * un_dense_padded(map->n_cols);
    const un_summand summand = {add, map, length,
                                .needs = {.flops_per_row = 4.0 * (double)length,
                                          .reals = UN_DENSE_SCRATCH,
                                          .takes_dense = true}};
    return un_sum_rows(&c->rows, &summand, means);
}

static unnorm_status measure_columns(covariance *c, double *mean, double *variances) {
    const int64_t d = c->rows.n_cols, stride = un_dense_padded(d);
    UN_ARENA(arena);
    double *powers = un_matrix(&arena, 2, stride);
    UN_TRY(arena.status);
    const un_dense_map centring = {.n_cols = d, .shift = c->rows.dataset->mean};
    UN_TRY(sum_dense(c, un_dense_row_kernels_for(UNNORM_DOUBLE)->add_powers, &centring, 2, powers));
    for (int64_t j = 0; j < d; j++) {
        const double variance = powers[stride + j] - powers[j] * powers[j];
        if (!isfinite(variance))
            return UN_FAIL(UNNORM_ERROR_DATA,
                           "the variance of column %" PRId64 " overflows; rescale it", j);
        c->offset[j] = powers[j];
        mean[j] = centring.shift[j] + powers[j];
        c->varies[j] = variance > pow(DBL_EPSILON * mean[j], 2);
        variances[j] = c->varies[j] > 0 ? variance : 0;
    }
    /* Rows whose mean is small beside the largest variance lose no digit if left as they lie. */
    if (un_dot(d, mean, mean) <= un_largest(d, variances))
        un_copy(d, mean, c->offset);
    else
        c->origin = centring.shift;
    return UNNORM_OK;
}

static unnorm_status apply_covariance(void *context, int64_t n, const double *vectors,
                                      double *images) {
    covariance *c = context;
    const int64_t d = c->rows.n_cols, stride = un_dense_padded(d);
    UN_ARENA(arena);
    un_dense_map map;
    double *sums = un_matrix(&arena, un_dense_padded(n), stride);
    scale_columns(n, d, c->varies, vectors, images);
    UN_TRY(un_dense_map_of(n, d, images, c->origin, &arena, &map));
    UN_TRY(sum_dense(c, un_dense_row_kernels_for(UNNORM_DOUBLE)->add_images, &map,
                     un_dense_padded(n), sums));
    for (int64_t a = 0; a < n; a++) {
        un_add_scaled(d, -un_dot(d, images + a * d, c->offset), c->offset, sums + a * stride);
        scale_columns(1, d, c->varies, sums + a * stride, images + a * d);
    }
    return UNNORM_OK;
}

static unnorm_status agree(void *context, double *values, int64_t length) {
    const covariance *c = context;
    return un_comm_broadcast(&c->rows.dataset->comm, values, length);
}

/* Caches a stream's rows if it can, and counts the shards that are left as streams. */
static unnorm_status cache_stream(un_view *rows, un_arena *arena, double *n_uncached) {
    un_dataset *dataset = rows->dataset;
    const bool is_stream = dataset->data->next && dataset->n_local_rows > 0;
    const unnorm_status status = is_stream ? un_view_cache(rows, arena) : arena->status;
    *n_uncached = is_stream && !rows->cache;
    return un_comm_sum(&dataset->comm, status, n_uncached, 1);
}

unnorm_status un_leading_axes(un_dataset *dataset, int64_t k, un_arena *arena, un_axes *result,
                              double *rest) {
    const int64_t d = dataset->n_cols, width = k <= 4 ? 8 : k <= 20 ? 16 : 24;
    const double n_cells = (double)dataset->n_rows * (double)d;
    const double side = (double)un_min(dataset->n_rows, d);
    const double per_cell =
        4 * (double)width + (n_cells > MOST_CELLS_IN_MEMORY ? FLOPS_TO_FETCH : FLOPS_TO_READ);
    const double n_passes = USUAL_PASSES + 2 * (double)k / (double)width;
    /* Forming the matrix, and as many products with it. */
    const double budget = n_cells * side + n_passes * side * side * (double)(2 * width + 16);
    *rest = 0;
    if (dataset->has_missing || dataset->data->only_moments ||
        n_passes * per_cell * n_cells > budget)
        return UNNORM_OK;

    UN_ARENA(work);
    covariance c = {un_view_of(dataset, (un_map){0}, UNNORM_DOUBLE), NULL, un_vector(&work, d),
                    un_vector(&work, d)};
    double n_uncached = 0;
    UN_TRY(cache_stream(&c.rows, &work, &n_uncached));
    if (n_uncached > 0 && side <= LARGEST_SIDE_FOR_STREAMS)
        return UNNORM_OK;
    double *column_variances = un_vector(arena, d), trace = 0;
    *result = (un_axes){k, un_vector(arena, d), un_matrix(arena, k, d), un_vector(arena, k),
                        column_variances};
    UN_TRY(arena->status);
    UN_TRY(measure_columns(&c, result->mean, column_variances));
    for (int64_t j = 0; j < d; j++)
        trace += column_variances[j];
    const un_operator square = {d, width, per_cell * n_cells, &c, apply_covariance, agree};
    if (trace > 0)
        UN_TRY(search(&square, trace, k, budget, result->variances, result->axes, rest));
    for (int64_t a = 0; a < k; a++)
        un_scale(d, un_leading_sign(d, result->axes + a * d), result->axes + a * d);
    return UNNORM_OK;
}
