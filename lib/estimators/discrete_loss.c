/* Some rows and all their neighbours go through the energy as one wide tile, so the gradient costs
 * one `backward`. Its lanes hold the n rows, and then n for each neighbour of each column. */
#include "estimators/discrete_loss.h"

#include "core/energy.h"
#include "core/parameters.h"
#include "core/space.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/products.h"

static const double NEGLIGIBLE_TAIL = 1e-13, CERTAIN = 1e-7;
static const un_interval NEARLY_CERTAIN = {3e-6, 1e-3};

enum {
    CACHED_LANES = 720,
    CALLBACK_LANES = 16384,
    MOST_WIDE_REALS = 1 << 21,
    MOST_DOUBLINGS = 5
};

/* The sum opens with these, and goes on with what `backward` adds. */
enum {
    LOSS,
    N_CERTAIN,
    N_NEARLY_CERTAIN,
    N_TRUNCATED,
    N_TRUNCATED_IF_HALVED,
    N_TOTALS
};

typedef struct neighbourhood {
    un_energy energy;
    const un_space *space;
    un_discrete_loss loss;
    int64_t n_points;     /* For each row: itself and its neighbours. */
    int64_t slice;        /* The rows in a wide tile. */
    int64_t n_statistics; /* If not 0, the information is summed in place of the gradient. */
    int64_t n_slopes;     /* If not 0, each row's own gradient is written in place of it. */
    bool with_gradient;
} neighbourhood;

static bool takes_ratios(const un_discrete_loss *loss, const un_domain *domain) {
    return loss->rule == UN_RATIOS && domain->type->states && domain->type->states->is_unbounded;
}

/* For a conditional, they are the other states in order. */
static int64_t count_neighbours(const un_discrete_loss *loss, const un_domain *domain) {
    if (!domain->type->states)
        return 0;
    if (takes_ratios(loss, domain))
        return 2;
    if (domain->type->states->is_unbounded)
        return (un_n_states(domain) + 16) << loss->doublings;
    return un_n_states(domain) - 1;
}

static void place_points(const neighbourhood *s, const un_tile *tile, int64_t first, int64_t n,
                         const un_tile *wide) {
    double *points = (double *)wide->x;
    for (int64_t j = 0; j < wide->n_cols; j++) {
        const double *x = (const double *)tile->x + j * tile->lanes + first;
        for (int64_t point = 0; point < s->n_points; point++)
            for (int64_t i = 0; i < n; i++)
                points[j * wide->lanes + point * n + i] = x[i];
        un_fill(wide->lanes - wide->n_rows, x[0], points + j * wide->lanes + wide->n_rows);
    }
    int64_t at = n;
    UN_FOR_EACH_DOMAIN (domain, s->space) {
        double *x = points + domain->columns[0] * wide->lanes;
        const bool by_ratios = takes_ratios(&s->loss, domain);
        for (int64_t k = 0, count = count_neighbours(&s->loss, domain); k < count; k++, at += n) {
            const double state = un_state(domain, k), next = un_state(domain, k + 1);
            for (int64_t i = 0; i < n; i++)
                x[at + i] = by_ratios ? fmax(x[i] + (k ? 1 : -1), 0) : state < x[i] ? state : next;
        }
    }
}

/* One row's term for one column. Both rules replace the neighbours' f, which are n apart, by the
 * term's derivatives in them. */
static double ratio_term(double x, double own, int64_t n, double *f) {
    const double below = x > 0 ? exp(2 * (f[0] - own)) : 0, above = exp(own - f[n]);
    f[0] = 2 * below;
    f[n] = 2 * above;
    return below - 2 * above;
}

static double conditional_term(double own, int64_t count, int64_t n, double *f) {
    double largest = own, others = 0;
    for (int64_t k = 0; k < count; k++)
        largest = f[k * n] > largest ? f[k * n] : largest;
    for (int64_t k = 0; k < count; k++)
        others += f[k * n] = exp(f[k * n] - largest);
    const double total = others + exp(own - largest);
    for (int64_t k = 0; k < count; k++)
        f[k * n] /= total;
    return largest == own ? log1p(others) : log(total) + largest - own;
}

/* Whether more than a negligible share lies in the last eighth of the first `count` states, or
 * beyond them. */
