/* Distances to a few centres come from matrix products: |x − c|² = |x|² − 2x·c + |c|². Many are
 * left to nearest.h. A missing cell starts at 0, the column's mean, and then follows its point's
 * centre, so that it pulls on nothing. */
#include "stats/kmeans.h"

#include <math.h>

#include "base/threads.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "stats/nearest.h"
#include "stats/relocation.h"

enum {
    BLOCK = 256,
    MOST_SWEEPS = 30,
    MOST_CANDIDATES = 8,
    MOST_UNSCREENED = 32,   /* Centres. More are also relocated, which mends poor seeds, ... */
    CENTRES_PER_MOVE = 200, /* ... until a round makes no more than one move for this many. */
    CANDIDATES_IF_RELOCATED = 3
};

static const double LEAST_WORK_FOR_THREADS = 2e6;

typedef struct search {
    un_clusters *c;
    double *x;        /* The points, with their missing cells filled. */
    int64_t *labels;  /* n_points */
    double *lengths;  /* |x|², n_points */
    double *nearest;  /* The squared distance to the nearest seed so far, n_points */
    double *products; /* MOST_CANDIDATES × n_points, or BLOCK × n_clusters for each thread */
    double *rows;     /* MOST_CANDIDATES or n_clusters rows of d */
    double *previous; /* The centres before they moved, if they are screened. */
    int64_t *missing, n_missing; /* Where the missing cells are. */
    int64_t *n_changed;          /* In each block of points. */
    int64_t n_threads;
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
    for (int64_t g = 0; g < s->n_missing; g++)
        s->x[s->missing[g]] = 0;
    for (int64_t i = 0; i < s->c->n_points; i++) {
        s->lengths[i] = un_dot(d, s->x + i * d, s->x + i * d);
        s->nearest[i] = INFINITY;
        s->labels[i] = i % s->c->n_clusters;
    }
}

