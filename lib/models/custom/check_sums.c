/* Comparing the callbacks that sum over a batch with differences, on the test rows.
 *
 * A kink within a step moves a central difference by no more than half the gap between the two
 * one-sided ones, so that much is allowed. */
#include "core/input.h"
#include "models/custom/custom.h"
#include "numeric/dense.h"

/* A gradient that is this close along random directions is right in every parameter. */
static const double SCREENING = 1e-5;

/* As a part of a column's unit. */
static const double COLUMN_STEP = 0x1p-10;

enum {
    N = UN_N_TEST_ROWS,
    N_DIRECTIONS = 2
};

typedef struct trial_sum {
    const un_custom *custom;
    const un_test_rows *trial;
    /* Writes the N terms and, unless it is NULL, the gradient of their sum. */
    unnorm_status (*call)(const struct trial_sum *s, const double *parameters, double *terms,
                          double *gradient);
    const char *what;
    double coefficients[N];
    double *a, *h;
    double *gradient, *move, *moved; /* p each. */
    double centre[N];
} trial_sum;

static unnorm_status call_weighted(const trial_sum *s, const double *parameters, double *terms,
                                   double *gradient) {
    const un_energy_callbacks *c = &s->custom->callbacks;
    UN_TRY(un_custom_values(s->custom, parameters, &(un_custom_batch){N, s->trial->rows}, terms));
    for (int i = 0; i < N; i++)
        terms[i] *= s->coefficients[i];
    if (!gradient)
        return UNNORM_OK;
    return un_callback_status(
        c->weighted_gradient(c->user, parameters, s->trial->rows, N, s->coefficients, gradient),
        "weighted_gradient");
}

static unnorm_status call_losses(const trial_sum *s, const double *parameters, double *terms,
                                 double *gradient) {
    const un_energy_callbacks *c = &s->custom->callbacks;
    return un_callback_status(
        c->score_matching(c->user, parameters, s->trial->rows, N, s->a, s->h, terms, gradient),
        "score_matching");
}

/* The change in the sum along the move, and the error that it may have. */
static unnorm_status differentiate(const trial_sum *s, double *change, double *noise) {
    double terms[2][N];
    for (int side = 0; side < 2; side++) {
        un_copy(s->custom->p, s->custom->parameters, s->moved);
        un_add_scaled(s->custom->p, side ? -1 : 1, s->move, s->moved);
        UN_TRY(s->call(s, s->moved, terms[side], NULL));
    }
    *change = *noise = 0;
    for (int i = 0; i < N; i++) {
        const double rise = terms[0][i] - s->centre[i], fall = s->centre[i] - terms[1][i];
        *change += (rise + fall) / 2;
        *noise += fabs(rise - fall) / 2 + 1e-6 * fabs(rise) + 1e-13 * fabs(s->centre[i]);
    }
    return UNNORM_OK;
}

static unnorm_status screen(const trial_sum *s, bool *passed) {
    const int64_t p = s->custom->p;
    un_random random = un_random_seeded(0);
    *passed = true;
    for (int direction = 0; *passed && direction < N_DIRECTIONS; direction++) {
        double expected = 0, squares = 0, change = 0, noise = 0;
        for (int64_t k = 0; k < p; k++) {
            const double share = (2 * un_random_uniform(&random) - 1) / sqrt((double)p);
            s->move[k] = s->custom->held[k] ? 0 : share * un_custom_parameter_step(s->custom, k);
            const double term = s->custom->held[k] ? 0 : s->move[k] * s->gradient[k];
            expected += term;
            squares += term * term;
        }
        UN_TRY(differentiate(s, &change, &noise));
        *passed = isfinite(squares) && fabs(change - expected) <= SCREENING * sqrt(squares);
    }
    return UNNORM_OK;
}

static unnorm_status check_gradient(const trial_sum *s, un_list *faults) {
    bool passed = false;
    UN_TRY(screen(s, &passed));
    for (int64_t k = 0; !passed && k < s->custom->p; k++) {
        if (s->custom->held[k])
            continue;
        double change = 0, noise = 0;
        un_fill(s->custom->p, 0, s->move);
        s->move[k] = un_custom_parameter_step(s->custom, k);
        UN_TRY(differentiate(s, &change, &noise));
        const double given = s->gradient[k] * s->move[k];
        noise += N * 1e-7 * s->move[k] / s->custom->scales[k];
        if (isfinite(change))
            un_custom_judge(fabs(given - change), fabs(change), fabs(given + change), noise,
                            s->what, k, faults);
    }
    return UNNORM_OK;
}

/* The rows of the `gradient` callback must add up to the weighted gradient. */
static unnorm_status check_rows_of_gradient(const trial_sum *s, un_list *faults) {
    const int64_t p = s->custom->p;
    UN_ARENA(arena);
    const un_custom_batch batch = {N, s->trial->rows, un_matrix(&arena, N, p)};
    UN_TRY(arena.status);
    UN_TRY(un_custom_call_gradient(s->custom, &batch));
    for (int64_t k = 0; k < p; k++) {
        double sum = 0, noise = 1e-7 / s->custom->scales[k];
        for (int i = 0; i < N; i++) {
            sum += s->coefficients[i] * batch.outputs[i * p + k];
            noise += 1e-6 * fabs(batch.outputs[i * p + k]);
        }
        if (!s->custom->held[k])
            un_custom_judge(fabs(sum - s->gradient[k]), fabs(s->gradient[k]),
                            fabs(sum + s->gradient[k]), noise, "the gradient in parameter", k,
                            faults);
    }
    return UNNORM_OK;
}

