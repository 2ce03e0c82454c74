/* With the shares w of the weight, the centred rows are R = √w (X − 1μᵀ), and C = RᵀR. Centring
 * would fill the matrix, so it is done on the products:
 *
 *     RV = √w (XV − 1 μᵀV)          RᵀT = Xᵀ√w T − μ 1ᵀ√w T
 *
 * With fewer rows than columns the axes come from RRᵀ, whose vectors are shorter. */
#include "stats/sparse_scatter.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "data/operations.h"
#include "data/sparse_products.h"
#include "numeric/dense.h"
#include "numeric/lanczos.h"

enum {
    WIDTH = UN_SPARSE_WIDTH,
    LEAST_COLUMNS = 512 /* With fewer, the covariance is quickly formed. */
};

/* Eigenvalues below this share of the largest are rounding. */
static const double LEAST_SHARE = 1e-12;

/* What an entry costs over all the passes, for each block of axes, in flops of a dense product. */
static const double FLOPS_PER_ENTRY = 3000;

bool un_suits_sparse_scatter(const un_dataset *dataset, int64_t n_axes) {
    const int64_t d = dataset->n_cols, n = dataset->n_rows;
    if (!dataset->is_sparse || dataset->has_missing || d < LEAST_COLUMNS ||
        un_lanczos_room(n_axes, WIDTH) > un_min(n, d))
        return false;
    const double n_blocks = (double)un_divide_up(n_axes, WIDTH) + 1;
    return d > un_min(n, UN_MOST_NARROW_COLUMNS) ||
           (8 * n_axes < d && FLOPS_PER_ENTRY * n_blocks * (double)dataset->n_entries <
                                  (double)n * (double)d * (double)d);
}

static unnorm_status sum_entries(un_dataset *dataset, un_add_fn *add, const void *state,
                                 int64_t length, int64_t n_reals, double *means) {
    const double entries_per_row = 1 + (double)dataset->n_entries / (double)dataset->n_rows;
    const un_summand summand = {
        add, state, length,
        .needs = {.panels = WIDTH,
                  .reals = n_reals,
                  .takes_sparse = true,
                  .chunk_rows = (int64_t)((double)(length + 100000) / entries_per_row)}};
    un_view raw = un_view_of(dataset, (un_map){0}, UNNORM_DOUBLE);
    return un_sum_rows(&raw, &summand, means);
}

static unnorm_status check_is_sparse(const un_tile *tile) {
    if (!tile->sparse)
        return UN_FAIL(UNNORM_ERROR_DATA, "the stream's rows were sparse and finite on its first "
                                          "pass; it must yield the same each time it is rewound");
    return UNNORM_OK;
}

/* Over each column's stored cells, the sum holds Σ w (x − μ)² and Σ w. Last comes Σ w over all. */
static unnorm_status add_squares(const void *state, const un_tile *tile, double *sum) {
    UN_TRY(check_is_sparse(tile));
    const unnorm_block *rows = tile->sparse;
    const double *mean = state, *weights = tile->weights;
    double *cells = tile->scratch; /* NaN once a cell, which may have several entries, is done. */
    for (int64_t i = 0; i < tile->n_rows; i++) {
        const int64_t first = un_start(rows, i), end = weights[i] > 0 ? un_start(rows, i + 1) : 0;
        for (int64_t e = first; e < end; e++)
            cells[un_index(rows, e)] = 0;
        for (int64_t e = first; e < end; e++)
            cells[un_index(rows, e)] += un_entry(rows, e);
        for (int64_t e = first; e < end; e++) {
            const int64_t j = un_index(rows, e);
            if (isnan(cells[j]))
                continue;
            sum[2 * j] += weights[i] * (cells[j] - mean[j]) * (cells[j] - mean[j]);
            sum[2 * j + 1] += weights[i];
            cells[j] = NAN;
        }
        sum[2 * tile->n_cols] += weights[i];
    }
    return UNNORM_OK;
}

unnorm_status un_sparse_scatter_of(un_dataset *dataset, un_arena *arena, un_scatter *scatter) {
    const int64_t d = dataset->n_cols;
    UN_ARENA(work);
    double *sums = un_vector(&work, 2 * d + 1);
    *scatter = (un_scatter){.n_cols = d,
                            .n_rows = dataset->n_rows,
                            .mean = un_vector(arena, d),
                            .variances = un_vector(arena, d),
                            .source = dataset};
    UN_TRY(work.status);
    UN_TRY(arena->status);
    un_copy(d, dataset->mean, scatter->mean);
    UN_TRY(sum_entries(dataset, add_squares, dataset->mean, 2 * d + 1, d, sums));
    for (int64_t j = 0; j < d; j++) {
        const double square = scatter->mean[j] * scatter->mean[j];
        const double variance = sums[2 * j] + (sums[2 * d] - sums[2 * j + 1]) * square;
        if (!isfinite(variance))
            return UN_FAIL(UNNORM_ERROR_DATA,
                           "the variance of column %" PRId64 " overflows; rescale it", j);
        const bool varies = variance > (double)dataset->n_rows * DBL_EPSILON * DBL_EPSILON * square;
        scatter->variances[j] = varies ? variance : 0;
    }
    return UNNORM_OK;
}

