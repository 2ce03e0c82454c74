/* The factors Uv have the loadings L = U⁻ᵀA and the correlations Φ = UUᵀ, where the rows of U have
 * unit length. A step takes U to (I + E)U, and scales its rows again. If the criterion has the
 * gradient Q in L, it has diag(LQᵀ)Φ − LQᵀ in E. Unlike the gradient in U (Jennrich 2002), this
 * relative one does not slow down as Φ nears singularity. The steps have Barzilai and Borwein's
 * length, and must improve on the worst of the last few values. */
#include "models/factor/oblique.h"

#include <math.h>

#include "base/random.h"
#include "base/threads.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

static const double GEOMIN_EPSILON = 0.01;

/* Lengths of the gradient, as shares of Σ l². Every start runs to the first, and the best to the
 * second. */
static const double ROUGH = 1e-5, FINE = 1e-9;

enum {
    QUARTIMIN_STARTS = 8,
    GEOMIN_STARTS = 40,
    STARTS_BETWEEN_POLLS = 8,
    STEPS_PER_ROUND = 2000,
    MOST_FINE_ROUNDS = 25,
    MOST_HALVINGS = 40,
    N_REMEMBERED = 10,
    TERMS_PER_PRODUCT = 64
};

typedef struct problem {
    un_oblique_criterion criterion;
    int64_t k, d;
    const double *loadings;
    double size;
    double *starts, *values; /* Each start's U, and its criterion. */
    int64_t first_start;
} problem;

typedef struct workspace {
    double *t, *square; /* k × k */
    double *l, *q;      /* k × d */
    double *totals, *products;
} workspace;

/* Σⱼ Σ_{a<b} l²ₐⱼ l²ᵦⱼ / 2 */
static double quartimin(int64_t k, int64_t d, const workspace *w) {
    un_fill(d, 0, w->totals);
    for (int64_t a = 0; a < k; a++)
        for (int64_t j = 0; j < d; j++)
            w->totals[j] += w->l[a * d + j] * w->l[a * d + j];
    for (int64_t a = 0; a < k; a++)
        for (int64_t j = 0, at = a * d; j < d; j++, at++)
            w->q[at] = w->l[at] * (w->totals[j] - w->l[at] * w->l[at]);
    return un_dot(k * d, w->l, w->q) / 4;
}

/* Σⱼ Πₐ (l²ₐⱼ + ε)^(1/k) (Browne 2001) */
static double geomin(int64_t k, int64_t d, const workspace *w) {
    un_fill(d, 1, w->totals);
    for (int64_t first = 0; first < k; first += TERMS_PER_PRODUCT) {
        un_fill(d, 1, w->products);
        for (int64_t a = first; a < un_min(first + TERMS_PER_PRODUCT, k); a++)
            for (int64_t j = 0; j < d; j++)
                w->products[j] *= w->l[a * d + j] * w->l[a * d + j] + GEOMIN_EPSILON;
        for (int64_t j = 0; j < d; j++)
            w->totals[j] *= exp(log(w->products[j]) / (double)k);
    }
    double sum = 0;
    for (int64_t j = 0; j < d; j++) {
        sum += w->totals[j];
        w->totals[j] *= 2 / (double)k;
    }
    for (int64_t a = 0; a < k; a++)
        for (int64_t j = 0, at = a * d; j < d; j++, at++)
            w->q[at] = w->totals[j] * w->l[at] / (w->l[at] * w->l[at] + GEOMIN_EPSILON);
    return sum;
}

/* Scales the rows of U to unit length first. The value is infinite if U is singular. */
static unnorm_status evaluate(const problem *p, const workspace *w, double *u, double *value,
                              double *gradient) {
    const int64_t k = p->k, d = p->d;
    for (int64_t a = 0; a < k; a++)
        un_scale(k, 1 / un_norm(k, u + a * k), u + a * k);
    double log_determinant = 0;
    un_transpose(k, k, u, w->t);
    UN_TRY(un_invert(k, w->t, &log_determinant));
    *value = INFINITY;
    if (!isfinite(log_determinant))
        return UNNORM_OK;
    un_gemm_f64(UN_A_B, k, d, k, w->t, p->loadings, 0, w->l);
    *value = p->criterion == UN_GEOMIN ? geomin(k, d, w) : quartimin(k, d, w);
    un_gemm_f64(UN_A_BT, k, k, d, w->l, w->q, 0, w->square);
    un_gemm_f64(UN_A_BT, k, k, k, u, u, 0, gradient);
    for (int64_t a = 0; a < k; a++)
        un_scale(k, w->square[a * k + a], gradient + a * k);
    un_add_scaled(k * k, -1, w->square, gradient);
    return UNNORM_OK;
}