static double larger(double a, double b) {
    return b > a ? b : a;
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

static un_nearest nearest_of(const search *s) {
    const un_clusters *c = s->c;
    return (un_nearest){c->n_points, c->d,       c->n_clusters, s->n_threads,
                        s->x,        c->centres, s->labels,     s->nearest};
}

static int64_t count_candidates(const search *s) {
    return un_min(MOST_CANDIDATES, 2 + (int64_t)log((double)s->c->n_clusters));
}

/* Each seed is the candidate that leaves the least total squared distance. */
static unnorm_status choose_seeds(const search *s, un_random *random) {
    const int64_t n = s->c->n_points, d = s->c->d;
    double total = INFINITY;
    for (int64_t k = 0; k < s->c->n_clusters; k++) {
        UN_TRY(un_poll());
        const int64_t n_candidates = k == 0 ? 1 : count_candidates(s);
        for (int64_t t = 0; t < n_candidates; t++)
            un_copy(d, s->x + draw_far_point(s, total, random) * d, s->rows + t * d);
        un_gemm_f64(UN_A_BT, n_candidates, n, d, s->rows, s->x, 0, s->products);
        int64_t best = 0;
        total = INFINITY;
        for (int64_t t = 0; t < n_candidates; t++) {
            const double length = un_dot(d, s->rows + t * d, s->rows + t * d);
            double *distances = s->products + t * n, sum = 0;
            for (int64_t i = 0; i < n; i++) {
                /* A far point's rounding error must not outweigh the others' distances. */
                const double distance =
                    larger(0, (1 - 1e-13) * (s->lengths[i] + length) - 2 * distances[i]);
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

/* `halves` holds each |c|²/2. Four maxima run side by side, and ties go to the first centre. */
static int64_t nearest_centre(int64_t n_clusters, const double *products, const double *halves) {
    double best[4] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY};
    int64_t k = 0;
    for (; k + 4 <= n_clusters; k += 4)
        for (int i = 0; i < 4; i++)
            best[i] = larger(best[i], products[k + i] - halves[k + i]);
    for (; k < n_clusters; k++)
        best[0] = larger(best[0], products[k] - halves[k]);
    const double most = larger(larger(best[0], best[1]), larger(best[2], best[3]));
    for (k = 0; k + 1 < n_clusters && products[k] - halves[k] != most;)
        k++;
    return k;
}

static unnorm_status assign_block(void *context, int64_t block, int64_t thread) {
    const search *s = context;
    const int64_t d = s->c->d, n_clusters = s->c->n_clusters, first = block * BLOCK;
    const int64_t count = un_min(BLOCK, s->c->n_points - first);
    double *products = s->products + thread * BLOCK * n_clusters;
    un_gemm_f64(UN_A_BT, count, n_clusters, d, s->x + first * d, s->c->centres, 0, products);
    for (int64_t i = 0; i < count; i++) {
        const int64_t label = nearest_centre(n_clusters, products + i * n_clusters, s->rows);
        s->n_changed[block] += s->labels[first + i] != label;
        s->labels[first + i] = label;
    }
    return UNNORM_OK;
}

/* Gives each point its nearest centre, and counts how many changed. If the centres are screened,
 * `previous` is as in un_nearest_update. */
static unnorm_status assign(search *s, const double *previous, int64_t *n_changed) {
    if (s->previous) {
        const un_nearest nearest = nearest_of(s);
        return un_nearest_update(&nearest, previous, n_changed);
    }
    const int64_t d = s->c->d, n_blocks = un_divide_up(s->c->n_points, BLOCK);
    for (int64_t k = 0; k < s->c->n_clusters; k++)
        s->rows[k] = un_dot(d, s->c->centres + k * d, s->c->centres + k * d) / 2;
    UN_TRY(un_run_loop(&(un_loop){n_blocks, s->n_threads, s, assign_block}));
    *n_changed = 0;
    for (int64_t block = 0; block < n_blocks; block++) {
        *n_changed += s->n_changed[block];
        s->n_changed[block] = 0;
    }
    return UNNORM_OK;
}

/* Moves each centre to the mean of its points' observed cells, where it has any. */
static void move_centres(const search *s) {
    const un_clusters *c = s->c;
    const int64_t d = c->d;
    double *sums = s->rows, *counts = sums + c->n_clusters * d;
    un_fill(c->n_clusters * d, 0, sums);
    un_fill(c->n_clusters, 0, c->counts);
    for (int64_t i = 0; i < c->n_points; i++) {
        un_add_scaled(d, 1, s->x + i * d, sums + s->labels[i] * d);
        c->counts[s->labels[i]]++;
    }
    for (int64_t k = 0; k < c->n_clusters; k++)
        un_fill(d, c->counts[k], counts + k * d);
    for (int64_t g = 0; g < s->n_missing; g++) {
        const int64_t at = s->labels[s->missing[g] / d] * d + s->missing[g] % d;
        sums[at] -= s->x[s->missing[g]];
        counts[at]--;
    }
    for (int64_t at = 0; at < c->n_clusters * d; at++)
        if (counts[at] > 0)
            c->centres[at] = sums[at] / counts[at];
    for (int64_t g = 0; g < s->n_missing; g++)
        s->x[s->missing[g]] = c->centres[s->labels[s->missing[g] / d] * d + s->missing[g] % d];
}

/* Fills the counts and spreads, and returns the sum of the spreads. */
static double summarize(const search *s) {
    const un_clusters *c = s->c;
    double *n_observed = s->rows, total = 0;
    un_fill(c->n_clusters, 0, c->counts);
    un_fill(c->d, 0, c->spreads);
    un_fill(c->d, (double)c->n_points, n_observed);
    for (int64_t g = 0; g < s->n_missing; g++) {
        const int64_t j = s->missing[g] % c->d;
        s->x[s->missing[g]] = c->centres[s->labels[s->missing[g] / c->d] * c->d + j];
        n_observed[j]--;
    }
    for (int64_t i = 0, d = c->d; i < c->n_points; i++) {
        const double *point = s->x + i * d, *centre = c->centres + s->labels[i] * d;
        c->counts[s->labels[i]]++;
        for (int64_t j = 0; j < d; j++)
            c->spreads[j] += (point[j] - centre[j]) * (point[j] - centre[j]);
    }
    for (int64_t j = 0; j < c->d; j++) {
        c->spreads[j] = n_observed[j] > 1 ? c->spreads[j] / n_observed[j] : 1;
        total += c->spreads[j];
    }
    return total;
}

static bool relocates(const search *s, un_clustering method) {
    return method == UN_KMEANS && s->previous && s->n_missing == 0;
}

/* Fills the centres and the labels. */
static unnorm_status start(search *s, un_clustering method, un_random *random) {
    if (method == UN_FIRST_POINTS) {
        un_copy(s->c->n_clusters * s->c->d, s->x, s->c->centres);
    } else if (method != UN_GIVEN_CENTRES && s->previous) {
        const un_nearest nearest = nearest_of(s);
        const int64_t n_candidates =
            relocates(s, method) ? CANDIDATES_IF_RELOCATED : count_candidates(s);
        return un_nearest_choose_seeds(&nearest, n_candidates, random);
    } else if (method != UN_GIVEN_CENTRES) {
        UN_TRY(choose_seeds(s, random));
    }
    int64_t n_changed = 0;
    return assign(s, NULL, &n_changed);
}

static unnorm_status run(search *s, un_clustering method, un_random *random) {
    reset(s);
    if (method == UN_POINTS_IN_TURN) {
        move_centres(s);
        return UNNORM_OK;
    }
    UN_TRY(start(s, method, random));
    int64_t n_moves = relocates(s, method) ? s->c->n_clusters : 0;
    for (int sweep = 0; method == UN_KMEANS && sweep < MOST_SWEEPS; sweep++) {
        UN_TRY(un_poll());
        if (s->previous)
            un_copy(s->c->n_clusters * s->c->d, s->c->centres, s->previous);
        move_centres(s);
        const un_nearest nearest = nearest_of(s);
        if (n_moves > s->c->n_clusters / CENTRES_PER_MOVE)
            UN_TRY(un_relocate_centres(&nearest, s->c->counts, &n_moves));
        int64_t n_changed = 0;
        UN_TRY(assign(s, s->n_missing > 0 ? NULL : s->previous, &n_changed));
        if (n_changed <= s->c->n_points / un_min(500, 30 * s->c->n_clusters))
            break;
    }
    return UNNORM_OK;
}

unnorm_status un_cluster(un_clusters *clusters, un_clustering method, int64_t n_tries,
                         un_random *random) {
    const int64_t n = clusters->n_points, d = clusters->d, n_clusters = clusters->n_clusters;
    UN_ARENA(arena);
    un_clusters trial = *clusters;
    const bool is_small = (double)n * (double)n_clusters * (double)(d + 8) < LEAST_WORK_FOR_THREADS;
    const int64_t n_threads = is_small ? 1 : unnorm_threads();
    const bool is_screened = n_clusters > MOST_UNSCREENED;
    int64_t n_missing = 0;
    const bool has_missing = isnan(un_dot(n * d, clusters->points, clusters->points));
    for (int64_t i = 0; has_missing && i < n * d; i++)
        n_missing += isnan(clusters->points[i]) != 0;
    search s = {
        .c = &trial,
        .x = n_missing > 0 ? un_matrix(&arena, n, d) : clusters->points,
        .labels = un_take(&arena, n, sizeof(int64_t)),
        .lengths = un_vector(&arena, n),
        .nearest = un_vector(&arena, n),
        .products = is_screened ? NULL
                                : un_vector(&arena, un_max(MOST_CANDIDATES * n,
                                                           n_threads * BLOCK * n_clusters)),
        .previous = is_screened ? un_matrix(&arena, n_clusters, d) : NULL,
        .rows = un_matrix(&arena, un_max(MOST_CANDIDATES, 2 * n_clusters), d),
        .missing = un_take(&arena, n_missing, sizeof(int64_t)),
        .n_changed = un_take(&arena, un_divide_up(n, BLOCK), sizeof(int64_t)),
        .n_threads = n_threads,
    };
    const un_clusters spare = un_clusters_make(0, d, n_clusters, &arena);
    UN_TRY(arena.status);
    if (n_missing > 0)
        un_copy(n * d, clusters->points, s.x);
    for (int64_t i = 0; s.n_missing < n_missing; i++)
        if (isnan(clusters->points[i]))
            s.missing[s.n_missing++] = i;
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
