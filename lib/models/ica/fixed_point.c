/* The fixed-point step w ← E g(y) z − E g′(y) w (Hyvärinen 1999), damped, with g = y/√(1 + y²). */
#include "models/ica/fixed_point.h"

#include <math.h>

#include "models/ica/ica.h"
#include "numeric/dense.h"
#include "numeric/orthogonal.h"

/* It has done enough once the filters turn by less than this, as a mean of 1 − |cos|. */
static const double LEAST_TURN = 1e-4;

/* The plain step vanishes for a nearly Gaussian source, which would then magnify rounding. */
static const double DAMPING = 0.02, TWO_SIDED_DAMPING = 0.005;

static unnorm_status take_step(un_view *view, bool any_tails, double *w, double *turn) {
    const int64_t m = view->n_cols;
    UN_ARENA(arena);
    const un_ica_state state = {
        .n_filters = m, .n_components = m, .w = un_as_reals(m * m, w, view->precision, &arena)};
    const un_summand summand = {
        .add = un_separation_kernels_for(view->precision)->contrast,
        .state = &state,
        .length = m * (m + 1),
        .needs = {.flops_per_row = (double)m * (double)(4 * m + 30), .panels = m}};
    double *next = un_vector(&arena, summand.length);
    UN_TRY(arena.status);
    UN_TRY(un_sum_rows(view, &summand, next));
    for (int64_t i = 0; i < m; i++) {
        const double bend = next[m * m + i], heaviness = bend - un_dot(m, next + i * m, w + i * m);
        const double damping = any_tails ? copysign(TWO_SIDED_DAMPING, heaviness) : DAMPING;
        un_add_scaled(m, -bend - damping, w + i * m, next + i * m);
    }
    bool singular = false;
    UN_TRY(un_orthogonalize(m, next, &singular));
    *turn = 0;
    if (!singular) {
        for (int64_t i = 0; i < m; i++)
            *turn += (1 - fabs(un_dot(m, next + i * m, w + i * m))) / (double)m;
        un_copy(m * m, next, w);
    }
    UN_TRY(un_comm_broadcast(&view->dataset->comm, w, m * m));
    return un_comm_broadcast(&view->dataset->comm, turn, 1);
}

unnorm_status un_fixed_point_ica(un_view *view, bool any_tails, int max_steps, double *w) {
    double turn = 1;
    for (int step = 0; step < max_steps && turn > LEAST_TURN; step++)
        UN_TRY(take_step(view, any_tails, w, &turn));
    return UNNORM_OK;
}
