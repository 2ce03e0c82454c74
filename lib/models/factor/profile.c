/* The profile likelihood of the noise. If Cw = λψw has the leading solutions (λₐ, wₐ), with
 * wᵀψw = 1, the best loadings are gₐ = √(λₐ − 1) ψwₐ, and at those
 *
 *     2f = Σⱼ (log ψⱼ + Cⱼⱼ/ψⱼ) + Σₐ (log λₐ − λₐ + 1) + constant
 *     2 ∂f/∂log ψⱼ = 1 − (Cⱼⱼ − Σₐ gₐⱼ²)/ψⱼ
 *
 * EM finds the w as the power method would, so it is slow where λₖ₊₁ is near λₖ. Here L-BFGS moves
 * log ψ, and each evaluation takes one step of subspace iteration from the last one's vectors, with
 * a Chebyshev filter and a few spare vectors. So their error falls as the steps in ψ do. */
#include "models/factor/profile.h"

#include <float.h>
#include <math.h>

#include "base/threads.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"
#include "numeric/lbfgs.h"

enum {
    LEAST_COLUMNS = 64,
    LEAST_SPARE_VECTORS = 8,
    MOST_DEGREE = 3,
    PLAIN_STEPS = 2,
    MOST_STEPS = 100
};

/* The filter need magnify the leading vectors by only the first, and may by the second. */
static const double AMPLE_GROWTH = 10, MOST_GROWTH = 1e11;

/* A column of a smaller share may be a Heywood case, which is left to EM. */
static const double LEAST_SHARE = 0.02;

/* A little below what EM takes for converged. */
static const double LEAST_PREDICTED_GAIN = 5e-13;

typedef struct profile {
    const un_factor_fit *fit;
    int64_t d, k, n;          /* Of the n vectors, the last k lead. */
    double *vectors, *images; /* w and Cw, n × d */
    double *eigenvalues;      /* Rising. */
    double *noise, *roots;    /* ψ and √ψ */
    double *shares;           /* sⱼ = 1 − ψⱼ Σₐ wₐⱼ², as in regression.c. */
    double *spare, *square;   /* n × d and n × n */
} profile;

static int64_t count_vectors(int64_t k) {
    return k + un_max(LEAST_SPARE_VECTORS, k / 4);
}

bool un_suits_profile(const un_factor_fit *fit, const unnorm_model *model) {
    const int64_t n = count_vectors(model->sizes[FACTOR_N_COMPONENTS]);
    return fit->scatter.matrix && !fit->dataset->has_missing &&
           fit->scatter.n_cols >= un_max(LEAST_COLUMNS, 2 * n) &&
           !un_values(model, FACTOR_LOADINGS) && !un_values(model, FACTOR_MEAN);
}

static void swap(double **a, double **b) {
    double *first = *a;
    *a = *b;
    *b = first;
}

/* rows ← square · rows */
static void combine(profile *p, double **rows) {
    un_gemm_f64(UN_A_B, p->n, p->d, p->n, p->square, *rows, 0, p->spare);
    swap(rows, &p->spare);
}

/* Cholesky's method is the quicker, and is accurate if the rows are far from dependent. */
static unnorm_status orthonormalize(profile *p) {
    const int64_t n = p->n;
    un_gemm_f64(UN_A_BT, n, n, p->d, p->vectors, p->vectors, 0, p->square);
    bool is_sound = un_cholesky(n, p->square) == n;
    for (int64_t a = 0; is_sound && a < n; a++)
        is_sound = p->square[a * n + a] > 0.1 * un_norm(a + 1, p->square + a * n);
    if (!is_sound)
        return un_orthonormalize_rows(n, p->d, p->vectors);
    un_invert_lower(n, p->square);
    combine(p, &p->vectors);
    return UNNORM_OK;
}

