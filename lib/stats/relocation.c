/* Keeping m and n points apart, with means a and b, saves |a − b|² mn/(m + n) of the sum of squares
 * (Ward 1963). That is both the gain of a split and the cost of a merge. */
#include "stats/relocation.h"

#include <math.h>

#include "numeric/blas.h"
#include "numeric/dense.h"

enum {
    SPLITTING_SWEEPS = 3,
    LEAST_HALF = 3, /* Points, so that no centre is spent on an outlier. */
    BLOCK = 32      /* Centres that are compared with the others at a time. */
};

/* A split must gain this many times what its merge costs. */
static const double LEAST_RATIO = 1.5;

/* Each cluster is cut by a plane u·(x − centre) = threshold. */
typedef struct splits {
    double *normals, *thresholds;
    double *sums, *counts; /* Of x − centre and of 1, over the points beyond it. */
    double *gains;
} splits;

typedef struct merges {
    int64_t *partners;
    double *gains; /* Less than 0. */
} merges;

/* The first plane goes through the centre, and faces the farthest point. */
static void start_splits(const un_nearest *c, const splits *s) {
    const int64_t d = c->d;
    double *farthest = s->gains;
    for (int64_t i = 0; i < c->n_points; i++) {
        const int64_t k = c->labels[i];
        if (!(c->distances[i] > farthest[k]))
            continue;
        farthest[k] = c->distances[i];
        for (int64_t j = 0; j < d; j++)
            s->normals[k * d + j] = c->points[i * d + j] - c->centres[k * d + j];
    }
}

/* A sweep of 2-means within every cluster. If m of n points are beyond the plane, the halves' means
 * are sum/m and −sum/(n − m) from the centre. */
static void improve_splits(const un_nearest *c, const double *counts, const splits *s) {
    const int64_t d = c->d;
    un_fill(c->n_centres * d, 0, s->sums);
    un_fill(c->n_centres, 0, s->counts);
    for (int64_t k = 0; k < c->n_centres; k++)
        s->thresholds[k] += un_dot(d, s->normals + k * d, c->centres + k * d);
    for (int64_t i = 0; i < c->n_points; i++) {
        const int64_t k = c->labels[i];
        if (un_dot(d, s->normals + k * d, c->points + i * d) > s->thresholds[k]) {
            un_add_scaled(d, 1, c->points + i * d, s->sums + k * d);
            s->counts[k]++;
        }
    }
    for (int64_t k = 0; k < c->n_centres; k++) {
        const double m = s->counts[k], rest = counts[k] - m;
        un_add_scaled(d, -m, c->centres + k * d, s->sums + k * d);
        un_copy(d, s->sums + k * d, s->normals + k * d);
        const double square = un_dot(d, s->sums + k * d, s->sums + k * d);
        const bool is_cut = m > 0 && rest > 0 && isfinite(square);
        s->thresholds[k] = is_cut ? square * (1 / m - 1 / rest) / 2 : 0;
        s->gains[k] = is_cut && fmin(m, rest) >= LEAST_HALF ? square * (1 / m + 1 / rest) : 0;
    }
}

/* Each cluster's cheapest merge with an earlier one. */
static unnorm_status find_merges(const un_nearest *c, const double *counts, const merges *m) {
    const int64_t n = c->n_centres, d = c->d;
    UN_ARENA(arena);
    double *squares = un_vector(&arena, n), *products = un_matrix(&arena, BLOCK, n);
    UN_TRY(arena.status);
    for (int64_t first = 0; first < n; first += BLOCK) {
        const int64_t end = un_min(first + BLOCK, n);
        un_gemm_f64(UN_A_BT, end - first, end, d, c->centres + first * d, c->centres, 0, products);
        for (int64_t a = first; a < end; a++) {
            const double *row = products + (a - first) * end;
            double least = INFINITY;
            squares[a] = row[a];
            for (int64_t b = 0; b < a; b++) {
                const double part = counts[b] * (squares[a] + squares[b] - 2 * row[b]);
                if (part < least * (counts[a] + counts[b])) {
                    least = part / (counts[a] + counts[b]);
                    m->partners[a] = b;
                }
            }
            m->gains[a] = isfinite(least) ? -counts[a] * fmax(least, 0) : -INFINITY;
        }
    }
    return UNNORM_OK;
}

static void relocate(const un_nearest *c, const double *counts, const splits *s, int64_t split,
                     int64_t freed, int64_t kept) {
    const int64_t d = c->d;
    const double share = counts[freed] / (counts[freed] + counts[kept]), m = s->counts[split];
    double *centres = c->centres;
    for (int64_t j = 0; j < d; j++) {
        centres[kept * d + j] += share * (centres[freed * d + j] - centres[kept * d + j]);
        centres[freed * d + j] = centres[split * d + j] + s->sums[split * d + j] / m;
        centres[split * d + j] -= s->sums[split * d + j] / (counts[split] - m);
    }
}

/* Pairs the best splits with the cheapest merges. */
static unnorm_status make_moves(const un_nearest *c, const double *counts, const splits *s,
                                const merges *m, int64_t *n_moves) {
    const int64_t n = c->n_centres;
    UN_ARENA(arena);
    int64_t *by_split = un_take(&arena, n, sizeof(int64_t));
    int64_t *by_merge = un_take(&arena, n, sizeof(int64_t));
    bool *is_used = un_take(&arena, n, sizeof(bool));
    UN_TRY(arena.status);
    UN_TRY(un_order_falling(n, s->gains, by_split));
    UN_TRY(un_order_falling(n, m->gains, by_merge));
    for (int64_t i = 0, j = 0; i < n && j < n;) {
        const int64_t split = by_split[i], freed = by_merge[j], kept = m->partners[freed];
        if (!(s->gains[split] > -LEAST_RATIO * m->gains[freed]))
            break;
        if (is_used[split]) {
            i++;
        } else if (is_used[freed] || is_used[kept] || split == freed || split == kept) {
            j++;
        } else {
            relocate(c, counts, s, split, freed, kept);
            is_used[split] = is_used[freed] = is_used[kept] = true;
            ++*n_moves;
        }
    }
    return UNNORM_OK;
}

unnorm_status un_relocate_centres(const un_nearest *clusters, const double *counts,
                                  int64_t *n_moves) {
    const int64_t n = clusters->n_centres, d = clusters->d;
    UN_ARENA(arena);
    const splits s = {un_matrix(&arena, n, d), un_vector(&arena, n), un_matrix(&arena, n, d),
                      un_vector(&arena, n), un_vector(&arena, n)};
    const merges m = {un_take(&arena, n, sizeof(int64_t)), un_vector(&arena, n)};
    UN_TRY(arena.status);
    start_splits(clusters, &s);
    for (int sweep = 0; sweep < SPLITTING_SWEEPS; sweep++)
        improve_splits(clusters, counts, &s);
    UN_TRY(find_merges(clusters, counts, &m));
    *n_moves = 0;
    return make_moves(clusters, counts, &s, &m, n_moves);
}
