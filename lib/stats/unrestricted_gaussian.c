/* With P the precision, u = x − μ with 0 in a row's missing columns m, and z = Pu, the missing
 * cells have covariance (P_mm)⁻¹ and mean û = −(P_mm)⁻¹z_m, and
 *
 *     −2 log p(observed) = n_observed log 2π − log det P + log det P_mm + u·z + û·z_m
 *
 * So only the missing block is factorised for each row. The steps are taken on standardised
 * columns, and extrapolated by SQUAREM (Varadhan and Roland 2008). */
#include "stats/unrestricted_gaussian.h"

#include <math.h>

#include "data/operations.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"
#include "numeric/products.h"

static const double LEAST_GAIN = 1e-10;

/* A column of which the others leave less than this unpredicted follows from them. */
static const double LEAST_UNPREDICTED = 1e-9;

typedef struct gaussian {
    const double *precision;
    const double *constants; /* For each column, log 2π and the log of its scale's square. */
    double log_determinant;  /* Of the covariance. */
} gaussian;

/* Inverts the lower triangle of a small matrix by sweeping out one pivot after another, and returns
 * the log determinant that it had. */
static double invert_block(int64_t n, double *block, double *column) {
    double product = 1, log_determinant = 0;
    for (int64_t p = 0; p < n; p++) {
        for (int64_t a = 0; a < n; a++)
            column[a] = a < p ? block[p * n + a] : block[a * n + p];
        const double reciprocal = 1 / column[p];
        for (int64_t a = 0; a < n; a++) {
            const double ratio = column[a] * reciprocal;
            for (int64_t b = 0; b <= a; b++)
                block[a * n + b] -= ratio * column[b];
        }
        for (int64_t a = 0; a < n; a++)
            block[a < p ? p * n + a : a * n + p] = column[a] * reciprocal;
        block[p * n + p] = -reciprocal;
        if ((product *= column[p]) > 1e200) {
            log_determinant += log(product);
            product = 1;
        }
    }
    for (int64_t a = 0; a < n; a++)
        for (int64_t b = 0; b <= a; b++)
            block[a * n + b] = -block[a * n + b];
    return log_determinant + log(product);
}

/* Fills the missing cells of one lane of u, adds their covariance to the lower triangle of
 * `moments`, and returns their part of −2 log p. */
static double complete_row(const gaussian *g, const un_tile *tile, int64_t lane, const double *z,
                           double *u, double *work, double *moments) {
    const int64_t d = tile->n_cols, lanes = tile->lanes;
    const double *x = tile->x, weight = ((const double *)tile->weights)[lane];
    int64_t *missing = (int64_t *)work, m = 0;
    double *column = work + d, *block = column + d;
    for (int64_t j = 0; j < d; j++) {
        missing[m] = j;
        m += isnan(x[j * lanes + lane]) != 0;
    }
    if (m == 0)
        return 0;
    for (int64_t a = 0; a < m; a++)
        for (int64_t b = 0; b <= a; b++)
            block[a * m + b] = g->precision[missing[a] * d + missing[b]];
    double total = invert_block(m, block, column);
    for (int64_t a = 0; a < m; a++)
        column[a] = z[missing[a] * lanes + lane];
    for (int64_t a = 0; a < m; a++) {
        double mean = 0;
        for (int64_t b = 0; b <= a; b++) {
            mean -= block[a * m + b] * column[b];
            moments[missing[a] * d + missing[b]] += weight * block[a * m + b];
        }
        for (int64_t b = a + 1; b < m; b++)
            mean -= block[b * m + a] * column[b];
        u[missing[a] * lanes + lane] = mean;
        total += mean * column[a] - g->constants[missing[a]];
    }
    return total;
}

/* The sum is E uuᵀ in the lower triangle of a d × d block, then E u, then −2 log p. */
static unnorm_status expect(const void *state, const un_tile *tile, double *sum) {
    const gaussian *g = state;
    const un_products *products = un_products_for(UNNORM_DOUBLE);
    const int64_t d = tile->n_cols, lanes = tile->lanes;
    const double *x = tile->x, *weights = tile->weights;
    double *u = tile->scratch, *z = u + d * lanes, *terms = z + d * lanes, *work = terms + lanes;
    for (int64_t at = 0; at < d * lanes; at++)
        u[at] = isnan(x[at]) ? 0 : x[at];
    products->multiply(d, d, g->precision, lanes, u, z);
    un_fill(lanes, g->log_determinant, terms);
    for (int64_t j = 0; j < d; j++)
        for (int64_t i = 0; i < lanes; i++)
            terms[i] += g->constants[j] + u[j * lanes + i] * z[j * lanes + i];
    for (int64_t i = 0; i < tile->n_rows; i++)
        terms[i] += complete_row(g, tile, i, z, u, work, sum);
    for (int64_t j = 0; j < d; j++)
        for (int64_t i = 0; i < lanes; i++)
            z[j * lanes + i] = weights[i] * u[j * lanes + i];
    products->add_outer(d, d, lanes, z, u, sum);
    products->add_outer(1, d, lanes, weights, u, sum + d * d);
    sum[d * d + d] += un_dot(lanes, weights, terms);
    return UNNORM_OK;
}

/* A point is the standardised covariance, then the mean, then the objective. */
typedef struct iteration {
    un_dataset *dataset;
    int64_t d, n_passes;
    const double *origin, *scales, *constants;
    double *precision, *shift;
} iteration;

