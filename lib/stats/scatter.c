#include "stats/scatter.h"

#include <float.h>
#include <math.h>

#include "base/threads.h"
#include "data/operations.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/eigen.h"
#include "stats/leading_axes.h"
#include "stats/moments.h"
#include "stats/sparse_scatter.h"

enum {
    SMALL_MATRIX = 128, /* Up to this many columns, C is formed however few the rows. */
    STRIP = 256,        /* Columns of R that are worked on at a time. */
    MOST_PARTS = 16     /* Of its Gram matrix, which threads sum apart. */
};

/* Eigenvalues below this share of the largest are rounding. */
static const double LEAST_SHARE = 1e-12;

static unnorm_status add_row_weights(const void *state, const un_tile *tile, double *weights) {
    (void)state;
    un_add_scaled(tile->n_rows, 1, tile->weights, weights + tile->first_row);
    return UNNORM_OK;
}

static unnorm_status copy_tile(const void *state, const un_tile *tile, void *outputs) {
    (void)state;
    un_copy(tile->n_cols * tile->lanes, tile->x, outputs);
    return UNNORM_OK;
}

typedef struct centring {
    const un_dataset *dataset;
    const double *weights;
    un_scatter *scatter;
} centring;

/* As in un_covariance, a missing cell counts as the validation pass's mean, and what is left of the
 * mean corrects it. */
static unnorm_status centre_strip(void *context, int64_t strip, int64_t thread) {
    (void)thread;
    const centring *c = context;
    const int64_t n = c->scatter->n_rows, d = c->scatter->n_cols, first = strip * STRIP;
    const int64_t width = un_min(STRIP, d - first);
    double offset[STRIP] = {0}, *variances = c->scatter->variances + first;
    for (int64_t i = 0; i < n; i++) {
        double *row = c->scatter->rows + i * d + first;
        for (int64_t j = 0; (c->dataset->has_missing || c->weights[i] == 0) && j < width; j++)
            row[j] = isnan(row[j]) || c->weights[i] == 0 ? 0 : row[j];
        un_add_scaled(width, c->weights[i], row, offset);
    }
    for (int64_t i = 0; i < n; i++) {
        double *row = c->scatter->rows + i * d + first;
        const double root = sqrt(c->weights[i]);
        for (int64_t j = 0; j < width; j++) {
            row[j] = root * (row[j] - offset[j]);
            variances[j] += row[j] * row[j];
        }
    }
    for (int64_t j = 0; j < width; j++)
        c->scatter->mean[first + j] = c->dataset->mean[first + j] + offset[j];
    return UNNORM_OK;
}

/* Starting threads costs as much as about a million flops. */
static int64_t threads_for(double flops) {
    return flops > 4e6 ? unnorm_threads() : 1;
}

static unnorm_status gather_rows(un_view *centred, un_scatter *scatter) {
    un_dataset *dataset = centred->dataset;
    const int64_t n = scatter->n_rows, d = scatter->n_cols;
    UN_ARENA(arena);
    double *weights = un_vector(&arena, n);
    UN_TRY(arena.status);
    un_view raw = un_view_of(dataset, (un_map){0}, UNNORM_DOUBLE);
    const un_summand shares = {.add = add_row_weights, .length = n, .needs.takes_dense = true};
    UN_TRY(un_sum_rows(&raw, &shares, weights));
    if (dataset->comm.size > 1)
        un_fill(n * d, 0, scatter->rows);
    const un_output own = {scatter->rows + dataset->rows_before * d, dataset->n_local_rows * d};
    const un_row_function copy = {.apply = copy_tile, .n_outputs = d};
    UN_TRY(un_comm_sum(&dataset->comm, un_map_rows(centred, &copy, own), scatter->rows, n * d));
    centring context = {dataset, weights, scatter};
    UN_TRY(un_run_loop(&(un_loop){un_divide_up(d, STRIP), threads_for(32 * (double)(n * d)),
                                  &context, centre_strip}));
    if (!isfinite(un_largest(d, scatter->variances)))
        return UN_FAIL(UNNORM_ERROR_DATA, "the variance of a column overflows; rescale the data");
    return UNNORM_OK;
}

static unnorm_status add_observed(const void *state, const un_tile *tile, double *shares) {
    (void)state;
    const double *x = tile->x, *weights = tile->weights;
    for (int64_t j = 0; j < tile->n_cols; j++)
        for (int64_t i = 0; i < tile->n_rows; i++)
            shares[j] += isnan(x[j * tile->lanes + i]) ? 0 : weights[i];
    return UNNORM_OK;
}

/* If column j is observed at random with probability pⱼ, filling it with its mean shrinks its
 * variance by pⱼ, and a covariance by pᵢpⱼ. */
