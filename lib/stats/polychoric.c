/* With the correlation sin θ, a cell of a pair's table has the probability p of a rectangle between
 * the thresholds. The estimate is the root of the score Σ w p′/p, for the cells' shares w. */
#include "stats/polychoric.h"

#include <math.h>

#include "base/threads.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"
#include "stats/crosstabs.h"
#include "stats/normal.h"

static const double MOST_CORRELATION = 0.9999, TOLERANCE = 1e-9;

/* A cell's probability is lost in rounding below this. */
static const double LEAST_PROBABILITY = 1e-15;

/* What smoothing raises an eigenvalue to. */
static const double LEAST_EIGENVALUE = 1e-6;

enum {
    SIDE = UN_MOST_LEVELS + 1,
    MOST_STEPS = 100,
    COLUMNS_BETWEEN_POLLS = 16
};

typedef struct item {
    int64_t n_levels;
    double shares[UN_MOST_LEVELS], thresholds[UN_MOST_LEVELS];
} item;

typedef struct problem {
    un_crosstabs tables;
    item *items;
    double empty_share; /* What an empty cell of a 2 × 2 table counts as. */
    int64_t first_column;
    double *correlations;
} problem;

/* The matrices have SIDE entries in a row. Those of the corners are 0 on their border. */
typedef struct pair {
    const item *x, *y;
    double *cells, *excess, *slope;
} pair;

static unnorm_status describe_item(const un_crosstabs *tables, int64_t j, item *x) {
    const int64_t n = x->n_levels = tables->n_levels[j];
    if (n < 2)
        return UN_FAIL(UNNORM_ERROR_DATA,
                       "column %" PRId64 " is constant, so it has no correlations; drop it", j);
    double total = 0, below = 0, above = 0;
    for (int64_t a = 0; a < n; a++)
        total += un_crosstab(tables, j, a, j, a);
    for (int64_t a = 0; a < n; a++)
        x->shares[a] = fmax(un_crosstab(tables, j, a, j, a) / total, 1e-300);
    /* Each threshold comes from its smaller tail, which keeps its digits. */
    int64_t a = 0;
    for (; a < n - 1 && below + x->shares[a] <= 0.5; a++)
        x->thresholds[a] = un_normal_lower_quantile(below += x->shares[a]);
    for (int64_t b = n - 1; b > a; b--)
        x->thresholds[b - 1] = -un_normal_lower_quantile(above += x->shares[b]);
    return UNNORM_OK;
}

static double rectangle(const double *corner) {
    return corner[0] - corner[1] - corner[SIDE] + corner[SIDE + 1];
}

/* Gives the score, and Σ w (p′/p)², which is near its rate of fall. A filled cell that is all but
 * impossible pulls θ towards 0, as a normal tail of that size would. */
static double score_at(const pair *p, double theta, double *information) {
    un_normal_pair_excess(theta, p->x->n_levels - 1, p->x->thresholds, p->y->n_levels - 1,
                          p->y->thresholds, SIDE, p->excess + SIDE + 1, p->slope + SIDE + 1);
    double score = 0;
    *information = 0;
    for (int64_t a = 0; a < p->x->n_levels; a++) {
        for (int64_t b = 0, at = a * SIDE; b < p->y->n_levels; b++, at++) {
            const double probability =
                p->x->shares[a] * p->y->shares[b] + rectangle(p->excess + at);
            const double rate = probability > LEAST_PROBABILITY
                                    ? rectangle(p->slope + at) / probability
                                    : 2 * log(LEAST_PROBABILITY) * tan(theta);
            score += p->cells[at] * rate;
            *information += p->cells[at] * rate * rate;
        }
    }
    return score;
}

/* Secant steps, within a bracket that is halved whenever they leave it or shrink slowly. */
static double maximize(const pair *p) {
    double high = asin(MOST_CORRELATION), low = -high;
    double theta = 0, step = INFINITY, earlier_step = INFINITY, earlier_score = 0;
    for (int i = 0; i < MOST_STEPS && fabs(step) > TOLERANCE; i++) {
        double fall = 0;
        const double score = score_at(p, theta, &fall);
        *(score > 0 ? &low : &high) = theta;
        if (i > 0)
            fall = (earlier_score - score) / step;
        double next = theta + score / fall;
        if (!(next >= low && next <= high && fabs(next - theta) <= fabs(earlier_step) / 2))
            next = (low + high) / 2;
        earlier_score = score;
        earlier_step = step;
        step = next - theta;
        theta = next;
    }
    return sin(theta);
}

/* Whether two rows are ordered alike by both columns, and whether two are ordered oppositely. */
static void find_orders(const pair *p, bool *concordant, bool *discordant) {
    int64_t least = SIDE, most = -1; /* The levels of y in the rows of lower x. */
    for (int64_t a = 0; a < p->x->n_levels; a++) {
        const int64_t earlier_least = least, earlier_most = most;
        for (int64_t b = 0; b < p->y->n_levels; b++) {
            if (p->cells[a * SIDE + b] == 0)
                continue;
            *concordant |= b > earlier_least;
            *discordant |= b < earlier_most;
            least = un_min(least, b);
            most = un_max(most, b);
        }
    }
}

