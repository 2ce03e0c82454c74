/* Take a unit vector v, let u = v∘√h, and evaluate f at z and where the space moves z by ± t u.
 * Then
 *
 *     D₁ = (f₊ − f₋)/2t ≈ u·ψ        D₂ = (f₊ + f₋ − 2f)/t² ≈ uᵀ∇ψ u        a = Σⱼ vⱼ h′ⱼ/√hⱼ
 *
 * and a row's loss is the sum of a D₁ + D₂ + D₁²/2 over the axes, or d times its mean over vectors
 * of random signs. All the points of some rows go through the energy as one wide tile, so the
 * gradient costs one `backward`. */
#include "estimators/differences.h"

#include "core/energy.h"
#include "core/parameters.h"
#include "numeric/dense.h"
#include "numeric/products.h"

/* Truncation costs STEP²/12 of the fourth derivative, and rounding 2⁻⁵²/STEP² of f. */
static const double STEP = 0x1p-10, COARSE_STEP = 0x1p-8;

enum {
    MOST_AXES = 16,
    DEFAULT_DIRECTIONS = 8,
    CACHED_LANES = 720,   /* A wide tile that stays in cache, ... */
    CALLBACK_LANES = 8192 /* ... and one that spreads the cost of a call into an interpreter. */
};

typedef struct stencil {
    un_energy energy;
    un_differences options;
    const un_space *space;
    int64_t *columns; /* The m that are continuous. */
    double step;
    int64_t d, m, n_directions;
    int64_t slice; /* The rows in a wide tile. */
    bool axes, with_gradient;
} stencil;

/* Rows first to first + n − 1 of a tile. Lanes of the wide tile hold the n rows, then for each
 * direction their n steps forwards and their n steps back. */
typedef struct slice {
    int64_t first, n;
    un_tile wide;
    double *points, *weights, *f;
    double *t, *a;                /* n_directions × n */
    double *h, *slope, *distance; /* Of one direction. */
} slice;

static slice cut_slice(const stencil *s, const un_tile *tile, int64_t first) {
    slice c = {.first = first, .n = un_min(s->slice, tile->lanes - first)};
    const int64_t lanes = (2 * s->n_directions + 1) * c.n;
    c.points = tile->scratch;
    c.weights = c.points + s->d * lanes;
    c.f = c.weights + lanes;
    c.t = c.f + lanes;
    c.a = c.t + s->n_directions * c.n;
    c.h = c.f + 2 * lanes;
    c.slope = c.h + c.n;
    c.distance = c.slope + c.n;
    c.wide = (un_tile){.x = c.points,
                       .weights = c.weights,
                       .n_rows = lanes,
                       .n_cols = s->d,
                       .lanes = lanes,
                       .first_row = tile->first_row + first,
                       .scratch = c.distance + c.n};
    return c;
}

/* Makes v in the forward lanes of each direction. */
static void choose_directions(const stencil *s, const slice *c) {
    const int64_t lanes = c->wide.lanes;
    if (s->axes || s->m < s->d)
        un_fill(s->d * lanes, 0, c->points);
    if (s->axes) {
        for (int64_t k = 0; k < s->m; k++)
            un_fill(c->n, 1, c->points + s->columns[k] * lanes + (2 * k + 1) * c->n);
        return;
    }
    const un_random all_rows = un_random_seeded(s->options.seed);
    const double size = 1 / sqrt((double)s->m), signed_sizes[] = {size, -size};
    for (int64_t i = 0; i < c->n; i++) {
        un_random random = un_random_branch(&all_rows, c->wide.first_row + i);
        for (int64_t k = 0; k < s->n_directions; k++) {
            uint64_t bits = 0;
            for (int64_t j = 0; j < s->m; j++, bits >>= 1) {
                bits = j % 64 ? bits : un_random_bits(&random);
                c->points[s->columns[j] * lanes + (2 * k + 1) * c->n + i] = signed_sizes[bits & 1];
            }
        }
    }
}

/* Turns entry `place` of v into that of u, and shortens t until the step is a small part of the way
 * to the boundary. */
static void respect_boundary(const stencil *s, const slice *c, int64_t place, un_cells rows) {
    const int64_t j = s->columns[place];
    const un_differences *o = &s->options;
    const un_domain *domain = (o->weight_space ? o->weight_space : s->space)->of_column[j];
    const un_boundary_weight weight = {o->power, o->caps ? o->caps[j] : o->cap};
    domain->type->tangents->weigh(domain, weight, rows, un_place_in_domain(domain, j), c->h,
                                  c->slope, c->distance);
    for (int64_t i = 0; i < c->n; i++) {
        const double root = sqrt(c->h[i]), slope = root > 0 ? c->slope[i] / root : 0;
        const double longest = root > 0 ? s->step * fmin(c->distance[i], 1) / root : s->step;
        for (int64_t k = s->axes ? place : 0; k < (s->axes ? place + 1 : s->n_directions); k++) {
            double *v = c->points + j * c->wide.lanes + (2 * k + 1) * c->n + i;
            c->a[k * c->n + i] += *v * slope;
            c->t[k * c->n + i] = fmin(c->t[k * c->n + i], longest);
            *v *= root;
        }
    }
}