/* The best solutions within the span of the vectors. */
static unnorm_status rayleigh_ritz(profile *p) {
    const int64_t n = p->n, d = p->d;
    for (int64_t a = 0; a < n; a++)
        for (int64_t j = 0; j < d; j++)
            p->vectors[a * d + j] *= p->roots[j];
    UN_TRY(orthonormalize(p));
    for (int64_t a = 0; a < n; a++)
        for (int64_t j = 0; j < d; j++)
            p->vectors[a * d + j] /= p->roots[j];
    UN_TRY(un_scatter_apply(&p->fit->scatter, n, p->vectors, p->images));
    un_gemm_f64(UN_A_BT, n, n, d, p->vectors, p->images, 0, p->square);
    if (!isfinite(un_largest(n * n, p->square)))
        return UN_FAIL(UNNORM_ERROR_NUMERIC, "the noise is out of range; rescale the data");
    UN_TRY(un_symmetric_eigen(n, p->square, p->eigenvalues));
    combine(p, &p->vectors);
    combine(p, &p->images);
    return UNNORM_OK;
}

/* Under the present noise, which may not be the one that vector a was found for. */
static double rayleigh_quotient(const profile *p, int64_t a) {
    const double *w = p->vectors + a * p->d;
    double square = 0;
    for (int64_t j = 0; j < p->d; j++)
        square += w[j] * p->noise[j] * w[j];
    return un_dot(p->d, w, p->images + a * p->d) / square;
}

/* Beyond 1, the Chebyshev polynomial of degree m is cosh(m acosh x). */
static double degree_for(double growth, double ratio) {
    return acosh(growth) / acosh(2 * fmax(ratio, 1.01) - 1);
}

/* w ← T(2ψ⁻¹C/top − 1) w, for a Chebyshev polynomial T, which damps the eigenvalues up to `top`. */
static unnorm_status filter(profile *p) {
    const int64_t n = p->n, d = p->d;
    const double top = fmax(rayleigh_quotient(p, 0), 1);
    const double ample = ceil(degree_for(AMPLE_GROWTH, rayleigh_quotient(p, n - p->k) / top));
    const double safe = degree_for(MOST_GROWTH, rayleigh_quotient(p, n - 1) / top);
    const int degree = (int)fmin(fmax(fmin(ample, safe), 1), MOST_DEGREE);
    un_fill(n * d, 0, p->spare);
    for (int done = 0; done < degree; done++) {
        if (done > 0)
            UN_TRY(un_scatter_apply(&p->fit->scatter, n, p->vectors, p->images));
        const double factor = done > 0 ? 2 : 1;
        for (int64_t a = 0; a < n; a++)
            for (int64_t j = 0, at = a * d; j < d; j++, at++)
                p->spare[at] = factor * (2 * p->images[at] / (top * p->noise[j]) - p->vectors[at]) -
                               p->spare[at];
        swap(&p->vectors, &p->spare);
    }
    return UNNORM_OK;
}

static void set_noise(profile *p, const double *logs) {
    for (int64_t j = 0; j < p->d; j++) {
        p->noise[j] = fmax(exp(logs[j]), p->fit->floors[j]);
        p->roots[j] = sqrt(p->noise[j]);
    }
}

/* Below a floor the objective is flat. */
static unnorm_status evaluate(void *context, const double *logs, double *value, double *gradient) {
    profile *p = context;
    const int64_t d = p->d;
    set_noise(p, logs);
    UN_TRY(filter(p));
    UN_TRY(rayleigh_ritz(p));
    double sum = 0;
    for (int64_t j = 0; j < d; j++) {
        const double variance = p->fit->scatter.variances[j], ratio = variance / p->noise[j];
        sum += variance > 0 ? ratio - log(ratio) : 0;
        gradient[j] = (1 - ratio) / 2;
        p->shares[j] = 1;
    }
    for (int64_t a = p->n - p->k; a < p->n; a++) {
        const double strength = fmax(p->eigenvalues[a] - 1, 0), *w = p->vectors + a * d;
        sum += log1p(strength) - strength;
        for (int64_t j = 0; j < d; j++) {
            const double square = w[j] * p->noise[j] * w[j];
            gradient[j] += strength * square / 2;
            p->shares[j] -= square;
        }
    }
    for (int64_t j = 0; j < d; j++)
        gradient[j] = p->noise[j] > p->fit->floors[j] ? gradient[j] : 0;
    *value = sum / 2;
    return UNNORM_OK;
}

/* The information's diagonal is s²/2. */
static void precondition(void *context, double *v) {
    const profile *p = context;
    for (int64_t j = 0; j < p->d; j++)
        v[j] *= 2 / pow(fmax(p->shares[j], 0.2), 2);
}

