/* The scatter of n independent normal rows is AAᵀ, for a triangle A with normals below its diagonal
 * and χ variables on it (Bartlett 1933). So no rows are simulated, and a draw's cost does not grow
 * with n. */
#include "stats/parallel_analysis.h"

#include <math.h>

#include "base/random.h"
#include "base/threads.h"
#include "data/covariance_source.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"
#include "stats/pairwise.h"
#include "stats/scatter.h"

/* Of a loading in one sweep; and of an eigenvalue over its threshold, which both may be 0. */
static const double LEAST_CHANGE = 1e-7, LEAST_EXCESS = 1e-9;

enum {
    POWER_STEPS = 20,
    MOST_SWEEPS = 100,
    DRAWS_BETWEEN_POLLS = 16
};

typedef struct simulation {
    const un_parallel_analysis *analysis;
    int64_t d, first_draw;
    double n;
    const double *shares; /* d × d: of the n rows, those that have each pair. NULL for all. */
    double *draws;        /* d × n_draws eigenvalues */
} simulation;

/* In pure noise, least squares often gives one column a loading of 1, however many the rows, and
 * the first threshold would then hide a weak factor. So a squared loading is held to twice its
 * column's largest correlation, as it is in any factor whose largest loading is under twice the
 * next. */
static void bound_loadings(int64_t d, const double *r, double *bounds) {
    for (int64_t j = 0; j < d; j++) {
        const double *row = r + j * d;
        bounds[j] = sqrt(fmin(2 * fmax(un_largest(j, row), un_largest(d - 1 - j, row + j + 1)), 1));
    }
}

/* Fits one factor by least squares, a loading at a time, from near the leading eigenvector. The
 * diagonal of R goes from 1 to the squared loadings. */
static void reduce(int64_t d, double *r, double *l, double *product) {
    int64_t strongest = 0;
    for (int64_t j = 0; j < d; j++) {
        product[j] = un_norm(d, r + j * d);
        strongest = product[j] > product[strongest] * (1 + 1e-9) ? j : strongest;
    }
    un_copy(d, r + strongest * d, l);
    for (int step = 0; step < POWER_STEPS; step++) {
        for (int64_t j = 0; j < d; j++)
            product[j] = un_dot(d, r + j * d, l);
        un_copy(d, product, l);
        un_scale(d, 1 / un_norm(d, l), l);
    }
    un_scale(d, sqrt(fmax(un_norm(d, product) - 1, 0) * (double)d / (double)(d - 1)), l);
    double *bounds = product, change = INFINITY;
    bound_loadings(d, r, bounds);
    for (int sweep = 0; sweep < MOST_SWEEPS && change > LEAST_CHANGE; sweep++) {
        double squares = un_dot(d, l, l);
        change = 0;
        for (int64_t j = 0; j < d; j++) {
            const double others = squares - l[j] * l[j], slope = un_dot(d, r + j * d, l) - l[j];
            const double unbounded = others > 1e-12 ? slope / others : l[j];
            const double best = fmax(fmin(unbounded, bounds[j]), -bounds[j]);
            change = fmax(change, fabs(best - l[j]));
            l[j] = best;
            squares = others + best * best;
        }
    }
    for (int64_t j = 0; j < d; j++)
        r[j * d + j] = l[j] * l[j];
}

/* Spoils R, and writes its eigenvalues from the largest down, `stride` apart. */
static unnorm_status find_eigenvalues(int64_t d, bool is_reduced, double *r, int64_t stride,
                                      double *eigenvalues) {
    UN_ARENA(arena);
    double *work = un_matrix(&arena, 2, d);
    UN_TRY(arena.status);
    if (is_reduced)
        reduce(d, r, work, work + d);
    UN_TRY(un_symmetric_eigenvalues(d, r, work));
    for (int64_t j = 0; j < d; j++)
        eigenvalues[j * stride] = work[d - 1 - j];
    return UNNORM_OK;
}

/* A correlation from m independent rows has the variance 1/(m − 1). */
static double widening(const simulation *s, int64_t at) {
    return s->shares ? sqrt((s->n - 1) / fmax(s->shares[at] * s->n - 1, 1)) : 1;
}

static unnorm_status draw(void *context, int64_t piece, int64_t thread) {
    (void)thread;
    const simulation *s = context;
    const int64_t d = s->d, index = s->first_draw + piece;
    const int64_t rank = (int64_t)fmin((double)d, round(s->n - 1));
    const un_random parent = un_random_seeded(s->analysis->seed);
    un_random random = un_random_branch(&parent, index);
    UN_ARENA(arena);
    double *a = un_matrix(&arena, d, rank), *r = un_matrix(&arena, d, d);
    UN_TRY(arena.status);
    for (int64_t i = 0; i < d; i++) {
        double *row = a + i * rank;
        un_random_normals(&random, row, un_min(i, rank));
        if (i < rank)
            row[i] = sqrt(2 * un_random_gamma(&random, (s->n - 1 - (double)i) / 2));
        un_scale(rank, 1 / un_norm(rank, row), row);
    }
    un_add_gram_f64(d, rank, a, r);
    for (int64_t i = 0; i < d; i++)
        for (int64_t j = 0; j < i; j++)
            r[j * d + i] = r[i * d + j] *= widening(s, i * d + j);
    return find_eigenvalues(d, s->analysis->is_reduced, r, s->analysis->n_draws, s->draws + index);
}