static void place_points(const stencil *s, const un_tile *tile, const slice *c) {
    const int64_t n = c->n, lanes = c->wide.lanes;
    const un_cells rows = un_panel_cells((const double *)tile->x + c->first, n, tile->lanes);
    choose_directions(s, c);
    un_fill(s->n_directions * n, s->step, c->t);
    un_fill(s->n_directions * n, 0, c->a);
    un_fill(lanes, 1, c->weights);
    for (int64_t place = 0; place < s->m; place++)
        if (s->options.weight_space || un_has_end(un_boundary_of(s->space, s->columns[place])))
            respect_boundary(s, c, place, rows);
    for (int64_t j = 0; j < s->d; j++) {
        double *centre = c->points + j * lanes;
        un_copy(n, rows.values + j * tile->lanes, centre);
        for (int64_t k = 0; k < s->n_directions; k++) {
            double *restrict forwards = centre + (2 * k + 1) * n, *restrict back = forwards + n;
            for (int64_t i = 0; i < n; i++) {
                forwards[i] *= c->t[k * n + i];
                back[i] = -forwards[i];
            }
        }
    }
    for (int64_t first = n; first < lanes; first += n)
        un_space_move(s->space, rows, un_panel_cells(c->points + first, n, lanes));
}

/* Writes the rows' losses, and replaces each f by the derivative in it of weight × loss. */
static void combine(const stencil *s, const slice *c, const double *weights, double *losses) {
    const int64_t n = c->n;
    const double share = (double)s->m / (double)s->n_directions;
    for (int64_t i = 0; i < n; i++) {
        const double f = c->f[i], weight = share * weights[i];
        losses[i] = c->f[i] = 0;
        for (int64_t k = 0; k < s->n_directions; k++) {
            double *forwards = c->f + (2 * k + 1) * n + i, *back = forwards + n;
            const double rate = 1 / c->t[k * n + i], a = c->a[k * n + i];
            const double first = (*forwards - *back) * rate / 2;
            const double second = ((*forwards - f) + (*back - f)) * rate * rate;
            losses[i] += share * (a * first + second + first * first / 2);
            *forwards = weight * rate * (rate + (a + first) / 2);
            *back = weight * rate * (rate - (a + first) / 2);
            c->f[i] -= *forwards + *back;
        }
    }
}

/* `gradient` may be NULL. */
static unnorm_status sweep_tile(const stencil *s, const un_tile *tile, double *losses,
                                double *gradient) {
    for (int64_t first = 0; first < tile->lanes; first += s->slice) {
        const slice c = cut_slice(s, tile, first);
        place_points(s, tile, &c);
        UN_TRY(s->energy.forward(s->energy.state, &c.wide, c.f));
        combine(s, &c, (const double *)tile->weights + first, losses + first);
        if (gradient)
            UN_TRY(s->energy.backward(s->energy.state, &c.wide, c.f, gradient));
    }
    return UNNORM_OK;
}

static unnorm_status row_losses(const void *state, const un_tile *tile, void *losses) {
    return sweep_tile(state, tile, losses, NULL);
}

/* The sum holds the loss, then what `backward` adds. */
static unnorm_status add_losses(const void *state, const un_tile *tile, double *sum) {
    const stencil *s = state;
    double *losses = tile->scratch;
    un_tile rest = *tile;
    rest.scratch = losses + tile->lanes;
    UN_TRY(sweep_tile(s, &rest, losses, s->with_gradient ? sum + 1 : NULL));
    sum[0] += un_dot(tile->lanes, tile->weights, losses);
    return UNNORM_OK;
}

static unnorm_status make_stencil(const unnorm_model *model, un_differences options,
                                  un_arena *arena, stencil *s, un_needs *needs) {
    un_space *space = NULL;
    UN_TRY(un_mapped_space(model, arena, &space));
    const int64_t d = space->n_cols, m = space->counts.continuous;
    const int64_t automatic = m <= MOST_AXES ? m : DEFAULT_DIRECTIONS;
    *s = (stencil){.options = options,
                   .space = space,
                   .columns = un_take(arena, m, sizeof(int64_t)),
                   .step = options.coarse ? COARSE_STEP : STEP,
                   .d = d,
                   .n_directions =
                       options.n_directions ? un_min(options.n_directions, m) : automatic};
    UN_TRY(arena->status);
    for (int64_t j = 0; j < d; j++)
        if (space->of_column[j]->type->tangents)
            s->columns[s->m++] = j;
    UN_TRY(model->kind->energy->bind(model, UNNORM_DOUBLE, arena, &s->energy));
    s->axes = s->n_directions == m;
    const un_needs own = s->energy.needs;
    const int64_t n_points = 2 * s->n_directions + 1;
    const int64_t n_rows = (own.calling_thread ? CALLBACK_LANES : CACHED_LANES) / n_points;
    s->slice = un_max(n_rows / UN_LANE_MULTIPLE, 1) * UN_LANE_MULTIPLE;
    *needs =
        (un_needs){.flops_per_row = (double)n_points * (2 * own.flops_per_row + 4 * (double)d + 20),
                   .panels = 1,
                   .reals = un_plus(un_times(n_points * s->slice, d + 4 + own.panels), own.reals),
                   .calling_thread = own.calling_thread};
    return UNNORM_OK;
}

unnorm_status un_bind_row_losses(const unnorm_model *model, un_differences options, un_arena *arena,
                                 un_row_function *function) {
    stencil *s = un_take(arena, 1, sizeof *s);
    UN_TRY(arena->status);
    *function = (un_row_function){.apply = row_losses, .state = s, .n_outputs = 1};
    return make_stencil(model, options, arena, s, &function->needs);
}

unnorm_status un_score_matching_by_differences(const unnorm_model *model, un_view *view,
                                               un_differences options, double *loss,
                                               double *gradient) {
    UN_ARENA(arena);
    stencil s;
    un_summand summand = {
        .add = add_losses, .state = &s, .length = 1 + (gradient ? un_n_parameters(model) : 0)};
    UN_TRY(make_stencil(model, options, &arena, &s, &summand.needs));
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
