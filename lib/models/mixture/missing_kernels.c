/* Missing cells. With P a component's precision, u = x − μ, and m and o a row's missing and
 * observed columns, the missing cells have covariance C = (P_mm)⁻¹ and mean u_m = −C P_mo u_o.
 * Filled with it,
 *
 *     log N(x_o) = log N(x) + log det(2πC)/2
 *
 * so only a matrix as large as the missing block is factorised, once for all rows of the same
 * pattern. */
#include <stdlib.h>
#include <string.h>

#include "models/mixture/kernels.h"

static int compare_patterns(const incomplete_row *a, const incomplete_row *b) {
    if (a->n_columns != b->n_columns)
        return a->n_columns < b->n_columns ? -1 : 1;
    return memcmp(a->columns, b->columns, (size_t)a->n_columns * sizeof *a->columns);
}

static int compare_rows(const void *a, const void *b) {
    const int order = compare_patterns(a, b);
    return order ? order : ((const incomplete_row *)a)->lane - ((const incomplete_row *)b)->lane;
}

static bool has_missing(const un_tile *tile) {
    const vec *x = tile->x;
    vec_mask missing = {0};
    for (int64_t i = 0; i < tile->n_cols * tile_vecs(tile); i++)
        missing |= ~(x[i] <= (real)INFINITY);
    return vec_sum(__builtin_convertvector(missing, vec)) != 0;
}

incomplete_rows find_missing(const un_mixture_state *s, const un_tile *tile, vec **scratch,
                             vec *filled) {
    incomplete_rows found = {0};
    if (!has_missing(tile))
        return found;
    const int64_t d = tile->n_cols, lanes = tile->lanes;
    const real *x = tile->x;
    int32_t *columns = cut_items(scratch, d * lanes, sizeof *columns);
    found.rows = cut_items(scratch, lanes, sizeof *found.rows);
    found.work = cut_items(scratch, s->layout.matrices ? 2 * d * (d + 1) : d, sizeof(double));
    for (int32_t lane = 0; lane < lanes; lane++) {
        int32_t count = 0;
        for (int32_t j = 0; j < d; j++)
            if (isnan(x[j * lanes + lane]))
                columns[count++] = j;
        if (count > 0)
            found.rows[found.count++] = (incomplete_row){columns, count, lane};
        columns += count;
    }
    if (s->layout.matrices)
        qsort(found.rows, (size_t)found.count, sizeof *found.rows, compare_rows);
    memcpy(filled, x, (size_t)(d * lanes) * sizeof(real));
    return found;
}

static void fill_independent(const un_mixture_state *s, const un_tile *tile,
                             const incomplete_rows *found, int64_t k, real *filled,
                             missing_work also) {
    const int64_t d = tile->n_cols, step = s->layout.diagonal_step;
    const double *precision = s->precisions + k * s->layout.stride;
    double *corrections = found->work;
    for (int64_t j = 0; also.corrections && j < d; j++)
        corrections[j] = log(2 * M_PI / precision[j * step]) / 2;
    for (const incomplete_row *row = found->rows; row < found->rows + found->count; row++)
        for (int32_t a = 0; a < row->n_columns; a++) {
            const int64_t j = row->columns[a];
            filled[j * tile->lanes + row->lane] = (real)s->means[k * d + j];
            if (also.corrections)
                also.corrections[row->lane] += (real)corrections[j];
            if (also.seconds)
                also.seconds[j] += also.responsibilities[row->lane] / precision[j * step];
        }
}

/* Writes the L of P_mm = L Lᵀ, with its diagonal inverted. */
static void factorize_missing(const double *precision, int64_t d, const incomplete_row *row,
                              double *factor) {
    const int64_t m = row->n_columns;
    for (int64_t a = 0; a < m; a++) {
        const double *p = precision + row->columns[a] * d;
        for (int64_t b = 0; b <= a; b++) {
            double rest = p[row->columns[b]];
            for (int64_t c = 0; c < b; c++)
                rest -= factor[a * m + c] * factor[b * m + c];
            const double least = DBL_EPSILON * p[row->columns[a]];
            factor[a * m + b] =
                b < a ? rest * factor[b * m + b] : 1 / sqrt(rest > least ? rest : least);
        }
    }
}

