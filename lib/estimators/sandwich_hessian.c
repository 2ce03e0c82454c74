/* The sandwich's A, and the steps that it is held in. */
#include "core/energy.h"
#include "core/parameters.h"
#include "estimators/hessian.h"
#include "estimators/sandwich_state.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

enum {
    MOST_STEP_TRIALS = 12,
    LEAST_PARAMETERS_FOR_VALUES = 12
};

/* Whether A comes from values of J, and not from differences of its gradient. */
static bool takes_values(const sandwich *s) {
    const un_energy_ops *energy = s->trial->kind->energy;
    return s->p >= LEAST_PARAMETERS_FOR_VALUES && energy->has_slow_gradient &&
           energy->has_slow_gradient(s->trial);
}

static un_communicator *comm_of(const sandwich *s) {
    return &s->fit->training.view->dataset->comm;
}

/* Gives J's second difference over a step to each side in parameter k. */
static unnorm_status try_step(sandwich *s, int64_t k, double centre, double step, double *bend) {
    double room = 0, constant = constant_of(s), losses[2] = {0};
    double *entry = stepped_entry(s, k, s->trial, &constant, &room);
    for (int side = 0; side < 2; side++) {
        *entry = side ? centre - step : centre + step;
        UN_TRY(s->sampled->measure(s->sampled->context, s->trial, constant, true, &losses[side],
                                   takes_values(s) ? NULL
                                   : side          ? s->behind
                                                   : s->ahead));
    }
    *entry = centre;
    s->steps[k] = step;
    *bend = losses[0] + losses[1] - 2 * s->loss;
    return un_comm_broadcast(comm_of(s), bend, 1);
}

/* Chooses step k, and fills row k of A, still to be multiplied by the other steps; or if A is to
 * come from values, its diagonal entry. */
static unnorm_status differentiate(sandwich *s, int64_t k) {
    double room = 0, bend = 0, constant = constant_of(s);
    const double centre = *stepped_entry(s, k, s->trial, &constant, &room), size = fabs(centre);
    double step = fmin(0x1p-8 * (size > 0 ? size : 1), room / 2);
    for (int trial = 0; trial < MOST_STEP_TRIALS; trial++) {
        UN_TRY(try_step(s, k, centre, step, &bend));
        const double factor =
            isfinite(bend) ? fmin(fmax(sqrt(s->bend / fabs(bend)), 1e-3), 1e3) : 0.1;
        if (factor > 0.5 && (factor < 2 || step == room / 2))
            break;
        step = fmin(step * factor, room / 2);
    }
    s->a[k * s->p + k] = bend;
    bend = fabs(bend);
    for (int64_t l = 0; !takes_values(s) && l < s->p; l++)
        s->a[k * s->p + l] = (s->ahead[s->places[l]] - s->behind[s->places[l]]) / 2;
    /* Where the values and the gradients disagree on the bend, both are rounding error. */
    const double from_gradients = takes_values(s) ? bend : fabs(s->a[k * s->p + k] * s->steps[k]);
    s->error = fmax(s->error, fabs(from_gradients - bend));
    double measurable = bend > 1e-4 * s->bend && fabs(from_gradients - bend) < bend / 4;
    UN_TRY(un_comm_broadcast(comm_of(s), &measurable, 1));
    s->at_bound[k] = measurable == 0 && s->steps[k] == room / 2;
    if (measurable == 0)
        list_parameter(s, k, s->at_bound[k] ? &s->pinned : &s->idle);
    return UNNORM_OK;
}

/* Gives A its other steps, and makes it symmetric. Its asymmetry shows how accurate it is. */
static unnorm_status finish_hessian(sandwich *s) {
    const int64_t p = s->p;
    for (int64_t i = 0; i < p * p; i++)
        s->a[i] = isfinite(s->a[i]) ? s->a[i] * s->steps[i % p] : 0;
    for (int64_t k = 0; k < p; k++) {
        for (int64_t l = 0; l < k; l++) {
            s->error = fmax(s->error, fabs(s->a[k * p + l] - s->a[l * p + k]));
            s->a[k * p + l] = s->a[l * p + k] = (s->a[k * p + l] + s->a[l * p + k]) / 2;
        }
    }
    UN_TRY(un_comm_broadcast(comm_of(s), s->a, p * p));
    return un_comm_broadcast(comm_of(s), &s->error, 1);
}