static bool has_tail(double x, int64_t count, int64_t n_known, int64_t n, const double *shares) {
    const int64_t first = count - count / 8;
    double tail = x >= (double)first;
    for (int64_t k = first; k < n_known; k++)
        tail += shares[k * n];
    return tail > NEGLIGIBLE_TAIL;
}

/* Writes the rows' losses, and replaces each f by the derivative in it of weight × loss. */
static void combine(const neighbourhood *s, const un_tile *wide, int64_t n, const double *weights,
                    double *f, double *losses, double *totals) {
    for (int64_t i = 0; i < n; i++) {
        const double own = f[i];
        bool certain = false, truncated = false, truncated_if_halved = false;
        double *neighbours = f + n + i;
        losses[i] = f[i] = 0;
        UN_FOR_EACH_DOMAIN (domain, s->space) {
            const int64_t count = count_neighbours(&s->loss, domain);
            if (count == 0)
                continue;
            const double x = ((const double *)wide->x)[domain->columns[0] * wide->lanes + i];
            const bool by_ratios = takes_ratios(&s->loss, domain);
            const double term = by_ratios ? ratio_term(x, own, n, neighbours)
                                          : conditional_term(own, count, n, neighbours);
            losses[i] += term;
            certain |= !by_ratios && term < CERTAIN;
            totals[N_NEARLY_CERTAIN] += weights[i] * (!by_ratios && term > NEARLY_CERTAIN.lower &&
                                                      term < NEARLY_CERTAIN.upper);
            if (!by_ratios && domain->type->states->is_unbounded) {
                truncated |= has_tail(x, count, count, n, neighbours);
                truncated_if_halved |= has_tail(x, count / 2, count, n, neighbours);
            }
            for (int64_t k = 0; k < count; k++, neighbours += n) {
                *neighbours *= weights[i];
                f[i] -= *neighbours;
            }
        }
        totals[N_CERTAIN] += weights[i] * certain;
        totals[N_TRUNCATED] += weights[i] * truncated;
        totals[N_TRUNCATED_IF_HALVED] += weights[i] * truncated_if_halved;
    }
    un_fill(wide->lanes - wide->n_rows, 0, f + wide->n_rows);
}

/* A conditional's Hessian is the covariance of t under it, and its gradient is the mean of t less
 * the row's own. `c` holds weight × probability for each neighbour. For one statistic, this writes
 * the n rows' gradients and the deviations of every state, each times the root of its weight. */
static void deviate(const neighbourhood *s, int64_t n, const double *weights, const double *c,
                    const double *t, double *gradients, double *deviations) {
    un_fill(n, 0, gradients);
    int64_t first = n;
    UN_FOR_EACH_DOMAIN (domain, s->space) {
        const int64_t end = first + n * count_neighbours(&s->loss, domain);
        for (int64_t i = 0; i < n; i++) {
            double mean = 0, own = weights[i];
            for (int64_t at = first + i; at < end; at += n) {
                mean += c[at] > 0 ? c[at] * (t[at] - t[i]) / weights[i] : 0;
                own -= c[at];
            }
            for (int64_t at = first + i; at < end; at += n)
                *deviations++ = c[at] > 0 ? sqrt(c[at]) * (t[at] - t[i] - mean) : 0;
            *deviations++ = own > 0 ? sqrt(own) * mean : 0;
            gradients[i] += sqrt(weights[i]) * mean;
        }
        first = end;
    }
}

static int64_t count_deviations(const neighbourhood *s, int64_t n) {
    return n * (s->n_points - 1 + s->space->n_domains);
}

static void add_information(const neighbourhood *s, const un_tile *wide, int64_t n,
                            const double *weights, const double *c, double *sums) {
    const int64_t p = s->n_statistics, depth = count_deviations(s, n);
    const un_needs own = s->energy.needs;
    const double *t = s->energy.statistics(s->energy.state, wide);
    double *gradients = (double *)wide->scratch + own.panels * wide->lanes + own.reals;
    double *deviations = gradients + p * n;
    for (int64_t k = 0; k < p; k++)
        deviate(s, n, weights, c, t + k * wide->lanes, gradients + k * n, deviations + k * depth);
    un_add_gram_f64(p, depth, deviations, sums);
    un_add_gram_f64(p, n, gradients, sums + p * p);
}