static bool is_finished(const profile *p, const double *gradient) {
    for (int64_t j = 0; j < p->d; j++)
        if (p->shares[j] < LEAST_SHARE)
            return true;
    return 2 * un_dot(p->d, gradient, gradient) < LEAST_PREDICTED_GAIN;
}

/* Finds the vectors from random ones, and takes EM's steps in ψ, which are safe far from a maximum.
 */
static unnorm_status warm_up(profile *p, double *logs, double *gradient) {
    un_random random = un_random_seeded(0);
    set_noise(p, logs);
    for (int64_t i = 0; i < p->n * p->d; i++)
        p->vectors[i] = (un_random_uniform(&random) - 0.5) / p->roots[i % p->d];
    UN_TRY(rayleigh_ritz(p));
    double value = 0;
    UN_TRY(evaluate(p, logs, &value, gradient));
    for (int done = 0; done < PLAIN_STEPS; done++) {
        UN_TRY(evaluate(p, logs, &value, gradient));
        for (int64_t j = 0; j < p->d; j++)
            logs[j] += log(fmax(1 - 2 * gradient[j], 0.25));
    }
    return UNNORM_OK;
}

static unnorm_status search(profile *p, int64_t most_steps) {
    UN_ARENA(arena);
    double *logs = un_vector(&arena, p->d), *gradient = un_vector(&arena, p->d), value = 0;
    UN_TRY(arena.status);
    for (int64_t j = 0; j < p->d; j++)
        logs[j] = log(p->noise[j]);
    UN_TRY(warm_up(p, logs, gradient));
    const un_problem problem = {.n = p->d,
                                .context = p,
                                .evaluate = evaluate,
                                .precondition = precondition,
                                .rounding =
                                    DBL_EPSILON * fmax(p->eigenvalues[p->n - 1] / (double)p->d, 4)};
    un_lbfgs lbfgs;
    UN_TRY(un_lbfgs_start(&lbfgs, &problem, logs, &arena));
    un_step step = UN_STEP_TAKEN;
    unnorm_status polled = un_poll();
    for (int64_t done = 0; done < most_steps && polled == UNNORM_OK; done++) {
        if (step != UN_STEP_TAKEN || is_finished(p, lbfgs.point.gradient))
            break;
        UN_TRY(un_lbfgs_step(&lbfgs, &step));
        polled = un_poll();
    }
    UN_TRY(evaluate(p, lbfgs.point.x, &value, gradient));
    return polled;
}

unnorm_status un_maximize_profile(const un_factor_fit *fit, int64_t most_steps,
                                  unnorm_model *model) {
    const int64_t d = fit->scatter.n_cols, k = model->sizes[FACTOR_N_COMPONENTS];
    const int64_t n = count_vectors(k);
    UN_TRY(un_make_array(model, FACTOR_LOADINGS));
    UN_ARENA(arena);
    profile p = {.fit = fit,
                 .d = d,
                 .k = k,
                 .n = n,
                 .vectors = un_matrix(&arena, n, d),
                 .images = un_matrix(&arena, n, d),
                 .eigenvalues = un_vector(&arena, n),
                 .noise = un_values(model, FACTOR_NOISE),
                 .roots = un_vector(&arena, d),
                 .shares = un_vector(&arena, d),
                 .spare = un_matrix(&arena, n, d),
                 .square = un_matrix(&arena, n, n)};
    UN_TRY(arena.status);
    un_communicator *comm = &fit->dataset->comm;
    const unnorm_status status = un_comm_check(comm, search(&p, un_min(most_steps, MOST_STEPS)));
    if (status != UNNORM_OK && status != UNNORM_CANCELLED)
        return status;
    double *loadings = un_values(model, FACTOR_LOADINGS);
    for (int64_t a = 0; a < k; a++) {
        const double length = un_factor_start_length(p.eigenvalues[n - 1 - a]);
        for (int64_t j = 0; j < d; j++)
            loadings[a * d + j] = length * p.noise[j] * p.vectors[(n - 1 - a) * d + j];
    }
    UN_TRY(un_comm_broadcast(comm, p.noise, d));
    UN_TRY(un_comm_broadcast(comm, loadings, k * d));
    return status;
}