/* Leaves in `slope` the length of the gradient, as a share of the problem's size. */
static unnorm_status descend(const problem *p, double tolerance, double *u, double *value,
                             double *slope) {
    const int64_t k = p->k, d = p->d, n = k * k;
    UN_ARENA(arena);
    const workspace w = {un_vector(&arena, n),    un_vector(&arena, n), un_matrix(&arena, k, d),
                         un_matrix(&arena, k, d), un_vector(&arena, d), un_vector(&arena, d)};
    double *gradient = un_vector(&arena, n), *next = un_vector(&arena, n);
    double *next_gradient = un_vector(&arena, n), *direction = un_vector(&arena, n);
    double recent[N_REMEMBERED];
    UN_TRY(arena.status);
    UN_TRY(evaluate(p, &w, u, value, gradient));
    un_fill(N_REMEMBERED, *value, recent);
    double length = 1 / p->size;
    for (int step = 0; step < STEPS_PER_ROUND; step++) {
        const double norm = un_norm(n, gradient);
        *slope = norm / p->size;
        if (!(*slope > tolerance))
            break;
        const double worst = un_largest(N_REMEMBERED, recent) * (1 + 1e-14);
        double reached = INFINITY;
        length = fmin(length, 0.5 / norm);
        un_gemm_f64(UN_A_B, k, k, k, gradient, u, 0, direction);
        for (int halvings = 0;; halvings++, length /= 2) {
            if (halvings == MOST_HALVINGS)
                return UNNORM_OK;
            un_copy(n, u, next);
            un_add_scaled(n, -length, direction, next);
            UN_TRY(evaluate(p, &w, next, &reached, next_gradient));
            if (reached <= worst - 1e-4 * length * norm * norm)
                break;
        }
        const double moved = pow(length * norm, 2);
        double curvature = 0, change = 0;
        for (int64_t i = 0; i < n; i++) {
            curvature -= length * gradient[i] * (next_gradient[i] - gradient[i]);
            change += pow(next_gradient[i] - gradient[i], 2);
        }
        length = curvature <= 0 ? 4 * length : step % 2 ? moved / curvature : curvature / change;
        un_copy(n, next, u);
        un_copy(n, next_gradient, gradient);
        *value = recent[step % N_REMEMBERED] = reached;
    }
    return UNNORM_OK;
}

/* The first two starts are given, and the others are random orthogonal matrices. */
static unnorm_status run_start(void *context, int64_t piece, int64_t thread) {
    (void)thread;
    const problem *p = context;
    const int64_t k = p->k, index = p->first_start + piece;
    double *u = p->starts + index * k * k, slope = 0;
    if (index >= 2) {
        un_random random = un_random_seeded((uint64_t)index);
        un_random_normals(&random, u, k * k);
        UN_TRY(un_orthonormalize_rows(k, k, u));
    }
    return descend(p, ROUGH, u, p->values + index, &slope);
}

unnorm_status un_rotate_obliquely(un_oblique_criterion criterion, int64_t k, int64_t d,
                                  const double *loadings, double *t) {
    const int64_t n_starts = criterion == UN_GEOMIN ? GEOMIN_STARTS : QUARTIMIN_STARTS;
    UN_ARENA(arena);
    problem p = {.criterion = criterion,
                 .k = k,
                 .d = d,
                 .loadings = loadings,
                 .size = un_dot(k * d, loadings, loadings),
                 .starts = un_matrix(&arena, n_starts, k * k),
                 .values = un_vector(&arena, n_starts)};
    UN_TRY(arena.status);
    un_copy(k * k, t, p.starts);
    for (int64_t a = 0; a < k; a++)
        p.starts[k * k + a * k + a] = 1;
    for (; p.first_start < n_starts; p.first_start += STARTS_BETWEEN_POLLS) {
        UN_TRY(un_poll());
        UN_TRY(un_run_loop(&(un_loop){STARTS_BETWEEN_POLLS, unnorm_threads(), &p, run_start}));
    }
    int64_t best = 0;
    for (int64_t i = 1; i < n_starts; i++)
        if (p.values[i] < p.values[best] - 1e-8 * p.size)
            best = i;

    double *u = p.starts + best * k * k, slope = INFINITY, log_determinant = 0;
    for (int round = 0; round < MOST_FINE_ROUNDS && slope > FINE; round++) {
        UN_TRY(un_poll());
        UN_TRY(descend(&p, FINE, u, p.values + best, &slope));
    }
    un_transpose(k, k, u, t);
    UN_TRY(un_invert(k, t, &log_determinant));
    if (!(slope <= ROUGH) || !isfinite(log_determinant))
        return UN_FAIL(UNNORM_ERROR_NUMERIC,
                       "the rotation did not converge, as happens when a factor explains almost "
                       "nothing; lower n_components, or use varimax");
    return UNNORM_OK;
}