static unnorm_status split_gradient(const neighbourhood *s, const un_tile *wide, int64_t n,
                                    const double *c, int64_t row_lanes, double *gradients) {
    const un_needs own = s->energy.needs;
    double *jacobian = (double *)wide->scratch + own.panels * wide->lanes + own.reals;
    UN_TRY(s->energy.jacobian(s->energy.state, wide, jacobian));
    un_split_gradient(s->n_slopes, wide, n, jacobian, c, row_lanes, gradients);
    return UNNORM_OK;
}

static unnorm_status sweep_tile(const neighbourhood *s, const un_tile *tile, double *losses,
                                double *totals, double *gradient) {
    const int64_t d = s->space->n_cols;
    un_fill(tile->lanes, 0, losses);
    for (int64_t first = 0; first < tile->n_rows; first += s->slice) {
        const int64_t n = un_min(s->slice, tile->n_rows - first);
        const int64_t lanes = un_round_up(n * s->n_points, UN_LANE_MULTIPLE);
        double *points = tile->scratch, *ones = points + d * lanes, *f = ones + lanes;
        const un_tile wide = {points,   ones, n * s->n_points, d, lanes, tile->first_row + first,
                              f + lanes};
        un_fill(lanes, 1, ones);
        place_points(s, tile, first, n, &wide);
        UN_TRY(s->energy.forward(s->energy.state, &wide, f));
        combine(s, &wide, n, (const double *)tile->weights + first, f, losses + first, totals);
        if (s->n_statistics > 0)
            add_information(s, &wide, n, (const double *)tile->weights + first, f, gradient);
        else if (gradient && s->n_slopes > 0)
            UN_TRY(split_gradient(s, &wide, n, f, tile->lanes, gradient + first));
        else if (gradient)
            UN_TRY(s->energy.backward(s->energy.state, &wide, f, gradient));
    }
    return UNNORM_OK;
}

static unnorm_status row_losses(const void *state, const un_tile *tile, void *losses) {
    return sweep_tile(state, tile, losses, (double[N_TOTALS]){0}, NULL);
}

static unnorm_status row_gradients(const void *state, const un_tile *tile, void *gradients) {
    const neighbourhood *s = state;
    double *losses = tile->scratch, *ones = losses + tile->lanes;
    un_fill(tile->lanes, 1, ones);
    un_fill(s->n_slopes * tile->lanes, 0, gradients);
    un_tile rest = *tile;
    rest.weights = ones;
    rest.scratch = ones + tile->lanes;
    return sweep_tile(s, &rest, losses, (double[N_TOTALS]){0}, gradients);
}

static unnorm_status add_losses(const void *state, const un_tile *tile, double *sum) {
    const neighbourhood *s = state;
    double *losses = tile->scratch;
    un_tile rest = *tile;
    rest.scratch = losses + tile->lanes;
    UN_TRY(sweep_tile(s, &rest, losses, sum, s->with_gradient ? sum + N_TOTALS : NULL));
    sum[LOSS] += un_dot(tile->lanes, tile->weights, losses);
    return UNNORM_OK;
}

static unnorm_status make_neighbourhood(const unnorm_model *model, const un_discrete_loss *loss,
                                        un_arena *arena, neighbourhood *s, un_needs *needs) {
    un_space *space = NULL;
    UN_TRY(un_mapped_space(model, arena, &space));
    UN_TRY(un_space_check_states(space));
    *s = (neighbourhood){.space = space, .loss = *loss, .n_points = 1};
    UN_FOR_EACH_DOMAIN (domain, space) {
        if (loss->rule == UN_CONDITIONALS && domain->type->states &&
            un_n_states(domain) > UN_GREATEST_SUMMED_COUNT + 1)
            return UN_FAIL(UNNORM_ERROR_DATA,
                           "column %" PRId64 " reaches %g, and pseudo-likelihood sums over counts "
                           "of up to %d; use score matching, which has no such limit",
                           domain->columns[0], domain->states.upper, UN_GREATEST_SUMMED_COUNT);
        s->n_points += count_neighbours(loss, domain);
    }
    UN_TRY(model->kind->energy->bind(model, UNNORM_DOUBLE, arena, &s->energy));
    const un_needs own = s->energy.needs;
    const int64_t d = space->n_cols;
    const int64_t most_lanes = un_min(own.calling_thread ? CALLBACK_LANES : CACHED_LANES,
                                      MOST_WIDE_REALS / (d + own.panels));
    s->slice = un_min(un_max(most_lanes / s->n_points, 1),
                      own.calling_thread ? most_lanes : un_tile_rows(d));
    const int64_t lanes = un_round_up(s->slice * s->n_points, UN_LANE_MULTIPLE);
    *needs =
        (un_needs){.flops_per_row = (double)s->n_points * (2 * own.flops_per_row + (double)d + 30),
                   .panels = 1,
                   .reals = un_plus(un_times(lanes, d + 2 + own.panels), own.reals),
                   .calling_thread = own.calling_thread};
    return UNNORM_OK;
}