static unnorm_status allow_for_missing(un_view *view, un_scatter *scatter) {
    const int64_t d = scatter->n_cols;
    UN_ARENA(arena);
    double *p = un_vector(&arena, d);
    UN_TRY(arena.status);
    UN_TRY(un_sum_rows(view, &(un_summand){.add = add_observed, .length = d}, p));
    for (int64_t j = 0; j < d; j++) {
        scatter->variances[j] /= p[j];
        for (int64_t i = 0; scatter->matrix && i < d; i++)
            scatter->matrix[j * d + i] /= i == j ? p[j] : p[i] * p[j];
        for (int64_t i = 0; scatter->rows && i < scatter->n_rows; i++)
            scatter->rows[i * d + j] /= sqrt(p[j]);
    }
    return UNNORM_OK;
}

static void clear_constant_columns(un_scatter *scatter) {
    const int64_t d = scatter->n_cols;
    for (int64_t j = 0; j < d; j++) {
        if (scatter->variances[j] > pow(DBL_EPSILON * scatter->mean[j], 2))
            continue;
        scatter->variances[j] = 0;
        for (int64_t i = 0; scatter->matrix && i < d; i++)
            scatter->matrix[i * d + j] = scatter->matrix[j * d + i] = 0;
        for (int64_t i = 0; scatter->rows && i < scatter->n_rows; i++)
            scatter->rows[i * d + j] = 0;
    }
}

unnorm_status un_scatter_of(un_dataset *dataset, un_arena *arena, un_scatter *scatter) {
    const int64_t n = dataset->n_rows, d = dataset->n_cols;
    const bool wide = d > un_max(n, SMALL_MATRIX);
    *scatter = (un_scatter){.n_cols = d, .n_rows = n};
    scatter->mean = un_vector(arena, d);
    scatter->variances = un_vector(arena, d);
    scatter->matrix = wide ? NULL : un_matrix(arena, d, d);
    scatter->rows = wide ? un_take_uncleared(arena, un_times(n, d), sizeof(double)) : NULL;
    UN_TRY(arena->status);
    un_view centred = un_view_of(dataset, (un_map){.shift = dataset->mean}, UNNORM_DOUBLE);
    UN_TRY(wide ? gather_rows(&centred, scatter)
                : un_covariance(dataset, scatter->mean, scatter->matrix));
    for (int64_t j = 0; !wide && j < d; j++)
        scatter->variances[j] = scatter->matrix[j * d + j];
    if (dataset->has_missing)
        UN_TRY(allow_for_missing(&centred, scatter));
    clear_constant_columns(scatter);
    return UNNORM_OK;
}

double *un_scatter_cells(const un_scatter *scatter) {
    return scatter->matrix ? scatter->matrix : scatter->rows;
}

int64_t un_scatter_side(const un_scatter *scatter) {
    return scatter->matrix ? scatter->n_cols : scatter->n_rows;
}

unnorm_status un_scatter_apply(const un_scatter *scatter, int64_t n, const double *vectors,
                               double *product) {
    const int64_t d = scatter->n_cols;
    if (scatter->source)
        return un_sparse_scatter_apply(scatter, n, vectors, product);
    if (scatter->matrix) {
        un_gemm_f64(UN_A_B, n, d, d, vectors, scatter->matrix, 0, product);
        return UNNORM_OK;
    }
    UN_ARENA(arena);
    double *scores = un_matrix(&arena, n, scatter->n_rows);
    UN_TRY(arena.status);
    un_gemm_f64(UN_A_BT, n, scatter->n_rows, d, vectors, scatter->rows, 0, scores);
    un_gemm_f64(UN_A_B, n, d, scatter->n_rows, scores, scatter->rows, 0, product);
    for (int64_t i = 0; scatter->diagonal && i < n; i++)
        for (int64_t j = 0; j < d; j++)
            product[i * d + j] += vectors[i * d + j] * scatter->diagonal[j];
    return UNNORM_OK;
}

static double scale_of(const double *scales, int64_t j) {
    return scales ? scales[j] : 1;
}

/* R D² Rᵀ, as a sum over parts of the columns. */
typedef struct gram {
    const un_scatter *scatter;
    const double *scales;
    int64_t part_cols;
    double *square;
    double *work; /* For each thread, its part's sum and then a strip. */
} gram;

static unnorm_status sum_part(void *context, int64_t part, int64_t thread) {
    const gram *g = context;
    const int64_t n = g->scatter->n_rows, d = g->scatter->n_cols;
    const int64_t end = un_min(d, (part + 1) * g->part_cols);
    double *sum = g->work + thread * n * (n + STRIP), *strip = sum + n * n;
    un_fill(n * n, 0, sum);
    for (int64_t first = part * g->part_cols; first < end; first += STRIP) {
        const int64_t width = un_min(STRIP, end - first);
        for (int64_t i = 0; i < n; i++)
            for (int64_t j = first; j < first + width; j++)
                strip[i * width + j - first] = g->scatter->rows[i * d + j] * scale_of(g->scales, j);
        un_add_gram_f64(n, width, strip, sum);
    }
    return UNNORM_OK;
}

