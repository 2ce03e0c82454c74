/* Γθ = q without forming Γ. Each block alone is minimised by Gⱼ⁻¹qⱼ. If the blocks agree on the
 * parameters that they share, that is the answer. Otherwise their average
 * starts conjugate gradients, which the same average of inverses preconditions. */
#include <math.h>

#include "base/threads.h"
#include "core/parameters.h"
#include "estimators/closed_form/closed_form.h"
#include "numeric/dense.h"

/* The residual at which rounding is all that is left, with Γ scaled to a unit diagonal. */
static const double ROUNDING = 1e-13;

typedef struct solver {
    un_fit *fit;
    const un_quadratic *form;
    un_quadratic inverse;
    int64_t p;
    un_held held;                 /* Rounding must not move these. */
    double *theta, *q, *residual; /* The residual is q − Γθ. */
    double *shares;               /* 1 / the number of blocks that a parameter is in. */
    double *diagonal, *direction, *product, *by_slots;
} solver;

static void multiply_each(int64_t n, const double *factors, const double *from, double *to) {
    for (int64_t i = 0; i < n; i++)
        to[i] = factors[i] * from[i];
}

static unnorm_status find_residual(const solver *s, const double *theta, double *residual) {
    UN_TRY(un_multiply_form(s->form, theta, s->by_slots, residual));
    for (int64_t i = 0; i < s->p; i++)
        residual[i] = s->q[i] - residual[i];
    for (int64_t i = 0; i < s->held.count; i++)
        residual[un_held_index(s->held, i)] = 0;
    return UNNORM_OK;
}

static double loss_of(const solver *s, const double *theta, const double *residual) {
    return s->form->constant - (un_dot(s->p, theta, s->q) + un_dot(s->p, theta, residual)) / 2;
}

/* The first iteration. A start that is better still, as that of a stopped fit is, stays. */
static unnorm_status average_blocks(const solver *s) {
    double *average = s->direction, *residual = s->product;
    un_copy(s->form->n_blocks * s->form->side, s->form->linear, s->by_slots);
    UN_TRY(un_multiply_blocks(&s->inverse, s->by_slots));
    un_scatter(s->form, s->by_slots, average);
    multiply_each(s->p, s->shares, average, average);
    for (int64_t i = 0; i < s->held.count; i++)
        average[un_held_index(s->held, i)] = s->theta[un_held_index(s->held, i)];
    UN_TRY(find_residual(s, average, residual));
    if (loss_of(s, average, residual) < loss_of(s, s->theta, s->residual)) {
        un_copy(s->p, average, s->theta);
        un_copy(s->p, residual, s->residual);
    }
    un_fill(s->p, 0, s->direction);
    return UNNORM_OK;
}

/* `size` is the residual's squared length under the preconditioner, kept from step to step. */
static unnorm_status conjugate_step(const solver *s, double *size) {
    double *preconditioned = s->product;
    multiply_each(s->p, s->shares, s->residual, preconditioned);
    UN_TRY(un_multiply_form(&s->inverse, preconditioned, s->by_slots, preconditioned));
    multiply_each(s->p, s->shares, preconditioned, preconditioned);
    const double last_size = *size;
    *size = un_dot(s->p, s->residual, preconditioned);
    un_scale(s->p, *size / last_size, s->direction);
    un_add_scaled(s->p, 1, preconditioned, s->direction);

    UN_TRY(un_multiply_form(s->form, s->direction, s->by_slots, s->product));
    const double step = *size / un_dot(s->p, s->direction, s->product);
    un_add_scaled(s->p, step, s->direction, s->theta);
    un_add_scaled(s->p, -step, s->product, s->residual);
    return UNNORM_OK;
}

static bool is_solved(const solver *s) {
    double residual = 0, size = 0;
    for (int64_t i = 0; i < s->p; i++) {
        residual = fmax(residual, s->residual[i] * s->residual[i] / s->diagonal[i]);
        size += s->theta[i] * s->theta[i] * s->diagonal[i];
    }
    return residual <= ROUNDING * ROUNDING * size ||
           un_largest(s->p, s->residual) <= s->fit->estimator->tolerance;
}

static unnorm_status iterate(const solver *s) {
    un_fit *fit = s->fit;
    un_communicator *comm = &un_fit_dataset(fit)->comm;
    double size = INFINITY, solved = 0;
    for (int64_t done = 0; solved == 0 && done < fit->estimator->max_iterations; done++) {
        UN_TRY(done == 0 ? average_blocks(s) : conjugate_step(s, &size));
        UN_TRY(un_fit_progress(fit, loss_of(s, s->theta, s->residual)));
        UN_TRY(un_comm_check(comm, un_poll()));
        solved = is_solved(s);
        UN_TRY(un_comm_broadcast(comm, &solved, 1));
    }
    if (solved == 0)
        fit->report->stop = UNNORM_STOP_ITERATION_LIMIT;
    return UNNORM_OK;
}

unnorm_status un_solve_form(un_fit *fit, const un_quadratic *form) {
    const int64_t p = form->n_parameters, n_slots = form->n_blocks * form->side;
    UN_ARENA(arena);
    solver s = {.fit = fit,
                .form = form,
                .inverse = *form,
                .p = p,
                .held = un_held_of(fit->model),
                .theta = un_theta(fit),
                .q = un_vector(&arena, p),
                .residual = un_vector(&arena, p),
                .shares = un_vector(&arena, p),
                .diagonal = un_vector(&arena, p),
                .direction = un_vector(&arena, p),
                .product = un_vector(&arena, p),
                .by_slots = un_vector(&arena, n_slots)};
    s.inverse.grams =
        un_take_uncleared(&arena, form->n_grams * form->side * form->side, sizeof(double));
    UN_TRY(arena.status);
    UN_TRY(un_invert_blocks(fit, form, s.inverse.grams));
    un_scatter(form, form->linear, s.q);
    un_form_diagonal(form, s.diagonal);
    un_fill(n_slots, 1, s.by_slots);
    un_scatter(form, s.by_slots, s.shares);
    for (int64_t i = 0; i < p; i++)
        s.shares[i] = 1 / s.shares[i];

    UN_TRY(find_residual(&s, s.theta, s.residual));
    UN_TRY(un_report_record(fit->report, loss_of(&s, s.theta, s.residual)));
    return iterate(&s);
}
