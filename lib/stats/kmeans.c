/* Distances come from matrix products: |x − c|² = |x|² − 2x·c + |c|². A missing cell starts at 0,
 * the column's mean, and then follows its point's centre, so that it pulls on nothing. */
#include "stats/kmeans.h"

#include <math.h>

#include "base/threads.h"
#include "numeric/blas.h"
#include "numeric/dense.h"

enum {
    BLOCK = 256,
    MOST_SWEEPS = 30,
    MOST_CANDIDATES = 8
};

typedef struct search {
    un_clusters *c;
    double *x;        /* The points, with their missing cells filled. */
    int64_t *labels;  /* n_points */
    double *lengths;  /* |x|², n_points */
    double *nearest;  /* The squared distance to the nearest seed so far, n_points */
    double *products; /* MOST_CANDIDATES × n_points, or BLOCK × n_clusters */
    double *rows;     /* MOST_CANDIDATES or n_clusters rows of d */
} search;

un_clusters un_clusters_make(int64_t n_points, int64_t d, int64_t n_clusters, un_arena *arena) {
    return (un_clusters){n_points,
                         d,
                         n_clusters,
                         un_matrix(arena, n_points, d),
                         un_matrix(arena, n_clusters, d),
                         un_vector(arena, n_clusters),
                         un_vector(arena, d)};
}

static void reset(const search *s) {
    const int64_t d = s->c->d;
    for (int64_t i = 0; i < s->c->n_points * d; i++)
        s->x[i] = isnan(s->c->points[i]) ? 0 : s->c->points[i];
    for (int64_t i = 0; i < s->c->n_points; i++) {
        s->lengths[i] = un_dot(d, s->x + i * d, s->x + i * d);
        s->nearest[i] = INFINITY;
        s->labels[i] = i % s->c->n_clusters;
    }
}

/* A point, in proportion to its squared distance from the seeds so far. */
static int64_t draw_far_point(const search *s, double total, un_random *random) {
    if (!isfinite(total))
        return un_random_below(random, s->c->n_points);
    double rest = total * un_random_uniform(random);
    int64_t i = 0;
    while (i + 1 < s->c->n_points && (rest -= s->nearest[i]) > 0)
        i++;
    return i;
}

/* Each seed is the candidate that leaves the least total squared distance. */
static unnorm_status choose_seeds(const search *s, un_random *random) {
    const int64_t n = s->c->n_points, d = s->c->d;
    const int64_t most = un_min(MOST_CANDIDATES, 2 + (int64_t)log((double)s->c->n_clusters));
    double total = INFINITY;
    for (int64_t k = 0; k < s->c->n_clusters; k++) {
        UN_TRY(un_poll());
        const int64_t n_candidates = k == 0 ? 1 : most;
        for (int64_t t = 0; t < n_candidates; t++)
            un_copy(d, s->x + draw_far_point(s, total, random) * d, s->rows + t * d);
        un_gemm_f64(UN_A_BT, n_candidates, n, d, s->rows, s->x, 0, s->products);
        int64_t best = 0;
        total = INFINITY;
        for (int64_t t = 0; t < n_candidates; t++) {
            const double length = un_dot(d, s->rows + t * d, s->rows + t * d);
            double *distances = s->products + t * n, sum = 0;
            for (int64_t i = 0; i < n; i++) {
                const double distance = fabs(s->lengths[i] - 2 * distances[i] + length);
                distances[i] = distance < s->nearest[i] ? distance : s->nearest[i];
                sum += distances[i];
            }
            if (sum < total * (1 - 1e-9)) {
                total = sum;
                best = t;
            }
        }
        un_copy(d, s->rows + best * d, s->c->centres + k * d);
        un_copy(n, s->products + best * n, s->nearest);
    }
    return UNNORM_OK;
}

/* Gives each point its nearest centre, and returns how many changed. */
static int64_t assign(const search *s) {
    const int64_t n = s->c->n_points, d = s->c->d, n_clusters = s->c->n_clusters;
    double *halves = s->rows;
    for (int64_t k = 0; k < n_clusters; k++)
        halves[k] = un_dot(d, s->c->centres + k * d, s->c->centres + k * d) / 2;
    int64_t n_changed = 0;
    for (int64_t first = 0; first < n; first += BLOCK) {
        const int64_t count = un_min(BLOCK, n - first);
        un_gemm_f64(UN_A_BT, count, n_clusters, d, s->x + first * d, s->c->centres, 0, s->products);
        for (int64_t i = 0; i < count; i++) {
            int64_t label = 0;
            double best = -INFINITY;
            for (int64_t k = 0; k < n_clusters; k++) {
                const double nearness = s->products[i * n_clusters + k] - halves[k];
                label = nearness > best ? k : label;
                best = nearness > best ? nearness : best;
            }
            n_changed += s->labels[first + i] != label;
            s->labels[first + i] = label;
        }
    }
    return n_changed;
}

