/* While no parameter changes sign the lasso's objective is quadratic in those that are not zero,
 * with the Hessian H, their part of Γ, and the gradient g = ∇J + 2α sign θ. Newton's step −H⁻¹g
 * does not slow down as columns grow collinear, which coordinate descent does. */
#include <math.h>

#include "base/threads.h"
#include "estimators/closed_form/lasso.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

enum {
    MOST_FACTORED = 4000,
    MOST_CONJUGATE_STEPS = 200,
    MOST_HALVINGS = 20
};

/* How many flops of a factorisation take as long as one product of a sweep. */
static const double FACTORING_SPEED = 20;

/* The members of the working set that are free to move. */
typedef struct active_set {
    un_lasso *lasso;
    int64_t m;
    un_member *members;
    double *signs; /* Of those that must keep theirs; otherwise 0. */
    double *theta, *gradient, *diagonal, *step;
} active_set;

static unnorm_status find_active(un_lasso *lasso, double alpha, un_arena *arena, active_set *a) {
    const int64_t most = lasso->n_members;
    *a = (active_set){.lasso = lasso,
                      .members = un_take_uncleared(arena, most, sizeof(un_member)),
                      .signs = un_vector(arena, most),
                      .theta = un_vector(arena, most),
                      .gradient = un_vector(arena, most),
                      .diagonal = un_vector(arena, most),
                      .step = un_vector(arena, most)};
    UN_TRY(arena->status);
    for (const un_member *member = lasso->members; member < lasso->members + most; member++) {
        const double value = un_member_value(lasso, member);
        const bool is_penalized = alpha > 0 && un_is_edge(lasso, member->parameter);
        if (is_penalized && value == 0)
            continue;
        const int64_t i = a->m++;
        a->members[i] = *member;
        a->theta[i] = value;
        a->signs[i] = is_penalized ? copysign(1, value) : 0;
        a->gradient[i] = un_member_product(lasso, member, lasso->by_slots, &a->diagonal[i]) -
                         lasso->q[member->parameter] +
                         a->signs[i] * un_penalty_slope(lasso, member->parameter, alpha);
    }
    return UNNORM_OK;
}

static void spread(const active_set *a, const double *v, double *by_slots) {
    for (int64_t i = 0; i < a->m; i++)
        un_member_store(a->lasso, &a->members[i], v[i], by_slots);
}

/* `index` is work, laid out as the slots are. */
static void assemble(const active_set *a, double *index, double *hessian) {
    const un_lasso *lasso = a->lasso;
    const int64_t side = lasso->form->side;
    for (int64_t i = 0; i < a->m; i++)
        un_member_store(lasso, &a->members[i], (double)(i + 1), index);
    for (int64_t block = 0; block < lasso->form->n_blocks; block++) {
        const double *gram = un_gram(lasso->form, block), *own = index + block * side;
        const int32_t *slots = lasso->slots + block * side;
        for (int64_t s = 0; s < lasso->counts[block]; s++)
            for (int64_t t = 0; own[s] > 0 && t < lasso->counts[block]; t++)
                if (own[t] > 0)
                    hessian[((int64_t)own[s] - 1) * a->m + (int64_t)own[t] - 1] +=
                        gram[slots[s] * side + slots[t]];
    }
}

/* Takes the step as far as the first parameter that reaches zero, and returns that one; or takes
 * all of it, and returns −1. What is left of the step stays. */
static int64_t advance(const active_set *a) {
    double share = 1;
    int64_t first = -1;
    for (int64_t i = 0; i < a->m; i++) {
        if (a->signs[i] * (a->theta[i] + share * a->step[i]) < 0) {
            share = fmax(-a->theta[i] / a->step[i], 0);
            first = i;
        }
    }
    un_add_scaled(a->m, share, a->step, a->theta);
    un_scale(a->m, 1 - share, a->step);
    return first;
}

/* Column i of H⁻¹, on request number k. The factor becomes the whole inverse once the solves have
 * cost about as much as that does. */
static void find_inverse_column(int64_t m, double *factor, int64_t k, int64_t i, double *column) {
    const int64_t most_solves = m / 128;
    if (k == most_solves)
        un_cholesky_invert(m, factor);
    if (k >= most_solves) {
        un_copy(m, factor + i * m, column);
        return;
    }
    un_fill(m, 0, column);
    column[i] = 1;
    un_cholesky_solve(m, factor, 1, column);
}

/* The active-set method. Holding θᵢ at zero turns H⁻¹ into H⁻¹ − wwᵀ, where w is its column i over
 * the root of its entry i, so one factorisation serves however many parameters drop out. */