static unnorm_status correlate_column(void *context, int64_t piece, int64_t thread) {
    (void)thread;
    const problem *s = context;
    const int64_t d = s->tables.n_cols, i = s->first_column + piece;
    UN_ARENA(arena);
    double *cells = un_matrix(&arena, SIDE, SIDE), *corners = un_matrix(&arena, SIDE, SIDE);
    double *slopes = un_matrix(&arena, SIDE, SIDE);
    UN_TRY(arena.status);
    s->correlations[i * d + i] = 1;
    for (int64_t j = 0; j < i; j++) {
        const pair p = {s->items + i, s->items + j, cells, corners, slopes};
        const int64_t n_x = p.x->n_levels, n_y = p.y->n_levels;
        for (int64_t a = 0; a < n_x; a++) {
            corners[a * SIDE + n_y] = slopes[a * SIDE + n_y] = 0;
            for (int64_t b = 0; b < n_y; b++)
                cells[a * SIDE + b] = un_crosstab(&s->tables, i, a, j, b);
        }
        bool concordant = false, discordant = false;
        find_orders(&p, &concordant, &discordant);
        if (!concordant && !discordant)
            return UN_FAIL(UNNORM_ERROR_DATA,
                           "columns %" PRId64 " and %" PRId64 " do not both vary in the rows that "
                           "have both, so their correlation is unknown; drop one",
                           j, i);
        const bool is_corrected = n_x == 2 && n_y == 2 && s->empty_share > 0;
        for (int64_t at = 0; is_corrected && at < 4; at++)
            if (cells[at / 2 * SIDE + at % 2] == 0)
                cells[at / 2 * SIDE + at % 2] = s->empty_share;
        s->correlations[i * d + j] = s->correlations[j * d + i] =
            is_corrected || concordant == discordant ? maximize(&p)
            : concordant                             ? MOST_CORRELATION
                                                     : -MOST_CORRELATION;
    }
    return UNNORM_OK;
}

static void warn_of_limits(int64_t d, const double *correlations, un_warnings *warnings) {
    un_list pairs = {0};
    int64_t count = 0;
    for (int64_t i = 0; i < d; i++)
        for (int64_t j = i + 1; j < d; j++)
            if (fabs(correlations[i * d + j]) > MOST_CORRELATION - 1e-8 && ++count <= 5)
                un_list_add(&pairs, "%" PRId64 " and %" PRId64, i, j);
    if (count > 0)
        un_warn(warnings, UNNORM_WARNING_NOT_IDENTIFIED,
                "the correlation is at its limit of ±%g for %" PRId64 " pair%s of columns (%s%s), "
                "whose answers hardly ever disagree in order; merge rare levels, or drop one of "
                "each pair",
                MOST_CORRELATION, count, count > 1 ? "s" : "", pairs.text,
                count > 5 ? ", ..." : "");
}

/* Pairs are estimated apart, so together they need not be the correlations of anything. */
static unnorm_status check_definite(int64_t d, bool smooth, double *r, un_warnings *warnings) {
    UN_ARENA(arena);
    double *axes = un_matrix(&arena, d, d), *eigenvalues = un_vector(&arena, d);
    UN_TRY(arena.status);
    un_copy(d * d, r, axes);
    if (un_cholesky(d, axes) == d)
        return UNNORM_OK;
    un_copy(d * d, r, axes);
    UN_TRY(un_symmetric_eigen(d, axes, eigenvalues));
    un_warn(
        warnings, UNNORM_WARNING_RANK_REDUCED,
        "the polychoric correlations have the eigenvalue %.3g, for too few rows or rare levels; "
        "%s",
        eigenvalues[0],
        smooth ? "they were smoothed to be positive definite, and a test of fit to them means "
                 "nothing"
               : "smooth them before fitting a model");
    if (!smooth)
        return UNNORM_OK;
    for (int64_t a = 0; a < d; a++)
        un_scale(d, sqrt(fmax(eigenvalues[a], LEAST_EIGENVALUE)), axes + a * d);
    un_gemm_f64(UN_AT_B, d, d, d, axes, axes, 0, r);
    for (int64_t i = 0; i < d; i++)
        for (int64_t j = 0; j < i; j++)
            r[j * d + i] = r[i * d + j] /= sqrt(r[i * d + i] * r[j * d + j]);
    for (int64_t j = 0; j < d; j++)
        r[j * d + j] = 1;
    return UNNORM_OK;
}

unnorm_status un_polychoric(un_dataset *dataset, double correction, bool smooth,
                            double *correlations, un_warnings *warnings) {
    const int64_t d = dataset->n_cols;
    UN_ARENA(arena);
    /* Weights that are shares must not make half a row outweigh the rest. */
    problem s = {.items = un_take(&arena, d, sizeof(item)),
                 .empty_share = correction / un_sample_size(dataset, UN_FOR_DIAGNOSIS),
                 .correlations = correlations};
    UN_TRY(un_crosstabs_of(dataset, &arena, &s.tables));
    for (int64_t j = 0; j < d; j++)
        UN_TRY(describe_item(&s.tables, j, s.items + j));
    for (; s.first_column < d; s.first_column += COLUMNS_BETWEEN_POLLS) {
        UN_TRY(un_poll());
        const int64_t count = un_min(COLUMNS_BETWEEN_POLLS, d - s.first_column);
        UN_TRY(un_run_loop(&(un_loop){count, unnorm_threads(), &s, correlate_column}));
    }
    warn_of_limits(d, correlations, warnings);
    UN_TRY(check_definite(d, smooth, correlations, warnings));
    return un_comm_broadcast(&dataset->comm, correlations, d * d);
}
