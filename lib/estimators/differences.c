#include "estimators/differences.h"

#include "core/parameters.h"
#include "estimators/stencil.h"
#include "numeric/blas.h"
#include "numeric/dense.h"

enum {
    MOST_TILE_ROWS = 7680,
    MOST_TILE_CELLS = 1 << 17
};

typedef struct sweep {
    un_stencil stencil;
    bool is_exact, with_gradient;
    int64_t p; /* If the sweep takes the energy's Jacobian. */
} sweep;

/* Sets `done` unless the energy's own derivatives fail on this tile. */
static unnorm_status take_exact_losses(const un_stencil *s, const un_tile *tile,
                                       const double *weights, double *losses, double *gradient,
                                       bool *done) {
    const int64_t lanes = tile->lanes;
    double *a = tile->scratch, *h = a + s->d * lanes, *distance = h + s->d * lanes;
    un_fill(2 * s->d * lanes, 0, a);
    for (int64_t place = 0; place < s->m; place++) {
        const int64_t j = s->columns[place];
        un_stencil_weigh(s, j, un_panel_cells(tile->x, lanes, lanes), h + j * lanes, a + j * lanes,
                         distance);
        for (int64_t i = 0; weights && i < lanes; i++) {
            a[j * lanes + i] *= weights[i];
            h[j * lanes + i] *= weights[i];
        }
    }
    un_tile rest = *tile;
    rest.scratch = distance + lanes;
    return s->energy.exact_losses(s->energy.state, &rest, a, h, losses, gradient, done);
}

/* `gradient` may be NULL. */
static unnorm_status take_differences(const un_stencil *s, const un_tile *tile, double *losses,
                                      double *gradient) {
    for (int64_t first = 0; first < tile->lanes; first += s->slice) {
        const un_stencil_rows c = un_stencil_place(s, tile, first);
        UN_TRY(s->energy.forward(s->energy.state, &c.wide, c.f));
        un_stencil_combine(s, &c, (const double *)tile->weights + first, losses + first);
        if (gradient)
            UN_TRY(s->energy.backward(s->energy.state, &c.wide, c.f, gradient));
    }
    return UNNORM_OK;
}

static unnorm_status row_losses(const void *state, const un_tile *tile, void *losses) {
    const sweep *s = state;
    bool done = false;
    if (s->is_exact)
        UN_TRY(take_exact_losses(&s->stencil, tile, NULL, losses, NULL, &done));
    return done ? UNNORM_OK : take_differences(&s->stencil, tile, losses, NULL);
}

/* The sum holds the loss, then what `backward` adds. */
static unnorm_status add_losses(const void *state, const un_tile *tile, double *sum) {
    const sweep *s = state;
    double *losses = tile->scratch, *gradient = s->with_gradient ? sum + 1 : NULL;
    un_tile rest = *tile;
    rest.scratch = losses + tile->lanes;
    bool done = false;
    if (s->is_exact)
        UN_TRY(take_exact_losses(&s->stencil, &rest, tile->weights, losses, gradient, &done));
    if (done) {
        for (int64_t i = 0; i < tile->n_rows; i++)
            sum[0] += losses[i];
        return UNNORM_OK;
    }
    UN_TRY(take_differences(&s->stencil, &rest, losses, gradient));
    sum[0] += un_dot(tile->lanes, tile->weights, losses);
    return UNNORM_OK;
}

static unnorm_status make_sweep(const unnorm_model *model, un_differences options, un_arena *arena,
                                sweep *s, un_needs *needs) {
    *s = (sweep){0};
    const un_stencil *stencil = &s->stencil;
    UN_TRY(un_stencil_make(model, options, 0, arena, &s->stencil));
    s->is_exact =
        stencil->energy.exact_losses && stencil->axes && stencil->space->counts.flat == stencil->m;
    *needs = stencil->needs;
    needs->panels = 1 + (s->is_exact ? 2 * stencil->d + 1 + stencil->energy.needs.panels : 0);
    return UNNORM_OK;
}

unnorm_status un_lengthen_tiles(const unnorm_model *model, un_differences options, un_view *view) {
    UN_ARENA(arena);
    sweep s;
    un_needs needs;
    UN_TRY(make_sweep(model, options, &arena, &s, &needs));
    while (s.is_exact && needs.calling_thread && 2 * view->tile_rows <= MOST_TILE_ROWS &&
           2 * view->tile_rows * view->n_cols <= MOST_TILE_CELLS)
        view->tile_rows *= 2;
    return UNNORM_OK;
}

unnorm_status un_bind_row_losses(const unnorm_model *model, un_differences options, un_arena *arena,
                                 un_row_function *function) {
    sweep *s = un_take(arena, 1, sizeof *s);
    UN_TRY(arena->status);
    *function = (un_row_function){.apply = row_losses, .state = s, .n_outputs = 1};
    return make_sweep(model, options, arena, s, &function->needs);
}