/* Each row's loss in column j by differences, at `reach` times the usual step. */
static unnorm_status column_losses(const trial_sum *s, int64_t j, double reach, double *rows,
                                   double *losses, double *sizes) {
    const int64_t d = s->trial->d;
    const un_callback callback = un_custom_callback(s->custom);
    double f[3][N], steps[N];
    un_copy(N * d, s->trial->rows, rows);
    for (int point = 0; point < 3; point++) {
        for (int i = 0; i < N; i++) {
            const double x = s->trial->rows[i * d + j];
            steps[i] = reach * COLUMN_STEP * un_test_unit(s->trial, j, x);
            rows[i * d + j] = x + (point - 1) * steps[i];
        }
        UN_TRY(un_call_back(&callback, rows, N, f[point]));
    }
    for (int i = 0; i < N; i++) {
        const double a = s->a[i * d + j], h = s->h[i * d + j], square = steps[i] * steps[i];
        const double first = (f[2][i] - f[0][i]) / (2 * steps[i]);
        const double second = ((f[2][i] - f[1][i]) + (f[0][i] - f[1][i])) / square;
        losses[i] = a * first + h * (second + first * first / 2);
        sizes[i] = fabs(a * first) + h * (fabs(second) + first * first / 2);
        sizes[i] += 1e-3 + 1e-11 * h * fabs(f[1][i]) / square;
    }
    return UNNORM_OK;
}

static void weigh_column(const trial_sum *s, int64_t j) {
    const int64_t d = s->trial->d;
    for (int i = 0; i < N; i++) {
        const double unit = un_test_unit(s->trial, j, s->trial->rows[i * d + j]);
        s->a[i * d + j] = unit * s->coefficients[N - 1 - i];
        s->h[i * d + j] = unit * unit * s->coefficients[i];
    }
}

/* Two lengths of step show how far the differences can be trusted. A few rows may be near a kink,
 * of which score matching warns by itself. */
static unnorm_status check_column(const trial_sum *s, int64_t j, un_list *faults) {
    const int64_t d = s->trial->d;
    UN_ARENA(arena);
    double *rows = un_matrix(&arena, N, d), given[N], found[N], rougher[N], sizes[N];
    UN_TRY(arena.status);
    un_fill(N * d, 0, s->a);
    un_fill(N * d, 0, s->h);
    weigh_column(s, j);
    UN_TRY(call_losses(s, s->custom->parameters, given, NULL));
    UN_TRY(column_losses(s, j, 4, rows, rougher, sizes));
    UN_TRY(column_losses(s, j, 1, rows, found, sizes));
    int n_wrong = 0;
    for (int i = 0; i < N; i++)
        n_wrong += fabs(given[i] - found[i]) > 1e-3 * sizes[i] + 4 * fabs(rougher[i] - found[i]);
    if (n_wrong > N / 8)
        un_list_add(faults, "the score-matching loss in column %" PRId64 " is off", j);
    return UNNORM_OK;
}

static unnorm_status check_score_matching(trial_sum *s, un_list *faults) {
    const un_space *space = s->custom->space;
    if (space->counts.continuous == 0 || space->counts.flat < space->counts.continuous)
        return UNNORM_OK;
    for (int64_t j = 0; j < space->n_cols; j++)
        if (un_is_flat(space->of_column[j]))
            UN_TRY(check_column(s, j, faults));
    for (int64_t j = 0; j < space->n_cols; j++)
        weigh_column(s, j);
    s->call = call_losses;
    s->what = "the score-matching gradient in parameter";
    UN_TRY(call_losses(s, s->custom->parameters, s->centre, s->gradient));
    /* A fit does without the callback where it is not finite. */
    for (int64_t k = 0; k < s->custom->p; k++)
        if (!s->custom->held[k] && !isfinite(s->gradient[k]))
            return UNNORM_OK;
    return isfinite(un_largest(N, s->centre)) ? check_gradient(s, faults) : UNNORM_OK;
}

unnorm_status un_custom_check_sums(const un_custom *custom, const un_test_rows *trial,
                                   un_list *faults) {
    const un_energy_callbacks *c = &custom->callbacks;
    UN_ARENA(arena);
    trial_sum s = {.custom = custom,
                   .trial = trial,
                   .call = call_weighted,
                   .what = "the weighted gradient in parameter",
                   .a = un_matrix(&arena, N, custom->d),
                   .h = un_matrix(&arena, N, custom->d),
                   .gradient = un_vector(&arena, custom->p),
                   .move = un_vector(&arena, custom->p),
                   .moved = un_vector(&arena, custom->p)};
    UN_TRY(arena.status);
    un_random random = un_random_seeded(0);
    for (int i = 0; i < N; i++)
        s.coefficients[i] = 0.5 + un_random_uniform(&random);
    if (c->weighted_gradient) {
        UN_TRY(call_weighted(&s, custom->parameters, s.centre, s.gradient));
        UN_TRY(check_gradient(&s, faults));
        if (c->gradient && !faults->text[0])
            UN_TRY(check_rows_of_gradient(&s, faults));
    }
    return c->score_matching ? check_score_matching(&s, faults) : UNNORM_OK;
}