/* Products with RD, where the diagonal D leaves out the constant columns. */
typedef struct scaled_rows {
    const un_scatter *scatter;
    int64_t n_places;
    int32_t
        *places; /* Each column's, in the arrays below; or NULL, if it is the column's number. */
    double *mean, *scales;
    double *by_column; /* (n_places + 1) × WIDTH */
    double *other;     /* The vectors that are multiplied, interleaved. */
} scaled_rows;

/* One of RV, RᵀT and RᵀRV, on interleaved vectors. */
typedef struct product {
    const scaled_rows *rows;
    const double *v; /* Or NULL, if T is given. */
    const double *t;
    bool ends_in_rows;     /* The product is RV. */
    double offsets[WIDTH]; /* μᵀV */
} product;

/* A sum that ends in columns has 1ᵀ√w T after them. */
static unnorm_status add_product(const void *state, const un_tile *tile, double *sum) {
    UN_TRY(check_is_sparse(tile));
    const un_sparse_row_kernels *kernels = un_sparse_row_kernels_for(UNNORM_DOUBLE);
    const product *p = state;
    const double *weights = tile->weights;
    double *t = tile->scratch;
    if (p->v)
        kernels->multiply(tile->sparse, weights, p->rows->places, p->v, t);
    else
        un_copy(tile->n_rows * WIDTH, p->t + tile->first_row * WIDTH, t);
    for (int64_t i = 0; i < tile->n_rows; i++) {
        const double factor = p->v && !p->ends_in_rows ? weights[i] : sqrt(weights[i]);
        double *total = sum + (p->ends_in_rows ? tile->first_row + i : p->rows->n_places) * WIDTH;
        for (int a = 0; a < WIDTH; a++) {
            t[i * WIDTH + a] = factor * (t[i * WIDTH + a] - p->offsets[a]);
            total[a] += t[i * WIDTH + a];
        }
    }
    if (!p->ends_in_rows)
        kernels->add_transposed(tile->sparse, weights, p->rows->places, t, sum);
    return UNNORM_OK;
}

/* Few rows leave many columns empty. For RRᵀ, the constant columns may then all share place 0. */
static unnorm_status open_rows(const un_scatter *scatter, const double *scales, bool for_gram,
                               un_arena *arena, scaled_rows *r) {
    const int64_t d = scatter->n_cols;
    int64_t n_varying = 0;
    for (int64_t j = 0; j < d; j++)
        n_varying += scatter->variances[j] != 0;
    const bool packs = for_gram && 4 * n_varying < 3 * d;
    const int64_t m = packs ? n_varying + 1 : d;
    *r = (scaled_rows){scatter,
                       m,
                       packs ? un_take(arena, d, sizeof(int32_t)) : NULL,
                       un_vector(arena, m),
                       un_vector(arena, m),
                       un_matrix(arena, m + 1, WIDTH),
                       un_matrix(arena, for_gram ? scatter->n_rows : d, WIDTH)};
    UN_TRY(arena->status);
    for (int64_t j = 0, last = 0; j < d; j++) {
        if (scatter->variances[j] == 0)
            continue;
        const int64_t place = packs ? ++last : j;
        if (packs)
            r->places[j] = (int32_t)place;
        r->mean[place] = scatter->mean[j];
        r->scales[place] = scales ? scales[j] : 1;
    }
    return UNNORM_OK;
}

static int64_t place_of(const scaled_rows *r, int64_t column) {
    return r->places ? r->places[column] : column;
}

/* A sum is divided by the whole weight, where a lone √w calls for its root. */
static double root_of_weight(const un_dataset *dataset) {
    return sqrt(dataset->total_weight * dataset->weight_unit);
}

/* by_column ← D Rᵀ (other), or D RᵀR (other) if that holds V. With a `next` product, it is scaled
 * by D again, to be the V of that. */
static unnorm_status multiply_to_columns(const scaled_rows *r, const product *p, product *next) {
    const int64_t d = r->n_places;
    double *y = r->by_column, totals[WIDTH], offsets[WIDTH] = {0};
    UN_TRY(sum_entries(r->scatter->source, add_product, p, (d + 1) * WIDTH, 0, y));
    const double unit = p->v ? 1 : root_of_weight(r->scatter->source);
    un_copy(WIDTH, y + d * WIDTH, totals);
    for (int64_t j = 0; j < d; j++) {
        const double scale = unit * r->scales[j] * (next ? r->scales[j] : 1), mean = r->mean[j];
        for (int a = 0; a < WIDTH; a++) {
            y[j * WIDTH + a] = scale * (y[j * WIDTH + a] - mean * totals[a]);
            offsets[a] += mean * y[j * WIDTH + a];
        }
    }
    if (next)
        un_copy(WIDTH, offsets, next->offsets);
    return UNNORM_OK;
}