unnorm_status un_score_matching_by_differences(const unnorm_model *model, un_view *view,
                                               un_differences options, double *loss,
                                               double *gradient) {
    UN_ARENA(arena);
    sweep s;
    un_summand summand = {
        .add = add_losses, .state = &s, .length = 1 + (gradient ? un_n_parameters(model) : 0)};
    UN_TRY(make_sweep(model, options, &arena, &s, &summand.needs));
    s.with_gradient = gradient != NULL;
    double *means = un_vector(&arena, summand.length);
    UN_TRY(arena.status);
    un_view in_double = un_view_of(view->dataset, view->map, UNNORM_DOUBLE);
    UN_TRY(un_sum_rows(view->precision == UNNORM_DOUBLE ? view : &in_double, &summand, means));
    *loss = means[0];
    un_copy(summand.length - 1, means + 1, gradient);
    if (gradient && model->kind->energy->finish_gradient)
        model->kind->energy->finish_gradient(model, gradient);
    return UNNORM_OK;
}

/* The scratch of a sweep that takes the Jacobian opens with room for it. */
static int64_t jacobian_reals(const sweep *s) {
    return un_times(s->p, (2 * s->stencil.n_directions + 1) * s->stencil.slice);
}

static unnorm_status make_jacobian_sweep(const unnorm_model *model, un_differences options,
                                         un_arena *arena, sweep *s, un_needs *needs) {
    *s = (sweep){.p = un_n_parameters(model)};
    UN_TRY(un_stencil_make(model, options, s->p, arena, &s->stencil));
    *needs = s->stencil.needs;
    needs->panels = 2;
    needs->reals = un_plus(needs->reals, jacobian_reals(s));
    return UNNORM_OK;
}

static unnorm_status row_gradients(const void *state, const un_tile *tile, void *gradients) {
    const sweep *s = state;
    const un_energy *energy = &s->stencil.energy;
    double *jacobian = tile->scratch, *ones = jacobian + jacobian_reals(s);
    double *losses = ones + tile->lanes;
    un_tile rest = *tile;
    rest.scratch = losses + tile->lanes;
    un_fill(tile->lanes, 1, ones);
    for (int64_t first = 0; first < tile->lanes; first += s->stencil.slice) {
        const un_stencil_rows c = un_stencil_place(&s->stencil, &rest, first);
        UN_TRY(energy->forward(energy->state, &c.wide, c.f));
        un_stencil_combine(&s->stencil, &c, ones, losses);
        UN_TRY(energy->jacobian(energy->state, &c.wide, jacobian));
        un_split_gradient(s->p, &c.wide, c.n, jacobian, c.f, tile->lanes,
                          (double *)gradients + first);
    }
    return UNNORM_OK;
}

unnorm_status un_bind_row_gradients(const unnorm_model *model, un_differences options,
                                    un_arena *arena, un_row_function *function) {
    sweep *s = un_take(arena, 1, sizeof *s);
    UN_TRY(arena->status);
    *function = (un_row_function){.state = s, .n_outputs = un_n_parameters(model)};
    UN_TRY(make_jacobian_sweep(model, options, arena, s, &function->needs));
    function->apply = s->stencil.energy.jacobian ? row_gradients : NULL;
    return UNNORM_OK;
}

/* Replaces the front of the Jacobian by p rows of ∇θ D₁, each times the root of its weight. */
static void differentiate_slopes(const sweep *s, const un_stencil_rows *c, const double *weights,
                                 double *jacobian) {
    const int64_t n = c->n, n_directions = s->stencil.n_directions;
    const double share = (double)s->stencil.m / (double)n_directions;
    double *factors = c->f, *slopes = jacobian;
    for (int64_t at = 0; at < n_directions * n; at++)
        factors[at] = sqrt(share * weights[at % n]) / (2 * c->t[at]);
    for (int64_t k = 0; k < s->p; k++) {
        for (int64_t direction = 0; direction < n_directions; direction++, slopes += n) {
            const double *forwards = jacobian + k * c->wide.lanes + (2 * direction + 1) * n;
            for (int64_t i = 0; i < n; i++)
                slopes[i] = factors[direction * n + i] * (forwards[i] - forwards[n + i]);
        }
    }
}

static unnorm_status add_gauss_newton(const void *state, const un_tile *tile, double *sum) {
    const sweep *s = state;
    const un_energy *energy = &s->stencil.energy;
    double *jacobian = tile->scratch;
    un_tile rest = *tile;
    rest.scratch = jacobian + jacobian_reals(s);
    for (int64_t first = 0; first < tile->lanes; first += s->stencil.slice) {
        const un_stencil_rows c = un_stencil_place(&s->stencil, &rest, first);
        UN_TRY(energy->jacobian(energy->state, &c.wide, jacobian));
        differentiate_slopes(s, &c, (const double *)tile->weights + first, jacobian);
        un_add_gram_f64(s->p, s->stencil.n_directions * c.n, jacobian, sum);
    }
    return UNNORM_OK;
}

unnorm_status un_score_gauss_newton(const unnorm_model *model, un_view *view,
                                    un_differences options, double *matrix) {
    UN_ARENA(arena);
    sweep s;
    un_summand summand = {.add = add_gauss_newton, .state = &s};
    UN_TRY(make_jacobian_sweep(model, options, &arena, &s, &summand.needs));
    summand.length = s.p * s.p;
    summand.needs.flops_per_row += (double)(s.stencil.n_directions * summand.length);
    return un_sum_rows(view, &summand, matrix);
}
