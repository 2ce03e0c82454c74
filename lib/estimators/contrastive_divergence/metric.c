/* F is the covariance of ∇θ f under the model, which is half the mean square of the difference
 * between twins. That holds with given columns too; and for CD-k it is within a factor of two of
 * the slope of that method's own gradient. */
#include "estimators/contrastive_divergence/contrastive_divergence.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

static const double DIFFERENCE = 1e-6, RELATIVE_RIDGE = 1e-8, LONGEST_MOVE = 0.5;
static const double FISHER_MEMORY = 0.7, MEAN_MEMORY = 0.8, SQUARE_MEMORY = 0.98;

enum {
    MOST_PARAMETERS_FOR_NEWTON = 256,
    MOST_PAIRS_FOR_FISHER = 2048
};

static bool is_linear(const un_metric *s) {
    return s->descent->fit->model->kind->quadratic != NULL;
}

unnorm_status un_metric_open(un_metric *s, un_descent *descent, const un_population *population,
                             un_arena *arena) {
    const int64_t n = descent->n;
    const bool is_full = n <= MOST_PARAMETERS_FOR_NEWTON && 2 * n <= population->n_pairs;
    *s = (un_metric){.descent = descent,
                     .population = population,
                     .is_full = is_full,
                     .units = un_vector(arena, n),
                     .fisher = un_matrix(arena, n, is_full ? n : 1),
                     .factor = un_matrix(arena, n, is_full ? n : 0),
                     .mean = un_vector(arena, n),
                     .square = un_vector(arena, n),
                     .work = un_vector(arena, n)};
    return arena->status;
}

/* Row k is the difference between twins in ∂f/∂xₖ. A parameter that the model holds still has no
 * gradient, and gets none here. */
static unnorm_status find_slopes(const un_metric *s, const double *x, const double *gradient,
                                 int64_t n_pairs, double *slopes) {
    const un_descent *d = s->descent;
    const double *rows = s->population->positions;
    UN_ARENA(arena);
    double *here = un_vector(&arena, 2 * n_pairs), *ahead = un_vector(&arena, 2 * n_pairs);
    UN_TRY(arena.status);
    UN_TRY(un_energies_at(d->fit->model, rows, 2 * n_pairs, here));
    for (int64_t k = 0; k < d->n; k++) {
        if (gradient[k] == 0 && !is_linear(s))
            continue;
        const double step = is_linear(s) ? 1 + fabs(x[k]) : DIFFERENCE * s->units[k];
        un_copy(d->n, x, s->work);
        s->work[k] += step;
        un_descent_unpack(d, s->work);
        UN_TRY(un_energies_at(d->fit->model, rows, 2 * n_pairs, ahead));
        un_add_scaled(2 * n_pairs, -1, here, ahead);
        for (int64_t i = 0; i < n_pairs; i++) {
            const double slope = (ahead[2 * i] - ahead[2 * i + 1]) / step;
            slopes[k * n_pairs + i] = isfinite(slope) ? slope : 0;
        }
    }
    return UNNORM_OK;
}

/* The ridge stands for one chain that sees what the others miss: a rare state, or the bend in a
 * parameter that has lost its effect. Continuous statistics have neither, nor any known units. */
static unnorm_status factorize(un_metric *s) {
    const int64_t n = s->descent->n;
    const bool has_ridge = !is_linear(s) || s->population->chains.space->counts.discrete > 0;
    un_copy(n * n, s->fisher, s->factor);
    for (int64_t k = 0; k < n; k++) {
        double *entry = s->factor + k * n + k;
        *entry *= 1 + RELATIVE_RIDGE;
        if (has_ridge || *entry == 0)
            *entry += 0.5 / (double)s->population->n_pairs / pow(s->units[k], 2);
    }
    if (!isfinite(un_largest(n * n, s->factor)) || un_cholesky(n, s->factor) < n)
        return UN_FAIL(UNNORM_ERROR_NUMERIC,
                       "the gradient of the log-density is too large at the chains; give a start "
                       "nearer the scale of the data");
    return UNNORM_OK;
}

unnorm_status un_metric_update(un_metric *s, const double *x, const double *gradient) {
    un_descent *d = s->descent;
    UN_TRY(un_descent_update_preconditioner(d, x));
    for (int64_t k = 0; k < d->n; k++)
        s->units[k] = d->preconditioner.sets_units ? sqrt(d->preconditioner.diagonal[k]) : 1;
    if (!s->is_full)
        return UNNORM_OK;
    const int64_t n_pairs = un_min(s->population->n_pairs, MOST_PAIRS_FOR_FISHER);
    UN_ARENA(arena);
    double *slopes = un_matrix(&arena, d->n, n_pairs);
    UN_TRY(arena.status);
    UN_TRY(find_slopes(s, x, gradient, n_pairs, slopes));
    const double memory = fmin(FISHER_MEMORY, (double)s->n_updates++ / 4);
    un_scale(d->n * d->n, memory, s->fisher);
    un_scale(d->n * n_pairs, sqrt((1 - memory) / 2 / (double)n_pairs), slopes);
    un_add_gram_f64(d->n, n_pairs, slopes, s->fisher);
    return factorize(s);
}

static void newton_step(const un_metric *s, const double *gradient, double rate, double *step) {
    const int64_t n = s->descent->n;
    un_copy(n, gradient, step);
    un_cholesky_solve(n, s->factor, 1, step);
    for (int64_t k = 0; !is_linear(s) && k < n; k++)
        rate = fmin(rate, LONGEST_MOVE * s->units[k] / fabs(step[k]));
    un_scale(n, -rate, step);
}

/* Near the optimum a gradient is the noise of so many chains, and its square is F over their
 * number. Noise in more parameters than there are chains would carry the model far from them. */
static void adam_step(un_metric *s, const double *gradient, double rate, double *step) {
    const int64_t n = s->descent->n;
    const double n_chains = 2 * (double)s->population->n_pairs;
    const double memory = fmin(SQUARE_MEMORY, 1 - 1 / (double)++s->n_updates);
    rate *= fmin(1, n_chains / (double)n) / sqrt(n_chains);
    for (int64_t k = 0; k < n; k++) {
        s->mean[k] += (1 - MEAN_MEMORY) * (gradient[k] - s->mean[k]);
        s->square[k] += (1 - memory) * (gradient[k] * gradient[k] - s->square[k]);
        s->fisher[k] = n_chains * s->square[k];
        step[k] = -rate * s->units[k] * s->mean[k] / (sqrt(s->square[k]) + 1e-10 / s->units[k]);
    }
}

void un_metric_step(un_metric *s, const double *gradient, double rate, double *step) {
    if (s->is_full)
        newton_step(s, gradient, rate, step);
    else
        adam_step(s, gradient, rate, step);
}

double un_metric_of_gradient(const un_metric *s, const double *gradient) {
    const int64_t n = s->descent->n;
    un_copy(n, gradient, s->work);
    if (s->is_full)
        un_cholesky_solve(n, s->factor, 1, s->work);
    for (int64_t k = 0; !s->is_full && k < n; k++)
        s->work[k] = s->fisher[k] > 0 ? gradient[k] / s->fisher[k] : 0;
    return un_dot(n, gradient, s->work);
}

double un_metric_of_move(const un_metric *s, const double *move) {
    const int64_t n = s->descent->n;
    double sum = 0;
    for (int64_t k = 0; k < n; k++) {
        const double *row = s->fisher + (s->is_full ? k * n : 0);
        sum += move[k] * (row[k] * move[k] + (s->is_full ? 2 * un_dot(k, row, move) : 0));
    }
    return sum;
}