/* Each threshold is interpolated between the two nearest draws. */
static unnorm_status find_thresholds(simulation *s, double *thresholds) {
    const int64_t n_draws = s->analysis->n_draws;
    UN_ARENA(arena);
    s->draws = un_matrix(&arena, s->d, n_draws);
    int64_t *order = un_take(&arena, n_draws, sizeof *order);
    UN_TRY(arena.status);
    for (; s->first_draw < n_draws; s->first_draw += DRAWS_BETWEEN_POLLS) {
        UN_TRY(un_poll());
        const int64_t count = un_min(DRAWS_BETWEEN_POLLS, n_draws - s->first_draw);
        UN_TRY(un_run_loop(&(un_loop){count, unnorm_threads(), s, draw}));
    }
    const double place = (1 - s->analysis->quantile) * (double)(n_draws - 1);
    const int64_t first = (int64_t)place, second = un_min(first + 1, n_draws - 1);
    for (int64_t j = 0; j < s->d; j++) {
        const double *values = s->draws + j * n_draws;
        UN_TRY(un_order_falling(n_draws, values, order));
        const double above = values[order[first]], below = values[order[second]];
        thresholds[j] = above + (place - (double)first) * (below - above);
    }
    return UNNORM_OK;
}

static unnorm_status correlate(un_dataset *dataset, un_arena *arena, un_pairwise *pairs) {
    const int64_t d = dataset->n_cols;
    if (dataset->has_missing) {
        UN_TRY(un_pairwise_of(dataset, arena, pairs));
        return un_check_pairs_are_seen(pairs, d, "drop one, or compare fits by their BIC");
    }
    *pairs = (un_pairwise){.correlations = un_matrix(arena, d, d)};
    double *scales = un_vector(arena, d), *r = pairs->correlations;
    UN_TRY(arena->status);
    un_scatter scatter;
    UN_TRY(un_scatter_of(dataset, arena, &scatter));
    pairs->variances = scatter.variances;
    if (scatter.matrix)
        un_copy(d * d, scatter.matrix, r);
    else
        un_gemm_f64(UN_AT_B, d, d, scatter.n_rows, scatter.rows, scatter.rows, 0, r);
    for (int64_t i = 0; i < d; i++) {
        scales[i] = 1 / sqrt(scatter.variances[i]);
        for (int64_t j = 0; j <= i; j++)
            r[j * d + i] = r[i * d + j] = r[i * d + j] * scales[i] * scales[j];
    }
    return UNNORM_OK;
}

unnorm_status un_run_parallel_analysis(un_dataset *dataset, un_parallel_analysis *analysis,
                                       un_warnings *warnings) {
    const int64_t d = dataset->n_cols;
    simulation s = {.analysis = analysis, .d = d, .n = un_sample_size(dataset, UN_FOR_INFERENCE)};
    if (d < 2)
        return UN_FAIL(UNNORM_ERROR_DATA, "parallel analysis needs 2 columns, and there is 1");
    if (s.n < 3)
        return UN_FAIL(UNNORM_ERROR_DATA,
                       "parallel analysis needs 3 rows, and these count as %g (weights are "
                       "frequencies)",
                       s.n);
    un_check_sample_size(dataset, "parallel analysis", warnings);
    un_warn_if_rows_are_covariance(dataset->data, warnings);
    un_warn_if_polychoric(
        dataset->data, "parallel analysis may find too many factors; give it the answers instead",
        warnings);
    UN_ARENA(arena);
    un_pairwise pairs;
    UN_TRY(correlate(dataset, &arena, &pairs));
    for (int64_t j = 0; j < d; j++)
        if (pairs.variances[j] == 0)
            return UN_FAIL(UNNORM_ERROR_DATA,
                           "column %" PRId64 " is constant, so it has no correlations; drop it", j);
    s.shares = pairs.shares;
    UN_TRY(find_eigenvalues(d, analysis->is_reduced, pairs.correlations, 1, analysis->eigenvalues));
    UN_TRY(find_thresholds(&s, analysis->thresholds));
    UN_TRY(un_comm_broadcast(&dataset->comm, analysis->eigenvalues, d));
    UN_TRY(un_comm_broadcast(&dataset->comm, analysis->thresholds, d));
    int64_t k = 0;
    while (k < d && analysis->eigenvalues[k] > analysis->thresholds[k] + LEAST_EXCESS)
        k++;
    analysis->n_factors = k;
    return UNNORM_OK;
}