/* Moves each centre to the mean of its points' observed cells, where it has any. */
static void move_centres(const search *s) {
    const un_clusters *c = s->c;
    const int64_t d = c->d, length = c->n_clusters * d;
    double *sums = s->rows, *counts = sums + length;
    un_fill(2 * length, 0, sums);
    for (int64_t i = 0; i < c->n_points; i++)
        for (int64_t j = 0, at = s->labels[i] * d; j < d; j++, at++)
            if (!isnan(c->points[i * d + j])) {
                sums[at] += c->points[i * d + j];
                counts[at]++;
            }
    for (int64_t at = 0; at < length; at++)
        if (counts[at] > 0)
            c->centres[at] = sums[at] / counts[at];
    for (int64_t i = 0; i < c->n_points; i++)
        for (int64_t j = 0; j < d; j++)
            if (isnan(c->points[i * d + j]))
                s->x[i * d + j] = c->centres[s->labels[i] * d + j];
}

/* Fills the counts and spreads, and returns the sum of the spreads. */
static double summarize(const search *s) {
    const un_clusters *c = s->c;
    double *n_observed = s->rows, total = 0;
    un_fill(c->n_clusters, 0, c->counts);
    un_fill(c->d, 0, c->spreads);
    un_fill(c->d, 0, n_observed);
    for (int64_t i = 0; i < c->n_points; i++) {
        c->counts[s->labels[i]]++;
        for (int64_t j = 0; j < c->d; j++) {
            const double gap = c->points[i * c->d + j] - c->centres[s->labels[i] * c->d + j];
            c->spreads[j] += isnan(gap) ? 0 : gap * gap;
            n_observed[j] += !isnan(gap);
        }
    }
    for (int64_t j = 0; j < c->d; j++) {
        c->spreads[j] = n_observed[j] > 1 ? c->spreads[j] / n_observed[j] : 1;
        total += c->spreads[j];
    }
    return total;
}

static unnorm_status run(const search *s, un_clustering method, un_random *random) {
    reset(s);
    if (method == UN_POINTS_IN_TURN) {
        move_centres(s);
        return UNNORM_OK;
    }
    if (method == UN_FIRST_POINTS)
        un_copy(s->c->n_clusters * s->c->d, s->x, s->c->centres);
    else if (method != UN_GIVEN_CENTRES)
        UN_TRY(choose_seeds(s, random));
    assign(s);
    for (int sweep = 0; method == UN_KMEANS && sweep < MOST_SWEEPS; sweep++) {
        UN_TRY(un_poll());
        move_centres(s);
        if (assign(s) <= s->c->n_points / 500)
            break;
    }
    return UNNORM_OK;
}

unnorm_status un_cluster(un_clusters *clusters, un_clustering method, int64_t n_tries,
                         un_random *random) {
    const int64_t n = clusters->n_points, d = clusters->d, n_clusters = clusters->n_clusters;
    UN_ARENA(arena);
    un_clusters trial = *clusters;
    const search s = {
        .c = &trial,
        .x = un_matrix(&arena, n, d),
        .labels = un_take(&arena, n, sizeof(int64_t)),
        .lengths = un_vector(&arena, n),
        .nearest = un_vector(&arena, n),
        .products = un_vector(&arena, un_max(MOST_CANDIDATES * n, BLOCK * n_clusters)),
        .rows = un_matrix(&arena, un_max(MOST_CANDIDATES, 2 * n_clusters), d),
    };
    const un_clusters spare = un_clusters_make(0, d, n_clusters, &arena);
    UN_TRY(arena.status);
    UN_TRY(run(&s, method, random));
    double least = summarize(&s);
    trial.centres = spare.centres;
    trial.counts = spare.counts;
    trial.spreads = spare.spreads;
    for (int64_t t = 1; method == UN_KMEANS && n_clusters > 1 && t < n_tries; t++) {
        UN_TRY(run(&s, method, random));
        const double total = summarize(&s);
        if (total < least * (1 - 1e-9)) {
            least = total;
            un_copy(n_clusters * d, trial.centres, clusters->centres);
            un_copy(n_clusters, trial.counts, clusters->counts);
            un_copy(d, trial.spreads, clusters->spreads);
        }
    }
    return UNNORM_OK;
}
