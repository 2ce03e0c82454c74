/* Rounding at a large offset leaves an error that stays when the offset is taken off, and which the
 * cells' type then no longer accounts for. An axis is suspect if the columns cancel along it, the
 * variances fall sharply just before it, and either of these holds:
 *
 * - It is the sum of the columns, which is what remains of a row whose mean was removed.
 * - The columns lie on binary grids that are coarse enough to explain its variance.
 *
 * Exact data can look the same, so the axis is kept. */
#include "stats/rounding_noise.h"

#include <float.h>
#include <math.h>

#include "data/operations.h"
#include "numeric/dense.h"

enum {
    N_DRAWN = 64
};

/* An axis's variance, as a share of what it would be if the columns were uncorrelated. */
static const double MOST_UNCANCELLED = 1e-3;

/* The ratio of the variance before to the axis's own. */
static const double LEAST_FALL = 8;

static const double LEAST_COSINE_WITH_SUM = 0.999;

/* In steps of the grid. A sum over many columns gathers several roundings. */
static const double MOST_ERROR = 2;

/* As a share of the columns' deviation. Anything coarser is a count or a code, which is exact. */
static const double COARSEST_GRID = 0.1;

static double variance_if_uncorrelated(const un_axes *found, int64_t d, int64_t index) {
    double sum = 0;
    for (int64_t j = 0; j < d; j++)
        sum += pow(found->axes[index * d + j], 2) * found->column_variances[j];
    return sum;
}

static bool stands_out(const un_axes *found, int64_t d, int64_t index) {
    const double variance = found->variances[index];
    return found->variances[index - 1] > LEAST_FALL * variance &&
           variance < MOST_UNCANCELLED * variance_if_uncorrelated(found, d, index);
}

/* The largest power of two that divides x, which is not 0. */
static double lowest_bit(double x) {
    int exponent = 0;
    const uint64_t digits = (uint64_t)ldexp(frexp(fabs(x), &exponent), DBL_MANT_DIG);
    return ldexp((double)(digits & (~digits + 1)), exponent - DBL_MANT_DIG);
}

/* Gives `steps`, which arrives as zeros, the spacing of each varying column's grid. */
static unnorm_status find_grids(un_dataset *dataset, double *steps) {
    const int64_t d = dataset->n_cols;
    UN_ARENA(arena);
    double *rows = un_matrix(&arena, N_DRAWN, d);
    UN_TRY(arena.status);
    un_view view = un_view_of(dataset, (un_map){0}, UNNORM_DOUBLE);
    un_random random = un_random_seeded(0);
    UN_TRY(un_draw_rows(&view, &random, N_DRAWN, rows));
    for (const double *row = rows + d; row < rows + N_DRAWN * d; row += d)
        for (int64_t j = 0; j < d; j++)
            if (fabs(row[j] - rows[j]) > 0)
                steps[j] = fmin(lowest_bit(row[j] - rows[j]), steps[j] > 0 ? steps[j] : INFINITY);
    return UNNORM_OK;
}

static bool is_explained(const un_axes *found, int64_t d, int64_t index, const double *steps) {
    const double *axis = found->axes + index * d;
    double sum = 0, n_varying = 0, error = 0;
    for (int64_t j = 0; j < d; j++) {
        sum += axis[j];
        n_varying += found->column_variances[j] > 0;
        error += fabs(axis[j]) * steps[j];
    }
    return fabs(sum) > LEAST_COSINE_WITH_SUM * sqrt(n_varying) ||
           (sqrt(found->variances[index]) < MOST_ERROR * error &&
            error < COARSEST_GRID * sqrt(variance_if_uncorrelated(found, d, index)));
}

unnorm_status un_check_rounding_noise(un_dataset *dataset, const un_axes *found, int64_t n_kept,
                                      un_warnings *warnings) {
    const int64_t d = dataset->n_cols;
    int64_t index = 1;
    while (index < n_kept && !stands_out(found, d, index))
        index++;
    double has_cause = index < n_kept;
    UN_TRY(un_comm_broadcast(&dataset->comm, &has_cause, 1));
    if (has_cause == 0)
        return UNNORM_OK;
    UN_ARENA(arena);
    double *steps = un_vector(&arena, d);
    UN_TRY(arena.status);
    if (!(dataset->data->only_moments && dataset->data->moments))
        UN_TRY(find_grids(dataset, steps));
    while (index < n_kept && !(stands_out(found, d, index) && is_explained(found, d, index, steps)))
        index++;
    if (index < n_kept)
        un_warn(warnings, UNNORM_WARNING_RANK_REDUCED,
                "principal component %" PRId64 " of %" PRId64
                " (counting from 1) looks like rounding noise: the columns cancel along it, "
                "leaving %.1g of the variance of the one before, as when each row's mean was "
                "removed in single precision; unless it is real, set n_components to %" PRId64,
                index + 1, n_kept, found->variances[index] / found->variances[index - 1], index);
    return UNNORM_OK;
}