/* Gives `from` its objective, which is NaN if it is singular, and `to` the next parameters. */
static unnorm_status step(iteration *it, double *from, double *to) {
    const int64_t d = it->d, last = d * d + d;
    un_communicator *comm = &it->dataset->comm;
    gaussian g = {it->precision, it->constants};
    un_copy(d * d, from, it->precision);
    if (!isfinite(un_largest(last, from)) || un_cholesky(d, it->precision) < d)
        g.log_determinant = NAN;
    for (int64_t j = 0; j < d; j++) {
        const double unpredicted = pow(it->precision[j * d + j], 2);
        g.log_determinant += unpredicted > LEAST_UNPREDICTED ? log(unpredicted) : NAN;
        it->shift[j] = it->origin[j] + from[d * d + j] / it->scales[j];
    }
    from[last] = isnan(g.log_determinant) ? -1 : 1;
    UN_TRY(un_comm_broadcast(comm, from + last, 1));
    if (from[last] < 0) {
        from[last] = NAN;
        return UNNORM_OK;
    }
    un_cholesky_invert(d, it->precision);
    un_view view = un_view_of(it->dataset, (un_map){it->shift, it->scales}, UNNORM_DOUBLE);
    const un_needs needs = {4 * (double)d * (double)(d + 16), 2 * d + 1, d * (d + 2)};
    UN_TRY(un_sum_rows(&view, &(un_summand){expect, &g, last + 1, needs}, to));
    it->n_passes++;
    from[last] = to[last] / 2;
    double *offset = to + d * d;
    for (int64_t i = 0; i < d; i++)
        for (int64_t j = 0; j <= i; j++)
            to[j * d + i] = to[i * d + j] -= offset[i] * offset[j];
    un_add_scaled(d, 1, from + d * d, offset);
    return UNNORM_OK;
}

/* x₀ + 2αr + α²v, where r and v are the first and second differences, and α = |r|/|v|. */
static void extrapolate(int64_t n, const double *x0, const double *x1, const double *x2,
                        double most, double *result) {
    double r = 0, v = 0;
    for (int64_t i = 0; i < n; i++) {
        r += pow(x1[i] - x0[i], 2);
        v += pow(x2[i] - 2 * x1[i] + x0[i], 2);
    }
    const double alpha = v > 0 ? fmin(fmax(sqrt(r / v), 1), most) : 1;
    for (int64_t i = 0; i < n; i++)
        result[i] = x0[i] + alpha * (2 * (x1[i] - x0[i]) + alpha * (x2[i] - 2 * x1[i] + x0[i]));
}

/* `x0` has room for four points, and ends as the maximum or with an objective of NaN. */
static unnorm_status maximize(iteration *it, int64_t most_passes, double *x0) {
    const int64_t last = it->d * (it->d + 1);
    double *x1 = x0 + last + 1, *x2 = x1 + last + 1, *trial = x2 + last + 1;
    double earlier = INFINITY, longest = 4;
    while (it->n_passes < most_passes) {
        UN_TRY(step(it, x0, x1));
        if (!(earlier - x0[last] > LEAST_GAIN))
            return UNNORM_OK;
        earlier = x0[last];
        UN_TRY(step(it, x1, x2));
        if (isnan(x1[last]))
            break;
        extrapolate(last, x0, x1, x2, longest, trial);
        UN_TRY(un_comm_broadcast(&it->dataset->comm, trial, last));
        UN_TRY(step(it, trial, x0));
        const bool gained = trial[last] <= x1[last];
        longest = gained ? 4 * longest : fmax(longest / 16, 2);
        if (!gained)
            un_copy(last, x2, x0);
    }
    x0[last] = NAN;
    return UNNORM_OK;
}

unnorm_status un_fit_unrestricted_gaussian(un_dataset *dataset, int64_t most_passes,
                                           un_gaussian_fit *fit) {
    const int64_t d = dataset->n_cols;
    UN_ARENA(arena);
    double *point = un_matrix(&arena, 4, d * d + d + 1);
    double *scales = un_vector(&arena, d), *constants = un_vector(&arena, d);
    iteration it = {.dataset = dataset,
                    .d = d,
                    .origin = fit->mean,
                    .scales = scales,
                    .constants = constants,
                    .precision = un_matrix(&arena, d, d),
                    .shift = un_vector(&arena, d)};
    UN_TRY(arena.status);
    UN_TRY(un_comm_broadcast(&dataset->comm, fit->mean, d));
    UN_TRY(un_comm_broadcast(&dataset->comm, fit->covariance, d * d));
    for (int64_t j = 0; j < d; j++) {
        scales[j] = 1 / sqrt(fit->covariance[j * d + j]);
        constants[j] = log(2 * M_PI * fit->covariance[j * d + j]);
    }
    for (int64_t i = 0; i < d * d; i++)
        point[i] = fit->covariance[i] * scales[i / d] * scales[i % d];
    UN_TRY(maximize(&it, most_passes, point));
    fit->objective = point[d * d + d];
    if (isnan(fit->objective))
        return UNNORM_OK;
    for (int64_t i = 0; i < d * d; i++)
        fit->covariance[i] = point[i] / (scales[i / d] * scales[i % d]);
    un_copy(d, it.shift, fit->mean);
    return UNNORM_OK;
}