unnorm_status un_bind_discrete_losses(const unnorm_model *model, const un_discrete_loss *loss,
                                      un_arena *arena, un_row_function *function) {
    neighbourhood *s = un_take(arena, 1, sizeof *s);
    UN_TRY(arena->status);
    *function = (un_row_function){.apply = row_losses, .state = s, .n_outputs = 1};
    return make_neighbourhood(model, loss, arena, s, &function->needs);
}

unnorm_status un_bind_discrete_gradients(const unnorm_model *model, const un_discrete_loss *loss,
                                         un_arena *arena, un_row_function *function) {
    const int64_t p = un_n_parameters(model);
    UN_TRY(un_bind_discrete_losses(model, loss, arena, function));
    neighbourhood *s = (neighbourhood *)function->state;
    s->n_slopes = p;
    s->slice = un_min(s->slice, un_max(UN_MOST_JACOBIAN_REALS / p / s->n_points, 1));
    function->apply = s->energy.jacobian ? row_gradients : NULL;
    function->n_outputs = p;
    function->needs.panels++;
    function->needs.reals = un_plus(
        function->needs.reals, un_times(p, un_round_up(s->slice * s->n_points, UN_LANE_MULTIPLE)));
    return UNNORM_OK;
}

static unnorm_status sum_losses(const unnorm_model *model, un_view *view,
                                const un_discrete_loss *loss, int64_t length, double *means) {
    UN_ARENA(arena);
    neighbourhood s;
    un_summand summand = {.add = add_losses, .state = &s, .length = length};
    UN_TRY(make_neighbourhood(model, loss, &arena, &s, &summand.needs));
    s.with_gradient = length > N_TOTALS;
    return un_sum_rows(view, &summand, means);
}

unnorm_status un_measure_discrete_loss(const unnorm_model *model, un_view *view,
                                       un_discrete_loss *loss, double *value, double *gradient) {
    UN_ARENA(arena);
    const int64_t p = gradient ? un_n_parameters(model) : 0;
    double *means = un_vector(&arena, N_TOTALS + p);
    UN_TRY(arena.status);
    UN_TRY(sum_losses(model, view, loss, N_TOTALS + p, means));
    while (means[N_TRUNCATED] > 0 && loss->doublings < MOST_DOUBLINGS) {
        loss->doublings++;
        UN_TRY(sum_losses(model, view, loss, N_TOTALS + p, means));
    }
    loss->doublings -= loss->doublings > 0 && means[N_TRUNCATED_IF_HALVED] == 0;
    loss->truncated = means[N_TRUNCATED];
    loss->certain = means[N_CERTAIN];
    loss->nearly_certain = means[N_NEARLY_CERTAIN];
    *value = means[LOSS];
    un_copy(p, means + N_TOTALS, gradient);
    if (gradient && model->kind->energy->finish_gradient)
        model->kind->energy->finish_gradient(model, gradient);
    return UNNORM_OK;
}

unnorm_status un_conditional_information(const unnorm_model *model, un_view *view,
                                         const un_discrete_loss *loss, double *sums, bool *found) {
    const int64_t p = un_n_parameters(model);
    UN_ARENA(arena);
    neighbourhood s;
    un_summand summand = {.add = add_losses, .state = &s, .length = N_TOTALS + 2 * p * p};
    UN_TRY(make_neighbourhood(model, loss, &arena, &s, &summand.needs));
    *found = s.energy.statistics != NULL;
    if (!*found)
        return UNNORM_OK;
    s.with_gradient = true;
    s.n_statistics = p;
    summand.needs.reals =
        un_plus(summand.needs.reals, p * (s.slice + count_deviations(&s, s.slice)));
    summand.needs.flops_per_row += (double)count_deviations(&s, 1) * (double)(p * p);
    double *means = un_vector(&arena, summand.length);
    UN_TRY(arena.status);
    UN_TRY(un_sum_rows(view, &summand, means));
    un_copy(2 * p * p, means + N_TOTALS, sums);
    return UNNORM_OK;
}