static void merge_part(void *context, int64_t thread) {
    const gram *g = context;
    const int64_t n = g->scatter->n_rows;
    for (int64_t i = 0; i < n; i++)
        un_add_scaled(i + 1, 1, g->work + (thread * (n + STRIP) + i) * n, g->square + i * n);
}

unnorm_status un_scatter_square(const un_scatter *scatter, const double *scales, double *square) {
    const int64_t n = scatter->n_rows, d = scatter->n_cols;
    if (scatter->matrix) {
        for (int64_t i = 0; i < d; i++)
            for (int64_t j = 0; j <= i; j++)
                square[i * d + j] =
                    scale_of(scales, i) * scatter->matrix[i * d + j] * scale_of(scales, j);
        return UNNORM_OK;
    }
    const int64_t part_cols = un_round_up(un_max(un_divide_up(d, MOST_PARTS), n / 2), STRIP);
    const int64_t n_parts = un_divide_up(d, part_cols);
    const int64_t n_threads = un_min(threads_for((double)(n * d) * (double)n), n_parts);
    UN_ARENA(arena);
    gram context = {scatter, scales, part_cols, square,
                    un_take_uncleared(&arena, un_times(n_threads * n, n + STRIP), sizeof(double))};
    UN_TRY(arena.status);
    return un_run_loop(&(un_loop){n_parts, n_threads, &context, sum_part, merge_part});
}

/* Gives the result its variances and their number, and `leading` its n_axes × side vectors. */
static unnorm_status decompose(const un_scatter *scatter, const double *scales, int64_t n_axes,
                               double *leading, un_axes *result, double *rest) {
    const int64_t side = un_scatter_side(scatter);
    result->rank = n_axes;
    *rest = 0;
    if (scatter->matrix)
        UN_TRY(un_leading_eigen(side, scatter->matrix, scales, n_axes, result->variances, leading,
                                rest));
    if (*rest > 0)
        return UNNORM_OK;
    UN_ARENA(arena);
    double *square = un_matrix(&arena, side, side), *rising = un_vector(&arena, side);
    UN_TRY(arena.status);
    UN_TRY(un_scatter_square(scatter, scales, square));
    if (scatter->rows) {
        un_mirror_lower(side, square);
        UN_TRY(un_leading_eigen(side, square, NULL, n_axes, result->variances, leading, rest));
    }
    if (*rest > 0)
        return UNNORM_OK;
    result->rank = 0;
    UN_TRY(un_eigen(side, square, n_axes, rising));
    for (int64_t a = 0; a < side; a++) {
        const bool resolved = rising[side - 1 - a] > LEAST_SHARE * rising[side - 1];
        result->variances[a] = resolved ? rising[side - 1 - a] : 0;
        result->rank += resolved;
        if (a < n_axes)
            un_copy(side, square + (side - 1 - a) * side, leading + a * side);
    }
    return UNNORM_OK;
}

unnorm_status un_scatter_axes(const un_scatter *scatter, const double *scales, int64_t n_axes,
                              un_arena *arena, un_axes *result, double *rest) {
    if (scatter->source)
        return un_sparse_scatter_axes(scatter, scales, n_axes, arena, result, rest);
    const int64_t d = scatter->n_cols, side = un_scatter_side(scatter);
    n_axes = un_min(n_axes, side);
    *result = (un_axes){.mean = scatter->mean, .column_variances = scatter->variances};
    result->variances = un_vector(arena, side);
    result->axes = un_matrix(arena, n_axes, d);
    UN_TRY(arena->status);
    UN_ARENA(work);
    double *leading = scatter->matrix ? result->axes : un_matrix(&work, n_axes, side);
    UN_TRY(work.status);
    UN_TRY(decompose(scatter, scales, n_axes, leading, result, rest));
    n_axes = un_min(n_axes, result->rank);

    /* An eigenvector u of R D² Rᵀ gives the axis D Rᵀ u. */
    if (scatter->rows && n_axes > 0)
        un_gemm_f64(UN_A_B, n_axes, d, side, leading, scatter->rows, 0, result->axes);
    for (int64_t a = 0; a < n_axes; a++) {
        double *axis = result->axes + a * d;
        for (int64_t j = 0; scatter->rows && j < d; j++)
            axis[j] *= scale_of(scales, j);
        un_scale(d, un_leading_sign(d, axis) / un_norm(d, axis), axis);
    }
    return UNNORM_OK;
}
