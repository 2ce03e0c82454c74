#include "estimators/stencil.h"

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

static un_stencil_rows cut_slice(const un_stencil *s, const un_tile *tile, int64_t first) {
    un_stencil_rows c = {.first = first, .n = un_min(s->slice, tile->lanes - first)};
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
static void choose_directions(const un_stencil *s, const un_stencil_rows *c) {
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

void un_stencil_weigh(const un_stencil *s, int64_t j, un_cells rows, double *h, double *slope,
                      double *distance) {
    const un_differences *o = &s->options;
    const un_domain *domain = (o->weight_space ? o->weight_space : s->space)->of_column[j];
    const un_boundary_weight weight = {o->power, o->caps ? o->caps[j] : o->cap};
    domain->type->tangents->weigh(domain, weight, rows, un_place_in_domain(domain, j), h, slope,
                                  distance);
}

/* Turns entry `place` of v into that of u, and shortens t until the step is a small part of the way
 * to the boundary. */
static void respect_boundary(const un_stencil *s, const un_stencil_rows *c, int64_t place,
                             un_cells rows) {
    const int64_t j = s->columns[place];
    un_stencil_weigh(s, j, rows, c->h, c->slope, c->distance);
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

static void place_points(const un_stencil *s, const un_tile *tile, const un_stencil_rows *c) {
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

un_stencil_rows un_stencil_place(const un_stencil *s, const un_tile *tile, int64_t first) {
    const un_stencil_rows c = cut_slice(s, tile, first);
    place_points(s, tile, &c);
    return c;
}

void un_stencil_combine(const un_stencil *s, const un_stencil_rows *c, const double *weights,
                        double *losses) {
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

unnorm_status un_stencil_make(const unnorm_model *model, un_differences options, int64_t n_slopes,
                              un_arena *arena, un_stencil *s) {
    un_space *space = NULL;
    UN_TRY(un_mapped_space(model, arena, &space));
    const int64_t d = space->n_cols, m = space->counts.continuous;
    const int64_t automatic = m <= MOST_AXES ? m : DEFAULT_DIRECTIONS;
    *s = (un_stencil){.options = options,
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
    const int64_t most_lanes = own.calling_thread ? CALLBACK_LANES : CACHED_LANES;
    const int64_t n_rows =
        un_min(most_lanes, UN_MOST_JACOBIAN_REALS / un_max(n_slopes, 1)) / n_points;
    s->slice = un_max(n_rows / UN_LANE_MULTIPLE, 1) * UN_LANE_MULTIPLE;
    s->needs =
        (un_needs){.flops_per_row = (double)n_points * (2 * own.flops_per_row + 4 * (double)d + 20),
                   .reals = un_plus(un_times(n_points * s->slice, d + 4 + own.panels), own.reals),
                   .calling_thread = own.calling_thread};
    return UNNORM_OK;
}