static unnorm_status bend_along(void *context, const double *move, double *bend) {
    const sandwich *s = context;
    double room = 0, centre = constant_of(s), constant = centre, losses[2] = {0};
    for (int side = 0; side < 3; side++) {
        const double sign = (const double[]){1, -1, 0}[side];
        for (int64_t k = 0; k < s->p; k++)
            *stepped_entry(s, k, s->trial, &constant, &room) =
                *stepped_entry(s, k, s->fit->model, &centre, &room) + sign * move[k] * s->steps[k];
        if (side < 2)
            UN_TRY(s->sampled->measure(s->sampled->context, s->trial, constant, true, &losses[side],
                                       NULL));
    }
    *bend = losses[0] + losses[1] - 2 * s->loss;
    return un_comm_broadcast(comm_of(s), bend, 1);
}

/* That matrix is A at the optimum of any exponential family, however it is parameterised. */
static unnorm_status try_gauss_newton(sandwich *s, const un_stepped_loss *loss, bool *confirmed) {
    const int64_t p = s->p, n = un_n_parameters(s->trial);
    UN_ARENA(arena);
    double *all = un_matrix(&arena, n, n), *stepped = un_matrix(&arena, p, p);
    UN_TRY(arena.status);
    UN_TRY(s->sampled->gauss_newton(s->sampled->context, s->trial, all));
    for (int64_t k = 0; k < p; k++)
        for (int64_t l = 0; l <= k; l++)
            stepped[k * p + l] = stepped[l * p + k] =
                s->steps[k] * all[s->places[k] * n + s->places[l]] * s->steps[l];
    UN_TRY(un_confirm_hessian(loss, stepped, confirmed));
    if (*confirmed)
        un_copy(p * p, stepped, s->a);
    return UNNORM_OK;
}

/* Where one direction makes up most of J, a step that suits J's size is long for the others. */
static unnorm_status shorten_steps(sandwich *s, const un_stepped_loss *loss) {
    double share = 1;
    UN_TRY(un_best_share_of_step(loss, &share));
    s->bend *= share * share;
    for (int64_t k = 0; share < 1 && k < s->p; k++) {
        double room = 0, constant = constant_of(s);
        const double centre = *stepped_entry(s, k, s->trial, &constant, &room);
        UN_TRY(try_step(s, k, centre, share * s->steps[k], &s->a[k * s->p + k]));
    }
    return UNNORM_OK;
}

static unnorm_status complete_from_values(sandwich *s) {
    const un_stepped_loss loss = {s->p, s, bend_along, comm_of(s)};
    bool confirmed = false;
    if (s->sampled->gauss_newton)
        UN_TRY(try_gauss_newton(s, &loss, &confirmed));
    if (!confirmed) {
        UN_TRY(shorten_steps(s, &loss));
        UN_TRY(un_hessian_from_values(&loss, s->a, &s->error));
    }
    for (int64_t i = 0; i < s->p * s->p; i++)
        s->a[i] = isfinite(s->a[i]) ? s->a[i] : 0;
    UN_TRY(un_comm_broadcast(comm_of(s), s->a, s->p * s->p));
    return un_comm_broadcast(comm_of(s), &s->error, 1);
}

static unnorm_status differentiate_all(sandwich *s) {
    for (int64_t k = 0; k < s->p; k++)
        UN_TRY(differentiate(s, k));
    return takes_values(s) ? UNNORM_OK : finish_hessian(s);
}

/* Whether A bends in every direction by far more than its error. */
static unnorm_status is_resolved(const sandwich *s, double *verdict) {
    UN_ARENA(arena);
    double *rest = un_matrix(&arena, s->p, s->p);
    UN_TRY(arena.status);
    un_copy(s->p * s->p, s->a, rest);
    for (int64_t k = 0; k < s->p; k++)
        rest[k * s->p + k] -= 30 * s->error;
    *verdict = un_cholesky(s->p, rest) == s->p;
    return un_comm_broadcast(comm_of(s), verdict, 1);
}

/* Starts again with shorter steps, if A needs them and they make it more accurate. */
static unnorm_status refine_from_gradients(sandwich *s) {
    double resolved = 0, share = 1;
    UN_TRY(is_resolved(s, &resolved));
    if (resolved != 0 || s->pinned.text[0])
        return UNNORM_OK;
    UN_TRY(un_best_share_of_step(&(un_stepped_loss){s->p, s, bend_along, comm_of(s)}, &share));
    if (share == 1)
        return UNNORM_OK;
    s->bend *= share * share;
    s->error = 0;
    s->idle = (un_list){0};
    return differentiate_all(s);
}

unnorm_status un_sandwich_hessian(sandwich *s) {
    UN_TRY(differentiate_all(s));
    if (!takes_values(s))
        return refine_from_gradients(s);
    /* Without a bend along each axis there are no standard errors, but there is a criterion. */
    const bool is_needed = s->fit->optimism || !(s->idle.text[0] || s->pinned.text[0]);
    return is_needed ? complete_from_values(s) : UNNORM_OK;
}