static unnorm_status step_by_factoring(const active_set *a, double *work, bool *moved) {
    const int64_t m = a->m, most_dropped = m / 2 + 1;
    UN_ARENA(arena);
    double *factor = un_matrix(&arena, m, m);
    double *downdates = un_take_uncleared(&arena, most_dropped * m, sizeof(double));
    int64_t *dropped = un_take(&arena, most_dropped, sizeof *dropped);
    UN_TRY(arena.status);
    assemble(a, work, factor);
    *moved = un_cholesky(m, factor) == m;
    if (!*moved)
        return UNNORM_OK;
    un_add_scaled(m, -1, a->gradient, a->step);
    un_cholesky_solve(m, factor, 1, a->step);
    for (int64_t k = 0, i = 0; k < most_dropped && (i = advance(a)) >= 0; k++) {
        UN_TRY(un_poll());
        double *w = downdates + k * m;
        dropped[k] = i;
        a->theta[i] = 0;
        find_inverse_column(m, factor, k, i, w);
        for (const double *earlier = downdates; earlier < w; earlier += m)
            un_add_scaled(m, -earlier[i], earlier, w);
        if (!(w[i] > 0))
            break;
        un_scale(m, 1 / sqrt(w[i]), w);
        un_add_scaled(m, -a->step[i] / w[i], w, a->step);
        for (int64_t l = 0; l <= k; l++)
            a->step[dropped[l]] = 0;
    }
    return UNNORM_OK;
}

/* product ← Hv. `work` is zero in the slots of the members that are not active. */
static void multiply(const active_set *a, const double *v, double *work, double *product) {
    double curvature = 0;
    spread(a, v, work);
    for (int64_t i = 0; i < a->m; i++)
        product[i] = un_member_product(a->lasso, &a->members[i], work, &curvature);
    a->lasso->effort += un_sweep_effort(a->lasso);
}

/* Halves the step until it lowers the objective, with any parameter that would cross zero stopped
 * there. `move` and `product` are work. */
static void search_projected(const active_set *a, double *work, double *move, double *product) {
    for (int halvings = 0; halvings < MOST_HALVINGS; halvings++) {
        for (int64_t i = 0; i < a->m; i++)
            move[i] = a->signs[i] * (a->theta[i] + a->step[i]) < 0 ? -a->theta[i] : a->step[i];
        multiply(a, move, work, product);
        if (un_dot(a->m, move, a->gradient) + un_dot(a->m, move, product) / 2 < 0) {
            un_add_scaled(a->m, 1, move, a->theta);
            return;
        }
        un_scale(a->m, 0.5, a->step);
    }
}

/* Conjugate gradients, preconditioned by the diagonal. */
static unnorm_status step_by_iterating(const active_set *a, double tolerance, double *work) {
    const int64_t m = a->m;
    UN_ARENA(arena);
    double *residual = un_vector(&arena, m), *direction = un_vector(&arena, m);
    double *product = un_vector(&arena, m), size = INFINITY;
    UN_TRY(arena.status);
    un_add_scaled(m, -1, a->gradient, residual);
    for (int done = 0; done < MOST_CONJUGATE_STEPS && un_largest(m, residual) > tolerance / 4;
         done++) {
        UN_TRY(un_poll());
        const double last_size = size;
        for (int64_t i = 0; i < m; i++)
            product[i] = residual[i] / a->diagonal[i];
        size = un_dot(m, residual, product);
        un_scale(m, size / last_size, direction);
        un_add_scaled(m, 1, product, direction);
        multiply(a, direction, work, product);
        const double length = size / un_dot(m, direction, product);
        un_add_scaled(m, length, direction, a->step);
        un_add_scaled(m, -length, product, residual);
    }
    search_projected(a, work, direction, product);
    return UNNORM_OK;
}

/* H is factored only once the cheaper steps have taken as long as that would. */
unnorm_status un_lasso_newton(un_lasso *lasso, double alpha, double tolerance) {
    const int64_t n_slots = lasso->form->n_blocks * lasso->form->side;
    UN_ARENA(arena);
    double *work = un_vector(&arena, n_slots);
    active_set a;
    UN_TRY(find_active(lasso, alpha, &arena, &a));
    bool moved = false;
    if (a.m <= MOST_FACTORED && pow((double)a.m, 3) / 3 <= FACTORING_SPEED * lasso->effort)
        UN_TRY(step_by_factoring(&a, work, &moved));
    if (!moved)
        UN_TRY(step_by_iterating(&a, tolerance, work));
    spread(&a, a.theta, lasso->by_slots);
    return UNNORM_OK;
}