/* Scales the vectors by D, to be the V of a product. */
static product product_of(const scaled_rows *r, double *v) {
    double offsets[WIDTH] = {0};
    for (int64_t j = 0; j < r->n_places; j++) {
        const double scale = r->scales[j], mean = r->mean[j];
        for (int a = 0; a < WIDTH; a++) {
            v[j * WIDTH + a] *= scale;
            offsets[a] += mean * v[j * WIDTH + a];
        }
    }
    product p = {.rows = r, .v = v};
    memcpy(p.offsets, offsets, sizeof offsets);
    return p;
}

/* D C D */
static unnorm_status apply_covariance(void *context, int64_t n, const double *vectors,
                                      double *images) {
    const scaled_rows *r = context;
    const int64_t d = r->scatter->n_cols;
    for (int64_t a = 0; a < n; a += WIDTH) {
        un_interleave(n - a, d, vectors + a * d, r->other);
        const product p = product_of(r, r->other);
        UN_TRY(multiply_to_columns(r, &p, NULL));
        un_deinterleave(n - a, d, r->by_column, images + a * d);
    }
    return UNNORM_OK;
}

/* R D² Rᵀ, for fewer rows than columns. */
static unnorm_status apply_gram(void *context, int64_t n, const double *vectors, double *images) {
    const scaled_rows *r = context;
    const int64_t n_rows = r->scatter->n_rows;
    for (int64_t a = 0; a < n; a += WIDTH) {
        un_interleave(n - a, n_rows, vectors + a * n_rows, r->other);
        product p = {.rows = r, .v = r->by_column, .ends_in_rows = true};
        UN_TRY(multiply_to_columns(r, &(product){.rows = r, .t = r->other}, &p));
        UN_TRY(sum_entries(r->scatter->source, add_product, &p, n_rows * WIDTH, 0, r->other));
        un_scale(n_rows * WIDTH, root_of_weight(r->scatter->source), r->other);
        un_deinterleave(n - a, n_rows, r->other, images + a * n_rows);
    }
    return UNNORM_OK;
}

static unnorm_status agree(void *context, double *values, int64_t length) {
    const scaled_rows *r = context;
    return un_comm_broadcast(&r->scatter->source->comm, values, length);
}

unnorm_status un_sparse_scatter_apply(const un_scatter *scatter, int64_t n, const double *vectors,
                                      double *images) {
    UN_ARENA(arena);
    scaled_rows r;
    UN_TRY(open_rows(scatter, NULL, false, &arena, &r));
    return apply_covariance(&r, n, vectors, images);
}

unnorm_status un_sparse_scatter_axes(const un_scatter *scatter, const double *scales,
                                     int64_t n_axes, un_arena *arena, un_axes *result,
                                     double *rest) {
    const int64_t d = scatter->n_cols, side = un_min(scatter->n_rows, d);
    *result = (un_axes){.mean = scatter->mean,
                        .column_variances = scatter->variances,
                        .variances = un_vector(arena, n_axes + 1),
                        .axes = un_matrix(arena, n_axes, d)};
    UN_TRY(arena->status);
    UN_ARENA(work);
    scaled_rows r;
    double *leading = side < d ? un_matrix(&work, n_axes, side) : result->axes, trace = 0;
    UN_TRY(open_rows(scatter, scales, side < d, &work, &r));
    const double flops = FLOPS_PER_ENTRY / 10 * (double)scatter->source->n_entries;
    const un_operator square = {side, WIDTH, flops, &r, side < d ? apply_gram : apply_covariance,
                                agree};
    UN_TRY(un_lanczos(&square, n_axes, result->variances, leading));
    for (int64_t a = 0; side < d && a < n_axes; a += WIDTH) {
        un_interleave(n_axes - a, side, leading + a * side, r.other);
        UN_TRY(multiply_to_columns(&r, &(product){.rows = &r, .t = r.other}, NULL));
        for (int64_t j = 0; j < d; j++)
            for (int64_t b = a; scatter->variances[j] != 0 && b < un_min(a + WIDTH, n_axes); b++)
                result->axes[b * d + j] = r.by_column[place_of(&r, j) * WIDTH + b - a];
    }
    for (int64_t j = 0; j < d; j++)
        trace += r.scales[place_of(&r, j)] * scatter->variances[j] * r.scales[place_of(&r, j)];
    *rest = trace;
    for (int64_t a = 0; a < n_axes; a++) {
        double *axis = result->axes + a * d;
        if (result->variances[a] <= LEAST_SHARE * result->variances[0]) {
            result->variances[a] = 0;
            continue;
        }
        un_scale(d, un_leading_sign(d, axis) / un_norm(d, axis), axis);
        *rest -= result->variances[a];
        result->rank++;
    }
    if (result->rank < n_axes || *rest < LEAST_SHARE * trace)
        *rest = 0;
    return UNNORM_OK;
}