/* y ← L⁻¹y, where y is 0 before `first`. */
UN_INLINE void solve_forward(int64_t m, const double *factor, int64_t first, double *y) {
    for (int64_t a = first; a < m; a++) {
        double rest = y[a];
        for (int64_t b = first; b < a; b++)
            rest -= factor[a * m + b] * y[b];
        y[a] = rest * factor[a * m + a];
    }
}

UN_INLINE double dot(int64_t n, const double *x, const double *y) {
    double sums[4] = {0};
    int64_t i = 0;
    for (; i + 4 <= n; i += 4)
        for (int c = 0; c < 4; c++)
            sums[c] += x[i + c] * y[i + c];
    for (; i < n; i++)
        sums[0] += x[i] * y[i];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static void fill_row(const un_tile *tile, const double *precision, const double *mean,
                     const double *factor, const incomplete_row *row, double *u, real *filled) {
    const int64_t d = tile->n_cols, m = row->n_columns;
    double *y = u + d;
    for (int64_t j = 0; j < d; j++)
        u[j] = filled[j * tile->lanes + row->lane] - mean[j];
    for (int64_t a = 0; a < m; a++)
        u[row->columns[a]] = 0;
    for (int64_t a = 0; a < m; a++)
        y[a] = dot(d, precision + row->columns[a] * d, u);
    solve_forward(m, factor, 0, y);
    for (int64_t a = m - 1; a >= 0; a--) {
        y[a] *= factor[a * m + a];
        for (int64_t b = 0; b < a; b++)
            y[b] -= factor[a * m + b] * y[a];
        filled[row->columns[a] * tile->lanes + row->lane] = (real)(mean[row->columns[a]] - y[a]);
    }
}

/* Adds weight · C, from the columns of L⁻¹. */
static void add_conditional_covariance(int64_t d, const incomplete_row *row, const double *factor,
                                       double weight, double *inverse, double *seconds) {
    const int64_t m = row->n_columns;
    for (int64_t a = 0; a < m; a++) {
        for (int64_t b = a; b < m; b++)
            inverse[a * m + b] = a == b;
        solve_forward(m, factor, a, inverse + a * m);
        for (int64_t b = 0; b <= a; b++)
            seconds[row->columns[a] * d + row->columns[b]] +=
                weight * dot(m - a, inverse + a * m + a, inverse + b * m + a);
    }
}

static double correction_of(int64_t m, const double *factor) {
    double sum = (double)m * log(2 * M_PI) / 2, product = 1;
    for (int64_t a = 0; a < m; a++) {
        product *= factor[a * m + a];
        if (a == m - 1 || product > 1e100 || product < 1e-100) {
            sum += log(product);
            product = 1;
        }
    }
    return sum;
}

void fill_missing(const un_mixture_state *s, const un_tile *tile, const incomplete_rows *found,
                  int64_t k, vec *filled, missing_work also) {
    if (!s->layout.matrices) {
        fill_independent(s, tile, found, k, (real *)filled, also);
        return;
    }
    const int64_t d = tile->n_cols;
    const double *precision = s->precisions + k * s->layout.stride;
    double *factor = found->work, *work = factor + d * d;
    const incomplete_row *end = found->rows + found->count;
    for (const incomplete_row *first = found->rows, *past = first; first < end; first = past) {
        double weight = 0;
        for (; past < end && compare_patterns(first, past) == 0; past++)
            weight += also.responsibilities ? also.responsibilities[past->lane] : 1;
        if (weight == 0)
            continue;
        factorize_missing(precision, d, first, factor);
        const double correction = also.corrections ? correction_of(first->n_columns, factor) : 0;
        for (const incomplete_row *row = first; row < past; row++) {
            fill_row(tile, precision, s->means + k * d, factor, row, work, (real *)filled);
            if (also.corrections)
                also.corrections[row->lane] += (real)correction;
        }
        if (also.seconds)
            add_conditional_covariance(d, first, factor, weight, work, also.seconds);
    }
}
